//! Runs the user's command under a plan, and reads what its compiles logged.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use passel_host::{Error, Result, output};

use super::VARIABLE;
use super::probe::{CAPTURE, Capture, Entry, LOGS, PLAN, Plan, Run};
use crate::process::{self, Ended};
use crate::scratch::ScratchDirectory;
use crate::support::{create_directory, read_json, to_json};

/// What one compile did.
#[derive(Default)]
pub struct Log {
    pub source: String,
    /// Each run, and whether it changed anything.
    pub runs: Vec<(Run, bool)>,
    /// The run during which the compiler failed, if it did.
    pub fault: Option<usize>,
}

pub struct Trial {
    pub ended: Ended,
    /// By the unit's key.
    pub logs: BTreeMap<String, Log>,
}

pub struct Bench<'a> {
    command: &'a [String],
    directory: ScratchDirectory,
    limit: Duration,
}

impl<'a> Bench<'a> {
    pub fn new(command: &'a [String], limit: Duration) -> Result<Self> {
        Ok(Self { command, directory: ScratchDirectory::new()?, limit })
    }

    /// Runs the command, and says how it went after `purpose`.
    pub fn run(&mut self, purpose: &str, plan: &Plan) -> Result<Trial> {
        let logs = self.directory.path().join(LOGS);
        fs::remove_dir_all(&logs).ok();
        create_directory(&logs)?;
        output::write(&self.directory.path().join(PLAN), to_json(plan))?;

        // One word is a line for the shell, as in `passel blame 'make -B && ./test'`.
        let mut command =
            Command::new(if self.command.len() == 1 { "sh" } else { &self.command[0] });
        match self.command {
            [line] => command.args(["-c", line]),
            words => command.args(&words[1..]),
        };
        let started = Instant::now();
        let ended = process::run(command.env(VARIABLE, self.directory.path()), self.limit)?;
        output::report(format!(
            "blame: {purpose}: {}",
            if ended.succeeded() { "passes" } else { "fails" }
        ));
        if ended.succeeded() {
            // Now that the time of a good run is known, a miscompiled program need not hang for long.
            self.limit = self.limit.min(10 * started.elapsed() + 2 * plan.pass_timeout);
        }

        let mut found = BTreeMap::new();
        for entry in fs::read_dir(&logs).map_err(Error::io("read", &logs))?.flatten() {
            let text =
                fs::read_to_string(entry.path()).map_err(Error::io("read", &entry.path()))?;
            let (key, log) = parse_log(&text, ended.status.is_some());
            if log.fault.is_some() || !found.contains_key(&key) {
                found.insert(key, log);
            }
        }
        Ok(Trial { ended, logs: found })
    }

    /// Runs the command once more, to save the IR around run `number` of `unit`.
    pub fn capture(&mut self, plan: &Plan, unit: &str, number: usize) -> Result<Capture> {
        self.run(
            "saving the IR",
            &Plan { capture: Some((unit.to_owned(), number)), ..plan.clone() },
        )?;
        read_json(&self.directory.path().join(CAPTURE)).map_err(|_| super::not_repeatable())
    }
}

/// A log that just stops is of a crash, unless the whole command was killed for taking too long.
fn parse_log(text: &str, ran_to_end: bool) -> (String, Log) {
    let (mut key, mut log, mut open) = (String::new(), Log::default(), Vec::new());
    let mut faulty = ran_to_end;
    for entry in text.lines().map_while(|line| serde_json::from_str(line).ok()) {
        match entry {
            Entry::Unit { key: its_key, source } => (key, log.source) = (its_key, source),
            Entry::Begin(run) => {
                open.push(log.runs.len());
                log.runs.push((run, false));
            }
            Entry::End(changed) => {
                open.pop().into_iter().for_each(|number| log.runs[number].1 = changed)
            }
            Entry::Finish(fault) => faulty = fault.is_some(),
        }
    }
    log.fault = open.pop().filter(|_| faulty);
    (key, log)
}
