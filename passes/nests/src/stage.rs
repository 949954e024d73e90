//! One part of a loop's body, run for each column of a strip.

use crate::source::{Carried, Source, is_access};
use passel_sdk::ir::{
    Access, Block, Builder, Flags, Function, Inst, IntCC, Note, Opcode, Subject, Template, Type,
    Value,
};
use passel_sdk::table::Set;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A buffer is known by a value of the source, which has its element type.
pub type Buffer = Value;

#[derive(Default)]
pub struct Stage {
    /// In the source's order.
    pub insts: Vec<Inst>,
    /// The values that go from each column to the next.
    pub carried: Vec<Carried>,
    /// The values that come from buffers.
    pub reads: BTreeMap<Value, Buffer>,
    pub saves: Vec<(Value, Buffer)>,
    /// Whether no column depends on another through memory.
    pub is_independent: bool,
}

/// Gives a buffer to each value that a later stage needs. `None` if one cannot be had there.
pub fn connect(func: &Function, source: &Source, stages: &mut [Stage]) -> Option<()> {
    let Some((stage, earlier)) = stages.split_last_mut() else { return Some(()) };
    let accesses = stage.insts.iter().filter(|&&inst| is_access(func, inst));
    let mut pending: Vec<Value> = accesses.flat_map(|&inst| func.inputs(inst)).collect();
    pending.extend(
        stage
            .carried
            .iter()
            .map(|carried| carried.next)
            .chain(stage.saves.iter().map(|save| save.0)),
    );
    let mut seen = Set::default();
    while let Some(value) = pending.pop().map(|value| source.resolve(value)) {
        let is_at_hand = source.is_recomputable(func, value)
            || stage.reads.contains_key(&value)
            || stage.carried.iter().any(|carried| carried.param == value);
        if is_at_hand || !seen.insert(value) {
            continue;
        }
        let inst = func.def_inst(value)?;
        if stage.insts.contains(&inst) {
            pending.extend_from_slice(func.operands(inst));
            continue;
        }
        let producer = earlier.iter_mut().find(|earlier| earlier.insts.contains(&inst))?;
        if !producer.saves.contains(&(value, value)) {
            producer.saves.push((value, value));
        }
        stage.reads.insert(value, value);
    }
    stage.saves.iter().all(|&(value, _)| func.ty(value) != Type::I1).then_some(())?;
    connect(func, source, earlier)
}

/// The source's values in one column and row, copied on demand.
pub struct Point<'a> {
    source: &'a Source<'a>,
    column: Value,
    row: Value,
    known: FxHashMap<Value, Value>,
    dropped_flags: Flags,
}

impl<'a> Point<'a> {
    pub fn new(source: &'a Source<'a>, column: Value, row: Value) -> Self {
        Point { source, column, row, known: FxHashMap::default(), dropped_flags: Flags::NONE }
    }

    /// One that the source may never reach.
    pub fn speculative(source: &'a Source<'a>, column: Value, row: Value) -> Self {
        Point { dropped_flags: Flags::POISONING, ..Point::new(source, column, row) }
    }

    pub fn bind(&mut self, value: Value, copy: Value) {
        self.known.insert(self.source.resolve(value), copy);
    }

    pub fn fetch(&mut self, b: &mut Builder, value: Value) -> Value {
        let (source, value) = (self.source, self.source.resolve(value));
        if let Some(&copy) = self.known.get(&value) {
            return copy;
        }
        let ty = b.ty(value);
        let copy = match (b.def_inst(value), source.walk(value)) {
            _ if source.is_invariant(b, value) => value,
            (Some(inst), _) => {
                let copy = self.copy(b, inst);
                b.result(copy)
            }
            (None, Some(walk)) => {
                let (start, step) =
                    (self.fetch(b, walk.carried.start), walk.step.emit(b, ty.as_int()));
                let row = b.resize(ty.as_int(), self.row, false);
                let moved = b.mul(row, step);
                b.advance(start, moved)
            }
            (None, None) => {
                let affine = source.outer.inductions.affine(b, value);
                affine.expect("the stages are connected").emit_at(b, ty, self.column)
            }
        };
        self.bind(value, copy);
        copy
    }

    fn copy(&mut self, b: &mut Builder, inst: Inst) -> Inst {
        let mut operands = b.operands(inst).to_vec();
        operands.iter_mut().for_each(|operand| *operand = self.fetch(b, *operand));
        let types: Vec<Type> = b.results(inst).map(|result| b.ty(result)).collect();
        let template =
            Template { flags: b.flags(inst).without(self.dropped_flags), ..b.template(inst) };
        let (copy, location) = (b.inst(template, &operands, &types), b.location(inst));
        b.set_location(copy, location);
        copy
    }
}

