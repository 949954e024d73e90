//! A function in machine IR: blocks of instructions, virtual registers, and the frame.

use std::ops::{Index, IndexMut};

use abi_stable::StableAbi;
use abi_stable::std_types::{RString, RVec};

use super::cfg::Cfg;
use super::generic::{Marker, MarkerOp};
use super::{
    Anchor, Bank, Effects, Format, InstructionSet, Opcode, OpcodeInfo, Operand, Reg, RegClass,
    RegSet,
};
use crate::ir::{Access, Location, Symbol};
use crate::table::Handle;

crate::handle! {
    /// A basic block of machine IR.
    Block
}
crate::handle! {
    /// A piece of the stack frame.
    Slot
}

/// A function after instruction selection.
///
/// Until register allocation it is in SSA form, with block parameters. Afterwards every register is
/// physical, and blocks have no parameters.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct Function {
    /// The table that gives its opcodes and registers their meaning.
    pub set: &'static InstructionSet,
    /// The live blocks, in the order in which they are emitted. The first is the entry.
    pub order: RVec<Block>,
    blocks: RVec<BlockData>,
    operands: RVec<Operand>,
    accesses: RVec<Access>,
    classes: RVec<RegClass>,
    /// What it needs of the stack. Offsets are not chosen until frame layout.
    pub frame: Frame,
    /// Symbols outside the module, and the text of inline assembly.
    pub names: RVec<RString>,
    /// What each [`Anchor::Constant`] stands for.
    pub constants: RVec<Constant>,
    /// What each [`Anchor::Table`] stands for.
    pub tables: RVec<JumpTable>,
}

/// The contents of a [`Block`]. Index the function with the block to reach them.
#[repr(C)]
#[derive(StableAbi, Clone, Debug, Default)]
pub struct BlockData {
    /// Virtual registers, which each incoming edge gives values to.
    pub params: RVec<Reg>,
    /// The last one is a terminator, and no other is.
    pub insts: RVec<Inst>,
    /// Where the terminator may go. A conditional branch goes to the first if its condition holds.
    pub successors: RVec<Successor>,
    /// The symbols whose address is the start of this block.
    pub labels: RVec<Symbol>,
    /// How often it is expected to run for each call of the function.
    pub frequency: f32,
    /// The block starts at a multiple of 2 to this power.
    pub log2_alignment: u8,
}

impl BlockData {
    /// The last instruction.
    ///
    /// # Panics
    /// If the block is empty.
    #[track_caller]
    pub fn terminator(&self) -> &Inst {
        self.insts.last().expect("a block ends with a terminator")
    }

    /// The instructions before the terminator.
    pub fn body(&self) -> &[Inst] {
        &self.insts.as_slice()[..self.insts.len() - 1]
    }

    /// Once for each edge, in order.
    pub fn successor_blocks(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.successors.iter().map(|successor| successor.block)
    }
}

/// An edge of the control-flow graph.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct Successor {
    /// Where it leads.
    pub block: Block,
    /// One for each parameter of that block.
    pub args: RVec<Reg>,
    /// The share of the source block's runs that take this edge.
    pub probability: f32,
}

impl Successor {
    /// The only way out of a block.
    pub fn only(block: Block) -> Self {
        Self { block, args: RVec::new(), probability: 1.0 }
    }
}

/// An instruction. Its operands are kept by its function, so a copy of it shares them:
/// [`Function::duplicate`] makes one that does not.
#[repr(C)]
#[derive(StableAbi, Clone, Copy, Debug)]
pub struct Inst {
    /// Its row in the function's [`InstructionSet`].
    pub opcode: Opcode,
    /// The size of the operation in bytes, where the opcode does not imply it.
    pub width: u8,
    operand_count: u8,
    first_operand: u32,
    /// One more than an index into the function's accesses, or 0.
    access: u32,
    /// Its place in the source, for remarks and line tables.
    pub location: Location,
}

impl Inst {
    /// The same instruction at another place in the source.
    pub fn at(self, location: Location) -> Self {
        Self { location, ..self }
    }
}

/// Read-only data that only this function refers to.
#[repr(C)]
#[derive(StableAbi, Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    /// As they lie in memory.
    pub bytes: RVec<u8>,
    /// In bytes.
    pub align: u32,
}

