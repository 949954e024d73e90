//! Instruction selection for x86-64.
//!
//! An integer narrower than its register has arbitrary upper bits, and an `i1` is a byte that is 0
//! or 1. A vector narrower than 16 bytes has arbitrary upper lanes. A `long double` is kept as bits
//! in a vector register, and visits the x87 stack only to be computed with.

mod address;
mod asm;
mod builtin;
mod call;
mod condition;
mod float;
mod integer;
mod lanes;
mod mask;
mod masked_memory;
mod memory;
mod shuffle;
mod vector;
mod vector_cast;
mod x87;

pub use asm::CONSTRAINTS;
pub use builtin::builtins;

use passel_sdk::codegen::inline_asm::select_asm;
use passel_sdk::codegen::select::{Selection, Selector, select_function};
use passel_sdk::ir::{self, Access, Inst, Type, Value, View};
use passel_sdk::mir::{Address, Anchor, Bank, Format, Operand, Reg, RegClass, Source};
use passel_sdk::plugin::{Context, Error};
use passel_sdk::table::Set;
use passel_x86_64_opcodes::*;

use crate::features::{Features, Machine};

pub fn run(cx: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let machine = Machine::of(cx.target());
    let selector = X86 {
        selection: Selection::new(cx, func, class_of),
        machine,
        folded_access: None,
        x87_scratch: None,
        complemented: mask::choose_complements(func, machine),
    };
    let selected = select_function(cx, selector, |selector| selector.selection)?;
    func.set_machine(selected);
    Ok(())
}

fn class_of(ty: Type) -> RegClass {
    match ty {
        _ if is_predicate(ty) => RegClass::new(Bank::PREDICATE, 8),
        _ if ty.is_vector() => RegClass::new(Bank::VECTOR, vector_width(ty)),
        _ if ty.is_float() => RegClass::new(Bank::VECTOR, if ty.bytes() <= 8 { 8 } else { 16 }),
        _ => RegClass::new(Bank::INTEGER, 8),
    }
}

fn is_predicate(ty: Type) -> bool {
    ty.is_vector() && ty.lane() == Type::I1
}

/// The width at which to compute an integer: narrow ones use 32 bits, which is shorter and faster.
fn alu_width(ty: Type) -> u8 {
    if ty.bits() > 32 { 8 } else { 4 }
}

fn exact_width(ty: Type) -> u8 {
    ty.bytes() as u8
}

/// The size of the register that holds a vector.
fn vector_width(ty: Type) -> u8 {
    ty.bytes().max(16) as u8
}

/// The one of four choices for 8-, 16-, 32- and 64-bit lanes that suits `ty`.
fn by_lane<T: Copy>(ty: Type, choices: [T; 4]) -> T {
    choices[ty.lane().bytes().ilog2() as usize]
}

struct X86<'a> {
    selection: Selection<'a>,
    machine: Machine,
    /// The access of the load that was just turned into a memory operand.
    folded_access: Option<(Address, Access)>,
    x87_scratch: Option<Address>,
    /// The masks whose registers hold their complements.
    complemented: Set<Value>,
}

passel_sdk::deref_to_selection!(X86);

