//! Objects whose contents are known: reading them in constant expressions, and the rules of `constexpr`.

use super::Constant;
use crate::ast::{Address, Base, Element, ExprId, ExprKind, InitializerId};
use crate::parse::Parser;
use crate::types::Type;

impl Parser<'_> {
    /// Whether a place is a `constexpr` object or a member of one.
    #[inline]
    pub(super) fn is_constexpr(&self, mut place: ExprId) -> bool {
        loop {
            match self.kind(place) {
                ExprKind::Member(record, _) => place = record,
                ExprKind::Local(id) => return self.unit.locals[id].constexpr.is_some(),
                ExprKind::Global(id) => return self.unit.globals[id].is_constexpr,
                _ => return false,
            }
        }
    }

    /// The scalar in a string, a compound literal or a `const` object.
    pub(super) fn read_constant(&self, place: ExprId) -> Option<Constant> {
        let (types, ty) = (&self.unit.types, self.ty(place));
        if types.is_aggregate(ty) || types.is_vector(ty) || self.bit_field(place).is_some() {
            return None;
        }
        match self.kind(place) {
            ExprKind::Local(id) if let Some(value) = self.unit.locals[id].value => {
                self.evaluate(value, true)
            }
            _ => self.read_within(place, 0, ty),
        }
    }

    /// The scalar of type `ty` that lies `offset` bytes into a place.
    fn read_within(&self, place: ExprId, offset: u64, ty: Type) -> Option<Constant> {
        let types = &self.unit.types;
        let Address { base, offset: start, .. } = match self.kind(place) {
            _ if self.unit.exprs[place].has_effects => return None,
            ExprKind::Load(inner) => return self.read_within(inner, offset, ty),
            ExprKind::Member(record, index) => {
                let offset = offset.checked_add(self.unit.member(record, index).offset)?;
                return self.read_within(record, offset, ty);
            }
            ExprKind::Local(id) => {
                return self.read_initializer(self.unit.locals[id].constexpr?, offset, ty);
            }
            ExprKind::CompoundLiteral(_, initializer) => {
                return self.read_initializer(initializer, offset, ty);
            }
            _ => match self.evaluate_address(place, true)? {
                Constant::Address(address) => address,
                Constant::Bits(_) => return None,
            },
        };
        let offset = offset.checked_add_signed(start)?;
        match base {
            Base::String(id) if types.is_integer(ty) => {
                let bytes = self.unit.strings[id].bytes.get(usize::try_from(offset).ok()?..)?;
                let bytes = bytes.get(..types.size(ty) as usize)?.iter().rev();
                Some(Constant::Bits(bytes.fold(0, |bits, &byte| bits << 8 | u128::from(byte))))
            }
            Base::Global(id) => {
                let global = &self.unit.globals[id];
                let is_known = !global.attributes.weak && offset < types.size(global.ty);
                self.read_initializer(global.initializer.filter(|_| is_known)?, offset, ty)
            }
            _ => None,
        }
    }

    fn read_initializer(&self, id: InitializerId, offset: u64, ty: Type) -> Option<Constant> {
        let types = &self.unit.types;
        let overlaps = |element: &&Element| {
            let size = element.bit_field.map_or(types.size(element.ty), |field| field.bytes.into());
            element.offset < offset.saturating_add(types.size(ty)) && offset < element.offset + size
        };
        let Some(element) = self.unit.initializers[id].iter().rev().find(overlaps) else {
            return Some(Constant::Bits(0));
        };
        let within = offset.checked_sub(element.offset).filter(|_| element.bit_field.is_none())?;
        match self.kind(element.value) {
            _ if within == 0 && types.ir(element.ty) == types.ir(ty) => {
                self.evaluate(element.value, true)
            }
            _ if types.is_aggregate(element.ty) => self.read_within(element.value, within, ty),
            _ => None,
        }
    }

    /// Whether `converted`, which initializes part of a `constexpr` object, has the value of `written`.
    pub fn keeps_value(&self, written: ExprId, converted: ExprId) -> bool {
        let (types, from, to) = (&self.unit.types, self.ty(written), self.ty(converted));
        if types.is_pointer(to) {
            self.try_bits(converted, true) == Some(0)
        } else if types.is_integer(to) {
            types.is_integer(from) && self.exact(written, true) == self.exact(converted, true)
        } else if types.is_float(to) && types.real(from).is_some() {
            let restored =
                self.unit.constant(converted).map(|bits| self.convert_bits(bits, to, from));
            restored.flatten().zip(self.unit.constant(written)).is_none_or(|(a, b)| a == b)
        } else {
            true
        }
    }
}