/// The destinations of an indexed jump.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct JumpTable {
    /// Positions among the successors of the block whose terminator names the table.
    pub entries: RVec<u32>,
}

/// What a function needs of the stack.
#[repr(C)]
#[derive(StableAbi, Clone, Debug, Default)]
pub struct Frame {
    /// Indexed by [`Slot`].
    pub slots: RVec<SlotData>,
    /// The most bytes of arguments that any call passes on the stack.
    pub outgoing_bytes: u32,
    /// The alignment that those arguments need, if more than the stack's own.
    pub outgoing_align: u32,
    /// The code reads the frame pointer, or the user asked for one.
    pub wants_frame_pointer: bool,
    /// The stack pointer moves at run time.
    pub is_dynamic: bool,
    /// It calls something like `setjmp`, so two values may never share a spill slot.
    pub calls_returns_twice: bool,
    /// Registers that may hold no value in this function, as when two banks share their storage.
    pub reserved: RegSet,
}

/// The description of a [`Slot`].
#[repr(C)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    /// Decides in which part of the frame it lies.
    pub kind: SlotKind,

    /// In bytes.
    pub align: u32,
    /// In bytes; 0 for a [`Frame::landmark`].
    pub size: u64,
}

/// What a slot is for. The set is open.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotKind(u8);

impl SlotKind {
    /// Memory of the program's own, which pointers may reach.
    pub const LOCAL: Self = Self(0);
    /// Holds a register, so no pointer can reach it.
    pub const SPILL: Self = Self(1);
    /// The start of the arguments that the caller passed on the stack.
    pub const INCOMING: Self = Self(2);
    /// The stack protector's canary, which lies above all locals.
    pub const GUARD: Self = Self(3);
    /// Where the area that grows at run time begins: just above the outgoing arguments.
    pub const DYNAMIC: Self = Self(4);

    const WORDS: [&str; 5] = ["local", "spill", "incoming", "guard", "dynamic"];

    /// Its name in text.
    pub fn word(self) -> &'static str {
        Self::WORDS[usize::from(self.0)]
    }

    /// The kind with this name in text.
    pub fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().position(|&known| known == word).map(|index| Self(index as u8))
    }
}

impl Frame {
    /// Sizes are in bytes. That of a spill slot is rounded up to a power of two.
    pub fn add_slot(&mut self, kind: SlotKind, size: u64, align: u32) -> Slot {
        let size = if kind == SlotKind::SPILL { size.next_power_of_two() } else { size };
        self.slots.push(SlotData { kind, align, size });
        Slot::new(self.slots.len() - 1)
    }

    /// The one slot of a kind that marks a place and has no size.
    pub fn landmark(&mut self, kind: SlotKind) -> Slot {
        match self.slots.iter().rposition(|slot| slot.kind == kind) {
            Some(index) => Slot::new(index),
            None => self.add_slot(kind, 0, 1),
        }
    }

    /// The greatest alignment that the frame must give, not counting spills, which never need any.
    pub fn alignment(&self) -> u32 {
        let locals = self.slots.iter().filter(|slot| slot.kind == SlotKind::LOCAL);
        locals.map(|slot| slot.align).fold(self.outgoing_align, u32::max)
    }
}

impl Function {
    /// The most operands that an instruction can have.
    pub(crate) const MAX_OPERANDS: usize = u8::MAX as usize;

    /// A function without blocks, not even an entry.
    pub fn new(set: &'static InstructionSet) -> Self {
        Self {
            set,
            order: RVec::new(),
            blocks: RVec::new(),
            operands: RVec::new(),
            accesses: RVec::new(),
            classes: RVec::new(),
            frame: Frame::default(),
            names: RVec::new(),
            constants: RVec::new(),
            tables: RVec::new(),
        }
    }

    /// The first block of [`Function::order`].
    ///
    /// # Panics
    /// If that is empty.
    pub fn entry(&self) -> Block {
        self.order[0]
    }

    /// One more than the greatest block index, for sizing side tables.
    pub fn block_limit(&self) -> usize {
        self.blocks.len()
    }

    /// How many instructions the blocks of [`Function::order`] hold.
    pub fn inst_count(&self) -> usize {
        self.order.iter().map(|&block| self[block].insts.len()).sum()
    }

