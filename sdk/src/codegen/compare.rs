//! Comparisons with constants.

use crate::ir::IntCC;

/// A comparison with `number`, or else the same one with the next number, whichever `fits`. The
/// caller sees to it that the next number does not wrap round.
pub fn fit_comparison(cc: IntCC, number: i64, fits: impl Fn(i64) -> bool) -> Option<(IntCC, i64)> {
    use IntCC::*;
    let (relaxed, step) = match cc {
        Slt => (Sle, -1),
        Ult => (Ule, -1),
        Sge => (Sgt, -1),
        Uge => (Ugt, -1),
        Sle => (Slt, 1),
        Ule => (Ult, 1),
        Sgt => (Sge, 1),
        Ugt => (Uge, 1),
        Eq | Ne => (cc, 0),
    };
    [(cc, number), (relaxed, number.wrapping_add(step))].into_iter().find(|form| fits(form.1))
}
