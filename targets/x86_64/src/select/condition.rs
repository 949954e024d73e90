//! Puts conditions in the flags.
//!
//! The flags do not survive most instructions, so a user gets all its other operands into registers
//! first, then tests, then reads the flags at once.

use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{FloatCompare, IntCompare};
use passel_sdk::ir::{
    Attributes, Flags, FloatCC, Inst, IntCC, Opcode, Type, Value, ValueDef, View,
};
use passel_sdk::mir::{Reg, Source};
use passel_x86_64_opcodes::*;

use super::{X86, alu_width, exact_width};

impl X86<'_> {
    /// Sets the flags from an `i1`, and gives the condition under which it is true.
    pub(super) fn test(&mut self, value: Value) -> Condition {
        if let Some(condition) =
            self.is_worth_evaluating(value).then(|| self.evaluate(value)).flatten()
        {
            return condition;
        }
        match self.sole_view(value) {
            View::And(and) if !self.ir.is_constant(and.rhs) => {
                let (left, right) = (self.reg(and.lhs), self.reg(and.rhs));
                self.compare(CompareOp::Test, 1, left, right);
            }
            _ => {
                let reg = self.reg(value);
                self.compare(CompareOp::Test, 1, reg, reg);
            }
        }
        Condition::NotEqual
    }

    /// Like [`X86::test`], for a user that can make only one test of the flags.
    pub(super) fn test_once(&mut self, value: Value) -> Condition {
        match self.test(value) {
            double @ (Condition::OrderedEqual | Condition::UnorderedOrNotEqual) => {
                let reg = self.set(double);
                self.compare(CompareOp::Test, 1, reg, reg);
                Condition::NotEqual
            }
            single => single,
        }
    }

    /// Computes `value` into the flags, if its instruction is one that can be.
    pub(super) fn evaluate(&mut self, value: Value) -> Option<Condition> {
        let func = self.ir;
        let inst = func.def_inst(value)?;
        Some(match func.view(inst) {
            View::Icmp(compare) => self.compare_integers(compare),
            View::Fcmp(compare) => {
                self.compare_floats(compare, func.flags(inst).contains(Flags::FAST))
            }
            View::MaskAny(any) => self.test_mask(any.operand, false),
            View::MaskAll(all) => self.test_mask(all.operand, true),
            View::Xor(xor) if func.is_ones(xor.rhs) && !self.is(xor.lhs, Opcode::XOR) => {
                self.test(xor.lhs).inverse()
            }
            View::Trunc(cast) => {
                let source = self.reg(cast.operand);
                self.compare(CompareOp::Test, 1, source, 1);
                Condition::NotEqual
            }
            _ => self.select_checked(inst, self.repeatable_check(value)?),
        })
    }

    /// Defines the second result of `inst` from the flags, if anyone needs it.
    pub(super) fn define_flag(&mut self, inst: Inst, condition: Condition) {
        if let Some(flag) = self.ir.results(inst).nth(1).filter(|&flag| self.is_needed(flag)) {
            let reg = self.set(condition);
            self.define(flag, reg);
        }
    }

    /// An `i1` from the flags.
    pub(super) fn set(&mut self, condition: Condition) -> Reg {
        let (op, first, second) = match condition {
            Condition::OrderedEqual => (AluOp::And, Condition::Equal, Condition::NoParity),
            Condition::UnorderedOrNotEqual => (AluOp::Or, Condition::NotEqual, Condition::Parity),
            _ => {
                let result = self.general();
                self.put(Set { op: SetOp::Setcc, width: 1, result, condition });
                return result;
            }
        };
        let (first, second) = (self.set(first), self.set(second));
        self.alu(op, 1, first, second)
    }

    pub(super) fn compare(
        &mut self,
        op: CompareOp,
        width: u8,
        left: impl Into<Source>,
        right: impl Into<Source>,
    ) {
        self.put(Compare { op, width, left: left.into(), right: right.into() });
    }

    pub(super) fn can_put_in_carry(&self, value: Value) -> bool {
        let func = self.ir;
        let ValueDef::Result(inst, position) = func.def(value) else { return false };
        self.is_in_block(value)
            && match func.view(inst) {
                View::UaddOverflow(_) | View::UsubOverflow(_) => position == 1,
                View::Icmp(compare) => match compare.cc {
                    IntCC::Ult => true,
                    IntCC::Ugt => !func.is_constant(compare.rhs),
                    IntCC::Eq => func.is_zero(compare.rhs) && !self.is(compare.lhs, Opcode::AND),
                    _ => false,
                },
                _ => false,
            }
    }

    pub(super) fn put_in_carry(&mut self, value: Value) {
        let View::Icmp(IntCompare { cc, lhs, rhs }) = self.ir.view_of(value) else {
            self.evaluate(value);
            return;
        };
        let (lhs, rhs) = if cc == IntCC::Ugt { (rhs, lhs) } else { (lhs, rhs) };
        let (left, right) = if cc == IntCC::Eq {
            (self.reg_or_memory(lhs), 1.into())
        } else {
            self.compared(lhs, rhs)
        };
        self.compare(CompareOp::Cmp, exact_width(self.ir.ty(lhs)), left, right);
    }

    /// The operands of a `cmp`, at most one of them in memory.
    fn compared(&mut self, lhs: Value, rhs: Value) -> (Source, Source) {
        match self.immediate(rhs) {
            // A 16-bit immediate stalls Intel's decoders, but its short form does not.
            Some(number) => (self.reg_or_memory(lhs), number.into()),
            None if self.foldable_load(rhs).is_some() => {
                (self.reg(lhs).into(), self.reg_or_memory(rhs))
            }
            None => {
                let right = self.reg(rhs);
                (self.reg_or_memory(lhs), right.into())
            }
        }
    }

    fn compare_integers(
        &mut self,
        IntCompare { mut cc, mut lhs, mut rhs }: IntCompare,
    ) -> Condition {
        let func = self.ir;
        if func.const_bits(lhs).is_some() {
            (cc, lhs, rhs) = (cc.swapped(), rhs, lhs);
        }
        let width = exact_width(func.ty(lhs));
        let against_zero = match (cc, func.const_int(rhs)) {
            (IntCC::Slt, Some(0)) | (IntCC::Sle, Some(-1)) => Some(Condition::Sign),
            (IntCC::Sge, Some(0)) | (IntCC::Sgt, Some(-1)) => Some(Condition::NoSign),
            (_, Some(0)) => Some(cc.into()),
            _ => None,
        };
        let Some(condition) = against_zero else {
            let (left, right) = self.compared(lhs, rhs);
            self.compare(CompareOp::Cmp, width, left, right);
            return cc.into();
        };
        if let (View::And(and), true) = (self.sole_view(lhs), cc.is_equality()) {
            let has_common_bits = self.test_bits(and.lhs, and.rhs);
            return if cc == IntCC::Ne { has_common_bits } else { has_common_bits.inverse() };
        }
        match self.reg_or_memory(lhs) {
            Source::Reg(reg) => self.compare(CompareOp::Test, width, reg, reg),
            memory => self.compare(CompareOp::Cmp, width, memory, 0),
        }
        condition
    }

    /// Gives the condition under which two integers have a bit in common.
    fn test_bits(&mut self, lhs: Value, rhs: Value) -> Condition {
        let (func, (lhs, rhs)) = (self.ir, self.commuted(lhs, rhs));
        let ty = func.ty(lhs);
        let is_one = |value| func.const_int(value) == Some(1);
        let single_bit = match (self.sole_view(lhs), self.sole_view(rhs)) {
            (View::Shl(shl), _) if is_one(shl.lhs) => Some((rhs, shl.rhs)),
            (_, View::Shl(shl)) if is_one(shl.lhs) => Some((lhs, shl.rhs)),
            (View::Lshr(shift) | View::Ashr(shift), _) if is_one(rhs) => {
                Some((shift.lhs, shift.rhs))
            }
            _ => None,
        };
        if let Some((bits, position)) = single_bit {
            let bits = self.reg(bits);
            let position: Source = match self.immediate(position) {
                Some(number) => (number & 63).into(),
                None => self.shift_count(position, ty.bits().max(32)).into(),
            };
            self.put(TestBit { op: TestBitOp::Bt, width: alu_width(ty), bits, position });
            return Condition::Below;
        }
        match func.const_bits(rhs) {
            Some(mask) if mask <= 0xff => {
                // A narrower read of the bytes that were stored is still forwarded from the store.
                let left = self.reg_or_memory(lhs);
                self.compare(CompareOp::Test, 1, left, i64::from(mask as i8));
            }
            Some(mask) if mask <= u32::MAX.into() => {
                let left = self.alu_reg_or_memory(lhs);
                self.compare(CompareOp::Test, 4, left, i64::from(mask as i32));
            }
            Some(mask) if mask.is_power_of_two() => {
                let (bits, position) = (self.reg(lhs), i64::from(mask.ilog2()).into());
                self.put(TestBit { op: TestBitOp::Bt, width: 8, bits, position });
                return Condition::Below;
            }
            _ => {
                let (left, right) = if self.immediate(rhs).is_some() {
                    self.compared(lhs, rhs)
                } else {
                    self.compared(rhs, lhs)
                };
                self.compare(CompareOp::Test, exact_width(ty), left, right);
            }
        }
        Condition::NotEqual
    }

    /// An unordered comparison sets the carry, zero and parity flags.
    fn compare_floats(
        &mut self,
        FloatCompare { mut cc, mut lhs, mut rhs }: FloatCompare,
        is_fast: bool,
    ) -> Condition {
        use FloatCC::*;
        let is_symmetric = cc == cc.swapped();
        if matches!(cc, Olt | Ole | Ugt | Uge) || is_symmetric && self.ir.is_constant(lhs) {
            (cc, lhs, rhs) = (cc.swapped(), rhs, lhs);
        }
        let ty = self.ir.ty(lhs);
        if ty == Type::F80 {
            self.compare_x87(lhs, rhs);
        } else {
            let signals = matches!(cc, Ogt | Oge)
                && self.declarations[self.ir.symbol].has(Attributes::STRICT_FLOAT);
            let ops = if signals {
                [ExamineOp::Comiss, ExamineOp::Comisd]
            } else {
                [ExamineOp::Ucomiss, ExamineOp::Ucomisd]
            };
            let (left, right) = (self.reg(lhs), self.vector_source(rhs));
            self.put(Examine {
                op: ops[usize::from(ty == Type::F64)],
                width: exact_width(ty),
                left,
                right,
            });
        }
        match cc {
            Oeq if !is_fast => Condition::OrderedEqual,
            Une if !is_fast => Condition::UnorderedOrNotEqual,
            Oeq | Ueq => Condition::Equal,
            Une | One => Condition::NotEqual,
            Ogt => Condition::Above,
            Oge => Condition::AboveOrEqual,
            Ult => Condition::Below,
            Ule => Condition::BelowOrEqual,
            Ord => Condition::NoParity,
            Uno => Condition::Parity,
            Olt | Ole | Ugt | Uge => unreachable!("the operands were swapped"),
        }
    }
}
