//! The builtins that no prototype describes: they take types, or values of many types.

use super::classify::Class;
use crate::ast::{Address, Base, Comparison, ExprId, ExprKind, Intrinsic};
use crate::check::Constant;
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::{Type, TypeKind};
use passel_sdk::ir::{FloatCC, Opcode};

#[derive(Clone, Copy, PartialEq)]
pub enum Generic {
    /// How many times 16 bytes a scalable vector has.
    Vscale,
    VaStart,
    VaArg,
    VaEnd,
    VaCopy,
    Offsetof,
    TypesCompatible,
    ChooseExpr,
    ConstantP,
    ClassifyType,
    Complex,
    ConvertVector,
    ShuffleVector,
    Shuffle,
    Compare(FloatCC),
    Classify(Class),
    FpClassify,
    /// Its signed and unsigned operations. `__builtin_*_overflow_p` only takes the result's type.
    Overflow {
        opcodes: [Opcode; 2],
        operands: Option<Type>,
        only_tests: bool,
    },
}

/// `name` follows `__builtin_`.
pub fn find(name: &str) -> Option<Generic> {
    use Generic::*;
    Some(match name {
        "va_start" | "c23_va_start" => VaStart,
        "vscale" => Vscale,
        "va_arg" => VaArg,
        "va_end" => VaEnd,
        "va_copy" => VaCopy,
        "offsetof" => Offsetof,
        "types_compatible_p" => TypesCompatible,
        "choose_expr" => ChooseExpr,
        "constant_p" => ConstantP,
        "classify_type" => ClassifyType,
        "complex" => Complex,
        "convertvector" => ConvertVector,
        "shufflevector" => ShuffleVector,
        "shuffle" => Shuffle,
        "isgreater" => Compare(FloatCC::Ogt),
        "isgreaterequal" => Compare(FloatCC::Oge),
        "isless" => Compare(FloatCC::Olt),
        "islessequal" => Compare(FloatCC::Ole),
        "islessgreater" => Compare(FloatCC::One),
        "isunordered" => Compare(FloatCC::Uno),
        "isnan" | "isnanf" | "isnanl" => Classify(Class::Nan),
        "isinf" | "isinff" | "isinfl" => Classify(Class::Infinite),
        "isinf_sign" => Classify(Class::SignedInfinity),
        "isfinite" | "finite" | "finitef" | "finitel" => Classify(Class::Finite),
        "isnormal" => Classify(Class::Normal),
        "signbit" | "signbitf" | "signbitl" => Classify(Class::Negative),
        "fpclassify" => FpClassify,
        _ => return super::overflow::find(name),
    })
}

