//! Shrink-wrapping: which blocks need the frame, and so where prologues and epilogues go.

use super::Layout;
use crate::mir::cfg::Cfg;
use crate::mir::{Anchor, Block, Effects, Function, Inst, Operand, RegSet};
use crate::table::Handle;

impl Layout {
    fn is_needed_by(&self, func: &Function, inst: &Inst) -> bool {
        let set = func.set;
        let mut owned = self.saved | RegSet::of(&[set.stack_pointer]);
        if func.needs_frame_pointer() {
            owned.insert(set.frame_pointer);
        }
        let touches = |operand: &Operand| {
            matches!(operand.anchor(), Anchor::Slot(_))
                || operand.regs().any(|reg| owned.contains(reg))
                || !(operand.clobbered() & owned).is_empty()
        };
        func.effects(inst).has(Effects::CALL) || func.operands(inst).iter().any(touches)
    }

    /// Decides which blocks run inside the frame. Call it before [`Layout::resolve_slots`].
    ///
    /// With `shrink_wrap`, paths that return without needing the frame do not build one.
    pub fn framed_region(&self, func: &mut Function, shrink_wrap: bool) -> Region {
        let whole = |func: &Function| Region {
            entries: vec![func.entry()],
            is_framed: vec![true; func.block_limit()],
        };
        let needs_frame =
            |block: Block| func[block].insts.iter().any(|inst| self.is_needed_by(func, inst));
        if !shrink_wrap || func.frame.wants_frame_pointer || needs_frame(func.entry()) {
            return whole(func);
        }
        let mut is_framed = vec![false; func.block_limit()];
        let mut pending: Vec<Block> =
            func.order.iter().copied().filter(|&block| needs_frame(block)).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_framed[block.index()], true) {
                pending.extend(func[block].successor_blocks());
            }
        }

        // An edge into the region gets a prologue, unless it only goes there to return.
        const MAX_PROLOGUES: usize = 2;
        const MAX_COPIED_INSTS: usize = 4;
        let is_bare_exit = |block: Block| {
            func[block].successors.is_empty()
                && func[block].insts.len() <= MAX_COPIED_INSTS
                && !needs_frame(block)
        };
        let mut crossings = Vec::new();
        for &from in func.order.iter().filter(|from| !is_framed[from.index()]) {
            for (position, to) in
                func[from].successor_blocks().enumerate().filter(|(_, to)| is_framed[to.index()])
            {
                if !func[to].labels.is_empty() {
                    return whole(func);
                }
                crossings.push((from, position, to, is_bare_exit(to)));
            }
        }
        let mut targets: Vec<Block> =
            crossings.iter().filter(|crossing| !crossing.3).map(|crossing| crossing.2).collect();
        targets.sort();
        targets.dedup();
        let has_bare_path = crossings.iter().any(|crossing| crossing.3)
            || func
                .order
                .iter()
                .any(|&block| !is_framed[block.index()] && func[block].successors.is_empty());
        if targets.len() > MAX_PROLOGUES || !has_bare_path {
            return whole(func);
        }

        let cfg = Cfg::new(func);
        let (mut entries, mut stand_ins) = (Vec::new(), Vec::<(Block, Block)>::new());
        for (from, position, to, is_exit) in crossings {
            let known = stand_ins
                .iter()
                .find(|(original, _)| *original == to)
                .map(|&(_, stand_in)| stand_in);
            func[from].successors[position].block = known.unwrap_or_else(|| {
                let is_only_entered =
                    cfg.predecessors(to).iter().all(|source| !is_framed[source.index()]);
                let stand_in = match (is_exit, is_only_entered) {
                    (true, _) => func.duplicate_block(to),
                    (false, true) => to,
                    (false, false) => func.split_edge(from, position),
                };
                if stand_in != to {
                    func.order.push(stand_in);
                    is_framed.push(!is_exit);
                }
                entries.extend((!is_exit).then_some(stand_in));
                stand_ins.push((to, stand_in));
                stand_in
            });
        }
        Region { entries, is_framed }
    }
}

/// The blocks that run with the frame built.
pub struct Region {
    entries: Vec<Block>,
    is_framed: Vec<bool>,
}

impl Region {
    /// Puts a copy of `prologue` at each way in, and one of `epilogue` before each return.
    pub fn wrap(&self, func: &mut Function, prologue: &[Inst], epilogue: &[Inst]) {
        for block in func.order.clone() {
            if self.entries.contains(&block) {
                let at = usize::from(block == func.entry());
                func.insert_copies(block, at, prologue);
            }
            let exit = *func[block].terminator();
            if self.is_framed[block.index()] && func.effects(&exit).has(Effects::RETURN) {
                let located: Vec<Inst> =
                    epilogue.iter().map(|inst| inst.at(exit.location)).collect();
                func.insert_copies(block, func[block].insts.len() - 1, &located);
            }
        }
    }
}
