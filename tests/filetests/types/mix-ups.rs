// Row typed-ir. Mixing up two kinds of handle or operand does not compile. Without `--cfg wrong`,
// the same code has the right ones, and does.
// run: echo 'rustc --edition 2024 --crate-type lib --emit metadata --error-format short -L "$BIN/deps" --extern passel_sdk="$BIN/libpassel_sdk.rlib" --extern opcodes="$BIN/libpassel_x86_64_opcodes.rlib" %s "$@"' > check
// run: sh check
// fail: sh check --cfg wrong

use opcodes::{Alu, AluOp};
use passel_sdk::ir::{Block, Function, Inst, Value, View};
use passel_sdk::mir::{self, Address, Reg};
use passel_sdk::plugin::{Context, PassOption};

macro_rules! pick {
    ($right:expr, $wrong:expr) => {{
        #[cfg(not(wrong))]
        let picked = $right;
        #[cfg(wrong)]
        let picked = $wrong;
        picked
    }};
}

pub fn handles(func: &mut Function, inst: Inst, value: Value, block: Block) {
    // check: expected `Value`, found `Inst`
    func.ty(pick!(value, inst));
    // check: expected `Inst`, found `Block`
    func.opcode(pick!(inst, block));
    // check: expected `Value`, found `Block`
    func.before(inst).add(value, pick!(value, block));
    if let View::Branch(branch) = func.view(inst) {
        // check: expected `Block`, found `Edge`
        func.params(pick!(func.target(branch.if_true), branch.if_true));
    }
    if let View::Load(load) = func.view(inst) {
        // check: no field `value` on type
        func.ty(pick!(load.address, load.value));
    }
}

pub fn machine_operands(func: &Function, block: mir::Block, reg: Reg, address: Address) -> Alu {
    // check: expected `passel_sdk::mir::Block`, found `passel_sdk::ir::Block`
    func.expect_machine().clone().duplicate_block(pick!(block, func.entry()));
    // check: expected `Reg`, found `Address`
    Alu { op: AluOp::Add, width: 8, result: pick!(reg, address), left: reg, right: address.into() }
}

pub fn options(cx: &Context, count: PassOption<u32>, flag: PassOption<bool>) -> u32 {
    // check: expected `PassOption<u32>`, found `PassOption<bool>`
    cx.option(pick!(count, flag))
}
