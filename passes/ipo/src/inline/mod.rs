//! Replaces calls by copies of their callees, from the leaves of the call graph up.
//!
//!     before                          after
//!     @twice(x): return add x, x      @f(a): b = add a, a
//!     @f(a): b = call @twice(a)              return b
//!            return b
//!
//! Legal when the body here is the one that will run, the call agrees with its signature, and the
//! callee does not ask who called it. The steps nested in this one simplify each function before
//! its callers are considered, so sizes are those of optimized code. The functions of one level of
//! the graph are worked on in parallel.

mod cost;
mod splice;

use crate::attributes;
use crate::call_graph::{bodies, direct_calls, exposed, levels, referenced};
use cost::{Limits, Rejection, Site, Summary};
use passel_sdk::ir::{Attributes, Declarations, Function, Module, Signature, Symbol};
use passel_sdk::plugin::{ModuleContext, Pass, PassOption, Property};
use passel_sdk::table::{Set, Table};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Mutex;

const THRESHOLD: PassOption<u32> = PassOption::count(
    "threshold",
    30,
    "The most instructions that inlining an ordinary call may add",
);
const ALWAYS_ONLY: PassOption<bool> =
    PassOption::flag("always-only", false, "Inline only functions marked always_inline");
const LARGEST_CALLER: PassOption<u32> = PassOption::count(
    "largest-caller",
    12000,
    "The size in instructions past which a function takes in no more",
);

/// The count of uses that stands for those outside the module's code.
const EXPOSED: u32 = u32::MAX / 2;

pub const PASS: Pass =
    Pass::module("inline", "Inlines calls, and infers which functions are pure", run)
        .options(&[THRESHOLD.spec(), ALWAYS_ONLY.spec(), LARGEST_CALLER.spec()])
        .requires(&[Property::PORTABLE])
        .breaks(&[Property::LCSSA]);

/// Whether a call made with `call` passes and expects what `callee` takes and gives.
pub fn signatures_agree(call: &Signature, callee: &Signature) -> bool {
    let shape = |param: &passel_sdk::ir::Param| {
        (param.ty, param.aggregate.as_ref().map(|aggregate| aggregate.size).into_option())
    };
    !callee.is_variadic()
        && call.params.iter().map(shape).eq(callee.params.iter().map(shape))
        && call.results.iter().map(shape).eq(callee.results.iter().map(shape))
}

fn run(cx: &mut ModuleContext, module: &mut Module) {
    let limits = Limits {
        threshold: cx.option(THRESHOLD),
        always_only: cx.option(ALWAYS_ONLY),
        largest_caller: cx.option(LARGEST_CALLER),
    };
    if limits.always_only
        && !module
            .functions
            .iter()
            .any(|func| module.declarations[func.symbol].has(Attributes::ALWAYS_INLINE))
    {
        return;
    }
    let mut inliner = Inliner {
        limits,
        bodies: bodies(module),
        uses: exposed(module)
            .values()
            .iter()
            .map(|&exposed| if exposed { EXPOSED } else { 0 })
            .collect(),
        summaries: Table::filled(module.declarations.symbols.len(), None),
    };
    module.functions.iter().for_each(|func| inliner.count_uses(func, 1));
    // The fewer functions that others wait for, the more can be simplified at once.
    for func in &module.functions {
        if !inliner.is_awaited(&module.declarations, func) {
            inliner.bodies[func.symbol] = None;
        }
    }
    let mut postponed = Vec::new();
    for level in levels(module, &inliner.bodies) {
        let mut callers: Vec<Function> =
            level.iter().map(|&index| take(&mut module.functions[index])).collect();
        let visits = Mutex::new(BTreeMap::new());
        cx.for_each_function(
            &module.declarations,
            &mut Vec::from_iter(&mut callers),
            |cx, func| {
                let visit = inliner.visit(cx, module, func);
                visits.lock().expect("no panic while locked").insert(func.symbol, visit);
            },
        );
        level.iter().zip(callers).for_each(|(&index, caller)| module.functions[index] = caller);
        for (symbol, visit) in visits.into_inner().expect("no panic while locked") {
            postponed.extend(visit.is_postponed.then_some(symbol));
            inliner.record(module, symbol, visit);
        }
    }
    let postponed: Set<Symbol> =
        postponed.into_iter().filter(|&symbol| inliner.uses[symbol] > 0).collect();
    let left = module.functions.iter_mut().filter(|func| postponed.contains(func.symbol));
    cx.run_nested(&module.declarations, &mut left.collect::<Vec<_>>());
}

/// What is known from the levels of the call graph that are done.
struct Inliner {
    limits: Limits,
    /// Only of the functions that their callers wait for.
    bodies: Table<Symbol, Option<usize>>,
    /// At least how often each symbol is used, plus [`EXPOSED`] if it is visible elsewhere.
    uses: Table<Symbol, u32>,
    /// Present once a function is finished, so none is inlined round a cycle.
    summaries: Table<Symbol, Option<Summary>>,
}

/// What came of working on one function.
#[derive(Default)]
struct Visit {
    /// How many calls of each function were inlined.
    inlined: BTreeMap<Symbol, u32>,
    /// Whether it has yet to be simplified, should its caller not take it in.
    is_postponed: bool,
    summary: Option<Summary>,
    inferred: Attributes,
}

