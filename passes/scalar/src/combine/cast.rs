//! Rules for conversions.

use super::{bitwise, made_by, operand_of, operands_of, shifted, used_once, with_constant};
use passel_sdk::analysis::{KnownBits, low_bits, sign_bits};
use passel_sdk::ir::{Builder, Flags, Inst, IntCC, Opcode, Type, Value, View};

pub fn simplify(b: &mut Builder, inst: Inst, late: bool) -> Option<Value> {
    let ty = b.ty(b.result(inst));
    match b.view(inst) {
        View::Zext(op) => zext(b, ty, op.operand),
        View::Sext(op) if late && KnownBits::of(b, op.operand).is_non_negative() => {
            Some(b.zext(ty, op.operand))
        }
        View::Sext(op) => sext(b, ty, op.operand),
        View::Trunc(op) => trunc(b, ty, op.operand),
        View::PtrToInt(op) => operand_of(b, Opcode::INTTOPTR, op.operand),
        View::IntToPtr(op) => operand_of(b, Opcode::PTRTOINT, op.operand),
        View::Bitcast(op) if b.ty(op.operand) == ty => Some(op.operand),
        View::Bitcast(op) => match operand_of(b, Opcode::BITCAST, op.operand) {
            Some(inner) => Some(b.reinterpret(ty, inner)),
            None => constant_bits(b, ty, op.operand).or_else(|| load_as(b, ty, op.operand)),
        },
        View::Fptrunc(op) => float_trunc(b, ty, op.operand),
        View::Fpext(op) => operand_of(b, Opcode::FPEXT, op.operand).map(|inner| b.fpext(ty, inner)),
        View::Uitofp(op) => {
            KnownBits::of(b, op.operand).is_non_negative().then(|| b.sitofp(ty, op.operand))
        }
        _ => None,
    }
}

fn zext(b: &mut Builder, ty: Type, operand: Value) -> Option<Value> {
    let from = b.ty(operand);
    match b.view_of(operand) {
        View::Zext(inner) => Some(b.zext(ty, inner.operand)),
        View::Trunc(inner)
            if KnownBits::of(b, inner.operand).max() <= low_bits(from.lane_bits()).into() =>
        {
            Some(b.resize(ty, inner.operand, false))
        }
        View::Icmp(compare)
            if b.is_zero(compare.rhs) && b.ty(compare.lhs).is_int() && !ty.is_vector() =>
        {
            let is_flag = compare.cc == IntCC::Ne && KnownBits::of(b, compare.lhs).max() == 1;
            is_flag.then(|| b.resize(ty, compare.lhs, false))
        }
        _ => through_addition(b, Opcode::ZEXT, ty, operand),
    }
}

fn sext(b: &mut Builder, ty: Type, operand: Value) -> Option<Value> {
    let from = b.ty(operand);
    match b.view_of(operand) {
        View::Zext(inner) => Some(b.zext(ty, inner.operand)),
        View::Sext(inner) => Some(b.sext(ty, inner.operand)),
        View::Trunc(inner)
            if sign_bits(b, inner.operand) > b.ty(inner.operand).lane_bits() - from.lane_bits() =>
        {
            Some(b.resize(ty, inner.operand, true))
        }
        _ => through_addition(b, Opcode::SEXT, ty, operand),
    }
}

/// `ext (x + c)` as `ext x + c`, so that an address can absorb the constant.
fn through_addition(b: &mut Builder, extension: Opcode, ty: Type, sum: Value) -> Option<Value> {
    let needed = if extension == Opcode::SEXT { Flags::NSW } else { Flags::NUW };
    let applies = ty == b.offset_type() && used_once(b, sum) && b.flags_of(sum).contains(needed);
    let (inner, added) = with_constant(b, Opcode::ADD, sum)
        .filter(|&(_, c)| applies && (c >= 0 || needed == Flags::NSW))?;
    let wide = b.value(extension, &[inner], ty);
    Some(b.flagged(Flags::NSW).binary_imm(Opcode::ADD, wide, added))
}

