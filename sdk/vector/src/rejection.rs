//! Why a loop stays scalar. Each variant's text is the remark that the user reads.

use passel_sdk::ir::{Opcode, Type};
use passel_sdk::target::Cost;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Rejection {
    #[error("the target has no vectors")]
    NoVectors,
    #[error("`#pragma GCC novector` forbids it")]
    Forbidden,
    #[error("it contains another loop")]
    NotInnermost,
    #[error("it has more than {0} instructions")]
    TooLarge(u32),
    #[error("it contains `{0}`")]
    Contains(Opcode),
    #[error("it has a volatile or atomic access")]
    Ordered,
    #[error("floating-point exceptions are observable in it")]
    StrictFloat,
    #[error("it has a value of type `{0}`")]
    Type(Type),
    #[error("nothing in it advances by a constant")]
    NoInduction,
    #[error("it has a cycle inside it")]
    Irreducible,
    #[error("its branches were not converted to masks")]
    NotFlat,
    #[error("another pass has changed its form")]
    Disturbed,
    #[error("no main exit was chosen for it")]
    NoMainExit,
    #[error("no plan was made for it")]
    NoPlan,
    #[error("it never exits")]
    Endless,
    #[error("a store comes before an early exit")]
    StoreBeforeExit,
    #[error("a load ahead of an early exit is not known to be safe")]
    UnsafeLoad,
    #[error("an exit depends on a load that is conditional or not consecutive")]
    IrregularExitLoad,
    #[error("an exit depends on a value carried from earlier iterations")]
    ExitOnCarried,
    #[error("a value carried between iterations is not a reduction, a counter or a recurrence")]
    Carried,
    #[error("a floating-point reduction would be reordered, which needs -ffast-math")]
    FloatReduction,
    #[error("a conditional counter is used as a value")]
    CounterAsValue,
    #[error("an address is neither consecutive, nor strided, nor an index into one array")]
    Address,
    #[error("its stores leave gaps between them")]
    StoreGaps,
    #[error("a store may feed a later iteration")]
    Dependence,
    #[error("it would need {0} overlap checks")]
    TooManyChecks(usize),
    #[error("the target has no vector `{0}` of `{1}`")]
    Unsupported(Opcode, Type),
    #[error("it moves values between lanes, which needs vectors of a known length")]
    NeedsFixedLength,
    #[error("it would read past the end of an array, which -fno-overread forbids")]
    Overread,
    #[error("it is too small a part of its function to be worth the code; -O3 takes it")]
    Minor,
    #[error("it runs only {0} times")]
    FewTrips(u64),
    #[error("{lanes} iterations would take {vector}, and take {scalar} as they are")]
    Unprofitable { lanes: u32, vector: Cost, scalar: Cost },
}
