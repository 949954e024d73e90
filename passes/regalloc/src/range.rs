//! A part of a web's life that is either all in one register or not in any.

use smallvec::SmallVec;

use crate::points::{Point, Points, Segment, early, inst_of, late};

/// Sorted and disjoint.
pub type Segments = SmallVec<[Segment; 2]>;
/// Sorted by point.
pub type Uses = SmallVec<[Use; 4]>;

/// A place at which a value is read or written.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub point: Point,
    pub is_def: bool,
    /// If not, a copy or the instruction itself can reach the spill slot.
    pub needs_reg: bool,
}

impl Use {
    /// The least that a range must cover to give this use a register. A result stays in its
    /// register until the next gap, where it can be stored.
    pub fn footprint(self) -> Segment {
        let inst = inst_of(self.point);
        match self.is_def {
            true => Segment { from: self.point, to: early(inst + 1) },
            false => Segment { from: self.point.min(early(inst)), to: self.point + 1 },
        }
    }
}

/// What to try if a range finds no register. Each step leads only to later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Wait until all whole webs have had their turn.
    Fresh,
    /// Split into a region that has a free register and the rest; this has been done so many times.
    Global(u8),
    /// Split between the uses.
    Local,
    /// It only serves one instruction, which cannot do without.
    Minimal,
}

#[derive(Clone, Debug)]
pub struct Range {
    pub web: u32,
    pub segments: Segments,
    pub uses: Uses,
    pub stage: Stage,
    /// How often it is used, for each point at which it occupies a register.
    pub weight: f32,
    /// The number of the register that it has, or was last meant for.
    pub reg: Option<u8>,
}

/// Adds a segment that starts no earlier than the last.
pub fn push_segment(segments: &mut Segments, segment: Segment) {
    match segments.last_mut() {
        _ if segment.is_empty() => {}
        Some(last) if segment.from <= last.to => last.to = last.to.max(segment.to),
        _ => segments.push(segment),
    }
}

/// The segments that overlap `window`, cut to fit it.
pub fn clip(segments: &[Segment], window: Segment) -> impl Iterator<Item = Segment> + '_ {
    let first = segments.partition_point(|segment| segment.to <= window.from);
    segments[first..]
        .iter()
        .map(move |segment| segment.clipped(window))
        .take_while(|segment| !segment.is_empty())
}

impl Range {
    pub fn length(&self) -> u32 {
        self.segments.iter().map(|segment| segment.to - segment.from).sum()
    }

    pub fn hull(&self) -> Segment {
        Segment { from: self.segments[0].from, to: self.segments[self.segments.len() - 1].to }
    }

    pub fn covers(&self, point: Point) -> bool {
        clip(&self.segments, Segment { from: point, to: point + 1 }).next().is_some()
    }

    pub fn uses_within(&self, window: Segment) -> &[Use] {
        let [first, end] = [window.from, window.to]
            .map(|point| self.uses.partition_point(|usage| usage.point < point));
        &self.uses[first..end]
    }

    /// What it would cost to reach memory at every use.
    pub fn use_frequency(&self, points: &Points) -> f32 {
        self.uses
            .iter()
            .map(|usage| points.at(usage.point).frequency * if usage.needs_reg { 1.0 } else { 0.6 })
            .sum()
    }

    /// The part of the range within sorted `windows`, which cut no use's footprint. A value can enter
    /// a register only in a gap, at the start of a block or at its definition, so each segment is
    /// trimmed to start at one.
    pub fn part(&self, points: &Points, windows: &[Segment], stage: Stage) -> Range {
        let mut part = Range {
            web: self.web,
            segments: Segments::new(),
            uses: Uses::new(),
            stage,
            weight: 0.0,
            reg: self.reg,
        };
        for &window in windows {
            clip(&self.segments, window)
                .for_each(|segment| push_segment(&mut part.segments, segment));
        }
        for segment in &mut part.segments {
            let is_defined = |point| {
                self.uses_within(Segment { from: point, to: point + 1 })
                    .iter()
                    .any(|usage| usage.is_def)
            };
            if segment.from == late(inst_of(segment.from)) && !is_defined(segment.from) {
                segment.from += 1;
            }
            if !segment.is_empty() && points.is_ahead_of_gap(segment.from) {
                segment.from += 1;
            }
            if !segment.is_empty() {
                part.uses.extend_from_slice(self.uses_within(*segment));
            }
        }
        part.segments.retain(|segment| !segment.is_empty());
        part
    }

    /// The part of the range outside sorted `windows`.
    pub fn rest(&self, points: &Points, windows: &[Segment], stage: Stage) -> Range {
        let starts = [0].into_iter().chain(windows.iter().map(|window| window.to));
        // A result must keep its register up to the next gap, where a window that starts there begins.
        let ends = windows
            .iter()
            .map(|window| window.from + Point::from(points.is_ahead_of_gap(window.from)))
            .chain([Point::MAX]);
        let between: Segments = starts
            .zip(ends)
            .map(|(from, to)| Segment { from, to })
            .filter(|gap| !gap.is_empty())
            .collect();
        self.part(points, &between, stage)
    }
}
