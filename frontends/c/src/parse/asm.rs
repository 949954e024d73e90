//! GNU's `asm` statement.

use super::Parser;
use crate::ast::{Asm, AsmOperand, ExprId, ExprKind, StmtKind};
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::token::{Keyword, Kind};
use passel_sdk::target::ConstraintKind;

/// Where a constraint lets its operand be.
#[derive(Default)]
struct Allowed {
    register: bool,
    memory: bool,
    immediate: bool,
}

impl<'a> Parser<'a> {
    /// "asm" qualifier* "(" string (":" outputs (":" inputs (":" clobbers)?)?)? ")"
    pub(super) fn asm_statement(&mut self) -> Result<StmtKind> {
        let loc = self.advance().loc;
        let mut asm = Asm::default();
        while let Kind::Keyword(keyword @ (Keyword::Volatile | Keyword::Inline | Keyword::Goto)) =
            self.token.kind
        {
            if keyword == Keyword::Goto {
                return self.error(loc, "'asm goto' is not supported");
            }
            asm.is_volatile |= keyword == Keyword::Volatile;
            self.advance();
        }
        self.expect(Kind::LeftParen)?;
        let template = self.narrow_string_text()?;
        let is_extended = self.eat(Kind::Colon);
        let mut names = Vec::new();
        asm.outputs = self.asm_operands(None, &mut names)?;
        if self.eat(Kind::Colon) {
            asm.inputs = self.asm_operands(Some(asm.outputs.len()), &mut names)?;
        }
        if self.eat(Kind::Colon) && self.at(Kind::String) {
            asm.clobbers.push(self.narrow_string_text()?);
            while self.eat(Kind::Comma) {
                asm.clobbers.push(self.narrow_string_text()?);
            }
        }
        self.expect(Kind::RightParen)?;
        asm.is_volatile |= asm.outputs.is_empty();
        if is_extended {
            asm.template = self.number_operands(&first_dialect(&template), &names, loc)?;
        } else {
            asm.template = template.replace('%', "%%");
            asm.clobbers.push("memory".into());
        }
        Ok(StmtKind::Asm(Box::new(asm)))
    }

    fn narrow_string_text(&mut self) -> Result<String> {
        self.narrow_string().map(|string| self.unit.strings[string].text())
    }

