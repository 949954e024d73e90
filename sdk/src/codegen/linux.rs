//! The parts of a target's description that follow from its running GNU/Linux.

use abi_stable::std_types::{RString, RVec};

use super::inline_asm::Constraint;
use crate::ir::Type;
use crate::target::{
    AsmConstraint, CAbi, ConstraintKind, IntegerRank, Layout, Macro, TargetOptions, Tools, VaList,
    VaListField, VaListKind,
};

/// A configuration lives as long as the process.
pub fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// The canonical triple, unless the options ask for another system.
pub fn triple(arch: &str, options: &TargetOptions) -> Result<String, String> {
    let asked = &options.triple;
    if asked.contains('-') && !(asked.ends_with("linux") || asked.ends_with("linux-gnu")) {
        return Err(format!(
            "`{asked}` is not supported; code for {arch} is only for 64-bit GNU/Linux"
        ));
    }
    Ok(format!("{arch}-linux-gnu"))
}

/// This machine's own tools if it is the target, and otherwise Debian's cross tools and QEMU.
pub fn tools(arch: &str, assembler_flag: &str) -> Tools {
    let words = |line: String| line.split(' ').map(RString::from).collect::<RVec<_>>();
    if arch == std::env::consts::ARCH && cfg!(target_os = "linux") {
        let [assembler, linker, packages] =
            [format!("as {assembler_flag}"), "cc".into(), "binutils gcc".into()].map(words);
        return Tools { assembler, linker, emulator: RVec::new(), packages };
    }
    Tools {
        assembler: words(format!("{arch}-linux-gnu-as {assembler_flag}")),
        linker: words(format!("{arch}-linux-gnu-gcc")),
        emulator: words(format!("qemu-{arch} -L /usr/{arch}-linux-gnu")),
        packages: words(format!("gcc-{}-linux-gnu qemu-user", arch.replace('_', "-"))),
    }
}

pub fn va_list(kind: VaListKind, tag: &str, fields: &[(&str, Type)]) -> VaList {
    VaList {
        kind,
        tag: tag.into(),
        fields: fields.iter().map(|&(name, ty)| VaListField { name: name.into(), ty }).collect(),
    }
}

/// The usual C types of a 64-bit system, for a target to adjust. `macros` are the architecture's.
pub fn lp64(
    arch: &str,
    options: &TargetOptions,
    va_list: VaList,
    macros: &[(&str, &str)],
    constraints: &[(&str, Constraint)],
) -> CAbi {
    let system = ["__linux__", "__linux", "__gnu_linux__", "__unix__", "__unix", "__ELF__"]
        .map(|name| (name, "1"));
    let directories = [
        "/usr/local/include".to_owned(),
        format!("/usr/include/{arch}-linux-gnu"),
        format!("/usr/{arch}-linux-gnu/include"),
        "/usr/include".to_owned(),
    ];
    let constraint = |&(code, constraint): &(&str, Constraint)| AsmConstraint {
        code: code.into(),
        kind: match constraint {
            Constraint::Immediate => ConstraintKind::IMMEDIATE,
            Constraint::Memory => ConstraintKind::MEMORY,
            _ => ConstraintKind::REGISTER,
        },
    };
    CAbi {
        pointer: Layout::natural(8),
        long: Layout::natural(8),
        long_long: Layout::natural(8),
        double: Layout::natural(8),
        long_double: Layout::natural(16),
        long_double_format: Type::F128,
        has_int128: true,
        has_float16: true,
        has_float128: true,
        char_is_signed: true,
        wchar_is_signed: true,
        size_rank: IntegerRank::LONG,
        int64_rank: IntegerRank::LONG,
        biggest_alignment: 16,
        max_vector_alignment: 16,
        max_atomic_bytes: 8,
        unnamed_bit_fields_align: false,
        va_list,
        macros: macros
            .iter()
            .chain(&system)
            .map(|&(name, value)| Macro { name: name.into(), value: value.into() })
            .collect(),
        include_directories: directories
            .iter()
            .map(|path| format!("{}{path}", options.sysroot).into())
            .collect(),
        builtins: RVec::new(),
        asm_constraints: constraints.iter().map(constraint).collect(),
    }
}
