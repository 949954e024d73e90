//! Tests of the flags.

use passel_sdk::ir::IntCC;
use passel_sdk::mir::{Field, Operand, OperandKind};

/// A condition code, numbered as in its encoding, so that flipping the low bit negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Condition { Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le }

use Condition::*;

impl Condition {
    const ALL: [Self; 14] = [Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le];

    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    pub fn name(self) -> &'static str {
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
            [self as usize]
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
