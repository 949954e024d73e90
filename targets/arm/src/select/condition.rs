//! Conditions: comparisons, and chains of them in which each runs only if the last left a doubt.

use passel_arm_opcodes::immediates::is_modified;
use passel_arm_opcodes::*;
use passel_sdk::codegen::compare::fit_comparison;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{FloatCompare, IntCompare, Select};
use passel_sdk::ir::{Attributes, FloatCC, Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::mir::Reg;
use smallvec::SmallVec;

use super::{Arm, Flexible};

/// The most comparisons to make in one chain.
const LONGEST_CHAIN: usize = 4;

type Links = SmallVec<[IntCompare; LONGEST_CHAIN]>;

/// The outcomes of a `cmp` in which `cc` holds. Bit 0 is equality, and the others are the four ways
/// to be less or greater as signed and as unsigned numbers.
fn outcomes(cc: IntCC) -> u8 {
    let strictly = match cc {
        IntCC::Eq => 0,
        IntCC::Ne => 0b11110,
        IntCC::Slt | IntCC::Sle => 0b00110,
        IntCC::Sgt | IntCC::Sge => 0b11000,
        IntCC::Ult | IntCC::Ule => 0b01010,
        IntCC::Ugt | IntCC::Uge => 0b10100,
    };
    strictly | u8::from(cc.holds_when_equal())
}

fn is_compared_directly(number: i64) -> bool {
    i32::try_from(number).is_ok()
        && [number, -number].into_iter().any(|form| is_modified(form as u32))
}

impl Arm<'_> {
    /// Sets the flags from an `i1`, and gives the condition under which it is true. Nothing that
    /// needs a register of its own may be asked for between this and the flags' use.
    pub(super) fn test(&mut self, value: Value) -> Condition {
        self.is_worth_evaluating(value).then(|| self.evaluate(value)).flatten().unwrap_or_else(
            || {
                let left = self.reg(value);
                self.compare(CompareOp::Tst, left, (1.into(), None));
                Condition::Ne
            },
        )
    }

    pub(super) fn compare(&mut self, op: CompareOp, left: Reg, (right, shift): Flexible) {
        self.emit(Compare { op, width: 4, left, right, shift });
    }

    /// Whether `value` comes more easily in the flags than in a register.
    pub(super) fn can_evaluate(&self, value: Value) -> bool {
        match self.ir.view_of(value) {
            View::Icmp(_) | View::Fcmp(_) | View::MaskAny(_) | View::MaskAll(_) => true,
            View::Select(select) => self.wide_comparison(select).is_some(),
            _ => self.chain(value).is_some(),
        }
    }

    /// Computes `value` into the flags, if its instruction is one that can be.
    pub(super) fn evaluate(&mut self, value: Value) -> Option<Condition> {
        let func = self.ir;
        let inst = func.def_inst(value)?;
        Some(match func.view(inst) {
            View::Icmp(compare) => self.compare_integers(compare),
            View::Fcmp(compare) => self.compare_floats(compare),
            View::MaskAny(mask) => self.test_mask(mask.operand, false),
            View::MaskAll(mask) => self.test_mask(mask.operand, true),
            View::And(_) | View::Or(_) => {
                let links = self.chain(value)?;
                self.compare_in_turn(&links, func.opcode(inst) == Opcode::AND)
            }
            View::Select(select) => {
                let [low, high] = self.wide_comparison(select)?;
                let [low_left, high_left] = [low, high].map(|half| self.reg(half.lhs));
                let [low_right, high_right] = [low, high].map(|half| self.flexible(half.rhs));
                self.compare(CompareOp::Cmp, low_left, low_right);
                self.shifted(ArithmeticOp::Sbcs, high_left, high_right);
                high.cc.into()
            }
            View::Xor(xor) if func.is_ones(xor.rhs) && !self.is(xor.lhs, Opcode::XOR) => {
                self.test(xor.lhs).inverse()
            }
            _ => self.select_checked(inst, self.repeatable_check(value)?),
        })
    }

    /// If `select` compares two pairs of words as `legalize` does: the comparisons of the low and of
    /// the high words, turned so that a subtraction answers them.
    fn wide_comparison(&self, select: Select) -> Option<[IntCompare; 2]> {
        let (View::Icmp(tie), View::Icmp(low), View::Icmp(high)) =
            [select.condition, select.if_true, select.if_false]
                .map(|part| self.ir.view_of(part))
                .into()
        else {
            return None;
        };
        let is_pair = tie == IntCompare { cc: IntCC::Eq, ..high }
            && !high.cc.is_equality()
            && low.cc == high.cc.unsigned()
            && [low.lhs, high.lhs].iter().all(|&word| self.ir.ty(word) == Type::I32);
        let turned = |half: IntCompare| match low.cc {
            IntCC::Ult | IntCC::Uge => half,
            _ => IntCompare { cc: half.cc.swapped(), lhs: half.rhs, rhs: half.lhs },
        };
        is_pair.then(|| [low, high].map(turned))
    }

    /// The comparisons that `value` joins by `and` or by `or`, if they have an order in which flags
    /// that settle the outcome at one link also settle it at every later one.
    fn chain(&self, value: Value) -> Option<Links> {
        let opcode =
            [Opcode::AND, Opcode::OR].into_iter().find(|&opcode| self.is(value, opcode))?;
        let (mut links, mut pending) = (
            Links::new(),
            SmallVec::<[Value; 4]>::from(self.ir.operands(self.ir.def_inst(value)?)),
        );
        while let Some(part) = pending.pop() {
            match self.sole_view(part) {
                View::Icmp(compare) => links.push(compare),
                View::And(pair) | View::Or(pair) if self.is(part, opcode) => {
                    pending.extend([pair.lhs, pair.rhs])
                }
                _ => return None,
            }
            if links.len() + pending.len() > LONGEST_CHAIN {
                return None;
            }
        }
        let settling = |link: &IntCompare| {
            outcomes(if opcode == Opcode::AND { link.cc.inverse() } else { link.cc })
        };
        links.reverse();
        links.sort_by_key(|link| settling(link).count_ones());
        links.is_sorted_by(|first, next| settling(first) & !settling(next) == 0).then_some(links)
    }

    fn compare_in_turn(&mut self, links: &[IntCompare], needs_all: bool) -> Condition {
        let operands: SmallVec<[_; LONGEST_CHAIN]> =
            links.iter().map(|&link| self.compared_operands(link)).collect();
        self.compare(operands[0].0, operands[0].1, operands[0].2);
        for (earlier, &(op, left, (right, shift))) in links.iter().zip(&operands[1..]) {
            let op = if op == CompareOp::Cmn {
                ConditionalCompareOp::CmnIf
            } else {
                ConditionalCompareOp::CmpIf
            };
            let condition = if needs_all { earlier.cc } else { earlier.cc.inverse() }.into();
            self.emit(ConditionalCompare { op, width: 4, left, right, shift, condition });
        }
        links[links.len() - 1].cc.into()
    }

    /// Defines the second result of `inst` from the flags, if anyone needs it.
    pub(super) fn define_flag(&mut self, inst: Inst, condition: Condition) {
        if let Some(flag) = self.ir.results(inst).nth(1).filter(|&flag| self.is_needed(flag)) {
            let reg = self.set(condition, 1);
            self.define(flag, reg);
        }
    }

    pub(super) fn set(&mut self, condition: Condition, value: i64) -> Reg {
        let result = self.general();
        self.emit(Set { op: SetOp::SetIf, width: 4, result, value, condition });
        result
    }

    /// A constant as the register that it is compared with would hold it, taken as signed.
    fn compared_number(&self, value: Value, cc: IntCC) -> Option<i64> {
        if cc.is_signed() {
            self.ir.const_int(value)
        } else {
            self.ir.const_bits(value).map(|bits| (bits as i32).into())
        }
    }

    fn with_number(number: i64) -> (CompareOp, Flexible) {
        match is_modified(number as u32) {
            true => (CompareOp::Cmp, (i64::from(number as u32).into(), None)),
            false => (CompareOp::Cmn, (i64::from(number.wrapping_neg() as u32).into(), None)),
        }
    }

    fn compared_operands(
        &mut self,
        IntCompare { cc, lhs, rhs }: IntCompare,
    ) -> (CompareOp, Reg, Flexible) {
        let left = self.extended(lhs, cc.is_signed());
        let (op, right) =
            match self.compared_number(rhs, cc).filter(|&number| is_compared_directly(number)) {
                Some(number) => Self::with_number(number),
                None if self.ir.ty(rhs).bits() < 32 => {
                    (CompareOp::Cmp, (self.extended(rhs, cc.is_signed()).into(), None))
                }
                None => (CompareOp::Cmp, self.flexible(rhs)),
            };
        (op, left, right)
    }

    fn compare_integers(
        &mut self,
        IntCompare { mut cc, mut lhs, mut rhs }: IntCompare,
    ) -> Condition {
        let (func, is_full) = (self.ir, self.ir.ty(lhs).bits() == 32);
        let is_shifted = |value| is_full && self.shift_of(value).is_some();
        if func.const_bits(lhs).is_some()
            || is_shifted(lhs) && !is_shifted(rhs) && func.const_bits(rhs).is_none()
        {
            (cc, lhs, rhs) = (cc.swapped(), rhs, lhs);
        }
        match self.sole_view(lhs) {
            _ if !cc.is_equality() || !func.is_zero(rhs) => {}
            View::And(and) if is_full || func.const_bits(and.rhs).is_some() => {
                let (left, right) = (self.reg(and.lhs), self.flexible(and.rhs));
                self.compare(CompareOp::Tst, left, right);
                return cc.into();
            }
            // This is how `legalize` compares two pairs of words.
            View::Or(or)
                if let (View::Xor(low), View::Xor(high)) =
                    (self.sole_view(or.lhs), self.sole_view(or.rhs)) =>
            {
                let links = [low, high].map(|half| IntCompare { cc, lhs: half.lhs, rhs: half.rhs });
                return self.compare_in_turn(&links, cc == IntCC::Eq);
            }
            _ => {}
        }
        // The ends of each range fit as they are, except the greatest signed number, whose next is no `i32`.
        let fitting = self
            .compared_number(rhs, cc)
            .and_then(|number| fit_comparison(cc, number, is_compared_directly));
        let Some((cc, number)) = fitting else {
            let (op, left, right) = self.compared_operands(IntCompare { cc, lhs, rhs });
            self.compare(op, left, right);
            return cc.into();
        };
        let (left, (op, right)) = (self.extended(lhs, cc.is_signed()), Self::with_number(number));
        self.compare(op, left, right);
        match (cc, number) {
            (IntCC::Slt, 0) => Condition::Mi,
            (IntCC::Sge, 0) => Condition::Pl,
            _ => cc.into(),
        }
    }

    fn compare_floats(&mut self, FloatCompare { cc, lhs, rhs }: FloatCompare) -> Condition {
        let (width, left) = (self.ir.ty(lhs).bytes() as u8, self.reg(lhs));
        let signals =
            cc != cc.swapped() && self.declarations[self.ir.symbol].has(Attributes::STRICT_FLOAT);
        let right = if self.ir.is_zero(rhs) { 0.into() } else { self.reg(rhs).into() };
        let op = if signals { CompareOp::Vcmpe } else { CompareOp::Vcmp };
        self.emit(Compare { op, width, left, right, shift: None });
        Condition::of_float(cc).unwrap_or_else(|| {
            self.emit(Bare { op: BareOp::UnorderedAsEqual, width: 0 });
            if cc == FloatCC::Ueq { Condition::Eq } else { Condition::Ne }
        })
    }
}
