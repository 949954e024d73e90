//! SVE loads and stores of every kind, and `compress` and `expand`.

use passel_aarch64_opcodes::*;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Access, Inst, Opcode, Type, Value, View};
use passel_sdk::mir::{Address, Modifier, Operand, Reg};

use super::sve::containers;
use super::{Arm, shape_of};

impl Arm<'_> {
    /// The only index that an access can add is a number of elements.
    fn scalable_address(&mut self, pointer: Value, ty: Type) -> Address {
        let size = ty.lane().bytes();
        match self.ir.view_of(pointer) {
            View::PtrAdd(add)
                if !self.is_next_iteration(pointer, add.base)
                    && self.is_cheap_to_repeat(pointer)
                    && let Some(index) = self.scaled_by(add.offset, size) =>
            {
                Address::indexed(self.reg(add.base), self.reg(index), size as u8)
            }
            _ => Address::based(self.reg(pointer), 0),
        }
    }

    /// The address of each lane of a gather or scatter.
    fn lane_addresses(
        &mut self,
        ty: Type,
        base: Value,
        indices: Value,
        mut scale: u32,
    ) -> Option<Address> {
        let shape = containers(ty);
        let mut index = self.extend_scalable(indices, true, shape.lane);
        if scale != 1 && scale != ty.lane().bytes() {
            // The product of a 32-bit index might not fit its lane.
            let is_safe =
                shape.lane == 8 || u64::from(scale) << self.ir.ty(indices).lane_bits() <= 1 << 32;
            let lanes = ty.with_lane(Type::int(8 * shape.lane as u32));
            let (all, factor) = (
                self.all_lanes(ty),
                is_safe.then(|| {
                    self.scalable_constant(lanes, std::mem::replace(&mut scale, 1).into())
                })?,
            );
            index = self.accumulate(AccumulateOp::Zmul, shape, index, all, factor);
        }
        let modifier = if shape.lane == 4 { SXTW } else { Modifier::NONE };
        Some(Address { modifier, ..Address::indexed(self.reg(base), index, scale as u8) })
    }

    fn load_lanes(
        &mut self,
        op: ScalableLoadOp,
        ty: Type,
        mask: Reg,
        address: Address,
        access: Access,
        extra: &[Operand],
    ) -> Reg {
        let (result, size, lane) = (self.temporary(ty), shape_of(ty).lane, containers(ty).lane);
        self.emit_with(
            ScalableLoad { op, width: SCALABLE, result, mask, address, size, lane },
            extra,
        );
        self.annotate(access);
        result
    }

    /// Inactive lanes are loaded as zero.
    fn with_fallback(&mut self, ty: Type, mask: Reg, loaded: Reg, fallback: Value) -> Reg {
        if self.ir.is_zero(fallback) || self.ir.is_undef(fallback) {
            return loaded;
        }
        let fallback = self.reg(fallback);
        self.choose_lanes(ty, mask, loaded, fallback)
    }

    /// `value` extended to its containers, if it is a load. A load fills them with zeros by itself.
    pub(super) fn extending_load(&mut self, value: Value, is_signed: bool) -> Option<Reg> {
        let (func, ty) = (self.ir, self.ir.ty(value));
        let (pointer, mask, access) = match func.view_of(value) {
            View::Load(load) | View::SpeculativeLoad(load) => (load.address, None, load.access),
            View::MaskedLoad(load)
                if func.is_zero(load.fallback) || func.is_undef(load.fallback) =>
            {
                (load.address, Some(load.mask), load.access)
            }
            View::FirstFaultingLoad(_) if !is_signed => return Some(self.reg(value)),
            _ => return None,
        };
        if !is_signed {
            return Some(self.reg(value));
        }
        (func.use_count(value) == 1
            && self.sees_same_memory(func.def_inst(value)?)
            && access.is_plain())
        .then(|| {
            let (mask, address) = (
                if let Some(mask) = mask { self.reg(mask) } else { self.all_lanes(ty) },
                self.scalable_address(pointer, ty),
            );
            self.load_lanes(ScalableLoadOp::Ld1s, ty, mask, address, access, &[])
        })
    }

    pub(super) fn select_scalable_load(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use ScalableLoadOp::Ld1;
        Some(match self.ir.view(inst) {
            View::Load(load) | View::SpeculativeLoad(load) => {
                let (all, address) = (self.all_lanes(ty), self.scalable_address(load.address, ty));
                self.load_lanes(Ld1, ty, all, address, load.access, &[])
            }
            View::MaskedLoad(load) => {
                let (mask, address) =
                    (self.reg(load.mask), self.scalable_address(load.address, ty));
                let loaded = self.load_lanes(Ld1, ty, mask, address, load.access, &[]);
                self.with_fallback(ty, mask, loaded, load.fallback)
            }
            View::ExpandLoad(load) => {
                let (mask, address) =
                    (self.reg(load.mask), self.scalable_address(load.address, ty));
                let read = self.packed_mask(ty, mask);
                let packed = self.load_lanes(Ld1, ty, read, address, load.access, &[]);
                let (spread, fallback) = (self.expand(ty, packed, mask), self.reg(load.fallback));
                self.choose_lanes(ty, mask, spread, fallback)
            }
            View::Gather(gather) => {
                let (mask, address) = (
                    self.reg(gather.mask),
                    self.lane_addresses(ty, gather.base, gather.indices, gather.scale)?,
                );
                let loaded = self.load_lanes(Ld1, ty, mask, address, gather.access, &[]);
                self.with_fallback(ty, mask, loaded, gather.fallback)
            }
            View::Compress(masked) => {
                self.binary_of(BinaryOp::Compact, containers(ty), masked.mask, masked.vector)
            }
            View::Expand(masked) => {
                let (vector, mask) = (self.reg(masked.vector), self.reg(masked.mask));
                self.expand(ty, vector, mask)
            }
            _ => return None,
        })
    }

    /// The mask of as many first lanes as `mask` has active ones.
    fn packed_mask(&mut self, ty: Type, mask: Reg) -> Reg {
        let count = self.count_active(ty, mask);
        self.lanes_while(WhileOp::Whilelo, ty, 8, 0.into(), count)
    }

    /// A histogram of equal lanes counts the active ones so far, which is one more than each one's source.
    fn expand(&mut self, ty: Type, packed: Reg, mask: Reg) -> Reg {
        let shape = containers(ty);
        let ones = self.scalable_constant(ty.with_lane(Type::int(8 * shape.lane as u32)), 1);
        let ranks = self.temporary(ty);
        self.emit(Governed {
            op: GovernedOp::Histcnt,
            width: SCALABLE,
            result: ranks,
            governor: mask.into(),
            left: ones,
            right: ones.into(),
            lane: shape.lane,
        });
        let sources = self.binary(BinaryOp::Vsub, shape, ranks, ones);
        self.binary(BinaryOp::Tbl, shape, packed, sources)
    }

    /// Selects `inst` if it is a scalable store of some kind, or a first-faulting load.
    pub(super) fn select_scalable_effect(&mut self, inst: Inst) -> bool {
        let func = self.ir;
        let (stored, mask, address) = match func.view(inst) {
            View::FirstFaultingLoad(load) => {
                let ty = func.ty(func.result(inst));
                let (mask, address, read) = (
                    self.reg(load.mask),
                    self.scalable_address(load.address, ty),
                    self.temporary(ty.condition()),
                );
                let loaded = self.load_lanes(
                    ScalableLoadOp::Ldff1,
                    ty,
                    mask,
                    address,
                    load.access,
                    &[Operand::output(read)],
                );
                func.results(inst)
                    .zip([loaded, read])
                    .for_each(|(result, reg)| self.define(result, reg));
                return true;
            }
            View::Store(store) => (
                store.value,
                self.all_lanes(func.ty(store.value)),
                self.scalable_address(store.address, func.ty(store.value)),
            ),
            View::MaskedStore(store) | View::CompressStore(store) => (
                store.value,
                self.reg(store.mask),
                self.scalable_address(store.address, func.ty(store.value)),
            ),
            View::Scatter(scatter) => match self.lane_addresses(
                func.ty(scatter.value),
                scatter.base,
                scatter.indices,
                scatter.scale,
            ) {
                Some(address) => (scatter.value, self.reg(scatter.mask), address),
                None => return false,
            },
            _ => return false,
        };
        let (ty, mut value, mut mask) = (func.ty(stored), self.reg(stored), mask);
        if func.opcode(inst) == Opcode::COMPRESS_STORE {
            (value, mask) = (
                self.binary(BinaryOp::Compact, containers(ty), mask, value),
                self.packed_mask(ty, mask),
            );
        }
        self.emit(ScalableStore {
            op: ScalableStoreOp::St1,
            width: SCALABLE,
            address,
            value,
            mask,
            size: shape_of(ty).lane,
            lane: containers(ty).lane,
        });
        self.annotate(func.access(inst));
        true
    }
}
