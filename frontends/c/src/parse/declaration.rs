//! Declarations, at file scope and in blocks.

use super::Parser;
use super::constraints::Role;
use super::declarator::Declarator;
use super::specifiers::{Specifiers, Storage};
use crate::ast::{
    Cleanup, CleanupAction, Definition, Element, ExprId, ExprKind, Global, GlobalId, InitializerId,
    Linkage, StmtKind, StringId,
};
use crate::check::scope::Meaning;
use crate::diagnostics::Result;
use crate::names::Name;
use crate::source::Loc;
use crate::token::{Keyword, Kind};
use crate::types::{CONST, Length, Type, TypeKind, VOLATILE};
use passel_sdk::ir;

impl Parser<'_> {
    pub(super) fn external_declaration(&mut self) -> Result<()> {
        while self.eat_keyword(Keyword::Extension) {}
        if self.eat_keyword(Keyword::Asm) {
            let text = self.string_operand()?;
            self.unit.assembly.push(self.unit.strings[text].text());
            return self.expect(Kind::Semicolon).map(drop);
        }
        self.declaration()
    }

    /// "_Static_assert" "(" constant ("," string)? ")" ";"
    pub(super) fn static_assertion(&mut self) -> Result<()> {
        let loc = self.advance().loc;
        self.expect(Kind::LeftParen)?;
        let holds = self.constant_expression()? != 0;
        let reason = if self.eat(Kind::Comma) { Some(self.string_literal()?.0) } else { None };
        self.expect(Kind::RightParen)?;
        if !holds {
            let reason = reason
                .map(|reason| format!(": {}", self.unit.strings[reason].text()))
                .unwrap_or_default();
            self.report(loc, format!("static assertion failed{reason}"));
        }
        self.expect(Kind::Semicolon).map(drop)
    }

    /// declaration = specifiers (declarator asm-label? attributes ("=" initializer)?),* ";" | function-definition
    pub(super) fn declaration(&mut self) -> Result<()> {
        if self.at_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let outer_lengths = self.pending_lengths.len();
        let specifiers = self.specifiers()?;
        let mut is_first = true;
        while !(is_first && self.at(Kind::Semicolon)) {
            let mut declarator = self.declarator(&specifiers)?;
            if declarator.name == Name::EMPTY {
                return Err(self.unexpected(if specifiers.is_implicit {
                    "a declaration"
                } else {
                    "a name"
                }));
            }
            self.warn_if_implicit(&specifiers);
            let is_old_style =
                declarator.parameters.as_ref().is_some_and(|list| !list.identifiers.is_empty());
            if is_first
                && declarator.parameters.is_some()
                && (self.at(Kind::LeftBrace) || is_old_style && self.starts_specifiers(self.token))
            {
                return self.function_definition(&specifiers, declarator);
            }
            let asm_label =
                if self.eat_keyword(Keyword::Asm) { Some(self.string_operand()?) } else { None };
            self.trailing_attributes(&mut declarator)?;
            for length in self.pending_lengths.split_off(outer_lengths) {
                self.emit(StmtKind::Expr(length), declarator.loc);
            }
            self.check_declaration(&specifiers, &declarator, Role::Declaration);
            if !self.scopes.is_file_scope() && self.unit.types.is_variably_modified(declarator.ty) {
                // A jump past this would leave the lengths unset.
                self.defer(CleanupAction::Nothing, declarator.loc);
            }
            self.declare(&specifiers, declarator, asm_label)?;
            is_first = false;
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.pending_lengths.truncate(outer_lengths);
        self.expect(Kind::Semicolon).map(drop)
    }

    fn declare(
        &mut self,
        specifiers: &Specifiers,
        mut declarator: Declarator,
        asm_label: Option<StringId>,
    ) -> Result<()> {
        if specifiers.storage == Storage::Typedef {
            return self.declare_typedef(&declarator);
        }
        let loc = declarator.loc;
        // The value that gives an inferred type is parsed before its name is in scope.
        let inferred = if specifiers.is_inferred {
            Some(self.inferring_value(&mut declarator)?)
        } else {
            None
        };
        if specifiers.is_constexpr && inferred.is_none() && !self.at(Kind::Equal) {
            return self.error(loc, "a 'constexpr' object needs an initializer");
        }
        if specifiers.storage == Storage::Register
            && asm_label.is_some()
            && self.scopes.is_file_scope()
        {
            return self.error(loc, "global register variables are not supported");
        }
        let is_function = self.unit.types.is_function(declarator.ty);
        let has_linkage =
            self.scopes.is_file_scope() || is_function || specifiers.storage == Storage::Extern;
        if !has_linkage && specifiers.storage != Storage::Static {
            return self.declare_local(specifiers, &declarator, asm_label, inferred);
        }
        if self.unit.types.has_variable_size(declarator.ty) {
            return self.error(loc, "a variable-length array must have automatic storage");
        }
        let id = if has_linkage {
            self.declare_linked(specifiers, &declarator)?
        } else {
            self.declare_block_static(specifiers, &declarator)
        };
        if let Some(label) = asm_label {
            self.unit.globals[id].name = self.unit.strings[label].text();
        }
        if inferred.is_none() && !self.eat(Kind::Equal) {
            let global = &mut self.unit.globals[id];
            if !is_function
                && specifiers.storage != Storage::Extern
                && matches!(global.definition, Definition::None)
            {
                global.definition = Definition::Tentative;
            }
            return if has_linkage { Ok(()) } else { self.require_complete(declarator.ty, loc) };
        }
        if is_function || has_linkage && !self.scopes.is_file_scope() {
            return self.error(
                loc,
                format!("'{}' cannot be initialized here", self.text(declarator.name)),
            );
        }
        if matches!(self.unit.globals[id].definition, Definition::Object(_)) {
            return self.redefinition(declarator.name, id, loc);
        }
        let (ty, initializer) =
            self.initializer_or(inferred, specifiers, self.unit.globals[id].ty, loc)?;
        self.unit.globals[id].is_constexpr = specifiers.is_constexpr;
        self.define_object(id, ty, initializer)
    }

    fn define_object(&mut self, id: GlobalId, ty: Type, initializer: InitializerId) -> Result<()> {
        let image = self.image(ty, initializer)?;
        let is_readable = self.is_read_only(ty);
        if !is_readable {
            self.unit.initializers[initializer] = Vec::new();
        }
        let global = &mut self.unit.globals[id];
        (global.ty, global.definition) = (ty, Definition::Object(Box::new(image)));
        global.initializer = is_readable.then_some(initializer);
        Ok(())
    }

    fn is_read_only(&self, ty: Type) -> bool {
        self.unit.types.innermost(ty).qualifiers() & (CONST | VOLATILE) == CONST
    }

    fn inferring_value(&mut self, declarator: &mut Declarator) -> Result<ExprId> {
        if declarator.ty.unqualified() != Type::INT || !self.eat(Kind::Equal) {
            return self
                .error(declarator.loc, "an inferred type needs a plain name and an initializer");
        }
        let value = self.assignment_value()?;
        declarator.ty = self.unit.types.qualified(self.ty(value), declarator.ty.qualifiers());
        self.require_complete(declarator.ty, declarator.loc)?;
        Ok(value)
    }

    fn initializer_or(
        &mut self,
        inferred: Option<ExprId>,
        specifiers: &Specifiers,
        ty: Type,
        loc: Loc,
    ) -> Result<(Type, InitializerId)> {
        match inferred {
            Some(value) => Ok((
                ty,
                self.unit.initializers.push(vec![Element {
                    offset: 0,
                    ty,
                    bit_field: None,
                    value,
                }]),
            )),
            None => self.initializer(ty, specifiers.is_constexpr, loc),
        }
    }

    fn declare_typedef(&mut self, declarator: &Declarator) -> Result<()> {
        let ty = self.with_typedef_attributes(declarator.ty, &declarator.attributes);
        if let (TypeKind::Record(id), true) =
            (self.unit.types.kind(ty), declarator.attributes.transparent_union)
        {
            self.unit.types.records[id].is_transparent = self.unit.types.records[id].is_union;
        }
        match self.scopes.find_here(declarator.name) {
            Some(Meaning::Typedef(old)) if self.unit.types.compatible(old, ty) => {
                self.scopes.declare(declarator.name, Meaning::Typedef(ty))
            }
            _ => self.declare_unique(declarator.name, Meaning::Typedef(ty), declarator.loc),
        }
        Ok(())
    }

    fn declare_block_static(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> GlobalId {
        let global =
            Global::new(self.text(declarator.name), declarator.ty, declarator.loc, Linkage::None);
        let id = self.unit.globals.push(Global {
            is_thread_local: specifiers.is_thread_local,
            attributes: declarator.attributes,
            ..global
        });
        self.declare_unique(declarator.name, Meaning::Global(id), declarator.loc);
        id
    }

    /// Declares a function or object with linkage, merging it with its earlier declarations.
    pub(super) fn declare_linked(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Result<GlobalId> {
        let &Declarator { name, ty, loc, mut attributes, .. } = declarator;
        let (text, is_function, at_file_scope) =
            (self.text(name), self.unit.types.is_function(ty), self.scopes.is_file_scope());
        if matches!(specifiers.storage, Storage::Register)
            || specifiers.storage == Storage::Auto && !specifiers.is_inferred && at_file_scope
        {
            return self.error(loc, format!("'{text}' cannot be 'auto' or 'register' here"));
        }
        let is_static = specifiers.storage == Storage::Static || specifiers.is_constexpr;
        let linkage = if is_static { Linkage::Internal } else { Linkage::External };
        let id = *self.linked.entry(text).or_insert_with(|| {
            self.unit.globals.push(Global {
                is_thread_local: specifiers.is_thread_local,
                ..Global::new(text, ty, loc, linkage)
            })
        });
        let old = &self.unit.globals[id];
        let inherits_linkage = is_function || specifiers.storage == Storage::Extern;
        let conflict = if old.is_implicit {
            None
        } else if !self.unit.types.compatible(old.ty, ty) {
            Some(format!(
                "'{text}' is declared as {}, but was {}",
                self.describe(ty),
                self.describe(old.ty)
            ))
        } else if old.linkage != linkage
            && (is_static && !old.is_inline_only() || !is_static && !inherits_linkage)
        {
            Some(format!("'{text}' is declared both with and without 'static'"))
        } else {
            (old.is_thread_local != specifiers.is_thread_local)
                .then(|| format!("'{text}' is thread-local in only one declaration"))
        };
        if let Some(message) = conflict {
            let previous = old.loc;
            let failed = self.error(loc, message);
            self.diagnostics.note(previous, "the previous declaration is here");
            return failed;
        }
        let ty = if old.is_implicit {
            ty
        } else {
            self.unit.types.composite(ty, self.unit.globals[id].ty)
        };
        attributes.visibility =
            attributes.visibility.or(self.pragma_state.visibility.last().copied());
        attributes.symbol |= ir::Attributes::INLINE_HINT.when(specifiers.is_inline);
        let global = &mut self.unit.globals[id];
        global.attributes.merge(&attributes);
        (global.ty, global.is_implicit) = (ty, false);
        if is_static {
            global.linkage = Linkage::Internal;
        }
        let uses_gnu_inline = self.dialect.gnu89_inline || global.attributes.gnu_inline;
        global.needs_external_definition |= at_file_scope
            && (!specifiers.is_inline || specifiers.storage == Storage::Extern || uses_gnu_inline);
        match self.scopes.find_here(name) {
            Some(Meaning::Global(known)) if known == id => {}
            _ => self.declare_unique(name, Meaning::Global(id), loc),
        }
        Ok(id)
    }

    pub(super) fn redefinition(&mut self, name: Name, id: GlobalId, loc: Loc) -> Result<()> {
        let failed = self.error(loc, format!("redefinition of '{}'", self.text(name)));
        self.diagnostics.note(self.unit.globals[id].loc, "the previous declaration is here");
        failed
    }

    fn declare_local(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        register: Option<StringId>,
        inferred: Option<ExprId>,
    ) -> Result<()> {
        let &Declarator { name, ty, loc, attributes, .. } = declarator;
        if specifiers.is_thread_local {
            return self
                .error(loc, "in a block, a thread-local variable must be 'static' or 'extern'");
        }
        let id = self.new_local(ty);
        let local = &mut self.unit.locals[id];
        (local.align, local.is_register) =
            (attributes.align, specifiers.storage == Storage::Register);
        local.machine_register = register.filter(|_| local.is_register);
        self.declare_unique(name, Meaning::Local(id), loc);
        if self.unit.types.has_variable_size(ty) {
            self.require_complete(ty, loc)?;
            let (stack, size) = (self.new_local(Type::VOID_POINTER), self.size_of(ty, loc));
            self.defer(CleanupAction::RestoreStack(stack), loc);
            self.emit(StmtKind::Allocate(id, size), loc);
            if self.eat(Kind::Equal) {
                if !self.eat(Kind::LeftBrace) || !self.eat(Kind::RightBrace) {
                    return self
                        .error(loc, "the only initializer for a variable-length array is '{}'");
                }
                let array = self.local(id, loc);
                let operands = [self.value(array)?, self.integer(Type::INT, 0, loc), size];
                let clear = self.intrinsic(
                    crate::ast::Intrinsic::Memory(ir::Opcode::MEMSET),
                    &operands,
                    Type::VOID_POINTER,
                    loc,
                );
                self.emit(StmtKind::Expr(clear), loc);
            }
        } else if inferred.is_some() || self.eat(Kind::Equal) {
            let (ty, initializer) = self.initializer_or(inferred, specifiers, ty, loc)?;
            self.require_no_flexible_initializer(ty, initializer)?;
            self.unit.locals[id].ty = ty;
            if let [Element { value, .. }] = self.unit.initializers[initializer][..]
                && self.is_read_only(ty)
                && self.unit.types.is_scalar(ty)
            {
                let constant = self
                    .try_bits(value, true)
                    .map(|bits| self.constant(ty.unqualified(), bits, loc))
                    .or_else(|| self.exact(value, true).map(|_| value));
                self.unit.locals[id].value = constant;
            }
            if specifiers.is_constexpr {
                self.image(ty, initializer)?;
                self.unit.locals[id].constexpr = Some(initializer);
            }
            self.emit(StmtKind::Initialize(id, initializer), loc);
        } else {
            self.require_complete(ty, loc)?;
        }
        if let Some(function) = attributes.cleanup {
            let (variable, function) = (self.local(id, loc), self.global(function, loc));
            let argument = self.address_of(variable, loc)?;
            let call = self.call(function, &[argument], loc)?;
            self.defer(CleanupAction::Call(call), loc);
        }
        Ok(())
    }

    pub(super) fn require_no_flexible_initializer(
        &mut self,
        ty: Type,
        initializer: InitializerId,
    ) -> Result<()> {
        let types = &self.unit.types;
        let is_beyond = |element: &&Element| {
            element.bit_field.is_none() && element.offset + types.size(element.ty) > types.size(ty)
        };
        match self.unit.initializers[initializer].iter().find(is_beyond) {
            Some(element) => self.error(
                self.loc(element.value),
                "a flexible array member can be initialized only in static storage",
            ),
            None => Ok(()),
        }
    }

    pub(super) fn defer(&mut self, action: CleanupAction, loc: Loc) {
        self.function.cleanup =
            self.unit.cleanups.push(Cleanup { outer: self.function.cleanup, action });
        self.emit(StmtKind::Defer(self.function.cleanup), loc);
    }

    /// Completes tentative definitions, and checks that aliases name something.
    pub(super) fn finish_globals(&mut self) {
        let is_defined = |global: &Global| {
            !matches!(global.definition, Definition::None) || global.attributes.alias.is_some()
        };
        for id in self.unit.globals.keys() {
            let Global { ty, loc, attributes, .. } = self.unit.globals[id];
            if let Some(target) =
                attributes.alias.or(attributes.resolver).filter(|_| !attributes.weakref)
            {
                let target = self.unit.strings[target].text();
                let by_c_name = self.linked.get(target.as_str()).map(|&id| &self.unit.globals[id]);
                let mut candidates = by_c_name.into_iter().chain(self.unit.globals.values());
                if target == self.unit.globals[id].name
                    || !candidates.any(|global| global.name == target && is_defined(global))
                {
                    self.report(
                        loc,
                        format!("the alias's target '{target}' is not defined in this file"),
                    );
                }
            }
            let global = &self.unit.globals[id];
            let has_contents =
                matches!(global.definition, Definition::Object(_) | Definition::Function(_));
            if attributes.alias.is_some() && has_contents && !global.is_inline_only() {
                self.report(loc, format!("'{}' is both defined and an alias", global.name));
            }
            if matches!(self.unit.globals[id].definition, Definition::Tentative) {
                match self.unit.types.kind(ty) {
                    TypeKind::Array(element, Length::Unknown) => {
                        self.unit.globals[id].ty = self.unit.types.array(element, 1)
                    }
                    _ => drop(self.require_complete(ty, loc)),
                }
            }
        }
    }

    pub(super) fn compound_literal(&mut self, ty: Type, loc: Loc) -> Result<ExprId> {
        if self.unit.types.has_variable_size(ty) {
            return self.error(loc, "a compound literal cannot be a variable-length array");
        }
        let (ty, initializer) = self.initializer(ty, false, loc)?;
        if self.function.current.is_some() || !self.scopes.is_file_scope() {
            self.require_no_flexible_initializer(ty, initializer)?;
            let local = self.new_local(ty);
            return Ok(self.add(ExprKind::CompoundLiteral(local, initializer), ty, loc));
        }
        let definition = Definition::Object(Box::new(self.image(ty, initializer)?));
        let global = Global {
            definition,
            initializer: Some(initializer),
            ..Global::new(Global::LITERAL, ty, loc, Linkage::None)
        };
        let id = self.unit.globals.push(global);
        Ok(self.global(id, loc))
    }
}
