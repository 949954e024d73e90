//! The researcher's tools: `new`, `watch`, `report`, `blame`, `sweep`, `--record` and
//! `--check-each`. They use only the public interfaces of the host and the driver.

mod blame;
mod check;
mod new;
mod process;
mod record;
mod report;
mod scratch;
mod support;
mod sweep;
mod watch;

use std::sync::Arc;

use passel_driver::{Installation, Invocation, Tool};
use passel_host::{Compiler, Result};

/// Embedded files: each one's relative path and text.
pub type Files = &'static [(&'static str, &'static str)];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a plugin project that builds and loads as it is
    New(new::Arguments),
    /// Rebuild and compile again whenever a plugin, pipeline or source changes
    Watch(watch::Arguments),
    /// Show a recording, or compare two
    Report(report::Arguments),
    /// Find the step and function that make a command fail
    Blame(blame::Arguments),
    /// Measure variants of a pipeline on a set of programs
    Sweep(sweep::Arguments),
}

impl Command {
    /// Runs the command, and returns its exit status.
    pub fn run(&self, installation: &Installation, sdk: Files) -> Result<u8> {
        match self {
            Self::New(arguments) => new::run(arguments, sdk),
            Self::Watch(arguments) => watch::run(arguments, installation),
            Self::Report(arguments) => report::run(arguments),
            Self::Blame(arguments) => blame::run(arguments),
            Self::Sweep(arguments) => sweep::run(arguments, installation),
        }
        .map(|()| 0)
    }
}

/// The tools that a compile's options and environment ask for.
pub fn tools(invocation: &Invocation, compiler: &mut Compiler) -> Result<Vec<Arc<dyn Tool>>> {
    let mut tools: Vec<Arc<dyn Tool>> = Vec::new();
    if let Some(directory) = &invocation.options.record {
        tools.push(Arc::new(record::Recorder::new(directory, compiler)?));
    }
    if invocation.options.check_each {
        // The interpreter takes valid IR for granted.
        compiler.verify_each = true;
        tools.push(Arc::new(check::Checker::default()));
    }
    // Last, so that a run counts as finished only once the others have accepted it.
    if let Some(probe) = blame::Probe::from_environment(invocation, compiler)? {
        tools.push(Arc::new(probe));
    }
    Ok(tools)
}
