//! The preprocessor: from a file to one vector of tokens.
//!
//! Tokens come from a stack of open files, or first from `pending`, a stack that holds macro
//! expansions waiting to be rescanned. Pragmas go to a list of their own, so that the parser meets
//! them only where it asks for them.

mod condition;
mod define;
mod directive;
mod dynamic;
mod expand;
mod headers;
mod include;
pub mod predefined;
pub mod print;

use crate::diagnostics::{Diagnostics, Failed, Result};
use crate::dialect::Dialect;
use crate::lexer::Lexer;
use crate::limits;
use crate::names::{Name, Names};
use crate::source::{Loc, Sources};
use crate::token::{Kind, Token};
use define::Macro;
pub use include::SearchPath;
use include::{FileId, Files};
use passel_sdk::target::CAbi;
use std::rc::Rc;

pub struct Pragma {
    /// The index of the token that follows it.
    pub position: usize,
    pub loc: Loc,
    pub tokens: Vec<Token>,
}

/// The start or end of a header.
struct Crossing {
    /// The index of the token that follows it.
    position: usize,
    /// Where the header starts.
    loc: Loc,
    is_entry: bool,
}

pub struct Preprocessor<'a> {
    dialect: &'a Dialect,
    abi: &'a CAbi,
    pub diagnostics: &'a mut Diagnostics,
    pub names: Names,
    pub sources: Sources,
    /// The result. It ends with an `End` token.
    pub tokens: Vec<Token>,
    pub pragmas: Vec<Pragma>,
    crossings: Vec<Crossing>,
    pub files: Files,
    /// Never empty once `run` has begun.
    open: Vec<OpenFile>,
    /// By name.
    macros: Vec<MacroState>,
    pushed_macros: Vec<(Name, Option<Rc<Macro>>)>,
    /// Tokens to read before any more of the file, last first.
    pending: Vec<Token>,
    spare_buffers: Vec<Vec<Token>>,
    /// The spacing of a macro call, which the next token inherits.
    carried_spacing: u8,
    argument_depth: u32,
    /// Tokens handled since the last macro call that came straight from a file.
    expansion_work: usize,
    counter: u32,
}

#[derive(Default, Clone)]
struct MacroState {
    definition: Option<Rc<Macro>>,
    is_expanding: bool,
}

struct OpenFile {
    lexer: Lexer,
    start: Loc,
    file: FileId,
    /// Where in the search path `#include_next` goes on.
    next_directory: usize,
    is_system: bool,
    conditionals: Vec<directive::Conditional>,
    guard: Guard,
}

/// Whether a file is, so far, nothing but one `#ifndef` group.
#[derive(Clone, Copy, PartialEq)]
enum Guard {
    NothingSeen,
    Inside(Name),
    Closed(Name),
    None,
}

impl<'a> Preprocessor<'a> {
    pub fn new(
        dialect: &'a Dialect,
        abi: &'a CAbi,
        search: SearchPath,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Preprocessor {
            dialect,
            abi,
            diagnostics,
            names: Names::new(),
            sources: Sources::new(),
            tokens: Vec::new(),
            pragmas: Vec::new(),
            crossings: Vec::new(),
            files: Files::new(search),
            open: Vec::new(),
            macros: Vec::new(),
            pushed_macros: Vec::new(),
            pending: Vec::new(),
            spare_buffers: Vec::new(),
            carried_spacing: 0,
            argument_depth: 0,
            expansion_work: 0,
            counter: 0,
        }
    }

    /// Preprocesses `prelude`, which holds the predefined macros and the command line's, and then the file.
    pub fn run(&mut self, path: &str, text: &[u8], prelude: String) -> Result<()> {
        let keywords = crate::token::keyword_table(&mut self.names, self.dialect);
        self.define_dynamic_macros();
        self.tokens.reserve(text.len() / 4);
        self.open_main(path, text, prelude)?;
        loop {
            let mut token = match self.next_expanded() {
                Ok(token) => token,
                Err(Failed) if self.diagnostics.gave_up() => return Err(Failed),
                Err(Failed) => continue,
            };
            match token.kind {
                Kind::Identifier => {
                    token.kind = keywords.get(token.name.index()).copied().unwrap_or(token.kind)
                }
                Kind::End if self.close_file()? => continue,
                Kind::End => {
                    token.loc = self.tokens.last().map_or(token.loc, |last| last.loc);
                    self.tokens.push(token);
                    return Ok(());
                }
                _ => {}
            }
            if self.tokens.len() == limits::TOKENS {
                return self.fatal(
                    token.loc,
                    format!("the file is longer than {} tokens", limits::TOKENS),
                );
            }
            self.tokens.push(token);
        }
    }

    #[inline]
    fn file(&mut self) -> &mut OpenFile {
        self.open.last_mut().expect("a file is open")
    }

    /// The next token of the current file, with no regard for directives or macros.
    #[inline]
    fn lex(&mut self) -> Token {
        self.open.last_mut().expect("a file is open").lexer.next(&mut self.names)
    }

    /// The next token, after obeying directives but without expanding macros.
    #[inline]
    fn next_unexpanded(&mut self) -> Result<Token> {
        loop {
            if let Some(token) = self.pending.pop() {
                if token.kind != Kind::MacroEnd {
                    return Ok(token);
                }
                self.macros[token.name.index()].is_expanding = false;
                continue;
            }
            let token = self.lex();
            if token.kind == Kind::Hash && token.has(Token::LINE_START) {
                self.directive(token)?;
                continue;
            }
            self.expansion_work = 0;
            let file = self.file();
            if file.conditionals.is_empty() && token.kind != Kind::End {
                file.guard = Guard::None;
            }
            return Ok(token);
        }
    }

    fn definition(&self, name: Name) -> Option<&Rc<Macro>> {
        self.macros.get(name.index())?.definition.as_ref()
    }

    fn set_definition(&mut self, name: Name, definition: Option<Rc<Macro>>) {
        if self.macros.len() <= name.index() {
            self.macros.resize(name.index() + 1, MacroState::default());
        }
        self.macros[name.index()].definition = definition;
    }

    /// The tokens as text, with one space wherever there was any.
    fn spell(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = Vec::new();
        for token in tokens {
            if token.has(Token::SPACING) && !text.is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(token.spelling(&self.names));
        }
        text
    }

    fn error<T>(&mut self, loc: Loc, message: impl Into<String>) -> Result<T> {
        Err(self.diagnostics.error(loc, message.into()))
    }

    fn fatal<T>(&mut self, loc: Loc, message: impl Into<String>) -> Result<T> {
        Err(self.diagnostics.fatal(loc, message.into()))
    }
}
