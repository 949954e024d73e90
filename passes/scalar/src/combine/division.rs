//! Rules for division and remainder.

use super::{constant_like, operands_of};
use passel_sdk::analysis::KnownBits;
use passel_sdk::ir::{Builder, Flags, Opcode, Value, operands::Binary};

pub fn simplify(b: &mut Builder, opcode: Opcode, op: Binary, flags: Flags) -> Option<Value> {
    let is_quotient = matches!(opcode, Opcode::SDIV | Opcode::UDIV);
    let is_signed = matches!(opcode, Opcode::SDIV | Opcode::SREM);
    if is_signed && [op.lhs, op.rhs].iter().all(|&value| KnownBits::of(b, value).is_non_negative())
    {
        return Some(b.flagged(flags).binary(
            if is_quotient { Opcode::UDIV } else { Opcode::UREM },
            op.lhs,
            op.rhs,
        ));
    } else if opcode == Opcode::UREM
        && operands_of(b, Opcode::SHL, op.rhs)
            .is_some_and(|shift| b.const_bits(shift.lhs) == Some(1))
    {
        let mask = b.binary_imm(Opcode::ADD, op.rhs, -1);
        return Some(b.and(op.lhs, mask));
    }
    let divisor = b.const_bits(op.rhs)?;
    let is_sign_bit = divisor == 1 << (b.ty(op.lhs).lane_bits() - 1);
    Some(match opcode {
        _ if divisor == 1 && is_quotient => op.lhs,
        Opcode::SDIV if b.is_ones(op.rhs) => b.neg(op.lhs),
        Opcode::SREM if b.is_ones(op.rhs) || divisor == 1 => constant_like(b, op.lhs, 0),
        _ if !divisor.is_power_of_two() => return None,
        Opcode::UDIV => b.flagged(flags).binary_imm(Opcode::LSHR, op.lhs, divisor.ilog2().into()),
        Opcode::UREM => {
            let mask = b.binary_imm(Opcode::ADD, op.rhs, -1);
            b.and(op.lhs, mask)
        }
        Opcode::SDIV if flags.contains(Flags::EXACT) && !is_sign_bit => {
            b.flagged(flags).binary_imm(Opcode::ASHR, op.lhs, divisor.ilog2().into())
        }
        _ => return None,
    })
}
