//! The AArch64 target: Linux, the AAPCS64, Advanced SIMD and SVE.

mod abi;
mod describe;
mod emit;
mod features;
mod frame;
mod modes;
mod peephole;
mod select;
mod support;
mod wide_atomics;

use passel_sdk::codegen::TargetSteps;
use passel_sdk::plugin::{Pass, TargetDefinition};

const PASSES: [Pass; 5] = TargetSteps {
    lower_abi: abi::lower,
    select: select::run,
    peephole: peephole::run,
    frame: frame::run,
    emit: emit::function,
}
.passes_with_header(emit::header);

passel_sdk::export_plugin! {
    targets: [TargetDefinition::new("aarch64", "AArch64 Linux", describe::configure).architectures(&["arm64"]).passes(&PASSES)],
}
