//! Declarators, parameter lists and type names.

use super::Parser;
use super::constraints::{MISPLACED_HINT, Role, UNTYPED_PARAMETERS};
use super::specifiers::{self, Specifiers, Storage};
use crate::ast::{ExprId, ExprKind, LocalId};
use crate::attributes::Attributes;
use crate::check::scope::{Meaning, SavedScope};
use crate::diagnostics::Result;
use crate::dialect::Standard;
use crate::limits;
use crate::names::Name;
use crate::source::Loc;
use crate::token::{Keyword, Kind, Token};
use crate::types::{ATOMIC, CONST, Length, Qualifiers, Signature, Type, TypeKind};
use passel_sdk::ir::Interface;
use smallvec::SmallVec;

pub struct Declarator {
    /// `EMPTY` in an abstract declarator.
    pub name: Name,
    pub loc: Loc,
    pub ty: Type,
    /// Its own and its specifiers'.
    pub attributes: Attributes,
    /// Of the function that it declares, if it declares one with a list of its own.
    pub parameters: Option<Box<Parameters>>,
    /// If its outermost brackets hold `static` or qualifiers, those of the pointer that a parameter becomes.
    pub array_hints: Option<Qualifiers>,
    /// Some bound is `[*]`.
    pub has_star: bool,
}

#[derive(Default)]
pub struct Parameters {
    pub locals: Vec<LocalId>,
    /// The names in an old-style list.
    pub identifiers: Vec<Token>,
    is_variadic: bool,
    has_prototype: bool,
    /// Some parameter has a bound of `[*]`.
    pub has_star: bool,
    interface: Interface,
    pub scope: SavedScope,
    pub lengths: Vec<ExprId>,
}

enum Derivation {
    Pointer(Qualifiers),
    Array(Bound, Option<Qualifiers>),
    Function(Box<Parameters>),
}

enum Bound {
    None,
    Star,
    Given(ExprId),
}

/// From the name outward.
type Derivations = SmallVec<[Derivation; 4]>;

