//! Simplifies control flow.
//!
//!     before                           after
//!     a: branch 1, b, c                a: x = select k, 1, 2
//!     b: branch k, d(1), e                return x
//!     c: trap
//!     e: jump d(2)
//!     d(x): return x
//!
//! It folds constant branches, removes empty and unreachable blocks, joins straight lines, drops
//! parameters that merge one value, turns cheap conditionals into selects, and tidies switches.
//! Legal because every path keeps its effects, in order; only code without any is speculated.

mod selects;
mod switches;

use passel_sdk::ir::{Attributes, Block, Edge, Effects, Function, Opcode, Subject, Value, View};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::table::Set;
use passel_sdk::transform::only_value;
use smallvec::SmallVec;

const SPECULATE: PassOption<u32> = PassOption::count(
    "speculate",
    4,
    "The most instructions, selects included, that may replace a branch",
);
const TABLES: PassOption<bool> = PassOption::flag(
    "tables",
    false,
    "Turn a switch that only picks constants into a load from a table",
);

pub const PASS: Pass = Pass::function("simplify-cfg", "Removes needless blocks and branches", run)
    .options(&[SPECULATE.spec(), TABLES.spec()])
    .breaks(&[Property::LCSSA]);

fn run(cx: &mut Context, func: &mut Function) {
    let (speculate, tables) = (cx.option(SPECULATE), cx.option(TABLES));
    merge_returns(func);
    // Nested conditionals fold one level in each round.
    for _ in 0..8 {
        let order = func.reverse_postorder();
        if order.len() != func.block_count() {
            func.remove_unreachable_blocks();
        }
        let version = func.version();
        let headers = retreat_targets(func, &order);
        for &block in &order {
            while !func.is_block_removed(block) {
                let before = func.version();
                simplify(cx, func, block, &headers);
                if func.version() == before && !func.is_block_removed(block) {
                    selects::speculate(func, block, speculate);
                    switches::simplify(func, block, tables);
                }
                if func.version() == before {
                    break;
                }
            }
        }
        if func.version() == version {
            return;
        }
    }
    func.remove_unreachable_blocks();
}

/// Sends every `return` of a value through one block, so that choices among them look like any other.
fn merge_returns(func: &mut Function) {
    let returning = func.blocks().map(|block| func.terminator(block));
    let returns: Vec<_> = returning.filter(|&inst| func.opcode(inst) == Opcode::RETURN).collect();
    if returns.len() < 2 || func.signature.results.is_empty() {
        return;
    }
    let (exit, location) = (func.add_block(), func.location(returns[returns.len() - 1]));
    let types: Vec<_> = func.signature.results.iter().map(|result| result.ty).collect();
    let results: Vec<Value> = types.into_iter().map(|ty| func.add_param(exit, ty)).collect();
    func.at_end(exit).located(location).ret(&results);
    for inst in returns {
        let values = func.operands(inst).to_vec();
        func.before(inst).jump(exit, &values);
        func.remove_inst(inst);
    }
}

/// The blocks that start cycles; cheaper to find than loops.
fn retreat_targets(func: &Function, order: &[Block]) -> Set<Block> {
    let (mut seen, mut targets) = (Set::default(), Set::default());
    for &block in order {
        seen.insert(block);
        func.successors(block)
            .filter(|&next| seen.contains(next))
            .for_each(|next| _ = targets.insert(next));
    }
    targets
}

fn simplify(cx: &Context, func: &mut Function, block: Block, headers: &Set<Block>) {
    if block != func.entry() {
        if func.incoming_count(block) == 0 {
            return func.remove_block(block);
        }
        drop_redundant_params(func, block);
    }
    fold_terminator(func, block);
    for edge in func.outgoing(block) {
        skip_empty_target(func, edge, headers);
    }
    if let View::Jump(jump) = func.view(func.terminator(block))
        && func.incoming_count(func.target(jump.edge)) == 1
        && func.target(jump.edge) != block
    {
        return func.merge_along(jump.edge);
    }
    end_after_noreturn(cx, func, block);
}

fn drop_redundant_params(func: &mut Function, block: Block) {
    let mut gone: SmallVec<[Value; 4]> = SmallVec::new();
    for position in 0..func.params(block).len() {
        let param = func.params(block)[position];
        let earlier = &func.params(block)[position.saturating_sub(8)..position];
        let twin = || {
            earlier.iter().copied().find(|&other| {
                !gone.contains(&other)
                    && func.incoming_values(param).eq(func.incoming_values(other))
            })
        };
        // In a cycle that has just been cut off, the one value may be computed from the parameter.
        let replacement =
            only_value(func, param).filter(|&value| func.def_block(value) != Some(block));
        if let Some(value) = replacement.or_else(|| constant_or_undef(func, param)).or_else(twin) {
            func.replace_uses(param, value);
            gone.push(param);
        } else if func.use_count(param) == 0 {
            gone.push(param);
        }
    }
    if !gone.is_empty() {
        func.retain_params(block, |_, param| !gone.contains(&param));
    }
}

