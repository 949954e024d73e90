//! passel's host: loads plugins, resolves pipelines, runs their steps, and reports on them.
//!
//! It holds no pass, target or language. A compile takes four steps:
//!
//! 1. Fill a [`Registry`] with plugin libraries, and [configure](Registry::configure) a target.
//! 2. [Load](pipeline::PipelineFiles::load) a pipeline and [resolve](Pipeline::resolve) it.
//! 3. Make a [`Compiler`], and have it [translate](Compiler::translate) a source file.
//! 4. [Run](Compiler::run) the pipeline on the module, whole or a step at a time.

#![warn(missing_docs)]

pub mod error;
pub mod observe;
pub mod output;
pub mod pipeline;
pub mod registry;
pub mod run;
pub mod signals;
pub mod text;

pub use error::{Error, Result};
pub use pipeline::Pipeline;
pub use registry::Registry;
pub use run::Compiler;
