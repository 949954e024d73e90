//! `--record`: keeps each version of each function, and writes them out when the compile ends.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use passel_driver::{Tool, Unit};
use passel_host::pipeline::Step;
use passel_host::run::Observer;
use passel_host::{Compiler, Result, output};
use passel_sdk::ir::{Declarations, Function, Module};
use rustc_hash::FxHashMap;

use super::lines::LinePool;
use super::{History, Record, SUFFIX, VERSION, Version};
use crate::support::{create_directory, digest, file_safe, lock};

pub struct Recorder {
    directory: PathBuf,
    target: String,
    steps: Vec<String>,
    /// Whether each change is parsed back, which renumbers a function's tables.
    reparses: bool,
    /// The name of the file being recorded into.
    file_name: Mutex<String>,
    functions: Mutex<FxHashMap<String, Arc<Mutex<Draft>>>>,
}

/// A history whose lines are still in their pool.
#[derive(Default)]
struct Draft {
    /// Its place in the module.
    position: usize,
    history: History,
    pool: LinePool,
}

impl Recorder {
    pub fn new(directory: &Path, compiler: &mut Compiler) -> Result<Self> {
        create_directory(directory)?;
        let steps: Vec<_> = compiler.pipeline.walk().map(|step| step.id.clone()).collect();
        compiler.remarks.extend(steps.iter().cloned());
        Ok(Self {
            directory: directory.to_owned(),
            target: compiler.target.identity().triple.to_string(),
            steps,
            reparses: compiler.reparse_each,
            file_name: Mutex::default(),
            functions: Mutex::default(),
        })
    }

    fn draft(&self, declarations: &Declarations, func: &Function) -> Arc<Mutex<Draft>> {
        let name = declarations[func.symbol].name.as_str();
        let mut functions = lock(&self.functions);
        if let Some(draft) = functions.get(name) {
            return draft.clone();
        }
        let places = func.all_insts().map(|inst| func.location(inst));
        let last =
            places.filter(|place| place.file == func.location.file).map(|place| place.line).max();
        let history = History {
            name: name.to_owned(),
            file: declarations.file(func.location).unwrap_or_default().to_owned(),
            span: (func.location.line, last.unwrap_or(func.location.line)),
            ..History::default()
        };
        let draft = Draft { position: functions.len(), history, ..Draft::default() };
        functions.entry(name.to_owned()).or_insert(Arc::new(Mutex::new(draft))).clone()
    }

    fn add_version(&self, step: &str, declarations: &Declarations, func: &Function) {
        let draft = self.draft(declarations, func);
        let draft = &mut *lock(&draft);
        if self.reparses {
            draft.pool.forget_instructions();
        }
        let stretches = draft.pool.add(declarations, func);
        let versions = &mut draft.history.versions;
        if versions.last().is_none_or(|last| last.stretches != stretches) {
            versions.push(Version { step: step.to_owned(), size: func.inst_count(), stretches });
        }
    }
}

impl Observer for Recorder {
    fn start(&self, module: &Module) {
        module.functions.iter().for_each(|func| self.add_version("", &module.declarations, func));
    }

    fn changed(&self, step: &Step, declarations: &Declarations, func: &Function) {
        self.add_version(&step.id, declarations, func);
    }

    fn emitted(&self, declarations: &Declarations, func: &Function, assembly: &str) {
        lock(&self.draft(declarations, func)).history.assembly = assembly.to_owned();
    }
}

impl Tool for Recorder {
    /// Compiling a file again replaces its record, and no other compile of a build shares it.
    fn begin_unit(&self, source: &str, output: &str) {
        let key = digest([source, output].map(|name| path::absolute(name).unwrap_or_default()));
        let name = file_safe(source.rsplit('/').next().unwrap_or_default());
        *lock(&self.file_name) = format!("{name}-{key}{SUFFIX}");
    }

    fn end_unit(&self, unit: &Unit) -> Result<()> {
        let drafts = std::mem::take(&mut *lock(&self.functions));
        if drafts.is_empty() && unit.remarks.is_empty() && unit.error.is_some() {
            return Ok(());
        }
        let mut drafts: Vec<Draft> =
            drafts.into_values().map(|draft| std::mem::take(&mut *lock(&draft))).collect();
        drafts.sort_by_key(|draft| draft.position);
        let functions: Vec<History> = drafts
            .into_iter()
            .map(|draft| History { lines: draft.pool.into_lines(), ..draft.history })
            .collect();
        let paths: BTreeSet<&String> = functions.iter().map(|history| &history.file).collect();
        // `#line` can name anything, so only plain files are read.
        let read = |path: &String| {
            let bytes = Path::new(path).is_file().then(|| fs::read(path))?.ok()?;
            Some((path.clone(), String::from_utf8_lossy(&bytes).into_owned()))
        };
        let record = Record {
            version: VERSION,
            source: unit.source.clone(),
            command: env::args().skip(1).collect(),
            target: self.target.clone(),
            error: unit.error.as_ref().map(ToString::to_string),
            steps: self.steps.clone(),
            timeline: unit.timeline.clone(),
            remarks: unit.remarks.clone(),
            files: paths.into_iter().filter_map(read).collect(),
            functions,
        };
        let path = self.directory.join(&*lock(&self.file_name));
        output::write_with(&path, |out| Ok(serde_json::to_writer(out, &record)?))
    }
}
