//! Addresses, loads, stores, atomic operations, and the parts of the stack that move at run time.

use passel_riscv_opcodes::registers::{CALLER_SAVED, FP, INTEGER_ARGUMENTS, SP};
use passel_riscv_opcodes::*;
use passel_sdk::codegen::select::Selector;
use passel_sdk::codegen::symbols::tls_model;
use passel_sdk::ir::operands::{AtomicRmw, CompareExchange as Exchange, Load as LoadOperands};
use passel_sdk::ir::{
    AtomicOp, Attributes, Inst, IntCC, Linkage, Ordering, Symbol, Type, Value, View,
};
use passel_sdk::mir::{Address, Anchor, Operand, Reg, SlotKind, Source};
use passel_sdk::target::TlsModel;

use super::Riscv;
use super::condition::Test;
use super::extension::{ANY, Fill, SIGN, ZERO};

use {ArithmeticOp::*, ImmediateOp::*};

impl Riscv<'_> {
    /// `base + offset`, if the base is a constant address that needs no table.
    pub(super) fn direct_address(&mut self, base: Value, offset: i64) -> Option<Address> {
        // Without shared libraries, only a weak symbol can be out of reach.
        let is_linked_in = |&symbol: &Symbol| {
            let data = &self.declarations[symbol];
            self.machine.is_bare_metal
                && data.linkage != Linkage::Weak
                && !data.has(Attributes::THREAD_LOCAL)
        };
        match self.ir.const_symbol(base).filter(is_linked_in) {
            Some(symbol) if (0..1 << 20).contains(&offset) => {
                Some(Address::anchored(Anchor::Symbol(symbol)).plus(offset))
            }
            _ => self.constant_address(base, offset),
        }
    }

    /// The address in `pointer`, as a base and an offset.
    fn address(&mut self, pointer: Value) -> Address {
        let is_near = !self.is_colder(pointer);
        let (base, offset) = self.peel_offsets(pointer, |total| {
            fits_immediate(total) || is_near && i32::try_from(total).is_ok()
        });
        // Accesses to one object then share the register for the high part.
        let (high, low) = (offset - low_part(offset), low_part(offset));
        match self.direct_address(base, offset) {
            Some(address @ Address { anchor: Anchor::Slot(_), .. }) => address,
            _ if high == 0 => Address::based(self.reg(base), low),
            _ if let View::PtrAdd(element) = self.ir.view_of(base)
                && self.is_cheap_to_repeat(base) =>
            {
                // The object's own part changes less often than the index.
                let start = self.plus(self.machine.word, element.base, high);
                Address::based(self.add_value(start, element.offset), low)
            }
            _ => Address::based(self.plus(self.machine.word, base, high), low),
        }
    }

    /// Puts the address of a symbol, a slot or data in a register.
    pub(super) fn address_of(&mut self, constant: Value) -> Reg {
        if let Some(address) = self.direct_address(constant, 0) {
            return self.make(MakeOp::AddressOf, address);
        }
        let target = Source::from(self.anchor(constant).expect("the constant is an address"));
        let data = self.ir.const_symbol(constant).map(|symbol| &self.declarations[symbol]);
        let thread_local = data.filter(|data| data.has(Attributes::THREAD_LOCAL));
        match thread_local.map(|data| tls_model(data, self.target.options())) {
            None => self.make(MakeOp::GotEntry, target),
            Some(TlsModel::LOCAL_EXEC) => self.make(MakeOp::LocalThreadAddress, target),
            Some(TlsModel::INITIAL_EXEC) => self.make(MakeOp::InitialThreadAddress, target),
            Some(_) => {
                let result = self.general();
                let extra = [
                    Operand::output(result).fixed_to(INTEGER_ARGUMENTS[0]),
                    Operand::clobbers(CALLER_SAVED),
                ];
                self.emit_with(
                    Transfer { op: TransferOp::CallForThreadLocal, width: 0, target },
                    &extra,
                );
                result
            }
        }
    }

    pub(super) fn load_as(&mut self, op: LoadOp, ty: Type, address: Address) -> Reg {
        let result = self.temporary(ty);
        self.emit(Load { op, width: ty.bytes() as u8, result, address });
        result
    }

    pub(super) fn load(&mut self, ty: Type, fill: Fill, address: Address) -> Reg {
        let op = match fill {
            _ if ty.is_float() => LoadOp::LoadFloat,
            ZERO => LoadOp::LoadUnsigned,
            _ => LoadOp::LoadSigned,
        };
        self.load_as(op, ty, address)
    }

    pub(super) fn load_word(&mut self, address: Address) -> Reg {
        self.load(self.machine.word_type(), ANY, address)
    }

    pub(super) fn select_load(&mut self, value: Value, load: LoadOperands) -> Reg {
        let (address, ordering) = (self.address(load.address), load.access.ordering);
        if ordering == Ordering::SeqCst {
            self.bare(BareOp::Fence);
        }
        let result = self.load(self.ir.ty(value), self.fill(value), address);
        self.annotate_object(load.address, load.access);
        if !matches!(ordering, Ordering::NotAtomic | Ordering::Relaxed) {
            self.bare(BareOp::FenceAcquire);
        }
        result
    }

    /// A value as a store takes it.
    pub(super) fn stored(&mut self, value: Value) -> Source {
        let is_zero =
            self.ir.is_zero(value) && self.ir.ty(value).bytes() <= self.machine.word.into();
        if is_zero { 0.into() } else { self.reg(value).into() }
    }

    pub(super) fn store(&mut self, ty: Type, address: Address, value: Source) {
        let op = if ty.is_float() && value.reg().is_some() {
            StoreOp::StoreFloat
        } else {
            StoreOp::StoreInteger
        };
        self.emit(Store { op, width: ty.bytes() as u8, address, value });
    }

    /// Selects an instruction that changes memory or the stack pointer, if `inst` is one.
    pub(super) fn select_effect(&mut self, inst: Inst) -> bool {
        match self.ir.view(inst) {
            View::Store(store) if !self.ir.ty(store.value).is_vector() => {
                let ordering = store.access.ordering;
                if !matches!(ordering, Ordering::NotAtomic | Ordering::Relaxed) {
                    self.bare(BareOp::FenceRelease);
                }
                let (value, address) = (self.stored(store.value), self.address(store.address));
                self.store(self.ir.ty(store.value), address, value);
                self.annotate_object(store.address, store.access);
                if ordering == Ordering::SeqCst {
                    self.bare(BareOp::Fence);
                }
            }
            View::AtomicRmw(rmw) => self.select_atomic(self.ir.result(inst), rmw),
            View::Cmpxchg(exchange) => self.select_exchange(inst, exchange),
            View::Fence(fence) => self.bare(match fence.access.ordering {
                Ordering::Acquire => BareOp::FenceAcquire,
                Ordering::Release => BareOp::FenceRelease,
                _ => BareOp::Fence,
            }),
            View::Prefetch(_) => {}
            View::StackRestore(restore) => {
                let source = self.reg(restore.operand);
                self.move_stack_pointer(source);
            }
            _ => return self.select_vector_effect(inst),
        }
        true
    }

    fn move_stack_pointer(&mut self, source: Reg) {
        self.out.frame.is_dynamic = true;
        let width = self.machine.word;
        self.emit(Compute { op: ComputeOp::Mv, width, result: SP, source });
    }

    /// Selects the operations whose result is an address in or near the frame.
    pub(super) fn select_stack_value(&mut self, inst: Inst) -> Option<Reg> {
        Some(match self.ir.view(inst) {
            View::Alloca(alloca) => {
                let (align, size) = (i64::from(alloca.number.max(16)), self.reg(alloca.operand));
                let mut below = self.whole(Sub, SP, size);
                if align > 16 {
                    below = self.make(MakeOp::AddressOf, Address::based(below, 16 - align));
                }
                let new = self.with(Andi, below, -16);
                self.move_stack_pointer(new);
                // Naming the stack pointer keeps other passes from taking this address for a constant.
                let start = Address {
                    base: SP,
                    ..Address::slot(self.out.frame.landmark(SlotKind::DYNAMIC))
                };
                let past = self.make(MakeOp::AddressOf, start.plus(align - 16));
                let mask = (align > 16).then(|| self.number(-align));
                mask.map_or(past, |mask| self.whole(And, past, mask))
            }
            View::StackSave(_) => self.unary(ComputeOp::Mv, SP),
            View::FrameAddress(frame) => self.frame_address(frame.number),
            View::ReturnAddress(frame) => {
                let top = self.frame_address(frame.number);
                self.load_word(Address::based(top, -i64::from(self.machine.word)))
            }
            _ => return None,
        })
    }

    fn frame_address(&mut self, depth: u32) -> Reg {
        self.out.frame.wants_frame_pointer = true;
        let (own, link) = (self.unary(ComputeOp::Mv, FP), -2 * i64::from(self.machine.word));
        (0..depth).fold(own, |frame, _| self.load_word(Address::based(frame, link)))
    }

    fn select_atomic(&mut self, result: Value, rmw: AtomicRmw) {
        let (mut value, address) =
            (self.reg_or_zero(rmw.value), Address::based(self.reg(rmw.address), 0));
        if rmw.op == AtomicOp::Sub {
            value = self.whole(Sub, 0, value).into();
        }
        let op = match rmw.op {
            AtomicOp::Add | AtomicOp::Sub => AtomicRmwOp::Amoadd,
            AtomicOp::And => AtomicRmwOp::Amoand,
            AtomicOp::Or => AtomicRmwOp::Amoor,
            AtomicOp::Xor => AtomicRmwOp::Amoxor,
            _ => AtomicRmwOp::Amoswap,
        };
        let (old, width) = (self.general(), self.ir.ty(result).bytes() as u8);
        self.emit(Atomic { op, width, old, value, address });
        self.define(result, old);
    }

    /// A byte or a half is exchanged as a part of its word.
    fn select_exchange(&mut self, inst: Inst, exchange: Exchange) {
        let (ty, pointer, old) =
            (self.ir.ty(exchange.expected), self.reg(exchange.address), self.general());
        let width = ty.bytes() as u8;
        let (found, expected) = if width >= 4 {
            let (expected, replacement) =
                (self.compared(exchange.expected, SIGN), self.reg_or_zero(exchange.replacement));
            let (op, address) = (CompareExchangeOp::Exchange, Address::based(pointer, 0));
            self.emit(CompareExchange {
                op,
                width,
                old,
                expected,
                replacement,
                address,
                mask: None,
            });
            (old, expected)
        } else {
            let (address, position) =
                (Address::based(self.with(Andi, pointer, -4), 0), self.with(Slli, pointer, 3));
            let [expected, new] =
                [exchange.expected, exchange.replacement].map(|value| self.extended(value, ZERO));
            let (ones, flips) =
                (self.number((1 << (8 * width)) - 1), self.whole(Xor, expected, new));
            let [placed, flips, mask] =
                [expected, flips, ones].map(|part| self.arithmetic(Sll, 4, part, position));
            let (op, replacement) = (CompareExchangeOp::ExchangePart, flips.into());
            self.emit(CompareExchange {
                op,
                width,
                old,
                expected: placed.into(),
                replacement,
                address,
                mask: Some(mask),
            });
            let lowered = self.arithmetic(Srl, 4, old, position);
            (self.whole(And, lowered, ones), expected.into())
        };
        let is_exchanged =
            self.set(Test { right: expected, ..Test::against_zero(IntCC::Eq, found) });
        self.ir
            .results(inst)
            .zip([found, is_exchanged])
            .for_each(|(result, reg)| self.define(result, reg));
    }
}
