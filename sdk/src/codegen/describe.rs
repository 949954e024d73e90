//! Makes a [`Target`] out of plain values and functions.

use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::std_types::ROption;

use super::support::Support;
use crate::ir::{Opcode, Template, Type};
use crate::mir::InstructionSet;
use crate::target::{
    AddressMode, CAbi, Cost, Identity, ScalarFacts, Target, TargetDescription, TargetOptions,
    Tools, VectorFacts,
};

/// What a machine can do. The types are those of [`Target::cost`].
pub trait Capabilities {
    /// Who makes the code for an operation, and what that costs.
    fn support(target: Target, opcode: Opcode, ty: Type, second: Type) -> Support;

    /// Whether the code for a selected operation also covers this immediate and this alignment.
    fn has_form(_target: Target, _template: Template, _ty: Type, _second: Type) -> bool {
        true
    }

    /// Whether a load or store of `accessed` can compute this address for free.
    fn is_legal_address(mode: AddressMode, accessed: Type) -> bool;
}

/// The facts of a [`TargetDescription`], as owned values.
pub struct Facts {
    /// The names that select this configuration.
    pub identity: Identity,
    /// What it was configured from.
    pub options: TargetOptions,
    /// Sizes, alignments, macros and builtins for C.
    pub c: CAbi,
    /// The programs that assemble, link and run its code.
    pub tools: Tools,
    /// Its integer registers, and the costs of branches and copies.
    pub scalars: ScalarFacts,
    /// With a `min_bits` of 0 if it has no vector registers.
    pub vectors: VectorFacts,
    /// The opcodes and registers of its machine IR.
    pub instruction_set: &'static InstructionSet,
    /// Anything that the target's own hooks and passes want back, such as its features.
    pub private: [u64; 4],
}

impl Facts {
    /// The target whose hooks answer as `C` does. It lives as long as the process.
    pub fn into_target<C: Capabilities>(self) -> Target {
        let facts: &'static Self = Box::leak(Box::new(self));
        let description = TargetDescription {
            identity: &facts.identity,
            options: &facts.options,
            c: &facts.c,
            tools: &facts.tools,
            scalars: &facts.scalars,
            vectors: &facts.vectors,
            instruction_set: facts.instruction_set,
            private: facts.private,
            cost_hook: cost::<C>,
            selects_hook: selects::<C>,
            address_hook: is_legal_address::<C>,
        };
        description.leak_into_prefix()
    }
}

extern "C" fn cost<C: Capabilities>(
    target: Target,
    opcode: Opcode,
    ty: Type,
    second: Type,
) -> ROption<Cost> {
    C::support(target, opcode, ty, second).cost().into()
}

extern "C" fn selects<C: Capabilities>(
    target: Target,
    template: Template,
    ty: Type,
    second: Type,
) -> bool {
    C::has_form(target, template, ty, second)
        && C::support(target, template.opcode, ty, second).is_selected()
}

extern "C" fn is_legal_address<C: Capabilities>(_: Target, mode: AddressMode, ty: Type) -> bool {
    C::is_legal_address(mode, ty)
}
