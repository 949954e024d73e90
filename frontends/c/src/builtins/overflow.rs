//! Checked arithmetic.

use super::generic::Generic;
use crate::ast::{ExprId, Intrinsic};
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::token::Kind;
use crate::types::{CONST, Type};
use passel_sdk::ir::Opcode;

/// `add_overflow`, `add_overflow_p`, `saddl_overflow` and their kin.
pub fn find(name: &str) -> Option<Generic> {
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
    /// Computes in a type that holds both operands and the result's type, then checks that the result fits.
    pub(super) fn overflow(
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
        let operator = match opcodes[0] {
            Opcode::SADD_OVERFLOW => Kind::Plus,
            Opcode::SSUB_OVERFLOW => Kind::Minus,
            _ => Kind::Star,
        };
        if only_tests {
            let mut ty = self.ty(destination);
            if let Some(field) = self.source_bit_field(destination) {
                ty = self.unit.types.bit_int(field.width.into(), self.unit.types.is_signed(ty));
            }
            if let Some(overflows) = self.constant_overflows(operator, (lhs, rhs), ty) {
                let answer = self.integer(Type::BOOL, overflows.into(), loc);
                return Ok(Some(self.sequence(destination, answer)));
            }
            let unused = self.new_local(ty);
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
