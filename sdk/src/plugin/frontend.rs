//! Front ends, which turn a source file into a module.

use abi_stable::StableAbi;
use abi_stable::std_types::{ROption, RString, RVec};

use super::{Diagnostic, Flags, Severity};
use crate::ir::Module;
use crate::target::Target;

/// A front end, described in a constant and listed in [`export_plugin!`](crate::export_plugin).
#[derive(Clone, Copy)]
pub struct Frontend {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) extensions: &'static [&'static str],
    pub(crate) flags: &'static [&'static str],
    pub(crate) translate: fn(&SourceRequest, Target) -> Translation,
}

impl Frontend {
    /// A front end for the language that `-x NAME` selects. `translate` runs on a 1 GiB stack.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        translate: fn(&SourceRequest, Target) -> Translation,
    ) -> Self {
        Self { name, summary, extensions: &[], flags: &[], translate }
    }

    /// Sets the file name extensions that select it, without their dots.
    pub const fn extensions(self, extensions: &'static [&'static str]) -> Self {
        Self { extensions, ..self }
    }

    /// Sets the `-f` flags that it implements, each spelled in full (`-fwrapv`, `-fno-wrapv`) or
    /// ending in `*` (`-fvisibility=*`). The driver refuses one that nobody implements, unless it
    /// is known to change neither meaning nor protection.
    pub const fn flags(self, flags: &'static [&'static str]) -> Self {
        Self { flags, ..self }
    }
}

/// One source file and the options that apply to it.
#[repr(C)]
#[derive(Clone, Debug, Default, StableAbi)]
pub struct SourceRequest {
    /// The file's name as the user wrote it, or `<stdin>`.
    pub path: RString,
    /// Its bytes as they were read.
    pub text: RVec<u8>,
    /// What to produce.
    pub action: Action,
    /// `-D` and `-U`, in order.
    pub macros: RVec<MacroEdit>,
    /// `-include` files.
    pub forced_includes: RVec<RString>,
    /// `-iquote` directories.
    pub quote_directories: RVec<RString>,
    /// `-I` directories.
    pub include_directories: RVec<RString>,
    /// `-isystem` directories, searched before the standard ones.
    pub system_directories: RVec<RString>,
    /// `-idirafter` directories, searched after the standard ones.
    pub late_directories: RVec<RString>,
    /// `--sysroot`, or empty.
    pub sysroot: RString,
    /// Every `-f`, `-W`, `-O` and `-g` flag, with `-std=`, `-ansi`, `-w`, `-pedantic`,
    /// `-pedantic-errors`, `-pthread`, `-nostdinc`, `-undef`, `-P`, `-dM` and `-MG`.
    pub flags: Flags,
}

/// What a front end is asked to produce.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StableAbi)]
pub struct Action(u8);

impl Action {
    /// A module.
    pub const COMPILE: Self = Self(0);
    /// Preprocessed text (`-E`, `-M`).
    pub const PREPROCESS: Self = Self(1);
    /// Preprocessed text for the assembler (a `.S` file).
    pub const PREPROCESS_ASSEMBLY: Self = Self(2);
}

/// A macro defined or removed on the command line.
#[repr(C)]
#[derive(Clone, Debug, StableAbi)]
pub struct MacroEdit {
    /// The name, with its parameter list if it has one.
    pub name: RString,
    /// The replacement (`1` for a bare `-D`), or none for `-U`.
    pub value: ROption<RString>,
}

/// What a front end made of a source file.
#[repr(C)]
#[derive(Default, StableAbi)]
pub struct Translation {
    /// The result of [`Action::COMPILE`], unless there was an error.
    pub module: ROption<Module>,
    /// The result of preprocessing.
    pub text: RVec<u8>,
    /// Each file on disk that was included, once, in the order first read.
    pub dependencies: RVec<Dependency>,
    /// Errors and warnings, in order.
    pub diagnostics: RVec<Diagnostic>,
}

/// An included file, for `-M`.
#[repr(C)]
#[derive(Clone, Debug, StableAbi)]
pub struct Dependency {
    /// The path by which it was opened.
    pub path: RString,
    /// Whether it is a system header, which `-MM` leaves out.
    pub system: bool,
}

impl Translation {
    /// Whether any diagnostic is an error.
    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::ERROR)
    }
}
