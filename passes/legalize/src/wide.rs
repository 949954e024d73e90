//! Integers wider than a register, as pairs of halves.

use passel_sdk::ir::operands::{Binary, ExtractLane, InsertLane, IntCompare};
use passel_sdk::ir::{
    Access, Builder, Inst, IntCC, Opcode, Ordering, Param, Signature, Type, Value, View,
};
use smallvec::SmallVec;

use crate::legalizer::{Legalizer, Outcome, call, scratch, scratch_alignment};

type Pair = (Value, Value);

/// Splits the operations that are not better expanded by an identity.
pub fn split(legalizer: &Legalizer, b: &mut Builder, inst: Inst) -> Option<Outcome> {
    use Opcode as O;
    let opcode = b.opcode(inst);
    let wide = b
        .results(inst)
        .chain(b.operands(inst).iter().copied())
        .map(|value| b.ty(value))
        .find(|&ty| !ty.is_vector() && legalizer.is_wide(ty))?;
    let half = legalizer.half_type(wide);
    let halves = |b: &mut Builder, value| legalizer.halves(b, value);
    let zero = b.zero(half);
    if b.access(inst).ordering != Ordering::NotAtomic {
        return atomic_by_call(b, inst, wide);
    }
    let (low, high) = match b.view(inst) {
        View::And(pair) | View::Or(pair) | View::Xor(pair) => {
            let (left, right) = (halves(b, pair.lhs), halves(b, pair.rhs));
            (simplified(b, opcode, left.0, right.0), simplified(b, opcode, left.1, right.1))
        }
        View::Add(pair) | View::Sub(pair) => {
            let (left, right) = (halves(b, pair.lhs), halves(b, pair.rhs));
            let (low, carry) = if opcode == O::ADD {
                b.uadd_overflow(left.0, right.0)
            } else {
                b.usub_overflow(left.0, right.0)
            };
            let (high, carry) = (simplified(b, opcode, left.1, right.1), b.zext(half, carry));
            (low, simplified(b, opcode, high, carry))
        }
        View::Mul(pair) => {
            let (left, right) = (halves(b, pair.lhs), halves(b, pair.rhs));
            multiply(b, left, right)
        }
        View::Shl(Binary { lhs, rhs })
        | View::Lshr(Binary { lhs, rhs })
        | View::Ashr(Binary { lhs, rhs }) => {
            let (value, count) = (halves(b, lhs), halves(b, rhs).0);
            shift(b, opcode, value, count)
        }
        View::Select(select) => {
            let (if_true, if_false) = (halves(b, select.if_true), halves(b, select.if_false));
            (
                b.select(select.condition, if_true.0, if_false.0),
                b.select(select.condition, if_true.1, if_false.1),
            )
        }
        View::Zext(cast) => (b.resize(half, cast.operand, false), zero),
        View::Sext(cast) => {
            let low = b.resize(half, cast.operand, true);
            (low, sign_of(b, low))
        }
        View::Trunc(cast) => {
            let (low, ty) = (halves(b, cast.operand).0, b.ty(b.result(inst)));
            return Some(b.resize(ty, low, false).into());
        }
        View::Icmp(compare) => {
            let (left, right) = (halves(b, compare.lhs), halves(b, compare.rhs));
            return Some(compare_pairs(b, compare, left, right).into());
        }
        View::Popcount(count) => {
            let (low, high) = halves(b, count.operand);
            let (low, high) = (b.popcount(low), b.popcount(high));
            (b.add(low, high), zero)
        }
        View::Clz(count) | View::Ctz(count) => {
            let (low, high) = halves(b, count.operand);
            let (near, far) = if opcode == O::CTZ { (low, high) } else { (high, low) };
            let (near_count, far_count) =
                (b.value(opcode, &[near], half), b.value(opcode, &[far], half));
            let (is_far, past) = (
                b.icmp(IntCC::Eq, near, zero),
                b.binary_imm(O::ADD, far_count, half.bits().into()),
            );
            (b.select(is_far, past, near_count), zero)
        }
        View::Bswap(reverse) | View::Bitreverse(reverse) => {
            let (low, high) = halves(b, reverse.operand);
            (b.value(opcode, &[high], half), b.value(opcode, &[low], half))
        }
        View::Load(load) | View::SpeculativeLoad(load) => {
            let upper = b.ptradd_imm(load.address, half.bytes().into());
            (
                b.load(half, load.address, load.access),
                b.load(half, upper, load.access.at_offset(half.bytes().into())),
            )
        }
        View::Store(store) => {
            let ((low, high), upper) =
                (halves(b, store.value), b.ptradd_imm(store.address, half.bytes().into()));
            b.store(store.address, low, store.access);
            b.store(upper, high, store.access.at_offset(half.bytes().into()));
            return Some(Outcome::nothing());
        }
        View::Bitcast(cast)
            if !b.ty(cast.operand).is_vector()
                && b.ty(b.result(inst)) == wide
                && let Some(bits) = b.const_bits(cast.operand) =>
        {
            return Some(b.constant(wide, bits).into());
        }
        View::Bitcast(cast) => {
            let (ty, from, pair) = (b.ty(b.result(inst)), b.ty(cast.operand), half.by(2));
            let other = if ty == wide { from } else { ty };
            if !legalizer.selects(O::EXTRACT_LANE, pair) || legalizer.is_wide(other) {
                return Some(through_memory(b, ty, cast.operand).into());
            }
            if ty != wide {
                let (anything, parts) = (b.undef(pair), halves(b, cast.operand));
                let lanes = with_halves(b, anything, 0, parts);
                return Some(b.reinterpret(ty, lanes).into());
            }
            let lanes = b.reinterpret(pair, cast.operand);
            lane_halves(b, lanes, 0)
        }
        _ => return None,
    };
    Some(Outcome::Halves(low, high))
}

