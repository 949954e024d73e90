//! `passel watch`: rebuilds plugins and compiles again whenever something they depend on changes.
//!
//! Each compile is a new process: a library cannot be loaded twice, and a crash must not end this.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use passel_driver::{Installation, Invocation};
use passel_host::observe::Row;
use passel_host::output::Scratch;
use passel_host::pipeline::PipelineFiles;
use passel_host::{Error, Result, output};

use crate::scratch::ScratchDirectory;
use crate::support::diff;
use crate::{process, record, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// Also rebuild this Cargo project when it changes. The project of a plugin that lies in its
    /// `target` directory is found without this
    #[arg(long, value_name = "DIR")]
    project: Vec<PathBuf>,
    /// A source file, and options as for `cc`. The output is assembly unless --emit says otherwise
    #[arg(required = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

/// Looking at a few dozen files this often costs next to nothing, and works on any file system.
const POLL: Duration = Duration::from_millis(30);
const LINES_SHOWN: usize = 60;

/// When each of some files last changed, and its length.
type Stamps = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

/// A Cargo project, and whether it is built with `--release`.
type Project = (PathBuf, bool);

/// The result of a compile that succeeded.
struct Compiled {
    text: String,
    remarks: String,
    times: Vec<Row>,
}

pub fn run(arguments: &Arguments, installation: &Installation) -> Result<()> {
    let invocation = Invocation::parse_strictly(&arguments.arguments)?;
    if invocation.files().count() != 1 {
        return Err(Error::input("`passel watch` takes one source file"));
    }
    let mut built: BTreeMap<Project, Stamps> = BTreeMap::new();
    let (mut compiled_from, mut headers, mut last) = (Stamps::new(), Vec::new(), None);
    let (mut inputs, mut projects) = (Vec::new(), BTreeSet::new());
    let mut broken = BTreeSet::new();
    loop {
        if stamps(&inputs) != compiled_from || inputs.is_empty() {
            (inputs, projects) = dependencies(&invocation, installation);
            inputs.extend(headers.iter().cloned());
            projects.extend(arguments.project.iter().map(|directory| (directory.clone(), false)));
        }
        let started = Instant::now();
        let mut rebuilt = false;
        for project in &projects {
            let sources = stamps(&project_files(&project.0));
            if built.insert(project.clone(), sources.clone()) != Some(sources) {
                rebuilt = true;
                _ = if build(project) {
                    broken.remove(project)
                } else {
                    broken.insert(project.clone())
                };
            }
        }
        let now = stamps(&inputs);
        if broken.is_disjoint(&projects) && (rebuilt || now != compiled_from) {
            let cargo = if rebuilt {
                format!(", after {:.2} s in Cargo", started.elapsed().as_secs_f64())
            } else {
                String::new()
            };
            let started = Instant::now();
            let result = compile(&arguments.arguments, &mut headers)?;
            let took = format!("{:.2} s{cargo}", started.elapsed().as_secs_f64());
            output::print(match result {
                Ok(new) => {
                    let shown = changes(last.as_ref(), &new);
                    last = Some(new);
                    format!("{shown}== compiled in {took} ==\n")
                }
                Err(message) => {
                    format!("{message}== the compile failed; waiting for a change ==\n")
                }
            })?;
        }
        let unseen: Vec<_> =
            headers.iter().filter(|header| !now.contains_key(*header)).cloned().collect();
        compiled_from = now.into_iter().chain(stamps(&unseen)).collect();
        inputs.extend(unseen);
        thread::sleep(POLL);
    }
}

/// The files that the compile reads, apart from headers, and the projects that make its plugins.
fn dependencies(
    invocation: &Invocation,
    installation: &Installation,
) -> (Vec<PathBuf>, BTreeSet<Project>) {
    let mut files: Vec<PathBuf> = invocation.files().map(|(path, _)| path.into()).collect();
    let mut plugins = invocation.options.plugin.clone();
    if let Some(name) = &invocation.options.pipeline {
        files.push(name.into());
        // If it does not load, the compile will say why.
        if let Ok(pipeline) = PipelineFiles::load(name, installation.pipelines) {
            files.extend(pipeline.paths().map(Path::to_owned));
            plugins.extend(pipeline.plugins());
        }
    }
    if let Ok((_, registry)) = installation.load(invocation) {
        plugins.extend(registry.user_files().map(Path::to_owned));
        files.extend(registry.libraries().filter_map(|library| library.path()).map(Path::to_owned));
    }
    let projects = plugins.iter().filter_map(|plugin| project_of(plugin)).collect();
    files.extend(plugins);
    (files, projects)
}

/// The project that builds `PROJECT/target/PROFILE/library`.
fn project_of(library: &Path) -> Option<Project> {
    let library = std::path::absolute(library).ok()?;
    let [_, profile, target, project] = library.ancestors().take(4).collect::<Vec<_>>()[..] else {
        return None;
    };
    let is_cargo = target.ends_with("target") && project.join("Cargo.toml").is_file();
    is_cargo.then(|| (project.to_owned(), profile.ends_with("release")))
}

/// The Rust sources and manifests under `directory`.
fn project_files(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name == "target" {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.extend(project_files(&entry.path()));
        } else if name.ends_with(".rs") || name == "Cargo.toml" {
            files.push(entry.path());
        }
    }
    files
}

