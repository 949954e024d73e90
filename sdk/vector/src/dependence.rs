//! When two streams may be reordered, and the run-time checks that make it so.

use crate::{Address, Body, Rejection, Stream};
use passel_sdk::analysis::{Aliasing, Linear, Term};
use passel_sdk::ir::{Builder, Function, IntCC, Note, Opcode, Value};

/// The bytes that a stream touches in one iteration, and how they move.
#[derive(Clone, PartialEq, Eq)]
struct Extent {
    start: Linear,
    /// For a packed stream, the most that it moves.
    step: i64,
    size: i64,
    is_steady: bool,
}

impl Extent {
    fn of(func: &Function, body: &Body, stream: &Stream) -> Option<Extent> {
        let size = i64::from(stream.ty.bytes());
        match &stream.address {
            Address::Affine(affine) => Some(Extent {
                start: affine.start.clone(),
                step: affine.step,
                size,
                is_steady: true,
            }),
            Address::Packed { base, counter, fields } => {
                let size = size * i64::from(*fields);
                let first =
                    Linear::extended(func, body.start(func, counter.value), counter.extension);
                Some(Extent {
                    start: base.clone().plus(&first, counter.factor),
                    step: size,
                    size,
                    is_steady: false,
                })
            }
            _ => None,
        }
        .filter(|extent| extent.step.unsigned_abs() < 1 << 24)
    }
}

/// `distance` must not lie strictly between `low` and `high`, which grow with the lane count.
#[derive(Clone, PartialEq, Eq)]
struct Apart {
    /// Without a constant, which is folded into the bounds.
    distance: Linear,
    low: i64,
    high: i64,
    step: i64,
}

impl Apart {
    fn bounds(&self, lanes: u32) -> (i64, i64) {
        let reach = self.step * i64::from(lanes - 1);
        (self.low + reach.min(0), self.high + reach.max(0))
    }
}

/// A gap, read as unsigned, of which each iteration may close `rate` bytes.
#[derive(Clone, PartialEq, Eq)]
struct Gap {
    bytes: Linear,
    rate: i64,
    size: i64,
}

/// What must hold for some reorderings to be safe.
#[derive(Clone, Default)]
pub struct Checks {
    aparts: Vec<Apart>,
    gaps: Vec<Gap>,
    /// Counters that must not wrap round, as they start, with their steps.
    counters: Vec<(Term, i64)>,
    /// From distances that are known already.
    pub most_lanes: Option<u32>,
}

/// [`Checks`], computed.
pub struct Conditions {
    /// Each must be true.
    pub tests: Vec<Value>,
    /// The reorderings are safe for this many iterations.
    pub safe_count: Option<Value>,
}

impl Checks {
    /// How many tests there are to run.
    pub fn count(&self) -> usize {
        self.aparts.len() + self.gaps.len()
    }

    /// Whether a store may still change what a later group of iterations loads.
    pub fn may_feed_later_groups(&self) -> bool {
        !self.aparts.is_empty() || self.most_lanes.is_some()
    }

    /// Whether they bound the number of iterations.
    pub(crate) fn limit_count(&self) -> bool {
        !self.counters.is_empty() || self.gaps.iter().any(|gap| gap.rate != 0)
    }

    /// Lets `store` be put off past `other`, from later iterations and, with `in_same`, its own.
    pub fn delay(
        &mut self,
        func: &Function,
        body: &Body,
        aliasing: &Aliasing,
        store: &Stream,
        other: &Stream,
        in_same: bool,
    ) -> Result<(), Rejection> {
        let (loops, this) = (body.candidate.loops, body.candidate.this);
        if !aliasing.may_overlap_in(func, loops, this, store.memory, other.memory) {
            return Ok(());
        }
        let is_promised = !in_same && loops.note(func, this, Note::INDEPENDENT).is_some();
        let (Some(written), Some(touched)) =
            (Extent::of(func, body, store), Extent::of(func, body, other))
        else {
            return if is_promised { Ok(()) } else { Err(Rejection::Dependence) };
        };
        let distance = written.start.clone().plus(&touched.start, -1).wrapped(func.pointer_type());
        if written.is_steady && touched.is_steady && written.step == touched.step {
            return self.keep_apart(distance, &written, &touched, in_same, is_promised);
        }
        let trails = !in_same
            && !other.is_store()
            && touched.is_steady
            && (written.size..=touched.step).contains(&written.step);
        // Seen from above, a gap wraps round to something huge, and so passes.
        let mut gaps =
            vec![(distance.clone().plus(&Linear::constant(-1), trails.into()), &touched, &written)];
        gaps.extend((!trails).then(|| (Linear::default().plus(&distance, -1), &written, &touched)));
        for (bytes, lower, upper) in gaps {
            let rate = lower.step.max(0) - upper.step.min(0);
            let gap = Gap {
                bytes,
                rate: if rate == 0 { 0 } else { rate.max(lower.size) },
                size: lower.size,
            };
            match gap.bytes.as_constant() {
                Some(bytes) if bytes < 0 => {}
                Some(bytes) if bytes < 16 * gap.rate.max(gap.size) => {
                    return Err(Rejection::Dependence);
                }
                _ if is_promised || self.gaps.contains(&gap) => {}
                _ => self.gaps.push(gap),
            }
        }
        Ok(())
    }

