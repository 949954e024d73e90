//! A translation unit: its symbols, their data, and the function bodies.

use super::{Function, Location, Symbol, Type};
use crate::table::Table;
use crate::{flag_set, word_enum};
use abi_stable::StableAbi;
use abi_stable::std_types::{RString, RVec};

/// A translation unit.
#[repr(C)]
#[derive(Clone, Default, StableAbi)]
pub struct Module {
    /// Kept apart from the bodies, so that a pass can read it while it edits one of them.
    pub declarations: Declarations,
    /// The bodies, in the order in which they are emitted.
    pub functions: RVec<Function>,
}

/// All of a module but its function bodies: the part that a function pass may read.
#[repr(C)]
#[derive(Clone, Default, StableAbi)]
pub struct Declarations {
    /// The target triple that the module was made for; empty if it suits any.
    pub target: RString,
    /// Source paths. [`Location::file`] counts them from 1, and the first is the main file.
    pub files: RVec<RString>,
    /// Everything that the module defines or refers to, except runtime routines.
    pub symbols: Table<Symbol, SymbolData>,
    /// Run before `main`, lowest priority first.
    pub constructors: RVec<Hook>,
    /// Run at exit, highest priority first.
    pub destructors: RVec<Hook>,
    /// File-scope `asm` statements.
    pub assembly: RVec<RString>,
}

impl Declarations {
    /// The path of the file that `location` is in.
    pub fn file(&self, location: Location) -> Option<&str> {
        let index = usize::from(location.file).checked_sub(1)?;
        self.files.get(index).map(RString::as_str)
    }

    /// Searches every symbol; keep a map where many names are looked up.
    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.symbols.iter().find(|(_, data)| data.name == name).map(|(symbol, _)| symbol)
    }
}

impl std::ops::Index<Symbol> for Declarations {
    type Output = SymbolData;
    #[inline]
    #[track_caller]
    fn index(&self, symbol: Symbol) -> &SymbolData {
        &self.symbols[symbol]
    }
}

/// A function that runs before or after `main`.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Hook {
    /// It is called with no arguments that it may rely on.
    pub function: Symbol,
    /// 65535 unless the source gives one.
    pub priority: u32,
}

word_enum! {
    /// What a symbol names.
    SymbolKind {
        /// Code. Its body, if it is defined here, is in [`Module::functions`].
        Function = "function",
        /// An object, with a size and an initializer.
        Data = "data",
        /// A `&&label` of the function [`SymbolData::target`], keying an `indirect_jump` edge.
        Label = "label",
        /// Another name for [`SymbolData::target`].
        Alias = "alias",
        /// A function that the resolver [`SymbolData::target`] picks when the program is loaded.
        Indirect = "indirect",
    }
}

word_enum! {
    /// Who can see a symbol, and who can replace it.
    Linkage {
        /// Seen by other modules, and defined by only one.
        External = "external",
        /// C's `static`.
        Internal = "internal",
        /// Internal, and left out of the object's symbol table: string literals and labels.
        Private = "private",
        /// Another definition may replace it. If there is none at all, its address is null.
        Weak = "weak",
        /// A tentative definition, which the linker merges with others of its name.
        Common = "common",
        /// Defined elsewhere; the body here is only for inlining, and is not emitted.
        InlineOnly = "inline_only",
    }
}

word_enum! {
    /// ELF symbol visibility.
    Visibility {
        /// Other shared objects can see it, and replace it.
        Default = "default",
        /// Seen only within the executable or shared object that it is linked into.
        Hidden = "hidden",
        /// Other shared objects can see it, but not replace it.
        Protected = "protected",
    }
}

flag_set! {
    /// Facts about a symbol.
    Attributes: u32 {
        /// This module gives its body or its contents.
        DEFINED = 0, "defined";
        /// Each thread has a copy of its own.
        THREAD_LOCAL = 1, "thread_local";
        /// Never written.
        CONSTANT = 2, "constant";
        /// Kept even if nothing refers to it.
        USED = 3, "used";
        /// A constant whose address need not differ from an equal one's.
        MERGEABLE = 4, "mergeable";
        /// A call of it never comes back.
        NORETURN = 5, "noreturn";
        /// A call of it may come back again later, as one of `setjmp` does.
        RETURNS_TWICE = 6, "returns_twice";
        /// Reads and writes no memory, and returns.
        CONST = 7, "const";
        /// Writes no memory, and returns.
        PURE = 8, "pure";
        /// Returns null or a pointer to a new object.
        MALLOC = 9, "malloc";
        /// Its calls stay calls.
        NOINLINE = 10, "noinline";
        /// Inlined whatever the cost.
        ALWAYS_INLINE = 11, "always_inline";
        /// Declared `inline`.
        INLINE_HINT = 12, "inline_hint";
        /// The paths that call it are taken to be rare.
        COLD = 13, "cold";
        /// Declared to run often.
        HOT = 14, "hot";
        /// Nothing may be concluded from its body about its calls, or the reverse (`noipa`).
        OPAQUE = 15, "opaque";
        /// Floating-point exceptions and rounding modes are observable in it.
        STRICT_FLOAT = 16, "strict_float";
        /// Its loops and copies must not be turned into calls of the C library.
        NO_BUILTIN = 17, "no_builtin";
        /// Gets no canary, whatever the options.
        NO_STACK_PROTECTOR = 18, "no_stack_protector";
        /// Harmless for any argument, and has vector forms; see [`crate::target::VectorFacts::vector_function`].
        SIMD = 19, "simd";
    }
}

