//! GCC's `__atomic_*` and `__sync_*` builtins.

use crate::ast::{ExprId, Intrinsic};
use crate::check::convert::Context;
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::source::Loc;
use crate::types::{CONST, Type};
use passel_sdk::ir::{AtomicOp, Opcode, Ordering};

#[derive(Clone, Copy)]
pub struct Atomic {
    operation: Operation,
    /// Values are passed and returned through pointers.
    by_pointer: bool,
    /// A `__sync` builtin's, which takes none as an argument.
    ordering: Option<Ordering>,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Load,
    Store,
    Modify { op: AtomicOp, gives_new: bool },
    CompareExchange,
    CompareSwap { gives_old: bool },
    TestAndSet,
    Clear,
    ThreadFence,
    SignalFence,
    IsLockFree,
}

const EXCHANGE: Operation = Operation::Modify { op: AtomicOp::Exchange, gives_new: false };

pub fn find(name: &str) -> Option<Atomic> {
    let modify = |word: Option<&str>, gives_new| {
        AtomicOp::from_word(word?)
            .filter(|&op| op != AtomicOp::Exchange)
            .map(|op| Operation::Modify { op, gives_new })
    };
    if let Some(name) = name.strip_prefix("__sync_") {
        let (operation, ordering) =
            match name.trim_end_matches(|letter: char| letter == '_' || letter.is_ascii_digit()) {
                "synchronize" => (Operation::ThreadFence, Ordering::SeqCst),
                "lock_test_and_set" => (EXCHANGE, Ordering::SeqCst),
                "lock_release" => (Operation::Clear, Ordering::Release),
                "bool_compare_and_swap" => {
                    (Operation::CompareSwap { gives_old: false }, Ordering::SeqCst)
                }
                "val_compare_and_swap" => {
                    (Operation::CompareSwap { gives_old: true }, Ordering::SeqCst)
                }
                name => (
                    modify(name.strip_prefix("fetch_and_"), false)
                        .or(modify(name.strip_suffix("_and_fetch"), true))?,
                    Ordering::SeqCst,
                ),
            };
        return Some(Atomic { operation, by_pointer: false, ordering: Some(ordering) });
    }
    let name = name.strip_prefix("__atomic_")?;
    let operation = match name {
        "load" | "load_n" => Operation::Load,
        "store" | "store_n" => Operation::Store,
        "exchange" | "exchange_n" => EXCHANGE,
        "compare_exchange" | "compare_exchange_n" => Operation::CompareExchange,
        "test_and_set" => Operation::TestAndSet,
        "clear" => Operation::Clear,
        "thread_fence" => Operation::ThreadFence,
        "signal_fence" => Operation::SignalFence,
        "always_lock_free" | "is_lock_free" => Operation::IsLockFree,
        _ => modify(name.strip_prefix("fetch_"), false)
            .or(modify(name.strip_suffix("_fetch"), true))?,
    };
    Some(Atomic {
        operation,
        by_pointer: matches!(name, "load" | "store" | "exchange" | "compare_exchange"),
        ordering: None,
    })
}

