//! `_BitInt`: its constants, conversions and arithmetic.
//!
//! A narrow one is held in the integer of its size, extended, so each operation that may leave its
//! width is followed by one that extends it again. A *limbed* one lives in memory like a struct. Its
//! operations call the routines in `lower/limbs.c`, and its constants are read from literal bytes.

use super::operator::comparison;
use crate::ast::{Case, ExprId, ExprKind, Intrinsic, Routine, StringLiteral};
use crate::diagnostics::Result;
use crate::float::{parse_float, precision};
use crate::limits;
use crate::parse::Parser;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::Type;
use num_bigint::{BigInt, Sign};
use num_traits::{One, ToPrimitive, Zero};
use passel_sdk::ir::{self, Opcode};

/// The number that has the same low `width` bits and is in the range of such a type.
fn wrapped(value: BigInt, width: u32, is_signed: bool) -> BigInt {
    let modulus = BigInt::one() << width;
    let low = value & (&modulus - 1u8);
    if is_signed && low.bit((width - 1).into()) { low - modulus } else { low }
}

/// The integer part of a float. Any number will do for an infinity or a NaN.
fn truncated(bits: u128, format: ir::Type) -> BigInt {
    const FRACTION: u32 = 112;
    const BIAS: u32 = 16383;
    let quad = match format {
        ir::Type::F128 => bits,
        _ => ir::fold_cast(Opcode::FPEXT, format, ir::Type::F128, bits).unwrap_or(0),
    };
    let significand = BigInt::from(ir::truncate(quad, FRACTION) | 1 << FRACTION);
    let magnitude = significand << ((quad >> FRACTION) as u32 & 0x7fff) >> (BIAS + FRACTION);
    if quad >> 127 == 0 { magnitude } else { -magnitude }
}

/// `None` where the result is undefined.
fn fold(operator: Kind, a: BigInt, b: BigInt, width: u32) -> Option<BigInt> {
    let count = b.to_u32().filter(|&count| count < width);
    Some(match operator {
        Kind::Plus => a + b,
        Kind::Minus => a - b,
        Kind::Star => a * b,
        Kind::Slash | Kind::Percent if b.is_zero() => return None,
        Kind::Slash => a / b,
        Kind::Percent => a % b,
        Kind::ShiftLeft => a << count?,
        Kind::ShiftRight => a >> count?,
        Kind::Amp => a & b,
        Kind::Pipe => a | b,
        Kind::Caret => a ^ b,
        Kind::EqualEqual => (a == b).into(),
        Kind::BangEqual => (a != b).into(),
        Kind::Less => (a < b).into(),
        Kind::LessEqual => (a <= b).into(),
        Kind::Greater => (a > b).into(),
        _ => (a >= b).into(),
    })
}

