//! The shortest sequence of instructions that makes a number.

use passel_riscv_opcodes::{fits_immediate, low_part};
use smallvec::{SmallVec, smallvec};

use crate::features::{Machine, ZBA, ZBS};

/// One instruction. The first of a sequence reads the zero register, if any, and the others the
/// result so far.
pub type Step = (&'static str, i64);
pub type Steps = SmallVec<[Step; 2]>;

/// `None` if it is better loaded from memory, which takes two instructions. On RV32 the number is sign-extended.
pub fn steps(machine: Machine, number: i64) -> Option<Steps> {
    (1..=2).find_map(|budget| within(machine, number, budget))
}

fn within(machine: Machine, number: i64, budget: u32) -> Option<Steps> {
    let (low, is_word) = (low_part(number), i32::try_from(number).is_ok());
    let then = |earlier: i64, last: Step| {
        let mut steps = within(machine, earlier, budget - 1)?;
        steps.push(last);
        Some(steps)
    };
    match () {
        () if fits_immediate(number) => Some(smallvec![("li", number)]),
        () if is_word && low == 0 => Some(smallvec![("lui", number >> 12 & 0xf_ffff)]),
        () if machine.has(ZBS) && number.count_ones() == 1 => {
            Some(smallvec![("bseti", number.trailing_zeros().into())])
        }
        () if budget == 1 => None,
        () if is_word => {
            let high = i64::from((number - low) as i32);
            then(high, (if machine.word == 8 { "addiw" } else { "addi" }, low))
        }
        () => {
            let (zeros, leading) =
                (i64::from(number.trailing_zeros()), i64::from(number.leading_zeros()));
            let highest = |bits: i64| i64::from((bits as u64).ilog2());
            let (set, clear) = (highest(number), highest(!number));
            let options = [
                (zeros > 0, number >> zeros, ("slli", zeros)),
                (zeros > 12, number >> (zeros - 12).max(0), ("slli", zeros - 12)),
                (leading > 0, !(!number << leading), ("srli", leading)),
                (leading > 0, number << leading, ("srli", leading)),
                (low != 0, number.wrapping_sub(low), ("addi", low)),
                (machine.has(ZBA) && leading == 32, (number as i32).into(), ("slli.uw", 0)),
                (machine.has(ZBS), number ^ 1 << set, ("bseti", set)),
                (machine.has(ZBS), number ^ 1 << clear, ("bclri", clear)),
            ];
            options
                .into_iter()
                .filter(|option| option.0)
                .find_map(|(_, earlier, last)| then(earlier, last))
        }
    }
}
