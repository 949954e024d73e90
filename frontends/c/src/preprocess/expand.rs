//! Macro expansion.
//!
//! A replacement is pushed on `pending` above a `MacroEnd` marker. Until that marker is popped the
//! macro is being expanded, and any mention of it is painted so that it stays an identifier for good.

use super::Preprocessor;
use super::define::{Macro, Shape};
use super::dynamic::Dynamic;
use crate::diagnostics::Result;
use crate::lexer::Lexer;
use crate::limits;
use crate::literal;
use crate::names::Name;
use crate::source::{Loc, Text};
use crate::token::{Kind, Token};
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;

/// One call of a macro.
struct Call<'m> {
    body: &'m [Token],
    /// The location that this call gives to the body's first token.
    base: Loc,
    is_variadic: bool,
    /// The variable arguments are not even empty.
    omits_rest: bool,
    /// Each argument as written, followed by the expansions made so far.
    tokens: Vec<Token>,
    arguments: SmallVec<[Argument; 6]>,
}

struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn next_expanded(&mut self) -> Result<Token> {
        loop {
            let mut token = self.next_unexpanded()?;
            token.flags |= std::mem::take(&mut self.carried_spacing);
            if token.kind == Kind::Identifier
                && !token.has(Token::PAINTED)
                && let Some(state) = self.macros.get(token.name.index())
                && let Some(definition) = &state.definition
            {
                if state.is_expanding {
                    token.flags |= Token::PAINTED;
                } else if self.expand(token, &definition.clone())? {
                    continue;
                }
            }
            return Ok(token);
        }
    }

    /// Pushes the macro's replacement. False if it takes arguments and none follow.
    fn expand(&mut self, name: Token, definition: &Macro) -> Result<bool> {
        let body = &definition.body.tokens[..];
        let mut call = Call {
            body,
            base: name.loc,
            is_variadic: false,
            omits_rest: false,
            tokens: Vec::new(),
            arguments: SmallVec::new(),
        };
        match &definition.shape {
            Shape::Object => {}
            // In an argument, `_Pragma` waits until the argument's tokens are in their final place.
            Shape::Dynamic(Dynamic::Pragma) if self.argument_depth > 0 => return Ok(false),
            Shape::Dynamic(dynamic) => return self.expand_dynamic(*dynamic, name).map(|()| true),
            Shape::Function { parameters, is_variadic } => {
                let next = self.next_unexpanded()?;
                if next.kind != Kind::LeftParen {
                    self.pending.push(next);
                    return Ok(false);
                }
                call.is_variadic = *is_variadic;
                call.tokens = self.spare_buffers.pop().unwrap_or_default();
                self.collect_arguments(name, parameters.len(), &mut call)?;
            }
        }
        let Some(base) = self.sources.expand(&definition.body, name.loc) else {
            return self.fatal(name.loc, "the file expands too many macros");
        };
        call.base = base;
        let end = Token::new(Kind::MacroEnd, name.name, name.loc);
        if definition.is_plain {
            self.charge(body.len(), name.loc)?;
            self.pending.push(end);
            let located = |(index, token): (usize, &Token)| Token {
                loc: Loc(base.0 + index as u32),
                ..*token
            };
            self.pending.extend(body.iter().enumerate().rev().map(located));
        } else {
            let mut replacement = self.spare_buffers.pop().unwrap_or_default();
            self.substitute(&mut call, 0..body.len(), &mut replacement)?;
            self.pending.push(end);
            self.pending.extend(replacement.iter().rev());
            self.recycle(replacement);
        }
        self.recycle(call.tokens);
        self.macros[name.name.index()].is_expanding = true;
        self.carried_spacing = name.flags & Token::SPACING;
        Ok(true)
    }

    fn recycle(&mut self, mut buffer: Vec<Token>) {
        if buffer.capacity() > 0 {
            buffer.clear();
            self.spare_buffers.push(buffer);
        }
    }

    #[inline]
    fn charge(&mut self, tokens: usize, loc: Loc) -> Result<()> {
        self.expansion_work += tokens + 1;
        if self.expansion_work > limits::TOKENS_PER_EXPANSION {
            let message =
                format!("a macro expands to more than {} tokens", limits::TOKENS_PER_EXPANSION);
            return self.fatal(self.sources.outermost(loc), message);
        }
        Ok(())
    }

    fn collect_arguments(&mut self, name: Token, wanted: usize, call: &mut Call) -> Result<()> {
        let (mut depth, mut start) = (0u32, 0);
        loop {
            let mut token = self.next_unexpanded()?;
            let ends_argument = match token.kind {
                Kind::End => {
                    self.pending.push(token);
                    return self.error(
                        name.loc,
                        format!("unterminated call of macro {}", name.describe(&self.names)),
                    );
                }
                Kind::RightParen => depth == 0,
                Kind::Comma => {
                    depth == 0 && !(call.is_variadic && call.arguments.len() + 1 == wanted)
                }
                _ => false,
            };
            if ends_argument {
                call.arguments.push(Argument { written: start..call.tokens.len(), expanded: None });
                start = call.tokens.len();
                if token.kind == Kind::RightParen {
                    break;
                }
                continue;
            }
            match token.kind {
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                Kind::Identifier
                    if self
                        .macros
                        .get(token.name.index())
                        .is_some_and(|state| state.is_expanding) =>
                {
                    token.flags |= Token::PAINTED;
                }
                _ => {}
            }
            if token.has(Token::LINE_START) {
                token.flags = token.flags & !Token::LINE_START | Token::SPACE_BEFORE;
            }
            call.tokens.push(token);
        }
        let given = if wanted == 0 && call.tokens.is_empty() {
            call.arguments.len() - 1
        } else {
            call.arguments.len()
        };
        // With no other parameter the two look alike, and only ISO C takes them for empty.
        call.omits_rest =
            given < wanted || wanted == 1 && call.tokens.is_empty() && self.dialect.gnu;
        if call.is_variadic && given + 1 == wanted {
            call.arguments.push(Argument { written: start..start, expanded: None });
        } else if given != wanted {
            let message = format!(
                "macro {} takes {wanted} arguments, but is given {given}",
                name.describe(&self.names)
            );
            return self.error(name.loc, message);
        }
        self.charge(call.tokens.len(), name.loc)
    }

    /// Runs `read` with `tokens` as the whole input: after them it sees `End`.
    pub(super) fn with_input<T>(
        &mut self,
        tokens: &[Token],
        end: Loc,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let floor = self.push_input(tokens, end);
        let result = read(self);
        self.drop_input(floor);
        result
    }

    fn push_input(&mut self, tokens: &[Token], end: Loc) -> usize {
        let floor = self.pending.len();
        self.pending.push(Token::new(Kind::End, Name::EMPTY, end));
        self.pending.extend(tokens.iter().rev());
        floor
    }

    fn drop_input(&mut self, floor: usize) {
        for token in self.pending.drain(floor.min(self.pending.len())..) {
            if token.kind == Kind::MacroEnd {
                self.macros[token.name.index()].is_expanding = false;
            }
        }
        self.carried_spacing = 0;
    }

    /// Expands the input up to its `End`.
    pub(super) fn expand_rest(&mut self, out: &mut Vec<Token>) -> Result<()> {
        loop {
            match self.next_expanded()? {
                token if token.kind == Kind::End => return Ok(()),
                token => out.push(token),
            }
        }
    }

    /// Counts one level of a macro call within another's argument.
    pub(super) fn nested<T>(
        &mut self,
        loc: Loc,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.argument_depth == limits::MACRO_ARGUMENT_DEPTH {
            let message =
                format!("macro calls are nested more than {} deep", limits::MACRO_ARGUMENT_DEPTH);
            return self.fatal(self.sources.outermost(loc), message);
        }
        self.argument_depth += 1;
        let result = run(self);
        self.argument_depth -= 1;
        result
    }

    fn expanded_argument(&mut self, call: &mut Call, index: usize) -> Result<Range<usize>> {
        if let Some(range) = &call.arguments[index].expanded {
            return Ok(range.clone());
        }
        let mut range = call.arguments[index].written.clone();
        let written = &call.tokens[range.clone()];
        if written
            .iter()
            .any(|token| token.kind == Kind::Identifier && self.definition(token.name).is_some())
        {
            let loc = written[0].loc;
            let floor = self.push_input(written, loc);
            let start = call.tokens.len();
            let result = self.nested(loc, |this| this.expand_rest(&mut call.tokens));
            self.drop_input(floor);
            result?;
            range = start..call.tokens.len();
        }
        call.arguments[index].expanded = Some(range.clone());
        Ok(range)
    }

    /// Appends part of the body to `out`, with arguments substituted and `#` and `##` done.
    fn substitute(
        &mut self,
        call: &mut Call,
        mut part: Range<usize>,
        out: &mut Vec<Token>,
    ) -> Result<()> {
        // After `##`: whether its left operand gave any token.
        let mut left_operand: Option<bool> = None;
        // The spacing before an operand that gave no token, which passes to the next.
        let mut unused_spacing = 0;
        while let Some(index) = part.next() {
            let token = call.body[index];
            let loc = Loc(call.base.0 + index as u32);
            let mut paste_after = token.has(Token::PASTE_AFTER);
            let own_spacing =
                if left_operand.is_some() { 0 } else { token.flags & Token::SPACE_BEFORE };
            let (start, mut spacing) = (out.len(), own_spacing | unused_spacing);
            match token.kind {
                Kind::Parameter => {
                    let number = token.name.index();
                    let as_written =
                        paste_after || left_operand.is_some() || token.has(Token::STRINGIFY);
                    let range = if as_written {
                        call.arguments[number].written.clone()
                    } else {
                        self.expanded_argument(call, number)?
                    };
                    // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma before no arguments.
                    let is_rest = call.is_variadic && number + 1 == call.arguments.len();
                    if is_rest
                        && left_operand == Some(true)
                        && call.body[index - 1].kind == Kind::Comma
                    {
                        left_operand = None;
                        match call.tokens[range.clone()].first() {
                            Some(first) => spacing = first.flags & Token::SPACE_BEFORE,
                            None => {
                                out.truncate(out.len() - usize::from(call.omits_rest));
                                continue;
                            }
                        }
                    }
                    out.extend_from_slice(&call.tokens[range]);
                }
                Kind::VaOpt => {
                    let close = index + token.name.index();
                    if !self.expanded_argument(call, call.arguments.len() - 1)?.is_empty() {
                        self.substitute(call, index + 2..close, out)?;
                    }
                    paste_after = call.body[close].has(Token::PASTE_AFTER);
                    part.start = close + 1;
                }
                _ => out.push(Token { loc, flags: 0, ..token }),
            }
            self.charge(out.len() - start, loc)?;
            if token.has(Token::STRINGIFY) {
                let text = self.stringify(&out[start..]);
                out.truncate(start);
                out.push(Token::new(Kind::String, text, loc));
            }
            let gave_tokens = out.len() > start;
            unused_spacing = if gave_tokens { 0 } else { spacing };
            if gave_tokens {
                out[start].flags = out[start].flags & !Token::SPACING | spacing;
                if left_operand == Some(true)
                    && let Some(pasted) = self.paste(out[start - 1], out[start], loc)?
                {
                    out[start - 1] = pasted;
                    out.remove(start);
                }
            }
            left_operand = paste_after.then_some(gave_tokens || left_operand == Some(true));
        }
        Ok(())
    }

    fn stringify(&mut self, tokens: &[Token]) -> Name {
        let mut text = vec![b'"'];
        for (index, token) in tokens.iter().enumerate() {
            if index > 0 && token.has(Token::SPACING) {
                text.push(b' ');
            }
            match token.kind {
                Kind::String | Kind::Character => {
                    literal::push_escaped(&mut text, token.spelling(&self.names))
                }
                _ => text.extend_from_slice(token.spelling(&self.names)),
            }
        }
        text.push(b'"');
        self.names.intern(&text)
    }

    /// `None` if the two make no single token, which only assembly allows.
    fn paste(&mut self, left: Token, right: Token, loc: Loc) -> Result<Option<Token>> {
        let text = [left.spelling(&self.names), right.spelling(&self.names)].concat();
        self.charge(text.len() / 8, loc)?;
        let flags = left.flags & Token::SPACING;
        if left.kind == Kind::Identifier && right.kind == Kind::Identifier {
            return Ok(Some(Token {
                kind: Kind::Identifier,
                flags,
                name: self.names.intern(&text),
                loc,
            }));
        }
        match self.tokenize(text, loc)[..] {
            [token] => Ok(Some(Token { flags, ..token })),
            _ if self.dialect.assembly => Ok(None),
            _ => {
                let (left, right) = (left.describe(&self.names), right.describe(&self.names));
                self.error(loc, format!("pasting {left} and {right} does not give a valid token"))
            }
        }
    }

    /// The tokens of a piece of made-up text, all placed at `loc`.
    pub(super) fn tokenize(&mut self, text: Vec<u8>, loc: Loc) -> SmallVec<[Token; 2]> {
        let mut lexer = Lexer::new(Rc::new(Text::new(text, false)), Loc(0), self.dialect);
        let tokens = std::iter::repeat_with(|| lexer.next(&mut self.names));
        tokens
            .take_while(|token| token.kind != Kind::End)
            .map(|token| Token { loc, ..token })
            .collect()
    }
}
