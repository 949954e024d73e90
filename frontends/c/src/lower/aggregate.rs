//! Values that are built in memory: structs, unions, complex numbers and initializers.

use super::function::Lowering;
use super::place::Place;
use crate::ast::{Element, ExprId, ExprKind, InitializerId, Intrinsic};
use crate::types::{ATOMIC, Type};
use passel_sdk::ir::{self, Access, Value};

/// With at least this many constant elements, copying a template beats storing each.
const TEMPLATE_ELEMENTS: usize = 12;
/// A template may take this many bytes for each of those elements.
const TEMPLATE_BYTES_PER_ELEMENT: u64 = 32;

impl Lowering<'_, '_> {
    /// Evaluates `expr` into `destination`, which nothing in `expr` reads.
    pub fn value_into(&mut self, expr: ExprId, destination: Place) {
        let (data, destination) =
            (self.unit.exprs[expr], Place { ty: destination.ty.without(ATOMIC), ..destination });
        if !self.types.is_aggregate(data.ty) {
            let value = self.value(expr);
            return self.store(destination, value);
        }
        let is_ordinary = !destination.access.volatile
            && destination.access.align() >= self.types.align(self.types.plain(data.ty));
        match data.kind {
            ExprKind::Complex(real, imaginary) => {
                let part = self.ty(real);
                for (index, value) in
                    [self.value(real), self.value(imaginary)].into_iter().enumerate()
                {
                    let place =
                        self.subobject(destination, index as u64 * self.types.size(part), part);
                    self.store(place, value);
                }
            }
            ExprKind::Call(callee, arguments) if is_ordinary => {
                self.call(expr, callee, arguments, Some(destination.address));
            }
            ExprKind::Intrinsic(Intrinsic::Routine(routine), operands) if is_ordinary => {
                self.routine_into(routine, operands.of(&self.unit.expr_lists), destination)
            }
            ExprKind::Conditional(condition, first, second) => {
                self.choose(condition, ir::Type::VOID, |this, is_first| {
                    this.value_into(if is_first { first } else { second }, destination);
                    Value::NONE
                });
            }
            ExprKind::Comma(first, second) => {
                self.effect(first);
                self.value_into(second, destination);
            }
            ExprKind::Let { name, value, body } => {
                self.with_let(name, value, |this| this.value_into(body, destination))
            }
            ExprKind::Statements(list, last) => {
                self.block(list, |this| this.value_into(last, destination))
            }
            ExprKind::Intrinsic(Intrinsic::VaArg, operands) => {
                let list = self.value(operands.of(&self.unit.expr_lists)[0]);
                self.b.va_arg_aggregate(
                    self.types.lower_parameter(data.ty),
                    list,
                    destination.address,
                );
            }
            ExprKind::Load(place) if !self.ty(place).has(ATOMIC) => {
                self.copy_from(place, destination)
            }
            ExprKind::Assign(place, _) if !self.ty(place).has(ATOMIC) => {
                self.copy_from(expr, destination)
            }
            ExprKind::Call(..) | ExprKind::Bound => self.copy_from(expr, destination),
            kind if kind.is_place() => self.copy_from(expr, destination),
            _ => {
                let address = self.operation(expr);
                self.copy(destination, self.object(address, data.ty), self.types.size(data.ty));
            }
        }
    }

    fn copy_from(&mut self, source: ExprId, destination: Place) {
        let place = self.place(source);
        self.copy(
            destination,
            place,
            self.types.size(place.ty).min(self.types.size(destination.ty)),
        );
    }

    pub fn assign_aggregate(&mut self, target: ExprId, value: ExprId) -> Place {
        let (source, destination) = (self.place(value), self.place(target));
        self.copy(destination, source, self.types.size(destination.ty));
        if destination.access.volatile { source } else { destination }
    }

