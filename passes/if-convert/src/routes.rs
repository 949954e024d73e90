//! Works out, from the branches between two blocks, whether the later one runs and what it is passed.
//!
//! A path that leaves the loop does not count: the exit is still taken, before any of this matters.

use passel_sdk::analysis::Range;
use passel_sdk::ir::{Block, Builder, Edge, Function, IntCC, Type, Value, View};
use passel_sdk_vector::{Candidate, Logic};
use rustc_hash::FxHashMap;

pub struct Routes<'c> {
    candidate: &'c Candidate<'c>,
    masks: FxHashMap<Block, Option<Value>>,
    /// Whether each edge is taken, given that its source runs.
    taken: FxHashMap<Edge, Value>,
    /// The conditions of the branches in conditional blocks.
    speculated: Vec<Value>,
}

/// What to compute for one block.
#[derive(Clone, Copy)]
struct Goal {
    block: Block,
    /// The parameter; `None` for whether the block runs.
    param: Option<Value>,
}

fn same_destination(func: &Function, a: Edge, b: Edge) -> bool {
    func.target(a) == func.target(b) && func.arguments(a) == func.arguments(b)
}

/// One edge for each place that `block` can go, the default last.
fn distinct_edges(func: &Function, block: Block) -> Vec<Edge> {
    let mut edges: Vec<Edge> = Vec::new();
    for edge in func.outgoing(block) {
        if !edges.iter().any(|&known| same_destination(func, known, edge)) {
            edges.push(edge);
        }
    }
    if let View::Switch(_) = func.view(func.terminator(block)) {
        edges.rotate_left(1);
    }
    edges
}

impl<'c> Routes<'c> {
    pub fn new(candidate: &'c Candidate<'c>) -> Routes<'c> {
        Routes {
            candidate,
            masks: FxHashMap::default(),
            taken: FxHashMap::default(),
            speculated: Vec::new(),
        }
    }

    pub fn conditions(&self) -> impl Iterator<Item = Value> {
        self.speculated.iter().copied()
    }

    /// Whether `block` runs; `None` if it always does. Blocks are asked about in order.
    pub fn mask_of(&mut self, func: &mut Function, block: Block) -> Option<Value> {
        let parent =
            self.candidate.dominators.parent(block).filter(|_| block != self.candidate.first);
        let mask = parent.and_then(|parent| {
            let mut b = func.at_start(block);
            let reached = self.arriving(
                &mut b,
                parent,
                Goal { block, param: None },
                &mut FxHashMap::default(),
            );
            match (self.masks[&parent], reached.filter(|&reached| !Logic::always(&b, reached))) {
                (Some(outer), Some(inner)) => Some(b.and(outer, inner)),
                (outer, inner) => outer.or(inner),
            }
        });
        self.masks.insert(block, mask);
        self.speculated
            .extend(func.operands(func.terminator(block)).first().filter(|_| mask.is_some()));
        mask
    }

    /// The value of one of `block`'s parameters, computed at its start.
    pub fn merge(&mut self, func: &mut Function, block: Block, param: Value) -> Value {
        let parent = self.candidate.dominators.parent(block).expect("it is not the entry");
        let goal = Goal { block, param: Some(param) };
        self.arriving(&mut func.at_start(block), parent, goal, &mut FxHashMap::default())
            .expect("its parent reaches it")
    }

    /// The ways out of the loop from `block`, each with its condition.
    pub fn exits(&mut self, func: &mut Function, block: Block) -> Vec<(Value, Edge)> {
        let mut edges = distinct_edges(func, block);
        edges.retain(|&edge| !self.candidate.contains(func.target(edge)));
        edges.into_iter().map(|edge| (self.is_taken(func, edge), edge)).collect()
    }

    fn is_taken(&mut self, func: &mut Function, edge: Edge) -> Value {
        *self.taken.entry(edge).or_insert_with(|| {
            let terminator = func.terminator(func.source(edge));
            let mut b = func.before(terminator);
            match b.view(terminator) {
                View::Branch(branch) if edge == branch.if_true => branch.condition,
                View::Branch(branch) => b.not(branch.condition),
                View::Switch(switch) => {
                    let is_default = same_destination(&b, edge, switch.default);
                    let cases = b
                        .cases(terminator)
                        .filter(|&(_, other)| same_destination(&b, edge, other) != is_default);
                    let cases = cases.map(|(case, _)| case).collect();
                    let is_listed = is_one_of(&mut b, switch.value, cases);
                    if is_default { b.not(is_listed) } else { is_listed }
                }
                _ => b.bool(true),
            }
        })
    }

    /// The goal's value, given that `block` runs; `None` where it does not matter.
    fn arriving(
        &mut self,
        b: &mut Builder,
        block: Block,
        goal: Goal,
        known: &mut FxHashMap<Block, Option<Value>>,
    ) -> Option<Value> {
        if let Some(&value) = known.get(&block) {
            return value;
        }
        let rank = |block| self.candidate.dominators.rank(block);
        let (mut result, goal_rank) = (None, rank(goal.block));
        for edge in distinct_edges(b, block).into_iter().rev() {
            let target = b.target(edge);
            let value = match goal.param {
                _ if !self.candidate.contains(target) => None,
                Some(param) if target == goal.block => Some(b.across(edge, param)),
                _ if self.candidate.dominators.rank(target) < goal_rank => {
                    self.arriving(b, target, goal, known)
                }
                Some(_) => None,
                None => Some(b.bool(target == goal.block)),
            };
            result = match (value, result) {
                (Some(value), Some(otherwise)) if value != otherwise => {
                    let condition = self.is_taken(b, edge);
                    Some(choose(b, condition, value, otherwise))
                }
                _ => value.or(result),
            };
        }
        known.insert(block, result);
        result
    }
}

fn is_one_of(b: &mut Builder, value: Value, mut cases: Vec<u64>) -> Value {
    cases.sort_unstable();
    let width = b.ty(value).bits();
    let tests: Vec<Value> = cases
        .chunk_by(|a, b| a + 1 == *b)
        .filter_map(|run| {
            Some(
                Range::satisfying(IntCC::Ule, run.len() as u64 - 1, width)?
                    .shifted(run[0])
                    .emit_test(b, value),
            )
        })
        .collect();
    tests.into_iter().reduce(|any, test| b.or(any, test)).unwrap_or_else(|| b.bool(false))
}

/// A select, unless logic on the conditions can do its work.
fn choose(b: &mut Builder, condition: Value, if_true: Value, if_false: Value) -> Value {
    if b.ty(if_true) == Type::I1 {
        match (b.const_bits(if_true), b.const_bits(if_false)) {
            (Some(1), Some(0)) => return condition,
            (Some(0), Some(1)) => return b.not(condition),
            _ => {}
        }
    }
    for (inner, other, holds) in [(if_true, if_false, true), (if_false, if_true, false)] {
        let View::Select(select) = b.view_of(inner) else { continue };
        // Only a select made here is known to have a condition that cannot be poison.
        if b.use_count(inner) == 0 && [select.if_true, select.if_false].contains(&other) {
            let outer = if holds { condition } else { b.not(condition) };
            let (second, chosen) = if select.if_false == other {
                (select.condition, select.if_true)
            } else {
                (b.not(select.condition), select.if_false)
            };
            let both = b.and(outer, second);
            return b.select(both, chosen, other);
        }
    }
    b.select(condition, if_true, if_false)
}
