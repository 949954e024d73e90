//! Makes variants of a pipeline. Each is a pipeline file that extends it with a few edits.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use passel_driver::{Installation, Invocation};
use passel_host::pipeline::{SCHEMA, Step};
use passel_host::{Error, Pipeline, Result, output};
use passel_sdk::plugin::OptionValue;
use rustc_hash::FxHashSet;
use toml::Value;

use super::experiment::{Experiment, Passes};
use crate::support::{create_directory, digest, file_safe};

const MOST_VARIANTS: usize = 10_000;
const DEFAULT_REORDERINGS: usize = 20;

/// A pipeline whose order has been checked.
pub struct Variant {
    pub name: String,
    /// The text of its file.
    pub text: String,
    pub file: PathBuf,
    /// What it adds to the options of each compile.
    pub options: Vec<String>,
    /// Changes whenever its steps or any library behind them does.
    pub key: String,
    pipeline: Pipeline,
}

pub struct Maker<'a> {
    experiment: &'a Experiment,
    installation: &'a Installation,
    directory: PathBuf,
    random: Rng,
    /// The keys of the variants that chance has made so far.
    seen: FxHashSet<String>,
}

impl<'a> Maker<'a> {
    pub fn new(
        experiment: &'a Experiment,
        installation: &'a Installation,
        directory: PathBuf,
    ) -> Result<Self> {
        create_directory(&directory)?;
        Ok(Self {
            experiment,
            installation,
            directory,
            random: Rng::with_seed(experiment.seed),
            seen: FxHashSet::default(),
        })
    }

    /// The baseline, and then every variant that does not depend on measurements.
    pub fn planned(&mut self) -> Result<Vec<Variant>> {
        let experiment = self.experiment;
        let baseline = self.make("baseline", self.extending(&experiment.pipeline))?;
        self.seen.insert(baseline.key.clone());
        let mut variants = Vec::new();
        for listed in &experiment.variant {
            let mut text = self.extending(listed.pipeline.as_ref().unwrap_or(&experiment.pipeline));
            text.extend(listed.disable.iter().map(|selector| remove(selector)));
            text += &listed
                .set
                .iter()
                .map(|(key, value)| configure(key, value))
                .collect::<Result<String>>()?;
            let variant = self.make(&listed.name, text)?;
            let key = if listed.options.is_empty() {
                variant.key
            } else {
                digest((variant.key, &listed.options))
            };
            variants.push(Variant { key, options: listed.options.clone(), ..variant });
        }
        variants.extend(self.grid(&baseline)?);
        if let Some(passes) = &experiment.leave_one_out {
            variants.extend(self.leave_one_out(&baseline, passes)?);
        }
        if let Some(Passes { passes, count }) = &experiment.reorder {
            variants.extend(self.by_chance(
                &baseline,
                passes.as_deref(),
                count.unwrap_or(DEFAULT_REORDERINGS),
                true,
            )?);
        }
        variants.insert(0, baseline);
        Ok(variants)
    }

    fn extending(&self, pipeline: &str) -> String {
        let is_standard = self.installation.pipelines.iter().any(|(name, _)| *name == pipeline);
        let base =
            if is_standard { pipeline.into() } else { self.experiment.directory.join(pipeline) };
        format!("schema = {SCHEMA}\nextends = {}\n", Value::from(base.display().to_string()))
    }

    fn make(&self, name: &str, text: String) -> Result<Variant> {
        let file = self.directory.join(format!("{}-{}.toml", file_safe(name), &digest(&text)[..6]));
        output::write(&file, &text)?;
        let mut invocation = Invocation::parse_strictly(&self.experiment.options)?;
        invocation.options.pipeline = Some(file.display().to_string());
        let (registry, _, pipeline) = self.installation.resolve(&invocation)?;
        if !pipeline.emits() {
            return Err(Error::input(format!("the variant `{name}` does not end in `emit`")));
        }
        let stamp = |path: &Path| {
            fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok()
        };
        let executable = std::env::current_exe().unwrap_or_default();
        let libraries =
            registry.libraries().filter_map(|library| library.path()).chain([&*executable]);
        let key = digest((pipeline.to_string(), libraries.map(stamp).collect::<Vec<_>>()));
        Ok(Variant { name: name.to_owned(), text, file, options: Vec::new(), key, pipeline })
    }

    fn grid(&self, baseline: &Variant) -> Result<Vec<Variant>> {
        let grid = &self.experiment.grid;
        if grid
            .values()
            .try_fold(1_usize, |size, values| size.checked_mul(values.len()))
            .is_none_or(|size| size > MOST_VARIANTS)
        {
            return Err(Error::input(format!("the grid has over {MOST_VARIANTS} points")));
        }
        let mut points = vec![(String::new(), baseline.text.clone())];
        for (key, values) in grid {
            let extended = points.iter().flat_map(|(name, text)| {
                values.iter().map(move |value| {
                    Ok((
                        format!("{name} {key}={value}"),
                        format!("{text}{}", configure(key, value)?),
                    ))
                })
            });
            points = extended.collect::<Result<_>>()?;
        }
        points
            .into_iter()
            .filter(|_| !grid.is_empty())
            .map(|(name, text)| self.make(name.trim(), text))
            .collect()
    }