impl Parser<'_> {
    /// type-name = specifiers abstract-declarator
    pub fn type_name(&mut self) -> Result<Type> {
        self.nested(|this| {
            if !this.starts_type(this.token) {
                return Err(this.unexpected("a type"));
            }
            let specifiers = this.specifiers()?;
            let declarator = this.declarator(&specifiers)?;
            if declarator.name != Name::EMPTY
                || specifiers.storage != Storage::None
                || specifiers.is_inferred
            {
                return this.error(declarator.loc, "a type name cannot declare anything");
            }
            this.check_declaration(&specifiers, &declarator, Role::TypeName);
            Ok(this.with_typedef_attributes(declarator.ty, &declarator.attributes))
        })
    }

    pub(super) fn with_typedef_attributes(&mut self, ty: Type, attributes: &Attributes) -> Type {
        if attributes.align == 0 && !attributes.may_alias {
            return ty;
        }
        self.unit.types.with_attributes(ty, attributes.align, attributes.may_alias)
    }

    /// A declarator that may be abstract.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator> {
        let (ty, attributes) = (specifiers.ty, specifiers.attributes);
        let mut declarator = Declarator {
            name: Name::EMPTY,
            loc: self.token.loc,
            ty,
            attributes,
            parameters: None,
            array_hints: None,
            has_star: false,
        };
        let mut derivations = Derivations::new();
        self.derivations(&mut declarator, &mut derivations)?;
        for derivation in derivations.into_iter().rev() {
            let (inner, loc) = (declarator.ty, declarator.loc);
            if declarator.parameters.take().is_some_and(|list| !list.identifiers.is_empty()) {
                self.report(loc, UNTYPED_PARAMETERS);
            }
            if declarator.array_hints.take().is_some() {
                self.report(loc, MISPLACED_HINT);
            }
            declarator.ty = match derivation {
                Derivation::Pointer(qualifiers) => {
                    let pointer = self.unit.types.pointer(inner);
                    self.qualify(pointer, qualifiers, loc)?
                }
                Derivation::Array(bound, hints) => {
                    declarator.array_hints = hints;
                    declarator.has_star |= matches!(bound, Bound::Star);
                    self.array_type(inner, bound, loc)?
                }
                Derivation::Function(parameters) => {
                    self.function_type(inner, declarator.parameters.insert(parameters), loc)?
                }
            };
        }
        if specifiers.is_constexpr {
            declarator.ty = self.unit.types.qualified(declarator.ty, CONST);
        }
        self.trailing_attributes(&mut declarator)?;
        Ok(declarator)
    }

    pub(super) fn trailing_attributes(&mut self, declarator: &mut Declarator) -> Result<()> {
        self.attributes(&mut declarator.attributes)?;
        if declarator.attributes.interface != Interface::NONE {
            return self.error(
                declarator.loc,
                "a streaming or ZA attribute must follow a function's parameters",
            );
        }
        if declarator.attributes.is_big_endian.is_some() {
            return self.error(
                declarator.loc,
                "'scalar_storage_order' is supported only where a record is defined",
            );
        }
        declarator.ty = self.reshaped(declarator.ty, &mut declarator.attributes)?;
        Ok(())
    }

    /// declarator = ("*" qualifiers)* (name | "(" declarator ")")? ("[" bound "]" | "(" parameters ")")*
    fn derivations(&mut self, declarator: &mut Declarator, out: &mut Derivations) -> Result<()> {
        let mut pointers = SmallVec::<[Qualifiers; 4]>::new();
        self.attributes(&mut declarator.attributes)?;
        while self.eat(Kind::Star) {
            pointers.push(self.qualifier_list(&mut declarator.attributes)?);
        }
        if self.at(Kind::Identifier) {
            let name = self.advance();
            (declarator.name, declarator.loc) = (name.name, name.loc);
        } else if self.at(Kind::LeftParen) && !self.at_parameter_list() {
            self.parenthesized(|this| this.nested(|this| this.derivations(declarator, out)))?;
        }
        loop {
            match self.token.kind {
                _ if self.at_attribute() => self.attributes(&mut declarator.attributes)?,
                Kind::LeftBracket => out.push(self.array_suffix()?),
                Kind::LeftParen => {
                    let mut list = self.parenthesized(|this| this.nested(Self::parameters))?;
                    self.attributes(&mut declarator.attributes)?;
                    list.interface = std::mem::take(&mut declarator.attributes.interface);
                    out.push(Derivation::Function(list));
                }
                _ => break,
            }
        }
        out.extend(pointers.into_iter().rev().map(Derivation::Pointer));
        if out.len() > limits::NESTING as usize { Err(self.too_deep()) } else { Ok(()) }
    }

    /// Whether the `(` where a name could be starts parameters rather than an inner declarator.
    fn at_parameter_list(&mut self) -> bool {
        let start = self.position;
        self.advance();
        self.skip_attributes();
        let first = self.token;
        self.seek(start);
        matches!(first.kind, Kind::RightParen | Kind::Ellipsis) || self.starts_specifiers(first)
    }

    fn qualifier_list(&mut self, attributes: &mut Attributes) -> Result<Qualifiers> {
        let mut qualifiers = 0;
        loop {
            self.attributes(attributes)?;
            let Kind::Keyword(keyword) = self.token.kind else { return Ok(qualifiers) };
            let Some(qualifier) = specifiers::qualifier(keyword) else { return Ok(qualifiers) };
            qualifiers |= qualifier;
            self.advance();
        }
    }

    fn array_suffix(&mut self) -> Result<Derivation> {
        self.advance();
        let mut is_static = self.eat_keyword(Keyword::Static);
        let qualifiers = self.qualifier_list(&mut Attributes::default())?;
        is_static |= self.eat_keyword(Keyword::Static);
        let bound = match (self.token.kind, self.peek(1).kind) {
            _ if is_static => Bound::Given(self.assignment_value()?),
            (Kind::RightBracket, _) => Bound::None,
            (Kind::Star, Kind::RightBracket) => {
                self.advance();
                Bound::Star
            }
            _ => Bound::Given(self.assignment_value()?),
        };
        self.expect(Kind::RightBracket)?;
        Ok(Derivation::Array(bound, (is_static || qualifiers != 0).then_some(qualifiers)))
    }

    fn array_type(&mut self, element: Type, bound: Bound, loc: Loc) -> Result<Type> {
        if !self.unit.types.is_complete(element) || self.unit.types.is_scalable(element) {
            return self.error(
                loc,
                format!(
                    "an array cannot have elements of the incomplete type {}",
                    self.describe(element)
                ),
            );
        }
        if !self.unit.types.size(element).is_multiple_of(self.unit.types.align(element).into()) {
            return self.error(loc, "an array's elements cannot be aligned beyond their size");
        }
        let size_t = self.unit.types.size_t;
        let length = match bound {
            Bound::None => Length::Unknown,
            Bound::Star => Length::Variable(self.new_local(size_t)),
            Bound::Given(length) if !self.unit.types.is_integer(self.ty(length)) => {
                return self.error(self.loc(length), "an array's length must be an integer");
            }
            Bound::Given(length) => match self.try_integer(length) {
                Some(..0) => {
                    return self.error(self.loc(length), "an array's length cannot be negative");
                }
                Some(count) => Length::Fixed(count.try_into().unwrap_or(u64::MAX)),
                None if self.scopes.is_file_scope() => {
                    return self.error(
                        self.loc(length),
                        "at file scope, an array's length must be constant",
                    );
                }
                None => {
                    let local = self.new_local(size_t);
                    let (variable, length) = (self.local(local, loc), self.convert(length, size_t));
                    let assignment = self.add(ExprKind::Assign(variable, length), size_t, loc);
                    self.pending_lengths.push(assignment);
                    Length::Variable(local)
                }
            },
        };
        let ty = self.unit.types.intern(TypeKind::Array(element, length));
        if self.unit.types.size(ty) > self.unit.types.largest_object() {
            return self.error(loc, "this array is too large");
        }
        Ok(ty)
    }

    fn function_type(&mut self, result: Type, list: &Parameters, loc: Loc) -> Result<Type> {
        if self.unit.types.is_array(result) || self.unit.types.is_function(result) {
            return self.error(loc, format!("a function cannot return {}", self.describe(result)));
        }
        if list.interface.contains(Interface::STREAMING | Interface::STREAMING_COMPATIBLE) {
            return self.error(loc, "a function cannot be both streaming and streaming-compatible");
        }
        let parameters = list
            .locals
            .iter()
            .map(|&local| self.unit.locals[local].ty.without(!ATOMIC & 15))
            .collect();
        let signature = Signature {
            result: result.unqualified(),
            parameters,
            is_variadic: list.is_variadic,
            has_prototype: list.has_prototype,
            interface: list.interface,
        };
        Ok(self.unit.types.function(signature))
    }

    /// parameters = identifier,* | (specifiers declarator),* "..."?
    fn parameters(&mut self) -> Result<Box<Parameters>> {
        let mut list = Box::<Parameters>::default();
        if self.at(Kind::RightParen) {
            list.has_prototype = self.dialect.standard >= Standard::C23;
            return Ok(list);
        }
        if self.at(Kind::Identifier)
            && !self.starts_type(self.token)
            && matches!(self.peek(1).kind, Kind::Comma | Kind::RightParen)
        {
            list.identifiers.push(self.advance());
            while self.eat(Kind::Comma) {
                list.identifiers.push(self.expect(Kind::Identifier)?);
            }
            return Ok(list);
        }
        list.has_prototype = true;
        let outer_lengths = self.pending_lengths.len();
        self.scopes.enter();
        loop {
            list.is_variadic = self.eat(Kind::Ellipsis);
            if list.is_variadic {
                break;
            }
            let start = self.position;
            let specifiers = self.specifiers()?;
            if self.position == start {
                return Err(self.unexpected("a parameter's type"));
            }
            let declarator = self.declarator(&specifiers)?;
            let is_sole_void = self.unit.types.is_void(declarator.ty)
                && declarator.name == Name::EMPTY
                && list.locals.is_empty();
            if is_sole_void && self.at(Kind::RightParen) {
                if declarator.ty.qualifiers() != 0 || specifiers.storage != Storage::None {
                    self.report(specifiers.loc, "the 'void' of an empty list must stand alone");
                }
                break;
            }
            list.has_star |= declarator.has_star;
            list.locals.push(self.declare_parameter(&specifiers, &declarator)?);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        list.scope = self.scopes.leave_and_save();
        list.lengths = self.pending_lengths.split_off(outer_lengths);
        Ok(list)
    }

    pub(super) fn declare_parameter(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Result<LocalId> {
        if !matches!(specifiers.storage, Storage::None | Storage::Register)
            || specifiers.is_inferred
        {
            return self
                .error(specifiers.loc, "the only storage class for a parameter is 'register'");
        }
        self.warn_if_implicit(specifiers);
        self.check_declaration(specifiers, declarator, Role::Parameter);
        let types = &mut self.unit.types;
        let ty = match types.kind(declarator.ty) {
            TypeKind::Array(element, _) => types.pointer(element),
            TypeKind::Function(_) => types.pointer(declarator.ty),
            TypeKind::Void => {
                return self
                    .error(declarator.loc, "'void' must be the only parameter, and have no name");
            }
            _ => declarator.ty,
        };
        let ty = types.qualified(ty, declarator.array_hints.unwrap_or(0));
        let local = self.new_local(ty);
        self.unit.locals[local].is_register = specifiers.storage == Storage::Register;
        if declarator.name != Name::EMPTY {
            self.declare_unique(declarator.name, Meaning::Local(local), declarator.loc);
        }
        Ok(local)
    }
}
