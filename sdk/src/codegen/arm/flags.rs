//! Drops a test whose answer the flags could already give.
//!
//! ```text
//! before                         after
//! sub r0, r0, 1                  subs r0, r0, 1
//! cmp r0, 0                      beq done
//! beq done
//! ```
//!
//! Legal when an earlier test is the same, or when only the sign or a zero is asked about.

use super::Condition;
use crate::mir::{Effects, Function, Inst, Opcode};

/// What a target's instructions do with the flags.
pub trait FlagUse {
    /// Whether `inst` only sets the flags.
    fn is_test(func: &Function, inst: &Inst) -> bool;

    /// Whether `setter` leaves the flags as `test` would.
    fn makes_redundant(func: &Function, setter: &Inst, test: &Inst) -> bool;

    /// If `test` compares the result of `maker` with zero, the form of `maker` that sets the flags.
    fn flag_setting_form(func: &Function, maker: &Inst, test: &Inst) -> Option<Opcode>;

    /// The condition that `reader` asks about, if it has no other use for the flags.
    fn condition(func: &Function, reader: &Inst) -> Option<Condition>;
}

const FLAGS: Effects = Effects::SETS_FLAGS.and(Effects::READS_FLAGS);
const WINDOW: usize = 8;

/// Works on a function whose registers are allocated.
pub fn drop_needless_tests<T: FlagUse>(func: &mut Function) {
    for block in func.order.clone() {
        let old = std::mem::take(&mut func[block].insts);
        let mut new: Vec<Inst> = Vec::with_capacity(old.len());
        for (position, inst) in old.iter().enumerate() {
            let is_needless = T::is_test(func, inst)
                && reuse_flags::<T>(func, &mut new, inst, &old[position + 1..]).is_some();
            if !is_needless {
                new.push(*inst);
            }
        }
        func[block].insts = new.into();
    }
}

/// Makes an earlier instruction set the flags that `test` would, if it can.
fn reuse_flags<T: FlagUse>(
    func: &Function,
    earlier: &mut [Inst],
    test: &Inst,
    later: &[Inst],
) -> Option<()> {
    let changes_input = |other: &Inst| func.uses(test).any(|reg| func.written(other).contains(reg));
    let sets_flags = |other: &Inst| func.effects(other).has(Effects::SETS_FLAGS);
    let near = || earlier.iter().rev().take(WINDOW);
    let setter = near().find(|other| sets_flags(other) || changes_input(other))?;
    if T::makes_redundant(func, setter, test) {
        return Some(());
    }
    let is_sign_or_zero = |reader: &Inst| {
        use Condition::*;
        matches!(T::condition(func, reader), Some(Eq | Ne | Mi | Pl))
    };
    let end = later.iter().position(sets_flags).map_or(later.len(), |last| last + 1);
    let mut readers =
        later[..end].iter().filter(|other| func.effects(other).has(Effects::READS_FLAGS));
    readers.all(is_sign_or_zero).then_some(())?;
    let distance =
        near().position(|other| func.effects(other).has(FLAGS) || changes_input(other))?;
    let maker = &mut earlier[earlier.len() - 1 - distance];
    maker.opcode = T::flag_setting_form(func, maker, test)?;
    Some(())
}
