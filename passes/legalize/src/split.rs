//! Splits operations on vectors that are wider than a register into operations on their halves.

use passel_sdk::ir::operands::{Gather, Scatter, Shuffle};
use passel_sdk::ir::{
    Access, Builder, Flags, Function, Inst, IntCC, Opcode, Template, Type, Value, ValueDef, View,
};
use smallvec::SmallVec;

use crate::legalizer::{Legalizer, Outcome};
use crate::masks::is_bare_mask;

/// The halves of a vector that fits a register, or of a constant.
pub fn halves_of_whole(b: &mut Builder, vector: Value) -> (Value, Value) {
    let half = b.ty(vector).with_lanes(b.ty(vector).lanes() / 2);
    match (b.def(vector), b.view_of(vector)) {
        (ValueDef::Undef, _) => (b.undef(half), b.undef(half)),
        (ValueDef::Bits(bits), _) => (b.constant(half, bits), b.constant(half, bits)),
        (_, View::Concat(pair)) => (pair.lhs, pair.rhs),
        (_, View::Splat(splat)) => {
            let both = b.splat(half, splat.operand);
            (both, both)
        }
        (_, View::ExtractPart(part)) => {
            [0, 1].map(|which| b.extract_part(half, part.operand, 2 * part.number + which)).into()
        }
        _ => match b.const_lanes(vector) {
            Some(lanes) => <[&[u64]; 2]>::from(lanes.split_at(lanes.len() / 2))
                .map(|lanes| b.vector(half, lanes))
                .into(),
            None => [0, 1].map(|which| b.extract_part(half, vector, which)).into(),
        },
    }
}

/// Whether `inst` works on a predicate that was put together from halves, and would rather have those.
pub fn prefers_halves(func: &Function, inst: Inst) -> bool {
    use Opcode as O;
    let is_joined = |&mask: &Value| {
        is_bare_mask(func.ty(mask)) && matches!(func.view_of(mask), View::Concat(_))
    };
    matches!(
        func.opcode(inst),
        O::AND | O::OR | O::XOR | O::MASK_ANY | O::MASK_ALL | O::EXTRACT_PART
    ) && func.operands(inst).iter().any(is_joined)
}

/// The address after as many elements of `ty` as `mask` has active lanes.
pub fn past_active(b: &mut Builder, address: Value, mask: Value, ty: Type) -> Value {
    let step = b.offset(ty.lane().bytes().into());
    b.index_update(address, mask, step)
}

/// The same access at an unknown multiple of an element from where it was.
pub fn at_some_element(access: Access, ty: Type) -> Access {
    access.at_offset(ty.lane().bytes().into())
}