/// The two lanes of `words` that make up wide lane number `lane`.
fn lane_halves(b: &mut Builder, words: Value, lane: i64) -> Pair {
    let positions = [0, 1].map(|half| b.int(Type::I32, 2 * lane + half));
    positions.map(|position| b.extract_lane(words, position)).into()
}

fn with_halves(b: &mut Builder, words: Value, lane: i64, (low, high): Pair) -> Value {
    [(0, low), (1, high)].into_iter().fold(words, |words, (half, value)| {
        let position = b.int(Type::I32, 2 * lane + half);
        b.insert_lane(words, position, value)
    })
}

/// The operations between vectors and wide integers, in terms of the integers' halves.
pub fn narrow_number(legalizer: &Legalizer, b: &mut Builder, inst: Inst) -> Option<Outcome> {
    let (ty, word) =
        (b.ty(b.results(inst).next()?), Type::int(legalizer.target.scalars().register_bits));
    let as_words = |b: &mut Builder, vector: Value| {
        let words = word.by(2 * b.ty(vector).lanes());
        b.bitcast(words, vector)
    };
    let is_pair = |ty: Type| ty.is_int() && ty.lane_bits() == 2 * word.bits();
    Some(match b.view(inst) {
        View::ExtractLane(ExtractLane { lane, .. }) | View::InsertLane(InsertLane { lane, .. })
            if legalizer.is_wide(b.ty(lane)) =>
        {
            let (mut operands, opcode) = (b.operands(inst).to_vec(), b.opcode(inst));
            operands[1] = legalizer.halves(b, lane).0;
            b.value(opcode, &operands, ty).into()
        }
        View::ExtractLane(extract) if is_pair(ty) => {
            let lane = b.const_int(extract.lane)? & i64::from(b.ty(extract.vector).lanes() - 1);
            let words = as_words(b, extract.vector);
            let (low, high) = lane_halves(b, words, lane);
            Outcome::Halves(low, high)
        }
        View::InsertLane(insert) if is_pair(ty) => {
            let lane = b.const_int(insert.lane)? & i64::from(ty.lanes() - 1);
            let (words, halves) = (as_words(b, insert.vector), legalizer.halves(b, insert.value));
            let changed = with_halves(b, words, lane, halves);
            b.bitcast(ty, changed).into()
        }
        View::Splat(splat) if is_pair(ty) => {
            let (anything, halves) = (b.undef(word.by(2)), legalizer.halves(b, splat.operand));
            let one = with_halves(b, anything, 0, halves);
            let pattern: Vec<i32> = (0..2 * ty.lanes() as i32).map(|lane| lane % 2).collect();
            let all = b.shuffle(one, one, &pattern);
            b.bitcast(ty, all).into()
        }
        View::Bitcast(_) => return split(legalizer, b, inst),
        View::MaskPrefix(count) => {
            let limited = b.binary_imm(Opcode::UMIN, count.operand, ty.lanes().into());
            let count = b.trunc(word, limited);
            b.mask_prefix(ty, count).into()
        }
        View::MaskBits(mask) if b.ty(mask.operand).lanes() > word.bits() => {
            let (low, high) = legalizer.halves(b, mask.operand);
            Outcome::Halves(b.mask_bits(word, low), b.mask_bits(word, high))
        }
        View::MaskBits(mask) | View::MaskCount(mask) | View::MaskFirst(mask) => {
            let template = b.template(inst);
            Outcome::Halves(b.value(template, &[mask.operand], word), b.zero(word))
        }
        View::MaskFromBits(bits) => {
            let (low, high) = legalizer.halves(b, bits.operand);
            if ty.lanes() <= word.bits() {
                return Some(b.mask_from_bits(ty, low).into());
            }
            let half = legalizer.half_type(ty);
            Outcome::Halves(b.mask_from_bits(half, low), b.mask_from_bits(half, high))
        }
        _ => return None,
    })
}

