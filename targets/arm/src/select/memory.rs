//! Addresses, loads, stores and atomic operations.

use passel_arm_opcodes::registers::QUADS;
use passel_arm_opcodes::*;
use passel_sdk::codegen::select::Selector;
use passel_sdk::codegen::symbols::tls_model;
use passel_sdk::ir::operands::{Load as LoadOperands, Store as StoreOperands};
use passel_sdk::ir::{Access, AtomicOp, Attributes, Inst, Ordering, Type, Value, View};
use passel_sdk::mir::{self, Address, Anchor, Bank, Reg, Source};
use passel_sdk::target::TlsModel;

use super::{Arm, class_of};

/// What an access can add to its base register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// For words and unsigned bytes: 12 bits, or a shifted register.
    Word,
    /// For other integers and for pairs: 8 bits, or a register.
    Half,
    /// 8 bits, counted in words.
    Float,
    /// Nothing.
    Vector,
}

impl Reach {
    pub fn of(ty: Type) -> Self {
        match ty.bytes() {
            _ if ty.is_vector() => Self::Vector,
            _ if ty.is_float() => Self::Float,
            1 | 4 => Self::Word,
            _ => Self::Half,
        }
    }

    pub fn of_inst(func: &mir::Function, inst: &mir::Inst) -> Self {
        match (
            func.view::<Load>(inst).map(|load| load.op),
            func.view::<Store>(inst).map(|store| store.op),
        ) {
            (Some(LoadOp::Ldr), _) | (_, Some(StoreOp::Str)) if inst.width != 2 => Self::Word,
            (Some(LoadOp::Vldr), _) | (_, Some(StoreOp::Vstr)) => Self::Float,
            (Some(LoadOp::Ldr | LoadOp::Ldrs), _) | (_, Some(StoreOp::Str)) | (None, None) => {
                Self::Half
            }
            _ => Self::Vector,
        }
    }

    /// The part of `offset` that the access can add itself.
    pub fn remainder(self, offset: i64) -> i64 {
        match self {
            Self::Word => offset % 4096,
            Self::Half => offset % 256,
            Self::Float if offset % 4 == 0 => offset % 1024,
            _ => 0,
        }
    }

    pub fn takes(self, offset: i64) -> bool {
        self.remainder(offset) == offset
    }

    /// Whether to leave `offset` to the access. Neighbouring vectors step the scratch register along.
    pub fn folds(self, offset: i64) -> bool {
        if self == Self::Vector { Self::Half } else { self }.takes(offset)
    }

    pub fn takes_scale(self, scale: i64) -> bool {
        self == Self::Word && (1..=128).contains(&scale) && scale.count_ones() == 1
            || self == Self::Half && scale == 1
    }
}

/// The load and the store for a register of `bank`, at an address that may be a multiple of 4.
pub fn access_ops(bank: Bank, width: u8, is_aligned: bool) -> (LoadOp, StoreOp) {
    match (bank, width) {
        (Bank::INTEGER, _) => (LoadOp::Ldr, StoreOp::Str),
        (QUADS, 1) => (LoadOp::Vld1Byte, StoreOp::Vst1Byte),
        (QUADS, 2) => (LoadOp::Vld1Half, StoreOp::Vst1Half),
        (QUADS, 4) => (LoadOp::Vld1Word, StoreOp::Vst1Word),
        (QUADS, _) if width == 16 || !is_aligned => (LoadOp::Vld1, StoreOp::Vst1),
        _ => (LoadOp::Vldr, StoreOp::Vstr),
    }
}

fn is_ordered(access: Access) -> bool {
    !matches!(access.ordering, Ordering::NotAtomic | Ordering::Relaxed)
}

