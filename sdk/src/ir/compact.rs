//! Renumbering a function so that its state follows from its text alone.

use super::function::{BlockData, Kind, Span, ValueData};
use super::{Block, Edge, Function, Inst, Slot, Subject, Value};
use crate::table::{Handle, Table};
use smallvec::SmallVec;
use std::mem::take;

impl Function {
    /// Drops what was removed, and renumbers everything else in layout order. All handles change;
    /// the numbers in the printed text do not.
    ///
    /// Use lists and predecessor lists are rebuilt in that order too, so no pass can tell a
    /// compacted function from one that was printed and parsed back. The host calls this after
    /// every pass, and it does nothing if the pass did not.
    #[track_caller]
    pub fn compact(&mut self) {
        if self.compacted_version == self.version || self.first_block == Block::NONE {
            return;
        }
        let old = take(self);
        let same_cfg = old.blocks().map(Block::index).eq(0..old.blocks.len())
            && old.blocks().flat_map(|b| old.outgoing(b)).map(Edge::index).eq(0..old.edges.len());
        self.pointer = old.pointer;
        self.values = Table::with_capacity(old.values.len().min(2 * old.inst_count() + 16));
        self.insts = Table::with_capacity(old.inst_count() + 8);
        self.blocks = Table::with_capacity(old.block_count());
        self.edges = Table::with_capacity(old.edges.len().min(2 * old.block_count()));
        self.operands = Table::with_capacity(old.operands.len().min(3 * old.inst_count()));
        self.links = Table::with_capacity(old.operands.len().min(3 * old.inst_count()));
        self.interned = vec![Value::NONE; old.interned.len()].into();

        let mut renumbering = Renumbering {
            values: old.value_table(Value::NONE),
            insts: old.inst_table(Inst::NONE),
            blocks: old.block_table(Block::NONE),
            slots: Table::filled(old.slots.len(), Slot::NONE),
        };
        renumbering.slots_in_use(&old, self);
        let order = renumbering.definitions(&old, self);
        renumbering.uses(&old, self, &order);

        self.notes = old.notes.into_iter().filter_map(|note| renumbering.note(note)).collect();
        (self.symbol, self.signature, self.location) = (old.symbol, old.signature, old.location);
        (self.signatures, self.asms) = (old.signatures, old.asms);
        (self.operations, self.blobs) = (old.operations, old.blobs);
        self.version = old.version + 1;
        self.compacted_version = self.version;
        self.cfg_version = old.cfg_version + u64::from(!same_cfg);
    }
}

struct Renumbering {
    values: Table<Value, Value>,
    insts: Table<Inst, Inst>,
    blocks: Table<Block, Block>,
    slots: Table<Slot, Slot>,
}

impl Renumbering {
    fn slots_in_use(&mut self, old: &Function, new: &mut Function) {
        if old.slots.is_empty() {
            return;
        }
        let constants = old.interned.iter().filter_map(|&value| old.values.get(value));
        let used = constants.filter(|data| data.kind == Kind::SLOT && data.use_count > 0);
        let mut used: Vec<Slot> = used.map(ValueData::handle).collect();
        used.sort_unstable();
        for slot in used {
            self.slots[slot] = new.slots.push(old.slots[slot]);
        }
    }

    #[inline]
    fn define(&mut self, old: &Function, new: &mut Function, value: Value, owner: usize) -> Value {
        let data = old.values[value];
        new.next_value_name = new.next_value_name.max(data.name() + 1);
        let payload = [owner as u64, data.payload[1]];
        self.values[value] = new.values.push(ValueData::new(data.kind, data.ty, payload));
        self.values[value]
    }

    /// Returns the old instructions in order.
    fn definitions(&mut self, old: &Function, new: &mut Function) -> Vec<Inst> {
        let (mut next_block_name, mut order) = (0, Vec::with_capacity(old.inst_count()));
        for old_block in old.blocks() {
            let block = new.add_block();
            self.blocks[old_block] = block;
            let BlockData { ref params, name, .. } = old.blocks[old_block];
            next_block_name = next_block_name.max(name + 1);
            new.blocks[block].name = name;
            if !params.is_empty() {
                new.blocks[block].params = params
                    .iter()
                    .map(|&param| self.define(old, new, param, block.index()))
                    .collect();
            }
            for old_inst in old.insts(old_block) {
                let mut data = old.insts[old_inst];
                let inst = new.insts.next_key();
                data.results.start = new.values.len() as u32;
                data.edges = Span::default();
                for result in old.results(old_inst) {
                    self.define(old, new, result, inst.index());
                }
                self.insts[old_inst] = new.insts.push(data);
                new.link_inst(inst, block, Inst::NONE);
                order.push(old_inst);
            }
        }
        new.next_block_name = next_block_name;
        order
    }

    #[track_caller]
    fn uses(&mut self, old: &Function, new: &mut Function, order: &[Inst]) {
        let mut list: SmallVec<[Value; 16]> = SmallVec::new();
        for (inst, &old_inst) in (0..).map(Inst::new).zip(order) {
            self.translate(old, new, old.operands(old_inst), &mut list);
            new.insts[inst].operands = new.add_uses(inst, Edge::NONE, &list, 0);
            for old_edge in old.edges(old_inst) {
                let data = old.edges[old_edge];
                let target =
                    self.blocks[data.target].get().expect("an edge leads to a removed block");
                self.translate(old, new, old.arguments(old_edge), &mut list);
                let edge = new.add_edge(inst, data.key, target, &list);
                new.edges[edge].weight = data.weight;
            }
        }
    }

    #[inline]
    #[track_caller]
    fn translate(
        &mut self,
        old: &Function,
        new: &mut Function,
        values: &[Value],
        list: &mut SmallVec<[Value; 16]>,
    ) {
        list.clear();
        for &value in values {
            if self.values[value] == Value::NONE {
                let mut data = old.values[value];
                assert!(old.is_constant(value), "v{} was removed but is still used", data.name());
                if data.kind == Kind::SLOT {
                    data.payload[0] = self.slots[data.handle::<Slot>()].index() as u64;
                }
                self.values[value] = new.intern(data.kind, data.ty, data.payload);
            }
            list.push(self.values[value]);
        }
    }

    fn note(&self, mut note: super::Note) -> Option<super::Note> {
        if let Some(block) = note.subject.block.get() {
            note.subject = Subject::block(self.blocks[block].get()?);
        } else if let Some(inst) = note.subject.inst.get() {
            note.subject = Subject::inst(self.insts[inst].get()?);
        }
        Some(note)
    }
}
