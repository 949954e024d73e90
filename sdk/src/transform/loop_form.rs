//! The forms that loop passes expect.
//!
//! A *canonical* loop has a preheader and one back edge. In a *closed* loop (LCSSA), values leave
//! only as arguments of exit edges, so the loop can be copied without touching any later use.

use super::SsaBuilder;
use crate::analysis::{Analyses, Dominators, Loop, Loops};
use crate::ir::{Block, Edge, Function, Use, Value};
use smallvec::SmallVec;

/// Gives every loop a preheader and a single back edge, and removes unreachable blocks.
pub fn canonicalize_loops(func: &mut Function, analyses: &Analyses) {
    if analyses.dominators(func).reverse_postorder().len() != func.block_count() {
        func.remove_unreachable_blocks();
    }
    let loops = analyses.loops(func);
    // All edges are found first, since the new blocks are unknown to `loops`.
    let mut merges = Vec::new();
    for this in loops.inner_first() {
        let header = loops.header(this);
        let (back, entries): (Vec<Edge>, Vec<Edge>) =
            func.incoming(header).partition(|&edge| loops.contains(this, func.source(edge)));
        if loops.preheader(func, this).is_none() {
            merges.push((entries, false));
        }
        if back.len() > 1 {
            merges.push((back, true));
        }
    }
    for (edges, is_latch) in merges {
        let block = merge_edges(func, &edges);
        if is_latch {
            func.move_block_after(block, func.source(edges[0]));
        }
    }
}

/// Routes `edges`, which share a target, through one new block.
pub(super) fn merge_edges(func: &mut Function, edges: &[Edge]) -> Block {
    let target = func.target(edges[0]);
    let location = func.location(func.terminator(func.source(edges[0])));
    let block = func.add_block_before(target);
    let mut arguments = func.arguments(edges[0]).to_vec();
    let differing: Vec<usize> = (0..arguments.len())
        .filter(|&position| {
            edges.iter().any(|&edge| func.arguments(edge)[position] != arguments[position])
        })
        .collect();
    for &position in &differing {
        arguments[position] = func.add_param(block, func.ty(arguments[position]));
    }
    for &edge in edges {
        let passed: Vec<Value> =
            differing.iter().map(|&position| func.arguments(edge)[position]).collect();
        func.redirect(edge, block, &passed);
    }
    func.at_end(block).located(location).jump(target, &arguments);
    block
}

fn defined_in(func: &Function, block: Block) -> impl Iterator<Item = Value> {
    func.params(block).iter().copied().chain(func.insts(block).flat_map(|inst| func.results(inst)))
}

fn outside_uses<'a>(
    func: &'a Function,
    loops: &'a Loops,
    this: Loop,
    value: Value,
) -> impl Iterator<Item = Use> {
    func.uses(value).filter(move |&place| !loops.contains(this, func.block_of(func.user(place))))
}

/// Whether the loop's values leave it only as arguments of its exit edges.
pub fn is_closed(func: &Function, loops: &Loops, this: Loop) -> bool {
    let mut values = loops.blocks(this).iter().flat_map(|&block| defined_in(func, block));
    values.all(|value| outside_uses(func, loops, this, value).next().is_none())
}

/// Makes [`is_closed`] hold, without changing any block or edge.
pub fn close_loop(func: &mut Function, dominators: &Dominators, loops: &Loops, this: Loop) {
    let values = loops.blocks(this).iter().flat_map(|&block| defined_in(func, block));
    let leaving: Vec<Value> =
        values.filter(|&v| outside_uses(func, loops, this, v).next().is_some()).collect();
    let mut exits: SmallVec<[Block; 4]> =
        loops.exits(func, this).into_iter().map(|edge| func.target(edge)).collect();
    exits.sort_unstable();
    exits.dedup();
    for value in leaving {
        let (ty, home) =
            (func.ty(value), func.def_block(value).expect("it is defined in the loop"));
        let mut ssa = SsaBuilder::new(ty);
        for &exit in exits.iter().filter(|&&exit| dominators.dominates(home, exit)) {
            // An edge from outside the loop passes the value too, and is rewritten with the rest.
            ssa.define(exit, func.add_merged_param(exit, ty, |_, _| value));
        }
        let places: Vec<Use> = outside_uses(func, loops, this, value).collect();
        ssa.rewrite(func, &places);
    }
}
