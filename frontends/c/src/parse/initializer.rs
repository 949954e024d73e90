//! Initializers, flattened to a list of stores at offsets.
//!
//! Each pair of braces keeps a stack of the aggregates that it has entered without braces, each
//! with the index of its next subobject. A designator rebuilds that stack; a plain value descends
//! from its top until it fits.

use super::Parser;
use crate::ast::{Element, ExprId, ExprKind, InitializerId};
use crate::check::convert::Context;
use crate::diagnostics::{Result, Warning};
use crate::limits;
use crate::names::Name;
use crate::source::Loc;
use crate::token::Kind;
use crate::types::{BitField, Length, Type, TypeKind};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy)]
struct Subobject {
    ty: Type,
    offset: u64,
    bit_field: Option<BitField>,
    is_unreachable: bool,
    /// Nothing follows it in the whole object, so a flexible array in it has room to grow.
    is_last: bool,
    /// False inside a flexible array that has none.
    has_room: bool,
}

#[derive(Clone, Copy)]
struct Level {
    aggregate: Subobject,
    next: u64,
}

type Levels = SmallVec<[Level; 4]>;

/// A designator `[first ... last]`: the value given for `first` is copied to the others.
struct Range {
    level: usize,
    copies: u64,
    stride: u64,
}

#[derive(Default)]
struct Elements {
    /// For a `constexpr` object, no conversion may change a value.
    is_exact: bool,
    /// One that has been overridden has the value `NONE`.
    list: Vec<Element>,
    /// The offsets and indices of the first `indexed` elements. Only designators that go back need it.
    by_offset: std::collections::BTreeSet<(u64, usize)>,
    indexed: usize,
    /// No element lies at or beyond this offset.
    end: u64,
    /// The member last chosen in each union that a designator went through, by type and offset.
    unions: rustc_hash::FxHashMap<(Type, u64), u64>,
}

