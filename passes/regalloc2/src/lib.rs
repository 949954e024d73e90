//! Register allocation by the `regalloc2` crate: an independent allocator to compare with.
//!
//! ```text
//! before                               after
//! Add def v2, tied0 v0, v1             Add def %rdi, tied0 %rdi, %rsi
//! Ret v2 in %rax                       Copy def %rax, %rdi
//!                                      Ret %rax fixed
//! ```
//!
//! It takes machine IR in SSA form, and keeps every operand's constraints, as `regalloc` does.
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
