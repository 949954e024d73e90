//! Records whose scalars are stored big-endian. Every target is little-endian.

use super::{ATOMIC, BitField, RecordId, TypeKind, Types};

pub const UNREACHABLE: &str =
    "a big-endian record's floats, vectors and arrays of wide scalars are not supported";

impl Types {
    /// Makes each wide integer a bit-field, so that every access to it is known to be one.
    pub fn make_big_endian(&mut self, id: RecordId) {
        for index in 0..self.records[id].members.len() {
            let mut member = self.records[id].members[index];
            let (ty, element) = (member.ty, self.innermost(member.ty));
            // GCC leaves pointers as they are, and a nested record has an order of its own.
            let has_order = self.size(element) > 1
                && !matches!(self.kind(element), TypeKind::Pointer(_) | TypeKind::Record(_));
            if let Some(field) = &mut member.bit_field {
                field.is_big_endian = true;
            } else if has_order && self.is_integer(ty) && !self.is_bit_int(ty) && !ty.has(ATOMIC) {
                let bytes = self.size(ty) as u8;
                member.bit_field =
                    Some(BitField { shift: 0, width: 8 * bytes, bytes, is_big_endian: true });
            } else {
                member.is_unreachable = has_order;
            }
            self.records[id].members[index] = member;
        }
    }
}
