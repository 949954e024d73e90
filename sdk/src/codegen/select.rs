//! The driver of instruction selection.
//!
//! It walks a legal function backwards, so every user of a value is selected before the value's own
//! instruction. A user either asks for the value in a register or folds the computation into itself.
//! An instruction without side effects whose results nobody asked for is then simply left out.

use std::ops::DerefMut;

use abi_stable::std_types::{RArc, RVec};
use rustc_hash::FxHashMap;

pub use super::patterns::Fusion;
use crate::analysis::Loops;
use crate::ir::{
    self, Declarations, Effects, Flags, Location, Opcode, Type, Value, ValueDef, View, operands,
};
use crate::mir::generic::{Marker, MarkerOp, Undefined, UndefinedOp};
use crate::mir::{self, Anchor, Format, JumpTable, Operand, Reg, RegClass, SlotKind, Successor};
use crate::plugin::{Context, Error};
use crate::table::{Handle, Table};
use crate::target::{StackProtector, Target};

/// A target's instruction selector. It holds the [`Selection`] in which it works: see
/// [`deref_to_selection!`](crate::deref_to_selection).
pub trait Selector<'a>: DerefMut<Target = Selection<'a>> {
    /// Emits the start of the function: it defines each parameter that [`Selection::is_needed`].
    fn select_entry(&mut self) -> Result<(), Error>;

    /// Emits the code for `inst`, and defines its results. For a terminator, the block's successors
    /// are already in place, in the order of its edges. Jumps and `unreachable` never come here.
    fn select(&mut self, inst: ir::Inst) -> Result<(), Error>;

    /// Emits code that puts a constant in a new register.
    fn materialize(&mut self, constant: Value) -> Reg;

    /// Emits `call` as the jump that ends the function, if it can be one.
    fn select_tail_call(&mut self, call: ir::Inst) -> Result<bool, Error>;

    /// Defines the one result of `inst` as the register that `compute` gives for its type. Fails if
    /// there is none.
    fn select_result(
        &mut self,
        inst: ir::Inst,
        compute: impl FnOnce(&mut Self, ir::Inst, Type) -> Option<Reg>,
    ) -> Result<(), Error> {
        let func = self.ir;
        let result = func.results(inst).next();
        let reg = result.and_then(|result| compute(self, inst, func.ty(result)));
        let (result, reg) = result.zip(reg).ok_or_else(|| self.no_code(inst))?;
        self.define(result, reg);
        Ok(())
    }

    /// A register that holds `value`.
    fn reg(&mut self, value: Value) -> Reg {
        self.held_reg(value)
    }

    /// The register that `value` was defined with. It differs from [`Selector::reg`] only for a
    /// target that keeps some values in another form, and overrides that to convert them.
    fn held_reg(&mut self, value: Value) -> Reg {
        match self.ir.def(value) {
            ValueDef::Result(..) | ValueDef::Param(..) => self.request(value),
            ValueDef::Undef => {
                let ty = self.ir.ty(value);
                let result = self.temporary(ty);
                self.emit(Undefined { op: UndefinedOp::Undefined, width: 0, result });
                result
            }
            _ => self.materialize(value),
        }
    }
}

/// Lets the named struct, which has one lifetime, stand for the [`Selection`] in its field `selection`.
#[macro_export]
macro_rules! deref_to_selection {
    ($selector:ident) => {
        impl<'a> ::std::ops::Deref for $selector<'a> {
            type Target = $crate::codegen::select::Selection<'a>;

            fn deref(&self) -> &Self::Target {
                &self.selection
            }
        }

        impl ::std::ops::DerefMut for $selector<'_> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.selection
            }
        }
    };
}

