//! Calls, returns and the function's own arguments, once `lower-abi` has run.

use passel_sdk::abi_stable::std_types::RSome;
use passel_sdk::codegen::abi::{Place, is_vector_class};
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::Call;
use passel_sdk::ir::{Attributes, Inst, Param, ParamFlags, Type, Value, View};
use passel_sdk::mir::{Address, Bank, Operand, Reg, RegSet, Source};
use passel_x86_64_opcodes::registers::{
    CALLER_SAVED, INTEGER_RESULTS, R11, RAX, RCX, RDI, RSI, RSP, VECTOR_RESULTS,
};
use passel_x86_64_opcodes::*;
use smallvec::SmallVec;

use super::X86;
use crate::abi::place_arguments;

type Operands = SmallVec<[Operand; 10]>;

/// Where glibc keeps the stack protector's canary.
const CANARY: Address = Address { modifier: THREAD, ..Address::ZERO.plus(40) };

/// The register of each result. One on the x87 stack has none.
fn result_registers(results: &[Param]) -> impl Iterator<Item = Option<Reg>> {
    let (mut integers, mut vectors) = (INTEGER_RESULTS.iter(), VECTOR_RESULTS.iter());
    results.iter().map(move |result| match result.ty {
        Type::F80 => None,
        ty => Some(
            *if is_vector_class(ty) { vectors.next() } else { integers.next() }
                .expect("at most two results"),
        ),
    })
}