impl Parser<'_> {
    /// Parses an initializer for `ty`, and returns that type with its length filled in.
    pub(super) fn initializer(
        &mut self,
        ty: Type,
        is_exact: bool,
        loc: Loc,
    ) -> Result<(Type, InitializerId)> {
        let unsized_element = match self.unit.types.kind(ty) {
            TypeKind::Array(element, Length::Unknown) => Some(element),
            _ => self.require_complete(ty, loc).map(|()| None)?,
        };
        let (object, mut out) = (
            Subobject {
                ty,
                offset: 0,
                bit_field: None,
                is_unreachable: false,
                is_last: true,
                has_room: true,
            },
            Elements { is_exact, ..Elements::default() },
        );
        let length = if self.at(Kind::LeftBrace) {
            self.braced(object, &mut out)?
        } else {
            let value = self.assignment()?;
            self.store(object, value, &mut out)?
        };
        let mut ty = ty;
        if let Some(element) = unsized_element {
            ty = self.unit.types.array(element, length);
            if self.unit.types.size(ty) > self.unit.types.largest_object() {
                return self.error(loc, "this array is too large");
            }
        }
        out.list.retain(|element| element.value != ExprId::NONE);
        Ok((ty, self.unit.initializers.push(out.list)))
    }

    fn has_subobjects(&self, ty: Type) -> bool {
        matches!(
            self.unit.types.kind(ty),
            TypeKind::Array(..) | TypeKind::Record(_) | TypeKind::Vector(..)
        )
    }

    /// The subobject that a level has come to, past any unnamed bit-fields. A scalar in braces is its own.
    fn current(&self, level: &mut Level) -> Option<Subobject> {
        let (types, Subobject { ty, offset, .. }) = (&self.unit.types, level.aggregate);
        let element = |ty: Type| Subobject {
            ty,
            offset: offset.saturating_add(level.next.saturating_mul(types.size(ty))),
            bit_field: None,
            is_last: false,
            ..level.aggregate
        };
        match types.kind(ty) {
            TypeKind::Array(ty, Length::Fixed(length)) => {
                (level.next < length).then(|| element(ty))
            }
            TypeKind::Array(ty, _) => Some(Subobject {
                has_room: level.aggregate.is_last && level.aggregate.has_room,
                ..element(ty)
            }),
            TypeKind::Vector(ty, lanes) => (level.next < lanes.into()).then(|| element(ty)),
            TypeKind::Record(id) => {
                let record = &types.records[id];
                let members = record.members.iter().enumerate().skip(level.next as usize);
                let (index, member) = { members }
                    .find(|(_, member)| member.name != Name::EMPTY || member.bit_field.is_none())?;
                level.next = index as u64;
                Some(Subobject {
                    ty: member.ty,
                    offset: offset + member.offset,
                    bit_field: member.bit_field,
                    is_unreachable: member.is_unreachable,
                    is_last: level.aggregate.is_last
                        && (record.is_union || index + 1 == record.members.len()),
                    has_room: level.aggregate.has_room,
                })
            }
            _ => (level.next == 0).then_some(level.aggregate),
        }
    }

    fn step(&self, level: &mut Level) {
        let union = self.unit.types.record(level.aggregate.ty).filter(|record| record.is_union);
        level.next = union.map_or(level.next.saturating_add(1), |union| union.members.len() as u64);
    }

    /// The next subobject in order, leaving the inner levels that are full.
    fn next_subobject(&self, levels: &mut Levels) -> Option<Subobject> {
        loop {
            let found = self.current(levels.last_mut()?);
            if found.is_some() || levels.len() == 1 {
                return found;
            }
            levels.pop();
            self.step(levels.last_mut()?);
        }
    }

    /// "{" (designation? initializer),* "}". Returns how many elements of an array it reaches.
    fn braced(&mut self, object: Subobject, out: &mut Elements) -> Result<u64> {
        self.advance();
        self.clear(object, out);
        let mut levels: Levels = smallvec![Level { aggregate: object, next: 0 }];
        let mut length = 0;
        while !self.at(Kind::RightBrace) {
            let ranges = self.designation(&mut levels, out)?;
            let first_new = out.list.len();
            let target = self.next_subobject(&mut levels);
            if let Some(target) = target.filter(|_| self.at(Kind::LeftBrace)) {
                self.clear_copies(target, &ranges, out);
                self.nested(|this| this.braced(target, out))?;
            } else if self.at(Kind::LeftBrace) {
                self.warn(
                    Warning::ExcessInitializers,
                    self.token.loc,
                    "excess elements in the initializer",
                );
                self.skip_brackets();
            } else {
                let value = self.assignment()?;
                let is_whole = levels.len() == 1
                    && levels[0].next == 0
                    && self.has_subobjects(object.ty)
                    && self.unit.types.record(object.ty).is_none();
                if is_whole && self.initializes_whole(object.ty, value) {
                    length = self.store(object, value, out)?;
                    levels[0] = Level { aggregate: Subobject { ty: Type::INT, ..object }, next: 1 };
                    if self.eat(Kind::Comma) { continue } else { break }
                }
                self.place_value(&mut levels, value, out)?;
            }
            self.repeat(&ranges, first_new, &mut levels, out)?;
            if target.is_some() {
                length = length.max(levels[0].next.saturating_add(1));
                self.step(levels.last_mut().expect("the outermost level stays"));
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        Ok(length)
    }

    /// Stores a value in the first subobject from here on that it can initialize.
    fn place_value(
        &mut self,
        levels: &mut Levels,
        value: ExprId,
        out: &mut Elements,
    ) -> Result<()> {
        while let Some(target) = self.next_subobject(levels) {
            if !self.has_subobjects(target.ty) || self.initializes_whole(target.ty, value) {
                return self.store(target, value, out).map(drop);
            }
            let mut inner = Level { aggregate: target, next: 0 };
            if self.current(&mut inner).is_none() {
                break;
            }
            levels.push(inner);
        }
        self.warn(
            Warning::ExcessInitializers,
            self.loc(value),
            "excess elements in the initializer",
        );
        Ok(())
    }

    fn initializes_whole(&self, ty: Type, value: ExprId) -> bool {
        let types = &self.unit.types;
        match (types.kind(ty), types.kind(self.ty(value)), self.kind(value)) {
            (TypeKind::Array(element, _), TypeKind::Array(unit, _), ExprKind::String(_)) => {
                types.is_integer(element) && types.size(element) == types.size(unit)
            }
            (TypeKind::Array(..), _, ExprKind::CompoundLiteral(..)) => {
                types.compatible_unqualified(ty, self.ty(value))
            }
            (TypeKind::Array(..), _, ExprKind::Global(id))
                if self.unit.globals[id].name == crate::ast::Global::LITERAL =>
            {
                types.compatible_unqualified(ty, self.ty(value))
            }
            (TypeKind::Vector(..), TypeKind::Vector(..), _) => true,
            (TypeKind::Record(a), TypeKind::Record(b), _) => a == b,
            _ => false,
        }
    }

    /// Adds one element. Returns the length of the array, if that is what it fills.
    fn store(&mut self, target: Subobject, value: ExprId, out: &mut Elements) -> Result<u64> {
        let (Subobject { mut ty, offset, bit_field, is_unreachable, is_last, has_room }, loc) =
            (target, self.loc(value));
        if is_unreachable {
            return self.error(loc, crate::types::byte_order::UNREACHABLE);
        }
        if !has_room || !is_last && !self.unit.types.is_complete(ty) {
            return self
                .error(loc, "a flexible array member can be initialized only at an object's end");
        }
        let mut length = 0;
        let value = if let TypeKind::Array(element, own_length) = self.unit.types.kind(ty) {
            if !self.initializes_whole(ty, value) {
                return self.error(
                    loc,
                    format!(
                        "an array of type {} needs braces or a fitting string as its initializer",
                        self.describe(ty)
                    ),
                );
            }
            length = self.unit.types.size(self.ty(value)) / self.unit.types.size(element).max(1);
            match own_length {
                Length::Fixed(room) if length > room + 1 => self.warn(
                    Warning::ExcessInitializers,
                    loc,
                    "this string is too long for its array",
                ),
                Length::Fixed(_) => {}
                _ => ty = self.unit.types.array(element, length),
            }
            value
        } else {
            let value = self.value(value)?;
            let converted = self.assigned(value, ty, Context::Initialization)?;
            if out.is_exact && !self.keeps_value(value, converted) {
                let message = format!(
                    "a 'constexpr' {} cannot hold this value",
                    self.describe(ty.unqualified())
                );
                return self.error(loc, message);
            }
            converted
        };
        if self.has_subobjects(ty) {
            self.clear(Subobject { ty, ..target }, out);
        }
        let size = bit_field.map_or(self.unit.types.size(ty), |field| field.bytes.into());
        if offset.saturating_add(size) > self.unit.types.largest_object() {
            return self.error(loc, "this element lies beyond the largest possible object");
        }
        out.end = out.end.max(offset + size);
        out.list.push(Element { offset, ty, bit_field, value });
        Ok(length)
    }

    /// Forgets what was given earlier for an aggregate that is now initialized anew.
    fn clear(&self, object: Subobject, out: &mut Elements) {
        if object.offset >= out.end || !self.has_subobjects(object.ty) {
            return;
        }
        let types = &self.unit.types;
        let Elements { list, by_offset, indexed, .. } = out;
        by_offset.extend((*indexed..list.len()).map(|index| (list[index].offset, index)));
        *indexed = list.len();
        let end = object.offset.saturating_add(types.size(object.ty));
        let is_inside = |&(offset, index): &(u64, usize)| {
            list[index].bit_field.is_some() || offset + types.size(list[index].ty) <= end
        };
        let inside: Vec<_> =
            by_offset.extract_if((object.offset, 0)..(end, 0), is_inside).collect();
        inside.into_iter().for_each(|(_, index)| list[index].value = ExprId::NONE);
    }

    /// The same for each place that the ranges will copy `first` to.
    fn clear_copies(&self, first: Subobject, ranges: &[Range], out: &mut Elements) {
        let [range, inner @ ..] = ranges else { return self.clear(first, out) };
        let (copies, end) = (range.copies.min(limits::INITIALIZER_ELEMENTS as u64), out.end);
        let offsets =
            (0..=copies).map(|copy| first.offset.saturating_add(copy.saturating_mul(range.stride)));
        for offset in offsets.take_while(|&offset| offset < end && range.stride > 0) {
            self.clear_copies(Subobject { offset, ..first }, inner, out);
        }
    }

    /// designation = ("[" constant ("..." constant)? "]" | "." name)+ "=" | name ":"
    fn designation(
        &mut self,
        levels: &mut Levels,
        out: &mut Elements,
    ) -> Result<SmallVec<[Range; 1]>> {
        let mut ranges = SmallVec::new();
        let is_obsolete_form = self.at(Kind::Identifier) && self.peek(1).kind == Kind::Colon;
        if !is_obsolete_form && !matches!(self.token.kind, Kind::Dot | Kind::LeftBracket) {
            return Ok(ranges);
        }
        levels.truncate(1);
        loop {
            if self.at(Kind::LeftBracket) {
                ranges.extend(self.index_designator(levels)?);
            } else {
                self.eat(Kind::Dot);
                self.member_designator(levels, out)?;
            }
            if is_obsolete_form || !matches!(self.token.kind, Kind::Dot | Kind::LeftBracket) {
                self.eat(if is_obsolete_form { Kind::Colon } else { Kind::Equal });
                return Ok(ranges);
            }
            self.enter(levels);
        }
    }

    fn enter(&self, levels: &mut Levels) {
        let inner = levels.last_mut().and_then(|level| self.current(level));
        levels.extend(inner.map(|aggregate| Level { aggregate, next: 0 }));
    }

    fn index_designator(&mut self, levels: &mut Levels) -> Result<Option<Range>> {
        let loc = self.advance().loc;
        let first = self.constant_expression()?;
        let last = if self.eat(Kind::Ellipsis) { self.constant_expression()? } else { first };
        self.expect(Kind::RightBracket)?;
        let level = levels.len() - 1;
        let (element, length) = match self.unit.types.kind(levels[level].aggregate.ty) {
            TypeKind::Array(element, Length::Fixed(length)) => (element, length),
            TypeKind::Array(element, _) => (element, self.unit.types.largest_object()),
            _ => {
                return self.error(
                    loc,
                    format!(
                        "an index cannot designate part of {}",
                        self.describe(levels[level].aggregate.ty)
                    ),
                );
            }
        };
        if first < 0 || last < first || last >= length.into() {
            return self.error(loc, "this index is outside the array");
        }
        levels[level].next = first as u64;
        Ok((last > first).then(|| Range {
            level,
            copies: (last - first) as u64,
            stride: self.unit.types.size(element),
        }))
    }

    fn member_designator(&mut self, levels: &mut Levels, out: &mut Elements) -> Result<()> {
        let name = self.expect(Kind::Identifier)?;
        loop {
            let level = levels.last_mut().expect("the outermost level stays");
            let (record, index) = self.find_member(level.aggregate.ty, name.name, name.loc)?;
            level.next = index.into();
            let record = &self.unit.types.records[record];
            let key = (level.aggregate.ty.unqualified(), level.aggregate.offset);
            if record.is_union && out.unions.insert(key, level.next).unwrap_or(0) != level.next {
                self.clear(level.aggregate, out);
            }
            if record.members[index as usize].name == name.name {
                return Ok(());
            }
            self.enter(levels);
        }
    }

    /// Copies the elements from `first_new` on over each range, and moves to the ranges' ends.
    fn repeat(
        &mut self,
        ranges: &[Range],
        first_new: usize,
        levels: &mut Levels,
        out: &mut Elements,
    ) -> Result<()> {
        for range in ranges.iter().rev() {
            let originals = first_new..out.list.len();
            if range.copies.saturating_mul(originals.len() as u64)
                > limits::INITIALIZER_ELEMENTS.saturating_sub(out.list.len()) as u64
            {
                return self.error(
                    self.token.loc,
                    format!(
                        "an initializer has more than {} elements",
                        limits::INITIALIZER_ELEMENTS
                    ),
                );
            }
            self.evaluate_once(&mut out.list[originals.clone()]);
            for copy in (1..=range.copies).take_while(|_| !originals.is_empty()) {
                for index in originals.clone() {
                    let original = out.list[index];
                    if original.value == ExprId::NONE {
                        continue;
                    }
                    let value = if let ExprKind::Assign(kept, _) = self.kind(original.value) {
                        self.value(kept)?
                    } else {
                        original.value
                    };
                    out.list.push(Element {
                        offset: original.offset + copy * range.stride,
                        value,
                        ..original
                    });
                }
            }
            let moved = range.copies.saturating_mul(range.stride);
            out.end = out.end.saturating_add(moved);
            if let Some((level, inner)) =
                levels.get_mut(range.level..).and_then(<[Level]>::split_first_mut)
            {
                level.next += range.copies;
                inner.iter_mut().for_each(|level| level.aggregate.offset += moved);
            }
        }
        Ok(())
    }

    /// Makes each value with side effects an assignment to a temporary, which its copies then read.
    fn evaluate_once(&mut self, elements: &mut [Element]) {
        for element in elements.iter_mut().filter(|element| element.value != ExprId::NONE) {
            let expr = self.unit.exprs[element.value];
            if expr.has_effects
                && !matches!(expr.kind, ExprKind::CompoundLiteral(..))
                && self.evaluate(element.value, true).is_none()
            {
                let temporary = self.new_local(expr.ty);
                let temporary = self.local(temporary, expr.loc);
                element.value =
                    self.add(ExprKind::Assign(temporary, element.value), expr.ty, expr.loc);
            }
        }
    }
}
