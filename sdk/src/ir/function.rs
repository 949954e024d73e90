//! A function's arenas, and the accessors that read them.

use super::{
    Access, AsmRef, Blob, Block, Edge, Effects, Flags, InlineAsm, Inst, Location, Note, Opcode,
    Operation, OperationRef, Signature, SignatureRef, Slot, Symbol, Template, Type, Value, View,
};
use crate::mir;
use crate::table::{Handle, Set, Table};
use abi_stable::StableAbi;
use abi_stable::std_types::{RBox, ROption, RVec};
use std::iter::successors;

crate::handle! {
    /// One place in the pool of operands and edge arguments.
    Use
}

/// The body of a function.
///
/// Handles stay valid throughout a pass. Between passes the host calls [`Function::compact`].
#[repr(C)]
#[derive(Clone, Default, StableAbi)]
pub struct Function {
    /// Its entry in the module's declarations, which has its name and attributes.
    pub symbol: Symbol,
    /// The entry block has one parameter for each of these.
    pub signature: Signature,
    /// Where the source defines it.
    pub location: Location,
    pub(super) pointer: Type,
    pub(super) values: Table<Value, ValueData>,
    pub(super) insts: Table<Inst, InstData>,
    pub(super) blocks: Table<Block, BlockData>,
    pub(super) edges: Table<Edge, EdgeData>,
    pub(super) operands: Table<Use, Value>,
    pub(super) links: Table<Use, UseLink>,
    pub(super) slots: Table<Slot, SlotData>,
    pub(super) signatures: Table<SignatureRef, Signature>,
    pub(super) asms: Table<AsmRef, InlineAsm>,
    pub(super) operations: Table<OperationRef, Operation>,
    pub(super) blobs: Table<Blob, RVec<u8>>,
    pub(super) notes: RVec<Note>,
    /// An open-addressed set of the constants, so that equal constants are one value.
    pub(super) interned: RVec<Value>,
    pub(super) interned_count: u32,
    pub(super) first_block: Block,
    pub(super) last_block: Block,
    pub(super) live_insts: u32,
    pub(super) live_blocks: u32,
    /// The numbers that the next value and block will have in text.
    pub(super) next_value_name: u32,
    pub(super) next_block_name: u32,
    pub(super) version: u64,
    pub(super) cfg_version: u64,
    pub(super) compacted_version: u64,
    /// After instruction selection this is the body, and there are no blocks.
    pub(super) machine: ROption<RBox<mir::Function>>,
}

/// Which of [`ValueDef`]'s variants a [`ValueData`] encodes.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, StableAbi)]
pub(super) struct Kind(u8);

impl Kind {
    pub const RESULT: Kind = Kind(0);
    pub const PARAM: Kind = Kind(1);
    pub const BITS: Kind = Kind(2);
    pub const LANES: Kind = Kind(3);
    pub const UNDEF: Kind = Kind(4);
    pub const SYMBOL: Kind = Kind(5);
    pub const SLOT: Kind = Kind(6);
    pub const RUNTIME: Kind = Kind(7);
    pub const DATA: Kind = Kind(8);
}

#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub(super) struct ValueData {
    /// A constant's bits; or a handle, then a position below a name.
    pub payload: [u64; 2],
    pub ty: Type,
    pub kind: Kind,
    pub first_use: Use,
    pub use_count: u32,
}

impl ValueData {
    pub fn new(kind: Kind, ty: Type, payload: [u64; 2]) -> ValueData {
        ValueData { payload, ty, kind, first_use: Use::NONE, use_count: 0 }
    }

    pub fn owned(kind: Kind, ty: Type, owner: impl Handle, position: usize, name: u32) -> Self {
        ValueData::new(kind, ty, [owner.index() as u64, u64::from(name) << 32 | position as u64])
    }

    #[inline]
    pub fn handle<H: Handle>(&self) -> H {
        H::new(self.payload[0] as usize)
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.payload[1] as u32 as usize
    }

    pub fn name(&self) -> u32 {
        (self.payload[1] >> 32) as u32
    }
}

/// A run of consecutive handles.
#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    #[inline]
    pub fn handles<H: Handle>(
        self,
    ) -> impl DoubleEndedIterator<Item = H> + ExactSizeIterator + Clone {
        self.range().map(H::new)
    }
}

#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub(super) struct InstData {
    pub template: Template,
    pub effects: Effects,
    pub operands: Span,
    pub results: Span,
    pub edges: Span,
    pub location: Location,
    /// `NONE` once removed.
    pub block: Block,
    pub previous: Inst,
    pub next: Inst,
}

