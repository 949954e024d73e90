//! Conditions, as branches wherever they decide control flow.

use super::function::Lowering;
use crate::ast::{Comparison, ExprId, ExprKind, Intrinsic};
use passel_sdk::ir::{self, Block, FloatCC, IntCC, Value};

/// How many times in [`Intrinsic::CERTAIN`] a condition holds, if the program says.
type Likelihood = Option<u16>;

impl Lowering<'_, '_> {
    pub fn compare(&mut self, comparison: Comparison, lhs: ExprId, rhs: ExprId) -> Value {
        let (lhs, rhs) = (self.value(lhs), self.value(rhs));
        match comparison {
            Comparison::Int(cc) => self.b.icmp(cc, lhs, rhs),
            Comparison::Float(cc) => {
                let flags = ir::Flags::FAST.when(self.body.semantics.fast_math);
                self.b.flagged(flags).fcmp(cc, lhs, rhs)
            }
        }
    }

    /// Looks through what does not change whether a value is zero, and through negations, which it counts.
    fn simplified(
        &self,
        mut expr: ExprId,
        mut likelihood: Likelihood,
    ) -> (ExprId, bool, Likelihood) {
        let (types, mut is_negated) = (self.types, false);
        loop {
            let ty = self.ty(expr);
            let (inner, negates) = match self.unit.exprs[expr].kind {
                ExprKind::Not(inner) => (inner, true),
                ExprKind::Compare(Comparison::Int(cc @ (IntCC::Eq | IntCC::Ne)), inner, zero)
                    if self.unit.constant(zero) == Some(0) =>
                {
                    (inner, cc == IntCC::Eq)
                }
                ExprKind::Convert(inner) if types.is_bool(ty) => (inner, false),
                ExprKind::Convert(inner)
                    if types.is_integer(ty)
                        && types.is_integer(self.ty(inner))
                        && types.bits(ty) >= types.bits(self.ty(inner)) =>
                {
                    (inner, false)
                }
                ExprKind::Intrinsic(Intrinsic::Expect(weight), operands) => {
                    likelihood = Some(weight);
                    (operands.of(&self.unit.expr_lists)[0], false)
                }
                _ => return (expr, is_negated, likelihood),
            };
            likelihood =
                likelihood.map(|weight| if negates { Intrinsic::CERTAIN - weight } else { weight });
            (expr, is_negated) = (inner, is_negated != negates);
        }
    }

    /// An `i1` that says whether a simplified expression other than `&&` or `||` is nonzero, or zero.
    fn test(&mut self, expr: ExprId, for_zero: bool) -> Value {
        match self.unit.exprs[expr].kind {
            ExprKind::Compare(Comparison::Int(cc), lhs, rhs) if for_zero => {
                self.compare(Comparison::Int(cc.inverse()), lhs, rhs)
            }
            ExprKind::Compare(Comparison::Float(cc), lhs, rhs) if for_zero => {
                self.compare(Comparison::Float(cc.inverse()), lhs, rhs)
            }
            ExprKind::Compare(comparison, lhs, rhs) => self.compare(comparison, lhs, rhs),
            _ => {
                let (value, format) = (self.value(expr), self.types.ir(self.ty(expr)));
                let zero = self.b.zero(format);
                match self.b.const_bits(value) {
                    _ if format.is_float() => {
                        self.b.fcmp(if for_zero { FloatCC::Oeq } else { FloatCC::Une }, value, zero)
                    }
                    Some(bits) => self.b.bool((bits == 0) == for_zero),
                    None => self.b.icmp(if for_zero { IntCC::Eq } else { IntCC::Ne }, value, zero),
                }
            }
        }
    }

    /// 1 if `expr` is nonzero and 0 if not.
    pub fn truth_as(&mut self, expr: ExprId, format: ir::Type) -> Value {
        let (inner, is_negated, _) = self.simplified(expr, None);
        let truth = match self.unit.exprs[inner].kind {
            kind @ (ExprKind::And(lhs, rhs) | ExprKind::Or(lhs, rhs)) => {
                let decides_when = matches!(kind, ExprKind::Or(..));
                self.choose(lhs, ir::Type::I1, |this, lhs_holds| {
                    if lhs_holds == decides_when {
                        return this.b.bool(decides_when != is_negated);
                    }
                    let truth = this.truth_as(rhs, ir::Type::I1);
                    if is_negated { this.b.not(truth) } else { truth }
                })
            }
            _ => self.test(inner, is_negated),
        };
        self.b.resize(format, truth, false)
    }

    /// Ends the current block with a choice between two others.
    pub fn branch(&mut self, condition: ExprId, if_true: Block, if_false: Block) {
        self.likely_branch(condition, [if_true, if_false], None);
    }

    fn likely_branch(
        &mut self,
        condition: ExprId,
        mut targets: [Block; 2],
        likelihood: Likelihood,
    ) {
        let (condition, is_negated, likelihood) = self.simplified(condition, likelihood);
        if is_negated {
            targets.reverse();
        }
        let data = &self.unit.exprs[condition];
        match data.kind {
            _ if !self.is_reachable && !data.has_effects => drop(self.b.unreachable()),
            ExprKind::And(lhs, rhs) | ExprKind::Or(lhs, rhs) => {
                // That a conjunction is likely says as much of each part; that it is unlikely, only of the last.
                let (middle, is_conjunction) =
                    (self.b.add_block(), matches!(data.kind, ExprKind::And(..)));
                let first_likelihood = likelihood
                    .filter(|&weight| (weight > Intrinsic::CERTAIN / 2) == is_conjunction);
                self.likely_branch(
                    lhs,
                    if is_conjunction { [middle, targets[1]] } else { [targets[0], middle] },
                    first_likelihood,
                );
                self.start(middle);
                self.likely_branch(rhs, targets, likelihood);
            }
            ExprKind::Comma(first, second) => {
                self.effect(first);
                self.likely_branch(second, targets, likelihood);
            }
            _ => {
                let truth = self.test(condition, false);
                if let Some(bits) = self.b.const_bits(truth).or((!self.is_reachable).then_some(0)) {
                    return self.jump(targets[usize::from(bits == 0)], &[]);
                }
                let branch = self.b.branch(truth, targets[0], targets[1]);
                if let Some(weight) = likelihood {
                    for (edge, weight) in
                        self.b.edges(branch).zip([weight, Intrinsic::CERTAIN - weight])
                    {
                        self.b.set_weight(edge, weight.into());
                    }
                }
            }
        }
    }

    /// Runs `arm(true)` if the condition holds and `arm(false)` if not, and merges their values unless `format` is `VOID`.
    pub fn choose(
        &mut self,
        condition: ExprId,
        format: ir::Type,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let (first, second, join) = (self.b.add_block(), self.b.add_block(), self.b.add_block());
        let result = (format != ir::Type::VOID).then(|| self.b.add_param(join, format));
        self.branch(condition, first, second);
        for (block, holds) in [(first, true), (second, false)] {
            self.start(block);
            let value = arm(self, holds);
            self.jump(join, result.map(|_| value).as_slice());
        }
        self.start(join);
        result.unwrap_or(Value::NONE)
    }
}
