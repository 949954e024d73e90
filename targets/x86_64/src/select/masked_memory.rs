//! Operations that touch or move only the active lanes: masked accesses, gathers, compress and expand.

use passel_sdk::codegen::select::Selector;
use passel_sdk::codegen::shuffle::packing_table;
use passel_sdk::ir::operands::{
    Gather as GatherOperands, Masked, MaskedLoad, Scatter as ScatterOperands,
};
use passel_sdk::ir::{Inst, Opcode, Type, Value, View};
use passel_sdk::mir::{Address, Operand, Reg, Source};
use passel_x86_64_opcodes::*;

use super::{X86, by_lane, is_predicate, vector_width};
use crate::features::AVX512;

pub const LOADS: [UnaryOp; 4] =
    [UnaryOp::Movdqu8, UnaryOp::Movdqu16, UnaryOp::Movdqu32, UnaryOp::Movdqu64];
const EXPANDS: [UnaryOp; 4] =
    [UnaryOp::Pexpandb, UnaryOp::Pexpandw, UnaryOp::Pexpandd, UnaryOp::Pexpandq];
const COMPRESSES: [UnaryOp; 4] =
    [UnaryOp::Pcompressb, UnaryOp::Pcompressw, UnaryOp::Pcompressd, UnaryOp::Pcompressq];

