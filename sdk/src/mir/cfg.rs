//! The shape of a machine function: predecessors, dominators and loops.
//!
//! These are snapshots. Compute them again after changing an edge.

use smallvec::SmallVec;

use super::{Block, Function};
use crate::analysis::Loop;
use crate::analysis::flow::{dominator_tree, natural_loops};
use crate::table::{Handle, Table};

const UNREACHABLE: u32 = u32::MAX;

/// The reachable blocks and the edges between them.
pub struct Cfg {
    /// The reachable blocks, each before its successors except along back edges.
    pub reverse_postorder: Vec<Block>,
    positions: Vec<u32>,
    predecessors: Vec<SmallVec<[Block; 4]>>,
}

impl Cfg {
    /// Walks from the entry. Edges out of unreachable blocks are left out.
    pub fn new(func: &Function) -> Self {
        let mut positions = vec![UNREACHABLE; func.block_limit()];
        let mut order = Vec::with_capacity(func.order.len());
        let mut stack = vec![(func.entry(), 0)];
        positions[func.entry().index()] = 0;
        while let Some((block, visited)) = stack.last_mut() {
            // Visiting the last successor first puts the first one first in the reversed order.
            let Some(next) =
                func[*block].successors.iter().nth_back(*visited).map(|edge| edge.block)
            else {
                order.push(*block);
                stack.pop();
                continue;
            };
            *visited += 1;
            if std::mem::replace(&mut positions[next.index()], 0) == UNREACHABLE {
                stack.push((next, 0));
            }
        }
        order.reverse();
        let mut predecessors = vec![SmallVec::new(); func.block_limit()];
        for (position, &block) in (0..).zip(&order) {
            positions[block.index()] = position;
            func[block]
                .successor_blocks()
                .for_each(|successor| predecessors[successor.index()].push(block));
        }
        Self { reverse_postorder: order, positions, predecessors }
    }

    /// The source of each edge into `block`.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block.index()] != UNREACHABLE
    }

    /// Where `block` is in [`Cfg::reverse_postorder`].
    pub fn position(&self, block: Block) -> u32 {
        self.positions[block.index()]
    }
}

/// The dominator tree.
pub struct Dominators {
    parents: Vec<Block>,
    /// Each block's number in a preorder walk of the tree, and the size of its subtree.
    spans: Vec<(u32, u32)>,
}

impl Dominators {
    /// Its answers mean something only for reachable blocks.
    pub fn new(cfg: &Cfg) -> Self {
        let order = &cfg.reverse_postorder;
        let tree = dominator_tree(order.len(), |position| {
            cfg.predecessors(order[position]).iter().rev().map(|&from| cfg.position(from))
        });
        let mut parents = vec![order[0]; cfg.positions.len()];
        let mut spans = vec![(0, 1); parents.len()];
        for (block, node) in order.iter().zip(tree) {
            parents[block.index()] = order[node.parent as usize];
            spans[block.index()] = (node.enter, node.size);
        }
        Self { parents, spans }
    }

    /// The immediate dominator. That of the entry is the entry itself.
    pub fn parent(&self, block: Block) -> Block {
        self.parents[block.index()]
    }

    /// Whether every path to `block` goes through `dominator`, which may be `block` itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (start, size) = self.spans[dominator.index()];
        self.spans[block.index()].0.wrapping_sub(start) < size
    }

    /// The deepest block that dominates both.
    pub fn common(&self, mut left: Block, right: Block) -> Block {
        while !self.dominates(left, right) {
            left = self.parent(left);
        }
        left
    }
}

/// The natural loops, each named by its header.
pub struct Loops {
    /// Inner loops come before the loops around them.
    pub headers: Vec<Block>,
    innermost: Vec<Option<Block>>,
    parents: Vec<Option<Block>>,
    depths: Vec<u32>,
}

impl Loops {
    /// A cycle with two ways in is not a loop.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let count = cfg.positions.len();
        let mut innermost = Table::filled(count, Loop::NONE);
        let found = natural_loops(
            &cfg.reverse_postorder,
            &mut innermost,
            |block| cfg.predecessors(block).iter().copied(),
            |source, target| dominators.dominates(target, source),
        );
        let header_of = |this: Loop| this.get().map(|this| found[this].header);
        let (mut parents, mut depths) = (vec![None; count], vec![0; count]);
        for each in found.values().iter().rev() {
            let parent = header_of(each.parent);
            parents[each.header.index()] = parent;
            depths[each.header.index()] = parent.map_or(1, |parent| depths[parent.index()] + 1);
        }
        let headers = found.values().iter().map(|each| each.header).collect();
        let innermost = innermost.values().iter().copied().map(header_of).collect();
        Self { headers, innermost, parents, depths }
    }

    /// The header of the innermost loop that holds `block`.
    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[block.index()]
    }

    /// The loop directly around the one with this header.
    pub fn parent(&self, header: Block) -> Option<Block> {
        self.parents[header.index()]
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        std::iter::successors(self.innermost(block), |&header| self.parent(header))
    }

    /// The reverse postorder, rearranged so that the blocks of each loop are together.
    pub fn contiguous_order(&self, cfg: &Cfg) -> Vec<Block> {
        // For each loop, its own blocks and the headers of the loops directly inside it.
        let mut members = vec![Vec::new(); self.innermost.len()];
        let mut pending = Vec::new();
        for &block in cfg.reverse_postorder.iter().rev() {
            match if self.is_header(block) { self.parent(block) } else { self.innermost(block) } {
                Some(owner) => members[owner.index()].push(block),
                None => pending.push(block),
            }
        }
        std::iter::from_fn(|| {
            pending.pop().inspect(|block| pending.append(&mut members[block.index()]))
        })
        .collect()
    }

    /// Whether a back edge leads to `block`.
    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block) == Some(block)
    }

    /// How many loops hold `block`; 0 outside them all.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |header| self.depths[header.index()])
    }

    /// Whether the loop with this header holds `block`, itself or in an inner loop.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        let levels = self.depth(block).checked_sub(self.depth(header));
        levels.is_some_and(|levels| self.around(block).nth(levels as usize) == Some(header))
    }
}
