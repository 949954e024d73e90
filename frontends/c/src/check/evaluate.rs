//! Constant expressions: folding one operation, and evaluating a whole tree to a number or address.

use crate::ast::{Address, Base, Comparison, ExprId, ExprKind, Intrinsic};
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::types::Type;
use passel_sdk::ir::{self, FloatCC, IntCC, Opcode};

#[derive(Clone, Copy)]
pub enum Constant {
    Bits(u128),
    Address(Address),
}

impl Constant {
    fn bits(self) -> Option<u128> {
        if let Constant::Bits(bits) = self { Some(bits) } else { None }
    }

    fn offset_by(self, bytes: i64, width: u32) -> Constant {
        match self {
            Constant::Bits(bits) => {
                Constant::Bits(ir::truncate(bits.wrapping_add(bytes as u128), width))
            }
            Constant::Address(address) => {
                Constant::Address(Address { offset: address.offset.wrapping_add(bytes), ..address })
            }
        }
    }
}

fn address(base: Base) -> Option<Constant> {
    Some(Constant::Address(Address { base, minus: None, offset: 0 }))
}

/// Methods that take `reads_const` may, if it is set, read `const` objects, as GNU C allows.
impl Parser<'_> {
    pub fn is_true(&self, bits: u128, ty: Type) -> bool {
        let format = self.unit.types.ir(ty);
        if format.is_float() {
            ir::fold_float_compare(FloatCC::Une, format, bits, 0)
        } else {
            bits != 0
        }
    }

    /// The result of one operation, if `operand` gives the bits of the operands that it needs.
    #[inline]
    pub(super) fn fold(
        &self,
        kind: ExprKind,
        ty: Type,
        operand: &impl Fn(ExprId) -> Option<u128>,
    ) -> Option<u128> {
        let types = &self.unit.types;
        let truth = |expr| operand(expr).map(|bits| self.is_true(bits, self.ty(expr)));
        match kind {
            _ if types.has_wide_lanes(ty) => None,
            ExprKind::Load(place) if self.is_constexpr(place) => self.read_constant(place)?.bits(),
            ExprKind::Convert(value) => self.convert_bits(operand(value)?, self.ty(value), ty),
            ExprKind::Reinterpret(value) => {
                operand(value).filter(|_| types.bits(ty) == types.bits(self.ty(value)))
            }
            ExprKind::Splat(value) => operand(value),
            ExprKind::Unary(opcode, _, value) => {
                ir::fold_unary(opcode, types.ir(ty), operand(value)?)
            }
            ExprKind::Binary(opcode, _, lhs, rhs) => {
                let (lhs, rhs) = (operand(lhs)?, operand(rhs)?);
                ir::fold_binary(opcode, types.ir(ty), lhs, rhs)
            }
            ExprKind::Compare(comparison, lhs, rhs) => {
                let (a, b, format) = (operand(lhs)?, operand(rhs)?, types.ir(self.ty(lhs)));
                let holds = match comparison {
                    Comparison::Int(cc) => ir::fold_int_compare(cc, format, a, b),
                    Comparison::Float(cc) => ir::fold_float_compare(cc, format, a, b),
                };
                (!format.is_vector()).then_some(holds.into())
            }
            ExprKind::Not(value) => Some((!truth(value)?).into()),
            ExprKind::And(lhs, rhs) => Some((truth(lhs)? && truth(rhs)?).into()),
            ExprKind::Or(lhs, rhs) => Some((truth(lhs)? || truth(rhs)?).into()),
            _ => None,
        }
    }

    pub(super) fn convert_bits(&self, bits: u128, from: Type, to: Type) -> Option<u128> {
        let types = &self.unit.types;
        if types.is_bool(to) {
            return Some(self.is_true(bits, from).into());
        }
        if types.is_void(to) {
            return None;
        }
        types
            .conversion(from, to)
            .map_or(Some(bits), |opcode| ir::fold_cast(opcode, types.ir(from), types.ir(to), bits))
    }

    pub fn try_bits(&self, value: ExprId, reads_const: bool) -> Option<u128> {
        self.evaluate(value, reads_const)?.bits()
    }

    fn numeric(&self, bits: u128, ty: Type) -> i128 {
        if self.unit.types.is_signed(ty) {
            ir::sign_extend(bits, self.unit.types.bits(ty))
        } else {
            bits as i128
        }
    }

    /// An array's length, which in a block is variable if it reads any object.
    pub fn try_integer(&self, value: ExprId) -> Option<i128> {
        self.try_number(value, self.scopes.is_file_scope())
    }

    /// A value that `i128` does not hold is too large for any use, so the nearest one stands for it.
    fn try_number(&self, value: ExprId, reads_const: bool) -> Option<i128> {
        if self.unit.types.is_limbed(self.ty(value)) {
            let exact = self.exact(value, reads_const)?;
            return exact.clamp(i128::MIN.into(), i128::MAX.into()).try_into().ok();
        }
        self.try_bits(value, reads_const).map(|bits| self.numeric(bits, self.ty(value)))
    }

    pub fn integer_constant(&mut self, value: ExprId) -> Result<i128> {
        match self.try_number(value, true).filter(|_| self.unit.types.is_integer(self.ty(value))) {
            Some(number) => Ok(number),
            None => self.error(self.loc(value), "expected an integer constant"),
        }
    }

    /// The value of a real number, a pointer or a vector with equal lanes.
    pub fn evaluate(&self, value: ExprId, reads_const: bool) -> Option<Constant> {
        let (kind, ty, types) = (self.kind(value), self.ty(value), &self.unit.types);
        let evaluate = |operand| self.evaluate(operand, reads_const);
        let truth = |operand| self.truth(evaluate(operand)?, self.ty(operand));
        match kind {
            ExprKind::Constant(bits) => Some(Constant::Bits(bits.0)),
            ExprKind::AddressOf(place) => self.evaluate_address(place, reads_const),
            ExprKind::LabelAddress(label) => address(Base::Label(label)),
            ExprKind::Load(place) if reads_const => self.read_constant(place),
            ExprKind::Conditional(condition, first, second) => {
                evaluate(if truth(condition)? { first } else { second })
            }
            ExprKind::Comma(first, second)
                if reads_const && !self.unit.exprs[first].has_effects =>
            {
                evaluate(second)
            }
            ExprKind::Intrinsic(Intrinsic::IsConstant, _) => Some(Constant::Bits(0)),
            ExprKind::Intrinsic(Intrinsic::Expect(_), operands) => {
                evaluate(operands.of(&self.unit.expr_lists)[0])
            }
            ExprKind::Convert(operand) if types.is_bool(ty) => {
                truth(operand).map(|truth| Constant::Bits(truth.into()))
            }
            ExprKind::Convert(operand) if !types.is_void(ty) => match evaluate(operand)? {
                // The only conversion that does not fold is of a float that is out of range, for which any result will do.
                Constant::Bits(bits) => {
                    Some(Constant::Bits(self.convert_bits(bits, self.ty(operand), ty).unwrap_or(0)))
                }
                whole @ Constant::Address(address) => {
                    let keeps_it = types.size(ty) == types.size(Type::VOID_POINTER)
                        || address.minus.is_some() && types.size(ty) <= 8;
                    (keeps_it && !types.is_float(ty)).then_some(whole)
                }
            },
            ExprKind::Binary(opcode, _, lhs, rhs) => {
                self.evaluate_binary(opcode, types.ir(ty), evaluate(lhs)?, evaluate(rhs)?)
            }
            ExprKind::Compare(comparison, lhs, rhs) => {
                self.evaluate_comparison(kind, comparison, lhs, (evaluate(lhs)?, evaluate(rhs)?))
            }
            ExprKind::Not(_) | ExprKind::And(..) | ExprKind::Or(..) => {
                self.fold(kind, ty, &|operand| truth(operand).map(u128::from)).map(Constant::Bits)
            }
            _ => self.fold(kind, ty, &|operand| evaluate(operand)?.bits()).map(Constant::Bits),
        }
    }

    fn truth(&self, constant: Constant, ty: Type) -> Option<bool> {
        match constant {
            Constant::Bits(bits) => Some(self.is_true(bits, ty)),
            Constant::Address(Address { base: Base::Global(id), .. }) => {
                let attributes = &self.unit.globals[id].attributes;
                (!attributes.weak && !attributes.weakref).then_some(true)
            }
            Constant::Address(address) => address.minus.is_none().then_some(true),
        }
    }

    fn evaluate_comparison(
        &self,
        kind: ExprKind,
        comparison: Comparison,
        lhs: ExprId,
        operands: (Constant, Constant),
    ) -> Option<Constant> {
        let (a, b) = match (operands, comparison) {
            ((Constant::Bits(a), Constant::Bits(b)), _) => (a, b),
            ((Constant::Address(a), Constant::Address(b)), _)
                if a.base == b.base && a.minus == b.minus =>
            {
                (a.offset as u64 as u128, b.offset as u64 as u128)
            }
            (
                (address, Constant::Bits(0)) | (Constant::Bits(0), address),
                Comparison::Int(IntCC::Eq | IntCC::Ne),
            ) => (self.truth(address, Type::VOID_POINTER)?.into(), 0),
            _ => return None,
        };
        self.fold(kind, Type::INT, &|operand| Some(if operand == lhs { a } else { b }))
            .map(Constant::Bits)
    }

    fn evaluate_binary(
        &self,
        opcode: Opcode,
        format: ir::Type,
        lhs: Constant,
        rhs: Constant,
    ) -> Option<Constant> {
        let width = format.lane_bits();
        let signed = |bits| ir::sign_extend(bits, width) as i64;
        match (opcode, lhs, rhs) {
            (_, Constant::Bits(a), Constant::Bits(b)) => {
                let unfolded = || match opcode {
                    _ if format.is_float() => Some(crate::float::quiet_nan(format.lane(), 0)),
                    Opcode::SHL | Opcode::LSHR | Opcode::ASHR => Some(0),
                    _ => None,
                };
                ir::fold_binary(opcode, format, a, b).or_else(unfolded).map(Constant::Bits)
            }
            (Opcode::ADD | Opcode::PTRADD, address, Constant::Bits(bits))
            | (Opcode::ADD, Constant::Bits(bits), address) => {
                Some(address.offset_by(signed(bits), width))
            }
            (Opcode::SUB, address, Constant::Bits(bits)) => {
                Some(address.offset_by(signed(bits).wrapping_neg(), width))
            }
            (Opcode::SUB, Constant::Address(a), Constant::Address(b))
                if a.minus.is_none() && b.minus.is_none() =>
            {
                let offset = a.offset.wrapping_sub(b.offset);
                match (a.base, b.base) {
                    _ if a.base == b.base => Some(Constant::Bits(0).offset_by(offset, width)),
                    (Base::Label(_), Base::Label(minus)) => {
                        Some(Constant::Address(Address { minus: Some(minus), offset, ..a }))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn evaluate_address(&self, place: ExprId, reads_const: bool) -> Option<Constant> {
        let types = &self.unit.types;
        let (base, offset) = match self.kind(place) {
            ExprKind::Global(id) if !self.unit.globals[id].is_thread_local => {
                return address(Base::Global(id));
            }
            ExprKind::String(id) => return address(Base::String(id)),
            ExprKind::Deref(pointer) => return self.evaluate(pointer, reads_const),
            ExprKind::Member(record, index) => (record, self.unit.member(record, index).offset),
            ExprKind::Part(number, index) => {
                (number, u64::from(index) * types.size(self.ty(place)))
            }
            ExprKind::Lane(vector, lane) => (
                vector,
                (self.try_bits(lane, reads_const)? as u64).wrapping_mul(types.size(self.ty(place))),
            ),
            _ => return None,
        };
        Some(
            self.evaluate_address(base, reads_const)?
                .offset_by(offset as i64, types.bits(Type::VOID_POINTER)),
        )
    }
}
