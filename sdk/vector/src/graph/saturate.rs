//! Wide arithmetic that one narrow instruction does: saturating sums, rounded means, high products.

use super::Node;
use super::build::Grower;
use crate::Rejection;
use passel_sdk::analysis::{Linear, low_bits};
use passel_sdk::ir::{Function, Opcode, Type, Value, View};

/// `value` without the minimum and maximum around it, and the bounds that they set.
fn unclamped(func: &Function, mut value: Value) -> (Value, Option<i64>, Option<i64>) {
    let (mut low, mut high) = (None, None);
    loop {
        match func.view_of(value) {
            View::Smax(op)
                if low.is_none()
                    && let Some(bound) = func.const_int(op.rhs) =>
            {
                (value, low) = (op.lhs, Some(bound))
            }
            View::Smin(op)
                if high.is_none()
                    && let Some(bound) = func.const_int(op.rhs) =>
            {
                (value, high) = (op.lhs, Some(bound))
            }
            _ => return (value, low, high),
        }
    }
}

impl Grower<'_> {
    /// The low bits of one value, if such an instruction gives them.
    pub fn special(&mut self, values: &[Value], lane: Type) -> Result<Option<Node>, Rejection> {
        let &[value] = values else { return Ok(None) };
        let found = self
            .saturating(value, lane)
            .or_else(|| self.mean(value, lane))
            .or_else(|| self.high_product(value, lane));
        let Some((opcode, [lhs, rhs])) =
            found.filter(|&(opcode, _)| self.costs.is_cheap(opcode, lane))
        else {
            return self.clamped_sum(value, lane);
        };
        let operands = [self.low(&[lhs], lane)?, self.low(&[rhs], lane)?];
        Ok(Some(self.op(opcode, &operands, lane)))
    }

    /// A sum of 16-bit values that is clamped within 16 bits can saturate on the way.
    fn clamped_sum(&mut self, value: Value, lane: Type) -> Result<Option<Node>, Rejection> {
        let (inner, Some(low), Some(high)) = unclamped(self.func, value) else { return Ok(None) };
        let (opcode, op) = match self.func.view_of(inner) {
            View::Add(op) => (Opcode::SADD_SAT, op),
            View::Sub(op) => (Opcode::SSUB_SAT, op),
            _ => return Ok(None),
        };
        let is_inside = low <= high
            && i16::try_from(low).is_ok()
            && i16::try_from(high).is_ok()
            && self.func.ty(value).bits() > 16;
        if !is_inside
            || lane.bits() > 16
            || !self.fits(&[op.lhs, op.rhs], 16, true)
            || !self.costs.is_cheap(opcode, Type::I16)
        {
            return Ok(None);
        }
        let operands = [self.low(&[op.lhs], Type::I16)?, self.low(&[op.rhs], Type::I16)?];
        let sum = self.op(opcode, &operands, Type::I16);
        let below = self.op_constant(Opcode::SMIN, sum, high as u128, Type::I16);
        Ok(Some(self.op_constant(Opcode::SMAX, below, low as u128, Type::I16)))
    }

    fn saturating(&self, value: Value, lane: Type) -> Option<(Opcode, [Value; 2])> {
        let (inner, low, high) = unclamped(self.func, value);
        let (bits, most) = (lane.bits(), low_bits(lane.bits()) as i64);
        let (View::Add(op) | View::Sub(op)) = self.func.view_of(inner) else { return None };
        let (is_sum, operands) =
            (matches!(self.func.view_of(inner), View::Add(_)), [op.lhs, op.rhs]);
        let opcode = match (low, high) {
            _ if (low, high) == (Some(!(most / 2)), Some(most / 2))
                && self.fits(&operands, bits, true) =>
            {
                if is_sum {
                    Opcode::SADD_SAT
                } else {
                    Opcode::SSUB_SAT
                }
            }
            _ if !self.fits(&operands, bits, false) => return None,
            (None | Some(0), Some(high)) if is_sum && high == most => Opcode::UADD_SAT,
            (Some(0), high) if !is_sum && high.is_none_or(|high| high == most) => Opcode::USUB_SAT,
            _ => return None,
        };
        Some((opcode, operands))
    }

    /// `(a + b + 1) >> 1`.
    fn mean(&self, value: Value, lane: Type) -> Option<(Opcode, [Value; 2])> {
        let (View::Lshr(shift) | View::Ashr(shift)) = self.func.view_of(value) else { return None };
        let sum = Linear::of(self.func, shift.lhs);
        let &[a, b] = &sum.terms[..] else { return None };
        let is_narrow = |term: passel_sdk::analysis::Term| {
            term.factor == 1
                && term.extension == passel_sdk::analysis::Extension::Zero
                && self.func.ty(term.value) == lane
        };
        (self.func.const_int(shift.rhs) == Some(1)
            && sum.constant == 1
            && is_narrow(a)
            && is_narrow(b))
        .then_some((Opcode::UAVG, [a.value, b.value]))
    }

    /// `a * b >> 16` on 16-bit values, and the like.
    fn high_product(&self, value: Value, lane: Type) -> Option<(Opcode, [Value; 2])> {
        let (View::Lshr(shift) | View::Ashr(shift)) = self.func.view_of(value) else { return None };
        let View::Mul(op) = self.func.view_of(shift.lhs) else { return None };
        let operands = Some([op.lhs, op.rhs])
            .filter(|_| self.func.const_int(shift.rhs) == Some(lane.bits().into()))?;
        let signed =
            [true, false].into_iter().find(|&signed| self.fits(&operands, lane.bits(), signed))?;
        Some((if signed { Opcode::SMULH } else { Opcode::UMULH }, operands))
    }
}
