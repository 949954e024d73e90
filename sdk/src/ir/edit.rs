//! Edits that keep a function's use lists, predecessor lists and change counters right.

use super::function::{BlockData, EdgeData, InstData, Kind, Span, UseLink, ValueData};
use super::{
    Access, AsmRef, Block, Edge, Effects, Flags, Function, Immediate, InlineAsm, Inst, Location,
    Opcode, Operation, OperationRef, Signature, SignatureRef, Slot, SlotData, Subject, Symbol,
    Template, Type, Use, Value,
};
use crate::table::{Handle, Set, Table};
use smallvec::SmallVec;

/// The handle of an entry equal to `item`, which is added if there is none.
fn find_or_add<K: Handle, V: PartialEq>(table: &mut Table<K, V>, item: V) -> K {
    // Bounded, so that a function with thousands of different entries still builds in linear time.
    const LOOK_BACK: usize = 64;
    let known = table.iter().rev().take(LOOK_BACK).find(|(_, known)| **known == item);
    known.map(|(key, _)| key).unwrap_or_else(|| table.push(item))
}

impl Function {
    /// A function with an empty entry block, whose parameters follow `signature`.
    pub fn new(symbol: Symbol, signature: Signature, pointer: Type) -> Function {
        let mut func = Function { symbol, pointer, ..Function::default() };
        let entry = func.add_block();
        for param in &signature.params {
            func.add_param(entry, param.ty);
        }
        func.signature = signature;
        func
    }

    /// Counts a change that the editing methods did not make, such as one to `signature`.
    #[inline]
    pub fn touch(&mut self) {
        self.version += 1;
    }

    #[inline]
    fn touch_cfg(&mut self) {
        self.version += 1;
        self.cfg_version += 1;
    }

    /// Reserves `size` bytes of the frame for the whole call. An `align` of 0 counts as 1.
    pub fn add_slot(&mut self, size: u64, align: u32) -> Slot {
        self.touch();
        self.slots.push(SlotData { size, align: align.max(1) })
    }

    /// Makes a slot at least this large and this well aligned.
    pub fn grow_slot(&mut self, slot: Slot, size: u64, align: u32) {
        self.touch();
        let data = &mut self.slots[slot];
        *data = SlotData { size: data.size.max(size), align: data.align.max(align) };
    }

    /// Records a signature for calls to name. An equal one usually, but not always, has the same
    /// handle.
    pub fn add_signature(&mut self, signature: Signature) -> SignatureRef {
        find_or_add(&mut self.signatures, signature)
    }

    pub(crate) fn add_asm(&mut self, asm: InlineAsm) -> AsmRef {
        find_or_add(&mut self.asms, asm)
    }

    /// Records an operation for [`Builder::custom`](super::Builder::custom). Passes that do not
    /// know its name go by its effects.
    pub fn declare_operation(&mut self, name: &str, effects: Effects) -> OperationRef {
        find_or_add(&mut self.operations, Operation { name: name.into(), effects })
    }

    pub(super) fn fresh_value_name(&mut self) -> u32 {
        self.next_value_name += 1;
        self.next_value_name - 1
    }
}

/// Uses.
impl Function {
    #[inline]
    fn link_use(&mut self, place: Use, value: Value) {
        self.operands[place] = value;
        let data = &mut self.values[value];
        let next = std::mem::replace(&mut data.first_use, place);
        data.use_count += 1;
        let link = &mut self.links[place];
        (link.previous, link.next) = (Use::NONE, next);
        if let Some(next) = next.get() {
            self.links[next].previous = place;
        }
    }

    #[inline]
    fn unlink_use(&mut self, place: Use) {
        let UseLink { previous, next, .. } = self.links[place];
        let data = &mut self.values[self.operands[place]];
        data.use_count -= 1;
        match previous.get() {
            Some(previous) => self.links[previous].next = next,
            None => data.first_use = next,
        }
        if let Some(next) = next.get() {
            self.links[next].previous = previous;
        }
    }