impl X86<'_> {
    pub(super) fn select_masked_value(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let is_compress = self.ir.opcode(inst) == Opcode::COMPRESS;
        Some(match self.ir.view(inst) {
            View::MaskedLoad(load) => self.masked_load(by_lane(ty, LOADS), ty, load),
            View::ExpandLoad(load) => self.masked_load(by_lane(ty, EXPANDS), ty, load),
            View::Compress(masked) | View::Expand(masked) if self.has(AVX512) => {
                // Merging into the source avoids the false dependence that zeroing has on Zen.
                let (op, value, mask) = (
                    by_lane(ty, if is_compress { COMPRESSES } else { EXPANDS }),
                    self.reg(masked.vector),
                    self.reg(masked.mask),
                );
                self.masked_unary(op, vector_width(ty), value.into(), mask, Some(value))
            }
            View::Compress(masked) | View::Expand(masked) => {
                self.permute_by_table(is_compress, ty, masked)
            }
            View::Gather(gather) => self.gather(ty, gather),
            _ => return None,
        })
    }

    /// Selects `inst` if it is a masked store of some kind.
    pub(super) fn select_masked_store(&mut self, inst: Inst) -> bool {
        use VectorStoreOp::*;
        let (ops, store) = match self.ir.view(inst) {
            View::CompressStore(store) => {
                ([CompressTo8, CompressTo16, CompressTo32, CompressTo64], store)
            }
            View::MaskedStore(store) if self.has(AVX512) => {
                ([StoreLanes8, StoreLanes16, StoreLanes32, StoreLanes64], store)
            }
            View::MaskedStore(store) => {
                ([MaskmovTo32, MaskmovTo32, MaskmovTo32, MaskmovTo64], store)
            }
            View::Scatter(scatter) => {
                self.scatter(scatter);
                return true;
            }
            _ => return false,
        };
        let ty = self.ir.ty(store.value);
        let (value, mask) = (self.reg(store.value), self.access_mask(ty, store.mask));
        let address = self.accessed(store.address, store.access);
        self.put_with(
            VectorStore { op: by_lane(ty, ops), width: vector_width(ty), address, value },
            &[Operand::input(mask)],
        );
        true
    }

    /// The mask for an access, with no lane active in the unused part of a narrow vector's register.
    fn access_mask(&mut self, ty: Type, mask: Value) -> Reg {
        let width = vector_width(ty);
        if is_predicate(self.ir.ty(mask)) {
            return self.exact_predicate(mask, u32::from(width) / ty.lane().bytes());
        }
        let lanes = self.reg(mask);
        if ty.bytes() >= 16 {
            return lanes;
        }
        let used = self.constant_source(&((1u128 << ty.bits()) - 1).to_le_bytes());
        self.binary(BinaryOp::Pand, width, lanes, used)
    }

    fn masked_load(&mut self, op: UnaryOp, ty: Type, load: MaskedLoad) -> Reg {
        let (width, mask) = (vector_width(ty), self.access_mask(ty, load.mask));
        let rest = (!self.ir.is_zero(load.fallback) && !self.ir.is_undef(load.fallback))
            .then(|| self.reg(load.fallback));
        let address = self.accessed(load.address, load.access);
        if self.has(AVX512) {
            return self.masked_unary(op, width, address.into(), mask, rest);
        }
        let loaded = self.binary(
            if ty.lane_bits() == 32 { BinaryOp::Pmaskmovd } else { BinaryOp::Pmaskmovq },
            width,
            mask,
            address,
        );
        rest.map_or(loaded, |rest| self.blend(ty, width, mask, loaded.into(), rest))
    }

    /// Looks up the permutation for a mask of at most 8 lanes: of bytes for `pshufb`, or of 32-bit
    /// elements for `vpermd`.
    fn permute_by_table(
        &mut self,
        is_compress: bool,
        ty: Type,
        Masked { vector, mask }: Masked,
    ) -> Reg {
        let (width, lanes) = (vector_width(ty), ty.lanes() as usize);
        let per_lane = ty.lane().bytes() as usize / if width == 32 { 4 } else { 1 };
        let entry_bytes = (lanes * per_lane).max(8);
        let table = packing_table(is_compress, lanes, per_lane, entry_bytes);
        let mut index = self.mask_bits(mask);
        if entry_bytes == 16 {
            index = self.lea(4, Address::indexed(index, index, 1));
        }
        let table = self.pooled(&table);
        let entry = Address::indexed(self.lea(8, table), index, 8);
        if width == 32 {
            let (indices, value) =
                (self.unary(UnaryOp::Pmovzxbd, width, entry), self.vector_source(vector));
            return self.binary(BinaryOp::Permd, width, indices, value);
        }
        let value = self.reg(vector);
        let control: Source =
            if entry_bytes == 16 { entry.into() } else { self.load(Type::I8.by(8), entry).into() };
        self.binary(BinaryOp::Pshufb, width, value, control)
    }

    fn scatter(&mut self, scatter: ScatterOperands) {
        use ScatterOp::*;
        let (ty, index_type) = (self.ir.ty(scatter.value), self.ir.ty(scatter.indices));
        let op = [[Pscatterdd, Pscatterdq], [Pscatterqd, Pscatterqq]]
            [index_type.lane_bits() as usize / 64][ty.lane_bits() as usize / 64];
        let (value, mask) = (self.reg(scatter.value), self.access_mask(ty, scatter.mask));
        let address = Address::indexed(
            self.reg(scatter.base),
            self.reg(scatter.indices),
            scatter.scale as u8,
        );
        let (spent, index_width) =
            (self.temporary(ty.condition()), vector_width(index_type).into());
        self.put(Scatter { op, width: vector_width(ty), spent, mask, value, address, index_width });
    }

    fn gather(&mut self, ty: Type, gather: GatherOperands) -> Reg {
        use GatherOp::*;
        let (index_type, width) = (self.ir.ty(gather.indices), vector_width(ty));
        let op = [[Pgatherdd, Pgatherdq], [Pgatherqd, Pgatherqq]]
            [index_type.lane_bits() as usize / 64][ty.lane_bits() as usize / 64];
        let fallback = if self.ir.is_undef(gather.fallback) {
            self.vector_zero(width)
        } else {
            self.reg(gather.fallback)
        };
        let mask = self.access_mask(ty, gather.mask);
        let address =
            Address::indexed(self.reg(gather.base), self.reg(gather.indices), gather.scale as u8);
        let class = self.out.class(mask);
        let (result, spent) = (self.vector_reg(width), self.out.new_reg(class));
        self.put(Gather {
            op,
            width,
            result,
            fallback,
            spent,
            mask,
            address,
            index_width: vector_width(index_type).into(),
        });
        self.last_operands()[3] = Operand::input(mask).tied(2);
        result
    }
}
