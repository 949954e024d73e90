//! Moves invariant work out of loops, and keeps a cell of memory in a value while a loop runs.
//!
//!     before                       after
//!     loop:                        k = mul a, b
//!       k = mul a, b               x0 = load p
//!       x = load p                 loop(x):
//!       store p, x + k               branch c, loop(x + k), out
//!       branch c, loop, out        out: store p, x + k
//!
//! An instruction may be hoisted if it is harmless or certain to run, and nothing in the loop writes
//! what it reads. A cell may be promoted if nothing else in the loop touches it. No store is invented:
//! unless one is certain to run, the cell is stored afterwards only if its value has changed.

use passel_sdk::analysis::{
    Aliasing, Dominators, Frequencies, Loop, Loops, MemoryRef, is_dereferenceable,
};
use passel_sdk::ir::{Block, Effects, Flags, Function, Inst, IntCC, Opcode, Value, View};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::table::Set;
use passel_sdk::transform::SsaBuilder;

pub const PASS: Pass =
    Pass::function("licm", "Moves invariant code and memory cells out of loops", run)
        .breaks(&[Property::LCSSA]);

/// Past this many accesses in a loop, comparing them all costs more than it gains.
const MOST_ACCESSES: usize = 128;

fn run(cx: &mut Context, func: &mut Function) {
    let Some((dominators, loops)) = crate::canonical(cx, func) else { return };
    let frequencies = cx.analyses().frequencies(cx.declarations(), func);
    let aliasing = cx.analyses().aliasing(cx.declarations(), func);
    let mut cells = Vec::new();
    for this in loops.inner_first() {
        let motion = Motion::new(cx, func, &dominators, &loops, &aliasing, this);
        motion.hoist(func, &frequencies);
        if loops.is_leaf(this) {
            cells
                .extend(motion.promotable(func, &frequencies).into_iter().map(|cell| (this, cell)));
        }
    }
    // Promotion splits edges, so it waits until the analyses are no longer needed.
    for group in cells.chunk_by(|a, b| a.0 == b.0) {
        let this = group[0].0;
        let preheader = func.source(loops.entry_edge(func, this).expect("the loop is canonical"));
        let exits: Vec<Block> =
            loops.exits(func, this).into_iter().map(|edge| func.split_edge(edge)).collect();
        group.iter().for_each(|(_, cell)| promote(func, preheader, &exits, cell));
    }
}

/// A place in memory that can live in a value while a loop runs.
struct Cell {
    /// Its loads and stores, in order.
    accesses: Vec<Inst>,
    /// Whether it may be stored even if the loop would not have.
    is_writable: bool,
}

struct Motion<'a> {
    cx: &'a Context<'a>,
    loops: &'a Loops,
    aliasing: &'a Aliasing<'a>,
    this: Loop,
    /// The instructions that read or write memory; `None` if there are too many.
    accesses: Option<Vec<Inst>>,
    /// The blocks that the first iteration runs, unless a call in it does not return.
    certain: Set<Block>,
}

impl<'a> Motion<'a> {
    fn new(
        cx: &'a Context<'a>,
        func: &Function,
        dominators: &Dominators,
        loops: &'a Loops,
        aliasing: &'a Aliasing<'a>,
        this: Loop,
    ) -> Self {
        let blocks = loops.blocks(this);
        let touches =
            |&inst: &Inst| func.effects(inst).intersects(Effects::READS | Effects::WRITES);
        let accesses: Vec<Inst> = blocks
            .iter()
            .flat_map(|&b| func.insts(b))
            .filter(touches)
            .take(MOST_ACCESSES + 1)
            .collect();
        let latch = loops.back_edge(func, this).map_or(blocks[0], |edge| func.source(edge));
        let mut certain = Set::default();
        for &block in blocks.iter().take_while(|&&block| loops.of(block) == Some(this)) {
            if dominators.dominates(block, latch) {
                certain.insert(block);
            }
            let may_stop =
                func.body(block).any(|inst| func.effects(inst).contains(Effects::ORDERED));
            if may_stop || func.successors(block).any(|next| !loops.contains(this, next)) {
                break;
            }
        }
        Motion {
            cx,
            loops,
            aliasing,
            this,
            accesses: (accesses.len() <= MOST_ACCESSES).then_some(accesses),
            certain,
        }
    }

