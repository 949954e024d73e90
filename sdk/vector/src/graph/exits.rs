//! The tests that stand for a body's early exits.

use super::Test;
use super::build::Grower;
use crate::{Exit, Rejection, Role, Stream};
use passel_sdk::analysis::{Comparison, Linear, Term};
use passel_sdk::ir::{IntCC, Value, View};

impl Grower<'_> {
    pub fn tests(&mut self) -> Result<(), Rejection> {
        let (func, body) = (self.func, self.body);
        let last = body.early_exits().next_back().map_or(0, |exit| exit.position);
        if body.streams.iter().any(|stream| stream.is_store() && stream.position < last) {
            return Err(Rejection::StoreBeforeExit);
        }
        for exit in body.early_exits() {
            let inputs = body.slice(func, [exit.condition], true);
            let waiting = self.graph.late_invariants.len();
            let mut carried =
                self.graph.carried.iter().filter(|carried| inputs.contains(carried.param));
            let test = if carried.all(|carried| matches!(carried.role, Role::Recurrence)) {
                Test::Lanes(self.mask(exit.condition, exit.leaves_if)?)
            } else {
                self.counter_test(exit.condition, exit.leaves_if).ok_or(Rejection::ExitOnCarried)?
            };
            if let Test::Counter { index, .. } = test
                && let Role::Counter(counter) = self.graph.carried[index].role
            {
                self.node(counter.mask)?;
            }
            // A bound in memory is a count in disguise, which lanes of indices would test slowly.
            let moves = |stream: &Stream| stream.affine().is_none_or(|affine| affine.step != 0);
            let is_input =
                |stream: &&Stream| func.results(stream.inst).any(|value| inputs.contains(value));
            if self.graph.late_invariants.len() > waiting
                && !body.streams.iter().filter(is_input).any(moves)
            {
                return Err(Rejection::UnsafeLoad);
            }
            self.check_order(exit, &test)?;
            self.graph.tests.push(test);
        }
        Ok(())
    }

    /// A test can only use loads that the scalar loop makes before that exit: whether a later one
    /// happens at all depends on the test. A counter's value is known before the group starts, so
    /// its test may go on to use the loads that follow it unconditionally.
    fn check_order(&self, exit: &Exit, test: &Test) -> Result<(), Rejection> {
        let next = self.body.early_exits().find(|next| next.position > exit.position);
        let follows = |stream: &Stream| {
            matches!(test, Test::Counter { .. })
                && stream.mask.is_none()
                && next.is_none_or(|next| stream.position < next.position)
        };
        let mut streams = self.loaded.iter().filter_map(|&load| self.body.stream_of(load));
        let is_in_order = streams.all(|stream| stream.position < exit.position || follows(stream));
        is_in_order.then_some(()).ok_or(Rejection::ExitOnCarried)
    }

    /// A comparison of a counter with an invariant, which must hold for `condition` to be `truth`.
    fn counter_test(&self, condition: Value, truth: bool) -> Option<Test> {
        let func = self.func;
        match (func.view_of(condition), truth) {
            (View::And(op), true) | (View::Or(op), false) => {
                return self
                    .counter_test(op.lhs, truth)
                    .or_else(|| self.counter_test(op.rhs, truth));
            }
            (View::Xor(op), _) if func.is_ones(op.rhs) => return self.counter_test(op.lhs, !truth),
            _ => {}
        }
        let test = Comparison::of(func, condition, truth)?;
        let Comparison { cc, lhs, rhs: bound } =
            if self.body.is_invariant(func, test.lhs) { test.swapped() } else { test };
        let sum = Linear::of(func, lhs);
        let [Term { value, factor: 1, .. }] = sum.terms[..] else { return None };
        let index = self
            .graph
            .carried
            .iter()
            .position(|carried| value == carried.param || value == carried.next)?;
        let is_steady = matches!(self.graph.carried[index].role, Role::Counter(counter) if (1..=64).contains(&counter.step.unsigned_abs()));
        let is_simple = func.ty(value) == func.ty(lhs)
            && func.ty(lhs).bits() >= 32
            && self.body.is_invariant(func, bound);
        (is_steady && is_simple && cc != IntCC::Ne).then_some(Test::Counter {
            index,
            offset: sum.constant,
            cc,
            bound,
        })
    }
}