/// A function, object or label, defined here or elsewhere.
#[repr(C)]
#[derive(Clone, Debug, Default, StableAbi)]
pub struct SymbolData {
    /// As the assembler sees it; unique in the module.
    pub name: RString,
    /// Says whether `target` and `initializer` mean anything.
    pub kind: SymbolKind,
    /// Who can see it, and who can replace it.
    pub linkage: Linkage,
    /// Whether other shared objects can see or replace it.
    pub visibility: Visibility,
    /// Test them with [`SymbolData::has`].
    pub attributes: Attributes,
    /// An object's size in bytes; 0 if it is only declared and its size is unknown.
    pub size: u64,
    /// In bytes; 0 for the target's default.
    pub align: u32,
    /// Empty for the default section.
    pub section: RString,
    /// See [`SymbolKind`].
    pub target: Symbol,
    /// Empty unless it is data that this module defines.
    pub initializer: Initializer,
}

impl SymbolData {
    /// An external symbol that is declared, but not defined.
    pub fn new(name: &str, kind: SymbolKind) -> SymbolData {
        SymbolData { name: name.into(), kind, ..SymbolData::default() }
    }

    /// Whether it has all of `attributes`.
    pub fn has(&self, attributes: Attributes) -> bool {
        self.attributes.contains(attributes)
    }

    /// Invisible outside this module.
    pub fn is_local(&self) -> bool {
        matches!(self.linkage, Linkage::Internal | Linkage::Private)
    }

    /// Whether the body or contents given here are the ones that the program will use.
    pub fn is_final(&self) -> bool {
        self.has(Attributes::DEFINED) && !matches!(self.linkage, Linkage::Weak | Linkage::Common)
    }
}

/// An object's first contents. Bytes that nothing covers are zero.
#[repr(C)]
#[derive(Clone, Debug, Default, StableAbi)]
pub struct Initializer {
    /// In order of offset, and disjoint.
    pub chunks: RVec<Chunk>,
    /// In order of offset. Each replaces the bytes under it.
    pub relocations: RVec<Relocation>,
}

/// A run of bytes within an object.
#[repr(C)]
#[derive(Clone, Debug, StableAbi)]
pub struct Chunk {
    /// In bytes from the start of the object.
    pub offset: u64,
    /// As they lie in memory.
    pub bytes: RVec<u8>,
}

/// `symbol - minus + addend`, stored within an object.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Relocation {
    /// In bytes from the start of the object.
    pub offset: u64,
    /// A pointer, or an integer for a difference of labels.
    pub ty: Type,
    /// The symbol whose address is stored.
    pub symbol: Symbol,
    /// [`Symbol::NONE`] except in a difference of labels.
    pub minus: Symbol,
    /// In bytes.
    pub addend: i64,
}

impl Initializer {
    /// These bytes from offset 0, with no relocations.
    pub fn from_bytes(bytes: &[u8]) -> Initializer {
        let chunks = vec![Chunk { offset: 0, bytes: bytes.into() }].into();
        Initializer { chunks, relocations: RVec::new() }
    }

    /// Whether every byte is zero, so that the object needs no room in the file.
    pub fn is_zero(&self) -> bool {
        self.relocations.is_empty()
            && self.chunks.iter().all(|chunk| chunk.bytes.iter().all(|&byte| byte == 0))
    }

    /// The byte at `offset`, whether or not a relocation replaces it.
    pub fn byte(&self, offset: u64) -> u8 {
        let after = self.chunks.partition_point(|chunk| chunk.offset <= offset);
        let chunk = after.checked_sub(1).map(|index| &self.chunks[index]);
        chunk.and_then(|c| c.bytes.get((offset - c.offset) as usize)).copied().unwrap_or(0)
    }

    /// The first relocation that overlaps `size` bytes at `offset`.
    pub fn relocation_within(&self, offset: u64, size: u64) -> Option<&Relocation> {
        let end = |relocation: &Relocation| relocation.offset + u64::from(relocation.ty.bytes());
        let first = self.relocations.partition_point(|relocation| end(relocation) <= offset);
        self.relocations.get(first).filter(|relocation| relocation.offset < offset + size)
    }
}
