//! Instruction selection for A32.
//!
//! An integer narrower than its register has arbitrary upper bits, and that goes for `i1` too. A
//! vector is in a `q` register, with arbitrary lanes after its own.

mod asm;
mod call;
mod condition;
mod float;
mod integer;
mod lanes;
mod memory;
mod neon;
mod stack;

pub use asm::CONSTRAINTS;
pub use memory::{Reach, access_ops};

use passel_arm_opcodes::immediates::Shift;
use passel_arm_opcodes::registers::{FLOATS, QUADS};
use passel_arm_opcodes::*;
use passel_sdk::codegen::arm::simd::Shape;
use passel_sdk::codegen::inline_asm::{AsmSelector, select_asm};
use passel_sdk::codegen::select::{Selection, Selector, select_function};
use passel_sdk::ir::{self, Inst, Type, Value, View};
use passel_sdk::mir::{self, Address, Bank, Operand, Reg, RegClass, RegSet, Source};
use passel_sdk::plugin::{Context, Error};

use crate::features::Machine;

pub fn run(cx: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let selector =
        Arm { selection: Selection::new(cx, func, class_of), machine: Machine::of(cx.target()) };
    let mut selected = select_function(cx, selector, |selector| selector.selection)?;
    selected.frame.reserved = divide_storage(&selected);
    func.set_machine(selected);
    Ok(())
}

/// The registers to do without, so that no `d` register in use is half of a `q` register in use.
/// Floats get `d0` to `d11`, which include all arguments, and vectors get `q6` to `q15`.
fn divide_storage(func: &mir::Function) -> RegSet {
    let uses = |bank| {
        (0..func.virtual_reg_count()).any(|index| func.bank(Reg::from_virtual_index(index)) == bank)
    };
    let shares = RegSet::from_mask(FLOATS, 0xf000) | RegSet::from_mask(QUADS, 0x3f);
    if uses(FLOATS) && uses(QUADS) { shares } else { RegSet::EMPTY }
}

fn class_of(ty: Type) -> RegClass {
    match ty {
        _ if ty.is_vector() => RegClass::new(QUADS, shape_of(ty).width),
        _ if ty.is_float() => RegClass::new(FLOATS, ty.bytes() as u8),
        _ => RegClass::new(Bank::INTEGER, 4),
    }
}

/// A register or a number, and a [`Shift`] of the register.
type Flexible = (Source, Option<i64>);

fn shape_of(ty: Type) -> Shape {
    Shape { width: if ty.bytes() > 8 { 16 } else { 8 }, lane: ty.lane().bytes().into() }
}

struct Arm<'a> {
    selection: Selection<'a>,
    machine: Machine,
}

passel_sdk::deref_to_selection!(Arm);

impl<'a> Selector<'a> for Arm<'a> {
    fn select_entry(&mut self) -> Result<(), Error> {
        self.receive_arguments();
        Ok(())
    }

    fn select(&mut self, inst: Inst) -> Result<(), Error> {
        match self.ir.view(inst) {
            View::Call(call) => self.select_call(inst, call),
            View::Return(exit) => self.select_return(exit.values),
            View::Asm(_) => return select_asm(self, inst),
            View::Branch(branch) => {
                let condition = self.test(branch.condition);
                self.emit(Branch { op: BranchOp::OnFlags, width: 0, condition });
            }
            View::Switch(switch) => {
                let (table, index) = (self.jump_table(inst), self.reg(switch.value));
                let base = self.make(MakeOp::AddressOf, Address::anchored(table));
                let distance = self.load(Type::I32, Address::indexed(base, index, 4));
                let table = Source::from(table);
                let jump = Transfer { op: TransferOp::AddPc, width: 4, target: base.into() };
                self.emit_with(jump, &[Operand::input(distance), table.into()]);
            }
            View::IndirectJump(jump) => {
                let target = self.reg(jump.operand).into();
                self.emit(Transfer { op: TransferOp::Bx, width: 4, target });
            }
            View::Trap(_) => self.emit(Bare { op: BareOp::Udf, width: 0 }),
            _ if self.ir.opcode(inst).is_overflow_check() => {
                let condition = self.select_checked(inst, true);
                self.define_flag(inst, condition);
            }
            _ if self.select_effect(inst) => {}
            _ => return self.select_result(inst, Self::select_value),
        }
        Ok(())
    }

    fn materialize(&mut self, constant: Value) -> Reg {
        let ty = self.ir.ty(constant);
        match self.ir.const_bits(constant) {
            _ if ty.is_vector() => {
                let bytes = self.constant_bytes(constant).expect("the constant is a number");
                self.vector_constant(&bytes)
            }
            Some(bits) if ty.is_float() => self.literal(class_of(ty), bits),
            Some(bits) => self.number(bits as u32),
            None => self.address_of(constant),
        }
    }

    fn select_tail_call(&mut self, call: Inst) -> Result<bool, Error> {
        Ok(self.try_tail_call(call))
    }
}

