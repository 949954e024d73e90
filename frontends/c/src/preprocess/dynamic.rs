//! Macros whose replacement is computed: `__LINE__`, `__has_include`, `_Pragma` and their kin.

use super::Preprocessor;
use super::define::{Macro, Shape};
use crate::diagnostics::Result;
use crate::literal;
use crate::source::MacroSource;
use crate::token::{Kind, Token};
use std::rc::Rc;
use std::time::{SystemTime, UNIX_EPOCH};

#[derive(Clone, Copy, PartialEq)]
pub enum Dynamic {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Timestamp,
    Pragma,
    HasInclude,
    HasIncludeNext,
    HasBuiltin,
    HasAttribute,
    HasCAttribute,
}

const DYNAMIC_MACROS: [(&str, Dynamic); 15] = [
    ("__FILE__", Dynamic::File),
    ("__FILE_NAME__", Dynamic::FileName),
    ("__BASE_FILE__", Dynamic::BaseFile),
    ("__LINE__", Dynamic::Line),
    ("__COUNTER__", Dynamic::Counter),
    ("__INCLUDE_LEVEL__", Dynamic::IncludeLevel),
    ("__DATE__", Dynamic::Date),
    ("__TIME__", Dynamic::Time),
    ("__TIMESTAMP__", Dynamic::Timestamp),
    ("_Pragma", Dynamic::Pragma),
    ("__has_include", Dynamic::HasInclude),
    ("__has_include_next", Dynamic::HasIncludeNext),
    ("__has_builtin", Dynamic::HasBuiltin),
    ("__has_attribute", Dynamic::HasAttribute),
    ("__has_c_attribute", Dynamic::HasCAttribute),
];

impl Preprocessor<'_> {
    pub(super) fn define_dynamic_macros(&mut self) {
        for (text, dynamic) in DYNAMIC_MACROS {
            let name = self.names.intern(text.as_bytes());
            let body = Rc::new(MacroSource { name, tokens: Vec::new() });
            let definition =
                Macro { shape: Shape::Dynamic(dynamic), body, loc: None, is_plain: false };
            self.set_definition(name, Some(Rc::new(definition)));
        }
    }

    pub(super) fn expand_dynamic(&mut self, dynamic: Dynamic, name: Token) -> Result<()> {
        let number = |value: u32| (Kind::Number, value.to_string().into_bytes());
        let string = |text: &str| (Kind::String, literal::quote(text.as_bytes()));
        let (kind, text) = match dynamic {
            Dynamic::File => {
                string(&self.dialect.mapped_path(self.sources.position(name.loc).path))
            }
            Dynamic::FileName => {
                string(self.sources.position(name.loc).path.rsplit('/').next().unwrap_or_default())
            }
            Dynamic::BaseFile => {
                string(&self.dialect.mapped_path(self.files.path(self.open[0].file)))
            }
            Dynamic::Line => number(self.sources.position(name.loc).line),
            Dynamic::Counter => {
                self.counter += 1;
                number(self.counter - 1)
            }
            Dynamic::IncludeLevel => number(self.open.len() as u32 - 1),
            Dynamic::Date => string(&build_time("%b %e %Y")),
            Dynamic::Time => string(&build_time("%T")),
            Dynamic::Timestamp => string(&build_time("%a %b %e %T %Y")),
            Dynamic::Pragma => return self.pragma_operator(name),
            Dynamic::HasInclude | Dynamic::HasIncludeNext => {
                let operand = self.parenthesized(name)?;
                let header = self.nested(name.loc, |this| this.header_name(&operand, name.loc))?;
                number(
                    self.find_header(&header, dynamic == Dynamic::HasIncludeNext, name.loc)?
                        .is_some()
                        .into(),
                )
            }
            Dynamic::HasBuiltin | Dynamic::HasAttribute | Dynamic::HasCAttribute => {
                let operand = self.parenthesized(name)?;
                let operand = String::from_utf8_lossy(&self.spell(&operand)).into_owned();
                let unscoped = operand.strip_prefix("gnu::").or(operand.strip_prefix("__gnu__::"));
                number(match (dynamic, unscoped) {
                    (Dynamic::HasBuiltin, _) => crate::builtins::exists(&operand, self.abi).into(),
                    (Dynamic::HasCAttribute, None) => crate::attributes::standard_version(&operand),
                    _ => crate::attributes::is_supported(unscoped.unwrap_or(&operand)).into(),
                })
            }
        };
        self.pending.push(Token {
            kind,
            flags: name.flags,
            name: self.names.intern(&text),
            loc: name.loc,
        });
        Ok(())
    }

    /// The unexpanded tokens between the parentheses that follow `operator`.
    fn parenthesized(&mut self, operator: Token) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        let mut depth = 0;
        loop {
            let token = self.next_unexpanded()?;
            depth += i32::from(token.kind == Kind::LeftParen)
                - i32::from(token.kind == Kind::RightParen);
            if token.kind == Kind::End || tokens.is_empty() && depth <= 0 {
                self.pending.push(token);
                let message =
                    format!("{} needs an operand in parentheses", operator.describe(&self.names));
                return self.error(operator.loc, message);
            }
            if depth == 0 {
                return Ok(tokens.split_off(1));
            }
            tokens.push(token);
        }
    }

    fn pragma_operator(&mut self, operator: Token) -> Result<()> {
        let operand = self.parenthesized(operator)?;
        let operand = self.nested(operator.loc, |this| this.expand_line(&operand, operator.loc))?;
        let [Token { kind: Kind::String, name, .. }] = operand[..] else {
            return self.error(operator.loc, "_Pragma takes one string literal");
        };
        let mut text = Vec::new();
        let mut bytes = literal::split_quoted(self.names.bytes(name)).1.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            text.push(
                bytes
                    .next_if(|&next| byte == b'\\' && matches!(next, b'\\' | b'"'))
                    .unwrap_or(byte),
            );
        }
        let tokens = self.tokenize(text, operator.loc).into_vec();
        self.pragma(tokens, operator.loc)
    }
}

/// The time in UTC, or `SOURCE_DATE_EPOCH` for a reproducible build.
fn build_time(format: &str) -> String {
    let fixed = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|seconds| seconds.parse().ok());
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
    let time = chrono::DateTime::from_timestamp(fixed.unwrap_or_else(now), 0).unwrap_or_default();
    time.format(format).to_string()
}
