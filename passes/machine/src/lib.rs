//! The machine passes that serve every target, written against its opcode table.

mod copies;
mod cse;
mod layout;
mod licm;

use passel_sdk::mir::{Effects, Function, Inst};

passel_sdk::export_plugin! {
    passes: [licm::PASS, cse::PASS, copies::PASS, layout::PASS],
}

/// Whether the results depend only on the virtual registers that `inst` reads.
fn is_pure(func: &Function, inst: &Inst) -> bool {
    !func.has_side_effects(inst)
        && !func.effects(inst).has(Effects::READS_FLAGS)
        && !func.reads_variable_memory(inst)
        && func.uses(inst).chain(func.defs(inst)).all(|reg| reg.is_virtual())
}
