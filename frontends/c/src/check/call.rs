//! Function calls, and functions that are called without having been declared.

use super::convert::Context;
use super::scope::Meaning;
use crate::ast::{ExprId, ExprKind, Global, Linkage, List};
use crate::diagnostics::{Result, Warning};
use crate::dialect::Standard;
use crate::names::Name;
use crate::parse::{Arguments, Parser};
use crate::source::Loc;
use crate::types::{Signature, Type, TypeKind};
use passel_sdk::ir;

impl<'a> Parser<'a> {
    /// `callee` may be a place.
    pub fn call(&mut self, callee: ExprId, arguments: &[ExprId], loc: Loc) -> Result<ExprId> {
        let callee = self.value(callee)?;
        let types = &self.unit.types;
        let Some(TypeKind::Function(id)) =
            types.pointee(self.ty(callee)).map(|target| types.kind(target))
        else {
            return self
                .error(loc, format!("{} is not a function", self.describe(self.ty(callee))));
        };
        let Signature { result, is_variadic, has_prototype, ref parameters, .. } =
            types.signatures[id];
        let fixed = parameters.len();
        if arguments.len() < fixed || arguments.len() > fixed && has_prototype && !is_variadic {
            let at_least = if is_variadic { "at least " } else { "" };
            return self.error(
                loc,
                format!(
                    "the function takes {at_least}{fixed} arguments, but is given {}",
                    arguments.len()
                ),
            );
        }
        if !types.is_void(result) {
            self.require_complete(result, loc)?;
        }
        let mut converted = Arguments::new();
        for (index, &argument) in arguments.iter().enumerate() {
            let parameter = self.unit.types.signatures[id].parameters.get(index).copied();
            converted.push(self.argument(argument, parameter, index + 1)?);
        }
        if let Some(simpler) = self.expand_library_call(callee, &converted, result, loc)? {
            return Ok(simpler);
        }
        Ok(self.plain_call(callee, &converted, result, loc))
    }

    pub fn plain_call(
        &mut self,
        callee: ExprId,
        arguments: &[ExprId],
        result: Type,
        loc: Loc,
    ) -> ExprId {
        let list = List::append(&mut self.unit.expr_lists, arguments);
        self.add(ExprKind::Call(callee, list), result, loc)
    }

    pub fn argument(
        &mut self,
        value: ExprId,
        parameter: Option<Type>,
        number: usize,
    ) -> Result<ExprId> {
        let types = &self.unit.types;
        let Some(parameter) = parameter else {
            let promoted = types.argument_promoted(self.promoted_type(value));
            return self
                .require_complete(promoted, self.loc(value))
                .map(|()| self.convert(value, promoted));
        };
        let from = self.ty(value);
        let accepts = |ty: Type| match (types.pointee(from), types.pointee(ty)) {
            (Some(source), Some(target)) => self.pointer_mismatch(source, target).is_none(),
            (None, Some(_)) => self.is_null_pointer(value),
            _ => types.compatible_unqualified(from, ty),
        };
        let choices = types
            .record(parameter)
            .filter(|record| record.is_transparent)
            .map_or(&[][..], |record| &record.members);
        match choices.iter().find(|member| accepts(member.ty)) {
            Some(&member) => Ok(self.union_holding(parameter, member, value)),
            None => self.assigned(value, parameter, Context::Argument(number)),
        }
    }

    /// The external function `name`, seen with this signature whatever the program says of it.
    pub fn assumed_function(
        &mut self,
        name: &'a str,
        signature: Signature,
        attributes: ir::Attributes,
        loc: Loc,
    ) -> ExprId {
        let ty = self.unit.types.function(signature);
        let id = *self.linked.entry(name).or_insert_with(|| {
            let mut global =
                Global { is_implicit: true, ..Global::new(name, ty, loc, Linkage::External) };
            global.attributes.symbol = attributes;
            self.unit.globals.push(global)
        });
        self.add(ExprKind::Global(id), ty, loc)
    }

    /// As in old C, a call declares its function: as the library has it, or else to return `int`.
    pub fn implicit_function(&mut self, name: Name, loc: Loc) -> ExprId {
        let text = self.text(name);
        let message = format!("implicit declaration of function '{text}'");
        if text.starts_with("__builtin_") {
            self.report(loc, format!("'{text}' is not supported"));
        } else if self.dialect.standard >= Standard::C23 {
            self.report(loc, message);
        } else if self.dialect.standard >= Standard::C99 {
            self.warn(Warning::ImplicitFunction, loc, message);
        }
        if !self.linked.contains_key(text) {
            let unknown =
                Signature { has_prototype: false, ..Signature::prototype(Type::INT, Vec::new()) };
            let signature = self.library_signature(text).unwrap_or(unknown);
            self.assumed_function(text, signature, ir::Attributes::NONE, loc);
        }
        let id = self.linked[text];
        self.scopes.declare(name, Meaning::Global(id));
        self.global(id, loc)
    }
}