#[repr(C)]
#[derive(Clone, Default, StableAbi)]
pub(super) struct BlockData {
    pub params: RVec<Value>,
    pub first: Inst,
    pub last: Inst,
    pub previous: Block,
    pub next: Block,
    pub first_incoming: Edge,
    pub incoming_count: u32,
    pub name: u32,
    pub removed: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
pub(super) struct EdgeData {
    /// A switch's case, or an indirect jump's label.
    pub key: u64,
    pub source: Inst,
    pub target: Block,
    pub arguments: Span,
    pub capacity: u32,
    pub weight: u32,
    /// Neighbours among the target's incoming edges.
    pub previous: Edge,
    pub next: Edge,
}

#[repr(C)]
#[derive(Clone, Copy, Default, StableAbi)]
pub(super) struct UseLink {
    pub user: Inst,
    /// `NONE` for an ordinary operand.
    pub edge: Edge,
    pub previous: Use,
    pub next: Use,
}

/// The size and alignment of a stack slot, in bytes.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
pub struct SlotData {
    /// May be zero.
    pub size: u64,
    /// A power of two.
    pub align: u32,
}

/// Where a value comes from. All but the first two are constants, and belong to no block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ValueDef {
    /// An instruction's result, and which one.
    Result(Inst, usize),
    /// A block's parameter, and which one.
    Param(Block, usize),
    /// An integer, float or pointer by its zero-extended bits. A vector has them in every lane.
    Bits(u128),
    /// A fixed vector whose lanes differ; see [`Function::const_lanes`].
    Lanes(Blob),
    /// An arbitrary value, which may differ at each use.
    Undef,
    /// The address of one of the module's symbols.
    Symbol(Symbol),
    /// The address of a stack slot.
    Slot(Slot),
    /// The address of a routine of the C or compiler runtime; see [`Function::runtime_name`].
    Runtime(Blob),
    /// The address of read-only bytes, and their alignment.
    Data(Blob, u32),
}

impl Function {
    /// Counts every edit.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Counts the edits to blocks and edges.
    pub fn cfg_version(&self) -> u64 {
        self.cfg_version
    }

    /// The target's pointer type.
    pub fn pointer_type(&self) -> Type {
        self.pointer
    }

    /// The integer type of offsets and sizes.
    pub fn offset_type(&self) -> Type {
        self.pointer.as_int()
    }

    /// How many instructions are in blocks now, in IR or machine IR.
    pub fn inst_count(&self) -> usize {
        self.machine().map_or(self.live_insts as usize, mir::Function::inst_count)
    }

    /// The handle that the next new instruction will have. Later ones count up from it.
    pub fn next_new_inst(&self) -> Inst {
        self.insts.next_key()
    }

    /// How many blocks are in the layout now, reachable or not, in IR or machine IR.
    pub fn block_count(&self) -> usize {
        self.machine().map_or(self.live_blocks as usize, |machine| machine.order.len())
    }

    /// A side table with an entry for every value that exists now.
    pub fn value_table<T: Clone>(&self, initial: T) -> Table<Value, T> {
        Table::filled(self.values.len(), initial)
    }

    /// A side table with an entry for every instruction that exists now.
    pub fn inst_table<T: Clone>(&self, initial: T) -> Table<Inst, T> {
        Table::filled(self.insts.len(), initial)
    }

    /// A side table with an entry for every block that exists now.
    pub fn block_table<T: Clone>(&self, initial: T) -> Table<Block, T> {
        Table::filled(self.blocks.len(), initial)
    }

    /// A side table with an entry for every edge that exists now.
    pub fn edge_table<T: Clone>(&self, initial: T) -> Table<Edge, T> {
        Table::filled(self.edges.len(), initial)
    }

    /// The stack slots, including any that nothing uses any more.
    pub fn slots(&self) -> &Table<Slot, SlotData> {
        &self.slots
    }

    /// The signature that a `call` or `va_arg` of this function names.
    pub fn call_signature(&self, signature: SignatureRef) -> &Signature {
        &self.signatures[signature]
    }

    /// The statement that an `asm` instruction of this function names.
    pub fn inline_asm(&self, asm: AsmRef) -> &InlineAsm {
        &self.asms[asm]
    }

    /// The declaration that a `custom` instruction of this function names.
    pub fn operation(&self, operation: OperationRef) -> &Operation {
        &self.operations[operation]
    }

    /// The bytes behind a [`ValueDef::Data`], or behind another constant that has a [`Blob`].
    pub fn blob(&self, blob: Blob) -> &[u8] {
        &self.blobs[blob]
    }
}

