//! Chooses the cheapest legal way to vectorize each candidate, and notes it on the loop.
//!
//!     before        after
//!     loop: ...     loop: note "vector.plan" "main 32 careful 32 short 0 least 1 prologue"
//!
//! It changes no code. A lane count is legal when the target has every operation and no dependence
//! is nearer. Unrolling is just more lanes than a register holds.

use passel_sdk::ir::Function;
use passel_sdk::plugin::{Context, Pass, PassOption};
use passel_sdk_vector::{
    Body, Costs, Ending, Graph, Plan, Rejection, Role, Shape, for_each_candidate,
};

const UNROLL: PassOption<u32> = PassOption::count(
    "unroll",
    4,
    "The most registers of its widest type that the main loop fills at a time",
);
const CAREFUL_LANES: PassOption<u32> =
    PassOption::count("careful-lanes", 0, "The lanes of the careful loop; 0 lets the pass choose");
const SHORT_LANES: PassOption<u32> = PassOption::count(
    "short-lanes",
    0,
    "The most lanes in an extra step that finishes a short loop; 0 for none",
);
const CHECKS: PassOption<u32> =
    PassOption::count("checks", 16, "The most overlap checks to run before a loop");
const ALWAYS: PassOption<bool> =
    PassOption::flag("always", false, "Vectorize whatever is legal, even if it costs more");

const OVERREAD: PassOption<bool> = PassOption::flag(
    "overread",
    true,
    "Let a load reach past its object, within a page that is read anyway",
);

const PASS: Pass =
    Pass::function("vector-plan", "Chooses each candidate loop's lanes and scalar copies", run)
        .options(&[
            UNROLL.spec(),
            CAREFUL_LANES.spec(),
            SHORT_LANES.spec(),
            CHECKS.spec(),
            ALWAYS.spec(),
            OVERREAD.spec(),
        ]);

passel_sdk::export_plugin! { passes: [PASS] }

/// Past this cost in quarter cycles, a loop's own overhead no longer matters.
const LONG_BODY: u32 = 160;
/// Fewer iterations than this are quicker one at a time, unless one cheap step does them.
const FEW_TRIPS: u32 = 4;
/// The most registers of its widest type that the short step fills.
const SHORT_REGISTERS: u32 = 4;

fn run(cx: &mut Context, func: &mut Function) {
    for_each_candidate(cx, func, |func, candidate| {
        let body = Body::of(func, candidate)?;
        let fixed = |scalable: Option<Rejection>| {
            let is_absent = |reason: &Rejection| matches!(reason, Rejection::Unsupported(..));
            plan(cx, func, &body, false)
                .map_err(|reason| scalable.filter(|_| is_absent(&reason)).unwrap_or(reason))
        };
        // A few iterations are better done as one fixed vector than by a loop of any length.
        let is_short = body.constant_bound().is_some_and(|count| count < 16) && fixed(None).is_ok();
        let plan = match cx.target().vectors().scalable && !is_short {
            true => plan(cx, func, &body, true).or_else(|reason| fixed(Some(reason)))?,
            false => fixed(None)?,
        };
        candidate.set_plan(func, &plan);
        Ok(())
    });
}

fn plan(cx: &Context, func: &Function, body: &Body, scalable: bool) -> Result<Plan, Rejection> {
    let costs = Costs { target: cx.target(), scalable };
    let graph = &Graph::of(cx, func, body, costs)?;
    let shape = Shape::of(func, body, graph, costs)?;
    if graph.checks.count() > cx.option(CHECKS) as usize {
        return Err(Rejection::TooManyChecks(graph.checks.count()));
    }
    let lanes = if scalable {
        scalable_lanes(costs, graph)?
    } else {
        main_lanes(cx, costs, body, graph, &shape)?
    };
    let (vector, scalar) = (costs.of_graph(graph, lanes)?, costs.of_scalar(func, body) * lanes);
    // The vector form must also pay for getting in and out. A scalable one is likely to be wider.
    if vector * 5 > scalar * if scalable { 8 } else { 4 } && !cx.option(ALWAYS) {
        return Err(Rejection::Unprofitable { lanes, vector, scalar });
    }
    let mut checked = shape.checked[1].iter().map(|&index| &graph.windows[index]);
    let (in_bounds, is_unbounded) =
        (!cx.option(OVERREAD), checked.any(|window| !graph.is_bounded_by_count(window)));
    if in_bounds && is_unbounded {
        return Err(Rejection::Overread);
    }
    let epilogue = shape.ending == Ending::Epilogue || shape.has_inexact_test;
    if scalable {
        let is_long = shape.has_inexact_test || vector.0 > LONG_BODY / 2;
        let unroll = if is_long { 1 } else { power_of_two_up_to(cx.option(UNROLL).min(4).into()) };
        return Ok(Plan {
            scalable,
            in_bounds,
            main_lanes: lanes * unroll,
            careful_lanes: lanes,
            short_lanes: 0,
            least_trips: 1,
            prologue: false,
            epilogue,
        });
    }
    let is_whole = shape.is_whole(graph, lanes);
    let short_lanes = short_lanes(cx, costs, graph, &shape);
    Ok(Plan {
        scalable,
        in_bounds,
        main_lanes: lanes,
        careful_lanes: if is_whole { 0 } else { careful_lanes(cx, costs, graph).min(lanes) },
        short_lanes,
        least_trips: if graph.is_pure() || is_whole || short_lanes != 0 && partials(graph) == 0 {
            1
        } else {
            FEW_TRIPS
        },
        prologue: !is_whole && is_unbounded,
        epilogue,
    })
}

