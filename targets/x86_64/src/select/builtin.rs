//! The `__builtin_ia32_` functions, which stand for instructions that the IR cannot express.

use passel_sdk::ir::operands::Call;
use passel_sdk::ir::{Attributes, Inst, Symbol, Type};
use passel_sdk::mir::Operand;
use passel_sdk::target::Builtin;
use passel_x86_64_opcodes::registers::{RAX, RDX};
use passel_x86_64_opcodes::*;

use super::X86;

const PREFIX: &str = "__builtin_ia32_";

#[derive(Clone, Copy)]
enum Code {
    Effect(BareOp),
    TimeStamp,
}

const TABLE: &[(&str, Code)] = &[
    ("pause", Code::Effect(BareOp::Pause)),
    ("mfence", Code::Effect(BareOp::Mfence)),
    ("lfence", Code::Effect(BareOp::Lfence)),
    ("sfence", Code::Effect(BareOp::Sfence)),
    ("rdtsc", Code::TimeStamp),
];

pub fn builtins() -> impl Iterator<Item = Builtin> {
    TABLE.iter().map(|&(name, code)| Builtin {
        name: format!("{PREFIX}{name}").into(),
        parameters: Default::default(),
        result: matches!(code, Code::TimeStamp).then_some(Type::I64).into(),
        is_const: false,
    })
}

impl X86<'_> {
    fn builtin_code(&self, callee: Symbol) -> Option<Code> {
        let data = &self.declarations[callee];
        let name = data.name.strip_prefix(PREFIX).filter(|_| !data.has(Attributes::DEFINED))?;
        TABLE.iter().find(|(known, _)| *known == name).map(|&(_, code)| code)
    }

    pub(super) fn is_builtin(&self, callee: Symbol) -> bool {
        self.builtin_code(callee).is_some()
    }

    /// Selects the call, if it is one of a builtin.
    pub(super) fn select_builtin(&mut self, inst: Inst, call: Call) -> bool {
        let Some(code) = self.ir.callee(inst).and_then(|callee| self.builtin_code(callee)) else {
            return false;
        };
        let reg = match (code, call.arguments) {
            (Code::Effect(op), []) => {
                self.bare(op);
                return true;
            }
            (Code::TimeStamp, []) => {
                let (low, high) = (self.general(), self.general());
                let halves =
                    [Operand::output(low).fixed_to(RAX), Operand::output(high).fixed_to(RDX)];
                self.put_with(Bare { op: BareOp::Rdtsc, width: 0 }, &halves);
                let high = self.shift(ShiftOp::Shl, 8, high, 32);
                self.alu(AluOp::Or, 8, low, high)
            }
            _ => return false,
        };
        self.ir.results(inst).for_each(|result| self.define(result, reg));
        true
    }
}