/// The state of instruction selection in one function.
pub struct Selection<'a> {
    /// The legal function that is being selected.
    pub ir: &'a ir::Function,
    /// The module's symbols.
    pub declarations: &'a Declarations,
    /// The configuration that this function is compiled for.
    pub target: Target,
    /// The machine IR so far. Add instructions to it with [`Selection::emit`].
    pub out: mir::Function,
    /// The slot of the stack protector's canary, if the function has one.
    pub guard: Option<mir::Slot>,
    class_of: fn(Type) -> RegClass,
    regs: Table<Value, Reg>,
    /// For each virtual register that was handed out before its value was selected, where the value
    /// turned out to be.
    aliases: Vec<Reg>,
    /// Instructions with the same number see the same memory.
    epochs: Table<ir::Inst, u32>,
    blocks: Table<ir::Block, mir::Block>,
    slots: Table<ir::Slot, Option<mir::Slot>>,
    constants: FxHashMap<(Vec<u8>, u32), Anchor>,
    loops: RArc<Loops>,
    /// The instruction being selected, and the code for it so far.
    root: ir::Inst,
    location: Location,
    pending: Vec<mir::Inst>,
    block: mir::Block,
}

impl<'a> Selection<'a> {
    /// `class_of` says which registers hold each legal type.
    pub fn new(cx: &Context<'a>, func: &'a ir::Function, class_of: fn(Type) -> RegClass) -> Self {
        let (target, declarations) = (cx.target(), cx.declarations());
        let mut out = mir::Function::new(target.instruction_set());
        out.frame.wants_frame_pointer = target.options().frame_pointer;
        let guarded = wants_canary(target.options().stack_protector, declarations, func);
        let word = target.pointer_bytes();
        Self {
            guard: guarded.then(|| out.frame.add_slot(SlotKind::GUARD, word.into(), word)),
            ir: func,
            declarations,
            target,
            out,
            class_of,
            regs: func.value_table(Reg::NONE),
            aliases: Vec::new(),
            epochs: number_epochs(func),
            blocks: func.block_table(mir::Block::new(0)),
            slots: Table::filled(func.slots().len(), None),
            constants: FxHashMap::default(),
            loops: cx.analyses().loops(func),
            root: ir::Inst::NONE,
            location: func.location,
            pending: Vec::new(),
            block: mir::Block::new(0),
        }
    }

    /// The instruction being selected.
    pub fn root(&self) -> ir::Inst {
        self.root
    }

    /// An error at the instruction being selected.
    pub fn error(&self, message: impl ToString) -> Error {
        Error::at(self.location, message)
    }

    /// The bank and size of the registers that hold a legal type.
    pub fn class_of(&self, ty: Type) -> RegClass {
        (self.class_of)(ty)
    }

    /// A new register for a value of `ty`.
    pub fn temporary(&mut self, ty: Type) -> Reg {
        self.out.new_reg((self.class_of)(ty))
    }

    /// The register of a value that is not a constant, which will now be computed.
    fn request(&mut self, value: Value) -> Reg {
        if self.regs[value].is_none() {
            self.regs[value] = self.temporary(self.ir.ty(value));
        }
        self.regs[value]
    }

    /// Whether some user asked for `value` in a register, and it has not been defined yet.
    pub fn is_needed(&self, value: Value) -> bool {
        let reg = self.regs[value];
        reg.is_some() && self.aliases.get(reg.virtual_index()).is_none_or(|alias| alias.is_none())
    }

    /// Records that `value` is in `reg`.
    pub fn define(&mut self, value: Value, reg: Reg) {
        let promised = self.request(value).virtual_index();
        if self.aliases.len() <= promised {
            self.aliases.resize(self.out.virtual_reg_count(), Reg::NONE);
        }
        self.aliases[promised] = reg;
    }

    /// Appends an instruction to the code for the root.
    pub fn emit(&mut self, format: impl Format) {
        self.emit_with(format, &[]);
    }

    /// Emits an instruction of a variadic format.
    pub fn emit_with(&mut self, format: impl Format, extra: &[Operand]) {
        let inst = self.out.build_with(format, extra, self.location);
        self.pending.push(inst);
    }

    /// The operands of the instruction just emitted, to constrain them further.
    pub fn last_operands(&mut self) -> &mut [Operand] {
        self.out.operands_mut(self.pending.last().expect("an instruction was emitted"))
    }

    /// Records what is known of the memory that the instruction just emitted touches.
    pub fn annotate(&mut self, access: ir::Access) {
        self.out.set_access(self.pending.last_mut().expect("an instruction was emitted"), access);
    }

