//! Finds the guarded copies that the stages work on.
//!
//!     guard assumption, entry, original(start)
//!     entry:          jump header(start)
//!     header(state):  guard true, body, original(state)        the hand-over
//!     body:           ...  jump header(next)
//!
//! The hand-over says that the original may take over before any iteration. It is ordinary IR, so
//! whatever runs between the stages keeps the two loops' variables matched.

use crate::Rejection;
use passel_sdk::analysis::{Dominators, Loop, Loops};
use passel_sdk::ir::{Block, Edge, Function, Inst, Location, Opcode, Value, View};
use passel_sdk::plugin::Context;

/// A guarded copy of an innermost loop.
#[derive(Clone)]
pub struct Candidate<'l> {
    /// As they were before the stage edited any candidate.
    pub dominators: &'l Dominators,
    /// As they were before the stage edited any candidate.
    pub loops: &'l Loops,
    /// The copy, not the original.
    pub this: Loop,
    /// The `guard` that chooses between this copy and the original.
    pub guard: Inst,
    /// Its parameters are the loop's state, and its terminator is the hand-over.
    pub header: Block,
    /// Passes the header's parameters to a scalar loop that finishes the job.
    pub handover: Edge,
    /// `None` until `lcssa-peel` adds one, which it does only if the plan asks.
    pub prologue: Option<Prologue>,
    /// The first block after the hand-overs.
    pub first: Block,
    /// Where the loop is in the source, for remarks.
    pub location: Location,
}

/// A scalar copy that runs a given number of iterations.
#[derive(Clone, Copy)]
pub struct Prologue {
    /// Passes what the hand-over does, and then that number.
    pub entry: Edge,
    /// Taken after that many; passes the same things on to the hand-over's target.
    pub done: Edge,
}

/// Runs a stage on each candidate. One that it rejects gets a remark, and is removed.
pub fn for_each_candidate(
    cx: &Context,
    func: &mut Function,
    mut stage: impl FnMut(&mut Function, &Candidate) -> Result<(), Rejection>,
) {
    if !func.blocks().any(|block| func.opcode(func.terminator(block)) == Opcode::GUARD) {
        return;
    }
    // Each stage edits only its own candidate, so the analyses stay right for the others.
    let (dominators, loops) = (cx.analyses().dominators(func), cx.analyses().loops(func));
    let candidates: Vec<Candidate> =
        loops.leaves().filter_map(|this| Candidate::at(func, &dominators, &loops, this)).collect();
    let version = func.cfg_version();
    for candidate in candidates {
        if let Err(reason) = stage(func, &candidate) {
            cx.missed(candidate.location, format_args!("loop not vectorized: {reason}"));
            func.keep_only_edge(func.edges(candidate.guard).nth(1).expect("a guard has two edges"));
        }
    }
    if func.cfg_version() != version {
        func.remove_unreachable_blocks();
    }
}

impl<'l> Candidate<'l> {
    fn at(
        func: &Function,
        dominators: &'l Dominators,
        loops: &'l Loops,
        this: Loop,
    ) -> Option<Candidate<'l>> {
        let header = loops.header(this);
        let View::Guard(handover) = func.view(func.terminator(header)) else { return None };
        // Other passes may have run since the copy was made, and given it more cycles.
        let edges = loops.blocks(this).iter().flat_map(|&block| func.outgoing(block));
        let goes_back = |&edge: &Edge| {
            let (source, target) = (func.source(edge), func.target(edge));
            loops.contains(this, target) && dominators.rank(target) <= dominators.rank(source)
        };
        let entry =
            loops.entry_edge(func, this).filter(|_| edges.filter(goes_back).count() == 1)?;
        let into = if func.opcode(func.terminator(func.source(entry))) == Opcode::GUARD {
            entry
        } else {
            func.only_incoming(func.source(entry))?
        };
        let guard = func.terminator(func.source(into));
        let is_guarded = matches!(func.view(guard), View::Guard(guard) if guard.candidate == into);
        let mut first = Some(func.target(handover.candidate)).filter(|_| is_guarded)?;
        let mut prologue = None;
        if let View::Guard(second) = func.view(func.terminator(first)) {
            let mut finishing = func.incoming(func.target(handover.original));
            let start = func.target(second.original);
            let done = finishing.find(|&edge| dominators.dominates(start, func.source(edge)));
            prologue = done.map(|done| Prologue { entry: second.original, done });
            first = func.target(second.candidate);
        }
        let location = func.location(guard);
        Some(Candidate {
            dominators,
            loops,
            this,
            guard,
            header,
            handover: handover.original,
            prologue,
            first,
            location,
        })
    }

    /// The header first, and each block after its dominators.
    pub fn blocks(&self) -> &'l [Block] {
        self.loops.blocks(self.this)
    }

    /// Whether `block` was part of the copy when the stage began.
    pub fn contains(&self, block: Block) -> bool {
        self.loops.contains(self.this, block)
    }

    /// Whether `value` is a constant, or is defined outside the copy.
    pub fn is_invariant(&self, func: &Function, value: Value) -> bool {
        self.loops.is_invariant(func, self.this, value)
    }

    /// The block in which to compute what the guard or the vector loop needs from the start.
    pub(crate) fn guard_block(&self, func: &Function) -> Block {
        func.block_of(self.guard)
    }

    /// Lets the copy run only if `condition`, which is computed before the guard, also holds.
    pub fn assume(&self, func: &mut Function, condition: Value) {
        let old = func.operands(self.guard)[0];
        let both =
            if func.is_ones(old) { condition } else { func.before(self.guard).and(old, condition) };
        func.rewrite(self.guard, Opcode::GUARD, &[both]);
    }
}
