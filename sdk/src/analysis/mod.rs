//! Facts about a function that passes share.
//!
//! [`Analyses`] caches those that take a walk of the whole function. The rest are cheap queries.

mod alias;
mod cache;
mod conditions;
mod dominators;
pub(crate) mod flow;
mod frequency;
mod induction;
mod known_bits;
mod linear;
mod loops;

pub use alias::{
    Alias, AliasFacts, AliasQuery, Aliasing, MemoryRef, Root, decompose, default_alias, escapes,
    is_dereferenceable, root_of,
};
pub use cache::{Analyses, Providers};
pub use conditions::{Comparison, Range, decided_at, decided_by, settled_by};
pub use dominators::Dominators;
pub use frequency::Frequencies;
pub use induction::{Affine, ExitCount, Induction, Inductions};
pub use known_bits::{KnownBits, low_bits, sign_bits};
pub use linear::{Extension, Linear, Term};
pub use loops::{Loop, Loops};
