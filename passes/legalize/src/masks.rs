//! Brings masks into the forms that targets select.
//!
//! First, a mask that is treated as data (stored, shuffled, added) is turned into a vector of bytes
//! and back. Then, on a target without predicate registers, each mask gets a lane width: that of
//! the comparison that makes it, or else the one that its users want. `mask_cast` bridges the rest.

use passel_sdk::ir::{
    Block, Builder, Flags, Function, Inst, IntCC, Opcode, Template, Type, Value, ValueDef, View,
};
use passel_sdk::table::Handle;
use passel_sdk::target::Target;
use rustc_hash::FxHashMap;

/// A vector of `i1`.
pub fn is_bare_mask(ty: Type) -> bool {
    ty.is_vector() && ty.lane() == Type::I1
}

/// Scalable masks stay in predicate registers.
fn needs_width(ty: Type) -> bool {
    is_bare_mask(ty) && !ty.is_scalable()
}

fn is_mask(ty: Type) -> bool {
    ty.is_vector() && ty.is_mask()
}

fn mentions_mask(func: &Function, inst: Inst) -> bool {
    func.inputs(inst).chain(func.results(inst)).any(|value| is_mask(func.ty(value)))
}

/// Prepares `insts`, in which each definition comes before its uses, and the parameters of `blocks`.
/// `kept` are values that are used elsewhere; they are updated if they are replaced.
pub fn prepare(
    target: Target,
    func: &mut Function,
    insts: impl Iterator<Item = Inst>,
    blocks: &[Block],
    kept: &mut [Value],
) {
    let mut pending: Vec<Inst> =
        insts.filter(|&inst| !func.is_removed(inst) && mentions_mask(func, inst)).collect();
    if pending.is_empty() {
        return;
    }
    pending.reverse();
    let mut prepared = Vec::new();
    while let Some(inst) = pending.pop() {
        let first_new = func.inst_table(()).len();
        if func.is_removed(inst) || !mentions_mask(func, inst) {
            continue;
        }
        let Some(replacement) = as_data(&mut func.before(inst), inst) else {
            prepared.push(inst);
            continue;
        };
        for (old, new) in func.results(inst).zip(replacement) {
            func.replace_uses(old, new);
            kept.iter_mut().filter(|value| **value == old).for_each(|value| *value = new);
        }
        func.remove_inst(inst);
        pending.extend((first_new..func.inst_table(()).len()).rev().map(Inst::new));
    }
    if !target.vectors().has_predicates() {
        Widths { func, register_bits: target.vectors().max_bits, casts: FxHashMap::default() }
            .assign(&prepared, blocks);
    }
}

