//! Conditions: comparisons, chains of them by `ccmp`, and branches.

use passel_aarch64_opcodes::immediates::{is_arithmetic, is_logical};
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::compare::fit_comparison;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{FloatCompare, IntCompare};
use passel_sdk::ir::{Attributes, FloatCC, Inst, IntCC, Opcode, Value, View, sign_extend};
use passel_sdk::mir::{Reg, Source};

use super::{Arm, alu_width};

/// The most comparisons to make in one chain.
const LONGEST_CHAIN: u32 = 6;

impl Arm<'_> {
    pub(super) fn select_branch(&mut self, value: Value) {
        let func = self.ir;
        let is_repeated = self.is_worth_evaluating(value);
        let (width, condition, value, bit) = match func.view_of(value) {
            View::Icmp(compare) if is_repeated && let Some(test) = self.register_test(compare) => {
                test
            }
            View::MaskAny(mask) | View::MaskAll(mask)
                if is_repeated && !func.ty(mask.operand).is_scalable() =>
            {
                let needs_all = self.is(value, Opcode::MASK_ALL);
                (
                    8,
                    if needs_all { Condition::Eq } else { Condition::Ne },
                    self.summarize_mask(mask.operand, needs_all),
                    None,
                )
            }
            _ => match is_repeated.then(|| self.evaluate(value)).flatten() {
                Some(condition) => {
                    return self.emit(Branch {
                        op: BranchOp::OnFlags,
                        width: 0,
                        condition,
                        value: None,
                        bit: None,
                    });
                }
                None => (4, Condition::Ne, self.reg(value), Some(0)),
            },
        };
        self.emit(Branch { op: BranchOp::OnRegister, width, condition, value: Some(value), bit });
    }

    /// A comparison that only asks whether a register, or one bit of it, is zero.
    fn register_test(
        &mut self,
        IntCompare { cc, lhs, rhs }: IntCompare,
    ) -> Option<(u8, Condition, Reg, Option<i64>)> {
        let (ty, number) = (self.ir.ty(lhs), self.ir.const_int(rhs)?);
        let sign = Some(i64::from(ty.bits() - 1));
        Some(match (cc, number, self.sole_view(lhs)) {
            (IntCC::Slt, 0, _) | (IntCC::Sle, -1, _) => {
                (alu_width(ty), Condition::Ne, self.reg(lhs), sign)
            }
            (IntCC::Sge, 0, _) | (IntCC::Sgt, -1, _) => {
                (alu_width(ty), Condition::Eq, self.reg(lhs), sign)
            }
            (IntCC::Eq | IntCC::Ne, 0, View::And(and)) => {
                let mask = self.ir.const_bits(and.rhs).filter(|mask| mask.is_power_of_two())?;
                (alu_width(ty), cc.into(), self.reg(and.lhs), Some(mask.ilog2().into()))
            }
            (IntCC::Eq | IntCC::Ne, 0, _) => {
                (alu_width(ty), cc.into(), self.extended(lhs, false, alu_width(ty)), None)
            }
            _ => return None,
        })
    }

    /// Sets the flags from an `i1`, and gives the condition under which it is true.
    pub(super) fn test(&mut self, value: Value) -> Condition {
        self.is_worth_evaluating(value).then(|| self.evaluate(value)).flatten().unwrap_or_else(
            || {
                let left = self.reg(value);
                self.emit(Compare {
                    op: CompareOp::Tst,
                    width: 4,
                    left,
                    right: 1.into(),
                    adjustment: None,
                });
                Condition::Ne
            },
        )
    }

    /// Whether `value` is a comparison that can be made conditionally.
    fn is_link(&self, value: Value) -> bool {
        match self.sole_view(value) {
            View::Fcmp(compare) => Condition::of_float(compare.cc).is_some(),
            view => matches!(view, View::Icmp(_)),
        }
    }

    /// Whether `value` joins comparisons, one after another, by `and` and `or`.
    pub(super) fn is_chain(&self, value: Value, depth: u32) -> bool {
        let (View::And(pair) | View::Or(pair)) =
            (if depth == 0 { self.ir.view_of(value) } else { self.sole_view(value) })
        else {
            return false;
        };
        let starts = |value| self.is_link(value) || self.is_chain(value, depth + 1);
        depth < LONGEST_CHAIN
            && (self.is_link(pair.rhs) && starts(pair.lhs)
                || self.is_link(pair.lhs) && starts(pair.rhs))
    }

    /// Computes `value` into the flags, if its instruction is one that can be.
    pub(super) fn evaluate(&mut self, value: Value) -> Option<Condition> {
        let func = self.ir;
        let inst = func.def_inst(value)?;
        Some(match func.view(inst) {
            View::Icmp(compare) => self.compare_integers(compare),
            View::Fcmp(compare) => self.compare_floats(compare),
            View::MaskAny(mask) | View::MaskAll(mask) => {
                let needs_all = func.opcode(inst) == Opcode::MASK_ALL;
                if func.ty(mask.operand).is_scalable() {
                    self.test_predicate(mask.operand, needs_all);
                } else {
                    let left = self.summarize_mask(mask.operand, needs_all);
                    self.emit(Compare {
                        op: CompareOp::Cmp,
                        width: 8,
                        left,
                        right: 0.into(),
                        adjustment: None,
                    });
                }
                if needs_all { Condition::Eq } else { Condition::Ne }
            }
            View::And(pair) | View::Or(pair) if self.is_chain(value, 0) => {
                // `cmp` takes larger numbers than `ccmp`, so one of those goes first.
                let is_small = |link| matches!(func.view_of(link), View::Icmp(compare) if func.const_int(compare.rhs).is_none_or(|number| number.unsigned_abs() < 32));
                let is_swapped = !self.is_link(pair.rhs)
                    || self.is_link(pair.lhs) && !is_small(pair.rhs) && is_small(pair.lhs);
                let (first, last) =
                    if is_swapped { (pair.rhs, pair.lhs) } else { (pair.lhs, pair.rhs) };
                self.extend_chain(first, last, func.opcode(inst) == Opcode::AND)?
            }
            View::Xor(xor) if func.is_ones(xor.rhs) && !self.is(xor.lhs, Opcode::XOR) => {
                self.test(xor.lhs).inverse()
            }
            _ => self.select_checked(inst, self.repeatable_check(value)?),
        })
    }

    /// Makes the comparison `last` only if `first` leaves the outcome open.
    fn extend_chain(&mut self, first: Value, last: Value, needs_both: bool) -> Option<Condition> {
        use ConditionalCompareOp::*;
        let (op, width, left, right, outcome) = match self.ir.view_of(last) {
            View::Fcmp(FloatCompare { cc, lhs, rhs }) => (
                Fccmp,
                self.ir.ty(lhs).bytes() as u8,
                self.reg(lhs),
                self.reg(rhs).into(),
                Condition::of_float(cc)?,
            ),
            View::Icmp(IntCompare { cc, lhs, rhs }) => {
                let width = alu_width(self.ir.ty(lhs));
                let (op, right) = match self.compared_number(rhs, cc) {
                    Some(number @ 0..32) => (Ccmp, number.into()),
                    Some(number @ -31..0) => (Ccmn, Source::from(-number)),
                    _ => (Ccmp, self.extended(rhs, cc.is_signed(), width).into()),
                };
                (op, width, self.extended(lhs, cc.is_signed(), width), right, cc.into())
            }
            _ => return None,
        };
        let earlier = self.test(first);
        let (condition, settled) =
            if needs_both { (earlier, outcome.inverse()) } else { (earlier.inverse(), outcome) };
        self.emit(ConditionalCompare {
            op,
            width,
            left,
            right,
            flags: settled.satisfying_flags(),
            condition,
        });
        Some(outcome)
    }

    /// Defines the second result of `inst` from the flags, if anyone needs it.
    pub(super) fn define_flag(&mut self, inst: Inst, condition: Condition) {
        if let Some(flag) = self.ir.results(inst).nth(1).filter(|&flag| self.is_needed(flag)) {
            let reg = self.set(condition);
            self.define(flag, reg);
        }
    }

    pub(super) fn set(&mut self, condition: Condition) -> Reg {
        self.choose(ChooseOp::Cset, 4, 0.into(), 0.into(), condition)
    }

    /// A constant as the register that it is compared with would hold it, taken as signed.
    fn compared_number(&self, value: Value, cc: IntCC) -> Option<i64> {
        let (bits, width) = (self.ir.const_bits(value)?, self.ir.ty(value).bits());
        Some(sign_extend(bits, if cc.is_signed() { width } else { width.max(32) }) as i64)
    }

    fn compare_integers(
        &mut self,
        IntCompare { mut cc, mut lhs, mut rhs }: IntCompare,
    ) -> Condition {
        let (func, ty) = (self.ir, self.ir.ty(lhs));
        let width = alu_width(ty);
        let is_adjusted = |value| ty.bits() >= 32 && self.adjustment_of(value, true).is_some();
        if func.const_bits(lhs).is_some()
            || is_adjusted(lhs) && !is_adjusted(rhs) && func.const_bits(rhs).is_none()
        {
            (cc, lhs, rhs) = (cc.swapped(), rhs, lhs);
        }
        if let View::And(and) = self.sole_view(lhs)
            && cc.is_equality()
            && func.is_zero(rhs)
            && (ty.bits() >= 32 || func.const_bits(and.rhs).is_some())
        {
            let mask = func
                .const_bits(and.rhs)
                .map(|mask| mask as i64)
                .filter(|&mask| is_logical(mask, width));
            let (left, (right, adjustment)) = (
                self.reg(and.lhs),
                mask.map_or_else(
                    || self.second_operand(and.rhs, false),
                    |mask| (mask.into(), None),
                ),
            );
            self.emit(Compare { op: CompareOp::Tst, width, left, right, adjustment });
            return cc.into();
        }
        let left = self.extended(lhs, cc.is_signed(), width);
        // The ends of each range are no immediates, except zero, which fits as it is.
        let fits = |number: i64| is_arithmetic(number.wrapping_abs());
        let fitting =
            self.compared_number(rhs, cc).and_then(|number| fit_comparison(cc, number, fits));
        let (op, cc, (right, adjustment)) = match fitting {
            Some((cc, number)) => (
                if number < 0 { CompareOp::Cmn } else { CompareOp::Cmp },
                cc,
                (number.abs().into(), None),
            ),
            None if ty.bits() < 32 => {
                (CompareOp::Cmp, cc, (self.extended(rhs, cc.is_signed(), width).into(), None))
            }
            None => (CompareOp::Cmp, cc, self.second_operand(rhs, true)),
        };
        self.emit(Compare { op, width, left, right, adjustment });
        match (cc, fitting) {
            (IntCC::Slt, Some((_, 0))) => Condition::Mi,
            (IntCC::Sge, Some((_, 0))) => Condition::Pl,
            _ => cc.into(),
        }
    }

    fn compare_floats(&mut self, FloatCompare { cc, lhs, rhs }: FloatCompare) -> Condition {
        let (width, left, condition) =
            (self.ir.ty(lhs).bytes() as u8, self.reg(lhs), Condition::of_float(cc));
        let signals =
            cc != cc.swapped() && self.declarations[self.ir.symbol].has(Attributes::STRICT_FLOAT);
        let (op, right) = match self.ir.is_zero(rhs) && condition.is_some() && !signals {
            true => (CompareOp::FcmpZero, 0.into()),
            false => {
                (if signals { CompareOp::Fcmpe } else { CompareOp::Fcmp }, self.reg(rhs).into())
            }
        };
        self.emit(Compare { op, width, left, right, adjustment: None });
        condition.unwrap_or_else(|| {
            // Equal operands are made to look unordered.
            let (op, flags) = (ConditionalCompareOp::Fccmp, Condition::Vs.satisfying_flags());
            self.emit(ConditionalCompare {
                op,
                width,
                left,
                right,
                flags,
                condition: Condition::Ne,
            });
            if cc == FloatCC::Ueq { Condition::Vs } else { Condition::Vc }
        })
    }
}
