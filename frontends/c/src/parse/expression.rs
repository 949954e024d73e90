//! The grammar of expressions, from the comma operator down to postfix operators.

use super::Parser;
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::Result;
use crate::limits;
use crate::source::Loc;
use crate::token::{Keyword, Kind};
use crate::types::Type;
use smallvec::SmallVec;

pub type Arguments = SmallVec<[ExprId; 8]>;

/// The operator that a compound assignment applies.
fn compound_operator(kind: Kind) -> Option<Kind> {
    Some(match kind {
        Kind::PlusEqual => Kind::Plus,
        Kind::MinusEqual => Kind::Minus,
        Kind::StarEqual => Kind::Star,
        Kind::SlashEqual => Kind::Slash,
        Kind::PercentEqual => Kind::Percent,
        Kind::AmpEqual => Kind::Amp,
        Kind::PipeEqual => Kind::Pipe,
        Kind::CaretEqual => Kind::Caret,
        Kind::ShiftLeftEqual => Kind::ShiftLeft,
        Kind::ShiftRightEqual => Kind::ShiftRight,
        _ => return None,
    })
}

impl Parser<'_> {
    /// expression = assignment ("," assignment)*
    pub fn expression(&mut self) -> Result<ExprId> {
        let mut left = self.assignment()?;
        while self.at(Kind::Comma) {
            let loc = self.advance().loc;
            let (first, second) = (self.value(left)?, self.assignment_value()?);
            left = self.add(ExprKind::Comma(first, second), self.ty(second), loc);
            self.check_depth(left)?;
        }
        Ok(left)
    }

    pub fn expression_value(&mut self) -> Result<ExprId> {
        let expression = self.expression()?;
        self.value(expression)
    }

    pub fn assignment_value(&mut self) -> Result<ExprId> {
        let expression = self.assignment()?;
        self.value(expression)
    }

    /// An integer constant expression.
    pub fn constant_expression(&mut self) -> Result<i128> {
        let expression = self.nested(Self::conditional_expression)?;
        let value = self.value(expression)?;
        self.integer_constant(value)
    }

    #[inline]
    fn check_depth(&mut self, expression: ExprId) -> Result<()> {
        if self.unit.exprs[expression].depth <= limits::EXPRESSION_DEPTH {
            return Ok(());
        }
        let message =
            format!("an expression is more than {} operations deep", limits::EXPRESSION_DEPTH);
        Err(self.diagnostics.fatal(self.token.loc, message))
    }

    /// assignment = conditional (assignment-operator assignment)?
    pub fn assignment(&mut self) -> Result<ExprId> {
        self.nested(|this| {
            let left = this.conditional_expression()?;
            let operator = compound_operator(this.token.kind);
            if operator.is_none() && !this.at(Kind::Equal) {
                return this.check_depth(left).map(|()| left);
            }
            let loc = this.advance().loc;
            let right = this.assignment_value()?;
            match operator {
                Some(operator) => this.update(operator, left, right, false, loc),
                None => this.assign(left, right, loc),
            }
        })
    }

    /// conditional = binary ("?" expression? ":" conditional)?
    pub(super) fn conditional_expression(&mut self) -> Result<ExprId> {
        let condition = self.binary_expression(1)?;
        if !self.at(Kind::Question) {
            return Ok(condition);
        }
        let loc = self.advance().loc;
        let first = if self.at(Kind::Colon) { None } else { Some(self.expression_value()?) };
        self.expect(Kind::Colon)?;
        let second = self.nested(Self::conditional_expression)?;
        let (condition, second) = (self.value(condition)?, self.value(second)?);
        match first {
            Some(first) => self.conditional(condition, first, second, loc),
            None => self.with_bound(condition, |this, condition| {
                this.conditional(condition, condition, second, loc)
            }),
        }
    }

    fn binary_expression(&mut self, weakest: u8) -> Result<ExprId> {
        let mut left = self.unary_expression()?;
        while self.token.kind.precedence() >= weakest {
            let operator = self.advance();
            let right = self.binary_expression(operator.kind.precedence() + 1)?;
            let (lhs, rhs) = (self.value(left)?, self.value(right)?);
            left = self.binary(operator.kind, lhs, rhs, operator.loc)?;
            self.check_depth(left)?;
        }
        Ok(left)
    }

    fn at_parenthesized_type(&self) -> bool {
        self.at(Kind::LeftParen) && self.starts_type(self.peek(1))
    }

    fn operand(&mut self) -> Result<ExprId> {
        self.nested(Self::unary_expression)
    }

    /// unary = postfix | unary-operator unary | "(" type-name ")" unary | "sizeof" ... | "&&" identifier
    fn unary_expression(&mut self) -> Result<ExprId> {
        let (kind, loc) = (self.token.kind, self.token.loc);
        match kind {
            Kind::LeftParen if self.at_parenthesized_type() => {
                self.with_lengths(Self::cast_expression)
            }
            Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Bang | Kind::Star => {
                self.advance();
                let operand = self.operand()?;
                let operand = self.value(operand)?;
                if kind == Kind::Star {
                    self.dereference(operand, loc)
                } else {
                    self.unary(kind, operand, loc)
                }
            }
            Kind::Amp
            | Kind::PlusPlus
            | Kind::MinusMinus
            | Kind::Keyword(Keyword::Real | Keyword::Imag | Keyword::Extension) => {
                self.advance();
                let operand = self.operand()?;
                match kind {
                    Kind::Amp => self.address_of(operand, loc),
                    Kind::Keyword(Keyword::Extension) => Ok(operand),
                    Kind::Keyword(part) => {
                        self.complex_part(operand, u8::from(part == Keyword::Imag), loc)
                    }
                    _ => self.increment(kind, operand, false, loc),
                }
            }
            Kind::AmpAmp => {
                self.advance();
                self.label_address(loc)
            }
            Kind::Keyword(Keyword::Sizeof | Keyword::Alignof) => self.size_or_alignment(),
            _ => {
                let primary = self.primary_expression()?;
                self.postfix_operators(primary)
            }
        }
    }

    /// Parses an expression with a type name in it, and evaluates that type's array lengths first.
    pub fn with_lengths(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let outer = self.pending_lengths.len();
        let mut result = parse(self)?;
        if self.pending_lengths.len() == outer {
            return Ok(result);
        }
        let (is_place, loc) = (self.is_lvalue(result), self.loc(result));
        if is_place {
            result = self.address_of(result, loc)?;
        }
        for length in self.pending_lengths.split_off(outer).into_iter().rev() {
            result = self.add(ExprKind::Comma(length, result), self.ty(result), loc);
        }
        if is_place { self.dereference(result, loc) } else { Ok(result) }
    }

    fn cast_expression(&mut self) -> Result<ExprId> {
        let loc = self.token.loc;
        let ty = self.parenthesized(Self::type_name)?;
        if self.at(Kind::LeftBrace) {
            let literal = self.compound_literal(ty, loc)?;
            return self.postfix_operators(literal);
        }
        let operand = self.operand()?;
        let operand = self.value(operand)?;
        self.cast(operand, ty, loc)
    }

    /// ("sizeof" | "_Alignof") ("(" type-name ")" | unary)
    fn size_or_alignment(&mut self) -> Result<ExprId> {
        let (keyword, outer) = (self.advance(), self.pending_lengths.len());
        let (loc, mut operand, mut ty) = (keyword.loc, None, Type::VOID);
        if self.at_parenthesized_type() {
            ty = self.parenthesized(Self::type_name)?;
            if self.at(Kind::LeftBrace) {
                let literal = self.compound_literal(ty, loc)?;
                operand = Some(self.postfix_operators(literal)?);
            }
        } else {
            operand = Some(self.operand()?);
        }
        let ty = operand.map_or(ty, |operand| self.ty(operand));
        let lengths = self.pending_lengths.split_off(outer);
        if operand.is_some_and(|operand| self.bit_field(operand).is_some()) {
            return self.error(
                loc,
                format!("{} cannot be applied to a bit-field", keyword.describe(self.names)),
            );
        }
        let types = &self.unit.types;
        if keyword.kind == Kind::Keyword(Keyword::Alignof) {
            let align = operand.map_or(types.align(ty), |operand| self.declared_alignment(operand));
            self.require_sized(types.innermost(ty), loc)?;
            return Ok(self.integer(self.unit.types.size_t, align.into(), loc));
        }
        self.require_sized(ty, loc)?;
        let size = self.size_of(ty, loc);
        if !self.unit.types.has_variable_size(ty) {
            return Ok(size);
        }
        let evaluated = lengths.into_iter().chain(operand).rev();
        Ok(evaluated
            .fold(size, |rest, first| self.add(ExprKind::Comma(first, rest), self.ty(size), loc)))
    }

    /// postfix = primary ("[" expression "]" | "(" arguments ")" | "." name | "->" name | "++" | "--")*
    fn postfix_operators(&mut self, mut left: ExprId) -> Result<ExprId> {
        loop {
            let (kind, loc) = (self.token.kind, self.token.loc);
            left = match kind {
                Kind::LeftBracket => {
                    self.advance();
                    let index = self.expression_value()?;
                    self.expect(Kind::RightBracket)?;
                    self.subscript(left, index, loc)?
                }
                Kind::LeftParen => {
                    let arguments = self.arguments()?;
                    self.call(left, &arguments, self.loc(left))?
                }
                Kind::Dot | Kind::Arrow => {
                    self.advance();
                    let name = self.expect(Kind::Identifier)?;
                    let record =
                        if kind == Kind::Arrow { self.pointed_to(left, loc)? } else { left };
                    self.member(record, name.name, name.loc)?
                }
                Kind::PlusPlus | Kind::MinusMinus => {
                    self.advance();
                    self.increment(kind, left, true, loc)?
                }
                _ => return Ok(left),
            };
            self.check_depth(left)?;
        }
    }

    fn pointed_to(&mut self, pointer: ExprId, loc: Loc) -> Result<ExprId> {
        let pointer = self.value(pointer)?;
        self.dereference(pointer, loc)
    }

    /// "(" assignment,* ")", as values.
    pub fn arguments(&mut self) -> Result<Arguments> {
        self.parenthesized(|this| {
            let mut arguments = Arguments::new();
            while arguments.is_empty() && !this.at(Kind::RightParen) || this.eat(Kind::Comma) {
                arguments.push(this.assignment_value()?);
            }
            Ok(arguments)
        })
    }
}
