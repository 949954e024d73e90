//! Instruction selection for AArch64.
//!
//! An integer narrower than its register has arbitrary upper bits, and that goes for `i1` too. A
//! fixed vector is in an Advanced SIMD register, with arbitrary lanes after its own; a scalable one
//! is in an SVE register.

mod asm;
mod call;
mod condition;
mod float;
mod integer;
mod lanes;
mod memory;
mod neon;
mod stack;
mod sve;
mod sve_memory;

pub use asm::CONSTRAINTS;
pub use memory::is_offset;

use passel_aarch64_opcodes::*;
use passel_sdk::codegen::abi::is_vector_class;
use passel_sdk::codegen::arm::is_float_immediate;
use passel_sdk::codegen::arm::simd::Shape;
use passel_sdk::codegen::inline_asm::{AsmSelector, select_asm};
use passel_sdk::codegen::select::{Selection, Selector, select_function};
use passel_sdk::ir::{self, Inst, Type, Value, View};
use passel_sdk::mir::{Address, Bank, Reg, RegClass, Source};
use passel_sdk::plugin::{Context, Error};

use crate::features::{Machine, STREAMING};
use crate::modes::Switch;

pub fn run(cx: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let holds_whole_vectors = func
        .value_table(())
        .keys()
        .any(|value| func.use_count(value) > 0 && class_of(func.ty(value)).bytes > 8);
    let selector = Arm {
        selection: Selection::new(cx, func, class_of),
        machine: Machine::of(cx.target()),
        holds_whole_vectors,
    };
    let selected = select_function(cx, selector, |selector| selector.selection)?;
    func.set_machine(selected);
    Ok(())
}

fn class_of(ty: Type) -> RegClass {
    match ty {
        // These are the sizes of the longest registers that SVE allows.
        _ if ty.is_scalable() && ty.is_mask() => RegClass::new(Bank::PREDICATE, 32),
        _ if ty.is_scalable() => RegClass::new(Bank::VECTOR, SCALABLE),
        _ if is_vector_class(ty) => {
            RegClass::new(Bank::VECTOR, if ty.bytes() > 8 { 16 } else { 8 })
        }
        _ => RegClass::new(Bank::INTEGER, 8),
    }
}

/// The width at which to compute an integer.
fn alu_width(ty: Type) -> u8 {
    if ty.bits() > 32 { 8 } else { 4 }
}

/// Few instructions take a single 8-byte lane, so it counts as two.
fn shape_of(ty: Type) -> Shape {
    let lane = if ty.is_scalable() && ty.is_mask() { 16 / ty.lanes() } else { ty.lane().bytes() };
    let fixed_width = if ty.bytes() > 8 || lane == 8 { 16 } else { 8 };
    Shape { width: if ty.is_scalable() { SCALABLE } else { fixed_width }, lane: lane.into() }
}

/// The shape for bitwise operations.
fn bitwise(shape: Shape) -> Shape {
    shape.with_lane(if shape.width == SCALABLE { 8 } else { 1 })
}

struct Arm<'a> {
    selection: Selection<'a>,
    machine: Machine,
    /// If so, no vector register survives a call, since callees keep only halves.
    holds_whole_vectors: bool,
}

passel_sdk::deref_to_selection!(Arm);

