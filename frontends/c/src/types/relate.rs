//! How types relate: compatibility, composite types, promotions and the usual conversions.

use super::{ATOMIC, Length, Signature, Type, TypeKind, Types};
use passel_sdk::ir::Opcode;

impl Types {
    pub fn compatible(&self, a: Type, b: Type) -> bool {
        if a == b {
            return true;
        }
        a.qualifiers() == b.qualifiers()
            && match (self.kind(a), self.kind(b)) {
                (a, b) if a == b => true,
                (TypeKind::Pointer(a), TypeKind::Pointer(b)) => self.compatible(a, b),
                (TypeKind::Array(_, Length::Fixed(a)), TypeKind::Array(_, Length::Fixed(b)))
                    if a != b =>
                {
                    false
                }
                (TypeKind::Array(a, _), TypeKind::Array(b, _)) => self.compatible(a, b),
                (TypeKind::Enum(id), TypeKind::Integer(integer))
                | (TypeKind::Integer(integer), TypeKind::Enum(id)) => {
                    self.enums[id].underlying == Some(integer)
                }
                (TypeKind::Function(a), TypeKind::Function(b)) => {
                    self.signatures_agree(&self.signatures[a], &self.signatures[b])
                }
                _ => false,
            }
    }

    /// Compatible but for their qualifiers, which for arrays are those of the elements.
    pub fn compatible_unqualified(&self, a: Type, b: Type) -> bool {
        match (self.kind(a), self.kind(b)) {
            (TypeKind::Array(_, Length::Fixed(a)), TypeKind::Array(_, Length::Fixed(b)))
                if a != b =>
            {
                false
            }
            (TypeKind::Array(a, _), TypeKind::Array(b, _)) => self.compatible_unqualified(a, b),
            _ => self.compatible(a.without(!ATOMIC & 15), b.without(!ATOMIC & 15)),
        }
    }

    fn signatures_agree(&self, a: &Signature, b: &Signature) -> bool {
        let survives_promotion = |signature: &Signature| {
            let is_promoted =
                |&ty: &Type| self.compatible(self.argument_promoted(ty), self.plain(ty));
            !signature.is_variadic && signature.parameters.iter().all(is_promoted)
        };
        let is_member_of = |union: Type, ty: Type| {
            let union = self.record(union).filter(|record| record.is_transparent);
            union.is_some_and(|union| {
                union.members.iter().any(|member| self.compatible_unqualified(member.ty, ty))
            })
        };
        let agree = |(&a, &b): (&Type, &Type)| {
            self.compatible_unqualified(a, b) || is_member_of(a, b) || is_member_of(b, a)
        };
        self.compatible_unqualified(a.result, b.result)
            && a.interface == b.interface
            && match (a.has_prototype, b.has_prototype) {
                (true, true) => {
                    a.is_variadic == b.is_variadic
                        && a.parameters.len() == b.parameters.len()
                        && a.parameters.iter().zip(&b.parameters).all(agree)
                }
                _ => survives_promotion(a) && survives_promotion(b),
            }
    }

    /// What two compatible types say together.
    pub fn composite(&mut self, a: Type, b: Type) -> Type {
        let kind = match (self.kind(a), self.kind(b)) {
            _ if a == b => return a,
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => TypeKind::Pointer(self.composite(a, b)),
            (TypeKind::Array(a, a_length), TypeKind::Array(b, b_length)) => {
                let prefers_b = a_length == Length::Unknown || matches!(b_length, Length::Fixed(_));
                TypeKind::Array(self.composite(a, b), if prefers_b { b_length } else { a_length })
            }
            (TypeKind::Function(id), TypeKind::Function(_))
                if !self.signatures[id].has_prototype =>
            {
                return b;
            }
            (TypeKind::Function(first), TypeKind::Function(second)) => {
                let [ours, theirs] = [first, second].map(|id| &self.signatures[id]);
                if ours.result == theirs.result && ours.parameters == theirs.parameters {
                    return a;
                }
                let (mut merged, theirs) = (ours.clone(), theirs.clone());
                merged.result = self.composite(merged.result, theirs.result);
                for (own, other) in merged.parameters.iter_mut().zip(theirs.parameters) {
                    *own = self.composite(*own, other);
                }
                return self.function(merged);
            }
            _ => return a,
        };
        if kind == self.kind(a) {
            return a;
        }
        let ty = self.intern(kind);
        self.qualified(ty, a.qualifiers())
    }

    /// The instruction that converts between two real numbers, or the lanes of two vectors.
    /// Pointers count as unsigned integers. `None` if the bits stay as they are.
    pub fn conversion(&self, from: Type, to: Type) -> Option<Opcode> {
        let (source, target) = (self.ir(from), self.ir(to));
        let by_sign = |ty, signed, unsigned| if self.is_signed(ty) { signed } else { unsigned };
        let widens = target.lane_bits() > source.lane_bits();
        Some(match (source.is_float(), target.is_float()) {
            (true, false) => by_sign(to, Opcode::FPTOSI, Opcode::FPTOUI),
            (false, true) => by_sign(from, Opcode::SITOFP, Opcode::UITOFP),
            _ if source.lane_bits() == target.lane_bits() => return None,
            (true, true) if widens => Opcode::FPEXT,
            (true, true) => Opcode::FPTRUNC,
            (false, false) if widens => by_sign(from, Opcode::SEXT, Opcode::ZEXT),
            (false, false) => Opcode::TRUNC,
        })
    }

    /// After the integer promotions.
    #[inline]
    pub fn promoted(&self, ty: Type) -> Type {
        match self.integer(ty) {
            Some(built_in) if built_in.precedence() < Type::INT.precedence() => Type::INT,
            Some(built_in) => built_in,
            None => self.plain(ty),
        }
    }

    /// As it is passed to a function without a prototype.
    pub fn argument_promoted(&self, ty: Type) -> Type {
        if self.plain(ty) == Type::FLOAT { Type::DOUBLE } else { self.promoted(ty) }
    }

    /// The usual arithmetic conversions of two promoted real types.
    pub fn common(&self, a: Type, b: Type) -> Type {
        // A `_BitInt` ranks by its width, and just below a standard type that is as wide.
        let rank = |ty: Type| match self.kind(ty) {
            TypeKind::BitInt(width, _) => (width, 0),
            TypeKind::Float(_) => (u32::MAX, ty.precedence()),
            _ => (self.bits(ty), ty.precedence()),
        };
        let (low, high) = if rank(a) < rank(b) { (a, b) } else { (b, a) };
        let loses_values =
            self.is_signed(high) && !self.is_signed(low) && self.width(low) == self.width(high);
        if loses_values { self.unsigned(high) } else { high }
    }
}