impl Parser<'_> {
    pub(super) fn generic_builtin(
        &mut self,
        builtin: Generic,
        name: &str,
        loc: Loc,
    ) -> Result<ExprId> {
        let (wanted, allows_more) = match builtin {
            Generic::VaStart | Generic::VaArg | Generic::VaEnd | Generic::VaCopy => {
                return self.parenthesized(|this| this.variadic_builtin(builtin, loc));
            }
            Generic::Vscale => {
                let (operation, size_t) =
                    (Intrinsic::Lanes(Opcode::VSCALE, 0), self.unit.types.size_t);
                return self.parenthesized(|this| Ok(this.intrinsic(operation, &[], size_t, loc)));
            }
            Generic::Offsetof => return self.parenthesized(|this| this.offsetof(loc)),
            Generic::TypesCompatible | Generic::ChooseExpr | Generic::ConvertVector => {
                return self.parenthesized(|this| this.typed_builtin(builtin, loc));
            }
            Generic::ConstantP | Generic::ClassifyType | Generic::Classify(_) => (1, false),
            Generic::Complex | Generic::Compare(_) => (2, false),
            Generic::Shuffle => (2, true),
            Generic::ShuffleVector => (3, true),
            Generic::Overflow { .. } => (3, false),
            Generic::FpClassify => (6, false),
        };
        let arguments = self.arguments()?;
        self.require_arguments(name, &arguments, wanted, allows_more, loc)?;
        match self.value_builtin(builtin, &arguments, loc)? {
            Some(result) => Ok(result),
            None => self.error(loc, format!("'{name}' cannot take arguments of these types")),
        }
    }

    pub(super) fn then<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Kind::Comma)?;
        parse(self)
    }

    /// type-name "," name ("." name | "[" expression "]")*
    fn offsetof(&mut self, loc: Loc) -> Result<ExprId> {
        let ty = self.type_name()?;
        let pointer = self.unit.types.pointer(ty);
        let null = self.integer(pointer, 0, loc);
        let mut place = self.dereference(null, loc)?;
        let mut separator = self.expect(Kind::Comma)?;
        loop {
            place = if separator.kind == Kind::LeftBracket {
                let index = self.expression_value()?;
                self.expect(Kind::RightBracket)?;
                self.subscript(place, index, separator.loc)?
            } else {
                let name = self.expect(Kind::Identifier)?;
                self.member(place, name.name, name.loc)?
            };
            if !self.at(Kind::Dot) && !self.at(Kind::LeftBracket) {
                break;
            }
            separator = self.advance();
        }
        let (address, size_t) = (self.address_of(place, loc)?, self.unit.types.size_t);
        let offset = self.convert(address, size_t);
        Ok(self.try_bits(offset, false).map_or(offset, |bits| self.constant(size_t, bits, loc)))
    }

    fn typed_builtin(&mut self, builtin: Generic, loc: Loc) -> Result<ExprId> {
        match builtin {
            Generic::TypesCompatible => {
                let (a, b) = (self.type_name()?, self.then(Self::type_name)?);
                Ok(self.integer(
                    Type::INT,
                    self.unit.types.compatible_unqualified(a, b).into(),
                    loc,
                ))
            }
            Generic::ChooseExpr => {
                let (condition, first, second) = (
                    self.constant_expression()?,
                    self.then(Self::assignment)?,
                    self.then(Self::assignment)?,
                );
                Ok(if condition != 0 { first } else { second })
            }
            _ => {
                let (vector, ty) = (self.assignment_value()?, self.then(Self::type_name)?);
                if self.lanes(ty).is_none() || self.lanes(ty) != self.lanes(self.ty(vector)) {
                    return self.error(
                        loc,
                        "'__builtin_convertvector' needs two vectors with as many lanes",
                    );
                }
                Ok(self.add(ExprKind::Convert(vector), ty.unqualified(), loc))
            }
        }
    }

    pub(super) fn lanes(&self, ty: Type) -> Option<u32> {
        if let TypeKind::Vector(_, lanes) = self.unit.types.kind(ty) { Some(lanes) } else { None }
    }

    /// `None` if the arguments' types do not suit it.
    fn value_builtin(
        &mut self,
        builtin: Generic,
        arguments: &[ExprId],
        loc: Loc,
    ) -> Result<Option<ExprId>> {
        let types = &self.unit.types;
        let (first, last) = (arguments[0], arguments[arguments.len() - 1]);
        let (first_ty, last_ty) = (types.plain(self.ty(first)), types.plain(self.ty(last)));
        let result = match builtin {
            Generic::ConstantP => self.constant_p(first, loc),
            Generic::ClassifyType => {
                let class = match types.kind(types.promoted(first_ty)) {
                    TypeKind::Integer(_) => 1,
                    TypeKind::BitInt(..) => 18,
                    TypeKind::Pointer(_) => 5,
                    TypeKind::Float(_) => 8,
                    TypeKind::Complex(_) => 9,
                    TypeKind::Record(id) => 12 + i128::from(types.records[id].is_union),
                    _ => -1,
                };
                self.integer(Type::INT, class, loc)
            }
            Generic::Complex if types.is_float(first_ty) && first_ty == last_ty => {
                self.make_complex(first, last)
            }
            Generic::Compare(cc)
                if types.real(first_ty).is_some() && types.real(last_ty).is_some() =>
            {
                let ty = Some(self.common_type(first, last))
                    .filter(|&ty| types.is_float(ty))
                    .unwrap_or(Type::LONG_DOUBLE);
                let (lhs, rhs) = (self.convert(first, ty), self.convert(last, ty));
                self.add(ExprKind::Compare(Comparison::Float(cc), lhs, rhs), Type::INT, loc)
            }
            Generic::Classify(class) if types.is_float(first_ty) => {
                self.with_bound(first, |this, value| this.classify(class, value, loc))?
            }
            Generic::FpClassify if types.is_float(last_ty) => {
                self.with_bound(last, |this, value| {
                    let mut result = this.conditional(value, arguments[3], arguments[4], loc)?;
                    for (class, answer) in [
                        (Class::Normal, arguments[2]),
                        (Class::Infinite, arguments[1]),
                        (Class::Nan, first),
                    ] {
                        let holds = this.classify(class, value, loc)?;
                        result = this.conditional(holds, answer, result, loc)?;
                    }
                    Ok(result)
                })?
            }
            Generic::ShuffleVector | Generic::Shuffle if types.has_wide_lanes(first_ty) => {
                return Ok(None);
            }
            Generic::ShuffleVector => return self.constant_shuffle(arguments, loc),
            Generic::Shuffle if arguments.len() <= 3 => {
                return self.variable_shuffle(
                    first,
                    arguments[arguments.len() - 2],
                    last,
                    arguments.len() == 3,
                );
            }
            Generic::Overflow { opcodes, operands, only_tests } => {
                return self.overflow(opcodes, operands, only_tests, arguments);
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    /// The optimizer may yet find an arithmetic value constant.
    fn constant_p(&mut self, value: ExprId, loc: Loc) -> ExprId {
        let is_constant = matches!(
            self.evaluate(value, true),
            Some(Constant::Bits(_) | Constant::Address(Address { base: Base::String(_), .. }))
        ) || self.exact(value, true).is_some();
        let is_open = self.dialect.optimize
            && self.function.current.is_some()
            && !self.unit.types.is_limbed(self.ty(value))
            && self.unit.types.real(self.ty(value)).is_some();
        if !is_constant
            && is_open
            && !self.unit.exprs[value].has_effects
            && self.cannot_fault(value)
        {
            return self.intrinsic(Intrinsic::IsConstant, &[value], Type::INT, loc);
        }
        self.integer(Type::INT, is_constant.into(), loc)
    }

    /// Whether it is safe to compute a value that the program only asks about.
    fn cannot_fault(&self, expr: ExprId) -> bool {
        match self.kind(expr) {
            ExprKind::Constant(_) | ExprKind::Local(_) => true,
            ExprKind::Binary(Opcode::SDIV | Opcode::UDIV | Opcode::SREM | Opcode::UREM, ..) => {
                false
            }
            ExprKind::Load(a)
            | ExprKind::Member(a, _)
            | ExprKind::Convert(a)
            | ExprKind::Unary(_, _, a)
            | ExprKind::Not(a) => self.cannot_fault(a),
            ExprKind::Binary(_, _, a, b)
            | ExprKind::Compare(_, a, b)
            | ExprKind::And(a, b)
            | ExprKind::Or(a, b) => self.cannot_fault(a) && self.cannot_fault(b),
            _ => false,
        }
    }
}
