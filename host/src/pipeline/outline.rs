//! Expands groups into a tree of named steps. No pass is loaded yet.

use std::collections::HashSet;

use passel_sdk::target::Identity;
use toml::Spanned;

use super::Repeat;
use super::file::{self, Layer, NameOr, Origin, Settings, StepList, StepTable, When};
use super::select::{FunctionFilter, any_matches};
use crate::Result;
use crate::error::suggestion;

const MOST_STEPS: usize = 10_000;
const DEEPEST_NESTING: usize = 32;
const MOST_REPEATS: u32 = 1000;

/// A step as written.
#[derive(Clone)]
pub(super) struct Outline {
    /// The last part of the step's id, unique among its siblings.
    pub label: String,
    /// The pass or group.
    pub name: String,
    /// How a group repeats; none for a pass.
    pub repeat: Option<Repeat>,
    pub optional: bool,
    /// False if its conditions rule it out. It still serves as an anchor, and keeps its id.
    pub applies: bool,
    pub settings: Vec<Setting>,
    pub filters: Vec<FunctionFilter>,
    pub children: Vec<Outline>,
    pub origin: Origin,
}

#[derive(Clone)]
pub(super) struct Setting {
    pub option: String,
    pub value: toml::Value,
    pub origin: Origin,
}

impl Outline {
    pub fn pass(name: &str, origin: Origin) -> Self {
        Self {
            label: String::new(),
            name: name.to_owned(),
            repeat: None,
            optional: false,
            applies: true,
            settings: Vec::new(),
            filters: Vec::new(),
            children: Vec::new(),
            origin,
        }
    }

    /// The step's id, given its parent's.
    pub fn id(&self, parent: &str) -> String {
        if parent.is_empty() { self.label.clone() } else { format!("{parent}/{}", self.label) }
    }
}

/// Turns lists of steps into outlines.
pub(super) struct Expander<'a> {
    layers: &'a [Layer],
    target: &'a Identity,
    flags: &'a [String],
    /// The groups and passes being expanded, outermost first.
    enclosing: Vec<String>,
    count: usize,
}

impl<'a> Expander<'a> {
    pub fn new(layers: &'a [Layer], target: &'a Identity, flags: &'a [String]) -> Self {
        Self { layers, target, flags, enclosing: Vec::new(), count: 0 }
    }

    /// Expands `steps`, written in `layer`. Only explicit ids are labelled yet.
    pub fn list(&mut self, layer: &Layer, steps: &StepList) -> Result<Vec<Outline>> {
        steps.iter().map(|step| self.step(layer, step)).collect()
    }

    /// Whether the conditions that do not depend on the function hold.
    pub fn applies(&self, when: &When) -> bool {
        when.arch.as_ref().is_none_or(|patterns| any_matches(&patterns.0, &[&self.target.arch]))
            && when
                .feature
                .as_ref()
                .is_none_or(|patterns| any_matches(&patterns.0, &self.target.features))
            && when.flag.as_ref().is_none_or(|patterns| any_matches(&patterns.0, self.flags))
    }

    /// The pass or group that `name` means in a list on the command line.
    pub fn by_name(&mut self, name: &str, origin: Origin) -> Result<Outline> {
        let mut outline = Outline::pass(name, origin);
        if let Some(group) = name.strip_prefix('@') {
            outline.name = group.to_owned();
            self.fill_from_definition(&mut outline)?;
        }
        Ok(outline)
    }

    fn step(&mut self, layer: &Layer, step: &Spanned<NameOr<StepTable>>) -> Result<Outline> {
        let (origin, table) = (layer.origin(step), &step.get_ref().0);
        let ((Some(name), None) | (None, Some(name))) = (&table.pass, &table.group) else {
            return Err(origin.error("a step needs exactly one of `pass` and `group`"));
        };
        let mut outline = Outline::pass(name, origin);
        self.count += 1;
        if self.count > MOST_STEPS {
            return Err(outline.origin.error(format!("the pipeline has over {MOST_STEPS} steps")));
        }
        if let Some(id) = &table.id {
            if id.is_empty() || id.contains(['/', ',', '=']) {
                return Err(outline
                    .origin
                    .error("an id must not be empty or hold `/`, `,` or `=`"));
            }
            outline.label = id.clone();
        }
        outline.optional = table.optional;
        outline.applies = self.applies(&table.when);
        outline.settings = settings(layer, &table.with);
        outline.filters.extend(function_filter(&table.when));

        match &table.steps {
            Some(steps) => self.fill(&mut outline, layer, steps)?,
            None if table.group.is_some() => self.fill_from_definition(&mut outline)?,
            None => {}
        }
        if table.group.is_some() {
            if !table.with.is_empty() || table.optional {
                return Err(outline
                    .origin
                    .error("`with` and `optional` are for passes, not groups"));
            }
            let own = table.repeat.as_ref().map(|spec| repeat(layer, spec)).transpose()?;
            outline.repeat = own.or(outline.repeat).or(Some(Repeat::ONCE));
        } else if table.repeat.is_some() {
            return Err(outline.origin.error("`repeat` is for groups, not passes"));
        }
        Ok(outline)
    }

