//! Makes the scalar copies of a loop that its plan asks for.
//!
//!     before                                    after
//!     guard ok, copy, original                  guard ok, copy, original
//!     copy(s): guard true, body, original(s)    copy(s): guard true, next, epilogue(s)
//!                                               next:    guard true, body, prologue(s, 1)
//!                                               prologue(s, n): n iterations, then epilogue(s)
//!
//! The *epilogue* finishes what the vector loop leaves, apart from the *versioned* original that runs
//! when a check fails. The *prologue* runs a given number of iterations, which takes a stream over
//! the end of a page; `vectorize` then sends it back to the vector loop.
//!
//! Legal for a loop with any number of exits, provided that it is closed: each copy passes its own
//! values to the same exit blocks, so the function stays in LCSSA form throughout.

use passel_sdk::analysis::Loop;
use passel_sdk::ir::{Block, Copier, Function, IntCC, Opcode, View};
use passel_sdk::plugin::{Context, Pass};
use passel_sdk::transform::is_closed;
use passel_sdk_vector::{Candidate, Rejection, for_each_candidate};

const PASS: Pass =
    Pass::function("lcssa-peel", "Makes the prologues and epilogues of vector loops", run);

passel_sdk::export_plugin! { passes: [PASS] }

fn run(cx: &mut Context, func: &mut Function) {
    for_each_candidate(cx, func, |func, candidate| {
        let plan = candidate.plan(func).ok_or(Rejection::NoPlan)?;
        if candidate.prologue.is_some() || !plan.prologue && !plan.epilogue {
            return Ok(());
        }
        let original = Original::of(func, candidate).ok_or(Rejection::Disturbed)?;
        candidate.keeping_notes(func, |func| {
            if plan.epilogue && func.incoming_count(original.entry) > 1 {
                let epilogue = original.copy(func, candidate).block(original.entry);
                func.set_target(candidate.handover, epilogue);
            }
            if plan.prologue {
                add_prologue(func, candidate, &original);
            }
        });
        Ok(())
    });
}

/// The loop that a candidate hands over to.
struct Original {
    /// Passes its parameters straight on to the header.
    entry: Block,
    this: Loop,
}

impl Original {
    fn of(func: &Function, candidate: &Candidate) -> Option<Original> {
        let entry = func.target(candidate.handover);
        let View::Jump(jump) = func.view(func.first_inst(entry)?) else { return None };
        let this = candidate.loops.headed_by(func.target(jump.edge))?;
        let only_passes = func.arguments(jump.edge) == func.params(entry)
            && func.params(entry).iter().all(|&param| func.use_count(param) == 1);
        candidate.loops.back_edge(func, this)?;
        (only_passes && is_closed(func, candidate.loops, this)).then_some(Original { entry, this })
    }

    fn copy(&self, func: &mut Function, candidate: &Candidate) -> Copier<'static> {
        let blocks = [&[self.entry], candidate.loops.blocks(self.this)].concat();
        let mut copier = Copier::default();
        copier.copy_blocks(func, &blocks, blocks[blocks.len() - 1]);
        copier
    }
}

fn add_prologue(func: &mut Function, candidate: &Candidate, original: &Original) {
    let (copier, ty) = (original.copy(func, candidate), func.offset_type());
    let (entry, header) =
        (copier.block(original.entry), copier.block(candidate.loops.header(original.this)));
    let back =
        func.incoming(header).find(|&edge| func.source(edge) != entry).expect("it is a loop");
    let (steps, left) = (func.add_param(entry, ty), func.add_param(header, ty));
    func.push_argument(func.outgoing(entry).next().expect("it jumps to the header"), steps);

    let (state, finish) = (func.arguments(back).to_vec(), func.target(candidate.handover));
    let latch = func.split_edge(back);
    func.remove_inst(func.terminator(latch));
    let mut b = func.at_end(latch);
    let left = b.located(candidate.location).binary_imm(Opcode::ADD, left, -1);
    let goes_on = b.icmp_imm(IntCC::Ne, left, 0);
    b.branch_with(goes_on, (header, &[&state[..], &[left]].concat()), (finish, &state));

    let into_body = func.outgoing(candidate.header).next().expect("it is a guard");
    let (body, choice) = (func.target(into_body), func.split_edge(into_body));
    func.remove_inst(func.terminator(choice));
    let (truth, one) = (func.bool(true), func.offset(1));
    let guard = func.at_end(choice).located(candidate.location).guard(truth, body, entry);
    let arguments = [func.arguments(candidate.handover), &[one]].concat();
    func.set_arguments(func.edges(guard).nth(1).expect("a guard has two edges"), &arguments);
}
