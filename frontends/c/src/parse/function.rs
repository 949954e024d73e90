//! Function definitions, with prototypes or in the old style.

use super::constraints::Role;
use super::declarator::{Declarator, Parameters};
use super::specifiers::{Specifiers, Storage};
use super::{FunctionState, Parser};
use crate::ast::{Body, CleanupId, Definition, ExprKind, GlobalId, LocalId, StmtKind};
use crate::check::scope::Meaning;
use crate::diagnostics::Result;
use crate::names::Name;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::Type;

impl Parser<'_> {
    /// function-definition = specifiers declarator declaration* compound-statement
    pub(super) fn function_definition(
        &mut self,
        specifiers: &Specifiers,
        mut declarator: Declarator,
    ) -> Result<()> {
        let (name, loc) = (declarator.name, declarator.loc);
        if !self.scopes.is_file_scope() {
            return self.error(loc, "nested functions are not supported");
        }
        if specifiers.storage == Storage::Typedef {
            return self.error(loc, "a function definition cannot be a typedef");
        }
        self.check_declaration(specifiers, &declarator, Role::Definition);
        let list = declarator.parameters.take().unwrap_or_default();
        // An old-style definition takes on the prototype that came before it.
        if let Some(&old) = self.linked.get(self.text(name)) {
            let (types, old) = (&self.unit.types, &self.unit.globals[old]);
            if let (Some(new), Some(previous)) =
                (types.signature(declarator.ty), types.signature(old.ty))
                && !new.has_prototype
                && !old.is_implicit
                && previous.has_prototype
                && types.compatible(new.result, previous.result)
            {
                declarator.ty = old.ty;
                if previous.parameters.len() != list.identifiers.len() {
                    self.report(loc, "the number of parameters does not match the prototype");
                }
            }
        }
        let id = self.declare_linked(specifiers, &declarator)?;
        self.apply_target_pragmas(id);
        let semantics = self.semantics_of(id);
        let global = &mut self.unit.globals[id];
        if matches!(&global.definition, Definition::Function(body) if !body.is_extern_inline) {
            return self.redefinition(name, id, loc);
        }
        global.loc = loc;
        let uses_gnu_inline = self.dialect.gnu89_inline || global.attributes.gnu_inline;
        let is_extern_inline =
            uses_gnu_inline && specifiers.is_inline && specifiers.storage == Storage::Extern;

        self.function = FunctionState { current: Some((id, name)), ..FunctionState::default() };
        let outer = std::mem::replace(&mut self.semantics, semantics);
        let body = self.function_body(id, *list, is_extern_inline, loc);
        (self.function, self.semantics) = (FunctionState::default(), outer);
        self.unit.globals[id].definition = Definition::Function(Box::new(body?));
        Ok(())
    }

    fn function_body(
        &mut self,
        id: GlobalId,
        list: Parameters,
        is_extern_inline: bool,
        loc: Loc,
    ) -> Result<Body> {
        let result = self.result_type();
        if !self.unit.types.is_void(result) {
            self.require_complete(result, loc)?;
        }
        let start = self.open_statements.len();
        self.scopes.reenter(&list.scope);
        let parameters = if list.identifiers.is_empty() {
            list.locals.clone()
        } else {
            self.old_style_parameters(id, &list)?
        };
        for &parameter in &parameters {
            self.require_complete(self.unit.locals[parameter].ty, loc)?;
        }
        for length in [list.lengths, std::mem::take(&mut self.pending_lengths)].concat() {
            self.emit(StmtKind::Expr(length), loc);
        }
        self.expect(Kind::LeftBrace)?;
        let end = self.block_items()?;
        self.scopes.leave();
        let statement = self.close_block(start, 0, loc);
        self.check_jumps();
        let mut semantics = self.semantics;
        semantics.rounding_math |= self.function.accesses_float_environment;
        let indirect_targets = std::mem::take(&mut self.function.indirect_targets);
        Ok(Body {
            parameters,
            statement,
            end,
            is_extern_inline,
            semantics,
            has_volatile_locals: self.function.has_volatile_locals,
            indirect_targets,
        })
    }

    pub(super) fn result_type(&self) -> Type {
        let signature = self
            .function
            .current
            .and_then(|(id, _)| self.unit.types.signature(self.unit.globals[id].ty));
        signature.map_or(Type::VOID, |signature| signature.result)
    }

    /// Parses the declarations of an identifier list, and returns the variables in which the arguments arrive.
    fn old_style_parameters(
        &mut self,
        function: GlobalId,
        list: &Parameters,
    ) -> Result<Vec<LocalId>> {
        while !self.at(Kind::LeftBrace) {
            let specifiers = self.specifiers()?;
            loop {
                let declarator = self.declarator(&specifiers)?;
                if declarator.name == Name::EMPTY {
                    return Err(self.unexpected("a parameter's declaration or '{'"));
                }
                if !list.identifiers.iter().any(|token| token.name == declarator.name) {
                    return self.error(
                        declarator.loc,
                        format!("there is no parameter '{}'", self.text(declarator.name)),
                    );
                }
                self.declare_parameter(&specifiers, &declarator)?;
                if !self.eat(Kind::Comma) {
                    break;
                }
            }
            self.expect(Kind::Semicolon)?;
        }
        let mut incoming = Vec::new();
        for (index, token) in list.identifiers.iter().enumerate() {
            let Some(Meaning::Local(declared)) = self.scopes.find_here(token.name) else {
                incoming.push(self.new_local(Type::INT));
                self.declare_unique(token.name, Meaning::Local(incoming[index]), token.loc);
                continue;
            };
            let (types, ty) = (&self.unit.types, self.unit.locals[declared].ty);
            let prototype = types
                .signature(self.unit.globals[function].ty)
                .and_then(|signature| signature.parameters.get(index));
            let passed = prototype.copied().unwrap_or(types.argument_promoted(ty));
            if types.compatible_unqualified(passed, ty)
                || types.is_pointer(passed) && types.is_pointer(ty)
            {
                incoming.push(declared);
                continue;
            }
            if !types.compatible(passed, types.argument_promoted(ty)) {
                return self.error(
                    token.loc,
                    format!("parameter '{}' does not match the prototype", self.text(token.name)),
                );
            }
            incoming.push(self.new_local(passed));
            let (target, argument) =
                (self.local(declared, token.loc), self.local(incoming[index], token.loc));
            let argument = self.value(argument)?;
            let argument = self.convert(argument, ty);
            let assignment =
                self.add(ExprKind::Assign(target, argument), ty.unqualified(), token.loc);
            self.emit(StmtKind::Expr(assignment), token.loc);
        }
        Ok(incoming)
    }

    fn check_jumps(&mut self) {
        let labels = std::mem::take(&mut self.function.labels);
        let mut labels: Vec<_> = labels.into_iter().collect();
        labels.sort_by_key(|&(_, (label, _))| label);
        for (name, (label, loc)) in labels {
            if !self.unit.labels[label].is_defined {
                self.report(loc, format!("label '{}' is used but not defined", self.text(name)));
            }
        }
        for (label, cleanup, loc) in std::mem::take(&mut self.function.gotos) {
            self.check_jump(cleanup, self.unit.labels[label].cleanup, loc);
        }
    }

    pub(super) fn check_jump(&mut self, from: CleanupId, to: CleanupId, loc: Loc) {
        if to != CleanupId::NONE && !self.unit.cleanup_chain(from).any(|cleanup| cleanup == to) {
            self.report(
                loc,
                "a jump cannot enter a statement expression, or the scope of a variable-length array or a cleanup",
            );
        }
    }
}