/// One register of the widest lanes; or fewer lanes, if the target can only compress wide ones.
fn scalable_lanes(costs: Costs, graph: &Graph) -> Result<u32, Rejection> {
    let most =
        costs.register_bits() / graph.lane_bits().1.max(if graph.has_selection() { 32 } else { 8 });
    let fewer = [most, most / 2, most / 4]
        .into_iter()
        .find(|&lanes| lanes >= 2 && costs.of_graph(graph, lanes).is_ok());
    fewer.map_or_else(|| costs.of_graph(graph, most).map(|_| most), Ok)
}

fn power_of_two_up_to(number: u64) -> u32 {
    1 << number.clamp(1, 256).ilog2()
}

/// How many carried values are kept as vectors, and folded at the end.
fn partials(graph: &Graph) -> usize {
    graph
        .carried
        .iter()
        .filter(|carried| matches!(carried.role, Role::Reduction(_) | Role::Selection { .. }))
        .count()
}

fn main_lanes(
    cx: &Context,
    costs: Costs,
    body: &Body,
    graph: &Graph,
    shape: &Shape,
) -> Result<u32, Rejection> {
    let ((narrowest, widest), register) = (graph.lane_bits(), costs.register_bits());
    let partials = partials(graph);
    let unroll = cx
        .option(UNROLL)
        .min(cx.target().vectors().register_count / 4 / (partials as u32).max(1))
        .max(1);
    // Narrow lanes should fill a register, even if the wide ones then need a few more.
    let filled =
        (register / narrowest).min(if partials == 0 { 2 } else { 1 } * unroll * register / widest);
    let mut lanes = power_of_two_up_to((unroll * register / widest).max(filled).into());
    while lanes > filled.max(2) && costs.of_graph(graph, lanes)?.0 > LONG_BODY {
        lanes /= 2;
    }
    lanes = lanes.min(graph.checks.most_lanes.unwrap_or(lanes));
    if lanes < 2 {
        return Err(Rejection::Dependence);
    }
    let Some(trips) = shape.count.or(body.constant_bound()) else { return Ok(lanes) };
    lanes = lanes.min(power_of_two_up_to(trips));
    let whole = [lanes, lanes / 2, lanes / 4]
        .into_iter()
        .find(|&fewer| fewer >= filled.min(lanes).max(2) && shape.is_whole(graph, fewer));
    whole.or((trips >= 8).then_some(lanes)).ok_or(Rejection::FewTrips(trips))
}

/// Enough for most short trips to end in one step, without making that step slow.
fn careful_lanes(cx: &Context, costs: Costs, graph: &Graph) -> u32 {
    let register = costs.register_bits() / graph.lane_bits().0;
    match cx.option(CAREFUL_LANES) {
        0 if cx.target().vectors().has_predicates() => {
            (4 * costs.register_bits() / graph.lane_bits().1).clamp(32, 64)
        }
        0 if graph.is_pure() => register.clamp(32, 64),
        0 => register.clamp(16, 32),
        asked => power_of_two_up_to(asked.max(2).into()),
    }
}

fn short_lanes(cx: &Context, costs: Costs, graph: &Graph, shape: &Shape) -> u32 {
    let most = (SHORT_REGISTERS * costs.register_bits() / graph.lane_bits().1).max(32);
    let lanes = cx.option(SHORT_LANES).min(most).min(graph.checks.most_lanes.unwrap_or(most));
    let is_useful = lanes >= 2 && shape.count.is_none() && shape.suits_short_step(graph, costs);
    if is_useful { power_of_two_up_to(lanes.into()) } else { 0 }
}
