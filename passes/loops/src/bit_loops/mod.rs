//! Replaces a loop that takes a word apart one bit at a time by what it computes: a count of bits, a
//! reversal or a CRC.
//!
//!     before                                       after
//!     loop(x, n): n2 = add n, (and x, 1)           n2 = add n0, (popcount x0)
//!                 x2 = lshr x, 1                   (the empty loop is left for `indvars`)
//!                 branch x2 != 0, loop(x2, n2)
//!
//! Legal when the loop is one block without effects. One with a constant count is run on symbolic
//! bits, so its spelling does not matter, and the same evaluation proves the replacement equal.

mod crc;
mod shifting;
mod symbolic;

use passel_sdk::analysis::Inductions;
use passel_sdk::ir::{Block, Builder, Edge, Effects, Function, Opcode, Type, Use, Value, View};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::target::Target;

use symbolic::{Evaluation, Word};

pub const PASS: Pass =
    Pass::function("bit-loops", "Turns loops over single bits into counts and CRCs", run)
        .breaks(&[Property::LCSSA]);

const MOST_INSTS: usize = 24;

fn run(cx: &mut Context, func: &mut Function) {
    let Some((dominators, loops)) = crate::canonical(cx, func) else { return };
    let mut awaited = Vec::new();
    for this in loops.leaves().filter(|&this| loops.blocks(this).len() == 1) {
        let header = loops.header(this);
        let is_simple = |(count, inst)| count < MOST_INSTS && func.effects(inst) == Effects::NONE;
        let View::Branch(branch) = func.view(func.terminator(header)) else { continue };
        let inductions = func
            .body(header)
            .enumerate()
            .all(is_simple)
            .then(|| Inductions::of(func, &loops, this));
        let Some(Inductions { entry, back, .. }) = inductions.flatten() else { continue };
        let (condition, stays_if) = (branch.condition, back == branch.if_true);
        let candidate = BitLoop { target: cx.target(), header, entry, back, condition, stays_if };
        let location = loops.location(func, this);
        if let Some(what) = candidate
            .replace_counted(func)
            .or_else(|| candidate.replace_shifting(func, &dominators, &mut awaited))
        {
            cx.applied(location, format_args!("replaced a loop by {what}"));
        }
    }
    awaited.into_iter().for_each(|(entry, value)| shifting::spin_if_zero(func, entry, value));
}

struct BitLoop {
    target: Target,
    header: Block,
    entry: Edge,
    back: Edge,
    /// The loop goes round again if `condition` is `stays_if`.
    condition: Value,
    stays_if: bool,
}

/// A parameter to which each iteration adds `addend`, which is an `i1` if it is added by a select.
#[derive(Clone, Copy)]
struct Tally {
    param: Value,
    next: Value,
    addend: Value,
}

impl BitLoop {
    fn is_cheap(&self, opcode: Opcode, ty: Type) -> bool {
        self.target.cost(opcode, ty, ty).is_some_and(|cost| cost.0 <= 8)
    }

    fn before<'f>(&self, func: &'f mut Function) -> Builder<'f> {
        func.at_end(func.source(self.entry))
    }

    fn is_outside(&self, func: &Function, place: Use) -> bool {
        func.block_of(func.user(place)) != self.header
            || func.receiver(place).is_some_and(|(edge, _)| edge != self.back)
    }

    fn is_used_after(&self, func: &Function, value: Value) -> bool {
        func.uses(value).any(|place| self.is_outside(func, place))
    }

    fn replace_after(&self, func: &mut Function, old: Value, new: Value) {
        func.replace_uses_if(old, new, |func, place| self.is_outside(func, place));
    }

    fn tallies(&self, func: &Function) -> Vec<Tally> {
        let tally = |&param: &Value| {
            let next = func.across(self.back, param);
            let added = |sum| match func.view_of(sum) {
                View::Add(add) if add.lhs == param => Some(add.rhs),
                View::Add(add) if add.rhs == param => Some(add.lhs),
                _ => None,
            };
            let addend = match func.view_of(next) {
                View::Select(select) if select.if_false == param => {
                    (func.const_int(added(select.if_true)?) == Some(1))
                        .then_some(select.condition)?
                }
                _ => added(next).filter(|&addend| !func.is_constant(addend))?,
            };
            self.is_used_after(func, next).then_some(Tally { param, next, addend })
        };
        func.params(self.header).iter().filter_map(tally).collect()
    }

    /// Makes the tally's final value its start plus the number of ones in `bits`.
    fn finish_tally(&self, func: &mut Function, tally: Tally, bits: Value) {
        let (start, mut b) = (func.across(self.entry, tally.param), self.before(func));
        let (ty, count) = (b.ty(start), b.popcount(bits));
        let count = b.resize(ty, count, false);
        let total = b.add(start, count);
        self.replace_after(func, tally.next, total);
    }

    /// For a loop with a constant count.
    fn replace_counted(&self, func: &mut Function) -> Option<&'static str> {
        let (mut evaluation, tallies) = (Evaluation::default(), self.tallies(func));
        let mut addends: Vec<Vec<Option<Word>>> = vec![Vec::new(); tallies.len()];
        let (mut edge, mut trips) = (self.entry, 0);
        loop {
            trips += 1;
            evaluation.run_block(func, edge);
            addends
                .iter_mut()
                .zip(&tallies)
                .for_each(|(all, tally)| all.push(evaluation.word(func, tally.addend)));
            match evaluation.word(func, self.condition)?.number()? != 0 {
                holds if holds != self.stays_if => break,
                _ if trips == 64 => return None,
                _ => edge = self.back,
            }
        }
        // A few iterations are as quick unrolled.
        let mut outcome = None;
        for (tally, addends) in tallies.into_iter().zip(addends).filter(|_| trips >= 4) {
            if let Some((input, mask)) = evaluation.distinct_bits(&addends)
                && self.is_cheap(Opcode::POPCOUNT, func.ty(input))
            {
                let bits = self.before(func).binary_imm(Opcode::AND, input, mask as i64);
                self.finish_tally(func, tally, bits);
                outcome = Some("a population count");
            }
        }
        let results: Vec<Value> =
            func.body(self.header).flat_map(|inst| func.results(inst)).collect();
        for result in results.into_iter().filter(|_| trips >= 4) {
            let word =
                self.is_used_after(func, result).then(|| evaluation.word(func, result)).flatten();
            if let Some((new, what)) = word.and_then(|word| {
                crc::find(self, func, &mut evaluation, &word, func.ty(result), trips)
            }) {
                self.replace_after(func, result, new);
                outcome = Some(what);
            }
        }
        outcome
    }
}