impl Arm<'_> {
    /// Computes the one result of an instruction, which has type `ty`.
    fn select_value(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let func = self.ir;
        let first = func.operands(inst).first().map_or(ty, |&value| func.ty(value));
        match func.view(inst) {
            View::PtrToInt(cast) | View::IntToPtr(cast) => Some(self.reg(cast.operand)),
            View::Bitcast(cast) => {
                if let Some(double) = self.join_words(ty, cast.operand) {
                    return Some(double);
                }
                let reg = self.reg(cast.operand);
                Some(self.move_to_bank(reg, ty, class_of(ty).bank))
            }
            _ if ty == Type::I1 && self.can_evaluate(func.result(inst)) => {
                let condition = self.evaluate(func.result(inst))?;
                Some(self.set(condition, 1))
            }
            View::Load(load) | View::SpeculativeLoad(load) => Some(self.select_load(ty, load)),
            _ if ty.is_vector() || first.is_vector() => self.select_neon(inst, ty),
            _ if ty.is_float() || first.is_float() => self.select_float(inst, ty),
            _ => self.select_integer(inst, ty),
        }
    }

    fn general(&mut self) -> Reg {
        self.temporary(Type::I32)
    }

    fn make(&mut self, op: MakeOp, source: impl Into<Source>) -> Reg {
        let result = self.general();
        self.emit(Make { op, width: 4, result, source: source.into() });
        result
    }

    fn number(&mut self, number: u32) -> Reg {
        self.make(MakeOp::Number, i64::from(number))
    }

    fn literal(&mut self, class: RegClass, bits: u128) -> Reg {
        let (result, low, high) = (self.out.new_reg(class), bits as i64, (bits >> 64) as i64);
        self.emit(Literal { op: LiteralOp::Constant, width: class.bytes, result, low, high });
        result
    }

    fn compute(&mut self, op: ComputeOp, source: Reg) -> Reg {
        let result = self.general();
        self.emit(Compute { op, width: 4, result, source, shift: None });
        result
    }

    fn arithmetic(&mut self, op: ArithmeticOp, left: Reg, right: impl Into<Source>) -> Reg {
        self.shifted(op, left, (right.into(), None))
    }

    fn shifted(&mut self, op: ArithmeticOp, left: Reg, (right, shift): Flexible) -> Reg {
        let result = self.general();
        self.emit(Arithmetic { op, width: 4, result, left, right, shift });
        result
    }

    /// `value` plus itself, or taken from itself, shifted left.
    fn with_own_multiple(&mut self, op: ArithmeticOp, value: Reg, shift: u32) -> Reg {
        self.shifted(op, value, (value.into(), Shift::Lsl.by(shift.into())))
    }

    fn conditional(
        &mut self,
        op: ConditionalOp,
        kept: Reg,
        (source, shift): Flexible,
        condition: Condition,
    ) -> Reg {
        let class = self.out.class(kept);
        let result = self.out.new_reg(class);
        self.emit(Conditional { op, width: class.bytes, result, kept, source, shift, condition });
        result
    }

    /// The width of a conversion is that of its floating-point side.
    fn float_unary(&mut self, op: FloatUnaryOp, width: u8, ty: Type, source: Reg) -> Reg {
        let result = self.temporary(ty);
        self.emit(FloatUnary { op, width, result, source });
        result
    }

    passel_sdk::advanced_simd_emitters!(QUADS);
}