fn stamps(files: &[PathBuf]) -> Stamps {
    let stamp =
        |path: &Path| fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok();
    files.iter().map(|path| (path.clone(), stamp(path))).collect()
}

/// Runs Cargo, which prints its own errors, and returns whether it succeeded.
fn build((directory, release): &Project) -> bool {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--quiet"]).args(release.then_some("--release")).current_dir(directory);
    let status = cargo
        .status()
        .inspect_err(|error| output::report(format!("passel: cannot run `cargo`: {error}")));
    let succeeded = status.is_ok_and(|status| status.success());
    if !succeeded {
        output::report("== the build failed; waiting for a change ==");
    }
    succeeded
}

/// Compiles once, and updates `headers`. The inner error is what a failed compile printed.
fn compile(arguments: &[String], headers: &mut Vec<PathBuf>) -> Result<Result<Compiled, String>> {
    let (recording, rule) = (ScratchDirectory::new()?, Scratch::new(".d")?);
    let mut command = process::passel()?;
    command
        .args(["cc", "--emit=asm", "--pass-timeout=10"])
        .args(arguments)
        .args(["-o", "-", "-MMD", "-MP", "-MF"]);
    command.arg(rule.path()).arg("--record").arg(recording.path());
    let ended = process::run(&mut command, Duration::from_secs(600))?;
    if !ended.succeeded() {
        return Ok(Err(ended.stderr));
    }
    // `-MP` gives each header a line of its own.
    let rule = fs::read_to_string(rule.path()).unwrap_or_default();
    let names =
        rule.lines().skip(1).filter_map(|line| shlex::split(line.strip_suffix(':')?)?.pop());
    *headers = names.map(PathBuf::from).collect();

    output::print(&ended.stderr)?;
    let records = record::load(recording.path())?;
    let remarks = records
        .iter()
        .flat_map(|record| &record.remarks)
        .map(|remark| format!("{remark}\n"))
        .collect();
    Ok(Ok(Compiled { text: ended.stdout, remarks, times: report::by_pass(&records) }))
}

fn changes(old: Option<&Compiled>, new: &Compiled) -> String {
    let milliseconds = |rows: &[Row], name: Option<&str>| {
        let chosen = rows.iter().filter(|row| name.is_none_or(|name| row.name == name));
        chosen.map(|row| row.nanoseconds).sum::<u64>() as f64 / 1e6
    };
    let Some(old) = old else {
        let (lines, total) = (new.text.lines().count(), milliseconds(&new.times, None));
        return format!(
            "{lines} lines of output, {} remarks, {total:.2} ms; changes will be shown\n",
            new.remarks.lines().count()
        );
    };
    let mut text = if old.text == new.text {
        "the output is the same\n".to_owned()
    } else {
        diff(&old.text, &new.text, LINES_SHOWN)
    };
    let remarks = diff(&old.remarks, &new.remarks, LINES_SHOWN);
    text.extend(
        remarks.lines().filter(|line| line.starts_with(['+', '-'])).flat_map(|line| [line, "\n"]),
    );

    let names: BTreeSet<&str> =
        old.times.iter().chain(&new.times).map(|row| row.name.as_str()).collect();
    let pair = |name| [old, new].map(|compiled| milliseconds(&compiled.times, name));
    let mut moved: Vec<_> = names.into_iter().map(|name| (name, pair(Some(name)))).collect();
    moved.sort_by(|(_, a), (_, b)| (b[1] - b[0]).abs().total_cmp(&(a[1] - a[0]).abs()));
    let rows = [("total", pair(None))].into_iter().chain(moved.into_iter().take(3));
    let rows: Vec<_> =
        rows.map(|(name, [was, is])| format!("{name} {was:.2} -> {is:.2} ms")).collect();
    format!("{text}{}\n", rows.join(", "))
}
