//! Infers from a function's body what its callers may assume.

use crate::call_graph::direct_calls;
use passel_sdk::analysis::{Analyses, Inductions, MemoryRef, Root, root_of};
use passel_sdk::ir::{Attributes, Declarations, Effects, Flags, Function, Opcode, View};

/// `noreturn`, `const` or `pure`, where the body shows it.
pub fn infer(declarations: &Declarations, analyses: &Analyses, func: &Function) -> Attributes {
    let data = &declarations[func.symbol];
    if !data.is_final() || data.has(Attributes::OPAQUE) || data.has(Attributes::STRICT_FLOAT) {
        return Attributes::NONE;
    } else if never_returns(func) {
        return Attributes::NORETURN;
    }
    let is_local = |memory: Option<MemoryRef>| {
        memory.is_some_and(|m| matches!(root_of(func, m.address), Root::Slot(_)))
    };
    let mut reads = false;
    for inst in func.all_insts() {
        let effects = func.effects(inst);
        let writes =
            effects.contains(Effects::WRITES) && !is_local(MemoryRef::written_by(func, inst));
        if writes
            || effects.contains(Effects::ORDERED) && func.opcode(inst) != Opcode::RESTRICT_SCOPE
            || func.opcode(inst) == Opcode::TRAP
        {
            return Attributes::NONE;
        }
        reads |= effects.contains(Effects::READS) && !is_local(MemoryRef::read_by(func, inst));
    }
    let attribute = if reads { Attributes::PURE } else { Attributes::CONST };
    attribute.when(always_ends(analyses, func))
}

pub fn never_returns(func: &Function) -> bool {
    func.blocks().all(|block| func.opcode(func.terminator(block)) != Opcode::RETURN)
}

fn always_ends(analyses: &Analyses, func: &Function) -> bool {
    let (dominators, loops) = (analyses.dominators(func), analyses.loops(func));
    let is_counted = |this| {
        let Some(inductions) = Inductions::of(func, &loops, this) else { return false };
        let count = |exit| inductions.exit_count(func, &dominators, exit);
        loops.exits(func, this).into_iter().filter_map(count).any(|count| count.is_exact)
    };
    loops.is_reducible() && loops.inner_first().all(is_counted)
}

/// Gives each direct call the flags that its callee's attributes allow.
pub fn mark_calls(declarations: &Declarations, func: &mut Function) {
    let is_pure =
        |callee| declarations[callee].attributes.intersects(Attributes::CONST | Attributes::PURE);
    for (inst, callee) in direct_calls(func, is_pure) {
        let View::Call(call) = func.view(inst) else { continue };
        // An aggregate is read or written through its pointer, whatever the callee's source says.
        if func.call_signature(call.signature).params.iter().all(|param| param.aggregate.is_none())
        {
            let has = |attribute| declarations[callee].has(attribute);
            let flags =
                Flags::CONST.when(has(Attributes::CONST)) | Flags::PURE.when(has(Attributes::PURE));
            func.set_flags(inst, func.flags(inst) | flags);
        }
    }
}
