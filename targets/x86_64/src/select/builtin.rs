//! The `__builtin_ia32_` functions, which stand for instructions that the IR cannot express.

use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::Call;
use passel_sdk::ir::{Attributes, Inst, Symbol, Type};
use passel_sdk::mir::Operand;
use passel_sdk::target::Builtin;
use passel_x86_64_opcodes::registers::{RAX, RDX};
use passel_x86_64_opcodes::*;

use super::X86;

const PREFIX: &str = "__builtin_ia32_";
const BYTES: Type = Type::I8.by(16);
const WORDS: Type = Type::I16.by(8);
const DWORDS: Type = Type::I32.by(4);
const QWORDS: Type = Type::I64.by(2);
const SINGLES: Type = Type::F32.by(4);
const DOUBLES: Type = Type::F64.by(2);

#[derive(Clone, Copy)]
enum Code {
    Effect(BareOp),
    TimeStamp,
    /// The operands' type, and the result's.
    Binary(BinaryOp, Type, Type),
    /// The operand's type. The result is an `int`.
    SignBits(UnaryOp, Type),
}

const TABLE: &[(&str, Code)] = &[
    ("pause", Code::Effect(BareOp::Pause)),
    ("mfence", Code::Effect(BareOp::Mfence)),
    ("lfence", Code::Effect(BareOp::Lfence)),
    ("sfence", Code::Effect(BareOp::Sfence)),
    ("rdtsc", Code::TimeStamp),
    ("pmovmskb128", Code::SignBits(UnaryOp::Pmovmskb, BYTES)),
    ("movmskps", Code::SignBits(UnaryOp::Movmskps, SINGLES)),
    ("movmskpd", Code::SignBits(UnaryOp::Movmskpd, DOUBLES)),
    ("packsswb128", Code::Binary(BinaryOp::Packsswb, WORDS, BYTES)),
    ("packuswb128", Code::Binary(BinaryOp::Packuswb, WORDS, BYTES)),
    ("packssdw128", Code::Binary(BinaryOp::Packssdw, DWORDS, WORDS)),
    ("paddsb128", Code::Binary(BinaryOp::Paddsb, BYTES, BYTES)),
    ("paddsw128", Code::Binary(BinaryOp::Paddsw, WORDS, WORDS)),
    ("paddusb128", Code::Binary(BinaryOp::Paddusb, BYTES, BYTES)),
    ("paddusw128", Code::Binary(BinaryOp::Paddusw, WORDS, WORDS)),
    ("psubsb128", Code::Binary(BinaryOp::Psubsb, BYTES, BYTES)),
    ("psubsw128", Code::Binary(BinaryOp::Psubsw, WORDS, WORDS)),
    ("psubusb128", Code::Binary(BinaryOp::Psubusb, BYTES, BYTES)),
    ("psubusw128", Code::Binary(BinaryOp::Psubusw, WORDS, WORDS)),
    ("pavgb128", Code::Binary(BinaryOp::Pavgb, BYTES, BYTES)),
    ("pavgw128", Code::Binary(BinaryOp::Pavgw, WORDS, WORDS)),
    ("pminub128", Code::Binary(BinaryOp::Pminub, BYTES, BYTES)),
    ("pmaxub128", Code::Binary(BinaryOp::Pmaxub, BYTES, BYTES)),
    ("pminsw128", Code::Binary(BinaryOp::Pminsw, WORDS, WORDS)),
    ("pmaxsw128", Code::Binary(BinaryOp::Pmaxsw, WORDS, WORDS)),
    ("pmulhw128", Code::Binary(BinaryOp::Pmulhw, WORDS, WORDS)),
    ("pmulhuw128", Code::Binary(BinaryOp::Pmulhuw, WORDS, WORDS)),
    ("pmuludq128", Code::Binary(BinaryOp::Pmuludq, DWORDS, QWORDS)),
    ("pmaddwd128", Code::Binary(BinaryOp::Pmaddwd, WORDS, DWORDS)),
    ("psadbw128", Code::Binary(BinaryOp::Psadbw, BYTES, QWORDS)),
    ("psllw128", Code::Binary(BinaryOp::Psllw, WORDS, WORDS)),
    ("pslld128", Code::Binary(BinaryOp::Pslld, DWORDS, DWORDS)),
    ("psllq128", Code::Binary(BinaryOp::Psllq, QWORDS, QWORDS)),
    ("psrlw128", Code::Binary(BinaryOp::Psrlw, WORDS, WORDS)),
    ("psrld128", Code::Binary(BinaryOp::Psrld, DWORDS, DWORDS)),
    ("psrlq128", Code::Binary(BinaryOp::Psrlq, QWORDS, QWORDS)),
    ("psraw128", Code::Binary(BinaryOp::Psraw, WORDS, WORDS)),
    ("psrad128", Code::Binary(BinaryOp::Psrad, DWORDS, DWORDS)),
    ("minps", Code::Binary(BinaryOp::MinS, SINGLES, SINGLES)),
    ("maxps", Code::Binary(BinaryOp::MaxS, SINGLES, SINGLES)),
    ("minpd", Code::Binary(BinaryOp::MinD, DOUBLES, DOUBLES)),
    ("maxpd", Code::Binary(BinaryOp::MaxD, DOUBLES, DOUBLES)),
];

pub fn builtins() -> impl Iterator<Item = Builtin> {
    TABLE.iter().map(|&(name, code)| {
        let (parameters, result) = match code {
            Code::Effect(_) => (vec![], None),
            Code::TimeStamp => (vec![], Some(Type::I64)),
            Code::Binary(_, operand, result) => (vec![operand; 2], Some(result)),
            Code::SignBits(_, operand) => (vec![operand], Some(Type::I32)),
        };
        let is_const = !parameters.is_empty();
        Builtin {
            name: format!("{PREFIX}{name}").into(),
            parameters: parameters.into(),
            result: result.into(),
            is_const,
        }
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
            (Code::Binary(op, ..), &[lhs, rhs]) => self.binary_of(op, 16, lhs, rhs),
            (Code::SignBits(op, _), &[operand]) => {
                let vector = self.reg(operand);
                self.unary_to_general(op, 16, vector, None)
            }
            _ => return false,
        };
        self.ir.results(inst).for_each(|result| self.define(result, reg));
        true
    }
}