    fn hoist(&self, func: &mut Function, frequencies: &Frequencies) {
        let Some(preheader) = self.loops.preheader(func, self.this) else { return };
        let place = func.terminator(preheader);
        for &block in self.loops.blocks(self.this) {
            // What runs rarely is not worth a register for the whole loop.
            let is_rare = frequencies.block(block)
                < frequencies
                    .block(preheader)
                    .max(frequencies.block(self.loops.header(self.this)) / 16.0);
            if self.loops.of(block) != Some(self.this) || is_rare {
                continue;
            }
            let (mut is_certain, mut next) = (self.certain.contains(block), func.first_inst(block));
            while let Some(inst) = next {
                next = func.next_inst(inst);
                is_certain &= !func.effects(inst).contains(Effects::ORDERED);
                if self.can_hoist(func, inst, is_certain) {
                    func.move_before(inst, place);
                    func.drop_flags(inst, Flags::POISONING.when(!is_certain));
                }
            }
        }
    }

    fn can_hoist(&self, func: &Function, inst: Inst, is_certain: bool) -> bool {
        if func.has_side_effects(inst)
            || !func.operands(inst).iter().all(|&v| self.loops.is_invariant(func, self.this, v))
        {
            return false;
        } else if !func.effects(inst).contains(Effects::READS) {
            return is_certain || func.can_speculate(inst);
        }
        let Some(memory) = MemoryRef::read_by(func, inst) else {
            let writes = |&inst: &Inst| func.effects(inst).contains(Effects::WRITES);
            return is_certain
                && self.accesses.as_ref().is_some_and(|accesses| !accesses.iter().any(writes));
        };
        let is_safe = is_certain
            || is_dereferenceable(self.cx.declarations(), func, memory.address, memory.size);
        let unwritten = |accesses: &Vec<Inst>| {
            !accesses.iter().any(|&other| self.conflicts(func, other, memory, Effects::WRITES))
        };
        is_safe
            && (self.aliasing.is_constant(func, memory)
                || self.accesses.as_ref().is_some_and(unwritten))
    }

    /// Whether `inst` may do one of `effects` to `memory` in some iteration.
    fn conflicts(&self, func: &Function, inst: Inst, memory: MemoryRef, effects: Effects) -> bool {
        let sides = [
            (Effects::READS, MemoryRef::read_by as fn(&Function, Inst) -> _),
            (Effects::WRITES, MemoryRef::written_by),
        ];
        sides.into_iter().filter(|&(side, _)| (func.effects(inst) & effects).contains(side)).any(
            |(_, touched)| {
                let touched = touched(func, inst);
                let overlaps = |touched| {
                    self.aliasing.may_overlap_in(func, self.loops, self.this, touched, memory)
                };
                let is_opaque = touched.is_none() || func.effects(inst) == Effects::ANY;
                touched.is_some_and(overlaps)
                    || is_opaque && !self.aliasing.is_private(func, memory)
            },
        )
    }

    /// Whether `memory` can be read before the loop, because the code just there touches it.
    fn is_touched_before(&self, func: &Function, memory: MemoryRef) -> bool {
        const WINDOW: usize = 32;
        let before = |&block: &Block| func.only_incoming(block).map(|edge| func.source(edge));
        let blocks = std::iter::successors(self.loops.preheader(func, self.this), before);
        let insts = blocks.flat_map(|block| func.insts_backward(block)).take(WINDOW);
        let mut insts = insts.take_while(|&inst| !func.effects(inst).contains(Effects::ORDERED));
        insts.any(|inst| {
            let touched = MemoryRef::read_by(func, inst).or(MemoryRef::written_by(func, inst));
            matches!(func.opcode(inst), Opcode::LOAD | Opcode::STORE)
                && touched.is_some_and(|other| {
                    (other.address, other.size) == (memory.address, memory.size)
                })
        })
    }

