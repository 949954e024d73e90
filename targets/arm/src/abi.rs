//! The AAPCS with its VFP variant: `lower-abi`, and where the lowered arguments go.
//!
//! Lowered integers take `r0` to `r3` and then the stack in order, with unused parameters for the
//! gaps. A lowered float has its register as its [`Param::place`], since a later one may fill a gap.

use passel_arm_opcodes::registers::{INTEGER_ARGUMENTS, d};
use passel_sdk::abi_stable::std_types::{RNone, RSome};
use passel_sdk::codegen::abi::{Assigner, Convention, Part, Passing, Place, extent};
use passel_sdk::codegen::arm::{homogeneous_parts, is_short_vector};
use passel_sdk::codegen::register_pairs::{atomics_as_asm, split_asm_operands};
use passel_sdk::codegen::variadic::{self, Variadic, store_field};
use passel_sdk::ir::{Builder, Function, Param, Signature, Type, Value};
use passel_sdk::mir::Reg;
use passel_sdk::plugin::Context;
use smallvec::SmallVec;

/// The place of a float on the stack. Any other is one more than the number of an `s` register.
const ON_STACK: u32 = 255;
/// A larger aggregate is copied to the stack as a whole, rather than word by word.
const MOST_BYTES_IN_WORDS: u64 = 32;
/// `r10` and `fp` are left out, since the frame may need them.
const REGISTER_PAIRS: &[[&str; 2]] =
    &[["r0", "r1"], ["r2", "r3"], ["r4", "r5"], ["r6", "r7"], ["r8", "r9"]];

pub fn lower(_: &mut Context, func: &mut Function) {
    atomics_as_asm(func, crate::wide_atomics::code);
    split_asm_operands(func, REGISTER_PAIRS);
    variadic::lower_function(func, &Aapcs::default());
}

/// The `d` register whose high half `reg` stands for, if it is such a stand-in. Only the places of
/// arguments and results hold these, and instruction selection replaces them.
pub fn whole_of_high_half(reg: Reg) -> Option<Reg> {
    (reg.bank() == d(0).bank()).then(|| reg.number().checked_sub(16).map(d))?
}

/// Where each lowered parameter is. The assigner then tells how much stack they take.
pub fn place_arguments(params: &[Param]) -> (SmallVec<[Place; 8]>, Assigner) {
    let (mut assigner, mut singles) =
        (Assigner::new(INTEGER_ARGUMENTS, &[], 4), Singles::default());
    let place = |param: &Param| {
        if param.aggregate.is_some() {
            return assigner.stack(param);
        } else if !param.ty.is_float() {
            return assigner.integer(param);
        }
        let size = param.ty.bytes().div_ceil(4);
        let single = match param.place {
            0 => singles.take(size, size),
            place => Some(place - 1).filter(|&single| single < 16),
        };
        let register = |single: u32| Place::Reg(d((single / 2 + single % 2 * 16) as usize));
        single.map_or_else(|| assigner.stack(param), register)
    };
    (params.iter().map(place).collect(), assigner)
}

/// Which of `s0` to `s15` are taken.
#[derive(Clone, Default)]
struct Singles(u32);

impl Singles {
    /// The first of `count` free registers in a row, at a multiple of `step`. Once something does
    /// not fit, nothing more does.
    fn take(&mut self, count: u32, step: u32) -> Option<u32> {
        let run = |first: u32| ((1 << count) - 1) << first;
        let first = (0..=16 - count).step_by(step as usize).find(|&first| self.0 & run(first) == 0);
        self.0 |= first.map_or(u32::MAX, run);
        first
    }
}

#[derive(Clone, Default)]
struct Aapcs {
    /// A variadic function uses only the integer registers, even for its named parameters.
    is_variadic: bool,
    integers_taken: u32,
    singles: Singles,
    stack_bytes: u32,
    /// How many words the last parameter passed over.
    skipped: u32,
    /// Those of the lowered floats so far.
    places: Vec<u32>,
}

fn words(bytes: u32) -> SmallVec<[Part; 2]> {
    (0..bytes).step_by(4).map(|offset| Part { offset, ty: Type::I32 }).collect()
}

/// Whether it goes in one integer register as it is.
fn is_word(param: &Param) -> bool {
    let ty = param.ty;
    param.aggregate.is_none() && ty.bytes() <= 4 && !ty.is_float() && !ty.is_vector()
}

impl Aapcs {
    /// If it travels in floating-point registers: its parts, and the bytes in one of its members.
    fn float_parts(&self, param: &Param) -> Option<(SmallVec<[Part; 2]>, u32)> {
        let member = match &param.aggregate {
            _ if self.is_variadic => return None,
            RSome(_) => homogeneous_parts(param)?[0].ty,
            RNone => Some(param.ty)
                .filter(|&ty| ty.is_float() && !ty.is_vector() || is_short_vector(ty))?,
        };
        let ty = if member == Type::F32 { Type::F32 } else { Type::F64 };
        let offsets = (0..extent(param).0 as u32).step_by(ty.bytes() as usize);
        (member.bytes() >= 4)
            .then(|| (offsets.map(|offset| Part { offset, ty }).collect(), member.bytes()))
    }

