//! What the lane-wise opcodes compute, on the zero-extended bits of one lane.
//!
//! Each function gives `None` where the result is undefined, arbitrary or depends on the machine.

use super::{FloatCC, IntCC, Opcode, Type, sign_extend, truncate};
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};
use std::cmp::Ordering;

/// Evaluates `$body` with `$F` as the software float for the lanes of `$ty`.
macro_rules! with_float {
    ($ty:expr, $F:ident => $body:expr) => {
        with_float!($ty, $F => $body; F16 Half, F32 Single, F64 Double, F80 X87DoubleExtended, F128 Quad)
    };
    ($ty:expr, $F:ident => $body:expr; $($lane:ident $float:ty),*) => {
        match $ty.lane() {
            $(Type::$lane => {
                type $F = $float;
                $body
            })*
            _ => None,
        }
    };
}

/// An integer or float opcode whose two operands and result have the lanes of `ty`. `None` where
/// the result is undefined, arbitrary or a computed NaN, and for other opcodes.
pub fn fold_binary(opcode: Opcode, ty: Type, lhs: u128, rhs: u128) -> Option<u128> {
    if ty.is_float() {
        return with_float!(ty, F => float_binary(opcode, F::from_bits(lhs), F::from_bits(rhs)));
    }
    let width = ty.lane_bits();
    let (a, b) = (sign_extend(lhs, width), sign_extend(rhs, width));
    let (min, max) = (i128::MIN >> (128 - width), i128::MAX >> (128 - width));
    let amount = u32::try_from(rhs).ok().filter(|&amount| amount < width);
    let rotate_left = |by: u32| lhs << by | lhs >> ((width - by) % width);
    let turn = (rhs % u128::from(width)) as u32;
    let set_bits = || (0..width).filter(|bit| rhs >> bit & 1 != 0);
    let bits = match opcode {
        Opcode::ADD | Opcode::PTRADD => lhs.wrapping_add(rhs),
        Opcode::SUB => lhs.wrapping_sub(rhs),
        Opcode::MUL => lhs.wrapping_mul(rhs),
        Opcode::SMULH if width <= 64 => ((a * b) >> width) as u128,
        Opcode::UMULH if width <= 64 => (lhs * rhs) >> width,
        Opcode::SDIV if (a, b) != (min, -1) => a.checked_div(b)? as u128,
        Opcode::SREM if (a, b) != (min, -1) => a.checked_rem(b)? as u128,
        Opcode::UDIV => lhs.checked_div(rhs)?,
        Opcode::UREM => lhs.checked_rem(rhs)?,
        Opcode::AND => lhs & rhs,
        Opcode::OR => lhs | rhs,
        Opcode::XOR => lhs ^ rhs,
        Opcode::SHL => lhs << amount?,
        Opcode::LSHR => lhs >> amount?,
        Opcode::ASHR => (a >> amount?) as u128,
        Opcode::ROTL => rotate_left(turn),
        Opcode::ROTR => rotate_left((width - turn) % width),
        Opcode::SMIN => a.min(b) as u128,
        Opcode::SMAX => a.max(b) as u128,
        Opcode::UMIN => lhs.min(rhs),
        Opcode::UMAX => lhs.max(rhs),
        Opcode::SADD_SAT => a.saturating_add(b).clamp(min, max) as u128,
        Opcode::SSUB_SAT => a.saturating_sub(b).clamp(min, max) as u128,
        Opcode::UADD_SAT => lhs.saturating_add(rhs).min(truncate(u128::MAX, width)),
        Opcode::USUB_SAT => lhs.saturating_sub(rhs),
        Opcode::UAVG => (lhs | rhs) - ((lhs ^ rhs) >> 1),
        Opcode::CLMUL => set_bits().fold(0, |sum, bit| sum ^ lhs << bit),
        Opcode::CLMULR => set_bits().fold(0, |sum, bit| sum ^ lhs >> (width - 1 - bit)),
        _ => return None,
    };
    Some(truncate(bits, width))
}

fn float_binary<F: Float>(opcode: Opcode, lhs: F, rhs: F) -> Option<u128> {
    let result = match opcode {
        Opcode::FADD => (lhs + rhs).value,
        Opcode::FSUB => (lhs - rhs).value,
        Opcode::FMUL => (lhs * rhs).value,
        Opcode::FDIV => (lhs / rhs).value,
        Opcode::FMIN => lhs.min(rhs),
        Opcode::FMAX => lhs.max(rhs),
        Opcode::COPYSIGN => return Some(lhs.copy_sign(rhs).to_bits()),
        _ => return None,
    };
    // Machines differ in which NaN they make.
    (!result.is_nan()).then(|| result.to_bits())
}