impl Legalizer {
    pub fn split_vector(&self, b: &mut Builder, inst: Inst) -> Option<Outcome> {
        use Opcode as O;
        let (opcode, template) = (b.opcode(inst), b.template(inst));
        let ty = b.results(inst).next().map_or(Type::VOID, |result| b.ty(result));
        let (half, access) = (ty.with_lanes(ty.lanes() / 2), template.access);
        let (low, high) = match b.view(inst) {
            View::Concat(pair) => (pair.lhs, pair.rhs),
            View::ExtractPart(part) => {
                let (low, high) = self.halves(b, part.operand);
                let parts_in_half = b.ty(low).lanes() / ty.lanes();
                let chosen = if part.number < parts_in_half { low } else { high };
                return Some(Outcome::from(match parts_in_half {
                    0 => part.operand,
                    1 => chosen,
                    _ => b.extract_part(ty, chosen, part.number % parts_in_half),
                }));
            }
            View::Splat(splat) => {
                let both = b.splat(half, splat.operand);
                (both, both)
            }
            View::Shuffle(shuffle) => return Some(self.split_shuffle(b, ty, shuffle)),
            View::ExtractLane(extract) => {
                let (halves, lane) = (self.halves(b, extract.vector), b.const_bits(extract.lane)?);
                let (in_half, lanes) =
                    (lane as u32 % b.ty(halves.0).lanes(), b.ty(halves.0).lanes());
                let position = b.int(Type::I32, in_half.into());
                return Some(
                    b.extract_lane(if lane < lanes.into() { halves.0 } else { halves.1 }, position)
                        .into(),
                );
            }
            View::InsertLane(insert) => {
                let (mut halves, lane) =
                    (self.halves(b, insert.vector), b.const_bits(insert.lane)?);
                let position = b.int(Type::I32, (lane as u32 % half.lanes()).into());
                let changed =
                    if lane < half.lanes().into() { &mut halves.0 } else { &mut halves.1 };
                *changed = b.insert_lane(*changed, position, insert.value);
                halves
            }
            View::Load(load) | View::SpeculativeLoad(load) => {
                split_load(b, inst, load.address, half)
            }
            View::MaskedLoad(load) | View::ExpandLoad(load) => {
                let (masks, fallbacks) = (self.halves(b, load.mask), self.halves(b, load.fallback));
                let (upper, upper_access) =
                    upper_address(b, opcode == O::EXPAND_LOAD, load.address, masks.0, half, access);
                let low = b.value(template, &[load.address, masks.0, fallbacks.0], half);
                (
                    low,
                    b.value(
                        Template { access: upper_access, ..template },
                        &[upper, masks.1, fallbacks.1],
                        half,
                    ),
                )
            }
            View::Store(_) | View::MaskedStore(_) | View::CompressStore(_) => {
                let [low, mut high] = self.halve_operands(b, inst);
                let (mask, data) = (low[low.len() - 1], b.ty(low[1]));
                let (upper, access) =
                    upper_address(b, opcode == O::COMPRESS_STORE, low[0], mask, data, access);
                high[0] = upper;
                b.inst(template, &low, &[]);
                b.inst(Template { access, ..template }, &high, &[]);
                return Some(Outcome::nothing());
            }
            View::Gather(gather) => self
                .halve_operands(b, inst)
                .map(|half| {
                    b.gather(Gather {
                        indices: half[1],
                        mask: half[2],
                        fallback: half[3],
                        ..gather
                    })
                })
                .into(),
            View::Scatter(scatter) => {
                for half in self.halve_operands(b, inst) {
                    b.scatter(Scatter {
                        indices: half[1],
                        value: half[2],
                        mask: half[3],
                        ..scatter
                    });
                }
                return Some(Outcome::nothing());
            }
            View::TableLookup(lookup) => <[Value; 2]>::from(self.halves(b, lookup.rhs))
                .map(|indices| b.table_lookup(half, lookup.lhs, indices))
                .into(),
            // Halving the lanes at each step lets every step pack two full registers into one.
            View::Trunc(cast) | View::MaskCast(cast)
                if b.ty(cast.operand).lane_bits() > 2 * ty.lane_bits() =>
            {
                let bits = b.ty(cast.operand).lane_bits() / 2;
                let middle = b.value(
                    opcode,
                    &[cast.operand],
                    ty.with_lane(if ty.is_mask() {
                        Type::wide_mask(bits)
                    } else {
                        Type::int(bits)
                    }),
                );
                return Some(b.value(opcode, &[middle], ty).into());
            }
            View::Bitcast(cast) if ty.lanes() < 2 || b.ty(cast.operand).lanes() < 2 => return None,
            _ if opcode.is_lanewise()
                || matches!(opcode, O::DOT_PAIRS | O::SUM_ABS_DIFF) && ty.lanes() > 1 =>
            {
                self.halve_operands(b, inst)
                    .map(|operands| b.value(template, &operands, half))
                    .into()
            }
            _ => return self.split_mask_query(b, inst, ty),
        };
        Some(self.join(b, ty, low, high))
    }

    pub fn join(&self, b: &mut Builder, ty: Type, low: Value, high: Value) -> Outcome {
        if self.is_wide(ty) { Outcome::Halves(low, high) } else { b.concat(ty, low, high).into() }
    }

