//! Facts about a function that passes share.
//!
//! [`Analyses`] caches those that take a walk of the whole function. The rest are cheap queries.

mod alias;
mod cache;
mod dominators;
mod frequency;
mod loops;

pub use alias::{
    Alias, AliasFacts, AliasQuery, Aliasing, MemoryRef, Root, decompose, default_alias, escapes,
    is_dereferenceable, root_of,
};
pub use cache::{Analyses, Providers};
pub use dominators::Dominators;
pub use frequency::Frequencies;
pub use loops::{Loop, Loops};
