//! Tests of the flags.

use crate::ir::{FloatCC, IntCC, Opcode};
use crate::mir::{Field, Operand, OperandKind};

/// A condition code, numbered as in its encoding, so that flipping the low bit negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Equal: Z is set.
    Eq,
    /// Not equal, or unordered.
    Ne,
    /// Unsigned `>=`: C is set.
    Hs,
    /// Unsigned `<`.
    Lo,
    /// Negative: N is set.
    Mi,
    /// Positive or zero.
    Pl,
    /// Signed overflow, or unordered: V is set.
    Vs,
    /// No signed overflow.
    Vc,
    /// Unsigned `>`.
    Hi,
    /// Unsigned `<=`.
    Ls,
    /// Signed `>=`.
    Ge,
    /// Signed `<`.
    Lt,
    /// Signed `>`.
    Gt,
    /// Signed `<=`.
    Le,
}

use Condition::*;

impl Condition {
    const ALL: [Self; 14] = [Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le];

    /// The condition that holds exactly when this one does not.
    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// Its suffix in assembly.
    pub fn name(self) -> &'static str {
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
            [self as usize]
    }

    /// What holds after a floating-point comparison, if one condition can tell.
    pub fn of_float(cc: FloatCC) -> Option<Self> {
        Some(match cc {
            FloatCC::Oeq => Eq,
            FloatCC::Ogt => Gt,
            FloatCC::Oge => Ge,
            FloatCC::Olt => Mi,
            FloatCC::Ole => Ls,
            FloatCC::Ord => Vc,
            FloatCC::Uno => Vs,
            FloatCC::Ugt => Hi,
            FloatCC::Uge => Pl,
            FloatCC::Ult => Lt,
            FloatCC::Ule => Le,
            FloatCC::Une => Ne,
            FloatCC::One | FloatCC::Ueq => return None,
        })
    }

    /// What holds after an addition or subtraction that checks for overflow, if it overflowed.
    pub fn of_overflow(opcode: Opcode) -> Self {
        match opcode {
            Opcode::UADD_OVERFLOW => Hs,
            Opcode::USUB_OVERFLOW => Lo,
            _ => Vs,
        }
    }

    /// Values of the flags N, Z, C and V under which it holds.
    pub fn satisfying_flags(self) -> i64 {
        [4, 0, 2, 0, 8, 0, 1, 0, 2, 0, 0, 8, 0, 4][self as usize]
    }
}

impl From<IntCC> for Condition {
    fn from(cc: IntCC) -> Self {
        [Eq, Ne, Lt, Le, Gt, Ge, Lo, Ls, Hi, Hs][cc as usize]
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
