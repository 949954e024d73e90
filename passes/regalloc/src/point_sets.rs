//! A set of registers for each point, whose union over any stretch is quick to find.

use std::ops::{Index, Range};

use crate::points::Segment;

/// How many sets of one level are summed up by one of the next.
const FAN: usize = 32;
/// A level this short is quicker to scan than to sum up.
const SHORT: usize = 1024;

pub struct PointSets {
    sets: Vec<u32>,
    summary: Option<Box<PointSets>>,
}

fn union_of(sets: &[u32]) -> u32 {
    sets.iter().fold(0, |all, set| all | set)
}

impl PointSets {
    pub fn new(size: usize) -> Self {
        let summary = (size > SHORT).then(|| Box::new(Self::new(size.div_ceil(FAN))));
        Self { sets: vec![0; size], summary }
    }

    pub fn len(&self) -> usize {
        self.sets.len()
    }

    pub fn into_vec(self) -> Vec<u32> {
        self.sets
    }

    pub fn union(&self, segments: impl Iterator<Item = Segment>) -> u32 {
        segments.fold(0, |all, segment| all | self.union_within(segment.indices()))
    }

    fn union_within(&self, Range { start, end }: Range<usize>) -> u32 {
        match &self.summary {
            Some(summary) if end - start > 2 * FAN => {
                let whole = start.div_ceil(FAN)..end / FAN;
                union_of(&self.sets[start..whole.start * FAN])
                    | union_of(&self.sets[whole.end * FAN..end])
                    | summary.union_within(whole)
            }
            _ => union_of(&self.sets[start..end]),
        }
    }

    pub fn toggle(&mut self, points: Range<usize>, registers: u32) {
        self.sets[points.clone()].iter_mut().for_each(|set| *set ^= registers);
        self.sum_up(points);
    }

    fn sum_up(&mut self, points: Range<usize>) {
        let Some(summary) = &mut self.summary else { return };
        let chunks = points.start / FAN..points.end.div_ceil(FAN);
        for (index, chunk) in chunks.clone().zip(self.sets[chunks.start * FAN..].chunks(FAN)) {
            summary.sets[index] = union_of(chunk);
        }
        summary.sum_up(chunks);
    }

    pub fn add(&mut self, points: Range<usize>, registers: u32) {
        self.sets[points.clone()].iter_mut().for_each(|set| *set |= registers);
        if let Some(summary) = self.summary.as_mut().filter(|_| !points.is_empty()) {
            summary.add(points.start / FAN..points.end.div_ceil(FAN), registers);
        }
    }
}

impl Index<usize> for PointSets {
    type Output = u32;

    fn index(&self, point: usize) -> &u32 {
        &self.sets[point]
    }
}
