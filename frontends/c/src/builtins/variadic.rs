//! `va_start`, `va_arg`, `va_copy` and `va_end`.

use super::generic::Generic;
use crate::ast::{ExprId, Intrinsic};
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::Type;
use passel_sdk::ir::Opcode;

impl Parser<'_> {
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

    pub(super) fn variadic_builtin(&mut self, builtin: Generic, loc: Loc) -> Result<ExprId> {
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
}
