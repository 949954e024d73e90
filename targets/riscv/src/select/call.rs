//! Calls, returns and the function's own arguments, once `lower-abi` has run.

use passel_riscv_opcodes::registers::{CALLER_SAVED, TAIL_TARGET};
use passel_riscv_opcodes::*;
use passel_sdk::codegen::abi::{Assigner, Place};
use passel_sdk::codegen::call::CallSelector;
use passel_sdk::codegen::variadic::pushed_bytes;
use passel_sdk::ir::operands::Call;
use passel_sdk::ir::{Inst, Param, Value, View};
use passel_sdk::mir::{Address, Anchor, Operand, Reg, Source};
use smallvec::SmallVec;

use super::Riscv;
use super::extension::{promised, required};
use crate::abi::place_arguments;

impl<'a> CallSelector<'a> for Riscv<'a> {
    fn place_arguments(&self, params: &[Param]) -> (SmallVec<[Place; 8]>, Assigner) {
        place_arguments(self.machine, params)
    }

    fn passed(&mut self, value: Value, param: &Param) -> Reg {
        self.extended(value, required(param))
    }

    fn store_argument(&mut self, address: Address, value: Value, param: &Param) {
        let value =
            if self.ir.is_zero(value) { 0.into() } else { self.passed(value, param).into() };
        self.store(self.machine.word_type(), address, value);
    }
}

impl Riscv<'_> {
    pub(super) fn receive_arguments(&mut self) {
        let places = self.place_arguments(&self.ir.signature.params).0;
        for (value, param, address) in self.receive_registers(&places) {
            let reg = match param.aggregate.is_some() {
                true => self.make(MakeOp::AddressOf, address),
                false => self.load(param.ty, self.fill(value), address),
            };
            self.define(value, reg);
        }
        if let Some(guard) = self.guard {
            let canary = self.canary();
            self.store(self.machine.word_type(), Address::slot(guard), canary.into());
        }
    }

    fn canary(&mut self) -> Reg {
        let anchor = Anchor::Name(self.out.intern_name("__stack_chk_guard"));
        let address = self.make(MakeOp::GotEntry, anchor);
        self.load_word(Address::based(address, 0))
    }

    pub(super) fn select_call(&mut self, inst: Inst, call: Call) {
        let (target, mut operands) = self.call_operands(inst, call);
        let op = if target.reg().is_some() { TransferOp::Jalr } else { TransferOp::Call };
        operands.push(Operand::clobbers(CALLER_SAVED));
        self.emit_with(Transfer { op, width: 0, target }, &operands);
    }

    pub(super) fn try_tail_call(&mut self, inst: Inst) -> bool {
        let (func, View::Call(call)) = (self.ir, self.ir.view(inst)) else { return false };
        let mut results =
            func.signature.results.iter().zip(&func.call_signature(call.signature).results);
        let is_extended = results.all(|(own, given)| promised(own) & !required(given) == 0);
        if !is_extended || pushed_bytes(&func.signature) > 0 {
            return false;
        }
        let Some((target, operands)) = self.tail_call_operands(inst) else { return false };
        let op = if target.reg().is_some() { TransferOp::TailJr } else { TransferOp::Tail };
        self.emit_with(Transfer { op, width: 0, target }, &operands);
        if let Source::Reg(reg) = target {
            self.last_operands()[0] = Operand::input(reg).fixed_to(TAIL_TARGET);
        }
        true
    }

    pub(super) fn select_return(&mut self, values: &[Value]) {
        if let Some(guard) = self.guard {
            let copies = [self.load_word(Address::slot(guard)), self.canary()].map(Operand::input);
            self.emit_with(Bare { op: BareOp::CheckCanary, width: 0 }, &copies);
        }
        let operands = self.return_operands(values);
        self.emit_with(Bare { op: BareOp::Ret, width: 0 }, &operands);
    }
}
