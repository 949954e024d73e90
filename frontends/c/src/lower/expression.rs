//! Expressions, for their values or only for their effects.

use super::function::{Binding, Lowering};
use crate::ast::{ExprId, ExprKind};
use crate::types::{ATOMIC, Type, VOLATILE};
use passel_sdk::ir::{self, Opcode, Value};

impl Lowering<'_, '_> {
    /// A scalar or vector; the address of an aggregate; `NONE` for `void`.
    pub fn value(&mut self, expr: ExprId) -> Value {
        if self.types.is_aggregate(self.ty(expr)) {
            self.place(expr).address
        } else {
            self.operation(expr)
        }
    }

    pub fn effect(&mut self, expr: ExprId) {
        let data = &self.unit.exprs[expr];
        match data.kind {
            _ if !data.has_effects => {}
            ExprKind::Convert(operand) => self.effect(operand),
            ExprKind::Comma(first, second) => {
                self.effect(first);
                self.effect(second);
            }
            ExprKind::Let { name, value, body } => {
                self.with_let(name, value, |this| this.effect(body))
            }
            ExprKind::Conditional(condition, first, second) => {
                self.choose(condition, ir::Type::VOID, |this, is_first| {
                    this.effect(if is_first { first } else { second });
                    Value::NONE
                });
            }
            ExprKind::Load(place)
                if self.types.is_aggregate(data.ty) && self.ty(place).has(VOLATILE) =>
            {
                let copy = self.temporary(data.ty);
                self.value_into(expr, copy);
            }
            kind if kind.is_place() => drop(self.place(expr)),
            _ => drop(self.value(expr)),
        }
    }

    /// Like `value`, for the operations that do not build an aggregate in place.
    pub fn operation(&mut self, expr: ExprId) -> Value {
        let data = &self.unit.exprs[expr];
        let (ty, loc, format) = (data.ty, data.loc, self.types.ir(data.ty));
        match data.kind {
            _ if format.is_vector()
                && let Some(vector) = self.by_wide_lanes(expr) =>
            {
                vector
            }
            ExprKind::Constant(bits) => self.b.constant(format, bits.0),
            ExprKind::Load(place)
                if let ExprKind::Local(id) = self.unit.exprs[place].kind
                    && let Some(&(_, value)) =
                        self.constant_parameters.iter().find(|known| known.0 == id) =>
            {
                value
            }
            ExprKind::Load(place) => self.read(place),
            ExprKind::AddressOf(place) => self.place(place).address,
            ExprKind::LabelAddress(label) => {
                let symbol = self.module.label_symbol(label);
                self.b.symbol_address(symbol)
            }
            ExprKind::Convert(operand) if format == ir::Type::VOID => {
                self.effect(operand);
                Value::NONE
            }
            ExprKind::Convert(operand) if self.types.is_bool(ty) => self.truth_as(operand, format),
            ExprKind::Convert(operand) => {
                let value = self.value(operand);
                self.convert(value, self.ty(operand), ty)
            }
            ExprKind::Reinterpret(operand) => {
                let value = self.value(operand);
                self.b.reinterpret(format, value)
            }
            ExprKind::Splat(operand) => {
                let value = self.value(operand);
                self.b.splat(format, value)
            }
            ExprKind::Unary(opcode, flags, operand) => {
                let value = self.value(operand);
                self.b.flagged(flags).value(opcode, &[value], format)
            }
            ExprKind::Binary(opcode, flags, lhs, rhs) => {
                let (lhs, rhs) = (self.value(lhs), self.value(rhs));
                if opcode == Opcode::PTRADD && self.b.is_zero(rhs) {
                    lhs
                } else {
                    self.b.flagged(flags).binary(opcode, lhs, rhs)
                }
            }
            ExprKind::Compare(comparison, lhs, rhs) if format.is_vector() => {
                let mask = self.compare(comparison, lhs, rhs);
                self.b.sext(format, mask)
            }
            ExprKind::Compare(..) | ExprKind::Not(_) | ExprKind::And(..) | ExprKind::Or(..) => {
                self.truth_as(expr, format)
            }
            ExprKind::Conditional(condition, first, second) => {
                self.choose(condition, format, |this, is_first| {
                    this.value(if is_first { first } else { second })
                })
            }
            ExprKind::Comma(first, second) => {
                self.effect(first);
                self.value(second)
            }
            ExprKind::Assign(target, value) => {
                let (value, place) = (self.value(value), self.place(target));
                self.at(loc);
                self.store(place, value);
                self.as_stored(place, value)
            }
            ExprKind::Update { target, old, new, gives_old } => {
                self.update(target, old, new, gives_old)
            }
            ExprKind::Let { name, value, body } => {
                self.with_let(name, value, |this| this.value(body))
            }
            ExprKind::Bound => match self.binding(expr) {
                Binding::Value(value) => value,
                Binding::Aggregate(place) => place.address,
            },
            ExprKind::Call(callee, arguments) => self.call(expr, callee, arguments, None),
            ExprKind::Intrinsic(intrinsic, operands) => {
                self.intrinsic(intrinsic, operands.of(&self.unit.expr_lists), ty, loc)
            }
            ExprKind::Statements(list, last) => {
                self.block(list, |this| last.get().map_or(Value::NONE, |last| this.value(last)))
            }
            _ => unreachable!("the checker reads a place before it uses it as a value"),
        }
    }

