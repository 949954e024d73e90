//! Statements.

use super::Parser;
use crate::ast::{
    CleanupAction, ExprId, ExprKind, Label, LabelId, List, Loop, Stmt, StmtId, StmtKind,
};
use crate::attributes::Attributes;
use crate::check::convert::Context;
use crate::diagnostics::{Result, Warning};
use crate::dialect::Standard;
use crate::source::Loc;
use crate::token::{Keyword, Kind, Token};
use crate::types::Type;

impl Parser<'_> {
    /// Adds a statement that holds no label to the innermost open block.
    pub(super) fn emit(&mut self, kind: StmtKind, loc: Loc) {
        self.emit_since(kind, self.function.label_count, loc);
    }

    /// Adds a statement that began when the function had this many labels.
    fn emit_since(&mut self, kind: StmtKind, labels_before: u32, loc: Loc) {
        let statement = self.unit.stmts.push(Stmt {
            kind,
            loc,
            has_label: self.function.label_count != labels_before,
        });
        self.open_statements.push(statement);
    }

    /// Makes one statement of those emitted since `start`.
    pub(super) fn close_block(&mut self, start: usize, labels_before: u32, loc: Loc) -> StmtId {
        let list = self.take_statements(start);
        self.unit.stmts.push(Stmt {
            kind: StmtKind::Block(list),
            loc,
            has_label: self.function.label_count != labels_before,
        })
    }

    fn take_statements(&mut self, start: usize) -> List {
        let list = List::append(&mut self.unit.stmt_lists, &self.open_statements[start..]);
        self.open_statements.truncate(start);
        list
    }

    fn in_scope<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (cleanup, depth) = (self.function.cleanup, self.scopes.depth());
        self.scopes.enter();
        let result = self.nested(parse);
        while self.scopes.depth() > depth {
            self.scopes.leave();
        }
        self.function.cleanup = cleanup;
        result
    }

    /// Makes one statement, with a scope of its own, of all that `parse` emits.
    fn block(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) -> Result<StmtId> {
        let (start, labels, loc) =
            (self.open_statements.len(), self.function.label_count, self.token.loc);
        self.in_scope(parse)?;
        if let [only] = self.open_statements[start..]
            && !matches!(self.unit.stmts[only].kind, StmtKind::Defer(_))
        {
            self.open_statements.pop();
            return Ok(only);
        }
        Ok(self.close_block(start, labels, loc))
    }

    /// The inside of a compound statement, and its `}`, whose location is returned.
    pub(super) fn block_items(&mut self) -> Result<Loc> {
        let (mut shadowed, earlier_gotos) = (Vec::new(), self.function.gotos.len());
        while self.eat_keyword(Keyword::Label) {
            loop {
                let name = self.expect(Kind::Identifier)?;
                let label = self.new_label();
                shadowed
                    .push((name.name, self.function.labels.insert(name.name, (label, name.loc))));
                if !self.eat(Kind::Comma) {
                    break;
                }
            }
            self.expect(Kind::Semicolon)?;
        }
        let outer = self.semantics;
        while !self.at(Kind::RightBrace) {
            self.recovering(|this| this.statement(true))?;
        }
        self.obey_pragmas();
        self.semantics = outer;
        for (name, outer) in shadowed.into_iter().rev() {
            let own = match outer {
                Some(outer) => self.function.labels.insert(name, outer),
                None => self.function.labels.remove(&name),
            };
            if let Some((label, loc)) = own.filter(|&(label, _)| {
                !self.unit.labels[label].is_defined && self.is_used(label, earlier_gotos)
            }) {
                self.unit.labels[label].is_defined = true;
                self.report(loc, format!("label '{}' is used but not defined", self.text(name)));
            }
        }
        Ok(self.advance().loc)
    }

    fn is_used(&self, label: LabelId, earlier_gotos: usize) -> bool {
        self.unit.labels[label].address_taken_in.is_some()
            || self.function.gotos[earlier_gotos..].iter().any(|&(target, ..)| target == label)
    }

    /// "({" block-item* "})", after the parenthesis.
    pub(super) fn statement_expression(&mut self, loc: Loc) -> Result<ExprId> {
        if self.function.current.is_none() {
            return self.error(loc, "a statement expression must be inside a function");
        }
        self.advance();
        let (start, outer_deepest) =
            (self.open_statements.len(), std::mem::take(&mut self.deepest));
        self.in_scope(|this| {
            this.defer(CleanupAction::Nothing, loc);
            this.block_items()
        })?;
        let last = self.open_statements[start..].last().map(|&last| &self.unit.stmts[last].kind);
        let value = if let Some(&StmtKind::Expr(value)) = last { value } else { ExprId::NONE };
        if value != ExprId::NONE {
            self.open_statements.pop();
        }
        let list = self.take_statements(start);
        let result = self.add(
            ExprKind::Statements(list, value),
            value.get().map_or(Type::VOID, |value| self.ty(value)),
            loc,
        );
        self.deepest = self.deepest.max(outer_deepest);
        Ok(result)
    }

    fn at_declaration(&mut self) -> bool {
        let start = self.position;
        while self.eat_keyword(Keyword::Extension) {}
        let has_attributes = self.at_attribute();
        self.skip_attributes();
        let found = match (self.token.kind, self.peek(1).kind) {
            (Kind::Identifier, Kind::Colon) => false,
            // An unknown type's name, which the declaration will report.
            (Kind::Identifier, Kind::Identifier) if self.scopes.find(self.token.name).is_none() => {
                true
            }
            (Kind::Identifier, _)
                if has_attributes && self.scopes.find(self.token.name).is_none() =>
            {
                true
            }
            (kind, _) => {
                kind == Kind::Keyword(Keyword::StaticAssert) || self.starts_specifiers(self.token)
            }
        };
        self.seek(start);
        found
    }

    /// statement = label* (declaration | compound | selection | iteration | jump | asm | expression? ";")
    fn statement(&mut self, is_block_item: bool) -> Result<()> {
        loop {
            self.obey_pragmas();
            if self.at_declaration() {
                return if is_block_item {
                    self.declaration()
                } else {
                    Err(self.unexpected("a statement"))
                };
            }
            if self.at_attribute() {
                self.attributes(&mut Attributes::default())?;
            }
            if !self.label()? {
                break;
            }
            if is_block_item && self.at(Kind::RightBrace) {
                return Ok(());
            }
        }
        let notes = std::mem::take(&mut self.pragma_state.loop_notes);
        let (loc, labels) = (self.token.loc, self.function.label_count);
        let kind = match self.token.kind {
            Kind::LeftBrace | Kind::Keyword(Keyword::For) => {
                let block = self.block(|this| {
                    if this.eat(Kind::LeftBrace) {
                        this.block_items().map(drop)
                    } else {
                        this.for_loop(notes)
                    }
                })?;
                self.open_statements.push(block);
                return Ok(());
            }
            Kind::Keyword(Keyword::If) => self.controlled(Self::if_statement)?,
            Kind::Keyword(Keyword::Switch) => self.controlled(Self::switch_statement)?,
            Kind::Keyword(Keyword::While) => self.controlled(|this| this.while_loop(notes))?,
            Kind::Keyword(Keyword::Do) => self.controlled(|this| this.do_loop(notes))?,
            Kind::Semicolon => {
                self.advance();
                return Ok(());
            }
            _ => {
                let kind = self.simple_statement()?;
                self.expect(Kind::Semicolon)?;
                kind
            }
        };
        self.emit_since(kind, labels, loc);
        Ok(())
    }

    /// From C99 on, what a statement's controlling expression declares ends with the statement.
    fn controlled(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<StmtKind>,
    ) -> Result<StmtKind> {
        if self.dialect.standard == Standard::C89 {
            return parse(self);
        }
        self.scopes.enter();
        parse(self).inspect(|_| self.scopes.leave())
    }

    /// The statements that end with a semicolon.
    fn simple_statement(&mut self) -> Result<StmtKind> {
        let loc = self.token.loc;
        match self.token.kind {
            Kind::Keyword(keyword @ (Keyword::Break | Keyword::Continue)) => {
                self.advance();
                match if keyword == Keyword::Break {
                    self.function.break_label
                } else {
                    self.function.continue_label
                } {
                    Some(label) => Ok(StmtKind::Goto(label)),
                    None if keyword == Keyword::Break => {
                        self.error(loc, "'break' is outside any loop or switch")
                    }
                    None => self.error(loc, "'continue' is outside any loop"),
                }
            }
            Kind::Keyword(Keyword::Goto) => {
                self.advance();
                if self.eat(Kind::Star) {
                    let address = self.expression_value()?;
                    return self.cast(address, Type::VOID_POINTER, loc).map(StmtKind::ComputedGoto);
                }
                let name = self.expect(Kind::Identifier)?;
                let label = self.named_label(name);
                self.function.gotos.push((label, self.function.cleanup, loc));
                Ok(StmtKind::Goto(label))
            }
            Kind::Keyword(Keyword::Return) => self.return_statement(),
            Kind::Keyword(Keyword::Asm) => self.asm_statement(),
            _ => self.expression_value().map(StmtKind::Expr),
        }
    }

    fn return_statement(&mut self) -> Result<StmtKind> {
        let (loc, result) = (self.advance().loc, self.result_type());
        let returns_void = self.unit.types.is_void(result);
        if self.at(Kind::Semicolon) {
            if !returns_void {
                self.warn(
                    Warning::ReturnMismatch,
                    loc,
                    format!(
                        "'return' has no value in a function that returns {}",
                        self.describe(result)
                    ),
                );
            }
            return Ok(StmtKind::Return(ExprId::NONE));
        }
        let value = self.expression_value()?;
        if !returns_void {
            return self.assigned(value, result, Context::Return).map(StmtKind::Return);
        }
        if !self.unit.types.is_void(self.ty(value)) {
            self.warn(
                Warning::ReturnMismatch,
                loc,
                "'return' has a value in a function that returns 'void'",
            );
        }
        Ok(StmtKind::Return(self.convert(value, Type::VOID)))
    }

    fn controlling_expression(&mut self) -> Result<ExprId> {
        let value = self.expression()?;
        self.condition(value)
    }

    pub(super) fn substatement(&mut self) -> Result<StmtId> {
        self.block(|this| this.statement(false))
    }

    fn if_statement(&mut self) -> Result<StmtKind> {
        self.advance();
        let condition = self.parenthesized(Self::controlling_expression)?;
        let then = self.substatement()?;
        let otherwise =
            if self.eat_keyword(Keyword::Else) { self.substatement()? } else { StmtId::NONE };
        Ok(StmtKind::If(condition, then, otherwise))
    }

    /// "while" "(" expression ")" statement
    fn while_loop(&mut self, notes: Vec<(&'static str, String)>) -> Result<StmtKind> {
        self.advance();
        let condition = Some(self.parenthesized(Self::controlling_expression)?);
        Ok(StmtKind::Loop(Box::new(Loop { condition, notes, ..self.loop_body()? })))
    }

    /// "do" statement "while" "(" expression ")" ";"
    fn do_loop(&mut self, notes: Vec<(&'static str, String)>) -> Result<StmtKind> {
        self.advance();
        let body = self.loop_body()?;
        if !self.eat_keyword(Keyword::While) {
            return Err(self.unexpected("'while'"));
        }
        let condition = Some(self.parenthesized(Self::controlling_expression)?);
        self.expect(Kind::Semicolon)?;
        Ok(StmtKind::Loop(Box::new(Loop { condition, notes, tests_first: false, ..body })))
    }

    /// "for" "(" (declaration | expression? ";") expression? ";" expression? ")" statement
    fn for_loop(&mut self, notes: Vec<(&'static str, String)>) -> Result<()> {
        let loc = self.advance().loc;
        self.expect(Kind::LeftParen)?;
        if self.at_declaration() {
            self.declaration()?;
        } else if !self.eat(Kind::Semicolon) {
            let first = self.expression_value()?;
            self.emit(StmtKind::Expr(first), loc);
            self.expect(Kind::Semicolon)?;
        }
        let labels = self.function.label_count;
        let condition =
            if self.at(Kind::Semicolon) { None } else { Some(self.controlling_expression()?) };
        self.expect(Kind::Semicolon)?;
        let step = if self.at(Kind::RightParen) { None } else { Some(self.expression_value()?) };
        self.expect(Kind::RightParen)?;
        let whole = Loop { condition, step, notes, ..self.loop_body()? };
        self.emit_since(StmtKind::Loop(Box::new(whole)), labels, loc);
        Ok(())
    }

    /// Parses a loop's body, and returns an endless loop around it.
    fn loop_body(&mut self) -> Result<Loop> {
        let (next_round, exit) = (self.new_label(), self.new_label());
        let outer = (
            self.function.continue_label.replace(next_round),
            self.function.break_label.replace(exit),
        );
        let body = self.substatement();
        (self.function.continue_label, self.function.break_label) = outer;
        Ok(Loop {
            condition: None,
            tests_first: true,
            body: body?,
            step: None,
            next_round,
            exit,
            notes: Vec::new(),
        })
    }

    /// label = identifier ":" | "case" constant ("..." constant)? ":" | "default" ":"
    fn label(&mut self) -> Result<bool> {
        let token = self.token;
        let label = match token.kind {
            Kind::Identifier if self.peek(1).kind == Kind::Colon => {
                self.advance();
                let label = self.named_label(token);
                if self.unit.labels[label].is_defined {
                    self.report(token.loc, format!("duplicate label '{}'", self.text(token.name)));
                }
                label
            }
            Kind::Keyword(Keyword::Case | Keyword::Default) => self.case_label()?,
            _ => return Ok(false),
        };
        self.expect(Kind::Colon)?;
        let data = &mut self.unit.labels[label];
        (data.is_defined, data.cleanup) = (true, self.function.cleanup);
        self.function.label_count += 1;
        self.emit_since(StmtKind::Label(label), self.function.label_count - 1, token.loc);
        Ok(true)
    }

    pub(super) fn new_label(&mut self) -> LabelId {
        self.unit.labels.push(Label {
            cleanup: self.function.cleanup,
            is_defined: false,
            address_taken_in: None,
        })
    }

    fn named_label(&mut self, name: Token) -> LabelId {
        self.function.labels.get(&name.name).map(|&(label, _)| label).unwrap_or_else(|| {
            let label = self.new_label();
            self.function.labels.insert(name.name, (label, name.loc));
            label
        })
    }

    /// "&&" identifier, after the operator.
    pub(super) fn label_address(&mut self, loc: Loc) -> Result<ExprId> {
        let name = self.expect(Kind::Identifier)?;
        let Some((function, _)) = self.function.current else {
            return self.error(loc, "a label's address can be taken only inside a function");
        };
        let label = self.named_label(name);
        if self.unit.labels[label].address_taken_in.replace(function).is_none() {
            self.function.indirect_targets.push(label);
        }
        Ok(self.add(ExprKind::LabelAddress(label), Type::VOID_POINTER, loc))
    }
}
