//! Directives: conditional groups, `#line`, `#error` and the pragmas that concern the preprocessor.

use super::{Guard, Pragma, Preprocessor};
use crate::diagnostics::{Failed, Result, Warning};
use crate::literal;
use crate::source::Loc;
use crate::token::{Kind, Token};

pub struct Conditional {
    pub loc: Loc,
    /// One of its groups has been included, so the rest are skipped.
    taken: bool,
    seen_else: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Test {
    Expression,
    Defined,
    Undefined,
}

#[derive(Clone, Copy, PartialEq)]
enum Directive {
    If(Test),
    Elif(Test),
    Else,
    Endif,
    Define,
    Undef,
    Include,
    IncludeNext,
    Line,
    /// GCC's `# 12 "file" 3`.
    LineMarker,
    Error,
    Warning,
    Pragma,
    Ignored,
    Unknown,
}

impl Preprocessor<'_> {
    fn classify(&self, token: Token) -> Directive {
        match token.kind {
            Kind::End => return Directive::Ignored,
            Kind::Number if !self.dialect.assembly => return Directive::LineMarker,
            _ => {}
        }
        match self.names.bytes(token.name) {
            b"if" => Directive::If(Test::Expression),
            b"ifdef" => Directive::If(Test::Defined),
            b"ifndef" => Directive::If(Test::Undefined),
            b"elif" => Directive::Elif(Test::Expression),
            b"elifdef" => Directive::Elif(Test::Defined),
            b"elifndef" => Directive::Elif(Test::Undefined),
            b"else" => Directive::Else,
            b"endif" => Directive::Endif,
            b"define" => Directive::Define,
            b"undef" => Directive::Undef,
            b"include" => Directive::Include,
            b"include_next" => Directive::IncludeNext,
            b"line" => Directive::Line,
            b"error" => Directive::Error,
            b"warning" => Directive::Warning,
            b"pragma" => Directive::Pragma,
            b"ident" | b"sccs" => Directive::Ignored,
            _ => Directive::Unknown,
        }
    }

    /// Obeys the directive that starts with `hash`. Fails only if the compile must stop.
    pub(super) fn directive(&mut self, hash: Token) -> Result<()> {
        let depth = self.open.len() - 1;
        self.file().lexer.in_directive = true;
        let spacing = std::mem::take(&mut self.carried_spacing);
        let result = self.obey(hash);
        self.carried_spacing = spacing;
        let lexer = &mut self.open[depth].lexer;
        lexer.skip_line();
        lexer.in_directive = false;
        if result.is_err() && self.diagnostics.gave_up() { Err(Failed) } else { Ok(()) }
    }

    fn obey(&mut self, hash: Token) -> Result<()> {
        let name = self.lex();
        let directive = self.classify(name);
        let file = self.file();
        let may_open_guard =
            file.guard == Guard::NothingSeen && directive == Directive::If(Test::Undefined);
        if file.conditionals.is_empty() && !may_open_guard {
            file.guard = Guard::None;
        }
        match directive {
            Directive::If(test) => {
                let taken = self.test(test).unwrap_or(false);
                self.file().conditionals.push(Conditional {
                    loc: name.loc,
                    taken,
                    seen_else: false,
                });
                if taken { Ok(()) } else { self.skip_groups() }
            }
            Directive::Elif(_) | Directive::Else | Directive::Endif => {
                if self.next_group(directive, name)? { Ok(()) } else { self.skip_groups() }
            }
            Directive::Define => self.define(),
            Directive::Undef => {
                self.macro_name().map(|token| self.set_definition(token.name, None))
            }
            Directive::Include | Directive::IncludeNext => {
                self.include(name.loc, directive == Directive::IncludeNext)
            }
            Directive::Line => {
                let line = self.rest_of_line();
                let line = self.expand_line(&line, name.loc)?;
                self.renumber(&line, name.loc, None)
            }
            Directive::LineMarker => {
                let line = [vec![name], self.rest_of_line()].concat();
                let is_system = line.iter().skip(2).any(|flag| self.names.bytes(flag.name) == b"3");
                self.renumber(&line, name.loc, Some(is_system))
            }
            Directive::Error | Directive::Warning => {
                let line = [vec![name], self.rest_of_line()].concat();
                let message = format!("#{}", String::from_utf8_lossy(&self.spell(&line)));
                if directive == Directive::Error {
                    return self.error(name.loc, message);
                }
                self.diagnostics.warn(Warning::Cpp, name.loc, message);
                Ok(())
            }
            Directive::Pragma => {
                let line = self.rest_of_line();
                self.pragma(line, hash.loc)
            }
            Directive::Ignored => Ok(()),
            // In assembly this is a comment, which the assembler drops.
            Directive::Unknown if self.dialect.assembly => Ok(()),
            Directive::Unknown => {
                self.error(name.loc, format!("unknown directive {}", name.describe(&self.names)))
            }
        }
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::repeat_with(|| self.lex()).take_while(|token| token.kind != Kind::End).collect()
    }

