//! Scalar integer arithmetic and shifts.

use passel_riscv_opcodes::*;
use passel_sdk::analysis::KnownBits;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::Binary as Pair;
use passel_sdk::ir::{Inst, Opcode, Type, Value, View};
use passel_sdk::mir::{Reg, Source};

use super::Riscv;
use super::extension::{ANY, SIGN, ZERO};
use crate::features::ZBA;

use {ArithmeticOp::*, ImmediateOp::*};

impl Riscv<'_> {
    pub(super) fn select_integer(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (width, opcode) = (self.alu_width(ty), self.ir.opcode(inst));
        Some(match self.ir.view(inst) {
            View::Add(add) => self.select_sum(width, add),
            View::PtrAdd(add) => self.select_sum(width, Pair { lhs: add.base, rhs: add.offset }),
            View::Sub(sub) => self.select_difference(width, sub),
            View::Mul(mul) => self.select_product(width, mul),
            View::Shl(shift) | View::Lshr(shift) | View::Ashr(shift) => {
                self.select_shift(opcode, ty, shift)
            }
            View::Smulh(mul) | View::Umulh(mul) => {
                self.high_product(opcode == Opcode::SMULH, width, mul)
            }
            View::Sdiv(div) => self.binary(Div, width, div),
            View::Udiv(div) => self.binary(Divu, width, div),
            View::Srem(div) => self.binary(Rem, width, div),
            View::Urem(div) => self.binary(Remu, width, div),
            View::Zext(cast) => self.extended(cast.operand, ZERO),
            View::Sext(cast) => self.extended(cast.operand, SIGN),
            View::Trunc(cast) => self.select_truncation(self.ir.result(inst), cast.operand),
            View::Vscale(_) => self.vscale_shifted(0),
            _ => return self.select_bits(inst, ty).or_else(|| self.select_stack_value(inst)),
        })
    }

    pub(super) fn binary(&mut self, op: ArithmeticOp, width: u8, pair: Pair) -> Reg {
        let (left, right) = (self.reg_or_zero(pair.lhs), self.reg_or_zero(pair.rhs));
        self.arithmetic(op, width, left, right)
    }

    fn select_truncation(&mut self, result: Value, wide: Value) -> Reg {
        let ty = self.ir.ty(result);
        let must_extend =
            self.fill(result) & !self.extensions.kept_by_truncation(self.ir, wide, ty) & SIGN != 0;
        match self.sole_view(wide) {
            _ if ty == Type::I1 => {
                let source = self.reg(wide);
                self.with(Andi, source, 1)
            }
            _ if !must_extend || ty != Type::I32 => self.reg(wide),
            View::Add(add) => self.select_sum(4, add),
            View::Sub(sub) => self.select_difference(4, sub),
            View::Mul(mul) => self.binary(Mul, 4, mul),
            View::Lshr(shift) if self.held(shift.rhs) == Some(32) => {
                let source = self.reg(shift.lhs);
                self.with(Srai, source, 32)
            }
            _ => {
                let source = self.reg(wide);
                self.extend(source, 32, SIGN)
            }
        }
    }

    /// The word that `value` zero-extends, if that would take an instruction.
    fn unsigned_word(&self, value: Value) -> Option<Value> {
        let View::Zext(cast) = self.ir.view_of(value) else { return None };
        let is_word = self.ir.ty(cast.operand) == Type::I32;
        (is_word && !self.is_colder(value) && !self.is_filled(cast.operand, ZERO))
            .then_some(cast.operand)
    }

    /// `x` and `n`, if `value` is `x << n` and the root could do that shift as part of an addition.
    fn scaled(&self, value: Value) -> Option<(Value, u32)> {
        let View::Shl(shift) = self.ir.view_of(value) else { return None };
        let count = self.held(shift.rhs).filter(|count| (1..=3).contains(count))?;
        (self.machine.has(ZBA) && !self.is(shift.lhs, Opcode::VSCALE) && !self.is_colder(value))
            .then_some((shift.lhs, count as u32))
    }

    /// `base + (index << count)` on whole registers, for a count of at most 3.
    pub(super) fn add_scaled(&mut self, base: impl Into<Source>, index: Value, count: u32) -> Reg {
        let has_zba = self.machine.has(ZBA);
        let (op, index) = match self.unsigned_word(index).filter(|_| has_zba) {
            Some(word) => ([AddUw, Sh1addUw, Sh2addUw, Sh3addUw][count as usize], self.reg(word)),
            None if has_zba => ([Add, Sh1add, Sh2add, Sh3add][count as usize], self.reg(index)),
            None => (Add, self.shift_left(index, count)),
        };
        self.whole(op, index, base)
    }

    fn select_sum(&mut self, width: u8, Pair { mut lhs, mut rhs }: Pair) -> Reg {
        let merit = |value| match self.ir.const_bits(value) {
            Some(_) => 3,
            None if self.scaled(value).is_some() => 2,
            None => u8::from(self.unsigned_word(value).is_some()),
        };
        if merit(lhs) > merit(rhs) {
            (lhs, rhs) = (rhs, lhs);
        }
        if let Some(number) = self.ir.const_int(rhs) {
            return self.plus(width, lhs, number);
        } else if width < self.machine.word {
            return self.binary(Add, width, Pair { lhs, rhs });
        }
        let base = self.reg(lhs);
        self.add_value(base, rhs)
    }

    pub(super) fn add_value(&mut self, base: Reg, value: Value) -> Reg {
        match self.scaled(value) {
            Some((index, count)) => self.add_scaled(base, index, count),
            None if self.machine.has(ZBA) => self.add_scaled(base, value, 0),
            None => {
                let addend = self.reg(value);
                self.whole(Add, base, addend)
            }
        }
    }

    fn select_difference(&mut self, width: u8, sub: Pair) -> Reg {
        match self.ir.const_int(sub.rhs) {
            Some(number) => self.plus(width, sub.lhs, number.wrapping_neg()),
            None => self.binary(Sub, width, sub),
        }
    }

    pub(super) fn plus(&mut self, width: u8, value: Value, number: i64) -> Reg {
        if let Some(address) = self.direct_address(value, number) {
            return self.make(MakeOp::AddressOf, address);
        }
        let source = self.reg(value);
        if fits_immediate(number) {
            return self.immediate(Addi, width, source, number);
        } else if (-4096..4095).contains(&number) {
            let partial = self.with(Addi, source, number / 2);
            return self.immediate(Addi, width, partial, number - number / 2);
        }
        let number = self.number(if width == 4 { (number as i32).into() } else { number });
        self.arithmetic(Add, width, source, number)
    }

    fn select_product(&mut self, width: u8, mul: Pair) -> Reg {
        let Some(factor) =
            self.ir.const_int(mul.rhs).filter(|&factor| factor > 1).map(|factor| factor as u64)
        else {
            return self.binary(Mul, width, mul);
        };
        let (twos, odd) = (factor.trailing_zeros(), factor >> factor.trailing_zeros());
        let has_scaled_add =
            matches!(odd, 3 | 5 | 9) && width == self.machine.word && self.machine.has(ZBA);
        let value = self.reg(mul.lhs);
        let (op, power) = match () {
            () if odd == 1 => return self.immediate(Slli, width, value, twos.into()),
            () if has_scaled_add => {
                let product = self.add_scaled(value, mul.lhs, odd.ilog2());
                return self.with(Slli, product, twos);
            }
            () if (factor - 1).is_power_of_two() => (Add, factor - 1),
            () if (factor + 1).is_power_of_two() => (Sub, factor + 1),
            () => return self.binary(Mul, width, mul),
        };
        let shifted = self.with(Slli, value, power.ilog2());
        self.arithmetic(op, width, shifted, value)
    }

    fn high_product(&mut self, is_signed: bool, width: u8, mul: Pair) -> Reg {
        if width == self.machine.word {
            return self.binary(if is_signed { Mulh } else { Mulhu }, width, mul);
        }
        let [left, right] = [mul.lhs, mul.rhs]
            .map(|value| self.extended(value, if is_signed { SIGN } else { ZERO }));
        let product = self.whole(Mul, left, right);
        self.with(Srai, product, 32)
    }

    /// The source, the position and the length, if `value` is a field of another value that only the
    /// root needs, extended with zeros.
    fn field(&self, value: Value) -> Option<(Value, u32, u32)> {
        let func = self.ir;
        let (whole, length) = match self.sole_view(value) {
            View::Zext(cast) if let Some(field) = self.field(cast.operand) => return Some(field),
            View::Zext(cast) if !self.is_filled(cast.operand, ZERO) => {
                match self.sole_view(cast.operand) {
                    View::Trunc(narrowed) => (narrowed.operand, func.ty(cast.operand).bits()),
                    _ => (cast.operand, func.ty(cast.operand).bits()),
                }
            }
            View::And(and) => {
                let mask =
                    func.const_bits(and.rhs).filter(|&mask| mask > 0 && mask & (mask + 1) == 0)?;
                (and.lhs, mask.count_ones())
            }
            _ => return self.unsigned_word(value).map(|word| (word, 0, 32)),
        };
        let shifted = match self.sole_view(whole) {
            View::Lshr(shift) | View::Ashr(shift) => (func.const_bits(shift.rhs))
                .filter(|&position| position + u128::from(length) <= func.ty(whole).bits().into())
                .map(|position| (shift.lhs, position as u32, length)),
            _ => None,
        };
        shifted.filter(|_| length < 11).or(Some((whole, 0, length)))
    }

    /// `value << count` on a whole register. Picking a field out first may be part of it.
    fn shift_left(&mut self, value: Value, count: u32) -> Reg {
        let bits = self.machine.bits();
        let is_usable = |&(_, position, length): &(Value, u32, u32)| {
            position == 0 || length + count < 12 && position >= count
        };
        let (value, position, length) = match self.sole_view(value) {
            _ if self.is(value, Opcode::VSCALE) => return self.vscale_shifted(count),
            View::Zext(cast) | View::Sext(cast)
                if self.ir.ty(cast.operand).bits() + count >= bits =>
            {
                (cast.operand, 0, bits)
            }
            _ => self.field(value).filter(is_usable).unwrap_or((value, 0, bits)),
        };
        let source = self.reg(value);
        match length {
            _ if position > 0 => {
                let lowered = self.with(Srli, source, position - count);
                self.with(Andi, lowered, ((1 << length) - 1) << count)
            }
            _ if length + count >= bits => self.with(Slli, source, count),
            32 if self.machine.has(ZBA) => self.with(SlliUw, source, count),
            _ => self.shift_twice(source, bits - length, bits - length - count, ZERO),
        }
    }

    pub(super) fn shift_count(&mut self, count: Value, width: u8) -> Reg {
        self.reg(self.bare_count(count, 8 * u32::from(width)))
    }

    fn select_shift(&mut self, opcode: Opcode, ty: Type, shift: Pair) -> Reg {
        let (width, bits) = (self.alu_width(ty), ty.bits());
        let (by_register, by_number, fill) = match opcode {
            Opcode::SHL => (Sll, Slli, ZERO),
            Opcode::LSHR => (Srl, Srli, ZERO),
            _ => (Sra, Srai, SIGN),
        };
        let is_partial = bits < 32 && opcode != Opcode::SHL;
        let Some(count) =
            self.ir.const_bits(shift.rhs).map(|count| (count % u128::from(bits)) as u32)
        else {
            if let Some(bit) = self.single_bit(opcode, ty, shift) {
                return bit;
            }
            let value =
                if is_partial { self.extended(shift.lhs, fill) } else { self.reg(shift.lhs) };
            let count = self.shift_count(shift.rhs, width);
            return self.arithmetic(by_register, width, value, count);
        };
        if opcode == Opcode::SHL && width == self.machine.word {
            return self.shift_left(shift.lhs, count);
        }
        let source = self.reg(shift.lhs);
        if is_partial && !self.is_filled(shift.lhs, fill) {
            let spare = self.machine.bits() - bits;
            return self.shift_twice(source, spare, spare + count, fill);
        }
        // Only the whole-register shifts have compressed forms.
        let is_whole = if opcode == Opcode::SHL {
            let stays_positive = || KnownBits::of(self.ir, shift.lhs).possible() << count < 1 << 31;
            self.fill(shift.lhs) != ANY && stays_positive()
        } else {
            count > 0 && self.fill(shift.lhs) & fill != 0
        };
        self.immediate(
            by_number,
            if is_whole { self.machine.word } else { width },
            source,
            count.into(),
        )
    }
}
