//! Complex numbers, said in terms of their parts.

use crate::ast::{Comparison, ExprId, ExprKind, Intrinsic};
use crate::diagnostics::Result;
use crate::float::{infinity, smallest_normal};
use crate::parse::Parser;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::{Signature, Type, TypeKind};
use passel_sdk::ir::{self, FloatCC, Opcode};

/// An operand's parts. A real operand has no imaginary part, which is not the same as a zero one.
type Parts = (ExprId, Option<ExprId>);

impl Parser<'_> {
    /// `__real__` (0) or `__imag__` (1) of a place or value.
    pub fn complex_part(&mut self, operand: ExprId, index: u8, loc: Loc) -> Result<ExprId> {
        let ty = self.ty(operand);
        if !self.unit.types.is_arithmetic(ty) {
            return self.error(loc, format!("{} has no real or imaginary part", self.describe(ty)));
        }
        let TypeKind::Complex(part) = self.unit.types.kind(ty) else {
            let zero = self.constant(ty.unqualified(), 0, loc);
            return Ok(if index == 0 { operand } else { self.sequence(operand, zero) });
        };
        if let ExprKind::Complex(real, imaginary) = self.kind(operand)
            && !self.unit.exprs[operand].has_effects
        {
            return Ok(if index == 0 { real } else { imaginary });
        }
        let part = self.unit.types.qualified(part, ty.qualifiers() & !crate::types::ATOMIC);
        Ok(self.add(ExprKind::Part(operand, index), part, loc))
    }

    fn part_as(&mut self, operand: ExprId, index: u8, ty: Type) -> Result<ExprId> {
        let part = self.complex_part(operand, index, self.loc(operand))?;
        self.value(part).map(|part| self.convert(part, ty))
    }

    fn parts_as(&mut self, operand: ExprId, ty: Type) -> Result<Parts> {
        let is_complex = self.unit.types.is_complex(self.ty(operand));
        Ok((
            self.part_as(operand, 0, ty)?,
            is_complex.then(|| self.part_as(operand, 1, ty)).transpose()?,
        ))
    }

    pub fn make_complex(&mut self, real: ExprId, imaginary: ExprId) -> ExprId {
        let part = self.unit.types.plain(self.ty(real));
        let ty = self.unit.types.intern(TypeKind::Complex(part));
        self.add(ExprKind::Complex(real, imaginary), ty, self.loc(real))
    }

    pub(super) fn convert_complex(&mut self, value: ExprId, to: Type) -> ExprId {
        let converted = match self.unit.types.kind(to) {
            TypeKind::Complex(part) => self.with_bound(value, |this, value| {
                let (real, imaginary) =
                    (this.part_as(value, 0, part)?, this.part_as(value, 1, part)?);
                Ok(this.make_complex(real, imaginary))
            }),
            _ if self.unit.types.is_bool(to) => {
                self.condition(value).map(|truth| self.convert(truth, to))
            }
            _ => self.part_as(value, 0, to),
        };
        converted.expect("any arithmetic value has parts")
    }

    pub(super) fn common_complex_type(&mut self, a: ExprId, b: ExprId) -> Type {
        let types = &self.unit.types;
        let part = |value| {
            if types.is_complex(self.ty(value)) {
                types.part(self.ty(value))
            } else {
                self.promoted_type(value)
            }
        };
        let mut common = types.common(part(a), part(b));
        if types.is_bit_int(common) {
            self.report(self.loc(a), "a complex number cannot have '_BitInt' parts");
            common = Type::INT;
        }
        self.unit.types.intern(TypeKind::Complex(common))
    }

    /// `~` is the conjugate.
    pub(super) fn complex_unary(
        &mut self,
        operator: Kind,
        operand: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let part = self.unit.types.part(self.ty(operand));
        self.with_bound(operand, |this, operand| {
            let mut parts = [this.part_as(operand, 0, part)?, this.part_as(operand, 1, part)?];
            for (index, value) in parts.iter_mut().enumerate() {
                if operator == Kind::Minus || operator == Kind::Tilde && index == 1 {
                    *value = this
                        .unary(Kind::Minus, *value, loc)
                        .map(|negated| this.convert(negated, part))?;
                }
            }
            Ok(this.make_complex(parts[0], parts[1]))
        })
    }

    pub(super) fn complex_binary(
        &mut self,
        operator: Kind,
        lhs: ExprId,
        rhs: ExprId,
        loc: Loc,
    ) -> Result<Option<ExprId>> {
        if !matches!(
            operator,
            Kind::Plus
                | Kind::Minus
                | Kind::Star
                | Kind::Slash
                | Kind::EqualEqual
                | Kind::BangEqual
        ) {
            return Ok(None);
        }
        let ty = self.common_complex_type(lhs, rhs);
        let part = self.unit.types.part(ty);
        let result = self.with_both_bound((lhs, rhs), |this, lhs, rhs| {
            let (lhs, rhs) = (this.parts_as(lhs, part)?, this.parts_as(rhs, part)?);
            this.on_parts(operator, lhs, rhs, ty, loc)
        });
        result.map(Some)
    }

    fn on_parts(
        &mut self,
        operator: Kind,
        (a, b): Parts,
        (c, d): Parts,
        ty: Type,
        loc: Loc,
    ) -> Result<ExprId> {
        let zero = self.constant(self.ty(a), 0, loc);
        let all = [a, b.unwrap_or(zero), c, d.unwrap_or(zero)];
        let imaginary = match (operator, b, d) {
            (Kind::EqualEqual | Kind::BangEqual, ..) => {
                let (real, imaginary) = (
                    self.binary(operator, a, c, loc)?,
                    self.binary(operator, all[1], all[3], loc)?,
                );
                return self.binary(
                    if operator == Kind::EqualEqual { Kind::Amp } else { Kind::Pipe },
                    real,
                    imaginary,
                    loc,
                );
            }
            (Kind::Star, Some(_), Some(_)) | (Kind::Slash, _, Some(_)) => {
                return self.product_or_quotient(operator, all, ty, loc);
            }
            (Kind::Plus | Kind::Minus, Some(b), None) => b,
            (Kind::Plus | Kind::Minus, None, Some(d)) => self.unary(operator, d, loc)?,
            (Kind::Plus | Kind::Minus, ..) => self.binary(operator, all[1], all[3], loc)?,
            (_, None, _) => self.binary(operator, a, all[3], loc)?,
            (_, Some(b), _) => self.binary(operator, b, c, loc)?,
        };
        let real = self.binary(operator, a, c, loc)?;
        Ok(self.narrowed_complex(real, imaginary, ty))
    }

    fn narrowed_complex(&mut self, real: ExprId, imaginary: ExprId, ty: Type) -> ExprId {
        let part = self.unit.types.part(ty);
        let (real, imaginary) = (self.convert(real, part), self.convert(imaginary, part));
        self.make_complex(real, imaginary)
    }

    /// `(a + bi) * (c + di)` or `(a + bi) / (c + di)`. The runtime library handles infinities and scaling.
    fn product_or_quotient(
        &mut self,
        operator: Kind,
        parts: [ExprId; 4],
        ty: Type,
        loc: Loc,
    ) -> Result<ExprId> {
        let (types, part) = (&self.unit.types, self.ty(parts[0]));
        // Constants divide in the widest format, and by a scaled conjugate, lest squares overflow.
        let is_wide = operator == Kind::Slash
            && types.is_float(part)
            && !self.semantics.strict_float()
            && parts.iter().all(|&part| self.unit.constant(part).is_some());
        let [a, b, c, d] =
            parts.map(|value| self.convert(value, if is_wide { Type::FLOAT128 } else { part }));
        let [x, y] = if is_wide {
            let exponent =
                |value| self.unit.constant(value).unwrap_or(0) & infinity(ir::Type::F128);
            let scale = exponent(c).max(exponent(d)).max(smallest_normal(ir::Type::F128));
            let scale = self.constant(Type::FLOAT128, scale, loc);
            [c, d].map(|value| self.operation(Opcode::FDIV, value, scale))
        } else {
            [c, d]
        };
        let mut combine = |first: (ExprId, ExprId), operator, second: (ExprId, ExprId)| {
            let (first, second) = (
                self.binary(Kind::Star, first.0, first.1, loc)?,
                self.binary(Kind::Star, second.0, second.1, loc)?,
            );
            self.binary(operator, first, second, loc)
        };
        let (real, imaginary) = if operator == Kind::Star {
            (combine((a, c), Kind::Minus, (b, d))?, combine((a, d), Kind::Plus, (b, c))?)
        } else {
            let (real, imaginary) =
                (combine((a, x), Kind::Plus, (b, y))?, combine((b, x), Kind::Minus, (a, y))?);
            let norm = combine((c, x), Kind::Plus, (d, y))?;
            (
                self.binary(Kind::Slash, real, norm, loc)?,
                self.binary(Kind::Slash, imaginary, norm, loc)?,
            )
        };
        let direct = self.narrowed_complex(real, imaginary, ty);
        let is_constant =
            self.unit.constant(real).is_some() && self.unit.constant(imaginary).is_some();
        if is_constant || self.semantics.fast_math && !is_wide || !self.unit.types.is_float(part) {
            return Ok(direct);
        }
        let careful = self.runtime_arithmetic(operator, parts, ty, loc)?;
        if operator == Kind::Slash {
            return Ok(careful);
        }
        self.with_both_bound((real, imaginary), |this, real, imaginary| {
            let has_nan = this.add(
                ExprKind::Compare(Comparison::Float(FloatCC::Uno), real, imaginary),
                Type::INT,
                loc,
            );
            let has_nan = this.intrinsic(Intrinsic::Expect(1), &[has_nan], Type::INT, loc);
            let direct = this.make_complex(real, imaginary);
            this.conditional(has_nan, careful, direct, loc)
        })
    }

    fn runtime_arithmetic(
        &mut self,
        operator: Kind,
        parts: [ExprId; 4],
        ty: Type,
        loc: Loc,
    ) -> Result<ExprId> {
        let part = self.ty(parts[0]);
        let [multiply, divide] = match self.unit.types.ir(part) {
            ir::Type::F16 => ["__mulhc3", "__divhc3"],
            ir::Type::F32 => ["__mulsc3", "__divsc3"],
            ir::Type::F64 => ["__muldc3", "__divdc3"],
            ir::Type::F80 => ["__mulxc3", "__divxc3"],
            _ => ["__multc3", "__divtc3"],
        };
        let signature = Signature::prototype(ty, vec![part; 4]);
        let function = self.assumed_function(
            if operator == Kind::Star { multiply } else { divide },
            signature,
            ir::Attributes::NONE,
            loc,
        );
        self.call(function, &parts, loc)
    }
}
