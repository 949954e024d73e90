//! Orders the blocks so that the likely way is to fall through, and aligns hot loops.
//!
//! ```text
//! before                               after
//! a: Jcc ne -> rare 0.1, usual 0.9     a:     Jcc ne -> rare 0.1, usual 0.9
//! rare:  ...  Jump -> out              usual: ...  Ret
//! usual: ...  Jump -> out              rare:  ...  Ret
//! out:   Ret
//! ```
//!
//! Always legal: every edge stays explicit, and only `emit` leaves out the jump to the next block.
//!
//! First, edges skip the blocks that only jump, and a jump to a short block that returns or jumps
//! indirectly becomes a copy of that block. Each computed `goto` thus gets a prediction of its own.
//! Then blocks are joined into chains along the most frequent edges. Chains keep their order in the
//! program, except that rare ones go after their loop, and very rare ones to the end.

use passel_sdk::ir;
use passel_sdk::mir::cfg::{Cfg, Dominators, Loops};
use passel_sdk::mir::generic::{AssemblyOp, MarkerOp, Unwind};
use passel_sdk::mir::{Anchor, Block, Effects, Function};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::table::Handle;

const LOOP_ALIGNMENT: PassOption<u32> =
    PassOption::count("loop-alignment", 16, "The alignment of hot loops, in bytes");
const INNER_ALIGNMENT: PassOption<u32> =
    PassOption::count("inner-alignment", 32, "The alignment of short hot innermost loops");

pub const PASS: Pass =
    Pass::machine("block-layout", "Order the blocks by frequency, and align loops", run)
        .requires(&[Property::ALLOCATED])
        .options(&[LOOP_ALIGNMENT.spec(), INNER_ALIGNMENT.spec()]);

fn run(cx: &mut Context, func: &mut ir::Function) {
    if func.block_count() == 1 {
        return;
    }
    let (func, is_for_size) = (func.machine_mut(), cx.target().options().optimize_size);
    skip_empty_blocks(func);
    // Copies of an indirect jump would hide the loop around it, so the order is decided first.
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    func.order = order_chains(func, &cfg, &loops).into();
    if !is_for_size {
        align_loops(
            func,
            &loops,
            [LOOP_ALIGNMENT, INNER_ALIGNMENT].map(|option| cx.option(option).max(1).ilog2() as u8),
        );
        duplicate_exits(func);
    }
}

fn ends_in_jump(func: &Function, block: Block) -> bool {
    func[block].terminator().opcode == MarkerOp::Jump.opcode()
}

fn skip_empty_blocks(func: &mut Function) {
    // The bound stops at a loop of empty blocks.
    const LONGEST_CHAIN: usize = 16;
    let destination = |func: &Function, first: Block| {
        let onward = |&block: &Block| {
            (func[block].insts.len() == 1 && ends_in_jump(func, block))
                .then(|| func[block].successors[0].block)
        };
        std::iter::successors(Some(first), onward).take(LONGEST_CHAIN).last().unwrap_or(first)
    };
    for block in func.order.clone() {
        for position in 0..func[block].successors.len() {
            let first = func[block].successors[position].block;
            let last = destination(func, first);
            let labels = std::mem::take(&mut func[first].labels);
            func[last].labels.extend(labels);
            func[block].successors[position].block = last;
        }
    }
    func.remove_unreachable_blocks();
}

fn duplicate_exits(func: &mut Function) {
    const MOST_BEFORE_RETURN: usize = 3;
    const MOST_BEFORE_DISPATCH: usize = 12;
    let mut has_changed = false;
    for position in 0..func.order.len() {
        let block = func.order[position];
        let Some(exit) = ends_in_jump(func, block).then(|| func[block].successors[0].block) else {
            continue;
        };
        let terminator = func[exit].terminator();
        let has_table = func
            .operands(terminator)
            .iter()
            .any(|operand| matches!(operand.anchor(), Anchor::Table(_)));
        let limit = match func.effects(terminator) {
            effects if effects.has(Effects::INDIRECT) && !has_table => MOST_BEFORE_DISPATCH,
            effects
                if effects.has(Effects::RETURN) && func.order.get(position + 1) != Some(&exit) =>
            {
                MOST_BEFORE_RETURN
            }
            _ => continue,
        };
        let size = func[exit]
            .insts
            .iter()
            .filter(|inst| func.view::<Unwind>(inst).is_none())
            .take(limit + 1)
            .count();
        if size <= limit
            && func[exit].insts.iter().all(|inst| inst.opcode != AssemblyOp::Assembly.opcode())
        {
            func[block].insts.pop();
            func.insert_copies(block, func[block].insts.len(), &func[exit].insts.clone());
            func[block].successors = func[exit].successors.clone();
            has_changed = true;
        }
    }
    if has_changed {
        func.remove_unreachable_blocks();
    }
}

