//! Puts a loop over strips in front of the source, which still runs if a test fails.

use crate::footprint::{Extent, Footprint};
use crate::source::{Carried, Counted, Source};
use crate::stage::{Buffer, Point, Stage, Strip, next_block, repeat};
use passel_sdk::ir::{Builder, Function, IntCC, Value};
use rustc_hash::FxHashMap;

/// With fewer columns than this, the source is quicker.
const FEW_COLUMNS: i64 = 8;
/// The most pairs of accesses to test.
pub const MOST_PAIRS: usize = 24;

pub struct Plan<'l> {
    pub source: Source<'l>,
    pub stages: Vec<Stage>,
    /// An inner loop, and the stage that runs for each of its rows.
    pub inner: Option<(Counted<'l>, usize)>,
    /// The columns in a strip, if there are buffers. Without, one strip has them all.
    pub width: u32,
    /// Invariant conditions, and the truth that each must have.
    pub assumptions: Vec<(Value, bool)>,
    /// The accesses that may overlap, and whether one column may have the same bytes of both.
    pub pairs: Vec<(Footprint, Footprint, bool)>,
}

impl Plan<'_> {
    fn carried(&self) -> impl Iterator<Item = &Carried> {
        self.stages.iter().flat_map(|stage| &stage.carried)
    }

    /// Whether the loop is long enough, and all that it passes on is known after its last strip.
    pub fn is_feasible(&self, func: &Function) -> bool {
        let (source, outer) = (&self.source, &self.source.outer);
        let is_known = |&value: &Value| {
            source.is_recomputable(func, value)
                || self
                    .carried()
                    .any(|carried| source.resolve(carried.next) == source.resolve(value))
        };
        self.pairs.len() <= MOST_PAIRS
            && outer.count.as_constant().is_none_or(|count| count >= FEW_COLUMNS as u64 - 1)
            && func.arguments(outer.exit).iter().all(is_known)
    }

    pub fn emit(&self, func: &mut Function) {
        let entry = self.source.outer.inductions.entry;
        let (preheader, original) = (func.source(entry), func.split_edge(entry));
        let (jump, location) =
            (func.terminator(preheader), func.location(func.terminator(self.source.outer.header)));
        func.remove_inst(jump);
        let b = &mut func.at_end(preheader);
        b.located(location);

        let buffers = self.add_buffers(b);
        let (columns, zero, width) =
            (self.source.outer.emit_trips(b), b.offset(0), b.offset(self.width.into()));
        let rows = self
            .inner
            .as_ref()
            .map(|(inner, _)| inner.emit_trips(b))
            .unwrap_or_else(|| b.offset(1));
        let extent = Extent {
            columns,
            rows,
            strip: if buffers.is_empty() { columns } else { b.umin(columns, width) },
        };
        let require = |b: &mut Builder, condition: Value| {
            let onward = next_block(b, &[]);
            let branch = b.branch(condition, onward, original);
            b.edges(branch).zip([24, 1]).for_each(|(edge, weight)| b.set_weight(edge, weight));
            b.switch_to(onward);
        };
        let is_long = b.icmp_imm(IntCC::Uge, columns, FEW_COLUMNS);
        require(b, is_long);
        for &(condition, truth) in &self.assumptions {
            let holds = if truth { condition } else { b.not(condition) };
            require(b, holds);
        }
        for (first, second, may_share) in &self.pairs {
            let is_apart = first.emit_is_apart(b, &self.source, second, extent, *may_share);
            require(b, is_apart);
        }

        let mut state: Vec<Value> = self.carried().map(|carried| carried.start).collect();
        let strip = Strip { source: &self.source, first: zero, length: columns, buffers: &buffers };
        if buffers.is_empty() {
            self.emit_strip(b, strip, rows, &mut state);
        } else {
            // Whole strips have buffers of their own, which can then become registers.
            let (whole, buffers) = (b.udiv(columns, width), &self.add_buffers(b));
            only_if_nonzero(b, whole, &mut state, |b, state| {
                repeat(b, whole, state, |b, number, state| {
                    let first = b.mul(number, width);
                    self.emit_strip(
                        b,
                        Strip { first, length: width, buffers, ..strip },
                        rows,
                        state,
                    )
                });
            });
            let (first, length) = (b.mul(whole, width), b.urem(columns, width));
            only_if_nonzero(b, length, &mut state, |b, state| {
                self.emit_strip(b, Strip { first, length, ..strip }, rows, state)
            });
        }
        self.emit_exit(b, extent, &state);
    }

    fn add_buffers(&self, func: &mut Function) -> FxHashMap<Buffer, Value> {
        let mut buffers = FxHashMap::default();
        for &(_, buffer) in self.stages.iter().flat_map(|stage| &stage.saves) {
            buffers.entry(buffer).or_insert_with(|| {
                let slot = func.add_slot((func.ty(buffer).bytes() * self.width).into(), 16);
                func.slot_address(slot)
            });
        }
        buffers
    }

    fn emit_strip(&self, b: &mut Builder, strip: Strip, rows: Value, mut state: &mut [Value]) {
        let mut row = b.offset(0);
        for (number, stage) in self.stages.iter().enumerate() {
            let own;
            (own, state) = state.split_at_mut(stage.carried.len());
            if self.inner.as_ref().is_some_and(|inner| inner.1 == number) {
                repeat(b, rows, own, |b, counter, own| {
                    row = counter;
                    stage.emit(b, strip, row, own)
                });
            } else {
                stage.emit(b, strip, row, own);
            }
        }
    }

    fn emit_exit(&self, b: &mut Builder, extent: Extent, state: &[Value]) {
        let one = b.offset(1);
        let mut last =
            Point::new(&self.source, b.sub(extent.columns, one), b.sub(extent.rows, one));
        self.carried().zip(state).for_each(|(carried, &value)| last.bind(carried.next, value));
        let exit = self.source.outer.exit;
        let (target, mut arguments) = (b.target(exit), b.arguments(exit).to_vec());
        arguments.iter_mut().for_each(|value| *value = last.fetch(b, *value));
        b.jump(target, &arguments);
    }
}

/// Runs `body`, which updates `state`, unless `count` is zero.
fn only_if_nonzero(
    b: &mut Builder,
    count: Value,
    state: &mut [Value],
    body: impl FnOnce(&mut Builder, &mut [Value]),
) {
    let (is_zero, join, work) =
        (b.icmp_imm(IntCC::Eq, count, 0), next_block(b, state), next_block(b, &[]));
    b.branch_with(is_zero, (join, state), (work, &[]));
    b.switch_to(work);
    body(b, state);
    b.jump(join, state);
    b.switch_to(join);
    state.copy_from_slice(b.params(join));
}