    /// The operands for the low and for the high half. Scalars go to both.
    fn halve_operands(&self, b: &mut Builder, inst: Inst) -> [SmallVec<[Value; 4]>; 2] {
        let is_cast = b.opcode(inst).is_cast();
        let mut halves = [SmallVec::new(), SmallVec::new()];
        for operand in SmallVec::<[Value; 4]>::from(b.operands(inst)) {
            let (low, high) =
                match (b.ty(operand), b.def_inst(operand).map(|def| (def, b.view(def)))) {
                    (ty, _) if !ty.is_vector() => (operand, operand),
                    // Two narrow loads can each be folded into their extension.
                    (ty, Some((def, View::Load(load) | View::SpeculativeLoad(load))))
                        if is_cast
                            && self.target.vectors().has_extending_loads
                            && !self.is_wide(ty)
                            && load.access.is_plain()
                            && b.users(operand).all(|user| {
                                user == inst
                                    || b.opcode(user) == Opcode::CONCAT
                                        && self.is_wide(b.ty(b.result(user)))
                            }) =>
                    {
                        split_load(
                            &mut b.before(def),
                            def,
                            load.address,
                            ty.with_lanes(ty.lanes() / 2),
                        )
                    }
                    _ => self.halves(b, operand),
                };
            halves[0].push(low);
            halves[1].push(high);
        }
        halves
    }

    fn split_shuffle(&self, b: &mut Builder, ty: Type, shuffle: Shuffle) -> Outcome {
        let indices: Vec<i32> = b
            .shuffle_indices(shuffle.pattern)
            .into_iter()
            .map(|index| index.map_or(-1, |index| index as i32))
            .collect();
        if self.is_wide(ty) {
            let [low, high] = <[&[i32]; 2]>::from(indices.split_at(indices.len() / 2))
                .map(|half| b.shuffle(shuffle.lhs, shuffle.rhs, half));
            return Outcome::Halves(low, high);
        }
        let (left, right) = (self.halves(b, shuffle.lhs), self.halves(b, shuffle.rhs));
        let (quarters, lanes) = ([left.0, left.1, right.0, right.1], b.ty(left.0).lanes() as i32);
        let mut used: SmallVec<[Value; 4]> = SmallVec::new();
        for quarter in indices
            .iter()
            .filter(|&&index| index >= 0)
            .map(|&index| quarters[(index / lanes) as usize])
        {
            if !used.contains(&quarter) {
                used.push(quarter);
            }
        }
        let place = |index: i32, pair: &[Value]| {
            let position = pair
                .iter()
                .position(|&source| index >= 0 && source == quarters[(index / lanes) as usize]);
            position.map_or(-1, |position| position as i32 * lanes + index % lanes)
        };
        let from_pair = |b: &mut Builder, pair: &[Value]| {
            b.shuffle(
                pair[0],
                pair[pair.len() - 1],
                &indices.iter().map(|&index| place(index, pair)).collect::<Vec<_>>(),
            )
        };
        Outcome::from(match used.len() {
            0 => b.undef(ty),
            1 | 2 => from_pair(b, &used),
            _ => {
                let (first, second) = (from_pair(b, &used[..2]), from_pair(b, &used[2..]));
                let choice = |(lane, &index): (i32, &i32)| {
                    if place(index, &used[2..]) < 0 { lane } else { lane + ty.lanes() as i32 }
                };
                b.shuffle(first, second, &(0..).zip(&indices).map(choice).collect::<Vec<_>>())
            }
        })
    }

    /// Whether to pack a wide mask into narrower lanes before asking for its bits.
    fn prefers_packing(&self, mask: Type) -> bool {
        let register = mask.with_lanes(self.target.vectors().max_bits / mask.lane_bits().max(8));
        let [pack, ask] = [Opcode::MASK_CAST, Opcode::MASK_BITS]
            .map(|opcode| self.target.cost(opcode, register, register));
        mask.lane_bits() > 8
            && (mask.lane() == Type::M16
                || mask.lanes() >= 4 * register.lanes()
                || pack.map(|pack| pack * 2) < ask)
    }

