//! The opcodes that every target has, so that generic passes can create and recognise them.

use super::{Address, OperandSpec, Reg, Role};

const INPUT: OperandSpec = OperandSpec::PLAIN;
const OUTPUT: OperandSpec = OperandSpec::PLAIN.with_role(Role::DEF);

crate::machine_instructions! {
    @from 0;

    /// Copies `width` bytes between two registers of one bank. It keeps the flags.
    format Move(MoveOp) [] "" { result: Reg = OUTPUT, source: Reg = INPUT } { Copy "" }

    /// Gives a register an arbitrary value, at no cost.
    format Undefined(UndefinedOp) [] "" { result: Reg = OUTPUT } { Undefined "" }

    /// Saves a register in the frame. It keeps the flags.
    format Spill(SpillOp) [STORES] "" { address: Address = INPUT, source: Reg = INPUT } { Spill "" }

    /// Loads a register from the frame. It keeps the flags.
    format Reload(ReloadOp) [] "" { result: Reg = OUTPUT, address: Address = INPUT } { Reload "" }

    /// Instructions whose operands, if any, are all extra.
    format Marker(MarkerOp) [VOLATILE VARIADIC] "" {} {
        /// Opens the entry block, and defines the arguments that arrive in registers.
        Arguments "",
        /// Goes to the block's one successor.
        Jump "" [TERMINATOR],
        /// Is never reached.
        Unreachable "" [TERMINATOR],
    }

    /// Inline assembly. `template` indexes [`Function::names`](super::Function::names), and its
    /// `%0` is the first extra operand.
    format Assembly(AssemblyOp) [VOLATILE VARIADIC SETS_FLAGS STORES] "" { template: i64 = INPUT } { Assembly "" }

    /// Tells unwinders how the previous instruction changed the frame.
    format Unwind(UnwindOp) [VOLATILE] "" { reg: Reg = INPUT, offset: i64 = INPUT } {
        /// The caller's stack pointer is now `reg + offset`.
        FrameAddress "",
        /// The caller's `reg` is saved at `offset` from the caller's stack pointer.
        Saved "",
    }
}
