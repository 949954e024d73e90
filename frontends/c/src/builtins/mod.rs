//! Builtin functions, and the library functions that are treated like them.

mod atomic;
mod classify;
mod expand;
mod generic;
mod lanes;
mod overflow;
mod shuffle;
mod table;
mod variadic;

pub use atomic::arithmetic_opcode;
pub use table::is_reserved;

use crate::ast::{Definition, ExprId, Linkage};
use crate::diagnostics::Result;
use crate::parse::{Arguments, Parser};
use crate::source::Loc;
use crate::types::{CONST, Signature, Type, TypeKind};
use passel_sdk::ir;
use passel_sdk::target::{self, CAbi};
use table::{Expansion, Function};

enum Builtin<'a> {
    /// With its name in the library, if it has one.
    Typed(&'a str, Function),
    Generic(generic::Generic),
    Atomic(atomic::Atomic),
    Lanes(lanes::Lanes),
    Target(&'a target::Builtin),
    /// The target has one called `NAME.TEXT` for each string literal that it takes.
    TargetFamily,
}

fn find<'a>(name: &'a str, abi: &'a CAbi) -> Option<Builtin<'a>> {
    if !name.starts_with("__") {
        return None;
    }
    let own = name.strip_prefix("__builtin_").and_then(|name| {
        let typed = || {
            table::intrinsic(name)
                .or_else(|| table::library(name))
                .map(|function| Builtin::Typed(name, function))
        };
        generic::find(name)
            .map(Builtin::Generic)
            .or_else(|| lanes::find(name).map(Builtin::Lanes))
            .or_else(typed)
    });
    let of_target = |builtin: &'a target::Builtin| match builtin.name.strip_prefix(name)? {
        "" => Some(Builtin::Target(builtin)),
        rest => rest.starts_with('.').then_some(Builtin::TargetFamily),
    };
    own.or_else(|| atomic::find(name).map(Builtin::Atomic))
        .or_else(|| abi.builtins.iter().find_map(of_target))
}

/// For `__has_builtin`.
pub fn exists(name: &str, abi: &CAbi) -> bool {
    find(name, abi).is_some() || is_library_function(name)
}

pub fn is_library_function(name: &str) -> bool {
    table::library(name).is_some()
}

/// What the standards promise about a library function, whatever its declaration says.
pub fn library_attributes(name: &str, assumes_builtin: bool) -> ir::Attributes {
    match name {
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" | "savectx" | "vfork" | "getcontext" => {
            ir::Attributes::RETURNS_TWICE
        }
        _ if !assumes_builtin => ir::Attributes::NONE,
        "memcmp" | "memchr" | "strlen" | "strcmp" | "strncmp" | "strchr" | "strrchr" => {
            ir::Attributes::PURE
        }
        "malloc" | "calloc" => ir::Attributes::MALLOC,
        _ => ir::Attributes::NORETURN.when(
            table::library(name).is_some_and(|function| function.expansion == Expansion::NoReturn),
        ),
    }
}

impl<'a> Parser<'a> {
    /// Parses the arguments of the builtin `name`. `None`, with nothing consumed, if there is no such builtin.
    pub fn builtin_call(&mut self, name: &'a str, loc: Loc) -> Result<Option<ExprId>> {
        let result = match find(name, self.unit.types.abi) {
            None => return Ok(None),
            Some(Builtin::Generic(generic)) => {
                self.with_lengths(|this| this.generic_builtin(generic, name, loc))?
            }
            Some(Builtin::Atomic(atomic)) => {
                let arguments = self.arguments()?;
                self.atomic_builtin(atomic, name, &arguments, loc)?
            }
            Some(Builtin::Typed(library_name, function)) => {
                let (arguments, signature) = (self.arguments()?, self.signature_of(function));
                self.require_arguments(
                    name,
                    &arguments,
                    signature.parameters.len(),
                    signature.is_variadic,
                    loc,
                )?;
                let convert = |(index, &argument)| {
                    self.argument(argument, signature.parameters.get(index).copied(), index + 1)
                };
                let arguments =
                    arguments.iter().enumerate().map(convert).collect::<Result<Arguments>>()?;
                self.expand(library_name, function, &arguments, loc)?
            }
            Some(Builtin::Lanes(lanes)) => self.lanes_builtin(lanes, name, loc)?,
            Some(Builtin::Target(builtin)) => self.target_function(builtin, loc),
            Some(Builtin::TargetFamily) => {
                let (text, abi) = (self.string_operand()?, self.unit.types.abi);
                let text = self.unit.strings[text].text();
                let member = format!("{name}.{text}");
                let Some(builtin) = abi.builtins.iter().find(|builtin| builtin.name == member)
                else {
                    return self.error(loc, format!("'{name}' does not know \"{text}\""));
                };
                let (callee, result) =
                    (self.target_function(builtin, loc), self.target_result(builtin));
                self.value(callee).map(|callee| self.plain_call(callee, &[], result, loc))?
            }
        };
        Ok(Some(result))
    }

    fn target_result(&mut self, builtin: &target::Builtin) -> Type {
        builtin.result.into_option().map_or(Type::VOID, |ty| self.type_for(ty))
    }

    fn target_function(&mut self, builtin: &'a target::Builtin, loc: Loc) -> ExprId {
        let parameters = builtin.parameters.iter().map(|&ty| self.type_for(ty)).collect();
        let signature = Signature::prototype(self.target_result(builtin), parameters);
        self.assumed_function(
            &builtin.name,
            signature,
            ir::Attributes::CONST.when(builtin.is_const),
            loc,
        )
    }