    /// The operations between masks and numbers.
    fn split_mask_query(&self, b: &mut Builder, inst: Inst, ty: Type) -> Option<Outcome> {
        let (opcode, operand) = (b.opcode(inst), *b.operands(inst).first()?);
        let mask_type = if ty.is_vector() { ty } else { b.ty(operand) };
        let (half, word) = (mask_type.with_lanes(mask_type.lanes() / 2), b.offset_type());
        let half_lanes = i64::from(half.lanes());
        let value = match opcode {
            Opcode::MASK_ANY | Opcode::MASK_ALL => {
                let (low, high) = self.halves(b, operand);
                let merged = b.binary(
                    if opcode == Opcode::MASK_ANY { Opcode::OR } else { Opcode::AND },
                    low,
                    high,
                );
                b.value(opcode, &[merged], ty)
            }
            Opcode::MASK_BITS if self.prefers_packing(mask_type) => {
                let bits = (self.target.vectors().max_bits / mask_type.lanes()).max(8);
                let packed = b.mask_cast(mask_type.with_lane(Type::wide_mask(bits)), operand);
                b.mask_bits(ty, packed)
            }
            Opcode::MASK_BITS => {
                let [low, high] =
                    <[Value; 2]>::from(self.halves(b, operand)).map(|half| b.mask_bits(ty, half));
                let raised = b.binary_imm(Opcode::SHL, high, half_lanes);
                b.or(low, raised)
            }
            Opcode::MASK_COUNT => {
                let [low, high] =
                    <[Value; 2]>::from(self.halves(b, operand)).map(|half| b.mask_count(ty, half));
                b.add(low, high)
            }
            Opcode::MASK_FIRST => {
                let ((low, high), nonzero) = (
                    self.halves(b, operand),
                    Flags::NONZERO.when(b.flags(inst).contains(Flags::NONZERO)),
                );
                let (in_low, in_high) =
                    (b.mask_first(word, low), b.flagged(nonzero).mask_first(word, high));
                let (is_later, later) = (
                    b.icmp_imm(IntCC::Eq, in_low, half_lanes),
                    b.binary_imm(Opcode::ADD, in_high, half_lanes),
                );
                let first = b.select(is_later, later, in_low);
                b.resize(ty, first, false)
            }
            Opcode::MASK_PREFIX => {
                let count = b.resize(word, operand, false);
                let rest = b.binary_imm(Opcode::USUB_SAT, count, half_lanes);
                return Some(Outcome::Halves(
                    b.mask_prefix(half, count),
                    b.mask_prefix(half, rest),
                ));
            }
            Opcode::MASK_FROM_BITS => {
                let upper = b.binary_imm(Opcode::LSHR, operand, half_lanes);
                return Some(Outcome::Halves(
                    b.mask_from_bits(half, operand),
                    b.mask_from_bits(half, upper),
                ));
            }
            _ => return None,
        };
        Some(value.into())
    }
}

fn split_load(b: &mut Builder, load: Inst, address: Value, half: Type) -> (Value, Value) {
    let (template, upper) = (b.template(load), b.ptradd_imm(address, half.bytes().into()));
    let access = template.access.at_offset(half.bytes().into());
    (b.value(template, &[address], half), b.value(Template { access, ..template }, &[upper], half))
}

/// Where the high half of an access starts: after the low half, or if `is_packed`, after its active lanes.
fn upper_address(
    b: &mut Builder,
    is_packed: bool,
    address: Value,
    low_mask: Value,
    half: Type,
    access: Access,
) -> (Value, Access) {
    if is_packed {
        return (past_active(b, address, low_mask, half), at_some_element(access, half));
    }
    (b.ptradd_imm(address, half.bytes().into()), access.at_offset(half.bytes().into()))
}
