//! Macro definitions.

use super::Preprocessor;
use super::dynamic::Dynamic;
use crate::diagnostics::{Result, Warning};
use crate::names::{Name, Names};
use crate::source::{Loc, MacroSource};
use crate::token::{Kind, Token};
use std::rc::Rc;

pub struct Macro {
    pub shape: Shape,
    /// The replacement list. `#` and `##` have become flags on their operands.
    pub body: Rc<MacroSource>,
    /// Where it was defined; nowhere for a dynamic macro.
    pub loc: Option<Loc>,
    /// The body has no parameter and no `##`, so it can be copied as it is.
    pub is_plain: bool,
}

#[derive(PartialEq)]
pub enum Shape {
    Object,
    Function { parameters: Vec<Name>, is_variadic: bool },
    Dynamic(Dynamic),
}

impl Macro {
    fn is_same_as(&self, other: &Macro) -> bool {
        let essence = |token: &Token| (token.kind, token.name, token.flags);
        self.shape == other.shape
            && self.body.tokens.iter().map(essence).eq(other.body.tokens.iter().map(essence))
    }

    /// The `#define` line for this macro.
    pub fn print(&self, names: &Names, out: &mut Vec<u8>) {
        out.extend(b"#define ");
        out.extend(names.bytes(self.body.name));
        let mut parameter_names: &[Name] = &[];
        if let Shape::Function { parameters, is_variadic } = &self.shape {
            parameter_names = parameters;
            let listed = parameters
                .iter()
                .map(|&name| if name == Name::VA_ARGS { "" } else { names.text(name) });
            let ellipsis = if *is_variadic { "..." } else { "" };
            out.extend(format!("({}{ellipsis})", listed.collect::<Vec<_>>().join(",")).bytes());
        }
        out.push(b' ');
        for token in &self.body.tokens {
            out.extend(token.has(Token::SPACE_BEFORE).then_some(b' '));
            out.extend(token.has(Token::STRINGIFY).then_some(b'#'));
            out.extend(match token.kind {
                Kind::Parameter => names.bytes(parameter_names[token.name.index()]),
                Kind::VaOpt => b"__VA_OPT__",
                _ => token.spelling(names),
            });
            if token.has(Token::PASTE_AFTER) {
                out.extend(b" ##");
            }
        }
        out.push(b'\n');
    }
}

impl Preprocessor<'_> {
    pub(super) fn macro_name(&mut self) -> Result<Token> {
        let token = self.lex();
        match token.kind {
            Kind::Identifier if token.name == Name::DEFINED => {
                self.error(token.loc, "'defined' cannot name a macro")
            }
            Kind::Identifier => Ok(token),
            _ => self.error(token.loc, "a macro name must be an identifier"),
        }
    }

    pub(super) fn define(&mut self) -> Result<()> {
        let name = self.macro_name()?;
        let mut first = self.lex();
        let mut shape = Shape::Object;
        if first.kind == Kind::LeftParen && !first.has(Token::SPACE_BEFORE) {
            shape = self.parameter_list()?;
            first = self.lex();
        }
        first.flags = 0;
        let tokens = self.replacement_list(first, &shape)?;
        let is_special = |token: &Token| {
            token.has(Token::PASTE_AFTER) || matches!(token.kind, Kind::Parameter | Kind::VaOpt)
        };
        let is_plain = !tokens.iter().any(is_special);
        let body = Rc::new(MacroSource { name: name.name, tokens });
        let definition = Macro { shape, body, loc: Some(name.loc), is_plain };
        if let Some(previous) =
            self.definition(name.name).filter(|previous| !previous.is_same_as(&definition))
        {
            let previous = previous.loc;
            let message = format!("'{}' is redefined", self.names.text(name.name));
            self.diagnostics.warn(Warning::MacroRedefined, name.loc, message);
            if let Some(previous) = previous {
                self.diagnostics.note(previous, "the previous definition is here");
            }
        }
        self.set_definition(name.name, Some(Rc::new(definition)));
        Ok(())
    }

    fn parameter_list(&mut self) -> Result<Shape> {
        let mut parameters = Vec::new();
        loop {
            let mut token = self.lex();
            match token.kind {
                Kind::RightParen if parameters.is_empty() => {}
                Kind::Ellipsis => parameters.push(Name::VA_ARGS),
                Kind::Identifier if parameters.contains(&token.name) => {
                    return self.error(
                        token.loc,
                        format!("duplicate macro parameter {}", token.describe(&self.names)),
                    );
                }
                Kind::Identifier => {
                    parameters.push(token.name);
                    token = self.lex();
                }
                _ => return self.error(token.loc, "expected a macro parameter"),
            }
            let is_variadic = token.kind == Kind::Ellipsis;
            if is_variadic {
                token = self.lex();
            }
            match token.kind {
                Kind::RightParen => return Ok(Shape::Function { parameters, is_variadic }),
                Kind::Comma if !is_variadic => {}
                _ => return self.error(token.loc, "expected ')' after the macro's parameters"),
            }
        }
    }

    fn replacement_list(&mut self, mut token: Token, shape: &Shape) -> Result<Vec<Token>> {
        let (parameters, is_variadic) = match shape {
            Shape::Function { parameters, is_variadic } => (&parameters[..], *is_variadic),
            _ => (&[][..], false),
        };
        let mut body: Vec<Token> = Vec::new();
        while token.kind != Kind::End {
            if token.kind == Kind::Identifier {
                if let Some(index) = parameters.iter().position(|&name| name == token.name) {
                    (token.kind, token.name) = (Kind::Parameter, Name::from_index(index));
                } else if token.name == Name::VA_OPT && is_variadic {
                    token.kind = Kind::VaOpt;
                }
            }
            match (body.last_mut(), token.kind) {
                (Some(last), Kind::HashHash) => last.flags |= Token::PASTE_AFTER,
                (None, Kind::HashHash) => {
                    return self.error(token.loc, "'##' cannot start a macro's body");
                }
                (Some(last), Kind::Parameter | Kind::VaOpt)
                    if last.kind == Kind::Hash && !last.has(Token::PASTE_AFTER) =>
                {
                    *last = Token { flags: last.flags | Token::STRINGIFY, ..token };
                }
                _ => body.push(token),
            }
            token = self.lex();
        }
        if body.last().is_some_and(|last| last.has(Token::PASTE_AFTER)) {
            return self.error(token.loc, "'##' cannot end a macro's body");
        }
        if *shape != Shape::Object
            && !self.dialect.assembly
            && let Some(hash) = body.iter().find(|token| token.kind == Kind::Hash)
        {
            return self.error(hash.loc, "'#' must be followed by a macro parameter");
        }
        if is_variadic {
            self.measure_va_opts(&mut body)?;
        }
        Ok(body)
    }

    /// Records in each `__VA_OPT__` how many tokens its parentheses span.
    fn measure_va_opts(&mut self, body: &mut [Token]) -> Result<()> {
        for index in 0..body.len() {
            if body[index].kind != Kind::VaOpt {
                continue;
            }
            let mut depth = 0;
            let close = body[index + 1..]
                .iter()
                .take_while(|token| token.kind != Kind::VaOpt)
                .position(|token| {
                    depth += i32::from(token.kind == Kind::LeftParen)
                        - i32::from(token.kind == Kind::RightParen);
                    depth <= 0
                });
            match close {
                Some(close) if close > 0 => body[index].name = Name::from_index(close + 1),
                _ => {
                    return self.error(
                        body[index].loc,
                        "__VA_OPT__ needs parentheses, and cannot be nested",
                    );
                }
            }
        }
        Ok(())
    }
}
