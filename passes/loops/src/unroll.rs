//! Replaces a short loop with a constant trip count by copies of its body.
//!
//!     before                                after
//!     loop(i): store a + i, 0               store a + 0, 0
//!              branch i < 1, loop(i + 1)    store a + 1, 0
//!
//! Legal when one exit has an exact, constant count; any others stay in every copy.

use passel_sdk::analysis::{Dominators, Inductions, Loop, Loops};
use passel_sdk::ir::{Copier, Edge, Function, Note, Opcode};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::transform::{can_duplicate, close_loop};

const SIZE: PassOption<u32> =
    PassOption::count("size", 160, "The most instructions that the copies may have together");
const TRIPS: PassOption<u32> = PassOption::count("trips", 16, "The most iterations to copy");

pub const PASS: Pass =
    Pass::function("unroll", "Replaces short loops by copies of their bodies", run)
        .options(&[SIZE.spec(), TRIPS.spec()])
        .breaks(&[Property::LCSSA]);

/// What `#pragma GCC unroll` may ask for.
const LARGEST_ON_REQUEST: u64 = 4096;

fn run(cx: &mut Context, func: &mut Function) {
    // Unrolling an inner loop can make the one around it short enough.
    for _ in 0..3 {
        // With preheaders, no loop's way in is another's way out.
        let Some((dominators, loops)) = crate::canonical(cx, func) else { return };
        let plans: Vec<_> = loops
            .leaves()
            .filter_map(|this| Some((this, plan(cx, func, &dominators, &loops, this)?)))
            .collect();
        if plans.is_empty() {
            return;
        }
        plans.iter().for_each(|&(this, _)| close_loop(func, &dominators, &loops, this));
        for (this, (exit, trips)) in plans {
            cx.applied(loops.location(func, this), format_args!("unrolled all {trips} iterations"));
            let entry = loops.entry_edge(func, this).expect("the loop is canonical");
            unroll(func, &loops, this, entry, exit, trips);
        }
        func.remove_unreachable_blocks();
    }
}

/// The counted exit, and how many iterations start.
fn plan(
    cx: &Context,
    func: &Function,
    dominators: &Dominators,
    loops: &Loops,
    this: Loop,
) -> Option<(Edge, u64)> {
    let inductions = Inductions::of(func, loops, this)?;
    let counted = |exit| {
        Some((
            exit,
            inductions
                .exit_count(func, dominators, exit)
                .filter(|c| c.is_exact)?
                .as_constant()?
                .checked_add(1)?,
        ))
    };
    let (exit, trips) =
        loops.exits(func, this).into_iter().filter_map(counted).min_by_key(|&(_, trips)| trips)?;
    // Counting and testing vanish, and so does most address arithmetic.
    let vanishes = |inst| {
        func.results(inst).next().is_some_and(|result| {
            !func.has_side_effects(inst) && inductions.affine(func, result).is_some()
        })
    };
    let body = loops
        .blocks(this)
        .iter()
        .flat_map(|&block| func.body(block))
        .filter(|&inst| !vanishes(inst));
    let weight: u64 = body.map(|inst| if func.opcode(inst) == Opcode::CALL { 8 } else { 1 }).sum();
    let total = trips.saturating_mul(weight + 2 * (loops.blocks(this).len() as u64 - 1));
    let fits = match loops.note(func, this, Note::UNROLL).and_then(|text| text.parse::<u64>().ok())
    {
        Some(asked) => trips <= asked.max(1) && total <= LARGEST_ON_REQUEST,
        None => trips == 1 || trips <= cx.option(TRIPS).into() && total <= cx.option(SIZE).into(),
    };
    (fits && loops.blocks(this).iter().all(|&block| can_duplicate(func, block)))
        .then_some((exit, trips))
}

fn unroll(func: &mut Function, loops: &Loops, this: Loop, mut entry: Edge, exit: Edge, trips: u64) {
    let (header, blocks) = (loops.header(this), loops.blocks(this));
    let leaves_first = func.outgoing(func.source(exit)).next() == Some(exit);
    let mut place = func.source(entry);
    for trip in 1..=trips {
        let mut copier = Copier::default();
        copier.copy_blocks(func, blocks, place);
        place = copier.block(blocks[blocks.len() - 1]);
        let taken = func
            .outgoing(copier.block(func.source(exit)))
            .nth(usize::from(leaves_first != (trip == trips)));
        func.keep_only_edge(taken.expect("the exit is a branch"));
        let back = func.incoming(copier.block(header)).next();
        func.set_target(entry, copier.block(header));
        let Some(back) = back else { return };
        entry = back;
        if trip == trips {
            // The last copy's latch, if it still has one, cannot be reached.
            func.set_target(back, header);
        }
    }
}
