//! The AAPCS64: `lower-abi`, and where the lowered arguments go.

use passel_aarch64_opcodes::registers::{
    INTEGER_ARGUMENTS, PREDICATE_ARGUMENTS, RESULT_POINTER, VECTOR_ARGUMENTS,
};
use passel_sdk::abi_stable::std_types::RSome;
use passel_sdk::codegen::abi::{
    Assigner, Convention, Part, Passing, Place, extent, is_vector_class,
};
use passel_sdk::codegen::arm::homogeneous_parts;
use passel_sdk::codegen::register_pairs::{atomics_as_asm, split_asm_operands};
use passel_sdk::codegen::variadic::{self, Variadic, load_field, store_field};
use passel_sdk::ir::{Access, Builder, Function, IntCC, Opcode, Param, ParamFlags, Type, Value};
use passel_sdk::plugin::Context;
use smallvec::SmallVec;

use crate::features::{LSE128, Machine};

/// The fields of a `va_list`. Each offset counts up to zero, from below the top of its save area.
const STACK: i64 = 0;
const TOPS: [i64; 2] = [8, 16];
const OFFSETS: [i64; 2] = [24, 28];
const STRIDES: [i64; 2] = [8, 16];
const REGISTERS: usize = 8;

#[rustfmt::skip]
const REGISTER_PAIRS: &[[&str; 2]] = &[
    ["x2", "x3"], ["x4", "x5"], ["x6", "x7"], ["x8", "x9"], ["x10", "x11"], ["x12", "x13"], ["x14", "x15"], ["x0", "x1"],
];

pub fn lower(cx: &mut Context, func: &mut Function) {
    if Machine::of(cx.target()).has(LSE128) {
        atomics_as_asm(func, crate::wide_atomics::code);
    }
    split_asm_operands(func, REGISTER_PAIRS);
    variadic::lower_function(func, &Aapcs { left: [REGISTERS; 2], skipped: [0; 2] });
}

fn is_predicate(param: &Param) -> bool {
    param.ty.is_scalable() && param.ty.is_mask()
}

/// Where each lowered parameter is. The assigner then tells how much stack they take.
pub fn place_arguments(params: &[Param]) -> (SmallVec<[Place; 8]>, Assigner) {
    let mut assigner = Assigner::new(INTEGER_ARGUMENTS, VECTOR_ARGUMENTS, 8);
    let mut predicates = PREDICATE_ARGUMENTS.iter().copied();
    let place = |param: &Param| match &param.aggregate {
        RSome(_) => assigner.stack(param),
        _ if param.flags.contains(ParamFlags::RESULT) => Place::Reg(RESULT_POINTER),
        _ if is_predicate(param) => {
            predicates.next().map_or_else(|| assigner.stack(param), Place::Reg)
        }
        _ if is_vector_class(param.ty) => assigner.vector(param),
        _ => assigner.integer(param),
    };
    (params.iter().map(place).collect(), assigner)
}

/// For the integer and for the vector registers: how many are left, and how many were just passed over.
#[derive(Clone)]
struct Aapcs {
    left: [usize; 2],
    skipped: [usize; 2],
}

/// How a value would travel if there were registers enough.
fn classify(param: &Param) -> Passing {
    let size = extent(param).0;
    match homogeneous_parts(param) {
        Some(parts) => Passing::Parts(parts),
        _ if param.ty.is_scalable() => Passing::Direct,
        _ if size > 16 => Passing::Reference,
        _ if param.aggregate.is_none()
            && param.ty != Type::I128
            && (!param.ty.is_vector() || size >= 8) =>
        {
            Passing::Direct
        }
        _ => {
            let part = |offset: u32| Part {
                offset,
                ty: Type::int(8 * (size as u32 - offset).min(8).next_power_of_two()),
            };
            Passing::Parts((0..size as u32).step_by(8).map(part).collect())
        }
    }
}

/// Which kind of register a value takes, and how many.
fn demand(param: &Param, passing: &Passing) -> (usize, usize) {
    match passing {
        Passing::Parts(parts) => {
            (parts.first().is_some_and(|part| is_vector_class(part.ty)).into(), parts.len())
        }
        Passing::Direct => (is_vector_class(param.ty).into(), usize::from(!is_predicate(param))),
        _ => (0, 1),
    }
}

