//! Calls, returns and the function's own arguments, once `lower-abi` has run.

use passel_arm_opcodes::registers::{CALLER_SAVED, LR, SCRATCH, r};
use passel_arm_opcodes::*;
use passel_sdk::abi_stable::std_types::RSome;
use passel_sdk::codegen::abi::{Assigner, Place};
use passel_sdk::codegen::call::{CallSelector, Operands};
use passel_sdk::codegen::inline_asm::AsmSelector;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::Call;
use passel_sdk::ir::{Access, Inst, Param, ParamFlags, Type, Value, ValueDef};
use passel_sdk::mir::{Address, Anchor, Bank, Operand, Reg, RegClass, RegSet, Source};
use smallvec::SmallVec;

use super::{Arm, Shape, class_of};
use crate::abi::{place_arguments, whole_of_high_half};

/// A larger argument is copied to the stack by `memcpy`.
const MOST_COPIED_BYTES: u64 = 64;

impl<'a> CallSelector<'a> for Arm<'a> {
    fn place_arguments(&self, params: &[Param]) -> (SmallVec<[Place; 8]>, Assigner) {
        place_arguments(params)
    }

    /// Whoever passes a narrow integer extends it.
    fn passed(&mut self, value: Value, param: &Param) -> Reg {
        match param.flags.intersects(ParamFlags::SEXT | ParamFlags::ZEXT) || param.ty == Type::I1 {
            true => self.extended(value, param.flags.contains(ParamFlags::SEXT)),
            false => self.reg(value),
        }
    }

    fn store_argument(&mut self, address: Address, value: Value, param: &Param) {
        let source = self.passed(value, param);
        let RSome(aggregate) = &param.aggregate else {
            return self.store(
                if param.ty.is_float() { param.ty } else { Type::I32 },
                address,
                source,
            );
        };
        if aggregate.size > MOST_COPIED_BYTES {
            let (destination, size) =
                (self.make(MakeOp::AddressOf, address), self.number(aggregate.size as u32));
            self.call_runtime("memcpy", &[destination, source, size]);
            return;
        }
        let mut done = 0;
        while done < aggregate.size as i64 {
            let ty = Type::int(8 << (aggregate.size as i64 - done).min(4).ilog2());
            let piece = self.load(ty, Address::based(source, done));
            self.annotate(Access::default());
            self.store(ty, address.plus(done), piece);
            done += i64::from(ty.bytes());
        }
    }
}

