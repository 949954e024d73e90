//! The dominator tree of a function in IR.

use super::flow::{TreeNode, dominator_tree};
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
    /// The standard analysis, uncached. A pass asks [`super::Analyses::dominators`] instead.
    pub fn compute(func: &Function) -> Dominators {
        let order = func.reverse_postorder();
        let mut nodes = func.block_table(Node::default());
        (1..).zip(&order).for_each(|(rank, &block)| nodes[block].rank = rank);
        let tree = dominator_tree(order.len(), |position| {
            func.predecessors(order[position]).filter_map(|from| nodes[from].rank.checked_sub(1))
        });
        for (&block, &TreeNode { parent, enter, size }) in order.iter().zip(&tree).rev() {
            (nodes[block].enter, nodes[block].size) = (enter, size);
            if block != order[0] {
                let parent = order[parent as usize];
                nodes[block].parent = parent;
                nodes[block].next_sibling =
                    std::mem::replace(&mut nodes[parent].first_child, block);
            }
        }
        Dominators { nodes, reverse_postorder: order.into() }
    }

    #[inline]
    fn node(&self, block: Block) -> Node {
        self.nodes.get(block).copied().unwrap_or_default()
    }

    /// Whether a path led from the entry to `block` when the tree was made.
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
