//! Writes a resolved pipeline as a root pipeline file, one step to a line.

use std::fmt::{self, Write};

use passel_sdk::plugin::{OptionSpec, OptionValue};

use super::{Action, Pipeline, Repeat, SCHEMA, Step};

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "schema = {SCHEMA}")?;
        if !self.plugins.is_empty() {
            let paths = self.plugins.iter().map(|path| path.display().to_string());
            writeln!(f, "plugins = {}", toml::Value::from(paths.collect::<Vec<_>>()))?;
        }
        writeln!(f, "steps = [")?;
        write_steps(f, &self.steps, 1)?;
        writeln!(f, "]")
    }
}

fn write_steps(f: &mut fmt::Formatter<'_>, steps: &[Step], depth: usize) -> fmt::Result {
    let indent = "    ".repeat(depth);
    for (position, step) in steps.iter().enumerate() {
        // A step that an edit split by function appears twice, and a file cannot repeat an id.
        let repeated = steps[..position].iter().any(|earlier| earlier.id == step.id);
        let keys = keys(step, repeated)?;
        let name = toml::Value::from(step.name.as_str());
        let kind = if step.pass().is_some() { "pass" } else { "group" };
        if step.pass().is_none() || !step.children.is_empty() {
            writeln!(f, "{indent}{{ {kind} = {name}{keys}, steps = [")?;
            write_steps(f, &step.children, depth + 1)?;
            write!(f, "{indent}] }},")?;
        } else if keys.is_empty() {
            write!(f, "{indent}{name},")?;
        } else {
            write!(f, "{indent}{{ pass = {name}{keys} }},")?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn keys(step: &Step, repeated: bool) -> Result<String, fmt::Error> {
    let mut keys = String::new();
    let label = step.id.rsplit('/').next().unwrap_or_default();
    if label != step.name && !repeated {
        write!(keys, ", id = {}", toml::Value::from(label))?;
    }
    match &step.action {
        Action::Group(Repeat::ONCE) => {}
        Action::Group(Repeat { limit, fixpoint: true }) => {
            write!(keys, ", repeat = {{ until = \"fixpoint\", max = {limit} }}")?;
        }
        Action::Group(Repeat { limit, .. }) => write!(keys, ", repeat = {{ times = {limit} }}")?,
        Action::Pass(bound) => {
            let setting =
                |option: &OptionSpec| format!("{} = {}", option.name, as_toml(option.value));
            let changed: Vec<_> = bound.changed_options().map(setting).collect();
            if !changed.is_empty() {
                write!(keys, ", with = {{ {} }}", changed.join(", "))?;
            }
        }
    }
    if !step.filters.is_empty() {
        let patterns = step.filters.iter().flat_map(|filter| {
            filter.patterns.iter().map(|pattern| {
                match (filter.inverted, pattern.strip_prefix('!')) {
                    (false, _) => pattern.clone(),
                    (true, Some(plain)) => plain.to_owned(),
                    (true, None) => format!("!{pattern}"),
                }
            })
        });
        write!(
            keys,
            ", when = {{ function = {} }}",
            toml::Value::from(patterns.collect::<Vec<_>>())
        )?;
    }
    Ok(keys)
}

/// An option's own `Display` escapes text as Rust does, which TOML cannot always read.
fn as_toml(value: OptionValue) -> toml::Value {
    match value {
        OptionValue::Flag(flag) => flag.into(),
        OptionValue::Count(count) => count.into(),
        OptionValue::Int(number) => number.into(),
        OptionValue::Float(number) => number.into(),
        OptionValue::Text(text) => text.as_str().into(),
    }
}
