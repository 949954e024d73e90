//! Pipelines: which passes run, in what order, with what options.
//!
//! Files are parsed (`file`), their groups expanded (`outline`), their edits applied (`edit`),
//! their passes found (`bind`), and the order checked (`check`), all before anything runs.

mod bind;
mod check;
mod edit;
mod file;
mod outline;
mod select;
mod show;

use std::collections::HashSet;
use std::path::PathBuf;

use passel_sdk::abi::PassRef;
use passel_sdk::plugin::{OptionSpec, Scope};
use passel_sdk::target::Target;

use self::edit::Edit;
use self::file::Origin;
pub use self::file::{Builtins, Document, PipelineFiles, SCHEMA};
use self::outline::{Expander, assign_labels};
pub use self::select::{FunctionFilter, glob_matches};
use crate::error::suggestion;
use crate::{Error, Registry, Result};

/// A checked tree of steps, ready to run for one target.
pub struct Pipeline {
    /// The outermost steps, in order.
    pub steps: Vec<Step>,
    plugins: Vec<PathBuf>,
    identity_count: usize,
}

/// A pass or a group, at one place in a pipeline.
pub struct Step {
    /// What edits, dumps, traces and blame call it, such as `tidy#2/dce`.
    pub id: String,
    /// The pass's or group's name.
    pub name: String,
    /// What it does.
    pub action: Action,
    /// A group's steps, or those nested in a module pass.
    pub children: Vec<Step>,
    /// It runs only on the functions that all of these admit.
    pub filters: Vec<FunctionFilter>,
    /// Whether it is a function pass, or a group of nothing else.
    pub per_function: bool,
    origin: Origin,
}

/// What a step does.
pub enum Action {
    /// Runs a pass.
    Pass(PassStep),
    /// Runs its children.
    Group(Repeat),
}

/// A pass with the values of its options.
pub struct PassStep {
    /// The pass.
    pub pass: PassRef,
    /// All of its options.
    pub options: Vec<OptionSpec>,
    /// The name of the plugin that it comes from.
    pub library: String,
    /// Whether no assembly could be emitted without it.
    pub mandatory: bool,
    /// Equal for steps that run one pass with the same options.
    pub(crate) identity: usize,
}

/// How often a group runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeat {
    /// The most rounds.
    pub limit: u32,
    /// Whether it stops after a round that changes nothing.
    pub fixpoint: bool,
}

impl Repeat {
    /// A group that does not repeat.
    pub const ONCE: Self = Self { limit: 1, fixpoint: false };

    /// Calls `round`, which says whether it changed anything, and returns whether any round did.
    pub(crate) fn run(self, mut round: impl FnMut() -> Result<bool>) -> Result<bool> {
        let mut changed = false;
        for _ in 0..self.limit {
            if round()? {
                changed = true;
            } else if self.fixpoint {
                break;
            }
        }
        Ok(changed)
    }
}

/// Changes to a pipeline that the command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Steps to run instead of the pipeline's: passes, and groups as `@NAME`.
    pub passes: Option<Vec<String>>,
    /// Steps to remove.
    pub disable: Vec<String>,
    /// Options to set, each as `PASS.OPTION=VALUE`.
    pub set: Vec<String>,
    /// The `-f` flags in force, for `when = { flag = ... }`.
    pub flags: Vec<String>,
}

/// What is known of the IR that a pipeline starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    FreshIr,
    /// Text from any stage, taken to have whatever the passes require of it.
    Unknown,
}

