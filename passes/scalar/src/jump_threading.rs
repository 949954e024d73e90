//! Sends an edge past a test whose outcome it already knows.
//!
//!     before                            after
//!     a: jump join(0)                   a: jump no
//!     b: jump join(x)                   b: c = icmp.ne x, 0
//!     join(f): c = icmp.ne f, 0            branch c, yes, no
//!              branch c, yes, no
//!
//! Always legal, since the edge gets its own copy of the block. Worthwhile when the block is
//! small; never done for a loop's header, which would give the loop a second way in.

use passel_sdk::analysis::{Comparison, KnownBits, Range, decided_by, settled_by};
use passel_sdk::ir::{
    Block, Edge, Function, IntCC, Opcode, Value, ValueDef, View, fold_binary, fold_cast,
};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::transform::duplicate_block;

const SIZE: PassOption<u32> =
    PassOption::count("size", 6, "The most instructions to copy for one thread");

pub const PASS: Pass =
    Pass::function("jump-threading", "Skips tests whose outcome a path already knows", run)
        .options(&[SIZE.spec()])
        .breaks(&[Property::LCSSA]);

fn run(cx: &mut Context, func: &mut Function) {
    let (dominators, size) = (cx.analyses().dominators(func), cx.option(SIZE) as usize);
    let order = dominators.reverse_postorder();
    if order.len() != func.block_count() {
        func.remove_unreachable_blocks();
    }
    let starts_cycle = |&block: &Block| {
        func.predecessors(block).any(|source| dominators.rank(source) >= dominators.rank(block))
    };
    let joins: Vec<Block> = order
        .iter()
        .copied()
        .filter(|block| func.incoming_count(*block) > 1 && !starts_cycle(block))
        .collect();
    let version = func.version();
    for block in joins {
        let copyable = |inst| {
            !matches!(func.opcode(inst), Opcode::ASM | Opcode::RESTRICT_SCOPE | Opcode::CALL)
        };
        if func.insts(block).nth(size + 1).is_some() || !func.body(block).all(copyable) {
            continue;
        }
        let mut threads: Vec<(Edge, Edge)> =
            func.incoming(block).filter_map(|edge| Some((outcome(func, edge)?, edge))).collect();
        threads.sort_unstable();
        for group in threads.chunk_by(|a, b| a.0 == b.0) {
            let edges: Vec<Edge> = group.iter().map(|&(_, edge)| edge).collect();
            if edges.len() == func.incoming_count(block) {
                func.keep_only_edge(group[0].0);
            } else {
                duplicate_block(func, &edges, Some(group[0].0));
            }
        }
    }
    if func.version() != version {
        func.remove_unreachable_blocks();
    }
}

/// The edge by which control will leave the block that `edge` leads to.
fn outcome(func: &Function, edge: Edge) -> Option<Edge> {
    let terminator = func.terminator(func.target(edge));
    match func.view(terminator) {
        View::Branch(branch) => Some(if evaluate(func, edge, branch.condition, 4)? != 0 {
            branch.if_true
        } else {
            branch.if_false
        }),
        View::Switch(switch) => {
            let bits = evaluate(func, edge, switch.value, 4)?;
            Some(
                func.cases(terminator)
                    .find(|&(case, _)| bits == case.into())
                    .map_or(switch.default, |(_, edge)| edge),
            )
        }
        _ => None,
    }
}

/// `edge`, then the edges that are the only way to it.
fn path_to(func: &Function, edge: Edge) -> impl Iterator<Item = Edge> {
    std::iter::successors(Some(edge), |&edge| func.only_incoming(func.source(edge))).take(4)
}

/// The bits of `value` in the target of `edge`, when control comes that way.
fn evaluate(func: &Function, edge: Edge, value: Value, depth: u32) -> Option<u128> {
    let is_local =
        |value| func.def_inst(value).is_some_and(|inst| func.block_of(inst) == func.target(edge));
    if !is_local(value) {
        let value = func.across(edge, value);
        let settled = || {
            path_to(func, edge)
                .flat_map(|edge| settled_by(func, edge))
                .find(|&(condition, _)| condition == value)
        };
        return func.const_bits(value).or_else(|| Some(settled()?.1.into()));
    }
    let (inst, ty) = (func.def_inst(value)?, func.ty(value));
    let of = |value| evaluate(func, edge, value, depth.checked_sub(1)?);
    match (func.view(inst), func.operands(inst)) {
        _ if ty.is_vector() => None,
        (View::Icmp(op), _) if !is_local(op.lhs) && !is_local(op.rhs) => {
            let question = Comparison {
                cc: op.cc,
                lhs: func.across(edge, op.lhs),
                rhs: func.across(edge, op.rhs),
            };
            let by_path = || path_to(func, edge).find_map(|edge| decided_by(func, edge, question));
            by_value(func, question).or_else(by_path).map(u128::from)
        }
        (View::Icmp(op), _) => Some(
            passel_sdk::ir::fold_int_compare(op.cc, func.ty(op.lhs), of(op.lhs)?, of(op.rhs)?)
                .into(),
        ),
        (View::And(op), _) if of(op.lhs) == Some(0) || of(op.rhs) == Some(0) => Some(0),
        (_, &[operand]) if func.opcode(inst).is_cast() => {
            fold_cast(func.opcode(inst), func.ty(operand), ty, of(operand)?)
        }
        (_, &[lhs, rhs]) if func.opcode(inst).is_int_binary() => {
            fold_binary(func.opcode(inst), ty, of(lhs)?, of(rhs)?)
        }
        _ => None,
    }
}

/// A comparison with a constant that the other operand's definition decides.
fn by_value(func: &Function, question: Comparison) -> Option<bool> {
    let (Comparison { cc, lhs, rhs }, ty) = (question, func.ty(question.lhs));
    let bound = func.const_bits(rhs)?;
    if let Some(bits) = func.const_bits(lhs) {
        return Some(passel_sdk::ir::fold_int_compare(cc, ty, bits, bound));
    } else if ty.is_pointer() {
        return (cc.is_equality() && bound == 0 && matches!(func.def(lhs), ValueDef::Slot(_)))
            .then_some(cc == IntCC::Ne);
    } else if ty.bits() > 64 {
        return None;
    } else if cc.is_equality() && KnownBits::of(func, lhs).ones & !(bound as u64) != 0 {
        return Some(cc == IntCC::Ne);
    }
    Range::of(func, lhs).decides(Range::satisfying(cc, bound as u64, ty.bits()))
}
