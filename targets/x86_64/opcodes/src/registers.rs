//! The physical registers, and their parts in the System V ABI.

use passel_sdk::mir::{Bank, Reg, RegSet};

/// The integer register with this encoding, at any width.
pub const fn general(number: usize) -> Reg {
    Reg::physical(Bank::INTEGER, number)
}

/// The vector register, at any width.
pub const fn xmm(number: usize) -> Reg {
    Reg::physical(Bank::VECTOR, number)
}

/// The first result; the low half of a product or a dividend; a variadic call's count of vectors.
pub const RAX: Reg = general(0);
/// The fourth argument; the count of a shift or a `rep`.
pub const RCX: Reg = general(1);
/// The third argument and the second result; the high half of a product or a dividend.
pub const RDX: Reg = general(2);
/// Points to the locals of a frame that is both realigned and dynamic.
pub const RBX: Reg = general(3);
/// A multiple of 16 at every call.
pub const RSP: Reg = general(4);
/// Points to the frame record, in a function that needs one.
pub const RBP: Reg = general(5);
/// The second argument; the source of a `rep movsb`.
pub const RSI: Reg = general(6);
/// The first argument; the destination of a `rep movsb`.
pub const RDI: Reg = general(7);
/// The fifth argument.
pub const R8: Reg = general(8);
/// The sixth argument.
pub const R9: Reg = general(9);
/// A temporary that no argument is in.
pub const R10: Reg = general(10);
/// Holds the target of an indirect tail call, since no epilogue changes it.
pub const R11: Reg = general(11);

/// In the order in which arguments take them.
pub const INTEGER_ARGUMENTS: &[Reg] = &[RDI, RSI, RDX, RCX, R8, R9];
/// The same for floats and vectors.
pub const VECTOR_ARGUMENTS: &[Reg] =
    &[xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)];
/// In the order in which the parts of a result take them.
pub const INTEGER_RESULTS: &[Reg] = &[RAX, RDX];
/// The same for floats and vectors.
pub const VECTOR_RESULTS: &[Reg] = &[xmm(0), xmm(1)];

/// What a function must restore if it uses it. No vector register is.
pub const CALLEE_SAVED: RegSet =
    RegSet::of(&[RBX, RBP, general(12), general(13), general(14), general(15)]);
/// The registers for values that a call overwrites.
pub const CALLER_SAVED: RegSet = RegSet::of(&[RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11])
    .union(crate::VECTOR_REGISTERS)
    .union(RegSet::from_mask(Bank::PREDICATE, 0xfe));

/// The names of the general registers by number, for 1, 2, 4 and 8 bytes.
pub const GENERAL_NAMES: [[&str; 16]; 4] = [
    [
        "al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b",
        "r13b", "r14b", "r15b",
    ],
    [
        "ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w",
        "r13w", "r14w", "r15w",
    ],
    [
        "eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d",
        "r12d", "r13d", "r14d", "r15d",
    ],
    [
        "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12",
        "r13", "r14", "r15",
    ],
];
