//! Integers wider than a register, as pairs of halves.

use passel_sdk::ir::operands::{Binary, IntCompare};
use passel_sdk::ir::{Access, Builder, Inst, IntCC, Opcode, Ordering, Param, Type, Value, View};
use smallvec::SmallVec;

use crate::legalizer::{Legalizer, Outcome, call, scratch};

type Pair = (Value, Value);

/// Splits the operations that are not better expanded by an identity.
pub fn split(legalizer: &Legalizer, b: &mut Builder, inst: Inst) -> Option<Outcome> {
    use Opcode as O;
    let opcode = b.opcode(inst);
    let wide = b
        .results(inst)
        .chain(b.operands(inst).iter().copied())
        .map(|value| b.ty(value))
        .find(|&ty| legalizer.is_wide(ty))?;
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
            (low, b.binary(opcode, high, carry))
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
        View::Bitcast(cast) => {
            return Some(through_memory(b, b.ty(b.result(inst)), cast.operand).into());
        }
        _ => return None,
    };
    Some(Outcome::Halves(low, high))
}

/// The operations between masks and wide integers, in terms of the integers' halves.
pub fn narrow_number(legalizer: &Legalizer, b: &mut Builder, inst: Inst) -> Option<Outcome> {
    let (ty, word) =
        (b.ty(b.results(inst).next()?), Type::int(legalizer.target.scalars().register_bits));
    Some(match b.view(inst) {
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
    let place = scratch(b, ty.bytes());
    b.store(place, value, Access::default());
    b.load(ty, place, Access::default())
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

/// Passes each wide integer of a call as its two halves. `lower-abi` has dealt with the program's
/// own calls, so this is one to the runtime library.
pub fn split_call(legalizer: &mut Legalizer, b: &mut Builder, inst: Inst) -> Option<Outcome> {
    let View::Call(old) = b.view(inst) else { return None };
    let (callee, old_arguments, mut signature) =
        (old.callee, old.arguments.to_vec(), b.call_signature(old.signature).clone());
    if signature.params.iter().chain(&signature.results).any(|param| param.ty.is_vector()) {
        return None;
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
