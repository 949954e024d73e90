//! Which numbers instructions can hold, and how a second operand can be adjusted.

/// Whether `add`, `sub` and `cmp` take it: 12 bits, perhaps shifted by 12.
pub fn is_arithmetic(number: i64) -> bool {
    number & !0xfff == 0 || number & !0xff_f000 == 0
}

/// Whether `and`, `orr` and `eor` of `width` bytes take it: a repeated, rotated run of ones.
pub fn is_logical(number: i64, width: u8) -> bool {
    let bits = if width == 8 { number as u64 } else { u64::from(number as u32) * 0x1_0000_0001 };
    let period = [2, 4, 8, 16, 32, 64]
        .into_iter()
        .find(|&period| bits.rotate_left(period) == bits)
        .unwrap_or(64);
    (bits ^ bits.rotate_left(1)).count_ones() * period == 2 * 64
}

/// Two logical immediates whose `and` is `number`: the span of its ones, and its holes.
pub fn split_and(number: i64, width: u8) -> Option<[i64; 2]> {
    let bits = number as u64 & u64::MAX >> (64 - 8 * width);
    let span =
        (u64::MAX.checked_shr(bits.leading_zeros())? & u64::MAX << bits.trailing_zeros()) as i64;
    Some([span, number | !span]).filter(|parts| parts.iter().all(|&part| is_logical(part, width)))
}

/// The 16-bit pieces, by shift, that a `movz` or `movn` and then `movk`s must set. True for `movn`.
pub fn pieces(number: i64, width: u8) -> (bool, Vec<(u32, u16)>) {
    let all: Vec<(u32, u16)> = (0..8 * u32::from(width))
        .step_by(16)
        .map(|shift| (shift, (number >> shift) as u16))
        .collect();
    let count = |filler: u16| all.iter().filter(|piece| piece.1 == filler).count();
    let filler = if count(u16::MAX) > count(0) { u16::MAX } else { 0 };
    (filler != 0, all.into_iter().filter(|piece| piece.1 != filler).collect())
}

/// Whether one `mov` makes it.
pub fn is_movable(number: i64, width: u8) -> bool {
    is_logical(number, width) || pieces(number, width).1.len() <= 1
}

/// What happens to a register operand before it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adjustment {
    /// Shifted left.
    Lsl,
    /// Shifted right, bringing in zeros.
    Lsr,
    /// Shifted right, bringing in the sign.
    Asr,
    /// Rotated right.
    Ror,
    /// Its low 8 bits, zero-extended and then shifted left.
    Uxtb,
    /// Its low 16 bits, zero-extended and then shifted left.
    Uxth,
    /// Its low 32 bits, zero-extended and then shifted left.
    Uxtw,
    /// Its low 8 bits, sign-extended and then shifted left.
    Sxtb,
    /// Its low 16 bits, sign-extended and then shifted left.
    Sxth,
    /// Its low 32 bits, sign-extended and then shifted left.
    Sxtw,
    /// Shifted left, bringing in ones. Only for the immediate of `movi` and `mvni`.
    Msl,
}

impl Adjustment {
    const NAMES: [&str; 11] =
        ["lsl", "lsr", "asr", "ror", "uxtb", "uxth", "uxtw", "sxtb", "sxth", "sxtw", "msl"];

    /// The operand that stands for this adjustment with a shift by `amount`.
    pub fn by(self, amount: i64) -> Option<i64> {
        Some((self as i64) << 6 | amount)
    }

    /// The extension from `bits` bits.
    pub fn extension(bits: u32, is_signed: bool) -> Self {
        [[Self::Uxtb, Self::Uxth, Self::Uxtw], [Self::Sxtb, Self::Sxth, Self::Sxtw]]
            [usize::from(is_signed)][bits.ilog2() as usize - 3]
    }

    /// The name and the amount in such an operand, and whether it reads a 32-bit register.
    pub fn decode(operand: i64) -> (&'static str, i64, bool) {
        let name = Self::NAMES[operand as usize >> 6];
        (name, operand & 63, name.contains("xt"))
    }
}
