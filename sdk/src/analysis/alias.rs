//! Whether two memory accesses can touch the same bytes.
//!
//! The evidence, in order: constant offsets from one pointer; distinct objects; slots whose address
//! never escapes; `restrict`, on the function's own parameters and from inlined calls; and types.

use super::{Loop, Loops};
use crate::ir::{
    AliasTag, Attributes, Block, Declarations, Effects, Function, Inst, Linkage, Opcode,
    ParamFlags, Slot, Symbol, SymbolKind, Value, ValueDef, View,
};
use crate::table::Table;
use abi_stable::StableAbi;
use abi_stable::std_types::{RArc, RVec};
use smallvec::SmallVec;

/// Some bytes of memory.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
pub struct MemoryRef {
    /// A pointer to the first byte.
    pub address: Value,
    /// [`MemoryRef::UNBOUNDED`] for any bytes of the object, before or after `address`.
    pub size: u64,
    /// What the source language promises about the access.
    pub tag: AliasTag,
}

impl MemoryRef {
    /// The size of an access whose extent is not known.
    pub const UNBOUNDED: u64 = u64::MAX;

    /// What `inst` reads, if its operands say so. `None` for a call, and for no read.
    pub fn read_by(func: &Function, inst: Inst) -> Option<MemoryRef> {
        let bytes = || Self::size_of(func, func.result(inst));
        let (address, size) = match func.view(inst) {
            View::Load(load) | View::SpeculativeLoad(load) => (load.address, bytes()),
            View::MaskedLoad(load) | View::ExpandLoad(load) => (load.address, bytes()),
            View::FirstFaultingLoad(load) => (load.address, bytes()),
            View::Gather(gather) => (gather.base, Self::UNBOUNDED),
            View::Memcpy(copy) | View::Memmove(copy) => {
                (copy.source, Self::counted(func, copy.size))
            }
            _ => return None,
        };
        Some(MemoryRef { address, size, tag: func.access(inst).tag })
    }

    /// What `inst` writes, if its operands say so. `None` for a call, and for no write.
    pub fn written_by(func: &Function, inst: Inst) -> Option<MemoryRef> {
        let (address, size) = match func.view(inst) {
            View::Store(store) => (store.address, Self::size_of(func, store.value)),
            View::MaskedStore(store) | View::CompressStore(store) => {
                (store.address, Self::size_of(func, store.value))
            }
            View::Scatter(scatter) => (scatter.base, Self::UNBOUNDED),
            View::Memcpy(copy) | View::Memmove(copy) => {
                (copy.destination, Self::counted(func, copy.size))
            }
            View::Memset(fill) => (fill.destination, Self::counted(func, fill.size)),
            _ => return None,
        };
        Some(MemoryRef { address, size, tag: func.access(inst).tag })
    }

    /// The same access in any iteration of a loop that moves its address.
    pub fn unbounded(self) -> MemoryRef {
        MemoryRef { size: Self::UNBOUNDED, ..self }
    }

    fn size_of(func: &Function, value: Value) -> u64 {
        let ty = func.ty(value);
        if ty.is_scalable() { Self::UNBOUNDED } else { ty.bytes().into() }
    }

    fn counted(func: &Function, size: Value) -> u64 {
        func.const_bits(size).map_or(Self::UNBOUNDED, |size| size as u64)
    }
}

/// How two [`MemoryRef`]s relate.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
pub enum Alias {
    /// They share no byte, or neither is written.
    No,
    /// Nothing rules out an overlap. This is always a correct answer.
    May,
    /// They have the same address and size.
    Must,
}

/// A pointer as another, plus a constant.
#[inline]
pub fn decompose(func: &Function, mut address: Value) -> (Value, i64) {
    let mut offset = 0i64;
    // Unreachable code may define a value by itself.
    for _ in 0..16 {
        let View::PtrAdd(add) = func.view_of(address) else { break };
        let Some(step) = func.const_int(add.offset) else { break };
        (address, offset) = (add.base, offset.wrapping_add(step));
    }
    (address, offset)
}

/// What a pointer is derived from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Root {
    /// A stack slot of this function.
    Slot(Slot),
    /// A global object or function.
    Symbol(Symbol),
    /// A parameter of the function, by position.
    Param(usize),
    /// A pointer that was loaded, returned by a call or made from an integer.
    Opaque(Value),
    /// More than one of these.
    Unknown,
}