impl X86<'_> {
    pub(super) fn receive_arguments(&mut self) {
        let places = place_arguments(&self.ir.signature.params).0;
        for (value, param, address) in self.receive_registers(&places) {
            let reg = if param.aggregate.is_some() {
                self.lea(8, address)
            } else {
                self.load(param.ty, address)
            };
            self.define(value, reg);
        }
        if let Some(guard) = self.guard {
            let canary = self.load(Type::I64, CANARY);
            self.store_reg(Type::I64, Address::slot(guard), canary);
        }
    }

    /// The width of a call or return, which tells whether it passes vectors in whole AVX registers.
    fn widest(&self, values: &[Value]) -> u8 {
        values.iter().map(|&value| self.ir.ty(value).bytes() as u8).fold(8, u8::max)
    }

    /// A value as the other side of a call expects it. Clang's code relies on narrow arguments
    /// being extended to 32 bits.
    fn passed(&mut self, value: Value, param: &Param) -> Reg {
        let is_narrow = !is_vector_class(param.ty) && param.ty.bits() < 32;
        if is_narrow && param.flags.intersects(ParamFlags::SEXT | ParamFlags::ZEXT) {
            return self.extended(value, param.flags.contains(ParamFlags::SEXT), 4);
        }
        self.reg(value)
    }

    /// Stores the stack arguments, and gives the operands for those in registers.
    fn pass_arguments(&mut self, call: Call) -> Operands {
        let signature = self.ir.call_signature(call.signature);
        let (places, assigner) = place_arguments(&signature.params);
        let frame = &mut self.out.frame;
        frame.outgoing_bytes = frame.outgoing_bytes.max(assigner.stack_bytes);
        frame.outgoing_align = frame.outgoing_align.max(assigner.stack_align);
        let arguments = || call.arguments.iter().zip(&signature.params).zip(&places);
        for ((&value, param), &place) in arguments() {
            let Place::Stack(offset) = place else { continue };
            let destination = Address::based(RSP, offset.into());
            match &param.aggregate {
                RSome(aggregate) => self.copy_aggregate(destination, value, aggregate.size as i64),
                _ if is_vector_class(param.ty) || param.ty.bits() >= 32 => {
                    self.store(destination, value)
                }
                _ => {
                    let reg = self.passed(value, param);
                    self.store_reg(Type::I32, destination, reg);
                }
            }
        }
        let mut operands = Operands::new();
        for ((&value, param), &place) in arguments() {
            if let Place::Reg(physical) = place {
                operands.push(Operand::input(self.passed(value, param)).fixed_to(physical));
            }
        }
        if signature.is_variadic() {
            let vectors = operands
                .iter()
                .filter_map(Operand::fixed)
                .filter(|reg| reg.bank() == Bank::VECTOR)
                .count();
            operands.push(Operand::input(self.number(vectors as i64)).fixed_to(RAX));
        }
        operands
    }

    /// A call to `memcpy` would disturb the arguments that are already in place.
    fn copy_aggregate(&mut self, destination: Address, source: Value, size: i64) {
        const MAX_UNROLLED_BYTES: i64 = 256;
        if size > MAX_UNROLLED_BYTES {
            let inputs = [
                (self.lea(8, destination), RDI),
                (self.reg(source), RSI),
                (self.number(size), RCX),
            ];
            let mut operands: Operands =
                inputs.iter().map(|&(reg, fixed)| Operand::input(reg).fixed_to(fixed)).collect();
            operands.push(Operand::clobbers(RegSet::of(&[RDI, RSI, RCX])));
            return self.put_with(Bare { op: BareOp::RepMovsb, width: 0 }, &operands);
        }
        let source = self.address(source);
        let mut offset = 0;
        while offset < size {
            let bytes = 1 << (size - offset).min(16).ilog2();
            let ty = if bytes == 16 { Type::I8.by(16) } else { Type::int(bytes * 8) };
            let piece = self.load(ty, source.plus(offset));
            self.store_reg(ty, destination.plus(offset), piece);
            offset += i64::from(bytes);
        }
    }

    pub(super) fn select_call(&mut self, inst: Inst, call: Call) {
        if self.select_builtin(inst, call) {
            return;
        }
        let func = self.ir;
        if func
            .callee(inst)
            .is_some_and(|callee| self.declarations[callee].has(Attributes::RETURNS_TWICE))
        {
            self.out.frame.calls_returns_twice = true;
        }
        let mut operands = self.pass_arguments(call);
        let target =
            self.direct_target(call.callee).unwrap_or_else(|| self.reg_or_memory(call.callee));
        let results =
            func.results(inst).zip(result_registers(&func.call_signature(call.signature).results));
        let mut on_x87_stack = SmallVec::<[Value; 2]>::new();
        for (value, physical) in results {
            match physical {
                Some(physical) if self.is_needed(value) => {
                    let reg = self.temporary(func.ty(value));
                    operands.push(Operand::output(reg).fixed_to(physical));
                    self.define(value, reg);
                }
                Some(_) => {}
                None => on_x87_stack.push(value),
            }
        }
        operands.push(Operand::clobbers(CALLER_SAVED));
        self.put_with(
            Transfer { op: TransferOp::Call, width: self.widest(call.arguments), target },
            &operands,
        );
        for value in on_x87_stack {
            let reg = self.pop_x87();
            self.define(value, reg);
        }
    }

    pub(super) fn try_tail_call(&mut self, inst: Inst) -> bool {
        let View::Call(call) = self.ir.view(inst) else { return false };
        let signature = self.ir.call_signature(call.signature);
        let leaves_x87_result = signature.results.iter().any(|result| result.ty == Type::F80)
            && self.ir.signature.results.is_empty();
        let is_special = |callee| {
            self.declarations[callee].has(Attributes::RETURNS_TWICE) || self.is_builtin(callee)
        };
        let uses_stack = place_arguments(&signature.params)
            .0
            .iter()
            .any(|place| matches!(place, Place::Stack(_)));
        if uses_stack || leaves_x87_result || self.ir.callee(inst).is_some_and(is_special) {
            return false;
        }
        let operands = self.pass_arguments(call);
        let target =
            self.direct_target(call.callee).unwrap_or_else(|| self.reg(call.callee).into());
        self.put_with(
            Transfer { op: TransferOp::TailCall, width: self.widest(call.arguments), target },
            &operands,
        );
        if let Source::Reg(reg) = target {
            // The epilogue runs first, so the address must be in a register that it leaves alone.
            self.last_operands()[0] = Operand::input(reg).fixed_to(R11);
        }
        true
    }

    pub(super) fn select_return(&mut self, values: &[Value]) {
        if let Some(guard) = self.guard {
            let saved = self.load(Type::I64, Address::slot(guard));
            self.alu(AluOp::Sub, 8, saved, CANARY);
            self.bare(BareOp::CheckCanary);
        }
        let mut operands = Operands::new();
        for (&value, physical) in values.iter().zip(result_registers(&self.ir.signature.results)) {
            operands.extend(
                physical.map(|physical| Operand::input(self.reg(value)).fixed_to(physical)),
            );
        }
        for &value in values.iter().rev() {
            if self.ir.ty(value) == Type::F80 {
                self.push_x87(value);
            }
        }
        self.put_with(Bare { op: BareOp::Ret, width: self.widest(values) }, &operands);
    }
}
