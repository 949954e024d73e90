//! Finds the value that a load would read.
//!
//! Each point has a *state*: the write or the join that memory last went through. A value that
//! was seen in one state still holds in another if walking back between them passes no clobber.

use passel_sdk::analysis::{Aliasing, Dominators, MemoryRef, decompose};
use passel_sdk::ir::{Block, Edge, Effects, Function, Inst, Opcode, Type, Value, View};
use passel_sdk::plugin::Context;
use passel_sdk::table::Table;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many writes and joins one question may walk past.
const PATIENCE: usize = 96;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Entry,
    After(Inst),
    Join(Block),
}

/// A value that memory was seen to hold.
#[derive(Clone, Copy)]
struct Sighting {
    value: Value,
    /// The load or store that showed it, if one did.
    access: Option<Inst>,
    block: Block,
    state: State,
}

pub struct Memory<'a> {
    aliasing: Aliasing<'a>,
    dominators: &'a Dominators,
    partial: bool,
    /// The state before each write.
    before: Table<Inst, State>,
    at_start: Table<Block, State>,
    at_end: Table<Block, State>,
    current: State,
    /// Whether the current block has so far run nothing that might not return.
    is_certain: bool,
    sightings: FxHashMap<(Value, i64), SmallVec<[Sighting; 2]>>,
    calls: Vec<(Inst, State)>,
}

