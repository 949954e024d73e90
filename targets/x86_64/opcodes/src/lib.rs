//! The registers and opcodes of x86-64 machine IR.
//!
//! This is a plain crate rather than a plugin, so that anyone can write a machine pass for x86-64.

mod condition;
mod formats;
pub mod registers;

pub use condition::Condition;
pub use formats::*;

use passel_sdk::abi_stable::std_types::RNone;
use passel_sdk::mir::{Bank, InstructionSet, Modifier, RSlice, RStr, RegSet};
use passel_sdk::names;

/// The global offset table's entry for the symbol.
pub const GOT: Modifier = Modifier(1);
/// The symbol's stub in the procedure linkage table.
pub const PLT: Modifier = Modifier(2);
/// Relative to the thread pointer, through the `fs` segment.
pub const THREAD: Modifier = Modifier(3);
/// The symbol's distance from the thread pointer, as a plain number.
pub const THREAD_OFFSET: Modifier = Modifier(4);
/// The global offset table's entry for that distance.
pub const GOT_THREAD_OFFSET: Modifier = Modifier(5);

/// Only the first 16 vector registers are used, since many instructions cannot name the others.
/// `k0` is left out because it cannot be a write mask.
pub static INSTRUCTION_SET: InstructionSet = InstructionSet {
    name: RStr::from_str("x86_64"),
    opcodes: RSlice::from_slice(OPCODES),
    register_names: [
        names!(rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15),
        names!(xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13 xmm14 xmm15),
        names!(k0 k1 k2 k3 k4 k5 k6 k7),
    ],
    modifiers: names!(none got plt thread thread_offset got_thread_offset),
    allocatable: registers::CALLER_SAVED.union(registers::CALLEE_SAVED),
    callee_saved: registers::CALLEE_SAVED,
    stack_pointer: registers::RSP,
    frame_pointer: registers::RBP,
    base_pointer: registers::RBX,
    stack_alignment: 16,
    pairing: RNone,
};

/// The vector registers that may hold values.
pub const VECTOR_REGISTERS: RegSet = RegSet::from_mask(Bank::VECTOR, 0xffff);
