//! Removes copies, spills and reloads that register allocation did not need to make.
//!
//! ```text
//! before                        after
//! Copy %rbx, %rdi               Test %rdi, %rdi
//! Test %rbx, %rbx               Jcc e -> done, work
//! Jcc e -> done, work     work: Copy %rbx, %rdi
//! ```
//!
//! Along code that no join interrupts, it tracks which registers and spill slots hold equal values.
//! A copy between equals goes, a reload becomes a copy, and a use reads the oldest of the equals.
//! Then a copy that only one successor needs moves there, which often frees the other of its frame.
//! That is legal if nothing that it passes needs its result, or changes either of its registers.

use passel_sdk::ir;
use passel_sdk::mir::cfg::Cfg;
use passel_sdk::mir::generic::{MarkerOp, Move, MoveOp, Reload, Spill};
use passel_sdk::mir::{
    Address, Anchor, Block, Effects, Function, Inst, Liveness, Reg, RegSet, Role, Slot,
};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::table::Handle;
use smallvec::SmallVec;

pub const PASS: Pass =
    Pass::machine("machine-copies", "Remove needless copies, spills and reloads", run)
        .requires(&[Property::ALLOCATED, Property::UNFRAMED]);

fn run(_: &mut Context, func: &mut ir::Function) {
    let func = func.machine_mut();
    let cfg = Cfg::new(func);
    let mut at_end: Vec<Equals> = vec![Equals::default(); func.block_limit()];
    for &block in &cfg.reverse_postorder {
        let mut equals =
            Equals::common(cfg.predecessors(block).iter().map(|from| &at_end[from.index()]));
        let mut insts = std::mem::take(&mut func[block].insts).into_vec();
        insts.retain_mut(|inst| equals.step(func, inst));
        func[block].insts = insts.into();
        at_end[block.index()] = equals;
    }
    let liveness = Liveness::new(func);
    let mut live_in: Vec<RegSet> =
        (0..func.block_limit()).map(|index| liveness.live_in(Block::new(index))).collect();
    for &block in &cfg.reverse_postorder {
        remove_dead_and_sink(func, &cfg, block, &mut live_in);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Reg(Reg),
    Slot(Slot),
}

/// Each entry says that a place holds the first so many bytes of an older register.
#[derive(Clone, Default)]
struct Equals(SmallVec<[(Place, Reg, u8); 8]>);

fn slot_of(address: Address) -> Option<Place> {
    if let Anchor::Slot(slot) = address.anchor { Some(Place::Slot(slot)) } else { None }
}

impl Equals {
    const MOST: usize = 16;

    /// A predecessor that comes later knows nothing yet, so nothing is assumed round a loop.
    fn common<'a>(mut all: impl Iterator<Item = &'a Equals>) -> Equals {
        let mut common = all.next().cloned().unwrap_or_default();
        all.for_each(|other| common.0.retain(|entry| other.0.contains(entry)));
        common
    }

    fn origin(&self, place: Place, width: u8) -> Option<Reg> {
        self.0.iter().find(|entry| entry.0 == place && entry.2 >= width).map(|entry| entry.1)
    }

    fn forget(&mut self, written: RegSet) {
        self.0.retain(|&mut (place, origin, _)| {
            !written.contains(origin) && !matches!(place, Place::Reg(reg) if written.contains(reg))
        });
    }

    fn learn(&mut self, place: Place, origin: Reg, width: u8) {
        self.0.retain(|entry| entry.0 != place);
        if self.0.len() == Self::MOST {
            self.0.remove(0);
        }
        self.0.push((place, origin, width));
    }

    /// Improves one instruction, and returns whether it is still needed.
    fn step(&mut self, func: &mut Function, inst: &mut Inst) -> bool {
        let width = inst.width;
        if let Some(Reload { result, address, .. }) = func.view(inst)
            && let Some(slot) = slot_of(address)
        {
            let Some(source) =
                self.origin(slot, width).filter(|source| source.bank() == result.bank())
            else {
                self.forget(RegSet::of(&[result]));
                self.learn(slot, result, width);
                return true;
            };
            *inst = func.rebuild(inst, Move { op: MoveOp::Copy, width, result, source });
        }
        if let Some(Move { result, source, .. }) = func.view(inst) {
            let source = self.origin(Place::Reg(source), width).unwrap_or(source);
            if result == source || self.origin(Place::Reg(result), width) == Some(source) {
                return false;
            }
            func.operands_mut(inst)[1].reg = source;
            self.forget(RegSet::of(&[result]));
            if func.set.allocatable.contains(result) && func.set.allocatable.contains(source) {
                self.learn(Place::Reg(result), source, width);
            }
            return true;
        }
        if let Some(Spill { address, source, .. }) = func.view(inst)
            && let Some(slot) = slot_of(address)
        {
            let source = self.origin(Place::Reg(source), width).unwrap_or(source);
            let is_new = self.origin(slot, width) != Some(source);
            func.operands_mut(inst)[1].reg = source;
            self.learn(slot, source, width);
            return is_new;
        }
        let written = func.written(inst);
        if !self.0.is_empty() && !func.effects(inst).has(Effects::VOLATILE) {
            let has_ties = func
                .operands(inst)
                .iter()
                .any(|operand| operand.role == Role::EARLY_DEF || operand.role == Role::TIED);
            for operand in func
                .operands_mut(inst)
                .iter_mut()
                .filter(|operand| operand.role == Role::USE && operand.fixed().is_none())
            {
                for reg in operand.regs_mut() {
                    *reg = self
                        .origin(Place::Reg(*reg), 0)
                        .filter(|&origin| !(has_ties && written.contains(origin)))
                        .unwrap_or(*reg);
                }
            }
        }
        self.forget(written);
        true
    }
}

