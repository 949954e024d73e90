//! What an instruction carries besides its operands.

use super::{AsmRef, Opcode, OperationRef, SignatureRef};
use crate::table::Handle;
use crate::{flag_set, word_enum};
use abi_stable::StableAbi;
use abi_stable::std_types::{RString, RVec};

/// A place in the source. `file` counts from 1 in [`super::Declarations::files`]; 0 is unknown.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default, StableAbi)]
pub struct Location {
    /// [`super::Declarations::file`] gives its path.
    pub file: u16,
    /// Counts from 1.
    pub column: u16,
    /// Counts from 1.
    pub line: u32,
}

impl Location {
    /// For code that comes from no place in the source.
    pub const UNKNOWN: Location = Location { file: 0, column: 0, line: 0 };

    /// Whether it names a file.
    pub fn is_known(self) -> bool {
        self.file != 0
    }
}

flag_set! {
    /// Promises that an instruction makes. Dropping one is always correct.
    Flags: u16 {
        /// Signed overflow gives poison.
        NSW = 0, "nsw";
        /// Unsigned overflow gives poison.
        NUW = 1, "nuw";
        /// A division or right shift that discards a nonzero remainder gives poison.
        EXACT = 2, "exact";
        /// A `ptradd` that leaves its object gives poison.
        INBOUNDS = 3, "inbounds";
        /// `clz` or `ctz` of zero, or `mask_first` of an empty mask, gives an arbitrary value.
        NONZERO = 4, "nonzero";
        /// A floating-point multiply and add may be fused.
        CONTRACT = 5, "contract";
        /// May be reassociated, and may ignore NaNs, infinities and the sign of zero.
        FAST = 6, "fast";
        /// The call reads and writes no memory, and returns.
        CONST = 7, "const";
        /// The call writes no memory, and returns.
        PURE = 8, "pure";
        /// The call uses nothing in the caller's frame, so it may become a jump.
        TAIL = 9, "tail";
    }
}

impl Flags {
    /// What an instruction loses when it is moved to where it did not run before.
    pub const POISONING: Flags =
        Flags::NSW.with(Flags::NUW).with(Flags::EXACT).with(Flags::INBOUNDS);
}

flag_set! {
    /// What running an instruction may do besides computing its results.
    ///
    /// Each instruction stores its own, so a plugin treats an opcode newer than itself correctly.
    Effects: u8 {
        /// Its results may depend on memory.
        READS = 0, "reads";
        /// It may change memory.
        WRITES = 1, "writes";
        /// Undefined for some operands, so it must not run where it did not before.
        TRAPS = 2, "traps";
        /// Observable in itself, or may not return: never removed, merged or reordered.
        ORDERED = 3, "ordered";
        /// It ends a block, and has that block's edges.
        TERMINATOR = 4, "terminator";
    }
}

impl Effects {
    /// The effects of an unknown call.
    pub const ANY: Effects =
        Effects::READS.with(Effects::WRITES).with(Effects::TRAPS).with(Effects::ORDERED);
}

word_enum! {
    /// An integer or pointer comparison.
    IntCC {
        /// `==`.
        Eq = "eq",
        /// `!=`.
        Ne = "ne",
        /// `<`, signed.
        Slt = "slt",
        /// `<=`, signed.
        Sle = "sle",
        /// `>`, signed.
        Sgt = "sgt",
        /// `>=`, signed.
        Sge = "sge",
        /// `<`, unsigned.
        Ult = "ult",
        /// `<=`, unsigned.
        Ule = "ule",
        /// `>`, unsigned.
        Ugt = "ugt",
        /// `>=`, unsigned.
        Uge = "uge",
    }
}