    /// All instructions, in order.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.order.iter().flat_map(|&block| self[block].insts.iter())
    }

    /// Makes an empty block, which is not yet in [`Function::order`].
    pub fn new_block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BlockData { frequency, ..BlockData::default() });
        Block::new(self.blocks.len() - 1)
    }

    /// Puts a new block on an edge, and returns it. It is not yet in [`Function::order`].
    pub fn split_edge(&mut self, from: Block, position: usize) -> Block {
        let probability = self[from].successors[position].probability;
        let middle = self.new_block(self[from].frequency * probability);
        let edge = Successor { probability, ..Successor::only(middle) };
        let onward = std::mem::replace(&mut self[from].successors[position], edge);
        let jump = self.jump(self[from].terminator().location);
        self[middle].insts.push(jump);
        self[middle].successors.push(Successor { probability: 1.0, ..onward });
        middle
    }

    /// Copies a block that has no parameters, without its labels. The copy is not yet in
    /// [`Function::order`].
    pub fn duplicate_block(&mut self, block: Block) -> Block {
        let copy = self.new_block(self[block].frequency);
        self[copy].successors = self[block].successors.clone();
        self.insert_copies(copy, 0, &self[block].insts.clone());
        copy
    }

    /// Puts copies of `insts` before the instruction at `position`.
    pub fn insert_copies(&mut self, block: Block, position: usize, insts: &[Inst]) {
        let copies: Vec<Inst> = insts.iter().map(|inst| self.duplicate(inst)).collect();
        let mut all = std::mem::take(&mut self[block].insts).into_vec();
        all.splice(position..position, copies);
        self[block].insts = all.into();
    }

    /// Gives a block of its own to each edge that leaves by a branch and arrives beside other edges,
    /// so that there is a place for copies on every edge.
    pub fn split_critical_edges(&mut self) {
        let cfg = Cfg::new(self);
        for &from in &cfg.reverse_postorder {
            if self[from].terminator().opcode == MarkerOp::Jump.opcode() {
                continue;
            }
            for position in 0..self[from].successors.len() {
                if cfg.predecessors(self[from].successors[position].block).len() > 1 {
                    let middle = self.split_edge(from, position);
                    self.order.push(middle);
                }
            }
        }
    }

    /// Takes them out of [`Function::order`]. Every handle stays valid.
    pub fn remove_unreachable_blocks(&mut self) {
        let cfg = Cfg::new(self);
        self.order.retain(|&block| cfg.is_reachable(block));
    }

    /// A virtual register, to be defined exactly once.
    #[inline]
    pub fn new_reg(&mut self, class: RegClass) -> Reg {
        self.classes.push(class);
        Reg::from_virtual_index(self.classes.len() - 1)
    }

    /// One more than the greatest [`Reg::virtual_index`], for sizing side tables.
    pub fn virtual_reg_count(&self) -> usize {
        self.classes.len()
    }

    /// Forgets the virtual registers, once none is in use.
    pub fn clear_virtual_regs(&mut self) {
        self.classes = RVec::new();
    }

    /// What a virtual register holds.
    ///
    /// # Panics
    /// If `reg` is not virtual.
    #[track_caller]
    pub fn class(&self, reg: Reg) -> RegClass {
        self.classes[reg.virtual_index()]
    }

    /// Changes how a virtual register is allocated, copied and spilled.
    pub fn set_class(&mut self, reg: Reg, class: RegClass) {
        self.classes[reg.virtual_index()] = class;
    }

    /// The bank of a physical or a virtual register.
    #[track_caller]
    pub fn bank(&self, reg: Reg) -> Bank {
        if reg.is_physical() { reg.bank() } else { self.class(reg).bank }
    }

    /// Whether one was asked for, or the stack pointer alone cannot reach the whole frame.
    pub fn needs_frame_pointer(&self) -> bool {
        self.frame.wants_frame_pointer || self.frame.is_dynamic || self.needs_realignment()
    }

    /// Whether the frame needs more alignment than the stack has at a call.
    pub fn needs_realignment(&self) -> bool {
        self.frame.alignment() > self.set.stack_alignment
    }

    pub(crate) fn needs_base_pointer(&self) -> bool {
        self.frame.is_dynamic && self.needs_realignment()
    }

    /// The registers that may hold values in this function.
    pub fn allocatable(&self) -> RegSet {
        let mut registers = self.set.allocatable - self.frame.reserved;
        if self.needs_frame_pointer() {
            registers.remove(self.set.frame_pointer);
        }
        if self.needs_base_pointer() {
            registers.remove(self.set.base_pointer);
        }
        registers
    }

    /// The index of `name` in [`Function::names`], where it is added if it is new.
    pub fn intern_name(&mut self, name: &str) -> u32 {
        let known = self.names.iter().position(|known| known.as_str() == name);
        known.unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        }) as u32
    }

    pub(crate) fn add_constant(&mut self, bytes: &[u8], align: u32) -> Anchor {
        self.constants.push(Constant { bytes: bytes.into(), align });
        Anchor::Constant(self.constants.len() as u32 - 1)
    }

    /// Makes an instruction, which is not yet in any block.
    pub fn build(&mut self, format: impl Format, location: Location) -> Inst {
        self.build_with(format, &[], location)
    }

    /// Makes an instruction of a variadic format.
    #[inline]
    pub fn build_with(
        &mut self,
        format: impl Format,
        extra: &[Operand],
        location: Location,
    ) -> Inst {
        let first = self.operands.len();
        format.push_operands(|operand| self.operands.push(operand));
        self.finish_inst(format.opcode(), format.width(), first, extra, location)
    }

    /// Makes an instruction from operands that already have their roles.
    pub fn build_raw(
        &mut self,
        opcode: Opcode,
        width: u8,
        operands: &[Operand],
        location: Location,
    ) -> Inst {
        self.finish_inst(opcode, width, self.operands.len(), operands, location)
    }

    #[inline]
    fn finish_inst(
        &mut self,
        opcode: Opcode,
        width: u8,
        first: usize,
        extra: &[Operand],
        location: Location,
    ) -> Inst {
        self.operands.extend_from_copy_slice(extra);
        let operand_count =
            u8::try_from(self.operands.len() - first).expect("at most `MAX_OPERANDS` operands");
        Inst { opcode, width, operand_count, first_operand: first as u32, access: 0, location }
    }

    /// Makes a jump, which is not yet in any block. The block's one successor says where it goes.
    pub fn jump(&mut self, location: Location) -> Inst {
        self.build(Marker { op: MarkerOp::Jump, width: 0 }, location)
    }

    /// Makes an instruction that takes the place of `old`, with its location and memory access.
    pub fn rebuild(&mut self, old: &Inst, format: impl Format) -> Inst {
        Inst { access: old.access, ..self.build(format, old.location) }
    }

    /// Copies an instruction, so that the copy's operands can change by themselves.
    pub fn duplicate(&mut self, inst: &Inst) -> Inst {
        let first_operand = self.operands.len() as u32;
        for position in 0..inst.operand_count.into() {
            self.operands.push(self.operands(inst)[position]);
        }
        Inst { first_operand, ..*inst }
    }

    /// The fields of `inst`; `None` unless it has the format `F`.
    #[inline]
    pub fn view<F: Format>(&self, inst: &Inst) -> Option<F> {
        F::view(self, inst)
    }

    /// Those that its format lists, in order, and then any extra ones.
    #[inline]
    pub fn operands(&self, inst: &Inst) -> &[Operand] {
        &self.operands.as_slice()[inst.first_operand as usize..][..inst.operand_count.into()]
    }

    /// Changes show in every plain copy of `inst`; see [`Function::duplicate`].
    #[inline]
    pub fn operands_mut(&mut self, inst: &Inst) -> &mut [Operand] {
        &mut self.operands.as_mut_slice()[inst.first_operand as usize..]
            [..inst.operand_count.into()]
    }

    /// The registers that `inst` reads, addresses included.
    #[inline]
    pub fn uses<'a>(&'a self, inst: &Inst) -> impl Iterator<Item = Reg> + use<'a> {
        self.operands(inst).iter().filter(|operand| !operand.is_def()).flat_map(Operand::regs)
    }

    /// The registers that `inst` defines, not counting those it merely clobbers.
    #[inline]
    pub fn defs<'a>(&'a self, inst: &Inst) -> impl Iterator<Item = Reg> + use<'a> {
        self.operands(inst).iter().filter(|operand| operand.is_def()).map(|operand| operand.reg)
    }

    /// The physical registers that `inst` changes in any way.
    #[inline]
    pub fn written(&self, inst: &Inst) -> RegSet {
        let mut written = RegSet::EMPTY;
        for operand in self.operands(inst) {
            if operand.is_def() && operand.reg.is_physical() {
                written.insert(operand.reg);
            }
            written |= operand.clobbered();
        }
        written
    }

    /// Passes every register in the function through `rename`.
    pub fn rename_regs(&mut self, mut rename: impl FnMut(Reg) -> Reg) {
        let operands = self.operands.iter_mut().flat_map(Operand::regs_mut);
        let args = self
            .blocks
            .iter_mut()
            .flat_map(|block| block.successors.iter_mut())
            .flat_map(|edge| &mut edge.args);
        operands.chain(args).for_each(|reg| *reg = rename(*reg));
    }

    /// The row of its opcode in the table.
    #[inline]
    pub fn info(&self, inst: &Inst) -> &'static OpcodeInfo {
        self.set.info(inst.opcode)
    }

    /// Those of its opcode, whatever its operands are.
    #[inline]
    pub fn effects(&self, inst: &Inst) -> Effects {
        self.info(inst).effects
    }

    /// What is known about the memory that `inst` touches. Without it, it may touch any.
    pub fn access(&self, inst: &Inst) -> Option<Access> {
        inst.access.checked_sub(1).map(|index| self.accesses[index as usize])
    }

    /// Records what is known about the memory that `inst` touches. Copies made before do not gain
    /// it.
    pub fn set_access(&mut self, inst: &mut Inst, access: Access) {
        self.accesses.push(access);
        inst.access = self.accesses.len() as u32;
    }

    /// Whether `inst` reads memory that can change.
    pub fn reads_variable_memory(&self, inst: &Inst) -> bool {
        !self.effects(inst).has(Effects::ADDRESS_ONLY)
            && self.operands(inst).iter().any(|operand| {
                operand.is_memory()
                    && !matches!(operand.anchor(), Anchor::Constant(_) | Anchor::Table(_))
            })
    }

    /// For each instruction of `block`, whether the flags that it leaves are read.
    pub fn flags_read_after(&self, block: Block) -> Vec<bool> {
        let mut are_read = false;
        let step = |inst| {
            let (effects, after) = (self.effects(inst), are_read);
            are_read =
                effects.has(Effects::READS_FLAGS) || after && !effects.has(Effects::SETS_FLAGS);
            after
        };
        let mut answers: Vec<bool> = self[block].insts.iter().rev().map(step).collect();
        answers.reverse();
        answers
    }

    /// Goes backward through `block`, and keeps the instructions that `keep` accepts. Its last
    /// argument says whether the instruction is required, for its side effects or its flags.
    pub fn retain_needed(
        &mut self,
        block: Block,
        mut keep: impl FnMut(&Self, &Inst, bool) -> bool,
    ) {
        let mut insts = std::mem::take(&mut self[block].insts).into_vec();
        let mut are_flags_read = false;
        insts.reverse();
        insts.retain(|inst| {
            let effects = self.effects(inst);
            let sets_flags = effects.has(Effects::SETS_FLAGS);
            let is_kept =
                keep(self, inst, self.has_side_effects(inst) || are_flags_read && sets_flags);
            are_flags_read =
                is_kept && effects.has(Effects::READS_FLAGS) || are_flags_read && !sets_flags;
            is_kept
        });
        insts.reverse();
        self[block].insts = insts.into();
    }

    /// Whether `inst` must run even if nothing reads its results or the flags.
    #[inline]
    pub fn has_side_effects(&self, inst: &Inst) -> bool {
        const OBSERVABLE: Effects =
            Effects::STORES.and(Effects::VOLATILE).and(Effects::CALL).and(Effects::TERMINATOR);
        self.effects(inst).has(OBSERVABLE)
            || self.access(inst).is_some_and(|access| !access.is_plain())
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    #[track_caller]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks.as_slice()[block.index()]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks.as_mut_slice()[block.index()]
    }
}
