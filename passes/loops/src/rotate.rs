//! Moves a loop's test from its top to its bottom.
//!
//!     before                              after
//!     head(i): branch i < n, body, out    entry:   branch 0 < n, body(0), out
//!     body:    ...                        body(i): ...
//!              jump head(i + 1)                    branch i + 1 < n, body(i + 1), out
//!
//! Always legal: the first test is a copy. Each iteration then takes one branch instead of two,
//! and what is hoisted from the body is certain to have been needed. For that second reason, the
//! tests that follow the first move too, if they come before a load that could be hoisted, or
//! only test a flag.

use passel_sdk::analysis::{Loop, Loops, MemoryRef, decompose};
use passel_sdk::ir::{Block, Edge, Function, Type, View};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::transform::{can_duplicate, duplicate_block};

const SIZE: PassOption<u32> =
    PassOption::count("size", 16, "The most instructions in a test that is copied");
const LOADS: PassOption<bool> = PassOption::flag(
    "loads",
    true,
    "Also rotate an innermost loop whose test reads memory, which the vectorizer prefers as written",
);

pub const PASS: Pass = Pass::function("rotate", "Moves each loop's test to its bottom", run)
    .options(&[SIZE.spec(), LOADS.spec()])
    .breaks(&[Property::LCSSA]);

/// How many of a loop's tests may move.
const ROUNDS: usize = 3;

fn run(cx: &mut Context, func: &mut Function) {
    for _ in 0..ROUNDS {
        let Some((_, loops)) = crate::canonical(cx, func) else { return };
        let plans: Vec<(Loop, (Edge, Edge))> = loops
            .inner_first()
            .filter_map(|this| Some((this, plan(cx, func, &loops, this)?)))
            .collect();
        let has_more = plans.iter().any(|&(this, (_, stay))| {
            hides_invariant_load(func, &loops, this)
                || tests_flag(func, loops.header(this), func.target(stay))
        });
        rotate(func, plans.into_iter().map(|plan| plan.1));
        if !has_more {
            return;
        }
    }
}

/// Whether a loop that only reads has, past its first test, a load that could leave it.
fn hides_invariant_load(func: &Function, loops: &Loops, this: Loop) -> bool {
    let insts = |skipped| loops.blocks(this)[skipped..].iter().flat_map(|&block| func.body(block));
    let is_fixed =
        |memory: MemoryRef| loops.is_invariant(func, this, decompose(func, memory.address).0);
    loops.is_leaf(this)
        && insts(0).all(|inst| !func.has_side_effects(inst))
        && insts(1).filter_map(|inst| MemoryRef::read_by(func, inst)).any(is_fixed)
}

/// Whether `block` branches on a truth that the previous iteration found.
fn tests_flag(func: &Function, header: Block, block: Block) -> bool {
    let View::Branch(branch) = func.view(func.terminator(block)) else { return false };
    let flag = match func.view_of(branch.condition) {
        View::Icmp(test) if func.is_zero(test.rhs) => test.lhs,
        _ => branch.condition,
    };
    let is_truth = |value| match func.view_of(value) {
        View::Zext(cast) => func.ty(cast.operand) == Type::I1,
        _ => func.ty(value) == Type::I1,
    };
    func.params(header).contains(&flag)
        && func.incoming_values(flag).any(|(_, value)| is_truth(value))
}

fn rotate(func: &mut Function, plans: impl Iterator<Item = (Edge, Edge)>) {
    for (entry, stay) in plans {
        let header = func.target(entry);
        if func.incoming_count(func.target(stay)) > 1 {
            func.split_edge(stay);
        }
        duplicate_block(func, &[entry], None);
        if let Some(back) =
            func.only_incoming(header).filter(|&back| func.outgoing(func.source(back)).len() == 1)
        {
            func.merge_along(back);
        }
    }
}

/// The edge into the loop, and the edge from its header that stays inside.
fn plan(cx: &Context, func: &Function, loops: &Loops, this: Loop) -> Option<(Edge, Edge)> {
    let (header, latch) = (loops.header(this), func.source(loops.back_edge(func, this)?));
    let View::Branch(branch) = func.view(func.terminator(header)) else { return None };
    let stays = |edge| loops.contains(this, func.target(edge));
    let moves = |address| !loops.is_invariant(func, this, decompose(func, address).0);
    let reads = || {
        func.body(header)
            .filter_map(|inst| MemoryRef::read_by(func, inst))
            .any(|memory| moves(memory.address))
    };
    let worthwhile = stays(branch.if_true) != stays(branch.if_false)
        && (func.outgoing(latch).all(stays) || !reads() && (hides_invariant_load(func, loops, this) || tests_flag(func, header, header)))
        // A vector loop is laid out as the vectorizer meant it.
        && !func.body(header).flat_map(|inst| func.results(inst)).any(|value| func.ty(value).is_vector())
        && func.body(header).nth(cx.option(SIZE) as usize).is_none()
        && (cx.option(LOADS) || !loops.is_leaf(this) || !reads());
    let stay = if stays(branch.if_true) { branch.if_true } else { branch.if_false };
    (worthwhile && can_duplicate(func, header)).then_some((loops.entry_edge(func, this)?, stay))
}