fn order_chains(func: &Function, cfg: &Cfg, loops: &Loops) -> Vec<Block> {
    let program_order = loops.contiguous_order(cfg);
    let mut edges = Vec::new();
    for &from in program_order
        .iter()
        .filter(|&&from| !func.effects(func[from].terminator()).has(Effects::INDIRECT))
    {
        for edge in &func[from].successors {
            // Falling through a jump saves an instruction. A loop must branch back somewhere, and a
            // conditional back edge is the cheapest place.
            let is_back = cfg.position(edge.block) <= cfg.position(from);
            let preference = match (ends_in_jump(func, from), is_back) {
                (true, false) => 1.05,
                (true, true)
                    if loops.is_header(edge.block)
                        && func[edge.block]
                            .successor_blocks()
                            .any(|to| !loops.contains(edge.block, to)) =>
                {
                    1.04
                }
                (false, false) => 1.0,
                (_, true) => continue,
            };
            edges.push((func[from].frequency * edge.probability * preference, from, edge.block));
        }
    }
    edges.sort_by(|left, right| right.0.total_cmp(&left.0));

    let count = func.block_limit();
    let (mut next, mut has_previous) = (vec![None; count], vec![false; count]);
    // For the first block of a chain its last, and for the last its first.
    let mut other_end: Vec<Block> = (0..count).map(Block::new).collect();
    for (frequency, from, to) in edges {
        // A rare block is not worth keeping beside the frequent code that it leaves or joins.
        let is_rare_beside = |block: Block| {
            loops.depth(from) == loops.depth(to) && 16.0 * frequency < func[block].frequency
        };
        if next[from.index()].is_none()
            && !has_previous[to.index()]
            && other_end[from.index()] != to
            && !is_rare_beside(from)
        {
            let (first, last) = (other_end[from.index()], other_end[to.index()]);
            (next[from.index()], has_previous[to.index()]) = (Some(to), true);
            (other_end[first.index()], other_end[last.index()]) = (last, first);
        }
    }

    let (mut positions, mut loop_ends) = (vec![0; count], vec![0; count]);
    for (position, &block) in program_order.iter().enumerate() {
        positions[block.index()] = position;
        loops.innermost(block).into_iter().for_each(|header| loop_ends[header.index()] = position);
    }
    let chain = |first: Block| std::iter::successors(Some(first), |block| next[block.index()]);
    let mut firsts: Vec<Block> =
        program_order.iter().copied().filter(|block| !has_previous[block.index()]).collect();
    firsts.sort_by_cached_key(|&first| {
        let earliest = chain(first).min_by_key(|block| positions[block.index()]).unwrap_or(first);
        let frequency = chain(first).map(|block| func[block].frequency).fold(0.0, f32::max);
        let around =
            loops.innermost(earliest).filter(|&header| 5.0 * frequency < func[header].frequency);
        let is_cold = frequency < 0.005 && first != func.entry();
        (is_cold, around.map_or(positions[earliest.index()], |header| loop_ends[header.index()]))
    });
    firsts.into_iter().flat_map(chain).collect()
}

/// Aligns the block that a hot loop starts with in the layout.
fn align_loops(func: &mut Function, loops: &Loops, [usual, inner]: [u8; 2]) {
    const HOT: f32 = 3.0;
    const SHORT: usize = 24;
    let mut tops: Vec<Option<(Block, usize)>> = vec![None; func.block_limit()];
    for &block in &func.order {
        if let Some(header) = loops.innermost(block) {
            tops[header.index()].get_or_insert((block, 0)).1 += func[block].insts.len();
        }
    }
    for &header in &loops.headers {
        let Some((top, size)) = tops[header.index()] else { continue };
        if let Some((_, outer_size)) =
            loops.parent(header).and_then(|parent| tops[parent.index()].as_mut())
        {
            *outer_size += SHORT;
        }
        if func[top].frequency >= HOT {
            func[top].log2_alignment = if size <= SHORT { inner } else { usual };
        }
    }
}
