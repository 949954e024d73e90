//! Splits a loop into the work that vectors can do, and the work that must go one step at a time.
//!
//!     before                          after, for each strip of i
//!     for i: t = a[i] * b[i] / c[i]   for i: t[i] = a[i] * b[i] / c[i]
//!            s += t                   for i: s += t[i]
//!            d[i] = s                        d[i] = s
//!
//! Legal because the first part needs nothing from the second. Where their accesses may overlap, that
//! is tested at run time. Worthwhile if the first part is more work than the second hides.

use crate::driver::Reordering;
use crate::footprint::{Footprint, touched};
use crate::source::{Carried, Counted, Source, is_access, is_simple};
use crate::stage::{Stage, connect};
use crate::strips::Plan;
use passel_sdk::analysis::{Dominators, Linear, Loop, Loops};
use passel_sdk::ir::{Flags, Function, Inst, Note, Opcode, Value};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::table::Set;
use passel_sdk::target::{Cost, Target};

const LEAST: PassOption<u32> = PassOption::count(
    "least",
    14,
    "The least work, in quarter cycles an iteration, that is worth moving to vectors",
);

pub const PASS: Pass = Pass::function("distribute", "Splits the serial part off a loop", run)
    .options(&[LEAST.spec()])
    .breaks(&[Property::LCSSA]);

/// The most instructions in a loop that is considered.
const LARGEST: usize = 160;
const STRIP: u32 = 64;
/// What passing a value through a buffer adds to the serial loop.
const BUFFER: Cost = Cost(3);
/// A dependence over more iterations than this does not stop the vectorizer.
const NEAR: i64 = 3;

fn run(cx: &mut Context, func: &mut Function) {
    let remark = "loop split into a parallel and a serial part";
    Reordering { cut: |_, this| Some(this), plan, remark }.run(cx, func);
}

fn plan<'l>(
    cx: &Context,
    func: &Function,
    dominators: &Dominators,
    loops: &'l Loops,
    this: Loop,
) -> Option<Plan<'l>> {
    let [block] = *loops.blocks(this) else { return None };
    let body: Vec<Inst> = func.body(block).take(LARGEST).collect();
    let has_pragma =
        [Note::NO_VECTOR, Note::REORDERS].iter().any(|name| loops.note(func, this, name).is_some());
    if has_pragma || body.len() == LARGEST || !body.iter().all(|&inst| is_simple(func, inst)) {
        return None;
    }
    let source = Source::new(Counted::of(func, dominators, loops, this)?);
    let carried = source.outer.carried(func);
    let serial = serial_part(func, &source, &body, &carried)?;
    let (second, first): (Vec<Inst>, Vec<Inst>) =
        body.iter().partition(|&&inst| serial.contains(inst));

    let (aliasing, mut pairs) = (cx.analyses().aliasing(cx.declarations(), func), Vec::new());
    let accesses = |insts: &[Inst]| {
        Vec::from_iter(insts.iter().copied().filter(|&inst| is_access(func, inst)))
    };
    for early in accesses(&first) {
        for late in accesses(&second) {
            let [ours, theirs] = [early, late].map(|access| touched(func, access).unbounded());
            let writes = [early, late].iter().any(|&access| func.opcode(access) == Opcode::STORE);
            if writes && aliasing.may_overlap_in(func, loops, this, ours, theirs) {
                let keeps_order =
                    body.iter().find(|&&inst| inst == early || inst == late) == Some(&early);
                pairs.push((
                    Footprint::of(func, &source, early)?,
                    Footprint::of(func, &source, late)?,
                    keeps_order,
                ));
            }
        }
    }
    let is_work =
        |inst: &&Inst| !func.results(**inst).any(|value| source.is_recomputable(func, value));
    let work: Cost = first.iter().filter(is_work).map(|&inst| cost(cx.target(), func, inst)).sum();
    let mut stages = vec![
        Stage { insts: first, ..Stage::default() },
        Stage { insts: second, carried, ..Stage::default() },
    ];
    connect(func, &source, &mut stages)?;
    let pays = work >= Cost(cx.option(LEAST)) + BUFFER * stages[0].saves.len() as u32;
    let plan = Plan { source, stages, inner: None, width: STRIP, assumptions: Vec::new(), pairs };
    (pays && plan.is_feasible(func)).then_some(plan)
}

fn cost(target: Target, func: &Function, inst: Inst) -> Cost {
    let (ty, second) = Target::query_types(func, inst);
    target.cost(func.opcode(inst), ty, second).unwrap_or(Cost(1))
}

/// The instructions that wait for an earlier iteration; `None` if the vectorizer could take them.
fn serial_part(
    func: &Function,
    source: &Source,
    body: &[Inst],
    carried: &[Carried],
) -> Option<Set<Inst>> {
    let accesses = || body.iter().copied().filter(|&inst| is_access(func, inst));
    let is_store = |access| func.opcode(access) == Opcode::STORE;
    let is_obstacle = |&access: &Inst| {
        let address = Linear::of(func, touched(func, access).address);
        let distance =
            |other: Inst| Linear::of(func, touched(func, other).address).distance_from(&address);
        let mut others = accesses().filter(|&other| is_store(other) != is_store(access));
        match Footprint::of(func, source, access).map_or(0, |footprint| footprint.motion.stride) {
            // An update in place, of a cell that another iteration may choose too.
            0 => others.any(|other| distance(other) == Some(0)),
            stride => {
                let forward = if is_store(access) { -stride } else { stride };
                others
                    .filter_map(distance)
                    .any(|bytes| bytes % stride == 0 && (1..=NEAR).contains(&(bytes / forward)))
            }
        }
    };
    let obstacles: Set<Inst> = accesses().filter(is_obstacle).collect();
    let (mut serial, mut waiting) =
        (Set::default(), Set::from_iter(carried.iter().map(|carried| carried.param)));
    for &inst in body {
        let is_division = !is_access(func, inst) && !func.can_speculate(inst);
        if is_division
            || obstacles.contains(inst)
            || func.inputs(inst).any(|value| waiting.contains(value))
        {
            serial.insert(inst);
            func.results(inst).for_each(|result| _ = waiting.insert(result));
        }
    }
    let is_blocked = obstacles.iter().next().is_some()
        || carried.iter().any(|&each| is_recurrence(func, source, body, each));
    is_blocked.then_some(serial)
}

/// Whether each step needs the last one's value, and not merely as a reduction or a filter's counter does.
fn is_recurrence(
    func: &Function,
    source: &Source,
    body: &[Inst],
    Carried { param, next, .. }: Carried,
) -> bool {
    let (mut chain, mut opcode, mut is_mixed) = (Set::<Value>::from_iter([param]), None, false);
    for &inst in body {
        if !func.inputs(inst).any(|value| chain.contains(value)) {
            continue;
        }
        let is_address = is_access(func, inst) && chain.contains(func.operands(inst)[0]);
        match func.opcode(inst) {
            _ if is_address => return false,
            Opcode::ICMP | Opcode::FCMP => return false,
            Opcode::SELECT => {}
            own => {
                let own = match own {
                    Opcode::SUB => Opcode::ADD,
                    Opcode::FSUB => Opcode::FADD,
                    _ => own,
                };
                is_mixed |= *opcode.get_or_insert(own) != own
                    || !own.is_associative() && !func.flags(inst).contains(Flags::FAST);
            }
        }
        func.results(inst).for_each(|result| _ = chain.insert(result));
    }
    is_mixed && chain.contains(source.resolve(next))
}