/// The same bits as another type.
pub fn through_memory(b: &mut Builder, ty: Type, value: Value) -> Value {
    let (place, access) =
        (scratch(b, ty.bytes()), Access::aligned(scratch_alignment(b, ty.bytes())));
    b.store(place, value, access);
    b.load(ty, place, access)
}

/// One half is often zero, and no pass after this one would notice.
fn simplified(b: &mut Builder, opcode: Opcode, lhs: Value, rhs: Value) -> Value {
    match (opcode, b.is_zero(lhs), b.is_zero(rhs)) {
        (Opcode::AND | Opcode::MUL, _, true) => rhs,
        (Opcode::AND | Opcode::MUL | Opcode::SHL | Opcode::LSHR | Opcode::ASHR, true, _)
        | (_, _, true) => lhs,
        (Opcode::ADD | Opcode::OR | Opcode::XOR, true, _) => rhs,
        (Opcode::AND, ..) if b.is_ones(rhs) => lhs,
        _ => b.binary(opcode, lhs, rhs),
    }
}

fn sign_of(b: &mut Builder, value: Value) -> Value {
    let top = b.ty(value).bits() - 1;
    b.binary_imm(Opcode::ASHR, value, top.into())
}

fn multiply(b: &mut Builder, left: Pair, right: Pair) -> Pair {
    let top = i64::from(b.ty(left.0).bits() - 1);
    let is_signed_half = |(low, high): Pair| match b.view_of(high) {
        View::Ashr(shift) => shift.lhs == low && b.const_int(shift.rhs) == Some(top),
        _ => b.const_int(low).is_some_and(|low| b.const_int(high) == Some(low >> 63)),
    };
    if is_signed_half(left) && is_signed_half(right) {
        return (b.mul(left.0, right.0), b.smulh(left.0, right.0));
    }
    let (low, high) = (b.mul(left.0, right.0), b.umulh(left.0, right.0));
    let crossed =
        [(left.0, right.1), (left.1, right.0)].into_iter().fold(high, |sum, (lhs, rhs)| {
            let product = simplified(b, Opcode::MUL, lhs, rhs);
            simplified(b, Opcode::ADD, sum, product)
        });
    (low, crossed)
}

fn shift(b: &mut Builder, opcode: Opcode, (low, high): Pair, count: Value) -> Pair {
    let ty = b.ty(low);
    let bits = i64::from(ty.bits());
    // Bits move from the `source` half to the `sink` half.
    let (source, sink, into_sink, across) = match opcode {
        Opcode::SHL => (low, high, Opcode::SHL, Opcode::LSHR),
        _ => (high, low, Opcode::LSHR, Opcode::SHL),
    };
    let fill = if opcode == Opcode::ASHR { sign_of(b, high) } else { b.zero(ty) };
    let known = b.const_int(count).map(|count| count & (2 * bits - 1));
    let within = match known {
        Some(count) => b.int(ty, count % bits),
        None => b.binary_imm(Opcode::AND, count, bits - 1),
    };
    let moved = simplified(b, opcode, source, within);
    let joined = |b: &mut Builder, crossing| {
        let kept = simplified(b, into_sink, sink, within);
        simplified(b, Opcode::OR, kept, crossing)
    };
    let (source, sink) = match known {
        Some(0) => (source, sink),
        Some(count) if count >= bits => (fill, moved),
        Some(count) => {
            let crossing = b.binary_imm(across, source, bits - count);
            (moved, joined(b, crossing))
        }
        None => {
            // In two steps, since a shift by the whole width gives an arbitrary value.
            let (once, rest) =
                (b.binary_imm(across, source, 1), b.binary_imm(Opcode::XOR, within, bits - 1));
            let crossing = b.binary(across, once, rest);
            let (near_sink, far_bit) =
                (joined(b, crossing), b.binary_imm(Opcode::AND, count, bits));
            let is_far = b.icmp_imm(IntCC::Ne, far_bit, 0);
            (b.select(is_far, fill, moved), b.select(is_far, moved, near_sink))
        }
    };
    if opcode == Opcode::SHL { (source, sink) } else { (sink, source) }
}

fn compare_pairs(
    b: &mut Builder,
    IntCompare { cc, rhs, .. }: IntCompare,
    left: Pair,
    right: Pair,
) -> Value {
    if cc.is_equality() {
        let (low, high) = (
            simplified(b, Opcode::XOR, left.0, right.0),
            simplified(b, Opcode::XOR, left.1, right.1),
        );
        let differences = b.or(low, high);
        return b.icmp_imm(cc, differences, 0);
    }
    let by_high = b.icmp(cc, left.1, right.1);
    if b.is_zero(rhs) && matches!(cc, IntCC::Slt | IntCC::Sge) {
        return by_high;
    }
    let (by_low, is_tied) =
        (b.icmp(cc.unsigned(), left.0, right.0), b.icmp(IntCC::Eq, left.1, right.1));
    b.select(is_tied, by_low, by_high)
}