    fn keep_apart(
        &mut self,
        mut distance: Linear,
        written: &Extent,
        touched: &Extent,
        in_same: bool,
        is_promised: bool,
    ) -> Result<(), Rejection> {
        let (step, known) = (written.step, std::mem::take(&mut distance.constant));
        let nearest = if in_same { 0 } else { step };
        let (low, high) = (nearest.max(0) - written.size, nearest.min(0) + touched.size);
        let apart = Apart {
            distance,
            low: low.saturating_sub(known),
            high: high.saturating_sub(known),
            step,
        };
        if apart.distance.terms.is_empty() {
            let is_safe = |&lanes: &u32| {
                let (low, high) = apart.bounds(lanes);
                low >= 0 || high <= 0
            };
            let lanes = (0..=10)
                .rev()
                .map(|log| 1 << log)
                .filter(|_| known.unsigned_abs() < 1 << 62)
                .find(is_safe)
                .ok_or(Rejection::Dependence)?;
            self.most_lanes = Some(self.most_lanes.map_or(lanes, |most| most.min(lanes)));
        } else if known.unsigned_abs() >= 1 << 31 {
            return Err(Rejection::Dependence);
        } else if let Some(twin) = self
            .aparts
            .iter_mut()
            .find(|twin| (&twin.distance, twin.step) == (&apart.distance, step))
        {
            (twin.low, twin.high) = (twin.low.min(apart.low), twin.high.max(apart.high));
        } else if !is_promised {
            self.aparts.push(apart);
        }
        Ok(())
    }

    /// Requires that a counter narrower than an address, as it starts, never wraps round.
    pub(crate) fn forbid_wrap(&mut self, start: Term, step: i64) {
        if !self.counters.contains(&(start, step)) {
            self.counters.push((start, step));
        }
    }

    /// Computes the checks for groups of up to `lanes` iterations, an offset of at least 1.
    pub fn emit(&self, b: &mut Builder, lanes: Value) -> Conditions {
        let ty = b.offset_type();
        let (mut tests, mut counts) = (Vec::new(), Vec::new());
        for apart in &self.aparts {
            let further = Linear::of(b, lanes).plus(&Linear::constant(1), -1);
            let low = Linear::constant(apart.low + 1).plus(&further, apart.step.min(0));
            let above_low = apart.distance.clone().plus(&low, -1).emit(b, ty);
            let mut span = Linear::constant(apart.high - apart.low - 1)
                .plus(&further, apart.step.abs())
                .emit(b, ty);
            if apart.high <= apart.low {
                span = b.binary_imm(Opcode::SMAX, span, 0);
            }
            tests.push(b.icmp(IntCC::Uge, above_low, span));
        }
        for gap in &self.gaps {
            let bytes = gap.bytes.emit(b, ty);
            match gap.rate {
                0 => tests.push(b.icmp_imm(IntCC::Uge, bytes, gap.size)),
                rate => counts.push(b.binary_imm(
                    Opcode::LSHR,
                    bytes,
                    (rate as u64).next_power_of_two().ilog2().into(),
                )),
            }
        }
        for &(start, step) in &self.counters {
            let magnitude = b.ty(start.value).bits()
                - u32::from(start.extension == passel_sdk::analysis::Extension::Sign);
            let mut room = Linear::constant((1 << magnitude) - 1);
            room.add_term(Term { factor: -1, ..start });
            let room = room.emit(b, ty);
            counts.push(b.binary_imm(Opcode::UDIV, room, step));
        }
        Conditions {
            tests,
            safe_count: counts.into_iter().reduce(|least, count| b.umin(least, count)),
        }
    }

    /// Makes the candidate's guard assume checks on reorderings within single iterations.
    pub fn assume(&self, func: &mut Function, body: &Body) -> Result<(), Rejection> {
        if self.count() == 0 {
            return Ok(());
        }
        let mut b = func.before(body.candidate.guard);
        let one = b.offset(1);
        let Conditions { mut tests, safe_count } = self.emit(&mut b, one);
        if let Some(safe_count) = safe_count {
            let is_exact = body.counts().all(|count| count.is_exact);
            let count = body
                .emit_count(&mut b, &mut tests)
                .filter(|_| is_exact)
                .ok_or(Rejection::Dependence)?;
            tests.push(b.icmp(IntCC::Ult, count, safe_count));
        }
        tests.into_iter().for_each(|test| body.candidate.assume(func, test));
        Ok(())
    }
}
