//! How values are passed to and returned from a function.

use super::Type;
use crate::flag_set;
use abi_stable::StableAbi;
use abi_stable::std_types::{ROption, RVec};

/// The parameters and results of a function or of one call.
///
/// Until the target's `lower-abi` step, an aggregate is passed as a pointer to memory that holds
/// it. The callee sees a copy of its own. An aggregate result is written through a first
/// parameter that has the [`ParamFlags::RESULT`] flag.
#[repr(C)]
#[derive(Clone, PartialEq, Eq, Debug, Default, StableAbi)]
pub struct Signature {
    /// For a call of a variadic function, one for every argument.
    pub params: RVec<Param>,
    /// None for `void`, and for an aggregate before `lower-abi`.
    pub results: RVec<Param>,
    /// For a variadic function, how many of `params` come before the `...`.
    pub fixed: ROption<u32>,
    /// Empty on a target without SME.
    pub interface: Interface,
}

flag_set! {
    /// The processor state that a function expects, as Arm's SME defines it.
    Interface: u8 {
        /// It is entered and left in streaming mode.
        STREAMING = 0, "streaming";
        /// It runs in the mode of its caller.
        STREAMING_COMPATIBLE = 1, "streaming_compatible";
        /// It uses its caller's ZA.
        SHARES_ZA = 2, "shares_za";
        /// Of a definition only: its body runs in streaming mode.
        LOCALLY_STREAMING = 3, "locally_streaming";
        /// Of a definition only: its body has a ZA of its own.
        NEW_ZA = 4, "new_za";
    }
}

impl Interface {
    /// Only the flag that says in which mode the function is entered, if it has one.
    pub fn mode(self) -> Interface {
        self & (Self::STREAMING | Self::STREAMING_COMPATIBLE)
    }

    /// The same for its body.
    pub fn body_mode(self) -> Interface {
        if self.contains(Self::LOCALLY_STREAMING) { Self::STREAMING } else { self.mode() }
    }

    /// Whether its body has a ZA, its caller's or its own.
    pub fn has_za(self) -> bool {
        self.intersects(Self::SHARES_ZA | Self::NEW_ZA)
    }
}

impl Signature {
    /// A signature of scalars that need no extension.
    pub fn new(params: &[Type], results: &[Type]) -> Signature {
        let plain = |types: &[Type]| types.iter().copied().map(Param::new).collect();
        Signature { params: plain(params), results: plain(results), ..Signature::default() }
    }

    /// Whether it has a `...`, even if no argument follows that.
    pub fn is_variadic(&self) -> bool {
        self.fixed.is_some()
    }
}

/// One parameter or result.
#[repr(C)]
#[derive(Clone, PartialEq, Eq, Debug, StableAbi)]
pub struct Param {
    /// The type of the IR value: a pointer, for an aggregate.
    pub ty: Type,
    /// How it is widened, and what the source promises about it.
    pub flags: ParamFlags,
    /// The layout of what the pointer points to, if that is passed by value.
    pub aggregate: ROption<Aggregate>,
    /// The target's own record of where `lower-abi` put it; 0 before that.
    pub place: u32,
}

impl Param {
    /// A scalar or vector that needs no extension.
    pub fn new(ty: Type) -> Param {
        Param { ty, flags: ParamFlags::NONE, aggregate: ROption::RNone, place: 0 }
    }
}

flag_set! {
    /// Facts about a parameter or result.
    ParamFlags: u16 {
        /// Its C type is signed, should the ABI widen it.
        SEXT = 0, "sext";
        /// Its C type is unsigned, should the ABI widen it.
        ZEXT = 1, "zext";
        /// C's `restrict`.
        RESTRICT = 2, "restrict";
        /// Points to where the aggregate result goes. Nothing else reaches that memory in the call.
        RESULT = 3, "result";
        /// The aggregate has a float among more than two scalars. A bit-field counts as one.
        MANY_MEMBERS = 4, "many_members";
        /// The aggregate has a float or a vector, and also an array of length 0.
        EMPTY_ARRAY = 5, "empty_array";
        /// The aggregate has a float or a vector, and also a flexible array member.
        FLEXIBLE_ARRAY = 6, "flexible_array";
    }
}

/// A struct, union or complex number, as much as an ABI needs to know of it.
#[repr(C)]
#[derive(Clone, PartialEq, Eq, Debug, Default, StableAbi)]
pub struct Aggregate {
    /// In bytes, with any padding at the end.
    pub size: u64,
    /// In bytes.
    pub align: u32,
    /// The greatest alignment of its direct members, with a bit-field as its declared type. An
    /// attribute on the aggregate itself does not change this.
    pub member_align: u32,
    /// Its scalars and vectors, with nested records and arrays flattened, a union's members
    /// overlapping, and a bit-field as the `i8`s that it touches. Empty above
    /// [`Aggregate::LARGEST_LISTED`] bytes, unless it is only alignment that spreads two so far.
    pub fields: RVec<Field>,
    /// A C `_Complex`, which some ABIs treat unlike a struct of two members.
    pub is_complex: bool,
    /// Is or contains a union.
    pub has_union: bool,
}

impl Aggregate {
    /// The size in bytes above which no ABI looks at [`Aggregate::fields`].
    pub const LARGEST_LISTED: u64 = 64;
}

/// A scalar or vector within an [`Aggregate`].
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
pub struct Field {
    /// In bytes from the start of the outermost aggregate.
    pub offset: u32,
    /// A scalar or a fixed vector.
    pub ty: Type,
}
