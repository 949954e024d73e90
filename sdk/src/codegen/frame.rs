//! Frame layout: where each slot goes, which registers to save, and which blocks need the frame.

use std::cmp::Reverse;

use crate::ir::Location;
use crate::mir::cfg::Cfg;
use crate::mir::generic::{Move, MoveOp, Unwind, UnwindOp};
use crate::mir::{
    Address, Anchor, Block, Effects, Format, Function, Inst, Operand, Reg, RegSet, SlotKind, Source,
};
use crate::plugin::{Error, PassOption};
use crate::table::Handle;

pub const SHRINK_WRAP: PassOption<bool> =
    PassOption::flag("shrink-wrap", true, "Build the frame only on the paths that need it");

/// The part of the frame below the saved registers. From its bottom, where the stack pointer is, it
/// holds the outgoing arguments, the spills, the locals from small to large, and the canary.
pub struct Layout {
    /// For each slot, its distance from the bottom.
    offsets: Vec<u64>,
    /// The area's size, before any padding that the stack's alignment needs.
    pub size: u64,
    /// The callee-saved registers that the function changes, other than the frame pointer it may need.
    pub saved: RegSet,
    pub has_calls: bool,
}

impl Layout {
    /// Frames must be reachable with 32-bit offsets.
    const MAX_SIZE: u64 = (1 << 31) - (1 << 20);

    pub fn new(func: &Function) -> Result<Self, Error> {
        let slots = &func.frame.slots;
        let (mut saved, mut has_calls) = (RegSet::EMPTY, false);
        let mut is_used = vec![false; slots.len()];
        for inst in func.insts() {
            // A callee keeps what this function must keep, whatever else of a register it clobbers.
            let is_call = func.effects(inst).has(Effects::CALL);
            saved |= if is_call { RegSet::EMPTY } else { func.written(inst) };
            has_calls |= is_call;
            for operand in func.operands(inst) {
                if let Anchor::Slot(slot) = operand.anchor() {
                    is_used[slot.index()] = true;
                }
            }
        }
        saved = saved & func.set.callee_saved;
        if func.needs_base_pointer() {
            saved.insert(func.set.base_pointer);
        }
        if func.needs_frame_pointer() {
            saved.remove(func.set.frame_pointer);
        }

        let mut order: Vec<usize> = (0..slots.len()).filter(|&index| is_used[index]).collect();
        order.sort_by_key(|&index| {
            let slot = slots[index];
            (
                slot.kind == SlotKind::GUARD,
                slot.kind != SlotKind::SPILL,
                slot.size,
                Reverse(slot.align),
            )
        });
        let outgoing =
            u64::from(func.frame.outgoing_bytes.next_multiple_of(func.set.stack_alignment));
        let (mut offsets, mut size) = (vec![outgoing; slots.len()], outgoing);
        for index in order {
            let slot = slots[index];
            if slot.kind != SlotKind::INCOMING && slot.kind != SlotKind::DYNAMIC {
                offsets[index] = size.next_multiple_of(slot.align.into());
                size = offsets[index].saturating_add(slot.size.max(1));
                if size > Self::MAX_SIZE {
                    return Err(Error::new("the local variables need more than 2 GiB of stack"));
                }
            }
        }
        Ok(Self { offsets, size, saved, has_calls })
    }

    /// Replaces every slot by a register and an offset. `origin` gives the address of the bottom of
    /// the area; or for [`SlotKind::INCOMING`], that of the caller's stack arguments.
    pub fn resolve_slots(&self, func: &mut Function, origin: impl Fn(SlotKind) -> Address) {
        for block in func.order.clone() {
            for position in 0..func[block].insts.len() {
                let inst = func[block].insts[position];
                for at in 0..func.operands(&inst).len() {
                    let operand = func.operands(&inst)[at];
                    let Anchor::Slot(slot) = operand.anchor() else { continue };
                    let Some(address) = operand.address() else { continue };
                    let kind = func.frame.slots[slot.index()].kind;
                    let within = if kind == SlotKind::INCOMING {
                        0
                    } else {
                        self.offsets[slot.index()] as i64
                    };
                    let Address { base, offset, .. } = origin(kind).plus(within + address.offset);
                    let resolved = Address { anchor: Anchor::None, base, offset, ..address };
                    func.operands_mut(&inst)[at] = Source::Memory(resolved).into();
                }
            }
        }
    }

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

/// Instructions that are being made outside any block, such as a prologue.
pub struct Sequence<'a> {
    pub func: &'a mut Function,
    pub insts: Vec<Inst>,
    pub location: Location,
}

impl Sequence<'_> {
    /// The instructions that `build` adds.
    pub fn of(
        func: &mut Function,
        location: Location,
        build: impl FnOnce(&mut Sequence),
    ) -> Vec<Inst> {
        let mut code = Sequence { func, insts: Vec::new(), location };
        build(&mut code);
        code.insts
    }

    /// Replaces each instruction of the function by those that `expand` adds for it.
    pub fn rewrite_all(func: &mut Function, mut expand: impl FnMut(&mut Sequence, Inst)) {
        for block in func.order.clone() {
            let old = std::mem::take(&mut func[block].insts);
            let new = Sequence::of(func, Location::UNKNOWN, |code| {
                for inst in old {
                    code.location = inst.location;
                    expand(code, inst);
                }
            });
            func[block].insts = new.into();
        }
    }

    pub fn add(&mut self, format: impl Format) {
        self.insts.push(self.func.build(format, self.location));
    }

    pub fn copy(&mut self, result: Reg, source: Reg, width: u8) {
        self.add(Move { op: MoveOp::Copy, width, result, source });
    }

    pub fn unwind(&mut self, op: UnwindOp, reg: Reg, offset: i64) {
        self.add(Unwind { op, width: 0, reg, offset });
    }

    pub fn unwind_if(&mut self, is_needed: bool, op: UnwindOp, reg: Reg, offset: i64) {
        if is_needed {
            self.unwind(op, reg, offset);
        }
    }
}
