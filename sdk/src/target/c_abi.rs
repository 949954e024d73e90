//! What a C front end needs to know about a target.

use abi_stable::StableAbi;
use abi_stable::std_types::{ROption, RString, RVec};

use crate::ir::Type;

/// The target's C types and predefined names.
///
/// Every target is little-endian, with 8-bit bytes, a 16-bit `short`, a 32-bit `int` and IEEE
/// `float`, each aligned to its size.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct CAbi {
    /// Of pointers to objects and to functions alike.
    pub pointer: Layout,
    /// Of `long`, signed or not.
    pub long: Layout,
    /// Of `long long`, signed or not.
    pub long_long: Layout,
    /// Of `double`, which is always IEEE binary64.
    pub double: Layout,
    /// Of `long double`, with any padding.
    pub long_double: Layout,
    /// `f64`, `f80` or `f128`.
    pub long_double_format: Type,
    /// Whether programs may use `__int128`.
    pub has_int128: bool,
    /// Whether programs may use `_Float16`.
    pub has_float16: bool,
    /// Whether programs may use `__float128`.
    pub has_float128: bool,
    /// Whether plain `char` is, unless a flag says otherwise.
    pub char_is_signed: bool,
    /// `wchar_t` is `int` if so, and `unsigned int` if not.
    pub wchar_is_signed: bool,
    /// The type behind `size_t`, `ptrdiff_t` and `intptr_t`.
    pub size_rank: IntegerRank,
    /// The type behind `int64_t` and `intmax_t`.
    pub int64_rank: IntegerRank,
    /// What a bare `__attribute__((aligned))` means.
    pub biggest_alignment: u32,
    /// A vector type is aligned to its size, up to this.
    pub max_vector_alignment: u32,
    /// The largest object, in bytes, that atomic operations handle without a lock.
    pub max_atomic_bytes: u32,
    /// Whether the type of an unnamed bit-field raises the alignment of its structure.
    pub unnamed_bit_fields_align: bool,
    /// Whether a call without a prototype is made as a variadic one, in case the function is.
    pub unprototyped_may_be_variadic: bool,
    /// A `_BitInt` of more bytes than this is a structure of integers of this size and alignment.
    /// Any other is laid out as the smallest integer that holds it.
    pub bit_int_chunk: u32,
    /// What `<stdarg.h>` builds on. It must match the target's `lower-abi`.
    pub va_list: VaList,
    /// The macros of the architecture, its extensions and its operating system. The front end adds
    /// those that follow from the rest of this table, such as `__SIZEOF_LONG__` and `__LP64__`.
    pub macros: RVec<Macro>,
    /// Searched in order, after the compiler's own headers.
    pub include_directories: RVec<RString>,
    /// The target's own, which the front end adds to its generic ones.
    pub builtins: RVec<Builtin>,
    /// The target's own constraint letters, besides `r m o i n g X p` and digits.
    pub asm_constraints: RVec<AsmConstraint>,
}

/// A size and an alignment in bytes.
#[repr(C)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// What `sizeof` gives.
    pub size: u32,
    /// What `_Alignof` gives.
    pub align: u32,
}

impl Layout {
    /// A type that is aligned to its size.
    pub const fn natural(size: u32) -> Self {
        Self { size, align: size }
    }
}

/// Which standard integer type a typedef stands for.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerRank(u8);

impl IntegerRank {
    /// `int` or `unsigned int`.
    pub const INT: Self = Self(0);
    /// `long` or `unsigned long`.
    pub const LONG: Self = Self(1);
    /// `long long` or `unsigned long long`.
    pub const LONG_LONG: Self = Self(2);
}

/// The definition of `__builtin_va_list`.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct VaList {
    /// Whether it is a pointer, a structure, or an array that decays when it is passed.
    pub kind: VaListKind,
    /// The structure's tag, unless it is a plain pointer.
    pub tag: RString,
    /// The structure's members, in order.
    pub fields: RVec<VaListField>,
}

/// The outer form of a [`VaList`].
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq)]
pub struct VaListKind(u8);

impl VaListKind {
    /// `void *`.
    pub const POINTER: Self = Self(0);
    /// `struct TAG { FIELDS }`.
    pub const STRUCT: Self = Self(1);
    /// An array of one such structure.
    pub const ARRAY_OF_STRUCT: Self = Self(2);
}

/// A member of the structure behind a [`VaList`].
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct VaListField {
    /// As the ABI spells it, since some programs reach into the list.
    pub name: RString,
    /// `i32` for an `unsigned int`, or the pointer type for a `void *`.
    pub ty: Type,
}

/// A predefined macro.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct Macro {
    /// With its parameters, if it takes any: `NAME(a, b)`.
    pub name: RString,
    /// The replacement, as C source.
    pub value: RString,
}

/// A function that the target implements with an instruction.
///
/// The front end declares it with these types (integers are signed) and emits an ordinary call to
/// an undefined function of this name, which instruction selection replaces.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct Builtin {
    /// As programs call it, such as `__builtin_ia32_pause`.
    pub name: RString,
    /// The IR type of each, in order.
    pub parameters: RVec<Type>,
    /// None for `void`.
    pub result: ROption<Type>,
    /// The result depends on the arguments alone, and nothing else happens.
    pub is_const: bool,
}

/// The meaning of a constraint in inline assembly.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct AsmConstraint {
    /// One letter, or several, as in `Yz`.
    pub code: RString,
    /// What the front end must make of the operand. A code that allows several is listed for each.
    pub kind: ConstraintKind,
}

/// Where an operand of inline assembly may be.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstraintKind(u8);

impl ConstraintKind {
    /// A value in a register of some bank.
    pub const REGISTER: Self = Self(0);
    /// An object, of which the statement gets the address.
    pub const MEMORY: Self = Self(1);
    /// A constant that is written into the text.
    pub const IMMEDIATE: Self = Self(2);
}