fn trunc(b: &mut Builder, ty: Type, operand: Value) -> Option<Value> {
    match b.view_of(operand) {
        View::Trunc(inner) | View::Zext(inner) if b.ty(inner.operand).is_int() => {
            return Some(b.resize(ty, inner.operand, false));
        }
        View::Sext(inner) if b.ty(inner.operand).is_int() => {
            return Some(b.resize(ty, inner.operand, true));
        }
        _ => {}
    }
    if let Some(simpler) = bitwise::demanding(b, operand, low_bits(ty.lane_bits())) {
        return Some(b.trunc(ty, simpler));
    } else if ty.is_mask() {
        let bit = b.binary_imm(Opcode::AND, operand, 1);
        return Some(b.icmp_imm(IntCC::Ne, bit, 0));
    }
    let inst = b.def_inst(operand).filter(|_| used_once(b, operand))?;
    let is_free = |value: Value| {
        let extended =
            operand_of(b, Opcode::ZEXT, value).or_else(|| operand_of(b, Opcode::SEXT, value));
        b.is_constant(value) || extended.is_some_and(|inner| b.ty(inner) == ty)
    };
    match b.view(inst) {
        View::Add(op)
        | View::Sub(op)
        | View::Mul(op)
        | View::And(op)
        | View::Or(op)
        | View::Xor(op)
            if is_free(op.lhs) && (is_free(op.rhs) || ty.lane_bits() >= 32)
                || b.ty(operand).lane_bits() > 64 =>
        {
            let (opcode, lhs, rhs) = (b.opcode(inst), b.trunc(ty, op.lhs), b.trunc(ty, op.rhs));
            Some(b.binary(opcode, lhs, rhs))
        }
        View::Select(select) if is_free(select.if_true) && is_free(select.if_false) => {
            let (if_true, if_false) = (b.trunc(ty, select.if_true), b.trunc(ty, select.if_false));
            Some(b.select(select.condition, if_true, if_false))
        }
        _ => high_product(b, ty, operand),
    }
}

/// The top half of a product of 64-bit values, computed in 128 bits.
fn high_product(b: &mut Builder, ty: Type, value: Value) -> Option<Value> {
    let (product, amount) =
        shifted(b, Opcode::LSHR, value).or_else(|| shifted(b, Opcode::ASHR, value))?;
    let op = operands_of(b, Opcode::MUL, product).filter(|_| ty == Type::I64 && amount == 64)?;
    [(Opcode::ZEXT, Opcode::UMULH), (Opcode::SEXT, Opcode::SMULH)].into_iter().find_map(
        |(extension, high)| {
            let narrow = |value| operand_of(b, extension, value).filter(|&inner| b.ty(inner) == ty);
            let (lhs, rhs) = (narrow(op.lhs)?, narrow(op.rhs)?);
            Some(b.binary(high, lhs, rhs))
        },
    )
}

/// A double holds the exact result of one operation on floats closely enough to round once.
fn float_trunc(b: &mut Builder, ty: Type, operand: Value) -> Option<Value> {
    let narrow = |value| operand_of(b, Opcode::FPEXT, value).filter(|&inner| b.ty(inner) == ty);
    let is_double =
        (ty.lane(), b.ty(operand).lane()) == (Type::F32, Type::F64) && used_once(b, operand);
    let template = b.template(b.def_inst(operand)?);
    match b.view_of(operand) {
        View::Fadd(op) | View::Fsub(op) | View::Fmul(op) | View::Fdiv(op) if is_double => {
            let operands = [narrow(op.lhs)?, narrow(op.rhs)?];
            Some(b.value(template, &operands, ty))
        }
        View::Fneg(op) | View::Fabs(op) | View::Sqrt(op) if is_double => {
            let inner = narrow(op.operand)?;
            Some(b.value(template, &[inner], ty))
        }
        _ => narrow(operand),
    }
}

/// A constant whose bits are regrouped into other lanes.
fn constant_bits(b: &mut Builder, ty: Type, operand: Value) -> Option<Value> {
    let from = b.ty(operand);
    let size = |ty: Type| {
        (ty.lane_bits().is_multiple_of(8) && ty.lane_bits() <= 64)
            .then_some(ty.lane_bits() as usize / 8)
    };
    let (old, new) = (size(from)?, size(ty).filter(|_| !ty.is_scalable())?);
    let bytes: Vec<u8> = b
        .const_lanes(operand)?
        .iter()
        .flat_map(|lane| lane.to_le_bytes().into_iter().take(old))
        .collect();
    let lanes: Vec<u64> = bytes
        .chunks(new)
        .map(|chunk| chunk.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
        .collect();
    Some(b.vector(ty, &lanes))
}

/// A load that is only reinterpreted can give the wanted type itself.
fn load_as(b: &mut Builder, ty: Type, loaded: Value) -> Option<Value> {
    let load = made_by(b, Opcode::LOAD, loaded)
        .filter(|&load| used_once(b, loaded) && b.access(load).is_plain() && !ty.is_mask())?;
    let (address, access) = (b.operands(load)[0], b.access(load));
    Some(b.before(load).load(ty, address, access))
}
