//! Blame's agent inside each compile. It numbers the runs of passes and logs them, leaves out the
//! optional ones past a limit, and saves the IR around one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, process};

use passel_driver::{Invocation, Tool, Unit};
use passel_host::pipeline::Step;
use passel_host::run::{Finished, Jobs, Observer, Subject, Watchdog};
use passel_host::{Compiler, Error, Result, text};
use passel_sdk::ir::Module;
use passel_sdk::ir::text::print_module;
use serde::{Deserialize, Serialize};

use super::VARIABLE;
use crate::support::{digest, lock, read_json, to_json};

pub const PLAN: &str = "plan.json";
pub const LOGS: &str = "logs";
pub const CAPTURE: &str = "capture.json";

/// What the compiles of one trial are to do.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Plan {
    /// By unit, the number of the first run that is left out if it is optional. A unit that is
    /// not listed has no limit.
    pub limits: BTreeMap<String, usize>,
    /// The unit and run whose IR is wanted.
    pub capture: Option<(String, usize)>,
    pub pass_timeout: Duration,
}

/// A line of a unit's log, written at once so that it outlives a crash.
#[derive(Deserialize, Serialize)]
pub enum Entry {
    Unit {
        key: String,
        source: String,
    },
    Begin(Run),
    /// The innermost run has ended, and whether it changed anything.
    End(bool),
    /// The compile has ended, with this fault if any.
    Finish(Option<String>),
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Run {
    pub step: String,
    pub function: Option<String>,
    pub optional: bool,
}

/// One run, with what it takes to repeat it.
#[derive(Deserialize, Serialize)]
pub struct Capture {
    /// The options of `passel opt` that run the step.
    pub options: Vec<String>,
    pub pointer_bits: u32,
    pub before: String,
    pub after: Option<String>,
}

pub struct Probe {
    directory: PathBuf,
    plan: Plan,
    /// The options that select the same target and plugins.
    setting: Vec<String>,
    pointer_bits: u32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    source: String,
    key: String,
    log: Option<File>,
    count: usize,
    /// For each run in progress, its capture if it is the one wanted.
    open: Vec<Option<Capture>>,
}

impl Probe {
    pub fn from_environment(
        invocation: &Invocation,
        compiler: &mut Compiler,
    ) -> Result<Option<Self>> {
        let Some(directory) = env::var_os(VARIABLE).map(PathBuf::from) else { return Ok(None) };
        let plan: Plan = read_json(&directory.join(PLAN))?;
        // With one thread, the runs come in one order.
        compiler.jobs = Jobs::Fixed(1);
        compiler.verify_each = true;
        if invocation.options.pass_timeout.is_none() {
            compiler.observers.push(Watchdog::start(plan.pass_timeout));
        }
        let target = &invocation.target;
        let named = [
            ("--target", &target.triple),
            ("-march", &target.march),
            ("-mcpu", &target.mcpu),
            ("-mtune", &target.mtune),
            ("-mabi", &target.mabi),
        ];
        let mut setting: Vec<_> = named
            .iter()
            .filter(|pair| !pair.1.is_empty())
            .map(|(flag, value)| format!("{flag}={value}"))
            .collect();
        setting.extend(target.flags.iter().map(|flag| format!("-m{flag}")));
        let shapes_code =
            |flag: &&str| flag.starts_with("-f") || flag.starts_with("-g") || *flag == "-Os";
        setting.extend(invocation.source.flags.iter().filter(shapes_code).map(str::to_owned));
        setting.extend(
            compiler.registry.user_files().rev().map(|path| format!("--plugin={}", path.display())),
        );
        let pointer_bits = compiler.target.pointer_type().bits();
        Ok(Some(Self { directory, plan, setting, pointer_bits, state: Mutex::default() }))
    }

    fn capture(&self, step: &Step, subject: Subject) -> Capture {
        let changed = step.pass().into_iter().flat_map(|bound| bound.changed_options());
        let options =
            changed.map(|option| format!("--set={}.{}={}", step.name, option.name, option.value));
        let options = [format!("--passes={}", step.name)]
            .into_iter()
            .chain(options)
            .chain(self.setting.clone());
        Capture {
            options: options.collect(),
            pointer_bits: self.pointer_bits,
            before: print(subject),
            after: None,
        }
    }

    fn save(&self, capture: &Capture) {
        fs::write(self.directory.join(CAPTURE), to_json(capture))
            .expect("blame's directory can be written");
    }
}

fn print(subject: Subject) -> String {
    match subject {
        Subject::Function(declarations, func) => text::print_alone(declarations, func),
        Subject::Module(module) => print_module(module).to_string(),
    }
}

impl State {
    fn log(&mut self, entry: &Entry) {
        if let Some(log) = &mut self.log {
            log.write_all(&[&to_json(entry)[..], b"\n"].concat())
                .expect("blame's directory can be written");
        }
    }
}

impl Observer for Probe {
    /// A unit is known by its file's name and its functions, since builds often use new directories.
    fn start(&self, module: &Module) {
        let state = &mut *lock(&self.state);
        let shape: Vec<_> = module
            .functions
            .iter()
            .map(|func| (&module.declarations[func.symbol].name, func.inst_count()))
            .collect();
        state.key = digest((Path::new(&state.source).file_name(), shape));
        let path = self.directory.join(LOGS).join(format!("{}-{}", state.key, process::id()));
        state.log = Some(File::create(path).expect("blame's directory can be written"));
        state.log(&Entry::Unit { key: state.key.clone(), source: state.source.clone() });
    }

    fn permits(&self, _: &Step, _: Subject) -> bool {
        let state = lock(&self.state);
        self.plan.limits.get(&state.key).is_none_or(|&limit| state.count < limit)
    }

    fn before(&self, step: &Step, subject: Subject) {
        let state = &mut *lock(&self.state);
        let wanted = self
            .plan
            .capture
            .as_ref()
            .is_some_and(|(key, run)| *key == state.key && *run == state.count);
        state.open.push(
            wanted.then(|| self.capture(step, subject)).inspect(|capture| self.save(capture)),
        );
        state.count += 1;
        state.log(&Entry::Begin(Run {
            step: step.id.clone(),
            function: subject.function_name().map(str::to_owned),
            optional: step.pass().is_some_and(|bound| !bound.mandatory),
        }));
    }

    fn after(&self, run: &Finished) -> Result<()> {
        let state = &mut *lock(&self.state);
        if let Some(capture) = state.open.pop().flatten() {
            self.save(&Capture { after: Some(print(run.result)), ..capture });
        }
        state.log(&Entry::End(run.changed));
        Ok(())
    }
}

impl Tool for Probe {
    fn begin_unit(&self, source: &str, _: &str) {
        *lock(&self.state) = State { source: source.to_owned(), ..State::default() };
    }

    fn end_unit(&self, unit: &Unit) -> Result<()> {
        let fault = unit.error.as_ref().filter(|error| matches!(error, Error::Fault(_)));
        lock(&self.state).log(&Entry::Finish(fault.map(ToString::to_string)));
        Ok(())
    }
}
