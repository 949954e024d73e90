//! Copying instructions and blocks, within a function or from another.

use super::function::Kind;
use super::{
    AsmRef, Block, Builder, Function, Immediate, Inst, Opcode, OperationRef, SignatureRef, Slot,
    Subject, Type, Value,
};
use crate::table::Handle;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Makes copies, remembering which value and block stands for which.
///
/// Whatever is used but not copied stays as it is, unless [`Copier::bind`] replaces it.
#[derive(Clone, Default)]
pub struct Copier<'s> {
    /// `None` when copying within one function.
    source: Option<&'s Function>,
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl<'s> Copier<'s> {
    /// Copies from `source` into another function, bringing slots and constants along.
    pub fn from_other(source: &'s Function) -> Copier<'s> {
        Copier { source: Some(source), ..Copier::default() }
    }

    /// Makes the copies use `new` where the originals use `old`.
    pub fn bind(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// What stands for `value` in the copies.
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// What stands for `block` in the copies.
    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    fn import(&mut self, func: &mut Function, value: Value) -> Value {
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let Some(source) = self.source else { return value };
        let mut data = source.values[value];
        assert!(source.is_constant(value), "v{} is used before it is copied", data.name());
        match data.kind {
            Kind::SLOT => {
                let slot = source.slots[data.handle::<Slot>()];
                data.payload[0] = func.add_slot(slot.size, slot.align).index() as u64;
            }
            Kind::LANES | Kind::RUNTIME | Kind::DATA => {
                data.payload[0] = func.add_blob(source.blob(data.handle())).index() as u64;
            }
            _ => {}
        }
        let new = func.intern(data.kind, data.ty, data.payload);
        self.bind(value, new);
        new
    }

    fn import_all(
        &mut self,
        func: &mut Function,
        values: SmallVec<[Value; 8]>,
    ) -> SmallVec<[Value; 8]> {
        values.into_iter().map(|value| self.import(func, value)).collect()
    }

    fn copy_notes(&self, func: &mut Function, from: Subject, to: Subject) {
        let notes: Vec<_> = self.source.unwrap_or(func).notes_on(from).cloned().collect();
        notes.iter().for_each(|note| func.set_note(to, &note.name, &note.text));
    }

    /// Adds a copy of `inst`, with its edges and its source location.
    pub fn copy_inst(&mut self, builder: &mut Builder, inst: Inst) -> Inst {
        let source = self.source.unwrap_or(builder);
        let mut data = source.insts[inst];
        let types: SmallVec<[Type; 2]> = source.results(inst).map(|v| source.ty(v)).collect();
        let operands = source.operands(inst).into();
        let operands = self.import_all(builder, operands);
        if let Some(source) = self.source {
            let bits = data.template.immediate;
            data.template.immediate = match data.template.opcode {
                Opcode::CALL | Opcode::VA_ARG => builder
                    .add_signature(source.signatures[SignatureRef::decode(bits)].clone())
                    .encode(),
                Opcode::ASM => builder.add_asm(source.asms[AsmRef::decode(bits)].clone()).encode(),
                Opcode::CUSTOM => {
                    let operation = &source.operations[OperationRef::decode(bits)];
                    builder.declare_operation(&operation.name, operation.effects).encode()
                }
                _ => bits,
            };
        }
        let copy = builder.inst(data.template, &operands, &types);
        (builder.insts[copy].location, builder.insts[copy].effects) = (data.location, data.effects);
        self.values.extend(data.results.handles::<Value>().zip(builder.results(copy)));
        for edge in data.edges.handles() {
            let source = self.source.unwrap_or(builder);
            let (data, arguments) = (source.edges[edge], source.arguments(edge).into());
            let arguments = self.import_all(builder, arguments);
            let edge = builder.add_edge(copy, data.key, self.block(data.target), &arguments);
            builder.edges[edge].weight = data.weight;
        }
        self.copy_notes(builder, Subject::inst(inst), Subject::inst(copy));
        copy
    }

    /// Copies `blocks`, listed with definitions before uses, to just after `place` in the layout.
    pub fn copy_blocks(&mut self, func: &mut Function, blocks: &[Block], mut place: Block) {
        for &block in blocks {
            place = func.add_block_after(place);
            self.blocks.insert(block, place);
            self.copy_notes(func, Subject::block(block), Subject::block(place));
            let source = self.source.unwrap_or(func);
            let params: SmallVec<[(Value, Type); 8]> =
                source.params(block).iter().map(|&param| (param, source.ty(param))).collect();
            for (param, ty) in params {
                let copy = func.add_param(place, ty);
                self.bind(param, copy);
            }
        }
        for &block in blocks {
            let mut builder = func.at_end(self.block(block));
            let mut next = self.source.unwrap_or(&builder).first_inst(block);
            while let Some(inst) = next {
                self.copy_inst(&mut builder, inst);
                next = self.source.unwrap_or(&builder).next_inst(inst);
            }
        }
    }
}
