//! Numbers the places in a function.
//!
//! Each instruction has three points. Copies are inserted between the first and the second, in its
//! *gap*, so the first point tells where values are before those copies. Inputs are read at the
//! second, and results written at the third.

use passel_sdk::mir::cfg::{Cfg, Dominators, Loops};
use passel_sdk::mir::{Block, Function};
use passel_sdk::table::Handle;

pub type Point = u32;

pub const fn before(inst: u32) -> Point {
    3 * inst
}

pub const fn early(inst: u32) -> Point {
    3 * inst + 1
}

pub const fn late(inst: u32) -> Point {
    3 * inst + 2
}

pub const fn inst_of(point: Point) -> u32 {
    point / 3
}

/// The points from `from` up to but not including `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Segment {
    pub from: Point,
    pub to: Point,
}

impl Segment {
    pub fn indices(self) -> std::ops::Range<usize> {
        self.from as usize..self.to as usize
    }

    pub fn contains(self, point: Point) -> bool {
        self.from <= point && point < self.to
    }

    pub fn clipped(self, other: Segment) -> Segment {
        Segment { from: self.from.max(other.from), to: self.to.min(other.to) }
    }

    pub fn is_empty(self) -> bool {
        self.from >= self.to
    }
}

pub struct BlockSpan {
    pub block: Block,
    pub span: Segment,
    pub frequency: f32,
    /// The span of the innermost loop around it.
    pub in_loop: Option<Segment>,
    /// The edges into it and those out of it are each in a *bundle*: a set of edges that share
    /// block boundaries, so that a value is best in the same place on all of them.
    pub bundles: [u32; 2],
}

pub struct Points {
    pub cfg: Cfg,
    /// In order, with the blocks of each loop together.
    pub blocks: Vec<BlockSpan>,
    positions: Vec<u32>,
    block_of_inst: Vec<u32>,
}

impl Points {
    /// Whether `point` is the first of an instruction that does not start its block.
    pub fn is_ahead_of_gap(&self, point: Point) -> bool {
        point == before(inst_of(point)) && self.at(point).span.from != point
    }

    /// Also puts the function's blocks in this order.
    pub fn new(func: &mut Function) -> Self {
        const RAREST: f32 = 1e-5;
        let cfg = Cfg::new(func);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        func.order = loops.contiguous_order(&cfg).into();
        let mut points = Self {
            cfg,
            blocks: Vec::new(),
            positions: vec![0; func.block_limit()],
            block_of_inst: Vec::new(),
        };
        for (position, &block) in (0..).zip(&func.order) {
            let from = points.end();
            points.positions[block.index()] = position;
            points.block_of_inst.extend(std::iter::repeat_n(position, func[block].insts.len()));
            let (span, frequency) =
                (Segment { from, to: points.end() }, func[block].frequency.max(RAREST));
            points.blocks.push(BlockSpan {
                block,
                span,
                frequency,
                in_loop: None,
                bundles: [2 * position, 2 * position + 1],
            });
        }

        let mut loop_ends = vec![0; func.block_limit()];
        for data in points.blocks.iter().rev() {
            for header in loops.around(data.block) {
                if loop_ends[header.index()] != 0 {
                    break;
                }
                loop_ends[header.index()] = data.span.to;
            }
        }
        for position in 0..points.blocks.len() {
            let block = points.blocks[position].block;
            points.blocks[position].in_loop = loops.innermost(block).map(|header| Segment {
                from: points.of(header).span.from,
                to: loop_ends[header.index()],
            });
            // No edge is critical, so a branch's edges all leave one block, and a join's all enter one.
            let successors = &func[block].successors;
            if let [only] = successors.as_slice() {
                points.blocks[position].bundles[1] = 2 * points.positions[only.block.index()];
            } else {
                successors.iter().for_each(|edge| {
                    points.blocks[points.positions[edge.block.index()] as usize].bundles[0] =
                        2 * position as u32 + 1
                });
            }
        }
        points
    }

    pub fn end(&self) -> Point {
        before(self.block_of_inst.len() as u32)
    }

    pub fn of(&self, block: Block) -> &BlockSpan {
        &self.blocks[self.positions[block.index()] as usize]
    }

    pub fn position_at(&self, point: Point) -> usize {
        self.block_of_inst[inst_of(point) as usize] as usize
    }

    pub fn at(&self, point: Point) -> &BlockSpan {
        &self.blocks[self.position_at(point)]
    }

    /// The blocks that a segment reaches into.
    pub fn within(&self, segment: Segment) -> &[BlockSpan] {
        &self.blocks[self.position_at(segment.from)..=self.position_at(segment.to - 1)]
    }
}