impl<'a> Memory<'a> {
    pub fn new(
        cx: &Context<'a>,
        func: &Function,
        dominators: &'a Dominators,
        partial: bool,
    ) -> Memory<'a> {
        let mut before = func.inst_table(State::Entry);
        let (mut at_start, mut at_end) =
            (func.block_table(State::Entry), func.block_table(State::Entry));
        for &block in dominators.reverse_postorder() {
            let seen =
                |source| (dominators.rank(source) < dominators.rank(block)).then(|| at_end[source]);
            let mut arriving = func.predecessors(block).map(seen);
            let first = arriving.next().unwrap_or(Some(State::Entry));
            let mut state = first
                .filter(|_| arriving.all(|other| other == first))
                .unwrap_or(State::Join(block));
            at_start[block] = state;
            for inst in
                func.insts(block).filter(|&inst| func.effects(inst).contains(Effects::WRITES))
            {
                before[inst] = std::mem::replace(&mut state, State::After(inst));
            }
            at_end[block] = state;
        }
        Memory {
            aliasing: cx.analyses().aliasing(cx.declarations(), func),
            dominators,
            partial,
            before,
            at_start,
            at_end,
            current: State::Entry,
            is_certain: true,
            sightings: FxHashMap::default(),
            calls: Vec::new(),
        }
    }

    pub fn enter(&mut self, block: Block) {
        (self.current, self.is_certain) = (self.at_start[block], true);
    }

    /// Records `inst`, which touches memory, and removes it if it is redundant.
    pub fn visit(&mut self, func: &mut Function, inst: Inst) {
        let (block, effects) = (func.block_of(inst), func.effects(inst));
        match func.view(inst) {
            View::Load(load) if load.access.is_plain() => self.load(func, inst),
            View::Store(store) if store.access.is_plain() => {
                let memory = MemoryRef::written_by(func, inst).expect("it is a store");
                let known = self.find(func, memory, func.ty(store.value), block, self.current);
                // The store may give the bytes another type, unless it was this type that read them.
                let same_tag = |seen: Sighting| {
                    seen.access.is_some_and(|other| func.access(other).tag == store.access.tag)
                };
                if known.is_some_and(|seen| seen.value == store.value && same_tag(seen)) {
                    func.remove_inst(inst);
                }
                self.record(
                    func,
                    store.address,
                    Sighting {
                        value: store.value,
                        access: Some(inst),
                        block,
                        state: State::After(inst),
                    },
                );
            }
            View::Call(_) if !func.has_side_effects(inst) => self.pure_call(func, inst),
            _ => {}
        }
        self.is_certain &= !effects.contains(Effects::ORDERED);
        if effects.contains(Effects::WRITES) {
            self.current = State::After(inst);
        }
    }

    fn record(&mut self, func: &Function, address: Value, sighting: Sighting) {
        self.sightings.entry(decompose(func, address)).or_default().push(sighting);
    }

    fn load(&mut self, func: &mut Function, inst: Inst) {
        let (block, result) = (func.block_of(inst), func.result(inst));
        let (ty, memory) = (func.ty(result), MemoryRef::read_by(func, inst).expect("it is a load"));
        if let Some(seen) = self.find(func, memory, ty, block, self.current) {
            let value = convert(func, inst, seen.value, ty);
            return func.replace_inst(inst, value);
        }
        let merged =
            self.filled(func, inst, memory).or_else(|| self.merge_at_join(func, inst, memory));
        let access = merged.is_none().then_some(inst);
        merged.inspect(|&value| func.replace_inst(inst, value));
        self.record(
            func,
            memory.address,
            Sighting { value: merged.unwrap_or(result), access, block, state: self.current },
        );
    }

    /// The latest sighting that dominates `block` and still holds in `state`.
    fn find(
        &self,
        func: &Function,
        memory: MemoryRef,
        ty: Type,
        block: Block,
        state: State,
    ) -> Option<Sighting> {
        let sightings = self.sightings.get(&decompose(func, memory.address))?;
        let mut usable =
            sightings.iter().rev().take(16).filter(|seen| converts(func.ty(seen.value), ty));
        let seen = *usable.find(|seen| self.dominators.dominates(seen.block, block))?;
        self.is_unchanged(func, memory, state, seen.state).then_some(seen)
    }

    /// Whether every path back from `from` reaches `to` without a write to `memory`.
    fn is_unchanged(&self, func: &Function, memory: MemoryRef, from: State, to: State) -> bool {
        let mut pending: SmallVec<[State; 8]> = SmallVec::from_slice(&[from]);
        let mut passed: SmallVec<[State; 16]> = SmallVec::new();
        while let Some(state) = pending.pop() {
            if state == to || passed.contains(&state) {
                continue;
            }
            passed.push(state);
            match state {
                _ if passed.len() + pending.len() > PATIENCE => return false,
                State::After(write)
                    if func.is_removed(write) || !self.aliasing.may_write(func, write, memory) =>
                {
                    pending.push(self.before[write]);
                }
                State::Join(block) if func.incoming_count(block) <= PATIENCE => {
                    let sources = func
                        .predecessors(block)
                        .filter(|&source| self.dominators.is_reachable(source));
                    pending.extend(sources.map(|source| self.at_end[source]));
                }
                _ => return false,
            }
        }
        true
    }

    /// The value of a load from within a nearby `memset` of a constant.
    fn filled(&self, func: &mut Function, load: Inst, memory: MemoryRef) -> Option<Value> {
        let states = std::iter::successors(Some(self.current), |state| match *state {
            State::After(write) => Some(self.before[write]),
            _ => None,
        });
        let mut writes = states.take(8).filter_map(|state| match state {
            State::After(write) if !func.is_removed(write) => Some(write),
            _ => None,
        });
        writes.clone().find(|&write| func.opcode(write) == Opcode::MEMSET)?;
        let write = writes.find(|&write| self.aliasing.may_write(func, write, memory))?;
        let View::Memset(fill) = func.view(write) else { return None };
        let ((base, start), (load_base, offset)) =
            (decompose(func, fill.destination), decompose(func, memory.address));
        let end =
            u128::from(u64::try_from(offset.checked_sub(start)?).ok()?) + u128::from(memory.size);
        let byte = func.const_bits(fill.byte).filter(|_| fill.access.is_plain())? as u8;
        (base == load_base && end <= func.const_bits(fill.size)?)
            .then(|| func.constant(func.ty(func.result(load)), u128::from_le_bytes([byte; 16])))
    }

    /// Replaces a load near the top of a join by a parameter, if its predecessors know the value.
    fn merge_at_join(
        &mut self,
        func: &mut Function,
        load: Inst,
        memory: MemoryRef,
    ) -> Option<Value> {
        let (block, ty) = (func.block_of(load), func.ty(func.result(load)));
        let (base, offset) = decompose(func, memory.address);
        let is_local = func.def_inst(base).is_some_and(|inst| func.block_of(inst) == block);
        let is_header = func
            .predecessors(block)
            .take(9)
            .any(|source| self.dominators.rank(source) >= self.dominators.rank(block));
        if !(2..=8).contains(&func.incoming_count(block)) || is_local || is_header {
            return None;
        }
        let mut values: SmallVec<[(Edge, Option<Value>); 4]> = SmallVec::new();
        for edge in func.incoming(block) {
            let (source, arriving) = (func.source(edge), func.across(edge, base));
            // Asking about the address that arrives would need an instruction to compute it.
            let address = if arriving == base {
                memory.address
            } else {
                Some(arriving).filter(|_| offset == 0)?
            };
            let seen =
                self.find(func, MemoryRef { address, ..memory }, ty, source, self.at_end[source]);
            values.push((edge, seen.map(|seen| seen.value).filter(|&value| func.ty(value) == ty)));
        }
        let mut missing = values.iter().filter(|(_, value)| value.is_none()).map(|&(edge, _)| edge);
        let can_add =
            |edge| self.partial && self.is_certain && func.outgoing(func.source(edge)).len() == 1;
        if !missing.next().is_none_or(can_add)
            || missing.next().is_some()
            || !self.is_unchanged(func, memory, self.current, self.at_start[block])
        {
            return None;
        }
        let (access, location) = (func.access(load), func.location(load));
        Some(func.add_merged_param(block, ty, |func, edge| {
            values
                .iter()
                .find(|&&(known, _)| known == edge)
                .and_then(|&(_, value)| value)
                .unwrap_or_else(|| {
                    let (source, base) = (func.source(edge), func.across(edge, base));
                    let mut b = func.at_end(source);
                    let address = b.located(location).ptradd_imm(base, offset);
                    b.load(ty, address, access)
                })
        }))
    }

    fn pure_call(&mut self, func: &mut Function, call: Inst) {
        let same = |&&(earlier, state): &&(Inst, State)| {
            state == self.current
                && func.template(earlier) == func.template(call)
                && func.operands(earlier) == func.operands(call)
                && self.dominators.dominates(func.block_of(earlier), func.block_of(call))
        };
        match self.calls.iter().rev().take(8).find(same) {
            Some(&(earlier, _)) => super::merge(func, earlier, call),
            None => self.calls.push((call, self.current)),
        }
    }
}

/// Whether a `to` can be read from the start of a `from` without going through memory.
fn converts(from: Type, to: Type) -> bool {
    let is_plain = |ty: Type| !ty.is_mask() && !ty.is_scalable() && ty.lane() != Type::F80;
    let is_scalar_int = |ty: Type| ty.is_int() && !ty.is_vector();
    from == to
        || is_plain(from)
            && is_plain(to)
            && (from.bits() == to.bits()
                || is_scalar_int(from) && is_scalar_int(to) && from.bits() > to.bits())
}

fn convert(func: &mut Function, at: Inst, value: Value, ty: Type) -> Value {
    let mut b = func.before(at);
    if b.ty(value).bits() == ty.bits() { b.reinterpret(ty, value) } else { b.trunc(ty, value) }
}