    /// Appends `values`, and `spare` unused places, to the pool.
    #[inline]
    pub(super) fn add_uses(
        &mut self,
        user: Inst,
        edge: Edge,
        values: &[Value],
        spare: usize,
    ) -> Span {
        let span = Span { start: self.operands.len() as u32, len: values.len() as u32 };
        for index in 0..values.len() + spare {
            let place = self.operands.push(Value::NONE);
            self.links.push(UseLink { user, edge, ..UseLink::default() });
            if let Some(&value) = values.get(index) {
                self.link_use(place, value);
            }
        }
        span
    }

    fn drop_uses(&mut self, span: Span) {
        span.handles().for_each(|place| self.unlink_use(place));
    }

    /// Makes one operand or edge argument refer to `value`.
    #[inline]
    pub fn set_use(&mut self, place: Use, value: Value) {
        if self.operands[place] != value {
            self.touch();
            self.unlink_use(place);
            self.link_use(place, value);
        }
    }

    /// Makes every use of `old` refer to `new`.
    #[track_caller]
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        debug_assert_eq!(self.ty(old), self.ty(new));
        while let Some(place) = self.values[old].first_use.get().filter(|_| old != new) {
            self.set_use(place, new);
        }
    }

    /// Makes the uses of `old` that `chosen` accepts refer to `new`.
    pub fn replace_uses_if(&mut self, old: Value, new: Value, chosen: impl Fn(&Self, Use) -> bool) {
        let places: SmallVec<[Use; 8]> = self.uses(old).filter(|&u| chosen(self, u)).collect();
        places.into_iter().for_each(|place| self.set_use(place, new));
    }

    /// Replaces each operand and edge argument of `inst` by what `map` gives for it.
    pub fn map_inputs(&mut self, inst: Inst, mut map: impl FnMut(&mut Self, Value) -> Value) {
        let mut visit = |func: &mut Self, span: Span| {
            for place in span.handles::<Use>() {
                let value = map(func, func.operands[place]);
                func.set_use(place, value);
            }
        };
        visit(self, self.insts[inst].operands);
        for edge in self.edges(inst) {
            visit(self, self.edges[edge].arguments);
        }
    }
}

/// Instructions.
impl Function {
    fn effects_of(&self, template: Template) -> Effects {
        let Template { opcode, flags, immediate, access } = template;
        match opcode {
            Opcode::CALL if flags.contains(Flags::CONST) => Effects::TRAPS,
            Opcode::CALL if flags.contains(Flags::PURE) => Effects::TRAPS | Effects::READS,
            Opcode::ASM => self.asms[AsmRef::decode(immediate)].effects,
            Opcode::CUSTOM => self.operations[OperationRef::decode(immediate)].effects,
            _ if access.is_plain() => opcode.effects(),
            _ if access.volatile => opcode.effects() | Effects::ORDERED,
            _ => Effects::ANY,
        }
    }

    /// An instruction that is in no block yet.
    #[inline]
    pub(super) fn make_inst(
        &mut self,
        template: Template,
        operands: &[Value],
        results: &[Type],
        location: Location,
    ) -> Inst {
        let inst = self.insts.next_key();
        let operands = self.add_uses(inst, Edge::NONE, operands, 0);
        let span = Span { start: self.values.len() as u32, len: results.len() as u32 };
        for (position, &ty) in results.iter().enumerate() {
            let name = self.fresh_value_name();
            self.values.push(ValueData::owned(Kind::RESULT, ty, inst, position, name));
        }
        self.insts.push(InstData {
            template,
            effects: self.effects_of(template),
            operands,
            results: span,
            edges: Span::default(),
            location,
            block: Block::NONE,
            previous: Inst::NONE,
            next: Inst::NONE,
        })
    }

