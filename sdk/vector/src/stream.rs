//! How each memory access of a body moves from one iteration to the next.

use crate::{Body, Rejection};
use passel_sdk::analysis::{
    Affine, Extension, KnownBits, Linear, MemoryRef, Term, is_dereferenceable,
};
use passel_sdk::ir::{Declarations, Effects, Function, Inst, Opcode, Type, Value, View};

/// One load or store of a [`Body`].
#[derive(Clone)]
pub struct Stream {
    /// Neither volatile nor atomic.
    pub inst: Inst,
    /// Its place in [`Body::insts`].
    pub position: usize,
    /// The value stored; `None` for a load.
    pub stored: Option<Value>,
    /// The type loaded or stored.
    pub ty: Type,
    /// The `i1` under which it runs; `None` if it always does.
    pub mask: Option<Value>,
    /// What it touches in one iteration, for alias queries.
    pub memory: MemoryRef,
    /// How that moves.
    pub address: Address,
}

/// How the address of a [`Stream`] follows from the iteration.
#[derive(Clone, PartialEq, Eq)]
pub enum Address {
    /// Moves by a constant, which may be zero.
    Affine(Affine),
    /// A compressing store or expanding load: `base + counter`, where the counter moves one
    /// record for each active iteration.
    Packed {
        /// A sum of invariants.
        base: Linear,
        /// A header parameter, with the factor that turns it into bytes.
        counter: Term,
        /// How many elements make a record. Only stores have more than one.
        fields: u32,
    },
    /// `base + index`, for any other index.
    Indexed {
        /// A sum of invariants.
        base: Linear,
        /// The one term that varies, with the factor that turns it into bytes.
        index: Term,
    },
    /// None of these, so the access has no vector form.
    Irregular,
}

impl Stream {
    pub(crate) fn of(
        func: &Function,
        body: &Body,
        inst: Inst,
        position: usize,
    ) -> Result<Option<Stream>, Rejection> {
        let (stored, mask) = match func.view(inst) {
            _ if func.effects(inst).contains(Effects::ORDERED) => {
                return Err(Rejection::Contains(func.opcode(inst)));
            }
            View::Load(_) | View::SpeculativeLoad(_) => (None, None),
            View::MaskedLoad(load) | View::ExpandLoad(load) => (None, Some(load.mask)),
            View::Store(store) => (Some(store.value), None),
            View::MaskedStore(store) | View::CompressStore(store) => {
                (Some(store.value), Some(store.mask))
            }
            _ if func.effects(inst).intersects(Effects::READS | Effects::WRITES) => {
                return Err(Rejection::Contains(func.opcode(inst)));
            }
            _ => return Ok(None),
        };
        let memory = MemoryRef::read_by(func, inst)
            .or(MemoryRef::written_by(func, inst))
            .expect("it is an access");
        let ty = func.ty(stored.unwrap_or_else(|| func.result(inst)));
        let sum = Linear::of(func, memory.address);
        let address = match body.inductions.affine_sum(func, &sum, func.pointer_type()) {
            Some(affine) => Address::Affine(affine),
            None => indexed(func, body, inst, sum),
        };
        Ok(Some(Stream { inst, position, stored, ty, mask, memory, address }))
    }

    /// Masked and compressing stores count too.
    pub fn is_store(&self) -> bool {
        self.stored.is_some()
    }

    /// `None` unless the address moves by a constant.
    pub fn affine(&self) -> Option<&Affine> {
        match &self.address {
            Address::Affine(affine) => Some(affine),
            _ => None,
        }
    }

    /// Whether every address that a vector loop could give it, up to its count, can be read.
    pub fn is_always_readable(
        &self,
        declarations: &Declarations,
        func: &Function,
        body: &Body,
    ) -> bool {
        let Some(affine) = self.affine() else {
            return is_within_table(declarations, func, self.memory);
        };
        let last = if affine.step == 0 { Some(0) } else { body.constant_bound() };
        let reach = last.and_then(|last| i64::try_from(last).ok()?.checked_mul(affine.step));
        reach.is_some_and(|reach| {
            is_within_object(declarations, func, &affine.start, reach, self.memory.size)
        })
    }
}

/// How many `element`s are in each record of a packed stream that moves so many `bytes`, if it can.
pub fn record_fields(bytes: i64, element: Type, is_store: bool) -> Option<u32> {
    // Past this, moving every record costs more than a branch that seldom keeps one.
    const LARGEST_RECORD: u32 = 16;
    let (bytes, size) = (u32::try_from(bytes).ok()?, element.bytes());
    let most = if is_store { (LARGEST_RECORD / size).min(8) } else { 1 };
    Some(bytes / size).filter(|&fields| fields * size == bytes && (1..=most).contains(&fields))
}

fn indexed(func: &Function, body: &Body, inst: Inst, mut base: Linear) -> Address {
    let mut moving = base.terms.iter().copied().filter(|term| !body.is_invariant(func, term.value));
    let (Some(index), None) = (moving.next(), moving.next()) else { return Address::Irregular };
    base.add_term(Term { factor: index.factor.wrapping_neg(), ..index });
    if !matches!(func.opcode(inst), Opcode::COMPRESS_STORE | Opcode::EXPAND_LOAD) {
        return Address::Indexed { base, index };
    }
    let is_param = func.def_inst(index.value).is_none();
    match func.view_of(body.next(func, index.value)) {
        View::IndexUpdate(update) if is_param && update.index == index.value => {
            let moved = func.const_int(update.step).and_then(|step| step.checked_mul(index.factor));
            let (mask, element) = match func.view(inst) {
                View::CompressStore(store) => (store.mask, store.value),
                View::ExpandLoad(load) => (load.mask, load.fallback),
                _ => return Address::Irregular,
            };
            let is_store = func.opcode(inst) == Opcode::COMPRESS_STORE;
            match moved.and_then(|moved| record_fields(moved, func.ty(element), is_store)) {
                Some(fields) if crate::Logic::equivalent(func, mask, update.mask) => {
                    Address::Packed { base, counter: index, fields }
                }
                _ => Address::Irregular,
            }
        }
        _ => Address::Irregular,
    }
}

/// Whether `size` bytes can be read at `start`, and anywhere up to `reach` bytes from it.
fn is_within_object(
    declarations: &Declarations,
    func: &Function,
    start: &Linear,
    reach: i64,
    size: u64,
) -> bool {
    let [Term { value: object, factor: 1, .. }] = start.terms[..] else { return false };
    let (low, high) =
        (start.constant.saturating_add(reach.min(0)), start.constant.saturating_add(reach.max(0)));
    low >= 0 && is_dereferenceable(declarations, func, object, size.saturating_add(high as u64))
}

/// Whether an access is to a known object, at an index too small to leave it whatever its value.
pub fn is_within_table(declarations: &Declarations, func: &Function, memory: MemoryRef) -> bool {
    let mut start = Linear::of(func, memory.address);
    let Some(index) = start.terms.iter().copied().find(|term| !func.is_constant(term.value)) else {
        return is_within_object(declarations, func, &start, 0, memory.size);
    };
    start.add_term(Term { factor: index.factor.wrapping_neg(), ..index });
    let known = KnownBits::of(func, index.value);
    let largest = i64::try_from(known.max())
        .ok()
        .filter(|_| index.extension == Extension::Zero || known.is_non_negative());
    let reach = largest.and_then(|largest| largest.checked_mul(index.factor));
    reach.is_some_and(|reach| is_within_object(declarations, func, &start, reach, memory.size))
}
