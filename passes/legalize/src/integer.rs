//! Chooses how to expand a scalar integer operation: in a wider type, by an identity, or by a call.

use passel_sdk::ir::{Builder, Flags, Function, Inst, IntCC, Opcode, Type, Value, View};

use crate::accesses;
use crate::identities::{by_identity, unchecked};
use crate::legalizer::{Legalizer, Outcome, call};

pub fn expand(legalizer: &Legalizer, func: &mut Function, inst: Inst) -> Option<Outcome> {
    if let Some(outcome) = accesses::expand(func, inst) {
        return Some(outcome);
    }
    let b = &mut func.before(inst);
    let ty = b.operands(inst).first().map(|&value| b.ty(value))?;
    if ty == Type::I1
        && let Some(outcome) = scalar_mask(b, inst)
    {
        return Some(outcome);
    }
    let is_narrow = !ty.is_vector() && ty.is_int() && ty.bits() < 32;
    if is_narrow
        && (ty == Type::I1 || !is_min_or_max(b.opcode(inst)))
        && let Some(outcome) = promote(b, inst, Type::I32)
    {
        return Some(outcome);
    }
    by_identity(legalizer, b, inst).or_else(|| divide_by_call(b, inst).map(Outcome::from))
}

fn is_min_or_max(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::SMIN | Opcode::SMAX | Opcode::UMIN | Opcode::UMAX)
}

/// The mask operations on a mask of one lane.
fn scalar_mask(b: &mut Builder, inst: Inst) -> Option<Outcome> {
    let ty = b.ty(b.results(inst).next()?);
    Some(Outcome::from(match b.view(inst) {
        View::MaskAny(mask) | View::MaskAll(mask) | View::MaskCast(mask) => mask.operand,
        View::MaskCount(mask) | View::MaskBits(mask) => b.resize(ty, mask.operand, false),
        View::MaskFirst(mask) | View::MaskBefore(mask) => {
            let is_inactive = b.not(mask.operand);
            b.resize(ty, is_inactive, false)
        }
        _ => return None,
    }))
}

/// Does the operation in lanes of type `wide`, at least twice as wide, and narrows the result.
pub fn promote(b: &mut Builder, inst: Inst, wide: Type) -> Option<Outcome> {
    use Opcode as O;
    let (opcode, template) = (b.opcode(inst), b.template(inst));
    let is_signed = match b.view(inst) {
        View::Icmp(compare) => compare.cc.is_signed(),
        View::Rotl(_) | View::Rotr(_) | View::Clmulr(_) | View::Bswap(_) => return None,
        _ if opcode.is_int_binary() || opcode.is_int_unary() || opcode.is_overflow_check() => {
            matches!(
                opcode,
                O::SMULH
                    | O::SDIV
                    | O::SREM
                    | O::ASHR
                    | O::SMIN
                    | O::SMAX
                    | O::SADD_SAT
                    | O::SSUB_SAT
                    | O::ABS
            ) || matches!(opcode, O::SADD_OVERFLOW | O::SSUB_OVERFLOW | O::SMUL_OVERFLOW)
        }
        _ => return None,
    };
    let narrow_operands = b.operands(inst).to_vec();
    let ty = b.ty(narrow_operands[0]);
    let (wide, bits) = (ty.with_lane(wide), i64::from(ty.lane_bits()));
    let added_bits = i64::from(wide.lane_bits()) - bits;
    let operands: Vec<Value> =
        narrow_operands.into_iter().map(|operand| b.resize(wide, operand, is_signed)).collect();
    let result = match opcode {
        O::ICMP => return Some(b.value(template, &operands, b.ty(b.result(inst))).into()),
        O::SMULH | O::UMULH => {
            let product = b.mul(operands[0], operands[1]);
            b.binary_imm(O::LSHR, product, bits)
        }
        O::SADD_SAT | O::SSUB_SAT | O::UADD_SAT | O::USUB_SAT => {
            let exact = b.binary(
                if matches!(opcode, O::SADD_SAT | O::UADD_SAT) { O::ADD } else { O::SUB },
                operands[0],
                operands[1],
            );
            let least = if is_signed { -1 << (bits - 1) } else { 0 };
            let raised = b.binary_imm(O::SMAX, exact, least);
            b.binary_imm(O::SMIN, raised, least + ((1 << bits) - 1))
        }
        O::CLZ => {
            let count = b.flagged(template.flags).clz(operands[0]);
            b.binary_imm(O::SUB, count, added_bits)
        }
        O::CTZ => {
            let stopped = b.binary_imm(O::OR, operands[0], 1 << bits);
            b.flagged(Flags::NONZERO).ctz(stopped)
        }
        O::BITREVERSE => {
            let reversed = b.value(opcode, &operands, wide);
            b.binary_imm(O::LSHR, reversed, added_bits)
        }
        _ if opcode.is_overflow_check() => {
            let exact = b.binary(unchecked(opcode), operands[0], operands[1]);
            let wrapped = b.trunc(ty, exact);
            let restored = b.resize(wide, wrapped, is_signed);
            return Some((wrapped, b.icmp(IntCC::Ne, exact, restored)).into());
        }
        _ => b.value(opcode, &operands, wide),
    };
    Some(b.trunc(ty, result).into())
}

/// The letters by which libgcc's routines name a type.
pub fn mode(ty: Type) -> &'static str {
    match ty {
        Type::I64 => "di",
        Type::I128 => "ti",
        Type::F16 => "hf",
        Type::F32 => "sf",
        Type::F64 => "df",
        Type::F80 => "xf",
        Type::F128 => "tf",
        _ => "si",
    }
}

fn divide_by_call(b: &mut Builder, inst: Inst) -> Option<Value> {
    let (name, pair) = match b.view(inst) {
        View::Sdiv(pair) => ("div", pair),
        View::Udiv(pair) => ("udiv", pair),
        View::Srem(pair) => ("mod", pair),
        View::Urem(pair) => ("umod", pair),
        View::Mul(pair) => ("mul", pair),
        _ => return None,
    };
    let ty = b.ty(pair.lhs);
    Some(call(b, &format!("__{name}{}3", mode(ty)), &[pair.lhs, pair.rhs], ty))
}
