//! Scalar floating-point operations that the target lacks: by a wider type, by integer operations,
//! or by a call to libgcc or libm.

use passel_sdk::ir::operands::FloatCompare;
use passel_sdk::ir::{Builder, Flags, FloatCC, Inst, IntCC, Opcode, Type, Value, View, fold_cast};

use crate::integer::mode;
use crate::legalizer::{Legalizer, Outcome, call};

pub fn expand(legalizer: &Legalizer, b: &mut Builder, inst: Inst) -> Option<Outcome> {
    let (opcode, operands) = (b.opcode(inst), b.operands(inst).to_vec());
    let ty = b.ty(b.results(inst).next()?);
    let from = b.ty(*operands.first()?);
    if let Some(value) = by_identity(b, inst) {
        return Some(value.into());
    }
    Some(Outcome::from(match b.view(inst) {
        View::Cmpxchg(exchange) => {
            let [expected, replacement] = [exchange.expected, exchange.replacement]
                .map(|value| b.bitcast(ty.as_int(), value));
            let (old, succeeded) =
                b.cmpxchg(exchange.address, expected, replacement, exchange.access);
            return Some((b.bitcast(ty, old), succeeded).into());
        }
        View::Fpext(cast) if from == Type::F16 && ty != Type::F32 => {
            let single = b.fpext(Type::F32, cast.operand);
            b.fpext(ty, single)
        }
        View::Fpext(_) => call(b, &format!("__extend{}{}2", mode(from), mode(ty)), &operands, ty),
        View::Fptrunc(_) => call(b, &format!("__trunc{}{}2", mode(from), mode(ty)), &operands, ty),
        _ if opcode.is_lanewise()
            && opcode != Opcode::BITCAST
            && (from == Type::F16 || ty == Type::F16) =>
        {
            in_single_precision(b, inst)
        }
        View::Sitofp(cast) | View::Uitofp(cast) => {
            from_integer(legalizer, b, opcode == Opcode::SITOFP, ty, cast.operand)
        }
        View::Fptosi(cast) | View::Fptoui(cast) => {
            to_integer(legalizer, b, opcode == Opcode::FPTOSI, ty, cast.operand)
        }
        View::Fcmp(compare) => compare_by_call(b, compare),
        View::Fadd(_) | View::Fsub(_) | View::Fmul(_) | View::Fdiv(_) => {
            call(b, &format!("__{}{}3", &opcode.name()[1..], mode(ty)), &operands, ty)
        }
        _ if opcode.is_float_unary() || opcode.is_float_binary() || opcode == Opcode::FMA => {
            let name = if opcode == Opcode::FTRUNC { "trunc" } else { opcode.name() };
            let suffix = match ty {
                Type::F32 => "f",
                Type::F64 => "",
                _ if ty == legalizer.target.c().long_double_format => "l",
                _ => "f128",
            };
            call(b, &format!("{name}{suffix}"), &operands, ty)
        }
        _ => return None,
    }))
}

/// Expands an operation by an identity that holds in scalars and in lanes.
pub fn by_identity(b: &mut Builder, inst: Inst) -> Option<Value> {
    let (opcode, ty) = (b.opcode(inst), b.ty(b.results(inst).next()?));
    match b.view(inst) {
        View::Fmin(pair) | View::Fmax(pair) if matches!(ty.lane(), Type::F32 | Type::F64) => {
            let keeps_left = b.fcmp(
                if opcode == Opcode::FMIN { FloatCC::Olt } else { FloatCC::Ogt },
                pair.lhs,
                pair.rhs,
            );
            let extreme = b.select(keeps_left, pair.lhs, pair.rhs);
            let is_number = |bits: u128| match ty.lane() {
                Type::F32 => !f32::from_bits(bits as u32).is_nan(),
                _ => !f64::from_bits(bits as u64).is_nan(),
            };
            if b.flags(inst).contains(Flags::FAST) || b.const_bits(pair.rhs).is_some_and(is_number)
            {
                return Some(extreme);
            }
            let is_right_nan = b.fcmp(FloatCC::Uno, pair.rhs, pair.rhs);
            Some(b.select(is_right_nan, pair.lhs, extreme))
        }
        _ => None,
    }
}

/// Single precision has more than twice the digits of half, so rounding twice does no harm.
fn in_single_precision(b: &mut Builder, inst: Inst) -> Value {
    let (ty, mut operands) = (b.ty(b.result(inst)), b.operands(inst).to_vec());
    for operand in &mut operands {
        if b.ty(*operand) == Type::F16 {
            *operand = b.fpext(Type::F32, *operand);
        }
    }
    let template = b.template(inst);
    let result = b.value(template, &operands, if ty == Type::F16 { Type::F32 } else { ty });
    if ty == Type::F16 { b.fptrunc(ty, result) } else { result }
}

