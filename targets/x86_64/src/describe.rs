//! Builds the description of x86-64 Linux that front ends and passes see.

use passel_sdk::abi_stable::std_types::RString;
use passel_sdk::codegen::describe::{Capabilities, Facts};
use passel_sdk::codegen::linux::{self, System};
use passel_sdk::codegen::support::Support;
use passel_sdk::ir::{AtomicOp, Immediate, Opcode, Template, Type};
use passel_sdk::target::{
    AddressMode, CAbi, Cost, Identity, ScalarFacts, Target, TargetOptions, VaListKind, VectorFacts,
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
    let facts = Facts {
        identity: Identity {
            triple: triple.into(),
            arch: ARCH.into(),
            cpu: machine.cpu_name().into(),
            features: machine.features.names().map(RString::from).collect(),
        },
        options: options.clone(),
        c: c_abi(options, machine),
        tools: SYSTEM.tools("--64"),
        scalars: ScalarFacts {
            register_bits: 64,
            register_count: 15,
            branch_mispredict: Cost(machine.tuning().mispredict),
            fast_unaligned_access: true,
            widest_copy_bytes: machine.vector_bytes().min(32),
            max_inline_copies: if options.optimize_size { 4 } else { 8 },
            aligns_register_pairs: false,
        },
        vectors: VectorFacts {
            min_bits: 128,
            max_bits,
            preferred_bits: max_bits.min(machine.preferred_bits),
            scalable: false,
            register_count: 16,
            predicate_register_count: if machine.has(AVX512) { 7 } else { 0 },
            has_extending_loads: true,
            page_size: 4096,
            function_letters: *b"bde",
        },
        instruction_set: &INSTRUCTION_SET,
        private: machine.to_private(),
    };
    Ok(facts.into_target::<Machine>())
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
        builtins: builtins().chain(crate::cpu_model::builtins()).collect(),
        ..SYSTEM.lp64(options, va_list, &macros, CONSTRAINTS)
    }
}

impl Capabilities for Machine {
    fn support(target: Target, opcode: Opcode, ty: Type, second: Type) -> Support {
        support(Machine::of(target), opcode, ty, second)
    }

    fn has_form(_: Target, template: Template, _: Type, second: Type) -> bool {
        match template.opcode {
            Opcode::ATOMIC_RMW => match AtomicOp::decode(template.immediate) {
                AtomicOp::Exchange | AtomicOp::Add | AtomicOp::Sub => true,
                op => op != AtomicOp::Nand && second == Type::VOID,
            },
            Opcode::GATHER | Opcode::SCATTER => matches!(template.immediate, 1 | 2 | 4 | 8),
            _ => true,
        }
    }

    /// Position-independent code reaches a symbol only relative to the instruction pointer.
    fn is_legal_address(mode: AddressMode, _: Type) -> bool {
        let has_registers = mode.has_base || mode.scale != 0;
        i32::try_from(mode.offset).is_ok()
            && matches!(mode.scale, 0 | 1 | 2 | 4 | 8)
            && !(mode.has_symbol && has_registers)
    }
}
