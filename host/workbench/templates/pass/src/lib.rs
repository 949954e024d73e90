//! Skips a remainder whose dividend is already in range, as a ring buffer's index mostly is.
//!
//! ```text
//! before                      after
//! head:  r = urem x, n        head:     branch x < n, join(x), slow
//!        ...                  slow:     r = urem x, n
//!                                       jump join(r)
//!                             join(r):  ...
//! ```
//!
//! Always legal: if `x < n` as unsigned numbers, the remainder is `x`.
//! Worthwhile in a loop, when the branch is predictable.

use passel_sdk::ir::{Function, Inst, IntCC, Value, View};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};

const LOOPS_ONLY: PassOption<bool> =
    PassOption::flag("loops-only", true, "Leave remainders outside loops alone");

const PASS: Pass = Pass::function("{{name}}", "Branches around remainders that do nothing", run)
    .breaks(&[Property::LCSSA])
    .options(&[LOOPS_ONLY.spec()]);

passel_sdk::export_plugin! { passes: [PASS] }

fn run(cx: &mut Context, func: &mut Function) {
    // Decide first and edit afterwards, so that the analysis stays true while it is read.
    let loops = cx.analyses().loops(func);
    let mut chosen = Vec::new();
    for inst in func.all_insts() {
        let View::Urem(remainder) = func.view(inst) else { continue };
        if func.ty(remainder.lhs).is_vector() || func.is_constant(remainder.rhs) {
            continue;
        }
        if cx.option(LOOPS_ONLY) && loops.depth(func.block_of(inst)) == 0 {
            cx.missed(func.location(inst), "the remainder is not in a loop");
        } else {
            chosen.push((inst, remainder.lhs, remainder.rhs));
        }
    }
    for (inst, dividend, divisor) in chosen {
        cx.applied(func.location(inst), "the division is skipped when the dividend is in range");
        branch_around(func, inst, dividend, divisor);
    }
}

fn branch_around(func: &mut Function, inst: Inst, dividend: Value, divisor: Value) {
    let (head, remainder) = (func.block_of(inst), func.result(inst));
    let join = func.split_block(inst);
    let merged = func.add_param(join, func.ty(remainder));
    func.replace_uses(remainder, merged);

    let slow = func.add_block_before(join);
    func.move_to_end(inst, slow);
    func.at_end(slow).jump(join, &[remainder]);

    let mut builder = func.at_end(head);
    let in_range = builder.icmp(IntCC::Ult, dividend, divisor);
    builder.branch_with(in_range, (join, &[dividend]), (slow, &[]));
}
