//! Clears the upper halves of the vector registers before control leaves a function that used them.
//! Otherwise SSE code elsewhere would run many times slower.

use passel_sdk::mir::{Effects, Function, Inst};
use passel_sdk::table::Handle;
use passel_x86_64_opcodes::{Bare, BareOp, TransferOp};

/// A call or return that passes such a vector has that width too.
fn is_wide(inst: &Inst) -> bool {
    inst.width >= 32
}

fn leaves(func: &Function, inst: &Inst) -> bool {
    inst.opcode == TransferOp::Call.opcode() || func.effects(inst).has(Effects::RETURN)
}

pub fn clear(func: &mut Function) {
    if !func.insts().any(is_wide) {
        return;
    }
    let step = |func: &Function, is_dirty: bool, inst: &Inst| {
        is_wide(inst) || is_dirty && !leaves(func, inst)
    };
    let mut starts_dirty = vec![false; func.block_limit()];
    let mut pending = func.order.to_vec();
    while let Some(block) = pending.pop() {
        if func[block]
            .insts
            .iter()
            .fold(starts_dirty[block.index()], |is_dirty, inst| step(func, is_dirty, inst))
        {
            pending.extend(
                func[block]
                    .successor_blocks()
                    .filter(|to| !std::mem::replace(&mut starts_dirty[to.index()], true)),
            );
        }
    }
    for block in func.order.clone() {
        let mut is_dirty = starts_dirty[block.index()];
        for inst in std::mem::take(&mut func[block].insts) {
            if is_dirty && leaves(func, &inst) && !is_wide(&inst) {
                let clear = func.build(Bare { op: BareOp::Vzeroupper, width: 0 }, inst.location);
                func[block].insts.push(clear);
            }
            is_dirty = step(func, is_dirty, &inst);
            func[block].insts.push(inst);
        }
    }
}
