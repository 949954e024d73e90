//! `long double`. Each tree of operations is computed on the x87 stack, which is empty in between.

use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Inst, Type, Value, View};
use passel_sdk::mir::{Address, Reg, SlotKind};
use passel_x86_64_opcodes::*;

use super::X86;
use crate::features::SSE3;

/// The stack has eight places, and a comparison or a complex result holds one more tree.
const MAX_DEPTH: u32 = 5;

impl X86<'_> {
    pub(super) fn select_x87(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        if ty == Type::F80 {
            return self.compute_on_x87(inst, 0).then(|| self.pop_x87());
        }
        let (View::Fptrunc(cast) | View::Fptosi(cast)) = self.ir.view(inst) else { return None };
        self.push_x87(cast.operand);
        let scratch = self.scratch();
        match ty {
            Type::F32 => self.touch(TouchOp::Fstps, scratch),
            Type::F64 => self.touch(TouchOp::Fstpl, scratch),
            _ if self.has(SSE3) => self.touch(TouchOp::Fisttpq, scratch),
            _ => {
                const TOWARD_ZERO: i64 = 0xc00;
                let (old_mode, new_mode) = (scratch.plus(8), scratch.plus(10));
                self.touch(TouchOp::Fnstcw, old_mode);
                let mode = self.load(Type::I16, old_mode);
                let mode = self.alu(AluOp::Or, 4, mode, TOWARD_ZERO);
                self.store_reg(Type::I16, new_mode, mode);
                self.touch(TouchOp::Fldcw, new_mode);
                self.touch(TouchOp::Fistpq, scratch);
                self.touch(TouchOp::Fldcw, old_mode);
            }
        }
        Some(self.load(ty, scratch))
    }

    pub(super) fn compare_x87(&mut self, lhs: Value, rhs: Value) {
        self.push_x87(rhs);
        self.push_x87(lhs);
        self.bare(BareOp::Fcompare);
    }

    pub(super) fn can_compute_on_x87(&self, value: Value) -> bool {
        use View::*;
        matches!(
            self.sole_view(value),
            Fadd(_)
                | Fsub(_)
                | Fmul(_)
                | Fdiv(_)
                | Fneg(_)
                | Fabs(_)
                | Sqrt(_)
                | Fpext(_)
                | Sitofp(_)
        )
    }

    pub(super) fn push_x87(&mut self, value: Value) {
        self.push_tree(value, 0);
    }

    fn push_tree(&mut self, value: Value, depth: u32) {
        if let Some(inst) =
            self.ir.def_inst(value).filter(|_| depth < MAX_DEPTH && self.can_compute_on_x87(value))
        {
            self.compute_on_x87(inst, depth + 1);
            return;
        }
        let address = self.in_memory(value);
        self.touch(TouchOp::Fldt, address);
    }

    /// Leaves the result of `inst` on the stack, if it is an x87 operation.
    fn compute_on_x87(&mut self, inst: Inst, depth: u32) -> bool {
        let op = match self.ir.view(inst) {
            View::Fadd(_) => BareOp::Faddp,
            View::Fsub(_) => BareOp::Fsubp,
            View::Fmul(_) => BareOp::Fmulp,
            View::Fdiv(_) => BareOp::Fdivp,
            View::Fneg(_) => BareOp::Fchs,
            View::Fabs(_) => BareOp::Fabs,
            View::Sqrt(_) => BareOp::Fsqrt,
            View::Fpext(cast) => {
                let address = self.in_memory(cast.operand);
                self.touch(
                    if self.ir.ty(cast.operand) == Type::F32 {
                        TouchOp::Flds
                    } else {
                        TouchOp::Fldl
                    },
                    address,
                );
                return true;
            }
            View::Sitofp(cast) => {
                let (wide, scratch) = (self.extended(cast.operand, true, 8), self.scratch());
                self.store_reg(Type::I64, scratch, wide);
                self.touch(TouchOp::Fildq, scratch);
                return true;
            }
            _ => return false,
        };
        self.ir.operands(inst).iter().for_each(|&operand| self.push_tree(operand, depth));
        self.bare(op);
        true
    }

    pub(super) fn pop_x87(&mut self) -> Reg {
        let scratch = self.scratch();
        self.touch(TouchOp::Fstpt, scratch);
        self.load_x87_bits(scratch)
    }

    /// An address from which the next instruction can read `value`. A folded address must not need
    /// a call, which would find the x87 stack in use.
    fn in_memory(&mut self, value: Value) -> Address {
        if let Some(mut bytes) = self.constant_bytes(value) {
            bytes.resize(bytes.len().next_power_of_two(), 0);
            return self.pooled(&bytes);
        }
        let may_call = self.target.options().relocation == passel_sdk::target::Relocation::PIC;
        (!may_call).then(|| self.folded(value)).flatten().unwrap_or_else(|| {
            let (scratch, reg) = (self.scratch(), self.reg(value));
            let ty = self.ir.ty(value);
            self.store_reg(if ty == Type::F80 { Type::F128 } else { ty }, scratch, reg);
            scratch
        })
    }

    /// Reads in the two pieces in which `fstpt` writes, so that the store is forwarded.
    pub(super) fn load_x87_bits(&mut self, address: Address) -> Reg {
        let significand = self.load(Type::F64, address);
        self.binary_with(BinaryOp::Pinsrw, 16, significand, address.plus(8), Some(4))
    }

    pub(super) fn store_x87_bits(&mut self, address: Address, bits: Reg) {
        self.store_reg(Type::F64, address, bits);
        let exponent = self.unary_to_general(UnaryOp::Pextrw, 16, bits, Some(4));
        self.store_reg(Type::I16, address.plus(8), exponent);
    }

    pub(super) fn touch(&mut self, op: TouchOp, address: Address) {
        self.put(Touch { op, width: 0, address });
    }

    fn scratch(&mut self) -> Address {
        let frame = &mut self.selection.out.frame;
        *self
            .x87_scratch
            .get_or_insert_with(|| Address::slot(frame.add_slot(SlotKind::LOCAL, 16, 16)))
    }
}
