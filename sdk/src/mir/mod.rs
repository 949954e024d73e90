//! Machine IR: one form for all targets. `docs/machine-ir.md` describes it.
//!
//! A target lists its opcodes in a table, from which [`machine_instructions!`](crate::machine_instructions)
//! makes typed builders and views. Everything else here is written once, against that table.

pub mod cfg;
mod function;
pub mod generic;
mod liveness;
mod operand;
mod parse;
mod print;
mod register;
mod table;
mod verify;

#[doc(hidden)]
pub use abi_stable::std_types::{RSlice, RStr};
pub use function::{
    Block, BlockData, Constant, Frame, Function, Inst, JumpTable, Slot, SlotData, SlotKind,
    Successor,
};
pub use liveness::Liveness;
pub use operand::{
    Address, Anchor, Field, Immediate, Modifier, Operand, OperandKind, Role, Source,
};
pub(crate) use parse::parse_body;
pub(crate) use print::print_body;
pub use print::print_inst;
pub use register::{Bank, Reg, RegClass, RegSet};
pub use table::{Effects, Format, InstructionSet, Opcode, OpcodeInfo, OperandSpec, Pairing};
pub use verify::verify;

/// The one `restrict` scope whose [`AliasTag`](crate::ir::AliasTag)s still hold in machine IR, which
/// does not record where the others start. Its bases are distinct objects.
pub const WHOLE_FUNCTION: u16 = u16::MAX;
