//! Estimates of how often each block runs, from edge weights and the shape of the code.

use super::{Dominators, Loops};
use crate::ir::{Attributes, Block, Declarations, Edge, Function, IntCC, Opcode, View};
use crate::table::{Set, Table};
use abi_stable::StableAbi;

const COLD: f32 = 1.0 / 2048.0;
const LOOP_EXIT: f32 = 1.0 / 15.0;
const EQUALITY: f32 = 0.6;
/// The most times that a loop is assumed to repeat.
const LONGEST_LOOP: f32 = 64.0;

/// How often blocks run and edges are taken, for one call of the function.
#[repr(C)]
#[derive(Clone, StableAbi)]
pub struct Frequencies {
    blocks: Table<Block, f32>,
    probabilities: Table<Edge, f32>,
}

impl Frequencies {
    /// The standard estimate, uncached. It follows edge weights where a block has any, and
    /// otherwise guesses.
    pub fn compute(
        declarations: &Declarations,
        func: &Function,
        dominators: &Dominators,
        loops: &Loops,
    ) -> Frequencies {
        let order = dominators.reverse_postorder();
        let cold = cold_blocks(declarations, func, order);
        let mut this =
            Frequencies { blocks: func.block_table(0.0), probabilities: func.edge_table(0.0) };
        for &block in order {
            let weighted = func.outgoing(block).any(|edge| func.weight(edge) != 0);
            let mut total = 0.0;
            for edge in func.outgoing(block) {
                let weight = if weighted {
                    (func.weight(edge) as f32).max(COLD)
                } else {
                    guess(func, loops, &cold, edge)
                };
                this.probabilities[edge] = weight;
                total += weight;
            }
            func.outgoing(block).for_each(|edge| this.probabilities[edge] /= total);
        }
        // Each loop's chance of going round again gives its trip count, inner loops first.
        let mut trips = func.block_table(1.0);
        for each in loops.inner_first() {
            let header = loops.header(each);
            this.spread(func, dominators, loops.blocks(each), &trips);
            let back =
                func.incoming(header).filter(|&edge| loops.contains(each, func.source(edge)));
            let again: f32 = back.map(|edge| this.edge(func, edge)).sum();
            trips[header] = 1.0 / (1.0 - again).max(1.0 / LONGEST_LOOP);
        }
        this.spread(func, dominators, order, &trips);
        this
    }

    /// Runs `blocks[0]` once, and follows the forward edges through the rest.
    fn spread(
        &mut self,
        func: &Function,
        dominators: &Dominators,
        blocks: &[Block],
        trips: &Table<Block, f32>,
    ) {
        self.blocks[blocks[0]] = 1.0;
        for &block in &blocks[1..] {
            let forward = func
                .incoming(block)
                .filter(|&e| dominators.rank(func.source(e)) < dominators.rank(block));
            let arrivals: f32 = forward.map(|edge| self.edge(func, edge)).sum();
            self.blocks[block] = (arrivals * trips[block]).min(1e20);
        }
    }

    /// 0 for a block that is unreachable, or newer than these estimates.
    #[inline]
    pub fn block(&self, block: Block) -> f32 {
        self.blocks.get(block).copied().unwrap_or(0.0)
    }

    /// The chance that `edge` is taken once its source has run.
    #[inline]
    pub fn probability(&self, edge: Edge) -> f32 {
        self.probabilities.get(edge).copied().unwrap_or(0.5)
    }

    /// How often `edge` is taken for each call of the function.
    pub fn edge(&self, func: &Function, edge: Edge) -> f32 {
        self.block(func.source(edge)) * self.probability(edge)
    }
}

/// The blocks that can only end in failure, or in a call of a cold function.
fn cold_blocks(declarations: &Declarations, func: &Function, order: &[Block]) -> Set<Block> {
    let mut cold = Set::default();
    for &block in order.iter().rev() {
        let is_cold =
            |inst| func.callee(inst).is_some_and(|f| declarations[f].has(Attributes::COLD));
        let doomed = match func.opcode(func.terminator(block)) {
            Opcode::RETURN => false,
            _ => func.successors(block).all(|next| cold.contains(next)),
        };
        if doomed || func.body(block).any(is_cold) {
            cold.insert(block);
        }
    }
    cold
}

/// A weight for an edge, relative to 1 for one about which nothing is known.
fn guess(func: &Function, loops: &Loops, cold: &Set<Block>, edge: Edge) -> f32 {
    let (source, target) = (func.source(edge), func.target(edge));
    let leaves_loop = loops.of(source).is_some_and(|this| !loops.contains(this, target));
    if cold.contains(target) {
        // A program that ends in `exit` has loops too.
        return COLD * if leaves_loop { LOOP_EXIT } else { 1.0 };
    } else if leaves_loop {
        return LOOP_EXIT;
    }
    let View::Branch(branch) = func.view(func.terminator(source)) else { return 1.0 };
    let View::Icmp(compare) = func.view_of(branch.condition) else { return 1.0 };
    match if edge == branch.if_true { compare.cc } else { compare.cc.inverse() } {
        IntCC::Eq => EQUALITY,
        IntCC::Slt if func.is_zero(compare.rhs) => EQUALITY,
        IntCC::Sle if func.is_zero(compare.rhs) => EQUALITY,
        _ => 1.0,
    }
}
