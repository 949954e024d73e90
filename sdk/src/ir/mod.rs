//! The intermediate representation: SSA with block parameters. `docs/ir.md` gives its meaning.
//!
//! A [`Function`] is read through accessors and [`View`]s, and changed through a [`Builder`] and
//! the editing methods, which keep use lists, predecessor lists and change counters right.

mod builder;
mod compact;
mod constant;
mod copy;
mod edit;
mod fold;
mod function;
mod instruction;
mod machine;
mod module;
mod notes;
mod opcode;
pub mod operands;
mod signature;
pub mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use constant::{sign_extend, truncate};
pub use copy::Copier;
pub use fold::{fold_binary, fold_cast, fold_float_compare, fold_int_compare, fold_unary};
pub use function::{Function, SlotData, Use, ValueDef};
pub use instruction::{
    Access, AliasTag, AtomicOp, Effects, Flags, FloatCC, Immediate, InlineAsm, IntCC, Location,
    Operation, Ordering, Template,
};
pub use module::{
    Attributes, Chunk, Declarations, Hook, Initializer, Linkage, Module, Relocation, SymbolData,
    SymbolKind, Visibility,
};
pub use notes::{Note, Subject};
pub use opcode::{Opcode, View};
pub use signature::{Aggregate, Field, Interface, Param, ParamFlags, Signature};
pub use types::Type;
pub use verify::{VerifyError, verify_function, verify_module};

crate::handle! {
    /// An SSA value: an instruction's result, a block's parameter, or a constant.
    Value
}
crate::handle! {
    /// An instruction.
    Inst
}
crate::handle! {
    /// A basic block.
    Block
}
crate::handle! {
    /// One way out of a terminator, with the arguments that it passes to its target.
    Edge
}
crate::handle! {
    /// Memory in the function's stack frame.
    Slot
}
crate::handle! {
    /// A function, object or label of the module.
    Symbol
}
crate::handle! {
    /// A call's signature, held by the calling function.
    SignatureRef
}
crate::handle! {
    /// An `asm` statement's text and constraints, held by its function.
    AsmRef
}
crate::handle! {
    /// An operation that a plugin declared, held by the function that uses it.
    OperationRef
}
crate::handle! {
    /// Bytes held by a function: read-only data, a runtime routine's name or a vector's lanes.
    Blob
}
