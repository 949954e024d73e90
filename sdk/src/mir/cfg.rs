//! The shape of a machine function: predecessors, dominators and loops.
//!
//! These are snapshots. Compute them again after changing an edge.

use smallvec::SmallVec;

use super::{Block, Function};
use crate::table::Handle;

const UNREACHABLE: u32 = u32::MAX;

/// The reachable blocks and the edges between them.
pub struct Cfg {
    /// The reachable blocks, each before its successors except along back edges.
    pub reverse_postorder: Vec<Block>,
    positions: Vec<u32>,
    predecessors: Vec<SmallVec<[Block; 4]>>,
}

impl Cfg {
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
    pub fn new(cfg: &Cfg) -> Self {
        let order = &cfg.reverse_postorder;
        let mut parents = vec![None; cfg.positions.len()];
        parents[order[0].index()] = Some(order[0]);
        // A climb stops at a block that an earlier one passed, which keeps chains of exits linear.
        let (mut passed, mut visit) = (vec![0_u64; parents.len()], 0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &order[1..] {
                visit += 1;
                let known = cfg
                    .predecessors(block)
                    .iter()
                    .rev()
                    .copied()
                    .filter(|from| parents[from.index()].is_some());
                let common = known.reduce(|mut left, mut right| {
                    while left != right && passed[right.index()] != visit {
                        let later = if cfg.position(left) > cfg.position(right) {
                            &mut left
                        } else {
                            &mut right
                        };
                        passed[later.index()] = visit;
                        *later = parents[later.index()].unwrap_or(order[0]);
                    }
                    left
                });
                changed |= std::mem::replace(&mut parents[block.index()], common) != common;
            }
        }
        let parents: Vec<Block> =
            parents.into_iter().map(|parent| parent.unwrap_or(order[0])).collect();

        let mut spans = vec![(0, 1); parents.len()];
        for &block in order[1..].iter().rev() {
            spans[parents[block.index()].index()].1 += spans[block.index()].1;
        }
        let mut next_child = vec![1; parents.len()];
        for &block in &order[1..] {
            let parent = parents[block.index()].index();
            spans[block.index()].0 = spans[parent].0 + next_child[parent];
            next_child[parent] += spans[block.index()].1;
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
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let count = cfg.positions.len();
        let (mut innermost, mut parents) = (vec![None; count], vec![None; count]);
        // The outermost loop found so far around each header, with paths shortened as they are walked.
        let mut outermost: Vec<Block> = (0..count).map(Block::new).collect();
        let (mut headers, mut pending) = (Vec::new(), Vec::<Block>::new());
        for &header in cfg.reverse_postorder.iter().rev() {
            pending.extend(
                cfg.predecessors(header)
                    .iter()
                    .filter(|&&latch| dominators.dominates(header, latch)),
            );
            if pending.is_empty() {
                continue;
            }
            headers.push(header);
            innermost[header.index()] = Some(header);
            while let Some(block) = pending.pop() {
                let Some(mut inner): Option<Block> = innermost[block.index()] else {
                    innermost[block.index()] = Some(header);
                    pending.extend(cfg.predecessors(block));
                    continue;
                };
                while outermost[inner.index()] != inner {
                    inner = std::mem::replace(&mut outermost[inner.index()], header);
                }
                if inner != header {
                    (parents[inner.index()], outermost[inner.index()]) = (Some(header), header);
                    pending.extend(cfg.predecessors(inner));
                }
            }
        }
        let mut depths = vec![0; count];
        for &header in headers.iter().rev() {
            depths[header.index()] =
                parents[header.index()].map_or(1, |parent: Block| depths[parent.index()] + 1);
        }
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

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block) == Some(block)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |header| self.depths[header.index()])
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        let levels = self.depth(block).checked_sub(self.depth(header));
        levels.is_some_and(|levels| self.around(block).nth(levels as usize) == Some(header))
    }
}