    fn require_arguments(
        &mut self,
        name: &str,
        arguments: &[ExprId],
        wanted: usize,
        allows_more: bool,
        loc: Loc,
    ) -> Result<()> {
        if arguments.len() == wanted || allows_more && arguments.len() > wanted {
            return Ok(());
        }
        self.error(
            loc,
            format!("'{name}' takes {wanted} arguments, but is given {}", arguments.len()),
        )
    }

    /// The C type, signed if it is an integer, that a target's builtin means by an IR type.
    fn type_for(&mut self, format: ir::Type) -> Type {
        let types = &mut self.unit.types;
        let scalars = [
            Type::CHAR,
            Type::SHORT,
            Type::INT,
            Type::LONG_LONG,
            Type::INT128,
            Type::FLOAT16,
            Type::FLOAT,
            Type::DOUBLE,
            Type::LONG_DOUBLE,
            Type::FLOAT128,
        ];
        let lane =
            scalars.into_iter().find(|&ty| types.ir(ty) == format.lane()).unwrap_or_else(|| {
                let anything = types.qualified(Type::VOID, CONST | crate::types::VOLATILE);
                types.pointer(anything)
            });
        if format.is_vector() { types.intern(TypeKind::Vector(lane, format.lanes())) } else { lane }
    }

    fn type_for_letter(&mut self, letter: u8, function: Function) -> Type {
        let types = &mut self.unit.types;
        let mut pointer = |target, qualifiers| {
            let target = types.qualified(target, qualifiers);
            types.pointer(target)
        };
        match letter {
            b'P' => pointer(Type::VOID, CONST),
            b's' => pointer(Type::CHAR, 0),
            b'S' => pointer(Type::CHAR, CONST),
            b'p' => Type::VOID_POINTER,
            b'v' => Type::VOID,
            b'b' => Type::BOOL,
            b'c' => Type::UCHAR,
            b'h' => Type::USHORT,
            b'i' => Type::INT,
            b'u' => Type::UINT,
            b'l' => Type::LONG,
            b'L' => Type::ULONG,
            b'q' => Type::LONG_LONG,
            b'Q' => Type::ULONG_LONG,
            b'j' => types.int64_t,
            b'J' => types.unsigned(types.int64_t),
            b'z' => types.size_t,
            b'f' => Type::FLOAT,
            b'd' => Type::DOUBLE,
            b'e' => Type::LONG_DOUBLE,
            b'g' => Type::FLOAT128,
            b'a' if types.is_array(self.va_list) => types.pointer(types.innermost(self.va_list)),
            b'a' => self.va_list,
            _ => {
                let real = self.type_for_letter(function.suffix_type, function);
                if letter == b'C' { self.unit.types.intern(TypeKind::Complex(real)) } else { real }
            }
        }
    }

    fn signature_of(&mut self, function: Function) -> Signature {
        let letters = function.prototype.trim_end_matches('.').as_bytes();
        let result = self.type_for_letter(letters[0], function);
        let parameters =
            letters[1..].iter().map(|&letter| self.type_for_letter(letter, function)).collect();
        Signature {
            is_variadic: function.prototype.ends_with('.'),
            ..Signature::prototype(result, parameters)
        }
    }

    pub fn library_signature(&mut self, name: &str) -> Option<Signature> {
        table::library(name)
            .filter(|_| self.dialect.assumes_builtin(name))
            .map(|function| self.signature_of(function))
    }

    /// A call of the library that can be done without calling, unless the command line forbids it.
    pub fn expand_library_call(
        &mut self,
        callee: ExprId,
        arguments: &[ExprId],
        result: Type,
        loc: Loc,
    ) -> Result<Option<ExprId>> {
        let Some(id) = self.unit.direct_callee(callee) else { return Ok(None) };
        let global = &self.unit.globals[id];
        let is_being_defined = self.function.current.is_some_and(|(current, _)| current == id);
        if global.linkage != Linkage::External
            || !matches!(global.definition, Definition::None)
            || is_being_defined
        {
            return Ok(None);
        }
        let function = table::library(&global.name).filter(|function| {
            !matches!(function.expansion, Expansion::Call | Expansion::NoReturn)
        });
        let Some(function) = function.filter(|_| self.dialect.assumes_builtin(&global.name)) else {
            return Ok(None);
        };
        let Some((&name, _)) = self.linked.get_key_value(global.name.as_str()) else {
            return Ok(None);
        };
        let signature = self.signature_of(function);
        let types = &self.unit.types;
        let is_like = |a: Type, b: Type| {
            types.ir(a) == types.ir(b)
                && (!types.is_aggregate(a) && !types.is_aggregate(b) || types.compatible(a, b))
        };
        let arguments_fit = arguments.len() == signature.parameters.len()
            && arguments
                .iter()
                .zip(&signature.parameters)
                .all(|(&argument, &parameter)| is_like(self.ty(argument), parameter));
        if !arguments_fit || !is_like(result, signature.result) {
            return Ok(None);
        }
        let expanded = self.expand(name, function, arguments, loc)?;
        Ok(Some(self.convert(expanded, result)))
    }

    fn call_library(
        &mut self,
        name: &'a str,
        function: Function,
        arguments: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        let signature = self.signature_of(function);
        let result = signature.result;
        let callee = self.assumed_function(name, signature, library_attributes(name, true), loc);
        self.value(callee).map(|callee| self.plain_call(callee, arguments, result, loc))
    }
}
