//! A configured target, as front ends, passes and the driver see it.
//!
//! Nothing outside a target plugin tests for an architecture. It asks a [`Target`] instead: how C
//! types are laid out, what an operation costs, which addresses are free, which tools assemble.

mod c_abi;
mod cost;
mod options;

pub use c_abi::{
    AsmConstraint, Builtin, CAbi, ConstraintKind, IntegerRank, Layout, Macro, VaList, VaListField,
    VaListKind,
};
pub use cost::{AddressMode, Cost, ScalarFacts, VectorFacts};
pub use options::{Relocation, StackProtector, TargetOptions, TlsModel};

use abi_stable::StableAbi;
use abi_stable::std_types::{ROption, RString, RVec};

use crate::ir::{Function, Inst, Opcode, Template, Type, View};
use crate::mir::InstructionSet;

/// What a target plugin fills in. `leak_into_prefix` turns it into the [`Target`] that everyone reads.
///
/// The table only ever grows at its end, so plugins built against an older one keep loading.
/// A field added after `address_hook` reads as `None` in an older target, and its caller needs a default.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = Target)))]
pub struct TargetDescription {
    /// The names that select this configuration.
    pub identity: &'static Identity,
    /// The options it was configured from.
    pub options: &'static TargetOptions,
    /// Sizes, alignments, macros and builtins for C.
    pub c: &'static CAbi,
    /// The programs that assemble, link and run its code.
    pub tools: &'static Tools,
    /// Its integer registers, and the costs of branches and copies.
    pub scalars: &'static ScalarFacts,
    /// Its vector registers. A machine with none has a `min_bits` of 0.
    pub vectors: &'static VectorFacts,
    /// The opcodes and registers of its machine IR.
    pub instruction_set: &'static InstructionSet,
    /// The target plugin's own record of the chosen features and CPU. Others treat it as opaque.
    pub private: [u64; 4],
    /// Call [`Target::cost`].
    pub cost_hook: extern "C" fn(Target, Opcode, Type, Type) -> ROption<Cost>,
    /// Call [`Target::selects`].
    pub selects_hook: extern "C" fn(Target, Template, Type, Type) -> bool,
    /// Call [`Target::is_legal_address`].
    #[sabi(last_prefix_field)]
    pub address_hook: extern "C" fn(Target, AddressMode, Type) -> bool,
}

impl Target {
    /// The reciprocal throughput of one operation, or `None` if the target has no reasonable code
    /// for it. Legalization still compiles such an operation, by expanding it or lane by lane.
    ///
    /// Vector types must fit one register ([`VectorFacts::max_bits`]); they may be narrower. A wider
    /// operation costs as much as its parts. A mask is given as `<N x i1>` or with a lane width.
    ///
    /// | Operation | `ty` | `second` |
    /// |---|---|---|
    /// | conversions, extends, truncates, bit casts | the result | the source |
    /// | comparisons | the operands | the same |
    /// | loads and stores of any kind, select, compress, expand | the data | the same |
    /// | shifts | the data | the amount: a scalar if it is the same in all lanes |
    /// | gather, scatter | the data | the indices |
    /// | reductions, lane extraction, mask queries | the vector or mask | the same |
    /// | shuffle, concat, extract_part, dot_pairs, sum_abs_diff | the result | the source |
    /// | atomic_rmw | the data | the same, or `void` if the old value is unused |
    /// | anything else | the result | the same |
    pub fn cost(self, opcode: Opcode, ty: Type, second: Type) -> Option<Cost> {
        self.cost_hook()(self, opcode, ty, second).into_option()
    }

    /// Whether instruction selection takes the operation as it is. Legalization expands all others,
    /// whatever their cost. The types are those of [`Target::cost`], and fit registers.
    pub fn selects(self, template: Template, ty: Type, second: Type) -> bool {
        self.selects_hook()(self, template, ty, second)
    }

    /// The two types with which to ask about `inst`. Both are `void` if it has no type that matters.
    pub fn query_types(func: &Function, inst: Inst) -> (Type, Type) {
        use Opcode as O;
        let operand = |position: usize| func.ty(func.operands(inst)[position]);
        let result = func.results(inst).next().map_or(Type::VOID, |result| func.ty(result));
        match func.opcode(inst) {
            O::CALL | O::ASM | O::CUSTOM => (Type::VOID, Type::VOID),
            O::STORE | O::MASKED_STORE | O::COMPRESS_STORE => (operand(1), operand(1)),
            O::ICMP | O::FCMP | O::REDUCE | O::EXTRACT_LANE => (operand(0), operand(0)),
            O::MASK_ANY | O::MASK_ALL | O::MASK_COUNT | O::MASK_FIRST | O::MASK_BITS => {
                (operand(0), operand(0))
            }
            O::SHUFFLE | O::CONCAT | O::EXTRACT_PART | O::DOT_PAIRS | O::SUM_ABS_DIFF => {
                (result, operand(0))
            }
            O::GATHER => (result, operand(1)),
            O::SCATTER => (operand(2), operand(1)),
            O::ATOMIC_RMW if func.use_count(func.result(inst)) == 0 => (result, Type::VOID),
            O::SHL | O::LSHR | O::ASHR => {
                let amount = func.operands(inst)[1];
                let is_uniform = func.const_bits(amount).is_some()
                    || matches!(func.view_of(amount), View::Splat(_));
                (result, if is_uniform { result.lane() } else { result })
            }
            opcode if opcode.is_cast() => (result, operand(0)),
            _ => (result, result),
        }
    }

    /// Whether a load or store of `accessed` can compute this address for free.
    pub fn is_legal_address(self, mode: AddressMode, accessed: Type) -> bool {
        self.address_hook()(self, mode, accessed)
    }

    /// The IR type of a pointer: 32 or 64 bits wide.
    pub fn pointer_type(self) -> Type {
        if self.pointer_bytes() == 4 { Type::PTR32 } else { Type::PTR }
    }

    /// 4 or 8.
    pub fn pointer_bytes(self) -> u32 {
        self.c().pointer.size
    }
}

/// The names of a configuration.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct Identity {
    /// What `-dumpmachine` prints, such as `x86_64-linux-gnu`.
    pub triple: RString,
    /// What a pipeline's `when = { arch = ... }` matches, such as `x86_64`.
    pub arch: RString,
    /// The CPU whose costs are used.
    pub cpu: RString,
    /// The enabled instruction set extensions, by their `-m` names.
    pub features: RVec<RString>,
}

/// Commands, each a program followed by its first arguments.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct Tools {
    /// Takes `-o OBJECT`, and reads assembly from a named file or standard input.
    pub assembler: RVec<RString>,
    /// A GCC-style driver, which knows the start files and libraries.
    pub linker: RVec<RString>,
    /// Runs a linked program. Empty when this machine runs it directly.
    pub emulator: RVec<RString>,
    /// The Debian packages to suggest when one of these programs is missing.
    pub packages: RVec<RString>,
}

impl Tools {
    /// What follows `prefix` in the assembler's argument that has it, as for `-march=`.
    pub fn assembler_option(&self, prefix: &str) -> Option<&str> {
        self.assembler.iter().find_map(|argument| argument.strip_prefix(prefix))
    }
}