impl<'a> Selector<'a> for Arm<'a> {
    fn select_entry(&mut self) -> Result<(), Error> {
        let own = &self.ir.signature;
        self.check_interface(
            own,
            Switch::between(own.interface.mode(), own.interface.body_mode()),
        )?;
        self.receive_arguments();
        Ok(())
    }

    fn select(&mut self, inst: Inst) -> Result<(), Error> {
        match self.ir.view(inst) {
            View::Call(call) => return self.select_call(inst, call),
            View::Return(exit) => self.select_return(exit.values),
            View::Asm(_) => return select_asm(self, inst),
            View::Branch(branch) => self.select_branch(branch.condition),
            View::Switch(switch) => {
                let (table, index) = (self.jump_table(inst), self.reg(switch.value));
                let base = self.make(MakeOp::AddressOf, Address::anchored(table));
                let distance =
                    self.load_as(LoadOp::Ldrs, 4, Type::I64, Address::indexed(base, index, 4));
                let target = self.arithmetic(ArithmeticOp::Add, 8, base, distance).into();
                let table = Source::from(table);
                self.emit_with(Transfer { op: TransferOp::Br, width: 8, target }, &[table.into()]);
            }
            View::IndirectJump(jump) => {
                let target = self.reg(jump.operand).into();
                self.emit(Transfer { op: TransferOp::Br, width: 8, target });
            }
            View::Trap(_) => self.emit(Bare { op: BareOp::Brk, width: 0 }),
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
        let as_float = match (ty, self.ir.const_bits(constant)) {
            (_, Some(bits)) if ty.is_scalable() => return self.scalable_constant(ty, bits as i64),
            (Type::F32, Some(bits)) => f32::from_bits(bits as u32).into(),
            (Type::F64, Some(bits)) => f64::from_bits(bits as u64),
            _ if is_vector_class(ty) => 0.0,
            (_, Some(bits)) => return self.number(bits as i64),
            (_, None) => return self.address_of(constant),
        };
        if is_float_immediate(as_float) {
            let (result, source) = (self.temporary(ty), (as_float.to_bits() as i64).into());
            self.emit(Make { op: MakeOp::FloatNumber, width: ty.bytes() as u8, result, source });
            return result;
        }
        let bytes = self.constant_bytes(constant).expect("the constant is a number");
        if self.machine.has(STREAMING) {
            let address = Address::anchored(self.constant(&bytes, bytes.len() as u32));
            return self.load(ty, address);
        }
        self.vector_constant(&bytes)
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
                let reg = self.reg(cast.operand);
                Some(self.move_to_bank(reg, ty, class_of(ty).bank))
            }
            View::Icmp(_) | View::Fcmp(_) | View::MaskAny(_) | View::MaskAll(_)
                if ty == Type::I1 =>
            {
                let condition = self.evaluate(func.result(inst))?;
                Some(self.set(condition))
            }
            View::Load(load) if ty.is_scalable() && ty.is_mask() => {
                let address = Address::based(self.reg(load.address), 0);
                Some(self.load_as(LoadOp::Ldr, class_of(ty).bytes, ty, address))
            }
            _ if ty.is_scalable() || first.is_scalable() => self.select_scalable(inst, ty),
            View::Load(load) | View::SpeculativeLoad(load) => Some(self.select_load(ty, load)),
            _ if ty.is_vector() || first.is_vector() => self.select_neon(inst, ty),
            _ if ty.is_float() || first.is_float() => self.select_float(inst, ty),
            _ => self.select_integer(inst, ty),
        }
    }

    fn general(&mut self) -> Reg {
        self.temporary(Type::I64)
    }

    fn make(&mut self, op: MakeOp, source: impl Into<Source>) -> Reg {
        let result = self.general();
        self.emit(Make { op, width: 8, result, source: source.into() });
        result
    }

    fn number(&mut self, number: i64) -> Reg {
        let (result, width) = (self.general(), if u32::try_from(number).is_ok() { 4 } else { 8 });
        self.emit(Make { op: MakeOp::Number, width, result, source: number.into() });
        result
    }

    /// A register, or the zero register.
    fn reg_or_zero(&mut self, value: Value) -> Source {
        if self.ir.is_zero(value) { 0.into() } else { self.reg(value).into() }
    }

    fn compute(&mut self, op: ComputeOp, ty: Type, source: Reg) -> Reg {
        let (result, width) =
            (self.temporary(ty), if ty.is_float() { ty.bytes() as u8 } else { alu_width(ty) });
        self.emit(Compute { op, width, result, source });
        result
    }

    fn arithmetic(
        &mut self,
        op: ArithmeticOp,
        width: u8,
        left: impl Into<Source>,
        right: impl Into<Source>,
    ) -> Reg {
        self.adjusted(op, width, left.into(), (right.into(), None))
    }

    fn adjusted(
        &mut self,
        op: ArithmeticOp,
        width: u8,
        left: Source,
        (right, adjustment): (Source, Option<i64>),
    ) -> Reg {
        let result = self.general();
        self.emit(Arithmetic { op, width, result, left, right, adjustment });
        result
    }

    passel_sdk::advanced_simd_emitters!(Bank::VECTOR);
}
