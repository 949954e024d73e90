//! The main loop: whole groups of iterations, with nothing masked that the source did not mask.

use crate::frame::{EVEN, Frame, SELDOM, STAGED_BYTES, State, USUALLY};
use crate::step::{Bail, Step};
use passel_sdk::ir::{Block, Builder, IntCC, Opcode, Value};
use passel_sdk_vector::graph::Store;

impl Frame<'_> {
    /// Whether the last group may run past the count: all that it does is read within a page.
    pub fn may_overshoot(&self) -> bool {
        self.graph.is_pure()
            && self.graph.is_speculative()
            && self.graph.windows.iter().all(|window| window.is_speculative && !window.is_masked)
    }

    /// How many iterations must be left for one more group.
    pub fn main_needs(&self) -> u32 {
        self.plan.main_lanes + u32::from(self.shape.needs_spare)
    }

    pub fn emit_main(&self, b: &mut Builder) {
        let (mut state, lanes) = (self.enter(b, self.main), self.plan.main_lanes);

        let slack = if self.may_overshoot() { 1 } else { self.main_needs() };
        let last_start =
            self.count.map(|count| b.binary_imm(Opcode::ADD, count, -i64::from(slack)));
        let phase = last_start
            .filter(|_| self.can_look_ahead())
            .map(|last| (self.look_ahead(b, &state, last), last));
        let (mut last_start, mut is_direct) = (last_start, None);
        if let Some((phase, _)) = phase {
            state = self.enter(b, phase);
            [last_start, is_direct] =
                [1, 2].map(|extra| Some(b.params(phase)[state.carried.len() + extra]));
        }
        let (mut parts, header, after) = self.open_loop(b, &state, lanes);
        let leaving = parts.arguments();
        parts.index = self.check_main_pages(b, &parts, after);
        let mut step = Step::new(self, lanes, &state, parts.index, parts.carried.clone());
        step.is_direct = is_direct;
        if let Some(exits) =
            step.tests(b, Bail { certain: after, suspected: after, arguments: &leaving })
        {
            let any = b.mask_any(exits);
            if self.graph.is_pure() {
                self.aside_if(b, any, SELDOM, |b, _| self.leave_at_lane(b, parts.index, exits));
            } else {
                self.leave_if(b, any, SELDOM, after, &leaving);
            }
        }
        let next = State {
            carried: step.commit(b),
            index: b.binary_imm(Opcode::ADD, parts.index, lanes.into()),
        };
        self.leave_if_full(b, &next, is_direct, after);
        self.go_round(b, &next, last_start, header, after);

        let finished = self.close_loop(b, &state, after, is_direct);
        if let Some((phase, last_start)) = phase {
            let (has_group, staged) = (b.icmp(IntCC::Ule, finished[0], last_start), b.bool(false));
            self.leave_if(
                b,
                has_group,
                EVEN,
                phase,
                &[&finished[..], &[last_start, staged]].concat(),
            );
        }
        b.jump(if self.plan.careful_lanes == 0 { self.end } else { self.resume }, &finished);
    }

    /// Starts a loop from `state`. Gives its index and parts, its header, and the block after it.
    pub fn open_loop(&self, b: &mut Builder, state: &State, lanes: u32) -> (State, Block, Block) {
        let start =
            State { index: state.index, carried: self.start_parts(b, state, lanes) }.arguments();
        let types: Vec<_> = start.iter().map(|&value| b.ty(value)).collect();
        let [header, after] = [(); 2].map(|()| self.block(b, types.iter().copied()));
        b.jump(header, &start);
        (self.enter(b, header), header, after)
    }

    /// Goes on after a loop that started from `entered`, and gives the state that it ended in.
    pub fn close_loop(
        &self,
        b: &mut Builder,
        entered: &State,
        after: Block,
        is_direct: Option<Value>,
    ) -> Vec<Value> {
        let parts = self.enter(b, after);
        match is_direct {
            Some(is_direct) => {
                let is_staged = b.not(is_direct);
                self.aside_if(b, is_staged, EVEN, |b, onward| {
                    self.empty_buffers(b, entered, &parts.carried);
                    b.jump(onward, &[]);
                });
            }
            None => self.empty_buffers(b, entered, &parts.carried),
        }
        State { index: parts.index, carried: self.finish_parts(b, entered, &parts.carried) }
            .arguments()
    }

    fn leave_if_full(&self, b: &mut Builder, next: &State, is_direct: Option<Value>, after: Block) {
        for (counter, size) in self.staged_counters() {
            let (most, unlimited) = (b.offset((STAGED_BYTES / size).into()), b.offset(-1));
            let most = is_direct.map_or(most, |is_direct| b.select(is_direct, unlimited, most));
            let is_full = b.icmp(IntCC::Ugt, next.carried[counter], most);
            self.leave_if(b, is_full, SELDOM, after, &next.arguments());
        }
    }

    fn go_round(
        &self,
        b: &mut Builder,
        next: &State,
        last_start: Option<Value>,
        header: Block,
        after: Block,
    ) {
        let arguments = next.arguments();
        let Some(last_start) = last_start else {
            b.jump(header, &arguments);
            return;
        };
        let is_once =
            self.plan.careful_lanes == 0 && self.shape.count == Some(self.plan.main_lanes.into());
        let goes_on =
            if is_once { b.bool(false) } else { b.icmp(IntCC::Ule, next.index, last_start) };
        match self.count.filter(|_| self.may_overshoot()) {
            Some(count) => {
                self.branch(b, goes_on, USUALLY, (header, &arguments), (self.end, &[count]))
            }
            None => self.branch(b, goes_on, USUALLY, (header, &arguments), (after, &arguments)),
        }
    }

    /// Each counter whose stores go through buffers, with the size of their widest record.
    pub fn staged_counters(&self) -> Vec<(usize, u32)> {
        let widest = |counter: usize| {
            let size = |store: &Store| match *store {
                Store::Compress { ref place, value, .. } if place.index == counter => {
                    let lane = self.graph.nodes[value].lane;
                    self.costs.staged_lanes(lane).map(|_| lane.bytes() * place.fields)
                }
                _ => None,
            };
            Some((counter, self.graph.stores.iter().filter_map(size).max()?))
        };
        (0..self.graph.carried.len()).filter_map(widest).collect()
    }

    /// With nothing to commit, the first active lane of `exits` is the iteration that leaves.
    fn leave_at_lane(&self, b: &mut Builder, index: Value, exits: Value) {
        let ty = b.offset_type();
        let first = b.flagged(passel_sdk::ir::Flags::NONZERO).mask_first(ty, exits);
        let found = b.add(index, first);
        let Some(count) = self.count.filter(|_| self.may_overshoot()) else {
            b.jump(self.early_exit, &[found]);
            return;
        };
        let is_early = b.icmp(IntCC::Ult, found, count);
        self.branch(b, is_early, EVEN, (self.early_exit, &[found]), (self.end, &[count]));
    }
}