    /// The last file to define a group decides what it holds, wherever it is used.
    fn fill_from_definition(&mut self, outline: &mut Outline) -> Result<()> {
        let name = &outline.name;
        let mut layers = self.layers.iter().rev();
        let Some((layer, group)) =
            layers.find_map(|layer| Some((layer, layer.file.group.get(name)?)))
        else {
            let known = self.layers.iter().flat_map(|layer| layer.file.group.keys());
            let hint = suggestion(name, known.map(String::as_str));
            return Err(outline.origin.error(format!("unknown group `{name}`{hint}")));
        };
        if self.enclosing.len() == DEEPEST_NESTING && self.enclosing.contains(name) {
            return Err(outline.origin.error(format!("the group `{name}` contains itself")));
        }
        let spec = group.repeat.as_ref().map(|spec| repeat(layer, spec)).transpose()?;
        outline.repeat = Some(spec.unwrap_or(Repeat::ONCE));
        self.fill(outline, layer, &group.steps)
    }

    fn fill(&mut self, outline: &mut Outline, layer: &Layer, steps: &StepList) -> Result<()> {
        if self.enclosing.len() == DEEPEST_NESTING {
            return Err(outline.origin.error(format!("steps nest over {DEEPEST_NESTING} deep")));
        }
        self.enclosing.push(outline.name.clone());
        outline.children = self.list(layer, steps)?;
        self.enclosing.pop();
        assign_labels(&mut outline.children, HashSet::new())
    }
}

/// Labels `steps`, which join siblings whose labels are `taken`. A name that stands alone is its
/// own label, and repeats are numbered, so an edit never changes the id of an existing step.
pub(super) fn assign_labels(steps: &mut [Outline], mut taken: HashSet<String>) -> Result<()> {
    for step in steps.iter().filter(|step| !step.label.is_empty()) {
        if !taken.insert(step.label.clone()) {
            return Err(step.origin.error(format!("the id `{}` is already in use", step.label)));
        }
    }
    let unlabelled = steps.iter().filter(|step| step.label.is_empty());
    let names: Vec<String> = unlabelled.map(|step| step.name.clone()).collect();
    for step in steps.iter_mut().filter(|step| step.label.is_empty()) {
        let name = &step.name;
        let alone = names.iter().filter(|other| *other == name).count() == 1
            && !taken.iter().any(|label| label.split('#').next() == Some(name));
        let first = if taken.contains(name) { 2 } else { 1 };
        let mut numbered = (first..).map(|number| format!("{name}#{number}"));
        step.label = match alone {
            true => name.clone(),
            false => numbered.find(|label| !taken.contains(label)).expect("numbers do not run out"),
        };
        taken.insert(step.label.clone());
    }
    Ok(())
}

pub(super) fn settings(layer: &Layer, with: &Settings) -> Vec<Setting> {
    let setting = |(option, value): (&Spanned<String>, &toml::Value)| Setting {
        option: option.get_ref().clone(),
        value: value.clone(),
        origin: layer.origin(option),
    };
    with.iter().map(setting).collect()
}

pub(super) fn function_filter(when: &When) -> Option<FunctionFilter> {
    Some(FunctionFilter { patterns: when.function.as_ref()?.0.clone(), inverted: false })
}

fn repeat(layer: &Layer, spec: &Spanned<file::Repeat>) -> Result<Repeat> {
    let repeat = match *spec.get_ref() {
        file::Repeat { until: Some(_), max: Some(limit), times: None } => {
            Repeat { limit, fixpoint: true }
        }
        file::Repeat { until: None, max: None, times: Some(limit) } => {
            Repeat { limit, fixpoint: false }
        }
        _ => {
            let message = "write `{ until = \"fixpoint\", max = N }` or `{ times = N }`";
            return Err(layer.origin(spec).error(message));
        }
    };
    if !(1..=MOST_REPEATS).contains(&repeat.limit) {
        return Err(layer.origin(spec).error(format!("a group runs 1 to {MOST_REPEATS} times")));
    }
    Ok(repeat)
}
