//! Builds the description of x86-64 Linux that front ends and passes see.

use passel_sdk::abi_stable::prefix_type::PrefixTypeTrait;
use passel_sdk::abi_stable::std_types::{ROption, RString, RVec};
use passel_sdk::ir::{AtomicOp, Immediate, Opcode, Template, Type};
use passel_sdk::target::{
    AddressMode, AsmConstraint, CAbi, ConstraintKind, Cost, Identity, IntegerRank, Layout, Macro,
    ScalarFacts, Target, TargetDescription, TargetOptions, Tools, VaList, VaListField, VaListKind,
    VectorFacts,
};
use passel_x86_64_opcodes::INSTRUCTION_SET;

use crate::features::{AVX512, Machine};
use crate::select::{CONSTRAINTS, builtins};
use crate::support::{Support, support};
use passel_sdk::codegen::inline_asm::Constraint;

const TRIPLE: &str = "x86_64-linux-gnu";

pub fn configure(options: &TargetOptions) -> Result<Target, String> {
    let is_known_system = |triple: &str| triple.contains("linux") && !triple.ends_with("x32");
    if options.triple.contains('-') && !is_known_system(&options.triple) {
        return Err(format!(
            "`{}` is not supported; x86-64 code is only for 64-bit Linux",
            options.triple
        ));
    }
    let machine = Machine::from_options(options)?;
    let max_bits = machine.vector_bytes() * 8;
    let description = TargetDescription {
        identity: leak(Identity {
            triple: TRIPLE.into(),
            arch: "x86_64".into(),
            cpu: machine.cpu_name().into(),
            features: machine.features.names().map(RString::from).collect(),
        }),
        options: leak(options.clone()),
        c: leak(c_abi(options, machine)),
        tools: leak(tools()),
        scalars: leak(ScalarFacts {
            register_bits: 64,
            register_count: 15,
            branch_mispredict: Cost(machine.tuning().mispredict),
            fast_unaligned_access: true,
            widest_copy_bytes: machine.vector_bytes().min(32),
            max_inline_copies: if options.optimize_size { 4 } else { 8 },
        }),
        vectors: leak(VectorFacts {
            min_bits: 128,
            max_bits,
            preferred_bits: max_bits.min(machine.preferred_bits),
            scalable: false,
            register_count: 16,
            predicate_register_count: if machine.has(AVX512) { 7 } else { 0 },
            page_size: 4096,
        }),
        instruction_set: &INSTRUCTION_SET,
        private: machine.to_private(),
        cost_hook: cost,
        selects_hook: selects,
        address_hook: is_legal_address,
    };
    Ok(description.leak_into_prefix())
}

/// A configuration lives as long as the process.
fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn words(words: &[&str]) -> RVec<RString> {
    words.iter().copied().map(RString::from).collect()
}

fn tools() -> Tools {
    if cfg!(all(target_arch = "x86_64", target_os = "linux")) {
        let packages = words(&["binutils", "gcc"]);
        return Tools {
            assembler: words(&["as", "--64"]),
            linker: words(&["cc"]),
            emulator: RVec::new(),
            packages,
        };
    }
    Tools {
        assembler: words(&["x86_64-linux-gnu-as", "--64"]),
        linker: words(&["x86_64-linux-gnu-gcc"]),
        emulator: words(&["qemu-x86_64", "-cpu", "max", "-L", "/usr/x86_64-linux-gnu"]),
        packages: words(&["gcc-x86-64-linux-gnu", "qemu-user"]),
    }
}

fn c_abi(options: &TargetOptions, machine: Machine) -> CAbi {
    let field = |name: &str, ty| VaListField { name: name.into(), ty };
    let fields = [
        field("gp_offset", Type::I32),
        field("fp_offset", Type::I32),
        field("overflow_arg_area", Type::PTR),
        field("reg_save_area", Type::PTR),
    ];
    let directories = [
        "/usr/local/include",
        "/usr/include/x86_64-linux-gnu",
        "/usr/x86_64-linux-gnu/include",
        "/usr/include",
    ];
    let constraints = CONSTRAINTS.iter().map(|&(code, constraint)| AsmConstraint {
        code: code.into(),
        kind: if constraint == Constraint::Immediate {
            ConstraintKind::IMMEDIATE
        } else {
            ConstraintKind::REGISTER
        },
    });
    CAbi {
        pointer: Layout::natural(8),
        long: Layout::natural(8),
        long_long: Layout::natural(8),
        double: Layout::natural(8),
        long_double: Layout::natural(16),
        long_double_format: Type::F80,
        has_int128: true,
        has_float16: true,
        has_float128: true,
        char_is_signed: true,
        wchar_is_signed: true,
        size_rank: IntegerRank::LONG,
        int64_rank: IntegerRank::LONG,
        biggest_alignment: 16,
        max_vector_alignment: machine.vector_bytes(),
        max_atomic_bytes: 8,
        unnamed_bit_fields_align: false,
        va_list: VaList {
            kind: VaListKind::ARRAY_OF_STRUCT,
            tag: "__va_list_tag".into(),
            fields: fields.into_iter().collect(),
        },
        macros: macros(machine),
        include_directories: directories
            .iter()
            .map(|path| format!("{}{path}", options.sysroot).into())
            .collect(),
        builtins: builtins().collect(),
        asm_constraints: constraints.collect(),
    }
}

/// A program that sees an extension's macro includes its intrinsics, so only those that have a
/// header get one. `__PASSEL_AVX2__` and the like tell of the rest.
fn macros(machine: Machine) -> RVec<Macro> {
    #[rustfmt::skip]
    const ALWAYS: &[&str] = &[
        "__x86_64__", "__x86_64", "__amd64__", "__amd64", "__linux__", "__linux", "__gnu_linux__", "__unix__", "__unix",
        "__ELF__", "__SSE__", "__SSE2__", "__SSE_MATH__", "__SSE2_MATH__", "__code_model_small__",
    ];
    let extensions = machine
        .features
        .names()
        .map(|name| format!("__PASSEL_{}__", name.to_uppercase().replace('.', "_")));
    let names = ALWAYS.iter().map(|&name| name.to_owned()).chain(extensions);
    names.map(|name| Macro { name: name.into(), value: "1".into() }).collect()
}

extern "C" fn cost(target: Target, opcode: Opcode, ty: Type, second: Type) -> ROption<Cost> {
    match support(Machine::of(target), opcode, ty, second) {
        Support::Selected(cost) | Support::Expanded(cost) => ROption::RSome(Cost(cost)),
        Support::Slow | Support::None => ROption::RNone,
    }
}

extern "C" fn selects(target: Target, template: Template, ty: Type, second: Type) -> bool {
    let has_form = match template.opcode {
        Opcode::ATOMIC_RMW => match AtomicOp::decode(template.immediate) {
            AtomicOp::Exchange | AtomicOp::Add | AtomicOp::Sub => true,
            op => op != AtomicOp::Nand && second == Type::VOID,
        },
        Opcode::GATHER => matches!(template.immediate, 1 | 2 | 4 | 8),
        _ => true,
    };
    has_form
        && matches!(
            support(Machine::of(target), template.opcode, ty, second),
            Support::Selected(_) | Support::Slow
        )
}

/// Position-independent code reaches a symbol only relative to the instruction pointer.
extern "C" fn is_legal_address(_: Target, mode: AddressMode, _: Type) -> bool {
    let has_registers = mode.has_base || mode.scale != 0;
    i32::try_from(mode.offset).is_ok()
        && matches!(mode.scale, 0 | 1 | 2 | 4 | 8)
        && !(mode.has_symbol && has_registers)
}
