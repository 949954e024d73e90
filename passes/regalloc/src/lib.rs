//! Register allocation, by the `regalloc2` crate.
//!
//! ```text
//! before                              after
//! Add.4 def v2, tied0 v0, v1          Add.4 def %rdi, tied0 %rdi, %rsi
//! Ret v2 in %rax                      Copy.8 def %rax, %rdi
//!                                     Ret %rax
//! ```

mod adapter;
mod setjmp;

use passel_sdk::plugin::{Pass, Property};

passel_sdk::export_plugin! {
    passes: [Pass::try_machine("regalloc", "Give every value a register or a spill slot", adapter::run)
        .requires(&[Property::SSA])
        .provides(&[Property::ALLOCATED])
        .breaks(&[Property::SSA])],
}
