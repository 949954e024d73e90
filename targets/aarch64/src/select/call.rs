//! Calls, returns and the function's own arguments, once `lower-abi` has run.

use passel_aarch64_opcodes::registers::{CALLER_SAVED, COUNTER, HALF_SAVED, x};
use passel_aarch64_opcodes::*;
use passel_sdk::abi_stable::std_types::RSome;
use passel_sdk::codegen::abi::{Assigner, Place};
use passel_sdk::codegen::call::CallSelector;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::Call;
use passel_sdk::ir::{Inst, Interface, Param, Signature, Type, Value, View};
use passel_sdk::mir::{Address, Anchor, Operand, Reg, Source};
use passel_sdk::plugin::Error;
use smallvec::SmallVec;

use super::Arm;
use crate::abi::place_arguments;
use crate::features::{SME, SVE};
use crate::modes::{KEPT_WHOLE, Switch, call_operand, has_scalable, is_variant};

impl<'a> CallSelector<'a> for Arm<'a> {
    fn place_arguments(&self, params: &[Param]) -> (SmallVec<[Place; 8]>, Assigner) {
        place_arguments(params)
    }

    /// The other side extends a narrow integer, but relies on a `_Bool` filling a byte.
    fn passed(&mut self, value: Value, _: &Param) -> Reg {
        if self.ir.ty(value) == Type::I1 { self.extended(value, false, 4) } else { self.reg(value) }
    }

    fn store_argument(&mut self, address: Address, value: Value, param: &Param) {
        let RSome(aggregate) = &param.aggregate else {
            let (width, value) = (param.ty.bytes() as u8, self.stored(value));
            return self.emit(Store { op: StoreOp::Str, width, address, value });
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
}

impl Arm<'_> {
    pub(super) fn receive_arguments(&mut self) {
        if self.machine.has(SVE) {
            self.out.frame.reserved.insert(COUNTER);
        }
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
        let address = self.make(MakeOp::GotEntry, anchor);
        self.load(Type::I64, Address::based(address, 0))
    }

    /// Refuses what `modes` cannot do for a function with this signature, entered through `switch`.
    pub(super) fn check_interface(
        &self,
        signature: &Signature,
        switch: Option<Switch>,
    ) -> Result<(), Error> {
        if signature.interface == Interface::NONE && switch.is_none() && !has_scalable(signature) {
            return Ok(());
        }
        let (places, named) =
            (place_arguments(&signature.params).0, signature.fixed.unwrap_or(u32::MAX));
        let is_misplaced = |((position, param), place): ((u32, &Param), &Place)| {
            param.ty.is_scalable() && (position >= named || matches!(place, Place::Stack(_)))
        };
        let needs_sme = switch.is_some()
            || signature.interface.without(Interface::STREAMING_COMPATIBLE) != Interface::NONE;
        let problem = match () {
            () if needs_sme && !self.machine.has(SME) => "streaming mode and ZA need `+sme`",
            () if signature.interface.contains(Interface::SHARES_ZA)
                && !self.ir.signature.interface.has_za() =>
            {
                "this call shares ZA, but the caller has none"
            }
            () if switch.is_some() && has_scalable(signature) => {
                "scalable values cannot be passed across a change of streaming mode"
            }
            () if (0..).zip(&signature.params).zip(&places).any(is_misplaced) => {
                "a call can pass 8 scalable vectors and 4 predicates, all before any `...`"
            }
            () => return Ok(()),
        };
        Err(self.error(problem))
    }

    pub(super) fn select_call(&mut self, inst: Inst, call: Call) -> Result<(), Error> {
        let callee = self.ir.call_signature(call.signature);
        let switch =
            Switch::between(self.ir.signature.interface.body_mode(), callee.interface.mode());
        self.check_interface(callee, switch)?;
        let (target, mut operands) = self.call_operands(inst, call);
        let loses_halves = self.holds_whole_vectors || switch.is_some();
        operands.push(Operand::clobbers(match () {
            () if has_scalable(callee) => CALLER_SAVED - KEPT_WHOLE,
            () if loses_halves => CALLER_SAVED | HALF_SAVED,
            () => CALLER_SAVED,
        }));
        operands.extend(is_variant(callee).then(|| call_operand(callee.interface)));
        self.emit_with(
            Transfer {
                op: if target.reg().is_some() { TransferOp::Blr } else { TransferOp::Bl },
                width: 8,
                target,
            },
            &operands,
        );
        Ok(())
    }

    pub(super) fn try_tail_call(&mut self, inst: Inst) -> bool {
        let own = &self.ir.signature;
        let is_plain = matches!(self.ir.view(inst), View::Call(call) if !is_variant(self.ir.call_signature(call.signature)));
        if !is_plain || own.interface != Interface::NONE || has_scalable(own) {
            return false;
        }
        let Some((target, operands)) = self.tail_call_operands(inst) else { return false };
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
        let operands = self.return_operands(values);
        self.emit_with(Bare { op: BareOp::Ret, width: 0 }, &operands);
    }
}