/// Values.
impl Function {
    /// Every value has one, constants included. It is never `void`.
    #[inline]
    #[track_caller]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// Where `value` comes from. The instruction or block may since have been removed.
    #[inline]
    #[track_caller]
    pub fn def(&self, value: Value) -> ValueDef {
        let data = &self.values[value];
        let [low, high] = data.payload;
        match data.kind {
            Kind::RESULT => ValueDef::Result(data.handle(), data.position()),
            Kind::PARAM => ValueDef::Param(data.handle(), data.position()),
            Kind::BITS => ValueDef::Bits(u128::from(high) << 64 | u128::from(low)),
            Kind::LANES => ValueDef::Lanes(data.handle()),
            Kind::SYMBOL => ValueDef::Symbol(data.handle()),
            Kind::SLOT => ValueDef::Slot(data.handle()),
            Kind::RUNTIME => ValueDef::Runtime(data.handle()),
            Kind::DATA => ValueDef::Data(data.handle(), high as u32),
            _ => ValueDef::Undef,
        }
    }

    /// The instruction that computes `value`.
    #[inline]
    #[track_caller]
    pub fn def_inst(&self, value: Value) -> Option<Inst> {
        let data = &self.values[value];
        (data.kind == Kind::RESULT).then(|| data.handle())
    }

    /// The block that defines `value`; `None` for a constant.
    #[inline]
    #[track_caller]
    pub fn def_block(&self, value: Value) -> Option<Block> {
        let data = &self.values[value];
        match data.kind {
            Kind::RESULT => self.insts[data.handle::<Inst>()].block.get(),
            Kind::PARAM => Some(data.handle()),
            _ => None,
        }
    }

    /// The instruction whose first result is `value`, or [`View::Other`].
    #[inline]
    #[track_caller]
    pub fn view_of(&self, value: Value) -> View<'_> {
        match self.def(value) {
            ValueDef::Result(inst, 0) => self.view(inst),
            _ => View::Other,
        }
    }

    /// The flags of the instruction that computes `value`, if one does.
    #[inline]
    pub fn flags_of(&self, value: Value) -> Flags {
        self.def_inst(value).map_or(Flags::NONE, |inst| self.flags(inst))
    }

    /// Whether `value` belongs to no block: a number, an address or `undef`.
    #[inline]
    #[track_caller]
    pub fn is_constant(&self, value: Value) -> bool {
        !matches!(self.values[value].kind, Kind::RESULT | Kind::PARAM)
    }

    /// Every constant that the function has made, used or not.
    pub fn constants(&self) -> impl Iterator<Item = Value> {
        self.values.keys().filter(|&value| self.is_constant(value))
    }

    /// Counts operands and edge arguments, so `add x, x` counts twice. Takes constant time.
    #[inline]
    #[track_caller]
    pub fn use_count(&self, value: Value) -> usize {
        self.values[value].use_count as usize
    }

    /// Every operand and edge argument that is `value`, in no particular order.
    #[inline]
    #[track_caller]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        successors(self.values[value].first_use.get(), |&place| self.links[place].next.get())
    }

    /// The instruction behind each use; for an edge argument, the terminator.
    #[inline]
    #[track_caller]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Inst> {
        self.uses(value).map(|place| self.user(place))
    }

    /// The instruction that `place` belongs to; for an edge argument, the terminator.
    #[inline]
    pub fn user(&self, place: Use) -> Inst {
        self.links[place].user
    }

    /// What `place` holds now. [`Function::set_use`] changes it.
    #[inline]
    pub fn used_value(&self, place: Use) -> Value {
        self.operands[place]
    }

    /// For an edge argument: its edge, and the parameter that receives it.
    pub fn receiver(&self, place: Use) -> Option<(Edge, Value)> {
        let edge = self.links[place].edge.get()?;
        let data = &self.edges[edge];
        Some((edge, self.params(data.target)[place.index() - data.arguments.start as usize]))
    }

    /// What each incoming edge passes to the block parameter `param`.
    #[track_caller]
    pub fn incoming_values(&self, param: Value) -> impl Iterator<Item = (Edge, Value)> {
        let ValueDef::Param(block, position) = self.def(param) else {
            panic!("the value is not a block parameter")
        };
        self.incoming(block).map(move |edge| (edge, self.arguments(edge)[position]))
    }
}

/// Instructions.
impl Function {
    /// All that is needed, with operands and result types, to make another such instruction.
    #[inline]
    #[track_caller]
    pub fn template(&self, inst: Inst) -> Template {
        self.insts[inst].template
    }

