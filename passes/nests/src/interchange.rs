//! Makes the outer loop of a nest the inner one, where its iterations lie side by side in memory.
//!
//!     before                         after, for each strip of j
//!     for j: s = 0                   for j: s[j] = 0
//!            for k: s += a[k][j]     for k: for j: s[j] += a[k][j]
//!            c[j] = s                for j: c[j] = s[j]
//!
//! That is loop interchange, and once the small loops are vectorized, outer-loop vectorization. Each
//! column keeps its own order, so no sum is reassociated. Legal if the inner loop runs equally often
//! in every column, and no column depends on another; what aliasing leaves open is tested at run time.

use crate::driver::Reordering;
use crate::footprint::{Footprint, touched};
use crate::source::{Carried, Counted, Source, Walk, is_access, is_simple};
use crate::stage::{Stage, connect};
use crate::strips::Plan;
use passel_sdk::analysis::{Dominators, Linear, Loop, Loops};
use passel_sdk::ir::{Block, Edge, Flags, Function, Inst, Note, Opcode, Value, View};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};

const REGISTERS: PassOption<u32> =
    PassOption::count("registers", 4, "How many vector registers a strip's buffers fill");

pub const PASS: Pass =
    Pass::function("interchange", "Turns loop nests inside out for the vectorizer", run)
        .options(&[REGISTERS.spec()])
        .breaks(&[Property::LCSSA]);

/// The most instructions in a nest that is considered.
const LARGEST: usize = 160;

fn run(cx: &mut Context, func: &mut Function) {
    let remark = "loop interchanged with the one around it";
    Reordering { cut: Loops::parent, plan, remark }.run(cx, func);
}

fn plan<'l>(
    cx: &Context,
    func: &Function,
    dominators: &Dominators,
    loops: &'l Loops,
    this: Loop,
) -> Option<Plan<'l>> {
    let around = loops.parent(this).filter(|_| loops.blocks(this).len() == 1)?;
    let size: usize = loops
        .blocks(around)
        .iter()
        .take(LARGEST)
        .map(|&block| func.insts(block).take(LARGEST).count())
        .sum();
    if size >= LARGEST
        || [this, around].iter().any(|&each| loops.note(func, each, Note::NO_VECTOR).is_some())
    {
        return None;
    }
    let (outer, inner) = (
        Counted::of(func, dominators, loops, around)?,
        Counted::of(func, dominators, loops, this)?,
    );
    let (header, latch) = (outer.header, func.source(outer.exit));
    let (source, stages, assumptions, pairs) =
        (Source::new(outer), Vec::new(), Vec::new(), Vec::new());
    let mut plan = Plan { source, stages, inner: None, width: 0, assumptions, pairs };
    let before = follow(func, dominators, &mut plan, header, inner.header)?;
    pass_along(func, &mut plan.source, inner.exit);
    let mut after = follow(func, dominators, &mut plan, func.target(inner.exit), latch)?;
    after.extend(func.body(latch));
    let parts = [before, func.body(inner.header).collect(), after];
    plan.stages =
        parts.map(|insts| Stage { insts, is_independent: true, ..Stage::default() }).into();
    if !plan.stages.iter().flat_map(|stage| &stage.insts).all(|&inst| is_simple(func, inst)) {
        return None;
    }
    assign_parameters(func, &mut plan, &inner)?;
    connect(func, &plan.source, &mut plan.stages)?;
    // A sum over the whole nest has no meaning until its end.
    let rows = &plan.stages[1];
    if rows.saves.iter().any(|save| rows.carried.iter().any(|sum| sum.next == save.0))
        || !is_worthwhile(func, &plan, &inner)?
    {
        return None;
    }
    plan.pairs = overlapping(cx, func, loops, around, &plan)?;
    let (vectors, buffers) =
        (cx.target().vectors(), rows.saves.iter().map(|&(_, buffer)| func.ty(buffer).bits()));
    let bits = cx.option(REGISTERS).clamp(1, 16)
        * vectors.preferred_bits.max(if vectors.scalable { 256 } else { 0 });
    plan.width = (1 << (bits / buffers.sum::<u32>().max(32)).max(1).ilog2()).max(16);
    plan.inner = Some((inner, 1));
    plan.is_feasible(func).then_some(plan)
}

fn pass_along(func: &Function, source: &mut Source, edge: Edge) {
    source.passed.extend(
        func.params(func.target(edge)).iter().copied().zip(func.arguments(edge).iter().copied()),
    );
}

/// The instructions on the one path from `block` to just before `end`, assuming invariant branches.
fn follow(
    func: &Function,
    dominators: &Dominators,
    plan: &mut Plan,
    mut block: Block,
    end: Block,
) -> Option<Vec<Inst>> {
    let mut insts = Vec::new();
    while block != end {
        insts.extend(func.body(block));
        let edge = match func.view(func.terminator(block)) {
            View::Jump(jump) => jump.edge,
            View::Branch(branch) if plan.source.is_invariant(func, branch.condition) => {
                let truth = dominators.dominates(func.target(branch.if_true), end);
                plan.assumptions.push((branch.condition, truth));
                if truth { branch.if_true } else { branch.if_false }
            }
            _ => return None,
        };
        let next = Some(func.target(edge))
            .filter(|&next| dominators.rank(next) > dominators.rank(block))?;
        if !func.successors(next).any(|onward| onward == next) {
            pass_along(func, &mut plan.source, edge);
        }
        block = next;
    }
    Some(insts)
}

