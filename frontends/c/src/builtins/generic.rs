//! The builtins that no prototype describes: they take types, or values of many types.

use super::expand::{infinity, smallest_normal};
use crate::ast::{Address, Base, Comparison, ExprId, ExprKind, Intrinsic};
use crate::check::Constant;
use crate::diagnostics::Result;
use crate::parse::{Arguments, Parser};
use crate::source::Loc;
use crate::token::Kind;
use crate::types::{CONST, Type, TypeKind};
use passel_sdk::ir::{Flags, FloatCC, Opcode};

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

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Nan,
    Infinite,
    SignedInfinity,
    Finite,
    Normal,
    Negative,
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
        _ => return find_overflow(name),
    })
}

/// `add_overflow`, `add_overflow_p`, `saddl_overflow` and their kin.
fn find_overflow(name: &str) -> Option<Generic> {
    let (stem, only_tests) = name
        .strip_suffix("_overflow_p")
        .map(|stem| (stem, true))
        .or(name.strip_suffix("_overflow").map(|stem| (stem, false)))?;
    let operations = [
        ("add", [Opcode::SADD_OVERFLOW, Opcode::UADD_OVERFLOW]),
        ("sub", [Opcode::SSUB_OVERFLOW, Opcode::USUB_OVERFLOW]),
        ("mul", [Opcode::SMUL_OVERFLOW, Opcode::UMUL_OVERFLOW]),
    ];
    let (affixes, opcodes) = operations
        .into_iter()
        .find_map(|(word, opcodes)| Some((stem.split_once(word)?, opcodes)))?;
    let operands = match affixes {
        ("", "") => None,
        _ if only_tests => return None,
        ("s", "") => Some(Type::INT),
        ("s", "l") => Some(Type::LONG),
        ("s", "ll") => Some(Type::LONG_LONG),
        ("u", "") => Some(Type::UINT),
        ("u", "l") => Some(Type::ULONG),
        ("u", "ll") => Some(Type::ULONG_LONG),
        _ => return None,
    };
    Some(Generic::Overflow { opcodes, operands, only_tests })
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

    fn then<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Kind::Comma)?;
        parse(self)
    }

    /// Parses a `va_list`, and gives its address.
    fn va_list_address(&mut self) -> Result<ExprId> {
        let list = self.assignment()?;
        let loc = self.loc(list);
        let address = if self.unit.types.is_array(self.va_list) {
            self.value(list)?
        } else {
            self.address_of(list, loc)?
        };
        let types = &self.unit.types;
        if !types.pointee(self.ty(address)).is_some_and(|target| {
            types.compatible_unqualified(target, types.innermost(self.va_list))
        }) {
            return self.error(loc, "expected a 'va_list'");
        }
        Ok(address)
    }

    fn variadic_builtin(&mut self, builtin: Generic, loc: Loc) -> Result<ExprId> {
        let list = self.va_list_address()?;
        let effect = match builtin {
            Generic::VaArg => {
                let ty = self.then(Self::type_name)?.unqualified();
                self.require_complete(ty, loc)?;
                if self.unit.types.is_array(ty) || self.unit.types.is_scalable(ty) {
                    return self.error(loc, format!("'va_arg' cannot give {}", self.describe(ty)));
                }
                let promoted = self.unit.types.argument_promoted(ty);
                let argument = self.intrinsic(Intrinsic::VaArg, &[list], promoted, loc);
                return Ok(self.convert(argument, ty));
            }
            Generic::VaStart => {
                while self.eat(Kind::Comma) {
                    self.assignment()?;
                }
                let signature = self
                    .function
                    .current
                    .and_then(|(id, _)| self.unit.types.signature(self.unit.globals[id].ty));
                if !signature.is_some_and(|signature| signature.is_variadic) {
                    return self.error(loc, "'va_start' is used in a function without '...'");
                }
                self.intrinsic(Intrinsic::VaStart, &[list], Type::VOID, loc)
            }
            Generic::VaCopy => {
                let (source, size) =
                    (self.then(Self::va_list_address)?, self.size_of(self.va_list, loc));
                self.intrinsic(
                    Intrinsic::Memory(Opcode::MEMCPY),
                    &[list, source, size],
                    Type::VOID_POINTER,
                    loc,
                )
            }
            _ => list,
        };
        Ok(self.convert(effect, Type::VOID))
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

    fn lanes(&self, ty: Type) -> Option<u32> {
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

    fn classify(&mut self, class: Class, value: ExprId, loc: Loc) -> Result<ExprId> {
        let (ty, format) = (self.ty(value), self.unit.types.ir(self.ty(value)));
        let magnitude = self.unary_operation(Opcode::FABS, Flags::NONE, value);
        let compare = |this: &mut Self, cc, lhs, bits| {
            let rhs = this.constant(ty, bits, loc);
            this.add(ExprKind::Compare(Comparison::Float(cc), lhs, rhs), Type::INT, loc)
        };
        let (opcode, lhs, rhs) = match class {
            Class::Nan => return Ok(compare(self, FloatCC::Uno, value, 0)),
            Class::Infinite => return Ok(compare(self, FloatCC::Oeq, magnitude, infinity(format))),
            Class::Finite => return Ok(compare(self, FloatCC::Olt, magnitude, infinity(format))),
            Class::Negative => {
                // A conversion to `double` keeps the sign, even a NaN's.
                let narrow = self.convert(value, if ty == Type::FLOAT { ty } else { Type::DOUBLE });
                let bits = self.add(
                    ExprKind::Reinterpret(narrow),
                    if ty == Type::FLOAT { Type::INT } else { Type::LONG_LONG },
                    loc,
                );
                let zero = self.integer(Type::INT, 0, loc);
                return self.binary(Kind::Less, bits, zero, loc);
            }
            Class::Normal => (
                Opcode::AND,
                self.classify(Class::Finite, value, loc)?,
                compare(self, FloatCC::Oge, magnitude, smallest_normal(format)),
            ),
            Class::SignedInfinity => {
                let negative = infinity(format) | 1 << (format.bits() - 1);
                (
                    Opcode::SUB,
                    compare(self, FloatCC::Oeq, value, infinity(format)),
                    compare(self, FloatCC::Oeq, value, negative),
                )
            }
        };
        Ok(self.operation(opcode, lhs, rhs))
    }

    fn constant_shuffle(&mut self, arguments: &[ExprId], loc: Loc) -> Result<Option<ExprId>> {
        let (types, ty) = (&self.unit.types, self.ty(arguments[0]));
        let (lane, count) = (types.lane(ty), arguments.len() as u32 - 2);
        let Some(lanes) = self
            .lanes(ty)
            .filter(|_| types.ir(ty) == types.ir(self.ty(arguments[1])) && count.is_power_of_two())
        else {
            return Ok(None);
        };
        let mut operands = Arguments::from_slice(&arguments[..2]);
        for &argument in &arguments[2..] {
            let index = self.integer_constant(argument)?;
            if !(-1..2 * i128::from(lanes)).contains(&index) {
                return self.error(self.loc(argument), "this index is outside the two vectors");
            }
            operands.push(self.integer(Type::INT, index, loc));
        }
        let result = self.unit.types.intern(TypeKind::Vector(lane, count));
        Ok(Some(self.intrinsic(Intrinsic::Shuffle, &operands, result, loc)))
    }

    fn variable_shuffle(
        &mut self,
        first: ExprId,
        second: ExprId,
        pattern: ExprId,
        has_two: bool,
    ) -> Result<Option<ExprId>> {
        let (types, ty, indices) = (&self.unit.types, self.ty(first), self.ty(pattern));
        if !types.is_vector(ty)
            || types.ir(ty) != types.ir(self.ty(second))
            || types.ir(ty).as_int() != types.ir(indices)
        {
            return Ok(None);
        }
        let shuffle = |this: &mut Self, first, second| {
            Ok(this.intrinsic(
                Intrinsic::VariableShuffle,
                &[first, second, pattern],
                ty,
                this.loc(first),
            ))
        };
        if has_two {
            shuffle(self, first, second)
        } else {
            self.with_bound(first, |this, only| shuffle(this, only, only))
        }
        .map(Some)
    }

    /// Computes in a type that holds both operands and the result's type, then checks that the result fits.
    fn overflow(
        &mut self,
        opcodes: [Opcode; 2],
        fixed: Option<Type>,
        only_tests: bool,
        arguments: &[ExprId],
    ) -> Result<Option<ExprId>> {
        let (mut lhs, mut rhs, mut destination, loc) =
            (arguments[0], arguments[1], arguments[2], self.loc(arguments[0]));
        if let Some(ty) = fixed {
            let pointer = self.unit.types.pointer(ty);
            (lhs, rhs, destination) = (
                self.argument(lhs, Some(ty), 1)?,
                self.argument(rhs, Some(ty), 2)?,
                self.argument(destination, Some(pointer), 3)?,
            );
        }
        if only_tests {
            let unused = self.new_local(self.ty(destination));
            let unused = self.local(unused, loc);
            destination =
                self.address_of(unused, loc).map(|address| self.sequence(destination, address))?;
        }
        let types = &self.unit.types;
        let Some(result) =
            types.pointee(self.ty(destination)).filter(|&ty| !ty.has(CONST) && !types.is_bool(ty))
        else {
            return Ok(None);
        };
        // A constant that the result's type holds does not force a wider one.
        let narrowest = |operand| {
            if self.try_integer(operand).is_some_and(|value| self.fits(value, result)) {
                result
            } else {
                self.ty(operand)
            }
        };
        if [result, self.ty(lhs), self.ty(rhs)].iter().any(|&ty| !types.is_integer(ty)) {
            return Ok(None);
        }
        let all = [result, narrowest(lhs), narrowest(rhs)];
        let is_signed = all.iter().any(|&ty| types.is_signed(ty));
        let size = all
            .iter()
            .map(|&ty| types.size(ty) << u32::from(is_signed && !types.is_signed(ty)))
            .fold(4, u64::max);
        let is_standard = !all.iter().any(|&ty| types.is_bit_int(ty));
        let Some(wide) = types.integer_of_size(size, is_signed).filter(|_| is_standard) else {
            let operator = match opcodes[0] {
                Opcode::SADD_OVERFLOW => Kind::Plus,
                Opcode::SSUB_OVERFLOW => Kind::Minus,
                _ => Kind::Star,
            };
            return self.checked_in_bit_int(operator, (lhs, rhs), destination, loc).map(Some);
        };
        let operands = [self.convert(lhs, wide), self.convert(rhs, wide), destination];
        Ok(Some(self.intrinsic(
            Intrinsic::Overflow(opcodes[usize::from(!is_signed)]),
            &operands,
            Type::BOOL,
            loc,
        )))
    }
}