impl<'a> Selector<'a> for X86<'a> {
    fn select_entry(&mut self) -> Result<(), Error> {
        self.receive_arguments();
        Ok(())
    }

    fn select(&mut self, inst: Inst) -> Result<(), Error> {
        let func = self.ir;
        match func.view(inst) {
            View::Call(call) => self.select_call(inst, call),
            View::Return(exit) => self.select_return(exit.values),
            View::Asm(_) => return select_asm(self, inst),
            View::Branch(branch) => {
                let condition = self.test(branch.condition);
                self.put(Branch { op: BranchOp::Jcc, width: 0, condition });
            }
            View::Switch(switch) => self.select_jump_table(inst, switch.value),
            View::IndirectJump(jump) => {
                let target = self.reg_or_memory(jump.operand);
                self.put(Transfer { op: TransferOp::JumpIndirect, width: 8, target });
            }
            View::Trap(_) => self.bare(BareOp::Ud2),
            View::Custom(custom) => {
                return Err(self.error(format!(
                    "no pass lowered the operation `{}`",
                    func.operation(custom.operation).name
                )));
            }
            _ if func.opcode(inst).is_overflow_check() => {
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
        if is_predicate(ty) {
            return self.constant_predicate(constant);
        }
        if ty.is_vector() || ty.is_float() {
            let bytes = self.constant_bytes(constant).expect("the constant is a number");
            return self.constant_reg(&bytes);
        }
        match self.ir.const_bits(constant) {
            Some(bits) => self.number(bits as i64),
            None => self.address_of(constant),
        }
    }

    fn select_tail_call(&mut self, call: Inst) -> Result<bool, Error> {
        Ok(self.try_tail_call(call))
    }

    fn reg(&mut self, value: Value) -> Reg {
        let held = self.held_reg(value);
        if self.complemented.contains(value) {
            self.vector_not(vector_width(self.ir.ty(value)), held)
        } else {
            held
        }
    }
}

impl X86<'_> {
    /// Computes the one result of an instruction, which has type `ty`.
    fn select_value(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let func = self.ir;
        let first = func.operands(inst).first().map_or(ty, |&value| func.ty(value));
        match func.view(inst) {
            View::Load(load) | View::SpeculativeLoad(load) => {
                let address = self.accessed(load.address, load.access);
                Some(self.load(ty, address))
            }
            View::PtrToInt(cast) | View::IntToPtr(cast) => Some(self.reg(cast.operand)),
            View::Bitcast(cast) => Some(self.select_bitcast(ty, cast.operand)),
            View::Icmp(_) | View::Fcmp(_) | View::MaskAny(_) | View::MaskAll(_)
                if ty == Type::I1 =>
            {
                let condition = self.evaluate(func.result(inst))?;
                Some(self.set(condition))
            }
            _ if ty.is_vector() || first.is_vector() => self.select_vector(inst, ty),
            View::Select(select) if ty.is_float() => Some(self.select_float_choice(ty, select)),
            _ if ty == Type::F80 || first == Type::F80 => self.select_x87(inst, ty),
            _ if ty.is_float() || first.is_float() => self.select_float(inst, ty),
            _ => self.select_integer(inst, ty),
        }
    }

    fn select_jump_table(&mut self, switch: Inst, value: Value) {
        let table = self.jump_table(switch);
        let index = self.extended(value, false, 8);
        let base = self.lea(8, Address::anchored(table));
        let entry = self.compute(ComputeOp::Movsl, 8, Address::indexed(base, index, 4));
        let target = self.alu(AluOp::Add, 8, entry, base).into();
        let table = Source::from(table);
        self.put_with(Transfer { op: TransferOp::JumpIndirect, width: 8, target }, &[table.into()]);
    }

    fn has(&self, features: Features) -> bool {
        self.machine.has(features)
    }

    /// Emits an instruction, with the access of the load that was folded into it, if any.
    fn put(&mut self, format: impl Format) {
        self.put_with(format, &[]);
    }

    fn put_with(&mut self, format: impl Format, extra: &[Operand]) {
        self.selection.emit_with(format, extra);
        if let Some((address, access)) = self.folded_access
            && self.last_operands().iter().any(|operand| operand.address() == Some(address))
        {
            self.folded_access = None;
            self.annotate(access);
        }
    }

    fn bare(&mut self, op: BareOp) {
        self.put(Bare { op, width: 0 });
    }

    fn general(&mut self) -> Reg {
        self.temporary(Type::I64)
    }

    fn number(&mut self, number: i64) -> Reg {
        self.compute(ComputeOp::Mov, if u32::try_from(number).is_ok() { 4 } else { 8 }, number)
    }

    fn compute(&mut self, op: ComputeOp, width: u8, source: impl Into<Source>) -> Reg {
        let result = self.general();
        self.put(Compute { op, width, result, source: source.into() });
        result
    }

    fn lea(&mut self, width: u8, address: Address) -> Reg {
        self.compute(ComputeOp::Lea, width, address)
    }

    fn alu(&mut self, op: AluOp, width: u8, left: Reg, right: impl Into<Source>) -> Reg {
        let result = self.general();
        self.put(Alu { op, width, result, left, right: right.into() });
        result
    }

    /// An integer that fits an instruction's 32-bit immediate.
    fn immediate(&self, value: Value) -> Option<i64> {
        let ty = self.ir.ty(value);
        let number = self
            .ir
            .const_int(value)
            .filter(|&number| !ty.is_vector() && i32::try_from(number).is_ok())?;
        Some(if ty == Type::I1 { number & 1 } else { number })
    }

    /// The memory that `value` is loaded from, if the root may read it there.
    fn folded(&mut self, value: Value) -> Option<Address> {
        let load = self.foldable_load(value)?;
        Some(self.accessed(load.address, load.access))
    }

    /// An operand of exactly the value's size.
    fn reg_or_memory(&mut self, value: Value) -> Source {
        self.folded(value).map_or_else(|| self.reg(value).into(), Source::Memory)
    }

    /// An operand for an instruction of [`alu_width`], which must not read past a narrow value.
    fn alu_source(&mut self, value: Value) -> Source {
        match self.immediate(value) {
            Some(number) => number.into(),
            None => self.alu_reg_or_memory(value),
        }
    }

    fn alu_reg_or_memory(&mut self, value: Value) -> Source {
        if self.ir.ty(value).bits() < 32 {
            self.reg(value).into()
        } else {
            self.reg_or_memory(value)
        }
    }

    /// The operands of a commutative operation, with the one that can be folded on the right.
    fn commuted(&self, lhs: Value, rhs: Value) -> (Value, Value) {
        let rank = |value| {
            if self.ir.const_bits(value).is_some() {
                2
            } else {
                u8::from(self.foldable_load(value).is_some())
            }
        };
        if rank(lhs) > rank(rhs) { (rhs, lhs) } else { (lhs, rhs) }
    }

    fn pooled(&mut self, bytes: &[u8]) -> Address {
        let anchor: Anchor = self.constant(bytes, bytes.len().min(64) as u32);
        Address::anchored(anchor)
    }
}
