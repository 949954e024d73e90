//! The opcodes that every target has, so that generic passes can create and recognise them.

use super::{Address, OperandSpec, Reg, Role};

const INPUT: OperandSpec = OperandSpec::PLAIN;
const OUTPUT: OperandSpec = OperandSpec::PLAIN.with_role(Role::DEF);

crate::machine_instructions! {
    @from 0;

    /// Copies `width` bytes between two registers of one bank. It keeps the flags.
    format Move(MoveOp) [] "" {
        /// Of the same bank as `source`.
        result: Reg = OUTPUT,
        /// Keeps its value.
        source: Reg = INPUT,
    } {
        /// The allocator tries to give both sides one register.
        Copy "",
    }

    /// Gives a register an arbitrary value, at no cost.
    format Undefined(UndefinedOp) [] "" {
        /// Counts as defined from here on.
        result: Reg = OUTPUT,
    } {
        /// It makes no code.
        Undefined "",
    }

    /// Saves a register in the frame. It keeps the flags.
    format Spill(SpillOp) [STORES] "" {
        /// A place in the frame.
        address: Address = INPUT,
        /// Of any bank; `width` bytes of it are saved.
        source: Reg = INPUT,
    } {
        /// The target picks the store that suits the bank and the width.
        Spill "",
    }

    /// Loads a register from the frame. It keeps the flags.
    format Reload(ReloadOp) [] "" {
        /// Of any bank; `width` bytes of it are loaded.
        result: Reg = OUTPUT,
        /// A place in the frame.
        address: Address = INPUT,
    } {
        /// The target picks the load that suits the bank and the width.
        Reload "",
    }

    /// Instructions whose operands, if any, are all extra.
    format Marker(MarkerOp) [VOLATILE VARIADIC] "" {} {
        /// Opens the entry block, and defines the arguments that arrive in registers.
        Arguments "",
        /// Goes to the block's one successor.
        Jump "" [TERMINATOR],
        /// Is never reached.
        Unreachable "" [TERMINATOR],
    }

    /// Inline assembly. The `%0` of its text is the first extra operand.
    format Assembly(AssemblyOp) [VOLATILE VARIADIC SETS_FLAGS STORES] "" {
        /// The place of its text in [`Function::names`](super::Function::names).
        template: i64 = INPUT,
    } {
        /// Passes assume the worst of it.
        Assembly "",
    }

    /// Tells unwinders how the previous instruction changed the frame.
    format Unwind(UnwindOp) [VOLATILE] "" {
        /// A physical register.
        reg: Reg = INPUT,
        /// In bytes.
        offset: i64 = INPUT,
    } {
        /// The caller's stack pointer is now `reg + offset`.
        FrameAddress "",
        /// The caller's `reg` is saved at `offset` from the caller's stack pointer.
        Saved "",
    }
}
