//! Builds the description of 32-bit Arm Linux that front ends and passes see.

use passel_arm_opcodes::INSTRUCTION_SET;
use passel_sdk::abi_stable::std_types::RString;
use passel_sdk::codegen::describe::{Capabilities, Facts};
use passel_sdk::codegen::linux::{self, System};
use passel_sdk::codegen::support::Support;
use passel_sdk::ir::{AtomicOp, Immediate, IntCC, Opcode, Template, Type};
use passel_sdk::target::{
    AddressMode, CAbi, Cost, Identity, Layout, ScalarFacts, Target, TargetOptions, VaListKind,
    VectorFacts,
};

use crate::features::{DIVIDE, FMA, Machine, NEON};
use crate::select::{CONSTRAINTS, Reach};
use crate::support::support;

const SYSTEM: System = System { arch: "arm", environment: "gnueabihf" };

pub fn configure(options: &TargetOptions) -> Result<Target, String> {
    let (triple, machine) = (SYSTEM.triple(options)?, Machine::from_options(options)?);
    let (architecture, unit) = (machine.architecture().name, machine.unit_name());
    let has_neon = machine.has(NEON);
    let facts = Facts {
        identity: Identity {
            triple: triple.into(),
            arch: SYSTEM.arch.into(),
            cpu: machine.core_name().into(),
            features: machine.feature_names().map(RString::from).collect(),
        },
        options: options.clone(),
        c: c_abi(options, machine),
        tools: SYSTEM
            .tools(&format!("-march={architecture} -mfpu={unit} -mfloat-abi=hard -meabi=5")),
        scalars: ScalarFacts {
            register_bits: 32,
            register_count: 13,
            branch_mispredict: Cost::cycles(machine.mispredict_cycles()),
            fast_unaligned_access: true,
            widest_copy_bytes: if has_neon { 16 } else { 4 },
            max_inline_copies: if options.optimize_size { 4 } else { 8 },
            aligns_register_pairs: true,
        },
        vectors: VectorFacts {
            min_bits: if has_neon { 64 } else { 0 },
            // Without NEON, the halves of a `double` are still reached as two lanes.
            max_bits: if has_neon { 128 } else { 64 },
            preferred_bits: 128,
            scalable: false,
            register_count: 16,
            predicate_register_count: 0,
            has_extending_loads: false,
            page_size: 4096,
            function_letters: [0; 3],
        },
        instruction_set: &INSTRUCTION_SET,
        private: machine.to_private(),
    };
    Ok(facts.into_target::<Machine>())
}

/// `__ARM_NEON` is left out, since a program that sees it includes `arm_neon.h`.
fn c_abi(options: &TargetOptions, machine: Machine) -> CAbi {
    let version = machine.architecture().version;
    let profile = format!("__ARM_ARCH_{version}A__");
    let mut macros = vec![
        ("__arm__", "1"),
        ("__ARMEL__", "1"),
        ("__APCS_32__", "1"),
        ("__ARM_32BIT_STATE", "1"),
        ("__ARM_ARCH", version),
        (&profile, "1"),
        ("__ARM_ARCH_ISA_ARM", "1"),
        ("__ARM_ARCH_ISA_THUMB", "2"),
        ("__ARM_ARCH_PROFILE", "65"),
        ("__ARM_EABI__", "1"),
        ("__ARM_PCS_VFP", "1"),
        ("__ARM_FP", "12"),
        ("__VFP_FP__", "1"),
        ("__THUMB_INTERWORK__", "1"),
        ("__ARM_FEATURE_CLZ", "1"),
        ("__ARM_FEATURE_LDREX", "15"),
        ("__ARM_FEATURE_UNALIGNED", "1"),
        ("__ARM_SIZEOF_WCHAR_T", "4"),
    ];
    let optional = [
        (DIVIDE, "__ARM_FEATURE_IDIV"),
        (DIVIDE, "__ARM_ARCH_EXT_IDIV__"),
        (FMA, "__ARM_FEATURE_FMA"),
        (FMA, "__FP_FAST_FMA"),
        (FMA, "__FP_FAST_FMAF"),
    ];
    macros.extend(
        optional.into_iter().filter(|entry| machine.has(entry.0)).map(|entry| (entry.1, "1")),
    );
    let va_list = linux::va_list(VaListKind::STRUCT, "__va_list", &[("__ap", Type::PTR32)]);
    CAbi {
        long_double: Layout::natural(8),
        long_double_format: Type::F64,
        has_float16: false,
        has_float128: false,
        char_is_signed: false,
        wchar_is_signed: false,
        biggest_alignment: 8,
        max_vector_alignment: 8,
        max_atomic_bytes: 8,
        unnamed_bit_fields_align: true,
        // A variadic call would pass floats in the wrong registers.
        unprototyped_may_be_variadic: false,
        ..linux::ilp32(SYSTEM.lp64(options, va_list, &macros, CONSTRAINTS))
    }
}

impl Capabilities for Machine {
    fn support(target: Target, opcode: Opcode, ty: Type, second: Type) -> Support {
        support(Machine::of(target), opcode, ty, second)
    }

    fn has_form(_: Target, template: Template, ty: Type, _: Type) -> bool {
        match template.opcode {
            Opcode::ATOMIC_RMW => AtomicOp::decode(template.immediate) != AtomicOp::Nand,
            Opcode::ICMP if ty.lane_bits() == 64 => IntCC::decode(template.immediate).is_equality(),
            Opcode::LOAD | Opcode::SPECULATIVE_LOAD | Opcode::STORE
                if ty.is_float() && !ty.is_vector() =>
            {
                template.access.align() >= 4
            }
            _ => true,
        }
    }

    fn is_legal_address(mode: AddressMode, accessed: Type) -> bool {
        let reach = Reach::of(accessed);
        match (mode.has_symbol, mode.has_base, mode.scale) {
            (true, ..) => false,
            (_, true, 0) | (_, false, 1) => reach.folds(mode.offset),
            (_, true, scale) => {
                mode.offset == 0 && accessed.bytes() <= 4 && reach.takes_scale(scale)
            }
            _ => false,
        }
    }
}
