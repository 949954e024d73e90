//! Removes the instructions and block parameters that no side effect depends on.
//!
//!     before                          after
//!     loop(i, unused):                loop(i):
//!       a = add unused, i               j = add i, 1
//!       j = add i, 1                    branch c, loop(j), exit
//!       branch c, loop(j, a), exit
//!
//! Always legal. Values are dead until shown to be needed, so dead cycles go too.

use passel_sdk::ir::{Function, Value, ValueDef};
use passel_sdk::plugin::{Context, Pass};
use passel_sdk::table::Table;

pub const PASS: Pass = Pass::function("dce", "Removes code whose results nothing needs", run);

fn run(_: &mut Context, func: &mut Function) {
    let needed = needed_values(func);
    let mut next_block = Some(func.entry());
    while let Some(block) = next_block {
        next_block = func.next_block(block);
        if block != func.entry() {
            func.retain_params(block, |_, param| needed[param]);
        }
        let mut next = func.first_inst(block);
        while let Some(inst) = next {
            next = func.next_inst(inst);
            if !func.has_side_effects(inst) && !func.results(inst).any(|result| needed[result]) {
                func.remove_inst(inst);
            }
        }
    }
}

fn needed_values(func: &Function) -> Table<Value, bool> {
    let mut needed = func.value_table(false);
    let mut pending = Vec::new();
    for root in func.all_insts().filter(|&inst| func.has_side_effects(inst)) {
        pending.extend_from_slice(func.operands(root));
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut needed[value], true) {
                continue;
            }
            match func.def(value) {
                ValueDef::Result(inst, _) => pending.extend_from_slice(func.operands(inst)),
                ValueDef::Param(..) => {
                    pending.extend(func.incoming_values(value).map(|(_, value)| value))
                }
                _ => {}
            }
        }
    }
    needed
}
