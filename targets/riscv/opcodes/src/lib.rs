//! The registers and opcodes of RISC-V machine IR, for RV32 and RV64 alike.
//!
//! This is a plain crate rather than a plugin, so that anyone can write a machine pass for RISC-V.

mod fields;
mod formats;
pub mod registers;

pub use fields::{Condition, Shape, fits_immediate, low_part};
pub use formats::*;

use passel_sdk::abi_stable::std_types::RNone;
use passel_sdk::mir::{InstructionSet, RSlice, RStr};
use passel_sdk::names;

/// What generic machine passes know of RISC-V.
pub static INSTRUCTION_SET: InstructionSet = InstructionSet {
    name: RStr::from_str("riscv"),
    opcodes: RSlice::from_slice(OPCODES),
    register_names: [
        names!(a0 a1 a2 a3 a4 a5 a6 a7 t1 t2 t3 t4 t5 t6 s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t0 ra sp gp tp zero),
        names!(fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 ft8 ft9 ft10 ft11 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11),
        names!(v1 v2 v3 v4 v5 v6 v7 v8 v9 v10 v11 v12 v13 v14 v15 v16 v17 v18 v19 v20 v21 v22 v23 v24 v25 v26 v27 v28 v29 v30 v31 v0),
    ],
    modifiers: names!(none),
    allocatable: registers::CALLER_SAVED.union(registers::CALLEE_SAVED),
    callee_saved: registers::CALLEE_SAVED,
    stack_pointer: registers::SP,
    frame_pointer: registers::FP,
    base_pointer: registers::BASE,
    stack_alignment: 16,
    pairing: RNone,
};
