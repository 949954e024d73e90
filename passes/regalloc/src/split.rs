//! Cuts up a range that found no register. Whatever no new range covers is spilled.

use crate::assign::Assigner;
use crate::points::{Segment, early, inst_of};
use crate::range::{Range, Segments, Stage, Use, push_segment};

/// How often what is left of one web may be split by region or by loop.
const MAX_GLOBAL_SPLITS: u8 = 5;

/// The least window that gives `uses` a register.
fn window_of(uses: &[Use]) -> Segment {
    let end = uses.iter().map(|usage| usage.footprint().to).max();
    Segment { from: uses[0].footprint().from, to: end.expect("there is a use") }
}

fn is_same_inst(left: &Use, right: &Use) -> bool {
    inst_of(left.point) == inst_of(right.point)
}

impl Assigner<'_> {
    pub fn split(&mut self, mut range: Range) {
        let Stage::Global(mut round) = range.stage else { return self.split_between_uses(&range) };
        if self.points.within(range.hull()).len() == 1 {
            return self.split_between_uses(&range);
        }
        while round < MAX_GLOBAL_SPLITS && !range.uses.is_empty() {
            round += 1;
            let Some((reg, windows)) = self.best_region(&range) else { break };
            let region =
                Range { reg: Some(reg), ..range.part(self.points, &windows, Stage::Global(round)) };
            range = range.rest(self.points, &windows, range.stage);
            self.enqueue(region);
        }
        if round < MAX_GLOBAL_SPLITS {
            range = self.split_off_loops(range, round + 1);
        }
        for uses in range
            .uses
            .chunk_by(|left, right| {
                self.points.position_at(left.point) == self.points.position_at(right.point)
            })
            .collect::<Vec<_>>()
        {
            self.serve(&range, uses);
        }
    }

    /// Makes a range for each loop with uses. Being dense, it can evict what merely passes through.
    fn split_off_loops(&mut self, mut range: Range, round: u8) -> Range {
        let mut loops: Vec<Segment> =
            range.uses.iter().filter_map(|usage| self.points.at(usage.point).in_loop).collect();
        loops.sort_unstable_by_key(|span| (span.to - span.from, span.from));
        loops.dedup();
        const MAX_LOOPS: usize = 32;
        for span in loops.into_iter().take(MAX_LOOPS) {
            let inside = range.part(self.points, &[span], Stage::Global(round));
            if !inside.uses.is_empty() && inside.length() < range.length() {
                range = range.rest(self.points, &[span], range.stage);
                self.enqueue(inside);
            }
        }
        range
    }

    /// Makes a range for some neighbouring uses in one block, if they need one or can share one.
    fn serve(&mut self, range: &Range, uses: &[Use]) {
        if !is_same_inst(&uses[0], &uses[uses.len() - 1]) {
            return self.enqueue(range.part(self.points, &[window_of(uses)], Stage::Local));
        }
        let mut windows = Segments::new();
        for usage in uses.iter().filter(|usage| usage.needs_reg) {
            push_segment(&mut windows, usage.footprint());
        }
        // An input and a result of one instruction may be in different registers.
        let divide = windows.first().map_or(0, |window| early(inst_of(window.from)) + 1);
        let is_divided = uses.iter().any(|usage| usage.is_def && usage.point == divide);
        let halves = [Segment { from: 0, to: divide }, Segment { from: divide, to: u32::MAX }];
        for window in windows {
            for window in if is_divided {
                halves.map(|half| window.clipped(half)).to_vec()
            } else {
                vec![window]
            } {
                self.enqueue(range.part(self.points, &[window], Stage::Minimal));
            }
        }
    }

    /// Groups the uses into the longest runs for which some register is free.
    fn split_between_uses(&mut self, range: &Range) {
        let insts: Vec<&[Use]> = range.uses.chunk_by(is_same_inst).collect();
        let (mut first, mut offset) = (0, 0);
        while first < insts.len() {
            let (mut end, mut window) = (first + 1, window_of(insts[first]));
            let mut taken = self.taken(range, window) | self.unsaved | !self.allocatable;
            // The whole did not fit, so at least one cut is made.
            while end < insts.len() - usize::from(first == 0) {
                window = Segment { from: window.to, to: window_of(insts[end]).to };
                taken |= self.taken(range, window);
                if taken == u32::MAX {
                    break;
                }
                end += 1;
            }
            let count: usize = insts[first..end].iter().map(|uses| uses.len()).sum();
            self.serve(range, &range.uses[offset..offset + count]);
            (first, offset) = (end, offset + count);
        }
    }
}
