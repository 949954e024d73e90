//! `struct`, `union` and `enum` specifiers.

use super::Parser;
use super::constraints::Role;
use super::specifiers::Storage;
use crate::attributes::Attributes;
use crate::check::scope::Meaning;
use crate::diagnostics::Result;
use crate::names::Name;
use crate::source::Loc;
use crate::token::{Keyword, Kind, Token};
use crate::types::{ATOMIC, Enum, Field, Length, Record, RecordId, Type, TypeKind};

impl Parser<'_> {
    /// Parses the keyword, attributes and tag, and finds or declares the type that they name.
    fn tagged_type(&mut self, attributes: &mut Attributes) -> Result<(Type, Loc)> {
        let keyword = self.advance();
        self.attributes(attributes)?;
        if !self.at(Kind::Identifier) && !self.at(Kind::LeftBrace) && !self.at(Kind::Colon) {
            return Err(self.unexpected("a tag or '{'"));
        }
        let tag = self.at(Kind::Identifier).then(|| self.advance());
        let (is_enum, is_union) = (
            keyword.kind == Kind::Keyword(Keyword::Enum),
            keyword.kind == Kind::Keyword(Keyword::Union),
        );
        let declares = matches!(self.token.kind, Kind::LeftBrace | Kind::Semicolon)
            || is_enum && self.at_underlying_type();
        let loc = tag.unwrap_or(keyword).loc;
        let tag = tag.map(|tag| tag.name);
        let types = &mut self.unit.types;
        if let Some(ty) = tag.and_then(|tag| self.scopes.find_tag(tag, declares)) {
            if types.record(ty).map(|record| record.is_union) != (!is_enum).then_some(is_union) {
                return self.error(loc, format!("this tag was declared as {}", self.describe(ty)));
            }
            return Ok((ty, loc));
        }
        let kind = match is_enum {
            true => {
                TypeKind::Enum(types.enums.push(Enum { tag, underlying: None, is_defined: false }))
            }
            false => {
                TypeKind::Record(types.records.push(Record { tag, is_union, ..Record::default() }))
            }
        };
        let ty = types.intern(kind);
        if let Some(tag) = tag {
            self.scopes.declare_tag(tag, ty);
        }
        Ok((ty, loc))
    }

    /// ("struct" | "union") attributes tag? ("{" member-declaration* "}" attributes)?
    pub(super) fn record_specifier(&mut self) -> Result<Type> {
        let mut attributes = Attributes::default();
        let (ty, loc) = self.tagged_type(&mut attributes)?;
        let (TypeKind::Record(id), Kind::LeftBrace) = (self.unit.types.kind(ty), self.token.kind)
        else {
            return Ok(ty);
        };
        if std::mem::replace(&mut self.unit.types.records[id].is_defined, true) {
            return self.error(loc, format!("redefinition of {}", self.describe(ty)));
        }
        self.advance();
        let mut fields = Vec::new();
        loop {
            self.obey_pragmas();
            if self.eat(Kind::RightBrace) {
                break;
            }
            self.recovering(|this| this.member_declaration(id, &mut fields))?;
        }
        self.attributes(&mut attributes)?;
        fields.iter_mut().for_each(|field| field.is_packed |= attributes.packed);
        self.unit.types.lay_out(id, &fields, attributes.align, self.pragma_state.pack);
        if attributes.is_big_endian == Some(true) {
            self.unit.types.make_big_endian(id);
        }
        let record = &mut self.unit.types.records[id];
        record.is_transparent = attributes.transparent_union && record.is_union;
        record.may_alias = attributes.may_alias;
        if record.size > self.unit.types.largest_object() {
            return self.error(loc, format!("{} is too large", self.describe(ty)));
        }
        Ok(ty)
    }

    /// member-declaration = specifiers (declarator? (":" width)? attributes),* ";"
    fn member_declaration(&mut self, record: RecordId, fields: &mut Vec<Field>) -> Result<()> {
        while self.eat_keyword(Keyword::Extension) {}
        if self.eat(Kind::Semicolon) {
            return Ok(());
        }
        if self.at_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let names_typedef = self.at(Kind::Identifier);
        let start = self.position;
        let specifiers = self.specifiers()?;
        if self.position == start {
            return Err(self.unexpected("a member's type"));
        }
        if specifiers.storage != Storage::None {
            return self.error(specifiers.loc, "a member cannot have a storage class");
        }
        if self.eat(Kind::Semicolon) {
            if !names_typedef
                && self.unit.types.record(specifiers.ty).is_some_and(|record| record.tag.is_none())
            {
                let field = Field {
                    name: Name::EMPTY,
                    ty: specifiers.ty,
                    width: None,
                    align: specifiers.attributes.align,
                    is_packed: false,
                };
                self.add_field(record, fields, field, specifiers.loc)?;
            }
            return Ok(());
        }
        loop {
            let mut declarator = self.declarator(&specifiers)?;
            let width =
                if self.eat(Kind::Colon) { Some(self.constant_expression()?) } else { None };
            self.trailing_attributes(&mut declarator)?;
            let (name, ty, loc) = (declarator.name, declarator.ty, declarator.loc);
            if name == Name::EMPTY && width.is_none() {
                return Err(self.unexpected("a member's name"));
            }
            let role = if width.is_some() { Role::BitField } else { Role::Member };
            self.check_declaration(&specifiers, &declarator, role);
            let width =
                width.map(|width| self.bit_field_width(name, ty, width, loc)).transpose()?;
            let Attributes { align, packed: is_packed, .. } = declarator.attributes;
            self.add_field(record, fields, Field { name, ty, width, align, is_packed }, loc)?;
            if !self.eat(Kind::Comma) {
                return if self.at(Kind::RightBrace) {
                    Ok(())
                } else {
                    self.expect(Kind::Semicolon).map(drop)
                };
            }
        }
    }

    fn bit_field_width(&mut self, name: Name, ty: Type, width: i128, loc: Loc) -> Result<u32> {
        let types = &self.unit.types;
        if !types.is_integer(ty) || ty.has(ATOMIC) {
            return self.error(loc, format!("a bit-field cannot have type {}", self.describe(ty)));
        }
        if types.is_limbed(ty) {
            return self
                .error(loc, format!("a bit-field of type {} is not supported", self.describe(ty)));
        }
        let (least, most) =
            (i128::from(name != Name::EMPTY), if types.is_bool(ty) { 1 } else { types.width(ty) });
        if !(least..=most.into()).contains(&width) {
            return self
                .error(loc, format!("this bit-field's width must be from {least} to {most}"));
        }
        Ok(width as u32)
    }

    fn add_field(
        &mut self,
        record: RecordId,
        fields: &mut Vec<Field>,
        field: Field,
        loc: Loc,
    ) -> Result<()> {
        let types = &self.unit.types;
        let is_flexible = |ty| matches!(types.kind(ty), TypeKind::Array(_, Length::Unknown));
        if !types.is_complete(field.ty) && !is_flexible(field.ty) || types.is_scalable(field.ty) {
            return self.error(
                loc,
                format!("a member cannot have the incomplete type {}", self.describe(field.ty)),
            );
        }
        if types.has_variable_size(field.ty) {
            return self.error(loc, "a variable-length array as a member is not supported");
        }
        if !types.records[record].is_union && fields.last().is_some_and(|last| is_flexible(last.ty))
        {
            return self.error(loc, "no member can follow a flexible array member");
        }
        self.index_member(record, fields.len() as u32, field.name, field.ty, loc);
        fields.push(field);
        Ok(())
    }

    fn index_member(&mut self, record: RecordId, index: u32, name: Name, ty: Type, loc: Loc) {
        if name != Name::EMPTY {
            if *self.unit.types.members_by_name.entry((record, name)).or_insert(index) != index {
                self.report(loc, format!("duplicate member '{}'", self.text(name)));
            }
        } else if let Some(anonymous) = self.unit.types.record(ty) {
            for member in anonymous.members.clone() {
                self.index_member(record, index, member.name, member.ty, loc);
            }
        }
    }

    fn at_underlying_type(&self) -> bool {
        self.at(Kind::Colon) && self.starts_type(self.peek(1))
    }

    /// "enum" attributes tag? (":" specifiers)? ("{" enumerator,* "}" attributes)?
    pub(super) fn enum_specifier(&mut self) -> Result<Type> {
        let mut attributes = Attributes::default();
        let (ty, loc) = self.tagged_type(&mut attributes)?;
        let TypeKind::Enum(id) = self.unit.types.kind(ty) else { return Ok(ty) };
        if self.at_underlying_type() {
            self.advance();
            let written = self.specifiers()?.ty;
            let Some(fixed) =
                self.unit.types.integer(written).filter(|&ty| !self.unit.types.is_bit_int(ty))
            else {
                return self.error(
                    loc,
                    "an enumeration's underlying type must be a standard integer type",
                );
            };
            if *self.unit.types.enums[id].underlying.get_or_insert(fixed) != fixed {
                return self.error(
                    loc,
                    format!("{} was declared with another underlying type", self.describe(ty)),
                );
            }
        }
        if !self.eat(Kind::LeftBrace) {
            return Ok(ty);
        }
        if std::mem::replace(&mut self.unit.types.enums[id].is_defined, true) {
            return self.error(loc, format!("redefinition of {}", self.describe(ty)));
        }
        let fixed = self.unit.types.enums[id].underlying;
        let enumerators = self.enumerators(fixed.map(|_| ty))?;
        self.attributes(&mut attributes)?;
        if fixed.is_some() {
            return Ok(ty);
        }
        let is_short = attributes.packed || self.dialect.short_enums;
        let is_signed = enumerators.iter().any(|&(_, value)| value < 0);
        let sizes = [1, 2, 4, 8].into_iter().filter(|&size| is_short || size >= 4);
        let holds_all = |&ty: &Type| enumerators.iter().all(|&(_, value)| self.fits(value, ty));
        let Some(underlying) = sizes
            .filter_map(|size| self.unit.types.integer_of_size(size, is_signed))
            .find(holds_all)
        else {
            return self.error(loc, "no integer type holds all these enumerators");
        };
        self.unit.types.enums[id].underlying = Some(self.reshaped(underlying, &mut attributes)?);
        if enumerators.iter().any(|&(_, value)| !self.fits(value, Type::INT)) {
            for (name, value) in enumerators {
                let constant = self.integer(ty, value, name.loc);
                self.scopes.declare(name.name, Meaning::Constant(constant));
            }
        }
        Ok(ty)
    }

    fn enumerators(&mut self, fixed: Option<Type>) -> Result<Vec<(Token, i128)>> {
        let mut enumerators = Vec::new();
        let (mut value, mut ty) = (0, Type::INT);
        loop {
            let name = self.expect(Kind::Identifier)?;
            self.skip_attributes();
            if self.eat(Kind::Equal) {
                let written = self.nested(Self::conditional_expression)?;
                let written = self.value(written)?;
                value = self.integer_constant(written)?;
                let own = self.promoted_type(written);
                let is_usable = !self.fits(value, Type::INT) && !self.unit.types.is_bit_int(own);
                ty = if is_usable { own } else { Type::INT };
            }
            // Counting past the end of a type goes on in a wider one.
            let wider = self.unit.types.integer_of_size(8, self.unit.types.is_signed(ty));
            let candidates = fixed.map_or([Some(ty), wider], |fixed| [Some(fixed), None]);
            let Some(fitting) = candidates.into_iter().flatten().find(|&ty| self.fits(value, ty))
            else {
                return self.error(name.loc, "this enumerator's value is out of range");
            };
            ty = fitting;
            let constant = self.integer(ty, value, name.loc);
            self.declare_unique(name.name, Meaning::Constant(constant), name.loc);
            enumerators.push((name, value));
            value = value.saturating_add(1);
            if !self.eat(Kind::Comma) || self.at(Kind::RightBrace) {
                self.expect(Kind::RightBrace)?;
                return Ok(enumerators);
            }
        }
    }
}
