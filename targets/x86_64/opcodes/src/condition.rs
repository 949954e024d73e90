//! Tests of the flags.

use passel_sdk::ir::IntCC;
use passel_sdk::mir::{Field, Operand, OperandKind};

/// A condition code, numbered as in its encoding, so that flipping the low bit negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// OF is set: a signed result wrapped.
    Overflow,
    /// OF is clear.
    NoOverflow,
    /// CF is set: unsigned `<`, or a carry.
    Below,
    /// Unsigned `>=`.
    AboveOrEqual,
    /// ZF is set.
    Equal,
    /// ZF is clear.
    NotEqual,
    /// Unsigned `<=`.
    BelowOrEqual,
    /// Unsigned `>`.
    Above,
    /// SF is set: the result is negative.
    Sign,
    /// SF is clear.
    NoSign,
    /// PF is set: a comparison of floats met a NaN.
    Parity,
    /// PF is clear.
    NoParity,
    /// Signed `<`.
    Less,
    /// Signed `>=`.
    GreaterOrEqual,
    /// Signed `<=`.
    LessOrEqual,
    /// Signed `>`.
    Greater,
    /// Two tests, which only a branch can make: equal, and no parity.
    OrderedEqual,
    /// Two tests, which only a branch can make: not equal, or parity.
    UnorderedOrNotEqual,
}

use Condition::*;

impl Condition {
    #[rustfmt::skip]
    const ALL: [Self; 18] = [
        Overflow, NoOverflow, Below, AboveOrEqual, Equal, NotEqual, BelowOrEqual, Above, Sign, NoSign,
        Parity, NoParity, Less, GreaterOrEqual, LessOrEqual, Greater, OrderedEqual, UnorderedOrNotEqual,
    ];

    /// The condition that holds exactly when this one does not.
    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// What follows `j`, `set` or `cmov`. For the double tests, that of the first.
    pub fn suffix(self) -> &'static str {
        [
            "o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g",
            "e", "ne",
        ][self as usize]
    }
}

impl From<IntCC> for Condition {
    fn from(cc: IntCC) -> Self {
        [
            Equal,
            NotEqual,
            Less,
            LessOrEqual,
            Greater,
            GreaterOrEqual,
            Below,
            BelowOrEqual,
            Above,
            AboveOrEqual,
        ][cc as usize]
    }
}

impl Field for Condition {
    const KINDS: OperandKind = OperandKind::IMMEDIATE;

    fn to_operand(self) -> Operand {
        (self as i64).to_operand()
    }

    fn from_operand(operand: &Operand) -> Self {
        Self::ALL[operand.value as usize]
    }
}