    /// Parses the outputs or, given how many there are, the inputs.
    fn asm_operands(
        &mut self,
        outputs: Option<usize>,
        names: &mut Vec<&'a str>,
    ) -> Result<Vec<AsmOperand>> {
        let mut operands = Vec::new();
        while self.at(Kind::String) || self.at(Kind::LeftBracket) {
            names.push("");
            if self.eat(Kind::LeftBracket) {
                *names.last_mut().expect("just pushed") =
                    self.names.text(self.expect(Kind::Identifier)?.name);
                self.expect(Kind::RightBracket)?;
            }
            let loc = self.token.loc;
            let mut constraint = self.narrow_string_text()?;
            if let Some(index) = names.iter().position(|name| constraint == format!("[{name}]")) {
                constraint = index.to_string();
            }
            if constraint.starts_with(['=', '+']) != outputs.is_none() {
                return self.error(
                    loc,
                    "a constraint starts with '=' or '+' exactly if it is an output's",
                );
            }
            if constraint.parse().is_ok_and(|tied: usize| Some(tied) >= outputs) {
                return self.error(loc, format!("the constraint \"{constraint}\" names no output"));
            }
            let value = self.parenthesized(Self::expression)?;
            operands.push(self.asm_operand(constraint, value, outputs.is_none(), loc)?);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        Ok(operands)
    }

    fn asm_operand(
        &mut self,
        mut constraint: String,
        operand: ExprId,
        is_output: bool,
        loc: Loc,
    ) -> Result<AsmOperand> {
        let Some(allowed) = self.allowed_by(&constraint) else {
            return self.error(loc, format!("the constraint \"{constraint}\" is not supported"));
        };
        let (types, ty) = (&self.unit.types, self.ty(operand));
        let fits_register = !types.is_aggregate(ty)
            || types.is_array(ty) && !is_output
            || matches!(types.size(ty), 1 | 2 | 4 | 8);
        let is_immediate = allowed.immediate && !is_output && self.unit.constant(operand).is_some();
        let in_memory = allowed.memory && !is_immediate && !(allowed.register && fits_register);
        if !in_memory && (!fits_register || types.is_void(ty)) {
            return self.error(
                loc,
                format!(
                    "an operand of type {} does not fit the constraint \"{constraint}\"",
                    self.describe(ty)
                ),
            );
        }
        if is_output && !self.is_lvalue(operand) || in_memory && self.bit_field(operand).is_some() {
            return self.error(self.loc(operand), "this asm operand must be an object in memory");
        }
        if let ExprKind::Local(local) = self.kind(operand)
            && let Some(register) = self.unit.locals[local].machine_register.filter(|_| !in_memory)
        {
            constraint.retain(|letter| "=+&".contains(letter));
            constraint +=
                &format!("{{{}}}", self.unit.strings[register].text().trim_start_matches('%'));
        }
        let mut value = if is_output || in_memory { operand } else { self.value(operand)? };
        if let Some(bits) =
            self.try_bits(value, true).filter(|_| allowed.immediate && !is_output && !in_memory)
        {
            value = self.constant(self.ty(value), bits, loc);
        }
        Ok(AsmOperand { constraint, value, in_memory })
    }

    fn allowed_by(&self, mut constraint: &str) -> Option<Allowed> {
        let mut allowed = Allowed::default();
        while let Some(letter) = constraint.chars().next() {
            let own = self
                .unit
                .types
                .abi
                .asm_constraints
                .iter()
                .filter(|own| constraint.starts_with(own.code.as_str()));
            let own = own.max_by_key(|own| own.code.len());
            match (own.map(|own| own.kind), letter) {
                (Some(ConstraintKind::REGISTER), _) | (None, 'r' | 'p' | '0'..='9') => {
                    allowed.register = true
                }
                (Some(ConstraintKind::MEMORY), _) | (None, 'm' | 'o' | 'V' | '<' | '>') => {
                    allowed.memory = true
                }
                (Some(_), _) | (None, 'i' | 'n' | 's' | 'E' | 'F') => allowed.immediate = true,
                (None, 'g' | 'X') => {
                    allowed = Allowed { register: true, memory: true, immediate: true }
                }
                (None, '=' | '+' | '&' | '%' | ',' | '?' | '!' | '*' | ' ') => {}
                (None, _) => return None,
            }
            // The rest of a flag output names its condition.
            if letter == '@' {
                break;
            }
            constraint = &constraint[own.map_or(1, |own| own.code.len())..];
        }
        (allowed.register || allowed.memory || allowed.immediate).then_some(allowed)
    }

    /// Replaces each `%[name]` by its operand's number.
    fn number_operands(&mut self, mut template: &str, names: &[&str], loc: Loc) -> Result<String> {
        let mut numbered = String::new();
        while let Some(percent) = template.find('%') {
            let after = &template[percent + 1..];
            let skipped = usize::from(
                after.starts_with(|letter: char| letter == '%' || letter.is_ascii_alphabetic()),
            );
            numbered += &template[..percent + 1 + skipped];
            template = &after[skipped..];
            if let Some((name, rest)) = template
                .strip_prefix('[')
                .and_then(|rest| rest.split_once(']'))
                .filter(|_| !after.starts_with('%'))
            {
                let Some(index) = names.iter().position(|&known| known == name) else {
                    return self.error(loc, format!("there is no asm operand named '{name}'"));
                };
                numbered += &index.to_string();
                template = rest;
            }
        }
        Ok(numbered + template)
    }
}

/// Keeps the first of each `{first|second}`, and turns `%{`, `%|` and `%}` into plain text.
///
/// Some assemblers use braces themselves, so a pair without `|` is a choice only as a mnemonic's suffix.
fn first_dialect(mut template: &str) -> String {
    let mut text = String::new();
    while let Some(special) = template.find(['%', '{']) {
        text += &template[..special];
        let rest = &template[special + 1..];
        if template[special..].starts_with('%') {
            if !rest.starts_with(['{', '|', '}']) {
                text.push('%');
            }
            let escaped = usize::from(rest.starts_with(['%', '{', '|', '}']));
            text += &rest[..escaped];
            template = &rest[escaped..];
            continue;
        }
        let is_suffix = text.ends_with(|letter: char| letter.is_ascii_alphabetic());
        match rest.split_once('}').filter(|(choices, _)| is_suffix || choices.contains('|')) {
            Some((choices, after)) => {
                text += choices.split('|').next().unwrap_or_default();
                template = after;
            }
            None => {
                text.push('{');
                template = rest;
            }
        }
    }
    text + template
}
