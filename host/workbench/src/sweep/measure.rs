//! Builds, checks and times variants. A variant that fails is a result, not an error.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use object::{Object, ObjectSection, SectionKind};
use passel_host::{Error, Result, output};

use super::experiment::{Experiment, Program};
use super::journal::{Build, Entry, Journal, Outcome};
use super::variants::Variant;
use crate::process::{self, Ended};
use crate::support::{create_directory, digest, file_safe, head};

/// One program under one variant.
pub struct Measured {
    pub build: Build,
    pub samples: Vec<f64>,
}

/// A program, ready to be compiled.
struct Prepared<'a> {
    program: &'a Program,
    /// Changes whenever the program or the way that it is run does.
    key: String,
    /// Where it is built and run.
    directory: PathBuf,
}

pub struct Laboratory<'a> {
    experiment: &'a Experiment,
    programs: Vec<Prepared<'a>>,
    journal: Journal,
    progress: Progress,
}

impl<'a> Laboratory<'a> {
    pub fn new(experiment: &'a Experiment, results: &Path) -> Result<Self> {
        let journal = Journal::open(&results.join("journal.jsonl"))?;
        let mut lab =
            Self { experiment, programs: Vec::new(), journal, progress: Progress(Instant::now()) };
        for (position, program) in experiment.programs.iter().enumerate() {
            lab.progress.show("preparing", position, experiment.programs.len());
            let directory =
                results.join("work").join(format!("{}-{position}", file_safe(&program.name)));
            create_directory(&directory)?;
            let must_run = |command: &mut Command| {
                let ended = process::run(command.current_dir(&directory), experiment.timeout())?;
                let failure = || {
                    Error::input(format!(
                        "cannot prepare `{}`: {}",
                        program.name,
                        ended.complaint()
                    ))
                };
                if ended.succeeded() { Ok(ended.stdout) } else { Err(failure()) }
            };
            for words in program.prepare.iter().filter(|words| !words.is_empty()) {
                must_run(Command::new(&words[0]).args(&words[1..]))?;
            }
            let text = must_run(lab.compiler(program)?.args(["-E", "-P"]).args(&program.sources))?;
            let linked: Vec<_> =
                program.link.iter().map(|name| fs::read(directory.join(name)).ok()).collect();
            let key = digest((
                program,
                text,
                linked,
                &experiment.options,
                &experiment.runner,
                &experiment.metric,
            ));
            lab.programs.push(Prepared { program, key, directory });
        }
        Ok(lab)
    }

    /// For each of `variants`, its result on each program. The first variant is the baseline.
    pub fn measure(&mut self, variants: &[&Variant]) -> Result<Vec<Vec<Outcome<Measured>>>> {
        let mut builds: Vec<Vec<Outcome<Build>>> = Vec::new();
        for (row, variant) in variants.iter().enumerate() {
            let mut of_variant = Vec::new();
            for column in 0..self.programs.len() {
                self.progress.show(
                    "building",
                    row * self.programs.len() + column,
                    variants.len() * self.programs.len(),
                );
                let reference = builds
                    .first()
                    .map(|baseline| baseline[column].as_ref().expect("the baseline was checked"));
                let build = self.checked_build(column, variant, reference)?;
                if let (0, Err(reason)) = (row, &build) {
                    return Err(Error::input(format!(
                        "the baseline fails on `{}`: {reason}",
                        self.programs[column].program.name
                    )));
                }
                of_variant.push(build);
            }
            builds.push(of_variant);
        }

        // Times are only compared if they were taken together, so each program's batch has a key.
        let mut batches = Vec::new();
        for column in 0..self.programs.len() {
            let mut codes: Vec<&String> =
                builds.iter().flat_map(|row| &row[column]).map(|build| &build.code).collect();
            codes.sort();
            codes.dedup();
            batches.push(digest(&codes));
            self.time(column, &batches[column], codes)?;
        }
        self.progress.clear();
        let measured = |(build, batch): (Outcome<Build>, &String)| {
            let build = build?;
            let samples =
                self.journal.samples.get(&format!("{batch}-{}", build.code)).into_iter().flatten();
            Ok(Measured { samples: samples.cloned().collect::<Outcome<_>>()?, build })
        };
        Ok(builds
            .into_iter()
            .map(|row| row.into_iter().zip(&batches).map(measured).collect())
            .collect())
    }

    fn compiler(&self, program: &Program) -> Result<Command> {
        let mut command = process::passel()?;
        command.args(["cc", "--jobs=1"]).args(&self.experiment.options).args(&program.options);
        Ok(command)
    }

