//! The last resort for a vector operation: one lane at a time.

use passel_sdk::ir::{Access, Builder, Flags, Function, Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::target::Target;

use crate::legalizer::{Outcome, open_gap, scratch};
use crate::split::at_some_element;

pub fn expand(func: &mut Function, inst: Inst) -> Option<Outcome> {
    use Opcode as O;
    let (template, operands) = (func.template(inst), func.operands(inst).to_vec());
    let is_masked = matches!(
        template.opcode,
        O::MASKED_LOAD
            | O::MASKED_STORE
            | O::COMPRESS_STORE
            | O::EXPAND_LOAD
            | O::COMPRESS
            | O::EXPAND
    );
    if is_masked
        || template.opcode == O::SCATTER
        || template.opcode == O::GATHER && !func.is_ones(operands[2])
    {
        return each_active_lane(func, inst);
    }
    let ty = func.ty(func.results(inst).next()?);
    let b = &mut func.before(inst);
    let value = match b.view(inst) {
        View::ExtractLane(extract) => {
            let copy = in_memory(b, extract.vector);
            let place = lane_address(b, copy, extract.lane, b.ty(extract.vector));
            b.load(ty, place, Access::default())
        }
        View::InsertLane(insert) => {
            let copy = in_memory(b, insert.vector);
            let place = lane_address(b, copy, insert.lane, ty);
            b.store(place, insert.value, Access::default());
            b.load(ty, copy, Access::default())
        }
        View::Splat(splat) => build(b, ty, |_, _| splat.operand),
        View::Concat(pair) => build(b, ty, |b, lane| {
            lane_of(
                b,
                if lane < ty.lanes() / 2 { pair.lhs } else { pair.rhs },
                lane % (ty.lanes() / 2),
            )
        }),
        View::ExtractPart(part) => {
            build(b, ty, |b, lane| lane_of(b, part.operand, part.number * ty.lanes() + lane))
        }
        View::Shuffle(shuffle) => {
            let (indices, lanes) = (b.shuffle_indices(shuffle.pattern), b.ty(shuffle.lhs).lanes());
            build(b, ty, |b, lane| {
                let index = indices[lane as usize].unwrap_or(0);
                lane_of(b, if index < lanes { shuffle.lhs } else { shuffle.rhs }, index % lanes)
            })
        }
        View::TableLookup(lookup) => {
            let table = in_memory(b, lookup.lhs);
            let found = build(b, ty, |b, lane| {
                let index = lane_of(b, lookup.rhs, lane);
                let place = lane_address(b, table, index, b.ty(lookup.lhs));
                b.load(Type::I8, place, Access::default())
            });
            let (is_listed, zero) = (b.icmp_imm(IntCC::Sge, lookup.rhs, 0), b.zero(ty));
            b.select(is_listed, found, zero)
        }
        View::Gather(gather) => build(b, ty, |b, lane| {
            let index = lane_of(b, gather.indices, lane);
            let place = element_address(b, gather.base, index, gather.scale, true);
            b.load(ty.lane(), place, gather.access)
        }),
        _ if template.opcode.is_lanewise() => {
            let compute = |b: &mut Builder, lane, ty| {
                let scalars: Vec<Value> =
                    operands.iter().map(|&operand| lane_of(b, operand, lane)).collect();
                b.value(template, &scalars, ty)
            };
            if !ty.is_mask() {
                return Some(build(b, ty, |b, lane| compute(b, lane, ty.lane())).into());
            }
            let numbers = ty.with_lane(Type::int(ty.lane_bits().clamp(8, 32)));
            let flags = build(b, numbers, |b, lane| {
                let holds = compute(b, lane, Type::I1);
                b.zext(numbers.lane(), holds)
            });
            b.icmp_imm(IntCC::Ne, flags, 0)
        }
        _ => return None,
    };
    Some(value.into())
}

fn build(
    b: &mut Builder,
    ty: Type,
    mut lane_value: impl FnMut(&mut Builder, u32) -> Value,
) -> Value {
    (0..ty.lanes()).fold(b.undef(ty), |vector, lane| {
        let (value, position) = (lane_value(b, lane), b.int(Type::I32, lane.into()));
        b.insert_lane(vector, position, value)
    })
}

/// One lane of a vector; a scalar stands for all lanes. A mask's lane is an `i1`.
fn lane_of(b: &mut Builder, value: Value, lane: u32) -> Value {
    let ty = b.ty(value);
    if !ty.is_vector() {
        return value;
    }
    if ty.is_mask() {
        let word = bits_type(b, ty);
        let bits = b.mask_bits(word, value);
        let shifted = b.binary_imm(Opcode::LSHR, bits, lane.into());
        return b.trunc(Type::I1, shifted);
    }
    match b.const_lanes(value) {
        Some(lanes) => b.constant(ty.lane(), lanes[lane as usize].into()),
        None => {
            let position = b.int(Type::I32, lane.into());
            b.extract_lane(value, position)
        }
    }
}

/// An integer with a bit for each lane, which takes one register if that is enough.
fn bits_type(func: &Function, vector: Type) -> Type {
    if vector.lanes() <= func.offset_type().bits() { func.offset_type() } else { Type::I64 }
}

fn in_memory(b: &mut Builder, vector: Value) -> Value {
    let copy = scratch(b, b.ty(vector).bytes());
    b.store(copy, vector, Access::default());
    copy
}

pub fn element_address(
    b: &mut Builder,
    base: Value,
    index: Value,
    scale: u32,
    is_signed: bool,
) -> Value {
    let word = b.offset_type();
    let index = b.resize(word, index, is_signed);
    let offset = match b.const_int(index) {
        Some(index) => b.offset(index.wrapping_mul(scale.into())),
        None if scale == 1 => index,
        None => b.binary_imm(Opcode::MUL, index, scale.into()),
    };
    b.ptradd(base, offset)
}

/// The address of a lane of a vector in memory, kept within the vector.
fn lane_address(b: &mut Builder, vector: Value, lane: Value, ty: Type) -> Value {
    let word = b.offset_type();
    let lane = b.resize(word, lane, false);
    let within = match b.const_int(lane) {
        Some(lane) => b.offset(lane & i64::from(ty.lanes() - 1)),
        None => b.binary_imm(Opcode::AND, lane, (ty.lanes() - 1).into()),
    };
    element_address(b, vector, within, ty.lane().bytes(), false)
}

/// Which element of memory belongs to an active lane.
#[derive(Clone, Copy)]
enum Position {
    Lane,
    /// How many active lanes come before it.
    Rank,
    /// Its entry in these indices, which are in memory, times a scale.
    Indexed(Value, Type, u32),
}

/// A loop over the set bits of the mask, which copies one element for each.
fn each_active_lane(func: &mut Function, inst: Inst) -> Option<Outcome> {
    let (ty, opcode, location) =
        (Target::query_types(func, inst).0, func.opcode(inst), func.location(inst));
    let access = at_some_element(func.access(inst), ty);
    let b = &mut func.before(inst);
    let indexed = |b: &mut Builder, indices, scale| {
        Position::Indexed(in_memory(b, indices), b.ty(indices), scale)
    };
    let is_packed = matches!(opcode, Opcode::COMPRESS_STORE | Opcode::EXPAND_LOAD);
    let position = if is_packed { Position::Rank } else { Position::Lane };
    let (mask, source, destination) = match b.view(inst) {
        View::MaskedLoad(load) | View::ExpandLoad(load) => {
            (load.mask, (load.address, position), (in_memory(b, load.fallback), Position::Lane))
        }
        View::MaskedStore(store) | View::CompressStore(store) => {
            (store.mask, (in_memory(b, store.value), Position::Lane), (store.address, position))
        }
        View::Compress(masked) => (
            masked.mask,
            (in_memory(b, masked.vector), Position::Lane),
            (scratch(b, ty.bytes()), Position::Rank),
        ),
        View::Expand(masked) => (
            masked.mask,
            (in_memory(b, masked.vector), Position::Rank),
            (scratch(b, ty.bytes()), Position::Lane),
        ),
        View::Gather(gather) => (
            gather.mask,
            (gather.base, indexed(b, gather.indices, gather.scale)),
            (in_memory(b, gather.fallback), Position::Lane),
        ),
        View::Scatter(scatter) => (
            scatter.mask,
            (in_memory(b, scatter.value), Position::Lane),
            (scatter.base, indexed(b, scatter.indices, scatter.scale)),
        ),
        _ => return None,
    };
    if ty.lanes() > 64 {
        return None;
    }
    let word = bits_type(b, ty);
    let (all_bits, zero) = (b.mask_bits(word, mask), b.zero(word));
    let has_result = func.results(inst).len() == 1;
    let (read_access, write_access) =
        if has_result { (access, Access::default()) } else { (Access::default(), access) };

    let (head, done) = open_gap(func, inst);
    let body = func.add_block_before(done);
    let [bits, rank] = [(); 2].map(|()| func.add_param(body, word));
    let b = &mut func.at_end(head);
    let has_any = b.located(location).icmp(IntCC::Ne, all_bits, zero);
    b.branch_with(has_any, (body, &[all_bits, zero]), (done, &[]));
    b.switch_to(body);
    let lane = b.flagged(Flags::NONZERO).ctz(bits);
    let [from, to] = [source, destination].map(|(base, position)| match position {
        Position::Lane => element_address(b, base, lane, ty.lane().bytes(), false),
        Position::Rank => element_address(b, base, rank, ty.lane().bytes(), false),
        Position::Indexed(indices, index_type, scale) => {
            let place = element_address(b, indices, lane, index_type.lane().bytes(), false);
            let index = b.load(index_type.lane(), place, Access::default());
            element_address(b, base, index, scale, true)
        }
    });
    let element = b.load(ty.lane(), from, read_access);
    b.store(to, element, write_access);
    let (less, next_rank) =
        (b.binary_imm(Opcode::ADD, bits, -1), b.binary_imm(Opcode::ADD, rank, 1));
    let rest = b.and(bits, less);
    let has_more = b.icmp(IntCC::Ne, rest, zero);
    b.branch_with(has_more, (body, &[rest, next_rank]), (done, &[]));
    Some(if has_result {
        func.before(inst).load(ty, destination.0, Access::default()).into()
    } else {
        Outcome::nothing()
    })
}
