//! The parts of a target's description that follow from its running GNU/Linux.

use std::fmt;

use abi_stable::std_types::{RString, RVec};

use super::inline_asm::Constraint;
use crate::ir::Type;
use crate::target::{
    AsmConstraint, CAbi, ConstraintKind, IntegerRank, Layout, Macro, TargetOptions, Tools, VaList,
    VaListField, VaListKind,
};

/// The definition of `va_list`, from the name and type of each field.
pub fn va_list(kind: VaListKind, tag: &str, fields: &[(&str, Type)]) -> VaList {
    VaList {
        kind,
        tag: tag.into(),
        fields: fields.iter().map(|&(name, ty)| VaListField { name: name.into(), ty }).collect(),
    }
}

/// A GNU/Linux system. It displays as its triple.
#[derive(Clone, Copy)]
pub struct System {
    /// The triple's first part, which also names QEMU's emulator.
    pub arch: &'static str,
    /// The triple's last part, such as `gnu`.
    pub environment: &'static str,
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-linux-{}", self.arch, self.environment)
    }
}

impl System {
    /// `ARCH-linux-gnu`.
    pub const fn gnu(arch: &'static str) -> Self {
        Self { arch, environment: "gnu" }
    }

    /// The canonical triple, unless the options ask for another system.
    pub fn triple(self, options: &TargetOptions) -> Result<String, String> {
        let asked = options.triple.as_str();
        let kernel = asked.strip_suffix(&format!("-{}", self.environment)).unwrap_or(asked);
        if asked.contains('-') && !kernel.ends_with("linux") {
            return Err(format!(
                "`{asked}` is not supported; code for {} is only for `{self}`",
                self.arch
            ));
        }
        Ok(self.to_string())
    }

    /// This machine's own tools if it is the target, and otherwise Debian's cross tools and QEMU.
    pub fn tools(self, assembler_flags: &str) -> Tools {
        let words = |line: String| line.split(' ').map(RString::from).collect::<RVec<_>>();
        if self.arch == std::env::consts::ARCH && cfg!(target_os = "linux") {
            let [assembler, linker, packages] =
                [format!("as {assembler_flags}"), "cc".into(), "binutils gcc".into()].map(words);
            return Tools { assembler, linker, emulator: RVec::new(), packages };
        }
        Tools {
            assembler: words(format!("{self}-as {assembler_flags}")),
            linker: words(format!("{self}-gcc")),
            emulator: words(format!("qemu-{} -L /usr/{self}", self.arch)),
            packages: words(format!("gcc-{self} qemu-user").replace('_', "-")),
        }
    }

    /// The usual C types of a 64-bit system, for a target to adjust. `macros` are the architecture's.
    pub fn lp64(
        self,
        options: &TargetOptions,
        va_list: VaList,
        macros: &[(&str, &str)],
        constraints: &[(&str, Constraint)],
    ) -> CAbi {
        let system = ["__linux__", "__linux", "__gnu_linux__", "__unix__", "__unix", "__ELF__"]
            .map(|name| (name, "1"));
        let directories = [
            "/usr/local/include".to_owned(),
            format!("/usr/include/{self}"),
            format!("/usr/{self}/include"),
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
            max_vector_alignment: u32::MAX,
            max_atomic_bytes: 8,
            unnamed_bit_fields_align: false,
            unprototyped_may_be_variadic: true,
            bit_int_chunk: 8,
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
}

/// The same C types with 32-bit pointers and `long`s.
pub fn ilp32(lp64: CAbi) -> CAbi {
    CAbi {
        pointer: Layout::natural(4),
        long: Layout::natural(4),
        has_int128: false,
        size_rank: IntegerRank::INT,
        int64_rank: IntegerRank::LONG_LONG,
        max_atomic_bytes: 4,
        ..lp64
    }
}
