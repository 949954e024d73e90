//! Gives one condition to a counter that takes the same step in several branches.

use passel_sdk::analysis::Linear;
use passel_sdk::ir::{Builder, Flags, Function, Inst, Opcode, Value, View};

const DEEPEST: u32 = 4;

/// Turns `select a, k + 1, (select b, k + 1, k)`, which is `update`, into `select a | b, k + 1, k`.
pub fn unnest(func: &mut Function, update: Inst, param: Value) -> Option<()> {
    let (next, mut moved) = (func.result(update), Vec::new());
    outcomes(func, next, DEEPEST, &mut moved);
    let is_nested = moved.len() > 2;
    moved.retain(|&value| value != param);
    let step_of = |&value: &Value| {
        let (View::Add(_) | View::PtrAdd(_)) = func.view_of(value) else { return None };
        let is_direct = func.operands(func.def_inst(value)?)[0] == param;
        Linear::of(func, value).distance_from(&Linear::of(func, param)).filter(|_| is_direct)
    };
    let step = step_of(moved.first()?)
        .filter(|&step| is_nested && moved.iter().all(|value| step_of(value) == Some(step)))?;
    let flags = moved.iter().fold(Flags::POISONING, |flags, &value| flags & func.flags_of(value));
    let mut b = func.before(update);
    let mask = moves(&mut b, next, param, DEEPEST);
    let ty = b.ty(param).as_int();
    let step = b.int(ty, step);
    let stepped = b.flagged(flags).advance(param, step);
    func.rewrite(update, Opcode::SELECT, &[mask, stepped, param]);
    Some(())
}

fn outcomes(func: &Function, value: Value, depth: u32, found: &mut Vec<Value>) {
    match func.view_of(value) {
        View::Select(select) if depth > 0 => {
            [select.if_true, select.if_false]
                .into_iter()
                .for_each(|arm| outcomes(func, arm, depth - 1, found));
        }
        _ => found.push(value),
    }
}

/// Whether `value` is any outcome but `param`.
fn moves(b: &mut Builder, value: Value, param: Value, depth: u32) -> Value {
    let (View::Select(select), 1..) = (b.view_of(value), depth) else {
        return b.bool(value != param);
    };
    let [yes, no] = [select.if_true, select.if_false].map(|arm| moves(b, arm, param, depth - 1));
    let otherwise = b.not(select.condition);
    let (yes, no) = (b.and(select.condition, yes), b.and(otherwise, no));
    b.or(yes, no)
}