/// An opcode whose operand and result have the lanes of `ty`. `None` where machines may differ, and
/// for other opcodes.
pub fn fold_unary(opcode: Opcode, ty: Type, operand: u128) -> Option<u128> {
    let width = ty.lane_bits();
    let sign = 1 << (width - 1);
    let round = |mode| {
        with_float!(ty, F => {
            let value = F::from_bits(operand);
            (!value.is_nan()).then(|| value.round_to_integral(mode).value.to_bits())
        })
    };
    let bits = match opcode {
        Opcode::ABS => sign_extend(operand, width).unsigned_abs(),
        Opcode::POPCOUNT => operand.count_ones().into(),
        Opcode::CLZ => (operand.leading_zeros() - (128 - width)).into(),
        Opcode::CTZ => operand.trailing_zeros().min(width).into(),
        Opcode::BSWAP => operand.swap_bytes() >> (128 - width),
        Opcode::BITREVERSE => operand.reverse_bits() >> (128 - width),
        Opcode::FNEG => operand ^ sign,
        Opcode::FABS => operand & !sign,
        Opcode::FLOOR => round(Round::TowardNegative)?,
        Opcode::CEIL => round(Round::TowardPositive)?,
        Opcode::FTRUNC => round(Round::TowardZero)?,
        Opcode::RINT => round(Round::NearestTiesToEven)?,
        Opcode::SQRT if width == 32 && operand <= f32::INFINITY.to_bits().into() => {
            f32::from_bits(operand as u32).sqrt().to_bits().into()
        }
        Opcode::SQRT if width == 64 && operand <= f64::INFINITY.to_bits().into() => {
            f64::from_bits(operand as u64).sqrt().to_bits().into()
        }
        _ => return None,
    };
    Some(truncate(bits, width))
}

/// A conversion. `None` for a float that does not fit its integer, and for a `bitcast` that
/// regroups nonzero lanes.
pub fn fold_cast(opcode: Opcode, from: Type, to: Type, operand: u128) -> Option<u128> {
    let (signed, width) = (sign_extend(operand, from.lane_bits()), to.lane_bits());
    let fits = |status: Status| !status.contains(Status::INVALID_OP);
    let bits = match opcode {
        Opcode::ZEXT if from.is_mask() => operand & 1,
        Opcode::ZEXT | Opcode::TRUNC | Opcode::PTRTOINT | Opcode::INTTOPTR => operand,
        Opcode::BITCAST if from.lane_bits() == width || operand == 0 => operand,
        Opcode::SEXT | Opcode::MASK_CAST => signed as u128,
        Opcode::SITOFP => with_float!(to, F => Some(F::from_i128(signed).value.to_bits()))?,
        Opcode::UITOFP => with_float!(to, F => Some(F::from_u128(operand).value.to_bits()))?,
        Opcode::FPTOSI => with_float!(from, F => {
            let result = F::from_bits(operand).to_i128(width as usize);
            fits(result.status).then_some(result.value as u128)
        })?,
        Opcode::FPTOUI => with_float!(from, F => {
            let result = F::from_bits(operand).to_u128(width as usize);
            fits(result.status).then_some(result.value)
        })?,
        Opcode::FPEXT | Opcode::FPTRUNC => with_float!(from, F => with_float!(to, G => {
            let converted: G = F::from_bits(operand).convert(&mut false).value;
            Some(converted.to_bits())
        }))?,
        _ => return None,
    };
    Some(truncate(bits, width))
}

/// Whether `lhs cc rhs`, for the zero-extended bits of two lanes of `ty`.
pub fn fold_int_compare(cc: IntCC, ty: Type, lhs: u128, rhs: u128) -> bool {
    let width = ty.lane_bits();
    let signed = sign_extend(lhs, width).cmp(&sign_extend(rhs, width));
    let order = if cc.is_signed() { signed } else { lhs.cmp(&rhs) };
    match cc.unsigned() {
        IntCC::Eq => order.is_eq(),
        IntCC::Ne => order.is_ne(),
        IntCC::Ult => order.is_lt(),
        IntCC::Ule => order.is_le(),
        IntCC::Ugt => order.is_gt(),
        _ => order.is_ge(),
    }
}

/// Whether `lhs cc rhs`, for the bits of two lanes of `ty`, a float type.
pub fn fold_float_compare(cc: FloatCC, ty: Type, lhs: u128, rhs: u128) -> bool {
    let outcome = match with_float!(ty, F => F::from_bits(lhs).partial_cmp(&F::from_bits(rhs))) {
        Some(Ordering::Equal) => 1,
        Some(Ordering::Greater) => 2,
        Some(Ordering::Less) => 4,
        None => 8,
    };
    cc.outcomes() & outcome != 0
}
