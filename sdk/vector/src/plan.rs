//! How a graph becomes loops.
//!
//! There are two. The *main* loop takes whole groups of iterations as fast as it can. The *careful*
//! loop can stop after any lane, and does the rest: a short trip, the way up to an aligned address,
//! the lanes before an exit, and the tail.

use crate::graph::{Graph, Store, Test, Window};
use crate::{Body, Costs, Rejection, Role};
use passel_sdk::ir::Function;
use std::fmt;
use std::str::FromStr;

/// The choices that `vector-plan` makes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Plan {
    /// Whether the lane counts are multiples of `vscale`. The careful loop then takes one register
    /// at a time under a predicate, with loads that stop at a fault, and needs no prologue.
    pub scalable: bool,
    /// How many iterations each pass of the main loop does. They may take several registers.
    pub main_lanes: u32,
    /// 0 if the main loop always does the whole job.
    pub careful_lanes: u32,
    /// A loop of up to this many iterations is done in one straight step; 0 if there is none.
    pub short_lanes: u32,
    /// With fewer iterations than this, the original runs.
    pub least_trips: u32,
    /// Whether no load may reach past its object, so that a tail is left to scalar code if need be.
    pub in_bounds: bool,
    /// Whether a scalar loop is needed to step over the end of a page.
    pub prologue: bool,
    /// Whether a scalar loop is needed to finish.
    pub epilogue: bool,
}

impl Plan {
    /// The most iterations that a group can have, at the largest `vscale`.
    pub const MOST_LANES: u32 = 1024;
    pub(crate) const LARGEST_VSCALE: u32 = 16;

    /// The most iterations that any step does at once, at the largest `vscale`.
    pub fn most_lanes(&self) -> u32 {
        self.main_lanes.max(self.short_lanes) * if self.scalable { Plan::LARGEST_VSCALE } else { 1 }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "main {} careful {} short {} least {}",
            self.main_lanes, self.careful_lanes, self.short_lanes, self.least_trips
        )?;
        let copies = [
            ("scalable", self.scalable),
            ("in-bounds", self.in_bounds),
            ("prologue", self.prologue),
            ("epilogue", self.epilogue),
        ];
        copies.iter().filter(|copy| copy.1).try_for_each(|(word, _)| write!(f, " {word}"))
    }
}

impl FromStr for Plan {
    type Err = Rejection;

    fn from_str(text: &str) -> Result<Plan, Rejection> {
        let words: Vec<&str> = text.split(' ').collect();
        let ["main", main, "careful", careful, "short", short, "least", least, copies @ ..] =
            &words[..]
        else {
            return Err(Rejection::NoPlan);
        };
        let number = |word: &str| word.parse::<u32>().map_err(|_| Rejection::NoPlan);
        let (prologue, epilogue) = (copies.contains(&"prologue"), copies.contains(&"epilogue"));
        Ok(Plan {
            scalable: copies.contains(&"scalable"),
            in_bounds: copies.contains(&"in-bounds"),
            main_lanes: number(main)?,
            careful_lanes: number(careful)?,
            short_lanes: number(short)?,
            least_trips: number(least)?,
            prologue,
            epilogue,
        })
    }
}

/// What happens once the vector loops have used up their count.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Ending {
    /// They have no count.
    Never,
    /// They ran every iteration, and leave by this exit, which is at the latch.
    Leave(usize),
    /// One more iteration runs as straight scalar code, and leaves by this exit.
    LastIteration(usize),
    /// The count was only a lower bound, so a scalar loop goes on.
    Epilogue,
}

/// What follows from a graph, whatever the plan.
pub struct Shape {
    /// What follows the last counted iteration.
    pub ending: Ending,
    /// The count, if it is a constant.
    pub count: Option<u64>,
    /// The windows that must be kept within a page: in the main loop, and in the careful one.
    pub checked: [Vec<usize>; 2],
    /// The window that the careful loop brings to an aligned address.
    pub lead: Option<Window>,
    /// Whether an exit is only suspected by the vector code, and left for a scalar loop to find.
    pub has_inexact_test: bool,
    /// Whether the main loop must leave an iteration over, since it reads the gap before that one.
    pub needs_spare: bool,
}

