//! The parser: recursive descent over the token vector, checking and typing as it goes.
//!
//! This module holds the grammar, and `check` the rules that give it meaning. An error abandons
//! the statement or declaration that holds it, and parsing goes on at the next.

mod asm;
mod attribute;
mod constraints;
mod declaration;
mod declarator;
mod expression;
mod function;
mod initializer;
mod pragma;
mod primary;
mod record;
mod specifiers;
mod statement;
mod switch;

pub use expression::Arguments;

use crate::ast::{CleanupId, ExprId, GlobalId, LabelId, StmtId, Unit};
use crate::check::scope::Scopes;
use crate::diagnostics::{Diagnostics, Failed, Result, Warning};
use crate::dialect::Dialect;
use crate::limits;
use crate::names::{Name, Names};
use crate::preprocess::{Pragma, Preprocessor};
use crate::semantics::Semantics;
use crate::source::Loc;
use crate::token::{Keyword, Kind, Token};
use crate::types::{Type, Types};
use passel_sdk::target::CAbi;
use rustc_hash::FxHashMap;

pub struct Parser<'a> {
    tokens: &'a [Token],
    position: usize,
    /// `tokens[position]`.
    pub token: Token,
    /// Those not yet obeyed.
    pragmas: &'a [Pragma],
    pragma_state: pragma::State,
    pub names: &'a Names,
    pub dialect: &'a Dialect,
    /// Those in force here.
    pub semantics: Semantics,
    pub diagnostics: &'a mut Diagnostics,
    pub unit: Unit,
    pub scopes: Scopes,
    /// Everything with linkage, by its name in C.
    pub linked: FxHashMap<&'a str, GlobalId>,
    pub function: FunctionState,
    /// Assignments that fix the lengths of the variable-length arrays in the types just parsed.
    pub pending_lengths: Vec<ExprId>,
    /// The statements of the blocks that are open, innermost last.
    open_statements: Vec<StmtId>,
    pub va_list: Type,
    nesting: u32,
    /// The greatest depth of any expression in the innermost statement expression.
    pub deepest: u16,
}

/// What is known of the function being parsed.
#[derive(Default)]
pub struct FunctionState {
    /// `None` at file scope.
    pub current: Option<(GlobalId, Name)>,
    labels: FxHashMap<Name, (LabelId, Loc)>,
    /// Each `goto`, with the cleanup in force there.
    gotos: Vec<(LabelId, CleanupId, Loc)>,
    indirect_targets: Vec<LabelId>,
    /// Labels and cases so far.
    label_count: u32,
    cleanup: CleanupId,
    break_label: Option<LabelId>,
    continue_label: Option<LabelId>,
    switch: Option<switch::OpenSwitch>,
    /// Some block has said `#pragma STDC FENV_ACCESS ON`.
    accesses_float_environment: bool,
    pub has_volatile_locals: bool,
}