/// Follows `address` back through offsets, selects and block parameters.
pub fn root_of(func: &Function, address: Value) -> Root {
    const PATIENCE: usize = 48;
    let mut pending: SmallVec<[Value; 8]> = SmallVec::from_slice(&[address]);
    let mut merges: SmallVec<[Value; 8]> = SmallVec::new();
    let mut found = None;
    for _ in 0..PATIENCE {
        let Some(value) = pending.pop() else { return found.unwrap_or(Root::Unknown) };
        let root = match (func.def(value), func.view_of(value)) {
            (_, View::PtrAdd(add)) => {
                pending.push(add.base);
                continue;
            }
            (_, View::IndexUpdate(update)) => {
                pending.push(update.index);
                continue;
            }
            (_, View::Select(select)) => {
                pending.extend([select.if_true, select.if_false]);
                continue;
            }
            (ValueDef::Param(block, position), _) if block == func.entry() => Root::Param(position),
            (ValueDef::Param(block, _), _) => {
                if func.incoming_count(block) > PATIENCE {
                    return Root::Unknown;
                } else if !merges.contains(&value) {
                    merges.push(value);
                    pending.extend(func.incoming_values(value).map(|(_, value)| value));
                }
                continue;
            }
            (ValueDef::Slot(slot), _) => Root::Slot(slot),
            (ValueDef::Symbol(symbol), _) => Root::Symbol(symbol),
            (ValueDef::Undef | ValueDef::Bits(0), _) if value != address => continue,
            _ => Root::Opaque(value),
        };
        if *found.get_or_insert(root) != root {
            break;
        }
    }
    Root::Unknown
}

/// Whether `size` bytes at `address` can be read anywhere in the function.
pub fn is_dereferenceable(
    declarations: &Declarations,
    func: &Function,
    address: Value,
    size: u64,
) -> bool {
    let (base, offset) = decompose(func, address);
    let extent = match func.def(base) {
        ValueDef::Slot(slot) => func.slots()[slot].size,
        ValueDef::Data(bytes, _) => func.blob(bytes).len() as u64,
        ValueDef::Symbol(symbol) if declarations[symbol].linkage != Linkage::Weak => {
            declarations[symbol].size
        }
        _ => return false,
    };
    u64::try_from(offset).is_ok_and(|offset| offset.saturating_add(size) <= extent)
}

/// What takes a walk of the whole function to learn.
#[repr(C)]
#[derive(Clone, StableAbi)]
pub struct AliasFacts {
    escaped_slots: Table<Slot, bool>,
    /// For each parameter: whether it is restricted, and whether it escapes.
    params: RVec<[bool; 2]>,
    /// Sorted by number.
    scopes: RVec<Scope>,
}

/// One `restrict_scope` instruction.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
struct Scope {
    number: u32,
    block: Block,
    runs_once: bool,
}

impl AliasFacts {
    pub(super) fn compute(func: &Function, loops: impl Fn() -> RArc<Loops>) -> AliasFacts {
        let mut escaped_slots = Table::filled(func.slots().len(), false);
        if !func.slots().is_empty() {
            for value in func.constants() {
                if let ValueDef::Slot(slot) = func.def(value) {
                    escaped_slots[slot] = escapes(func, value);
                }
            }
        }
        let params =
            func.signature.params.iter().zip(func.params(func.entry())).map(|(param, &value)| {
                let own = param.flags.intersects(ParamFlags::RESTRICT | ParamFlags::RESULT)
                    || param.aggregate.is_some();
                [own, own && escapes(func, value)]
            });
        let mut scopes = Vec::new();
        for inst in func.all_insts().filter(|&inst| func.opcode(inst) == Opcode::RESTRICT_SCOPE) {
            let (block, loops) = (func.block_of(inst), loops());
            let runs_once = loops.is_reducible() && loops.of(block).is_none();
            scopes.push(Scope { number: func.template(inst).immediate, block, runs_once });
        }
        scopes.sort_by_key(|scope| scope.number);
        AliasFacts { escaped_slots, params: params.collect(), scopes: scopes.into() }
    }

    /// Whether nothing but pointers visibly derived from `root` can reach what it points to.
    pub fn is_private(&self, root: Root) -> bool {
        match root {
            Root::Slot(slot) => self.escaped_slots.get(slot) == Some(&false),
            Root::Param(position) => self.params.get(position) == Some(&[true, false]),
            _ => false,
        }
    }

