//! Drops a test whose answer the flags could already give.
//!
//! ```text
//! before                         after
//! cmpeq p1.s, p0/z, z0.s, z1.s   cmpeq p1.s, p0/z, z0.s, z1.s
//! ptest p1, p1.b                 b.ne ...
//! b.ne ...
//! sub w0, w0, 1                  subs w0, w0, 1
//! cmp w0, 0                      cset w1, eq
//! cset w1, eq
//! ```

use passel_aarch64_opcodes::*;
use passel_sdk::codegen::arm::flags::{FlagUse, drop_needless_tests};
use passel_sdk::ir;
use passel_sdk::mir::{Effects, Function, Inst, Opcode};
use passel_sdk::plugin::Context;

pub fn run(_: &mut Context, func: &mut ir::Function) {
    drop_needless_tests::<Flags>(func.machine_mut());
}

struct Flags;

impl FlagUse for Flags {
    fn is_test(func: &Function, inst: &Inst) -> bool {
        func.view::<Compare>(inst).is_some() || func.view::<TestPredicate>(inst).is_some()
    }

    fn makes_redundant(func: &Function, setter: &Inst, test: &Inst) -> bool {
        let Some(test) = func.view::<TestPredicate>(test) else {
            return func.view::<Compare>(setter) == func.view(test);
        };
        test.governor == test.mask
            && func.effects(setter).has(Effects::SETS_FLAGS)
            && func.defs(setter).eq([test.mask])
    }

    fn flag_setting_form(func: &Function, maker: &Inst, test: &Inst) -> Option<Opcode> {
        let (made, test) = (func.view::<Arithmetic>(maker)?, func.view::<Compare>(test)?);
        let op = match made.op {
            ArithmeticOp::Add => ArithmeticOp::Adds,
            ArithmeticOp::Sub => ArithmeticOp::Subs,
            ArithmeticOp::And => ArithmeticOp::Ands,
            _ => return None,
        };
        let tested = (test.op, test.width, test.left, test.right.number());
        (tested == (CompareOp::Cmp, made.width, made.result, Some(0))).then_some(op.opcode())
    }

    fn condition(func: &Function, reader: &Inst) -> Option<Condition> {
        let of_branch = func.view::<Branch>(reader).map(|branch| branch.condition);
        of_branch.or(func.view::<Choose>(reader).map(|choice| choice.condition))
    }
}
