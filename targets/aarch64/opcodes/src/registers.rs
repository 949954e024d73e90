//! The physical registers, and their parts in the AAPCS64.

use passel_sdk::mir::{Bank, Reg, RegSet};

/// The integer register, at any width. Number 31 is the stack pointer.
pub const fn x(number: usize) -> Reg {
    Reg::physical(Bank::INTEGER, number)
}

/// The Advanced SIMD register, or the SVE register that it is the start of.
pub const fn v(number: usize) -> Reg {
    Reg::physical(Bank::VECTOR, number)
}

/// The SVE predicate register.
pub const fn p(number: usize) -> Reg {
    Reg::physical(Bank::PREDICATE, number)
}

/// Holds a predicate that counts lanes, for the one instruction that needs it there.
pub const COUNTER: Reg = p(8);
/// Points to where an aggregate result goes.
pub const RESULT_POINTER: Reg = x(8);
/// Holds no value, so that any instruction can build an address or an offset in it.
pub const SCRATCH: Reg = x(16);
/// Points to the locals of a frame that is both realigned and dynamic.
pub const BASE: Reg = x(19);
/// Points to the frame record, in a function that needs one. It never holds a value.
pub const FP: Reg = x(29);
/// Holds the return address after a call. It never holds a value.
pub const LR: Reg = x(30);
/// Always a multiple of 16.
pub const SP: Reg = x(31);

/// In the order in which arguments and results take them.
pub const INTEGER_ARGUMENTS: &[Reg] = &[x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)];
/// The same for floats and vectors.
pub const VECTOR_ARGUMENTS: &[Reg] = &[v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7)];

/// The same for SVE predicates.
pub const PREDICATE_ARGUMENTS: &[Reg] = &[p(0), p(1), p(2), p(3)];

/// Of these, a callee keeps only the low 8 bytes.
pub const HALF_SAVED: RegSet = RegSet::from_mask(Bank::VECTOR, 0xff00);
/// What a function must restore if it uses it, apart from the frame record.
pub const CALLEE_SAVED: RegSet = RegSet::from_mask(Bank::INTEGER, 0x1ff8_0000).union(HALF_SAVED);
/// Only the first eight predicate registers can govern an instruction, so each function reserves the ninth.
pub const CALLER_SAVED: RegSet = RegSet::from_mask(Bank::INTEGER, 0x6_ffff)
    .union(RegSet::from_mask(Bank::VECTOR, 0xffff_00ff))
    .union(RegSet::from_mask(Bank::PREDICATE, 0x1ff));
