//! Keeps each load that may reach past its array within a page that the scalar loop does read.
//!
//! The first lane of such a load is certain to be read. So it is safe if it is aligned to its size,
//! which the lead stream is in the main loop, or if a test shows that it does not cross a page.

use crate::frame::{EVEN, Frame, RARELY, State};
use passel_sdk::ir::{Block, Builder, IntCC, Opcode, Value};
use passel_sdk_vector::graph::Window;

/// Aligning further than a cache line gains nothing, unless it is for safety.
const CACHE_LINE: i64 = 64;

impl Frame<'_> {
    /// How many bytes `window` has gone past a multiple of `unit`, in its own direction.
    pub fn progress(&self, b: &mut Builder, window: &Window, index: Value, unit: i64) -> Value {
        let ty = b.offset_type();
        let mut position = window.address.emit_at(b, ty, index);
        if window.address.step < 0 {
            let end = b.binary_imm(Opcode::ADD, position, window.stride());
            position = b.neg(end);
        }
        b.binary_imm(Opcode::AND, position, unit - 1)
    }

    /// From 1 to the careful loop's lanes.
    pub fn lanes_to_alignment(&self, b: &mut Builder, index: Value) -> Value {
        let lanes = b.offset(self.plan.careful_lanes.into());
        let Some(lead) = &self.shape.lead else { return lanes };
        let bytes = lead.stride() * i64::from(self.plan.careful_lanes);
        let progress = self.progress(
            b,
            lead,
            index,
            if lead.is_speculative { bytes } else { bytes.min(CACHE_LINE) },
        );
        let past = b.binary_imm(Opcode::LSHR, progress, lead.stride().ilog2().into());
        b.sub(lanes, past)
    }

    /// The window whose alignment makes it safe in the main loop.
    fn aligned_window(&self) -> Option<&Window> {
        self.shape.lead.as_ref().filter(|lead| lead.is_speculative && !self.slides())
    }

    /// Whether a group that would cross a page moves back to end with it instead. That tests some
    /// iterations twice, and leaves no stream aligned.
    fn slides(&self) -> bool {
        let checked = &self.shape.checked[0];
        let is_late = |window: &Window| window.exits_before > 0 || window.is_masked;
        self.graph.is_pure() && checked.len() > 1 && !self.graph.windows.iter().any(is_late)
    }

    pub fn is_misaligned_for_main(&self, b: &mut Builder, index: Value) -> Option<Value> {
        let lead = self.aligned_window()?;
        let progress =
            self.progress(b, lead, index, lead.stride() * i64::from(self.plan.main_lanes));
        Some(b.icmp_imm(IntCC::Ne, progress, 0))
    }

    /// If `lanes` iterations of `window` cross a page, runs `crossing` with how many do not.
    fn if_crossing(
        &self,
        b: &mut Builder,
        window: &Window,
        index: Value,
        lanes: u32,
        crossing: impl FnOnce(&mut Builder, Value, Block),
    ) {
        let page = i64::from(self.costs.target.vectors().page_size);
        let progress = self.progress(b, window, index, page);
        let crosses = b.icmp_imm(IntCC::Ugt, progress, page - window.stride() * i64::from(lanes));
        self.aside_if(b, crosses, RARELY, |b, onward| {
            let page = b.offset(page);
            let bytes = b.sub(page, progress);
            let room = b.binary_imm(Opcode::UDIV, bytes, window.stride());
            crossing(b, room, onward);
        });
    }

    pub fn check_careful_pages(
        &self,
        b: &mut Builder,
        state: &State,
        lanes: u32,
        remaining: Option<Value>,
    ) {
        for window in self.shape.checked[1].iter().map(|&index| &self.graph.windows[index]) {
            let bounded = remaining.filter(|_| self.graph.is_bounded_by_count(window));
            let is_tail = |b: &mut Builder, remaining| {
                b.icmp_imm(IntCC::Ult, remaining, (lanes + u32::from(window.has_gap)).into())
            };
            if let Some(remaining) = bounded.filter(|_| self.plan.in_bounds) {
                let is_tail = is_tail(b, remaining);
                self.leave_if(b, is_tail, EVEN, self.handover, &state.arguments());
                continue;
            }
            self.if_crossing(b, window, state.index, lanes, |b, room, onward| {
                let mut arguments = state.arguments();
                if let Some(remaining) = bounded {
                    let is_tail = is_tail(b, remaining);
                    self.branch(b, is_tail, EVEN, (self.handover, &arguments), (onward, &[]));
                } else {
                    arguments.push(b.binary_imm(Opcode::UMAX, room, 1));
                    b.jump(self.step_over, &arguments);
                }
            });
        }
    }

    /// Gives the index at which the group is safe, or leaves for `after`.
    pub fn check_main_pages(&self, b: &mut Builder, parts: &State, after: Block) -> Value {
        let lanes = self.plan.main_lanes;
        let is_aligned = |window: &Window| {
            self.aligned_window().is_some_and(|lead| lead.address == window.address)
        };
        let windows = self.shape.checked[0]
            .iter()
            .map(|&index| &self.graph.windows[index])
            .filter(|window| !is_aligned(window));
        let windows: Vec<&Window> = windows.collect();
        if !self.slides() {
            for window in windows {
                self.if_crossing(b, window, parts.index, lanes, |b, _, _| {
                    _ = b.jump(after, &parts.arguments())
                });
            }
            return parts.index;
        }
        let ty = b.offset_type();
        let (slide, group) = (self.block(b, []), self.block(b, [ty]));
        for window in &windows {
            self.if_crossing(b, window, parts.index, lanes, |b, _, _| _ = b.jump(slide, &[]));
        }
        b.jump(group, &[parts.index]);

        b.switch_to(slide);
        let page = i64::from(self.costs.target.vectors().page_size);
        let mut room = b.offset(lanes.into());
        for window in windows {
            let (page_size, progress) =
                (b.offset(page), self.progress(b, window, parts.index, page));
            let bytes = b.sub(page_size, progress);
            let own = b.binary_imm(Opcode::UDIV, bytes, window.stride());
            room = b.umin(room, own);
        }
        let end = b.add(parts.index, room);
        let (is_stuck, is_too_soon) =
            (b.icmp_imm(IntCC::Eq, room, 0), b.icmp_imm(IntCC::Ult, end, lanes.into()));
        let (cannot, start) =
            (b.or(is_stuck, is_too_soon), b.binary_imm(Opcode::ADD, end, -i64::from(lanes)));
        self.branch(b, cannot, RARELY, (after, &parts.arguments()), (group, &[start]));
        b.switch_to(group);
        b.params(group)[0]
    }
}
