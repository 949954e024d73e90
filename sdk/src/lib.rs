//! What a passel plugin compiles against.

#![warn(missing_docs)]
// `abi_stable`'s derive writes its impls inside a constant.
#![allow(non_local_definitions)]

pub mod abi;
pub mod analysis;
pub mod codegen;
pub mod ir;
pub mod mir;
pub mod plugin;
pub mod table;
pub mod target;
pub mod transform;

pub use {abi_stable, tracing};
