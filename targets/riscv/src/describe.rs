//! Builds the description of RISC-V that front ends and passes see.

use passel_riscv_opcodes::{INSTRUCTION_SET, fits_immediate};
use passel_sdk::abi_stable::std_types::RString;
use passel_sdk::codegen::describe::{Capabilities, Facts};
use passel_sdk::codegen::linux::{self, System};
use passel_sdk::codegen::support::Support;
use passel_sdk::ir::{Opcode, Template, Type};
use passel_sdk::target::{
    AddressMode, CAbi, Cost, Identity, Macro, Relocation, ScalarFacts, Target, TargetOptions,
    TlsModel, Tools, VaListKind, VectorFacts,
};

use crate::features::*;
use crate::select::CONSTRAINTS;
use crate::support::{has_form, support};

const LINUX: System = System::gnu("riscv64");
/// Debian's bare-metal tools have this name for both widths.
const BARE_METAL_TOOLS: &str = "riscv64-unknown-elf";

pub fn configure(options: &TargetOptions) -> Result<Target, String> {
    let (machine, architecture) = Machine::from_options(options)?;
    let mut options = options.clone();
    let triple = if machine.is_bare_metal {
        // Nothing would load or relocate the program.
        (options.relocation, options.tls_model) = (Relocation::STATIC, TlsModel::LOCAL_EXEC);
        format!("riscv{}-unknown-elf", machine.bits())
    } else {
        LINUX.triple(&options)?
    };
    let vector_bits = if machine.has(VECTOR) { 128 } else { 0 };
    let facts = Facts {
        identity: Identity {
            triple: triple.into(),
            arch: "riscv".into(),
            cpu: machine.core_name().into(),
            features: architecture.extensions.iter().copied().map(RString::from).collect(),
        },
        c: c_abi(&options, machine, &architecture),
        tools: tools(&options, machine, &architecture),
        scalars: ScalarFacts {
            register_bits: machine.bits(),
            register_count: 26,
            branch_mispredict: Cost::cycles(machine.mispredict()),
            fast_unaligned_access: machine.has(UNALIGNED),
            widest_copy_bytes: machine.word.into(),
            max_inline_copies: if options.optimize_size { 3 } else { 16 },
            aligns_register_pairs: false,
        },
        vectors: VectorFacts {
            min_bits: vector_bits,
            max_bits: vector_bits,
            preferred_bits: vector_bits,
            scalable: machine.has(VECTOR),
            register_count: 32,
            predicate_register_count: machine.has(VECTOR).into(),
            has_extending_loads: false,
            page_size: 4096,
            function_letters: [0; 3],
        },
        options,
        instruction_set: &INSTRUCTION_SET,
        private: machine.to_private(),
    };
    Ok(facts.into_target::<Machine>())
}

fn tools(options: &TargetOptions, machine: Machine, architecture: &Architecture) -> Tools {
    let words = |line: String| line.split(' ').map(RString::from).collect();
    let relaxation = options.flags.iter().rfind(|flag| flag.ends_with("relax"));
    let (abi, relaxation) = (machine.abi_name(), relaxation.map_or("relax", |flag| flag));
    let march = architecture.spell(|name| name != "zicond");
    let flags = format!("-march={march} -mabi={abi} -m{relaxation}");
    let mut tools = LINUX.tools("-fpic");
    if machine.is_bare_metal {
        // The libraries are built for a few sets of the one-letter extensions.
        let floats = &"fd"[..usize::from(machine.float_bytes / 4)];
        let has_compressed_libraries = machine.has(ATOMIC) && machine.has(DIVIDE);
        let libraries = architecture.spell(|name| {
            "im".contains(name)
                || floats.contains(name)
                || has_compressed_libraries && "ac".contains(name)
        });
        tools = Tools {
            assembler: words(format!("{BARE_METAL_TOOLS}-as")),
            linker: words(format!(
                "{BARE_METAL_TOOLS}-gcc -march={libraries} -mabi={abi} --specs=picolibc.specs"
            )),
            emulator: words(format!("qemu-riscv{}", machine.bits())),
            packages: words(format!(
                "gcc-{BARE_METAL_TOOLS} picolibc-{BARE_METAL_TOOLS} qemu-user"
            )),
        };
    }
    tools.assembler.extend(flags.split(' ').map(RString::from));
    if !tools.emulator.is_empty() && machine.has(VECTOR | ZBKB) {
        let vectors = if machine.has(VECTOR) { ",v=true,vlen=256,vext_spec=v1.0" } else { "" };
        tools
            .emulator
            .extend(["-cpu".into(), format!("rv{},zbkb=true{vectors}", machine.bits()).into()]);
    }
    tools
}

