//! `switch` and its labels.

use super::Parser;
use crate::ast::{Case, CleanupId, ExprId, LabelId, StmtKind, Switch};
use crate::diagnostics::Result;
use crate::token::{Keyword, Kind};
use crate::types::Type;
use num_bigint::BigInt;

pub struct OpenSwitch {
    ty: Type,
    cleanup: CleanupId,
    cases: Vec<Case>,
    /// The first and last value of each case, if the type is limbed.
    ranges: Vec<[BigInt; 2]>,
    default: Option<LabelId>,
}

impl Parser<'_> {
    pub(super) fn switch_statement(&mut self) -> Result<StmtKind> {
        self.advance();
        let value = self.parenthesized(Self::expression_value)?;
        if !self.unit.types.is_integer(self.ty(value)) {
            return self.error(
                self.loc(value),
                format!("cannot switch on {}", self.describe(self.ty(value))),
            );
        }
        let (mut value, exit) = (self.promote(value), self.new_label());
        let ty = self.ty(value);
        let open = OpenSwitch {
            ty,
            cleanup: self.function.cleanup,
            cases: Vec::new(),
            ranges: Vec::new(),
            default: None,
        };
        let (outer_switch, outer_break) =
            (self.function.switch.replace(open), self.function.break_label.replace(exit));
        let body = self.substatement();
        self.function.break_label = outer_break;
        let OpenSwitch { mut cases, ranges, default, .. } =
            std::mem::replace(&mut self.function.switch, outer_switch).expect("set above");
        if self.unit.types.is_limbed(ty) {
            value = self.rank_cases(value, &ranges, &mut cases)?;
        }
        let ty = self.ty(value);
        let bias = u128::from(self.unit.types.is_signed(ty)) << (self.unit.types.bits(ty) - 1);
        cases.retain(|case| case.low ^ bias <= case.high ^ bias);
        cases.sort_by_key(|case| case.low ^ bias);
        for pair in cases.windows(2).filter(|pair| pair[1].low ^ bias <= pair[0].high ^ bias) {
            let later = usize::from(pair[1].label > pair[0].label);
            self.report(pair[later].loc, "duplicate case value");
            self.diagnostics.note(pair[1 - later].loc, "it is also handled here");
        }
        Ok(StmtKind::Switch(Box::new(Switch { value, cases, default, body: body?, exit })))
    }

    pub(super) fn case_label(&mut self) -> Result<LabelId> {
        let (keyword, label) = (self.advance(), self.new_label());
        let mut range = None;
        if keyword.kind == Kind::Keyword(Keyword::Case) {
            let low = self.case_value()?;
            range = Some([low, if self.eat(Kind::Ellipsis) { self.case_value()? } else { low }]);
        }
        let bits = range.map(|range| range.map(|bound| self.unit.constant(bound).unwrap_or(0)));
        let is_limbed = |range: &[ExprId; 2]| self.unit.types.is_limbed(self.ty(range[0]));
        let exact = range
            .filter(is_limbed)
            .map(|range| range.map(|bound| self.exact(bound, true).unwrap_or_default()));
        let Some(switch) = &mut self.function.switch else {
            return self.error(
                keyword.loc,
                format!("{} is outside any switch", keyword.describe(self.names)),
            );
        };
        let cleanup = switch.cleanup;
        switch.ranges.extend(exact);
        match bits {
            Some([low, high]) => switch.cases.push(Case { low, high, label, loc: keyword.loc }),
            None if switch.default.replace(label).is_some() => {
                self.report(keyword.loc, "this switch already has a 'default'")
            }
            None => {}
        }
        self.check_jump(cleanup, self.function.cleanup, keyword.loc);
        Ok(label)
    }

    /// A constant of the type that is switched on.
    fn case_value(&mut self) -> Result<ExprId> {
        let written = self.nested(Self::conditional_expression)?;
        let value = self.value(written)?;
        let Some(number) = self.exact(value, true) else {
            return self.error(self.loc(value), "expected an integer constant");
        };
        let ty = self.function.switch.as_ref().map_or(Type::INT, |switch| switch.ty);
        Ok(self.big_integer(ty, number, self.loc(value)))
    }
}
