//! Finds the innermost loops that a pass has a plan for, and carries the plans out.

use passel_sdk::analysis::{Dominators, Loop, Loops};
use passel_sdk::ir::{Attributes, Function};
use passel_sdk::plugin::Context;
use passel_sdk::transform::{canonicalize_loops, close_loop};

use crate::strips::Plan;

pub struct Reordering {
    /// For an innermost loop, the one that is cut into strips.
    pub cut: fn(&Loops, Loop) -> Option<Loop>,
    pub plan: for<'l> fn(&Context, &Function, &Dominators, &'l Loops, Loop) -> Option<Plan<'l>>,
    pub remark: &'static str,
}

impl Reordering {
    pub fn run(&self, cx: &mut Context, func: &mut Function) {
        let applies = |loops: &Loops| loops.leaves().any(|leaf| (self.cut)(loops, leaf).is_some());
        let is_strict = cx.declarations()[func.symbol].has(Attributes::STRICT_FLOAT);
        if is_strict || cx.target().vectors().min_bits == 0 || !applies(&cx.analyses().loops(func))
        {
            return;
        }
        canonicalize_loops(func, cx.analyses());
        let (dominators, loops) = (cx.analyses().dominators(func), cx.analyses().loops(func));
        let plan = |func: &Function, leaf: Loop| (self.plan)(cx, func, &dominators, &loops, leaf);
        let chosen: Vec<Loop> = loops.leaves().filter(|&leaf| plan(func, leaf).is_some()).collect();
        for cut in chosen.iter().filter_map(|&leaf| (self.cut)(&loops, leaf)) {
            close_loop(func, &dominators, &loops, cut);
        }
        // Closing a loop changes its values, so the plans are made again.
        let plans: Vec<(Loop, Plan)> =
            chosen.into_iter().filter_map(|leaf| Some((leaf, plan(func, leaf)?))).collect();
        for (leaf, plan) in plans {
            cx.applied(loops.location(func, leaf), self.remark);
            plan.emit(func);
        }
    }
}
