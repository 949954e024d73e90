//! What the builtins with a prototype turn into.

use super::table::{Expansion, Function};
use crate::ast::{Address, Base, Comparison, ExprId, ExprKind, Intrinsic};
use crate::check::Constant;
use crate::diagnostics::Result;
use crate::float::{fraction_bits, infinity, quiet_nan};
use crate::literal;
use crate::parse::Parser;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::Type;
use passel_sdk::ir::{self, Flags, FloatCC, Opcode};

/// Room for the C library's `jmp_buf` on any target, in words.
const JUMP_BUFFER_WORDS: u64 = 128;

impl<'a> Parser<'a> {
    pub(super) fn unary_operation(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        operand: ExprId,
    ) -> ExprId {
        self.add(ExprKind::Unary(opcode, flags, operand), self.ty(operand), self.loc(operand))
    }

    pub(super) fn operation_with(&mut self, opcode: Opcode, lhs: ExprId, rhs: i128) -> ExprId {
        let rhs = self.integer(self.ty(lhs), rhs, self.loc(lhs));
        self.operation(opcode, lhs, rhs)
    }

    /// The arguments have the prototype's types.
    pub(super) fn expand(
        &mut self,
        name: &'a str,
        function: Function,
        arguments: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        let ty = self.type_for_letter(function.prototype.as_bytes()[0], function);
        let format = self.unit.types.ir(ty);
        let float_flags = self.semantics.float_flags().when(format.is_float());
        let result = match (function.expansion, arguments) {
            (Expansion::Operation(Opcode::BSWAP), &[value]) if format == ir::Type::I8 => value,
            (Expansion::Operation(opcode), &[value])
                if !(opcode == Opcode::RINT && self.semantics.strict_float()) =>
            {
                self.unary_operation(opcode, float_flags, value)
            }
            (Expansion::Operation(opcode), &[lhs, rhs]) => {
                self.add(ExprKind::Binary(opcode, float_flags, lhs, rhs), ty, loc)
            }
            (Expansion::Count(opcode), &[value]) => {
                self.unary_operation(opcode, Flags::NONZERO.when(opcode != Opcode::POPCOUNT), value)
            }
            (Expansion::Parity, &[value]) => {
                let count = self.unary_operation(Opcode::POPCOUNT, Flags::NONE, value);
                self.operation_with(Opcode::AND, count, 1)
            }
            (Expansion::FirstSet, &[value]) => self.with_bound(value, |this, value| {
                let zeros = this.unary_operation(Opcode::CTZ, Flags::NONZERO, value);
                let position = this.operation_with(Opcode::ADD, zeros, 1);
                this.conditional(value, position, value, loc)
            })?,
            (Expansion::RedundantSignBits, &[value]) => self.with_bound(value, |this, value| {
                let sign = this.operation_with(
                    Opcode::ASHR,
                    value,
                    (this.unit.types.bits(this.ty(value)) - 1).into(),
                );
                let magnitude = this.operation(Opcode::XOR, value, sign);
                let zeros = this.unary_operation(Opcode::CLZ, Flags::NONE, magnitude);
                Ok(this.operation_with(Opcode::SUB, zeros, 1))
            })?,
            (Expansion::Memory(opcode), _) => {
                self.intrinsic(Intrinsic::Memory(opcode), arguments, ty, loc)
            }
            (Expansion::Mempcpy, &[destination, source, size]) => {
                self.with_bound(size, |this, size| {
                    let start = this.intrinsic(
                        Intrinsic::Memory(Opcode::MEMCPY),
                        &[destination, source, size],
                        ty,
                        loc,
                    );
                    this.binary(Kind::Plus, start, size, loc)
                })?
            }
            (Expansion::Bzero, &[destination, size]) => {
                let zero = self.integer(Type::INT, 0, loc);
                self.intrinsic(
                    Intrinsic::Memory(Opcode::MEMSET),
                    &[destination, zero, size],
                    Type::VOID_POINTER,
                    loc,
                )
            }
            (Expansion::Strlen, &[text])
                if let Some(length) = self.constant_text(text).map(<[u8]>::len) =>
            {
                self.constant(ty, length as u128, loc)
            }
            (Expansion::Strcmp, &[a, b])
                if let Some((a, b)) = self.constant_text(a).zip(self.constant_text(b)) =>
            {
                self.integer(ty, a.cmp(b) as i128, loc)
            }
            (Expansion::Alloca, &[size, ref rest @ ..]) => {
                let asked = rest
                    .first()
                    .map(|&bits| self.bounded_constant(bits, 1 << 28))
                    .transpose()?
                    .map_or(0, |bits| (bits / 8).next_power_of_two());
                self.intrinsic(
                    Intrinsic::Alloca { align: self.unit.types.abi.biggest_alignment.max(asked) },
                    &[size],
                    ty,
                    loc,
                )
            }
            (Expansion::SquareRoot, &[value]) => self.square_root(name, function, value, loc)?,
            (Expansion::IntegerPower, _) => {
                let routine = match format {
                    ir::Type::F32 => "__powisf2",
                    ir::Type::F64 => "__powidf2",
                    ir::Type::F80 => "__powixf2",
                    _ => "__powitf2",
                };
                self.call_library(routine, function, arguments, loc)?
            }
            (Expansion::Fma, _) => self.intrinsic(Intrinsic::Fma, arguments, ty, loc),
            (Expansion::ComplexPart(index), &[value]) => {
                self.complex_part(value, index, loc).and_then(|part| self.value(part))?
            }
            (Expansion::Conjugate, &[value]) => self.unary(Kind::Tilde, value, loc)?,
            (Expansion::Infinity, _) => self.constant(ty, infinity(format), loc),
            (Expansion::Nan { is_quiet }, &[text]) => self.nan(ty, is_quiet, text)?,
            (Expansion::Unreachable, _) => self.intrinsic(Intrinsic::Unreachable, &[], ty, loc),
            (Expansion::Trap, _) => self.intrinsic(Intrinsic::Trap, &[], ty, loc),
            (Expansion::Expect, &[value, expected, ref probability @ ..]) => {
                self.expectation(value, expected, probability.first().copied(), loc)
            }
            (Expansion::FirstArgument, &[first, ref rest @ ..]) => {
                rest.iter().fold(first, |value, &other| self.sequence(other, value))
            }
            (Expansion::Nothing, _) => self.integer(Type::INT, 0, loc),
            (Expansion::ObjectSize, &[pointer, kind]) => self.object_size(pointer, kind, loc)?,
            (Expansion::FrameAddress | Expansion::ReturnAddress, &[depth]) => {
                let intrinsic = if function.expansion == Expansion::FrameAddress {
                    Intrinsic::FrameAddress
                } else {
                    Intrinsic::ReturnAddress
                };
                self.bounded_constant(depth, u16::MAX.into())
                    .map(|depth| self.intrinsic(intrinsic(depth), &[], ty, loc))?
            }
            (Expansion::Prefetch, &[address, ref hints @ ..]) => {
                let for_write =
                    hints.first().map_or(Ok(0), |&hint| self.bounded_constant(hint, 1))? == 1;
                let locality =
                    hints.get(1).map_or(Ok(3), |&hint| self.bounded_constant(hint, 3))? as u8;
                self.intrinsic(Intrinsic::Prefetch { for_write, locality }, &[address], ty, loc)
            }
            (Expansion::Setjmp | Expansion::Longjmp, _) => {
                self.nonlocal_jump(function, arguments, loc)?
            }
            _ => self.call_library(name, function, arguments, loc)?,
        };
        Ok(self.convert(result, ty))
    }