    /// The instruction behind `value`, if folding it into the root leaves nothing to compute twice
    /// and moves no work into a loop.
    pub fn sole_view(&self, value: Value) -> View<'a> {
        let is_local = self.ir.use_count(value) == 1 && self.is_in_block(value);
        if is_local { self.ir.view_of(value) } else { View::Other }
    }

    /// Whether `value` is computed in the root's block.
    pub fn is_in_block(&self, value: Value) -> bool {
        self.ir
            .def_inst(value)
            .is_some_and(|inst| self.ir.block_of(inst) == self.ir.block_of(self.root))
    }

    /// Whether `value` is computed less often than the root, such as before the root's loop.
    pub fn is_colder(&self, value: Value) -> bool {
        let frequency = |block| self.out[block].frequency;
        self.ir
            .def_block(value)
            .is_some_and(|block| frequency(self.blocks[block]) < frequency(self.block))
    }

    /// Whether the root's block is in a loop.
    pub fn is_in_loop(&self) -> bool {
        self.root != ir::Inst::NONE && self.loops.of(self.ir.block_of(self.root)).is_some()
    }

    /// Whether `inst` is in the root's block, with nothing between them that writes memory.
    pub fn sees_same_memory(&self, inst: ir::Inst) -> bool {
        self.epochs[inst] == self.epochs[self.root]
    }

    /// The plain load behind `value`, if memory is the same at the root.
    pub fn repeatable_load(&self, value: Value) -> Option<operands::Load> {
        let (View::Load(load) | View::SpeculativeLoad(load)) = self.ir.view_of(value) else {
            return None;
        };
        let unchanged = self.sees_same_memory(self.ir.def_inst(value)?);
        (unchanged && load.access.is_plain()).then_some(load)
    }

    /// The load behind `value`, if the root may do it instead.
    pub fn foldable_load(&self, value: Value) -> Option<operands::Load> {
        if self.ir.use_count(value) == 1 { self.repeatable_load(value) } else { None }
    }

    /// Whether the root may emit `inst` and define its results, because it comes shortly before the
    /// root and nothing in between uses them. That suits an instruction that also sets flags.
    pub fn can_absorb(&self, inst: ir::Inst) -> bool {
        const WINDOW: usize = 6;
        let earlier = std::iter::successors(self.ir.previous_inst(self.root), |&at| {
            self.ir.previous_inst(at)
        });
        let first_result = self.ir.result(inst);
        let mut window = earlier.take(WINDOW);
        window.find(|&at| at == inst || self.ir.operands(at).contains(&first_result)) == Some(inst)
            && !self.ir.operands(self.root).contains(&first_result)
    }

    /// The product of `factors`, if it is needed and comes just before the root, which gives their
    /// high product and so may define both.
    pub fn low_product(&self, factors: operands::Binary) -> Option<Value> {
        let before = self.ir.previous_inst(self.root)?;
        let product = (self.ir.view(before) == View::Mul(factors)).then(|| self.ir.result(before));
        product.filter(|&product| self.is_needed(product))
    }

    /// What a constant address is relative to.
    pub fn anchor(&mut self, value: Value) -> Option<Anchor> {
        Some(match self.ir.def(value) {
            ValueDef::Symbol(symbol) => Anchor::Symbol(symbol),
            ValueDef::Runtime(name) => {
                Anchor::Name(self.out.intern_name(self.ir.runtime_name(name)))
            }
            ValueDef::Data(blob, align) => self.constant(self.ir.blob(blob), align),
            ValueDef::Slot(slot) => {
                let data = self.ir.slots()[slot];
                let frame = &mut self.out.frame;
                let add = || frame.add_slot(SlotKind::LOCAL, data.size, data.align.max(1));
                Anchor::Slot(*self.slots[slot].get_or_insert_with(add))
            }
            _ => return None,
        })
    }

    /// A read-only copy of `bytes`.
    pub fn constant(&mut self, bytes: &[u8], align: u32) -> Anchor {
        *self
            .constants
            .entry((bytes.to_vec(), align))
            .or_insert_with(|| self.out.add_constant(bytes, align))
    }

    /// The bytes of a number or of a fixed vector of numbers, as memory would hold them.
    pub fn constant_bytes(&self, value: Value) -> Option<Vec<u8>> {
        let lane_bytes = self.ir.ty(value).lane().bytes() as usize;
        let lanes = match self.ir.const_bits(value) {
            Some(bits) => vec![bits; self.ir.ty(value).lanes() as usize],
            None => self.ir.const_lanes(value)?.into_iter().map(u128::from).collect(),
        };
        Some(
            lanes
                .into_iter()
                .flat_map(|bits| bits.to_le_bytes().into_iter().take(lane_bytes))
                .collect(),
        )
    }

    /// Makes the table for a `switch` as legalization leaves it: its default is unreachable, and its
    /// cases count from zero. The block is left with one successor for each distinct destination.
    pub fn jump_table(&mut self, switch: ir::Inst) -> Anchor {
        let edges = std::mem::take(&mut self.out[self.block].successors);
        let mut successors = RVec::<Successor>::new();
        let mut positions = FxHashMap::default();
        let mut entries =
            vec![0; self.ir.cases(switch).map(|(case, _)| case as usize + 1).max().unwrap_or(0)];
        for ((case, _), edge) in self.ir.cases(switch).zip(edges.into_iter().skip(1)) {
            let position = *positions.entry(edge.block).or_insert_with(|| {
                successors.push(Successor { probability: 0.0, ..edge });
                successors.len() - 1
            });
            successors[position].probability += edge.probability;
            entries[case as usize] = position as u32;
        }
        self.out[self.block].successors = successors;
        self.out.tables.push(JumpTable { entries: entries.into() });
        Anchor::Table(self.out.tables.len() as u32 - 1)
    }

    fn start(&mut self, inst: ir::Inst) {
        (self.root, self.location) = (inst, self.ir.location(inst));
    }

    /// Blocks are built backwards, so the code of each instruction is added reversed.
    fn flush(&mut self, reversed: &mut Vec<mir::Inst>) {
        reversed.extend(self.pending.drain(..).rev());
    }

    /// The call just before `terminator` whose results the function returns at once.
    fn tail_call_before(&self, terminator: ir::Inst) -> Option<ir::Inst> {
        let func = self.ir;
        let call =
            func.previous_inst(terminator).filter(|&inst| func.opcode(inst) == Opcode::CALL)?;
        if !func.flags(call).contains(Flags::TAIL) || self.guard.is_some() {
            return None;
        }
        let (exit, edge) = match func.view(terminator) {
            View::Jump(jump) => (func.first_inst(func.target(jump.edge))?, Some(jump.edge)),
            _ => (terminator, None),
        };
        let View::Return(exit) = func.view(exit) else { return None };
        let returned =
            exit.values.iter().map(|&value| edge.map_or(value, |edge| func.across(edge, value)));
        (exit.values.is_empty() || returned.eq(func.results(call))).then_some(call)
    }

    fn finish(mut self) -> mir::Function {
        let aliases = &mut self.aliases;
        let next = |aliases: &[Reg], reg: Reg| {
            reg.is_virtual()
                .then(|| aliases.get(reg.virtual_index()).copied())
                .flatten()
                .filter(|reg| reg.is_some())
        };
        self.out.rename_regs(|first| {
            let last = std::iter::successors(Some(first), |&reg| next(aliases, reg))
                .last()
                .unwrap_or(first);
            if last != first {
                aliases[first.virtual_index()] = last;
            }
            last
        });
        self.out.remove_unreachable_blocks();
        self.out
    }
}

