//! Replaces each planned candidate by vector loops.
//!
//!     before                          after
//!     loop(i): x = load a + i         careful(i): up to 32 iterations, under a mask
//!              branch x == k, out                 branch done, out, aligned ? main : careful
//!              jump loop(i + 1)       main(i):    x = load <32 x i32> a + i
//!                                                 branch mask_any x == k, out, main(i + 32)
//!
//! It checks every precondition in the IR again, so a stale note cannot give wrong code. It reads
//! only bytes known to be there, or in a page that the scalar loop is certain to read, and writes no
//! byte that the scalar loop would not. Whatever guard is left is lowered to "take the original".

mod accumulate;
mod careful;
mod endings;
mod frame;
mod look_ahead;
mod main_loop;
mod nodes;
mod pages;
mod partial;
mod scalable;
mod step;

use frame::Frame;
use passel_sdk::ir::{Block, Function, Slot, View};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::transform::is_closed;
use passel_sdk_vector::{
    Body, Candidate, Costs, Graph, Plan, Rejection, Shape, for_each_candidate,
};

const PASS: Pass =
    Pass::function("vectorize", "Writes the vector loops", run).breaks(&[Property::LCSSA]);

passel_sdk::export_plugin! { passes: [PASS] }

fn run(cx: &mut Context, func: &mut Function) {
    // No two loops run at once, so they share their buffers.
    let mut buffers: Vec<Slot> = Vec::new();
    for_each_candidate(cx, func, |func, candidate| vectorize(cx, func, candidate, &mut buffers));
    let original = |block: Block| match func.view(func.terminator(block)) {
        View::Guard(guard) => Some(guard.original),
        _ => None,
    };
    let unresolved: Vec<_> = func.blocks().filter_map(original).collect();
    if !unresolved.is_empty() {
        unresolved.into_iter().for_each(|edge| func.keep_only_edge(edge));
        func.remove_unreachable_blocks();
    }
}

fn vectorize(
    cx: &Context,
    func: &mut Function,
    candidate: &Candidate,
    buffers: &mut Vec<Slot>,
) -> Result<(), Rejection> {
    let (body, plan) = (Body::of(func, candidate)?, candidate.plan(func));
    let costs = Costs { target: cx.target(), scalable: plan.is_some_and(|plan| plan.scalable) };
    let graph = Graph::of(cx, func, &body, costs)?;
    let (shape, plan) = (Shape::of(func, &body, &graph, costs)?, plan.ok_or(Rejection::NoPlan)?);
    let is_state = |&value: &_| {
        body.is_invariant(func, value) || func.params(candidate.header).contains(&value)
    };
    let is_whole =
        plan.careful_lanes == 0 && !plan.scalable && shape.is_whole(&graph, plan.main_lanes);
    let is_legal = plan.main_lanes.is_power_of_two()
        && (2..=256).contains(&plan.main_lanes)
        && plan.most_lanes() <= graph.checks.most_lanes.unwrap_or(Plan::MOST_LANES)
        && (!plan.scalable || !shape.has_inexact_test || plan.main_lanes == plan.careful_lanes)
        && (plan.short_lanes == 0
            || (2..=256).contains(&plan.short_lanes)
                && plan.short_lanes.is_power_of_two()
                && shape.suits_short_step(&graph, costs))
        && (is_whole
            || plan.careful_lanes.is_power_of_two()
                && (2..=plan.main_lanes).contains(&plan.careful_lanes))
        && graph.windows.iter().all(|window| {
            window.stride() * i64::from(plan.most_lanes()) <= cx.target().vectors().page_size.into()
        });
    if !is_legal
        || !is_closed(func, candidate.loops, candidate.this)
        || !func.arguments(candidate.handover).iter().all(is_state)
    {
        return Err(Rejection::Disturbed);
    }
    costs.of_graph(&graph, if plan.scalable { plan.careful_lanes } else { plan.main_lanes })?;
    Frame::build(func, &body, &graph, &shape, plan, costs, buffers);
    cx.applied(candidate.location, format_args!("loop vectorized: {}", summary(&graph, plan)));
    Ok(())
}

fn summary(graph: &Graph, plan: Plan) -> String {
    let lanes = format!("{}{}", if plan.scalable { "vscale x " } else { "" }, plan.main_lanes);
    let packed = graph
        .stores
        .iter()
        .filter(|store| matches!(store, passel_sdk_vector::graph::Store::Compress { .. }))
        .count();
    let counts = [
        (graph.tests.len(), "early exit"),
        (packed, "compressing store"),
        (graph.checks.count(), "overlap check"),
    ];
    let details = counts
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, what)| format!(", {count} {what}{}", if count == 1 { "" } else { "s" }));
    format!("{lanes} iterations at a time{}", details.collect::<String>())
}
