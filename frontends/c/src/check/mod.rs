//! The rules that type expressions, as methods of the parser.
//!
//! Operands are values unless a method says that it takes a place: the parser has already applied
//! [`Parser::value`]. Operations on constants fold as they are built.

mod access;
mod bit_int;
mod call;
mod complex;
mod constexpr;
pub mod convert;
mod evaluate;
mod image;
mod operator;
pub mod scope;

pub use evaluate::Constant;

use crate::ast::{Bits, Expr, ExprId, ExprKind, GlobalId, Intrinsic, List, Local, LocalId};
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::source::Loc;
use crate::types::{Length, Type, TypeKind, VOLATILE};
use passel_sdk::ir::{self, Flags, Opcode};

impl Parser<'_> {
    #[inline]
    pub fn ty(&self, expr: ExprId) -> Type {
        self.unit.exprs[expr].ty
    }

    #[inline]
    pub fn kind(&self, expr: ExprId) -> ExprKind {
        self.unit.exprs[expr].kind
    }

    #[inline]
    pub fn loc(&self, expr: ExprId) -> Loc {
        self.unit.exprs[expr].loc
    }

    pub fn add(&mut self, kind: ExprKind, ty: Type, loc: Loc) -> ExprId {
        use ExprKind::*;
        if let Some(bits) = self.fold(kind, ty, &|operand| self.unit.constant(operand))
            && !(self.semantics.strict_float() && self.may_be_inexact(kind, ty, bits))
        {
            return self.constant(ty, bits, loc);
        }
        let (mut depth, mut has_effects) =
            (0, matches!(kind, Assign(..) | Update { .. } | Call(..)));
        let mut visit = |operands: &[ExprId]| {
            for operand in operands.iter().map(|&operand| &self.unit.exprs[operand]) {
                depth = depth.max(operand.depth);
                has_effects |= operand.has_effects;
            }
        };
        match kind {
            Local(_) | Global(_) | String(_) | Constant(_) | LabelAddress(_) | Bound => {}
            Deref(a)
            | Member(a, _)
            | Part(a, _)
            | AddressOf(a)
            | Convert(a)
            | Reinterpret(a)
            | Splat(a)
            | Unary(_, _, a)
            | Not(a) => visit(&[a]),
            Lane(a, b)
            | Binary(_, _, a, b)
            | Compare(_, a, b)
            | And(a, b)
            | Or(a, b)
            | Comma(a, b)
            | Complex(a, b)
            | Assign(a, b) => visit(&[a, b]),
            Update { target: a, new: b, .. } | Let { value: a, body: b, .. } => visit(&[a, b]),
            Conditional(a, b, c) => visit(&[a, b, c]),
            Load(place) => {
                visit(&[place]);
                has_effects |= self.ty(place).has(VOLATILE);
            }
            CompoundLiteral(_, initializer) => self.unit.initializers[initializer]
                .iter()
                .for_each(|element| visit(&[element.value])),
            Call(callee, arguments) => {
                visit(&[callee]);
                visit(arguments.of(&self.unit.expr_lists));
            }
            Intrinsic(intrinsic, operands) => {
                visit(operands.of(&self.unit.expr_lists));
                has_effects |= !matches!(
                    intrinsic,
                    self::Intrinsic::Expect(_)
                        | self::Intrinsic::IsConstant
                        | self::Intrinsic::Routine(_)
                );
            }
            Statements(..) => (depth, has_effects) = (self.deepest, true),
        }
        let depth = depth.saturating_add(1);
        self.deepest = self.deepest.max(depth);
        self.unit.exprs.push(Expr { kind, ty, loc, depth, has_effects })
    }

    /// Whether an operation that folds to `bits` might heed the rounding mode or raise an exception.
    fn may_be_inexact(&self, kind: ExprKind, ty: Type, bits: u128) -> bool {
        self.function.current.is_some()
            && self.unit.types.is_float(ty)
            && match kind {
                ExprKind::Binary(..) | ExprKind::Unary(Opcode::SQRT, ..) => true,
                ExprKind::Convert(value) => {
                    self.convert_bits(bits, ty, self.ty(value)) != self.unit.constant(value)
                }
                _ => false,
            }
    }

    pub fn constant(&mut self, ty: Type, bits: u128, loc: Loc) -> ExprId {
        self.unit.exprs.push(Expr {
            kind: ExprKind::Constant(Bits(bits)),
            ty,
            loc,
            depth: 0,
            has_effects: false,
        })
    }

    /// An integer or pointer constant, wrapped to its type.
    pub fn integer(&mut self, ty: Type, value: i128, loc: Loc) -> ExprId {
        if self.unit.types.is_bit_int(ty) {
            return self.big_integer(ty, value.into(), loc);
        }
        self.constant(ty, ir::truncate(value as u128, self.unit.types.bits(ty)), loc)
    }

    pub fn fits(&self, value: i128, ty: Type) -> bool {
        let bits = if self.unit.types.is_bool(ty) { 1 } else { self.unit.types.width(ty).min(128) };
        if self.unit.types.is_signed(ty) {
            ir::sign_extend(value as u128, bits) == value
        } else {
            value >= 0 && ir::truncate(value as u128, bits) == value as u128
        }
    }

    pub fn new_local(&mut self, ty: Type) -> LocalId {
        self.unit.locals.push(Local {
            ty,
            align: 0,
            is_register: false,
            machine_register: None,
            value: None,
            constexpr: None,
        })
    }

    pub fn local(&mut self, id: LocalId, loc: Loc) -> ExprId {
        self.unit.exprs.push(Expr {
            kind: ExprKind::Local(id),
            ty: self.unit.locals[id].ty,
            loc,
            depth: 0,
            has_effects: false,
        })
    }

    pub fn global(&mut self, id: GlobalId, loc: Loc) -> ExprId {
        self.unit.exprs.push(Expr {
            kind: ExprKind::Global(id),
            ty: self.unit.globals[id].ty,
            loc,
            depth: 0,
            has_effects: false,
        })
    }

    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[ExprId],
        ty: Type,
        loc: Loc,
    ) -> ExprId {
        let operands = List::append(&mut self.unit.expr_lists, operands);
        self.add(ExprKind::Intrinsic(intrinsic, operands), ty, loc)
    }

    /// An IR operation that makes no promise, on operands of the result's type.
    pub fn operation(&mut self, opcode: Opcode, lhs: ExprId, rhs: ExprId) -> ExprId {
        self.add(ExprKind::Binary(opcode, Flags::NONE, lhs, rhs), self.ty(lhs), self.loc(lhs))
    }

    /// Evaluates `first` for its effects, then gives `second`.
    pub fn sequence(&mut self, first: ExprId, second: ExprId) -> ExprId {
        if self.unit.exprs[first].has_effects {
            self.add(ExprKind::Comma(first, second), self.ty(second), self.loc(second))
        } else {
            second
        }
    }

    /// Builds an expression that may use `value` any number of times, though it is evaluated once and first.
    pub fn with_bound(
        &mut self,
        value: ExprId,
        build: impl FnOnce(&mut Self, ExprId) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let is_constant = |expr| self.unit.constant(expr).is_some();
        if is_constant(value)
            || matches!(self.kind(value), ExprKind::Complex(real, imaginary) if is_constant(real) && is_constant(imaginary))
        {
            return build(self, value);
        }
        let name = self.add(ExprKind::Bound, self.ty(value), self.loc(value));
        let stand_in = self.with_promotion_of(name, value);
        let body = build(self, stand_in)?;
        Ok(self.add(ExprKind::Let { name, value, body }, self.ty(body), self.loc(body)))
    }

    pub fn with_both_bound(
        &mut self,
        (a, b): (ExprId, ExprId),
        build: impl FnOnce(&mut Self, ExprId, ExprId) -> Result<ExprId>,
    ) -> Result<ExprId> {
        self.with_bound(a, |this, a| this.with_bound(b, |this, b| build(this, a, b)))
    }

    /// The size in bytes, as a `size_t` that is computed at run time for a variable-length array.
    pub fn size_of(&mut self, ty: Type, loc: Loc) -> ExprId {
        let size_t = self.unit.types.size_t;
        let (element, length) = match self.unit.types.kind(ty) {
            TypeKind::Array(element, Length::Variable(local)) => {
                let variable = self.local(local, loc);
                (element, self.add(ExprKind::Load(variable), size_t, loc))
            }
            TypeKind::Array(element, Length::Fixed(length))
                if self.unit.types.has_variable_size(element) =>
            {
                (element, self.constant(size_t, length.into(), loc))
            }
            _ => return self.constant(size_t, self.unit.types.size(ty).into(), loc),
        };
        let element_size = self.size_of(element, loc);
        self.operation(Opcode::MUL, length, element_size)
    }

    pub fn require_complete(&mut self, ty: Type, loc: Loc) -> Result<()> {
        if self.unit.types.is_complete(ty) {
            Ok(())
        } else {
            self.error(loc, format!("{} is an incomplete type", self.describe(ty)))
        }
    }

    /// Complete, or `void` or a function, to which GNU C gives the size 1.
    pub fn require_sized(&mut self, ty: Type, loc: Loc) -> Result<()> {
        if self.unit.types.is_void(ty) || self.unit.types.is_function(ty) {
            Ok(())
        } else if self.unit.types.is_scalable(ty) {
            self.error(loc, format!("{} has no fixed size", self.describe(ty)))
        } else {
            self.require_complete(ty, loc)
        }
    }
}
