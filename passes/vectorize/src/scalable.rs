//! The two loops for vectors of any length.
//!
//! The careful loop takes one register under a predicate, and its loads stop short of a fault, so it
//! needs no scalar help. The main loop takes a few whole registers, while they are within a page.

use crate::frame::{EVEN, Frame, SELDOM, State, USUALLY};
use crate::step::{Bail, Step};
use passel_sdk::ir::{Block, Builder, IntCC, Opcode, Type, Value};

/// What the two loops share.
#[derive(Clone, Copy)]
struct Lengths {
    /// The lanes of one register, and of the main loop.
    lanes: Value,
    group: Value,
    /// The predicated loop, which takes a state and then the index at which to stop.
    predicated: Block,
}

impl Frame<'_> {
    pub fn emit_scalable(&self, b: &mut Builder, start: &State) {
        let ty = b.offset_type();
        let vscale = b.vscale(ty);
        let [lanes, group] = [self.plan.careful_lanes, self.plan.main_lanes]
            .map(|lanes| b.scale(vscale, lanes.into()));
        let lengths = Lengths { lanes, group, predicated: self.state_block(b) };
        b.add_param(lengths.predicated, ty);
        self.choose_loop(b, start, lengths);
        self.emit_whole_registers(b, lengths);

        let state = self.enter(b, self.careful);
        let end = b.add(state.index, group);
        let end = self.count.map_or(end, |count| b.umin(count, end));
        b.jump(lengths.predicated, &state.until(end));
        self.emit_predicated(b, lengths);
    }

    fn choose_loop(&self, b: &mut Builder, state: &State, lengths: Lengths) {
        if let Some(count) = self.count {
            let remaining = b.sub(count, state.index);
            let is_short = b.icmp(IntCC::Ult, remaining, lengths.group);
            self.leave_if(b, is_short, EVEN, lengths.predicated, &state.until(count));
        }
        b.jump(self.main, &state.arguments());
    }

    fn go_on(&self, b: &mut Builder, state: &State, lengths: Lengths) {
        if let Some(count) = self.count {
            let is_over = b.icmp(IntCC::Uge, state.index, count);
            self.leave_if(b, is_over, EVEN, self.end, &state.arguments());
        }
        self.choose_loop(b, state, lengths);
    }

    fn emit_predicated(&self, b: &mut Builder, lengths: Lengths) {
        let (state, ty) = (self.enter(b, lengths.predicated), b.offset_type());
        let end = b.params(lengths.predicated)[state.carried.len() + 1];
        let (parts, arguments) =
            (self.start_parts(b, &state, self.plan.careful_lanes), state.arguments());
        let mut step = Step::new(self, self.plan.careful_lanes, &state, state.index, parts);
        let remaining = b.sub(end, state.index);
        step.limit = Some(b.mask_prefix(step.vector(Type::I1), remaining));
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

        let takes_all = exits.is_none() && !self.graph.is_speculative();
        let taken =
            if takes_all { b.umin(remaining, lengths.lanes) } else { b.mask_count(ty, committed) };
        let next = State {
            carried: self.finish_parts(b, &state, &parts),
            index: b.add(state.index, taken),
        };
        if let Some(exits) = exits {
            let leaves = b.mask_any(exits);
            self.leave_if(b, leaves, EVEN, self.early_exit, &next.arguments());
        }
        let goes_on = b.icmp(IntCC::Ult, next.index, end);
        self.leave_if(b, goes_on, EVEN, lengths.predicated, &next.until(end));
        self.go_on(b, &next, lengths);
    }

    /// How many iterations from `index` on stay within the pages that they start in, and the count.
    fn room(&self, b: &mut Builder, index: Value) -> Value {
        let page = i64::from(self.costs.target.vectors().page_size);
        let mut room = self.count.map(|count| b.sub(count, index));
        for window in self.shape.checked[0].iter().map(|&index| &self.graph.windows[index]) {
            let (progress, page) = (self.progress(b, window, index, page), b.offset(page));
            let bytes = b.sub(page, progress);
            let own = b.binary_imm(Opcode::UDIV, bytes, window.stride());
            room = Some(room.map_or(own, |room| b.umin(room, own)));
        }
        room.unwrap_or_else(|| b.offset(i32::MAX.into()))
    }

    fn emit_whole_registers(&self, b: &mut Builder, lengths: Lengths) {
        let (state, Lengths { lanes, group, predicated }) = (self.enter(b, self.main), lengths);
        let room = self.room(b, state.index);
        if !self.shape.checked[0].is_empty() {
            // Stopping just at the end of the page leaves the stream aligned for the next one.
            let (is_tight, steps) =
                (b.icmp(IntCC::Ult, room, group), b.binary_imm(Opcode::UMAX, room, 1));
            let end = b.add(state.index, steps);
            self.leave_if(b, is_tight, SELDOM, predicated, &state.until(end));
        }
        let end = b.add(state.index, room);
        let last_start = b.sub(end, group);
        let (parts, header, after) = self.open_loop(b, &state, self.plan.careful_lanes);
        let leaving = parts.arguments();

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
        let goes_on = b.icmp(IntCC::Ule, next[0], last_start);
        self.branch(b, goes_on, USUALLY, (header, &next), (after, &next));

        let finished = self.close_loop(b, &state, after, None);
        if !self.graph.tests.is_empty() {
            let may_exit = b.icmp(IntCC::Ule, finished[0], last_start);
            self.leave_if(b, may_exit, EVEN, self.careful, &finished);
        }
        self.go_on(b, &State { index: finished[0], carried: finished[1..].to_vec() }, lengths);
    }
}

impl State {
    fn until(&self, end: Value) -> Vec<Value> {
        [self.arguments(), vec![end]].concat()
    }
}
