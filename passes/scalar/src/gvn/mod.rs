//! Global value numbering: reuses a value that was already computed, loaded, stored or tested.
//!
//!     before                      after
//!     store p, a                  store p, a
//!     b = load p                  c = add a, 1
//!     c = add a, 1                return c, c
//!     d = add b, 1
//!     return c, d
//!
//! Legal when the earlier value dominates the later and, for memory, nothing between them can
//! write those bytes. The survivor keeps only the flags that both had.

mod memory;

use memory::Memory;
use passel_sdk::analysis::{Comparison, Dominators, decided_at, settled_by};
use passel_sdk::ir::{Block, Effects, Function, Inst, IntCC, Opcode, Template, Type, Value, View};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use rustc_hash::FxHashMap;

const PARTIAL: PassOption<bool> = PassOption::flag(
    "partial",
    true,
    "Also replace a load whose value is known on all paths but one",
);

pub const PASS: Pass = Pass::function("gvn", "Removes repeated computations, loads and tests", run)
    .options(&[PARTIAL.spec()])
    .breaks(&[Property::LCSSA]);

/// What makes two instructions compute the same value.
#[derive(PartialEq, Eq, Hash)]
struct Expression {
    opcode: Opcode,
    immediate: u32,
    ty: Type,
    operands: [Value; 4],
}

fn run(cx: &mut Context, func: &mut Function) {
    let dominators = cx.analyses().dominators(func);
    let mut memory = Memory::new(cx, func, &dominators, cx.option(PARTIAL));
    let mut known: FxHashMap<Expression, Inst> =
        FxHashMap::with_capacity_and_hasher(func.inst_count(), Default::default());
    // In this order, an entry that does not dominate a block dominates no later one either.
    for block in dominators.preorder() {
        assume_edge(func, &dominators, block);
        memory.enter(block);
        let mut next = func.first_inst(block);
        while let Some(inst) = next {
            next = func.next_inst(inst);
            if func.effects(inst).intersects(Effects::READS | Effects::WRITES) {
                memory.visit(func, inst);
            } else if let Some(expression) = expression(func, inst) {
                let earlier = known.entry(expression).or_insert(inst);
                if *earlier != inst
                    && !func.is_removed(*earlier)
                    && dominators.dominates(func.block_of(*earlier), block)
                {
                    merge(func, *earlier, inst);
                } else {
                    *earlier = inst;
                    decide(func, &dominators, inst);
                }
            }
        }
        assume_in_arguments(func, block);
    }
}

fn expression(func: &Function, inst: Inst) -> Option<Expression> {
    let Template { opcode, mut immediate, .. } = func.template(inst);
    if func.has_side_effects(inst) || opcode == Opcode::ASM {
        return None;
    }
    let mut operands = [Value::NONE; 4];
    operands.get_mut(..func.operands(inst).len())?.copy_from_slice(func.operands(inst));
    if operands[0] > operands[1] {
        if let View::Icmp(compare) = func.view(inst) {
            immediate = compare.cc.swapped() as u32;
            operands.swap(0, 1);
        } else if opcode.is_commutative() {
            operands.swap(0, 1);
        }
    }
    Some(Expression { opcode, immediate, ty: func.ty(func.results(inst).next()?), operands })
}

fn merge(func: &mut Function, earlier: Inst, later: Inst) {
    if func.opcode(earlier) != Opcode::CALL {
        func.set_flags(earlier, func.flags(earlier) & func.flags(later));
    }
    for (old, new) in func.results(later).zip(func.results(earlier)) {
        func.replace_uses(old, new);
    }
    func.remove_inst(later);
}

/// Folds a comparison that the branches above it have settled.
fn decide(func: &mut Function, dominators: &Dominators, inst: Inst) {
    let result = func.result(inst);
    let question = Comparison::of(func, result, true).filter(|_| func.ty(result) == Type::I1);
    if let Some(truth) =
        question.and_then(|question| decided_at(func, dominators, func.block_of(inst), question))
    {
        let truth = func.bool(truth);
        func.replace_inst(inst, truth);
    }
}

/// Uses, wherever `block` dominates, the constants that the one edge into it proves.
fn assume_edge(func: &mut Function, dominators: &Dominators, block: Block) {
    let Some(edge) = func.only_incoming(block) else { return };
    let assume = |func: &mut Function, value: Value, constant: Value| {
        // Long use lists would be walked again for every case of a switch.
        if !func.is_constant(value) && (2..=32).contains(&func.use_count(value)) {
            func.replace_uses_if(value, constant, |func, place| {
                dominators.dominates(block, func.block_of(func.user(place)))
            });
        }
    };
    for (condition, truth) in settled_by(func, edge) {
        let constant = func.bool(truth);
        assume(func, condition, constant);
        if let Some(Comparison { cc: IntCC::Eq, lhs, rhs }) = Comparison::of(func, condition, truth)
            && func.const_bits(rhs).is_some()
        {
            assume(func, lhs, rhs);
        }
    }
}

/// Passes, along each edge of a branch, what its condition or a select on it then is.
fn assume_in_arguments(func: &mut Function, block: Block) {
    let View::Branch(branch) = func.view(func.terminator(block)) else { return };
    for (edge, truth) in [(branch.if_true, true), (branch.if_false, false)] {
        for position in 0..func.arguments(edge).len() {
            let argument = func.arguments(edge)[position];
            let known = match func.view_of(argument) {
                _ if argument == branch.condition => func.bool(truth),
                View::Select(select) if select.condition == branch.condition => {
                    if truth {
                        select.if_true
                    } else {
                        select.if_false
                    }
                }
                _ => continue,
            };
            func.set_argument(edge, position, known);
        }
    }
}
