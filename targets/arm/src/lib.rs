//! The AArch32 target: ARMv7-A Linux in the A32 instruction set, the AAPCS with VFP, and NEON.

mod abi;
mod describe;
mod emit;
mod features;
mod frame;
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
    targets: [TargetDefinition::new("arm", "32-bit Arm Linux, with hardware floating point", describe::configure)
        .architectures(&["armv7*", "armhf"])
        .passes(&PASSES)],
}
