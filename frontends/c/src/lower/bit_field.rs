//! Reading and writing bit-fields. Storage whose size is not a power of two is reached in pieces.

use super::function::Lowering;
use super::place::Place;
use crate::types::BitField;
use passel_sdk::ir::{self, Access, Flags, Opcode, Value};

/// One access to a bit-field's storage.
struct Piece {
    offset: i64,
    ty: ir::Type,
    /// Which of this piece's bits belong to the field.
    shift: u32,
    width: u32,
    /// Where those are within the field.
    position: u32,
}

fn pieces(field: BitField) -> impl Iterator<Item = Piece> {
    // Where a run of bits starts if the storage is one little-endian number.
    let mirrored = move |start: u32, length: u32| match field.is_big_endian {
        true => 8 * u32::from(field.bytes) - start - length,
        false => start,
    };
    let first = mirrored(field.shift.into(), field.width.into());
    let end = first + u32::from(field.width);
    let sizes = [16, 8, 4, 2, 1].into_iter().filter(move |size| u32::from(field.bytes) & size != 0);
    sizes.scan(0, move |next, size| {
        let start = std::mem::replace(next, *next + size * 8);
        let (low, high) = (first.max(start), end.min(*next));
        Some(Piece {
            offset: (mirrored(start, size * 8) / 8).into(),
            ty: ir::Type::int(size * 8),
            shift: low - start,
            width: high - low,
            position: low - first,
        })
    })
}

impl Lowering<'_, '_> {
    fn shifted(&mut self, opcode: Opcode, value: Value, amount: u32) -> Value {
        let amount = {
            let ty = self.b.ty(value);
            self.b.int(ty, amount.into())
        };
        if self.b.is_zero(amount) { value } else { self.folded(opcode, value, amount) }
    }

    fn masked(&mut self, value: Value, mask: u128) -> Value {
        let mask = {
            let ty = self.b.ty(value);
            self.b.constant(ty, mask)
        };
        if self.b.is_ones(mask) { value } else { self.folded(Opcode::AND, value, mask) }
    }

    fn folded(&mut self, opcode: Opcode, lhs: Value, rhs: Value) -> Value {
        let (ty, operands) = (self.b.ty(lhs), self.b.const_bits(lhs).zip(self.b.const_bits(rhs)));
        match operands.and_then(|(lhs, rhs)| ir::fold_binary(opcode, ty, lhs, rhs)) {
            Some(bits) => self.b.constant(ty, bits),
            None => self.b.binary(opcode, lhs, rhs),
        }
    }

    /// The `width` bits of `value` from `shift` up, extended to its whole width.
    pub fn extracted(&mut self, value: Value, shift: u32, width: u32, is_signed: bool) -> Value {
        let bits = self.b.ty(value).bits();
        if is_signed {
            let raised = self.shifted(Opcode::SHL, value, bits - shift - width);
            return self.shifted(Opcode::ASHR, raised, bits - width);
        }
        let lowered = self.shifted(Opcode::LSHR, value, shift);
        if shift + width == bits {
            lowered
        } else {
            self.masked(lowered, ir::truncate(u128::MAX, width))
        }
    }

    /// What reading a place gives after `value` is stored in it.
    pub fn as_stored(&mut self, place: Place, value: Value) -> Value {
        place.bit_field.map_or(value, |field| {
            self.extracted(value, 0, field.width.into(), self.types.is_signed(place.ty))
        })
    }

    fn locate(&mut self, place: Place, piece: &Piece) -> (Value, Access) {
        (
            self.b.flagged(Flags::INBOUNDS).ptradd_imm(place.address, piece.offset),
            place.access.at_offset(piece.offset),
        )
    }

    fn reordered(&mut self, field: BitField, storage: Value) -> Value {
        let is_swapped = field.is_big_endian && self.b.ty(storage).bytes() > 1;
        if is_swapped { self.b.bswap(storage) } else { storage }
    }

    pub fn load_bit_field(&mut self, place: Place, field: BitField) -> Value {
        let ty = self.types.ir(place.ty);
        let mut result = None;
        for piece in pieces(field) {
            let (address, access) = self.locate(place, &piece);
            let is_signed = self.types.is_signed(place.ty)
                && piece.position + piece.width == field.width.into();
            let storage = self.b.load(piece.ty, address, access);
            let storage = self.reordered(field, storage);
            let bits = self.extracted(storage, piece.shift, piece.width, is_signed);
            let bits = self.b.resize(ty, bits, is_signed);
            let bits = self.shifted(Opcode::SHL, bits, piece.position);
            result = Some(result.map_or(bits, |lower| self.b.or(lower, bits)));
        }
        result.expect("a named bit-field has storage")
    }

    pub fn store_bit_field(&mut self, place: Place, field: BitField, value: Value) {
        for piece in pieces(field) {
            let (address, access) = self.locate(place, &piece);
            let mask = ir::truncate(u128::MAX, piece.width);
            let bits = self.shifted(Opcode::LSHR, value, piece.position);
            let mut bits = self.b.resize(piece.ty, bits, false);
            if piece.width < piece.ty.bits() {
                let own = self.masked(bits, mask);
                let own = self.shifted(Opcode::SHL, own, piece.shift);
                let storage = self.b.load(piece.ty, address, access);
                let storage = self.reordered(field, storage);
                let others = self.masked(storage, !(mask << piece.shift));
                bits = if self.b.is_zero(own) { others } else { self.b.or(others, own) };
            }
            let bits = self.reordered(field, bits);
            self.b.store(address, bits, access);
        }
    }
}