    /// To read the operands too, match on [`Function::view`] instead.
    #[inline]
    #[track_caller]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst].template.opcode
    }

    /// The promises that `inst` makes.
    #[inline]
    #[track_caller]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst].template.flags
    }

    /// The default, unless the opcode [`has_access`](Opcode::has_access).
    #[inline]
    #[track_caller]
    pub fn access(&self, inst: Inst) -> Access {
        self.insts[inst].template.access
    }

    /// Those of its opcode, adjusted for its flags and its access; or those that an `asm` or an
    /// operation declares.
    #[inline]
    #[track_caller]
    pub fn effects(&self, inst: Inst) -> Effects {
        self.insts[inst].effects
    }

    /// Whether it must stay even if its results are unused.
    #[inline]
    pub fn has_side_effects(&self, inst: Inst) -> bool {
        self.effects(inst).intersects(Effects::WRITES | Effects::ORDERED | Effects::TERMINATOR)
    }

    /// Whether it can be removed as things stand.
    #[inline]
    pub fn is_dead(&self, inst: Inst) -> bool {
        !self.has_side_effects(inst) && self.results(inst).all(|value| self.use_count(value) == 0)
    }

    /// Whether it may run where it did not before, once it loses [`Flags::POISONING`].
    pub fn can_speculate(&self, inst: Inst) -> bool {
        match self.view(inst) {
            View::Udiv(op) | View::Urem(op) => self.const_int(op.rhs).is_some_and(|d| d != 0),
            View::Sdiv(op) | View::Srem(op) => {
                self.const_int(op.rhs).is_some_and(|divisor| divisor != 0 && divisor != -1)
            }
            _ => self.effects(inst) == Effects::NONE,
        }
    }

    /// Its place in the source, or [`Location::UNKNOWN`].
    #[inline]
    #[track_caller]
    pub fn location(&self, inst: Inst) -> Location {
        self.insts[inst].location
    }

    /// In order, without edge arguments. Prefer [`Function::view`] where the opcode matters.
    #[inline]
    #[track_caller]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands.values()[self.insts[inst].operands.range()]
    }

    /// The places of [`Function::operands`].
    #[inline]
    pub fn operand_uses(&self, inst: Inst) -> impl ExactSizeIterator<Item = Use> + use<> {
        self.insts[inst].operands.handles()
    }

    /// The operands, then every edge's arguments.
    pub fn inputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let arguments = self.edges(inst).flat_map(|edge| self.arguments(edge));
        self.operands(inst).iter().chain(arguments).copied()
    }

    /// In order. The iterator does not borrow the function, so edits can go on meanwhile.
    #[inline]
    #[track_caller]
    pub fn results(&self, inst: Inst) -> impl ExactSizeIterator<Item = Value> + Clone + use<> {
        self.insts[inst].results.handles()
    }

    /// The first result.
    #[inline]
    #[track_caller]
    pub fn result(&self, inst: Inst) -> Value {
        self.results(inst).next().expect("the instruction has no result")
    }

    /// The symbol that `inst` calls, if it is a direct call.
    #[inline]
    pub fn callee(&self, inst: Inst) -> Option<Symbol> {
        (self.opcode(inst) == Opcode::CALL).then(|| self.const_symbol(self.operands(inst)[0]))?
    }

    /// The block that holds `inst`.
    #[inline]
    #[track_caller]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.insts[inst].block
    }

    /// Whether `inst` has left its block. It can still be read until the pass ends.
    #[inline]
    pub fn is_removed(&self, inst: Inst) -> bool {
        self.insts[inst].block == Block::NONE
    }

    /// The next in the same block; `None` after the last.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].next.get()
    }

    /// The previous in the same block; `None` before the first.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].previous.get()
    }

    /// Every instruction, in layout order.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| self.insts(block))
    }
}

/// Blocks and edges.
impl Function {
    /// The first block. No edge leads to it.
    #[inline]
    pub fn entry(&self) -> Block {
        self.first_block
    }

