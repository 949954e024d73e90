//! The System V calling convention: `lower-abi`, and where the lowered arguments go.

use passel_sdk::abi_stable::std_types::RSome;
use passel_sdk::codegen::abi::{
    self, Assigner, Convention, Part, Passing, Place, extent, is_vector_class,
};
use passel_sdk::codegen::variadic::{self, Variadic, load_field, store_field};
use passel_sdk::ir::{Builder, Field, Function, IntCC, Opcode, Param, Type, Value};
use passel_sdk::plugin::Context;
use passel_x86_64_opcodes::registers::{INTEGER_ARGUMENTS, VECTOR_ARGUMENTS};
use smallvec::{SmallVec, smallvec};

use crate::features::Machine;

/// The layout of a `va_list`, and of the area in which the registers are saved.
const INTEGER_OFFSET: i64 = 0;
const VECTOR_OFFSET: i64 = 4;
const STACK_AREA: i64 = 8;
const SAVE_AREA: i64 = 16;
const INTEGER_AREA_END: i64 = 48;
const VECTOR_AREA_END: i64 = 176;

pub fn lower(cx: &mut Context, func: &mut Function) {
    crate::cpu_model::lower(cx.declarations(), func);
    crate::flag_outputs::lower(func);
    variadic::lower_function(func, &SystemV::new(Machine::of(cx.target())));
}

/// Where each lowered parameter is. The assigner then tells how much stack they take.
pub fn place_arguments(params: &[Param]) -> (SmallVec<[Place; 8]>, Assigner) {
    let mut assigner = Assigner::new(INTEGER_ARGUMENTS, VECTOR_ARGUMENTS, 8);
    let place = |param: &Param| match param.ty {
        ty if param.aggregate.is_some() || ty == Type::F80 => assigner.stack(param),
        ty if is_vector_class(ty) => assigner.vector(param),
        _ => assigner.integer(param),
    };
    (params.iter().map(place).collect(), assigner)
}

/// The ABI's class of eight bytes of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Padding,
    Integer,
    Sse,
    /// The continuation of a vector.
    SseUp,
    X87,
    X87Up,
    Memory,
}

impl Class {
    fn merge(self, other: Class) -> Class {
        match (self, other) {
            _ if self == other => self,
            (Class::Padding, class) | (class, Class::Padding) => class,
            (Class::Memory, _) | (_, Class::Memory) => Class::Memory,
            (Class::Integer, _) | (_, Class::Integer) => Class::Integer,
            (Class::X87 | Class::X87Up, _) | (_, Class::X87 | Class::X87Up) => Class::Memory,
            _ => Class::Sse,
        }
    }

    /// The class of the first eight bytes of a field, and that of the rest.
    fn of(ty: Type) -> (Class, Class) {
        match ty {
            Type::F80 => (Class::X87, Class::X87Up),
            // GCC passes these oddities as it did before there were vector registers for them.
            _ if ty == Type::F64.by(1) || ty == Type::F32.by(1) => (Class::Memory, Class::Memory),
            _ if ty.is_float() || ty.is_vector() && ty.bytes() >= 8 => (Class::Sse, Class::SseUp),
            _ => (Class::Integer, Class::Integer),
        }
    }
}

/// The argument registers that are left.
#[derive(Clone)]
struct SystemV {
    integers: usize,
    vectors: usize,
    vector_bytes: u32,
}

impl SystemV {
    fn new(machine: Machine) -> Self {
        Self {
            integers: INTEGER_ARGUMENTS.len(),
            vectors: VECTOR_ARGUMENTS.len(),
            vector_bytes: machine.vector_bytes(),
        }
    }

    /// The pieces in which a value would travel if there were registers enough.
    fn parts(&self, param: &Param, widest: u32) -> Option<SmallVec<[Part; 2]>> {
        let (size, whole) = (extent(param).0, [Field { offset: 0, ty: param.ty }]);
        if size > u64::from(widest) {
            return None;
        }
        let size = size as u32;
        let mut classes: SmallVec<[Class; 8]> =
            smallvec![Class::Padding; size.div_ceil(8) as usize];
        for field in param.aggregate.as_ref().map_or(&whole[..], |aggregate| &aggregate.fields) {
            let bytes = field.ty.bytes().next_power_of_two();
            if field.offset % bytes != 0 {
                return None;
            }
            let (first, rest) = Class::of(field.ty);
            for (position, class) in classes
                .iter_mut()
                .skip(field.offset as usize / 8)
                .take(bytes.div_ceil(8) as usize)
                .enumerate()
            {
                *class = class.merge(if position == 0 { first } else { rest });
            }
        }
        match classes.as_slice() {
            [Class::X87, Class::X87Up] => {
                return Some(smallvec![Part { offset: 0, ty: Type::F80 }]);
            }
            [Class::Sse, rest @ ..]
                if !rest.is_empty() && rest.iter().all(|&class| class == Class::SseUp) =>
            {
                return Some(smallvec![Part { offset: 0, ty: Type::I64.by(size / 8) }]);
            }
            [_, _, _, ..] => return None,
            _ => {}
        }
        let mut parts = SmallVec::new();
        for (offset, class) in (0..).step_by(8).zip(classes) {
            let bytes = (size - offset).min(8).next_power_of_two();
            match class {
                Class::Padding => {}
                Class::Integer => parts.push(Part { offset, ty: Type::int(bytes * 8) }),
                Class::Sse | Class::SseUp => {
                    parts.push(Part { offset, ty: if bytes == 8 { Type::F64 } else { Type::F32 } })
                }
                _ => return None,
            }
        }
        Some(parts)
    }

