//! Gives some of a block's incoming edges a copy of their own.

use super::SsaBuilder;
use super::loop_form::merge_edges;
use crate::ir::{Block, Copier, Edge, Function, Inst, Opcode, Use, Value};
use smallvec::SmallVec;

/// Whether `block` may exist twice.
pub fn can_duplicate(func: &Function, block: Block) -> bool {
    // An `asm` statement may define a label.
    func.insts(block).all(|inst| !matches!(func.opcode(inst), Opcode::ASM | Opcode::INDIRECT_JUMP))
}

/// Sends `edges`, which share a target, to a copy of it, and repairs SSA form.
///
/// The block must not dominate any of `edges`. With `taken`, one of the block's own edges, the copy always leaves that way.
pub fn duplicate_block(func: &mut Function, edges: &[Edge], taken: Option<Edge>) -> Block {
    let (block, copy) = (func.target(edges[0]), merge_edges(func, edges));
    let onward = func.outgoing(copy).next().expect("it jumps to the block");
    let mut copier = Copier::default();
    func.params(block).iter().for_each(|&param| copier.bind(param, func.across(onward, param)));
    let body: SmallVec<[Inst; 8]> = func.body(block).collect();
    for &inst in &body {
        copier.copy_inst(&mut func.at_end(copy), inst);
    }
    if let Some(taken) = taken {
        let arguments: SmallVec<[Value; 8]> =
            func.arguments(taken).iter().map(|&value| copier.value(value)).collect();
        func.redirect(onward, func.target(taken), &arguments);
    } else {
        func.remove_inst(func.terminator(copy));
        let terminator = func.terminator(block);
        copier.copy_inst(&mut func.at_end(copy), terminator);
    }

    let results = body.iter().flat_map(|&inst| func.results(inst));
    let defined: Vec<Value> = func.params(block).iter().copied().chain(results).collect();
    for value in defined {
        let outside: Vec<Use> =
            func.uses(value).filter(|&place| func.block_of(func.user(place)) != block).collect();
        if !outside.is_empty() {
            let mut ssa = SsaBuilder::new(func.ty(value));
            ssa.define(block, value);
            ssa.define(copy, copier.value(value));
            ssa.rewrite(func, &outside);
        }
    }
    copy
}
