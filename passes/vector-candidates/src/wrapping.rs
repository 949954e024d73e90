//! Finds when a narrow counter cannot wrap, as in `for (unsigned i = 0; i < size; i++)`.

use passel_sdk::analysis::{Comparison, Induction, Inductions, Loop, Loops, low_bits};
use passel_sdk::ir::{Flags, Function, IntCC, Opcode, Value, View};

/// If `holds`, the addition that gives `next` may have `flag`.
#[derive(Clone, Copy)]
pub struct NoWrap {
    pub holds: Value,
    pub next: Value,
    pub flag: Flags,
}

/// Computes, before the loop, that the counter which its latch tests stays a step short of wrapping.
pub fn condition(func: &mut Function, loops: &Loops, this: Loop) -> Option<NoWrap> {
    let inductions = Inductions::of(func, loops, this)?;
    let View::Branch(branch) = func.view(func.terminator(func.source(inductions.back))) else {
        return None;
    };
    let stays = Comparison::of(func, branch.condition, inductions.back == branch.if_true)?;
    let Comparison { cc, lhs, rhs: bound } =
        if inductions.is_invariant(func, stays.lhs) { stays.swapped() } else { stays };
    let below = match cc {
        _ if !inductions.is_invariant(func, bound) => return None,
        IntCC::Ult | IntCC::Ule => IntCC::Ult,
        IntCC::Slt | IntCC::Sle => IntCC::Slt,
        _ => return None,
    };
    let (next, is_signed) = match func.view_of(lhs) {
        View::Zext(cast) => (cast.operand, false),
        View::Sext(cast) if below == IntCC::Slt => (cast.operand, true),
        _ => (lhs, below == IntCC::Slt),
    };
    let is_tested =
        |variable: &&Induction| variable.next == next && (1..=64).contains(&variable.step);
    let &Induction { param, start, step: size, .. } =
        inductions.variables.iter().find(is_tested)?;
    let (step, ty) = (func.def_inst(next)?, func.ty(next));
    let flag = if is_signed { Flags::NSW } else { Flags::NUW };
    let is_plain = func.opcode(step) == Opcode::ADD && func.operands(step)[0] == param;
    if !is_plain || ty.bits() >= func.offset_type().bits() || func.flags(step).contains(flag) {
        return None;
    }
    let limit = low_bits(ty.bits() - u32::from(is_signed)) as i64 - (size - 1);
    let less = if is_signed { IntCC::Slt } else { IntCC::Ult };
    let mut b = func.at_end(func.source(inductions.entry));
    let (starts_below, ends_below) =
        (b.icmp_imm(less, start, limit), b.icmp_imm(below, bound, limit));
    Some(NoWrap { holds: b.and(starts_below, ends_below), next, flag })
}
