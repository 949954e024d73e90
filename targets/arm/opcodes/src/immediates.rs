//! Which numbers instructions can hold, and how a second operand can be shifted.

/// Whether data-processing instructions take it: 8 bits, rotated by an even count.
pub fn is_modified(number: u32) -> bool {
    (0..16).any(|half| number.rotate_left(2 * half) <= 0xff)
}

/// Numbers that data-processing instructions take, with no bit in common, which add up to `number`.
pub fn chunks(mut number: u32) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let window = if is_modified(number) { !0 } else { 0xff << (number.trailing_zeros() & !1) };
        let chunk = number & window;
        number ^= chunk;
        (chunk != 0).then_some(chunk)
    })
}

/// Whether one `mov`, `mvn` or `movw` makes it.
pub fn is_movable(number: u32) -> bool {
    is_modified(number) || is_modified(!number) || number <= 0xffff
}

/// What happens to a register operand before it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    /// Shifted left.
    Lsl,
    /// Shifted right, bringing in zeros.
    Lsr,
    /// Shifted right, bringing in the sign.
    Asr,
    /// Rotated right.
    Ror,
}

impl Shift {
    /// The operand that stands for this shift by `amount`, from 1 to 31.
    pub fn by(self, amount: i64) -> Option<i64> {
        Some((self as i64) << 5 | amount)
    }

    /// The name and the amount in such an operand.
    pub fn decode(operand: i64) -> (&'static str, i64) {
        (["lsl", "lsr", "asr", "ror"][operand as usize >> 5], operand & 31)
    }
}