    fn promotable(&self, func: &Function, frequencies: &Frequencies) -> Vec<Cell> {
        let accesses = self
            .accesses
            .iter()
            .flatten()
            .copied()
            .filter(|&inst| self.loops.contains(self.this, func.block_of(inst)));
        let accesses: Vec<Inst> = accesses.collect();
        let (mut cells, mut tried) = (Vec::new(), Vec::new());
        let may_stop = accesses.iter().any(|&inst| func.effects(inst).contains(Effects::ORDERED));
        let is_certain = |&inst: &Inst| !may_stop && self.certain.contains(func.block_of(inst));
        for &inst in &accesses {
            let View::Store(store) = func.view(inst) else { continue };
            let memory = MemoryRef::written_by(func, inst).expect("it is a store");
            if !self.loops.is_invariant(func, self.this, store.address)
                || tried.contains(&store.address)
            {
                continue;
            }
            tried.push(store.address);
            let is_cell = |&other: &Inst| {
                let (address, value): (Value, Value) = match func.view(other) {
                    View::Load(load) => (load.address, func.result(other)),
                    View::Store(store) => (store.address, store.value),
                    _ => return false,
                };
                address == store.address
                    && func.ty(value) == func.ty(store.value)
                    && func.access(other).is_plain()
            };
            let (own, others): (Vec<Inst>, Vec<Inst>) = accesses.iter().copied().partition(is_cell);
            let is_store = |inst: &&Inst| func.opcode(**inst) == Opcode::STORE;
            let exists =
                is_dereferenceable(self.cx.declarations(), func, memory.address, memory.size);
            let is_writable = exists && self.aliasing.is_private(func, memory)
                || own.iter().filter(is_store).any(is_certain);
            // A counter that often moves, as of the elements that a filter has kept.
            let is_counter = || {
                let (ty, header) = (func.ty(store.value), self.loops.header(self.this));
                (ty.is_int() || ty.is_pointer())
                    && !ty.is_vector()
                    && !may_stop
                    && !own.iter().all(|inst| is_store(&inst))
                    && frequencies.block(func.block_of(inst)) > frequencies.block(header) / 8.0
                    && (exists
                        || own.iter().any(is_certain)
                        || self.is_touched_before(func, memory))
            };
            if !own.contains(&inst) || !is_writable && !is_counter() {
                continue;
            }
            let tag = own.iter().fold(memory.tag, |tag, &other| tag.merge(func.access(other).tag));
            if !others.iter().any(|&other| {
                self.conflicts(func, other, MemoryRef { tag, ..memory }, Effects::ANY)
            }) {
                cells.push(Cell { accesses: own, is_writable });
            }
        }
        cells
    }
}

fn promote(func: &mut Function, preheader: Block, exits: &[Block], cell: &Cell) {
    let accesses = &cell.accesses;
    let store = accesses
        .iter()
        .copied()
        .find(|&inst| func.opcode(inst) == Opcode::STORE)
        .expect("a cell is stored to");
    let (address, ty) = (func.operands(store)[0], func.ty(func.operands(store)[1]));
    let access =
        accesses.iter().fold(func.access(store), |access, &inst| access.merge(func.access(inst)));
    let mut ssa = SsaBuilder::new(ty);
    let initial = func.at_end(preheader).load(ty, address, access);
    ssa.define(preheader, initial);
    for &inst in accesses {
        if let View::Store(store) = func.view(inst) {
            ssa.define(func.block_of(inst), store.value);
        }
    }
    // A stored value may itself be one of the loads, so none is replaced until all are resolved.
    let mut replacements: Vec<(Inst, Value)> = Vec::new();
    for group in
        accesses.chunk_by(|&a, &b| func.block_of(a) == func.block_of(b)).collect::<Vec<_>>()
    {
        let mut current = None;
        for &inst in group {
            match func.view(inst) {
                View::Store(store) => current = Some(store.value),
                _ => replacements.push((
                    inst,
                    *current.get_or_insert_with(|| ssa.value_at_start(func, func.block_of(inst))),
                )),
            }
        }
    }
    let store_at = |&exit: &Block| {
        let value = ssa.value_at_start(func, exit);
        func.at_end(exit).store(address, value, access)
    };
    let stores: Vec<Inst> = exits.iter().map(store_at).collect();
    for &(load, value) in replacements.iter().rev() {
        func.replace_uses(func.result(load), value);
    }
    accesses.iter().for_each(|&inst| func.remove_inst(inst));
    ssa.finish(func);
    for store in stores.into_iter().filter(|_| !cell.is_writable) {
        skip_if_unchanged(func, store, initial);
    }
}

fn skip_if_unchanged(func: &mut Function, store: Inst, initial: Value) {
    let (test, value) = (func.block_of(store), func.operands(store)[1]);
    let after = func.split_block(func.next_inst(store).expect("a terminator follows"));
    let storing = func.split_block(store);
    func.at_end(storing).jump(after, &[]);
    let mut b = func.at_end(test);
    let has_changed = b.icmp(IntCC::Ne, value, initial);
    b.branch(has_changed, storing, after);
}