    /// Whether isel can place the value by itself.
    fn is_direct(param: &Param, parts: &[Part]) -> bool {
        let is_whole = |part: &Part| is_vector_class(part.ty) == is_vector_class(param.ty);
        param.aggregate.is_none() && matches!(parts, [part] if is_whole(part))
    }
}

impl Convention for SystemV {
    const RETURNS_RESULT_POINTER: bool = true;

    fn result(&mut self, result: &Param) -> Passing {
        if let RSome(aggregate) = &result.aggregate
            && aggregate.is_complex
            && aggregate.fields.first().is_some_and(|field| field.ty == Type::F80)
        {
            return Passing::Parts([0, 16].map(|offset| Part { offset, ty: Type::F80 }).into());
        }
        match self.parts(result, self.vector_bytes) {
            Some(parts) if Self::is_direct(result, &parts) => Passing::Direct,
            Some(parts) => Passing::Parts(parts),
            None => {
                self.integers -= 1;
                Passing::Memory
            }
        }
    }

    fn parameter(&mut self, param: &Param, is_named: bool) -> Passing {
        if param.aggregate.is_none() && !param.ty.is_vector() && param.ty != Type::I128 {
            match param.ty {
                Type::F80 => {}
                ty if ty.is_float() => self.vectors = self.vectors.saturating_sub(1),
                _ => self.integers = self.integers.saturating_sub(1),
            }
            return Passing::Direct;
        }
        let parts = self.parts(param, if is_named { self.vector_bytes } else { 16 });
        let Some(parts) = parts.filter(|parts| parts.iter().all(|part| part.ty != Type::F80))
        else {
            return Passing::Memory;
        };
        let (integers, vectors) = count_registers(&parts);
        if integers > self.integers || vectors > self.vectors {
            return Passing::Memory;
        }
        (self.integers, self.vectors) = (self.integers - integers, self.vectors - vectors);
        if Self::is_direct(param, &parts) { Passing::Direct } else { Passing::Parts(parts) }
    }
}

/// How many integer and vector registers the parts take.
fn count_registers(parts: &[Part]) -> (usize, usize) {
    let vectors = parts.iter().filter(|part| is_vector_class(part.ty)).count();
    (parts.len() - vectors, vectors)
}

/// Where the unnamed integers and the unnamed vectors start in the save area.
fn first_unnamed(rest: &SystemV) -> (i64, i64) {
    (INTEGER_AREA_END - 8 * rest.integers as i64, VECTOR_AREA_END - 16 * rest.vectors as i64)
}

impl Variadic for SystemV {
    fn unnamed_registers(&self) -> (u64, Vec<(i64, Type)>) {
        let (first_integer, first_vector) = first_unnamed(self);
        let integers =
            (first_integer..INTEGER_AREA_END).step_by(8).map(|offset| (offset, Type::I64));
        let vectors =
            (first_vector..VECTOR_AREA_END).step_by(16).map(|offset| (offset, Type::I64.by(2)));
        (VECTOR_AREA_END as u64, integers.chain(vectors).collect())
    }

    fn start(&self, b: &mut Builder, list: Value, save_area: Value, stack_area: Value) {
        let (first_integer, first_vector) = first_unnamed(self);
        let fields = [
            (INTEGER_OFFSET, b.int(Type::I32, first_integer)),
            (VECTOR_OFFSET, b.int(Type::I32, first_vector)),
            (STACK_AREA, stack_area),
            (SAVE_AREA, save_area),
        ];
        fields.into_iter().for_each(|(field, value)| store_field(b, list, field, value));
    }

    fn next_address(&self, b: &mut Builder, list: Value, param: &Param) -> Value {
        let (size, align) = extent(param);
        let on_stack = |b: &mut Builder| variadic::next_on_stack(b, list, STACK_AREA, size, align);
        let parts = match self.clone().parameter(param, false) {
            Passing::Direct if param.ty != Type::F80 => smallvec![Part { offset: 0, ty: param.ty }],
            Passing::Parts(parts) => parts,
            _ => return on_stack(b),
        };
        let (integers, vectors) = count_registers(&parts);
        let areas = [
            (INTEGER_OFFSET, integers as i64, 8, INTEGER_AREA_END),
            (VECTOR_OFFSET, vectors as i64, 16, VECTOR_AREA_END),
        ];
        let mut fits = None;
        for (field, count, stride, end) in areas.into_iter().filter(|area| area.1 > 0) {
            let offset = load_field(b, list, field, Type::I32);
            let has_room = b.icmp_imm(IntCC::Ule, offset, end - count * stride);
            fits = Some(fits.map_or(has_room, |fits| b.and(fits, has_room)));
        }
        // Nothing but padding was passed, so any address will do.
        let Some(fits) = fits else { return abi::join(b, param, &[], &[]) };
        let in_registers = |b: &mut Builder| {
            let save_area = load_field(b, list, SAVE_AREA, Type::PTR);
            let mut places = SmallVec::<[Value; 2]>::new();
            for part in &parts {
                let (field, _, stride, _) = areas[usize::from(is_vector_class(part.ty))];
                let offset = load_field(b, list, field, Type::I32);
                let next = b.binary_imm(Opcode::ADD, offset, stride);
                store_field(b, list, field, next);
                let offset = b.zext(Type::I64, offset);
                places.push(b.ptradd(save_area, offset));
            }
            let is_contiguous = parts[0].offset == 0 && (parts.len() == 1 || vectors == 0);
            if is_contiguous {
                places[0]
            } else {
                variadic::gather_parts(b, param, &parts, &places)
            }
        };
        variadic::choose(b, fits, in_registers, on_stack)
    }
}