    fn is_restricted(&self, position: usize) -> bool {
        self.params.get(position).is_some_and(|param| param[0])
    }

    fn scope(&self, number: u16) -> &[Scope] {
        let from = |number: u32| self.scopes.partition_point(|scope| scope.number < number);
        &self.scopes[from(number.into())..from(u32::from(number) + 1)]
    }
}

/// Whether a pointer derived from `pointer` is stored, passed on or turned into an integer.
pub fn escapes(func: &Function, pointer: Value) -> bool {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending: SmallVec<[Value; 8]> = SmallVec::from_slice(&[pointer]);
    while let Some(value) = pending.pop() {
        for place in func.uses(value) {
            let user = func.user(place);
            let derived = match (func.receiver(place), func.view(user)) {
                (Some((_, param)), _) => param,
                (_, View::PtrAdd(_) | View::Select(_) | View::IndexUpdate(_)) => func.result(user),
                (_, View::Store(store)) if store.value != value => continue,
                (_, View::MaskedStore(store) | View::CompressStore(store))
                    if store.value != value =>
                {
                    continue;
                }
                (
                    _,
                    View::Icmp(_)
                    | View::Memset(_)
                    | View::Prefetch(_)
                    | View::Scatter(_)
                    | View::Return(_),
                ) => continue,
                (_, View::MaskedLoad(load) | View::ExpandLoad(load)) if load.fallback == value => {
                    return true;
                }
                _ if MemoryRef::read_by(func, user).is_some() => continue,
                _ => return true,
            };
            if seen.insert(derived) {
                pending.push(derived);
            }
        }
    }
    false
}

/// A question for an alias analysis.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct AliasQuery<'a> {
    /// The module's symbols, for their sizes and attributes.
    pub declarations: &'a Declarations,
    /// The function that both accesses are in.
    pub func: &'a Function,
    /// Which of its slots and parameters escape.
    pub facts: &'a AliasFacts,
    /// One access. The answer must not depend on the order of the two.
    pub a: MemoryRef,
    /// The other access.
    pub b: MemoryRef,
    /// Whether both accesses belong to one run of their `restrict` scope, if they share one.
    pub same_scope_run: bool,
}

/// The standard alias analysis, which a replacement can fall back on.
pub fn default_alias(query: &AliasQuery<'_>) -> Alias {
    let AliasQuery { func, a, b, .. } = *query;
    let ((base_a, offset_a), (base_b, offset_b)) =
        (decompose(func, a.address), decompose(func, b.address));
    let bounded = a.size != MemoryRef::UNBOUNDED && b.size != MemoryRef::UNBOUNDED;
    if base_a == base_b && bounded {
        // Types are not consulted here, so punning through one pointer does what it says.
        let distance = i128::from(offset_b) - i128::from(offset_a);
        return if distance == 0 && a.size == b.size {
            Alias::Must
        } else if distance >= a.size.into() || -distance >= b.size.into() {
            Alias::No
        } else {
            Alias::May
        };
    }
    let differ = |a: u16, b: u16| a != b && a != 0 && b != 0;
    let by_type = differ(a.tag.class, b.tag.class) || differ(a.tag.field, b.tag.field);
    let by_scope = query.same_scope_run && a.tag.base != b.tag.base;
    if by_type || by_scope {
        return Alias::No;
    }
    let (root_a, root_b) = (root_of(func, base_a), root_of(func, base_b));
    let distinct =
        root_a != root_b && (query.excludes(root_a, root_b) || query.excludes(root_b, root_a));
    if distinct || query.is_larger_than(a, root_b) || query.is_larger_than(b, root_a) {
        Alias::No
    } else {
        Alias::May
    }
}