impl Parser<'_> {
    /// The type with this many bits, if a program may name it.
    pub fn bit_int_type(
        &mut self,
        width: i128,
        is_signed: bool,
    ) -> std::result::Result<Type, String> {
        let (least, most) = (1 + u32::from(is_signed), limits::BIT_INT_WIDTH);
        match u32::try_from(width) {
            Ok(width) if (least..=most).contains(&width) => {
                Ok(self.unit.types.bit_int(width, is_signed))
            }
            _ => Err(format!("this '_BitInt' must have from {least} to {most} bits")),
        }
    }

    /// An integer constant of any type, wrapped to it.
    pub fn big_integer(&mut self, ty: Type, value: BigInt, loc: Loc) -> ExprId {
        let types = &self.unit.types;
        let value = wrapped(value, types.width(ty), types.is_signed(ty));
        if !types.is_limbed(ty) {
            let bits = wrapped(value, types.bits(ty), false);
            return self.constant(ty, bits.to_u128().expect("just wrapped"), loc);
        }
        let mut bytes = value.to_signed_bytes_le();
        bytes.resize(types.size(ty) as usize, if value.sign() == Sign::Minus { 0xff } else { 0 });
        let unit_size = types.align(types.plain(ty));
        let id = self.unit.strings.push(StringLiteral { bytes, unit_size });
        let place = self.add(ExprKind::String(id), self.unit.types.plain(ty), loc);
        self.add(ExprKind::Load(place), ty, loc)
    }

    /// The value of an integer constant of any type.
    pub fn exact(&self, value: ExprId, reads_const: bool) -> Option<BigInt> {
        let (types, ty) = (&self.unit.types, self.ty(value));
        let bits = match self.kind(value) {
            _ if !types.is_integer(ty) => return None,
            _ if !types.is_limbed(ty) => self.try_bits(value, reads_const)?.into(),
            ExprKind::Load(place) => match self.kind(place) {
                ExprKind::String(id) => BigInt::from_signed_bytes_le(&self.unit.strings[id].bytes),
                ExprKind::Local(id) if reads_const || self.unit.locals[id].constexpr.is_some() => {
                    self.exact(self.unit.locals[id].value?, true)?
                }
                ExprKind::Global(id) if reads_const || self.unit.globals[id].is_constexpr => {
                    let global =
                        Some(&self.unit.globals[id]).filter(|global| !global.attributes.weak)?;
                    let last = self.unit.initializers[global.initializer?].last();
                    last.map_or(Some(BigInt::ZERO), |element| self.exact(element.value, true))?
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(wrapped(bits, types.width(ty), types.is_signed(ty)))
    }

    /// As [`Parser::exact`], for folding an operation as it is built.
    fn known(&self, value: ExprId) -> Option<BigInt> {
        self.exact(value, self.scopes.is_file_scope())
    }

    /// Extends a narrow `_BitInt` from its own width. Any other value stays as it is.
    #[inline]
    pub(super) fn within_width(&mut self, value: ExprId) -> ExprId {
        let (types, ty, loc) = (&self.unit.types, self.ty(value), self.loc(value));
        let Some(width) = types.padded_width(ty) else { return value };
        if !types.is_signed(ty) {
            let mask = self.constant(ty, ir::truncate(u128::MAX, width), loc);
            return self.operation(Opcode::AND, value, mask);
        }
        let spare = self.constant(ty, (types.bits(ty) - width).into(), loc);
        let raised = self.operation(Opcode::SHL, value, spare);
        self.operation(Opcode::ASHR, raised, spare)
    }

    /// The routine's operands are followed by the number of limbs in `measured`, and then by `facts`.
    fn routine(
        &mut self,
        routine: Routine,
        operands: &[ExprId],
        measured: Type,
        facts: &[u32],
        result: Type,
    ) -> ExprId {
        let (types, loc) = (&self.unit.types, self.loc(operands[0]));
        let limbs = (types.size(measured) / types.size(Type::LONG)) as u32;
        let mut operands = operands.to_vec();
        for &number in [limbs].iter().chain(facts) {
            operands.push(self.integer(Type::INT, number.into(), loc));
        }
        self.intrinsic(Intrinsic::Routine(routine), &operands, result, loc)
    }

    /// A fresh copy of an integer of whole limbs as another such type, with its padding extended.
    fn resized(&mut self, value: ExprId, to: Type) -> ExprId {
        let types = &self.unit.types;
        let facts = [self.ty(value), to].map(|ty| [types.width(ty), types.is_signed(ty).into()]);
        self.routine(Routine::Resize, &[value], to, facts.as_flattened(), to)
    }

    fn extended(&mut self, value: ExprId) -> ExprId {
        self.resized(value, self.ty(value))
    }

    /// The type of whole limbs through which a scalar is converted from or to a limbed type.
    fn stepping_stone(&self, scalar: Type) -> Type {
        let types = &self.unit.types;
        match types.plain(scalar) {
            Type::FLOAT16 | Type::FLOAT => Type::DOUBLE,
            ty if types.is_float(ty) || types.is_limbed(ty) => ty,
            ty => {
                let size = types.size(ty).max(types.size(Type::LONG));
                types.integer_of_size(size, types.is_signed(ty)).expect("a scalar has such a size")
            }
        }
    }

    /// Converts between real numbers or pointers, at least one of which is limbed.
    pub(super) fn convert_limbed(&mut self, value: ExprId, to: Type) -> ExprId {
        let (types, from, loc) = (&self.unit.types, self.ty(value), self.loc(value));
        let float =
            self.try_bits(value, self.scopes.is_file_scope()).filter(|_| types.is_float(from));
        if types.is_bool(to) {
            let truth = self.condition(value).expect("an integer can be a condition");
            return self.convert(truth, to);
        }
        match float.map(|bits| truncated(bits, types.ir(from))).or_else(|| self.known(value)) {
            Some(number) if types.is_float(to) => {
                let bits = parse_float(&format!("{number:#x}p0"), types.ir(to));
                return self.constant(to, bits.expect("it is written as a float"), loc);
            }
            Some(number) => return self.big_integer(to, number, loc),
            None => {}
        }
        let (source, target) = (self.stepping_stone(from), self.stepping_stone(to));
        let routines = |float| match float {
            Type::DOUBLE => Some([Routine::ToDouble, Routine::FromDouble]),
            Type::LONG_DOUBLE => Some([Routine::ToLongDouble, Routine::FromLongDouble]),
            Type::FLOAT128 => Some([Routine::ToQuad, Routine::FromQuad]),
            _ => None,
        };
        let facts = [types.is_signed(from).into(), precision(types.ir(to))];
        let value = if types.is_limbed(from) { value } else { self.convert(value, source) };
        let converted = match (routines(source), routines(target)) {
            (Some([_, routine]), _) => {
                let whole = self.routine(routine, &[value], to, &[], to);
                self.extended(whole)
            }
            (_, Some([routine, _])) => {
                let whole = self.extended(value);
                self.routine(routine, &[whole], from, &facts, target)
            }
            _ if self.unit.types.is_limbed(to) => self.resized(value, to),
            _ => self.resized(value, target),
        };
        self.convert(converted, to)
    }

    /// An operator on two numbers of a limbed type, or on one and the `unsigned` count of a shift.
    pub(super) fn limbed_binary(
        &mut self,
        operator: Kind,
        lhs: ExprId,
        rhs: ExprId,
        loc: Loc,
    ) -> ExprId {
        let (types, ty) = (&self.unit.types, self.ty(lhs));
        let (width, is_signed) = (types.width(ty), u32::from(types.is_signed(ty)));
        let result = if comparison(operator).is_some() { Type::INT } else { ty };
        let operands = self.known(lhs).zip(self.known(rhs));
        if let Some(number) = operands.and_then(|(a, b)| fold(operator, a, b, width)) {
            return self.big_integer(result, number, loc);
        }
        let divides = [is_signed, (operator == Kind::Percent).into()];
        // Each also says how many of its operands need their padding extended.
        let (routine, extended, facts) = match operator {
            Kind::Plus => (Routine::Add, 0, &[][..]),
            Kind::Minus => (Routine::Subtract, 0, &[][..]),
            Kind::Star => (Routine::Multiply, 0, &[][..]),
            Kind::Amp => (Routine::And, 0, &[][..]),
            Kind::Pipe => (Routine::Or, 0, &[][..]),
            Kind::Caret => (Routine::Xor, 0, &[][..]),
            Kind::ShiftLeft => (Routine::Left, 0, &[][..]),
            Kind::ShiftRight => (Routine::Right, 1, &divides[..1]),
            Kind::Slash | Kind::Percent => (Routine::Divide, 2, &divides[..]),
            Kind::EqualEqual | Kind::BangEqual => (Routine::Differs, 2, &[][..]),
            _ => (Routine::Less, 2, &divides[..1]),
        };
        let mut operands = [lhs, rhs];
        operands[..extended].iter_mut().for_each(|operand| *operand = self.extended(*operand));
        if matches!(operator, Kind::Greater | Kind::LessEqual) {
            operands.reverse();
        }
        let value = self.routine(routine, &operands, ty, facts, result);
        match operator {
            Kind::EqualEqual | Kind::LessEqual | Kind::GreaterEqual => {
                self.add(ExprKind::Not(value), result, loc)
            }
            _ if result == ty => self.extended(value),
            _ => value,
        }
    }

    /// Whether `+`, `-` or `*` on two integer constants leaves the range of `ty`.
    pub fn constant_overflows(
        &self,
        operator: Kind,
        (lhs, rhs): (ExprId, ExprId),
        ty: Type,
    ) -> Option<bool> {
        let types = &self.unit.types;
        let width = (types.is_integer(ty) && !types.is_bool(ty)).then(|| types.width(ty))?;
        let exact = fold(operator, self.known(lhs)?, self.known(rhs)?, width)?;
        Some(wrapped(exact.clone(), width, types.is_signed(ty)) != exact)
    }

    /// Stores the wrapped result of `+`, `-` or `*` on any integers, and gives whether it lost anything.
    pub fn checked_in_bit_int(
        &mut self,
        operator: Kind,
        operands: (ExprId, ExprId),
        destination: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let types = &self.unit.types;
        let result = types.pointee(self.ty(destination)).expect("it is a pointer").unqualified();
        let [a, b, kept] =
            [self.ty(operands.0), self.ty(operands.1), result].map(|ty| types.width(ty) + 1);
        let needed = if operator == Kind::Star { a + b } else { a.max(b) + 1 };
        let wide = self.unit.types.bit_int(needed.max(kept), true);
        let (lhs, rhs) = (self.convert(operands.0, wide), self.convert(operands.1, wide));
        let exact = self.binary(operator, lhs, rhs, loc)?;
        let differs = self.with_bound(exact, |this, exact| {
            let (place, kept) = (this.dereference(destination, loc)?, this.convert(exact, result));
            let stored = this.assign(place, kept, loc)?;
            let restored = this.convert(stored, wide);
            this.binary(Kind::BangEqual, restored, exact, loc)
        })?;
        Ok(self.convert(differs, Type::BOOL))
    }

    /// Turns a `switch` on a limbed value into one on an `int`: the rank of its case's first value.
    pub fn rank_cases(
        &mut self,
        value: ExprId,
        ranges: &[[BigInt; 2]],
        cases: &mut [Case],
    ) -> Result<ExprId> {
        let mut bounds: Vec<&BigInt> = ranges.as_flattened().iter().collect();
        bounds.sort();
        let rank = |bound: &BigInt| bounds.partition_point(|&other| other < bound) as u128;
        for (case, [low, high]) in cases.iter_mut().zip(ranges) {
            (case.low, case.high) = (rank(low), rank(high));
        }
        let (ty, loc) = (self.ty(value), self.loc(value));
        self.with_bound(value, |this, value| {
            ranges.iter().try_fold(this.integer(Type::INT, -1, loc), |otherwise, range| {
                let rank = this.constant(Type::INT, rank(&range[0]), loc);
                let [low, high] = range.clone().map(|bound| this.big_integer(ty, bound, loc));
                let is_above = this.binary(Kind::GreaterEqual, value, low, loc)?;
                let is_below = this.binary(Kind::LessEqual, value, high, loc)?;
                let is_within = this.binary(Kind::AmpAmp, is_above, is_below, loc)?;
                this.conditional(is_within, rank, otherwise, loc)
            })
        })
    }
}