impl Parser<'_> {
    pub(super) fn atomic_builtin(
        &mut self,
        atomic: Atomic,
        name: &str,
        arguments: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        // How many operands come before the orderings, and how many of those follow.
        let (operands, orderings) = match atomic.operation {
            Operation::ThreadFence | Operation::SignalFence => (0, 1),
            Operation::TestAndSet | Operation::Clear => (1, 1),
            Operation::Load => (1 + usize::from(atomic.by_pointer), 1),
            Operation::Store => (2, 1),
            Operation::Modify { .. } => (2 + usize::from(atomic.by_pointer), 1),
            Operation::CompareExchange => (4, 2),
            Operation::CompareSwap { .. } => (3, 0),
            Operation::IsLockFree => (2, 0),
        };
        let is_sync = atomic.ordering.is_some();
        self.require_arguments(
            name,
            arguments,
            if is_sync { operands } else { operands + orderings },
            is_sync,
            loc,
        )?;
        let (operands, orders) = arguments.split_at(operands);
        let ordering = atomic.ordering.unwrap_or_else(|| self.ordering(atomic.operation, orders));
        let result = match atomic.operation {
            Operation::ThreadFence if ordering != Ordering::Relaxed => {
                self.intrinsic(Intrinsic::Fence(ordering), &[], Type::VOID, loc)
            }
            Operation::ThreadFence | Operation::SignalFence => {
                self.intrinsic(Intrinsic::CompilerBarrier, &[], Type::VOID, loc)
            }
            Operation::IsLockFree => {
                let size = self.integer_constant(operands[0])?.try_into().unwrap_or(0);
                self.integer(Type::BOOL, self.unit.types.is_lock_free(size).into(), loc)
            }
            _ => self.atomic_access(atomic, operands, ordering, loc)?,
        };
        Ok(orders.iter().fold(result, |result, &order| self.sequence(order, result)))
    }

    /// One that is unknown until run time, or that does not suit the operation, is the strongest.
    fn ordering(&self, operation: Operation, orders: &[ExprId]) -> Ordering {
        let number =
            |index: usize| orders.get(index).map_or(Some(0), |&order| self.try_bits(order, true));
        match (number(0), number(1), operation) {
            (Some(0), Some(0), _) => Ordering::Relaxed,
            (Some(1 | 2), _, Operation::Store | Operation::Clear)
            | (Some(3), _, Operation::Load) => Ordering::SeqCst,
            (Some(0..=2), Some(0..=2), _) => Ordering::Acquire,
            (Some(3), Some(0), _) => Ordering::Release,
            (Some(4), _, Operation::Load | Operation::Store | Operation::Clear) => Ordering::SeqCst,
            (Some(3 | 4), Some(0..=2), _) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        }
    }

    fn atomic_access(
        &mut self,
        atomic: Atomic,
        operands: &[ExprId],
        ordering: Ordering,
        loc: Loc,
    ) -> Result<ExprId> {
        let Atomic { operation, by_pointer, .. } = atomic;
        let mut pointer = operands[0];
        if matches!(operation, Operation::TestAndSet | Operation::Clear)
            && atomic.ordering.is_none()
        {
            let byte = self.unit.types.pointer(Type::UCHAR);
            pointer = self.cast(pointer, byte, loc)?;
        }
        let types = &self.unit.types;
        let is_arithmetic =
            matches!(operation, Operation::Modify { op, .. } if op != AtomicOp::Exchange);
        let suits = |&ty: &Type| {
            let is_whole = types.padded_width(ty).is_none() && !types.is_limbed(ty);
            let is_word = types.is_integer(ty) && is_whole || types.is_pointer(ty);
            types.is_complete(ty)
                && !types.is_array(ty)
                && (is_word || !is_arithmetic)
                && (!ty.has(CONST) || operation == Operation::Load)
        };
        let Some(ty) = types.pointee(self.ty(pointer)).filter(suits).map(Type::unqualified) else {
            return self.error(
                loc,
                format!(
                    "this atomic operation cannot be applied through {}",
                    self.describe(self.ty(pointer))
                ),
            );
        };
        let (typed_pointer, size_t) = (self.unit.types.pointer(ty), self.unit.types.size_t);
        let object = |this: &mut Self, address| {
            this.cast(address, typed_pointer, loc)
                .and_then(|address| this.dereference(address, loc))
        };
        let input = |this: &mut Self, operand| match by_pointer {
            true => object(this, operand).and_then(|place| this.value(place)),
            false if this.unit.types.is_scalar(ty) => this.cast(operand, ty, loc),
            false => this.assigned(operand, ty, Context::Assignment),
        };
        let result = match operation {
            Operation::Load => self.intrinsic(Intrinsic::AtomicLoad(ordering), &[pointer], ty, loc),
            Operation::Store | Operation::Clear => {
                let value = if operation == Operation::Store {
                    input(self, operands[1])?
                } else {
                    self.constant(ty, 0, loc)
                };
                return Ok(self.intrinsic(
                    Intrinsic::AtomicStore(ordering),
                    &[pointer, value],
                    Type::VOID,
                    loc,
                ));
            }
            Operation::TestAndSet => {
                let one = self.integer(ty, 1, loc);
                let old = self.intrinsic(
                    Intrinsic::AtomicRmw(AtomicOp::Exchange, ordering),
                    &[pointer, one],
                    ty,
                    loc,
                );
                self.convert(old, Type::BOOL)
            }
            Operation::Modify { op, gives_new } if is_arithmetic => {
                let number = if self.unit.types.is_pointer(ty) { size_t } else { ty };
                let operand = self.cast(operands[1], number, loc)?;
                let result = self.with_bound(operand, |this, operand| {
                    let old = this.intrinsic(
                        Intrinsic::AtomicRmw(op, ordering),
                        &[pointer, operand],
                        number,
                        loc,
                    );
                    Ok(if gives_new { this.redo(op, old, operand) } else { old })
                })?;
                self.convert(result, ty)
            }
            Operation::Modify { op, .. } => input(self, operands[1]).map(|value| {
                self.intrinsic(Intrinsic::AtomicRmw(op, ordering), &[pointer, value], ty, loc)
            })?,
            Operation::CompareSwap { gives_old } => {
                let local = self.new_local(ty);
                let (expected, old, new) =
                    (self.local(local, loc), input(self, operands[1])?, input(self, operands[2])?);
                let (start, address) =
                    (self.assign(expected, old, loc)?, self.address_of(expected, loc)?);
                let swapped = self.intrinsic(
                    Intrinsic::CompareExchange(ordering),
                    &[pointer, address, new],
                    Type::BOOL,
                    loc,
                );
                let swapped = self.sequence(start, swapped);
                return if gives_old {
                    self.value(expected).map(|old| self.sequence(swapped, old))
                } else {
                    Ok(swapped)
                };
            }
            _ => {
                let (expected, new) =
                    (self.cast(operands[1], typed_pointer, loc)?, input(self, operands[2])?);
                let swapped = self.intrinsic(
                    Intrinsic::CompareExchange(ordering),
                    &[pointer, expected, new],
                    Type::BOOL,
                    loc,
                );
                return Ok(self.sequence(operands[3], swapped));
            }
        };
        if !by_pointer {
            return Ok(result);
        }
        let destination = object(self, operands[operands.len() - 1])?;
        self.assign(destination, result, loc).map(|stored| self.convert(stored, Type::VOID))
    }

    /// What a read-modify-write stored.
    fn redo(&mut self, op: AtomicOp, old: ExprId, operand: ExprId) -> ExprId {
        let new = self.operation(arithmetic_opcode(op), old, operand);
        if op == AtomicOp::Nand { self.operation_with(Opcode::XOR, new, -1) } else { new }
    }
}

/// The operation that `op` does, before the complement in the case of `nand`.
pub fn arithmetic_opcode(op: AtomicOp) -> Opcode {
    match op {
        AtomicOp::Add => Opcode::ADD,
        AtomicOp::Sub => Opcode::SUB,
        AtomicOp::Or => Opcode::OR,
        AtomicOp::Xor => Opcode::XOR,
        _ => Opcode::AND,
    }
}