/// Expands an instruction that treats a mask as data. The inner value is its result, if it has one.
fn as_data(b: &mut Builder, inst: Inst) -> Option<Option<Value>> {
    use Opcode as O;
    let (opcode, (ty, second)) = (b.opcode(inst), Target::query_types(b, inst));
    let result_type = b.results(inst).next().map_or(Type::VOID, |result| b.ty(result));
    let word = |mask: Type| Type::int(mask.lanes().max(8));
    let value = match b.view(inst) {
        View::Zext(cast) if is_mask(second) => {
            let (result, minus_one) = (b.result(inst), b.sext(ty, cast.operand));
            // Counting the active lanes needs only the all-ones form.
            for user in b.users(result).collect::<Vec<_>>() {
                if let View::Add(add) = b.view(user)
                    && add.lhs != add.rhs
                {
                    b.rewrite(
                        user,
                        O::SUB,
                        &[if add.lhs == result { add.rhs } else { add.lhs }, minus_one],
                    );
                }
            }
            b.neg(minus_one)
        }
        View::Sitofp(cast) | View::Uitofp(cast) if is_mask(second) => {
            let number = b.resize(second.with_lane(Type::I32), cast.operand, opcode == O::SITOFP);
            b.sitofp(ty, number)
        }
        _ if !(is_bare_mask(ty) || opcode == O::BITCAST && is_bare_mask(second)) => return None,
        View::Trunc(cast) => {
            let low_bit = b.binary_imm(O::AND, cast.operand, 1);
            b.icmp_imm(IntCC::Ne, low_bit, 0)
        }
        View::Splat(splat) => {
            let all_or_none = b.sext(Type::I32, splat.operand);
            b.mask_prefix(ty, all_or_none)
        }
        View::Select(select) => {
            let chooses = if b.ty(select.condition).is_vector() {
                select.condition
            } else {
                b.splat(ty, select.condition)
            };
            let (taken, declines) = (b.and(chooses, select.if_true), b.not(chooses));
            let kept = b.and(declines, select.if_false);
            b.or(taken, kept)
        }
        View::Reduce(reduce) if matches!(reduce.op, O::OR | O::UMAX) => b.mask_any(reduce.vector),
        View::Reduce(reduce) if matches!(reduce.op, O::AND | O::UMIN) => b.mask_all(reduce.vector),
        View::Load(_) | View::Store(_) if ty.is_scalable() => return None,
        View::Load(load) if ty.lanes() <= 128 => {
            let bits = b.load(word(ty), load.address, load.access);
            b.mask_from_bits(ty, bits)
        }
        View::Store(store) if ty.lanes() <= 128 => {
            let bits = b.mask_bits(word(ty), store.value);
            b.store(store.address, bits, store.access);
            return Some(None);
        }
        View::Bitcast(cast) if ty == second => cast.operand,
        View::Bitcast(cast) if is_bare_mask(ty) => {
            let bits = b.reinterpret(Type::try_int(ty.lanes())?, cast.operand);
            b.mask_from_bits(ty, bits)
        }
        View::Bitcast(cast) => {
            let bits = b.mask_bits(Type::try_int(second.lanes())?, cast.operand);
            b.reinterpret(ty, bits)
        }
        View::Add(pair) | View::Sub(pair) => b.xor(pair.lhs, pair.rhs),
        _ if matches!(opcode, O::AND | O::OR | O::XOR | O::MASK_CAST) => return None,
        _ if opcode.is_lanewise()
            || matches!(
                opcode,
                O::SHUFFLE
                    | O::REVERSE
                    | O::EXTRACT_LANE
                    | O::INSERT_LANE
                    | O::REDUCE
                    | O::COMPRESS
                    | O::EXPAND
            ) =>
        {
            let (template, mut operands) = (b.template(inst), b.operands(inst).to_vec());
            let data = if matches!(opcode, O::COMPRESS | O::EXPAND) { 1 } else { operands.len() };
            for operand in &mut operands[..data] {
                let from = b.ty(*operand);
                if from.lane() == Type::I1 {
                    *operand = b.resize(from.with_lane(Type::I8), *operand, true);
                }
            }
            if opcode == O::ICMP {
                return Some(Some(b.value(template, &operands, result_type)));
            }
            let bytes = b.value(
                Template { flags: Flags::NONE, ..template },
                &operands,
                result_type.with_lane(Type::I8),
            );
            b.trunc(result_type, bytes)
        }
        _ => return None,
    };
    Some(Some(value))
}

/// The same mask with lanes of type `lane`. A cast goes where the builder is.
pub fn cast(b: &mut Builder, mask: Value, lane: Type) -> Value {
    let ty = b.ty(mask).with_lane(lane);
    match (b.def(mask), b.view_of(mask)) {
        _ if ty == b.ty(mask) => mask,
        (ValueDef::Undef, _) => b.undef(ty),
        (_, View::MaskPrefix(count)) => b.mask_prefix(ty, count.operand),
        (_, View::MaskFromBits(bits)) => b.mask_from_bits(ty, bits.operand),
        _ => match b.const_lanes(mask) {
            Some(lanes) => b.vector(
                ty,
                &lanes.iter().map(|lane| (lane & 1).wrapping_neg()).collect::<Vec<_>>(),
            ),
            None => b.mask_cast(ty, mask),
        },
    }
}

struct Widths<'f> {
    func: &'f mut Function,
    register_bits: u32,
    /// The casts made so far, by mask, lane type and block.
    casts: FxHashMap<(Value, Type, Block), Value>,
}

/// The mask lane that matches the lanes of `data`.
fn lane_for(data: Type) -> Type {
    Type::wide_mask(data.lane_bits().clamp(8, 64))
}

/// Whether the result is a mask with the lanes of the operands.
fn passes_lanes_on(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::AND
            | Opcode::OR
            | Opcode::XOR
            | Opcode::CONCAT
            | Opcode::EXTRACT_PART
            | Opcode::MASK_BEFORE
    )
}