    fn leave_one_out(
        &self,
        baseline: &Variant,
        Passes { passes, count }: &Passes,
    ) -> Result<Vec<Variant>> {
        let without = |name: &str| {
            self.make(&format!("without {name}"), format!("{}{}", baseline.text, remove(name)))
        };
        let variants: Vec<_> = match passes {
            Some(names) => names.iter().map(|name| without(name)).collect::<Result<_>>()?,
            None => {
                let mut seen = FxHashSet::default();
                let names = optional_steps(&baseline.pipeline, None)
                    .into_iter()
                    .map(|step| step.name.as_str());
                // One that another pass needs cannot be left out alone.
                names
                    .filter(|name| seen.insert(*name))
                    .filter_map(|name| without(name).ok())
                    .collect()
            }
        };
        Ok(variants.into_iter().take(count.unwrap_or(usize::MAX)).collect())
    }

    /// Up to `count` new and legal variants, each one random edit away from `parent`.
    pub fn by_chance(
        &mut self,
        parent: &Variant,
        passes: Option<&[String]>,
        count: usize,
        only_moves: bool,
    ) -> Result<Vec<Variant>> {
        let steps = optional_steps(&parent.pipeline, passes);
        if steps.len() < 2 {
            return Err(Error::input(
                "reordering and searching need at least two optional steps in `passes`",
            ));
        }
        let mut variants = Vec::new();
        for _ in 0..count.min(MOST_VARIANTS) * 30 {
            if variants.len() == count {
                break;
            }
            let [step, anchor] = [(); 2].map(|()| steps[self.random.usize(..steps.len())]);
            let (whole, side) =
                (format!("/{}", step.id), if self.random.bool() { "before" } else { "after" });
            let (change, edits) = match if only_moves { 0 } else { self.random.u8(..4) } {
                0 if step.children.is_empty() => (
                    format!("{} {side} {}", step.id, anchor.id),
                    insert(step, side, anchor) + &remove(&whole),
                ),
                1 => (
                    format!("another {} {side} {}", step.name, anchor.id),
                    insert(step, side, anchor),
                ),
                2 => (format!("without {}", step.id), remove(&whole)),
                3 if let Some((option, value)) = self.nudge(step) => (
                    format!("{}.{option}={value}", step.id),
                    configure(&format!("{whole}.{option}"), &value)?,
                ),
                _ => continue,
            };
            let name = if parent.name == "baseline" {
                change
            } else {
                format!("{}; {change}", parent.name)
            };
            if let Ok(variant) = self.make(&name, format!("{}{edits}", parent.text))
                && self.seen.insert(variant.key.clone())
            {
                variants.push(variant);
            }
        }
        Ok(variants)
    }

    /// One of the step's options, flipped, halved or doubled.
    fn nudge(&mut self, step: &Step) -> Option<(String, Value)> {
        let option = self.random.choice(&step.pass()?.options)?;
        let factor = if self.random.bool() { 2.0 } else { 0.5 };
        let scaled = |number: f64| Value::Integer((number * factor).max(factor - 1.0) as i64);
        let value = match option.value {
            OptionValue::Flag(flag) => Value::Boolean(!flag),
            OptionValue::Count(number) => scaled(number.into()),
            OptionValue::Int(number) => scaled(number as f64),
            OptionValue::Float(number) => Value::Float(number * factor),
            OptionValue::Text(_) => return None,
        };
        Some((option.name.to_string(), value))
    }
}

fn optional_steps<'p>(pipeline: &'p Pipeline, selectors: Option<&[String]>) -> Vec<&'p Step> {
    let ids = selectors.map(|all| {
        all.iter()
            .flat_map(|selector| pipeline.select("", selector).unwrap_or_default())
            .collect::<Vec<_>>()
    });
    let optional = pipeline.walk().filter(|step| step.pass().is_some_and(|bound| !bound.mandatory));
    optional.filter(|step| ids.as_ref().is_none_or(|ids| ids.contains(&step.id))).collect()
}

fn remove(selector: &str) -> String {
    format!("\n[[edit]]\nremove = {}\n", Value::from(selector))
}

fn configure(key: &str, value: &Value) -> Result<String> {
    let (selector, option) = key
        .rsplit_once('.')
        .ok_or_else(|| Error::input(format!("write \"PASS.OPTION\" in quotes, not `{key}`")))?;
    Ok(format!(
        "\n[[edit]]\nconfigure = {}\nwith = {{ {} = {value} }}\n",
        Value::from(selector),
        Value::from(option)
    ))
}

/// An edit that puts a copy of `step` on one `side` of `anchor`.
fn insert(step: &Step, side: &str, anchor: &Step) -> String {
    let changed = step.pass().into_iter().flat_map(|bound| bound.changed_options());
    let options: Vec<_> =
        changed.map(|option| format!("{} = {}", option.name, option.value)).collect();
    let name = Value::from(step.name.as_str());
    let copy = if options.is_empty() {
        name.to_string()
    } else {
        format!("{{ pass = {name}, with = {{ {} }} }}", options.join(", "))
    };
    format!("\n[[edit]]\n{side} = {}\nsteps = [{copy}]\n", Value::from(format!("/{}", anchor.id)))
}
