//! Unary, binary and conditional operators on real numbers, pointers and vectors.

use crate::ast::{Comparison, ExprId, ExprKind};
use crate::diagnostics::{Result, Warning};
use crate::parse::Parser;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::{ATOMIC, Type, TypeKind};
use passel_sdk::ir::{Flags, FloatCC, IntCC, Opcode};

/// The signed and floating forms of a comparison operator.
pub(super) fn comparison(operator: Kind) -> Option<(IntCC, FloatCC)> {
    Some(match operator {
        Kind::EqualEqual => (IntCC::Eq, FloatCC::Oeq),
        Kind::BangEqual => (IntCC::Ne, FloatCC::Une),
        Kind::Less => (IntCC::Slt, FloatCC::Olt),
        Kind::LessEqual => (IntCC::Sle, FloatCC::Ole),
        Kind::Greater => (IntCC::Sgt, FloatCC::Ogt),
        Kind::GreaterEqual => (IntCC::Sge, FloatCC::Oge),
        _ => return None,
    })
}

impl Parser<'_> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary(&mut self, operator: Kind, operand: ExprId, loc: Loc) -> Result<ExprId> {
        if operator == Kind::Bang {
            let condition = self.condition(operand)?;
            return Ok(self.add(ExprKind::Not(condition), Type::INT, loc));
        }
        let operand = self.promote(operand);
        let (types, ty) = (&self.unit.types, self.ty(operand));
        let (is_integer, is_float) =
            (types.is_integer(types.lane(ty)), types.is_float(types.lane(ty)));
        match operator {
            _ if types.is_complex(ty) => self.complex_unary(operator, operand, loc),
            Kind::Plus if is_integer || is_float => Ok(operand),
            Kind::Minus if is_float => Ok(self.add(
                ExprKind::Unary(Opcode::FNEG, self.semantics.float_flags(), operand),
                ty,
                loc,
            )),
            Kind::Minus if is_integer => {
                let zero = self.integer(ty, 0, loc);
                self.binary(Kind::Minus, zero, operand, loc)
            }
            Kind::Tilde if is_integer => {
                let ones = self.integer(ty, -1, loc);
                self.binary(Kind::Caret, operand, ones, loc)
            }
            _ => self.error(
                loc,
                format!(
                    "unary '{}' cannot be applied to {}",
                    operator.punctuation(),
                    self.describe(ty)
                ),
            ),
        }
    }

    pub fn binary(&mut self, operator: Kind, lhs: ExprId, rhs: ExprId, loc: Loc) -> Result<ExprId> {
        if matches!(operator, Kind::AmpAmp | Kind::PipePipe) {
            let (lhs, rhs) = (self.condition(lhs)?, self.condition(rhs)?);
            return Ok(self.add(
                if operator == Kind::AmpAmp {
                    ExprKind::And(lhs, rhs)
                } else {
                    ExprKind::Or(lhs, rhs)
                },
                Type::INT,
                loc,
            ));
        }
        let (types, left, right) = (&self.unit.types, self.ty(lhs), self.ty(rhs));
        let result = if types.real(left).is_some() && types.real(right).is_some() {
            let is_shift =
                matches!(operator, Kind::ShiftLeft | Kind::ShiftRight) && types.is_integer(right);
            let ty = if is_shift { self.promoted_type(lhs) } else { self.common_type(lhs, rhs) };
            let second = if is_shift && types.is_limbed(ty) { Type::UINT } else { ty };
            let (lhs, rhs) = (self.convert(lhs, ty), self.convert(rhs, second));
            self.uniform_binary(operator, lhs, rhs, loc)
        } else if types.is_pointer(left) || types.is_pointer(right) {
            self.pointer_binary(operator, lhs, rhs, loc)?
        } else if types.is_vector(left) || types.is_vector(right) {
            let ty = types.plain(if types.is_vector(left) { left } else { right });
            self.as_vector(lhs, ty)
                .zip(self.as_vector(rhs, ty))
                .and_then(|(lhs, rhs)| self.uniform_binary(operator, lhs, rhs, loc))
        } else if types.is_arithmetic(left) && types.is_arithmetic(right) {
            self.complex_binary(operator, lhs, rhs, loc)?
        } else {
            None
        };
        result.ok_or_else(|| {
            let message = format!(
                "'{}' cannot be applied to {} and {}",
                operator.punctuation(),
                self.describe(left),
                self.describe(right)
            );
            self.diagnostics.error(loc, message)
        })
    }

    /// The usual arithmetic conversions' type for two real numbers.
    pub fn common_type(&self, a: ExprId, b: ExprId) -> Type {
        self.unit.types.common(self.promoted_type(a), self.promoted_type(b))
    }

    /// An operator on two real numbers or two vectors of one type. `None` if it does not apply.
    pub fn uniform_binary(
        &mut self,
        operator: Kind,
        lhs: ExprId,
        rhs: ExprId,
        loc: Loc,
    ) -> Option<ExprId> {
        let (types, ty) = (&self.unit.types, self.ty(lhs));
        let (is_float, is_signed) = (types.is_float(types.lane(ty)), types.is_signed(ty));
        if types.is_limbed(ty) {
            return Some(self.limbed_binary(operator, lhs, rhs, loc));
        }
        if let Some((signed, float)) = comparison(operator) {
            let comparison = if is_float {
                Comparison::Float(float)
            } else {
                Comparison::Int(if is_signed { signed } else { signed.unsigned() })
            };
            let result = match types.kind(ty) {
                TypeKind::Vector(lane, lanes) => self.unit.types.intern(TypeKind::Vector(
                    types.integer_of_size(types.size(lane), true)?,
                    lanes,
                )),
                _ => Type::INT,
            };
            return Some(self.add(ExprKind::Compare(comparison, lhs, rhs), result, loc));
        }
        let no_wrap = Flags::NSW.when(
            is_signed
                && !self.semantics.signed_overflow_wraps
                && !types.is_vector(ty)
                && types.bits(ty) >= 32,
        );
        let by_sign = |signed, unsigned| (if is_signed { signed } else { unsigned }, Flags::NONE);
        let (opcode, flags) = match operator {
            Kind::Plus if is_float => (Opcode::FADD, self.semantics.float_flags()),
            Kind::Minus if is_float => (Opcode::FSUB, self.semantics.float_flags()),
            Kind::Star if is_float => (Opcode::FMUL, self.semantics.float_flags()),
            Kind::Slash if is_float => (Opcode::FDIV, self.semantics.float_flags()),
            _ if is_float => return None,
            Kind::Plus => (Opcode::ADD, no_wrap),
            Kind::Minus => (Opcode::SUB, no_wrap),
            Kind::Star => (Opcode::MUL, no_wrap),
            Kind::Slash => by_sign(Opcode::SDIV, Opcode::UDIV),
            Kind::Percent => by_sign(Opcode::SREM, Opcode::UREM),
            Kind::ShiftRight => by_sign(Opcode::ASHR, Opcode::LSHR),
            Kind::ShiftLeft => (Opcode::SHL, Flags::NONE),
            Kind::Amp => (Opcode::AND, Flags::NONE),
            Kind::Pipe => (Opcode::OR, Flags::NONE),
            _ => (Opcode::XOR, Flags::NONE),
        };
        let result = self.add(ExprKind::Binary(opcode, flags, lhs, rhs), ty, loc);
        let may_leave_width =
            matches!(opcode, Opcode::ADD | Opcode::SUB | Opcode::MUL | Opcode::SHL);
        Some(if may_leave_width { self.within_width(result) } else { result })
    }

    fn as_vector(&mut self, operand: ExprId, vector: Type) -> Option<ExprId> {
        let (types, ty) = (&self.unit.types, self.ty(operand));
        if types.is_vector(ty) {
            return (types.ir(ty) == types.ir(vector)
                && types.has_wide_lanes(ty) == types.has_wide_lanes(vector))
            .then(|| self.convert(operand, vector));
        }
        let lane = types.lane(vector);
        if !(types.is_integer(ty) || types.is_float(ty) && types.is_float(lane)) {
            return None;
        }
        let scalar = self.convert(operand, lane);
        Some(self.add(ExprKind::Splat(scalar), vector, self.loc(operand)))
    }

    fn pointer_binary(
        &mut self,
        operator: Kind,
        lhs: ExprId,
        rhs: ExprId,
        loc: Loc,
    ) -> Result<Option<ExprId>> {
        let (types, left, right) = (&self.unit.types, self.ty(lhs), self.ty(rhs));
        let has_integer = types.is_integer(left) || types.is_integer(right);
        let result = match (operator, types.pointee(left), types.pointee(right)) {
            (Kind::Plus | Kind::Minus, Some(target), None) if has_integer => {
                self.pointer_step(lhs, target, rhs, operator == Kind::Minus, loc)?
            }
            (Kind::Plus, None, Some(target)) if has_integer => {
                self.pointer_step(rhs, target, lhs, false, loc)?
            }
            (Kind::Minus, Some(a), Some(b)) if types.compatible_unqualified(a, b) => {
                self.pointer_difference(lhs, rhs, a, loc)?
            }
            (_, a, b) if has_integer || a.is_some() && b.is_some() => {
                let Some((signed, _)) = comparison(operator) else { return Ok(None) };
                let is_doubtful = match a.zip(b) {
                    Some((a, b)) => {
                        !types.is_void(a)
                            && !types.is_void(b)
                            && !types.compatible_unqualified(a, b)
                    }
                    None => !self.is_null_pointer(if a.is_some() { rhs } else { lhs }),
                };
                if is_doubtful {
                    let warning = if has_integer {
                        Warning::IntConversion
                    } else {
                        Warning::DistinctPointers
                    };
                    self.warn(
                        warning,
                        loc,
                        format!(
                            "comparison of {} with {}",
                            self.describe(left),
                            self.describe(right)
                        ),
                    );
                }
                let ty = if a.is_some() { left } else { right };
                let (lhs, rhs) = (self.convert(lhs, ty), self.convert(rhs, ty));
                self.add(
                    ExprKind::Compare(Comparison::Int(signed.unsigned()), lhs, rhs),
                    Type::INT,
                    loc,
                )
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    fn stride(&mut self, target: Type, loc: Loc) -> Result<ExprId> {
        self.require_sized(target, loc)?;
        let size = self.size_of(target, loc);
        Ok(self.convert(size, self.unit.types.ptrdiff_t))
    }

    fn pointer_step(
        &mut self,
        pointer: ExprId,
        target: Type,
        index: ExprId,
        is_backward: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        let (ptrdiff_t, stays_inside) =
            (self.unit.types.ptrdiff_t, !self.semantics.pointer_overflow_wraps);
        let (stride, mut offset) = (self.stride(target, loc)?, self.convert(index, ptrdiff_t));
        let no_wrap = Flags::NSW.when(stays_inside);
        if self.unit.constant(stride) != Some(1) {
            offset =
                self.add(ExprKind::Binary(Opcode::MUL, no_wrap, offset, stride), ptrdiff_t, loc);
        }
        if is_backward {
            let zero = self.integer(ptrdiff_t, 0, loc);
            offset = self.add(ExprKind::Binary(Opcode::SUB, no_wrap, zero, offset), ptrdiff_t, loc);
        }
        Ok(self.add(
            ExprKind::Binary(Opcode::PTRADD, Flags::INBOUNDS.when(stays_inside), pointer, offset),
            self.ty(pointer),
            loc,
        ))
    }

    fn pointer_difference(
        &mut self,
        lhs: ExprId,
        rhs: ExprId,
        target: Type,
        loc: Loc,
    ) -> Result<ExprId> {
        let (ptrdiff_t, stride) = (self.unit.types.ptrdiff_t, self.stride(target, loc)?);
        let (lhs, rhs) = (self.convert(lhs, ptrdiff_t), self.convert(rhs, ptrdiff_t));
        let bytes = self.operation(Opcode::SUB, lhs, rhs);
        Ok(match self.unit.constant(stride) {
            Some(0 | 1) => bytes,
            _ => self.add(
                ExprKind::Binary(Opcode::SDIV, Flags::EXACT, bytes, stride),
                ptrdiff_t,
                loc,
            ),
        })
    }

    pub fn conditional(
        &mut self,
        condition: ExprId,
        first: ExprId,
        second: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let condition = self.condition(condition)?;
        let Some(ty) = self.conditional_type(first, second, loc) else {
            let (first, second) = (self.describe(self.ty(first)), self.describe(self.ty(second)));
            return self.error(
                loc,
                format!("the arms of '?:' have the incompatible types {first} and {second}"),
            );
        };
        let (first, second) = (self.convert(first, ty), self.convert(second, ty));
        match self.unit.constant(condition).map(|bits| self.is_true(bits, self.ty(condition))) {
            Some(chosen) => self.cast(if chosen { first } else { second }, ty, loc),
            None => Ok(self.add(ExprKind::Conditional(condition, first, second), ty, loc)),
        }
    }

    fn conditional_type(&mut self, first: ExprId, second: ExprId, loc: Loc) -> Option<Type> {
        let (types, a, b) = (&self.unit.types, self.ty(first), self.ty(second));
        let (warning, ty) = match (types.kind(a), types.kind(b)) {
            _ if types.real(a).is_some() && types.real(b).is_some() => {
                return Some(self.common_type(first, second));
            }
            _ if types.is_arithmetic(a) && types.is_arithmetic(b) => {
                return Some(self.common_complex_type(first, second));
            }
            (TypeKind::Void, _) | (_, TypeKind::Void) => return Some(Type::VOID),
            (a_kind, b_kind) if a_kind == b_kind => return Some(a),
            (TypeKind::Vector(..), TypeKind::Vector(..)) if types.size(a) == types.size(b) => {
                return Some(a);
            }
            (TypeKind::Pointer(_), _) if self.is_null_pointer(second) => return Some(a),
            (_, TypeKind::Pointer(_)) if self.is_null_pointer(first) => return Some(b),
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                let qualifiers =
                    (types.innermost(a).qualifiers() | types.innermost(b).qualifiers()) & !ATOMIC;
                let (is_compatible, has_void) =
                    (types.compatible_unqualified(a, b), types.is_void(a) || types.is_void(b));
                let types = &mut self.unit.types;
                let target = if is_compatible { types.composite(a, b) } else { Type::VOID };
                let target = types.qualified(target, qualifiers);
                let ty = types.pointer(target);
                if is_compatible || has_void {
                    return Some(ty);
                }
                (Warning::IncompatiblePointers, ty)
            }
            (TypeKind::Pointer(_), _) if types.is_integer(b) => (Warning::IntConversion, a),
            (_, TypeKind::Pointer(_)) if types.is_integer(a) => (Warning::IntConversion, b),
            _ => return None,
        };
        self.warn(
            warning,
            loc,
            format!(
                "the arms of '?:' have the types {} and {}",
                self.describe(a),
                self.describe(b)
            ),
        );
        Some(ty)
    }
}