    pub(super) fn bounded_constant(&mut self, value: ExprId, most: u32) -> Result<u32> {
        match u32::try_from(self.integer_constant(value)?) {
            Ok(number) if number <= most => Ok(number),
            _ => self.error(self.loc(value), format!("this argument must be from 0 to {most}")),
        }
    }

    /// The text, up to its zero, that a pointer into a string literal points to.
    fn constant_text(&self, pointer: ExprId) -> Option<&[u8]> {
        let Constant::Address(Address { base: Base::String(id), offset, .. }) =
            self.evaluate(pointer, false)?
        else {
            return None;
        };
        let bytes = self.unit.strings[id].bytes.get(usize::try_from(offset).ok()?..)?;
        Some(&bytes[..memchr::memchr(0, bytes)?])
    }

    fn nan(&mut self, ty: Type, is_quiet: bool, text: ExprId) -> Result<ExprId> {
        let (format, loc) = (self.unit.types.ir(ty), self.loc(text));
        let Some(payload) = self.constant_text(text).and_then(|text| literal::integer(text).ok())
        else {
            return self
                .error(loc, "a NaN's payload must be a string literal that is empty or a number");
        };
        let quiet_bit = 1 << (fraction_bits(format) - 1);
        let payload =
            if is_quiet || payload.value != 0 { payload.value.into() } else { quiet_bit >> 1 };
        Ok(self.constant(
            ty,
            quiet_nan(format, payload) ^ if is_quiet { 0 } else { quiet_bit },
            loc,
        ))
    }