impl AliasQuery<'_> {
    fn is_object(&self, symbol: Symbol) -> bool {
        let data = &self.declarations[symbol];
        data.kind == SymbolKind::Data && data.linkage != Linkage::Weak
    }

    fn is_fresh(&self, value: Value) -> bool {
        let Some(inst) = self.func.def_inst(value) else { return false };
        let is_malloc = |callee| self.declarations[callee].has(Attributes::MALLOC);
        self.func.opcode(inst) == Opcode::ALLOCA || self.func.callee(inst).is_some_and(is_malloc)
    }

    /// Whether `a` is an object that a pointer with the different root `b` cannot reach.
    fn excludes(&self, a: Root, b: Root) -> bool {
        match (a, b) {
            (_, Root::Unknown) => false,
            (Root::Slot(_), Root::Slot(_) | Root::Symbol(_) | Root::Param(_)) => true,
            (Root::Symbol(a), Root::Symbol(b)) => self.is_object(a) && self.is_object(b),
            (Root::Param(position), Root::Param(_) | Root::Symbol(_)) => {
                self.facts.is_restricted(position)
            }
            (Root::Opaque(a), Root::Opaque(b)) => self.is_fresh(a) && self.is_fresh(b),
            (Root::Opaque(value), _) => self.is_fresh(value),
            _ => self.facts.is_private(a),
        }
    }

    fn is_larger_than(&self, memory: MemoryRef, root: Root) -> bool {
        let Root::Slot(slot) = root else { return false };
        // A vector load may be speculative, and so overhang its object.
        memory.size <= 8 && memory.size > self.func.slots()[slot].size
    }
}

/// Answers questions about one function's memory accesses.
#[derive(Clone)]
pub struct Aliasing<'d> {
    pub(super) declarations: &'d Declarations,
    pub(super) facts: RArc<AliasFacts>,
    pub(super) provider: extern "C" fn(&AliasQuery<'_>) -> Alias,
}

impl Aliasing<'_> {
    /// Each SSA value is taken to have one value in both accesses. For accesses in different
    /// iterations of a loop, use [`Aliasing::may_overlap_in`].
    pub fn alias(&self, func: &Function, a: MemoryRef, b: MemoryRef) -> Alias {
        self.ask(func, a, b, |scopes| matches!(scopes, [scope] if scope.runs_once))
    }

    /// Whether two accesses of a loop can conflict in any two iterations of one run of it.
    pub fn may_overlap_in(
        &self,
        func: &Function,
        loops: &Loops,
        this: Loop,
        a: MemoryRef,
        b: MemoryRef,
    ) -> bool {
        let fixed = |memory: MemoryRef| {
            let base = decompose(func, memory.address).0;
            if loops.is_invariant(func, this, base) { memory } else { memory.unbounded() }
        };
        let outside = |scopes: &[Scope]| {
            !scopes.is_empty() && scopes.iter().all(|s| !loops.contains(this, s.block))
        };
        self.ask(func, fixed(a), fixed(b), outside) != Alias::No
    }

    fn ask(
        &self,
        func: &Function,
        a: MemoryRef,
        b: MemoryRef,
        one_run: impl Fn(&[Scope]) -> bool,
    ) -> Alias {
        let (scope, facts) = (a.tag.scope, &*self.facts);
        let same_scope_run = scope != 0 && scope == b.tag.scope && one_run(facts.scope(scope));
        (self.provider)(&AliasQuery {
            declarations: self.declarations,
            func,
            facts,
            a,
            b,
            same_scope_run,
        })
    }

    /// Whether no call can read or write `memory`.
    pub fn is_private(&self, func: &Function, memory: MemoryRef) -> bool {
        self.facts.is_private(root_of(func, memory.address))
    }

    /// Whether nothing ever writes `memory`.
    pub fn is_constant(&self, func: &Function, memory: MemoryRef) -> bool {
        match root_of(func, memory.address) {
            Root::Symbol(symbol) => self.declarations[symbol].has(Attributes::CONSTANT),
            Root::Opaque(value) => matches!(func.def(value), ValueDef::Data(..)),
            _ => false,
        }
    }

    /// Whether `inst` can change `memory`.
    pub fn may_write(&self, func: &Function, inst: Inst, memory: MemoryRef) -> bool {
        func.effects(inst).contains(Effects::WRITES)
            && self.touches(func, inst, MemoryRef::written_by(func, inst), memory)
            && !self.is_constant(func, memory)
    }

    /// Whether `inst` can depend on the contents of `memory`.
    pub fn may_read(&self, func: &Function, inst: Inst, memory: MemoryRef) -> bool {
        func.effects(inst).contains(Effects::READS)
            && self.touches(func, inst, MemoryRef::read_by(func, inst), memory)
    }

    fn touches(
        &self,
        func: &Function,
        inst: Inst,
        touched: Option<MemoryRef>,
        memory: MemoryRef,
    ) -> bool {
        let is_barrier = func.effects(inst) == Effects::ANY;
        let named = touched.is_some_and(|touched| self.alias(func, touched, memory) != Alias::No);
        named || (touched.is_none() || is_barrier) && !self.is_private(func, memory)
    }
}
