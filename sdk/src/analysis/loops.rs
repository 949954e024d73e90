//! Natural loops, and how they nest.

use super::Dominators;
use super::flow::{NaturalLoop, natural_loops};
use crate::ir::{Block, Edge, Function, Location, Subject, Value};
use crate::table::Table;
use abi_stable::StableAbi;
use abi_stable::std_types::RVec;
use std::iter::successors;

crate::handle! {
    /// A natural loop: a header, and the blocks it dominates that lead back to it.
    Loop
}

/// A function's loops. A cycle with two ways in is not a loop; see [`Loops::is_reducible`].
#[repr(C)]
#[derive(Clone, StableAbi)]
pub struct Loops {
    /// Inner loops come before those around them.
    loops: Table<Loop, LoopData>,
    innermost: Table<Block, Loop>,
    /// Every loop's blocks are one run of this.
    blocks: RVec<Block>,
    place: Table<Block, u32>,
    reducible: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
struct LoopData {
    header: Block,
    parent: Loop,
    depth: u32,
    start: u32,
    size: u32,
    has_children: bool,
}

impl Loops {
    /// The standard analysis, uncached. A pass asks [`super::Analyses::loops`] instead.
    pub fn compute(func: &Function, dominators: &Dominators) -> Loops {
        let (mut innermost, mut reducible) = (func.block_table(Loop::NONE), true);
        let found = natural_loops(
            dominators.reverse_postorder(),
            &mut innermost,
            |block| func.predecessors(block).filter(|&source| dominators.is_reachable(source)),
            |source, target| {
                let goes_back = dominators.dominates(target, source);
                reducible &= goes_back || dominators.rank(source) < dominators.rank(target);
                goes_back
            },
        );
        let mut loops: Table<Loop, LoopData> = Table::filled(found.len(), LoopData::default());
        for (this, &NaturalLoop { header, parent, size, .. }) in found.iter() {
            loops[this] = LoopData { header, parent, size, ..loops[this] };
            if let Some(parent) = parent.get() {
                loops[parent].has_children = true;
            }
        }
        let mut forest =
            Loops { loops, innermost, blocks: RVec::new(), place: Table::default(), reducible };
        if !forest.loops.is_empty() {
            forest.lay_out(func, dominators);
        }
        forest
    }

    fn lay_out(&mut self, func: &Function, dominators: &Dominators) {
        let mut next: Table<Loop, u32> = Table::filled(self.loops.len(), 0);
        let mut blocks = Vec::new();
        self.place = func.block_table(u32::MAX);
        for &block in dominators.reverse_postorder() {
            let Some(this) = self.innermost[block].get() else { continue };
            let LoopData { header, parent, size, .. } = self.loops[this];
            if block == header {
                let start = parent.get().map_or(blocks.len() as u32, |parent| next[parent]);
                match parent.get() {
                    Some(parent) => next[parent] += size,
                    None => blocks.resize((start + size) as usize, Block::NONE),
                }
                self.loops[this].depth =
                    parent.get().map_or(1, |parent| self.loops[parent].depth + 1);
                (self.loops[this].start, next[this]) = (start, start);
            }
            blocks[next[this] as usize] = block;
            self.place[block] = next[this];
            next[this] += 1;
        }
        self.blocks = blocks.into();
    }

    /// Every loop, inner ones before those around them.
    pub fn inner_first(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    /// The loops that contain no other, in source order.
    pub fn leaves(&self) -> impl Iterator<Item = Loop> {
        self.inner_first().rev().filter(|&this| self.is_leaf(this))
    }

    /// Whether there is no natural loop. An irreducible function may still have cycles.
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Whether every cycle of the function is within a loop.
    pub fn is_reducible(&self) -> bool {
        self.reducible
    }

    /// Whether it contains no other loop.
    pub fn is_leaf(&self, this: Loop) -> bool {
        !self.loops[this].has_children
    }

    /// The block by which the loop is entered, which dominates all its others.
    #[inline]
    pub fn header(&self, this: Loop) -> Block {
        self.loops[this].header
    }

    /// The loop directly around it; `None` for an outermost one.
    #[inline]
    pub fn parent(&self, this: Loop) -> Option<Loop> {
        self.loops[this].parent.get()
    }

    /// The innermost loop that contains `block`.
    #[inline]
    pub fn of(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block)?.get()
    }