    pub fn initialize(&mut self, object: Place, initializer: InitializerId) {
        let (types, elements) = (self.types, &self.unit.initializers[initializer][..]);
        if let [Element { offset: 0, bit_field: None, ty, value }] = *elements
            && self.filled_bytes(&elements[0]) == types.size(object.ty)
            && (types.plain(ty) == types.plain(object.ty) || types.is_array(ty))
        {
            return self.value_into(value, object);
        }
        if types.is_vector(object.ty) && !types.has_wide_lanes(object.ty) {
            let vector = self.vector(object.ty, elements);
            return self.store(object, vector);
        }
        if types.is_scalar(object.ty) && !types.is_aggregate(object.ty) {
            let zero = self.b.zero(types.ir(object.ty));
            let value = elements.iter().fold(zero, |_, element| self.value(element.value));
            return self.store(object, value);
        }
        // The path to each element is gone, and with it the knowledge of which lie in unions.
        let object = Self::untagged(object);
        let rest = self.fill_background(object, elements);
        for element in rest {
            let place = self.subobject(object, element.offset, element.ty);
            self.value_into(element.value, Self::as_bit_field(place, element.bit_field));
        }
    }

    fn filled_bytes(&self, element: &Element) -> u64 {
        if element.bit_field.is_some() {
            0
        } else {
            self.types.size(element.ty).min(self.types.size(self.ty(element.value)))
        }
    }

    /// Copies a template over the object, or zeroes it if the elements leave gaps. Returns those still to be stored.
    fn fill_background(&mut self, object: Place, elements: &[Element]) -> Vec<Element> {
        let (types, size) = (self.types, self.types.size(object.ty));
        let end = |element: &Element| element.offset + self.filled_bytes(element);
        let is_in_order = elements
            .windows(2)
            .all(|pair| end(&pair[0]) <= pair[1].offset && pair[0].offset < pair[1].offset);
        let bits = |element: &Element| {
            self.unit.constant(element.value).filter(|_| {
                is_in_order && element.bit_field.is_none() && !types.is_vector(element.ty)
            })
        };
        let nonzero =
            elements.iter().filter(|element| bits(element).is_some_and(|bits| bits != 0)).count();
        if nonzero >= TEMPLATE_ELEMENTS && size <= nonzero as u64 * TEMPLATE_BYTES_PER_ELEMENT {
            let mut template = vec![0; size as usize];
            for (element, bits) in
                elements.iter().filter_map(|element| Some((element, bits(element)?)))
            {
                let length = types.ir(element.ty).bytes() as usize;
                template[element.offset as usize..][..length]
                    .copy_from_slice(&bits.to_le_bytes()[..length]);
            }
            let rest = elements.iter().filter(|element| bits(element).is_none()).copied().collect();
            let symbol = self.module.constant_data("init", &template, types.align(object.ty));
            let address = self.b.symbol_address(symbol);
            self.copy(object, self.object(address, object.ty), size);
            return rest;
        }
        let is_covered = is_in_order
            && elements.iter().map(|element| self.filled_bytes(element)).sum::<u64>() == size;
        if is_covered
            && (elements.len() < TEMPLATE_ELEMENTS
                || elements.iter().all(|element| bits(element) != Some(0)))
        {
            return elements.to_vec();
        }
        let rest = elements.iter().filter(|element| bits(element) != Some(0)).copied().collect();
        let (zero, size) = (self.b.zero(ir::Type::I8), self.b.offset(size as i64));
        self.b.memset(
            object.address,
            zero,
            size,
            Access { volatile: object.access.volatile, ..Access::aligned(object.access.align()) },
        );
        rest
    }

    /// The vector that a braced list of its lanes makes.
    pub fn vector(&mut self, ty: Type, elements: &[Element]) -> Value {
        let format = self.types.ir(ty);
        let lane_of = |element: &Element| element.offset / u64::from(format.lane().bytes());
        let values: Vec<_> = elements.iter().map(|element| self.value(element.value)).collect();
        if let [whole] = values[..]
            && self.b.ty(whole) == format
        {
            return whole;
        }
        let constant =
            |this: &Self, value| this.b.const_bits(value).filter(|_| format.lane_bits() <= 64);
        let mut lanes = vec![0; format.lanes() as usize];
        for (element, &value) in elements.iter().zip(&values) {
            lanes[lane_of(element) as usize] = constant(self, value).unwrap_or(0) as u64;
        }
        let mut vector = self.b.vector(format, &lanes);
        for (element, &value) in elements.iter().zip(&values) {
            if constant(self, value).is_none() {
                let lane = self.b.int(ir::Type::I32, lane_of(element) as i64);
                vector = self.b.insert_lane(vector, lane, value);
            }
        }
        vector
    }
}
