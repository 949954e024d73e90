//! Finds the part of a range that is worth keeping in a register that is free there.
//!
//! For each register, every bundle of edges decides whether the value crosses it in that register.
//! A block with a use pulls its bundles toward yes, one in which the register is taken pushes them
//! toward no, and one that the value just passes through ties its two bundles together, each as
//! strongly as the block is frequent. The bundles follow these forces until none changes its mind.

use std::collections::VecDeque;

use passel_sdk::mir::Bank;

use crate::assign::{Assigner, SAVE_COST, members};
use crate::points::{BlockSpan, Segment, early, inst_of};
use crate::range::{Range, Segments, Use, push_segment};

/// A reload costs 1. A store costs less, since the slot often holds the value already.
const STORE_COST: f32 = 0.3;
/// How many registers are tried for one region.
const MOST_REGISTERS: usize = 3;

/// The range's presence in one block.
struct Piece<'a> {
    block: &'a BlockSpan,
    uses: &'a [Use],
    /// The bundles by which the value enters and leaves, if it does.
    ends: [Option<usize>; 2],
    /// The registers that are taken before the first use, and after the last.
    taken: [u32; 2],
    /// Those that are taken between the two.
    taken_between: u32,
    /// What a store in this block costs.
    store: f32,
}

impl Piece<'_> {
    fn push_bundles(&self, reg: u8, forces: &mut [f32]) {
        for (end, gain) in self.ends.into_iter().zip(self.gains(reg).unwrap_or_default()) {
            end.into_iter().for_each(|bundle| forces[bundle] += gain);
        }
    }

    /// What is saved if the value is in register `reg` at each end, where the other end cannot matter.
    fn gains(&self, reg: u8) -> Option<[f32; 2]> {
        let [is_head_free, is_tail_free] = self.taken.map(|taken| taken >> reg & 1 == 0);
        if self.uses.is_empty() && is_head_free && self.ends.iter().all(Option::is_some) {
            return None;
        }
        let has_uses = !self.uses.is_empty();
        let entry = match has_uses && is_head_free {
            // The later uses may need a reload all the same.
            true if self.taken_between >> reg & 1 != 0 => 0.6,
            true => 1.0,
            false => -self.store.min(STORE_COST),
        };
        let exit = if has_uses && is_tail_free { self.store } else { -1.0 };
        Some([entry, exit].map(|gain| gain * self.block.frequency))
    }
}