    fn checked_build(
        &mut self,
        column: usize,
        variant: &Variant,
        baseline: Option<&Build>,
    ) -> Result<Outcome<Build>> {
        let prepared = &self.programs[column];
        let key = format!("{}-{}", prepared.key, variant.key);
        let is_usable = |known: &Outcome<Build>| {
            known.as_ref().map_or(true, |build| prepared.directory.join(&build.code).exists())
        };
        if !self.journal.builds.get(&key).is_some_and(is_usable) {
            self.journal.add(Entry::Build(key.clone(), self.build(prepared, variant)?))?;
        }
        let Ok(build) = self.journal.builds[&key].clone() else {
            return Ok(self.journal.builds[&key].clone());
        };

        if !self.journal.checks.contains_key(&build.code) {
            let program = prepared.program;
            let ended = self.launch(
                prepared,
                &build.code,
                program.check.as_ref().unwrap_or(&program.arguments),
            )?;
            // What the program says of its own speed is bound to differ.
            let metric = self.experiment.metric.as_deref().filter(|_| program.check.is_none());
            let printed: Vec<_> = ended
                .stdout
                .lines()
                .filter(|line| metric.is_none_or(|prefix| number_after(prefix, line).is_none()))
                .collect();
            let output = match &program.expect {
                _ if !ended.succeeded() => Err(format!("the program fails: {}", ended.complaint())),
                Some(expected) if expected.lines().ne(printed.iter().copied()) => Err(format!(
                    "wrong output: {}",
                    head(&ended.stdout, 1).trim_end().replace('\n', " ")
                )),
                _ => Ok(digest(printed)),
            };
            self.journal.add(Entry::Check(build.code.clone(), output))?;
        }
        let output = &self.journal.checks[&build.code];
        Ok(match output {
            Err(reason) => Err(reason.clone()),
            Ok(_)
                if baseline
                    .is_some_and(|baseline| self.journal.checks[&baseline.code] != *output) =>
            {
                Err("wrong output: it differs from the baseline's".to_owned())
            }
            Ok(_) => Ok(build),
        })
    }

    fn build(
        &self,
        Prepared { program, key, directory }: &Prepared,
        variant: &Variant,
    ) -> Result<Outcome<Build>> {
        let run = |command: &mut Command| {
            process::run(command.current_dir(directory), self.experiment.timeout())
        };
        let names: Vec<_> =
            (0..program.sources.len()).map(|number| format!("source{number}.o")).collect();
        let (mut objects, mut compile_seconds) = (Vec::new(), 0.0);
        for (source, name) in program.sources.iter().zip(&names) {
            let ended = run(self
                .compiler(program)?
                .args(&variant.options)
                .arg("--pipeline")
                .arg(&variant.file)
                .args(["-c", source, "-o", name]))?;
            if !ended.succeeded() {
                return Ok(Err(format!("the compile fails: {}", ended.complaint())));
            }
            compile_seconds += ended.cpu_seconds;
            objects
                .push(fs::read(directory.join(name)).map_err(Error::io("read", Path::new(name)))?);
        }
        let code = digest((key, &objects));
        if !directory.join(&code).exists() {
            let ended =
                run(self.compiler(program)?.args(&names).args(&program.link).args(["-o", &code]))?;
            if !ended.succeeded() {
                return Ok(Err(format!("the link fails: {}", ended.complaint())));
            }
        }
        Ok(Ok(Build {
            code,
            compile_seconds,
            text_bytes: objects.iter().map(|object| text_bytes(object)).sum(),
        }))
    }

    /// Runs each distinct executable once in each round, in an order that changes.
    fn time(&mut self, column: usize, batch: &str, mut codes: Vec<&String>) -> Result<()> {
        let runs = self.experiment.runs;
        for round in 0..runs {
            self.progress.show("timing", column * runs + round, self.programs.len() * runs);
            fastrand::Rng::with_seed(self.experiment.seed + round as u64).shuffle(&mut codes);
            for code in &codes {
                let key = format!("{batch}-{code}");
                if self
                    .journal
                    .samples
                    .get(&key)
                    .is_some_and(|taken| taken.len() > round || taken.iter().any(Outcome::is_err))
                {
                    continue;
                }
                let prepared = &self.programs[column];
                let ended = self.launch(prepared, code, &prepared.program.arguments)?;
                let mut lines = ended.stdout.lines().chain(ended.stderr.lines());
                let sample = match &self.experiment.metric {
                    _ if !ended.succeeded() => {
                        Err(format!("the program fails: {}", ended.complaint()))
                    }
                    None => Ok(ended.cpu_seconds.max(1e-6)),
                    Some(prefix) => (lines.rfind(|line| number_after(prefix, line).is_some()))
                        .and_then(|line| number_after(prefix, line))
                        .ok_or_else(|| {
                            format!("the program prints no line of `{prefix}` and a number above 0")
                        }),
                };
                self.journal.add(Entry::Sample(key, sample))?;
            }
        }
        Ok(())
    }

    fn launch(&self, prepared: &Prepared, code: &str, arguments: &[String]) -> Result<Ended> {
        let executable = prepared.directory.join(code).display().to_string();
        let words: Vec<_> =
            self.experiment.runner.iter().chain([&executable]).chain(arguments).collect();
        process::run(
            Command::new(words[0]).args(&words[1..]).current_dir(&prepared.directory),
            self.experiment.timeout(),
        )
    }
}

fn number_after(prefix: &str, line: &str) -> Option<f64> {
    line.strip_prefix(prefix)?
        .trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
}

fn text_bytes(object: &[u8]) -> u64 {
    let Ok(file) = object::File::parse(object) else { return 0 };
    file.sections()
        .filter(|section| section.kind() == SectionKind::Text)
        .map(|section| section.size())
        .sum()
}

/// One line that is rewritten on a terminal, or a line now and then in a log.
struct Progress(Instant);

impl Progress {
    fn show(&mut self, stage: &str, done: usize, total: usize) {
        let line = format!("sweep: {stage} {} of {total}", done + 1);
        if io::stderr().is_terminal() {
            write!(io::stderr(), "\r\x1b[K{line}").ok();
        } else if done == 0 || self.0.elapsed() > Duration::from_secs(10) {
            self.0 = Instant::now();
            output::report(line);
        }
    }

    fn clear(&self) {
        if io::stderr().is_terminal() {
            write!(io::stderr(), "\r\x1b[K").ok();
        }
    }
}
