//! RVV loads and stores of every kind.

use passel_riscv_opcodes::*;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Inst, Opcode, Type, Value, View};
use passel_sdk::mir::{Address, Operand, Reg, Role};

use super::Riscv;
use super::mask::Active;
use super::vector::shape_of;

use VectorOp::*;

/// Where the lanes of an access are: side by side from `base`, or at `offsets` from it.
#[derive(Clone, Copy)]
struct Place {
    base: Value,
    offsets: Option<Reg>,
}

impl Place {
    fn at(base: Value) -> Self {
        Self { base, offsets: None }
    }

    /// An access side by side has its lane size in its opcode.
    fn shape(self, ty: Type) -> Shape {
        Shape { is_typed: self.offsets.is_some(), ..shape_of(ty) }
    }
}

impl Riscv<'_> {
    fn indexed(&mut self, base: Value, indices: Value, scale: u32) -> Place {
        let (from, narrow) = (self.ir.ty(indices), self.reg(indices));
        let ty = from.with_lane(self.machine.word_type());
        let wide = self.resize_lanes(narrow, from, ty, true);
        let offsets = match scale {
            1 => wide,
            _ if scale.is_power_of_two() => self.vector(Vsll, ty, wide, i64::from(scale.ilog2())),
            _ => {
                let scale = self.number(scale.into());
                self.vector(Vmul, ty, wide, scale)
            }
        };
        Place { base, offsets: Some(offsets) }
    }

    fn fallback(&mut self, value: Value) -> Option<Reg> {
        (!self.ir.is_undef(value)).then(|| self.reg(value))
    }

    /// With `lanes_read`, the load stops short of a fault.
    fn load_lanes(
        &mut self,
        ty: Type,
        place: Place,
        active: Active,
        kept: Option<Reg>,
        lanes_read: Option<Reg>,
    ) -> Reg {
        let (Active { mask, length }, offsets) = (active, place.offsets);
        let op = match (lanes_read, offsets) {
            (Some(_), _) => VectorLoadOp::Vleff,
            (_, Some(_)) => VectorLoadOp::Vluxei,
            _ => VectorLoadOp::Vle,
        };
        let (result, address) = (self.temporary(ty), Address::based(self.reg(place.base), 0));
        let (width, shape, access) =
            (self.machine.word, place.shape(ty), self.ir.access(self.root()));
        let load = VectorLoad { op, width, result, address, offsets, kept, mask, length, shape };
        self.emit_with(load, lanes_read.map(Operand::output).as_slice());
        self.annotate(access);
        if mask.or(offsets).is_some() {
            self.last_operands()[0].role = Role::EARLY_DEF;
        }
        result
    }

    pub(super) fn select_vector_load(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (place, active, kept) = match self.ir.view(inst) {
            View::Load(load) | View::SpeculativeLoad(load) => {
                (Place::at(load.address), Active::default(), None)
            }
            View::MaskedLoad(load) => {
                (Place::at(load.address), self.active(load.mask), self.fallback(load.fallback))
            }
            View::Gather(gather) => (
                self.indexed(gather.base, gather.indices, gather.scale),
                self.active(gather.mask),
                self.fallback(gather.fallback),
            ),
            View::ExpandLoad(load) => {
                let (active, kept) = (self.active(load.mask), self.fallback(load.fallback));
                let (place, Some(mask)) = (Place::at(load.address), active.mask) else {
                    return Some(self.load_lanes(ty, Place::at(load.address), active, kept, None));
                };
                let (ranks, count) =
                    (self.vector_unary(Viota, ty, mask), self.count_active(ty, active));
                let packed = self.load_lanes(
                    ty,
                    place,
                    Active { mask: None, length: Some(count) },
                    None,
                    None,
                );
                let (left, right, mask) =
                    (Some(packed.into()), Some(ranks.into()), kept.map(|_| mask));
                let blank = Self::blank(Vrgather, shape_of(ty));
                return Some(self.emit_vector(Vector {
                    left,
                    right,
                    kept,
                    mask,
                    length: active.length,
                    ..blank
                }));
            }
            _ => return None,
        };
        Some(self.load_lanes(ty, place, active, kept, None))
    }

    /// Selects `inst` if it is a vector store of some kind, or a first-faulting load.
    pub(super) fn select_vector_effect(&mut self, inst: Inst) -> bool {
        let func = self.ir;
        let (stored, place, mut active) = match func.view(inst) {
            View::FirstFaultingLoad(load) => {
                let (ty, active, count) =
                    (func.ty(func.result(inst)), self.active(load.mask), self.lanes_read_by(inst));
                let lanes = self.load_lanes(ty, Place::at(load.address), active, None, Some(count));
                self.define(func.result(inst), lanes);
                if let Some(read) = func.results(inst).nth(1).filter(|&read| self.is_needed(read)) {
                    let passed = self.prefix_mask(ty, count);
                    let mask = active
                        .mask
                        .map_or(passed, |mask| self.vector(Vmand, ty.condition(), passed, mask));
                    self.define(read, mask);
                }
                return true;
            }
            View::Store(store) => (store.value, Place::at(store.address), Active::default()),
            View::MaskedStore(store) | View::CompressStore(store) => {
                (store.value, Place::at(store.address), self.active(store.mask))
            }
            View::Scatter(scatter) => (
                scatter.value,
                self.indexed(scatter.base, scatter.indices, scatter.scale),
                self.active(scatter.mask),
            ),
            _ => return false,
        };
        let (ty, mut value) = (func.ty(stored), self.reg(stored));
        if let Some(mask) = active.mask.filter(|_| func.opcode(inst) == Opcode::COMPRESS_STORE) {
            let (left, right, count) =
                (Some(value.into()), Some(mask.into()), self.count_active(ty, active));
            value = self.emit_vector(Vector {
                left,
                right,
                length: active.length,
                ..Self::blank(Vcompress, shape_of(ty))
            });
            active = Active { mask: None, length: Some(count) };
        }
        let (Active { mask, length }, offsets) = (active, place.offsets);
        let op = if offsets.is_some() { VectorStoreOp::Vsoxei } else { VectorStoreOp::Vse };
        let (address, width) = (Address::based(self.reg(place.base), 0), self.machine.word);
        self.emit(VectorStore {
            op,
            width,
            address,
            value,
            offsets,
            mask,
            length,
            shape: place.shape(ty),
        });
        self.annotate(func.access(inst));
        true
    }
}
