//! Register allocation by the `regalloc2` crate: an independent allocator to compare with.
//!
//! A pipeline chooses it with `replace = "regalloc"` and `steps = ["regalloc2"]`.

mod adapter;
mod setjmp;

use passel_sdk::plugin::{Pass, Property};

passel_sdk::export_plugin! {
    passes: [Pass::try_machine("regalloc2", "Allocate registers with the regalloc2 crate", adapter::run)
        .requires(&[Property::SSA])
        .provides(&[Property::ALLOCATED])
        .breaks(&[Property::SSA])],
}
