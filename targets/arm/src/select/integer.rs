//! Scalar integer arithmetic.

use passel_arm_opcodes::immediates::{Shift, chunks, is_modified, is_movable};
use passel_arm_opcodes::*;
use passel_sdk::codegen::arm::is_zero_extended;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{Binary as Pair, Select};
use passel_sdk::ir::{Inst, Opcode, Type, Value, ValueDef, View};
use passel_sdk::mir::{Reg, Source};

use super::{Arm, Flexible, Reach};

impl Arm<'_> {
    pub(super) fn select_integer(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use ArithmeticOp::*;
        let opcode = self.ir.opcode(inst);
        Some(match self.ir.view(inst) {
            View::Add(add) => self.select_sum(false, add),
            View::PtrAdd(add) => self.select_sum(false, Pair { lhs: add.base, rhs: add.offset }),
            View::Sub(sub) => self.select_sum(true, sub),
            View::Mul(mul) => self.select_mul(mul),
            View::And(pair) | View::Or(pair) | View::Xor(pair) => {
                self.select_logic(opcode, ty, pair)
            }
            View::Shl(shift) | View::Lshr(shift) | View::Ashr(shift) => {
                self.select_shift(opcode, ty, shift)
            }
            View::Rotl(rotate) | View::Rotr(rotate) => {
                let (value, is_left) = (self.reg(rotate.lhs), opcode == Opcode::ROTL);
                let count: Source = match self.ir.const_int(rotate.rhs) {
                    Some(count) if count & 31 == 0 => return Some(value),
                    Some(count) => (if is_left { -count } else { count } & 31).into(),
                    None => {
                        let count = self.reg(self.bare_count(rotate.rhs, 32));
                        if is_left { self.arithmetic(Rsb, count, 0) } else { count }.into()
                    }
                };
                self.arithmetic(Ror, value, count)
            }
            View::Smulh(mul) | View::Umulh(mul) => self.high_product(inst, mul),
            View::Sdiv(div) | View::Udiv(div) | View::Srem(div) | View::Urem(div) => {
                let (left, right) = (self.reg(div.lhs), self.reg(div.rhs));
                let op = if matches!(opcode, Opcode::SDIV | Opcode::SREM) { Sdiv } else { Udiv };
                let quotient = self.arithmetic(op, left, right);
                match opcode {
                    Opcode::SDIV | Opcode::UDIV => quotient,
                    _ => self.fused(FusedOp::Mls, quotient, right, left),
                }
            }
            View::SaddSat(pair) | View::SsubSat(pair) => {
                let (left, right) = (self.reg(pair.lhs), self.reg(pair.rhs));
                self.arithmetic(if opcode == Opcode::SADD_SAT { Qadd } else { Qsub }, left, right)
            }
            View::UaddSat(pair) | View::UsubSat(pair) => {
                let (op, limit, condition) = match opcode {
                    Opcode::UADD_SAT => (Adds, ConditionalOp::MvnIf, Condition::Hs),
                    _ => (Subs, ConditionalOp::MovIf, Condition::Lo),
                };
                let (left, right) = (self.reg(pair.lhs), self.flexible(pair.rhs));
                let wrapped = self.shifted(op, left, right);
                self.conditional(limit, wrapped, (0.into(), None), condition)
            }
            View::Abs(abs) => {
                let value = self.extended(abs.operand, true);
                self.compare(CompareOp::Cmp, value, (0.into(), None));
                self.conditional(ConditionalOp::RsbIf, value, (0.into(), None), Condition::Mi)
            }
            View::Clz(one) | View::Ctz(one) | View::Bitreverse(one) | View::Bswap(one) => {
                let steps: &[ComputeOp] = match opcode {
                    Opcode::CLZ => &[ComputeOp::Clz],
                    Opcode::CTZ => &[ComputeOp::Rbit, ComputeOp::Clz],
                    Opcode::BITREVERSE => &[ComputeOp::Rbit],
                    _ if ty == Type::I16 => &[ComputeOp::Rev16],
                    _ => &[ComputeOp::Rev],
                };
                steps.iter().fold(self.reg(one.operand), |value, &op| self.compute(op, value))
            }
            View::Select(select) => self.select_choice(select),
            View::Zext(cast) => self.extended(cast.operand, false),
            View::Sext(cast) => self.extended(cast.operand, true),
            View::Trunc(cast) => self.reg(cast.operand),
            _ => return self.select_stack_value(inst),
        })
    }

    fn fused(&mut self, op: FusedOp, left: Reg, right: Reg, addend: Reg) -> Reg {
        let result = self.general();
        self.emit(Fused { op, width: 4, result, left, right, addend });
        result
    }

    pub(super) fn bit_field(
        &mut self,
        is_signed: bool,
        source: Reg,
        position: u32,
        length: u32,
    ) -> Reg {
        match (position, length) {
            (0, 8) => {
                return self
                    .compute(if is_signed { ComputeOp::Sxtb } else { ComputeOp::Uxtb }, source);
            }
            (0, 16) => {
                return self
                    .compute(if is_signed { ComputeOp::Sxth } else { ComputeOp::Uxth }, source);
            }
            (0, 32) => return source,
            _ if position + length == 32 => {
                let op = if is_signed { ArithmeticOp::Asr } else { ArithmeticOp::Lsr };
                return self.arithmetic(op, source, i64::from(position));
            }
            _ => {}
        }
        let (op, result) =
            (if is_signed { BitFieldOp::Sbfx } else { BitFieldOp::Ubfx }, self.general());
        self.emit(BitField {
            op,
            width: 4,
            result,
            source,
            position: position.into(),
            length: length.into(),
        });
        result
    }

    /// What `value` shifts and how, if an instruction can do that to its second operand on the way.
    pub(super) fn shift_of(&self, value: Value) -> Option<(Value, Option<i64>)> {
        let bits = i64::from(self.ir.ty(value).bits());
        let (kind, shift) = match self.sole_view(value) {
            View::Shl(shift) => (Shift::Lsl, shift),
            _ if bits < 32 => return None,
            View::Lshr(shift) => (Shift::Lsr, shift),
            View::Ashr(shift) => (Shift::Asr, shift),
            View::Rotr(shift) | View::Rotl(shift) => (Shift::Ror, shift),
            _ => return None,
        };
        let amount = self.ir.const_int(shift.rhs).filter(|amount| (1..bits).contains(amount))?;
        Some((shift.lhs, kind.by(if self.is(value, Opcode::ROTL) { 32 - amount } else { amount })))
    }

    fn immediate(&self, value: Value) -> Option<i64> {
        self.ir.const_bits(value).filter(|&bits| is_modified(bits as u32)).map(|bits| bits as i64)
    }

    /// `value` as a second operand.
    pub(super) fn flexible(&mut self, value: Value) -> Flexible {
        if let Some(number) = self.immediate(value) {
            return (number.into(), None);
        }
        let (value, shift) = self.shift_of(value).unwrap_or((value, None));
        (self.reg(value).into(), shift)
    }

    /// The `i1` that `value` zero-extends, if that is computed nearby.
    fn counted_condition(&self, value: Value) -> Option<Value> {
        let View::Zext(cast) = self.sole_view(value) else { return None };
        (self.ir.ty(cast.operand) == Type::I1 && self.is_in_block(cast.operand))
            .then_some(cast.operand)
    }

    /// The instruction that adds `value` as it extends it, and what it extends.
    fn extending_add(&self, value: Value) -> Option<(ArithmeticOp, Value)> {
        use ArithmeticOp::*;
        let (View::Zext(cast) | View::Sext(cast)) = self.sole_view(value) else { return None };
        let is_signed = self.is(value, Opcode::SEXT);
        let is_free = self.foldable_load(cast.operand).is_some()
            || !is_signed && self.is_zero_extended(cast.operand);
        let ops = match self.ir.ty(cast.operand) {
            Type::I8 => [Uxtab, Sxtab],
            Type::I16 => [Uxtah, Sxtah],
            _ => return None,
        };
        (!is_free).then_some((ops[usize::from(is_signed)], cast.operand))
    }

    fn select_sum(&mut self, is_difference: bool, Pair { mut lhs, mut rhs }: Pair) -> Reg {
        use ArithmeticOp::*;
        let merit = |value| match self.sole_view(value) {
            _ if self.ir.const_int(value).is_some() => 3,
            _ if self.counted_condition(value).is_some() => 4,
            View::Mul(_) => 2,
            _ => u8::from(self.shift_of(value).is_some() || self.extending_add(value).is_some()),
        };
        if merit(lhs) > merit(rhs) {
            if !is_difference {
                (lhs, rhs) = (rhs, lhs);
            } else if self.immediate(lhs).is_some() || self.shift_of(lhs).is_some() {
                let (subtrahend, minuend) = (self.reg(rhs), self.flexible(lhs));
                return self.shifted(Rsb, subtrahend, minuend);
            }
        }
        if let Some(number) = self.ir.const_int(rhs) {
            return self.plus(lhs, if is_difference { -number } else { number });
        }
        if let Some(condition) = self.counted_condition(rhs) {
            return self.plus_condition(is_difference, lhs, condition);
        }
        let left = self.reg(lhs);
        match self.sole_view(rhs) {
            View::Mul(mul) if self.cheap_factor(mul.rhs).is_none() => {
                let (first, second) = (self.reg(mul.lhs), self.reg(mul.rhs));
                self.fused(
                    if is_difference { FusedOp::Mls } else { FusedOp::Mla },
                    first,
                    second,
                    left,
                )
            }
            _ if let Some((op, narrow)) = self.extending_add(rhs).filter(|_| !is_difference) => {
                let narrow = self.reg(narrow);
                self.arithmetic(op, left, narrow)
            }
            _ => {
                let right = self.flexible(rhs);
                self.shifted(if is_difference { Sub } else { Add }, left, right)
            }
        }
    }

    /// Adds or subtracts an `i1`. If that is a carry or a borrow, it joins the sum before it.
    fn plus_condition(&mut self, is_difference: bool, value: Value, condition: Value) -> Reg {
        let (checked, plain, with_carry, stepping) = match is_difference {
            true => (Opcode::USUB_OVERFLOW, Opcode::SUB, ArithmeticOp::Sbc, ConditionalOp::SubIf),
            false => (Opcode::UADD_OVERFLOW, Opcode::ADD, ArithmeticOp::Adc, ConditionalOp::AddIf),
        };
        let Some(source) = self.ir.def_inst(condition).filter(|_| self.is(condition, checked))
        else {
            let (kept, condition) = (self.reg(value), self.test(condition));
            return self.conditional(stepping, kept, (1.into(), None), condition);
        };
        let (left, right) = match self.sole_view(value) {
            View::Add(pair) | View::Sub(pair) if self.is(value, plain) => {
                (self.reg(pair.lhs), self.flexible(pair.rhs))
            }
            _ => (self.reg(value), (0.into(), None)),
        };
        self.select_checked(source, self.should_absorb(source));
        self.shifted(with_carry, left, right)
    }

    fn plus(&mut self, value: Value, number: i64) -> Reg {
        if let Some(address) = self.constant_address(value, number) {
            return self.make(MakeOp::AddressOf, address);
        }
        let value = self.reg(value);
        let forms =
            [(ArithmeticOp::Add, number as u32), (ArithmeticOp::Sub, number.wrapping_neg() as u32)];
        self.with_constant(value, &forms)
    }

    /// Applies one of several operations with a constant that mean the same, in the fewest steps.
    fn with_constant(&mut self, value: Reg, forms: &[(ArithmeticOp, u32)]) -> Reg {
        // `and` cannot be done a part at a time.
        let steps = |&(op, number): &(ArithmeticOp, u32)| match chunks(number).count() {
            count if op == ArithmeticOp::And && count != 1 => usize::MAX,
            count => count,
        };
        let (op, number) = forms.iter().copied().min_by_key(steps).expect("there is a form");
        // Two instructions beat building the constant, unless a loop hoists it.
        if steps(&(op, number)) <= if self.is_in_loop() { 1 } else { 2 } {
            return chunks(number)
                .fold(value, |value, chunk| self.arithmetic(op, value, i64::from(chunk)));
        }
        let (op, number) =
            forms.iter().copied().find(|form| is_movable(form.1)).unwrap_or(forms[0]);
        let number = self.number(number);
        self.arithmetic(op, value, number)
    }

    /// The operation that multiplies by a factor of `2^n`, `2^n + 1` or `2^n - 1`, and `n`.
    fn cheap_factor(&self, factor: Value) -> Option<(ArithmeticOp, u32)> {
        let factor = self.ir.const_int(factor).filter(|&factor| factor > 1)?;
        [
            (ArithmeticOp::Lsl, factor),
            (ArithmeticOp::Add, factor - 1),
            (ArithmeticOp::Rsb, factor + 1),
        ]
        .into_iter()
        .find(|(_, power)| power.count_ones() == 1)
        .map(|(op, power)| (op, power.ilog2()))
    }

    fn select_mul(&mut self, mul: Pair) -> Reg {
        let value = self.reg(mul.lhs);
        match self.cheap_factor(mul.rhs) {
            Some((ArithmeticOp::Lsl, shift)) => {
                self.arithmetic(ArithmeticOp::Lsl, value, i64::from(shift))
            }
            Some((op, shift)) => self.with_own_multiple(op, value, shift),
            None => {
                let factor = self.reg(mul.rhs);
                self.arithmetic(ArithmeticOp::Mul, value, factor)
            }
        }
    }

    /// Also gives the low half to the multiplication just before, if that is of the same factors.
    fn high_product(&mut self, inst: Inst, mul: Pair) -> Reg {
        let (func, left, right) = (self.ir, self.reg(mul.lhs), self.reg(mul.rhs));
        let product = self.low_product(mul);
        let is_signed = func.opcode(inst) == Opcode::SMULH;
        if is_signed && product.is_none() {
            return self.arithmetic(ArithmeticOp::Smmul, left, right);
        }
        let op = if is_signed { LongMultiplyOp::LongSigned } else { LongMultiplyOp::LongUnsigned };
        let (low, high) = (self.general(), self.general());
        self.emit(LongMultiply { op, width: 4, low, high, left, right });
        product.into_iter().for_each(|product| self.define(product, low));
        high
    }

    fn select_logic(&mut self, opcode: Opcode, ty: Type, Pair { mut lhs, mut rhs }: Pair) -> Reg {
        let is_and = opcode == Opcode::AND;
        let is_condition = |value| {
            ty == Type::I1
                && opcode != Opcode::XOR
                && self.sole_view(value) != View::Other
                && self.can_evaluate(value)
        };
        let complement = |value| self.sole_not(value).filter(|_| is_and && ty != Type::I1);
        let merit = |value| match self.ir.const_bits(value) {
            Some(_) => 2,
            None => u8::from(
                is_condition(value)
                    || complement(value).is_some()
                    || self.shift_of(value).is_some(),
            ),
        };
        if merit(lhs) > merit(rhs) {
            (lhs, rhs) = (rhs, lhs);
        }
        if is_condition(rhs) {
            let (kept, holds) = (self.reg(lhs), self.test(rhs));
            let (settled, condition) = if is_and { (0, holds.inverse()) } else { (1, holds) };
            return self.conditional(ConditionalOp::MovIf, kept, (settled.into(), None), condition);
        }
        let (op, rhs) = match opcode {
            _ if let Some(complemented) = complement(rhs) => (ArithmeticOp::Bic, complemented),
            Opcode::AND => (ArithmeticOp::And, rhs),
            Opcode::OR => (ArithmeticOp::Orr, rhs),
            _ => (ArithmeticOp::Eor, rhs),
        };
        if let Some(bits) = self.ir.const_bits(rhs) {
            return self.logic_with_constant(op, ty, lhs, bits as u32);
        }
        let (left, right) = (self.reg(lhs), self.flexible(rhs));
        self.shifted(op, left, right)
    }

    fn logic_with_constant(
        &mut self,
        op: ArithmeticOp,
        ty: Type,
        value: Value,
        number: u32,
    ) -> Reg {
        let is_low_mask =
            op == ArithmeticOp::And && number != 0 && number & number.wrapping_add(1) == 0;
        match self.sole_view(value) {
            _ if op == ArithmeticOp::Eor && ty != Type::I1 && number.count_ones() == ty.bits() => {
                let (value, shift) = self.shift_of(value).unwrap_or((value, None));
                let (result, source) = (self.general(), self.reg(value));
                self.emit(Compute { op: ComputeOp::Mvn, width: 4, result, source, shift });
                result
            }
            View::Lshr(shift) | View::Ashr(shift)
                if is_low_mask
                    && let Some(position) = self.ir.const_bits(shift.rhs)
                    && position + u128::from(number.count_ones()) <= ty.bits().into() =>
            {
                let source = self.reg(shift.lhs);
                self.bit_field(false, source, position as u32, number.count_ones())
            }
            _ => {
                let value = self.reg(value);
                match op {
                    _ if is_low_mask && !is_modified(number) => {
                        self.bit_field(false, value, 0, number.count_ones())
                    }
                    ArithmeticOp::And => {
                        self.with_constant(value, &[(op, number), (ArithmeticOp::Bic, !number)])
                    }
                    _ => self.with_constant(value, &[(op, number)]),
                }
            }
        }
    }

    fn select_shift(&mut self, opcode: Opcode, ty: Type, shift: Pair) -> Reg {
        let (bits, is_signed) = (ty.bits(), opcode == Opcode::ASHR);
        let Some(count) = self.ir.const_bits(shift.rhs).map(|count| count as u32 % bits) else {
            let (op, value) = match opcode {
                Opcode::SHL => (ArithmeticOp::Lsl, self.reg(shift.lhs)),
                Opcode::LSHR => (ArithmeticOp::Lsr, self.extended(shift.lhs, false)),
                _ => (ArithmeticOp::Asr, self.extended(shift.lhs, true)),
            };
            // The instruction reads the count's low byte.
            let count = self.reg(self.bare_count(shift.rhs, 256));
            return self.arithmetic(op, value, count);
        };
        if opcode == Opcode::SHL {
            let value = self.reg(shift.lhs);
            return if count == 0 {
                value
            } else {
                self.arithmetic(ArithmeticOp::Lsl, value, i64::from(count))
            };
        }
        let (source, raised) = match self.sole_view(shift.lhs) {
            View::Shl(inner)
                if let Some(up) =
                    self.ir.const_bits(inner.rhs).filter(|&up| up <= count.into()) =>
            {
                (inner.lhs, up as u32)
            }
            _ => (shift.lhs, 0),
        };
        let source = self.reg(source);
        self.bit_field(is_signed, source, count - raised, bits - count)
    }

    /// The conditional operation that makes `changed` from `kept`, and its other operand.
    fn update_of(&self, changed: Value, kept: Value) -> Option<(ConditionalOp, Value)> {
        let (op, pair) = match self.sole_view(changed) {
            View::Add(pair) => (ConditionalOp::AddIf, pair),
            View::PtrAdd(add) if add.base == kept => {
                return Some((ConditionalOp::AddIf, add.offset));
            }
            View::Sub(pair) if pair.lhs == kept => return Some((ConditionalOp::SubIf, pair.rhs)),
            View::Sub(pair) if pair.rhs == kept => return Some((ConditionalOp::RsbIf, pair.lhs)),
            View::And(pair) => (ConditionalOp::AndIf, pair),
            View::Or(pair) => (ConditionalOp::OrrIf, pair),
            View::Xor(pair) => (ConditionalOp::EorIf, pair),
            _ => return None,
        };
        [(pair.lhs, pair.rhs), (pair.rhs, pair.lhs)]
            .into_iter()
            .find(|order| order.0 == kept)
            .map(|order| (op, order.1))
    }

    fn select_choice(&mut self, Select { condition, if_true, if_false }: Select) -> Reg {
        let func = self.ir;
        // The result takes the place of the operand that is kept, so that should not be needed again.
        let merit = |changed: Value, kept: Value| {
            let dies = func.use_count(kept) == 1 || matches!(func.def(kept), ValueDef::Param(..));
            (self.update_of(changed, kept).is_some(), func.const_bits(changed).is_some(), dies)
        };
        let is_swapped = merit(if_false, if_true) > merit(if_true, if_false);
        let (changed, kept) = if is_swapped { (if_false, if_true) } else { (if_true, if_false) };
        let (op, source) =
            match (self.update_of(changed, kept), func.const_bits(changed).map(|bits| bits as u32))
            {
                (Some((op, operand)), _) => (op, self.flexible(operand)),
                (_, Some(number)) if is_modified(!number) => {
                    (ConditionalOp::MvnIf, (i64::from(!number).into(), None))
                }
                (_, Some(number)) if number <= 0xffff && !is_modified(number) => {
                    (ConditionalOp::MovwIf, (i64::from(number).into(), None))
                }
                _ => (ConditionalOp::MovIf, self.flexible(changed)),
            };
        let (kept, condition) = (self.reg(kept), self.test(condition));
        self.conditional(op, kept, source, if is_swapped { condition.inverse() } else { condition })
    }

    /// An integer, extended to the whole register.
    pub(super) fn extended(&mut self, value: Value, is_signed: bool) -> Reg {
        let ty = self.ir.ty(value);
        if let Some(number) = self.ir.const_int(value).filter(|_| is_signed) {
            return self.number(number as u32);
        }
        if ty.bits() >= 32 || !is_signed && self.is_zero_extended(value) {
            return self.reg(value);
        }
        if let Some(load) = self.foldable_load(value).filter(|_| is_signed && ty != Type::I1) {
            let (address, result) = (self.address(load.address, Reach::Half), self.general());
            self.emit(Load { op: LoadOp::Ldrs, width: ty.bytes() as u8, result, address });
            self.annotate_object(load.address, load.access);
            return result;
        }
        if is_signed && matches!(self.sole_view(value), View::Icmp(_) | View::Fcmp(_)) {
            let condition = self.test(value);
            return self.set(condition, -1);
        }
        let source = self.reg(value);
        self.bit_field(is_signed, source, 0, ty.bits())
    }

    /// Whether the code selected for a narrow `value` clears the rest of its register.
    fn is_zero_extended(&self, value: Value) -> bool {
        is_zero_extended(self.ir, value, |_, _| false)
    }

    /// Emits an operation that checks for overflow, and gives the condition under which it did.
    pub(super) fn select_checked(&mut self, inst: Inst, defines_result: bool) -> Condition {
        let (opcode, operands) = (self.ir.opcode(inst), self.ir.operands(inst));
        let is_sum = matches!(opcode, Opcode::SADD_OVERFLOW | Opcode::UADD_OVERFLOW);
        let left = self.reg(operands[0]);
        let right =
            self.immediate(operands[1]).map_or_else(|| self.reg(operands[1]).into(), Source::from);
        let result = self.arithmetic(
            if is_sum { ArithmeticOp::Adds } else { ArithmeticOp::Subs },
            left,
            right,
        );
        if defines_result {
            self.selection.define(self.selection.ir.result(inst), result);
        }
        Condition::of_overflow(opcode)
    }
}
