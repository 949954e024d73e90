//! Which physical registers are live where, after register allocation.

use super::{Block, Function, Inst, RegSet};
use crate::table::Handle;

/// The physical registers that are live into each block. It is a snapshot.
pub struct Liveness {
    live_in: Vec<RegSet>,
}

impl Liveness {
    /// Solves for a function that has no virtual registers left.
    pub fn new(func: &Function) -> Self {
        let mut liveness = Self { live_in: vec![RegSet::EMPTY; func.block_limit()] };
        let mut written = vec![RegSet::EMPTY; func.block_limit()];
        for &block in &func.order {
            for inst in func[block].insts.iter().rev() {
                Self::step_back(func, inst, &mut liveness.live_in[block.index()]);
                written[block.index()] |= func.written(inst);
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in func.order.iter().rev() {
                let through = liveness.live_out(func, block) - written[block.index()];
                let live_in = &mut liveness.live_in[block.index()];
                changed |= !(through - *live_in).is_empty();
                *live_in |= through;
            }
        }
        liveness
    }

    /// The registers that some path from the start of `block` reads before it writes them.
    pub fn live_in(&self, block: Block) -> RegSet {
        self.live_in[block.index()]
    }

    /// The registers that are live into any successor.
    pub fn live_out(&self, func: &Function, block: Block) -> RegSet {
        func[block]
            .successor_blocks()
            .fold(RegSet::EMPTY, |live, successor| live | self.live_in(successor))
    }

    /// Turns what is live after `inst` into what is live before it.
    pub fn step_back(func: &Function, inst: &Inst, live: &mut RegSet) {
        *live = *live - func.written(inst);
        func.uses(inst).for_each(|reg| live.insert(reg));
    }
}
