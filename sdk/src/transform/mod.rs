//! Edits that several passes need.

mod duplicate;
mod loop_form;
mod ssa;

pub use duplicate::{can_duplicate, duplicate_block};
pub use loop_form::{canonicalize_loops, close_loop, is_closed};
pub use ssa::{SsaBuilder, only_value};
