//! Lets a filter that has no compressing store write whole registers straight to its output.
//!
//! The lanes past those kept are then wrong for a while, which is harmless if the loop is certain to
//! overwrite them. So a few groups at the end are tested first. Once they keep a register's worth, every
//! group before them may store directly, and only they themselves go through the buffer.

use crate::frame::{EVEN, Frame, State, USUALLY};
use crate::step::Step;
use passel_sdk::ir::{Block, Builder, IntCC, Opcode, Type, Value};
use passel_sdk_vector::graph::{Kind, Store, Update};

/// A filter that keeps less than this many groups show spends little on its buffer anyway.
const MOST_GROUPS: u32 = 6;

impl Frame<'_> {
    /// Whether any group's masks can be computed on their own, and all iterations will run.
    pub fn can_look_ahead(&self) -> bool {
        let is_carried = |kind: &Kind| {
            matches!(kind, Kind::Partial(_) | Kind::Previous { .. } | Kind::Expand { .. })
        };
        let is_free = self.graph.nodes.values().iter().all(|data| !is_carried(&data.kind));
        is_free
            && !self.graph.checks.may_feed_later_groups()
            && self.graph.tests.is_empty()
            && self.shape.checked[0].is_empty()
            && self.count.is_some()
            && !self.staged_counters().is_empty()
    }

    /// Goes on in a block that takes a state, the last index at which a group may start, and whether
    /// stores are direct. Gives that block.
    pub fn look_ahead(&self, b: &mut Builder, state: &State, last_start: Value) -> Block {
        let (ty, lanes, counters) = (b.offset_type(), self.plan.main_lanes, self.staged_counters());
        let types: Vec<Type> =
            state.arguments().iter().map(|&value| b.ty(value)).chain([ty, Type::I1]).collect();
        let (scan, phase) = (self.block(b, vec![ty; 1 + counters.len()]), self.block(b, types));
        let (no, yes, zero) = (b.bool(false), b.bool(true), b.offset(0));
        let staged = [state.arguments(), vec![last_start, no]].concat();
        let room = b.sub(last_start, state.index);
        let is_short = b.icmp_imm(IntCC::Ult, room, ((MOST_GROUPS + 1) * lanes).into());
        let floor = b.binary_imm(Opcode::ADD, last_start, -i64::from(MOST_GROUPS * lanes));
        self.branch(
            b,
            is_short,
            EVEN,
            (phase, &staged),
            (scan, &[vec![last_start], vec![zero; counters.len()]].concat()),
        );

        b.switch_to(scan);
        let mut found = b.params(scan).to_vec();
        let mut step = Step::new(self, lanes, state, found[0], Vec::new());
        found[0] = b.binary_imm(Opcode::ADD, found[0], -i64::from(lanes));
        let mut is_enough = yes;
        for (total, &(counter, _)) in found[1..].iter_mut().zip(&counters) {
            let Update::By(mask) = self.graph.updates[counter] else {
                unreachable!("a counter has a mask")
            };
            let mask = step.value(b, mask);
            let kept = b.mask_count(ty, mask);
            *total = b.add(*total, kept);
            let covers = b.icmp_imm(IntCC::Uge, *total, self.overhang(counter).into());
            is_enough = b.and(is_enough, covers);
        }
        self.leave_if(
            b,
            is_enough,
            EVEN,
            phase,
            &[state.arguments(), vec![found[0], yes]].concat(),
        );
        let goes_on = b.icmp(IntCC::Ne, found[0], floor);
        self.branch(b, goes_on, USUALLY, (scan, &found), (phase, &staged));
        phase
    }

    /// The most elements that a store under `counter` writes past those that it keeps.
    fn overhang(&self, counter: usize) -> u32 {
        let lanes = |store: &Store| match *store {
            Store::Compress { ref place, value, .. } if place.index == counter => {
                self.costs.staged_lanes(self.graph.nodes[value].lane)
            }
            _ => None,
        };
        self.graph.stores.iter().filter_map(lanes).max().unwrap_or(0)
    }
}
