//! Places: where an object is, what is known about accessing it, and its loads and stores.

use super::function::{Binding, Lowering};
use crate::ast::{ExprId, ExprKind, LocalId};
use crate::types::{ATOMIC, BitField, RecordId, Type, TypeKind, VOLATILE};
use passel_sdk::ir::{self, Access, AliasTag, Flags, Opcode, Ordering, Value};

#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub ty: Type,
    pub access: Access,
    pub bit_field: Option<BitField>,
    /// It is reached through a union or a `may_alias` type, so its own type says nothing about aliasing.
    pub is_punned: bool,
}

/// The alias class of all bit-fields, whose storage overlaps their neighbours'.
const BIT_FIELDS: u16 = 1;

impl Lowering<'_, '_> {
    /// The object of type `ty` at `address`.
    pub fn object(&self, address: Value, ty: Type) -> Place {
        let is_punned = !self.body.semantics.strict_aliasing || self.types.may_alias(ty);
        let tag = AliasTag {
            class: if is_punned { 0 } else { self.alias_class(ty) },
            ..AliasTag::default()
        };
        let access = Access {
            tag,
            volatile: self.types.innermost(ty).has(VOLATILE),
            ..Access::aligned(self.types.align(ty))
        };
        Place { address, ty, access, bit_field: None, is_punned }
    }

    /// One class for each size of integer and each float, and one for all pointers.
    fn alias_class(&self, ty: Type) -> u16 {
        match self.types.ir(ty).lane() {
            ir::Type::I16 => 2,
            ir::Type::I32 => 3,
            ir::Type::I64 => 4,
            ir::Type::I128 => 5,
            ir::Type::F16 => 6,
            ir::Type::F32 => 7,
            ir::Type::F64 => 8,
            ir::Type::F80 | ir::Type::F128 => 9,
            ir::Type::PTR | ir::Type::PTR32 => 10,
            _ => 0,
        }
    }

    /// A subobject of `outer` at `address`, whose offset from it is a multiple of `offset`.
    fn within(&self, outer: Place, address: Value, offset: u64, ty: Type) -> Place {
        let mut place = self.object(address, ty);
        place.is_punned |= outer.is_punned;
        place.access.align_log2 = outer.access.at_offset(offset as i64).align_log2;
        place.access.volatile |= outer.access.volatile;
        // A character array may stand for any object, and a vector for several members.
        let is_distinct =
            self.alias_class(self.types.innermost(ty)) != 0 && !self.types.is_vector(ty);
        place.access.tag.field = if is_distinct { outer.access.tag.field } else { 0 };
        if place.is_punned {
            place.access.tag = AliasTag::default();
        }
        place
    }

    pub fn subobject(&mut self, outer: Place, offset: u64, ty: Type) -> Place {
        let address = self.b.flagged(Flags::INBOUNDS).ptradd_imm(outer.address, offset as i64);
        self.within(outer, address, offset, ty)
    }

    pub fn untagged(place: Place) -> Place {
        Place {
            is_punned: true,
            access: Access { tag: AliasTag::default(), ..place.access },
            ..place
        }
    }

    pub fn temporary(&mut self, ty: Type) -> Place {
        let slot = self.b.add_slot(self.types.size(ty), self.types.align(ty));
        let address = self.b.slot_address(slot);
        Self::untagged(self.object(address, ty.unqualified()))
    }

    pub fn local_place(&mut self, id: LocalId) -> Place {
        let local = &self.unit.locals[id];
        let align = self.types.align(local.ty).max(local.align);
        if self.module.locals[id] == Value::NONE {
            let slot = self.b.add_slot(self.types.size(local.ty), align);
            self.module.locals[id] = self.b.slot_address(slot);
        }
        let mut place = self.object(self.module.locals[id], local.ty);
        if self.types.has_variable_size(local.ty) {
            let holder = self.object(place.address, Type::VOID_POINTER);
            place.address = self.load(holder);
        }
        place.access.volatile |= self.body.has_volatile_locals;
        place
    }

    /// The slot that keeps the address of a variable-length array.
    pub fn array_holder(&mut self, id: LocalId) -> Place {
        let holder = self.temporary(Type::VOID_POINTER);
        self.module.locals[id] = holder.address;
        holder
    }