/// Decides how each parameter of the two headers goes on to its next iteration.
fn assign_parameters(func: &Function, plan: &mut Plan, inner: &Counted) -> Option<()> {
    let (source, [before, rows, after]) = (&mut plan.source, &mut plan.stages[..]) else {
        return None;
    };
    after.carried = source.outer.carried(func);
    for &param in func.params(inner.header) {
        let (carried, ty) = (inner.carry(func, param), func.ty(param));
        let step = (!ty.is_float() && ty.bits() >= 8)
            .then(|| source.step_of(func, Linear::of(func, carried.next), param));
        let is_total = |outer: &Carried| {
            source.resolve(carried.start) == outer.param
                && source.resolve(outer.next) == carried.next
                && is_sum(func, inner, carried)
        };
        if let Some(step) = step.flatten().filter(|_| source.is_recomputable(func, carried.start)) {
            source.walks.push(Walk { carried, step });
        } else if let Some(position) = after.carried.iter().position(is_total) {
            rows.carried.push(Carried { start: after.carried.remove(position).start, ..carried });
        } else {
            before.saves.push((carried.start, param));
            rows.reads.insert(param, param);
            rows.saves.push((carried.next, param));
            if func.def_inst(carried.next).is_some_and(|inst| rows.insts.contains(&inst)) {
                after.reads.insert(carried.next, param);
            }
        }
    }
    // The count must be known before the nest.
    let test = func.def_inst(func.operands(func.terminator(inner.header))[0])?;
    let is_fixed = |&operand: &Value| {
        inner.inductions.affine(func, operand).is_some_and(|affine| {
            affine.start.terms.iter().all(|term| source.is_invariant(func, term.value))
        })
    };
    (func.opcode(test) == Opcode::ICMP && func.operands(test).iter().all(is_fixed)).then_some(())
}

/// Whether the parameter only gathers values, in any order.
fn is_sum(func: &Function, inner: &Counted, Carried { param, next, .. }: Carried) -> bool {
    let Some(inst) = func.def_inst(next) else { return false };
    let is_free = func.opcode(inst).is_associative()
        || func.opcode(inst) == Opcode::FADD && func.flags(inst).contains(Flags::FAST);
    let is_private = func
        .users(next)
        .all(|user| func.block_of(user) != inner.header || user == func.terminator(inner.header));
    is_free
        && is_private
        && func.users(param).eq([inst])
        && func.arguments(inner.inductions.back).iter().filter(|&&passed| passed == next).count()
            == 1
}

/// Whether the columns suit vectors, and the rows suit them less.
fn is_worthwhile(func: &Function, plan: &Plan, inner: &Counted) -> Option<bool> {
    let (rows, mut is_better) =
        (&plan.stages[1], !plan.stages[1].reads.is_empty() && !plan.stages[1].saves.is_empty());
    for &access in rows.insts.iter().filter(|&&inst| is_access(func, inst)) {
        let footprint = Footprint::of(func, &plan.source, access)?;
        if footprint.motion.stride != 0 && !footprint.is_contiguous() {
            return Some(false);
        }
        let row_step = inner
            .inductions
            .affine(func, footprint.memory.address)
            .map(|affine| affine.step.unsigned_abs());
        is_better |=
            footprint.is_contiguous() && row_step.is_none_or(|step| step > footprint.memory.size);
    }
    Some(is_better)
}

/// The pairs of accesses that need a test; `None` if some cannot have one.
fn overlapping(
    cx: &Context,
    func: &Function,
    loops: &Loops,
    around: Loop,
    plan: &Plan,
) -> Option<Vec<(Footprint, Footprint, bool)>> {
    let accesses: Vec<Inst> = plan
        .stages
        .iter()
        .flat_map(|stage| &stage.insts)
        .copied()
        .filter(|&inst| is_access(func, inst))
        .collect();
    let (aliasing, mut pairs) = (cx.analyses().aliasing(cx.declarations(), func), Vec::new());
    for (position, &first) in accesses.iter().enumerate() {
        for &second in &accesses[position..] {
            let [ours, theirs] = [first, second].map(|access| touched(func, access).unbounded());
            let writes = [first, second].iter().any(|&access| func.opcode(access) == Opcode::STORE);
            if writes
                && (first == second || aliasing.may_overlap_in(func, loops, around, ours, theirs))
            {
                let [first, second] =
                    [first, second].map(|access| Footprint::of(func, &plan.source, access));
                pairs.push((
                    first.filter(|first| !first.is_store || first.motion.stride != 0)?,
                    second?,
                    true,
                ));
            }
        }
    }
    Some(pairs)
}
