//! Declaration specifiers: storage classes, qualifiers and the base type.

use super::Parser;
use crate::attributes::Attributes;
use crate::check::scope::Meaning;
use crate::diagnostics::{Result, Warning};
use crate::dialect::Standard;
use crate::source::Loc;
use crate::token::{Keyword, Kind, Token};
use crate::types::{ATOMIC, CONST, Qualifiers, RESTRICT, Type, TypeKind, VOLATILE};
use passel_sdk::ir;

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    None,
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

#[derive(Clone, Copy)]
pub struct Specifiers {
    pub ty: Type,
    pub storage: Storage,
    pub is_thread_local: bool,
    pub is_inline: bool,
    pub is_constexpr: bool,
    /// `__auto_type`, or C23's `auto`: `ty` holds only the qualifiers.
    pub is_inferred: bool,
    /// No type was written, so it is `int`.
    pub is_implicit: bool,
    /// The strictest `_Alignas`, which `attributes` includes.
    pub alignas: Option<u32>,
    pub attributes: Attributes,
    pub loc: Loc,
}

/// The type specifiers seen so far.
#[derive(Default)]
struct Words {
    base: Option<Type>,
    /// `base` came from a keyword, so `long` or `unsigned` may modify it.
    is_keyword: bool,
    /// Of a `_BitInt`.
    width: Option<i128>,
    shorts: u8,
    longs: u8,
    is_signed: Option<bool>,
    is_complex: bool,
    conflict: bool,
}

impl Words {
    fn is_empty(&self) -> bool {
        self.base.is_none()
            && self.shorts == 0
            && self.longs == 0
            && self.is_signed.is_none()
            && !self.is_complex
    }

    fn set_base(&mut self, ty: Type, is_keyword: bool) {
        self.conflict |= self.base.replace(ty).is_some();
        self.is_keyword = is_keyword;
    }
}

