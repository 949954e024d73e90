//! The careful loop: each step commits just as many lanes as it should.
//!
//! That is up to the first exit or the end of the count; failing those, up to where the lead stream
//! is aligned. It takes no branch on how many that is, so a short trip has little to mispredict.

use crate::frame::{EVEN, Frame, SELDOM, State};
use crate::step::{Bail, Step};
use passel_sdk::ir::{Builder, IntCC, Opcode, Value};

impl Frame<'_> {
    pub fn emit_careful(&self, b: &mut Builder) {
        let (state, lanes, ty) =
            (self.enter(b, self.careful), self.plan.careful_lanes, b.offset_type());
        let remaining = self.count.map(|count| b.sub(count, state.index));
        self.check_careful_pages(b, &state, lanes, remaining);

        let parts = self.start_parts(b, &state, lanes);
        let mut step = Step::new(self, lanes, &state, state.index, parts);
        step.remaining = remaining;
        let arguments = state.arguments();
        let exits = step.tests(
            b,
            Bail { certain: self.early_exit, suspected: self.handover, arguments: &arguments },
        );
        let first = exits.map(|exits| b.mask_first(ty, exits));
        let least = |b: &mut Builder, x: Option<Value>, y: Option<Value>| {
            x.zip(y).map(|(x, y)| b.umin(x, y)).or(x).or(y)
        };
        let last = remaining.map(|remaining| b.binary_imm(Opcode::ADD, remaining, -1));
        let stop = least(b, first, last);
        let stops = stop
            .map(|stop| b.icmp_imm(IntCC::Ult, stop, lanes.into()))
            .unwrap_or_else(|| b.bool(false));
        let to_aligned = self.lanes_to_alignment(b, state.index);
        let to_stop = least(b, first, remaining).unwrap_or(to_aligned);

        let mut after = state.clone();
        if !self.graph.is_pure() {
            if let Some(exits) = exits {
                step.guard_late_loads(b, exits, self.early_exit, &arguments);
            }
            let taken = b.select(stops, to_stop, to_aligned);
            step.limit_to(b, taken);
            let parts = step.commit(b);
            after.carried = step.finish(b, &parts);
        }
        self.aside_if(b, stops, EVEN, |b, _| {
            let done = after.at(b.add(state.index, to_stop)).arguments();
            match first.zip(remaining) {
                Some((first, remaining)) => {
                    let is_early = b.icmp(IntCC::Ult, first, remaining);
                    self.branch(b, is_early, EVEN, (self.early_exit, &done), (self.end, &done));
                }
                None => _ = b.jump(if first.is_some() { self.early_exit } else { self.end }, &done),
            }
        });
        let next = after.at(b.add(state.index, to_aligned));
        self.enter_main_if_ready(b, &next);
    }

    /// Does the whole of a short loop. Unlike a careful step, it has no index and no alignment to work out.
    pub fn emit_short_step(&self, b: &mut Builder, start: &State) {
        let (count, lanes) =
            (self.count.expect("a loop with no early exit has a count"), self.plan.short_lanes);
        let is_short = b.icmp_imm(IntCC::Ule, count, lanes.into());
        self.aside_if(b, is_short, EVEN, |b, _| {
            self.check_careful_pages(b, start, lanes, Some(count));
            let parts = self.start_parts(b, start, lanes);
            let mut step = Step::new(self, lanes, start, start.index, parts);
            // This only tells later passes how small the count is.
            let taken = b.binary_imm(Opcode::AND, count, i64::from(2 * lanes - 1));
            step.remaining = Some(taken);
            step.limit_to(b, taken);
            let parts = step.commit(b);
            let done = State { index: count, carried: step.finish(b, &parts) };
            b.jump(self.end, &done.arguments());
        });
    }

    fn enter_main_if_ready(&self, b: &mut Builder, state: &State) {
        let arguments = state.arguments();
        if let Some(count) = self.count.filter(|_| !self.may_overshoot()) {
            let remaining = b.sub(count, state.index);
            let is_short = b.icmp_imm(IntCC::Ult, remaining, self.main_needs().into());
            self.leave_if(b, is_short, EVEN, self.careful, &arguments);
        }
        if let Some(misaligned) = self.is_misaligned_for_main(b, state.index) {
            self.leave_if(
                b,
                misaligned,
                if self.plan.careful_lanes == self.plan.main_lanes { SELDOM } else { EVEN },
                self.careful,
                &arguments,
            );
        }
        b.jump(self.main, &arguments);
    }
}