/// These are libatomic's routines, as GCC calls them.
fn atomic_by_call(b: &mut Builder, inst: Inst, ty: Type) -> Option<Outcome> {
    const SEQUENTIALLY_CONSISTENT: i64 = 5;
    let (order, name) = (b.int(Type::I32, SEQUENTIALLY_CONSISTENT), |what: &str| {
        format!("__atomic_{what}_{}", ty.bytes())
    });
    Some(match b.view(inst) {
        View::Load(load) => call(b, &name("load"), &[load.address, order], ty).into(),
        View::Store(store) => {
            b.call_runtime(&name("store"), &[store.address, store.value, order], &[]);
            Outcome::nothing()
        }
        View::Cmpxchg(exchange) => {
            let expected = scratch(b, ty.bytes());
            b.store(expected, exchange.expected, Access::default());
            let arguments = [exchange.address, expected, exchange.replacement, order, order];
            let succeeded = call(b, &name("compare_exchange"), &arguments, Type::I1);
            (b.load(ty, expected, Access::default()), succeeded).into()
        }
        _ => return None,
    })
}

/// Passes the address of each value that `is_in_memory`, and that of such a result first.
fn call_by_reference(b: &mut Builder, inst: Inst, is_in_memory: impl Fn(Type) -> bool) -> Outcome {
    let (operands, result) =
        (b.operands(inst).to_vec(), b.results(inst).next().map(|value| b.ty(value)));
    let access = Access::aligned(b.offset_type().bytes());
    let destination = result.filter(|&ty| is_in_memory(ty)).map(|ty| (ty, scratch(b, ty.bytes())));
    let mut arguments: Vec<Value> = destination.iter().map(|&(_, address)| address).collect();
    for &argument in &operands[1..] {
        let ty = b.ty(argument);
        let copy = is_in_memory(ty).then(|| scratch(b, ty.bytes()));
        copy.into_iter().for_each(|copy| _ = b.store(copy, argument, access));
        arguments.push(copy.unwrap_or(argument));
    }
    let params: Vec<Type> = arguments.iter().map(|&argument| b.ty(argument)).collect();
    let signature = Signature::new(&params, result.filter(|_| destination.is_none()).as_slice());
    let new = b.call(operands[0], signature, &arguments);
    match destination {
        Some((ty, address)) => b.load(ty, address, access).into(),
        None => Outcome::Values(b.results(new).collect()),
    }
}

/// Passes each wide integer of a call as its two halves. `lower-abi` has dealt with the program's
/// own calls, so this is one to the runtime library.
pub fn split_call(legalizer: &mut Legalizer, b: &mut Builder, inst: Inst) -> Option<Outcome> {
    let View::Call(old) = b.view(inst) else { return None };
    let (callee, old_arguments, mut signature) =
        (old.callee, old.arguments.to_vec(), b.call_signature(old.signature).clone());
    if signature.params.iter().chain(&signature.results).any(|param| param.ty.is_vector()) {
        return None;
    }
    let limit = 2 * legalizer.target.scalars().register_bits;
    let is_in_memory = |ty: Type| ty.is_int() && ty.bits() > limit;
    if signature.params.iter().chain(&signature.results).any(|param| is_in_memory(param.ty)) {
        return Some(call_by_reference(b, inst, is_in_memory));
    }
    let mut arguments = SmallVec::<[Value; 8]>::new();
    let aligns_pairs = legalizer.target.scalars().aligns_register_pairs;
    for argument in old_arguments {
        if !legalizer.is_wide(b.ty(argument)) {
            arguments.push(argument);
            continue;
        }
        let (low, high) = legalizer.halves(b, argument);
        let (half, integers) =
            (b.ty(low), arguments.iter().filter(|&&earlier| !b.ty(earlier).is_float()).count());
        arguments.extend((aligns_pairs && integers % 2 == 1).then(|| b.undef(half)));
        arguments.extend([low, high]);
    }
    signature.params = arguments.iter().map(|&argument| Param::new(b.ty(argument))).collect();
    let pieces = |result: Param| {
        if legalizer.is_wide(result.ty) {
            vec![Param::new(legalizer.half_type(result.ty)); 2]
        } else {
            vec![result]
        }
    };
    signature.results = signature.results.into_iter().flat_map(pieces).collect();
    let new = b.call(callee, signature, &arguments);
    let results: SmallVec<[Value; 2]> = b.results(new).collect();
    Some(if results.len() > b.results(inst).len() {
        Outcome::Halves(results[0], results[1])
    } else {
        Outcome::Values(results)
    })
}
