//! The x86-64 target: Linux, the System V ABI, and SSE2 up to AVX-512.

mod abi;
mod describe;
mod emit;
mod features;
mod frame;
mod peephole;
mod select;
mod support;
mod upper_halves;

use passel_sdk::codegen::data::{write_footer, write_header};
use passel_sdk::plugin::{Emitter, Pass, Property, TargetDefinition};

const PASSES: &[Pass] = &[
    Pass::function(
        "lower-abi",
        "Pass aggregates and variadic arguments as System V says",
        abi::lower,
    )
    .requires(&[Property::PORTABLE])
    .provides(&[Property::ABI_LOWERED])
    .breaks(&[Property::PORTABLE]),
    Pass::try_function("isel", "Select x86-64 instructions", select::run)
        .requires(&[Property::LEGAL])
        .provides(&[Property::MACHINE])
        .breaks(&[Property::IR]),
    Pass::try_machine(
        "frame",
        "Lay out the stack frame, and add prologues and epilogues",
        frame::run,
    )
    .requires(&[Property::ALLOCATED])
    .provides(&[Property::FRAMED])
    .options(&[frame::SHRINK_WRAP.spec()]),
    Pass::machine("peephole", "Choose shorter forms of allocated instructions", peephole::run)
        .requires(&[Property::ALLOCATED]),
    Pass::emit(
        "emit",
        "Write assembly",
        Emitter { header: write_header, function: emit::function, footer: write_footer },
    )
    .requires(&[Property::FRAMED]),
];

passel_sdk::export_plugin! {
    targets: [TargetDefinition::new("x86_64", "x86-64 Linux", describe::configure).architectures(&["amd64"]).passes(PASSES)],
}
