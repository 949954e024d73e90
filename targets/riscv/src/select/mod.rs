//! Instruction selection for RISC-V.
//!
//! An `i1` is always 0 or 1. What the upper bits of other narrow integers hold is settled beforehand,
//! by [`extension`], and the code for each instruction must keep to that.

mod asm;
mod bits;
mod call;
mod condition;
mod extension;
mod float;
mod integer;
mod mask;
mod memory;
mod vector;
mod vector_memory;

pub use asm::CONSTRAINTS;

use passel_riscv_opcodes::registers::{FLOATS, VECTORS};
use passel_riscv_opcodes::*;
use passel_sdk::codegen::inline_asm::{AsmSelector, select_asm};
use passel_sdk::codegen::select::{Selection, Selector, select_function};
use passel_sdk::ir::{self, Inst, Type, Value, View};
use passel_sdk::mir::{Address, Bank, Reg, RegClass, Source};
use passel_sdk::plugin::{Context, Error};

use crate::features::Machine;
use crate::numbers;
use extension::{Extensions, held_number};

pub fn run(cx: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let machine = Machine::of(cx.target());
    let extensions = Extensions::settle(cx, func, machine);
    let selector = Riscv {
        selection: Selection::new(
            cx,
            func,
            if machine.word == 8 { class_of::<8> } else { class_of::<4> },
        ),
        machine,
        extensions,
        lanes_read: Vec::new(),
    };
    let selected = select_function(cx, selector, |selector| selector.selection)?;
    func.set_machine(selected);
    Ok(())
}

fn class_of<const WORD: u8>(ty: Type) -> RegClass {
    /// The longest vector registers that the code runs with.
    const VECTOR_BYTES: u8 = 128;
    match ty {
        _ if ty.is_vector() => RegClass::new(VECTORS, VECTOR_BYTES),
        _ if ty.is_float() => RegClass::new(FLOATS, ty.bytes() as u8),
        _ => RegClass::new(Bank::INTEGER, WORD),
    }
}

struct Riscv<'a> {
    selection: Selection<'a>,
    machine: Machine,
    extensions: Extensions,
    /// For the first-faulting loads whose users have asked, the register that will say how far each got.
    lanes_read: Vec<(Inst, Reg)>,
}

passel_sdk::deref_to_selection!(Riscv);

impl<'a> Selector<'a> for Riscv<'a> {
    fn select_entry(&mut self) -> Result<(), Error> {
        self.receive_arguments();
        Ok(())
    }

    fn select(&mut self, inst: Inst) -> Result<(), Error> {
        let width = self.machine.word;
        match self.ir.view(inst) {
            View::Call(call) => self.select_call(inst, call),
            View::Return(exit) => self.select_return(exit.values),
            View::Asm(_) => return select_asm(self, inst),
            View::Branch(branch) => self.select_branch(branch.condition),
            View::Switch(switch) => {
                let table = self.jump_table(inst);
                let base = self.make(MakeOp::AddressOf, Address::anchored(table));
                let entry = self.add_scaled(base, switch.value, 2);
                let distance =
                    self.load_as(LoadOp::LoadSigned, Type::I32, Address::based(entry, 0));
                let target = self.whole(ArithmeticOp::Add, base, distance).into();
                self.emit_with(
                    Transfer { op: TransferOp::Jr, width, target },
                    &[Source::from(table).into()],
                );
            }
            View::IndirectJump(jump) => {
                let target = self.reg(jump.operand).into();
                self.emit(Transfer { op: TransferOp::Jr, width, target });
            }
            View::Trap(_) => self.bare(BareOp::Ebreak),
            _ if self.select_effect(inst) => {}
            _ => return self.select_result(inst, Self::select_value),
        }
        Ok(())
    }

    fn materialize(&mut self, constant: Value) -> Reg {
        let ty = self.ir.ty(constant);
        match self.ir.const_bits(constant) {
            Some(bits) if ty.is_vector() => self.vector_constant(ty, bits),
            Some(bits) if ty.is_float() => self.float_constant(ty, bits),
            Some(bits) => self.number(held_number(ty, bits)),
            None => self.address_of(constant),
        }
    }

    fn select_tail_call(&mut self, call: Inst) -> Result<bool, Error> {
        Ok(self.try_tail_call(call))
    }

    /// An undefined narrow integer is zero, so that it counts as extended.
    fn reg(&mut self, value: Value) -> Reg {
        let is_blank = self.ir.is_undef(value) && self.extensions.is_narrow(self.ir.ty(value));
        if is_blank { self.number(0) } else { self.held_reg(value) }
    }
}