impl Widths<'_> {
    fn assign(&mut self, insts: &[Inst], blocks: &[Block]) {
        for param in
            blocks.iter().flat_map(|&block| self.func.params(block)).copied().collect::<Vec<_>>()
        {
            if needs_width(self.func.ty(param)) {
                let given = self
                    .func
                    .incoming_values(param)
                    .find_map(|(_, argument)| self.supplied(argument, 3));
                self.settle(param, given);
            }
        }
        for &inst in insts {
            for result in self.func.results(inst) {
                if needs_width(self.func.ty(result)) {
                    self.settle(result, self.supplied(result, 1));
                }
            }
            for place in self.func.operand_uses(inst) {
                let mask = self.func.used_value(place);
                if is_mask(self.func.ty(mask)) && !self.func.ty(mask).is_scalable() {
                    let lane = self
                        .wanted_by(inst)
                        .or(self.supplied(mask, 0))
                        .unwrap_or(self.natural(self.func.ty(mask)));
                    let mask = self.cast_for(inst, mask, lane);
                    self.func.set_use(place, mask);
                }
            }
            for edge in self.func.edges(inst) {
                for position in 0..self.func.arguments(edge).len() {
                    let ty = self.func.ty(self.func.params(self.func.target(edge))[position]);
                    if is_mask(ty) && !ty.is_scalable() {
                        let mask =
                            self.cast_for(inst, self.func.arguments(edge)[position], ty.lane());
                        self.func.set_argument(edge, position, mask);
                    }
                }
            }
        }
    }

    fn cast_for(&mut self, user: Inst, mask: Value, lane: Type) -> Value {
        *self
            .casts
            .entry((mask, lane, self.func.block_of(user)))
            .or_insert_with(|| cast(&mut self.func.before(user), mask, lane))
    }

    fn settle(&mut self, mask: Value, supplied: Option<Type>) {
        let ty = self.func.ty(mask);
        let lane = supplied.or_else(|| self.demanded(mask, 3)).unwrap_or(self.natural(ty));
        self.func.set_type(mask, ty.with_lane(lane));
    }

    /// The lane with which the mask fills one register, as nearly as it can.
    fn natural(&self, ty: Type) -> Type {
        Type::wide_mask((self.register_bits / ty.lanes()).clamp(8, 64))
    }

    /// The lane in which `mask` comes by itself. Of two, the narrower needs fewer registers.
    fn supplied(&self, mask: Value, depth: u32) -> Option<Type> {
        let func = &*self.func;
        if !is_bare_mask(func.ty(mask)) {
            return Some(func.ty(mask).lane());
        }
        let inst = func.def_inst(mask).filter(|_| depth > 0)?;
        match func.opcode(inst) {
            Opcode::ICMP | Opcode::FCMP => Some(lane_for(func.ty(func.operands(inst)[0]))),
            Opcode::FIRST_FAULTING_LOAD => Some(lane_for(func.ty(func.result(inst)))),
            opcode if passes_lanes_on(opcode) => {
                let lanes: Vec<Type> = func
                    .operands(inst)
                    .iter()
                    .filter_map(|&operand| self.supplied(operand, depth - 1))
                    .collect();
                let wanted = self.demanded(mask, 0).filter(|wanted| lanes.contains(wanted));
                wanted.or(lanes.into_iter().min_by_key(|lane| lane.bits()))
            }
            _ => None,
        }
    }

    /// The lane that the first user with a preference wants.
    fn demanded(&self, mask: Value, depth: u32) -> Option<Type> {
        const MAX_USERS: usize = 8;
        let func = &*self.func;
        func.users(mask).take(MAX_USERS).find_map(|user| {
            self.wanted_by(user).or_else(|| {
                let result =
                    (depth > 0 && passes_lanes_on(func.opcode(user))).then(|| func.result(user))?;
                self.supplied(result, 3).or_else(|| self.demanded(result, depth - 1))
            })
        })
    }

    /// The lane that `inst` needs its mask operands to have.
    fn wanted_by(&self, inst: Inst) -> Option<Type> {
        use Opcode as O;
        let ty = Target::query_types(self.func, inst).0;
        match self.func.opcode(inst) {
            opcode if passes_lanes_on(opcode) => (!is_bare_mask(ty)).then(|| ty.lane()),
            O::SELECT
            | O::SEXT
            | O::COMPRESS
            | O::EXPAND
            | O::GATHER
            | O::SCATTER
            | O::FIRST_FAULTING_LOAD => Some(lane_for(ty)),
            O::MASKED_LOAD | O::MASKED_STORE | O::COMPRESS_STORE | O::EXPAND_LOAD => {
                Some(lane_for(ty))
            }
            _ => None,
        }
    }
}