impl Arm<'_> {
    /// The address in `pointer`.
    pub(super) fn address(&mut self, pointer: Value, reach: Reach) -> Address {
        let func = self.ir;
        let (base, offset) = self.peel_offsets(pointer, |offset| reach.folds(offset));
        match self.constant_address(base, offset) {
            Some(address @ Address { anchor: Anchor::Slot(_), .. }) => return address,
            _ if !reach.folds(offset) => return Address::based(self.reg(pointer), 0),
            _ => {}
        }
        match func.view_of(base) {
            View::PtrAdd(add)
                if offset == 0
                    && reach.takes_scale(1)
                    && !self.is_next_iteration(base, add.base)
                    && self.is_cheap_to_repeat(base) =>
            {
                let scaled =
                    [2, 4, 8, 16, 32, 64, 128].into_iter().filter(|_| reach == Reach::Word);
                let (index, scale) = scaled
                    .filter_map(|scale: u8| {
                        Some((self.scaled_by(add.offset, scale.into())?, scale))
                    })
                    .next()
                    .unwrap_or((add.offset, 1));
                Address::indexed(self.reg(add.base), self.reg(index), scale)
            }
            _ => Address::based(self.reg(base), offset),
        }
    }

    /// Puts the address of a symbol, a slot or data in a register.
    pub(super) fn address_of(&mut self, constant: Value) -> Reg {
        if let Some(address) = self.constant_address(constant, 0) {
            return self.make(MakeOp::AddressOf, address);
        }
        let anchor = self.anchor(constant).expect("the constant is an address");
        let name = Source::from(anchor);
        let data = self.ir.const_symbol(constant).map(|symbol| &self.declarations[symbol]);
        let thread_local = data.filter(|data| data.has(Attributes::THREAD_LOCAL));
        let offset = match thread_local.map(|data| tls_model(data, self.target.options())) {
            None => return self.make(MakeOp::GotEntry, name),
            Some(TlsModel::LOCAL_EXEC) => self.make(MakeOp::LocalThreadOffset, name),
            Some(TlsModel::INITIAL_EXEC) => self.make(MakeOp::ThreadOffset, name),
            Some(_) => {
                let index = self.make(MakeOp::ThreadIndex, name);
                return self.call_runtime("__tls_get_addr", &[index])[0];
            }
        };
        let base = self.make(MakeOp::ThreadPointer, 0);
        self.arithmetic(ArithmeticOp::Add, base, offset)
    }

    fn load_at(&mut self, ty: Type, address: Address, is_aligned: bool) -> Reg {
        let (result, width) = (self.temporary(ty), ty.bytes() as u8);
        self.emit(Load {
            op: access_ops(class_of(ty).bank, width, is_aligned).0,
            width,
            result,
            address,
        });
        result
    }

    fn store_at(&mut self, ty: Type, address: Address, value: Reg, is_aligned: bool) {
        let width = ty.bytes() as u8;
        self.emit(Store {
            op: access_ops(class_of(ty).bank, width, is_aligned).1,
            width,
            address,
            value,
        });
    }

    /// Loads from an address that is aligned for `ty`.
    pub(super) fn load(&mut self, ty: Type, address: Address) -> Reg {
        self.load_at(ty, address, true)
    }

    pub(super) fn store(&mut self, ty: Type, address: Address, value: Reg) {
        self.store_at(ty, address, value, true);
    }

    fn barrier_if(&mut self, is_needed: bool) {
        if is_needed {
            self.emit(Bare { op: BareOp::Dmb, width: 0 });
        }
    }

    pub(super) fn select_load(
        &mut self,
        ty: Type,
        LoadOperands { address: pointer, access }: LoadOperands,
    ) -> Reg {
        let address = self.address(pointer, Reach::of(ty));
        let result = self.load_at(ty, address, access.align() >= 4);
        self.annotate_object(pointer, access);
        self.barrier_if(is_ordered(access));
        result
    }

    /// A value as a store takes it.
    pub(super) fn stored(&mut self, value: Value) -> Reg {
        if self.ir.ty(value) == Type::I1 { self.extended(value, false) } else { self.reg(value) }
    }

    fn select_store(&mut self, StoreOperands { address: pointer, value, access }: StoreOperands) {
        let (ty, value) = match (self.ir.ty(value), self.ir.const_bits(value)) {
            (Type::F32, Some(bits)) => (Type::I32, self.number(bits as u32)),
            (ty, _) => (ty, self.stored(value)),
        };
        let address = self.address(pointer, Reach::of(ty));
        self.barrier_if(is_ordered(access));
        self.store_at(ty, address, value, access.align() >= 4);
        self.annotate_object(pointer, access);
        self.barrier_if(access.ordering == Ordering::SeqCst);
    }

    /// Selects an instruction that changes memory or the stack pointer, if `inst` is one.
    pub(super) fn select_effect(&mut self, inst: Inst) -> bool {
        let is_fenced = is_ordered(self.ir.access(inst));
        match self.ir.view(inst) {
            View::Store(store) => self.select_store(store),
            View::AtomicRmw(rmw) => {
                let op = match rmw.op {
                    AtomicOp::Add => AtomicRmwOp::LoopAdd,
                    AtomicOp::Sub => AtomicRmwOp::LoopSub,
                    AtomicOp::And => AtomicRmwOp::LoopAnd,
                    AtomicOp::Or => AtomicRmwOp::LoopOr,
                    AtomicOp::Xor => AtomicRmwOp::LoopXor,
                    _ => AtomicRmwOp::LoopSwap,
                };
                let (value, address) =
                    (self.reg(rmw.value), Address::based(self.reg(rmw.address), 0));
                let (width, old, scratch) =
                    (self.ir.ty(rmw.value).bytes() as u8, self.general(), self.general());
                self.barrier_if(is_fenced);
                self.emit(Atomic { op, width, old, scratch, value, address });
                self.barrier_if(is_fenced);
                self.selection.define(self.selection.ir.result(inst), old);
            }
            View::Cmpxchg(exchange) => {
                let (expected, replacement) =
                    (self.extended(exchange.expected, false), self.reg(exchange.replacement));
                let (old, address) =
                    (self.general(), Address::based(self.reg(exchange.address), 0));
                let (op, width) =
                    (CompareExchangeOp::LoopExchange, self.ir.ty(exchange.expected).bytes() as u8);
                self.barrier_if(is_fenced);
                self.emit(CompareExchange { op, width, old, expected, replacement, address });
                self.barrier_if(is_fenced);
                self.selection.define(self.selection.ir.result(inst), old);
                self.define_flag(inst, Condition::Eq);
            }
            View::Fence(_) => self.barrier_if(true),
            View::Prefetch(prefetch) => {
                let address = Address::based(self.reg(prefetch.operand), 0);
                self.emit(Prefetch { op: PrefetchOp::Pld, width: 4, address });
            }
            View::StackRestore(restore) => {
                let source = self.reg(restore.operand);
                self.move_stack_pointer(source);
            }
            _ => return false,
        }
        true
    }
}
