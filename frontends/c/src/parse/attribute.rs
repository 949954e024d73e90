//! The syntax of attributes, and those that change a type.

use super::Parser;
use crate::ast::{StringId, StringLiteral};
use crate::attributes::{self, Attribute, Attributes};
use crate::check::scope::Meaning;
use crate::diagnostics::{Result, Warning};
use crate::dialect::visibility_named;
use crate::limits;
use crate::source::Loc;
use crate::token::{Keyword, Kind, Token};
use crate::types::{Signature, Type, TypeKind};
use passel_sdk::ir;

/// The most lanes that a vector type may have.
const MOST_LANES: u64 = 1024;

impl Parser<'_> {
    #[inline]
    pub(super) fn at_attribute(&self) -> bool {
        self.at_keyword(Keyword::Attribute)
            || self.at(Kind::LeftBracket) && self.peek(1).kind == Kind::LeftBracket
    }

    /// attributes = ("__attribute__" "((" list "))" | "[[" list "]]")*
    #[inline]
    pub(super) fn attributes(&mut self, into: &mut Attributes) -> Result<()> {
        while self.at_attribute() {
            self.attribute_list(into)?;
        }
        Ok(())
    }

    pub(super) fn skip_attributes(&mut self) {
        while self.at_attribute() {
            self.eat_keyword(Keyword::Attribute);
            self.skip_brackets();
        }
    }

    fn attribute_list(&mut self, into: &mut Attributes) -> Result<()> {
        let is_gnu = self.eat_keyword(Keyword::Attribute);
        let (open, close) = if is_gnu {
            (Kind::LeftParen, Kind::RightParen)
        } else {
            (Kind::LeftBracket, Kind::RightBracket)
        };
        self.expect(open)?;
        self.expect(open)?;
        loop {
            if matches!(self.token.kind, Kind::Identifier | Kind::Keyword(_)) {
                let mut name = self.advance();
                let mut space = "gnu";
                if !is_gnu && self.eat(Kind::Colon) {
                    self.expect(Kind::Colon)?;
                    space = attributes::undecorated(self.text(name.name));
                    name = self.advance();
                }
                self.attribute(name, space, into)?;
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(close)?;
        self.expect(close).map(drop)
    }

    fn attribute(&mut self, name: Token, space: &str, into: &mut Attributes) -> Result<()> {
        let text =
            if name.kind == Kind::Keyword(Keyword::Const) { "const" } else { self.text(name.name) };
        let has_operands = self.at(Kind::LeftParen) && self.peek(1).kind != Kind::RightParen;
        let found = match space {
            "gnu" => attributes::find(text),
            "arm" => attributes::find_in_arm(text),
            _ => None,
        };
        match found {
            // With operands, `malloc` only names the deallocator.
            Some(Attribute::Symbol(ir::Attributes::MALLOC)) if has_operands => {}
            Some(Attribute::Symbol(flags)) => into.symbol |= flags,
            Some(Attribute::Aligned) if has_operands => {
                into.align = into.align.max(self.parenthesized(Self::alignment)?);
            }
            Some(Attribute::Aligned) => {
                into.align = into.align.max(self.unit.types.abi.biggest_alignment)
            }
            Some(Attribute::Packed) => into.packed = true,
            Some(Attribute::ScalarStorageOrder) => {
                let operand = self.string_operand()?;
                match &*self.unit.strings[operand].text() {
                    "big-endian" => into.is_big_endian = Some(true),
                    "little-endian" => into.is_big_endian = Some(false),
                    _ => self.report(name.loc, "the order is \"big-endian\" or \"little-endian\""),
                }
            }
            Some(Attribute::Weak) => into.weak = true,
            Some(Attribute::Weakref) => {
                into.weakref = true;
                if has_operands {
                    into.alias = Some(self.string_operand()?);
                }
            }
            Some(Attribute::GnuInline) => into.gnu_inline = true,
            Some(Attribute::MayAlias) => into.may_alias = true,
            Some(Attribute::TransparentUnion) => into.transparent_union = true,
            Some(Attribute::Common(is_common)) => into.common = Some(is_common),
            Some(Attribute::Visibility) => {
                let operand = self.string_operand()?;
                into.visibility = visibility_named(&self.unit.strings[operand].text());
                if into.visibility.is_none() {
                    self.report(
                        name.loc,
                        "visibility is \"default\", \"hidden\", \"protected\" or \"internal\"",
                    );
                }
            }
            Some(Attribute::Section) => into.section = Some(self.string_operand()?),
            Some(Attribute::Alias) => into.alias = Some(self.string_operand()?),
            Some(Attribute::Ifunc) => into.resolver = Some(self.string_operand()?),
            Some(Attribute::Target) => {
                into.target = Some(self.parenthesized(Self::comma_separated_strings)?)
            }
            Some(Attribute::TargetClones) => {
                into.clones = Some(self.parenthesized(Self::comma_separated_strings)?)
            }
            Some(Attribute::Optimize) => {
                let mut options =
                    Vec::from_iter(into.optimize.map(|own| self.unit.strings[own].text()));
                self.parenthesized(|this| this.optimize_options(&mut options))?;
                into.optimize =
                    Some(self.unit.strings.push(StringLiteral::narrow(&options.join(","))));
            }
            Some(Attribute::Constructor) => into.constructor = Some(self.priority(has_operands)?),
            Some(Attribute::Destructor) => into.destructor = Some(self.priority(has_operands)?),
            Some(Attribute::Cleanup) => {
                let function = self.parenthesized(|this| this.expect(Kind::Identifier))?;
                match self.scopes.find(function.name) {
                    Some(Meaning::Global(id))
                        if self.unit.types.is_function(self.unit.globals[id].ty) =>
                    {
                        into.cleanup = Some(id)
                    }
                    _ => self.report(function.loc, "the operand of 'cleanup' must name a function"),
                }
            }
            Some(Attribute::Mode) => {
                into.mode =
                    Some((self.parenthesized(|this| this.expect(Kind::Identifier))?.name, name.loc))
            }
            Some(Attribute::VectorSize) => {
                let size = self.parenthesized(Self::constant_expression)?;
                into.vector_size = Some((size.try_into().unwrap_or(0), name.loc));
            }
            Some(Attribute::Scalable) => {
                let count = self.parenthesized(Self::constant_expression)?;
                into.scalable = Some((count.try_into().unwrap_or(0), name.loc));
            }
            Some(Attribute::Interface(flag)) => {
                if flag.has_za() {
                    let state = self.parenthesized(Self::comma_separated_strings)?;
                    if self.unit.strings[state].as_str() != "za" {
                        self.report(name.loc, "the only supported state is \"za\"");
                    }
                }
                match flag {
                    ir::Interface::LOCALLY_STREAMING | ir::Interface::NEW_ZA => {
                        into.body_interface |= flag
                    }
                    _ => into.interface |= flag,
                }
            }
            Some(Attribute::Advisory) => {}
            Some(Attribute::Unsupported) => {
                self.report(name.loc, format!("the attribute '{text}' is not supported"))
            }
            None => self.warn(
                Warning::Attributes,
                name.loc,
                format!("unknown attribute '{text}' is ignored"),
            ),
        }
        if self.at(Kind::LeftParen) {
            self.skip_brackets();
        }
        Ok(())
    }

    pub fn string_operand(&mut self) -> Result<StringId> {
        self.parenthesized(Self::narrow_string)
    }

    fn comma_separated_strings(&mut self) -> Result<StringId> {
        let joined = self.narrow_string()?;
        while self.eat(Kind::Comma) {
            let next = self.narrow_string()?;
            self.unit.strings[joined].bytes = format!(
                "{},{}\0",
                self.unit.strings[joined].text(),
                self.unit.strings[next].text()
            )
            .into();
        }
        Ok(joined)
    }

    /// (string | level),*
    fn optimize_options(&mut self, options: &mut Vec<String>) -> Result<()> {
        loop {
            options.push(match self.token.kind {
                Kind::String => self.narrow_string().map(|text| self.unit.strings[text].text())?,
                _ => self.constant_expression()?.to_string(),
            });
            if !self.eat(Kind::Comma) {
                return Ok(());
            }
        }
    }

    fn priority(&mut self, is_given: bool) -> Result<u16> {
        let loc = self.token.loc;
        let priority =
            if is_given { self.parenthesized(Self::constant_expression)? } else { u16::MAX.into() };
        priority.try_into().or_else(|_| self.error(loc, "a priority is from 0 to 65535"))
    }

    /// A constant that is 0 or a valid alignment.
    pub fn alignment(&mut self) -> Result<u32> {
        let loc = self.token.loc;
        match u64::try_from(self.constant_expression()?) {
            Ok(align) if align.count_ones() <= 1 && align <= limits::ALIGNMENT => Ok(align as u32),
            _ => self.error(
                loc,
                format!("an alignment must be a power of two, at most {}", limits::ALIGNMENT),
            ),
        }
    }

    /// Applies and removes `mode`, `scalable` and `vector_size`.
    #[inline]
    pub(super) fn reshaped(&mut self, mut ty: Type, attributes: &mut Attributes) -> Result<Type> {
        if let Some((mode, loc)) = attributes.mode.take() {
            let mode = attributes::undecorated(self.text(mode));
            let Some(changed) = self.with_mode(ty, mode) else {
                return self.error(
                    loc,
                    format!("the mode '{mode}' cannot be applied to {}", self.describe(ty)),
                );
            };
            ty = self.unit.types.qualified(changed, ty.qualifiers());
        }
        if let Some((count, loc)) = attributes.scalable.take() {
            let (types, element) = (&mut self.unit.types, ty.unqualified());
            let element = types.plain(element);
            if element.precedence() > Type::DOUBLE.precedence() || !(1..=4).contains(&count) {
                return self.error(loc, "'scalable' makes from 1 to 4 vectors of a standard type");
            }
            types.intern(TypeKind::Scalable(element, 1));
            ty = types.intern(TypeKind::Scalable(element, count));
        }
        match attributes.vector_size.take() {
            Some((size, loc)) => self.vectorized(ty, size.into(), loc),
            None => Ok(ty),
        }
    }

    fn with_mode(&mut self, ty: Type, mode: &str) -> Option<Type> {
        if let Some(rest) = mode.strip_prefix('V') {
            let (lanes, lane_mode) =
                rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
            let lanes = lanes
                .parse()
                .ok()
                .filter(|&lanes: &u32| lanes.is_power_of_two() && u64::from(lanes) <= MOST_LANES)?;
            let lane = self
                .with_mode(ty, lane_mode)
                .filter(|&lane| self.unit.types.real(lane).is_some())?;
            return Some(self.unit.types.intern(TypeKind::Vector(lane, lanes)));
        }
        let types = &mut self.unit.types;
        let size = match mode {
            "QI" | "byte" => 1,
            "HI" => 2,
            "SI" => 4,
            "DI" => 8,
            "TI" => 16,
            "word" | "pointer" | "unwind_word" => types.abi.pointer.size.into(),
            _ => {
                let (format, class) = mode.split_at_checked(1)?;
                let formats = [
                    ("H", ir::Type::F16),
                    ("S", ir::Type::F32),
                    ("D", ir::Type::F64),
                    ("X", ir::Type::F80),
                    ("T", ir::Type::F128),
                ];
                let (_, format) = formats.into_iter().find(|(letter, _)| *letter == format)?;
                let floats =
                    [Type::FLOAT16, Type::FLOAT, Type::DOUBLE, Type::LONG_DOUBLE, Type::FLOAT128];
                let float = floats.into_iter().find(|&float| types.ir(float) == format)?;
                return match class {
                    "F" if types.is_float(ty) => Some(float),
                    "C" if types.is_complex(ty) => Some(types.intern(TypeKind::Complex(float))),
                    _ => None,
                };
            }
        };
        types.integer(ty).and_then(|_| types.integer_of_size(size, types.is_signed(ty)))
    }

    /// Makes a vector of the scalar at the heart of `ty`.
    fn vectorized(&mut self, ty: Type, size: u64, loc: Loc) -> Result<Type> {
        let kind = match self.unit.types.kind(ty) {
            TypeKind::Pointer(target) => TypeKind::Pointer(self.vectorized(target, size, loc)?),
            TypeKind::Array(element, length) => {
                TypeKind::Array(self.vectorized(element, size, loc)?, length)
            }
            TypeKind::Function(id) => {
                let result = self.vectorized(self.unit.types.signatures[id].result, size, loc)?;
                let old = &self.unit.types.signatures[id];
                let signature = Signature { result, parameters: old.parameters.clone(), ..*old };
                return Ok(self.unit.types.function(signature));
            }
            _ => {
                let types = &self.unit.types;
                let Some(lane) = types.real(ty).filter(|&lane| {
                    lane != Type::BOOL && !types.is_bit_int(lane) && types.ir(lane) != ir::Type::F80
                }) else {
                    return self
                        .error(loc, format!("there are no vectors of {}", self.describe(ty)));
                };
                let lanes = size / types.size(lane);
                if !lanes.is_power_of_two()
                    || lanes * types.size(lane) != size
                    || lanes > MOST_LANES
                {
                    return self.error(loc, format!("a vector's size must be its element's times a power of two, up to {MOST_LANES}"));
                }
                TypeKind::Vector(lane, lanes as u32)
            }
        };
        let changed = self.unit.types.intern(kind);
        Ok(self.unit.types.qualified(changed, ty.qualifiers()))
    }
}
