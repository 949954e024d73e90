//! Sizes, alignments and the placement of members, as the System V ABIs define them.

use super::{ATOMIC, CONST, Length, Member, RecordId, Type, TypeKind, Types};
use crate::names::Name;

/// A member as it was declared.
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub width: Option<u32>,
    /// From `aligned` or `_Alignas`; otherwise 0.
    pub align: u32,
    pub is_packed: bool,
}

#[derive(Clone, Copy)]
pub struct BitField {
    /// The first bit, counted from the start of the storage.
    pub shift: u8,
    pub width: u8,
    /// The size of the storage, which holds no member that is not a bit-field.
    pub bytes: u8,
    /// If so, bits are counted from the top of each byte, and the first is the most significant.
    pub is_big_endian: bool,
}

impl Types {
    /// 1 for `void` and functions, as in GNU C; 0 for an array of unknown or variable length.
    pub fn size(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) => 1,
            TypeKind::Integer(built_in) | TypeKind::Float(built_in) => {
                self.layouts[built_in.index()].size.into()
            }
            TypeKind::Complex(part) => 2 * self.size(part),
            TypeKind::Pointer(_) => self.abi.pointer.size.into(),
            TypeKind::Array(element, Length::Fixed(length)) => {
                self.size(element).saturating_mul(length)
            }
            TypeKind::Array(..) => 0,
            TypeKind::Vector(element, lanes) => self.size(element) * u64::from(lanes),
            // There is room for the longest that SVE allows.
            TypeKind::Scalable(_, count) => 256 * u64::from(count),
            TypeKind::Record(id) => self.records[id].size,
            TypeKind::BitInt(width, _) if self.is_limbed(ty) => {
                width.div_ceil(8).next_multiple_of(self.abi.bit_int_chunk).into()
            }
            TypeKind::Enum(_) | TypeKind::BitInt(..) => self.ir(ty).bytes().into(),
        }
    }

    pub fn align(&self, ty: Type) -> u32 {
        let data = &self.data[ty.index()];
        let align = match data.kind {
            _ if data.align != 0 => data.align,
            TypeKind::Void | TypeKind::Function(_) => 1,
            TypeKind::Integer(built_in) | TypeKind::Float(built_in) => {
                self.layouts[built_in.index()].align
            }
            TypeKind::Complex(inner) | TypeKind::Array(inner, _) => self.align(inner),
            TypeKind::BitInt(..) => (self.size(ty) as u32).min(self.abi.bit_int_chunk),
            TypeKind::Pointer(_) => self.abi.pointer.align,
            TypeKind::Vector(..) => self.size(ty).min(self.abi.max_vector_alignment.into()) as u32,
            TypeKind::Scalable(..) => 16,
            TypeKind::Record(id) => self.records[id].align.max(1),
            TypeKind::Enum(id) => self.align(self.enums[id].underlying.unwrap_or(Type::UINT)),
        };
        if ty.has(ATOMIC) && matches!(self.size(ty), 2 | 4 | 8 | 16) {
            align.max(self.size(ty) as u32)
        } else {
            align
        }
    }

    pub fn is_lock_free(&self, size: u64) -> bool {
        size.is_power_of_two() && size <= self.abi.max_atomic_bytes.into()
    }

    pub fn largest_object(&self) -> u64 {
        u64::MAX >> (65 - 8 * self.abi.pointer.size)
    }

    /// Completes a record. `pack` is the limit that `#pragma pack` puts on its members' alignment.
    pub fn lay_out(&mut self, id: RecordId, fields: &[Field], least_align: u32, pack: Option<u32>) {
        let is_union = self.records[id].is_union;
        let (mut next_bit, mut end_bit, mut record_align) = (0u128, 0u128, least_align.max(1));
        let mut members = Vec::with_capacity(fields.len());
        for field in fields {
            let natural = self.align(field.ty);
            let align = match field.width {
                // Packing does not apply to a bit-field without bits.
                Some(0) => natural.max(field.align),
                _ => if field.is_packed { 1 } else { natural }
                    .max(field.align)
                    .min(pack.unwrap_or(u32::MAX)),
            };
            let size_bits = u128::from(self.size(field.ty)) * 8;
            let round = |bit: u128, align: u32| bit.next_multiple_of(u128::from(align) * 8);
            let start = match field.width {
                _ if is_union => 0,
                None | Some(0) => round(next_bit, align),
                Some(width) => {
                    let start = if field.align == 0 {
                        next_bit
                    } else {
                        round(next_bit, field.align.min(align))
                    };
                    let straddles =
                        start % (u128::from(natural) * 8) + u128::from(width) > size_bits;
                    if straddles && !field.is_packed && pack.is_none() {
                        round(start, natural)
                    } else {
                        start
                    }
                }
            };
            if field.width.is_none()
                || field.name != Name::EMPTY
                || self.abi.unnamed_bit_fields_align
            {
                record_align = record_align.max(align);
            }
            next_bit = start + field.width.map_or(size_bits, u128::from);
            end_bit = end_bit.max(next_bit);
            let bit_field = field.width.map(|width| {
                let shift = (start % 8) as u32;
                BitField {
                    shift: shift as u8,
                    width: width as u8,
                    bytes: (shift + width).div_ceil(8) as u8,
                    is_big_endian: false,
                }
            });
            members.push(Member {
                name: field.name,
                ty: field.ty,
                offset: (start / 8) as u64,
                align,
                bit_field,
                is_unreachable: false,
            });
        }
        let size = end_bit
            .div_ceil(8)
            .next_multiple_of(record_align.into())
            .try_into()
            .unwrap_or(u64::MAX);
        self.widen_bit_field_storage(&mut members, size, is_union);
        let is_const = |member: &Member| {
            let ty = self.innermost(member.ty);
            ty.has(CONST) || self.record(ty).is_some_and(|record| record.has_const_member)
        };
        let has_const_member = members.iter().any(is_const);
        let record = &mut self.records[id];
        (record.members, record.size, record.align) = (members, size, record_align);
        (record.is_complete, record.has_const_member) = (true, has_const_member);
    }

    /// Lets each bit-field be reached by one access, where that touches no other memory location.
    fn widen_bit_field_storage(&self, members: &mut [Member], size: u64, is_union: bool) {
        let in_run = |member: &Member| member.bit_field.is_some_and(|field| field.width > 0);
        let mut start = 0;
        while start < members.len() {
            let end = start + members[start..].iter().take_while(|member| in_run(member)).count();
            let low = members[start].offset;
            let high = members.get(end).filter(|_| !is_union).map_or(size, |next| next.offset);
            for member in &mut members[start..end] {
                let Some(field) = &mut member.bit_field else { continue };
                let (first, needed) = (member.offset, u64::from(field.bytes));
                let aligned =
                    [self.size(member.ty), 4, 2, 1, 8].map(|bytes| (first - first % bytes, bytes));
                let smallest = needed.next_power_of_two();
                let unaligned = [(first, smallest), (high.saturating_sub(smallest), smallest)];
                let fits = |&(offset, bytes): &(u64, u64)| {
                    bytes <= 16
                        && (low..=first).contains(&offset)
                        && (first.saturating_add(needed)..=high)
                            .contains(&offset.saturating_add(bytes))
                };
                if let Some((offset, bytes)) = aligned.into_iter().chain(unaligned).find(fits) {
                    field.shift += ((first - offset) * 8) as u8;
                    (member.offset, field.bytes) = (offset, bytes as u8);
                }
            }
            start = end + 1;
        }
    }
}