    /// Only a negative operand, which sets `errno`, needs the library.
    fn square_root(
        &mut self,
        name: &'a str,
        function: Function,
        value: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        self.with_bound(value, |this, value| {
            let root = this.unary_operation(Opcode::SQRT, this.semantics.float_flags(), value);
            if !this.dialect.math_errno || this.unit.constant(root).is_some() {
                return Ok(root);
            }
            let zero = this.constant(this.ty(value), 0, loc);
            let is_negative = this.add(
                ExprKind::Compare(Comparison::Float(FloatCC::Olt), value, zero),
                Type::INT,
                loc,
            );
            let is_negative = this.intrinsic(Intrinsic::Expect(1), &[is_negative], Type::INT, loc);
            let call = this.call_library(name, function, &[value], loc)?;
            this.conditional(is_negative, call, root, loc)
        })
    }

    fn expectation(
        &mut self,
        value: ExprId,
        expected: ExprId,
        probability: Option<ExprId>,
        loc: Loc,
    ) -> ExprId {
        let Some(expected) =
            self.unit.constant(expected).filter(|_| self.unit.constant(value).is_none())
        else {
            return self.sequence(expected, value);
        };
        let probability = probability
            .and_then(|given| self.try_bits(given, true))
            .map_or(1.0, |bits| f64::from_bits(bits as u64));
        let weight =
            ((probability * f64::from(Intrinsic::CERTAIN)) as u16).clamp(1, Intrinsic::CERTAIN - 1);
        self.intrinsic(
            Intrinsic::Expect(if expected == 0 { Intrinsic::CERTAIN - weight } else { weight }),
            &[value],
            Type::LONG,
            loc,
        )
    }

    /// Exact for a pointer into a variable that is named right there; otherwise the answer that means "unknown".
    fn object_size(&mut self, pointer: ExprId, kind: ExprId, loc: Loc) -> Result<ExprId> {
        let kind = self.bounded_constant(kind, 3)?;
        let (mut expr, mut offset) = (pointer, 0i128);
        let size = loop {
            expr = match self.kind(expr) {
                ExprKind::Convert(inner) if self.unit.types.is_pointer(self.ty(inner)) => inner,
                ExprKind::AddressOf(inner) | ExprKind::Deref(inner) => inner,
                ExprKind::Member(record, index) => {
                    offset += i128::from(self.unit.member(record, index).offset);
                    record
                }
                ExprKind::Binary(Opcode::PTRADD, _, base, step)
                    if let Some(step) = self.try_integer(step) =>
                {
                    offset += step;
                    base
                }
                ExprKind::Local(_) | ExprKind::String(_) => {
                    break self.unit.types.size(self.ty(expr));
                }
                ExprKind::Global(_) if self.unit.types.is_array(self.ty(expr)) => {
                    break self.unit.types.size(self.ty(expr));
                }
                _ => break 0,
            };
        };
        let unknown = if kind < 2 { -1 } else { 0 };
        let remaining = if size == 0 || kind == 3 || offset < 0 {
            unknown
        } else {
            (i128::from(size) - offset).max(0)
        };
        Ok(self.integer(self.unit.types.size_t, remaining, loc))
    }

    /// `_setjmp` and `_longjmp` leave the signal mask alone. Without one, the plain names serve.
    fn without_signals(&self, name: &'static str) -> &'static str {
        let is_unix = self.unit.types.abi.macros.iter().any(|defined| defined.name == "__unix__");
        if is_unix { name } else { &name[1..] }
    }

    /// `__builtin_setjmp` has a buffer of only five words. The first points to a full one in the caller's frame.
    fn nonlocal_jump(
        &mut self,
        function: Function,
        arguments: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        let words = self.unit.types.pointer(Type::VOID_POINTER);
        let words = self.convert(arguments[0], words);
        let first_word = self.dereference(words, loc)?;
        if function.expansion == Expansion::Longjmp {
            let buffer = self.value(first_word)?;
            let jump = self.call_library(
                self.without_signals("_longjmp"),
                function,
                &[buffer, arguments[1]],
                loc,
            )?;
            let end = self.intrinsic(Intrinsic::Unreachable, &[], Type::VOID, loc);
            return Ok(self.sequence(jump, end));
        }
        self.function.has_volatile_locals = true;
        let ty = self.unit.types.array(Type::VOID_POINTER, JUMP_BUFFER_WORDS);
        let local = self.new_local(ty);
        self.unit.locals[local].align = self.unit.types.abi.biggest_alignment;
        let buffer = self.local(local, loc);
        let buffer = self.value(buffer).and_then(|buffer| self.assign(first_word, buffer, loc))?;
        self.call_library(self.without_signals("_setjmp"), function, &[buffer], loc)
    }
}
