//! What the stages of the vectorizer share. `docs/vectorizer.md` tells how they fit together.
//!
//! - A [`Candidate`] is a guarded copy of a loop, which the stages rewrite.
//! - A [`Body`] is a candidate whose only branches are exits, with its streams and counts.
//! - A [`Graph`] is that body as vector operations, for any number of lanes.
//! - A [`Plan`] says how many lanes to use, and what scalar copies the vector loop needs.

#![warn(missing_docs)]

mod body;
pub mod bundle;
mod candidate;
mod carried;
mod cost;
mod dependence;
pub mod graph;
mod logic;
mod notes;
mod plan;
mod rejection;
mod stream;

pub use body::{Body, Exit};
pub use candidate::{Candidate, Prologue, for_each_candidate};
pub use carried::{Carried, Counter, Role};
pub use cost::{Costs, Operation};
pub use dependence::{Checks, Conditions};
pub use graph::Graph;
pub use logic::Logic;
pub use plan::{Ending, Plan, Shape};
pub use rejection::Rejection;
pub use stream::{Address, Stream, is_within_table, record_fields};
