//! The bits of floating-point numbers in each of the IR's formats.

use passel_sdk::ir;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Half, Quad, X87DoubleExtended};

/// The number of bits after the binary point.
pub fn fraction_bits(format: ir::Type) -> u32 {
    match format {
        ir::Type::F16 => 10,
        ir::Type::F32 => 23,
        ir::Type::F64 => 52,
        ir::Type::F80 => 63,
        _ => 112,
    }
}

pub fn infinity(format: ir::Type) -> u128 {
    ir::truncate(u128::MAX << fraction_bits(format), format.bits() - 1)
}

pub fn smallest_normal(format: ir::Type) -> u128 {
    // The 80-bit format stores the bit before the point.
    (if format == ir::Type::F80 { 3 } else { 1 }) << fraction_bits(format)
}

pub fn quiet_nan(format: ir::Type, payload: u128) -> u128 {
    infinity(format)
        | 1 << (fraction_bits(format) - 1)
        | ir::truncate(payload, fraction_bits(format))
}

/// The number of significant bits.
pub fn precision(format: ir::Type) -> u32 {
    fraction_bits(format) + 1
}

/// The bits of the nearest value in `format`.
pub fn parse_float(text: &str, format: ir::Type) -> Option<u128> {
    fn exactly<F: Float>(text: &str) -> Option<u128> {
        text.parse::<F>().ok().map(F::to_bits)
    }
    let is_hex = text.contains(['x', 'X']);
    if text.ends_with(['e', 'E', 'p', 'P', '+', '-']) && !is_hex {
        return None;
    }
    match format {
        ir::Type::F16 => exactly::<Half>(text),
        ir::Type::F32 if is_hex => exactly::<rustc_apfloat::ieee::Single>(text),
        ir::Type::F64 if is_hex => exactly::<rustc_apfloat::ieee::Double>(text),
        ir::Type::F32 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        ir::Type::F64 => text.parse::<f64>().ok().map(|value| value.to_bits().into()),
        ir::Type::F80 => exactly::<X87DoubleExtended>(text),
        _ => exactly::<Quad>(text),
    }
}