pub fn qualifier(keyword: Keyword) -> Option<Qualifiers> {
    match keyword {
        Keyword::Const => Some(CONST),
        Keyword::Volatile => Some(VOLATILE),
        Keyword::Restrict => Some(RESTRICT),
        Keyword::Atomic => Some(ATOMIC),
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn starts_type(&self, token: Token) -> bool {
        use Keyword::*;
        match token.kind {
            Kind::Identifier => matches!(self.scopes.find(token.name), Some(Meaning::Typedef(_))),
            Kind::Keyword(keyword) => matches!(
                keyword,
                Void | Bool
                    | Char
                    | Short
                    | Int
                    | Long
                    | Float
                    | Double
                    | Signed
                    | Unsigned
                    | Complex
                    | Int128
                    | Float16
                    | Float128
                    | BitInt
                    | Struct
                    | Union
                    | Enum
                    | Typeof
                    | TypeofUnqual
                    | AutoType
                    | Const
                    | Volatile
                    | Restrict
                    | Atomic
                    | Alignas
                    | Attribute
            ),
            _ => false,
        }
    }

    pub(super) fn starts_specifiers(&self, token: Token) -> bool {
        use Keyword::*;
        self.starts_type(token)
            || matches!(
                token.kind,
                Kind::Keyword(
                    Typedef
                        | Extern
                        | Static
                        | Auto
                        | Register
                        | ThreadLocal
                        | Inline
                        | Noreturn
                        | Constexpr
                )
            )
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let loc = self.token.loc;
        let mut specifiers = Specifiers {
            ty: Type::INT,
            storage: Storage::None,
            is_thread_local: false,
            is_inline: false,
            is_constexpr: false,
            is_inferred: false,
            is_implicit: false,
            alignas: None,
            attributes: Attributes::default(),
            loc,
        };
        let (mut words, mut qualifiers) = (Words::default(), 0);
        loop {
            match self.token.kind {
                _ if self.at_attribute() => self.attributes(&mut specifiers.attributes)?,
                Kind::Identifier if words.is_empty() && !specifiers.is_inferred => {
                    let Some(Meaning::Typedef(ty)) = self.scopes.find(self.token.name) else {
                        break;
                    };
                    words.set_base(ty, false);
                    self.advance();
                }
                Kind::Keyword(keyword) => {
                    if let Some(ty) = self.compound_type_specifier(keyword)? {
                        words.set_base(ty, false);
                    } else if keyword == Keyword::BitInt {
                        self.advance();
                        words.set_base(Type::INT, true);
                        words.width = Some(self.parenthesized(Self::constant_expression)?);
                    } else if keyword == Keyword::Alignas {
                        self.advance();
                        let align = self.parenthesized(Self::alignas_operand)?;
                        specifiers.alignas = specifiers.alignas.max(Some(align));
                        specifiers.attributes.align = specifiers.attributes.align.max(align);
                    } else if let Some(qualifier) = qualifier(keyword) {
                        qualifiers |= qualifier;
                        self.advance();
                    } else if self.type_word(keyword, &mut words)?
                        || self.storage_word(keyword, &mut specifiers)?
                    {
                        self.advance();
                    } else {
                        break;
                    }
                }
                _ => break,
            }
        }
        if words.is_empty() {
            specifiers.is_inferred |=
                specifiers.storage == Storage::Auto && self.dialect.standard >= Standard::C23;
            specifiers.is_implicit = !specifiers.is_inferred;
            if specifiers.is_implicit
                && self.at(Kind::Identifier)
                && matches!(self.peek(1).kind, Kind::Identifier | Kind::Star)
            {
                self.report(
                    self.token.loc,
                    format!("unknown type name {}", self.token.describe(self.names)),
                );
                self.advance();
                specifiers.is_implicit = false;
            }
        }
        let Some(ty) = self.combine(&words) else {
            return self.error(loc, "invalid combination of type specifiers");
        };
        let ty = match words.width {
            Some(width) => self
                .bit_int_type(width, ty == Type::INT)
                .or_else(|reason| self.error(loc, reason))?,
            None => ty,
        };
        let ty = self.reshaped(ty, &mut specifiers.attributes)?;
        specifiers.ty = self.qualify(ty, qualifiers, loc)?;
        Ok(specifiers)
    }

    pub(super) fn warn_if_implicit(&mut self, specifiers: &Specifiers) {
        if specifiers.is_implicit && self.dialect.standard >= Standard::C99 {
            self.warn(Warning::ImplicitInt, specifiers.loc, "no type is given, so it is 'int'");
        }
    }

    pub(super) fn qualify(&mut self, ty: Type, qualifiers: Qualifiers, loc: Loc) -> Result<Type> {
        let types = &self.unit.types;
        if qualifiers & RESTRICT != 0
            && types.pointee(types.innermost(ty)).is_none_or(|target| types.is_function(target))
        {
            return self.error(loc, "only a pointer to an object can be 'restrict'");
        }
        if qualifiers & ATOMIC != 0 && (types.is_array(ty) || types.is_function(ty)) {
            return self.error(loc, format!("{} cannot be '_Atomic'", self.describe(ty)));
        }
        Ok(self.unit.types.qualified(ty, qualifiers))
    }

    /// The type specifiers that are longer than one token.
    fn compound_type_specifier(&mut self, keyword: Keyword) -> Result<Option<Type>> {
        let loc = self.token.loc;
        let ty = match keyword {
            Keyword::Struct | Keyword::Union => self.nested(Self::record_specifier)?,
            Keyword::Enum => self.nested(Self::enum_specifier)?,
            Keyword::Typeof | Keyword::TypeofUnqual => {
                self.advance();
                let ty = self.parenthesized(Self::typeof_operand)?;
                if keyword == Keyword::Typeof { ty } else { self.without_qualifiers(ty) }
            }
            Keyword::Atomic if self.peek(1).kind == Kind::LeftParen => {
                self.advance();
                let ty = self.parenthesized(Self::type_name)?;
                if ty.qualifiers() != 0 {
                    self.report(loc, "'_Atomic(...)' needs a type without qualifiers");
                }
                self.qualify(ty, ATOMIC, loc)?
            }
            _ => return Ok(None),
        };
        Ok(Some(ty))
    }

    fn without_qualifiers(&mut self, ty: Type) -> Type {
        let TypeKind::Array(element, length) = self.unit.types.kind(ty) else {
            return ty.unqualified();
        };
        let element = self.without_qualifiers(element);
        self.unit.types.intern(TypeKind::Array(element, length))
    }

    fn typeof_operand(&mut self) -> Result<Type> {
        if self.starts_type(self.token) {
            return self.type_name();
        }
        let operand = self.expression()?;
        if self.bit_field(operand).is_some_and(|field| !field.is_big_endian) {
            self.report(self.loc(operand), "'typeof' cannot be applied to a bit-field");
        }
        if self.unit.types.is_variably_modified(self.ty(operand)) {
            self.pending_lengths.push(operand);
        }
        Ok(self.ty(operand))
    }

    fn alignas_operand(&mut self) -> Result<u32> {
        if self.starts_type(self.token) {
            let (loc, ty) = (self.token.loc, self.type_name()?);
            self.require_sized(ty, loc).map(|()| self.unit.types.align(ty))
        } else {
            self.alignment()
        }
    }

    fn type_word(&mut self, keyword: Keyword, words: &mut Words) -> Result<bool> {
        let abi = self.unit.types.abi;
        match keyword {
            Keyword::Void => words.set_base(Type::VOID, true),
            Keyword::Bool => words.set_base(Type::BOOL, true),
            Keyword::Char => words.set_base(Type::CHAR, true),
            Keyword::Int => words.set_base(Type::INT, true),
            Keyword::Float => words.set_base(Type::FLOAT, true),
            Keyword::Double => words.set_base(Type::DOUBLE, true),
            Keyword::Int128 if abi.has_int128 => words.set_base(Type::INT128, true),
            Keyword::Float16 if abi.has_float16 => words.set_base(Type::FLOAT16, true),
            Keyword::Float128 if abi.has_float128 => words.set_base(Type::FLOAT128, true),
            Keyword::Int128 | Keyword::Float16 | Keyword::Float128 => {
                return self.error(
                    self.token.loc,
                    format!("{} is not supported on this target", self.token.describe(self.names)),
                );
            }
            Keyword::Short => words.shorts = words.shorts.saturating_add(1),
            Keyword::Long => words.longs = words.longs.saturating_add(1),
            Keyword::Signed | Keyword::Unsigned => {
                words.conflict |= words.is_signed.replace(keyword == Keyword::Signed).is_some()
            }
            Keyword::Complex => words.is_complex = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn storage_word(&mut self, keyword: Keyword, specifiers: &mut Specifiers) -> Result<bool> {
        let storage = match keyword {
            Keyword::Typedef => Storage::Typedef,
            Keyword::Extern => Storage::Extern,
            Keyword::Static => Storage::Static,
            Keyword::Auto => Storage::Auto,
            Keyword::Register => Storage::Register,
            _ => {
                match keyword {
                    Keyword::ThreadLocal => specifiers.is_thread_local = true,
                    Keyword::Inline => specifiers.is_inline = true,
                    Keyword::Constexpr => specifiers.is_constexpr = true,
                    Keyword::AutoType => specifiers.is_inferred = true,
                    Keyword::Noreturn => specifiers.attributes.symbol |= ir::Attributes::NORETURN,
                    Keyword::Extension => {}
                    _ => return Ok(false),
                }
                return Ok(true);
            }
        };
        match (specifiers.storage, storage) {
            (Storage::None, _) => specifiers.storage = storage,
            (Storage::Auto, other) | (other, Storage::Auto)
                if self.dialect.standard >= Standard::C23 =>
            {
                (specifiers.storage, specifiers.is_inferred) = (other, true);
            }
            _ => {
                return self.error(self.token.loc, "a declaration can have only one storage class");
            }
        }
        Ok(true)
    }

    fn combine(&mut self, words: &Words) -> Option<Type> {
        let is_modified = words.shorts > 0 || words.longs > 0 || words.is_signed.is_some();
        let is_resized = words.shorts > 0 || words.longs > 0 || words.is_complex;
        if words.conflict
            || words.width.is_some() && is_resized
            || is_modified && words.base.is_some() && !words.is_keyword
        {
            return None;
        }
        let default = if words.is_complex && !is_modified { Type::DOUBLE } else { Type::INT };
        let sized = match (words.base.unwrap_or(default), words.shorts, words.longs) {
            (ty, 0, 0) => ty,
            (Type::INT, 1, 0) => Type::SHORT,
            (Type::INT, 0, 1) => Type::LONG,
            (Type::INT, 0, 2) => Type::LONG_LONG,
            (Type::DOUBLE, 0, 1) => Type::LONG_DOUBLE,
            _ => return None,
        };
        let types = &mut self.unit.types;
        let real = match words.is_signed {
            None => sized,
            Some(_) if !types.is_integer(sized) || sized == Type::BOOL => return None,
            Some(true) if sized == Type::CHAR => Type::SCHAR,
            Some(true) => sized,
            Some(false) => types.unsigned(sized),
        };
        if words.is_complex {
            types
                .real(real)
                .filter(|&part| !types.is_bit_int(part))
                .map(|part| types.intern(TypeKind::Complex(part)))
        } else {
            Some(real)
        }
    }
}
