//! The RISC-V target: RV64 Linux and bare-metal RV32, with bit manipulation, Zicond and vectors.

mod abi;
mod describe;
mod emit;
mod features;
mod frame;
mod numbers;
mod peephole;
mod select;
mod support;
mod vector_state;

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
    targets: [TargetDefinition::new("riscv", "RV64 Linux and bare-metal RV32", describe::configure).architectures(&["riscv64", "riscv32"]).passes(&PASSES)],
}
