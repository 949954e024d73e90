//! Drives a compile through the host library, and prints the module's size after each step.
//!
//!     cargo run -- PASSEL_EXECUTABLE PIPELINE.toml FILE.c

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, slice};

use passel_host::error::Rendered;
use passel_host::pipeline::{Action, Overrides, PipelineFiles, Repeat, Step};
use passel_host::{Compiler, Error, Pipeline, Registry, Result};
use passel_sdk::ir::Module;
use passel_sdk::plugin::SourceRequest;
use passel_sdk::target::TargetOptions;

fn main() -> ExitCode {
    let result = match &env::args().collect::<Vec<_>>()[..] {
        [_, executable, pipeline, source] => compile(Path::new(executable), pipeline, source),
        _ => Err(Error::input("usage: step-by-step PASSEL_EXECUTABLE PIPELINE.toml FILE.c")),
    };
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or_else(|error| error.status(), |()| 0)
        .into()
}

fn compile(executable: &Path, pipeline: &str, source: &str) -> Result<()> {
    let files = PipelineFiles::load(pipeline, &[])?;
    let mut registry = Registry::default();
    files.add_plugins(&mut registry)?;
    registry.add_installation(executable)?;
    let target = registry.configure(&TargetOptions::default())?;
    let pipeline = Pipeline::resolve(&files, &Overrides::default(), &registry, target)?;
    let compiler = Compiler::new(registry, target, pipeline)?;

    let text = fs::read(source).map_err(Error::io("read", Path::new(source)))?;
    let request =
        SourceRequest { path: source.into(), text: text.into(), ..SourceRequest::default() };
    let translation = compiler.translate("c", &request)?;
    translation.diagnostics.iter().for_each(|diagnostic| eprintln!("{}", Rendered(diagnostic)));
    let mut module = translation.module.into_option().ok_or(Error::Reported)?;

    let mut assembly = Vec::new();
    run(&compiler, &compiler.pipeline.steps, &mut module, &mut assembly)?;
    println!("{} bytes of assembly", assembly.len());
    Ok(())
}

fn run(
    compiler: &Compiler,
    steps: &[Step],
    module: &mut Module,
    assembly: &mut Vec<u8>,
) -> Result<()> {
    for step in steps {
        if matches!(step.action, Action::Group(Repeat::ONCE)) && step.filters.is_empty() {
            run(compiler, &step.children, module, assembly)?;
        } else if compiler.run_steps(slice::from_ref(step), module, assembly)? && !step.emits() {
            // The module is ours between steps, to read or to change.
            let size: usize = module.functions.iter().map(|func| func.inst_count()).sum();
            println!("{size:6} instructions after {}", step.id);
        }
    }
    Ok(())
}
