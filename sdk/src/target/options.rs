//! What the command line says about the code to generate.

use abi_stable::StableAbi;
use abi_stable::std_types::{RString, RVec};

/// The input of a target plugin's configuration. An empty string means "not given".
#[repr(C)]
#[derive(StableAbi, Clone, Debug, Default)]
pub struct TargetOptions {
    /// `--target=`, as it was written.
    pub triple: RString,
    /// `-march=`: the instructions that may be used.
    pub march: RString,
    /// `-mcpu=`: a core, for both its instructions and its costs.
    pub mcpu: RString,
    /// `-mtune=`: a core, for its costs only.
    pub mtune: RString,
    /// `-mabi=`: a variant of the calling convention.
    pub mabi: RString,
    /// Every other `-m` flag in order, without the `-m`: `avx2`, `no-red-zone`. Unknown ones are errors.
    pub flags: RVec<RString>,
    /// `--sysroot=`: what goes before each system include directory.
    pub sysroot: RString,
    /// From `-fPIC`, `-fno-pie` and their kin.
    pub relocation: Relocation,
    /// `-ftls-model=`.
    pub tls_model: TlsModel,
    /// From `-fstack-protector` and its variants.
    pub stack_protector: StackProtector,
    /// `-fno-omit-frame-pointer`.
    pub frame_pointer: bool,
    /// `-ffunction-sections`: each function gets a section, which the linker can drop.
    pub function_sections: bool,
    /// `-fdata-sections`: the same for each variable.
    pub data_sections: bool,
    /// `-fno-plt`: call other libraries through the global offset table.
    pub no_plt: bool,
    /// `-g`: emit line tables.
    pub debug_lines: bool,
    /// `-Os`: prefer short code to fast code.
    pub optimize_size: bool,
    /// `-ffast-math`: instructions that flush denormal numbers to zero may be used.
    pub fast_math: bool,
}

/// Where the code may be loaded, and whether other modules may replace its symbols.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relocation(u8);

impl Relocation {
    /// A position-independent executable: the default.
    pub const PIE: Self = Self(0);
    /// A shared library (`-fPIC`).
    pub const PIC: Self = Self(1);
    /// An executable at a fixed address (`-fno-pie`).
    pub const STATIC: Self = Self(2);
}

/// How thread-local variables are reached, from the most general way to the fastest.
///
/// As an option it is a lower bound: a faster model is used wherever it is known to work.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TlsModel(u8);

impl TlsModel {
    /// Asks the dynamic linker, and works for any variable.
    pub const GLOBAL_DYNAMIC: Self = Self(0);
    /// For a variable in the same library. A target may treat it as the general model.
    pub const LOCAL_DYNAMIC: Self = Self(1);
    /// Loads an offset from the thread pointer, so the variable must exist at start-up.
    pub const INITIAL_EXEC: Self = Self(2);
    /// Adds a constant to the thread pointer. Only for an executable's own variables.
    pub const LOCAL_EXEC: Self = Self(3);
}

/// Which functions check a canary before they return.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StackProtector(u8);

impl StackProtector {
    /// No function does: the default.
    pub const NONE: Self = Self(0);
    /// `-fstack-protector` and `-fstack-protector-strong`: those with a local variable in memory.
    pub const STRONG: Self = Self(1);
    /// `-fstack-protector-all`: every function that does not opt out.
    pub const ALL: Self = Self(2);
}
