//! Conversions: of places to values, by promotion, as if by assignment, and by casts.

use crate::ast::{Element, Expr, ExprId, ExprKind};
use crate::diagnostics::{Result, Warning};
use crate::parse::Parser;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::{ATOMIC, BitField, CONST, Member, Type, TypeKind, VOLATILE};

/// Why a value is converted as if by assignment.
#[derive(Clone, Copy)]
pub enum Context {
    Assignment,
    Initialization,
    Return,
    /// Counted from 1.
    Argument(usize),
}

impl Context {
    fn phrase(self, from: &str, to: &str) -> String {
        match self {
            Context::Assignment => format!("assigning {from} to {to}"),
            Context::Initialization => format!("initializing {to} with {from}"),
            Context::Return => format!("returning {from} as {to}"),
            Context::Argument(number) => {
                format!("passing {from} as argument {number} of type {to}")
            }
        }
    }
}

impl Parser<'_> {
    /// Reads a place, or turns an array or function into a pointer. A value stays as it is.
    #[inline]
    pub fn value(&mut self, expr: ExprId) -> Result<ExprId> {
        if self.kind(expr).is_place() { self.read(expr) } else { Ok(expr) }
    }

    fn read(&mut self, place: ExprId) -> Result<ExprId> {
        let (ty, loc) = (self.ty(place), self.loc(place));
        let target = match (self.unit.types.kind(ty), self.kind(place)) {
            (TypeKind::Array(element, _), _) => element,
            (TypeKind::Function(_), ExprKind::Deref(pointer)) => return Ok(pointer),
            (TypeKind::Function(_), _) => ty,
            (TypeKind::Void, ExprKind::Deref(pointer)) => {
                return Ok(self.convert(pointer, Type::VOID));
            }
            (TypeKind::Void | TypeKind::Record(_) | TypeKind::Enum(_), _)
                if !self.unit.types.is_complete(ty) =>
            {
                return self.require_complete(ty, loc).map(|()| place);
            }
            _ => return Ok(self.add(ExprKind::Load(place), ty.unqualified(), loc)),
        };
        let pointer = self.unit.types.pointer(target);
        Ok(self.add(ExprKind::AddressOf(place), pointer, loc))
    }

    /// The bit-field that a place is.
    pub fn bit_field(&self, place: ExprId) -> Option<BitField> {
        if let ExprKind::Member(record, index) = self.kind(place) {
            self.unit.member(record, index).bit_field
        } else {
            None
        }
    }

    /// The bit-field that a value comes straight from.
    pub fn source_bit_field(&self, mut value: ExprId) -> Option<BitField> {
        loop {
            value = match self.kind(value) {
                ExprKind::Load(place)
                | ExprKind::Assign(place, _)
                | ExprKind::Update { target: place, .. } => place,
                ExprKind::Comma(_, last) | ExprKind::Let { body: last, .. } => last,
                _ => return self.bit_field(value),
            }
        }
    }

    /// After the integer promotions, which for a bit-field depend on its width.
    pub fn promoted_type(&self, value: ExprId) -> Type {
        let (types, ty) = (&self.unit.types, self.ty(value));
        let promoted = types.promoted(ty);
        match Some(value)
            .filter(|_| promoted != Type::INT && !types.is_bit_int(ty))
            .and_then(|value| self.source_bit_field(value))
        {
            Some(field) if field.width < 32 || field.width == 32 && types.is_signed(ty) => {
                Type::INT
            }
            Some(field) if field.width == 32 => Type::UINT,
            _ => promoted,
        }
    }

    pub fn promote(&mut self, value: ExprId) -> ExprId {
        self.convert(value, self.promoted_type(value))
    }

    /// `stand_in`, promoted now if `original` is a bit-field, whose width it does not know.
    pub fn with_promotion_of(&mut self, stand_in: ExprId, original: ExprId) -> ExprId {
        if self.source_bit_field(original).is_some() {
            self.convert(stand_in, self.promoted_type(original))
        } else {
            stand_in
        }
    }

    /// A conversion that is known to be allowed.
    #[inline]
    pub fn convert(&mut self, value: ExprId, to: Type) -> ExprId {
        if self.ty(value) == to.unqualified() {
            value
        } else {
            self.change_type(value, to.unqualified())
        }
    }

    fn change_type(&mut self, value: ExprId, to: Type) -> ExprId {
        let (types, from, loc) = (&self.unit.types, self.ty(value), self.loc(value));
        let kind = match (types.kind(from), types.kind(to)) {
            (_, TypeKind::Void) => ExprKind::Convert(value),
            (TypeKind::Record(_) | TypeKind::Scalable(..), _) => return value,
            (TypeKind::Complex(_), _) | (_, TypeKind::Complex(_)) => {
                return self.convert_complex(value, to);
            }
            (TypeKind::Vector(..), _) | (_, TypeKind::Vector(..)) => ExprKind::Reinterpret(value),
            _ if types.is_limbed(from) || types.is_limbed(to) => {
                return self.convert_limbed(value, to);
            }
            _ => ExprKind::Convert(value),
        };
        let converted = self.add(kind, to, loc);
        self.within_width(converted)
    }

    pub fn is_null_pointer(&self, value: ExprId) -> bool {
        let ty = self.ty(value);
        self.unit.constant(value) == Some(0)
            && (self.unit.types.is_integer(ty) || ty == Type::VOID_POINTER)
    }

    /// A real number or pointer that is zero exactly if `expr`, a place or value, is false.
    pub fn condition(&mut self, expr: ExprId) -> Result<ExprId> {
        let value = self.value(expr)?;
        let (ty, loc) = (self.ty(value), self.loc(value));
        if self.unit.types.is_complex(ty) || self.unit.types.is_limbed(ty) {
            let zero = self.integer(Type::INT, 0, loc);
            return self.binary(Kind::BangEqual, value, zero, loc);
        }
        if self.unit.types.is_scalar(ty) {
            Ok(value)
        } else {
            self.error(loc, format!("{} cannot be a condition", self.describe(ty)))
        }
    }

    /// Converts as if by assignment.
    pub fn assigned(&mut self, value: ExprId, to: Type, context: Context) -> Result<ExprId> {
        let (from, to) = (self.ty(value), to.unqualified());
        if from == to {
            return Ok(value);
        }
        let types = &self.unit.types;
        let doubt = match (types.kind(from), types.kind(to)) {
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => None,
            (TypeKind::Pointer(source), TypeKind::Pointer(target)) => {
                self.pointer_mismatch(source, target)
            }
            (TypeKind::Pointer(_), _) if types.is_bool(to) => None,
            (TypeKind::Pointer(_), _) if types.is_integer(to) => {
                Some((Warning::IntConversion, "makes an integer from a pointer"))
            }
            (_, TypeKind::Pointer(_)) if self.is_null_pointer(value) => None,
            (_, TypeKind::Pointer(_)) if types.is_integer(from) => {
                Some((Warning::IntConversion, "makes a pointer from an integer"))
            }
            (TypeKind::Vector(..), TypeKind::Vector(..)) if types.size(from) == types.size(to) => {
                None
            }
            (a @ (TypeKind::Record(_) | TypeKind::Scalable(..)), b) if a == b => None,
            _ => {
                return self.error(
                    self.loc(value),
                    format!(
                        "incompatible types when {}",
                        context.phrase(&self.describe(from), &self.describe(to))
                    ),
                );
            }
        };
        if let Some((warning, consequence)) = doubt {
            self.warn(
                warning,
                self.loc(value),
                format!(
                    "{} {consequence}",
                    context.phrase(&self.describe(from), &self.describe(to))
                ),
            );
        }
        Ok(self.convert(value, to))
    }

    pub fn pointer_mismatch(&self, source: Type, target: Type) -> Option<(Warning, &'static str)> {
        let types = &self.unit.types;
        let differ_in_sign = || {
            types.is_integer(source)
                && types.is_integer(target)
                && types.unsigned(source) == types.unsigned(target)
                && source.has(ATOMIC) == target.has(ATOMIC)
        };
        if !types.is_void(source)
            && !types.is_void(target)
            && !types.compatible_unqualified(source, target)
            && !differ_in_sign()
        {
            return Some((Warning::IncompatiblePointers, "mixes incompatible pointer types"));
        }
        let lost = types.innermost(source).qualifiers()
            & !types.innermost(target).qualifiers()
            & (CONST | VOLATILE);
        (lost != 0 && !types.is_function(target))
            .then_some((Warning::DiscardedQualifiers, "discards a qualifier"))
    }

    pub fn cast(&mut self, value: ExprId, to: Type, loc: Loc) -> Result<ExprId> {
        let (types, from, to) = (&self.unit.types, self.ty(value), to.unqualified());
        let is_address = |ty| types.is_pointer(ty) || types.is_integer(ty);
        let is_bits = |ty| types.is_vector(ty) || types.is_integer(ty) && !types.is_limbed(ty);
        if from == to && self.source_bit_field(value).is_some() {
            return Ok(self.change_type(value, to));
        }
        if to == Type::VOID_POINTER
            && types.is_pointer(from)
            && self.unit.constant(value) == Some(0)
        {
            // Folded, it would pass for a null pointer constant.
            let kind = ExprKind::Convert(value);
            return Ok(self.unit.exprs.push(Expr {
                kind,
                ty: to,
                loc,
                depth: 1,
                has_effects: false,
            }));
        }
        if types.is_void(to)
            || types.is_arithmetic(from) && types.is_arithmetic(to) && types.is_complete(to)
            || is_address(from) && is_address(to)
            || is_bits(from) && is_bits(to) && types.size(from) == types.size(to)
            || (types.record(to).is_some() || types.is_scalable(to))
                && types.plain(from) == types.plain(to)
        {
            let converted = self.convert(value, to);
            self.unit.exprs[converted].loc = loc;
            return Ok(converted);
        }
        let members = types
            .record(to)
            .filter(|record| record.is_union)
            .map_or(&[][..], |record| &record.members);
        match members.iter().find(|member| types.compatible_unqualified(member.ty, from)) {
            Some(&member) => Ok(self.union_holding(to, member, value)),
            None => self.error(
                loc,
                format!("cannot cast {} to {}", self.describe(from), self.describe(to)),
            ),
        }
    }

    pub fn union_holding(&mut self, union: Type, member: Member, value: ExprId) -> ExprId {
        let (value, loc) = (self.convert(value, member.ty), self.loc(value));
        let initializer = self.unit.initializers.push(vec![Element {
            offset: 0,
            ty: member.ty,
            bit_field: member.bit_field,
            value,
        }]);
        let local = self.new_local(union);
        let literal = self.add(ExprKind::CompoundLiteral(local, initializer), union, loc);
        self.add(ExprKind::Load(literal), union, loc)
    }
}
