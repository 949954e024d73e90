//! `asm` statements.

use super::function::Lowering;
use crate::ast::{Asm, AsmOperand};
use crate::types::Type;
use passel_sdk::ir::{self, Access, Effects, InlineAsm, Value};

impl Lowering<'_, '_> {
    /// A small aggregate goes in a register as an integer.
    fn register_type(&self, ty: Type) -> ir::Type {
        if self.types.is_aggregate(ty) {
            ir::Type::int(self.types.size(ty) as u32 * 8)
        } else {
            self.types.ir(ty)
        }
    }

    fn register_input(&mut self, operand: &AsmOperand) -> Value {
        let ty = self.ty(operand.value);
        if !self.types.is_aggregate(ty) {
            return self.value(operand.value);
        }
        let address = self.value(operand.value);
        self.b.load(self.register_type(ty), address, Access::aligned(1))
    }

    pub fn asm(&mut self, asm: &Asm) {
        let (mut constraints, mut inputs, mut tied) = (Vec::new(), Vec::new(), Vec::new());
        let (mut results, mut destinations) = (Vec::new(), Vec::new());
        let clobbers_memory = asm.clobbers.iter().any(|clobber| clobber == "memory");
        let mut effects = Effects::ANY.when(clobbers_memory)
            | Effects::ORDERED.when(asm.is_volatile)
            | Effects::TRAPS;
        for (index, output) in asm.outputs.iter().enumerate() {
            let mut place = self.place(output.value);
            if output.in_memory {
                effects |= Effects::READS | Effects::WRITES;
                constraints.push(format!("*{}", output.constraint));
                inputs.push(place.address);
                continue;
            }
            if self.types.is_aggregate(place.ty) {
                place.ty = self
                    .types
                    .integer_of_size(self.types.size(place.ty), false)
                    .expect("checked to fit a register");
            }
            if output.constraint.starts_with('+') {
                tied.push((index.to_string(), self.load(place)));
            }
            constraints.push(output.constraint.replace('+', "="));
            results.push(self.types.ir(place.ty));
            destinations.push(place);
        }
        for input in &asm.inputs {
            let tie = input.constraint.parse().ok().map(|output: usize| &asm.outputs[output]);
            if input.in_memory || tie.is_some_and(|output| output.in_memory) {
                effects |= Effects::READS;
                constraints
                    .push(format!("*{}", if tie.is_some() { "m" } else { &input.constraint }));
                inputs.push(self.place(input.value).address);
            } else {
                constraints.push(input.constraint.clone());
                inputs.push(self.register_input(input));
            }
        }
        for (constraint, value) in tied {
            constraints.push(constraint);
            inputs.push(value);
        }
        let lowered = InlineAsm {
            template: asm.template.as_str().into(),
            constraints: constraints.into_iter().map(Into::into).collect(),
            clobbers: asm.clobbers.iter().map(|clobber| clobber.as_str().into()).collect(),
            effects,
        };
        let inst = self.b.asm(lowered, &inputs, &results);
        for (place, value) in destinations.into_iter().zip(self.b.results(inst)) {
            self.store(place, value);
        }
    }
}
