//! The operands of each shape of instruction, by name. A [`View`](super::View) holds one of these.

use super::{
    Access, AsmRef, AtomicOp, Edge, FloatCC, Function, Immediate, Inst, IntCC, Opcode,
    OperationRef, SignatureRef, Value,
};

/// Declares the struct that names the operands of one shape of instruction.
///
/// `values` are the leading operands, `rest` any further ones, `edges` the leading edges.
macro_rules! shapes {
    ($($(#[$doc:meta])* $name:ident $(<$life:lifetime>)? {
        values: [$($value:ident),*]
        $(, rest: $rest:ident)?
        $(, edges: [$($edge:ident),*])?
        $(, immediate: $immediate:ident: $immediate_ty:ty)?
        $(, memory: $access:ident)?
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name $(<$life>)? {
            $(#[doc = meaning!($value)] pub $value: Value,)*
            $(#[doc = meaning!($rest)] pub $rest: &'a [Value],)?
            $($(#[doc = meaning!($edge)] pub $edge: Edge,)*)?
            $(#[doc = meaning!($immediate)] pub $immediate: $immediate_ty,)?
            $(#[doc = meaning!($access)] pub $access: Access,)?
        }

        #[allow(unused_mut, unused_variables, clippy::extra_unused_lifetimes)]
        impl<'a> $name $(<$life>)? {
            pub(super) const OPERANDS: (usize, bool) =
                (<[&str]>::len(&[$(stringify!($value)),*]), <[&str]>::len(&[$(stringify!($rest))?]) == 1);
            pub(super) const HAS_ACCESS: bool = <[&str]>::len(&[$(stringify!($access))?]) == 1;

            #[inline]
            pub(super) fn read(func: &'a Function, inst: Inst) -> Self {
                let mut values = func.operands(inst).iter();
                let mut edges = func.edges(inst);
                $name {
                    $($value: values.next().copied().unwrap_or_default(),)*
                    $($rest: values.as_slice(),)?
                    $($($edge: edges.next().unwrap_or_default(),)*)?
                    $($immediate: Immediate::decode(func.template(inst).immediate),)?
                    $($access: func.access(inst),)?
                }
            }
        }
    )*};
}

/// The documentation of a field, which means the same in every shape that has it.
#[rustfmt::skip]
macro_rules! meaning {
    (operand) => { "The value worked on." };
    (lhs) => { "The left operand, as the source would write it." };
    (rhs) => { "The right operand, where `combine` puts a constant." };
    (addend) => { "Added to the exact product." };
    (cc) => { "The relation that `lhs` is tested for against `rhs`." };
    (condition) => { "An `i1`; in a `select` of vectors, it may be a mask." };
    (if_true) => { "Chosen where `condition` holds." };
    (if_false) => { "Chosen where `condition` does not hold." };
    (base) => { "The pointer that the result or the addresses are derived from." };
    (offset) => { "In bytes, as an integer of the pointer's width." };
    (address) => { "A pointer to the first byte." };
    (access) => { "The alignment, ordering and alias tag." };
    (value) => { "What is stored, inserted or switched on." };
    (mask) => { "Says which lanes are active." };
    (fallback) => { "Gives the inactive lanes, and has the result's type." };
    (indices) => { "A vector of signed integers." };
    (scale) => { "The bytes that each unit of an index stands for." };
    (destination) => { "Where the bytes are written. A `va_arg` has one only for an aggregate." };
    (source) => { "Where the bytes are read." };
    (size) => { "In bytes." };
    (byte) => { "An `i8`." };
    (op) => { "How two values are combined." };
    (expected) => { "What memory must hold for the exchange to happen." };
    (replacement) => { "What is then stored." };
    (number) => { "Its meaning depends on the opcode." };
    (vector) => { "The lanes worked on." };
    (index) => { "A scalar integer or pointer." };
    (step) => { "An integer of the index's width." };
    (lane) => { "A scalar integer of any width, counting from 0." };
    (pattern) => { "A constant, which [`Function::shuffle_indices`] reads." };
    (callee) => { "An address, which is a constant in a direct call." };
    (arguments) => { "One for each parameter of the signature." };
    (signature) => { "[`Function::call_signature`] looks it up." };
    (list) => { "A pointer to the `va_list`." };
    (inputs) => { "Every operand, in order." };
    (asm) => { "[`Function::inline_asm`] looks it up." };
    (operation) => { "[`Function::operation`] looks it up." };
    (edge) => { "The only way out of the block." };
    (default) => { "Taken when no case matches." };
    (assumption) => { "An `i1` that must hold for `candidate` to be taken." };
    (candidate) => { "Leads to the version that relies on the assumption." };
    (original) => { "Leads to the version that is always right." };
    (values) => { "One for each result in the function's signature." };
}

shapes! {
    /// No operands.
    Nullary { values: [] }
    /// One operand.
    Unary { values: [operand] }
    /// Two operands.
    Binary { values: [lhs, rhs] }
    /// `lhs * rhs` and something to add to it.
    MultiplyAdd { values: [lhs, rhs, addend] }
    /// An integer or pointer comparison.
    IntCompare { values: [lhs, rhs], immediate: cc: IntCC }
    /// A floating-point comparison.
    FloatCompare { values: [lhs, rhs], immediate: cc: FloatCC }
    /// A choice between two values, lane by lane if `condition` is a mask.
    Select { values: [condition, if_true, if_false] }
    /// A pointer and a byte offset.
    PtrAdd { values: [base, offset] }
    /// A read of memory.
    Load { values: [address], memory: access }
    /// A write to memory.
    Store { values: [address, value], memory: access }
    /// A read of the active lanes; the others come from `fallback`.
    MaskedLoad { values: [address, mask, fallback], memory: access }
    /// A write of the active lanes.
    MaskedStore { values: [address, value, mask], memory: access }
    /// A read of as many active lanes as can be read.
    FirstFaulting { values: [address, mask], memory: access }
    /// A read of `base + indices[k] * scale` for each active lane; indices are signed.
    Gather { values: [base, indices, mask, fallback], immediate: scale: u32, memory: access }
    /// A write to `base + indices[k] * scale` for each active lane, in order.
    Scatter { values: [base, indices, value, mask], immediate: scale: u32, memory: access }
    /// A copy of `size` bytes. The alignment holds for both addresses.
    CopyBytes { values: [destination, source, size], memory: access }
    /// `size` copies of an `i8`.
    FillBytes { values: [destination, byte, size], memory: access }
    /// An atomic read-modify-write.
    AtomicRmw { values: [address, value], immediate: op: AtomicOp, memory: access }
    /// An atomic compare-and-exchange.
    CompareExchange { values: [address, expected, replacement], memory: access }
    /// Only an ordering.
    Fence { values: [], memory: access }
    /// A number fixed at compile time.
    Numbered { values: [], immediate: number: u32 }
    /// One operand and a number fixed at compile time.
    UnaryNumbered { values: [operand], immediate: number: u32 }
    /// A vector and a mask.
    Masked { values: [vector, mask] }
    /// A counter, and how far each active lane moves it.
    IndexUpdate { values: [index, mask, step] }
    /// A vector and the index of one lane.
    ExtractLane { values: [vector, lane] }
    /// A vector, the index of one lane and its new value.
    InsertLane { values: [vector, lane, value] }
    /// Two vectors and a constant vector of indices into both.
    Shuffle { values: [lhs, rhs, pattern] }
    /// A vector and the binary opcode that folds its lanes.
    Reduce { values: [vector], immediate: op: Opcode }
    /// A call.
    Call<'a> { values: [callee], rest: arguments, immediate: signature: SignatureRef }
    /// A `va_list`, and a signature whose one parameter describes the next argument.
    VaArg<'a> { values: [list], rest: destination, immediate: signature: SignatureRef }
    /// An `asm` statement.
    Asm<'a> { values: [], rest: inputs, immediate: asm: AsmRef }
    /// A declared operation.
    Custom<'a> { values: [], rest: inputs, immediate: operation: OperationRef }
    /// An unconditional jump.
    Jump { values: [], edges: [edge] }
    /// A two-way branch.
    Branch { values: [condition], edges: [if_true, if_false] }
    /// A many-way branch. [`Function::cases`] gives the other edges.
    Switch { values: [value], edges: [default] }
    /// A choice between two versions of the same code.
    Guard { values: [assumption], edges: [candidate, original] }
    /// The values that a function returns.
    Return<'a> { values: [], rest: values }
}
