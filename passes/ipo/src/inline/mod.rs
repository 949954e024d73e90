//! Replaces calls by copies of their callees, from the leaves of the call graph up.
//!
//!     before                          after
//!     @twice(x): return add x, x      @f(a): b = add a, a
//!     @f(a): b = call @twice(a)              return b
//!            return b
//!
//! Legal when the body here is the one that will run, the call agrees with its signature, and the
//! callee does not look at its own frame. The steps nested in this one simplify each function before
//! its callers are considered, so sizes are those of optimized code.

mod cost;
mod splice;

use crate::attributes;
use crate::call_graph::{bodies, exposed, levels, referenced};
use cost::{Limits, Site, Summary};
use passel_sdk::ir::{Attributes, Function, Inst, Module, Signature, Symbol};
use passel_sdk::plugin::{ModuleContext, Pass, PassOption, Property};
use passel_sdk::table::Table;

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
            .map(|&exposed| if exposed { u32::MAX / 2 } else { 0 })
            .collect(),
        summaries: vec![None; module.functions.len()],
    };
    module.functions.iter().for_each(|func| inliner.count_uses(func));
    let mut postponed = Vec::new();
    for level in levels(module, &inliner.bodies) {
        level.iter().for_each(|&index| _ = inliner.inline_calls(cx, module, index, None));
        // A large function with one caller is about to be simplified as part of that caller.
        let (later, mut ready): (Vec<usize>, Vec<usize>) =
            level.iter().partition(|&&index| inliner.will_move(module, index));
        postponed.extend(later);
        // Simplifying can make an indirect call direct.
        for _ in 0..3 {
            let known: Vec<_> =
                ready.iter().map(|&index| callees(&module.functions[index])).collect();
            simplify(cx, module, &ready);
            let mut known = known.iter();
            ready.retain(|&index| {
                inliner.inline_calls(cx, module, index, known.next().map(Vec::as_slice))
            });
        }
        level.iter().for_each(|&index| inliner.finish(cx, module, index));
    }
    postponed.retain(|&index| inliner.uses[module.functions[index].symbol] > 0);
    postponed.sort_unstable();
    simplify(cx, module, &postponed);
}

/// Runs the nested steps on the functions at `indices`, which are sorted.
fn simplify(cx: &mut ModuleContext, module: &mut Module, indices: &[usize]) {
    let chosen = module
        .functions
        .iter_mut()
        .enumerate()
        .filter(|(index, _)| indices.binary_search(index).is_ok());
    if !indices.is_empty() {
        cx.run_nested(&module.declarations, &mut chosen.map(|(_, func)| func).collect::<Vec<_>>());
    }
}

/// The symbols that `func` calls directly, sorted.
fn callees(func: &Function) -> Vec<Symbol> {
    let called = referenced(func).into_iter().filter(|&(symbol, address)| {
        func.users(address).any(|user| func.callee(user) == Some(symbol))
    });
    called.map(|(symbol, _)| symbol).collect()
}

struct Inliner {
    limits: Limits,
    bodies: Table<Symbol, Option<usize>>,
    /// At least how often each symbol is used; huge if it is visible elsewhere.
    uses: Table<Symbol, u32>,
    /// Present once a function is finished, so none is inlined round a cycle.
    summaries: Vec<Option<Summary>>,
}

impl Inliner {
    fn count_uses(&mut self, func: &Function) {
        for (symbol, address) in referenced(func) {
            self.uses[symbol] = self.uses[symbol].saturating_add(func.use_count(address) as u32);
        }
    }

    fn will_move(&self, module: &Module, index: usize) -> bool {
        let func = &module.functions[index];
        let is_plain = !module.declarations[func.symbol]
            .attributes
            .intersects(Attributes::NOINLINE | Attributes::ALWAYS_INLINE);
        !self.limits.always_only
            && is_plain
            && self.uses[func.symbol] == 1
            && func.inst_count() > 4 * self.limits.threshold as usize
    }

    fn finish(&mut self, cx: &ModuleContext, module: &mut Module, index: usize) {
        let func = &module.functions[index];
        self.summaries[index] = Some(Summary::of(&module.declarations, func));
        if !self.limits.always_only {
            let inferred = attributes::infer(&module.declarations, cx.analyses(func), func);
            module.declarations.symbols[func.symbol].attributes |= inferred;
        }
    }

    /// Inlines the chosen calls of one function, apart from calls of `skipped`; true if it did any.
    fn inline_calls(
        &mut self,
        cx: &ModuleContext,
        module: &mut Module,
        index: usize,
        skipped: Option<&[Symbol]>,
    ) -> bool {
        let mut caller = std::mem::take(&mut module.functions[index]);
        let is_candidate =
            |symbol: Symbol| skipped.is_none_or(|skipped| skipped.binary_search(&symbol).is_err());
        let body = |call| {
            caller
                .callee(call)
                .filter(|&symbol| is_candidate(symbol))
                .and_then(|symbol| self.bodies[symbol])
        };
        let calls: Vec<(Inst, usize)> =
            caller.all_insts().filter_map(|call| Some((call, body(call)?))).collect();
        let mut sites = Vec::new();
        if !calls.is_empty() {
            let frequencies = cx.analyses(&caller).frequencies(&module.declarations, &caller);
            sites.extend(
                calls
                    .into_iter()
                    .map(|(call, callee)| (call, callee, frequencies.block(caller.block_of(call)))),
            );
        }
        let (version, mut scopes) = (caller.version(), splice::Scopes::after_those_of(&caller));
        // Last first, so that splitting a block at each call moves little.
        for (call, callee, frequency) in sites.into_iter().rev() {
            let Some(summary) = &self.summaries[callee] else { continue };
            let callee = &module.functions[callee];
            let is_last = self.uses[callee.symbol] == 1;
            let (site, name) = (
                Site { caller: &caller, call, frequency, is_last },
                &module.declarations[callee.symbol].name,
            );
            if let Err(reason) =
                cost::judge(&module.declarations, &self.limits, &site, callee, summary)
            {
                cx.missed(
                    caller.location(call),
                    format_args!("`{name}` was not inlined: {reason}"),
                );
                continue;
            }
            cx.applied(caller.location(call), format_args!("inlined `{name}`"));
            splice::inline(&mut caller, call, callee, &mut scopes);
            self.uses[callee.symbol] = self.uses[callee.symbol].saturating_sub(1);
            if !is_last {
                self.count_uses(callee);
            }
        }
        let inlined = caller.version() != version;
        if !self.limits.always_only {
            attributes::mark_calls(&module.declarations, &mut caller);
        }
        caller.compact();
        module.functions[index] = caller;
        inlined
    }
}
