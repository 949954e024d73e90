//! An x86-64 peephole: `add $128` to memory becomes `sub $-128`, whose immediate fits one byte.
//!
//! Legal when nothing reads the flags, since the two set the carry differently.

use passel_sdk::ir::Function;
use passel_sdk::mir::{self, Effects, Inst};
use passel_sdk::plugin::{Context, Pass};
use passel_x86_64_opcodes::{INSTRUCTION_SET, Update, UpdateOp};

passel_sdk::export_plugin! {
    passes: [Pass::machine("short-add", "Subtracts -128 instead of adding 128", run)],
}

fn run(cx: &mut Context, func: &mut Function) {
    // An opcode's number means something else on another target.
    if cx.target().instruction_set().name != INSTRUCTION_SET.name {
        return;
    }
    for block in func.expect_machine().order.clone() {
        for position in 0..func.expect_machine()[block].insts.len() {
            let machine = func.expect_machine();
            let inst = machine[block].insts[position];
            let is_wanted =
                |add: &Update| add.op == UpdateOp::AddTo && add.value.number() == Some(128);
            let Some(add) = machine.view(&inst).filter(is_wanted) else { continue };
            if flags_are_read(machine, &machine[block].insts[position + 1..]) {
                cx.missed(inst.location, "the flags are read");
                continue;
            }
            cx.applied(inst.location, "the immediate now fits one byte");
            // Only this counts as a change, so it waits until there is one to make.
            let machine = func.machine_mut();
            let sub = machine
                .rebuild(&inst, Update { op: UpdateOp::SubFrom, value: (-128).into(), ..add });
            machine[block].insts[position] = sub;
        }
    }
}

/// Flags do not outlive their block.
fn flags_are_read(machine: &mir::Function, following: &[Inst]) -> bool {
    let mut effects = following.iter().map(|inst| machine.effects(inst));
    let first = effects
        .find(|effects| effects.has(Effects::READS_FLAGS) || effects.has(Effects::SETS_FLAGS));
    first.is_some_and(|effects| effects.has(Effects::READS_FLAGS))
}