impl Assigner<'_> {
    /// The register with the most to gain, and the windows in which the range should have it.
    pub fn best_region(&mut self, range: &Range) -> Option<(u8, Segments)> {
        let (pieces, bundle_count) = self.pieces(range)?;
        // The blocks that the value passes through, by the bundle at either end.
        let mut links = vec![smallvec::SmallVec::<[(usize, &Piece); 2]>::new(); bundle_count];
        for piece in pieces.iter().filter(|piece| piece.uses.is_empty()) {
            if let [Some(entry), Some(exit)] = piece.ends
                && entry != exit
            {
                links[entry].push((exit, piece));
                links[exit].push((entry, piece));
            }
        }
        let mut best = None;
        let mut best_gain = 0.0;
        for (reg, bound) in self.promising_registers(&pieces, bundle_count) {
            if bound <= best_gain * 1.001 {
                continue;
            }
            let choices = settle(&pieces, &links, reg);
            let gain = pieces.iter().map(|piece| gain_of(piece, reg, &choices)).sum::<f32>()
                - self.save_cost(reg);
            if gain > best_gain * 1.001 {
                (best, best_gain) = (Some((reg, choices)), gain);
            }
        }
        let (reg, choices) = best?;
        let mut windows = Segments::new();
        pieces.iter().for_each(|piece| self.add_windows(range, piece, reg, &choices, &mut windows));
        (!windows.is_empty()).then_some((reg, windows))
    }

    fn save_cost(&self, reg: u8) -> f32 {
        if self.unsaved >> reg & 1 != 0 { SAVE_COST } else { 0.0 }
    }

    /// The few registers that could gain the most, the best first, each with a bound on its gain.
    fn promising_registers(&self, pieces: &[Piece], bundle_count: usize) -> Vec<(u8, f32)> {
        let used: Vec<&Piece> = pieces.iter().filter(|piece| !piece.uses.is_empty()).collect();
        let reached = used.iter().filter(|piece| piece.ends[0].is_some());
        let useful = reached.fold(0, |free, piece| free | !piece.taken[0]);
        let mut forces = vec![0.0; bundle_count];
        let bound = |reg: u8| {
            used.iter().for_each(|piece| piece.push_bundles(reg, &mut forces));
            let ends = used.iter().flat_map(|piece| piece.ends).flatten();
            let pull: f32 = ends.map(|bundle| std::mem::take(&mut forces[bundle]).max(0.0)).sum();
            (reg, pull - self.save_cost(reg))
        };
        let mut bounds: Vec<(u8, f32)> =
            self.candidates().filter(|&reg| useful >> reg & 1 != 0).map(bound).collect();
        // Among equals, the one that is taken least often on the way has the best chance.
        let mut blocked = [0.0; Bank::SIZE];
        for piece in pieces {
            for reg in members(piece.taken[0] & useful & self.allocatable) {
                blocked[usize::from(reg)] += piece.block.frequency;
            }
        }
        let merit = |&(reg, bound): &(u8, f32)| bound - 0.1 * blocked[usize::from(reg)];
        bounds.sort_by(|left, right| merit(right).total_cmp(&merit(left)));
        bounds.truncate(MOST_REGISTERS);
        bounds
    }

    fn pieces<'r>(&mut self, range: &'r Range) -> Option<(Vec<Piece<'r>>, usize)>
    where
        Self: 'r,
    {
        let points = self.points;
        self.bundle_numbers.resize(2 * points.blocks.len(), u32::MAX);
        let (mut pieces, mut bundles) = (Vec::<Piece>::new(), Vec::new());
        let is_constant = self.webs.webs[range.web as usize].is_constant;
        for block in range.segments.iter().flat_map(|&segment| points.within(segment)) {
            if pieces.last().is_some_and(|last| last.block.span == block.span) {
                continue;
            }
            let (span, uses) = (block.span, range.uses_within(block.span));
            let ends = [(span.from, block.bundles[0]), (span.to - 1, block.bundles[1])].map(
                |(point, bundle)| {
                    let number =
                        range.covers(point).then(|| &mut self.bundle_numbers[bundle as usize])?;
                    if *number == u32::MAX {
                        *number = bundles.len() as u32;
                        bundles.push(bundle);
                    }
                    Some(*number as usize)
                },
            );
            let taken = match uses {
                [] => [self.taken(range, span); 2],
                [first, .., last] | [first @ last] => {
                    let (head, tail) = (
                        Segment { to: first.footprint().to, ..span },
                        Segment { from: last.footprint().from, ..span },
                    );
                    [self.taken(range, head), self.taken(range, tail)]
                }
            };
            let taken_between = match uses {
                [first, .., last] => {
                    self.taken(range, Segment { from: first.point, to: last.point })
                }
                _ => 0,
            };
            let store = match () {
                () if is_constant => 0.0,
                () if uses.iter().any(|usage| usage.is_def) => 1.0,
                () => STORE_COST,
            };
            pieces.push(Piece { block, uses, ends, taken, taken_between, store });
        }
        bundles.iter().for_each(|&bundle| self.bundle_numbers[bundle as usize] = u32::MAX);
        self.budget = self.budget.saturating_sub(pieces.len());
        (self.budget > 0).then_some((pieces, bundles.len()))
    }

    /// Extends the region from each chosen end of a block over as many uses as `reg` is free for.
    fn add_windows(
        &self,
        range: &Range,
        piece: &Piece,
        reg: u8,
        choices: &[i8],
        windows: &mut Segments,
    ) {
        let span = piece.block.span;
        let [enters, leaves] = piece.ends.map(|end| end.is_some_and(|bundle| choices[bundle] > 0));
        let is_free = |window: Segment| self.taken(range, window) >> reg & 1 == 0;
        if enters && leaves && is_free(span) {
            return push_segment(windows, span);
        }
        let insts =
            || piece.uses.chunk_by(|left, right| inst_of(left.point) == inst_of(right.point));
        let mut head_end = span.from;
        if enters {
            let ends =
                insts().map(|uses| uses.iter().map(|usage| usage.footprint().to).fold(0, u32::max));
            for to in [span.from + 1].into_iter().chain(ends) {
                if !is_free(Segment { from: head_end, to }) {
                    break;
                }
                head_end = to;
            }
            push_segment(windows, Segment { to: head_end, ..span });
        }
        if leaves {
            let mut tail_start = span.to;
            for from in [early(inst_of(span.to - 1))]
                .into_iter()
                .chain(insts().rev().map(|uses| uses[0].footprint().from))
            {
                if from < head_end || !is_free(Segment { from, to: tail_start }) {
                    break;
                }
                tail_start = from.min(tail_start);
            }
            push_segment(windows, Segment { from: tail_start, ..span });
        }
    }
}

/// Each bundle's choice: 1 for the register, -1 against, and 0 if nothing sways it.
fn settle(
    pieces: &[Piece],
    links: &[smallvec::SmallVec<[(usize, &Piece); 2]>],
    reg: u8,
) -> Vec<i8> {
    const LINK: f32 = (1.0 + STORE_COST) / 2.0;
    let mut forces = vec![0.0f32; links.len()];
    pieces.iter().for_each(|piece| piece.push_bundles(reg, &mut forces));
    let mut choices = vec![0i8; links.len()];
    // The strongest forces act first, so that a cold block does not decide for a hot one.
    let pushed = (0..).zip(&forces).filter(|(_, force)| **force != 0.0);
    let mut order: Vec<u64> =
        pushed.map(|(bundle, force)| u64::from(!force.abs().to_bits()) << 32 | bundle).collect();
    order.sort_unstable();
    let mut pending: VecDeque<usize> = order.into_iter().map(|key| key as u32 as usize).collect();
    for _ in 0..10 * links.len() {
        let Some(bundle) = pending.pop_front() else { break };
        let choice = i8::from(forces[bundle] > 1e-7) - i8::from(forces[bundle] < -1e-7);
        let change = f32::from(choice - std::mem::replace(&mut choices[bundle], choice));
        if change == 0.0 {
            continue;
        }
        for &(other, piece) in
            links[bundle].iter().filter(|(_, piece)| piece.taken[0] >> reg & 1 == 0)
        {
            forces[other] += change * LINK * piece.block.frequency;
            // One that agrees already is only the surer.
            if f32::from(choices[other]) * change <= 0.0 {
                pending.push_back(other);
            }
        }
    }
    choices
}

/// What the choices save in one block, compared with keeping the value in memory between blocks.
fn gain_of(piece: &Piece, reg: u8, choices: &[i8]) -> f32 {
    let chosen = piece.ends.map(|end| end.is_some_and(|bundle| choices[bundle] > 0));
    match (piece.gains(reg), chosen) {
        (Some(gains), _) => gains
            .into_iter()
            .zip(chosen)
            .filter(|(_, is_chosen)| *is_chosen)
            .map(|(gain, _)| gain)
            .sum(),
        (None, [true, false]) => -piece.store * piece.block.frequency,
        (None, [false, true]) => -piece.block.frequency,
        (None, _) => 0.0,
    }
}
