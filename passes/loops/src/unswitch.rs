//! Takes an invariant test out of a small loop, by making one loop for each outcome.
//!
//!     before                          after
//!     loop: branch flag, a, b         branch flag, loop_a, loop_b
//!     a: ... jump loop                loop_a: ... jump loop_a
//!     b: ... jump loop                loop_b: ... jump loop_b
//!
//! Always legal: whichever copy runs does what the loop did. Worthwhile for a small innermost loop.

use passel_sdk::analysis::{Loop, Loops};
use passel_sdk::ir::{Block, Copier, Function, Opcode, View};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::transform::{can_duplicate, close_loop};

const SIZE: PassOption<u32> =
    PassOption::count("size", 48, "The most instructions in a loop that is copied");

pub const PASS: Pass = Pass::function("unswitch", "Moves invariant tests out of loops", run)
    .options(&[SIZE.spec()])
    .breaks(&[Property::LCSSA]);

fn run(cx: &mut Context, func: &mut Function) {
    let Some((dominators, loops)) = crate::canonical(cx, func) else { return };
    let plans: Vec<(Loop, Block)> = loops
        .leaves()
        .filter_map(|this| Some((this, invariant_test(cx, func, &loops, this)?)))
        .collect();
    plans.iter().for_each(|&(this, _)| close_loop(func, &dominators, &loops, this));
    for &(this, test) in &plans {
        cx.applied(
            loops.location(func, this),
            "made one loop for each outcome of an invariant test",
        );
        let (blocks, header) = (loops.blocks(this), loops.header(this));
        let entry = loops.entry_edge(func, this).expect("the loop is canonical");
        let mut copier = Copier::default();
        copier.copy_blocks(func, blocks, blocks[blocks.len() - 1]);
        let (condition, arguments) =
            (func.operands(func.terminator(test))[0], func.arguments(entry).to_vec());
        let jump = func.terminator(func.source(entry));
        func.before(jump).branch_with(
            condition,
            (header, &arguments),
            (copier.block(header), &arguments),
        );
        func.remove_inst(jump);
        for (outcome, block) in [test, copier.block(test)].into_iter().enumerate() {
            func.keep_only_edge(func.outgoing(block).nth(outcome).expect("it is a branch"));
        }
    }
    if !plans.is_empty() {
        func.remove_unreachable_blocks();
    }
}

fn invariant_test(cx: &Context, func: &Function, loops: &Loops, this: Loop) -> Option<Block> {
    let blocks = loops.blocks(this);
    let is_invariant = |&block: &Block| match func.view(func.terminator(block)) {
        View::Branch(branch) => {
            !func.is_constant(branch.condition) && loops.is_invariant(func, this, branch.condition)
        }
        _ => false,
    };
    let test = blocks.iter().copied().find(is_invariant)?;
    let is_simple = |&block: &Block| {
        can_duplicate(func, block) && func.body(block).all(|inst| func.opcode(inst) != Opcode::CALL)
    };
    (crate::size(func, loops, this) <= cx.option(SIZE) as usize && blocks.iter().all(is_simple))
        .then_some(test)
}
