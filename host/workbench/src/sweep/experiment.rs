//! The experiment file, which `docs/workbench.md` describes.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use passel_host::pipeline::Document;
use passel_host::{Error, Result};
use serde::Deserialize;
use toml::Spanned;

const SCHEMA: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Experiment {
    #[serde(rename = "schema")]
    _schema: u32,
    /// The baseline, which the variants edit.
    pub pipeline: String,
    /// Options for every compile and link.
    #[serde(default)]
    pub options: Vec<String>,
    #[serde(default)]
    pub goal: Goal,
    #[serde(default = "default_runs")]
    pub runs: usize,
    #[serde(default = "default_timeout")]
    timeout: u32,
    #[serde(default)]
    pub seed: u64,
    /// A command that runs each program, such as an emulator.
    #[serde(default)]
    pub runner: Vec<String>,
    /// If given, a run is measured by the number that it prints after this text.
    pub metric: Option<String>,
    program: Vec<Spanned<Program>>,
    #[serde(default)]
    pub variant: Vec<Listed>,
    /// The values of each `PASS.OPTION`.
    #[serde(default)]
    pub grid: BTreeMap<String, Vec<toml::Value>>,
    pub leave_one_out: Option<Passes>,
    pub reorder: Option<Passes>,
    pub search: Option<Search>,

    #[serde(skip)]
    pub programs: Vec<Program>,
    #[serde(skip)]
    pub directory: PathBuf,
}

fn default_runs() -> usize {
    7
}

fn default_timeout() -> u32 {
    120
}

/// What the best variant has least of.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    #[default]
    Run,
    Size,
    Compile,
}

#[derive(Clone, Default, Deserialize, Hash)]
#[serde(deny_unknown_fields, default)]
pub struct Program {
    pub name: String,
    /// A glob. The table then stands for one program for each file that matches.
    each: Option<String>,
    /// What each variant compiles.
    pub sources: Vec<String>,
    pub options: Vec<String>,
    /// Commands that run once, to build what does not vary.
    pub prepare: Vec<Vec<String>>,
    pub link: Vec<String>,
    pub arguments: Vec<String>,
    /// The arguments of the run whose output is checked, if they differ.
    pub check: Option<Vec<String>>,
    /// What that run must print; by default, what the baseline prints.
    pub expect: Option<String>,
}

/// A variant that is written out.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listed {
    pub name: String,
    pub pipeline: Option<String>,
    #[serde(default)]
    pub disable: Vec<String>,
    /// More options for its compiles.
    #[serde(default)]
    pub options: Vec<String>,
    #[serde(default)]
    pub set: BTreeMap<String, toml::Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Passes {
    /// Which steps; by default, all optional ones.
    pub passes: Option<Vec<String>>,
    /// The most variants to make.
    pub count: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Which steps may change; by default, all optional ones.
    pub passes: Option<Vec<String>>,
    pub generations: usize,
    /// How many changes to the best pipeline so far each generation tries.
    pub population: usize,
}

impl Experiment {
    pub fn load(path: &Path) -> Result<Self> {
        let document = Document::read(path)?;
        let mut experiment: Self = document.parse(SCHEMA)?;
        let absolute = path::absolute(path).map_err(Error::io("read", path))?;
        experiment.directory = absolute.parent().unwrap_or(&absolute).to_owned();
        let here = experiment.directory.display().to_string();
        for word in experiment.options.iter_mut().chain(&mut experiment.runner) {
            *word = word.replace("{here}", &here);
        }
        for table in std::mem::take(&mut experiment.program) {
            let span = table.span();
            let problem = |message: String| document.error(span.clone(), message);
            for program in table.into_inner().expand(&here).map_err(problem)? {
                if experiment.programs.iter().any(|other| other.name == program.name) {
                    return Err(problem(format!("two programs are called `{}`", program.name)));
                }
                experiment.programs.push(program);
            }
        }
        if experiment.programs.is_empty() {
            return Err(document.error(0..0, "an experiment needs a `[[program]]`"));
        }
        if experiment.runs == 0 && matches!(experiment.goal, Goal::Run) {
            return Err(
                document.error(0..0, "with `runs = 0`, the `goal` must be \"size\" or \"compile\"")
            );
        }
        Ok(experiment)
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout.into())
    }
}

impl Program {
    fn expand(self, here: &str) -> Result<Vec<Self>, String> {
        let Some(pattern) = &self.each else { return Ok(vec![self.filled(here, Path::new(""))?]) };
        matches(here, pattern)?
            .iter()
            .map(|file| self.clone().filled(here, Path::new(file)))
            .collect()
    }

    /// Fills in `{here}`, and `{dir}` and `{name}` from `file`, and finds the sources.
    fn filled(mut self, here: &str, file: &Path) -> Result<Self, String> {
        let stem =
            |path: &Path| path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
        let (name, directory) = (stem(file), file.parent().unwrap_or(file).display().to_string());
        let fill = |word: &str, quote: fn(&str) -> String| {
            word.replace("{here}", &quote(here))
                .replace("{dir}", &quote(&directory))
                .replace("{name}", &quote(&name))
        };
        let lists = [&mut self.options, &mut self.link, &mut self.arguments];
        let lists = lists.into_iter().chain(&mut self.prepare).chain(&mut self.check);
        lists.flatten().chain([&mut self.name]).for_each(|word| *word = fill(word, str::to_owned));
        let sources =
            self.sources.iter().map(|pattern| matches(here, &fill(pattern, glob::Pattern::escape)));
        self.sources = sources.collect::<Result<Vec<_>, _>>()?.concat();
        let first = self.sources.first().ok_or("a program needs `sources`")?;
        if self.name.is_empty() {
            self.name = stem(Path::new(first));
        }
        Ok(self)
    }
}

fn matches(directory: &str, pattern: &str) -> Result<Vec<String>, String> {
    let full = Path::new(&glob::Pattern::escape(directory)).join(pattern);
    let paths =
        glob::glob(&full.to_string_lossy()).map_err(|error| format!("`{pattern}`: {error}"))?;
    let found: Vec<_> = paths.flatten().map(|path| path.display().to_string()).collect();
    if found.is_empty() { Err(format!("no file matches `{pattern}`")) } else { Ok(found) }
}
