//! Instruction selection. The SDK walks the function, and asks for the code of each instruction.

use passel_sdk::analysis::decompose;
use passel_sdk::codegen::select::{Selection, Selector, select_function};
use passel_sdk::ir::{Function, Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::mir::generic::{Marker, MarkerOp};
use passel_sdk::mir::{Address, Bank, Operand, Reg, RegClass};
use passel_sdk::plugin::{Context, Error};

use crate::opcodes::*;

pub fn run(cx: &mut Context, func: &mut Function) -> Result<(), Error> {
    let selection = Selection::new(cx, func, |_| RegClass::new(Bank::INTEGER, 8));
    let selected = select_function(cx, Machine { selection }, |machine| machine.selection)?;
    func.set_machine(selected);
    Ok(())
}

pub fn arithmetic(opcode: Opcode) -> Option<AluOp> {
    Some(match opcode {
        Opcode::ADD | Opcode::PTRADD => AluOp::Add,
        Opcode::SUB => AluOp::Sub,
        Opcode::MUL => AluOp::Mul,
        Opcode::AND => AluOp::And,
        Opcode::OR => AluOp::Or,
        Opcode::XOR => AluOp::Xor,
        Opcode::SHL => AluOp::Shl,
        Opcode::LSHR => AluOp::Shr,
        Opcode::ASHR => AluOp::Sar,
        _ => return None,
    })
}

/// A condition is held as 0 or 1. The bytes above any other value are arbitrary.
struct Machine<'a> {
    selection: Selection<'a>,
}

passel_sdk::deref_to_selection!(Machine);

impl<'a> Selector<'a> for Machine<'a> {
    fn select_entry(&mut self) -> Result<(), Error> {
        let func = self.ir;
        let mut arguments = Vec::new();
        for (position, &param) in func.params(func.entry()).iter().enumerate() {
            if self.is_needed(param) {
                let reg = self.temporary(func.ty(param));
                arguments.push(Operand::output(reg).fixed_to(register(position)));
                self.define(param, reg);
            }
        }
        self.emit_with(Marker { op: MarkerOp::Arguments, width: 0 }, &arguments);
        Ok(())
    }

    fn select(&mut self, inst: Inst) -> Result<(), Error> {
        match self.ir.view(inst) {
            View::Store(store) => {
                let (address, value) = (self.address(store.address), self.reg(store.value));
                let width = self.width(store.value);
                self.emit(Write { op: WriteOp::Store, width, address, value });
                self.annotate(store.access);
            }
            View::Branch(branch) => {
                let condition = self.reg(branch.condition);
                self.emit(Branch { op: BranchOp::Bnz, width: 0, condition });
            }
            View::Return(exit) => {
                let place = |(position, &value)| {
                    Operand::input(self.reg(value)).fixed_to(register(position))
                };
                let results: Vec<_> = exit.values.iter().enumerate().map(place).collect();
                self.emit_with(Return { op: ReturnOp::Ret, width: 0 }, &results);
            }
            _ => return self.select_result(inst, Self::compute),
        }
        Ok(())
    }

    fn materialize(&mut self, constant: Value) -> Reg {
        let result = self.temporary(Type::I64);
        match self.anchor(constant) {
            Some(anchor) => self.emit(Read {
                op: ReadOp::Lea,
                width: 8,
                result,
                address: Address::anchored(anchor),
            }),
            None => {
                let value = self.ir.const_bits(constant).expect("it is a number") as i64;
                self.emit(Constant { op: ConstantOp::Li, width: 8, result, value });
            }
        }
        result
    }

    fn select_tail_call(&mut self, _: Inst) -> Result<bool, Error> {
        Ok(false)
    }
}

impl Machine<'_> {
    /// Emits an instruction that has one result, if the machine can do it.
    fn compute(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let func = self.ir;
        let result = self.temporary(ty);
        match (func.view(inst), func.operands(inst)) {
            (View::Load(load), _) => {
                let address = self.address(load.address);
                self.emit(Read { op: ReadOp::Load, width: ty.bytes() as u8, result, address });
                self.annotate(load.access);
            }
            (View::Icmp(compare), &[lhs, rhs]) => {
                let (op, lhs, rhs) = match comparison(compare.cc) {
                    Some(op) => (op, lhs, rhs),
                    None => (comparison(compare.cc.swapped())?, rhs, lhs),
                };
                self.alu(op, result, lhs, rhs);
            }
            (View::Select(select), _) => {
                let [condition, if_true, if_false] =
                    [select.condition, select.if_true, select.if_false]
                        .map(|value| self.reg(value));
                self.emit(Choose {
                    op: ChooseOp::Select,
                    width: 8,
                    result,
                    condition,
                    if_true,
                    if_false,
                });
            }
            (View::Zext(_), &[operand]) => self.extend(ExtendOp::Zext, result, operand),
            (View::Sext(_), &[operand]) if func.ty(operand) != Type::I1 => {
                self.extend(ExtendOp::Sext, result, operand)
            }
            (View::Trunc(_) | View::PtrToInt(_) | View::IntToPtr(_), &[operand])
                if ty != Type::I1 =>
            {
                return Some(self.reg(operand));
            }
            (_, &[lhs, rhs]) => self.alu(arithmetic(func.opcode(inst))?, result, lhs, rhs),
            _ => return None,
        }
        Some(result)
    }

    fn alu(&mut self, op: AluOp, result: Reg, lhs: Value, rhs: Value) {
        let (left, right, width) = (self.reg(lhs), self.reg(rhs), self.width(lhs));
        self.emit(Alu { op, width, result, left, right });
    }

    fn extend(&mut self, op: ExtendOp, result: Reg, operand: Value) {
        let (value, width) = (self.reg(operand), self.width(operand));
        self.emit(Extend { op, width, result, value });
    }

    /// Folds a constant offset into the address.
    fn address(&mut self, pointer: Value) -> Address {
        let (base, offset) = decompose(self.ir, pointer);
        Address::based(self.reg(base), offset)
    }

    fn width(&self, value: Value) -> u8 {
        self.ir.ty(value).bytes() as u8
    }
}

fn comparison(cc: IntCC) -> Option<AluOp> {
    Some(match cc {
        IntCC::Eq => AluOp::Eq,
        IntCC::Ne => AluOp::Ne,
        IntCC::Slt => AluOp::Lt,
        IntCC::Sle => AluOp::Le,
        IntCC::Ult => AluOp::Ltu,
        IntCC::Ule => AluOp::Leu,
        _ => return None,
    })
}
