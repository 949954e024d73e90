//! Sums of narrow values, which some instructions widen and add in one step.

use super::Kind;
use super::Update;
use super::build::Grower;
use crate::Rejection;
use passel_sdk::ir::{Opcode, Type, Value, View};

impl Grower<'_> {
    /// A dot product, a sum of absolute differences, or a plain sum of bytes or halves.
    pub fn widening_sum(&mut self, param: Value, next: Value) -> Result<Option<Update>, Rejection> {
        let func = self.func;
        let View::Add(add) = func.view_of(next) else { return Ok(None) };
        if add.lhs != param && add.rhs != param || func.ty(param).bits() < 32 {
            return Ok(None);
        }
        let mut added = if add.lhs == param { add.rhs } else { add.lhs };
        while let View::Zext(op) | View::Sext(op) = func.view_of(added)
            && func.ty(op.operand).bits() >= 32
            && self.fits(&[op.operand], 31, false)
        {
            added = op.operand;
        }
        let has =
            |opcode, narrow: Type, wide: Type| self.costs.of_sum(opcode, narrow, wide).is_some();
        let bytes = |values: &[Value]| {
            self.fits(values, 8, false) && has(Opcode::SUM_ABS_DIFF, Type::I8, Type::I64)
        };
        // Each lane of this one wraps at 32 bits, as the sum itself must.
        let halves = |values: &[Value]| {
            func.ty(param) == Type::I32
                && self.fits(values, 16, true)
                && has(Opcode::DOT_PAIRS, Type::I16, Type::I32)
        };
        let (opcode, lhs, rhs) = match func.view_of(added) {
            View::Abs(abs)
                if let View::Sub(op) = func.view_of(abs.operand)
                    && bytes(&[op.lhs, op.rhs]) =>
            {
                (Opcode::SUM_ABS_DIFF, op.lhs, Some(op.rhs))
            }
            View::Mul(op) if halves(&[op.lhs, op.rhs]) => (Opcode::DOT_PAIRS, op.lhs, Some(op.rhs)),
            _ if bytes(&[added]) => (Opcode::SUM_ABS_DIFF, added, None),
            _ if halves(&[added]) => (Opcode::DOT_PAIRS, added, None),
            _ => return Ok(None),
        };
        let (narrow, lane, neutral) = if opcode == Opcode::DOT_PAIRS {
            (Type::I16, Type::I32, 1)
        } else {
            (Type::I8, Type::I64, 0)
        };
        let lhs = self.low(&[lhs], narrow)?;
        let rhs = match rhs {
            Some(rhs) => self.low(&[rhs], narrow)?,
            None => self.add(Kind::Constant(neutral), narrow, 1),
        };
        Ok(Some(Update::Sum { opcode, operands: [lhs, rhs], lane }))
    }
}