fn remove_dead_and_sink(func: &mut Function, cfg: &Cfg, block: Block, live_in: &mut [RegSet]) {
    let successors: SmallVec<[Block; 2]> = func[block].successor_blocks().collect();
    let mut live = successors.iter().fold(RegSet::EMPTY, |live, to| live | live_in[to.index()]);
    let can_sink = func.effects(func[block].terminator()).has(Effects::CONDITIONAL);
    // What the rest of the block reads and writes.
    let (mut read, mut written) = (RegSet::EMPTY, RegSet::EMPTY);
    let mut sunk = SmallVec::<[(Block, Inst); 4]>::new();
    func.retain_needed(block, |func, inst, is_required| {
        let results = func.written(inst);
        if !is_required
            && (results & live).is_empty()
            && (results - func.set.allocatable).is_empty()
            && !results.contains(func.set.frame_pointer)
        {
            return false;
        }
        if let Some(copy) = func.view::<Move>(inst).filter(|copy| {
            can_sink && !(read | written).contains(copy.result) && !written.contains(copy.source)
        }) {
            let mut needing =
                successors.iter().filter(|to| live_in[to.index()].contains(copy.result));
            // A block that only jumps is about to vanish, unless it is given something to do.
            let is_suitable = |&to: &Block| {
                cfg.predecessors(to).len() == 1
                    && (func[to].insts.len() > 1
                        || func[to].terminator().opcode != MarkerOp::Jump.opcode())
            };
            if let (Some(&to), None) = (needing.next(), needing.next())
                && is_suitable(&to)
            {
                Liveness::step_back(func, inst, &mut live_in[to.index()]);
                live.insert(copy.source);
                sunk.push((to, *inst));
                return false;
            }
        }
        Liveness::step_back(func, inst, &mut live);
        func.uses(inst).for_each(|reg| read.insert(reg));
        written |= results;
        true
    });
    sunk.into_iter().for_each(|(to, inst)| func[to].insts.insert(0, inst));
}
