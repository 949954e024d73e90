//! The pass manager.

mod call;
mod function;
mod function_target;
mod jobs;
mod module;
mod observer;
mod watchdog;

use std::sync::{Arc, Mutex};

use passel_sdk::abi::Failure;
use passel_sdk::analysis::Providers;
use passel_sdk::ir::{self, Module};
use passel_sdk::plugin::{SourceRequest, Translation};
use passel_sdk::target::{Target, TargetOptions};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::call::host_table;
pub use self::jobs::{Jobs, STACK_BYTES, join_jobserver};
pub use self::module::Sink;
pub use self::observer::{Finished, Observer, Subject};
pub use self::watchdog::Watchdog;
use crate::error::Fault;
use crate::signals::Activity;
use crate::{Error, Pipeline, Registry, Result};

/// Everything needed to compile modules for one target with one pipeline.
///
/// Plugins may recurse deeply, so use it on a thread with a stack of [`STACK_BYTES`].
pub struct Compiler {
    /// The plugins.
    pub registry: Registry,
    /// The target.
    pub target: Target,
    /// The steps.
    pub pipeline: Pipeline,
    /// How many threads to use.
    pub jobs: Jobs,
    /// Whether to verify the IR after each step that changes it.
    pub verify_each: bool,
    /// Whether to print each changed function, and go on with what that text parses to.
    pub reparse_each: bool,
    /// The ids of the steps whose remarks are wanted, as `tracing` events.
    pub remarks: FxHashSet<String>,
    /// The ids of the steps that run even on a function in which they last found no work.
    pub never_skip: FxHashSet<String>,
    /// Tools that watch each pass.
    pub observers: Vec<Arc<dyn Observer>>,
    providers: Providers,
    /// By the text of their `target` attribute.
    function_targets: Mutex<FxHashMap<String, Target>>,
}

impl Compiler {
    /// A compiler with no checks or observers, which uses any analyses that plugins replace.
    pub fn new(registry: Registry, target: Target, pipeline: Pipeline) -> Result<Self> {
        let mut providers = Providers::default();
        for library in
            registry.libraries().rev().filter(|library| !library.index.analyses.is_empty())
        {
            let table = library.table()?;
            // SAFETY: the handle is the table's own.
            let outcome = unsafe { table.replace_analyses()(table.handle(), &mut providers) };
            outcome.into_result().map_err(blame("plugin", &library.index.name))?;
        }
        Ok(Self {
            registry,
            target,
            pipeline,
            jobs: Jobs::default(),
            verify_each: false,
            reparse_each: false,
            remarks: FxHashSet::default(),
            never_skip: FxHashSet::default(),
            observers: Vec::new(),
            providers,
            function_targets: Mutex::default(),
        })
    }

    /// Has the front end for `language` read a source file.
    pub fn translate(&self, language: &str, request: &SourceRequest) -> Result<Translation> {
        let frontend = self.registry.frontend(language)?;
        let _span =
            tracing::info_span!("front-end", language, file = request.path.as_str()).entered();
        let outcome = Activity { kind: "front end", name: language, function: "" }.during(|| {
            // SAFETY: the handle is the entry's own.
            unsafe { frontend.translate()(frontend.handle(), request, self.target) }
        });
        let mut translation = outcome.into_result().map_err(blame("front end", language))?;
        if let Some(module) = translation.module.as_mut().into_option() {
            let invalid = |detail| Fault {
                culprit: format!("front end `{language}`"),
                function: None,
                deed: "made invalid IR",
                detail,
            };
            if self.verify_each {
                ir::verify_module(module).map_err(|problem| invalid(problem.to_string()))?;
            }
            for func in &mut module.functions {
                self.check(&module.declarations, func).map_err(invalid)?;
            }
        }
        Ok(translation)
    }

    /// Runs the whole pipeline. If it ends in an emitter, the assembly goes to `out`.
    pub fn run(&self, module: &mut Module, out: &mut Sink) -> Result<()> {
        module.functions.iter_mut().for_each(ir::Function::compact);
        self.observers.iter().for_each(|observer| observer.start(module));
        let result = self.run_steps(&self.pipeline.steps, module, out);
        self.observers.iter().for_each(|observer| observer.finish());
        result.map(drop)
    }
}

impl Registry {
    /// Configures the target for `options.triple`, or for this machine if that is empty.
    pub fn configure(&self, options: &TargetOptions) -> Result<Target> {
        let mut options = options.clone();
        if options.triple.is_empty() {
            options.triple = format!("{}-linux-gnu", std::env::consts::ARCH).into();
        }
        let (entry, _) = self.target(options.triple.split('-').next().unwrap_or_default())?;
        let name = entry.name().as_str();
        let outcome = Activity { kind: "target", name, function: "" }.during(|| {
            // SAFETY: the handle is the entry's own.
            unsafe { entry.configure()(entry.handle(), &options) }
        });
        outcome.into_result().map_err(blame("target", name))
    }
}

fn blame<'a>(kind: &'a str, name: &'a str) -> impl FnOnce(Failure) -> Error + 'a {
    move |Failure { panicked, message, .. }| match panicked {
        true => {
            let culprit = format!("{kind} `{name}`");
            Fault { culprit, function: None, deed: "panicked", detail: message.into() }.into()
        }
        false => Error::input(message),
    }
}