impl Riscv<'_> {
    /// Computes the one result of an instruction, which has type `ty`.
    fn select_value(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let func = self.ir;
        let first = func.operands(inst).first().map_or(ty, |&value| func.ty(value));
        match func.view(inst) {
            View::PtrToInt(cast) | View::IntToPtr(cast) => Some(self.reg(cast.operand)),
            View::Bitcast(cast) => {
                let (reg, bank) = (self.reg(cast.operand), self.class_of(ty).bank);
                Some(self.move_to_bank(reg, ty, bank))
            }
            View::Icmp(_) | View::Fcmp(_) | View::MaskAny(_) | View::MaskAll(_)
                if ty == Type::I1 =>
            {
                self.select_flag(func.result(inst))
            }
            _ if ty.is_vector() || first.is_vector() => self.select_vector(inst, ty),
            View::Load(load) | View::SpeculativeLoad(load) => {
                Some(self.select_load(func.result(inst), load))
            }
            View::Select(select) => Some(self.select_choice(ty, select)),
            _ if ty.is_float() || first.is_float() => self.select_float(inst, ty),
            _ => self.select_integer(inst, ty),
        }
    }

    fn general(&mut self) -> Reg {
        let ty = self.machine.word_type();
        self.temporary(ty)
    }

    /// The width at which to compute an integer.
    fn alu_width(&self, ty: Type) -> u8 {
        if ty == Type::I32 { 4 } else { self.machine.word }
    }

    fn bare(&mut self, op: BareOp) {
        self.emit(Bare { op, width: 0 });
    }

    fn make(&mut self, op: MakeOp, source: impl Into<Source>) -> Reg {
        let (result, width) = (self.general(), self.machine.word);
        self.emit(Make { op, width, result, source: source.into() });
        result
    }

    /// A number as a register holds it.
    fn wrapped(&self, number: i64) -> i64 {
        if self.machine.word == 4 { (number as i32).into() } else { number }
    }

    fn number(&mut self, number: i64) -> Reg {
        let number = self.wrapped(number);
        if numbers::steps(self.machine, number).is_some() {
            return self.make(MakeOp::Number, number);
        }
        let address = Address::anchored(self.constant(&number.to_le_bytes(), 8));
        self.load_as(LoadOp::LoadSigned, Type::I64, address)
    }

    /// A register, or the zero register.
    fn number_or_zero(&mut self, number: i64) -> Source {
        if number == 0 { 0.into() } else { self.number(number).into() }
    }

    fn reg_or_zero(&mut self, value: Value) -> Source {
        if self.ir.is_zero(value) { 0.into() } else { self.reg(value).into() }
    }

    /// The number that the register of a constant would hold.
    fn held(&self, value: Value) -> Option<i64> {
        Some(held_number(self.ir.ty(value), self.ir.const_bits(value)?))
    }

    fn compute(&mut self, op: ComputeOp, width: u8, ty: Type, source: Reg) -> Reg {
        let result = self.temporary(ty);
        self.emit(Compute { op, width, result, source });
        result
    }

    /// An operation on one whole integer register.
    fn unary(&mut self, op: ComputeOp, source: Reg) -> Reg {
        self.compute(op, self.machine.word, self.machine.word_type(), source)
    }

    fn arithmetic(
        &mut self,
        op: ArithmeticOp,
        width: u8,
        left: impl Into<Source>,
        right: impl Into<Source>,
    ) -> Reg {
        let result = self.general();
        self.emit(Arithmetic { op, width, result, left: left.into(), right: right.into() });
        result
    }

    /// Arithmetic on whole registers.
    fn whole(
        &mut self,
        op: ArithmeticOp,
        left: impl Into<Source>,
        right: impl Into<Source>,
    ) -> Reg {
        self.arithmetic(op, self.machine.word, left, right)
    }

    fn immediate(&mut self, op: ImmediateOp, width: u8, source: Reg, number: i64) -> Reg {
        let result = self.general();
        self.emit(WithImmediate { op, width, result, source, number });
        result
    }

    /// An operation on a whole register and a number.
    fn with(&mut self, op: ImmediateOp, source: Reg, number: impl Into<i64>) -> Reg {
        match (op, number.into()) {
            (ImmediateOp::Slli | ImmediateOp::Srli | ImmediateOp::Srai, 0) => source,
            (_, number) => self.immediate(op, self.machine.word, source, number),
        }
    }
}