/// `__riscv_v_intrinsic` is left out, since a program that sees it includes `riscv_vector.h`.
fn macros(options: &TargetOptions, machine: Machine, architecture: &Architecture) -> Vec<Macro> {
    let float_abi = ["soft", "single", "double"][usize::from(machine.float_bytes / 4)];
    let has_floats = machine.float_bytes > 0;
    let facts = [
        ("xlen", machine.bits()),
        ("flen", 8 * u32::from(machine.float_bytes)),
        (&format!("float_abi_{float_abi}"), 1),
        ("arch_test", 1),
        ("cmodel_medany", 1),
        ("cmodel_pic", (options.relocation != Relocation::STATIC).into()),
        ("mul", machine.has(MULTIPLY).into()),
        ("div", machine.has(DIVIDE).into()),
        ("muldiv", machine.has(DIVIDE).into()),
        ("atomic", machine.has(ATOMIC).into()),
        ("compressed", machine.has(COMPRESSED).into()),
        ("fdiv", has_floats.into()),
        ("fsqrt", has_floats.into()),
        ("vector", machine.has(VECTOR).into()),
        ("v_min_vlen", 128 * u32::from(machine.has(VECTOR))),
        ("v_elen", 64 * u32::from(machine.has(VECTOR))),
        ("misaligned_fast", machine.has(UNALIGNED).into()),
        ("misaligned_avoid", (!machine.has(UNALIGNED)).into()),
    ];
    let version = |name| match name {
        "i" | "a" => 2_001_000,
        "f" | "d" | "q" => 2_002_000,
        "m" | "c" | "zicsr" | "zifencei" | "zihintpause" => 2_000_000,
        _ => 1_000_000,
    };
    let extensions = architecture.extensions.iter().map(|&name| (name, version(name)));
    let own =
        facts.into_iter().chain(extensions).map(|(name, value)| (format!("__riscv_{name}"), value));
    let others = [
        ("__riscv", 1),
        ("__ELF__", machine.is_bare_metal.into()),
        ("__FP_FAST_FMAF", has_floats.into()),
        ("__FP_FAST_FMA", (machine.float_bytes == 8).into()),
    ];
    own.chain(others.map(|(name, value)| (name.to_owned(), value)))
        .filter(|&(_, value)| value != 0)
        .map(|(name, value)| Macro { name: name.into(), value: value.to_string().into() })
        .collect()
}

fn c_abi(options: &TargetOptions, machine: Machine, architecture: &Architecture) -> CAbi {
    let va_list = linux::va_list(VaListKind::POINTER, "", &[]);
    let mut abi = CAbi {
        char_is_signed: false,
        has_float16: false,
        bit_int_chunk: 2 * u32::from(machine.word),
        unprototyped_may_be_variadic: false,
        max_atomic_bytes: if machine.has(ATOMIC) { machine.word.into() } else { 0 },
        ..LINUX.lp64(options, va_list, &[], CONSTRAINTS)
    };
    if machine.is_bare_metal {
        let picolibc = format!("/usr/lib/picolibc/{BARE_METAL_TOOLS}");
        let root = if options.sysroot.is_empty() { &picolibc } else { options.sysroot.as_str() };
        abi.include_directories = vec![format!("{root}/include").into()].into();
        abi.macros.clear();
    }
    if machine.word == 4 {
        abi = CAbi { max_atomic_bytes: abi.max_atomic_bytes, ..linux::ilp32(abi) };
    }
    abi.macros.extend(macros(options, machine, architecture));
    abi
}

impl Capabilities for Machine {
    fn support(target: Target, opcode: Opcode, ty: Type, second: Type) -> Support {
        support(Machine::of(target), opcode, ty, second)
    }

    fn has_form(target: Target, template: Template, ty: Type, _: Type) -> bool {
        has_form(Machine::of(target), template, ty)
    }

    fn is_legal_address(mode: AddressMode, accessed: Type) -> bool {
        let has_one_register = matches!((mode.has_base, mode.scale), (true, 0) | (false, 1));
        let is_in_reach =
            if accessed.is_vector() { mode.offset == 0 } else { fits_immediate(mode.offset) };
        !mode.has_symbol && has_one_register && is_in_reach
    }
}
