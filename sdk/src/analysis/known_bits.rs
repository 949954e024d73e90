//! What is known about the bits of an integer, from the few instructions that compute it.

use crate::ir::{Flags, Function, Value, ValueDef, View, sign_extend};

const DEPTH: u32 = 5;

/// The bits that are zero, and those that are one, in every lane. Nothing is known past 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownBits {
    /// A bit is set here if it is certainly clear in the value.
    pub zeros: u64,
    /// A bit is set here if it is certainly set in the value.
    pub ones: u64,
    /// The bits in a lane. Both masks are clear above them.
    pub width: u32,
}

/// A number with its low `count` bits set.
pub fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count.min(64)).unwrap_or(0)
}

impl KnownBits {
    /// Looks a few instructions deep, and caches nothing. Of a float or a pointer it knows nothing.
    pub fn of(func: &Function, value: Value) -> KnownBits {
        known(func, value, DEPTH)
    }

    fn new(zeros: u64, ones: u64, width: u32) -> KnownBits {
        KnownBits { zeros: zeros & low_bits(width), ones: ones & low_bits(width), width }
    }

    fn at_most(max: u64, width: u32) -> KnownBits {
        KnownBits::new(!low_bits(64 - max.leading_zeros()), 0, width)
    }

    fn either(self, other: KnownBits) -> KnownBits {
        KnownBits::new(self.zeros & other.zeros, self.ones & other.ones, self.width)
    }

    /// The bits that may be set; also the largest unsigned value, up to 64 bits.
    pub fn possible(self) -> u64 {
        !self.zeros & low_bits(self.width)
    }

    /// The largest unsigned value.
    pub fn max(self) -> u128 {
        if self.width > 64 { u128::MAX } else { self.possible().into() }
    }

    /// Whether the sign bit is certainly clear.
    pub fn is_non_negative(self) -> bool {
        self.width <= 64 && self.zeros >> (self.width - 1) & 1 == 1
    }

    /// How many of the lowest bits are certainly clear.
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// The value, if every bit is known.
    pub fn constant(self) -> Option<u64> {
        (self.width <= 64 && self.possible() == self.ones).then_some(self.ones)
    }

    fn add(self, other: KnownBits, carry: u64) -> KnownBits {
        let most = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let carries = !(most ^ self.zeros ^ other.zeros) | (least ^ self.ones ^ other.ones);
        let certain = (self.zeros | self.ones) & (other.zeros | other.ones) & carries;
        KnownBits::new(!most & certain, least & certain, self.width)
    }

    fn signed(self, bits: u64) -> u64 {
        sign_extend(bits.into(), self.width) as u64
    }
}

fn known(func: &Function, value: Value, depth: u32) -> KnownBits {
    let ty = func.ty(value);
    let width = ty.lane_bits();
    let new = |zeros, ones| KnownBits::new(zeros, ones, width);
    let unknown = new(0, 0);
    if !ty.is_int() || width > 64 {
        return unknown;
    } else if let Some(bits) = func.const_bits(value) {
        return new(!bits as u64, bits as u64);
    } else if depth == 0 {
        return unknown;
    }
    let of = |value| known(func, value, depth - 1);
    let amount = |value| func.const_bits(value).filter(|&n| n < width.into()).map(|n| n as u32);
    let sign = 1 << (width - 1);
    let keeps_sign = |a: KnownBits, b: KnownBits| {
        if func.flags_of(value).contains(Flags::NSW) { a.zeros & b.zeros & sign } else { 0 }
    };
    match func.view_of(value) {
        View::And(op) => {
            let (a, b) = (of(op.lhs), of(op.rhs));
            new(a.zeros | b.zeros, a.ones & b.ones)
        }
        View::Or(op) => {
            let (a, b) = (of(op.lhs), of(op.rhs));
            new(a.zeros & b.zeros, a.ones | b.ones)
        }
        View::Xor(op) => {
            let (a, b) = (of(op.lhs), of(op.rhs));
            new(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros)
        }
        View::Add(op) => {
            let (a, b) = (of(op.lhs), of(op.rhs));
            let sum = a.add(b, 0);
            new(sum.zeros | keeps_sign(a, b) & !sum.ones, sum.ones)
        }
        View::Sub(op) => {
            let b = of(op.rhs);
            of(op.lhs).add(new(b.ones, b.zeros), 1)
        }
        View::Mul(op) => {
            let (a, b) = (of(op.lhs), of(op.rhs));
            let high = a
                .possible()
                .checked_mul(b.possible())
                .map_or(unknown, |max| KnownBits::at_most(max, width));
            new(
                high.zeros | low_bits(a.trailing_zeros() + b.trailing_zeros()) | keeps_sign(a, b),
                0,
            )
        }
        View::Shl(op) => amount(op.rhs).map_or(unknown, |n| {
            let a = of(op.lhs);
            new(a.zeros << n | low_bits(n), a.ones << n)
        }),
        // An amount that may be too large gives an arbitrary value, so only constants count.
        View::Lshr(op) => amount(op.rhs).map_or(unknown, |n| {
            let a = of(op.lhs);
            new(!(a.possible() >> n), a.ones >> n)
        }),
        View::Ashr(op) => amount(op.rhs).map_or(unknown, |n| {
            let a = of(op.lhs);
            new((a.signed(a.zeros) as i64 >> n) as u64, (a.signed(a.ones) as i64 >> n) as u64)
        }),
        View::Udiv(op) => KnownBits::at_most(of(op.lhs).possible() / of(op.rhs).ones.max(1), width),
        View::Urem(op) => KnownBits::at_most(of(op.rhs).possible().saturating_sub(1), width),
        View::Umin(op) => {
            KnownBits::at_most(of(op.lhs).possible().min(of(op.rhs).possible()), width)
        }
        View::Smax(op) => {
            let (a, b) = (of(op.lhs), of(op.rhs));
            new(a.zeros & b.zeros | (a.zeros | b.zeros) & sign, a.ones & b.ones)
        }
        View::Umax(op) | View::Smin(op) => of(op.lhs).either(of(op.rhs)),
        View::Select(select) => of(select.if_true).either(of(select.if_false)),
        View::Zext(op) if func.ty(op.operand).is_int() => {
            let a = of(op.operand);
            new(!a.possible(), a.ones)
        }
        View::Sext(op) if func.ty(op.operand).is_int() => {
            let a = of(op.operand);
            new(a.signed(a.zeros), a.signed(a.ones))
        }
        View::Trunc(op) => {
            let a = of(op.operand);
            new(a.zeros, a.ones)
        }
        View::Splat(op) => of(op.operand),
        View::Popcount(_) | View::Clz(_) | View::Ctz(_) => KnownBits::at_most(width.into(), width),
        View::MaskCount(op) | View::MaskFirst(op) if !func.ty(op.operand).is_scalable() => {
            KnownBits::at_most(func.ty(op.operand).lanes().into(), width)
        }
        View::MaskBits(op) => new(!low_bits(func.ty(op.operand).lanes()), 0),
        _ => merged(func, value, depth).unwrap_or(unknown),
    }
}