    pub(super) fn expand_line(&mut self, line: &[Token], loc: Loc) -> Result<Vec<Token>> {
        let mut expanded = Vec::new();
        self.with_input(line, loc, |this| this.expand_rest(&mut expanded))?;
        Ok(expanded)
    }

    fn test(&mut self, test: Test) -> Result<bool> {
        if test == Test::Expression {
            return self.condition();
        }
        let name = self.macro_name()?.name;
        if self.file().guard == Guard::NothingSeen {
            self.file().guard = Guard::Inside(name);
        }
        Ok(self.definition(name).is_some() == (test == Test::Defined))
    }

    /// Handles `#elif`, `#else` or `#endif`, and says whether the lines after it are included.
    fn next_group(&mut self, directive: Directive, name: Token) -> Result<bool> {
        let Some(mut conditional) = self.file().conditionals.pop() else {
            return self.error(name.loc, format!("#{} without #if", self.names.text(name.name)));
        };
        let file = self.file();
        if file.conditionals.is_empty() {
            file.guard = match (file.guard, directive) {
                (Guard::Inside(name), Directive::Endif) => Guard::Closed(name),
                _ => Guard::None,
            };
        }
        if directive == Directive::Endif {
            return Ok(true);
        }
        if conditional.seen_else {
            self.diagnostics
                .error(name.loc, format!("#{} after #else", self.names.text(name.name)));
        }
        let included = !conditional.taken
            && match directive {
                Directive::Elif(test) => self.test(test).unwrap_or(false),
                _ => true,
            };
        conditional.taken |= included;
        conditional.seen_else |= directive == Directive::Else;
        self.file().conditionals.push(conditional);
        Ok(included)
    }

    /// Skips lines until a group of the innermost conditional is included, or the conditional ends.
    fn skip_groups(&mut self) -> Result<()> {
        let mut depth = 0u32;
        while !self.diagnostics.gave_up() && self.file().lexer.skip_to_directive() {
            let name = self.lex();
            match self.classify(name) {
                Directive::If(_) => depth += 1,
                Directive::Endif if depth > 0 => depth -= 1,
                directive @ (Directive::Elif(_) | Directive::Else | Directive::Endif)
                    if depth == 0 && self.next_group(directive, name)? =>
                {
                    return Ok(());
                }
                _ => {}
            }
        }
        Err(Failed)
    }

    fn renumber(&mut self, line: &[Token], loc: Loc, is_system: Option<bool>) -> Result<()> {
        let number = line.first().filter(|token| token.kind == Kind::Number);
        let Some(number) = number.and_then(|token| self.names.text(token.name).parse().ok()) else {
            return self.error(loc, "#line needs a line number");
        };
        let path = match line.get(1) {
            None => None,
            Some(token) if token.kind == Kind::String => Some(self.string_text(*token)?.into()),
            Some(token) => return self.error(token.loc, "expected a file name in quotes"),
        };
        let next_line = Loc(self.file().lexer.loc().0 + 1);
        self.sources.mark_line(next_line, Some(number), path, is_system);
        Ok(())
    }

    fn string_text(&mut self, token: Token) -> Result<String> {
        match literal::string_bytes(self.names.bytes(token.name)) {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(message) => self.error(token.loc, message),
        }
    }

    pub(super) fn pragma(&mut self, mut tokens: Vec<Token>, loc: Loc) -> Result<()> {
        let word = |index: usize| tokens.get(index).map_or("", |token| self.names.text(token.name));
        let string = tokens.iter().copied().find(|token| token.kind == Kind::String);
        match (word(0), word(1), string) {
            ("once", ..) => {
                let file = self.file().file;
                self.files.mark_once(file);
            }
            ("GCC", "system_header", _) if self.open.len() > 1 => {
                self.file().is_system = true;
                let here = self.file().lexer.loc();
                self.sources.mark_line(here, None, None, Some(true));
            }
            ("GCC", "error", Some(string)) => {
                let message = self.string_text(string)?;
                return self.error(loc, message);
            }
            ("GCC", "warning", Some(string)) => {
                let message = self.string_text(string)?;
                self.diagnostics.warn(Warning::Cpp, loc, message);
            }
            (action @ ("push_macro" | "pop_macro"), _, Some(string)) => {
                let is_push = action == "push_macro";
                let name = self.string_text(string)?;
                let name = self.names.intern(name.as_bytes());
                if is_push {
                    self.pushed_macros.push((name, self.definition(name).cloned()));
                } else if let Some(index) =
                    self.pushed_macros.iter().rposition(|&(pushed, _)| pushed == name)
                {
                    let (_, definition) = self.pushed_macros.remove(index);
                    self.set_definition(name, definition);
                }
            }
            (first, second, _) => {
                let fixed_words = match (first, second) {
                    ("GCC", "unroll") => 2,
                    ("pack" | "unroll", _) => 1,
                    _ => tokens.len(),
                };
                let operands = tokens.split_off(fixed_words);
                tokens.extend(self.nested(loc, |this| this.expand_line(&operands, loc))?);
                self.pragmas.push(Pragma { position: self.tokens.len(), loc, tokens });
            }
        }
        Ok(())
    }
}
