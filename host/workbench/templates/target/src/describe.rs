//! What the front end and the generic passes are told about the machine.

use passel_sdk::abi_stable::prefix_type::PrefixTypeTrait;
use passel_sdk::abi_stable::std_types::{ROption, RVec};
use passel_sdk::codegen::linux::leak;
use passel_sdk::ir::{Opcode, Template, Type};
use passel_sdk::target::{
    AddressMode, CAbi, Cost, Identity, IntegerRank, Layout, Macro, ScalarFacts, Target,
    TargetDescription, TargetOptions, Tools, VaList, VaListKind, VectorFacts,
};

use crate::opcodes::INSTRUCTION_SET;

pub fn configure(options: &TargetOptions) -> Result<Target, String> {
    if !(options.march.is_empty() && options.mcpu.is_empty() && options.flags.is_empty()) {
        return Err("{{name}} has no -m options".to_owned());
    }
    let description = TargetDescription {
        identity: leak(Identity {
            triple: "{{name}}-none-elf".into(),
            arch: "{{name}}".into(),
            cpu: "generic".into(),
            features: RVec::new(),
        }),
        options: leak(options.clone()),
        c: leak(c_abi()),
        // With no assembler, only `-S` works.
        tools: leak(Tools {
            assembler: RVec::new(),
            linker: RVec::new(),
            emulator: RVec::new(),
            packages: RVec::new(),
        }),
        scalars: leak(ScalarFacts {
            register_bits: 64,
            register_count: 13,
            branch_mispredict: Cost(40),
            fast_unaligned_access: true,
            widest_copy_bytes: 8,
            max_inline_copies: 8,
            aligns_register_pairs: false,
        }),
        vectors: leak(VectorFacts {
            min_bits: 0,
            max_bits: 0,
            preferred_bits: 0,
            scalable: false,
            register_count: 0,
            predicate_register_count: 0,
            has_extending_loads: false,
            page_size: 4096,
            function_letters: [0; 3],
        }),
        instruction_set: &INSTRUCTION_SET,
        private: [0; 4],
        cost_hook: cost,
        selects_hook: selects,
        address_hook: is_legal_address,
    };
    Ok(description.leak_into_prefix())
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

extern "C" fn cost(target: Target, opcode: Opcode, ty: Type, second: Type) -> ROption<Cost> {
    selects(target, opcode.into(), ty, second).then_some(Cost(4)).into()
}

/// `legalize` rewrites every other operation in terms of these.
extern "C" fn selects(_: Target, template: Template, ty: Type, _: Type) -> bool {
    use Opcode as O;
    let opcode = template.opcode;
    let is_known = crate::select::arithmetic(opcode).is_some()
        || matches!(opcode, O::ICMP | O::SELECT | O::LOAD | O::STORE | O::ZEXT | O::SEXT)
        || matches!(opcode, O::TRUNC | O::PTRTOINT | O::INTTOPTR);
    ty == Type::VOID || is_known && !ty.is_vector() && !ty.is_float()
}

extern "C" fn is_legal_address(_: Target, mode: AddressMode, _: Type) -> bool {
    mode.scale == 0 && !mode.has_symbol
}
