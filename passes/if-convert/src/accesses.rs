//! Removes the masks that a flattened loop turns out not to need.

use passel_sdk::analysis::{Alias, Linear, MemoryRef};
use passel_sdk::ir::{Effects, Function, Inst, Opcode, View};
use passel_sdk::plugin::Context;
use passel_sdk_vector::{Logic, is_within_table};

/// `chain` is the loop's body in order, terminators included.
pub fn simplify(cx: &Context, func: &mut Function, chain: &[Inst]) {
    for (position, &inst) in chain.iter().enumerate() {
        merge_stores(cx, func, inst, &chain[position + 1..]);
    }
    let chain: Vec<Inst> = chain.iter().copied().filter(|&inst| !func.is_removed(inst)).collect();
    for (position, &inst) in chain.iter().enumerate() {
        let View::MaskedLoad(load) = func.view(inst) else { continue };
        let Some(memory) = MemoryRef::read_by(func, inst) else { continue };
        let until_exit =
            chain[position..].iter().take_while(|&&later| func.opcode(later) != Opcode::BRANCH);
        let is_plain_twin = |&other: &Inst| {
            matches!(func.opcode(other), Opcode::LOAD | Opcode::STORE)
                && same_bytes(func, other, inst)
        };
        if chain[..position].iter().chain(until_exit).any(is_plain_twin)
            || is_within_table(cx.declarations(), func, memory)
        {
            let template = func.template(inst);
            func.rewrite(
                inst,
                passel_sdk::ir::Template { opcode: Opcode::LOAD, ..template },
                &[load.address],
            );
            // The address is now used whether or not the condition holds.
            let mut pending = vec![load.address];
            while let Some(value) = pending.pop() {
                if let Some(step) = func
                    .def_inst(value)
                    .filter(|step| chain.contains(step) && func.opcode(*step).is_lanewise())
                {
                    func.drop_flags(step, passel_sdk::ir::Flags::INBOUNDS);
                    pending.push(func.operands(step)[0]);
                }
            }
        }
    }
}

fn touched(func: &Function, inst: Inst) -> Option<MemoryRef> {
    MemoryRef::read_by(func, inst).or(MemoryRef::written_by(func, inst))
}

fn same_bytes(func: &Function, a: Inst, b: Inst) -> bool {
    let (Some(a), Some(b)) = (touched(func, a), touched(func, b)) else { return false };
    a.size == b.size && Linear::of(func, a.address) == Linear::of(func, b.address)
}

/// Makes one store of two that write the same place, as the arms of an `if` do.
fn merge_stores(cx: &Context, func: &mut Function, inst: Inst, rest: &[Inst]) -> Option<()> {
    let View::MaskedStore(first) = func.view(inst) else { return None };
    let (memory, aliasing) =
        (touched(func, inst)?, cx.analyses().aliasing(cx.declarations(), func));
    let mask_of = |other| match func.view(other) {
        View::MaskedLoad(load) => Some(load.mask),
        View::MaskedStore(store) => Some(store.mask),
        _ => None,
    };
    let is_in_the_way = |&other: &Inst| {
        let can_meet = mask_of(other).is_none_or(|mask| !Logic::excludes(func, first.mask, mask));
        let overlaps = touched(func, other)
            .is_some_and(|other| aliasing.alias(func, memory, other) != Alias::No);
        func.effects(other).contains(Effects::TERMINATOR)
            || can_meet && overlaps
            || func.opcode(other) == Opcode::MASKED_STORE && same_bytes(func, inst, other)
    };
    let later = rest.iter().copied().find(is_in_the_way)?;
    let View::MaskedStore(second) = func.view(later) else { return None };
    if !same_bytes(func, inst, later) || func.ty(first.value) != func.ty(second.value) {
        return None;
    }
    let (address, pointer) = (Linear::of(func, second.address), func.pointer_type());
    let mut b = func.before(later);
    // Neither old address is certain to be free of poison under the other's mask.
    let address = address.emit(&mut b, pointer);
    let (value, mask) =
        (b.select(second.mask, second.value, first.value), b.or(first.mask, second.mask));
    let mut template =
        passel_sdk::ir::Template { access: first.access.merge(second.access), ..b.template(later) };
    if Logic::always(&b, mask) {
        template.opcode = Opcode::STORE;
        b.rewrite(later, template, &[address, value]);
    } else {
        b.rewrite(later, template, &[address, value, mask]);
    }
    b.remove_inst(inst);
    Some(())
}
