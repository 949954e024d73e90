//! Calls of the routines in `limbs.c`, which is compiled for the first module that needs one.

use super::ModuleLowering;
use super::function::Lowering;
use super::place::Place;
use crate::ast::{ExprId, Routine};
use crate::types::Type;
use passel_sdk::ir::{self, Attributes, Location, Signature, Symbol, SymbolKind, Value};
use passel_sdk::plugin::SourceRequest;

impl ModuleLowering<'_> {
    /// Gives the module its own copy of a routine.
    fn routine(&mut self, routine: Routine) -> (Symbol, Signature) {
        if !self.routines.contains_key(&routine) {
            let library = self.limb_library.get_or_insert_with(|| {
                let text = include_bytes!("limbs.c")[..].into();
                let request = SourceRequest { text, ..SourceRequest::default() };
                crate::translate(&request, self.target).module.expect("limbs.c is valid")
            });
            let mut function = (library.functions.iter())
                .find(|function| library.declarations[function.symbol].name == routine.name())
                .expect("limbs.c defines each routine")
                .clone();
            function.location = Location::UNKNOWN;
            for inst in function.all_insts().collect::<Vec<_>>() {
                function.set_location(inst, Location::UNKNOWN);
            }
            // With the number of limbs known, a short loop becomes straight code in registers.
            let inlines = self.dialect.optimize && routine.is_short();
            function.symbol = self.add_private(routine.name(), SymbolKind::Function, |data| {
                data.name = format!("bit_int.{}", routine.name()).into();
                data.linkage = ir::Linkage::Internal;
                data.attributes |= Attributes::ALWAYS_INLINE.when(inlines);
            });
            self.routines.insert(routine, function);
        }
        let function = &self.routines[&routine];
        (function.symbol, function.signature.clone())
    }
}

impl Lowering<'_, '_> {
    /// Gives the routine's result, or else puts it in `destination`, which no operand overlaps.
    fn call_routine(
        &mut self,
        routine: Routine,
        operands: &[ExprId],
        destination: impl FnOnce(&mut Self) -> Value,
    ) -> Option<Value> {
        let (symbol, signature) = self.module.routine(routine);
        let mut arguments = Vec::from_iter(signature.results.is_empty().then(|| destination(self)));
        for (index, &operand) in operands.iter().enumerate() {
            let may_change =
                operands[index + 1..].iter().any(|&later| self.unit.exprs[later].has_effects);
            let is_scalar = !self.types.is_aggregate(self.ty(operand));
            arguments.push(match signature.params[arguments.len()].ty.is_pointer() && is_scalar {
                true => self.place(operand).address,
                false => self.argument(operand, may_change),
            });
        }
        let callee = self.b.symbol_address(symbol);
        let call = self.b.call(callee, signature, &arguments);
        self.b.results(call).next()
    }

    pub fn routine_into(&mut self, routine: Routine, operands: &[ExprId], destination: Place) {
        self.call_routine(routine, operands, |_| destination.address);
    }

    /// The result as [`Lowering::value`] gives it.
    pub fn routine_value(&mut self, routine: Routine, operands: &[ExprId], ty: Type) -> Value {
        let result = self.temporary(self.types.plain(ty));
        self.call_routine(routine, operands, |_| result.address)
            .unwrap_or_else(|| self.value_in(result))
    }

    /// A scalar from memory or from other code, whose `_BitInt` padding most ABIs leave unspecified.
    #[inline]
    pub fn without_stray_bits(&mut self, value: Value, ty: Type) -> Value {
        match self.types.padded_width(ty) {
            Some(width) => self.extracted(value, 0, width, self.types.is_signed(ty)),
            None => value,
        }
    }
}
