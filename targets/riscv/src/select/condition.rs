//! Conditions: comparisons, branches and selects. There are no flags, so a branch compares two registers.

use passel_riscv_opcodes::*;
use passel_sdk::codegen::compare::fit_comparison;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{IntCompare, Select};
use passel_sdk::ir::{IntCC, Opcode, Type, Value, ValueDef, View};
use passel_sdk::mir::{Reg, Source};

use super::Riscv;
use super::extension::{Fill, SIGN, ZERO};
use crate::features::ZICOND;

use {ArithmeticOp::*, ImmediateOp::*};

/// A comparison of whole registers. The right side may be any number.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub cc: IntCC,
    pub left: Reg,
    pub right: Source,
    /// Whether it tests a register that holds 0 or 1 for zero.
    pub is_flag: bool,
}

impl Test {
    pub fn of_flag(flag: Reg) -> Self {
        Self { cc: IntCC::Ne, left: flag, right: 0.into(), is_flag: true }
    }

    pub fn against_zero(cc: IntCC, left: Reg) -> Self {
        Self { cc, left, right: 0.into(), is_flag: false }
    }

    pub fn inverse(self) -> Self {
        Self { cc: self.cc.inverse(), ..self }
    }
}

impl Riscv<'_> {
    pub(super) fn select_branch(&mut self, value: Value) {
        let test = self.test(value);
        let (condition, left, right) = self.branch_operands(test);
        self.emit(Branch { op: BranchOp::Compare, width: 0, condition, left, right });
    }

    fn branch_operands(
        &mut self,
        Test { cc, left, right, .. }: Test,
    ) -> (Condition, Source, Source) {
        let (cc, right) = match (cc, right.number()) {
            (IntCC::Slt, Some(1)) => (IntCC::Sle, 0.into()),
            (IntCC::Sge, Some(1)) => (IntCC::Sgt, 0.into()),
            (IntCC::Sgt, Some(-1)) => (IntCC::Sge, 0.into()),
            (IntCC::Sle, Some(-1)) => (IntCC::Slt, 0.into()),
            (_, Some(number))
                if let Some((cc, next)) = self
                    .with_next_number(cc, number)
                    .filter(|&(_, next)| low_part(next) == 0 && !fits_immediate(number)) =>
            {
                (cc, self.number(next).into())
            }
            (_, Some(number)) => (cc, self.number_or_zero(number)),
            _ => (cc, right),
        };
        (Condition(cc), left.into(), right)
    }

    /// The same comparison against the neighbouring number, unless that would wrap round.
    fn with_next_number(&self, cc: IntCC, number: i64) -> Option<(IntCC, i64)> {
        let (other, stepped) = fit_comparison(cc, number, |other| other != number)?;
        let next = self.wrapped(stepped);
        let rises = if cc.is_signed() { next > number } else { next as u64 > number as u64 };
        (rises == (stepped == number.wrapping_add(1))).then_some((other, next))
    }

    /// The comparison under which an `i1` is true.
    pub(super) fn test(&mut self, value: Value) -> Test {
        let is_repeated = match self.ir.view_of(value) {
            View::Icmp(_) => self.is_worth_evaluating(value),
            _ => self.is_in_block(value),
        };
        let evaluated = is_repeated.then(|| self.evaluate(value)).flatten();
        evaluated.unwrap_or_else(|| Test::of_flag(self.reg(value)))
    }

    fn evaluate(&mut self, value: Value) -> Option<Test> {
        Some(match self.ir.view_of(value) {
            View::Icmp(compare) => self.compare_integers(compare),
            View::Fcmp(compare) => self.compare_floats(compare),
            View::MaskAny(mask) => self.has_active_lane(mask.operand),
            View::MaskAll(mask) => self.has_inactive_lane(mask.operand).inverse(),
            View::Xor(xor) if self.ir.is_ones(xor.rhs) && !self.is(xor.lhs, Opcode::XOR) => {
                self.test(xor.lhs).inverse()
            }
            _ => return None,
        })
    }

    pub(super) fn select_flag(&mut self, value: Value) -> Option<Reg> {
        if let Some(bit) = self.extracted_bit(value) {
            return Some(bit);
        }
        let test = self.evaluate(value)?;
        Some(self.set(test))
    }

    /// An operand of a comparison.
    pub(super) fn compared(&mut self, value: Value, fill: Fill) -> Source {
        if self.ir.is_zero(value) { 0.into() } else { self.extended(value, fill).into() }
    }

    fn compare_integers(&mut self, IntCompare { mut cc, mut lhs, mut rhs }: IntCompare) -> Test {
        let (func, ty) = (self.ir, self.ir.ty(lhs));
        if func.const_bits(lhs).is_some() {
            (cc, lhs, rhs) = (cc.swapped(), rhs, lhs);
        }
        if cc.is_equality()
            && func.is_zero(rhs)
            && let Some(test) = self.test_bits(lhs)
        {
            return if cc == IntCC::Ne { test } else { test.inverse() };
        }
        // Either extension keeps equality and the unsigned order.
        let cost = |fill| {
            let operands = [lhs, rhs].into_iter().filter(|&value| func.const_bits(value).is_none());
            // What comes from before a loop is extended there.
            let each = |value| if self.is_colder(value) && self.is_in_loop() { 1 } else { 4 };
            operands.filter(|&value| !self.is_filled(value, fill)).map(each).sum::<u32>()
        };
        let [usual, other] = if ty.bits() >= 32 { [SIGN, ZERO] } else { [ZERO, SIGN] };
        let fill = match cost(usual) {
            _ if cc.is_signed() => SIGN,
            usual_cost if usual_cost > 0 && cost(other) < usual_cost => other,
            _ => usual,
        };
        let left = self.extended(lhs, fill);
        let right = self
            .filled_number(rhs, fill)
            .map_or_else(|| self.extended(rhs, fill).into(), Source::from);
        Test { cc, left, right, is_flag: false }
    }

    /// Whether `value` is nonzero, if it masks bits that one shift can single out.
    fn test_bits(&mut self, value: Value) -> Option<Test> {
        let View::And(and) = self.sole_view(value) else { return None };
        let (bits, ty) = (self.machine.bits(), self.ir.ty(value));
        let mask = self
            .ir
            .const_bits(and.rhs)
            .filter(|_| !self.held(and.rhs).is_some_and(fits_immediate))? as u64;
        let (lowest, past) = (mask.trailing_zeros(), 64 - mask.leading_zeros());
        let is_run = mask.count_ones() == past - lowest;
        if !is_run || lowest > 0 && past - lowest > 1 && (past != ty.bits() || past < 32) {
            return None;
        }
        let source = self.reg(and.lhs);
        Some(match past - lowest {
            1 => Test::against_zero(IntCC::Slt, self.with(Slli, source, bits - past)),
            _ if lowest == 0 => Test::against_zero(IntCC::Ne, self.with(Slli, source, bits - past)),
            _ => Test::against_zero(
                IntCC::Ne,
                self.immediate(Srli, self.alu_width(ty), source, lowest.into()),
            ),
        })
    }

    /// A register that is zero just when the two sides are equal.
    fn difference(&mut self, Test { left, right, .. }: Test) -> Reg {
        match right.number() {
            Some(0) => left,
            Some(number) if fits_immediate(number) => self.with(Xori, left, number),
            Some(number) => {
                let right = self.number(number);
                self.whole(Xor, left, right)
            }
            None => self.whole(Xor, left, right),
        }
    }

    /// The outcome as 0 or 1, and whether that is the opposite of it.
    fn set_either(&mut self, test: Test) -> (Reg, bool) {
        let Test { mut cc, left, mut right, is_flag } = test;
        if is_flag {
            return (left, cc == IntCC::Eq);
        } else if cc.is_equality() {
            let difference = self.difference(test);
            return (
                if cc == IntCC::Eq {
                    self.with(Sltiu, difference, 1)
                } else {
                    self.whole(Sltu, 0, difference)
                },
                false,
            );
        }
        let strict = right
            .number()
            .filter(|_| cc.holds_when_equal())
            .and_then(|number| self.with_next_number(cc, number));
        if let Some((other, next)) = strict {
            (cc, right) = (other, next.into());
        }
        let is_inverted = cc.holds_when_equal();
        let is_less = if is_inverted { cc.inverse() } else { cc }.signed() == IntCC::Slt;
        let (by_register, by_number) = if cc.is_signed() { (Slt, Slti) } else { (Sltu, Sltiu) };
        let right = match right.number() {
            Some(number) if is_less && fits_immediate(number) => {
                return (self.with(by_number, left, number), is_inverted);
            }
            Some(number) => self.number_or_zero(number),
            None => right,
        };
        (
            if is_less {
                self.whole(by_register, left, right)
            } else {
                self.whole(by_register, right, left)
            },
            is_inverted,
        )
    }

    pub(super) fn set(&mut self, test: Test) -> Reg {
        let (flag, is_inverted) = self.set_either(test);
        if is_inverted { self.with(Xori, flag, 1) } else { flag }
    }

    pub(super) fn select_choice(&mut self, ty: Type, select: Select) -> Reg {
        let (func, mut test) = (self.ir, self.test(select.condition));
        if self.machine.has(ZICOND) && !ty.is_float() {
            let (condition, is_inverted) = match test.cc.is_equality() {
                true => (self.difference(test), test.cc == IntCC::Eq),
                false => self.set_either(test),
            };
            let ops = if is_inverted { [CzeroNez, CzeroEqz] } else { [CzeroEqz, CzeroNez] };
            let mut arm = |value: Value, op| {
                let value = (!func.is_zero(value)).then(|| self.reg(value))?;
                Some(self.whole(op, value, condition))
            };
            return match [arm(select.if_true, ops[0]), arm(select.if_false, ops[1])] {
                [Some(first), Some(second)] => self.whole(Or, first, second),
                [first, second] => first.or(second).unwrap_or_else(|| self.number(0)),
            };
        }
        // The kept value gives up its register, which suits one that the result is about to replace.
        let merit = |value| match func.def(value) {
            ValueDef::Param(..) => 2 + u8::from(func.use_count(value) <= 2),
            ValueDef::Result(..) => 1 + u8::from(func.use_count(value) == 1),
            _ => 0,
        };
        let (mut kept, mut other) = (select.if_true, select.if_false);
        if merit(other) > merit(kept) {
            (kept, other, test) = (other, kept, test.inverse());
        }
        let small = self.held(other).filter(|&number| !ty.is_float() && fits_immediate(number));
        let (kept, other) =
            (self.reg(kept), small.map_or_else(|| self.reg(other).into(), Source::from));
        self.choose(ty, test, kept, other)
    }

    /// `kept` if the test holds, and otherwise `other`.
    pub(super) fn choose(&mut self, ty: Type, test: Test, kept: Reg, other: Source) -> Reg {
        let op = match other {
            _ if ty.is_float() => ChooseOp::ChooseFloat,
            Source::Reg(_) => ChooseOp::ChooseRegister,
            _ => ChooseOp::ChooseNumber,
        };
        let ((condition, left, right), result) = (self.branch_operands(test), self.temporary(ty));
        self.emit(Choose {
            op,
            width: ty.bytes() as u8,
            result,
            kept,
            other,
            condition,
            left,
            right,
        });
        result
    }
}
