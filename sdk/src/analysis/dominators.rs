//! The dominator tree, by Cooper, Harvey and Kennedy's iteration over reverse postorder.

use crate::ir::{Block, Function};
use crate::table::Table;
use abi_stable::StableAbi;
use abi_stable::std_types::RVec;
use std::iter::successors;

/// Which blocks lie on every path from the entry to which others.
///
/// A block that is unreachable, or newer than this tree, dominates nothing and is not dominated.
#[repr(C)]
#[derive(Clone, StableAbi)]
pub struct Dominators {
    nodes: Table<Block, Node>,
    reverse_postorder: RVec<Block>,
}

#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
struct Node {
    parent: Block,
    first_child: Block,
    next_sibling: Block,
    /// The place in reverse postorder, from 1; 0 if unreachable.
    rank: u32,
    /// The subtree's blocks are those numbered `enter..enter + size` in a preorder of the tree.
    enter: u32,
    size: u32,
}

impl Dominators {
    pub fn compute(func: &Function) -> Dominators {
        let order = func.reverse_postorder();
        let mut tree =
            Dominators { nodes: func.block_table(Node::default()), reverse_postorder: RVec::new() };
        for (rank, &block) in (1..).zip(&order) {
            tree.nodes[block].rank = rank;
            tree.nodes[block].size = 1;
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &order[1..] {
                let known = |&p: &Block| p == order[0] || tree.nodes[p].parent != Block::NONE;
                let parent = func.predecessors(block).filter(known).reduce(|a, b| tree.climb(a, b));
                let parent = parent.expect("reverse postorder visits a predecessor first");
                changed |= std::mem::replace(&mut tree.nodes[block].parent, parent) != parent;
            }
        }
        let nodes = &mut tree.nodes;
        for &block in order[1..].iter().rev() {
            let Node { parent, size, .. } = nodes[block];
            nodes[parent].size += size;
            nodes[block].next_sibling = std::mem::replace(&mut nodes[parent].first_child, block);
        }
        for &block in &order {
            let (mut enter, mut child) = (nodes[block].enter + 1, nodes[block].first_child);
            while let Some(block) = child.get() {
                nodes[block].enter = enter;
                enter += nodes[block].size;
                child = nodes[block].next_sibling;
            }
        }
        tree.reverse_postorder = order.into();
        tree
    }

    fn climb(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.nodes[a].rank > self.nodes[b].rank {
                a = self.nodes[a].parent;
            } else {
                b = self.nodes[b].parent;
            }
        }
        a
    }

    #[inline]
    fn node(&self, block: Block) -> Node {
        self.nodes.get(block).copied().unwrap_or_default()
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).rank != 0
    }

    /// A reachable block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (self.node(a), self.node(b));
        b.rank != 0 && b.enter.wrapping_sub(a.enter) < a.size
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.node(block).parent.get()
    }

    /// `block`, its parent, and so on up to the entry.
    pub fn ancestors(&self, block: Block) -> impl Iterator<Item = Block> {
        successors(Some(block), |&block| self.parent(block))
    }

    /// In reverse postorder.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        successors(self.node(block).first_child.get(), |&child| {
            self.nodes[child].next_sibling.get()
        })
    }

    /// The nearest block that dominates both of two reachable blocks.
    pub fn common(&self, a: Block, b: Block) -> Block {
        self.ancestors(a).find(|&ancestor| self.dominates(ancestor, b)).expect("both are reachable")
    }

    /// The reachable blocks.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The place of `block` in reverse postorder, from 1; 0 if it is unreachable.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.node(block).rank
    }

    /// The reachable blocks, each followed by those that it dominates. Every block also comes
    /// after its predecessors, except by back edges.
    pub fn preorder(&self) -> Vec<Block> {
        let mut order = vec![Block::NONE; self.reverse_postorder.len()];
        self.reverse_postorder
            .iter()
            .for_each(|&block| order[self.nodes[block].enter as usize] = block);
        order
    }
}