/// Some consecutive columns.
#[derive(Clone, Copy)]
pub struct Strip<'a> {
    pub source: &'a Source<'a>,
    pub first: Value,
    /// At least 1.
    pub length: Value,
    /// The address of each.
    pub buffers: &'a FxHashMap<Buffer, Value>,
}

/// A new block after the current one.
pub fn next_block(b: &mut Builder, like: &[Value]) -> Block {
    let current = b.block();
    let block = b.add_block_after(current);
    for &value in like {
        let ty = b.ty(value);
        b.add_param(block, ty);
    }
    block
}

/// Builds a loop that counts from 0 to `trips`, which is at least 1. `body` gets the counter and
/// the values carried, which it updates; they are left as the last iteration leaves them.
pub fn repeat(
    b: &mut Builder,
    trips: Value,
    carried: &mut [Value],
    body: impl FnOnce(&mut Builder, Value, &mut [Value]),
) -> Block {
    let starts = [&[b.offset(0)], &*carried].concat();
    let header = next_block(b, &starts);
    b.jump(header, &starts);
    b.switch_to(header);
    let counter = b.params(header)[0];
    carried.copy_from_slice(&b.params(header)[1..]);
    body(b, counter, carried);
    let next = b.binary_imm(Opcode::ADD, counter, 1);
    let (goes_on, after) = (b.icmp(IntCC::Ne, next, trips), next_block(b, &[]));
    b.branch_with(goes_on, (header, &[&[next], &*carried].concat()), (after, &[]));
    b.switch_to(after);
    header
}

impl Stage {
    /// Runs the stage on `strip` in `row`. `state` has a value for each of [`Stage::carried`].
    pub fn emit(&self, b: &mut Builder, strip: Strip, row: Value, state: &mut [Value]) {
        let accesses: Vec<Inst> =
            self.insts.iter().copied().filter(|&inst| is_access(b, inst)).collect();
        if accesses.is_empty() && self.saves.is_empty() && state.is_empty() {
            return;
        }
        // The source's own counters are kept, with their promises not to wrap.
        let outer = &strip.source.outer;
        let counters =
            outer.inductions.variables.iter().map(|variable| outer.carry(b, variable.param));
        let carried: Vec<Carried> = self.carried.iter().copied().chain(counters).collect();
        let mut start = Point::new(strip.source, strip.first, row);
        let mut values = state.to_vec();
        values.extend(carried[state.len()..].iter().map(|counter| start.fetch(b, counter.param)));
        let preheader = b.block();
        let body = repeat(b, strip.length, &mut values, |b, lane, values| {
            let mut point = Point::new(strip.source, Value::NONE, row);
            carried
                .iter()
                .zip(&*values)
                .for_each(|(carried, &value)| point.bind(carried.param, value));
            let element = |b: &mut Builder, buffer: Buffer| {
                let size = b.ty(buffer).bytes();
                let offset = b.scale(lane, size.into());
                (b.ptradd(strip.buffers[&buffer], offset), Access::aligned(size))
            };
            for (&value, &buffer) in &self.reads {
                let ((address, access), ty) = (element(b, buffer), b.ty(buffer));
                point.bind(value, b.load(ty, address, access));
            }
            for &access in &accesses {
                match b.results(access).next() {
                    Some(loaded) => _ = point.fetch(b, loaded),
                    None => _ = point.copy(b, access),
                }
            }
            for &(value, buffer) in &self.saves {
                let (value, (address, access)) = (point.fetch(b, value), element(b, buffer));
                b.store(address, value, access);
            }
            carried
                .iter()
                .zip(values)
                .for_each(|(carried, value)| *value = point.fetch(b, carried.next));
        });
        state.copy_from_slice(&values[..state.len()]);
        // A sum over a nest is now taken in another order.
        for value in state {
            b.def_inst(*value).into_iter().for_each(|inst| b.drop_flags(inst, Flags::POISONING));
        }
        self.hoist(b, body, preheader);
        if self.is_independent {
            b.set_note(Subject::block(body), Note::INDEPENDENT, "");
        }
    }

    /// Moves what is the same in every column to before the loop, which always runs.
    fn hoist(&self, func: &mut Function, body: Block, preheader: Block) {
        for inst in func.body(body).collect::<Vec<_>>() {
            let can_move =
                !is_access(func, inst) || self.is_independent && func.opcode(inst) == Opcode::LOAD;
            if can_move && func.inputs(inst).all(|value| func.def_block(value) != Some(body)) {
                func.move_before(inst, func.terminator(preheader));
            }
        }
    }
}
