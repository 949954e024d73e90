//! The registers and opcodes of AArch64 machine IR.
//!
//! This is a plain crate rather than a plugin, so that anyone can write a machine pass for AArch64.

mod formats;
pub mod immediates;
pub mod registers;

pub use formats::*;
pub use passel_sdk::codegen::arm::Condition;

use passel_sdk::abi_stable::std_types::RSome;
use passel_sdk::mir::{InstructionSet, Modifier, Pairing, RSlice, RStr};
use passel_sdk::names;

/// The index of an address is 32 bits wide, and is zero-extended.
pub const UXTW: Modifier = Modifier(1);
/// The index of an address is 32 bits wide, and is sign-extended.
pub const SXTW: Modifier = Modifier(2);
/// The offset is added to the base register before the access.
pub const PRE_INDEX: Modifier = Modifier(3);
/// The offset is added to the base register after the access.
pub const POST_INDEX: Modifier = Modifier(4);

/// What generic machine passes know of AArch64.
pub static INSTRUCTION_SET: InstructionSet = InstructionSet {
    name: RStr::from_str("aarch64"),
    opcodes: RSlice::from_slice(OPCODES),
    register_names: [
        names!(x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 x30 sp),
        names!(v0 v1 v2 v3 v4 v5 v6 v7 v8 v9 v10 v11 v12 v13 v14 v15 v16 v17 v18 v19 v20 v21 v22 v23 v24 v25 v26 v27 v28 v29 v30 v31),
        names!(p0 p1 p2 p3 p4 p5 p6 p7 p8 p9 p10 p11 p12 p13 p14 p15),
    ],
    modifiers: names!(none uxtw sxtw pre post),
    allocatable: registers::CALLER_SAVED.union(registers::CALLEE_SAVED),
    callee_saved: registers::CALLEE_SAVED,
    stack_pointer: registers::SP,
    frame_pointer: registers::FP,
    base_pointer: registers::BASE,
    stack_alignment: 16,
    pairing: RSome(Pairing {
        loads: [LoadOp::Ldr.opcode(), LoadPairOp::Ldp.opcode()],
        stores: [StoreOp::Str.opcode(), StorePairOp::Stp.opcode()],
        widths: [4, 16],
        pair_offsets: [-64, 63],
        is_strict: false,
        steps: [ArithmeticOp::Add.opcode(), ArithmeticOp::Sub.opcode()],
        address_width: 8,
        write_back: [PRE_INDEX, POST_INDEX],
        write_back_offsets: [-256, 255],
    }),
};
