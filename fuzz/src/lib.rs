//! What the fuzzers share. Each feeds one reader, which may refuse its input but must not fail.

use passel_host::pipeline::{Overrides, PipelineFiles};
use passel_host::{Compiler, Error, Pipeline, Registry, Result};
use passel_sdk::target::TargetOptions;
use std::sync::LazyLock;

pub const BUILT_IN: &[(&str, &str)] =
    &[("O2", "schema = 1\nsteps = [{ group = 'all' }]\n[group.all]\nsteps = ['sroa', 'gvn']")];

pub static COMPILER: LazyLock<Compiler> = LazyLock::new(|| compiler().expect("the setup is valid"));

fn compiler() -> Result<Compiler> {
    let mut registry = Registry::default();
    [&passel_c::PLUGIN, &passel_scalar::PLUGIN, &passel_x86_64::PLUGIN]
        .into_iter()
        .for_each(|plugin| registry.add_linked(plugin));
    let target = registry
        .configure(&TargetOptions { triple: "x86_64".into(), ..TargetOptions::default() })?;
    let pipeline = Pipeline::resolve(
        &PipelineFiles::load("O2", BUILT_IN)?,
        &Overrides::default(),
        &registry,
        target,
    )?;
    let mut compiler = Compiler::new(registry, target, pipeline)?;
    compiler.verify_each = true;
    Ok(compiler)
}

/// Runs `read` with the stack that passel gives it, and panics if a plugin was at fault.
pub fn check(read: impl FnOnce() -> Result<()> + Send) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(passel_host::run::STACK_BYTES);
        if let Err(Error::Fault(fault)) = thread.spawn_scoped(scope, read).unwrap().join().unwrap()
        {
            panic!("{fault}");
        }
    });
}
