//! Lets arithmetic set the flags that a comparison with zero would.

use passel_arm_opcodes::*;
use passel_sdk::codegen::arm::flags::{FlagUse, drop_needless_tests};
use passel_sdk::ir;
use passel_sdk::mir::{Function, Inst, Opcode};
use passel_sdk::plugin::Context;

pub fn run(_: &mut Context, func: &mut ir::Function) {
    drop_needless_tests::<Flags>(func.machine_mut());
}

struct Flags;

impl FlagUse for Flags {
    fn is_test(func: &Function, inst: &Inst) -> bool {
        func.view::<Compare>(inst).is_some()
    }

    fn makes_redundant(func: &Function, setter: &Inst, test: &Inst) -> bool {
        func.view::<Compare>(setter) == func.view(test)
    }

    fn flag_setting_form(func: &Function, maker: &Inst, test: &Inst) -> Option<Opcode> {
        use ArithmeticOp::*;
        let (made, test) = (func.view::<Arithmetic>(maker)?, func.view::<Compare>(test)?);
        let position = [Add, Sub, Rsb, And, Orr, Eor, Bic, Lsl, Lsr, Asr]
            .iter()
            .position(|&op| op == made.op)?;
        let op = [Adds, Subs, Rsbs, Ands, Orrs, Eors, Bics, Lsls, Lsrs, Asrs][position];
        let tested = (test.op, test.left, test.right.number());
        (tested == (CompareOp::Cmp, made.result, Some(0))).then_some(op.opcode())
    }

    fn condition(func: &Function, reader: &Inst) -> Option<Condition> {
        (func.view::<Branch>(reader).map(|branch| branch.condition))
            .or(func.view::<Conditional>(reader).map(|change| change.condition))
            .or(func.view::<Set>(reader).map(|set| set.condition))
    }
}
