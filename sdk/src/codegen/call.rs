//! The operands of calls and returns, once `lower-abi` has run.

use smallvec::SmallVec;

use super::abi::{Assigner, Place};
use super::select::Selector;
use crate::ir::operands::Call;
use crate::ir::{Attributes, Inst, Param, Value, ValueDef, View};
use crate::mir::{Address, Operand, Reg, Source};

/// The extra operands of a call or a return: registers fixed to their places, and clobbers.
pub type Operands = SmallVec<[Operand; 10]>;

/// A selector for a target whose results come back where they would be passed, and whose linker
/// sends a direct call through the procedure linkage table if it must.
pub trait CallSelector<'a>: Selector<'a> {
    /// Where each lowered parameter is. The assigner then tells how much stack they take.
    fn place_arguments(&self, params: &[Param]) -> (SmallVec<[Place; 8]>, Assigner);

    /// A register that holds `value` as the other side expects it.
    fn passed(&mut self, value: Value, param: &Param) -> Reg;

    /// Puts an argument on the stack. For an aggregate, `value` is its address.
    fn store_argument(&mut self, address: Address, value: Value, param: &Param);

    /// Stores the stack arguments. Gives the callee, and the operands for the other arguments and
    /// for the results, which it defines.
    fn call_operands(&mut self, inst: Inst, call: Call) -> (Source, Operands) {
        let func = self.ir;
        self.out.frame.calls_returns_twice |= returns_twice(self, inst);
        let (target, mut operands) = (call_target(self, call.callee), pass_arguments(self, call));
        let places = self.place_arguments(&func.call_signature(call.signature).results).0;
        for (value, place) in func.results(inst).zip(places) {
            if let (Place::Reg(physical), true) = (place, self.is_needed(value)) {
                let reg = self.temporary(func.ty(value));
                operands.push(Operand::output(reg).fixed_to(physical));
                self.define(value, reg);
            }
        }
        (target, operands)
    }

    /// The callee and the arguments, if the call can be a jump.
    fn tail_call_operands(&mut self, inst: Inst) -> Option<(Source, Operands)> {
        let View::Call(call) = self.ir.view(inst) else { return None };
        let places = self.place_arguments(&self.ir.call_signature(call.signature).params).0;
        let needs_frame = places.iter().any(|place| matches!(place, Place::Stack(_)));
        (!needs_frame && !returns_twice(self, inst))
            .then(|| (call_target(self, call.callee), pass_arguments(self, call)))
    }

    /// The function's results, extended as the ABI wants and fixed to their registers.
    fn return_operands(&mut self, values: &[Value]) -> Operands {
        let results = &self.ir.signature.results;
        let places = self.place_arguments(results).0;
        in_registers(self, values, results, &places)
    }
}

fn returns_twice<'a>(selector: &(impl Selector<'a> + ?Sized), call: Inst) -> bool {
    let callee = selector.ir.callee(call);
    callee.is_some_and(|callee| selector.declarations[callee].has(Attributes::RETURNS_TWICE))
}

fn call_target<'a>(selector: &mut (impl Selector<'a> + ?Sized), callee: Value) -> Source {
    let is_named = matches!(selector.ir.def(callee), ValueDef::Symbol(_) | ValueDef::Runtime(_));
    match is_named.then(|| selector.anchor(callee)).flatten() {
        Some(anchor) => Source::from(anchor),
        None => selector.reg(callee).into(),
    }
}

fn pass_arguments<'a>(selector: &mut (impl CallSelector<'a> + ?Sized), call: Call) -> Operands {
    let params = &selector.ir.call_signature(call.signature).params;
    let (places, assigner) = selector.place_arguments(params);
    let frame = &mut selector.out.frame;
    frame.outgoing_bytes = frame.outgoing_bytes.max(assigner.stack_bytes);
    for ((&value, param), &place) in call.arguments.iter().zip(params).zip(&places) {
        if let Place::Stack(offset) = place {
            let address = Address::based(selector.out.set.stack_pointer, offset.into());
            selector.store_argument(address, value, param);
        }
    }
    in_registers(selector, call.arguments, params, &places)
}

fn in_registers<'a>(
    selector: &mut (impl CallSelector<'a> + ?Sized),
    values: &[Value],
    params: &[Param],
    places: &[Place],
) -> Operands {
    let mut operands = Operands::new();
    for ((&value, param), &place) in values.iter().zip(params).zip(places) {
        if let (Place::Reg(physical), false) = (place, selector.ir.is_undef(value)) {
            operands.push(Operand::input(selector.passed(value, param)).fixed_to(physical));
        }
    }
    operands
}
