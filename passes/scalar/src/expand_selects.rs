//! On a target that has no cheap select, turns selects and joined conditions back into branches.
//!
//!     before                     after
//!     y = add x, 1               head:    branch c, arm, join(x)
//!     z = select c, y, x         arm:     y = add x, 1
//!                                         jump join(y)
//!     branch (and a, b), t, f    join(z): branch a, second, f
//!                                second:  branch b, t, f
//!
//! Other passes do best on straight code, so this comes last. It is always legal. A select becomes
//! a branch if some work is for one arm only, or if other selects share its condition.

use passel_sdk::ir::{Block, Effects, Function, Inst, Opcode, Value, View, operands::Select};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::target::Cost;

pub const PASS: Pass =
    Pass::function("expand-selects", "Turns selects into branches, where those are cheaper", run)
        .breaks(&[Property::LCSSA]);

/// How far back to look for a select's companions.
const WINDOW: usize = 12;

fn run(cx: &mut Context, func: &mut Function) {
    let word = func.offset_type();
    if cx.target().cost(Opcode::SELECT, word, word).is_some_and(|cost| cost <= Cost::cycles(1)) {
        return;
    }
    let mut pending: Vec<Block> = func.blocks().collect();
    while let Some(block) = pending.pop() {
        while let Some(second) = split_condition(func, block) {
            pending.push(second);
        }
        // From the end, so that each instruction moves to a new block only once.
        for inst in func.insts_backward(block).collect::<Vec<_>>() {
            if !func.is_removed(inst) && func.block_of(inst) == block {
                pending.extend(expand(func, inst).into_iter().flatten());
            }
        }
    }
}

/// The pure instructions of `block` that only the one user of `value` needs, each after its operands.
fn own_work(func: &Function, block: Block, value: Value, depth: u32, work: &mut Vec<Inst>) {
    let is_own = |&inst: &Inst| {
        func.block_of(inst) == block
            && func.use_count(value) == 1
            && func.results(inst).len() == 1
            && func.effects(inst) == Effects::NONE
    };
    if let Some(inst) = func.def_inst(value).filter(is_own).filter(|_| depth > 0) {
        func.operands(inst)
            .iter()
            .for_each(|&operand| own_work(func, block, operand, depth - 1, work));
        work.push(inst);
    }
}

/// Gives the block that makes the second test.
fn split_condition(func: &mut Function, block: Block) -> Option<Block> {
    let terminator = func.terminator(block);
    let View::Branch(branch) = func.view(terminator) else { return None };
    let (View::And(pair) | View::Or(pair)) = func.view_of(branch.condition) else { return None };
    let join = func
        .def_inst(branch.condition)
        .filter(|&join| func.block_of(join) == block && func.use_count(branch.condition) == 1)?;
    let (needs_both, location, mut work) =
        (func.opcode(join) == Opcode::AND, func.location(terminator), Vec::new());
    own_work(func, block, pair.rhs, 4, &mut work);
    let (settled, open) = if needs_both {
        (branch.if_false, branch.if_true)
    } else {
        (branch.if_true, branch.if_false)
    };
    let (target, arguments, weights) = (
        func.target(settled),
        func.arguments(settled).to_vec(),
        [settled, open].map(|edge| func.weight(edge)),
    );
    let second = func.split_block(terminator);
    func.rewrite(terminator, Opcode::BRANCH, &[pair.rhs]);
    func.remove_inst(join);
    work.into_iter().for_each(|inst| func.move_before(inst, terminator));
    let (mut edges, mut weights) = (
        [(target, &arguments[..]), (second, &[][..])],
        [weights[0], weights[0].saturating_add(weights[1].saturating_mul(2))],
    );
    if needs_both {
        edges.reverse();
        weights.reverse();
    }
    let first = func.at_end(block).located(location).branch_with(pair.lhs, edges[0], edges[1]);
    func.edges(first).zip(weights).for_each(|(edge, weight)| func.set_weight(edge, weight));
    Some(second)
}

/// Gives the arms, if `last` is a select and has become a branch.
fn expand(func: &mut Function, last: Inst) -> Option<Vec<Block>> {
    let View::Select(Select { condition, .. }) = func.view(last) else { return None };
    let block = Some(func.block_of(last)).filter(|_| !func.ty(func.result(last)).is_vector())?;
    let mut group = vec![last];
    let mut passed = vec![last];
    for inst in std::iter::successors(func.previous_inst(last), |&inst| func.previous_inst(inst))
        .take(WINDOW)
    {
        let is_companion =
            matches!(func.view(inst), View::Select(other) if other.condition == condition);
        if is_companion
            && passed.iter().all(|&later| !func.operands(later).contains(&func.result(inst)))
        {
            group.push(inst);
        }
        passed.push(inst);
    }
    let values =
        [1, 2].map(|arm| Vec::from_iter(group.iter().map(|&select| func.operands(select)[arm])));
    let work = values.each_ref().map(|values| {
        let mut work = Vec::new();
        values.iter().for_each(|&value| own_work(func, block, value, 4, &mut work));
        work
    });
    let is_free = |&inst: &Inst| {
        matches!(func.opcode(inst), Opcode::TRUNC | Opcode::PTRTOINT | Opcode::INTTOPTR)
    };
    if group.len() == 1 && work.iter().flatten().all(is_free) {
        return None;
    }
    let (location, join) = (func.location(last), func.split_block(last));
    let mut arms = Vec::new();
    let edges = [0, 1].map(|side| {
        if work[side].is_empty() {
            return (join, &values[side][..]);
        }
        let arm = func.add_block_before(join);
        let jump = func.at_end(arm).located(location).jump(join, &values[side]);
        work[side].iter().for_each(|&inst| func.move_before(inst, jump));
        arms.push(arm);
        (arm, &[][..])
    });
    func.at_end(block).located(location).branch_with(condition, edges[0], edges[1]);
    for select in group {
        let merged = func.add_param(join, func.ty(func.result(select)));
        func.replace_inst(select, merged);
    }
    Some(arms)
}
