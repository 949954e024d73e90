//! Loads, stores, atomic operations, and the parts of the stack that move at run time.

use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{AtomicRmw, Store};
use passel_sdk::ir::{AtomicOp, Inst, Ordering, Type, Value, View, sign_extend};
use passel_sdk::mir::{Address, Reg, SlotKind, Source};
use passel_x86_64_opcodes::registers::{RBP, RSP};
use passel_x86_64_opcodes::*;

use super::{X86, exact_width};
use passel_sdk::codegen::abi::is_vector_class;

impl X86<'_> {
    /// Selects an instruction that changes memory or the stack pointer, if `inst` is one.
    pub(super) fn select_effect(&mut self, inst: Inst) -> bool {
        match self.ir.view(inst) {
            View::Store(store) => self.select_store(store),
            View::AtomicRmw(rmw) => self.select_atomic(self.ir.result(inst), rmw),
            View::Cmpxchg(exchange) => {
                let (expected, replacement) =
                    (self.reg(exchange.expected), self.reg(exchange.replacement));
                let (old, address) =
                    (self.general(), self.accessed(exchange.address, exchange.access));
                let width = exact_width(self.ir.ty(exchange.expected));
                self.put(CompareExchange {
                    op: CompareExchangeOp::Cmpxchg,
                    width,
                    old,
                    expected,
                    replacement,
                    address,
                });
                let result = self.ir.result(inst);
                self.define(result, old);
                self.define_flag(inst, Condition::Equal);
            }
            View::Fence(fence) => self.bare(if fence.access.ordering == Ordering::SeqCst {
                BareOp::Mfence
            } else {
                BareOp::Barrier
            }),
            View::Prefetch(prefetch) => {
                let ops = [
                    TouchOp::Prefetchnta,
                    TouchOp::Prefetcht2,
                    TouchOp::Prefetcht1,
                    TouchOp::Prefetcht0,
                ];
                let address = self.address(prefetch.operand);
                self.put(Touch { op: ops[prefetch.number as usize & 3], width: 0, address });
            }
            View::StackRestore(restore) => {
                let source = self.reg(restore.operand).into();
                self.out.frame.is_dynamic = true;
                self.put(Compute { op: ComputeOp::Mov, width: 8, result: RSP, source });
            }
            _ => return self.select_masked_store(inst),
        }
        true
    }

    /// Selects the operations whose result is an address in or near the frame.
    pub(super) fn select_stack_value(&mut self, inst: Inst) -> Option<Reg> {
        Some(match self.ir.view(inst) {
            View::Alloca(alloca) => {
                self.select_alloca(alloca.operand, alloca.number.max(16).into())
            }
            View::StackSave(_) => self.compute(ComputeOp::Mov, 8, RSP),
            View::FrameAddress(frame) => self.frame_address(frame.number),
            View::ReturnAddress(frame) => {
                let address = match frame.number {
                    0 => self.incoming().plus(-8),
                    depth => Address::based(self.frame_address(depth), 8),
                };
                self.compute(ComputeOp::Mov, 8, address)
            }
            _ => return None,
        })
    }

    /// Where the caller's stack arguments start.
    pub(super) fn incoming(&mut self) -> Address {
        Address::slot(self.out.frame.landmark(SlotKind::INCOMING))
    }

    fn frame_address(&mut self, depth: u32) -> Reg {
        self.out.frame.wants_frame_pointer = true;
        let own = self.compute(ComputeOp::Mov, 8, RBP);
        (0..depth).fold(own, |frame, _| self.compute(ComputeOp::Mov, 8, Address::based(frame, 0)))
    }

    fn select_alloca(&mut self, size: Value, align: i64) -> Reg {
        self.out.frame.is_dynamic = true;
        let size = self.reg(size);
        let padded = self.lea(8, Address::based(size, align - 1));
        let rounded = self.alu(AluOp::And, 8, padded, -16);
        self.put(Alu { op: AluOp::Sub, width: 8, result: RSP, left: RSP, right: rounded.into() });
        // Naming the stack pointer keeps other passes from taking this address for a constant.
        let start =
            Address { base: RSP, ..Address::slot(self.out.frame.landmark(SlotKind::DYNAMIC)) };
        let past = self.lea(8, start.plus(align - 16));
        if align > 16 { self.alu(AluOp::And, 8, past, -align) } else { past }
    }

    pub(super) fn load(&mut self, ty: Type, address: Address) -> Reg {
        match ty.bytes() {
            10 => self.load_x87_bits(address),
            1 | 2 if is_vector_class(ty) => {
                let bits = self.load(Type::int(ty.bits()), address);
                self.unary(UnaryOp::MovdIn, 16, bits)
            }
            bytes if is_vector_class(ty) => {
                let result = self.temporary(ty);
                self.put(Unary {
                    op: UnaryOp::LoadVector,
                    width: bytes as u8,
                    result,
                    source: address.into(),
                    immediate: None,
                });
                result
            }
            1 => self.compute(ComputeOp::Movzb, 4, address),
            2 => self.compute(ComputeOp::Movzw, 4, address),
            bytes => self.compute(ComputeOp::Mov, bytes as u8, address),
        }
    }

    pub(super) fn store_reg(&mut self, ty: Type, address: Address, value: Reg) {
        let width = exact_width(ty);
        match width {
            10 => self.store_x87_bits(address, value),
            1 | 2 if is_vector_class(ty) => {
                let bits = self.unary_to_general(UnaryOp::MovdOut, 16, value, None);
                self.store_reg(Type::int(ty.bits()), address, bits);
            }
            _ if is_vector_class(ty) => {
                self.put(VectorStore { op: VectorStoreOp::StoreVector, width, address, value })
            }
            _ => self.put(Update { op: UpdateOp::Store, width, address, value: value.into() }),
        }
    }

    pub(super) fn store(&mut self, address: Address, value: Value) {
        let (ty, access) = (self.ir.ty(value), self.folded_access);
        let bits = self.ir.const_bits(value).filter(|_| !ty.is_vector() && ty.bytes() <= 8);
        match bits
            .map(|bits| sign_extend(bits, ty.bytes() * 8) as i64)
            .filter(|&number| i32::try_from(number).is_ok())
        {
            Some(number) => self.put(Update {
                op: UpdateOp::Store,
                width: exact_width(ty),
                address,
                value: number.into(),
            }),
            None if ty == Type::F80 && self.can_compute_on_x87(value) => {
                self.push_x87(value);
                self.folded_access = access;
                self.touch(TouchOp::Fstpt, address);
            }
            None => {
                // The bits are the same in either bank, so they need not cross.
                let stored = match self.sole_view(value) {
                    View::Bitcast(cast) if !self.ir.ty(cast.operand).is_mask() => cast.operand,
                    _ => value,
                };
                let reg = self.reg(stored);
                self.folded_access = access;
                self.store_reg(self.ir.ty(stored), address, reg);
            }
        }
    }

    fn select_store(&mut self, store: Store) {
        let ty = self.ir.ty(store.value);
        if store.access.ordering == Ordering::SeqCst && !is_vector_class(ty) {
            let (old, value, address) =
                (self.general(), self.reg(store.value), self.accessed(store.address, store.access));
            return self.put(Exchange {
                op: ExchangeOp::Xchg,
                width: exact_width(ty),
                old,
                value,
                address,
            });
        }
        if let Some((op, operand)) = self.read_modify_write(store) {
            let value =
                self.immediate(operand).map_or_else(|| self.reg(operand).into(), Source::from);
            let address = self.accessed(store.address, store.access);
            return self.put(Update { op, width: exact_width(ty), address, value });
        }
        let address = self.accessed(store.address, store.access);
        self.store(address, store.value);
        if store.access.ordering == Ordering::SeqCst {
            self.bare(BareOp::Mfence);
        }
    }

    /// The operation and its other operand, if the store puts back a change to what it replaces.
    fn read_modify_write(&self, store: Store) -> Option<(UpdateOp, Value)> {
        if !store.access.is_plain() || self.ir.ty(store.value).is_vector() {
            return None;
        }
        let (op, lhs, rhs) = match self.sole_view(store.value) {
            View::Add(add) => (UpdateOp::AddTo, add.lhs, add.rhs),
            View::PtrAdd(add) => (UpdateOp::AddTo, add.base, add.offset),
            View::Sub(sub) => (UpdateOp::SubFrom, sub.lhs, sub.rhs),
            View::And(and) => (UpdateOp::AndTo, and.lhs, and.rhs),
            View::Or(or) => (UpdateOp::OrTo, or.lhs, or.rhs),
            View::Xor(xor) => (UpdateOp::XorTo, xor.lhs, xor.rhs),
            _ => return None,
        };
        let is_old =
            |value| self.foldable_load(value).is_some_and(|load| load.address == store.address);
        if is_old(lhs) {
            Some((op, rhs))
        } else {
            (op != UpdateOp::SubFrom && is_old(rhs)).then_some((op, lhs))
        }
    }

    fn select_atomic(&mut self, result: Value, rmw: AtomicRmw) {
        let (width, mut value) = (exact_width(self.ir.ty(result)), self.reg(rmw.value));
        let address = self.accessed(rmw.address, rmw.access);
        if rmw.op != AtomicOp::Exchange && !self.is_needed(result) {
            let op = match rmw.op {
                AtomicOp::Add => UpdateOp::LockAdd,
                AtomicOp::Sub => UpdateOp::LockSub,
                AtomicOp::And => UpdateOp::LockAnd,
                AtomicOp::Or => UpdateOp::LockOr,
                _ => UpdateOp::LockXor,
            };
            return self.put(Update { op, width, address, value: value.into() });
        }
        if rmw.op == AtomicOp::Sub {
            value = self.modify(ModifyOp::Neg, width.max(4), value);
        }
        let (op, old) = (
            if rmw.op == AtomicOp::Exchange { ExchangeOp::Xchg } else { ExchangeOp::Xadd },
            self.general(),
        );
        self.put(Exchange { op, width, old, value, address });
        self.define(result, old);
    }
}
