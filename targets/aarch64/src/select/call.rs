//! Calls, returns and the function's own arguments, once `lower-abi` has run.

use passel_aarch64_opcodes::registers::{CALLER_SAVED, HALF_SAVED, SP, x};
use passel_aarch64_opcodes::*;
use passel_sdk::abi_stable::std_types::RSome;
use passel_sdk::codegen::abi::Place;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::Call;
use passel_sdk::ir::{Attributes, Inst, Param, Type, Value, ValueDef, View};
use passel_sdk::mir::{Address, Anchor, Immediate, Operand, Reg, RegSet, Source};
use smallvec::SmallVec;

use super::Arm;
use crate::abi::place_arguments;

type Operands = SmallVec<[Operand; 10]>;

/// Results come back where they would be passed.
fn result_registers(results: &[Param]) -> impl Iterator<Item = Reg> + use<> {
    place_arguments(results)
        .0
        .into_iter()
        .filter_map(|place| if let Place::Reg(reg) = place { Some(reg) } else { None })
}

impl Arm<'_> {
    pub(super) fn receive_arguments(&mut self) {
        let places = place_arguments(&self.ir.signature.params).0;
        for (value, param, address) in self.receive_registers(&places) {
            let reg = if param.aggregate.is_some() {
                self.make(MakeOp::AddressOf, address)
            } else {
                self.load(param.ty, address)
            };
            self.define(value, reg);
        }
        if let Some(guard) = self.guard {
            let value = self.canary().into();
            self.emit(Store { op: StoreOp::Str, width: 8, address: Address::slot(guard), value });
        }
    }

    fn canary(&mut self) -> Reg {
        let anchor = Anchor::Name(self.out.intern_name("__stack_chk_guard"));
        let address =
            self.make(MakeOp::GotEntry, Source::Immediate(Immediate { anchor, ..0.into() }));
        self.load(Type::I64, Address::based(address, 0))
    }

    /// The other side extends a narrow integer, but relies on a `_Bool` filling a byte.
    fn passed(&mut self, value: Value) -> Reg {
        if self.ir.ty(value) == Type::I1 { self.extended(value, false, 4) } else { self.reg(value) }
    }

    /// Stores the stack arguments, and gives the operands for those in registers.
    fn pass_arguments(&mut self, call: Call) -> Operands {
        let params = &self.ir.call_signature(call.signature).params;
        let (places, assigner) = place_arguments(params);
        self.out.frame.outgoing_bytes = self.out.frame.outgoing_bytes.max(assigner.stack_bytes);
        let arguments = || call.arguments.iter().zip(params).zip(&places);
        for ((&value, param), &place) in arguments() {
            let Place::Stack(offset) = place else { continue };
            let address = Address::based(SP, offset.into());
            let RSome(aggregate) = &param.aggregate else {
                let value = self.stored(value);
                self.emit(Store {
                    op: StoreOp::Str,
                    width: param.ty.bytes() as u8,
                    address,
                    value,
                });
                continue;
            };
            // Only what would have fitted a few registers is passed this way.
            let (source, mut done) = (self.reg(value), 0);
            while done < aggregate.size as i64 {
                let width = 1 << (aggregate.size as i64 - done).min(8).ilog2();
                let value =
                    self.load(Type::int(8 * u32::from(width)), Address::based(source, done)).into();
                self.emit(Store { op: StoreOp::Str, width, address: address.plus(done), value });
                done += i64::from(width);
            }
        }
        let mut operands = Operands::new();
        for ((&value, _), &place) in arguments() {
            if let (Place::Reg(physical), false) = (place, self.ir.is_undef(value)) {
                operands.push(Operand::input(self.passed(value)).fixed_to(physical));
            }
        }
        operands
    }

    /// The linker sends a direct call through the procedure linkage table if it must.
    fn call_target(&mut self, callee: Value) -> Source {
        let is_named = matches!(self.ir.def(callee), ValueDef::Symbol(_) | ValueDef::Runtime(_));
        match is_named.then(|| self.anchor(callee)).flatten() {
            Some(anchor) => Source::Immediate(Immediate { anchor, ..0.into() }),
            None => self.reg(callee).into(),
        }
    }

    fn returns_twice(&self, call: Inst) -> bool {
        self.ir
            .callee(call)
            .is_some_and(|callee| self.declarations[callee].has(Attributes::RETURNS_TWICE))
    }

    pub(super) fn select_call(&mut self, inst: Inst, call: Call) {
        let func = self.ir;
        self.out.frame.calls_returns_twice |= self.returns_twice(inst);
        let (target, mut operands) = (self.call_target(call.callee), self.pass_arguments(call));
        for (value, physical) in
            func.results(inst).zip(result_registers(&func.call_signature(call.signature).results))
        {
            if self.is_needed(value) {
                let reg = self.temporary(func.ty(value));
                operands.push(Operand::output(reg).fixed_to(physical));
                self.define(value, reg);
            }
        }
        operands.push(Operand::clobbers(
            CALLER_SAVED | if self.holds_whole_vectors { HALF_SAVED } else { RegSet::EMPTY },
        ));
        self.emit_with(
            Transfer {
                op: if target.reg().is_some() { TransferOp::Blr } else { TransferOp::Bl },
                width: 8,
                target,
            },
            &operands,
        );
    }

    pub(super) fn try_tail_call(&mut self, inst: Inst) -> bool {
        let View::Call(call) = self.ir.view(inst) else { return false };
        let places = place_arguments(&self.ir.call_signature(call.signature).params).0;
        if places.iter().any(|place| matches!(place, Place::Stack(_))) || self.returns_twice(inst) {
            return false;
        }
        let (target, operands) = (self.call_target(call.callee), self.pass_arguments(call));
        self.emit_with(
            Transfer {
                op: if target.reg().is_some() { TransferOp::TailBr } else { TransferOp::TailB },
                width: 8,
                target,
            },
            &operands,
        );
        if let Source::Reg(reg) = target {
            // The epilogue runs first, so the address must be in a register that it leaves alone.
            self.last_operands()[0] = Operand::input(reg).fixed_to(x(17));
        }
        true
    }

    pub(super) fn select_return(&mut self, values: &[Value]) {
        if let Some(guard) = self.guard {
            let (left, right) = (self.load(Type::I64, Address::slot(guard)), self.canary().into());
            self.emit(Compare { op: CompareOp::Cmp, width: 8, left, right, adjustment: None });
            self.emit(Bare { op: BareOp::CheckCanary, width: 0 });
        }
        let results = values.iter().zip(result_registers(&self.ir.signature.results));
        let operands: Operands = results
            .map(|(&value, physical)| Operand::input(self.passed(value)).fixed_to(physical))
            .collect();
        self.emit_with(Bare { op: BareOp::Ret, width: 0 }, &operands);
    }
}
