//! Why a loop stays scalar. Each variant's text is the remark that the user reads.

use passel_sdk::ir::{Opcode, Type};
use passel_sdk::target::Cost;

/// Why a stage gives up on a loop.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Rejection {
    /// The options chose a machine without vector registers.
    #[error("the target has no vectors")]
    NoVectors,
    /// The loop has the note [`NO_VECTOR`](passel_sdk::ir::Note::NO_VECTOR).
    #[error("`#pragma GCC novector` forbids it")]
    Forbidden,
    /// Only innermost loops become candidates.
    #[error("it contains another loop")]
    NotInnermost,
    /// Holds the limit, which is an option of `vector-candidates`.
    #[error("it has more than {0} instructions")]
    TooLarge(u32),
    /// An opcode that has no vector form on any target, or a call without one on this.
    #[error("it contains `{0}`")]
    Contains(Opcode),
    /// Such accesses must happen one by one, in order.
    #[error("it has a volatile or atomic access")]
    Ordered,
    /// The function is `strict_float`, and extra lanes could raise exceptions.
    #[error("floating-point exceptions are observable in it")]
    StrictFloat,
    /// A type that cannot be a lane.
    #[error("it has a value of type `{0}`")]
    Type(Type),
    /// The header has no induction variable.
    #[error("nothing in it advances by a constant")]
    NoInduction,
    /// The cycle has two ways in, so it is no inner loop either.
    #[error("it has a cycle inside it")]
    Irreducible,
    /// `if-convert` has not run, or left a branch.
    #[error("its branches were not converted to masks")]
    NotFlat,
    /// The guard, the entry or the hand-over is not as `vector-candidates` left it.
    #[error("another pass has changed its form")]
    Disturbed,
    /// `exit-select` has not run, or its note has lapsed.
    #[error("no main exit was chosen for it")]
    NoMainExit,
    /// `vector-plan` has not run, or its note has lapsed.
    #[error("no plan was made for it")]
    NoPlan,
    /// It has neither a counted exit nor an early one.
    #[error("it never exits")]
    Endless,
    /// `early-break` has not sunk the store below the exits.
    #[error("a store comes before an early exit")]
    StoreBeforeExit,
    /// `early-break` has not marked the load as speculative.
    #[error("a load ahead of an early exit is not known to be safe")]
    UnsafeLoad,
    /// Reading ahead is safe only along consecutive addresses.
    #[error("an exit depends on a load that is conditional or not consecutive")]
    IrregularExitLoad,
    /// Of such values, only a rising counter can be tested for a whole group.
    #[error("an exit depends on a value carried from earlier iterations")]
    ExitOnCarried,
    /// No [`Role`](crate::Role) fits a header parameter.
    #[error("a value carried between iterations is not a reduction, a counter or a recurrence")]
    Carried,
    /// Each lane would keep a part of its own, and so round differently.
    #[error("a floating-point reduction would be reordered, which needs -ffast-math")]
    FloatReduction,
    /// Only an address or an exit may depend on a [`Counter`](crate::Counter).
    #[error("a conditional counter is used as a value")]
    CounterAsValue,
    /// An access is [`Irregular`](crate::Address::Irregular), or has a stride or a scale that
    /// vectors cannot follow.
    #[error("an address is neither consecutive, nor strided, nor an index into one array")]
    Address,
    /// Storing whole vectors would write bytes that the loop does not.
    #[error("its stores leave gaps between them")]
    StoreGaps,
    /// The loads of a group could not all go before its stores.
    #[error("a store may feed a later iteration")]
    Dependence,
    /// Holds how many, which is more than `vector-plan` allows.
    #[error("it would need {0} overlap checks")]
    TooManyChecks(usize),
    /// The opcode and the lane type for which the target gives no cost.
    #[error("the target has no vector `{0}` of `{1}`")]
    Unsupported(Opcode, Type),
    /// Only scalable vectors were asked for.
    #[error("it moves values between lanes, which needs vectors of a known length")]
    NeedsFixedLength,
    /// It needs a speculative load, and the plan must stay in bounds.
    #[error("it would read past the end of an array, which -fno-overread forbids")]
    Overread,
    /// A judgement of code size, made by `vector-candidates`.
    #[error("it is too small a part of its function to be worth the code; -O3 takes it")]
    Minor,
    /// Holds its constant count.
    #[error("it runs only {0} times")]
    FewTrips(u64),
    /// The vector loop would not be enough faster.
    #[error("{lanes} iterations would take {vector}, and take {scalar} as they are")]
    Unprofitable {
        /// The iterations in a group.
        lanes: u32,
        /// What a group would cost.
        vector: Cost,
        /// What that many iterations cost in the original.
        scalar: Cost,
    },
}
