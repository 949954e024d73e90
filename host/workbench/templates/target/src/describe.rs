//! What the front end and the generic passes are told about the machine.

use passel_sdk::abi_stable::std_types::RVec;
use passel_sdk::codegen::describe::{Capabilities, Facts};
use passel_sdk::codegen::support::Support;
use passel_sdk::ir::{Opcode, Type};
use passel_sdk::target::{
    AddressMode, CAbi, Cost, Identity, IntegerRank, Layout, Macro, ScalarFacts, Target,
    TargetOptions, Tools, VaList, VaListKind, VectorFacts,
};

use crate::opcodes::INSTRUCTION_SET;

pub fn configure(options: &TargetOptions) -> Result<Target, String> {
    if !(options.march.is_empty() && options.mcpu.is_empty() && options.flags.is_empty()) {
        return Err("{{name}} has no -m options".to_owned());
    }
    let facts = Facts {
        identity: Identity {
            triple: "{{name}}-none-elf".into(),
            arch: "{{name}}".into(),
            cpu: "generic".into(),
            features: RVec::new(),
        },
        options: options.clone(),
        c: c_abi(),
        // With no assembler, only `-S` works.
        tools: Tools {
            assembler: RVec::new(),
            linker: RVec::new(),
            emulator: RVec::new(),
            packages: RVec::new(),
        },
        scalars: ScalarFacts {
            register_bits: 64,
            register_count: 13,
            branch_mispredict: Cost(40),
            fast_unaligned_access: true,
            widest_copy_bytes: 8,
            max_inline_copies: 8,
            aligns_register_pairs: false,
        },
        vectors: VectorFacts {
            min_bits: 0,
            max_bits: 0,
            preferred_bits: 0,
            scalable: false,
            register_count: 0,
            predicate_register_count: 0,
            has_extending_loads: false,
            page_size: 4096,
            function_letters: [0; 3],
        },
        instruction_set: &INSTRUCTION_SET,
        private: [0; 4],
    };
    Ok(facts.into_target::<Machine>())
}

fn c_abi() -> CAbi {
    CAbi {
        pointer: Layout::natural(8),
        long: Layout::natural(8),
        long_long: Layout::natural(8),
        double: Layout::natural(8),
        long_double: Layout::natural(8),
        long_double_format: Type::F64,
        has_int128: false,
        has_float16: false,
        has_float128: false,
        char_is_signed: false,
        wchar_is_signed: true,
        size_rank: IntegerRank::LONG,
        int64_rank: IntegerRank::LONG,
        biggest_alignment: 16,
        max_vector_alignment: 16,
        max_atomic_bytes: 0,
        unnamed_bit_fields_align: false,
        bit_int_chunk: 8,
        unprototyped_may_be_variadic: false,
        va_list: VaList { kind: VaListKind::POINTER, tag: "".into(), fields: RVec::new() },
        macros: vec![Macro { name: "__{{name}}__".into(), value: "1".into() }].into(),
        include_directories: RVec::new(),
        builtins: RVec::new(),
        asm_constraints: RVec::new(),
    }
}

struct Machine;

impl Capabilities for Machine {
    /// `legalize` rewrites every other operation in terms of these.
    fn support(_: Target, opcode: Opcode, ty: Type, _: Type) -> Support {
        use Opcode as O;
        let is_known = crate::select::arithmetic(opcode).is_some()
            || matches!(opcode, O::ICMP | O::SELECT | O::LOAD | O::STORE | O::ZEXT | O::SEXT)
            || matches!(opcode, O::TRUNC | O::PTRTOINT | O::INTTOPTR);
        Support::Selected(4).when(ty == Type::VOID || is_known && !ty.is_vector() && !ty.is_float())
    }

    fn is_legal_address(mode: AddressMode, _: Type) -> bool {
        mode.scale == 0 && !mode.has_symbol
    }
}