impl IntCC {
    /// The comparison that holds exactly when this one does not.
    pub fn inverse(self) -> IntCC {
        use IntCC::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same comparison with its operands exchanged.
    pub fn swapped(self) -> IntCC {
        use IntCC::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    /// The same order between unsigned numbers. `Eq` and `Ne` stay as they are.
    pub fn unsigned(self) -> IntCC {
        use IntCC::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Ult, Ule, Ugt, Uge][self as usize]
    }

    /// The same order between signed numbers. `Eq` and `Ne` stay as they are.
    pub fn signed(self) -> IntCC {
        use IntCC::*;
        [Eq, Ne, Slt, Sle, Sgt, Sge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// False for `Eq` and `Ne`, which suit both kinds of number.
    pub fn is_signed(self) -> bool {
        self != self.unsigned()
    }

    /// True for `Ne` as well as `Eq`.
    pub fn is_equality(self) -> bool {
        matches!(self, IntCC::Eq | IntCC::Ne)
    }

    /// What `x cc x` gives.
    pub fn holds_when_equal(self) -> bool {
        matches!(self.unsigned(), IntCC::Eq | IntCC::Ule | IntCC::Uge)
    }
}

word_enum! {
    /// A floating-point comparison. `O` forms are false and `U` forms true if an operand is NaN.
    FloatCC {
        /// C's `==`.
        Oeq = "oeq",
        /// C's `>`.
        Ogt = "ogt",
        /// C's `>=`.
        Oge = "oge",
        /// C's `<`.
        Olt = "olt",
        /// C's `<=`.
        Ole = "ole",
        /// `<` or `>`.
        One = "one",
        /// Neither is a NaN.
        Ord = "ord",
        /// Either is a NaN.
        Uno = "uno",
        /// `==`, or either is a NaN.
        Ueq = "ueq",
        /// `>`, or either is a NaN.
        Ugt = "ugt",
        /// `>=`, or either is a NaN.
        Uge = "uge",
        /// `<`, or either is a NaN.
        Ult = "ult",
        /// `<=`, or either is a NaN.
        Ule = "ule",
        /// C's `!=`.
        Une = "une",
    }
}

impl FloatCC {
    /// The outcomes for which it holds: 1 equal, 2 greater, 4 less, 8 unordered.
    pub fn outcomes(self) -> u8 {
        self as u8 + 1
    }

    /// `None` for no outcome or all of them.
    pub fn from_outcomes(outcomes: u8) -> Option<FloatCC> {
        FloatCC::ALL.get(usize::from(outcomes).checked_sub(1)?).copied()
    }

    /// The comparison that holds exactly when this one does not, NaNs included: `Olt` gives `Uge`.
    pub fn inverse(self) -> FloatCC {
        FloatCC::ALL[usize::from(self.outcomes() ^ 15) - 1]
    }

    /// The same comparison with its operands exchanged.
    pub fn swapped(self) -> FloatCC {
        let bits = self.outcomes();
        FloatCC::ALL[usize::from(bits & 9 | (bits & 2) << 1 | (bits & 4) >> 1) - 1]
    }
}

word_enum! {
    /// What `atomic_rmw` stores, given the old value and its operand.
    AtomicOp {
        /// The operand itself.
        Exchange = "exchange",
        /// `old + operand`, of integers or of floats.
        Add = "add",
        /// `old - operand`, of integers or of floats.
        Sub = "sub",
        /// `old & operand`.
        And = "and",
        /// `old | operand`.
        Or = "or",
        /// `old ^ operand`.
        Xor = "xor",
        /// `~(old & operand)`.
        Nand = "nand",
    }
}

word_enum! {
    /// C's memory orders, and none for an access that is not atomic.
    Ordering {
        /// A race on it is undefined.
        NotAtomic = "not_atomic",
        /// Indivisible, but orders nothing else.
        Relaxed = "relaxed",
        /// Later accesses stay after it.
        Acquire = "acquire",
        /// Earlier accesses stay before it.
        Release = "release",
        /// Both, for a read-modify-write or a fence.
        AcqRel = "acq_rel",
        /// Also takes its place in one order that all threads agree on.
        SeqCst = "seq_cst",
    }
}

/// What the source language says about which accesses can overlap. Zero always means unknown.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, StableAbi)]
pub struct AliasTag {
    /// Accesses with different classes do not overlap. Character types have class 0.
    pub class: u16,
    /// One number for each member of each struct type. Different members do not overlap.
    pub field: u16,
    /// The `restrict_scope` of the inlined call that this access came from.
    pub scope: u16,
    /// Within one run of that scope, accesses with different bases do not conflict.
    pub base: u16,
}

impl AliasTag {
    /// What can be said of an access that stands for both.
    pub fn merge(self, other: AliasTag) -> AliasTag {
        let common = |a: u16, b: u16| if a == b { a } else { 0 };
        let scoped = (self.scope, self.base) == (other.scope, other.base);
        let (scope, base) = if scoped { (self.scope, self.base) } else { (0, 0) };
        let (class, field) = (common(self.class, other.class), common(self.field, other.field));
        AliasTag { class, field, scope, base }
    }
}

/// How an instruction touches memory.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, StableAbi)]
pub struct Access {
    /// Which other accesses it cannot overlap.
    pub tag: AliasTag,
    /// The address is a multiple of 2 to this power.
    pub align_log2: u8,
    /// It is observable, so it is never removed, merged or repeated.
    pub volatile: bool,
    /// [`Ordering::NotAtomic`] for an ordinary access.
    pub ordering: Ordering,
}

impl Access {
    /// An ordinary access, about which only the alignment in bytes is known.
    pub fn aligned(align: u32) -> Access {
        Access { align_log2: align.max(1).trailing_zeros() as u8, ..Access::default() }
    }

    /// In bytes; at least 1.
    pub fn align(self) -> u32 {
        1 << self.align_log2
    }

    /// Neither volatile nor atomic.
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }

    /// The access to a part that starts `offset` bytes further on.
    pub fn at_offset(self, offset: i64) -> Access {
        Access { align_log2: self.align_log2.min(offset.trailing_zeros() as u8), ..self }
    }

    /// What can be said of a plain access that stands for both.
    pub fn merge(self, other: Access) -> Access {
        let align_log2 = self.align_log2.min(other.align_log2);
        Access { tag: self.tag.merge(other.tag), align_log2, ..self }
    }
}

/// An extended `asm` statement.
///
/// Operands are numbered as in C, outputs first. A register output (`=r`) is one of the
/// instruction's results. Every other entry takes the instruction's next operand: an input's value,
/// or the address for a constraint that starts with `*` (`*m`, `*=m`, `*+m`). `+r` is written as an
/// output and a further input whose constraint is that output's number.
#[repr(C)]
#[derive(Clone, PartialEq, Eq, Debug, Default, StableAbi)]
pub struct InlineAsm {
    /// The assembly, in which `%0` and the like stand for operands.
    pub template: RString,
    /// One for each operand, outputs first.
    pub constraints: RVec<RString>,
    /// The names of registers that it overwrites, as the source gives them.
    pub clobbers: RVec<RString>,
    /// What passes must assume that it does, since they cannot read the template.
    pub effects: Effects,
}

/// An operation that a plugin or a target declares, used through the `custom` opcode.
#[repr(C)]
#[derive(Clone, PartialEq, Eq, Debug, StableAbi)]
pub struct Operation {
    /// How its owner recognises it. By custom it has a prefix, as in `example.clamp`.
    pub name: RString,
    /// All that other passes know of it.
    pub effects: Effects,
}

/// An instruction apart from its operands, results, edges and place.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, StableAbi)]
pub struct Template {
    /// Says which of the other fields mean anything.
    pub opcode: Opcode,
    /// Promises that a pass may use or drop.
    pub flags: Flags,
    /// The opcode's [`Immediate`], encoded.
    pub immediate: u32,
    /// The default, unless the opcode [`has_access`](Opcode::has_access).
    pub access: Access,
}

impl From<Opcode> for Template {
    #[inline]
    fn from(opcode: Opcode) -> Template {
        Template { opcode, flags: Flags::NONE, immediate: 0, access: Access::default() }
    }
}

/// The one fixed parameter that an opcode may have.
pub trait Immediate: Copy {
    /// The form that [`Template::immediate`] stores.
    fn encode(self) -> u32;
    /// The inverse of [`Immediate::encode`]. May panic on bits that it did not give.
    fn decode(bits: u32) -> Self;
}

macro_rules! immediates {
    ($($ty:ty: |$value:ident| $encode:expr, |$bits:ident| $decode:expr;)*) => {$(
        impl Immediate for $ty {
            #[inline]
            fn encode(self) -> u32 {
                let $value = self;
                $encode
            }
            #[inline]
            fn decode($bits: u32) -> Self {
                $decode
            }
        }
    )*};
}

immediates! {
    u32: |number| number, |bits| bits;
    IntCC: |cc| cc as u32, |bits| IntCC::ALL[bits as usize];
    FloatCC: |cc| cc as u32, |bits| FloatCC::ALL[bits as usize];
    AtomicOp: |op| op as u32, |bits| AtomicOp::ALL[bits as usize];
    Opcode: |opcode| opcode.0.into(), |bits| Opcode(bits as u16);
    SignatureRef: |handle| handle.index() as u32, |bits| Handle::new(bits as usize);
    AsmRef: |handle| handle.index() as u32, |bits| Handle::new(bits as usize);
    OperationRef: |handle| handle.index() as u32, |bits| Handle::new(bits as usize);
}
