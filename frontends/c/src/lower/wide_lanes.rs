//! Operations on vectors of 128-bit numbers, which no processor has: one lane at a time, in memory.

use super::function::Lowering;
use crate::ast::{Comparison, ExprId, ExprKind};
use passel_sdk::ir::{Access, Value};

impl Lowering<'_, '_> {
    /// The value of a vector expression, if it is such an operation.
    pub fn by_wide_lanes(&mut self, expr: ExprId) -> Option<Value> {
        let (kind, ty) = (self.unit.exprs[expr].kind, self.ty(expr));
        let operands = match kind {
            ExprKind::Splat(a) | ExprKind::Convert(a) | ExprKind::Unary(_, _, a) => vec![a],
            ExprKind::Binary(_, _, a, b) | ExprKind::Compare(_, a, b) => vec![a, b],
            _ => return None,
        };
        let (source, lane) = (self.ty(operands[0]), self.types.lane(ty));
        if !self.types.has_wide_lanes(ty) && !self.types.has_wide_lanes(source) {
            return None;
        }
        let (format, lanes) =
            (self.types.ir(lane), (self.types.size(ty) / self.types.size(lane)) as u32);
        let inputs: Vec<_> =
            operands.into_iter().map(|operand| self.scalar_lanes(operand, lanes)).collect();
        let result = self.temporary(ty);
        for (index, &a) in inputs[0].iter().enumerate() {
            let b = inputs[inputs.len() - 1][index];
            let value = match kind {
                ExprKind::Convert(_) => self.convert(a, self.types.lane(source), lane),
                ExprKind::Unary(opcode, ..) => self.b.value(opcode, &[a], format),
                ExprKind::Binary(opcode, ..) => self.b.binary(opcode, a, b),
                ExprKind::Compare(comparison, ..) => {
                    let holds = match comparison {
                        Comparison::Int(cc) => self.b.icmp(cc, a, b),
                        Comparison::Float(cc) => self.b.fcmp(cc, a, b),
                    };
                    self.b.sext(format, holds)
                }
                _ => a,
            };
            let place = self.subobject(result, index as u64 * self.types.size(lane), lane);
            self.store(place, value);
        }
        Some(self.load(result))
    }

    /// A scalar stands for every lane.
    fn scalar_lanes(&mut self, operand: ExprId, lanes: u32) -> Vec<Value> {
        let ty = self.ty(operand);
        let lane = self.types.ir(self.types.lane(ty));
        if !self.types.is_vector(ty) {
            return vec![self.value(operand); lanes as usize];
        }
        let vector = self.place(operand);
        let read = |index: u32| {
            let address = self.b.ptradd_imm(vector.address, (index * lane.bytes()).into());
            self.b.load(lane, address, Access::aligned(1))
        };
        (0..lanes).map(read).collect()
    }
}
