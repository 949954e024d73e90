//! What the command line says about the code to generate.

use abi_stable::StableAbi;
use abi_stable::std_types::{RString, RVec};

/// The input of a target plugin's configuration. An empty string means "not given".
#[repr(C)]
#[derive(StableAbi, Clone, Debug, Default)]
pub struct TargetOptions {
    pub triple: RString,
    pub march: RString,
    pub mcpu: RString,
    pub mtune: RString,
    pub mabi: RString,
    /// Every other `-m` flag in order, without the `-m`: `avx2`, `no-red-zone`. Unknown ones are errors.
    pub flags: RVec<RString>,
    pub sysroot: RString,
    pub relocation: Relocation,
    pub tls_model: TlsModel,
    pub stack_protector: StackProtector,
    /// `-fno-omit-frame-pointer`.
    pub frame_pointer: bool,
    pub function_sections: bool,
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
    pub const GLOBAL_DYNAMIC: Self = Self(0);
    pub const LOCAL_DYNAMIC: Self = Self(1);
    pub const INITIAL_EXEC: Self = Self(2);
    pub const LOCAL_EXEC: Self = Self(3);
}

/// Which functions check a canary before they return.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StackProtector(u8);

impl StackProtector {
    pub const NONE: Self = Self(0);
    /// `-fstack-protector` and `-fstack-protector-strong`: those with a local variable in memory.
    pub const STRONG: Self = Self(1);
    pub const ALL: Self = Self(2);
}