    /// In layout order.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        successors(self.first_block.get(), |&block| self.next_block(block))
    }

    /// The next in layout order, which says nothing of control flow; `None` after the last.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next.get()
    }

    /// Whether `block` has left the layout. Its handle is not used again in this pass.
    pub fn is_block_removed(&self, block: Block) -> bool {
        self.blocks[block].removed
    }

    /// What each incoming edge gives a value to. The entry block's are the function's own.
    #[inline]
    #[track_caller]
    pub fn params(&self, block: Block) -> &[Value] {
        self.blocks[block].params.as_slice()
    }

    /// In order, the terminator included.
    #[inline]
    #[track_caller]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// Last first, the terminator included.
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.blocks[block].last.get(), |&inst| self.previous_inst(inst))
    }

    /// In order, without the terminator.
    #[inline]
    pub fn body(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).filter(|&inst| !self.effects(inst).contains(Effects::TERMINATOR))
    }

    /// `None` only for a block that is still being built.
    #[inline]
    #[track_caller]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.get()
    }

    /// The last instruction of a finished block.
    #[inline]
    #[track_caller]
    pub fn terminator(&self, block: Block) -> Inst {
        self.blocks[block].last
    }

    /// Whether `block` ends in a terminator yet.
    pub(crate) fn is_terminated(&self, block: Block) -> bool {
        let last = self.blocks[block].last.get();
        last.is_some_and(|inst| self.effects(inst).contains(Effects::TERMINATOR))
    }

    /// A terminator's edges.
    #[inline]
    #[track_caller]
    pub fn edges(
        &self,
        inst: Inst,
    ) -> impl DoubleEndedIterator<Item = Edge> + ExactSizeIterator + Clone + use<> {
        self.insts[inst].edges.handles()
    }

    /// The edges of the block's terminator, in its order; none if it has no terminator yet.
    #[inline]
    #[track_caller]
    pub fn outgoing(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Edge> + ExactSizeIterator + Clone + use<> {
        self.blocks[block]
            .last
            .get()
            .map_or(Span::default(), |inst| self.insts[inst].edges)
            .handles()
    }

    /// The edges that lead to `block`, from unreachable blocks too, in no particular order.
    #[inline]
    #[track_caller]
    pub fn incoming(&self, block: Block) -> impl Iterator<Item = Edge> {
        successors(self.blocks[block].first_incoming.get(), |&edge| self.edges[edge].next.get())
    }

    /// Counts edges, so one predecessor may count twice. Takes constant time.
    #[inline]
    pub fn incoming_count(&self, block: Block) -> usize {
        self.blocks[block].incoming_count as usize
    }

    /// The edge into `block`, if there is exactly one.
    #[inline]
    pub fn only_incoming(&self, block: Block) -> Option<Edge> {
        let data = &self.blocks[block];
        (data.incoming_count == 1).then_some(data.first_incoming)
    }

    /// Once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.outgoing(block).map(|edge| self.target(edge))
    }

    /// Once for each edge.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.incoming(block).map(|edge| self.source(edge))
    }

    /// The block whose terminator has `edge`.
    #[inline]
    #[track_caller]
    pub fn source(&self, edge: Edge) -> Block {
        self.block_of(self.edges[edge].source)
    }

    /// The block that `edge` leads to, whose parameters receive its arguments.
    #[inline]
    #[track_caller]
    pub fn target(&self, edge: Edge) -> Block {
        self.edges[edge].target
    }

    /// One for each parameter of the target.
    #[inline]
    #[track_caller]
    pub fn arguments(&self, edge: Edge) -> &[Value] {
        &self.operands.values()[self.edges[edge].arguments.range()]
    }

    /// What `value`, as the target of `edge` sees it, is when control arrives by that edge.
    #[inline]
    pub fn across(&self, edge: Edge, value: Value) -> Value {
        match self.def(value) {
            ValueDef::Param(block, position) if block == self.target(edge) => {
                self.arguments(edge)[position]
            }
            _ => value,
        }
    }

    /// How often the edge is taken, relative to its siblings; 0 on all of them if unknown.
    pub fn weight(&self, edge: Edge) -> u32 {
        self.edges[edge].weight
    }

    /// A switch's cases, each as zero-extended bits with its edge.
    pub fn cases(&self, switch: Inst) -> impl ExactSizeIterator<Item = (u64, Edge)> {
        self.edges(switch).skip(1).map(|edge| (self.edges[edge].key, edge))
    }

    /// The label that selects an edge of an `indirect_jump`.
    pub fn edge_label(&self, edge: Edge) -> Symbol {
        Symbol::new(self.edges[edge].key as usize)
    }

    /// The reachable blocks, each after all its successors except by a back edge.
    pub fn postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.block_count());
        let mut seen = Set::with_capacity(self.blocks.len());
        seen.insert(self.entry());
        let mut stack = Vec::with_capacity(self.block_count());
        stack.push((self.entry(), self.outgoing(self.entry())));
        while let Some((block, edges)) = stack.last_mut() {
            // Taking the last edge first puts the first successor first in reverse postorder.
            match edges.next_back().map(|edge| self.target(edge)) {
                Some(next) if seen.insert(next) => stack.push((next, self.outgoing(next))),
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order
    }

    /// The reachable blocks, each after all its predecessors except by a back edge.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = self.postorder();
        order.reverse();
        order
    }
}
