//! The x86-64 target: Linux, the System V ABI, and SSE2 up to AVX-512.

mod abi;
mod cpu_model;
mod describe;
mod emit;
mod features;
mod flag_outputs;
mod frame;
mod peephole;
mod select;
mod support;
mod upper_halves;

use passel_sdk::codegen::TargetSteps;
use passel_sdk::plugin::{Pass, TargetDefinition};

const PASSES: [Pass; 5] = TargetSteps {
    lower_abi: abi::lower,
    select: select::run,
    peephole: peephole::run,
    frame: frame::run,
    emit: emit::function,
}
.passes();

passel_sdk::export_plugin! {
    targets: [TargetDefinition::new("x86_64", "x86-64 Linux", describe::configure).architectures(&["amd64"]).passes(&PASSES)],
}