/// What holds for a block parameter on every edge, allowing for one that adds to itself.
fn merged(func: &Function, param: Value, depth: u32) -> Option<KnownBits> {
    let ValueDef::Param(block, _) = func.def(param) else { return None };
    let width = func.ty(param).lane_bits();
    let of = |value| known(func, value, (depth - 1).min(2));
    let one_edge = |(_, value)| match func.view_of(value) {
        View::Add(add) if add.lhs == param => {
            let step = of(add.rhs);
            let rises = step.is_non_negative() && func.flags_of(value).contains(Flags::NSW);
            KnownBits::new(
                low_bits(step.trailing_zeros()) | u64::from(rises) << (width - 1),
                0,
                width,
            )
        }
        _ => of(value),
    };
    (func.incoming_count(block) <= 4)
        .then(|| func.incoming_values(param).map(one_edge).reduce(KnownBits::either))?
}

/// How many of the top bits are certain to equal the sign bit; at least 1.
pub fn sign_bits(func: &Function, value: Value) -> u32 {
    let known = KnownBits::of(func, value);
    let leading = |bits: u64| (bits << (64 - known.width.min(64))).leading_ones();
    copied_sign_bits(func, value, DEPTH).max(leading(known.zeros)).max(leading(known.ones))
}

fn copied_sign_bits(func: &Function, value: Value, depth: u32) -> u32 {
    let width = func.ty(value).lane_bits();
    if let Some(number) = func.const_int(value).filter(|_| width <= 64) {
        return (number ^ number >> 63).leading_zeros() - (64 - width);
    } else if depth == 0 {
        return 1;
    }
    let of = |value| copied_sign_bits(func, value, depth - 1);
    let bits = |value| func.ty(value).lane_bits();
    let count = match func.view_of(value) {
        View::Sext(op) if func.ty(op.operand).is_mask() => width,
        View::Sext(op) => of(op.operand) + width - bits(op.operand),
        View::Zext(op) => width.saturating_sub(bits(op.operand)),
        View::Trunc(op) => of(op.operand).saturating_sub(bits(op.operand) - width),
        View::Ashr(op) => func
            .const_bits(op.rhs)
            .filter(|&n| n < width.into())
            .map_or(1, |n| of(op.lhs) + n as u32),
        View::And(op) | View::Or(op) | View::Xor(op) | View::Smin(op) | View::Smax(op) => {
            of(op.lhs).min(of(op.rhs))
        }
        View::Select(select) => of(select.if_true).min(of(select.if_false)),
        View::Add(op) | View::Sub(op) => of(op.lhs).min(of(op.rhs)) - 1,
        View::Abs(op) => of(op.operand) - 1,
        View::Mul(op) => (of(op.lhs) + of(op.rhs)).saturating_sub(width + 1),
        _ => 1,
    };
    count.clamp(1, width)
}
