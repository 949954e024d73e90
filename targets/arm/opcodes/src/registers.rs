//! The physical registers, and their parts in the AAPCS.
//!
//! `s`, `d` and `q` registers overlap, and banks may not. So a `float` or a `double` takes one of
//! `d0` to `d15`, a vector takes a whole `q` register, and each function divides the storage that the
//! two share between them.

use passel_sdk::mir::{Bank, Reg, RegSet};

/// The bank of the `d` registers. A `float` is in the low half of one.
pub const FLOATS: Bank = Bank::VECTOR;
/// The bank of the `q` registers: the third, since there are no predicates to need it.
pub const QUADS: Bank = Bank::PREDICATE;

/// The core register, from 0 to 15.
pub const fn r(number: usize) -> Reg {
    Reg::physical(Bank::INTEGER, number)
}

/// The VFP register, from 0 to 15.
pub const fn d(number: usize) -> Reg {
    Reg::physical(FLOATS, number)
}

/// The NEON register. Each of the first eight overlaps two of [`d`].
pub const fn q(number: usize) -> Reg {
    Reg::physical(QUADS, number)
}

/// Points to the locals of a frame that is both realigned and dynamic.
pub const BASE: Reg = r(10);
/// Points to the frame record, in a function that needs one.
pub const FP: Reg = r(11);
/// Holds no value, so that any instruction can build an address in it.
pub const SCRATCH: Reg = r(12);
/// A multiple of 8 at every call.
pub const SP: Reg = r(13);
/// Holds the return address after a call, and values once that is saved.
pub const LR: Reg = r(14);
/// Popping into it returns.
pub const PC: Reg = r(15);

/// In the order in which arguments and results take them.
pub const INTEGER_ARGUMENTS: &[Reg] = &[r(0), r(1), r(2), r(3)];

/// `lr` is here since using it costs a save. A call overwrites it all the same.
pub const CALLEE_SAVED: RegSet = RegSet::from_mask(Bank::INTEGER, 0x4ff0)
    .union(RegSet::from_mask(FLOATS, 0xff00))
    .union(RegSet::from_mask(QUADS, 0xf0));
/// The registers for values that a call overwrites, apart from `lr`.
pub const CALLER_SAVED: RegSet = RegSet::from_mask(Bank::INTEGER, 0xf)
    .union(RegSet::from_mask(FLOATS, 0xff))
    .union(RegSet::from_mask(QUADS, 0xff0f));

/// The registers, and all that share storage with one of them.
pub fn with_overlapping(registers: RegSet) -> RegSet {
    let families = (0..8).map(|number| RegSet::of(&[q(number), d(2 * number), d(2 * number + 1)]));
    families.filter(|&family| !(family & registers).is_empty()).fold(registers, RegSet::union)
}