pub fn translation_unit(
    preprocessor: &mut Preprocessor,
    dialect: &Dialect,
    abi: &'static CAbi,
) -> Result<Unit> {
    let mut parser = Parser {
        tokens: &preprocessor.tokens,
        position: 0,
        token: preprocessor.tokens[0],
        pragmas: &preprocessor.pragmas,
        pragma_state: pragma::State::default(),
        names: &preprocessor.names,
        dialect,
        semantics: dialect.semantics,
        diagnostics: preprocessor.diagnostics,
        unit: Unit::new(Types::new(abi, dialect), preprocessor.tokens.len()),
        scopes: Scopes::new(preprocessor.names.count()),
        linked: FxHashMap::default(),
        function: FunctionState::default(),
        pending_lengths: Vec::new(),
        open_statements: Vec::new(),
        va_list: Type::VOID_POINTER,
        nesting: 0,
        deepest: 0,
    };
    parser.declare_built_in_types();
    loop {
        parser.obey_pragmas();
        if parser.at(Kind::End) {
            break;
        }
        parser.recovering(Parser::external_declaration)?;
    }
    parser.apply_weak_pragmas();
    parser.finish_globals();
    if parser.diagnostics.has_errors() { Err(Failed) } else { Ok(parser.unit) }
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    fn at_keyword(&self, keyword: Keyword) -> bool {
        self.at(Kind::Keyword(keyword))
    }

    #[inline]
    fn peek(&self, ahead: usize) -> Token {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    #[inline]
    fn seek(&mut self, position: usize) {
        self.position = position.min(self.tokens.len() - 1);
        self.token = self.tokens[self.position];
    }

    #[inline]
    pub fn advance(&mut self) -> Token {
        let token = self.token;
        self.seek(self.position + 1);
        token
    }

    #[inline]
    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.eat(Kind::Keyword(keyword))
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind) -> Result<Token> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.missing(kind)) }
    }

    #[cold]
    fn missing(&mut self, kind: Kind) -> Failed {
        self.unexpected(&if kind == Kind::Identifier {
            "an identifier".into()
        } else {
            format!("'{}'", kind.punctuation())
        })
    }

    #[cold]
    fn unexpected(&mut self, wanted: &str) -> Failed {
        let found = self.token.describe(self.names);
        let message = match (self.token.kind, self.names.bytes(self.token.name)) {
            (Kind::Stray, [.., quote @ (b'"' | b'\'')]) => {
                format!("missing terminating {} character", *quote as char)
            }
            (Kind::Stray, bytes) => format!("stray '{}' in the program", bytes.escape_ascii()),
            _ => format!("expected {wanted} before {found}"),
        };
        self.diagnostics.error(self.token.loc, message)
    }

    /// Parses something between parentheses.
    pub fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Kind::LeftParen)?;
        let result = parse(self)?;
        self.expect(Kind::RightParen)?;
        Ok(result)
    }

    /// Skips from an opening bracket to just after the one that closes it.
    fn skip_brackets(&mut self) {
        let mut depth = 0;
        loop {
            match self.advance().kind {
                Kind::LeftParen | Kind::LeftBracket | Kind::LeftBrace => depth += 1,
                Kind::RightParen | Kind::RightBracket | Kind::RightBrace => depth -= 1,
                Kind::End => return,
                _ => {}
            }
            if depth <= 0 {
                return;
            }
        }
    }

    /// Counts one level of recursion.
    #[inline]
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= limits::NESTING {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    #[cold]
    fn too_deep(&mut self) -> Failed {
        self.diagnostics
            .fatal(self.token.loc, format!("nesting is deeper than {} levels", limits::NESTING))
    }

    /// Parses a statement or declaration, and after an error skips it. Fails only if the compile must stop.
    fn recovering(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (start, scope_depth, statements) =
            (self.position, self.scopes.depth(), self.open_statements.len());
        if parse(self).is_ok() {
            return Ok(());
        }
        if self.diagnostics.gave_up() || self.at(Kind::End) {
            return Err(self.diagnostics.stop());
        }
        while self.scopes.depth() > scope_depth {
            self.scopes.leave();
        }
        self.open_statements.truncate(statements);
        self.pending_lengths.clear();
        let failure = self.position;
        self.seek(start);
        // Go on after the first `;` or block, outside brackets, that ends at or after the error.
        loop {
            let kind = self.token.kind;
            match kind {
                Kind::End => return Ok(()),
                Kind::RightBrace if self.position > start => return Ok(()),
                Kind::LeftBrace => self.skip_brackets(),
                Kind::Keyword(Keyword::For) if self.peek(1).kind == Kind::LeftParen => {
                    self.advance();
                    self.skip_brackets();
                }
                _ => self.seek(self.position + 1),
            }
            let goes_on = matches!(self.token.kind, Kind::Keyword(Keyword::Else))
                || kind == Kind::LeftBrace
                    && self.tokens[self.position].flags & Token::LINE_START == 0;
            if matches!(kind, Kind::Semicolon | Kind::LeftBrace | Kind::RightBrace)
                && self.position >= failure
                && !goes_on
            {
                return Ok(());
            }
        }
    }

    pub fn text(&self, name: Name) -> &'a str {
        self.names.text(name)
    }

    #[cold]
    pub fn error<T>(&mut self, loc: Loc, message: impl Into<String>) -> Result<T> {
        Err(self.diagnostics.error(loc, message.into()))
    }

    /// An error after which the construct can still be parsed.
    #[cold]
    pub fn report(&mut self, loc: Loc, message: impl Into<String>) {
        self.diagnostics.error(loc, message.into());
    }

    #[cold]
    pub fn warn(&mut self, warning: Warning, loc: Loc, message: impl Into<String>) {
        self.diagnostics.warn(warning, loc, message.into());
    }

    pub fn describe(&self, ty: Type) -> String {
        self.unit.types.describe(ty, self.names)
    }
}
