//! Atomic accesses: on an integer of the object's size if that is lock-free, and else through `libatomic`.
//!
//! As elsewhere, the value of an aggregate is its address.

use super::function::Lowering;
use super::place::Place;
use crate::ast::{ExprId, ExprKind};
use crate::builtins::arithmetic_opcode;
use crate::types::Type;
use passel_sdk::ir::{self, Access, AtomicOp, IntCC, Ordering, Value};

impl Lowering<'_, '_> {
    /// The integer type and access with which the processor can reach the object.
    fn lock_free(&self, place: Place, ordering: Ordering) -> Option<(ir::Type, Access)> {
        let size = self.types.size(place.ty);
        let access =
            Access { ordering, volatile: place.access.volatile, ..Access::aligned(size as u32) };
        self.types.is_lock_free(size).then(|| (ir::Type::int(size as u32 * 8), access))
    }

    /// Whether a value converts to the integer of its size without going through memory.
    fn is_plain_bits(&self, ty: Type) -> bool {
        u64::from(self.types.ir(ty).bytes()) == self.types.size(ty)
    }

    fn spilled(&mut self, ty: Type, value: Value) -> Value {
        if self.types.is_aggregate(ty) {
            return value;
        }
        let copy = self.temporary(ty);
        if !self.is_plain_bits(ty) {
            // Padding takes part in comparisons.
            let (zero, size) =
                (self.b.zero(ir::Type::I8), self.b.offset(self.types.size(ty) as i64));
            self.b.memset(copy.address, zero, size, copy.access);
        }
        self.store(copy, value);
        copy.address
    }

    pub fn value_in(&mut self, memory: Place) -> Value {
        if self.types.is_aggregate(memory.ty) { memory.address } else { self.load(memory) }
    }

    fn bits_of(&mut self, ty: Type, value: Value, integer: ir::Type) -> Value {
        if self.is_plain_bits(ty) {
            return self.b.reinterpret(integer, value);
        }
        let address = self.spilled(ty, value);
        self.b.load(integer, address, Access::aligned(1))
    }

    fn value_of(&mut self, ty: Type, bits: Value) -> Value {
        if self.is_plain_bits(ty) {
            let value = self.b.reinterpret(self.types.ir(ty), bits);
            return self.without_stray_bits(value, ty);
        }
        let copy = self.temporary(ty);
        self.b.store(copy.address, bits, copy.access);
        self.value_in(copy)
    }

    fn call_libatomic(
        &mut self,
        name: &str,
        place: Place,
        pointers: &[Value],
        orders: usize,
        results: &[ir::Type],
    ) -> ir::Inst {
        let (size, sequentially_consistent) =
            (self.b.offset(self.types.size(place.ty) as i64), self.b.int(ir::Type::I32, 5));
        let arguments =
            [&[size, place.address], pointers, &[sequentially_consistent; 2][..orders]].concat();
        self.b.call_runtime(name, &arguments, results)
    }

    pub fn atomic_load(&mut self, place: Place, ordering: Ordering) -> Value {
        if let Some((integer, access)) = self.lock_free(place, ordering) {
            let bits = self.b.load(integer, place.address, access);
            return self.value_of(place.ty, bits);
        }
        let result = self.temporary(place.ty);
        self.call_libatomic("__atomic_load", place, &[result.address], 1, &[]);
        self.value_in(result)
    }

    pub fn atomic_store(&mut self, place: Place, value: Value, ordering: Ordering) {
        if let Some((integer, access)) = self.lock_free(place, ordering) {
            let bits = self.bits_of(place.ty, value, integer);
            self.b.store(place.address, bits, access);
        } else {
            let source = self.spilled(place.ty, value);
            self.call_libatomic("__atomic_store", place, &[source], 1, &[]);
        }
    }

    /// Gives the old value.
    pub fn atomic_modify(
        &mut self,
        op: AtomicOp,
        place: Place,
        operand: Value,
        ordering: Ordering,
    ) -> Value {
        if let Some((integer, access)) = self.lock_free(place, ordering) {
            let operand = self.bits_of(place.ty, operand, integer);
            let old = self.b.atomic_rmw(op, place.address, operand, access);
            return self.value_of(place.ty, old);
        }
        let (old, _) = self.retry(place, ordering, |this, old| match op {
            AtomicOp::Exchange => operand,
            _ => {
                let new = this.b.binary(arithmetic_opcode(op), old, operand);
                if op == AtomicOp::Nand { this.b.not(new) } else { new }
            }
        });
        old
    }

    /// Gives an `i1` that says whether it stored.
    pub fn compare_exchange(
        &mut self,
        place: Place,
        expected: Place,
        new: Value,
        ordering: Ordering,
    ) -> Value {
        let Some((integer, access)) = self.lock_free(place, ordering) else {
            let new = self.spilled(place.ty, new);
            let call = self.call_libatomic(
                "__atomic_compare_exchange",
                place,
                &[expected.address, new],
                2,
                &[ir::Type::I8],
            );
            let stored = self.b.result(call);
            return self.b.icmp_imm(IntCC::Ne, stored, 0);
        };
        let (plain, new) =
            (Access::aligned(expected.access.align()), self.bits_of(place.ty, new, integer));
        let hoped = self.b.load(integer, expected.address, plain);
        let (found, stored) = self.b.cmpxchg(place.address, hoped, new, access);
        // After a success `expected` may already belong to another thread.
        let (failed, done) = (self.b.add_block(), self.b.add_block());
        self.fork(stored, done, failed);
        self.start(failed);
        self.b.store(expected.address, found, plain);
        self.enter(done);
        stored
    }

    /// Stores what `compute` makes of the old value, again until no other thread came between. Gives both values.
    fn retry(
        &mut self,
        place: Place,
        ordering: Ordering,
        compute: impl FnOnce(&mut Self, Value) -> Value,
    ) -> (Value, Value) {
        let first = self.atomic_load(place, Ordering::Relaxed);
        let expected = self.spilled(place.ty, first);
        let expected = Self::untagged(self.object(expected, place.ty.unqualified()));
        let (again, done) = (self.b.add_block(), self.b.add_block());
        self.enter(again);
        self.is_reachable = true;
        let old = self.value_in(expected);
        let new = compute(self, old);
        let stored = self.compare_exchange(place, expected, new, ordering);
        self.fork(stored, done, again);
        self.start(done);
        (old, new)
    }

    /// A compound assignment to an `_Atomic` object. Gives the old value and the new.
    pub fn atomic_update(&mut self, place: Place, old: ExprId, new: ExprId) -> (Value, Value) {
        let direct = [AtomicOp::Add, AtomicOp::Sub, AtomicOp::And, AtomicOp::Or, AtomicOp::Xor];
        if let ExprKind::Binary(opcode, _, lhs, rhs) = self.unit.exprs[new].kind
            && let Some(op) = direct.into_iter().find(|&op| arithmetic_opcode(op) == opcode)
            && lhs == old
            && !self.types.is_vector(place.ty)
        {
            let operand = self.value(rhs);
            let before = self.atomic_modify(op, place, operand, Ordering::SeqCst);
            return (before, self.b.binary(opcode, before, operand));
        }
        self.retry(place, Ordering::SeqCst, |this, before| {
            this.with_binding(old, before, |this| this.value(new))
        })
    }
}
