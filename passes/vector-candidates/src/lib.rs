//! Gives the vectorizer a guarded copy of each innermost loop that it might take.
//!
//!     before                  after
//!     jump loop(0)            guard true, copy(0), original(0)
//!     loop(i): ...            copy(i):     guard true, body, original(i)
//!                             body:        ...  jump copy(i + 1)
//!                             original(i): jump loop(i)
//!
//! Always legal, since both versions do the same. Later stages rewrite only the copy, so a loop that
//! they give up on ends exactly as it began. In the copy, a small `memcpy` is loads and stores, and
//! narrow counters and indices do not wrap, if the guard can make sure of that.

mod indices;
mod records;
mod wrapping;

use indices::Indices;
use passel_sdk::analysis::{Dominators, Inductions, Loop, Loops};
use passel_sdk::ir::{Attributes, Block, Copier, Effects, Function, Inst, Note, Opcode};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::table::Table;
use passel_sdk::transform::{canonicalize_loops, close_loop};
use passel_sdk_vector::Rejection;
use passel_sdk_vector::bundle::vector_callee;
use records::{copy_by_words, record_words};
use wrapping::NoWrap;

const SIZE: PassOption<u32> =
    PassOption::count("size", 160, "The most instructions in a loop that is considered");

const SHARE: PassOption<u32> = PassOption::count(
    "share",
    0,
    "The least percentage of its function's estimated work that a loop must do",
);

const PASS: Pass = Pass::function(
    "vector-candidates",
    "Makes guarded copies of the loops that may be vectorized",
    run,
)
.options(&[SIZE.spec(), SHARE.spec()])
.requires(&[Property::LCSSA]);

passel_sdk::export_plugin! { passes: [PASS] }

fn run(cx: &mut Context, func: &mut Function) {
    if func.block_count() == 1 || cx.analyses().loops(func).is_empty() {
        return;
    }
    canonicalize_loops(func, cx.analyses());
    let (dominators, loops) = (cx.analyses().dominators(func), cx.analyses().loops(func));
    let (mut chosen, mut estimate) = (Vec::new(), None);
    for this in loops.inner_first().rev() {
        let matters = |()| {
            let (work, total) = estimate.get_or_insert_with(|| estimate_work(cx, func));
            let own: f32 = loops.blocks(this).iter().map(|&block| work[block]).sum();
            if own * 100.0 >= *total * cx.option(SHARE) as f32 {
                Ok(())
            } else {
                Err(Rejection::Minor)
            }
        };
        match screen(cx, func, &dominators, &loops, this).and_then(matters) {
            Ok(()) => chosen.push(this),
            Err(reason) if cx.wants_remarks() => {
                cx.missed(loops.location(func, this), format_args!("loop not vectorized: {reason}"))
            }
            Err(_) => {}
        }
    }
    // A pass that wrongly claims to keep loops closed must not cause wrong code.
    chosen.iter().for_each(|&this| close_loop(func, &dominators, &loops, this));
    let assume = |&this: &Loop| {
        (wrapping::condition(func, &loops, this), Indices::of(func, &dominators, &loops, this))
    };
    let assumptions: Vec<_> = chosen.iter().map(assume).collect();
    for (this, (no_wrap, indices)) in chosen.into_iter().zip(assumptions) {
        copy_behind_guard(func, &loops, this, no_wrap, indices);
    }
}

/// How many instructions each block runs in one call, and all of them together.
fn estimate_work(cx: &Context, func: &Function) -> (Table<Block, f32>, f32) {
    let (frequencies, mut work) =
        (cx.analyses().frequencies(cx.declarations(), func), func.block_table(0.0));
    func.blocks().for_each(|block| {
        work[block] = frequencies.block(block) * func.insts(block).count() as f32
    });
    let total = work.values().iter().sum();
    (work, total)
}