    fn read(&mut self, place: ExprId) -> Value {
        let data = &self.unit.exprs[place];
        match data.kind {
            ExprKind::CompoundLiteral(_, initializer)
                if self.types.is_vector(data.ty) && !self.types.has_wide_lanes(data.ty) =>
            {
                self.vector(data.ty, &self.unit.initializers[initializer])
            }
            ExprKind::Lane(vector, lane)
                if self.unit.constant(lane).is_some()
                    && !self.is_tuple(self.ty(vector))
                    && !data.ty.has(VOLATILE)
                    && !self.is_through_pointer(vector)
                    && !self.types.has_wide_lanes(self.ty(vector)) =>
            {
                let vector = if self.unit.exprs[vector].kind.is_place() {
                    self.read(vector)
                } else {
                    self.value(vector)
                };
                let lane = self.value(lane);
                self.b.extract_lane(vector, lane)
            }
            ExprKind::Local(_) => {
                let place = self.place(place);
                self.load(place)
            }
            _ => {
                let place = self.place(place);
                self.at(data.loc);
                self.load(place)
            }
        }
    }

    /// Whether reading all of a vector might touch memory that reading one lane would not.
    fn is_through_pointer(&self, vector: ExprId) -> bool {
        let kind = self.unit.exprs[vector].kind;
        kind.is_place() && !matches!(kind, ExprKind::Local(_) | ExprKind::CompoundLiteral(..))
    }

    pub fn convert(&mut self, mut value: Value, from: Type, to: Type) -> Value {
        let (source, target) = (self.types.ir(from), self.types.ir(to));
        if source == target {
            return value;
        }
        if source.is_pointer() {
            value = self.b.ptrtoint(source.as_int(), value);
        }
        if let Some(opcode) = self.types.conversion(from, to) {
            value = self.b.value(
                opcode,
                &[value],
                if target.is_pointer() { target.as_int() } else { target },
            );
        }
        if target.is_pointer() { self.b.inttoptr(target, value) } else { value }
    }

    pub fn binding(&self, name: ExprId) -> Binding {
        self.bound
            .iter()
            .rev()
            .find(|&&(bound, _)| bound == name)
            .expect("a name is used within its binding")
            .1
    }

    /// `value` is as the method of that name gives it.
    pub fn with_binding<T>(
        &mut self,
        name: ExprId,
        value: Value,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let ty = self.ty(name);
        self.bound.push((
            name,
            if self.types.is_aggregate(ty) {
                Binding::Aggregate(Self::untagged(self.object(value, ty)))
            } else {
                Binding::Value(value)
            },
        ));
        let result = body(self);
        self.bound.pop();
        result
    }

    pub fn with_let<T>(
        &mut self,
        name: ExprId,
        value: ExprId,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let value = self.own_value(value);
        self.with_binding(name, value, body)
    }

    /// Like `value`, but an aggregate is a copy that is well aligned and that nothing else changes.
    pub fn own_value(&mut self, expr: ExprId) -> Value {
        if !self.types.is_aggregate(self.ty(expr)) {
            return self.value(expr);
        }
        let copy = self.temporary(self.ty(expr));
        self.value_into(expr, copy);
        copy.address
    }

    fn update(&mut self, target: ExprId, old: ExprId, new: ExprId, gives_old: bool) -> Value {
        let place = self.place(target);
        self.at(self.unit.exprs[old].loc);
        let (before, after) = if place.ty.has(ATOMIC) {
            self.atomic_update(place, old, new)
        } else if self.types.is_aggregate(place.ty) {
            let (before, size) = (self.temporary(place.ty), self.types.size(place.ty));
            self.copy(before, place, size);
            let after = self.with_binding(old, before.address, |this| this.place(new));
            self.copy(place, after, size);
            (before.address, after.address)
        } else {
            let before = self.load(place);
            let after = self.with_binding(old, before, |this| this.value(new));
            self.store(place, after);
            (before, after)
        };
        if gives_old { before } else { self.as_stored(place, after) }
    }
}
