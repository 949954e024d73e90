//! Turns a branch around a little harmless code into selects.

use passel_sdk::ir::{Block, Edge, Flags, Function, Inst, Opcode, Subject, Value, View};
use smallvec::SmallVec;

/// One side of a branch: the block that only it reaches, if any, and the edge that leaves it.
struct Arm {
    block: Option<Block>,
    out: Edge,
}

fn arm(func: &Function, edge: Edge) -> Arm {
    let block = func.target(edge);
    match func.view(func.terminator(block)) {
        View::Jump(jump) if func.incoming_count(block) == 1 && func.params(block).is_empty() => {
            Arm { block: Some(block), out: jump.edge }
        }
        _ => Arm { block: None, out: edge },
    }
}

/// `None` for what must not, or should not, run needlessly.
fn cost(func: &Function, inst: Inst) -> Option<u32> {
    use Opcode as O;
    let ty = func.ty(func.results(inst).next()?);
    match func.opcode(inst) {
        _ if func.effects(inst) != passel_sdk::ir::Effects::NONE
            || ty.is_float()
            || ty.lane_bits() > 64 =>
        {
            None
        }
        O::TRUNC | O::ZEXT | O::PTRTOINT | O::INTTOPTR => Some(0),
        O::MUL => Some(2),
        opcode if func.operands(inst).iter().any(|&operand| func.ty(operand).is_float()) => {
            (opcode == O::FCMP).then_some(2)
        }
        opcode => (opcode.is_lanewise() && opcode != O::IS_CONSTANT).then_some(1),
    }
}

pub fn speculate(func: &mut Function, head: Block, budget: u32) -> Option<()> {
    let terminator = func.terminator(head);
    let View::Branch(branch) = func.view(terminator) else { return None };
    let weights = [branch.if_true, branch.if_false].map(|edge| u64::from(func.weight(edge)));
    if weights[0] > 16 * weights[1] || weights[1] > 16 * weights[0] {
        return None;
    }
    let arms = [arm(func, branch.if_true), arm(func, branch.if_false)];
    let join = Some(func.target(arms[0].out)).filter(|&join| join == func.target(arms[1].out))?;
    let code = arms.iter().filter_map(|arm| arm.block).flat_map(|block| func.body(block));
    let code: SmallVec<[Inst; 8]> = code.take(budget as usize + 3).collect();
    let pairs = func
        .arguments(arms[0].out)
        .iter()
        .copied()
        .zip(func.arguments(arms[1].out).iter().copied());
    let pairs: SmallVec<[(Value, Value); 8]> = pairs.collect();
    let mut total = 0;
    for &(if_true, if_false) in pairs.iter().filter(|(a, b)| a != b) {
        total += select_cost(func, branch.condition, if_true, if_false)?;
    }
    for &inst in &code {
        total += cost(func, inst)?;
    }
    if total > budget || code.len() > budget as usize + 2 {
        return None;
    }

    for inst in code {
        func.move_before(inst, terminator);
        func.drop_flags(inst, Flags::POISONING);
    }
    let mut b = func.before(terminator);
    let choose = |&(if_true, if_false): &(Value, Value)| {
        if if_true == if_false { if_true } else { b.select(branch.condition, if_true, if_false) }
    };
    let arguments: SmallVec<[Value; 8]> = pairs.iter().map(choose).collect();
    func.redirect(branch.if_true, join, &arguments);
    func.keep_only_edge(branch.if_true);
    for block in arms.iter().filter_map(|arm| arm.block) {
        func.move_notes(Subject::block(block), Subject::block(head));
        func.remove_block(block);
    }
    Some(())
}

fn select_cost(func: &Function, condition: Value, if_true: Value, if_false: Value) -> Option<u32> {
    let ty = func.ty(if_true);
    if !ty.is_float() {
        return (ty.lane_bits() <= 64).then_some(1);
    }
    // A choice of floats is cheap only when floats of that type were compared.
    let View::Fcmp(compare) = func.view_of(condition) else { return None };
    let is_extreme =
        [if_true, if_false].contains(&compare.lhs) && [if_true, if_false].contains(&compare.rhs);
    (ty.lane_bits() <= 64 && func.ty(compare.lhs) == ty).then_some(if is_extreme { 1 } else { 3 })
}
