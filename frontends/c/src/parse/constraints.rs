//! Which specifiers and array bounds may go with which kind of declaration.

use super::Parser;
use super::declarator::Declarator;
use super::specifiers::{Specifiers, Storage};
use crate::types::{ATOMIC, RESTRICT, VOLATILE};

pub(super) const UNTYPED_PARAMETERS: &str =
    "only a function's definition can name parameters without their types";
pub(super) const MISPLACED_HINT: &str =
    "'static' and qualifiers can be only in a parameter's outermost brackets";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Of a variable, a function or a typedef.
    Declaration,
    /// Of a function.
    Definition,
    Member,
    BitField,
    Parameter,
    TypeName,
}

impl Parser<'_> {
    pub(super) fn check_declaration(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        role: Role,
    ) {
        let problem = (self.misused_specifier(specifiers, declarator, role))
            .or_else(|| misused_declarator(declarator, role));
        if let Some(problem) = problem {
            self.report(declarator.loc, problem);
        }
    }

    fn misused_specifier(
        &self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        role: Role,
    ) -> Option<&'static str> {
        let (types, ty, storage) = (&self.unit.types, declarator.ty, specifiers.storage);
        let is_ordinary = role == Role::Declaration && storage != Storage::Typedef;
        let (is_variable, is_function) =
            (is_ordinary && !types.is_function(ty), is_ordinary && types.is_function(ty));
        let in_block = !self.scopes.is_file_scope();
        let may_be_aligned = is_variable && storage != Storage::Register
            || matches!(role, Role::Member | Role::TypeName);
        let is_automatic =
            is_variable && in_block && !matches!(storage, Storage::Static | Storage::Extern);
        let attributes = &declarator.attributes;
        Some(match specifiers.alignas {
            Some(_) if !may_be_aligned => "'_Alignas' needs a member or a variable in memory",
            Some(align @ 1..) if align < types.align(ty) => "'_Alignas' cannot lower an alignment",
            _ if specifiers.is_thread_local && !is_variable => {
                "only a variable can be thread-local"
            }
            _ if specifiers.is_inline
                && !matches!(role, Role::Declaration | Role::Definition | Role::Parameter) =>
            {
                "only a function can be 'inline'"
            }
            _ if specifiers.is_constexpr
                && (!is_variable || storage == Storage::Extern || specifiers.is_thread_local) =>
            {
                "'constexpr' needs a variable that is neither 'extern' nor thread-local"
            }
            _ if specifiers.is_constexpr
                && types.innermost(ty).has(VOLATILE | RESTRICT | ATOMIC) =>
            {
                "a 'constexpr' object cannot be 'volatile', 'restrict' or '_Atomic'"
            }
            _ if is_function && in_block && storage == Storage::Static => {
                "a function that is declared in a block cannot be 'static'"
            }
            _ if storage == Storage::Extern && types.is_variably_modified(ty) => {
                "an 'extern' variable cannot have a variably modified type"
            }
            _ if attributes.weak && !attributes.weakref && storage == Storage::Static => {
                "a 'weak' symbol cannot be 'static'"
            }
            _ if attributes.section.is_some() && is_automatic => {
                "an automatic variable cannot have a 'section'"
            }
            _ => return None,
        })
    }
}

fn misused_declarator(declarator: &Declarator, role: Role) -> Option<&'static str> {
    let list = declarator.parameters.as_deref();
    let has_star = match role {
        Role::Parameter | Role::TypeName => false,
        Role::Definition => list.is_some_and(|list| list.has_star),
        _ => declarator.has_star,
    };
    if has_star {
        Some("'[*]' can be only in a prototype")
    } else if declarator.array_hints.is_some() && role != Role::Parameter {
        Some(MISPLACED_HINT)
    } else {
        (role != Role::Definition && list.is_some_and(|list| !list.identifiers.is_empty()))
            .then_some(UNTYPED_PARAMETERS)
    }
}
