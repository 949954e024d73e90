//! Moves a computation down to the branch that needs it.
//!
//!     before                        after
//!     a: x = mul p, q               a: branch c, b, exit
//!        branch c, b, exit          b: x = mul p, q
//!     b: call f(x)                     call f(x)
//!
//! Legal for an instruction with no effects, and for a load that passes no write. Worthwhile when
//! the new place runs less often and the operands need not live much longer. A load stays
//! beside a neighbour with which `ldp-stp` can pair it, since nothing may safely move it back.

use passel_sdk::analysis::{Dominators, Frequencies, Loops, decompose};
use passel_sdk::ir::{Block, Edge, Effects, Function, Inst, Opcode, Value, View};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::target::Target;

pub const PASS: Pass =
    Pass::function("sink", "Moves computations to the branches that need them", run)
        .breaks(&[Property::LCSSA]);

fn run(cx: &mut Context, func: &mut Function) {
    if func.block_count() == 1 {
        return;
    }
    let analyses = cx.analyses();
    open_exits(func, &analyses.loops(func));
    let (dominators, loops) = (analyses.dominators(func), analyses.loops(func));
    let frequencies = analyses.frequencies(cx.declarations(), func);
    for &block in dominators.reverse_postorder() {
        let mut written = false;
        let mut next = func.previous_inst(func.terminator(block));
        while let Some(inst) = next {
            next = func.previous_inst(inst);
            let effects = func.effects(inst);
            written |= effects.intersects(Effects::WRITES | Effects::ORDERED);
            let is_load = func.opcode(inst) == Opcode::LOAD && !written;
            if (is_load || effects == Effects::NONE)
                && let Some(place) = better_place(func, &dominators, &loops, &frequencies, inst)
                && (!is_load
                    || func.only_incoming(place).is_some_and(|edge| func.source(edge) == block))
                && !(is_load
                    && pairs_with(cx.target(), func, inst).is_some_and(|other| {
                        better_place(func, &dominators, &loops, &frequencies, other).is_none()
                    }))
            {
                func.move_before(
                    inst,
                    func.first_inst(place).expect("every block has a terminator"),
                );
            }
        }
    }
}

/// A load near `load` that reads just before or after it, if one instruction can do both.
fn pairs_with(target: Target, func: &Function, load: Inst) -> Option<Inst> {
    const WINDOW: usize = 8;
    let pairing = target.instruction_set().pairing.as_ref().into_option()?;
    let read = |inst| {
        let View::Load(load) = func.view(inst) else { return None };
        Some((func.ty(func.result(inst)), decompose(func, load.address)))
    };
    let (ty, (base, offset)) = read(load)?;
    let [least, greatest] = pairing.widths.map(u32::from);
    if pairing.is_strict || !(least..=greatest).contains(&ty.bytes()) {
        return None;
    }
    let near = |step: fn(&Function, Inst) -> Option<Inst>| {
        std::iter::successors(step(func, load), move |&inst| step(func, inst)).take(WINDOW)
    };
    near(Function::previous_inst).chain(near(Function::next_inst)).find(|&other| {
        read(other).is_some_and(|(other_type, (other_base, other_offset))| {
            (other_type, other_base) == (ty, base)
                && other_offset.abs_diff(offset) == u64::from(ty.bytes())
        })
    })
}

/// Gives a block to each exit of a loop that passes a value which the loop computes only for it.
fn open_exits(func: &mut Function, loops: &Loops) {
    let is_only_passed = |edge: Edge, argument: Value| {
        func.use_count(argument) == 1
            && func.def_inst(argument).is_some_and(|inst| {
                loops.of(func.block_of(inst)) == loops.of(func.source(edge))
                    && func.effects(inst) == Effects::NONE
            })
    };
    let exits = loops.leaves().flat_map(|this| loops.exits(func, this));
    let useful = exits.filter(|&edge| {
        func.arguments(edge).iter().any(|&argument| is_only_passed(edge, argument))
    });
    useful.collect::<Vec<_>>().into_iter().for_each(|edge| _ = func.split_edge(edge));
}

fn better_place(
    func: &Function,
    dominators: &Dominators,
    loops: &Loops,
    frequencies: &Frequencies,
    inst: Inst,
) -> Option<Block> {
    let home = func.block_of(inst);
    let mut common: Option<Block> = None;
    for user in func.results(inst).flat_map(|result| func.users(result)) {
        let block = Some(func.block_of(user))
            .filter(|&block| block != home && dominators.is_reachable(block))?;
        common = Some(common.map_or(block, |common| dominators.common(common, block)));
    }
    let inputs = func.operands(inst).iter().filter(|&&operand| !func.is_constant(operand)).count();
    let same_loop = |&block: &Block| loops.of(block).is_none_or(|this| loops.contains(this, home));
    let place = dominators.ancestors(common?).take_while(|&block| block != home).find(same_loop)?;
    // With two inputs, the move keeps one more value alive on the way.
    let is_near = dominators.parent(place) == Some(home) && func.incoming_count(place) == 1;
    let gain = if inputs <= 1 || is_near { 0.95 } else { 0.2 };
    (frequencies.block(place) < gain * frequencies.block(home)).then_some(place)
}
