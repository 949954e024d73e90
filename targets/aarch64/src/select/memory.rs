//! Addresses, loads, stores and atomic operations.

use passel_aarch64_opcodes::registers::x;
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::inline_asm::AsmSelector;
use passel_sdk::codegen::select::Selector;
use passel_sdk::codegen::symbols::tls_model;
use passel_sdk::ir::operands::{AtomicRmw, Load as LoadOperands, Store as StoreOperands};
use passel_sdk::ir::{AtomicOp, Attributes, Inst, Ordering, Type, Value, View};
use passel_sdk::mir::{Address, Anchor, Bank, Immediate, Operand, Reg, RegSet, Source};
use passel_sdk::target::TlsModel;

use super::{Arm, alu_width};
use crate::features::{LSE, SVE};

/// Whether an access of `size` bytes can add this to its base.
pub fn is_offset(offset: i64, size: u32) -> bool {
    let size = i64::from(size.max(1));
    (-256..256).contains(&offset) || offset % size == 0 && (0..4096).contains(&(offset / size))
}

fn is_ordered(ordering: Ordering) -> bool {
    !matches!(ordering, Ordering::NotAtomic | Ordering::Relaxed)
}

fn named(anchor: Anchor, value: i64) -> Source {
    Source::Immediate(Immediate { anchor, value, ..0.into() })
}

