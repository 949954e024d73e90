//! The psABI's calling convention: `lower-abi`, and where the lowered arguments go.
//!
//! After lowering, each parameter is one word or a float for which a float register is left. The
//! words fill `a0` to `a7` and then the stack, so a pair may straddle the two.

use passel_riscv_opcodes::registers::{FLOAT_ARGUMENTS, INTEGER_ARGUMENTS};
use passel_sdk::abi_stable::std_types::{RNone, RSome};
use passel_sdk::codegen::abi::{Assigner, Convention, Part, Passing, Place, extent};
use passel_sdk::codegen::register_pairs::split_asm_operands;
use passel_sdk::codegen::variadic::{self, Variadic};
use passel_sdk::ir::{Access, Builder, Function, Param, ParamFlags, Type, Value};
use passel_sdk::plugin::Context;
use smallvec::{SmallVec, smallvec};

use crate::features::Machine;

const REGISTERS: u32 = 8;
const REGISTER_PAIRS: &[[&str; 2]] =
    &[["a0", "a1"], ["a2", "a3"], ["a4", "a5"], ["a6", "a7"], ["t3", "t4"], ["t5", "t6"]];

pub fn lower(cx: &mut Context, func: &mut Function) {
    split_asm_operands(func, REGISTER_PAIRS);
    variadic::lower_function(func, &PsAbi::new(Machine::of(cx.target())));
}

/// Where each lowered parameter is. The assigner then tells how much stack they take.
pub fn place_arguments(machine: Machine, params: &[Param]) -> (SmallVec<[Place; 8]>, Assigner) {
    let mut assigner = Assigner::new(INTEGER_ARGUMENTS, FLOAT_ARGUMENTS, machine.word.into());
    let place = |param: &Param| match param.aggregate {
        RSome(_) => assigner.stack(param),
        RNone if param.ty.is_float() => assigner.vector(param),
        RNone => assigner.integer(param),
    };
    (params.iter().map(place).collect(), assigner)
}

#[derive(Clone)]
struct PsAbi {
    machine: Machine,
    /// How many words, in registers or on the stack, and how many float registers are taken.
    words: u32,
    floats: u32,
    /// Whether the last parameter passed over a word.
    is_padded: bool,
}

impl PsAbi {
    fn new(machine: Machine) -> Self {
        Self { machine, words: 0, floats: 0, is_padded: false }
    }

    /// The members of a value that is one or two floats, or a float and an integer.
    fn flatten(&self, param: &Param) -> Option<SmallVec<[Part; 2]>> {
        let RSome(aggregate) = &param.aggregate else {
            return self
                .machine
                .is_hard_float(param.ty)
                .then(|| smallvec![Part { offset: 0, ty: param.ty }]);
        };
        let (fields, word) = (&aggregate.fields, u32::from(self.machine.word));
        let is_allowed =
            |ty: Type| self.machine.is_hard_float(ty) || ty.is_int() && !ty.is_vector();
        if aggregate.has_union
            || param.flags.intersects(ParamFlags::MANY_MEMBERS | ParamFlags::FLEXIBLE_ARRAY)
            || !fields.iter().all(|field| is_allowed(field.ty))
            || !fields.iter().any(|field| field.ty.is_float())
        {
            return None;
        }
        // Several integer fields are the bytes of one bit-field.
        let members = fields.chunk_by(|left, right| left.ty.is_int() && right.ty.is_int());
        members
            .map(|member| {
                let (offset, ty) = (member[0].offset, member[0].ty);
                let bytes = (ty.bytes() * member.len() as u32).next_power_of_two();
                match ty.is_float() {
                    true => Some(Part { offset, ty }),
                    false => (bytes <= word).then(|| Part { offset, ty: Type::int(8 * bytes) }),
                }
            })
            .collect()
    }

    /// How a value travels in words.
    fn in_words(&self, param: &Param) -> Passing {
        let (size, word) = (extent(param).0, u32::from(self.machine.word));
        let is_integer = param.aggregate.is_none() && !param.ty.is_float() && !param.ty.is_vector();
        let part = |offset: u32| Part {
            offset,
            ty: Type::int(8 * (size as u32 - offset).min(word).next_power_of_two()),
        };
        match size.div_ceil(word.into()) {
            1 if is_integer => Passing::Direct,
            0..=2 => Passing::Parts((0..size as u32).step_by(word as usize).map(part).collect()),
            _ => Passing::Reference,
        }
    }

    /// The alignment of a value that is passed in words.
    fn alignment(&self, param: &Param) -> u32 {
        extent(param).1.min(2 * u32::from(self.machine.word))
    }
}

impl Convention for PsAbi {
    const RETURNS_RESULT_POINTER: bool = false;

    fn result(&mut self, result: &Param) -> Passing {
        let passing = Self::new(self.machine).parameter(result, true);
        self.words += u32::from(passing == Passing::Reference);
        passing
    }

    fn parameter(&mut self, param: &Param, is_named: bool) -> Passing {
        if let Some(parts) = self.flatten(param).filter(|_| is_named) {
            let floats = parts.iter().filter(|part| part.ty.is_float()).count() as u32;
            let words = parts.len() as u32 - floats;
            if self.floats + floats <= REGISTERS && (words == 0 || self.words < REGISTERS) {
                (self.floats, self.words) = (self.floats + floats, self.words + words);
                return if param.aggregate.is_some() {
                    Passing::Parts(parts)
                } else {
                    Passing::Direct
                };
            }
        }
        let passing = self.in_words(param);
        let count = if let Passing::Parts(parts) = &passing { parts.len() as u32 } else { 1 };
        let is_aligned = count == 2
            && self.alignment(param) > self.machine.word.into()
            && (!is_named || self.words >= REGISTERS);
        self.is_padded = is_aligned && self.words % 2 == 1;
        self.words += count + u32::from(self.is_padded);
        passing
    }

    fn take_padding(&mut self) -> SmallVec<[Type; 2]> {
        std::mem::take(&mut self.is_padded).then(|| self.machine.word_type()).into_iter().collect()
    }
}

impl Variadic for PsAbi {
    const SAVES_BELOW_STACK: bool = true;

    fn unnamed_registers(&self) -> (u64, Vec<(i64, Type)>) {
        let (count, word) = (REGISTERS.saturating_sub(self.words), u32::from(self.machine.word));
        let saved = (0..count).map(|index| ((index * word).into(), self.machine.word_type()));
        ((count * word).into(), saved.collect())
    }

    fn start(&self, b: &mut Builder, list: Value, save_area: Value, _: Value) {
        variadic::store_field(b, list, 0, save_area);
    }

    fn next_address(&self, b: &mut Builder, list: Value, param: &Param) -> Value {
        if self.in_words(param) != Passing::Reference {
            return variadic::next_on_stack(b, list, 0, extent(param).0, self.alignment(param));
        }
        let pointer = b.pointer_type();
        let place = self.next_address(b, list, &Param::new(pointer));
        b.load(pointer, place, Access::aligned(pointer.bytes()))
    }
}
