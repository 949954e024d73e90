//! Calling conventions. A target's [`Convention`] says how each value travels, [`lower_signatures`]
//! rewrites the IR to match, and an [`Assigner`] places what is left in registers and on the stack.

mod parts;
mod places;
mod rewrite;

pub use parts::join;
pub use places::{Assigner, Place};
pub use rewrite::lower_signatures;

use abi_stable::std_types::{RNone, RSome};
use smallvec::SmallVec;

use crate::ir::{Aggregate, Param, Signature, Type};

/// How one parameter or result travels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    /// As it is: a scalar or a vector.
    Direct,
    /// In these pieces, each a parameter or result of its own. An empty type has none.
    Parts(SmallVec<[Part; 2]>),
    /// A parameter is copied to the stack. A result is written through a hidden pointer.
    Memory,
    /// An aggregate parameter starts in these pieces, and the rest is copied to the stack. The
    /// callee puts the two together in a copy of its own.
    Split(SmallVec<[Part; 2]>),
    /// A parameter is copied by the caller, who passes the copy's address.
    Reference,
}

/// The bytes of a value from `offset` on, held as a `ty`, which may reach past the value's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// In bytes, from the start of the value.
    pub offset: u32,
    /// A scalar or vector that fits one register.
    pub ty: Type,
}

/// A target's rules for one signature. The result is classified first, then each parameter in order.
pub trait Convention: Clone {
    /// Whether a function returns the hidden pointer through which it wrote its result.
    const RETURNS_RESULT_POINTER: bool;

    /// Sees the whole signature before its parts.
    fn begin(&mut self, _: &Signature) {}

    /// Sees a rewritten signature, in which it may record a [`Param::place`] for each parameter.
    fn finish(&mut self, _: &mut Signature) {}

    /// How the result travels. It is not asked of a function that has none.
    fn result(&mut self, result: &Param) -> Passing;

    /// `is_named` is false for what matches a `...`.
    fn parameter(&mut self, param: &Param, is_named: bool) -> Passing;

    /// The alignment of a parameter's copy on the stack.
    fn stack_alignment(param: &Param) -> u32 {
        extent(param).1
    }

    /// The registers that the last parameter passed over. Each gets an unused parameter of this type.
    fn take_padding(&mut self) -> SmallVec<[Type; 2]> {
        SmallVec::new()
    }
}

/// Whether a value of this type is passed in a vector register.
pub fn is_vector_class(ty: Type) -> bool {
    ty.is_float() || ty.is_vector()
}

/// The size and alignment of what a parameter stands for.
pub fn extent(param: &Param) -> (u64, u32) {
    match &param.aggregate {
        RSome(aggregate) => (aggregate.size, aggregate.align.max(1)),
        RNone => {
            (param.ty.bytes().next_power_of_two().into(), param.ty.bytes().next_power_of_two())
        }
    }
}

/// A parameter of this many bytes on the stack.
pub fn stack_param(pointer: Type, size: u64, align: u32) -> Param {
    Param {
        aggregate: RSome(Aggregate { size, align, member_align: align, ..Aggregate::default() }),
        ..Param::new(pointer)
    }
}