fn wants_canary(
    protector: StackProtector,
    declarations: &Declarations,
    func: &ir::Function,
) -> bool {
    if protector == StackProtector::NONE
        || declarations[func.symbol].has(ir::Attributes::NO_STACK_PROTECTOR)
    {
        return false;
    }
    let is_used_slot =
        |value| matches!(func.def(value), ValueDef::Slot(_)) && func.use_count(value) > 0;
    protector == StackProtector::ALL
        || func.constants().any(is_used_slot)
        || func.all_insts().any(|inst| func.opcode(inst) == Opcode::ALLOCA)
}

fn number_epochs(func: &ir::Function) -> Table<ir::Inst, u32> {
    let mut epochs = func.inst_table(0);
    let mut epoch = 0;
    for inst in func.all_insts() {
        epochs[inst] = epoch;
        epoch += u32::from(
            func.effects(inst).intersects(Effects::WRITES | Effects::ORDERED | Effects::TERMINATOR),
        );
    }
    epochs
}

/// Selects the instructions of a whole function. `take` gives back the selector's [`Selection`].
pub fn select_function<'a, S: Selector<'a>>(
    cx: &Context,
    mut selector: S,
    take: impl FnOnce(S) -> Selection<'a>,
) -> Result<mir::Function, Error> {
    let func = selector.ir;
    let frequencies = cx.analyses().frequencies(cx.declarations(), func);
    let postorder = func.postorder();
    for block in func.blocks() {
        let new = selector.out.new_block(frequencies.block(block));
        selector.out.order.push(new);
        selector.blocks[block] = new;
    }
    let mut reversed = Vec::new();
    for &block in &postorder {
        selector.block = selector.blocks[block];
        let last = select_terminator(&mut selector, block, |edge| frequencies.probability(edge))?;
        selector.flush(&mut reversed);
        for inst in
            std::iter::successors(func.previous_inst(last), |&inst| func.previous_inst(inst))
        {
            if func.has_side_effects(inst)
                || func.results(inst).any(|value| selector.is_needed(value))
            {
                selector.start(inst);
                selector.select(inst)?;
                selector.flush(&mut reversed);
            }
        }
        let new = selector.block;
        if block == func.entry() {
            selector.location = func.location;
            selector.select_entry()?;
            selector.flush(&mut reversed);
        } else {
            selector.out[new].params =
                func.params(block).iter().map(|&param| selector.request(param)).collect();
        }
        selector.out[new].insts = reversed.drain(..).rev().collect();
    }
    Ok(take(selector).finish())
}

