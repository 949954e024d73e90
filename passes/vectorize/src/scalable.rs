//! The two loops for vectors of any length.
//!
//! The careful loop takes one register under a predicate, and its loads stop short of a fault, so it
//! needs no scalar help. The main loop takes a few whole registers, while they are within a page.

use crate::frame::{EVEN, Frame, RARELY, SELDOM, State, USUALLY};
use crate::step::{Bail, Step};
use passel_sdk::ir::{Builder, IntCC, Type, Value};

impl Frame<'_> {
    pub fn emit_scalable(&self, b: &mut Builder, start: &State) {
        let ty = b.offset_type();
        let vscale = b.vscale(ty);
        let [lanes, group] = [self.plan.careful_lanes, self.plan.main_lanes]
            .map(|lanes| b.scale(vscale, lanes.into()));
        self.choose_loop(b, start, group);
        self.emit_whole_registers(b, lanes, group);
        self.emit_predicated(b, lanes, group);
    }

    fn choose_loop(&self, b: &mut Builder, state: &State, group: Value) {
        let arguments = state.arguments();
        if let Some(count) = self.count {
            let remaining = b.sub(count, state.index);
            let is_short = b.icmp(IntCC::Ult, remaining, group);
            self.leave_if(b, is_short, EVEN, self.careful, &arguments);
        }
        b.jump(self.main, &arguments);
    }

    fn emit_predicated(&self, b: &mut Builder, lanes: Value, group: Value) {
        let (state, ty) = (self.enter(b, self.careful), b.offset_type());
        let (parts, arguments) =
            (self.start_parts(b, &state, self.plan.careful_lanes), state.arguments());
        let mut step = Step::new(self, self.plan.careful_lanes, &state, state.index, parts);
        let (mask_type, remaining) =
            (step.vector(Type::I1), self.count.map(|count| b.sub(count, state.index)));
        step.limit = Some(
            remaining
                .map(|remaining| b.mask_prefix(mask_type, remaining))
                .unwrap_or_else(|| b.ones(mask_type)),
        );
        let exits = step.tests(
            b,
            Bail { certain: self.early_exit, suspected: self.handover, arguments: &arguments },
        );
        let read = step.limit.expect("it was set above");
        let exits = exits.map(|exits| b.and(exits, read));
        let before = exits.map(|exits| b.mask_before(exits));
        let committed = before.map_or(read, |before| b.and(read, before));
        step.limit = Some(committed);
        let parts = step.commit(b);

        let taken = match remaining {
            Some(remaining) if exits.is_none() && !self.graph.is_speculative() => {
                b.umin(remaining, lanes)
            }
            _ => b.mask_count(ty, committed),
        };
        let next = State {
            carried: self.finish_parts(b, &state, &parts),
            index: b.add(state.index, taken),
        };
        if let Some(exits) = exits {
            let leaves = b.mask_any(exits);
            self.leave_if(b, leaves, EVEN, self.early_exit, &next.arguments());
        }
        if let Some(count) = self.count {
            let is_over = b.icmp(IntCC::Uge, next.index, count);
            self.leave_if(b, is_over, EVEN, self.end, &next.arguments());
        }
        self.choose_loop(b, &next, group);
    }

    fn emit_whole_registers(&self, b: &mut Builder, lanes: Value, group: Value) {
        let state = self.enter(b, self.main);
        let last_start = self.count.map(|count| b.sub(count, group));
        let (parts, header, after) = self.open_loop(b, &state, self.plan.careful_lanes);
        let leaving = parts.arguments();
        for window in self.shape.checked[0].iter().map(|&index| &self.graph.windows[index]) {
            let page = i64::from(self.costs.target.vectors().page_size);
            let (progress, bytes, page) = (
                self.progress(b, window, parts.index, page),
                b.scale(group, window.stride()),
                b.offset(page),
            );
            let last = b.sub(page, bytes);
            let crosses = b.icmp(IntCC::Ugt, progress, last);
            self.leave_if(b, crosses, RARELY, after, &leaving);
        }

        let (mut steps, mut exits, mut index) = (Vec::new(), None, parts.index);
        for register in 0..self.plan.main_lanes / self.plan.careful_lanes {
            let mut step =
                Step::new(self, self.plan.careful_lanes, &state, index, parts.carried.clone());
            step.within_group =
                (register > 0).then(|| (parts.index, b.scale(lanes, register.into())));
            // Only the very first lane has to show that each stream is read.
            step.passed = if register == 0 { 0 } else { usize::MAX };
            let own = step.tests(b, Bail { certain: after, suspected: after, arguments: &leaving });
            exits = exits.zip(own).map(|(exits, own)| b.or(exits, own)).or(own);
            index = b.add(index, lanes);
            steps.push(step);
        }
        if let Some(exits) = exits {
            let any = b.mask_any(exits);
            self.leave_if(b, any, SELDOM, after, &leaving);
        }
        let commit = |carried, mut step: Step| {
            step.parts = carried;
            step.commit(b)
        };
        let carried = steps.into_iter().fold(parts.carried, commit);
        let next = State { carried, index: b.add(parts.index, group) }.arguments();
        match last_start {
            Some(last_start) => {
                let goes_on = b.icmp(IntCC::Ule, next[0], last_start);
                self.branch(b, goes_on, USUALLY, (header, &next), (after, &next));
            }
            None => _ = b.jump(header, &next),
        }
        let finished = self.close_loop(b, &state, after, None);
        b.jump(self.resume, &finished);
    }
}
