//! Calls.

use super::function::Lowering;
use crate::ast::{Definition, ExprId, List};
use passel_sdk::ir::{Access, Attributes, Flags, Value};
use smallvec::SmallVec;

impl Lowering<'_, '_> {
    /// An aggregate result goes to `destination`.
    pub fn call(
        &mut self,
        expr: ExprId,
        callee: ExprId,
        arguments: List,
        destination: Option<Value>,
    ) -> Value {
        let (unit, types) = (self.unit, self.types);
        let arguments = arguments.of(&unit.expr_lists);
        let target = self.value(callee);
        let mut values: SmallVec<[Value; 8]> = destination
            .filter(|_| types.is_returned_in_memory(self.ty(expr)))
            .into_iter()
            .collect();
        for (index, &argument) in arguments.iter().enumerate() {
            let may_change =
                arguments[index + 1..].iter().take(16).any(|&later| unit.exprs[later].has_effects);
            if self.is_tuple(self.ty(argument)) {
                let tuple = self.place(argument);
                values.extend(self.load_tuple(tuple));
            } else {
                values.push(self.argument(argument, may_change));
            }
        }

        let declared = types
            .pointee(self.ty(callee))
            .and_then(|function| types.signature(function))
            .expect("a callee points to a function");
        let known = unit
            .direct_callee(callee)
            .map(|id| &unit.globals[id])
            .filter(|global| matches!(global.definition, Definition::Function(_)));
        // Without a prototype, the function may turn out to be variadic.
        let fixed = match known.and_then(|global| types.signature(global.ty)) {
            _ if declared.has_prototype => {
                declared.is_variadic.then_some(declared.parameters.len())
            }
            Some(definition) => {
                definition.is_variadic.then_some(definition.parameters.len().min(arguments.len()))
            }
            None => types.abi.unprototyped_may_be_variadic.then_some(arguments.len()),
        };
        let parameters = arguments.iter().map(|&argument| self.ty(argument));
        let signature = types.lower_signature(declared, parameters, fixed);

        let attributes = self
            .b
            .const_symbol(target)
            .map_or(Attributes::NONE, |symbol| self.module.declarations[symbol].attributes);
        let returns = !attributes.contains(Attributes::NORETURN);
        let touches_no_aggregate = signature.params.iter().all(|param| param.aggregate.is_none());
        let is_const = attributes.contains(Attributes::CONST) && touches_no_aggregate;
        let is_pure = attributes.intersects(Attributes::CONST | Attributes::PURE)
            && !is_const
            && destination.is_none();
        let flags = (Flags::CONST.when(is_const) | Flags::PURE.when(is_pure))
            .when(returns && !types.is_void(declared.result));
        self.at(unit.exprs[expr].loc);
        let call = self.b.flagged(flags).call(target, signature, &values);
        if let Some(address) = destination.filter(|_| self.is_tuple(declared.result)) {
            self.store_tuple(self.object(address, declared.result), self.b.results(call));
        }
        let result = self.b.results(call).next();
        let result =
            result.map_or(Value::NONE, |result| self.without_stray_bits(result, declared.result));
        if !returns {
            self.b.unreachable();
            self.start_dead_block();
        }
        result
    }

    /// The call itself copies an aggregate, so it needs no copy here unless it might change or cannot simply be read.
    pub fn argument(&mut self, argument: ExprId, may_change: bool) -> Value {
        let ty = self.ty(argument);
        if !self.types.is_aggregate(ty) {
            return self.value(argument);
        }
        let (mut place, passed) = (self.place(argument), self.types.as_passed(ty));
        if passed != ty {
            return self.b.load(
                self.types.ir(passed),
                place.address,
                Access::aligned(place.access.align()),
            );
        }
        let is_named = matches!(
            self.unit.exprs[argument].kind,
            crate::ast::ExprKind::Load(_) | crate::ast::ExprKind::Assign(..)
        );
        if may_change && is_named
            || place.access.volatile
            || place.access.align() < self.types.align(self.types.plain(ty))
        {
            let copy = self.temporary(self.types.plain(ty));
            self.copy(copy, place, self.types.size(ty));
            place = copy;
        }
        place.address
    }
}