impl Pipeline {
    /// Resolves `files` for `target`, with the passes in `registry`.
    pub fn resolve(
        files: &PipelineFiles,
        overrides: &Overrides,
        registry: &Registry,
        target: Target,
    ) -> Result<Self> {
        let mut expander = Expander::new(&files.layers, target.identity(), &overrides.flags);
        let mut outline = match &overrides.passes {
            Some(names) => {
                let origin = Origin::Flag("--passes".to_owned());
                names
                    .iter()
                    .map(|name| expander.by_name(name, origin.clone()))
                    .collect::<Result<_>>()?
            }
            None => {
                let root = &files.layers[0];
                expander.list(root, root.file.steps.as_ref().expect("the root has steps"))?
            }
        };
        assign_labels(&mut outline, HashSet::new())?;
        for layer in files.layers.iter().filter(|_| overrides.passes.is_none()) {
            for table in &layer.file.edit {
                if let Some(edit) = Edit::from_file(layer, table, &mut expander)? {
                    edit.apply(&mut outline)?;
                }
            }
        }
        for assignment in &overrides.set {
            Edit::set(assignment)?.apply(&mut outline)?;
        }
        for selector in &overrides.disable {
            Edit::disable(selector).apply(&mut outline)?;
        }

        let mut binder = bind::Binder::new(registry, registry.target(&target.identity().arch)?);
        let mut steps = binder.list(outline, "")?;
        let start = if overrides.passes.is_some() { Start::Unknown } else { Start::FreshIr };
        check::check_order(&steps, start)?;
        check::mark_mandatory(&mut steps, &mut Vec::new());
        let plugins = files.plugins().filter_map(|path| std::path::absolute(path).ok()).collect();
        Ok(Self { steps, plugins, identity_count: binder.identity_count() })
    }

    /// Every step, each before its children.
    pub fn walk(&self) -> impl Iterator<Item = &Step> {
        walk(&self.steps)
    }

    /// Whether the pipeline ends by writing assembly.
    pub fn emits(&self) -> bool {
        self.walk().any(Step::emits)
    }

    /// Drops the first pass for which `is_end` holds, and all that follow it.
    pub fn stop_before(&mut self, is_end: impl Fn(&PassStep) -> bool) {
        fn truncate(steps: &mut Vec<Step>, is_end: &dyn Fn(&PassStep) -> bool) -> bool {
            for position in 0..steps.len() {
                let step = &mut steps[position];
                let kept = match &step.action {
                    Action::Pass(bound) => is_end(bound).then_some(position),
                    Action::Group(_) => {
                        truncate(&mut step.children, is_end).then_some(position + 1)
                    }
                };
                if let Some(kept) = kept {
                    steps.truncate(kept);
                    return true;
                }
            }
            false
        }
        truncate(&mut self.steps, &is_end);
    }

    /// The ids of the passes that `selector`, the value of the option `flag`, picks. A group
    /// stands for the passes in it.
    pub fn select(&self, flag: &str, selector: &str) -> Result<Vec<String>> {
        let picked = self.walk().filter(|step| select::selects(selector, &step.id, &step.name));
        let ids: Vec<_> = picked
            .flat_map(|step| match step.action {
                Action::Pass(_) => vec![step.id.clone()],
                Action::Group(_) => walk(&step.children).map(|inner| inner.id.clone()).collect(),
            })
            .collect();
        if ids.is_empty() {
            let hint = suggestion(selector, self.walk().flat_map(|step| [&*step.id, &*step.name]));
            return Err(Error::input(format!("{flag}: no step is called `{selector}`{hint}")));
        }
        Ok(ids)
    }

    pub(crate) fn identity_count(&self) -> usize {
        self.identity_count
    }
}

impl PassStep {
    /// The options that do not have their default values.
    pub fn changed_options(&self) -> impl Iterator<Item = &OptionSpec> {
        let pairs = self.options.iter().zip(self.pass.options());
        pairs.filter(|(chosen, default)| chosen.value != default.value).map(|(chosen, _)| chosen)
    }
}

impl Step {
    /// The pass that it runs, unless it is a group.
    pub fn pass(&self) -> Option<&PassStep> {
        match &self.action {
            Action::Pass(bound) => Some(bound),
            Action::Group(_) => None,
        }
    }

    /// Whether it writes assembly.
    pub fn emits(&self) -> bool {
        self.pass().is_some_and(|bound| bound.pass.scope() == Scope::EMIT)
    }
}

fn walk(steps: &[Step]) -> impl Iterator<Item = &Step> {
    let mut pending: Vec<&Step> = steps.iter().rev().collect();
    std::iter::from_fn(move || {
        let step = pending.pop()?;
        pending.extend(step.children.iter().rev());
        Some(step)
    })
}