impl Inliner {
    fn count_uses(&mut self, func: &Function, copies: u32) {
        for (symbol, address) in referenced(func) {
            let added = copies.saturating_mul(func.use_count(address) as u32);
            self.uses[symbol] = self.uses[symbol].saturating_add(added);
        }
    }

    /// Whether `func` may be inlined, or tell its callers that it never returns.
    fn is_awaited(&self, declarations: &Declarations, func: &Function) -> bool {
        const SHORT: usize = 100;
        let uses = self.uses[func.symbol];
        declarations[func.symbol].has(Attributes::ALWAYS_INLINE)
            || !self.limits.always_only
                && uses != EXPOSED
                && (uses == 1
                    || func.inst_count() <= SHORT.max(12 * self.limits.threshold as usize)
                    || attributes::never_returns(func))
    }

    /// Whether `func` is large, and about to be simplified as part of its one caller.
    fn will_move(&self, declarations: &Declarations, func: &Function) -> bool {
        let is_plain = !declarations[func.symbol]
            .attributes
            .intersects(Attributes::NOINLINE | Attributes::ALWAYS_INLINE);
        !self.limits.always_only
            && is_plain
            && self.uses[func.symbol] == 1
            && func.inst_count() > 4 * self.limits.threshold as usize
    }

    fn visit(&self, cx: &mut ModuleContext, module: &Module, func: &mut Function) -> Visit {
        const ROUNDS: usize = 3;
        let (declarations, mut visit) = (&module.declarations, Visit::default());
        self.inline_calls(cx, module, func, &Set::default(), &mut visit);
        visit.is_postponed = self.will_move(declarations, func);
        // Simplifying can make an indirect call direct.
        for _ in 0..if visit.is_postponed { 0 } else { ROUNDS } {
            let known = direct_calls(func, |_| true).into_iter().map(|call| call.1).collect();
            cx.run_nested(declarations, &mut [func]);
            if !self.inline_calls(cx, module, func, &known, &mut visit) {
                break;
            }
        }
        if self.bodies[func.symbol].is_some() {
            visit.summary = Some(Summary::of(declarations, func));
            if !self.limits.always_only {
                visit.inferred = attributes::infer(declarations, cx.analyses(func), func);
            }
        }
        visit
    }

    fn record(&mut self, module: &mut Module, symbol: Symbol, visit: Visit) {
        self.summaries[symbol] = visit.summary;
        module.declarations.symbols[symbol].attributes |= visit.inferred;
        for (callee, calls) in visit.inlined {
            self.uses[callee] = self.uses[callee].saturating_sub(calls);
            // With its last use the original goes, and one copy takes its place.
            let copies = calls - u32::from(self.uses[callee] == 0);
            let body = self.bodies[callee].expect("it was inlined");
            self.count_uses(&module.functions[body], copies);
        }
    }

    /// Inlines the chosen calls in `caller`, apart from calls of `skipped`; true if it did any.
    fn inline_calls(
        &self,
        cx: &ModuleContext,
        module: &Module,
        caller: &mut Function,
        skipped: &Set<Symbol>,
        visit: &mut Visit,
    ) -> bool {
        let declarations = &module.declarations;
        let is_too_large = |symbol| {
            !self.limits.always_only
                && self.bodies[symbol].is_none()
                && declarations[symbol].has(Attributes::DEFINED)
        };
        let mut calls = direct_calls(caller, |symbol| {
            !skipped.contains(symbol)
                && (self.summaries[symbol].is_some() || cx.wants_remarks() && is_too_large(symbol))
        });
        // Last first, so that splitting a block at each call moves little.
        calls.sort_unstable_by_key(|&(call, _)| Reverse(call));
        let site = |(call, symbol)| {
            let frequencies = cx.analyses(caller).frequencies(declarations, caller);
            (call, symbol, frequencies.block(caller.block_of(call)))
        };
        let sites: Vec<_> = calls.into_iter().map(site).collect();
        let (version, mut scopes) = (caller.version(), splice::Scopes::default());
        for (call, symbol, frequency) in sites {
            let (name, location) = (&declarations[symbol].name, caller.location(call));
            let is_last = self.uses[symbol] == 1 + visit.inlined.get(&symbol).unwrap_or(&0);
            let site = Site { caller, call, frequency, is_last };
            let finished = self.bodies[symbol].zip(self.summaries[symbol].as_ref());
            let verdict = finished.ok_or(Rejection::Large).and_then(|(body, summary)| {
                let callee = &module.functions[body];
                cost::judge(declarations, &self.limits, &site, callee, summary).map(|()| callee)
            });
            match verdict {
                Err(reason) => {
                    cx.missed(location, format_args!("`{name}` was not inlined: {reason}"))
                }
                Ok(callee) => {
                    cx.applied(location, format_args!("inlined `{name}`"));
                    splice::inline(caller, call, callee, &mut scopes);
                    *visit.inlined.entry(symbol).or_default() += 1;
                }
            }
        }
        let inlined = caller.version() != version;
        if !self.limits.always_only {
            attributes::mark_calls(declarations, caller);
        }
        caller.compact();
        inlined
    }
}