impl Shape {
    /// Rejects a loop that has no exit, or whose main exit has not been chosen.
    pub fn of(
        func: &Function,
        body: &Body,
        graph: &Graph,
        costs: Costs,
    ) -> Result<Shape, Rejection> {
        let main_exit = body.candidate.main_exit(func).ok_or(Rejection::NoMainExit)?;
        let ending = ending(func, body, graph, main_exit)?;
        let all_constant = body.counts().all(|count| count.as_constant().is_some());
        let count = body
            .constant_bound()
            .filter(|_| all_constant)
            .map(|count| count.saturating_add(matches!(ending, Ending::Leave(_)).into()));

        let windows = || graph.windows.iter().enumerate();
        let page = i64::from(costs.target.vectors().page_size);
        // A window just behind a checked one lies in that one's page, or in its own first lane's.
        let trails = |window: &Window, other: &Window| {
            let behind = other
                .address
                .start
                .distance_from(&window.address.start)
                .map(|bytes| bytes.wrapping_mul(window.address.step.signum()));
            other.is_speculative
                && !other.is_masked
                && !window.is_masked
                && other.exits_before <= window.exits_before
                && other.address.step == window.address.step
                && behind.is_some_and(|bytes| (1..page / 2).contains(&bytes))
        };
        let is_covered = |window: &Window| graph.windows.iter().any(|other| trails(window, other));
        let speculative: Vec<usize> = windows()
            .filter(|(_, window)| window.is_speculative && !is_covered(window))
            .map(|(index, _)| index)
            .collect();
        let overreads = |window: &Window| {
            !window.is_speculative && !window.is_masked && !window.is_loaded_masked(costs)
        };
        let careful = speculative
            .iter()
            .copied()
            .chain(windows().filter(|(_, window)| overreads(window)).map(|(index, _)| index))
            .collect();

        let stored = graph.stores.iter().filter_map(|store| match store {
            Store::Window { window, .. } => Some(window),
            _ => None,
        });
        let choices: Vec<&Window> = match graph.is_speculative() {
            true => speculative.iter().map(|&index| &graph.windows[index]).collect(),
            false => stored.chain(&graph.windows).collect(),
        };
        let lead = choices.into_iter().rev().filter(|window| {
            window.is_contiguous() && window.access.align() >= window.lane.bytes()
        });
        // After the last iteration before an exit, a gap may already be outside the array.
        let ends_in_gap = |window: &Window| {
            window.has_gap && !window.is_speculative && !graph.is_bounded_by_count(window)
        };
        let gapped = windows().filter(|(_, window)| ends_in_gap(window)).map(|(index, _)| index);
        let main = speculative.iter().copied().chain(gapped).collect();
        Ok(Shape {
            ending,
            count,
            lead: lead
                .max_by_key(|window| if graph.is_speculative() { window.stride() } else { 0 })
                .cloned(),
            checked: [main, careful],
            has_inexact_test: graph.tests.iter().any(|test| matches!(test, Test::Counter { .. })),
            needs_spare: graph
                .windows
                .iter()
                .any(|window| window.has_gap && !window.is_speculative),
        })
    }

    /// Whether the count alone says how many lanes a step commits, and masks can commit just those.
    pub fn suits_short_step(&self, graph: &Graph, costs: Costs) -> bool {
        !costs.scalable
            && costs.has_predicates()
            && graph.tests.is_empty()
            && self.ending != Ending::Never
    }

    /// Whether a main loop of this many lanes needs no careful one.
    pub fn is_whole(&self, graph: &Graph, lanes: u32) -> bool {
        let is_exact = self.count.is_some_and(|count| count.is_multiple_of(lanes.into()))
            && self.ending != Ending::Epilogue;
        let packs = graph.stores.iter().any(|store| matches!(store, Store::Compress { .. }));
        is_exact
            && !packs
            && !self.needs_spare
            && !graph.is_speculative()
            && (graph.tests.is_empty() || graph.is_pure())
    }
}

impl Window {
    /// Whether the careful loop reads just the lanes that it needs of this window, under a mask.
    pub fn is_loaded_masked(&self, costs: Costs) -> bool {
        !self.is_speculative
            && !self.is_decisive
            && self.is_contiguous()
            && costs.masks_loads(self.lane)
    }
}

fn ending(
    func: &Function,
    body: &Body,
    graph: &Graph,
    main_exit: Option<usize>,
) -> Result<Ending, Rejection> {
    let has_early = body.early_exits().next().is_some();
    // A loop that may stop early can have a count far beyond its arrays, which no check would pass.
    let is_cut_short = has_early && graph.limits_count();
    let Some((index, exit, count)) = main_exit
        .and_then(|index| Some((index, body.exits.get(index)?, body.exits[index].count.as_ref()?)))
    else {
        return match body.counts().next() {
            None if !has_early => Err(Rejection::Endless),
            None if !is_cut_short => Ok(Ending::Never),
            _ => Ok(Ending::Epilogue),
        };
    };
    if body.counts().count() > 1
        || is_cut_short
        || !(count.is_exact || !has_early && count.is_exact_unless_skipped())
    {
        return Ok(Ending::Epilogue);
    }
    let is_known = |&value: &_| {
        body.is_invariant(func, value)
            || body.inductions.affine(func, value).is_some()
            || graph.carried.iter().any(|carried| carried.next == value)
    };
    let is_last = body.insts[exit.position + 1..].iter().all(|&inst| func.can_speculate(inst));
    Ok(if is_last && func.arguments(exit.edge).iter().all(is_known) {
        Ending::Leave(index)
    } else {
        Ending::LastIteration(index)
    })
}

impl Graph {
    /// Whether the scalar loop is certain to read all of `window`, once its count allows.
    pub fn is_bounded_by_count(&self, window: &Window) -> bool {
        !window.is_speculative && (self.tests.is_empty() || window.is_decisive)
    }

    /// Whether it is only right for some number of iterations, known when the loop starts.
    pub(crate) fn limits_count(&self) -> bool {
        self.checks.limit_count() || self.has_selection()
    }

    /// A selection counts iterations in 32 bits.
    pub fn has_selection(&self) -> bool {
        self.carried.iter().any(|carried| matches!(carried.role, Role::Selection { .. }))
    }
}