/// Selects the end of `block`, and returns the first instruction that this took care of.
fn select_terminator<'a>(
    selector: &mut impl Selector<'a>,
    block: ir::Block,
    probability: impl Fn(ir::Edge) -> f32,
) -> Result<ir::Inst, Error> {
    let (func, from) = (selector.ir, selector.block);
    let terminator = func.terminator(block);
    if let Some(call) = selector.tail_call_before(terminator) {
        selector.start(call);
        if selector.select_tail_call(call)? {
            return Ok(call);
        }
    }
    selector.start(terminator);
    let opcode = func.opcode(terminator);
    for edge in func.edges(terminator) {
        let args = func.arguments(edge).iter().map(|&value| selector.reg(value)).collect();
        let mut successor =
            Successor { block: selector.blocks[func.target(edge)], args, probability: 1.0 };
        if opcode == Opcode::INDIRECT_JUMP || opcode != Opcode::JUMP && !successor.args.is_empty() {
            // Only a jump passes arguments, so constants are made only on the edge that needs them.
            let frequency = selector.out[from].frequency * probability(edge);
            let middle = selector.out.new_block(frequency);
            selector.emit(Marker { op: MarkerOp::Jump, width: 0 });
            selector.out[middle].insts = selector.pending.drain(..).collect();
            selector.out[middle]
                .successors
                .push(std::mem::replace(&mut successor, Successor::only(middle)));
            selector.out[middle]
                .labels
                .extend((opcode == Opcode::INDIRECT_JUMP).then(|| func.edge_label(edge)));
            selector.out.order.push(middle);
        }
        selector.out[from]
            .successors
            .push(Successor { probability: probability(edge), ..successor });
    }
    match opcode {
        Opcode::JUMP => selector.emit(Marker { op: MarkerOp::Jump, width: 0 }),
        Opcode::UNREACHABLE => selector.emit(Marker { op: MarkerOp::Unreachable, width: 0 }),
        _ => selector.select(terminator)?,
    }
    Ok(terminator)
}
