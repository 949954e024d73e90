//! Keeps each analysis until the function's change counters say that it is stale.

use super::{
    Alias, AliasFacts, AliasQuery, Aliasing, Dominators, Frequencies, Loops, default_alias,
};
use crate::ir::{Declarations, Function};
use abi_stable::StableAbi;
use abi_stable::std_types::{RArc, ROption};
use std::cell::Cell;

/// The functions that compute the analyses. A plugin replaces one by setting its field.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Providers {
    /// Runs again after any edit to blocks or edges.
    pub dominators: extern "C" fn(&Function) -> Dominators,
    /// Runs again when `dominators` does.
    pub loops: extern "C" fn(&Function, &Dominators) -> Loops,
    /// Runs again after any edit.
    pub frequencies: extern "C" fn(&Declarations, &Function, &Dominators, &Loops) -> Frequencies,
    /// Runs for each question; its answers are not cached.
    pub alias: extern "C" fn(&AliasQuery<'_>) -> Alias,
}

impl Default for Providers {
    fn default() -> Providers {
        extern "C" fn dominators(func: &Function) -> Dominators {
            Dominators::compute(func)
        }
        extern "C" fn loops(func: &Function, dominators: &Dominators) -> Loops {
            Loops::compute(func, dominators)
        }
        extern "C" fn frequencies(
            declarations: &Declarations,
            func: &Function,
            dominators: &Dominators,
            loops: &Loops,
        ) -> Frequencies {
            Frequencies::compute(declarations, func, dominators, loops)
        }
        extern "C" fn alias(query: &AliasQuery<'_>) -> Alias {
            default_alias(query)
        }
        Providers { dominators, loops, frequencies, alias }
    }
}

#[repr(C)]
#[derive(StableAbi)]
struct Cached<T> {
    result: Cell<ROption<RArc<T>>>,
    version: Cell<u64>,
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Cached { result: Cell::default(), version: Cell::default() }
    }
}

impl<T> Cached<T> {
    fn get(&self, version: u64, compute: impl FnOnce() -> T) -> RArc<T> {
        let fresh = self.version.replace(version) == version;
        let known = self.result.take().into_option().filter(|_| fresh);
        let result = known.unwrap_or_else(|| RArc::new(compute()));
        self.result.set(ROption::RSome(result.clone()));
        result
    }
}

/// The analyses of one function. The host keeps one for each.
///
/// A result is a snapshot: a pass may keep it while editing, and ask again for a fresh one.
#[repr(C)]
#[derive(Default, StableAbi)]
pub struct Analyses {
    providers: Providers,
    dominators: Cached<Dominators>,
    loops: Cached<Loops>,
    frequencies: Cached<Frequencies>,
    alias_facts: Cached<AliasFacts>,
}

impl Analyses {
    /// An empty cache. Each analysis is computed when it is first asked for.
    pub fn new(providers: Providers) -> Analyses {
        Analyses { providers, ..Analyses::default() }
    }

    /// Cached until a block or an edge changes.
    pub fn dominators(&self, func: &Function) -> RArc<Dominators> {
        self.dominators.get(func.cfg_version(), || (self.providers.dominators)(func))
    }

    /// Cached until a block or an edge changes.
    pub fn loops(&self, func: &Function) -> RArc<Loops> {
        self.loops.get(func.cfg_version(), || (self.providers.loops)(func, &self.dominators(func)))
    }

    /// Cached until anything in the function changes.
    pub fn frequencies(&self, declarations: &Declarations, func: &Function) -> RArc<Frequencies> {
        // The guesses look at instructions too, so any edit makes them stale.
        self.frequencies.get(func.version(), || {
            (self.providers.frequencies)(
                declarations,
                func,
                &self.dominators(func),
                &self.loops(func),
            )
        })
    }

    /// Stays right while a pass moves, merges and removes instructions.
    pub fn aliasing<'d>(&self, declarations: &'d Declarations, func: &Function) -> Aliasing<'d> {
        let facts =
            self.alias_facts.get(func.version(), || AliasFacts::compute(func, || self.loops(func)));
        Aliasing { declarations, facts, provider: self.providers.alias }
    }
}
