//! An AArch64 peephole: `lsl x0, x1, #1` becomes `add x0, x1, x1`, which more of a core's units run.
//!
//! Always legal: the results are equal, and neither sets the flags.

use passel_aarch64_opcodes::{Arithmetic, ArithmeticOp, INSTRUCTION_SET};
use passel_sdk::ir::Function;
use passel_sdk::plugin::{Context, Pass};

passel_sdk::export_plugin! {
    passes: [Pass::machine("add-for-shift", "Doubles by adding instead of shifting", run)],
}

fn run(cx: &mut Context, func: &mut Function) {
    // An opcode's number means something else on another target.
    if cx.target().instruction_set().name != INSTRUCTION_SET.name {
        return;
    }
    for block in func.expect_machine().order.clone() {
        for position in 0..func.expect_machine()[block].insts.len() {
            let inst = func.expect_machine()[block].insts[position];
            let Some(shift) = func.expect_machine().view(&inst).filter(doubles) else { continue };
            cx.applied(inst.location, "the shift is now an addition");
            // Asking for this counts as a change, so it waits until there is one to make.
            let machine = func.machine_mut();
            let add = Arithmetic { op: ArithmeticOp::Add, right: shift.left, ..shift };
            machine[block].insts[position] = machine.rebuild(&inst, add);
        }
    }
}

fn doubles(shift: &Arithmetic) -> bool {
    shift.op == ArithmeticOp::Lsl && shift.left.reg().is_some() && shift.right.number() == Some(1)
}
