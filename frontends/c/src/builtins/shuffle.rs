//! `__builtin_shufflevector` and `__builtin_shuffle`. Each gives `None` if the types do not suit it.

use crate::ast::{ExprId, Intrinsic};
use crate::diagnostics::Result;
use crate::parse::{Arguments, Parser};
use crate::source::Loc;
use crate::types::{Type, TypeKind};

impl Parser<'_> {
    pub(super) fn constant_shuffle(
        &mut self,
        arguments: &[ExprId],
        loc: Loc,
    ) -> Result<Option<ExprId>> {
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

    pub(super) fn variable_shuffle(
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
}
