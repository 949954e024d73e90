//! Builds the description of x86-64 Linux that front ends and passes see.

use passel_sdk::abi_stable::prefix_type::PrefixTypeTrait;
use passel_sdk::abi_stable::std_types::{ROption, RString};
use passel_sdk::codegen::linux::{self, System, leak};
use passel_sdk::ir::{AtomicOp, Immediate, Opcode, Template, Type};
use passel_sdk::target::{
    AddressMode, CAbi, Cost, Identity, ScalarFacts, Target, TargetDescription, TargetOptions,
    VaListKind, VectorFacts,
};
use passel_x86_64_opcodes::INSTRUCTION_SET;

use crate::features::{AVX2, AVX512, Machine};
use crate::select::{CONSTRAINTS, builtins};
use crate::support::support;

const ARCH: &str = "x86_64";
const SYSTEM: System = System::gnu(ARCH);

pub fn configure(options: &TargetOptions) -> Result<Target, String> {
    let triple = SYSTEM.triple(options)?;
    let machine = Machine::from_options(options)?;
    let max_bits = machine.vector_bytes() * 8;
    let description = TargetDescription {
        identity: leak(Identity {
            triple: triple.into(),
            arch: ARCH.into(),
            cpu: machine.cpu_name().into(),
            features: machine.features.names().map(RString::from).collect(),
        }),
        options: leak(options.clone()),
        c: leak(c_abi(options, machine)),
        tools: leak(SYSTEM.tools("--64")),
        scalars: leak(ScalarFacts {
            register_bits: 64,
            register_count: 15,
            branch_mispredict: Cost(machine.tuning().mispredict),
            fast_unaligned_access: true,
            widest_copy_bytes: machine.vector_bytes().min(32),
            max_inline_copies: if options.optimize_size { 4 } else { 8 },
            aligns_register_pairs: false,
        }),
        vectors: leak(VectorFacts {
            min_bits: 128,
            max_bits,
            preferred_bits: max_bits.min(machine.preferred_bits),
            scalable: false,
            register_count: 16,
            predicate_register_count: if machine.has(AVX512) { 7 } else { 0 },
            has_extending_loads: true,
            page_size: 4096,
            function_letters: *b"bde",
        }),
        instruction_set: &INSTRUCTION_SET,
        private: machine.to_private(),
        cost_hook: cost,
        selects_hook: selects,
        address_hook: is_legal_address,
    };
    Ok(description.leak_into_prefix())
}

/// A program that sees an extension's macro uses its intrinsics. AVX's need 256-bit registers, which
/// are only used with AVX2.
fn c_abi(options: &TargetOptions, machine: Machine) -> CAbi {
    #[rustfmt::skip]
    const ALWAYS: [&str; 10] = [
        "__x86_64__", "__x86_64", "__amd64__", "__amd64", "__SSE__", "__SSE2__", "__SSE_MATH__", "__SSE2_MATH__",
        "__code_model_small__", "__GCC_ASM_FLAG_OUTPUTS__",
    ];
    let extensions: Vec<String> = machine
        .features
        .names()
        .filter(|name| machine.has(AVX2) || !matches!(*name, "avx" | "fma" | "f16c"))
        .map(|name| format!("__{}__", name.to_uppercase().replace('.', "_")))
        .collect();
    let macros: Vec<_> = ALWAYS
        .into_iter()
        .chain(extensions.iter().map(String::as_str))
        .map(|name| (name, "1"))
        .collect();
    let fields = [
        ("gp_offset", Type::I32),
        ("fp_offset", Type::I32),
        ("overflow_arg_area", Type::PTR),
        ("reg_save_area", Type::PTR),
    ];
    let va_list = linux::va_list(VaListKind::ARRAY_OF_STRUCT, "__va_list_tag", &fields);
    CAbi {
        long_double_format: Type::F80,
        max_vector_alignment: machine.vector_bytes(),
        builtins: builtins().chain(crate::cpu_model::builtins()).collect(),
        bit_int_chunk: 8,
        ..SYSTEM.lp64(options, va_list, &macros, CONSTRAINTS)
    }
}

extern "C" fn cost(target: Target, opcode: Opcode, ty: Type, second: Type) -> ROption<Cost> {
    support(Machine::of(target), opcode, ty, second).cost().into()
}

extern "C" fn selects(target: Target, template: Template, ty: Type, second: Type) -> bool {
    let has_form = match template.opcode {
        Opcode::ATOMIC_RMW => match AtomicOp::decode(template.immediate) {
            AtomicOp::Exchange | AtomicOp::Add | AtomicOp::Sub => true,
            op => op != AtomicOp::Nand && second == Type::VOID,
        },
        Opcode::GATHER | Opcode::SCATTER => matches!(template.immediate, 1 | 2 | 4 | 8),
        _ => true,
    };
    has_form && support(Machine::of(target), template.opcode, ty, second).is_selected()
}

/// Position-independent code reaches a symbol only relative to the instruction pointer.
extern "C" fn is_legal_address(_: Target, mode: AddressMode, _: Type) -> bool {
    let has_registers = mode.has_base || mode.scale != 0;
    i32::try_from(mode.offset).is_ok()
        && matches!(mode.scale, 0 | 1 | 2 | 4 | 8)
        && !(mode.has_symbol && has_registers)
}
