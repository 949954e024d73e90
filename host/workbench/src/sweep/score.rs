//! Turns measurements into ratios to the baseline, with confidence intervals.

use serde::Serialize;

use super::experiment::{Experiment, Goal};
use super::journal::Outcome;
use super::measure::Measured;
use super::variants::Variant;

/// One variant against the baseline. Each ratio is a geometric mean over the programs.
#[derive(Serialize)]
pub struct Score {
    pub name: String,
    /// The text of its pipeline file.
    pub pipeline: String,
    /// None if it failed on any program.
    pub ratios: Option<Ratios>,
    /// On how many programs its code differs from the baseline's.
    pub changed: usize,
    pub programs: Vec<Cell>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Ratios {
    pub run: Option<Estimate>,
    pub size: f64,
    pub compile: f64,
}

/// A ratio and its 95 % confidence interval.
#[derive(Clone, Copy, Serialize)]
pub struct Estimate {
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
}

/// One variant on one program.
#[derive(Default, Serialize)]
pub struct Cell {
    pub program: String,
    pub failure: Option<String>,
    pub identical: bool,
    pub compile_seconds: Option<f64>,
    pub text_bytes: Option<u64>,
    pub samples: Vec<f64>,
    pub run: Option<Estimate>,
}

/// The difference of two mean logarithms, and its variance.
#[derive(Clone, Copy)]
struct Shift {
    mean: f64,
    variance: f64,
}

impl Score {
    pub fn new(
        experiment: &Experiment,
        variant: &Variant,
        own: &[Outcome<Measured>],
        baseline: &[Outcome<Measured>],
    ) -> Self {
        let mut programs = Vec::new();
        let mut pairs = Vec::new();
        for ((program, own), base) in experiment.programs.iter().zip(own).zip(baseline) {
            let cell = Cell { program: program.name.clone(), ..Cell::default() };
            programs.push(match (own, base) {
                (Err(reason), _) | (_, Err(reason)) => {
                    Cell { failure: Some(reason.clone()), ..cell }
                }
                (Ok(own), Ok(base)) => {
                    pairs.push((own, base));
                    Cell {
                        identical: own.build.code == base.build.code,
                        compile_seconds: Some(own.build.compile_seconds),
                        text_bytes: Some(own.build.text_bytes),
                        samples: own.samples.clone(),
                        run: shift(own, base).map(|shift| estimate(&[shift], own.samples.len())),
                        ..cell
                    }
                }
            });
        }
        let mean_ratio = |of: fn(&Measured) -> f64| {
            let logs =
                pairs.iter().map(|(own, base)| (of(own).max(1e-9) / of(base).max(1e-9)).ln());
            (logs.sum::<f64>() / pairs.len() as f64).exp()
        };
        let shifts: Option<Vec<_>> = pairs.iter().map(|(own, base)| shift(own, base)).collect();
        let ratios = (pairs.len() == programs.len()).then(|| Ratios {
            run: shifts.map(|shifts| estimate(&shifts, pairs[0].0.samples.len())),
            size: mean_ratio(|measured| measured.build.text_bytes as f64),
            compile: mean_ratio(|measured| measured.build.compile_seconds),
        });
        let changed = programs.iter().filter(|cell| !cell.identical).count();
        Self {
            name: variant.name.clone(),
            pipeline: variant.text.clone(),
            ratios,
            changed,
            programs,
        }
    }

    /// The ratio that `goal` is about.
    pub fn estimate(&self, goal: Goal) -> Option<Estimate> {
        let exactly = |ratio| Some(Estimate { ratio, low: ratio, high: ratio });
        match goal {
            Goal::Run => self.ratios?.run,
            Goal::Size => exactly(self.ratios?.size),
            Goal::Compile => exactly(self.ratios?.compile),
        }
    }
}

/// The position of the best of `scores`, which is the first unless another is surely better.
pub fn best(scores: &[Score], goal: Goal) -> usize {
    let bar = scores[0].estimate(goal).map_or(f64::INFINITY, |first| first.ratio);
    let estimates = scores
        .iter()
        .enumerate()
        .filter_map(|(position, score)| Some((position, score.estimate(goal)?)));
    let better = estimates.filter(|(_, estimate)| estimate.high < bar);
    better.min_by(|a, b| a.1.ratio.total_cmp(&b.1.ratio)).map_or(0, |(position, _)| position)
}

/// Identical code has the same samples, and so exactly the same speed.
fn shift(own: &Measured, base: &Measured) -> Option<Shift> {
    let ([a, a_variance], [b, b_variance]) = (mean_log(&own.samples)?, mean_log(&base.samples)?);
    let variance = if own.build.code == base.build.code { 0.0 } else { a_variance + b_variance };
    Some(Shift { mean: a - b, variance })
}

/// The mean logarithm of `samples`, and the variance of that mean.
fn mean_log(samples: &[f64]) -> Option<[f64; 2]> {
    let count = samples.len() as f64;
    let mean = samples.iter().map(|sample| sample.ln()).sum::<f64>() / count;
    let squares: f64 = samples.iter().map(|sample| (sample.ln() - mean).powi(2)).sum();
    (!samples.is_empty()).then(|| [mean, squares / (count - 1.0).max(1.0) / count])
}

/// The geometric mean of `shifts`, each from `runs` samples a side.
fn estimate(shifts: &[Shift], runs: usize) -> Estimate {
    /// Student's t at 97.5 %, from 1 degree of freedom up. The fewest that the samples could have
    /// are assumed, so the interval errs on the wide side.
    const T: [f64; 12] = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.20, 2.18];
    let t = T.get(runs.saturating_sub(2)).copied().unwrap_or(1.96 + 2.7 / (runs - 1).max(1) as f64);
    let count = shifts.len() as f64;
    let mean = shifts.iter().map(|shift| shift.mean).sum::<f64>() / count;
    let margin = t * shifts.iter().map(|shift| shift.variance).sum::<f64>().sqrt() / count;
    Estimate { ratio: mean.exp(), low: (mean - margin).exp(), high: (mean + margin).exp() }
}
