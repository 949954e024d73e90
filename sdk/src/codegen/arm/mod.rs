//! What the targets for Arm's two architectures share: condition codes, Advanced SIMD, and the
//! aggregates that travel in floating-point registers.

mod condition;
mod extension;
pub mod flags;
pub mod simd;

pub use condition::Condition;
pub use extension::is_zero_extended;

use smallvec::SmallVec;

use super::abi::Part;
use crate::ir::{AtomicOp, Param, ParamFlags, Type};

/// A vector that fills half a register, or a whole one.
pub fn is_short_vector(ty: Type) -> bool {
    ty.is_vector() && matches!(ty.bytes(), 8 | 16)
}

/// Up to four floats of one type, or short vectors of one size, with nothing between them and no
/// array that lacks elements.
pub fn homogeneous_parts(param: &Param) -> Option<SmallVec<[Part; 2]>> {
    let is_plain = !param.flags.intersects(ParamFlags::EMPTY_ARRAY | ParamFlags::FLEXIBLE_ARRAY);
    let aggregate = param.aggregate.as_ref().into_option().filter(|_| is_plain)?;
    let ty = aggregate.fields.first()?.ty;
    let is_alike = |other: Type| {
        if ty.is_vector() {
            is_short_vector(other) && other.bytes() == ty.bytes()
        } else {
            other == ty && ty.is_float()
        }
    };
    let offsets = (0..aggregate.size as u32).step_by(ty.bytes() as usize);
    let is_homogeneous =
        aggregate.fields.iter().all(|field| is_alike(field.ty) && field.offset % ty.bytes() == 0)
            && offsets.len() <= 4
            && offsets
                .clone()
                .all(|offset| aggregate.fields.iter().any(|field| field.offset == offset));
    is_homogeneous.then(|| offsets.map(|offset| Part { offset, ty }).collect())
}

/// Whether a floating-point move takes it: a sign, three bits of exponent and four of fraction.
pub fn is_float_immediate(number: f64) -> bool {
    (0.125..=31.0).contains(&number.abs()) && number.to_bits() << 16 == 0
}

/// Assembly that makes the pair of registers `%1` from the pairs `%0` and `%3`.
pub fn pair_arithmetic(op: AtomicOp) -> &'static str {
    use AtomicOp::*;
    match op {
        Exchange => "mov %1,%3\n\tmov %H1,%H3",
        Add => "adds %1,%0,%3\n\tadc %H1,%H0,%H3",
        Sub => "subs %1,%0,%3\n\tsbc %H1,%H0,%H3",
        And => "and %1,%0,%3\n\tand %H1,%H0,%H3",
        Or => "orr %1,%0,%3\n\torr %H1,%H0,%H3",
        Xor => "eor %1,%0,%3\n\teor %H1,%H0,%H3",
        Nand => "and %1,%0,%3\n\tand %H1,%H0,%H3\n\tmvn %1,%1\n\tmvn %H1,%H1",
    }
}
