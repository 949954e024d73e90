//! The routine passes on loops.

mod bit_loops;
mod counter_steps;
mod idioms;
mod indvars;
mod lcssa;
mod licm;
mod rotate;
mod strength_reduce;
mod unroll;
mod unswitch;

use passel_sdk::abi_stable::std_types::RArc;
use passel_sdk::analysis::{Dominators, Loop, Loops};
use passel_sdk::ir::Function;
use passel_sdk::plugin::Context;
use passel_sdk::transform::canonicalize_loops;

passel_sdk::export_plugin! {
    passes: [
        lcssa::PASS, rotate::PASS, licm::PASS, indvars::PASS, idioms::PASS, bit_loops::PASS, unroll::PASS, unswitch::PASS,
        strength_reduce::PASS, counter_steps::PASS,
    ]
}

/// Makes the function's loops canonical and gives them; `None` if there are none.
fn canonical(cx: &Context, func: &mut Function) -> Option<(RArc<Dominators>, RArc<Loops>)> {
    if func.block_count() == 1 || cx.analyses().loops(func).is_empty() {
        return None;
    }
    canonicalize_loops(func, cx.analyses());
    Some((cx.analyses().dominators(func), cx.analyses().loops(func)))
}

/// How many instructions the loop has.
fn size(func: &Function, loops: &Loops, this: Loop) -> usize {
    loops.blocks(this).iter().map(|&block| func.insts(block).count()).sum()
}
