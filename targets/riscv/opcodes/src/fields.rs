//! What the immediate operands of instructions can hold.

use passel_sdk::ir::IntCC;
use passel_sdk::mir::{Field, Operand, OperandKind};

/// Whether it fits the 12 bits of an immediate or an offset.
pub fn fits_immediate(number: i64) -> bool {
    (-2048..2048).contains(&number)
}

/// The immediate that leaves a multiple of 4096 when it is taken from `number`.
pub fn low_part(number: i64) -> i64 {
    number << 52 >> 52
}

/// How a branch compares two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub IntCC);

impl Condition {
    /// What follows the `b` of the branch.
    pub fn name(self) -> &'static str {
        ["eq", "ne", "lt", "le", "gt", "ge", "ltu", "leu", "gtu", "geu"][self.0 as usize]
    }
}

impl Field for Condition {
    const KINDS: OperandKind = OperandKind::IMMEDIATE;

    fn to_operand(self) -> Operand {
        (self.0 as i64).to_operand()
    }

    fn from_operand(operand: &Operand) -> Self {
        Self(IntCC::ALL[operand.value as usize])
    }
}

/// The vector type that an instruction works on. In text it is the decimal digits of `lanes`,
/// `lane_bytes` and `is_typed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// How many lanes there are for each 128 bits of a register.
    pub lanes: u8,
    /// 1, 2, 4 or 8.
    pub lane_bytes: u8,
    /// Whether `vtype` must have this lane size. Accesses and mask operations need only the count.
    pub is_typed: bool,
}

impl Field for Shape {
    const KINDS: OperandKind = OperandKind::IMMEDIATE;

    fn to_operand(self) -> Operand {
        let digits = 100 * i64::from(self.lanes) + 10 * i64::from(self.lane_bytes);
        (digits + i64::from(self.is_typed)).to_operand()
    }

    fn from_operand(operand: &Operand) -> Self {
        let digits = operand.value;
        Self {
            lanes: (digits / 100) as u8,
            lane_bytes: (digits / 10 % 10) as u8,
            is_typed: digits % 10 != 0,
        }
    }
}