/// The constant that `param` is wherever it is not `undef`.
fn constant_or_undef(func: &Function, param: Value) -> Option<Value> {
    let mut values = func
        .incoming_values(param)
        .map(|(_, value)| value)
        .filter(|&v| v != param && !func.is_undef(v));
    values.next().filter(|&first| func.is_constant(first) && values.all(|value| value == first))
}

fn same_destination(func: &Function, a: Edge, b: Edge) -> bool {
    func.target(a) == func.target(b) && func.arguments(a) == func.arguments(b)
}

/// Whether taking `edge` is undefined at once.
fn is_impossible(func: &Function, edge: Edge) -> bool {
    func.first_inst(func.target(edge))
        .is_some_and(|first| func.opcode(first) == Opcode::UNREACHABLE)
}

fn fold_terminator(func: &mut Function, block: Block) {
    let terminator = func.terminator(block);
    let (tested, taken) = match func.view(terminator) {
        View::Branch(branch) => {
            let taken = match func.const_bits(branch.condition) {
                Some(0) => branch.if_false,
                Some(_) => branch.if_true,
                None if is_impossible(func, branch.if_true) => branch.if_false,
                None if is_impossible(func, branch.if_false)
                    || same_destination(func, branch.if_true, branch.if_false) =>
                {
                    branch.if_true
                }
                None => return,
            };
            (branch.condition, taken)
        }
        View::Switch(switch) => match func.const_bits(switch.value) {
            Some(bits) => (
                switch.value,
                func.cases(terminator)
                    .find(|&(case, _)| bits == case.into())
                    .map_or(switch.default, |(_, edge)| edge),
            ),
            None if func
                .edges(terminator)
                .all(|edge| same_destination(func, edge, switch.default)) =>
            {
                (switch.value, switch.default)
            }
            None => return,
        },
        _ => return,
    };
    func.keep_only_edge(taken);
    func.remove_if_dead(tested);
}

/// Sends `edge` straight on, if it leads to a block that only jumps.
fn skip_empty_target(func: &mut Function, edge: Edge, headers: &Set<Block>) {
    let empty = func.target(edge);
    let Some(View::Jump(jump)) = func.first_inst(empty).map(|first| func.view(first)) else {
        return;
    };
    let passed = func.arguments(jump.edge);
    let only_passed_on =
        |param| func.use_count(param) == passed.iter().filter(|&&value| value == param).count();
    // One latch is better than many: it keeps the loop's variables simple.
    let merges_latches = headers.contains(func.target(jump.edge))
        && func.incoming_count(empty) > 1
        && !func.params(empty).is_empty();
    if headers.contains(empty)
        || func.target(jump.edge) == empty
        || merges_latches
        || !func.params(empty).iter().copied().all(only_passed_on)
    {
        return;
    }
    let arguments: SmallVec<[Value; 8]> =
        passed.iter().map(|&value| func.across(edge, value)).collect();
    func.redirect(edge, func.target(jump.edge), &arguments);
    if func.incoming_count(empty) == 0 {
        func.move_notes(Subject::block(empty), Subject::block(func.source(edge)));
        func.remove_block(empty);
    }
}

/// Cuts a block short after a call that never returns, and drops what only leads to `unreachable`.
fn end_after_noreturn(cx: &Context, func: &mut Function, block: Block) {
    let never_returns = |&inst: &_| {
        func.callee(inst).is_some_and(|f| cx.declarations()[f].has(Attributes::NORETURN))
    };
    let ends_nowhere = |func: &Function| func.opcode(func.terminator(block)) == Opcode::UNREACHABLE;
    let call = func.insts(block).find(never_returns);
    if let Some(call) = call.filter(|_| !ends_nowhere(func)) {
        // What follows may still be used by code that is about to be removed too.
        let rest = func.next_inst(call).expect("a terminator follows");
        func.split_block(rest);
        func.at_end(block).unreachable();
    }
    while ends_nowhere(func)
        && let Some(last) = func.previous_inst(func.terminator(block))
        && !func.effects(last).intersects(Effects::ORDERED | Effects::WRITES)
        && func.is_dead(last)
    {
        func.remove_inst(last);
    }
}
