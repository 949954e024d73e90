//! Folds the address of a symbol into the one access that uses it.
//!
//! ```text
//! before             after
//! lla a1,table       lw a0,table+8
//! lw a0,8(a1)
//! ```
//!
//! Either is an `auipc` and then the rest, so this saves the `addi`. Selection leaves the address on
//! its own, so that it can be shared or hoisted first.

use passel_riscv_opcodes::*;
use passel_sdk::ir;
use passel_sdk::mir::{Address, Anchor, Function, Inst, Liveness, RegSet, Source};
use passel_sdk::plugin::Context;

pub fn run(_: &mut Context, func: &mut ir::Function) {
    let func = func.machine_mut();
    let liveness = Liveness::new(func);
    for block in func.order.clone() {
        let mut live = liveness.live_out(func, block);
        let mut old = std::mem::take(&mut func[block].insts).into_vec();
        let mut new = Vec::with_capacity(old.len());
        while let Some(inst) = old.pop() {
            old.pop_if(|previous| fold_address(func, previous, &inst, live));
            Liveness::step_back(func, &inst, &mut live);
            new.push(inst);
        }
        func[block].insts = new.into_iter().rev().collect();
    }
}

/// `live` is what is live after `access`.
fn fold_address(func: &mut Function, previous: &Inst, access: &Inst, live: RegSet) -> bool {
    let Some(Make { result: base, source: Source::Memory(named), .. }) = func.view(previous) else {
        return false;
    };
    let (position, address) = match (func.view::<Load>(access), func.view::<Store>(access)) {
        (Some(load), _) if load.result == base || !live.contains(base) => (1, load.address),
        (_, Some(store)) if store.value != base.into() && !live.contains(base) => {
            (0, store.address)
        }
        _ => return false,
    };
    let is_named = !matches!(named.anchor, Anchor::None | Anchor::Slot(_));
    if is_named && address.base == base {
        let folded: Address = named.plus(address.offset);
        func.operands_mut(access)[position] = Source::Memory(folded).into();
    }
    is_named && address.base == base
}