impl Arm<'_> {
    pub(super) fn receive_arguments(&mut self) {
        let places = place_arguments(&self.ir.signature.params).0;
        let on_stack = self.receive_registers(&places);
        self.separate_results();
        for (value, param, address) in on_stack {
            let reg = match param.aggregate.is_some() {
                true => self.make(MakeOp::AddressOf, address),
                false => self.load(param.ty, address),
            };
            self.define(value, reg);
        }
        if let Some(guard) = self.guard {
            let canary = self.canary();
            self.store(Type::I32, Address::slot(guard), canary);
        }
    }

    fn named(&mut self, name: &str) -> Source {
        Anchor::Name(self.out.intern_name(name)).into()
    }

    fn canary(&mut self) -> Reg {
        let name = self.named("__stack_chk_guard");
        let address = self.make(MakeOp::GotEntry, name);
        self.load(Type::I32, Address::based(address, 0))
    }

    /// Puts each `float` that is passed in the high half of a `d` register beside its neighbour.
    fn join_inputs(&mut self, operands: &mut Operands) {
        for position in 0..operands.len() {
            let high = operands[position];
            let Some(whole) = high.fixed().and_then(whole_of_high_half).filter(|_| !high.is_def())
            else {
                continue;
            };
            let low = operands.iter_mut().find(|low| !low.is_def() && low.fixed() == Some(whole));
            let kept = low.map_or(high.reg, |low| std::mem::replace(low, Operand::ABSENT).reg);
            let both =
                self.accumulate(AccumulateOp::InsertHighSingle, Shape::half(4), kept, high.reg, 0);
            operands[position] = Operand::input(both).fixed_to(whole);
        }
        operands.retain(|operand| *operand != Operand::ABSENT);
    }

    /// Takes each `float` that the last instruction leaves in the high half of a `d` register from there.
    fn separate_results(&mut self) {
        let mut moves = Vec::new();
        for position in 0..self.last_operands().len() {
            let high = self.last_operands()[position];
            let Some(whole) = high.fixed().and_then(whole_of_high_half) else { continue };
            let low = self
                .last_operands()
                .iter()
                .find(|low| low.is_def() && low.fixed() == Some(whole))
                .map(|low| low.reg);
            let both = low.unwrap_or_else(|| self.temporary(Type::F64));
            self.out.set_class(both, RegClass::new(whole.bank(), 8));
            self.last_operands()[position] =
                low.map_or(Operand::output(both).fixed_to(whole), |_| Operand::ABSENT);
            moves.push(FloatUnary {
                op: FloatUnaryOp::HighSingle,
                width: 4,
                result: high.reg,
                source: both,
            });
        }
        moves.into_iter().for_each(|high| self.emit(high));
    }

    fn emit_call(&mut self, target: Source, mut operands: Operands) {
        self.join_inputs(&mut operands);
        operands.push(Operand::clobbers(CALLER_SAVED | RegSet::of(&[SCRATCH, LR])));
        let op = if target.reg().is_some() { TransferOp::Blx } else { TransferOp::Bl };
        self.emit_with(Transfer { op, width: 4, target }, &operands);
        self.separate_results();
    }

    /// Calls a routine that takes words, and gives what it leaves in `r0` and `r1`.
    pub(super) fn call_runtime(&mut self, name: &str, arguments: &[Reg]) -> [Reg; 2] {
        let (target, results) = (self.named(name), [self.general(), self.general()]);
        let inputs =
            (0..).zip(arguments).map(|(number, &reg)| Operand::input(reg).fixed_to(r(number)));
        let outputs =
            (0..).zip(results).map(|(number, reg)| Operand::output(reg).fixed_to(r(number)));
        self.emit_call(target, inputs.chain(outputs).collect());
        results
    }

    pub(super) fn select_call(&mut self, inst: Inst, call: Call) {
        if let ValueDef::Runtime(name) = self.ir.def(call.callee)
            && let name = self.ir.runtime_name(name)
            && (name.starts_with("__fix") || name.starts_with("__float"))
        {
            return self.call_conversion(name, inst, call.arguments);
        }
        let (target, operands) = self.call_operands(inst, call);
        self.emit_call(target, operands);
    }

    /// libgcc's conversions pass floats in integer registers.
    fn call_conversion(&mut self, name: &str, inst: Inst, arguments: &[Value]) {
        let mut words = Vec::new();
        for &argument in arguments {
            let (ty, reg) = (self.ir.ty(argument), self.reg(argument));
            words.push(self.move_to_bank(reg, ty, Bank::INTEGER));
            words.extend(
                (ty == Type::F64)
                    .then(|| self.float_unary(FloatUnaryOp::HighToCore, 4, Type::I32, reg)),
            );
        }
        let results = self.call_runtime(name, &words);
        for (value, word) in self.ir.results(inst).zip(results) {
            let reg = match self.ir.ty(value) {
                Type::F64 => self.double_of(Type::F64, results),
                ty => self.move_to_bank(word, ty, class_of(ty).bank),
            };
            self.define(value, reg);
        }
    }

    pub(super) fn try_tail_call(&mut self, inst: Inst) -> bool {
        let Some((target, mut operands)) = self.tail_call_operands(inst) else { return false };
        self.join_inputs(&mut operands);
        let op = if target.reg().is_some() { TransferOp::TailBx } else { TransferOp::TailB };
        self.emit_with(Transfer { op, width: 4, target }, &operands);
        true
    }

    pub(super) fn select_return(&mut self, values: &[Value]) {
        if let Some(guard) = self.guard {
            let (left, right) = (self.load(Type::I32, Address::slot(guard)), self.canary().into());
            self.emit(Compare { op: CompareOp::Cmp, width: 4, left, right, shift: None });
            self.emit(Bare { op: BareOp::CheckCanary, width: 0 });
        }
        let mut operands = self.return_operands(values);
        self.join_inputs(&mut operands);
        self.emit_with(Bare { op: BareOp::Ret, width: 0 }, &operands);
    }
}
