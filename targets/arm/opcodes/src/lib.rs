//! The registers and opcodes of AArch32 machine IR, in the A32 instruction set.
//!
//! This is a plain crate rather than a plugin, so that anyone can write a machine pass for it.

mod formats;
pub mod immediates;
pub mod registers;

pub use formats::*;
pub use passel_sdk::codegen::arm::Condition;

use passel_sdk::abi_stable::std_types::RSome;
use passel_sdk::mir::{InstructionSet, Modifier, Pairing, RSlice, RStr};
use passel_sdk::names;

/// The offset is added to the base register before the access.
pub const PRE_INDEX: Modifier = Modifier(1);
/// The offset is added to the base register after the access.
pub const POST_INDEX: Modifier = Modifier(2);

/// What generic machine passes know of A32.
pub static INSTRUCTION_SET: InstructionSet = InstructionSet {
    name: RStr::from_str("arm"),
    opcodes: RSlice::from_slice(OPCODES),
    register_names: [
        names!(r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 fp ip sp lr pc),
        names!(d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 d12 d13 d14 d15),
        names!(q0 q1 q2 q3 q4 q5 q6 q7 q8 q9 q10 q11 q12 q13 q14 q15),
    ],
    modifiers: names!(none pre post),
    allocatable: registers::CALLER_SAVED.union(registers::CALLEE_SAVED),
    callee_saved: registers::CALLEE_SAVED,
    stack_pointer: registers::SP,
    frame_pointer: registers::FP,
    base_pointer: registers::BASE,
    stack_alignment: 8,
    pairing: RSome(Pairing {
        loads: [LoadOp::Ldr.opcode(), LoadPairOp::Ldrd.opcode()],
        stores: [StoreOp::Str.opcode(), StorePairOp::Strd.opcode()],
        widths: [4, 4],
        pair_offsets: [-63, 63],
        is_strict: true,
        steps: [ArithmeticOp::Add.opcode(), ArithmeticOp::Sub.opcode()],
        address_width: 4,
        write_back: [PRE_INDEX, POST_INDEX],
        write_back_offsets: [-255, 255],
    }),
};