    /// The loops that contain `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        successors(self.of(block), |&this| self.parent(this))
    }

    /// The loop whose header is `block`.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.of(block).filter(|&this| self.header(this) == block)
    }

    /// How many loops contain `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.of(block).map_or(0, |this| self.loops[this].depth)
    }

    /// The header first, and each block after its dominators; inner loops included.
    pub fn blocks(&self, this: Loop) -> &[Block] {
        let LoopData { start, size, .. } = self.loops[this];
        &self.blocks[start as usize..(start + size) as usize]
    }

    /// Counts the blocks of inner loops too, but none made since the analysis. Takes constant time.
    #[inline]
    pub fn contains(&self, this: Loop, block: Block) -> bool {
        let LoopData { start, size, .. } = self.loops[this];
        self.place.get(block).is_some_and(|place| place.wrapping_sub(start) < size)
    }

    /// Whether `value` is defined outside the loop.
    #[inline]
    pub fn is_invariant(&self, func: &Function, this: Loop, value: Value) -> bool {
        func.def_block(value).is_none_or(|block| !self.contains(this, block))
    }

    /// The edges that leave the loop, in the order of [`Loops::blocks`].
    pub fn exits(&self, func: &Function, this: Loop) -> Vec<Edge> {
        let edges = self.blocks(this).iter().flat_map(|&block| func.outgoing(block));
        edges.filter(|&edge| !self.contains(this, func.target(edge))).collect()
    }

    fn only_edge(&self, func: &Function, this: Loop, from_inside: bool) -> Option<Edge> {
        let incoming = func.incoming(self.header(this));
        let mut edges =
            incoming.filter(|&edge| self.contains(this, func.source(edge)) == from_inside);
        edges.next().filter(|_| edges.next().is_none())
    }

    /// The edge back to the header, if there is only one. Its source is the latch.
    pub fn back_edge(&self, func: &Function, this: Loop) -> Option<Edge> {
        self.only_edge(func, this, true)
    }

    /// The edge into the loop, if there is only one.
    pub fn entry_edge(&self, func: &Function, this: Loop) -> Option<Edge> {
        self.only_edge(func, this, false)
    }

    /// The one block outside the loop that leads into it, if it leads nowhere else.
    pub fn preheader(&self, func: &Function, this: Loop) -> Option<Block> {
        let source = func.source(self.entry_edge(func, this)?);
        matches!(func.view(func.terminator(source)), crate::ir::View::Jump(_)).then_some(source)
    }

    /// A note on one of the loop's own blocks.
    pub fn note<'f>(&self, func: &'f Function, this: Loop, name: &str) -> Option<&'f str> {
        let mut own = self.blocks(this).iter().filter(|&&block| self.of(block) == Some(this));
        own.find_map(|&block| func.note(Subject::block(block), name))
    }

    /// Where the loop starts in the source, for remarks.
    pub fn location(&self, func: &Function, this: Loop) -> Location {
        let ends = self.blocks(this).iter().map(|&block| func.location(func.terminator(block)));
        let known: Vec<Location> = ends.filter(|location| location.is_known()).collect();
        // The latch belongs to the loop's own statement; earlier places may be in inlined helpers.
        let Some(&latch) = known.last() else { return func.location };
        let own = known.into_iter().filter(|location| location.file == latch.file);
        let floor = if func.location.line <= latch.line { func.location.line } else { 0 };
        own.filter(|location| location.line >= floor)
            .min_by_key(|at| (at.line, at.column))
            .unwrap_or(latch)
    }
}
