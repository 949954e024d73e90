//! Drops a test whose answer the flags could already give.
//!
//! ```text
//! before                         after
//! cmpeq p1.s, p0/z, z0.s, z1.s   cmpeq p1.s, p0/z, z0.s, z1.s
//! ptest p1, p1.b                 b.ne ...
//! b.ne ...
//! sub w0, w0, 1                  subs w0, w0, 1
//! cmp w0, 0                      cset w1, eq
//! cset w1, eq
//! ```

use passel_aarch64_opcodes::*;
use passel_sdk::ir;
use passel_sdk::mir::{Effects, Function, Inst};
use passel_sdk::plugin::Context;

const FLAGS: Effects = Effects::SETS_FLAGS.and(Effects::READS_FLAGS);
const WINDOW: usize = 8;

pub fn run(_: &mut Context, func: &mut ir::Function) {
    let func = func.machine_mut();
    for block in func.order.clone() {
        let old = std::mem::take(&mut func[block].insts);
        let mut new: Vec<Inst> = Vec::with_capacity(old.len());
        for (position, inst) in old.iter().enumerate() {
            if !reuse_flags(func, &mut new, inst, &old[position + 1..]) {
                new.push(*inst);
            }
        }
        func[block].insts = new.into();
    }
}

/// Makes an earlier instruction set the flags that the test `inst` would, if it can.
fn reuse_flags(func: &mut Function, earlier: &mut [Inst], inst: &Inst, later: &[Inst]) -> bool {
    let (compare, test) = (func.view::<Compare>(inst), func.view::<TestPredicate>(inst));
    if compare.is_none() && test.is_none() {
        return false;
    }
    let changes_input = |other: &Inst| func.uses(inst).any(|reg| func.written(other).contains(reg));
    let near = || earlier.iter().rev().take(WINDOW);
    let Some(setter) =
        near().find(|other| func.effects(other).has(Effects::SETS_FLAGS) || changes_input(other))
    else {
        return false;
    };
    if let Some(test) = test {
        return test.governor == test.mask
            && func.effects(setter).has(Effects::SETS_FLAGS)
            && func.defs(setter).eq([test.mask]);
    }
    if func.view(setter) == compare {
        return true;
    }
    let is_sign_or_zero = |reader: &Inst| {
        let condition = func
            .view::<Branch>(reader)
            .map(|branch| branch.condition)
            .or(func.view::<Choose>(reader).map(|choice| choice.condition));
        matches!(condition, Some(Condition::Eq | Condition::Ne | Condition::Mi | Condition::Pl))
    };
    let end = later
        .iter()
        .position(|other| func.effects(other).has(Effects::SETS_FLAGS))
        .map_or(later.len(), |last| last + 1);
    let is_suitable = compare
        .is_some_and(|compare| compare.op == CompareOp::Cmp && compare.right.number() == Some(0))
        && later[..end]
            .iter()
            .filter(|other| func.effects(other).has(Effects::READS_FLAGS))
            .all(is_sign_or_zero);
    let distance = near()
        .position(|other| func.effects(other).has(FLAGS) || changes_input(other))
        .filter(|_| is_suitable);
    let Some(maker) = distance.map(|distance| &mut earlier[earlier.len() - 1 - distance]) else {
        return false;
    };
    let op = match func
        .view::<Arithmetic>(maker)
        .filter(|made| made.width == inst.width && func.uses(inst).eq([made.result]))
        .map(|made| made.op)
    {
        Some(ArithmeticOp::Add) => ArithmeticOp::Adds,
        Some(ArithmeticOp::Sub) => ArithmeticOp::Subs,
        Some(ArithmeticOp::And) => ArithmeticOp::Ands,
        _ => return false,
    };
    maker.opcode = op.opcode();
    true
}