fn converts(legalizer: &Legalizer, opcode: Opcode, to: Type, from: Type) -> bool {
    !legalizer.is_wide(to)
        && !legalizer.is_wide(from)
        && legalizer.target.selects(opcode.into(), to, from)
}

/// Two to the power `exponent`.
pub fn power_of_two(b: &mut Builder, ty: Type, exponent: u32) -> Value {
    let bits = fold_cast(Opcode::UITOFP, Type::I128, ty.lane(), 1 << exponent);
    b.constant(ty, bits.expect("the type is a float"))
}

fn from_integer(
    legalizer: &Legalizer,
    b: &mut Builder,
    is_signed: bool,
    ty: Type,
    value: Value,
) -> Value {
    let from = b.ty(value);
    let has_signed = |from| converts(legalizer, Opcode::SITOFP, ty, from);
    if from.bits() < 32 || from == Type::I32 && has_signed(Type::I64) {
        let wider =
            b.resize(if from.bits() < 32 { Type::I32 } else { Type::I64 }, value, is_signed);
        return b.sitofp(ty, wider);
    }
    if is_signed || !has_signed(from) {
        return call(
            b,
            &format!("__float{}{}{}", if is_signed { "" } else { "un" }, mode(from), mode(ty)),
            &[value],
            ty,
        );
    }
    let is_large = b.icmp_imm(IntCC::Slt, value, 0);
    let (converted, extra) = if ty.bits() > from.bits() {
        (b.sitofp(ty, value), power_of_two(b, ty, from.bits()))
    } else {
        // Halve it, keeping the lost bit so that it rounds the same way, and double the result.
        let (half, odd) =
            (b.binary_imm(Opcode::LSHR, value, 1), b.binary_imm(Opcode::AND, value, 1));
        let sticky = b.or(half, odd);
        let small = b.select(is_large, sticky, value);
        let converted = b.sitofp(ty, small);
        (converted, converted)
    };
    let corrected = b.fadd(converted, extra);
    b.select(is_large, corrected, converted)
}

fn to_integer(
    legalizer: &Legalizer,
    b: &mut Builder,
    is_signed: bool,
    ty: Type,
    value: Value,
) -> Value {
    let from = b.ty(value);
    let has_signed = |to| converts(legalizer, Opcode::FPTOSI, to, from);
    if ty.bits() < 32 || ty == Type::I32 && has_signed(Type::I64) {
        let wider = b.fptosi(if ty.bits() < 32 { Type::I32 } else { Type::I64 }, value);
        return b.trunc(ty, wider);
    }
    if is_signed || !has_signed(ty) {
        return call(
            b,
            &format!("__fix{}{}{}", if is_signed { "" } else { "uns" }, mode(from), mode(ty)),
            &[value],
            ty,
        );
    }
    to_unsigned_by_signed(b, ty, value)
}

/// Converts what is too large for a signed integer after taking the top bit's worth off it.
pub fn to_unsigned_by_signed(b: &mut Builder, ty: Type, value: Value) -> Value {
    let top = ty.lane_bits() - 1;
    let (limit, top_bit) = (power_of_two(b, b.ty(value), top), b.constant(ty, 1 << top));
    let reduced = b.fsub(value, limit);
    let (small, reduced) = (b.fptosi(ty, value), b.fptosi(ty, reduced));
    let (large, is_large) = (b.xor(reduced, top_bit), b.fcmp(FloatCC::Oge, value, limit));
    b.select(is_large, large, small)
}

/// Each routine's result compares with zero as its operands do, and fails that test on NaNs.
fn compare_by_call(b: &mut Builder, compare: FloatCompare) -> Value {
    let FloatCompare { cc, lhs, rhs } = compare;
    let (name, test) = match cc {
        FloatCC::Oeq => ("eq", IntCC::Eq),
        FloatCC::Olt => ("lt", IntCC::Slt),
        FloatCC::Ole => ("le", IntCC::Sle),
        FloatCC::Ogt => ("gt", IntCC::Sgt),
        FloatCC::Oge => ("ge", IntCC::Sge),
        FloatCC::Uno => ("unord", IntCC::Ne),
        FloatCC::Ueq => {
            let [equal, unordered] = [FloatCC::Oeq, FloatCC::Uno].map(|cc| b.fcmp(cc, lhs, rhs));
            return b.or(equal, unordered);
        }
        _ => {
            let opposite = b.fcmp(cc.inverse(), lhs, rhs);
            return b.not(opposite);
        }
    };
    let order = call(b, &format!("__{name}{}2", mode(b.ty(lhs))), &[lhs, rhs], Type::I32);
    b.icmp_imm(test, order, 0)
}
