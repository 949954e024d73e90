//! Finds dominators and natural loops in any flow graph, for both IR and machine IR.

use super::Loop;
use crate::table::{Handle, Table};

/// A block's place in the dominator tree.
#[derive(Clone, Copy)]
pub(crate) struct TreeNode {
    /// The position of its immediate dominator. That of the entry is the entry itself.
    pub parent: u32,
    /// Its subtree's blocks are those numbered `enter..enter + size` in a preorder of the tree.
    pub enter: u32,
    pub size: u32,
}

/// Cooper, Harvey and Kennedy's iteration, over `count` reachable blocks that are named by their
/// positions in reverse postorder.
pub(crate) fn dominator_tree<I: Iterator<Item = u32>>(
    count: usize,
    predecessors: impl Fn(usize) -> I,
) -> Vec<TreeNode> {
    const UNKNOWN: u32 = u32::MAX;
    let mut tree = vec![TreeNode { parent: UNKNOWN, enter: 0, size: 1 }; count];
    tree[0].parent = 0;
    // A climb stops at a block that an earlier one passed, which keeps chains of exits linear.
    let (mut passed, mut visit) = (vec![0_u64; count], 0);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in 1..count {
            visit += 1;
            let known = predecessors(block).filter(|&from| tree[from as usize].parent != UNKNOWN);
            let common = known.reduce(|mut left, mut right| {
                while left != right && passed[right as usize] != visit {
                    let later = if left > right { &mut left } else { &mut right };
                    passed[*later as usize] = visit;
                    *later = tree[*later as usize].parent;
                }
                left
            });
            let parent = common.expect("reverse postorder visits a predecessor first");
            changed |= std::mem::replace(&mut tree[block].parent, parent) != parent;
        }
    }
    // Each block first learns how far from the end of its parent's subtree its own begins.
    for block in (1..count).rev() {
        let TreeNode { parent, size, .. } = tree[block];
        tree[parent as usize].size += size;
        tree[block].enter = tree[parent as usize].size - 1;
    }
    for block in 1..count {
        let parent = tree[tree[block].parent as usize];
        tree[block].enter = parent.enter + parent.size - tree[block].enter;
    }
    tree
}

/// A natural loop among blocks of type `B`.
#[derive(Clone, Copy)]
pub(crate) struct NaturalLoop<B> {
    pub header: B,
    /// `NONE` for an outermost loop.
    pub parent: Loop,
    /// How many blocks it has, those of inner loops included.
    pub size: u32,
    /// The outermost loop found so far around it, with paths shortened as they are walked.
    outermost: Loop,
}

/// Gives the loops, inner ones first, and records each block's in `innermost`, which starts as all
/// `NONE`. `order` is the reverse postorder, and `predecessors` gives only reachable blocks.
pub(crate) fn natural_loops<B: Handle, I: Iterator<Item = B>>(
    order: &[B],
    innermost: &mut Table<B, Loop>,
    predecessors: impl Fn(B) -> I,
    mut is_back_edge: impl FnMut(B, B) -> bool,
) -> Table<Loop, NaturalLoop<B>> {
    let (mut loops, mut pending) = (Table::<Loop, NaturalLoop<B>>::default(), Vec::new());
    for &header in order.iter().rev() {
        pending.extend(predecessors(header).filter(|&source| is_back_edge(source, header)));
        if pending.is_empty() {
            continue;
        }
        let this = loops.next_key();
        loops.push(NaturalLoop { header, parent: Loop::NONE, size: 1, outermost: this });
        innermost[header] = this;
        // Walks back from the latches, stepping over the loops already found.
        while let Some(mut block) = pending.pop() {
            if let Some(mut inner) = innermost[block].get() {
                while loops[inner].outermost != inner {
                    inner = std::mem::replace(&mut loops[inner].outermost, this);
                }
                if inner == this {
                    continue;
                }
                (loops[inner].parent, loops[inner].outermost) = (this, this);
                loops[this].size += loops[inner].size;
                block = loops[inner].header;
            } else {
                innermost[block] = this;
                loops[this].size += 1;
            }
            pending.extend(predecessors(block));
        }
    }
    loops
}
