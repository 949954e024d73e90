//! Builds the description of AArch64 Linux that front ends and passes see.

use passel_aarch64_opcodes::INSTRUCTION_SET;
use passel_sdk::abi_stable::std_types::RString;
use passel_sdk::codegen::describe::{Capabilities, Facts};
use passel_sdk::codegen::linux::{self, System};
use passel_sdk::codegen::support::Support;
use passel_sdk::ir::{AtomicOp, Immediate, Opcode, Template, Type};
use passel_sdk::target::{
    AddressMode, CAbi, Cost, Identity, ScalarFacts, Target, TargetOptions, VaListKind, VectorFacts,
};

use crate::features::{DOT_PRODUCT, LSE, LSE128, MOPS, Machine, SME, SME2, STREAMING, SVE};
use crate::select::{CONSTRAINTS, is_offset};
use crate::support::support;

const ARCH: &str = "aarch64";
const SYSTEM: System = System::gnu(ARCH);

pub fn configure(options: &TargetOptions) -> Result<Target, String> {
    let triple = SYSTEM.triple(options)?;
    let (machine, architecture) = Machine::from_options(options)?;
    let has_simd = !machine.has(STREAMING);
    let facts = Facts {
        identity: Identity {
            triple: triple.into(),
            arch: ARCH.into(),
            cpu: machine.core_name().into(),
            features: machine.feature_names().map(RString::from).collect(),
        },
        options: options.clone(),
        c: c_abi(options, machine),
        tools: SYSTEM.tools(&format!("-march={architecture}")),
        scalars: ScalarFacts {
            register_bits: 64,
            register_count: 28,
            branch_mispredict: Cost::cycles(machine.core().mispredict),
            fast_unaligned_access: true,
            widest_copy_bytes: if has_simd { 16 } else { 8 },
            max_inline_copies: if options.optimize_size { 4 } else { 16 },
            aligns_register_pairs: true,
        },
        vectors: VectorFacts {
            min_bits: if has_simd { 64 } else { 0 },
            max_bits: if has_simd { 128 } else { 0 },
            preferred_bits: 128,
            scalable: machine.has(SVE) && has_simd,
            register_count: 32,
            predicate_register_count: if machine.has(SVE) { 8 } else { 0 },
            has_extending_loads: false,
            page_size: 4096,
            function_letters: *b"n\0s",
        },
        instruction_set: &INSTRUCTION_SET,
        private: machine.to_private(),
    };
    Ok(facts.into_target::<Machine>())
}

/// `__ARM_FEATURE_SVE` is left out, since a program that sees it includes `arm_sve.h`.
fn c_abi(options: &TargetOptions, machine: Machine) -> CAbi {
    let mut macros = vec![
        ("__aarch64__", "1"),
        ("__AARCH64EL__", "1"),
        ("__AARCH64_CMODEL_SMALL__", "1"),
        ("__ARM_64BIT_STATE", "1"),
        ("__ARM_ARCH", "8"),
        ("__ARM_ARCH_ISA_A64", "1"),
        ("__ARM_ARCH_PROFILE", "65"),
        ("__ARM_PCS_AAPCS64", "1"),
        ("__ARM_FP", "14"),
        ("__ARM_NEON", "1"),
        ("__ARM_FEATURE_CLZ", "1"),
        ("__ARM_FEATURE_FMA", "1"),
        ("__ARM_FEATURE_IDIV", "1"),
        ("__ARM_FEATURE_UNALIGNED", "1"),
        ("__FP_FAST_FMA", "1"),
        ("__FP_FAST_FMAF", "1"),
        ("__arm_streaming", "[[__arm__::__streaming__]]"),
        ("__arm_streaming_compatible", "[[__arm__::__streaming_compatible__]]"),
        ("__arm_locally_streaming", "[[__arm__::__locally_streaming__]]"),
        ("__arm_new(...)", "[[__arm__::__new__(__VA_ARGS__)]]"),
        ("__arm_in(...)", "[[__arm__::__in__(__VA_ARGS__)]]"),
        ("__arm_out(...)", "[[__arm__::__out__(__VA_ARGS__)]]"),
        ("__arm_inout(...)", "[[__arm__::__inout__(__VA_ARGS__)]]"),
        ("__arm_preserves(...)", "[[__arm__::__preserves__(__VA_ARGS__)]]"),
    ];
    let optional = [
        (LSE, "__ARM_FEATURE_ATOMICS"),
        (MOPS, "__ARM_FEATURE_MOPS"),
        (DOT_PRODUCT, "__ARM_FEATURE_DOTPROD"),
        (SVE, "__PASSEL_SVE__"),
        (SME, "__ARM_FEATURE_SME"),
        (SME, "__ARM_FEATURE_LOCALLY_STREAMING"),
        (SME2, "__ARM_FEATURE_SME2"),
    ];
    macros.extend(
        optional.into_iter().filter(|entry| machine.has(entry.0)).map(|entry| (entry.1, "1")),
    );
    let fields = [
        ("__stack", Type::PTR),
        ("__gr_top", Type::PTR),
        ("__vr_top", Type::PTR),
        ("__gr_offs", Type::I32),
        ("__vr_offs", Type::I32),
    ];
    CAbi {
        char_is_signed: false,
        wchar_is_signed: false,
        max_vector_alignment: 16,
        unnamed_bit_fields_align: true,
        bit_int_chunk: 16,
        max_atomic_bytes: if machine.has(LSE128) { 16 } else { 8 },
        ..SYSTEM.lp64(
            options,
            linux::va_list(VaListKind::STRUCT, "__va_list", &fields),
            &macros,
            CONSTRAINTS,
        )
    }
}

impl Capabilities for Machine {
    fn support(target: Target, opcode: Opcode, ty: Type, second: Type) -> Support {
        support(Machine::of(target), opcode, ty, second)
    }

    fn has_form(_: Target, template: Template, ty: Type, _: Type) -> bool {
        match template.opcode {
            Opcode::ATOMIC_RMW => AtomicOp::decode(template.immediate) != AtomicOp::Nand,
            Opcode::REDUCE if ty.is_scalable() => {
                !matches!(Opcode::decode(template.immediate), Opcode::MUL | Opcode::FMUL)
            }
            Opcode::REDUCE => matches!(
                Opcode::decode(template.immediate),
                Opcode::ADD | Opcode::SMIN | Opcode::SMAX | Opcode::UMIN | Opcode::UMAX
            ),
            _ => true,
        }
    }

    fn is_legal_address(mode: AddressMode, accessed: Type) -> bool {
        let element = if accessed.is_scalable() { accessed.lane() } else { accessed }.bytes();
        match (mode.has_symbol, mode.has_base, mode.scale) {
            (true, ..) => false,
            (_, true, 0) | (_, false, 1) => {
                mode.offset == 0 || !accessed.is_scalable() && is_offset(mode.offset, element)
            }
            (_, true, scale) => {
                mode.offset == 0
                    && (scale == element.into() || scale == 1 && !accessed.is_scalable())
            }
            _ => false,
        }
    }
}