    fn pass_floats(&mut self, param: &Param, parts: SmallVec<[Part; 2]>, member: u32) -> Passing {
        let (size, is_scalar) =
            (extent(param).0 as u32, param.ty.is_float() && !param.ty.is_vector());
        let Some(first) = self.singles.take(size / 4, member / 4) else {
            self.stack_bytes =
                self.stack_bytes.next_multiple_of(Self::stack_alignment(param)) + size;
            self.places.extend(is_scalar.then_some(ON_STACK));
            return if is_scalar { Passing::Direct } else { Self::on_stack(param) };
        };
        self.places.extend(parts.iter().map(|part| 1 + first + part.offset / 4));
        if is_scalar { Passing::Direct } else { Passing::Parts(parts) }
    }

    /// The callee moves an aggregate that the stack does not align as its type needs.
    fn on_stack(param: &Param) -> Passing {
        let is_aligned =
            param.aggregate.is_none() || extent(param).1 <= Self::stack_alignment(param);
        if is_aligned { Passing::Memory } else { Passing::Split(SmallVec::new()) }
    }
}

impl Convention for Aapcs {
    const RETURNS_RESULT_POINTER: bool = false;

    fn begin(&mut self, signature: &Signature) {
        self.is_variadic = signature.is_variadic();
    }

    fn result(&mut self, result: &Param) -> Passing {
        let size = extent(result).0;
        match self.float_parts(result) {
            Some(_) if result.ty.is_float() && !result.ty.is_vector() => Passing::Direct,
            Some((parts, _)) => Passing::Parts(parts),
            None if is_word(result) => Passing::Direct,
            None if size <= if result.aggregate.is_some() { 4 } else { 16 } => {
                Passing::Parts(words(size as u32))
            }
            None => {
                self.integers_taken = 1;
                Passing::Memory
            }
        }
    }

    fn parameter(&mut self, param: &Param, _: bool) -> Passing {
        if let Some((parts, member)) = self.float_parts(param) {
            return self.pass_floats(param, parts, member);
        }
        let (size, align, taken) =
            (extent(param).0, Self::stack_alignment(param), self.integers_taken);
        let count = size.div_ceil(4) as u32;
        let mut first = taken.next_multiple_of(align / 4);
        // Nothing is split between registers and the stack once floats have gone there.
        if first + count > 4 && self.stack_bytes > 0 {
            first = 4;
        }
        let in_registers = count.min(4 - first);
        (self.skipped, self.integers_taken) = (first - taken, first + in_registers);
        if in_registers < count {
            let start = self.stack_bytes.next_multiple_of(align);
            self.skipped += (start - self.stack_bytes) / 4;
            self.stack_bytes = start.saturating_add(4 * (count - in_registers));
        }
        match () {
            () if is_word(param) => Passing::Direct,
            () if size <= MOST_BYTES_IN_WORDS || param.aggregate.is_none() => {
                Passing::Parts(words(size as u32))
            }
            () if in_registers == 0 => Self::on_stack(param),
            () => Passing::Split(words(4 * in_registers)),
        }
    }

    fn finish(&mut self, signature: &mut Signature) {
        let floats = signature.params.iter_mut().filter(|param| param.ty.is_float());
        floats.zip(&self.places).for_each(|(param, &place)| param.place = place);
    }

    /// Only the members' alignment counts, here and in choosing an even register.
    fn stack_alignment(param: &Param) -> u32 {
        let aggregate = param.aggregate.as_ref();
        aggregate.map_or(extent(param).1, |aggregate| aggregate.member_align).clamp(4, 8)
    }

    fn take_padding(&mut self) -> SmallVec<[Type; 2]> {
        SmallVec::from_elem(Type::I32, std::mem::take(&mut self.skipped) as usize)
    }
}

impl Variadic for Aapcs {
    const SAVES_BELOW_STACK: bool = true;

    fn unnamed_registers(&self) -> (u64, Vec<(i64, Type)>) {
        let saved = words(4 * (4 - self.integers_taken));
        (4 * saved.len() as u64, saved.iter().map(|part| (part.offset.into(), part.ty)).collect())
    }

    fn start(&self, b: &mut Builder, list: Value, save_area: Value, _: Value) {
        store_field(b, list, 0, save_area);
    }

    fn next_address(&self, b: &mut Builder, list: Value, param: &Param) -> Value {
        variadic::next_on_stack(b, list, 0, extent(param).0, Self::stack_alignment(param))
    }
}