    /// Where a place is, or the memory that holds a value.
    pub fn place(&mut self, expr: ExprId) -> Place {
        let ty = self.ty(expr);
        match self.unit.exprs[expr].kind {
            ExprKind::Local(id) => self.local_place(id),
            ExprKind::Global(id) => {
                let symbol = self.module.symbol(id);
                let address = self.b.symbol_address(symbol);
                let mut place = self.object(address, ty);
                place.access.align_log2 =
                    Access::aligned(self.module.global_alignment(&self.unit.globals[id]))
                        .align_log2;
                place
            }
            ExprKind::String(id) => {
                let symbol = self.module.string_symbol(id);
                let address = self.b.symbol_address(symbol);
                self.object(address, ty)
            }
            ExprKind::Deref(pointer) => self.pointee(pointer, ty),
            ExprKind::Member(record, index) => self.member(record, index, ty),
            ExprKind::Part(number, index) => {
                let number = self.place(number);
                self.subobject(number, u64::from(index) * self.types.size(ty), ty)
            }
            ExprKind::Lane(vector, lane) => {
                let (vector, lane, size) =
                    (self.place(vector), self.value(lane), self.types.size(ty));
                let offset = self.b.binary_imm(Opcode::MUL, lane, size as i64);
                let address = self.b.flagged(Flags::INBOUNDS).ptradd(vector.address, offset);
                self.within(vector, address, size, ty)
            }
            ExprKind::CompoundLiteral(local, initializer) => {
                let place = self.local_place(local);
                self.initialize(place, initializer);
                place
            }
            ExprKind::Load(place) if self.types.is_aggregate(ty) && !self.ty(place).has(ATOMIC) => {
                self.place(place)
            }
            ExprKind::Bound if let Binding::Aggregate(place) = self.binding(expr) => place,
            ExprKind::Assign(target, value)
                if self.types.is_aggregate(ty) && !self.ty(target).has(ATOMIC) =>
            {
                self.assign_aggregate(target, value)
            }
            _ => {
                let temporary = self.temporary(ty);
                self.value_into(expr, temporary);
                temporary
            }
        }
    }

    /// An element of an array that is named right there inherits what is known of the array.
    fn pointee(&mut self, pointer: ExprId, ty: Type) -> Place {
        let (base, step) = match self.unit.exprs[pointer].kind {
            ExprKind::Binary(Opcode::PTRADD, flags, base, offset) => (base, Some((flags, offset))),
            _ => (pointer, None),
        };
        if let ExprKind::AddressOf(array) = self.unit.exprs[base].kind
            && self.types.is_array(self.ty(array))
            && !self.types.has_variable_size(ty)
        {
            let array = self.place(array);
            let Some((flags, offset)) = step else {
                return self.within(array, array.address, 0, ty);
            };
            let (multiple, offset) = (
                self.unit.constant(offset).map_or(self.types.size(ty), |bytes| bytes as u64),
                self.value(offset),
            );
            let address = if self.b.is_zero(offset) {
                array.address
            } else {
                self.b.flagged(flags).ptradd(array.address, offset)
            };
            return self.within(array, address, multiple, ty);
        }
        let address = self.value(pointer);
        self.object(address, ty)
    }

    fn member(&mut self, record: ExprId, index: u32, ty: Type) -> Place {
        let TypeKind::Record(id) = self.types.kind(self.ty(record)) else {
            unreachable!("a member's base is a record")
        };
        let (mut outer, member) = (self.place(record), self.unit.member(record, index));
        outer.is_punned |= self.types.records[id].is_union;
        if !outer.is_punned {
            outer.access.tag.field = self.field_tag(id, index);
        }
        let place = self.subobject(outer, member.offset, ty);
        Self::as_bit_field(place, member.bit_field)
    }

    pub fn as_bit_field(mut place: Place, bit_field: Option<BitField>) -> Place {
        if bit_field.is_some() && !place.is_punned {
            place.access.tag = AliasTag { class: BIT_FIELDS, ..AliasTag::default() };
        }
        Place { bit_field, ..place }
    }

    /// 0, which says nothing, once the numbers run out.
    fn field_tag(&mut self, record: RecordId, index: u32) -> u16 {
        let module = &mut *self.module;
        let end = module.next_field + self.types.records[record].members.len() as u32;
        if module.first_fields[record] == 0 && end <= u16::MAX.into() {
            module.first_fields[record] = std::mem::replace(&mut module.next_field, end) as u16;
        }
        if module.first_fields[record] == 0 {
            0
        } else {
            module.first_fields[record] + index as u16
        }
    }

    /// Reads a scalar or vector.
    pub fn load(&mut self, place: Place) -> Value {
        match place.bit_field {
            Some(field) => self.load_bit_field(place, field),
            None if place.ty.has(ATOMIC) => self.atomic_load(place, Ordering::SeqCst),
            None => {
                let value = self.b.load(self.types.ir(place.ty), place.address, place.access);
                self.without_stray_bits(value, place.ty)
            }
        }
    }

    /// Writes a scalar or vector.
    pub fn store(&mut self, place: Place, value: Value) {
        match place.bit_field {
            Some(field) => self.store_bit_field(place, field, value),
            None if place.ty.has(ATOMIC) => self.atomic_store(place, value, Ordering::SeqCst),
            None => drop(self.b.store(place.address, value, place.access)),
        }
    }

    pub fn copy(&mut self, destination: Place, source: Place, size: u64) {
        if self.is_tuple(destination.ty) {
            let values = self.load_tuple(source);
            self.store_tuple(destination, values.into_iter());
        } else if size > 0 {
            let (size, volatile) =
                (self.b.offset(size as i64), destination.access.volatile || source.access.volatile);
            let access = Access {
                volatile,
                ..Access::aligned(destination.access.align().min(source.access.align()))
            };
            self.b.memcpy(destination.address, source.address, size, access);
        }
    }
}