impl Arm<'_> {
    /// The address in `pointer`, for an access of `size` bytes.
    pub(super) fn address(&mut self, pointer: Value, size: u32) -> Address {
        let func = self.ir;
        let (base, offset) = self.peel_offsets(pointer, |offset| is_offset(offset, size));
        let is_aligned =
            |symbol| self.declarations[symbol].align >= size && offset % i64::from(size) == 0;
        let has_page = func.const_symbol(base).is_some_and(is_aligned);
        match self.constant_address(base, offset) {
            Some(address @ Address { anchor: Anchor::Slot(_), .. }) => return address,
            Some(address) if has_page => {
                return Address {
                    base: self.make(MakeOp::Page, named(address.anchor, offset)),
                    ..address
                };
            }
            _ if !is_offset(offset, size) => return Address::based(self.reg(pointer), 0),
            _ => {}
        }
        match func.view_of(base) {
            View::PtrAdd(add)
                if offset == 0
                    && !self.is_next_iteration(base, add.base)
                    && self.is_cheap_to_repeat(base) =>
            {
                let scaled = self.scaled_by(add.offset, size);
                let (index, scale) = scaled.map_or((add.offset, 1), |index| (index, size as u8));
                let word =
                    self.extension_of(index).filter(|&(narrow, _)| func.ty(narrow) == Type::I32);
                let (index, modifier) = word
                    .map_or((index, Default::default()), |(narrow, is_signed)| {
                        (narrow, if is_signed { SXTW } else { UXTW })
                    });
                Address { modifier, ..Address::indexed(self.reg(add.base), self.reg(index), scale) }
            }
            _ => Address::based(self.reg(base), offset),
        }
    }

    /// Puts the address of a symbol, a slot or data in a register.
    pub(super) fn address_of(&mut self, constant: Value) -> Reg {
        if let Some(address) = self.constant_address(constant, 0) {
            return self.make(MakeOp::AddressOf, address);
        }
        let name = named(self.anchor(constant).expect("the constant is an address"), 0);
        let data = self.ir.const_symbol(constant).map(|symbol| &self.declarations[symbol]);
        let offset = match data
            .filter(|data| data.has(Attributes::THREAD_LOCAL))
            .map(|data| tls_model(data, self.target.options()))
        {
            None => return self.make(MakeOp::GotEntry, name),
            Some(TlsModel::LOCAL_EXEC) => return self.make(MakeOp::LocalThreadAddress, name),
            Some(TlsModel::INITIAL_EXEC) => self.make(MakeOp::ThreadOffset, name),
            Some(_) => {
                let offset = self.general();
                // The callee keeps every other register, but of an SVE one only what Advanced SIMD sees.
                let scalable = [Bank::VECTOR, Bank::PREDICATE]
                    .map(|bank| RegSet::from_mask(bank, u32::MAX) & self.out.set.allocatable);
                let lost = if self.holds_whole_vectors && self.machine.has(SVE) {
                    scalable[0] | scalable[1]
                } else {
                    RegSet::EMPTY
                };
                let extra = [
                    Operand::output(offset).fixed_to(x(0)),
                    Operand::clobbers(RegSet::of(&[x(1)]) | lost),
                ];
                self.emit_with(
                    Transfer { op: TransferOp::CallForThreadLocal, width: 8, target: name },
                    &extra,
                );
                offset
            }
        };
        let base = self.make(MakeOp::ThreadPointer, 0);
        self.arithmetic(ArithmeticOp::Add, 8, base, offset)
    }

    pub(super) fn load_as(&mut self, op: LoadOp, width: u8, ty: Type, address: Address) -> Reg {
        let result = self.temporary(ty);
        self.emit(Load { op, width, result, address });
        result
    }

    pub(super) fn load(&mut self, ty: Type, address: Address) -> Reg {
        self.load_as(LoadOp::Ldr, ty.bytes() as u8, ty, address)
    }

    pub(super) fn select_load(&mut self, ty: Type, load: LoadOperands) -> Reg {
        if is_ordered(load.access.ordering) {
            let address = Address::based(self.reg(load.address), 0);
            let bits = self.load_as(LoadOp::Ldar, ty.bytes() as u8, Type::I64, address);
            return self.move_to_bank(bits, ty, super::class_of(ty).bank);
        }
        let address = self.address(load.address, ty.bytes());
        let result = self.load(ty, address);
        self.annotate_object(load.address, load.access);
        result
    }

    /// A value as a store takes it.
    pub(super) fn stored(&mut self, value: Value) -> Source {
        match self.ir.ty(value) {
            ty if ty.bytes() <= 8 && self.ir.is_zero(value) => 0.into(),
            Type::I1 => self.extended(value, false, 4).into(),
            _ => self.reg(value).into(),
        }
    }

    fn select_store(&mut self, store: StoreOperands) {
        let (ty, mut value) = (self.ir.ty(store.value), self.stored(store.value));
        let (op, address) = if is_ordered(store.access.ordering) {
            value =
                value.reg().map_or(value, |reg| self.move_to_bank(reg, ty, Bank::INTEGER).into());
            (StoreOp::Stlr, Address::based(self.reg(store.address), 0))
        } else {
            (StoreOp::Str, self.address(store.address, ty.bytes()))
        };
        self.emit(Store { op, width: ty.bytes() as u8, address, value });
        self.annotate_object(store.address, store.access);
    }

    /// Selects an instruction that changes memory or the stack pointer, if `inst` is one.
    pub(super) fn select_effect(&mut self, inst: Inst) -> bool {
        match self.ir.view(inst) {
            View::Store(store) if !self.ir.ty(store.value).is_scalable() => {
                self.select_store(store)
            }
            View::Store(store) if self.ir.ty(store.value).is_mask() => {
                let (address, value) =
                    (Address::based(self.reg(store.address), 0), self.reg(store.value).into());
                let width = super::class_of(self.ir.ty(store.value)).bytes;
                self.emit(Store { op: StoreOp::Str, width, address, value });
            }
            View::AtomicRmw(rmw) => self.select_atomic(self.ir.result(inst), rmw),
            View::Cmpxchg(exchange) => {
                let (result, ty) = (self.ir.result(inst), self.ir.ty(exchange.expected));
                let (expected, replacement) = (
                    self.extended(exchange.expected, false, alu_width(ty)),
                    self.reg(exchange.replacement),
                );
                let (old, address) =
                    (self.general(), Address::based(self.reg(exchange.address), 0));
                let op = if self.machine.has(LSE) {
                    CompareExchangeOp::Casal
                } else {
                    CompareExchangeOp::LoopExchange
                };
                self.emit(CompareExchange {
                    op,
                    width: ty.bytes() as u8,
                    old,
                    expected,
                    replacement,
                    address,
                });
                self.define(result, old);
                self.define_flag(inst, Condition::Eq);
            }
            View::Memcpy(_) => self.select_bytes(BareOp::CopyForward, inst),
            View::Memmove(_) => self.select_bytes(BareOp::CopyBytes, inst),
            View::Memset(_) => self.select_bytes(BareOp::SetBytes, inst),
            View::Fence(fence) => self.emit(Bare {
                op: if fence.access.ordering == Ordering::Acquire {
                    BareOp::DmbLoads
                } else {
                    BareOp::Dmb
                },
                width: 0,
            }),
            View::Prefetch(prefetch) => {
                // Streaming, or kept in the third, second or first cache; for reading or for writing.
                let number = [1, 4, 2, 0][prefetch.number as usize & 3]
                    | i64::from(prefetch.number & 4) << 2;
                let address = Address::based(self.reg(prefetch.operand), 0);
                self.emit(Prefetch { op: PrefetchOp::Prfm, width: 8, address, number });
            }
            View::StackRestore(restore) => {
                let source = self.reg(restore.operand);
                self.move_stack_pointer(source);
            }
            _ => return self.select_scalable_effect(inst),
        }
        true
    }

    fn select_bytes(&mut self, op: BareOp, inst: Inst) {
        let [destination, source, size] = [0, 1, 2].map(|number| {
            Operand::input(self.reg(self.ir.operands(inst)[number])).fixed_to(x(number))
        });
        let changed = Operand::clobbers(RegSet::of(&[x(0), x(1), x(2)]));
        self.emit_with(Bare { op, width: 0 }, &[destination, source, size, changed]);
    }

    fn select_atomic(&mut self, result: Value, rmw: AtomicRmw) {
        use AtomicRmwOp::*;
        let ty = self.ir.ty(result);

        let (mut value, address) = (self.reg(rmw.value), Address::based(self.reg(rmw.address), 0));
        let (by_loop, by_lse, preparation) = match rmw.op {
            AtomicOp::Add => (LoopAdd, Ldaddal, None),
            AtomicOp::Sub => (LoopSub, Ldaddal, Some(ArithmeticOp::Sub)),
            AtomicOp::And => (LoopAnd, Ldclral, Some(ArithmeticOp::Orn)),
            AtomicOp::Or => (LoopOr, Ldsetal, None),
            AtomicOp::Xor => (LoopXor, Ldeoral, None),
            _ => (LoopSwap, Swpal, None),
        };
        if let Some(op) = preparation.filter(|_| self.machine.has(LSE)) {
            value = self.arithmetic(op, alu_width(ty), 0, value);
        }
        let (op, old, scratch) =
            (if self.machine.has(LSE) { by_lse } else { by_loop }, self.general(), self.general());
        self.emit(Atomic { op, width: ty.bytes() as u8, old, scratch, value, address });
        self.define(result, old);
    }
}
