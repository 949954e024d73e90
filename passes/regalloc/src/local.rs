//! A quick allocation, in one pass over each block, for code that is not optimized.
//!
//! No value is in a register at the start of a block: one that other blocks use is stored as soon as
//! it is made. Within a block a value keeps its register until an instruction needs that for itself.

use passel_sdk::mir::generic::{AssemblyOp, MarkerOp};
use passel_sdk::mir::{Block, Function, Inst, Operand, Reg, RegSet, Role, Slot};
use passel_sdk::plugin::Error;
use smallvec::SmallVec;

use crate::liveness::{Values, tied_input};
use crate::moves::{Copy, Place, Sequencer, add_spill_slot};

#[derive(Clone, Copy, Default)]
struct Life {
    /// Where it is defined, unless it is a block parameter.
    home: Option<Block>,
    /// Whether any other block uses it.
    is_shared: bool,
    /// The position of its last use in its home.
    last_use: u32,
    /// A register in which some instruction wants it.
    wish: Option<Reg>,
    reg: Option<Reg>,
    slot: Option<Slot>,
}

struct Allocator<'a> {
    sequencer: Sequencer<'a>,
    lives: Vec<Life>,
    allocatable: RegSet,
    /// The registers that hold a value, and those values.
    held: RegSet,
    holders: [Reg; Reg::PHYSICAL_COUNT],
    /// By the logarithm of their size.
    idle_slots: [Vec<Slot>; 8],
    /// The current instruction's place in its block, and the copies that come before it.
    position: u32,
    copies: Vec<Copy>,
}

/// Returns, for each instruction of the result in order, the one that it is.
pub fn allocate(func: &mut Function) -> Result<Vec<Option<Inst>>, Error> {
    let no_constants = Values(Vec::new());
    let mut allocator = Allocator {
        lives: lives(func),
        allocatable: func.allocatable(),
        sequencer: Sequencer::new(func, &no_constants),
        held: RegSet::EMPTY,
        holders: [Reg::NONE; Reg::PHYSICAL_COUNT],
        idle_slots: Default::default(),
        position: 0,
        copies: Vec::new(),
    };
    let (order, mut origins) = (allocator.sequencer.func.order.clone(), Vec::new());
    for &block in &order {
        for (position, inst) in
            (0..).zip(std::mem::take(&mut allocator.sequencer.func[block].insts))
        {
            (allocator.position, allocator.sequencer.location) = (position, inst.location);
            if inst.opcode == MarkerOp::Jump.opcode() {
                allocator.pass_arguments(block);
            }
            allocator.place(&inst)?;
        }
        allocator.held.iter().for_each(|reg| allocator.release(reg));
        allocator.sequencer.finish_block(block, &mut origins);
    }
    order.iter().for_each(|&block| func[block].params.clear());
    Ok(origins)
}

fn lives(func: &Function) -> Vec<Life> {
    let mut lives = vec![Life::default(); func.virtual_reg_count()];
    for &block in &func.order {
        let used = |life: &mut Life, position| match life.home == Some(block) {
            true => life.last_use = position,
            false => life.is_shared = true,
        };
        for (position, inst) in (0..).zip(&func[block].insts) {
            for operand in func.operands(inst) {
                for reg in operand.regs().filter(|reg| reg.is_virtual()) {
                    let life = &mut lives[reg.virtual_index()];
                    if operand.is_def() {
                        life.home = Some(block);
                    } else {
                        used(life, position);
                        life.wish = life.wish.or(operand.fixed());
                    }
                }
            }
        }
        for arg in func[block].successors.iter().flat_map(|edge| &edge.args) {
            used(&mut lives[arg.virtual_index()], u32::MAX);
        }
    }
    lives
}