impl Convention for Aapcs {
    const RETURNS_RESULT_POINTER: bool = false;

    fn result(&mut self, result: &Param) -> Passing {
        classify(result)
    }

    fn parameter(&mut self, param: &Param, _: bool) -> Passing {
        let passing = classify(param);
        let (kind, count) = demand(param, &passing);
        let left = self.left[kind];
        let is_pair = kind == 0 && count == 2 && Self::stack_alignment(param) == 16;
        // What does not fit goes to the stack whole, and nothing after it gets a register of that kind.
        self.skipped[kind] = if count > left { left } else { usize::from(is_pair) * (left % 2) };
        self.left[kind] = (left - self.skipped[kind]).saturating_sub(count);
        if count > left && matches!(passing, Passing::Parts(_)) { Passing::Memory } else { passing }
    }

    /// Only the members' alignment counts, here and in choosing an even register.
    fn stack_alignment(param: &Param) -> u32 {
        let members = param.aggregate.as_ref().map_or(16, |aggregate| aggregate.member_align);
        extent(param).1.min(members).min(16)
    }

    fn take_padding(&mut self) -> SmallVec<[Type; 2]> {
        let [integers, vectors] = std::mem::take(&mut self.skipped);
        std::iter::repeat_n(Type::I64, integers)
            .chain(std::iter::repeat_n(Type::F64, vectors))
            .collect()
    }
}

impl Variadic for Aapcs {
    fn unnamed_registers(&self) -> (u64, Vec<(i64, Type)>) {
        let tops = [64, 192];
        let saved = |kind: usize, ty| {
            (1..=self.left[kind] as i64)
                .rev()
                .map(move |below| (tops[kind] - below * STRIDES[kind], ty))
        };
        (192, saved(0, Type::I64).chain(saved(1, Type::I64.by(2))).collect())
    }

    fn start(&self, b: &mut Builder, list: Value, save_area: Value, stack_area: Value) {
        store_field(b, list, STACK, stack_area);
        for (kind, top) in [64, 192].into_iter().enumerate() {
            let (top, offset) = (
                b.ptradd_imm(save_area, top),
                b.int(Type::I32, -STRIDES[kind] * self.left[kind] as i64),
            );
            store_field(b, list, TOPS[kind], top);
            store_field(b, list, OFFSETS[kind], offset);
        }
    }

    fn next_address(&self, b: &mut Builder, list: Value, param: &Param) -> Value {
        let passing = classify(param);
        if passing == Passing::Reference {
            let place = self.next_address(b, list, &Param::new(Type::PTR));
            return b.load(Type::PTR, place, Access::aligned(8));
        }
        let ((kind, count), size, align) =
            (demand(param, &passing), extent(param).0, Self::stack_alignment(param));
        let mut offset = load_field(b, list, OFFSETS[kind], Type::I32);
        if kind == 0 && count == 2 && align >= 16 {
            let raised = b.binary_imm(Opcode::ADD, offset, 15);
            offset = b.binary_imm(Opcode::AND, raised, -16);
        }
        let next = b.binary_imm(Opcode::ADD, offset, STRIDES[kind] * count as i64);
        store_field(b, list, OFFSETS[kind], next);
        let fits = b.icmp_imm(IntCC::Sle, next, 0);
        let in_registers = |b: &mut Builder| {
            let (top, offset) =
                (load_field(b, list, TOPS[kind], Type::PTR), b.sext(Type::I64, offset));
            let first = b.ptradd(top, offset);
            match &passing {
                Passing::Parts(parts) if kind == 1 && count > 1 => {
                    let places: Vec<Value> =
                        (0..count as i64).map(|index| b.ptradd_imm(first, 16 * index)).collect();
                    variadic::gather_parts(b, param, parts, &places)
                }
                _ => first,
            }
        };
        variadic::choose(b, fits, in_registers, |b| {
            variadic::next_on_stack(b, list, STACK, size, align)
        })
    }
}
