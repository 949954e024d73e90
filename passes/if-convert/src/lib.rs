//! Turns the branches within a candidate loop into selects and masked accesses. Exits stay exits.
//!
//!     before                              after
//!     head:    branch c, arm, join(a)     b = add a, 1
//!     arm:     b = add a, 1               masked_store p, b, c
//!              store p, b                 x = select c, b, a
//!              jump join(b)
//!     join(x): ...
//!
//! Legal because every access keeps its condition as a mask, a division gets a harmless divisor, and
//! nothing else in a candidate has an effect. A join of n outcomes takes n - 1 selects, on the
//! branches' own conditions. No store is ever made unconditional unless every path makes it.

mod accesses;
mod routes;
mod words;

use passel_sdk::ir::{Block, Flags, Function, Inst, Opcode, Value, View};
use passel_sdk::plugin::{Context, Pass};
use passel_sdk_vector::{Candidate, for_each_candidate};
use routes::Routes;

const PASS: Pass =
    Pass::function("if-convert", "Turns a loop's inner branches into selects and masks", run);

passel_sdk::export_plugin! { passes: [PASS] }

fn run(cx: &mut Context, func: &mut Function) {
    for_each_candidate(cx, func, |func, candidate| {
        words::split_tests(func, candidate);
        let blocks: Vec<Block> = candidate
            .blocks()
            .iter()
            .copied()
            .skip_while(|&block| block != candidate.first)
            .collect();
        let is_flat = |&block: &Block| {
            let inside = func.successors(block).filter(|&next| candidate.contains(next)).count();
            inside == 1
                && func.params(block).is_empty()
                && func.opcode(func.terminator(block)) != Opcode::SWITCH
        };
        if !blocks.iter().all(is_flat) {
            let chain = flatten(func, candidate, &blocks);
            accesses::simplify(cx, func, &chain);
        }
        Ok(())
    });
}

/// An exit, as a branch of its own.
struct Leaving {
    condition: Value,
    target: Block,
    arguments: Vec<Value>,
}

/// Gives the body's instructions in their new order.
fn flatten(func: &mut Function, candidate: &Candidate, blocks: &[Block]) -> Vec<Inst> {
    let mut routes = Routes::new(candidate);
    let mut exits = Vec::new();
    for &block in blocks {
        let body: Vec<Inst> = func.body(block).collect();
        let mask = routes.mask_of(func, block);
        for param in func.params(block).to_vec() {
            let merged = routes.merge(func, block, param);
            func.replace_uses(param, merged);
        }
        if let Some(mask) = mask {
            body.into_iter().for_each(|inst| predicate(func, inst, mask));
        }
        let leaving = routes.exits(func, block).into_iter().map(|(condition, edge)| {
            let condition = mask.map_or(condition, |mask| func.at_end(block).and(mask, condition));
            Leaving {
                condition,
                target: func.target(edge),
                arguments: func.arguments(edge).to_vec(),
            }
        });
        exits.push(leaving.collect::<Vec<_>>());
    }
    let back = candidate.loops.back_edge(func, candidate.this).expect("the loop is canonical");
    let (next, mut chain) = (func.arguments(back).to_vec(), vec![blocks[0]]);
    let mut locations = Vec::new();
    for &block in blocks {
        locations.push(func.location(func.terminator(block)));
        func.remove_inst(func.terminator(block));
    }
    for ((&block, exits), location) in blocks.iter().zip(exits).zip(locations) {
        if block != blocks[0] {
            let last = chain[chain.len() - 1];
            func.insts(block)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|inst| func.move_to_end(inst, last));
            func.move_notes(
                passel_sdk::ir::Subject::block(block),
                passel_sdk::ir::Subject::block(last),
            );
            func.remove_block(block);
        }
        for Leaving { condition, target, arguments } in exits {
            let (last, onward) =
                (chain[chain.len() - 1], func.add_block_after(chain[chain.len() - 1]));
            func.at_end(last).located(location).branch_with(
                condition,
                (target, &arguments),
                (onward, &[]),
            );
            chain.push(onward);
        }
    }
    func.at_end(chain[chain.len() - 1]).jump(candidate.header, &next);
    routes.conditions().for_each(|condition| drop_poison(func, &chain, condition));
    chain.iter().flat_map(|&block| func.insts(block)).collect()
}

/// Makes `inst` harmless where `mask` is false.
fn predicate(func: &mut Function, inst: Inst, mask: Value) {
    let can_speculate = func.can_speculate(inst);
    let mut b = func.before(inst);
    match b.view(inst) {
        View::Load(load) => {
            let ty = b.ty(b.result(inst));
            let unused = b.undef(ty);
            let value = b.masked_load(load.address, mask, unused, load.access);
            b.replace_inst(inst, value);
        }
        View::Store(store) => {
            b.masked_store(store.address, store.value, mask, store.access);
            b.remove_inst(inst);
        }
        View::Sdiv(op) | View::Udiv(op) | View::Srem(op) | View::Urem(op) if !can_speculate => {
            let ty = b.ty(op.rhs);
            let one = b.int(ty, 1);
            let (divisor, template) = (b.select(mask, op.rhs, one), b.template(inst));
            b.rewrite(inst, template, &[op.lhs, divisor]);
        }
        // A candidate only calls functions that are harmless for any argument.
        View::Call(_) => {}
        _ => assert!(can_speculate, "`{}` cannot be predicated", b.opcode(inst)),
    }
}

/// Conditions now meet in `and` and `or`, so they must not be poison on a path that was not taken.
/// Other values keep their flags: they are still used only where they were computed before.
fn drop_poison(func: &mut Function, chain: &[Block], condition: Value) {
    let (mut pending, mut seen) = (vec![condition], passel_sdk::table::Set::default());
    while let Some(value) = pending.pop() {
        let is_own =
            |&inst: &Inst| chain.contains(&func.block_of(inst)) && func.opcode(inst).is_lanewise();
        if let Some(inst) = func.def_inst(value).filter(is_own).filter(|&inst| seen.insert(inst)) {
            func.drop_flags(inst, Flags::POISONING);
            pending.extend_from_slice(func.operands(inst));
        }
    }
}
