//! Scalar integer arithmetic.

use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{Binary as Pair, Select};
use passel_sdk::ir::{Flags, Inst, Opcode, Type, Value, ValueDef, View, sign_extend};
use passel_sdk::mir::{Address, Reg, Source};
use passel_x86_64_opcodes::*;

use super::address::Sum;
use super::{X86, alu_width, exact_width};
use crate::features::{BMI, BMI2, LZCNT};

impl X86<'_> {
    pub(super) fn select_integer(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (width, opcode) = (alu_width(ty), self.ir.opcode(inst));
        Some(match self.ir.view(inst) {
            View::Add(add) => self.select_add(ty, add.lhs, add.rhs),
            View::PtrAdd(add) => self.select_add(ty, add.base, add.offset),
            View::Sub(sub) => self.select_sub(width, sub),
            View::Mul(mul) => self.select_mul(width, mul),
            View::And(and) => self.select_and(ty, and),
            View::Or(or) => {
                self.double_shift(ty, or).unwrap_or_else(|| self.commutative(AluOp::Or, width, or))
            }
            View::Xor(xor) if ty != Type::I1 && self.ir.is_ones(xor.rhs) => {
                let value = self.reg(xor.lhs);
                self.modify(ModifyOp::Not, width, value)
            }
            View::Xor(xor) => self.commutative(AluOp::Xor, width, xor),
            View::Shl(shift) | View::Lshr(shift) | View::Ashr(shift) => {
                self.select_shift(opcode, ty, shift)
            }
            View::Rotl(rotate) | View::Rotr(rotate) => {
                self.select_rotate(opcode == Opcode::ROTL, ty, rotate)
            }
            View::Smulh(mul) | View::Umulh(mul) => {
                let op = if opcode == Opcode::SMULH {
                    MultiplyOp::ImulWide
                } else {
                    MultiplyOp::MulWide
                };
                let (low, high) = self.multiply_wide(op, width, mul);
                self.low_product(mul).into_iter().for_each(|product| self.define(product, low));
                high
            }
            View::Sdiv(div) | View::Udiv(div) => self.divide(opcode == Opcode::SDIV, width, div).0,
            View::Srem(div) | View::Urem(div) => self.divide(opcode == Opcode::SREM, width, div).1,
            View::Abs(abs) => {
                let value = self.extended(abs.operand, true, exact_width(ty).max(4));
                let negated = self.modify(ModifyOp::Neg, width, value);
                self.cmov(width, Condition::Sign, value.into(), negated)
            }
            View::Popcount(count) => {
                let source = self.reg_or_memory(count.operand);
                self.compute(ComputeOp::Popcnt, width, source)
            }
            View::Clz(count) | View::Ctz(count) => self.count_zeros(inst, width, count.operand),
            View::Bswap(swap) => {
                let value = self.reg(swap.operand);
                if ty == Type::I16 {
                    self.shift(ShiftOp::Rol, 2, value, 8)
                } else {
                    self.modify(ModifyOp::Bswap, width, value)
                }
            }
            View::Select(select) => self.select_choice(width, select),
            View::Zext(cast) => self.extended(cast.operand, false, 8),
            View::Sext(cast) => self.extended(cast.operand, true, width),
            View::Trunc(cast) if ty == Type::I1 => {
                let value = self.reg(cast.operand);
                self.alu(AluOp::And, 4, value, 1)
            }
            View::Trunc(cast) => self.reg(cast.operand),
            _ => return self.select_stack_value(inst),
        })
    }

    pub(super) fn modify(&mut self, op: ModifyOp, width: u8, value: Reg) -> Reg {
        let result = self.general();
        self.put(Modify { op, width, result, value });
        result
    }

    pub(super) fn shift(
        &mut self,
        op: ShiftOp,
        width: u8,
        value: Reg,
        count: impl Into<Source>,
    ) -> Reg {
        let result = self.general();
        self.put(Shift { op, width, result, value, count: count.into() });
        result
    }

    pub(super) fn combine(
        &mut self,
        op: CombineOp,
        width: u8,
        left: impl Into<Source>,
        right: impl Into<Source>,
    ) -> Reg {
        let result = self.general();
        self.put(Combine { op, width, result, left: left.into(), right: right.into() });
        result
    }

    pub(super) fn cmov(
        &mut self,
        width: u8,
        condition: Condition,
        if_true: Source,
        if_false: Reg,
    ) -> Reg {
        let result = self.general();
        self.put(ConditionalMove {
            op: ConditionalMoveOp::Cmov,
            width,
            result,
            if_false,
            if_true,
            condition,
        });
        result
    }

    fn commutative(&mut self, op: AluOp, width: u8, pair: Pair) -> Reg {
        let (lhs, rhs) = self.commuted(pair.lhs, pair.rhs);
        let (left, right) = (self.reg(lhs), self.alu_source(rhs));
        self.alu(op, width, left, right)
    }

    /// A sum is a `lea`, which leaves the allocator free. One whose result lands on an operand
    /// becomes an `add` afterwards.
    fn select_add(&mut self, ty: Type, lhs: Value, rhs: Value) -> Reg {
        let width = alu_width(ty);
        if let Some(sum) = self
            .with_carry(AluOp::Adc, width, lhs, rhs)
            .or_else(|| self.with_carry(AluOp::Adc, width, rhs, lhs))
        {
            return sum;
        }
        let (first, second) = self.commuted(lhs, rhs);
        if ty.bits() >= 32 && self.foldable_load(second).is_some() {
            return self.commutative(AluOp::Add, width, Pair { lhs, rhs });
        }
        let is_scaled = |value| match self.ir.view_of(value) {
            View::Shl(shl) => matches!(self.ir.const_int(shl.rhs), Some(1..=3)),
            _ => false,
        };
        let (base, other) = match () {
            () if ty.is_pointer() => (lhs, rhs),
            () if is_scaled(first) && !self.ir.is_constant(second) => (second, first),
            () => (first, second),
        };
        let mut sum = Sum { base: Some(base), index: None, offset: 0 };
        if !self.absorb_offset(&mut sum, other, 1) {
            if is_scaled(other) || self.ir.use_count(other) == 1 && self.is_in_block(other) {
                self.absorb_index(&mut sum, other);
            } else {
                sum.index = Some((other, 1));
            }
        }
        match self.sole_view(base) {
            View::PtrAdd(_) => self.absorb_pointer(&mut sum),
            View::Add(inner) if self.absorb_offset(&mut sum, inner.rhs, 1) => {
                sum.base = Some(inner.lhs)
            }
            View::Add(inner)
                if sum.index.is_none()
                    && [inner.lhs, inner.rhs]
                        .iter()
                        .all(|&term| self.foldable_load(term).is_none()) =>
            {
                let (base, index) = if is_scaled(inner.lhs) {
                    (inner.rhs, inner.lhs)
                } else {
                    (inner.lhs, inner.rhs)
                };
                sum.base = Some(base);
                self.absorb_index(&mut sum, index);
            }
            View::Shl(_) if sum.index.is_none() && is_scaled(base) => {
                sum.base = None;
                self.absorb_index(&mut sum, base);
            }
            _ => {}
        }
        let address = self.compose(sum);
        self.lea(width, address)
    }

    /// `value` plus or minus a condition that the carry flag can hold.
    fn with_carry(&mut self, op: AluOp, width: u8, value: Value, carry: Value) -> Option<Reg> {
        let View::Zext(cast) = self.sole_view(carry) else { return None };
        if !self.can_put_in_carry(cast.operand) {
            return None;
        }
        let (left, right) = match (op, self.sole_view(value)) {
            (AluOp::Adc, View::Add(pair)) | (AluOp::Sbb, View::Sub(pair)) => {
                (self.reg(pair.lhs), self.alu_source(pair.rhs))
            }
            _ => (self.reg(value), 0.into()),
        };
        self.put_in_carry(cast.operand);
        Some(self.alu(op, width, left, right))
    }

    fn select_sub(&mut self, width: u8, sub: Pair) -> Reg {
        if self.ir.is_zero(sub.lhs) {
            let value = self.reg(sub.rhs);
            return self.modify(ModifyOp::Neg, width, value);
        }
        if let Some(difference) = self.with_carry(AluOp::Sbb, width, sub.lhs, sub.rhs) {
            return difference;
        }
        let (left, right) = (self.reg(sub.lhs), self.alu_source(sub.rhs));
        match right.number().filter(|&number| number != i32::MIN.into()) {
            Some(number) => self.lea(width, Address::based(left, -number)),
            None => self.alu(AluOp::Sub, width, left, right),
        }
    }

    fn select_mul(&mut self, width: u8, mul: Pair) -> Reg {
        let (lhs, rhs) = self.commuted(mul.lhs, mul.rhs);
        let Some(factor) = self.immediate(rhs) else {
            return self.commutative(AluOp::Imul, width, mul);
        };
        // Up to two steps of `lea` and shift are sooner done than a multiplication.
        let (odd, shift) =
            (factor >> factor.trailing_zeros().min(63), i64::from(factor.trailing_zeros()));
        let steps: &[u8] = match odd {
            1 if shift > 0 => &[],
            3 => &[2],
            5 => &[4],
            9 => &[8],
            15 | 25 | 27 | 45 | 81 if shift == 0 && !self.target.options().optimize_size => {
                match odd {
                    15 => &[2, 4],
                    25 => &[4, 4],
                    27 => &[2, 8],
                    45 => &[4, 8],
                    _ => &[8, 8],
                }
            }
            _ => {
                let left = self.alu_reg_or_memory(lhs);
                return self.combine(CombineOp::ImulBy, width, left, factor);
            }
        };
        let start = self.reg(lhs);
        let product = steps
            .iter()
            .fold(start, |value, &scale| self.lea(width, Address::indexed(value, value, scale)));
        if shift == 0 { product } else { self.shift(ShiftOp::Shl, width, product, shift) }
    }

    fn select_and(&mut self, ty: Type, and: Pair) -> Reg {
        let width = alu_width(ty);
        let (lhs, rhs) = self.commuted(and.lhs, and.rhs);
        if let Some(mask) = self.ir.const_bits(rhs).filter(|_| ty != Type::I1) {
            let extension = [
                (0xff, ComputeOp::Movzb),
                (0xffff, ComputeOp::Movzw),
                (0xffff_ffff, ComputeOp::Mov),
            ];
            if let Some((_, op)) = extension.into_iter().find(|&(known, _)| known == mask) {
                let source = self.reg_or_memory(lhs);
                return self.compute(op, 4, source);
            }
            if mask <= u32::MAX.into() {
                let left = self.reg(lhs);
                return self.alu(AluOp::And, 4, left, sign_extend(mask, 32) as i64);
            }
        }
        let by_bmi = (ty.bits() >= 32 && self.has(BMI))
            .then(|| self.and_by_bmi(width, lhs, rhs).or_else(|| self.and_by_bmi(width, rhs, lhs)));
        by_bmi.flatten().unwrap_or_else(|| self.commutative(AluOp::And, width, and))
    }

    fn and_by_bmi(&mut self, width: u8, value: Value, mask: Value) -> Option<Reg> {
        let func = self.ir;
        let shifted = |shifted: Value, what: i64| match func.view_of(shifted) {
            View::Shl(shl) if func.const_int(shl.lhs) == Some(what) => Some(shl.rhs),
            _ => None,
        };
        let kept_bits = match self.sole_view(mask) {
            View::Add(add) if func.is_ones(add.rhs) && add.lhs == value => {
                return Some(self.compute_from(ComputeOp::Blsr, width, value));
            }
            View::Sub(sub) if func.is_zero(sub.lhs) && sub.rhs == value => {
                return Some(self.compute_from(ComputeOp::Blsi, width, value));
            }
            View::Add(add) if func.is_ones(add.rhs) => shifted(add.lhs, 1),
            View::Xor(xor) if func.is_ones(xor.rhs) => shifted(xor.lhs, -1),
            _ => None,
        };
        let (op, right) = match kept_bits.filter(|_| self.has(BMI2)) {
            Some(count) => (CombineOp::Bzhi, self.reg(count)),
            None if func.is_constant(value) => return None,
            None => (CombineOp::Andn, self.sole_not(mask).map(|complement| self.reg(complement))?),
        };
        let left = self.reg_or_memory(value);
        Some(self.combine(op, width, left, right))
    }

    fn compute_from(&mut self, op: ComputeOp, width: u8, value: Value) -> Reg {
        let source = self.reg(value);
        self.compute(op, width, source)
    }

    /// `(high << n) | (low >> (width - n))`, for a constant `n`. AMD's CPUs are slow at it, so it is
    /// only for short code.
    fn double_shift(&mut self, ty: Type, or: Pair) -> Option<Reg> {
        let (View::Shl(high), View::Lshr(low)) = (self.sole_view(or.lhs), self.sole_view(or.rhs))
        else {
            return None;
        };
        let (count, rest) = (self.ir.const_int(high.rhs)?, self.ir.const_int(low.rhs)?);
        let is_split = ty.bits() >= 32
            && (1..ty.bits().into()).contains(&count)
            && count + rest == ty.bits().into();
        (is_split && self.target.options().optimize_size).then(|| {
            let (result, value, other) = (self.general(), self.reg(high.lhs), self.reg(low.lhs));
            self.put(DoubleShift {
                op: DoubleShiftOp::Shld,
                width: alu_width(ty),
                result,
                value,
                other,
                count: count.into(),
            });
            result
        })
    }

    /// A shift count, of which the hardware reads only as many low bits as `bits` needs.
    pub(super) fn shift_count(&mut self, count: Value, bits: u32) -> Reg {
        self.reg(self.bare_count(count, bits))
    }

    fn select_shift(&mut self, opcode: Opcode, ty: Type, shift: Pair) -> Reg {
        let (width, bits) = (alu_width(ty), ty.bits().max(32));
        let (op, three_address) = match opcode {
            Opcode::SHL => (ShiftOp::Shl, CombineOp::Shlx),
            Opcode::LSHR => (ShiftOp::Shr, CombineOp::Shrx),
            _ => (ShiftOp::Sar, CombineOp::Sarx),
        };
        let value = if op == ShiftOp::Shl || ty.bits() >= 32 {
            self.reg(shift.lhs)
        } else {
            self.extended(shift.lhs, op == ShiftOp::Sar, 4)
        };
        match self.ir.const_int(shift.rhs).map(|count| count & i64::from(bits - 1)) {
            Some(0) => self.compute(ComputeOp::Mov, width, value),
            Some(1) if op == ShiftOp::Shl => self.lea(width, Address::indexed(value, value, 1)),
            Some(count) => self.shift(op, width, value, count),
            None => {
                let count = self.shift_count(shift.rhs, bits);
                if self.has(BMI2) {
                    self.combine(three_address, width, value, count)
                } else {
                    self.shift(op, width, value, count)
                }
            }
        }
    }

    fn select_rotate(&mut self, is_left: bool, ty: Type, rotate: Pair) -> Reg {
        let (width, bits) = (exact_width(ty), i64::from(ty.bits()));
        let op = if is_left { ShiftOp::Rol } else { ShiftOp::Ror };
        let value = self.reg(rotate.lhs);
        let count: Source = match self.ir.const_int(rotate.rhs) {
            Some(count) if width >= 4 && self.has(BMI2) => {
                return self.combine(
                    CombineOp::Rorx,
                    width,
                    value,
                    if is_left { count.wrapping_neg() } else { count } & (bits - 1),
                );
            }
            Some(count) => (count & (bits - 1)).into(),
            None => self.shift_count(rotate.rhs, ty.bits()).into(),
        };
        self.shift(op, width, value, count)
    }

    /// The low and the high half of a product.
    pub(super) fn multiply_wide(&mut self, op: MultiplyOp, width: u8, mul: Pair) -> (Reg, Reg) {
        let (left, right) = (self.reg(mul.lhs), self.reg_or_memory(mul.rhs));
        let (low, high) = (self.general(), self.general());
        self.put(Multiply { op, width, low, high, left, right });
        (low, high)
    }

    /// The quotient and the remainder.
    fn divide(&mut self, is_signed: bool, width: u8, div: Pair) -> (Reg, Reg) {
        let op = match (is_signed, width) {
            (false, _) => DivideOp::Div,
            (true, 4) => DivideOp::Idiv32,
            (true, _) => DivideOp::Idiv64,
        };
        let (dividend, divisor) = (self.reg(div.lhs), self.reg_or_memory(div.rhs));
        let (quotient, remainder) = (self.general(), self.general());
        self.put(Divide { op, width, quotient, remainder, dividend, divisor });
        (quotient, remainder)
    }

    fn count_zeros(&mut self, inst: Inst, width: u8, operand: Value) -> Reg {
        let (is_leading, bits) = (self.ir.opcode(inst) == Opcode::CLZ, i64::from(width) * 8);
        let is_nonzero = self.ir.flags(inst).contains(Flags::NONZERO);
        let source = self.reg_or_memory(operand);
        if is_leading && self.has(LZCNT) {
            return self.compute(ComputeOp::Lzcnt, width, source);
        }
        if !is_leading && (is_nonzero || self.has(BMI)) {
            return self.compute(ComputeOp::Tzcnt, width, source);
        }
        let for_zero =
            (!is_nonzero).then(|| self.number(if is_leading { 2 * bits - 1 } else { bits }));
        let mut position =
            self.compute(if is_leading { ComputeOp::Bsr } else { ComputeOp::Bsf }, width, source);
        if let Some(for_zero) = for_zero {
            position = self.cmov(4, Condition::Equal, for_zero.into(), position);
        }
        if is_leading { self.alu(AluOp::Xor, 4, position, bits - 1) } else { position }
    }

    fn select_choice(&mut self, width: u8, select: Select) -> Reg {
        let is_swapped =
            self.foldable_load(select.if_false).is_some() || self.ir.is_constant(select.if_true);
        let (kept, other) = if is_swapped {
            (select.if_true, select.if_false)
        } else {
            (select.if_false, select.if_true)
        };
        let (kept, other) = (self.reg(kept), self.alu_reg_or_memory(other));
        let condition = self.test_once(select.condition);
        self.cmov(width, if is_swapped { condition.inverse() } else { condition }, other, kept)
    }

    /// An integer, sign-extended to `width` bytes or zero-extended to all 8.
    pub(super) fn extended(&mut self, value: Value, is_signed: bool, width: u8) -> Reg {
        let ty = self.ir.ty(value);
        if let Some(bits) = self.ir.const_bits(value) {
            let number = if is_signed { sign_extend(bits, ty.bits()) as i64 } else { bits as i64 };
            return self.number(if width == 4 { number as u32 as i64 } else { number });
        }
        if ty.bits() == 64 || ty.bytes() == u32::from(width) {
            return self.reg(value);
        }
        if ty == Type::I1 && is_signed {
            if self.can_put_in_carry(value) {
                self.put_in_carry(value);
                let result = self.general();
                self.put(Fill { op: FillOp::CarryMask, width, result });
                return result;
            }
            let bit = self.extended(value, false, 8);
            return self.modify(ModifyOp::Neg, width, bit);
        }
        if !is_signed
            && self.foldable_load(value).is_none()
            && self.is_zero_extended(value, &mut Vec::new())
        {
            return self.reg(value);
        }
        let source = match self.sole_view(value) {
            View::Trunc(cast) if ty != Type::I1 => self.reg_or_memory(cast.operand),
            _ => self.reg_or_memory(value),
        };
        match (is_signed, ty.bytes()) {
            (false, 1) => self.compute(ComputeOp::Movzb, 4, source),
            (false, 2) => self.compute(ComputeOp::Movzw, 4, source),
            (false, _) => self.compute(ComputeOp::Mov, 4, source),
            (true, 1) => self.compute(ComputeOp::Movsb, width, source),
            (true, 2) => self.compute(ComputeOp::Movsw, width, source),
            (true, _) => self.compute(ComputeOp::Movsl, width, source),
        }
    }

    /// Whether the code selected for `value` clears the rest of its register. `assumed` holds the
    /// block parameters that are being looked into.
    fn is_zero_extended(&self, value: Value, assumed: &mut Vec<Value>) -> bool {
        const MAX_PARAMS: usize = 6;
        const MAX_INCOMING: usize = 8;
        use Opcode as O;
        let func = self.ir;
        match func.def(value) {
            ValueDef::Bits(_) => true,
            ValueDef::Param(..) if assumed.contains(&value) => true,
            ValueDef::Param(block, _) => {
                assumed.push(value);
                block != func.entry()
                    && assumed.len() <= MAX_PARAMS
                    && func.incoming_count(block) <= MAX_INCOMING
                    && func
                        .incoming_values(value)
                        .all(|(_, argument)| self.is_zero_extended(argument, assumed))
            }
            ValueDef::Result(inst, 0) => match func.opcode(inst) {
                O::LOAD | O::ZEXT | O::MASK_BITS | O::LSHR => true,
                O::AND
                    if func.ty(value) != Type::I1
                        && func.const_bits(func.operands(inst)[1]).is_some() =>
                {
                    true
                }
                // An instruction of 32 bits clears the upper half; a rotation by 0 might not run as one.
                opcode => {
                    let is_arithmetic = opcode.is_int_binary()
                        && !matches!(opcode, O::ROTL | O::ROTR)
                        || opcode.is_int_unary();
                    func.ty(value) == Type::I32
                        && (is_arithmetic || matches!(opcode, O::SELECT | O::SEXT))
                }
            },
            _ => false,
        }
    }

    /// Emits an operation that checks for overflow, and gives the condition under which it did.
    pub(super) fn select_checked(&mut self, inst: Inst, defines_result: bool) -> Condition {
        let (opcode, value) = (self.ir.opcode(inst), self.ir.result(inst));
        let (width, &[lhs, rhs]) = (exact_width(self.ir.ty(value)), self.ir.operands(inst)) else {
            unreachable!("it is binary")
        };
        let result = if opcode == Opcode::UMUL_OVERFLOW {
            self.multiply_wide(MultiplyOp::MulWide, width, Pair { lhs, rhs }).0
        } else {
            let op = match opcode {
                Opcode::SADD_OVERFLOW | Opcode::UADD_OVERFLOW => AluOp::Add,
                Opcode::SMUL_OVERFLOW => AluOp::Imul,
                _ => AluOp::Sub,
            };
            let (left, right) = (self.reg(lhs), self.alu_source(rhs));
            self.alu(op, width, left, right)
        };
        if defines_result {
            self.define(value, result);
        }
        if matches!(opcode, Opcode::UADD_OVERFLOW | Opcode::USUB_OVERFLOW) {
            Condition::Below
        } else {
            Condition::Overflow
        }
    }
}
