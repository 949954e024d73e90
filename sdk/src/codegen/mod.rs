//! What all targets share. A target plugin fills in the traits here, and keeps only what is
//! particular to its machine. `docs/writing-a-target.md` shows how the parts fit.

pub mod abi;
pub mod data;
pub mod emit;
pub mod frame;
pub mod inline_asm;
pub mod select;
pub mod symbols;
