//! The physical registers, and their parts in the psABI.
//!
//! An allocator prefers low numbers, so each bank is numbered by preference rather than by encoding:
//! first the registers that compressed instructions can name, and the mask register last.

use passel_sdk::mir::{Bank, Reg, RegSet};

/// The `f` registers.
pub const FLOATS: Bank = Bank::VECTOR;
/// The `v` registers, which hold masks and vectors alike.
pub const VECTORS: Bank = Bank::PREDICATE;

/// For each bank, the encoding of each register.
#[rustfmt::skip]
const ENCODINGS: [[u8; 32]; 3] = [
    [10, 11, 12, 13, 14, 15, 16, 17, 6, 7, 28, 29, 30, 31, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 5, 1, 2, 3, 4, 0],
    [10, 11, 12, 13, 14, 15, 16, 17, 0, 1, 2, 3, 4, 5, 6, 7, 28, 29, 30, 31, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27],
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 0],
];

/// The number that instructions and DWARF know the register by.
pub const fn encoding(reg: Reg) -> u8 {
    ENCODINGS[reg.bank().index()][reg.number()]
}

/// The register of `bank` with this encoding, which is below 32.
pub const fn encoded(bank: Bank, encoding: u8) -> Reg {
    let mut number = 0;
    while ENCODINGS[bank.index()][number] != encoding {
        number += 1;
    }
    Reg::physical(bank, number)
}

const fn x(encoding: u8) -> Reg {
    encoded(Bank::INTEGER, encoding)
}

const fn f(encoding: u8) -> Reg {
    encoded(FLOATS, encoding)
}

/// Holds the return address after a call. It never holds a value.
pub const RA: Reg = x(1);
/// Always a multiple of 16.
pub const SP: Reg = x(2);
/// `t0` holds no value, so that any instruction can build an address in it. A jump through it
/// would also be predicted as a return.
pub const SCRATCH: Reg = x(5);
/// `t1`, which no argument is in and no epilogue changes.
pub const TAIL_TARGET: Reg = x(6);
/// `s0`, which points to the caller's frame in a function that needs that.
pub const FP: Reg = x(8);
/// `s1`, which points to the locals of a frame that is both realigned and dynamic.
pub const BASE: Reg = x(9);
/// `v0`, the only register that can mask an instruction.
pub const MASK: Reg = encoded(VECTORS, 0);

/// `a0` to `a7`. The first two also hold results.
pub const INTEGER_ARGUMENTS: &[Reg] = &[x(10), x(11), x(12), x(13), x(14), x(15), x(16), x(17)];
/// `fa0` to `fa7`. The first two also hold results.
pub const FLOAT_ARGUMENTS: &[Reg] = &[f(10), f(11), f(12), f(13), f(14), f(15), f(16), f(17)];

/// `s0` to `s11` and `fs0` to `fs11`.
pub const CALLEE_SAVED: RegSet =
    RegSet::from_mask(Bank::INTEGER, 0x3ff_c000).union(RegSet::from_mask(FLOATS, 0xfff0_0000));
/// The registers for values that a call overwrites, which include every vector register.
pub const CALLER_SAVED: RegSet = RegSet::from_mask(Bank::INTEGER, 0x3fff)
    .union(RegSet::from_mask(FLOATS, 0xf_ffff))
    .union(RegSet::from_mask(VECTORS, u32::MAX));