impl Allocator<'_> {
    fn life(&mut self, value: Reg) -> &mut Life {
        &mut self.lives[value.virtual_index()]
    }

    /// Whether the value is used after this instruction, and is not in its slot.
    fn is_precious(&self, value: Reg) -> bool {
        let life = &self.lives[value.virtual_index()];
        life.last_use > self.position && life.slot.is_none()
    }

    fn slot_of(&mut self, value: Reg) -> Place {
        let func = &mut *self.sequencer.func;
        let (life, class) = (&mut self.lives[value.virtual_index()], func.class(value));
        let idle = &mut self.idle_slots[class.bytes.ilog2() as usize];
        Place::Slot(*life.slot.get_or_insert_with(|| {
            let may_share = !life.is_shared && !func.frame.calls_returns_twice;
            idle.pop_if(|_| may_share).unwrap_or_else(|| add_spill_slot(func, class))
        }))
    }

    /// Where the value is before this instruction's copies.
    fn place_of(&mut self, value: Reg) -> Place {
        self.life(value).reg.map_or_else(|| self.slot_of(value), Place::Reg)
    }

    fn copy(&mut self, value: Reg, to: Place) {
        let (from, class) = (self.place_of(value), self.sequencer.func.class(value));
        if from != to {
            self.copies.push(Copy { from, to, class });
        }
    }

    fn store(&mut self, value: Reg) {
        let slot = self.slot_of(value);
        self.copy(value, slot);
    }

    fn make_copies(&mut self, busy: RegSet) {
        if !self.copies.is_empty() {
            let free = self.allocatable - self.sequencer.func.set.callee_saved - self.held - busy;
            self.sequencer.sequence(&mut self.copies, free);
        }
    }

    fn hold(&mut self, value: Reg, reg: Reg) {
        self.held.insert(reg);
        self.holders[reg.physical_index()] = value;
        self.life(value).reg = Some(reg);
    }

    fn release(&mut self, reg: Reg) {
        self.held.remove(reg);
        self.life(self.holders[reg.physical_index()]).reg = None;
    }

    fn pass_arguments(&mut self, block: Block) {
        let edge = &mut self.sequencer.func[block].successors[0];
        let (args, target) = (std::mem::take(&mut edge.args), edge.block);
        for (position, arg) in args.into_iter().enumerate() {
            let func = &*self.sequencer.func;
            let param = func[target].params[position];
            let class =
                std::cmp::min_by_key(func.class(arg), func.class(param), |class| class.bytes);
            if self.life(param).is_shared {
                let copy = Copy { from: self.place_of(arg), to: self.slot_of(param), class };
                self.copies.push(copy);
            }
        }
        self.make_copies(RegSet::EMPTY);
    }

    /// A register for `value` that is not `barred`, and if possible not `occupied`.
    fn choose(&self, value: Reg, barred: RegSet, occupied: RegSet) -> Result<Reg, Error> {
        let func = &*self.sequencer.func;
        let bank = func.class(value).bank;
        let usable = RegSet::from_mask(bank, (self.allocatable - barred).mask(bank));
        let (free, saved) = (usable - occupied, func.set.callee_saved);
        let wish = self.lives[value.virtual_index()].wish.filter(|&wish| free.contains(wish));
        wish.or_else(|| [free - saved, free, usable].iter().find_map(|set| set.iter().next()))
            .ok_or_else(|| Error::new("an `asm` needs more registers than there are"))
    }

    fn place(&mut self, inst: &Inst) -> Result<(), Error> {
        let old: SmallVec<[Operand; 6]> = self.sequencer.func.operands(inst).into();
        let mut new = old.clone();
        // The registers that are read, that lose their value, and that do so before inputs are read.
        let (mut read, mut lost, mut spoiled) = (RegSet::EMPTY, RegSet::EMPTY, RegSet::EMPTY);
        let mut written = RegSet::EMPTY;
        for (position, operand) in old.iter().enumerate() {
            written |= operand.clobbered();
            if inst.opcode == AssemblyOp::Assembly.opcode() {
                spoiled |= operand.clobbered();
            }
            let Some(fixed) = operand.fixed() else { continue };
            new[position].reg = fixed;
            let input = if operand.is_def() { tied_input(&old, position) } else { Some(operand) };
            if let Some(input) = input.filter(|input| input.reg.is_virtual()) {
                self.copy(input.reg, Place::Reg(fixed));
            }
            if input.is_some() || operand.role == Role::EARLY_DEF {
                spoiled.insert(fixed);
            }
            if operand.is_def() {
                written.insert(fixed);
            }
        }

        // Inputs that are in registers claim them first, so that loading another evicts none.
        let is_plain_input =
            |operand: &Operand| operand.role == Role::USE && operand.fixed().is_none();
        let inputs = || {
            old.iter()
                .filter(|&operand| is_plain_input(operand))
                .flat_map(Operand::regs)
                .filter(|reg| reg.is_virtual())
        };
        inputs().filter_map(|value| self.life(value).reg).for_each(|reg| read.insert(reg));
        read = read - spoiled;
        let mut loaded: SmallVec<[(Reg, Reg); 4]> = SmallVec::new();
        for reg in new
            .iter_mut()
            .filter(|operand| is_plain_input(operand))
            .flat_map(Operand::regs_mut)
            .filter(|reg| reg.is_virtual())
        {
            let value = *reg;
            let own = self.life(value).reg.filter(|&own| !spoiled.contains(own));
            *reg = match own.or(loaded.iter().find(|pair| pair.0 == value).map(|pair| pair.1)) {
                Some(own) => own,
                None => {
                    let chosen = self.choose(value, read | spoiled, self.held)?;
                    self.copy(value, Place::Reg(chosen));
                    loaded.push((value, chosen));
                    lost.insert(chosen);
                    read.insert(chosen);
                    chosen
                }
            };
        }

        let is_early = |position: usize| {
            old[position].role == Role::EARLY_DEF || tied_input(&old, position).is_some()
        };
        let results = || (0..old.len()).filter(|&at| old[at].is_def() && old[at].reg.is_virtual());
        let free_results = || results().filter(|&at| old[at].fixed().is_none());
        for position in free_results()
            .filter(|&at| is_early(at))
            .chain(free_results().filter(|&at| !is_early(at)))
        {
            let input = tied_input(&old, position)
                .map(|input| input.reg)
                .filter(|input| input.is_virtual());
            let barred = if is_early(position) { written | read | spoiled } else { written };
            let occupied =
                self.held.iter().filter(|reg| self.is_precious(self.holders[reg.physical_index()]));
            let occupied = occupied.fold(RegSet::EMPTY, |set, reg| set | RegSet::of(&[reg]));
            let own = input
                .and_then(|input| self.life(input).reg)
                .filter(|&own| !(barred | occupied).contains(own));
            let chosen =
                own.map_or_else(|| self.choose(old[position].reg, barred, occupied), Ok)?;
            input.inspect(|&input| self.copy(input, Place::Reg(chosen)));
            new[position].reg = chosen;
            written.insert(chosen);
        }
        for (position, operand) in old.iter().enumerate() {
            operand.tied_to().inspect(|&result| new[position].reg = new[result].reg);
        }

        lost |= written | spoiled;
        for reg in (self.held & lost).iter() {
            let value = self.holders[reg.physical_index()];
            if self.is_precious(value) {
                self.store(value);
            }
        }
        self.make_copies(lost);
        self.sequencer.func.operands_mut(inst).copy_from_slice(&new);
        self.sequencer.out.push((*inst, Some(*inst)));

        (self.held & lost).iter().for_each(|reg| self.release(reg));
        for operand in old.iter().filter(|operand| !operand.is_def()) {
            operand
                .regs()
                .filter(|reg| reg.is_virtual())
                .for_each(|value| self.retire_if_dead(value));
        }
        for position in results() {
            let value = old[position].reg;
            self.hold(value, new[position].reg);
            if self.life(value).is_shared {
                self.store(value);
            }
        }
        self.make_copies(RegSet::EMPTY);
        results().for_each(|position| self.retire_if_dead(old[position].reg));
        Ok(())
    }

    fn retire_if_dead(&mut self, value: Reg) {
        let life = *self.life(value);
        if life.last_use <= self.position {
            life.reg.inspect(|&reg| self.release(reg));
            if let Some(slot) = self.life(value).slot.take_if(|_| !life.is_shared) {
                self.idle_slots[self.sequencer.func.class(value).bytes.ilog2() as usize].push(slot);
            }
        }
    }
}