/// Turns away what no stage could help with, before any work is spent on it.
fn screen(
    cx: &Context,
    func: &Function,
    dominators: &Dominators,
    loops: &Loops,
    this: Loop,
) -> Result<(), Rejection> {
    let blocks = loops.blocks(this);
    let goes_back = |&block: &_| {
        func.successors(block).any(|next| {
            next != blocks[0]
                && loops.contains(this, next)
                && dominators.rank(next) <= dominators.rank(block)
        })
    };
    if cx.target().vectors().min_bits == 0 {
        return Err(Rejection::NoVectors);
    } else if !loops.is_leaf(this) {
        return Err(Rejection::NotInnermost);
    } else if loops.note(func, this, Note::NO_VECTOR).is_some() {
        return Err(Rejection::Forbidden);
    } else if blocks.iter().any(goes_back) {
        return Err(Rejection::Irreducible);
    }
    let strict_float = cx.declarations()[func.symbol].has(Attributes::STRICT_FLOAT);
    for (count, inst) in (1..).zip(blocks.iter().flat_map(|&block| func.insts(block))) {
        if count > cx.option(SIZE) {
            return Err(Rejection::TooLarge(cx.option(SIZE)));
        }
        if strict_float || vector_callee(cx.declarations(), func, inst).is_none() {
            screen_inst(func, inst, strict_float)?;
        }
    }
    let has_induction =
        Inductions::of(func, loops, this).is_some_and(|found| !found.variables.is_empty());
    has_induction.then_some(()).ok_or(Rejection::NoInduction)
}

fn screen_inst(func: &Function, inst: Inst, strict_float: bool) -> Result<(), Rejection> {
    let opcode = func.opcode(inst);
    let is_known = matches!(
        opcode,
        Opcode::LOAD | Opcode::STORE | Opcode::JUMP | Opcode::BRANCH | Opcode::SWITCH
    );
    if !is_known && !opcode.is_lanewise() && record_words(func, inst).is_none() {
        return Err(Rejection::Contains(opcode));
    } else if func.effects(inst).contains(Effects::ORDERED) {
        return Err(Rejection::Ordered);
    }
    for ty in
        func.operands(inst).iter().copied().chain(func.results(inst)).map(|value| func.ty(value))
    {
        if ty.is_vector() || ty.bits() > 64 {
            return Err(Rejection::Type(ty));
        } else if strict_float && ty.is_float() {
            return Err(Rejection::StrictFloat);
        }
    }
    Ok(())
}

fn copy_behind_guard(
    func: &mut Function,
    loops: &Loops,
    this: Loop,
    no_wrap: Option<NoWrap>,
    indices: Option<Indices>,
) {
    let (header, location) = (loops.header(this), loops.location(func, this));
    let entry = loops.entry_edge(func, this).expect("the loop is canonical");
    let (preheader, starts) = (func.source(entry), func.arguments(entry).to_vec());
    func.remove_inst(func.terminator(preheader));

    let mut copier = Copier::default();
    copier.copy_blocks(func, loops.blocks(this), preheader);
    for &block in loops.blocks(this) {
        let insts: Vec<Inst> = func.body(copier.block(block)).collect();
        insts.into_iter().for_each(|inst| _ = copy_by_words(func, inst));
    }
    if let Some(NoWrap { next, flag, .. }) = no_wrap {
        let step = func.def_inst(copier.value(next)).expect("an instruction steps the counter");
        func.set_flags(step, func.flags(step) | flag);
    }
    indices.iter().for_each(|indices| indices.apply(func, &copier));
    let copy = copier.block(header);
    let body = func.split_block(func.first_inst(copy).expect("every block has a terminator"));
    let original = func.add_block_before(header);
    let state: Vec<_> =
        starts.iter().map(|&start| func.add_param(original, func.ty(start))).collect();
    func.at_end(original).located(location).jump(header, &state);

    let (truth, state) = (func.bool(true), func.params(copy).to_vec());
    let assumed = [no_wrap.map(|no_wrap| no_wrap.holds), indices.map(|indices| indices.holds)];
    let assumed = assumed
        .into_iter()
        .flatten()
        .reduce(|x, y| func.at_end(preheader).and(x, y))
        .unwrap_or(truth);
    for (block, condition, candidate, arguments) in
        [(preheader, assumed, copy, [&starts[..], &starts]), (copy, truth, body, [&[], &state])]
    {
        let guard = func.at_end(block).located(location).guard(condition, candidate, original);
        func.edges(guard)
            .zip(arguments)
            .for_each(|(edge, arguments)| func.set_arguments(edge, arguments));
    }
}