    /// Puts `inst` into `block` before `next`, or last if that is `NONE`.
    #[inline]
    pub(super) fn link_inst(&mut self, inst: Inst, block: Block, next: Inst) {
        let previous = match next.get() {
            Some(next) => std::mem::replace(&mut self.insts[next].previous, inst),
            None => std::mem::replace(&mut self.blocks[block].last, inst),
        };
        match previous.get() {
            Some(previous) => self.insts[previous].next = inst,
            None => self.blocks[block].first = inst,
        }
        let data = &mut self.insts[inst];
        (data.block, data.previous, data.next) = (block, previous, next);
        self.live_insts += 1;
        self.touch_inst(inst);
    }

    #[track_caller]
    fn unlink_inst(&mut self, inst: Inst) {
        let InstData { block, previous, next, .. } = self.insts[inst];
        assert!(block != Block::NONE, "the instruction was already removed");
        match previous.get() {
            Some(previous) => self.insts[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next.get() {
            Some(next) => self.insts[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
        self.insts[inst].block = Block::NONE;
        self.live_insts -= 1;
        self.touch_inst(inst);
    }

    #[inline]
    fn touch_inst(&mut self, inst: Inst) {
        self.version += 1;
        self.cfg_version += u64::from(self.effects(inst).contains(Effects::TERMINATOR));
    }

    /// Removes `inst` and its edges. Any uses of its results must go before the pass ends.
    #[track_caller]
    pub fn remove_inst(&mut self, inst: Inst) {
        self.unlink_inst(inst);
        self.drop_uses(self.insts[inst].operands);
        for edge in self.edges(inst) {
            self.unlink_edge(edge);
            self.drop_uses(self.edges[edge].arguments);
        }
    }

    /// Replaces the one result of `inst` by `value`, and removes it.
    #[track_caller]
    pub fn replace_inst(&mut self, inst: Inst, value: Value) {
        self.replace_uses(self.result(inst), value);
        self.remove_inst(inst);
    }

    /// Removes the instruction that computes `value` if it is dead, and so on for its operands.
    pub fn remove_if_dead(&mut self, value: Value) {
        let mut pending: SmallVec<[Value; 8]> = SmallVec::from_slice(&[value]);
        while let Some(value) = pending.pop() {
            let Some(inst) = self.def_inst(value) else { continue };
            if !self.is_removed(inst) && self.is_dead(inst) {
                pending.extend_from_slice(self.operands(inst));
                self.remove_inst(inst);
            }
        }
    }

    /// Moves `inst`, which is no terminator, from any block. The caller sees that definitions still
    /// dominate uses.
    #[track_caller]
    pub fn move_before(&mut self, inst: Inst, next: Inst) {
        self.unlink_inst(inst);
        self.link_inst(inst, self.block_of(next), next);
    }

    /// Moves `inst` to the very end of `block`, which has no terminator yet.
    #[track_caller]
    pub fn move_to_end(&mut self, inst: Inst, block: Block) {
        self.unlink_inst(inst);
        self.link_inst(inst, block, Inst::NONE);
    }

    /// Changes what `inst` does, keeping its results and its place.
    pub fn rewrite(&mut self, inst: Inst, template: impl Into<Template>, operands: &[Value]) {
        let old = self.insts[inst].operands;
        if old.len as usize == operands.len() {
            old.handles().zip(operands).for_each(|(place, &value)| self.set_use(place, value));
        } else {
            self.touch();
            self.drop_uses(old);
            self.insts[inst].operands = self.add_uses(inst, Edge::NONE, operands, 0);
        }
        self.set_template(inst, template.into());
    }

    /// Keeps the operands and results, and works out the effects again.
    pub fn set_template(&mut self, inst: Inst, template: Template) {
        if self.template(inst) != template {
            self.touch();
            self.insts[inst].effects = self.effects_of(template);
            self.insts[inst].template = template;
        }
    }

    /// Replaces all the flags of `inst`.
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.set_template(inst, Template { flags, ..self.template(inst) });
    }

    /// Clears these flags and keeps the rest. That is always correct.
    pub fn drop_flags(&mut self, inst: Inst, flags: Flags) {
        self.set_flags(inst, self.flags(inst).without(flags));
    }

    /// Also changes the effects, if the access becomes or stops being volatile or atomic.
    pub fn set_access(&mut self, inst: Inst, access: Access) {
        self.set_template(inst, Template { access, ..self.template(inst) });
    }

    /// Changes the place that remarks, errors and line tables give for `inst`.
    pub fn set_location(&mut self, inst: Inst, location: Location) {
        self.touch();
        self.insts[inst].location = location;
    }

    /// Changes a value's type. The caller makes its definition and uses agree.
    #[track_caller]
    pub fn set_type(&mut self, value: Value, ty: Type) {
        assert!(!self.is_constant(value), "a constant's type cannot change");
        self.touch();
        self.values[value].ty = ty;
    }
}

/// Edges.
impl Function {
    /// Gives the terminator `source`, the newest owner of edges, one more.
    pub(super) fn add_edge(
        &mut self,
        source: Inst,
        key: u64,
        target: Block,
        arguments: &[Value],
    ) -> Edge {
        let edge = self.edges.next_key();
        let span = &mut self.insts[source].edges;
        if span.len == 0 {
            span.start = edge.index() as u32;
        }
        span.len += 1;
        let arguments = self.add_uses(source, edge, arguments, 0);
        let capacity = arguments.len;
        self.edges.push(EdgeData { key, source, arguments, capacity, ..EdgeData::default() });
        self.link_edge(edge, target);
        edge
    }

    fn link_edge(&mut self, edge: Edge, target: Block) {
        self.touch_cfg();
        let block = &mut self.blocks[target];
        let next = std::mem::replace(&mut block.first_incoming, edge);
        block.incoming_count += 1;
        let data = &mut self.edges[edge];
        (data.target, data.previous, data.next) = (target, Edge::NONE, next);
        if let Some(next) = next.get() {
            self.edges[next].previous = edge;
        }
    }

    fn unlink_edge(&mut self, edge: Edge) {
        let EdgeData { target, previous, next, .. } = self.edges[edge];
        self.blocks[target].incoming_count -= 1;
        match previous.get() {
            Some(previous) => self.edges[previous].next = next,
            None => self.blocks[target].first_incoming = next,
        }
        if let Some(next) = next.get() {
            self.edges[next].previous = previous;
        }
    }

    /// Sends `edge` to another block, with the same arguments.
    pub fn set_target(&mut self, edge: Edge, target: Block) {
        self.unlink_edge(edge);
        self.link_edge(edge, target);
    }

    /// Sends `edge` to another block, with other arguments.
    pub fn redirect(&mut self, edge: Edge, target: Block, arguments: &[Value]) {
        self.set_target(edge, target);
        self.set_arguments(edge, arguments);
    }

    /// Replaces all that `edge` passes. The number of values may change.
    pub fn set_arguments(&mut self, edge: Edge, arguments: &[Value]) {
        self.touch();
        self.drop_uses(self.edges[edge].arguments);
        self.edges[edge].arguments.len = 0;
        arguments.iter().for_each(|&value| self.push_argument(edge, value));
    }

    /// Changes what `edge` passes to one parameter.
    ///
    /// # Panics
    /// If it has no argument at `position`.
    #[track_caller]
    pub fn set_argument(&mut self, edge: Edge, position: usize, value: Value) {
        let place = self.edges[edge].arguments.handles().nth(position);
        self.set_use(place.expect("the edge has no such argument"), value);
    }

    /// Passes one more value, to match an [`Function::add_param`] on the target.
    pub fn push_argument(&mut self, edge: Edge, value: Value) {
        self.touch();
        let EdgeData { source, arguments, capacity, .. } = self.edges[edge];
        if arguments.len == capacity {
            let old: SmallVec<[Value; 8]> = self.arguments(edge).into();
            self.drop_uses(arguments);
            let spare = old.len().max(2);
            self.edges[edge].arguments = self.add_uses(source, edge, &old, spare);
            self.edges[edge].capacity += spare as u32;
        }
        let span = &mut self.edges[edge].arguments;
        let place = Use::new(span.range().end);
        span.len += 1;
        self.link_use(place, value);
    }

    /// See [`Function::weight`]. A change counts as an edit to the control-flow graph.
    pub fn set_weight(&mut self, edge: Edge, weight: u32) {
        if self.edges[edge].weight != weight {
            self.touch_cfg();
            self.edges[edge].weight = weight;
        }
    }

    /// Exchanges where two edges lead, with their arguments and weights.
    pub fn swap_edges(&mut self, a: Edge, b: Edge) {
        let read = |edge| (self.target(edge), self.arguments(edge).to_vec(), self.weight(edge));
        for (edge, (target, arguments, weight)) in [(a, read(b)), (b, read(a))] {
            self.redirect(edge, target, &arguments);
            self.set_weight(edge, weight);
        }
    }

    /// Puts a new, empty block on `edge`, which then leads to it and passes nothing.
    pub fn split_edge(&mut self, edge: Edge) -> Block {
        let (target, arguments) =
            (self.target(edge), SmallVec::<[Value; 8]>::from(self.arguments(edge)));
        let location = self.location(self.edges[edge].source);
        let block = self.add_block_after(self.source(edge));
        self.redirect(edge, block, &[]);
        self.at_end(block).located(location).jump(target, &arguments);
        block
    }

    /// Replaces a terminator by a jump along one of its edges.
    pub fn keep_only_edge(&mut self, edge: Edge) {
        let (terminator, block, target) =
            (self.edges[edge].source, self.source(edge), self.target(edge));
        let arguments: SmallVec<[Value; 8]> = self.arguments(edge).into();
        let location = self.location(terminator);
        self.remove_inst(terminator);
        self.at_end(block).located(location).jump(target, &arguments);
    }
}

/// Blocks.
impl Function {
    /// A new, empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        self.add_block_after(self.last_block)
    }

    /// A new, empty block. Only the layout places it there: no edge leads to it yet.
    pub fn add_block_after(&mut self, previous: Block) -> Block {
        self.next_block_name += 1;
        let name = self.next_block_name - 1;
        let block = self.blocks.push(BlockData { name, ..BlockData::default() });
        self.link_block(block, previous);
        block
    }

    /// Like [`Function::add_block_after`].
    ///
    /// # Panics
    /// If `next` is the entry block.
    #[track_caller]
    pub fn add_block_before(&mut self, next: Block) -> Block {
        assert!(next != self.entry(), "nothing comes before the entry block");
        self.add_block_after(self.blocks[next].previous)
    }

    fn link_block(&mut self, block: Block, previous: Block) {
        self.touch_cfg();
        let next = match previous.get() {
            Some(previous) => std::mem::replace(&mut self.blocks[previous].next, block),
            None => std::mem::replace(&mut self.first_block, block),
        };
        match next.get() {
            Some(next) => self.blocks[next].previous = block,
            None => self.last_block = block,
        }
        let data = &mut self.blocks[block];
        (data.previous, data.next) = (previous, next);
        self.live_blocks += 1;
    }

    fn unlink_block(&mut self, block: Block) {
        self.touch_cfg();
        let BlockData { previous, next, .. } = self.blocks[block];
        match previous.get() {
            Some(previous) => self.blocks[previous].next = next,
            None => self.first_block = next,
        }
        match next.get() {
            Some(next) => self.blocks[next].previous = previous,
            None => self.last_block = previous,
        }
        self.live_blocks -= 1;
    }

    /// Changes only the layout.
    pub fn move_block_after(&mut self, block: Block, previous: Block) {
        if block != previous && self.blocks[block].previous != previous {
            self.unlink_block(block);
            self.link_block(block, previous);
        }
    }

    /// Changes only the layout.
    pub fn move_block_to_end(&mut self, block: Block) {
        self.move_block_after(block, self.last_block);
    }

    /// Removes a block and its instructions. Any edges to it must go before the pass ends.
    pub fn remove_block(&mut self, block: Block) {
        while let Some(inst) = self.blocks[block].last.get() {
            self.remove_inst(inst);
        }
        self.unlink_block(block);
        self.blocks[block].removed = true;
    }

    /// Removes every block that the entry does not lead to; true if there was one.
    pub fn remove_unreachable_blocks(&mut self) -> bool {
        let reachable = self.postorder();
        if reachable.len() == self.block_count() {
            return false;
        }
        let reachable: Set<Block> = reachable.into_iter().collect();
        let doomed: Vec<Block> = self.blocks().filter(|&b| !reachable.contains(b)).collect();
        doomed.into_iter().for_each(|block| self.remove_block(block));
        true
    }

    /// Moves `first` and what follows it to a new block, leaving the old one without a terminator.
    pub fn split_block(&mut self, first: Inst) -> Block {
        let block = self.add_block_after(self.block_of(first));
        self.move_tail(Some(first), block);
        block
    }

    fn move_tail(&mut self, mut next: Option<Inst>, block: Block) {
        while let Some(inst) = next {
            next = self.next_inst(inst);
            self.move_to_end(inst, block);
        }
    }

    /// Appends to its source the target of `edge`, a jump that is the target's only way in.
    pub fn merge_along(&mut self, edge: Edge) {
        let (source, target) = (self.source(edge), self.target(edge));
        for position in 0..self.params(target).len() {
            self.replace_uses(self.params(target)[position], self.arguments(edge)[position]);
        }
        self.remove_inst(self.terminator(source));
        self.move_tail(self.first_inst(target), source);
        self.move_notes(Subject::block(target), Subject::block(source));
        self.remove_block(target);
    }

    /// Adds a parameter. Each incoming edge then needs a [`Function::push_argument`].
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        self.touch();
        let (position, name) = (self.params(block).len(), self.fresh_value_name());
        let value = self.values.push(ValueData::owned(Kind::PARAM, ty, block, position, name));
        self.blocks[block].params.push(value);
        value
    }

    /// Adds a parameter, and on each incoming edge the argument that `argument` gives for it.
    pub fn add_merged_param(
        &mut self,
        block: Block,
        ty: Type,
        mut argument: impl FnMut(&mut Self, Edge) -> Value,
    ) -> Value {
        let param = self.add_param(block, ty);
        for edge in self.incoming(block).collect::<SmallVec<[Edge; 4]>>() {
            let value = argument(self, edge);
            self.push_argument(edge, value);
        }
        param
    }

    /// Removes the parameters that `keep` rejects, and their arguments on every incoming edge.
    pub fn retain_params(&mut self, block: Block, keep: impl Fn(&Self, Value) -> bool) {
        if self.params(block).iter().all(|&param| keep(self, param)) {
            return;
        }
        let positions = 0..self.params(block).len();
        let kept: SmallVec<[usize; 8]> =
            positions.filter(|&position| keep(self, self.params(block)[position])).collect();
        let pick = |values: &[Value]| -> SmallVec<[Value; 8]> {
            kept.iter().map(|&position| values[position]).collect()
        };
        for edge in self.incoming(block).collect::<SmallVec<[Edge; 4]>>() {
            self.set_arguments(edge, &pick(self.arguments(edge)));
        }
        let params = pick(self.params(block));
        for (position, &param) in params.iter().enumerate() {
            let data = &mut self.values[param];
            data.payload =
                ValueData::owned(Kind::PARAM, data.ty, block, position, data.name()).payload;
        }
        self.blocks[block].params = params.as_slice().into();
        self.touch();
    }
}
