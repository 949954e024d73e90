//! The registers and instructions. Printing, parsing, verifying and register allocation all work
//! from this table.

use passel_sdk::abi_stable::std_types::RNone;
use passel_sdk::mir::{Address, Bank, InstructionSet, OperandSpec, RSlice, RStr, Reg, RegSet};
use passel_sdk::names;

/// Arguments arrive in the first registers, and a result leaves in `r0`.
pub const ARGUMENT_REGISTERS: usize = 8;
pub const STACK_POINTER: Reg = register(15);

pub const fn register(number: usize) -> Reg {
    Reg::physical(Bank::INTEGER, number)
}

pub static INSTRUCTION_SET: InstructionSet = InstructionSet {
    name: RStr::from_str("{{name}}"),
    opcodes: RSlice::from_slice(OPCODES),
    register_names: [
        names!(r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 bp fp sp),
        names!(),
        names!(),
    ],
    modifiers: names!(none),
    allocatable: RegSet::from_mask(Bank::INTEGER, 0x1fff),
    callee_saved: RegSet::EMPTY,
    stack_pointer: STACK_POINTER,
    frame_pointer: register(14),
    base_pointer: register(13),
    stack_alignment: 16,
    pairing: RNone,
};

const PLAIN: OperandSpec = OperandSpec::PLAIN;
const IN: OperandSpec = OperandSpec::input(Bank::INTEGER);
const OUT: OperandSpec = OperandSpec::output(Bank::INTEGER);

// In a template, `%m` is the mnemonic, `%z` the width in bytes, and `%0` the first operand.
passel_sdk::machine_instructions! {
    /// Arithmetic, and comparisons that give 0 or 1.
    format Alu(AluOp) [] "%m.%z %0, %1, %2" { result: Reg = OUT, left: Reg = IN, right: Reg = IN } {
        Add "add", Sub "sub", Mul "mul", And "and", Or "or", Xor "xor",
        Shl "shl", Shr "shr", Sar "sar", Eq "eq", Ne "ne", Lt "lt", Le "le", Ltu "ltu", Leu "leu",
    }

    /// Fills a register from the low bytes of another.
    format Extend(ExtendOp) [] "%m.%z %0, %1" { result: Reg = OUT, value: Reg = IN } {
        Zext "zext", Sext "sext",
    }

    format Choose(ChooseOp) [] "%m %0, %1, %2, %3" {
        result: Reg = OUT, condition: Reg = IN, if_true: Reg = IN, if_false: Reg = IN,
    } { Select "select" }

    format Constant(ConstantOp) [] "%m %0, %1" { result: Reg = OUT, value: i64 = PLAIN } { Li "li" }

    format Read(ReadOp) [] "%m.%z %0, %1" { result: Reg = OUT, address: Address = PLAIN } {
        Load "load", Lea "lea" [ADDRESS_ONLY],
    }

    format Write(WriteOp) [STORES] "%m.%z %0, %1" { address: Address = PLAIN, value: Reg = IN } {
        Store "store",
    }

    /// Goes to the block's first successor unless `condition` is zero, and otherwise to its second.
    format Branch(BranchOp) [TERMINATOR CONDITIONAL] "" { condition: Reg = IN } { Bnz "bnz" }

    /// The results are extra operands.
    format Return(ReturnOp) [TERMINATOR RETURN VARIADIC] "%m" {} { Ret "ret" }
}
