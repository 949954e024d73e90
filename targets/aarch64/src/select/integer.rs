//! Scalar integer arithmetic.

use passel_aarch64_opcodes::immediates::{
    Adjustment, is_arithmetic, is_logical, is_movable, split_and,
};
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::arm::is_zero_extended;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{Binary as Pair, Select};
use passel_sdk::ir::{Inst, Opcode, Type, Value, View, sign_extend};
use passel_sdk::mir::{Reg, Source};

use super::{Arm, Shape, alu_width};

/// An instruction that writes a `w` register clears the rest of it.
fn clears_upper_half(opcode: Opcode, ty: Type) -> bool {
    let is_computed = opcode.is_int_binary()
        || opcode.is_int_unary()
        || matches!(opcode, Opcode::SELECT | Opcode::SEXT);
    opcode == Opcode::MASK_BITS || ty == Type::I32 && is_computed
}

impl Arm<'_> {
    pub(super) fn select_integer(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use ArithmeticOp::*;
        let (width, opcode) = (alu_width(ty), self.ir.opcode(inst));
        if ty == Type::I1 && self.is_chain(self.ir.result(inst), 0) {
            let condition = self.evaluate(self.ir.result(inst))?;
            return Some(self.set(condition));
        }
        Some(match self.ir.view(inst) {
            View::Add(add) => self.select_sum(false, width, add),
            View::PtrAdd(add) => {
                self.select_sum(false, width, Pair { lhs: add.base, rhs: add.offset })
            }
            View::Sub(sub) => self.select_sum(true, width, sub),
            View::Mul(mul) => self.select_mul(width, mul),
            View::And(pair) | View::Or(pair) | View::Xor(pair) => {
                self.select_logic(opcode, ty, pair)
            }
            View::Shl(shift) | View::Lshr(shift) | View::Ashr(shift) => {
                self.select_shift(opcode, ty, shift)
            }
            View::Rotl(rotate) | View::Rotr(rotate) => {
                let (value, is_left) = (self.reg(rotate.lhs), opcode == Opcode::ROTL);
                let count: Source = match self.ir.const_int(rotate.rhs) {
                    Some(count) => (if is_left { count.wrapping_neg() } else { count }
                        & i64::from(ty.bits() - 1))
                    .into(),
                    None => {
                        let count = self.shift_count(rotate.rhs, ty.bits());
                        if is_left { self.arithmetic(Sub, 4, 0, count) } else { count }.into()
                    }
                };
                self.arithmetic(Ror, width, value, count)
            }
            View::Smulh(mul) | View::Umulh(mul) => {
                let (is_signed, left, right) =
                    (opcode == Opcode::SMULH, self.reg(mul.lhs), self.reg(mul.rhs));
                if width == 8 {
                    return Some(self.arithmetic(
                        if is_signed { Smulh } else { Umulh },
                        8,
                        left,
                        right,
                    ));
                }
                let product = self.fused(
                    if is_signed { FusedOp::Smaddl } else { FusedOp::Umaddl },
                    8,
                    left,
                    right,
                    0.into(),
                );
                self.arithmetic(Lsr, 8, product, 32)
            }
            View::Sdiv(div) | View::Udiv(div) | View::Srem(div) | View::Urem(div) => {
                let (left, right) = (self.reg(div.lhs), self.reg(div.rhs));
                let quotient = self.arithmetic(
                    if matches!(opcode, Opcode::SDIV | Opcode::SREM) { Sdiv } else { Udiv },
                    width,
                    left,
                    right,
                );
                if matches!(opcode, Opcode::SDIV | Opcode::UDIV) {
                    quotient
                } else {
                    self.fused(FusedOp::Msub, width, quotient, right, left.into())
                }
            }
            View::UsubSat(sub) => {
                let (left, right) = (self.reg(sub.lhs), self.reg(sub.rhs));
                let difference = self.arithmetic(Subs, width, left, right);
                self.choose(ChooseOp::Csel, width, difference.into(), 0.into(), Condition::Hs)
            }
            View::Abs(abs) => {
                let value = self.extended(abs.operand, true, width);
                self.emit(Compare {
                    op: CompareOp::Cmp,
                    width,
                    left: value,
                    right: 0.into(),
                    adjustment: None,
                });
                self.choose(ChooseOp::Csneg, width, value.into(), value.into(), Condition::Pl)
            }
            View::Popcount(count) => {
                let (bytes, value) = (Shape { width: 8, lane: 1 }, self.reg(count.operand));
                let moved = self.compute(
                    ComputeOp::Fmov,
                    if width == 8 { Type::F64 } else { Type::F32 },
                    value,
                );
                let counts = self.unary(UnaryOp::Cnt, bytes, moved);
                let total = self.unary(UnaryOp::Addv, bytes, counts);
                self.compute(ComputeOp::Fmov, Type::I32, total)
            }
            View::Clz(one) | View::Ctz(one) | View::Bitreverse(one) | View::Bswap(one) => {
                let steps: &[ComputeOp] = match opcode {
                    Opcode::CLZ => &[ComputeOp::Clz],
                    Opcode::CTZ => &[ComputeOp::Rbit, ComputeOp::Clz],
                    Opcode::BITREVERSE => &[ComputeOp::Rbit],
                    _ if ty == Type::I16 => &[ComputeOp::Rev16],
                    _ => &[ComputeOp::Rev],
                };
                steps.iter().fold(self.reg(one.operand), |value, &op| self.compute(op, ty, value))
            }
            View::Select(select) => self.select_choice(width, select),
            View::Zext(cast) => self.extended(cast.operand, false, 8),
            View::Sext(cast) => self.extended(cast.operand, true, width),
            View::Trunc(cast) => self.reg(cast.operand),
            View::Vscale(_) => {
                let doubled = self.count_lanes(2);
                self.arithmetic(Lsr, 8, doubled, 1)
            }
            _ => return self.select_stack_value(inst),
        })
    }

    fn fused(&mut self, op: FusedOp, width: u8, left: Reg, right: Reg, addend: Source) -> Reg {
        let result = self.general();
        self.emit(Fused { op, width, result, left, right, addend });
        result
    }

    pub(super) fn bit_field(
        &mut self,
        op: BitFieldOp,
        width: u8,
        source: Reg,
        position: u32,
        length: u32,
    ) -> Reg {
        let result = self.general();
        self.emit(BitField {
            op,
            width,
            result,
            source,
            position: position.into(),
            length: length.into(),
        });
        result
    }

    pub(super) fn choose(
        &mut self,
        op: ChooseOp,
        width: u8,
        if_true: Source,
        if_false: Source,
        condition: Condition,
    ) -> Reg {
        let result = self.general();
        self.emit(Choose { op, width, result, if_true, if_false, condition });
        result
    }

    /// The narrow value that `value` extends, and whether by its sign.
    pub(super) fn extension_of(&self, value: Value) -> Option<(Value, bool)> {
        let (View::Zext(cast) | View::Sext(cast)) = self.ir.view_of(value) else { return None };
        // A load that only the extension uses extends by itself.
        let is_worthwhile =
            self.ir.ty(cast.operand) != Type::I1 && self.foldable_load(cast.operand).is_none();
        (is_worthwhile && self.is_in_block(value))
            .then(|| (cast.operand, self.is(value, Opcode::SEXT)))
    }

    /// What an instruction can do to its second operand on the way: shift it, or unless the
    /// instruction is logical, extend it and shift it a little.
    pub(super) fn adjustment_of(
        &self,
        value: Value,
        can_extend: bool,
    ) -> Option<(Value, Option<i64>)> {
        let bits = i64::from(self.ir.ty(value).bits());
        let extension = |value, amount| {
            let (narrow, is_signed) =
                self.extension_of(value).filter(|_| can_extend && amount <= 4)?;
            Some((narrow, Adjustment::extension(self.ir.ty(narrow).bits(), is_signed).by(amount)))
        };
        let (kind, shift) = match self.sole_view(value) {
            View::Shl(shift) => (Adjustment::Lsl, shift),
            View::Lshr(shift) if bits >= 32 => (Adjustment::Lsr, shift),
            View::Ashr(shift) if bits >= 32 => (Adjustment::Asr, shift),
            View::Rotr(shift) if !can_extend => (Adjustment::Ror, shift),
            _ => return extension(value, 0),
        };
        let amount = self
            .ir
            .const_int(shift.rhs)
            .filter(|amount| (1..bits).contains(amount) && !self.is(shift.lhs, Opcode::VSCALE))?;
        extension(shift.lhs, amount)
            .filter(|_| kind == Adjustment::Lsl)
            .or(Some((shift.lhs, kind.by(amount))))
    }

    pub(super) fn second_operand(
        &mut self,
        value: Value,
        can_extend: bool,
    ) -> (Source, Option<i64>) {
        let (value, adjustment) = self.adjustment_of(value, can_extend).unwrap_or((value, None));
        (self.reg(value).into(), adjustment)
    }

    fn select_sum(
        &mut self,
        is_difference: bool,
        width: u8,
        Pair { mut lhs, mut rhs }: Pair,
    ) -> Reg {
        let merit = |value| match self.sole_view(value) {
            _ if self.ir.const_int(value).is_some() => 3,
            View::Mul(_) => 2,
            View::Zext(cast) if self.ir.ty(cast.operand) == Type::I1 => 2,
            _ => u8::from(self.adjustment_of(value, true).is_some()),
        };
        if !is_difference && merit(lhs) > merit(rhs) {
            (lhs, rhs) = (rhs, lhs);
        }
        if let Some(number) = self.ir.const_int(rhs) {
            return self.plus(
                width,
                lhs,
                if is_difference { number.wrapping_neg() } else { number },
            );
        }
        match self.sole_view(rhs) {
            View::Mul(mul)
                if self.cheap_factor(mul.rhs).is_none() && !self.is(mul.lhs, Opcode::VSCALE) =>
            {
                let addend = self.reg_or_zero(lhs);
                self.multiply_add(is_difference, width, mul, addend)
            }
            View::Zext(cast)
                if !is_difference
                    && self.ir.ty(cast.operand) == Type::I1
                    && self.is_in_block(cast.operand) =>
            {
                let (value, condition) = (self.reg(lhs).into(), self.test(cast.operand));
                self.choose(ChooseOp::Csinc, width, value, value, condition.inverse())
            }
            _ => {
                // With an extension, the encoding of the zero register means the stack pointer.
                let (left, right) =
                    (self.reg_or_zero(lhs), self.second_operand(rhs, !self.ir.is_zero(lhs)));
                self.adjusted(
                    if is_difference { ArithmeticOp::Sub } else { ArithmeticOp::Add },
                    width,
                    left,
                    right,
                )
            }
        }
    }

    fn plus(&mut self, width: u8, value: Value, number: i64) -> Reg {
        if let Some(address) = self.constant_address(value, number) {
            return self.make(MakeOp::AddressOf, address);
        }
        let (op, distance) = if number < 0 {
            (ArithmeticOp::Sub, number.wrapping_neg())
        } else {
            (ArithmeticOp::Add, number)
        };
        let value = self.reg(value);
        if is_arithmetic(distance) {
            return self.arithmetic(op, width, value, distance);
        }
        if (0..1 << 24).contains(&distance) && !is_movable(distance, width) && !self.is_in_loop() {
            let partial = self.arithmetic(op, width, value, distance & !0xfff);
            return self.arithmetic(op, width, partial, distance & 0xfff);
        }
        let distance = self.number(if width == 4 { distance & 0xffff_ffff } else { distance });
        self.arithmetic(op, width, value, distance)
    }

    /// A factor of `(2^n + 1) << shift`, as `n` and `shift`; `n` is 0 for a power of two.
    fn cheap_factor(&self, factor: Value) -> Option<(u32, u32)> {
        let factor = self.ir.const_int(factor).filter(|&factor| factor > 1)?;
        let (shift, rest) = (factor.trailing_zeros(), (factor >> factor.trailing_zeros()) - 1);
        (rest == 0 || rest.count_ones() == 1 && shift == 0).then(|| (rest.max(1).ilog2(), shift))
    }

    fn select_mul(&mut self, width: u8, mul: Pair) -> Reg {
        if let Some(count) =
            self.ir.const_int(mul.rhs).and_then(|factor| self.vscale_times(mul.lhs, factor))
        {
            return count;
        }
        let Some((n, shift)) = self.cheap_factor(mul.rhs) else {
            return self.multiply_add(false, width, mul, 0.into());
        };
        let value = self.reg(mul.lhs);
        match n {
            0 => self.arithmetic(ArithmeticOp::Lsl, width, value, i64::from(shift)),
            _ => self.adjusted(
                ArithmeticOp::Add,
                width,
                value.into(),
                (value.into(), Adjustment::Lsl.by(n.into())),
            ),
        }
    }

    fn multiply_add(&mut self, is_difference: bool, width: u8, mul: Pair, addend: Source) -> Reg {
        use FusedOp::*;
        let word = |value| {
            self.extension_of(value)
                .filter(|&(narrow, _)| width == 8 && self.ir.ty(narrow) == Type::I32)
        };
        let small =
            |value| self.ir.const_int(value).is_some_and(|number| (0..1 << 31).contains(&number));
        let (ops, lhs, rhs) = match (word(mul.lhs), word(mul.rhs)) {
            (Some((lhs, is_signed)), right)
                if right.map_or(small(mul.rhs), |right| right.1 == is_signed) =>
            {
                (
                    if is_signed { [Smaddl, Smsubl] } else { [Umaddl, Umsubl] },
                    lhs,
                    right.map_or(mul.rhs, |right| right.0),
                )
            }
            _ => ([Madd, Msub], mul.lhs, mul.rhs),
        };
        let (left, right) = (self.reg(lhs), self.reg(rhs));
        if ops[0] == Madd && !is_difference && addend.number().is_some() {
            return self.arithmetic(ArithmeticOp::Mul, width, left, right);
        }
        self.fused(ops[usize::from(is_difference)], width, left, right, addend)
    }

    fn select_logic(&mut self, opcode: Opcode, ty: Type, Pair { mut lhs, mut rhs }: Pair) -> Reg {
        use ArithmeticOp::*;
        let width = alu_width(ty);
        let [op, complementing] = match opcode {
            Opcode::AND => [And, Bic],
            Opcode::OR => [Orr, Orn],
            _ => [Eor, Eon],
        };
        let complement = |value| self.sole_not(value).filter(|_| ty != Type::I1);
        let merit = |value| {
            if self.ir.const_bits(value).is_some() {
                2
            } else {
                u8::from(complement(value).is_some() || self.adjustment_of(value, false).is_some())
            }
        };
        if merit(lhs) > merit(rhs) {
            (lhs, rhs) = (rhs, lhs);
        }
        let (op, operand) =
            complement(rhs).map_or((op, rhs), |complemented| (complementing, complemented));
        if let Some(result) = self
            .ir
            .const_bits(rhs)
            .and_then(|bits| self.logic_with_constant(op, ty, lhs, rhs, bits as i64))
        {
            return result;
        }
        let (left, right) = (self.reg(lhs).into(), self.second_operand(operand, false));
        self.adjusted(op, width, left, right)
    }

    fn logic_with_constant(
        &mut self,
        op: ArithmeticOp,
        ty: Type,
        value: Value,
        constant: Value,
        number: i64,
    ) -> Option<Reg> {
        let width = alu_width(ty);
        if op == ArithmeticOp::Eor && ty != Type::I1 && self.ir.is_ones(constant) {
            let right = self.second_operand(value, false);
            return Some(self.adjusted(ArithmeticOp::Orn, width, 0.into(), right));
        }
        if let (ArithmeticOp::And, View::Lshr(shift) | View::Ashr(shift)) =
            (op, self.sole_view(value))
            && let Some(position) = self
                .ir
                .const_bits(shift.rhs)
                .filter(|&position| position + u128::from(number.count_ones()) <= ty.bits().into())
            && number > 0
            && number & number.wrapping_add(1) == 0
        {
            let source = self.reg(shift.lhs);
            return Some(self.bit_field(
                BitFieldOp::Ubfx,
                width,
                source,
                position as u32,
                number.count_ones(),
            ));
        }
        // Two instructions beat building the constant, unless others share it or a loop hoists it.
        let is_alone =
            self.ir.use_count(constant) == 1 && !self.is_in_loop() && !is_movable(number, width);
        let steps = match op {
            _ if is_logical(number, width) => vec![number],
            ArithmeticOp::And if is_alone => split_and(number, width)?.to_vec(),
            _ if is_alone => {
                let lowest_run = number & !number.wrapping_add(number & number.wrapping_neg());
                Some(vec![lowest_run, number ^ lowest_run])
                    .filter(|parts| parts.iter().all(|&part| is_logical(part, width)))?
            }
            _ => return None,
        };
        let in_width = |step: i64| if width == 4 { step & 0xffff_ffff } else { step };
        Some(
            steps.into_iter().fold(self.reg(value), |value, step| {
                self.arithmetic(op, width, value, in_width(step))
            }),
        )
    }

    fn shift_count(&mut self, count: Value, bits: u32) -> Reg {
        self.reg(self.bare_count(count, bits))
    }

    fn select_shift(&mut self, opcode: Opcode, ty: Type, shift: Pair) -> Reg {
        let (width, bits, is_signed) = (alu_width(ty), ty.bits(), opcode == Opcode::ASHR);
        let Some(count) = self.ir.const_bits(shift.rhs).map(|count| count as u32 % bits) else {
            let value = if opcode == Opcode::SHL || bits >= 32 {
                self.reg(shift.lhs)
            } else {
                self.extended(shift.lhs, is_signed, 4)
            };
            let (op, count) = (
                if opcode == Opcode::SHL {
                    ArithmeticOp::Lsl
                } else if is_signed {
                    ArithmeticOp::Asr
                } else {
                    ArithmeticOp::Lsr
                },
                self.shift_count(shift.rhs, bits.max(32)),
            );
            return self.arithmetic(op, width, value, count);
        };
        if let Some(lanes) =
            (opcode == Opcode::SHL).then(|| self.vscale_times(shift.lhs, 1 << count)).flatten()
        {
            return lanes;
        }
        let (op, source, position, length) = match (opcode, self.sole_view(shift.lhs)) {
            (Opcode::SHL, _) if let Some((narrow, is_signed)) = self.extension_of(shift.lhs) => (
                if is_signed { BitFieldOp::Sbfiz } else { BitFieldOp::Ubfiz },
                narrow,
                count,
                self.ir.ty(narrow).bits().min(bits - count),
            ),
            (Opcode::SHL, View::And(and))
                if let Some(mask) = self
                    .ir
                    .const_bits(and.rhs)
                    .filter(|&mask| mask > 0 && mask & (mask + 1) == 0) =>
            {
                (BitFieldOp::Ubfiz, and.lhs, count, mask.count_ones().min(bits - count))
            }
            (Opcode::SHL, _) => (BitFieldOp::Ubfiz, shift.lhs, count, bits - count),
            (_, view) => {
                let raised = if let View::Shl(inner) = view {
                    self.ir
                        .const_bits(inner.rhs)
                        .filter(|&up| up <= count.into())
                        .map(|up| (inner.lhs, up as u32))
                } else {
                    None
                };
                let (source, up) = raised.unwrap_or((shift.lhs, 0));
                (
                    if is_signed { BitFieldOp::Sbfx } else { BitFieldOp::Ubfx },
                    source,
                    count - up,
                    bits - count,
                )
            }
        };
        let source = self.reg(source);
        match op {
            BitFieldOp::Ubfiz if position + length == 8 * u32::from(width) => {
                self.arithmetic(ArithmeticOp::Lsl, width, source, i64::from(position))
            }
            _ => self.bit_field(op, width, source, position, length),
        }
    }

    fn select_choice(&mut self, width: u8, select: Select) -> Reg {
        let func = self.ir;
        // The operation that gives `value` from something simpler.
        let form = |value| match (func.const_bits(value), self.sole_view(value)) {
            (Some(1), _) => (ChooseOp::Csinc, None),
            (Some(_), _) if func.is_ones(value) && func.ty(value).bits() >= 32 => {
                (ChooseOp::Csinv, None)
            }
            (_, View::Add(add)) if func.const_int(add.rhs) == Some(1) => {
                (ChooseOp::Csinc, Some(add.lhs))
            }
            (_, View::Xor(xor)) if func.is_ones(xor.rhs) => (ChooseOp::Csinv, Some(xor.lhs)),
            (_, View::Sub(sub)) if func.is_zero(sub.lhs) => (ChooseOp::Csneg, Some(sub.rhs)),
            _ => (ChooseOp::Csel, Some(value)),
        };
        let is_swapped = form(select.if_false).0 == ChooseOp::Csel;
        let (plain, (op, changed)) = if is_swapped {
            (select.if_false, form(select.if_true))
        } else {
            (select.if_true, form(select.if_false))
        };
        let (plain, changed) = (
            self.reg_or_zero(plain),
            changed.map_or(0.into(), |changed| self.reg_or_zero(changed)),
        );
        let condition = self.test(select.condition);
        self.choose(
            op,
            width,
            plain,
            changed,
            if is_swapped { condition.inverse() } else { condition },
        )
    }

    /// An integer, sign-extended to `width` bytes or zero-extended to all 8.
    pub(super) fn extended(&mut self, value: Value, is_signed: bool, width: u8) -> Reg {
        let ty = self.ir.ty(value);
        if let Some(bits) = self.ir.const_bits(value) {
            let number = if is_signed { sign_extend(bits, ty.bits()) as i64 } else { bits as i64 };
            return self.number(if width == 4 { number & 0xffff_ffff } else { number });
        }
        if ty.bits() >= 8 * u32::from(width)
            || !is_signed && is_zero_extended(self.ir, value, clears_upper_half)
        {
            return self.reg(value);
        }

        if let Some(load) = self.foldable_load(value).filter(|_| is_signed && ty != Type::I1) {
            let address = self.address(load.address, ty.bytes());
            let result = self.load_as(
                if width == 8 { LoadOp::Ldrs } else { LoadOp::LdrsWord },
                ty.bytes() as u8,
                Type::I64,
                address,
            );
            self.annotate_object(load.address, load.access);
            return result;
        }
        if is_signed && matches!(self.sole_view(value), View::Icmp(_) | View::Fcmp(_)) {
            let condition = self.test(value);
            return self.choose(ChooseOp::Csinv, width, 0.into(), 0.into(), condition.inverse());
        }
        let source = self.reg(value);
        match (is_signed, ty) {
            (true, _) => self.bit_field(BitFieldOp::Sbfx, width, source, 0, ty.bits()),
            (false, Type::I32) => self.compute(ComputeOp::Mov, ty, source),
            (false, _) => self.arithmetic(ArithmeticOp::And, 4, source, (1 << ty.bits()) - 1),
        }
    }

    /// Emits an operation that checks for overflow, and gives the condition under which it did.
    pub(super) fn select_checked(&mut self, inst: Inst, defines_result: bool) -> Condition {
        let (value, operands) = (self.ir.result(inst), self.ir.operands(inst));
        let opcode = self.ir.opcode(inst);
        let is_sum = matches!(opcode, Opcode::SADD_OVERFLOW | Opcode::UADD_OVERFLOW);
        let op = if is_sum { ArithmeticOp::Adds } else { ArithmeticOp::Subs };
        let number = self.ir.const_int(operands[1]).filter(|&number| is_arithmetic(number));
        let (left, right) = (
            self.reg(operands[0]),
            number.map_or_else(|| self.reg(operands[1]).into(), Source::from),
        );
        let result = self.arithmetic(op, alu_width(self.ir.ty(value)), left, right);
        if defines_result {
            self.define(value, result);
        }
        Condition::of_overflow(opcode)
    }
}
