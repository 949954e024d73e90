//! Places: members, subscripts, `*` and `&`, and the operators that write to them.

use super::convert::Context;
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::Result;
use crate::names::Name;
use crate::parse::Parser;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::{CONST, RecordId, Type, TypeKind, VOLATILE};

impl Parser<'_> {
    pub fn is_lvalue(&self, expr: ExprId) -> bool {
        self.whole_object(expr).is_place()
    }

    /// What an expression is a member, part or lane of; or else the expression itself.
    fn whole_object(&self, mut expr: ExprId) -> ExprKind {
        while let ExprKind::Member(base, _) | ExprKind::Part(base, _) | ExprKind::Lane(base, _) =
            self.kind(expr)
        {
            expr = base;
        }
        self.kind(expr)
    }

    pub fn dereference(&mut self, pointer: ExprId, loc: Loc) -> Result<ExprId> {
        match self.unit.types.pointee(self.ty(pointer)) {
            Some(target) => Ok(self.add(ExprKind::Deref(pointer), target, loc)),
            None => {
                self.error(loc, format!("{} is not a pointer", self.describe(self.ty(pointer))))
            }
        }
    }

    pub fn address_of(&mut self, place: ExprId, loc: Loc) -> Result<ExprId> {
        let problem = match self.kind(place) {
            ExprKind::Deref(pointer) => return Ok(pointer),
            _ if matches!(self.whole_object(place), ExprKind::Local(id) if self.unit.locals[id].is_register) => {
                "a register variable"
            }
            _ if !self.is_lvalue(place) => "a value that is not an object",
            _ if self.bit_field(place).is_some() => "a bit-field",
            _ => {
                let pointer = self.unit.types.pointer(self.ty(place));
                return Ok(self.add(ExprKind::AddressOf(place), pointer, loc));
            }
        };
        self.error(loc, format!("cannot take the address of {problem}"))
    }

    /// `base` may be a place.
    pub fn subscript(&mut self, base: ExprId, index: ExprId, loc: Loc) -> Result<ExprId> {
        let types = &mut self.unit.types;
        let (base_ty, index_ty) = (self.unit.exprs[base].ty, self.unit.exprs[index].ty);
        let lane = match types.kind(base_ty) {
            TypeKind::Vector(lane, _) => Some(lane),
            _ => types.tuple(base_ty).map(|(member, _)| member),
        };
        if let Some(lane) = lane.filter(|_| types.is_integer(index_ty)) {
            let (ty, ptrdiff_t) = (types.qualified(lane, base_ty.qualifiers()), types.ptrdiff_t);
            let index = self.convert(index, ptrdiff_t);
            return Ok(self.add(ExprKind::Lane(base, index), ty, loc));
        }
        let base = self.value(base)?;
        if !self.unit.types.is_pointer(self.ty(base)) && !self.unit.types.is_pointer(index_ty) {
            return self
                .error(loc, format!("{} is not an array or pointer", self.describe(base_ty)));
        }
        let address = self.binary(Kind::Plus, base, index, loc)?;
        self.dereference(address, loc)
    }

    /// The member with this name, or the anonymous member that holds it.
    pub fn find_member(&mut self, ty: Type, name: Name, loc: Loc) -> Result<(RecordId, u32)> {
        let TypeKind::Record(id) = self.unit.types.kind(ty) else {
            return self.error(
                loc,
                format!(
                    "{} is not a struct or union, so it has no member '{}'",
                    self.describe(ty),
                    self.text(name)
                ),
            );
        };
        self.require_complete(ty, loc)?;
        match self.unit.types.members_by_name.get(&(id, name)) {
            Some(&index) => Ok((id, index)),
            None => self
                .error(loc, format!("{} has no member '{}'", self.describe(ty), self.text(name))),
        }
    }

    /// `record` may be a place.
    pub fn member(&mut self, mut record: ExprId, name: Name, loc: Loc) -> Result<ExprId> {
        loop {
            let (id, index) = self.find_member(self.ty(record), name, loc)?;
            let member = self.unit.types.records[id].members[index as usize];
            if member.is_unreachable {
                return self.error(loc, crate::types::byte_order::UNREACHABLE);
            }
            let ty = self
                .unit
                .types
                .qualified(member.ty, self.ty(record).qualifiers() & (CONST | VOLATILE));
            record = self.add(ExprKind::Member(record, index), ty, loc);
            if member.name == name {
                return Ok(record);
            }
        }
    }

    /// What `__alignof__` says of an expression.
    pub fn declared_alignment(&self, expr: ExprId) -> u32 {
        let asked = match self.kind(expr) {
            ExprKind::Member(record, index) => self.unit.member(record, index).align,
            ExprKind::Local(id) => self.unit.locals[id].align,
            ExprKind::Global(id) => self.unit.globals[id].attributes.align,
            _ => 0,
        };
        if asked == 0 { self.unit.types.align(self.ty(expr)) } else { asked }
    }

    fn require_modifiable(&mut self, place: ExprId, loc: Loc) -> Result<()> {
        let (types, ty) = (&self.unit.types, self.ty(place));
        if !self.is_lvalue(place) {
            return self.error(loc, "cannot assign to a value that is not an object");
        }
        if types.is_array(ty) || types.is_function(ty) {
            return self.error(loc, format!("cannot assign to {}", self.describe(ty)));
        }
        if ty.has(CONST) || types.record(ty).is_some_and(|record| record.has_const_member) {
            return self.error(
                loc,
                format!("cannot assign to a read-only object of type {}", self.describe(ty)),
            );
        }
        self.require_complete(ty, loc)
    }

    pub fn assign(&mut self, place: ExprId, value: ExprId, loc: Loc) -> Result<ExprId> {
        self.require_modifiable(place, loc)?;
        let value = self.assigned(value, self.ty(place), Context::Assignment)?;
        Ok(self.add(ExprKind::Assign(place, value), self.ty(place).unqualified(), loc))
    }

    /// A compound assignment. Its right side is evaluated before its left is read, as that may be a call that changes it.
    pub fn update(
        &mut self,
        operator: Kind,
        target: ExprId,
        operand: ExprId,
        gives_old: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        self.require_modifiable(target, loc)?;
        let ty = self.ty(target).unqualified();
        self.with_bound(operand, |this, operand| {
            let old = this.add(ExprKind::Bound, ty, loc);
            let promoted = this.with_promotion_of(old, target);
            let result = this.binary(operator, promoted, operand, loc)?;
            let new = this.assigned(result, ty, Context::Assignment)?;
            Ok(this.add(ExprKind::Update { target, old, new, gives_old }, ty, loc))
        })
    }

    pub fn increment(
        &mut self,
        operator: Kind,
        target: ExprId,
        is_postfix: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        let one = self.integer(Type::INT, 1, loc);
        self.update(
            if operator == Kind::PlusPlus { Kind::Plus } else { Kind::Minus },
            target,
            one,
            is_postfix,
            loc,
        )
    }
}
