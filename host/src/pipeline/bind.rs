//! Finds the pass behind each step of an outline, and checks its options.

use passel_sdk::abi::{PassRef, TargetRef};
use passel_sdk::plugin::{OptionSpec, OptionValue, Scope};

use super::outline::{Outline, Setting};
use super::{Action, PassStep, Step};
use crate::error::suggestion;
use crate::registry::Library;
use crate::{Registry, Result};

pub(super) struct Binder<'a> {
    registry: &'a Registry,
    target: (TargetRef, &'a Library),
    /// Each distinct pass and option values so far, indexed by [`PassStep::identity`].
    identities: Vec<(usize, Vec<OptionValue>)>,
}

impl<'a> Binder<'a> {
    pub fn new(registry: &'a Registry, target: (TargetRef, &'a Library)) -> Self {
        Self { registry, target, identities: Vec::new() }
    }

    pub fn identity_count(&self) -> usize {
        self.identities.len()
    }

    pub fn list(&mut self, outlines: Vec<Outline>, parent: &str) -> Result<Vec<Step>> {
        outlines.into_iter().filter_map(|outline| self.step(outline, parent).transpose()).collect()
    }

    fn step(&mut self, outline: Outline, parent: &str) -> Result<Option<Step>> {
        if !outline.applies {
            return Ok(None);
        }
        let id = outline.id(parent);
        let Outline { name, origin, filters, .. } = outline;
        let action = match outline.repeat {
            Some(repeat) => Action::Group(repeat),
            None => match self.registry.pass(&name, self.target)? {
                Some((pass, library)) => {
                    Action::Pass(self.pass(pass, library, &outline.settings)?)
                }
                None if outline.optional => return Ok(None),
                None => {
                    let hint = suggestion(&name, self.registry.pass_names(self.target.0));
                    return Err(origin.error(format!("unknown pass `{name}`{hint}")));
                }
            },
        };
        let children = self.list(outline.children, &id)?;
        let per_function = children.iter().all(|child| child.per_function);
        let scope = if let Action::Pass(step) = &action { Some(step.pass.scope()) } else { None };
        if scope.is_some_and(|scope| scope != Scope::MODULE) && !children.is_empty() {
            return Err(
                origin.error(format!("`{name}` is not a module pass, so steps cannot nest in it"))
            );
        }
        if scope.is_some() && !per_function {
            return Err(origin.error(format!("only function passes can nest in `{name}`")));
        }
        let per_function = scope.map_or(per_function, |scope| scope == Scope::FUNCTION);
        if !per_function && !filters.is_empty() {
            let message =
                format!("`{id}` works on the whole module, so `when.function` cannot apply");
            return Err(origin.error(message));
        }
        Ok(Some(Step { id, name, action, children, filters, per_function, origin }))
    }

    fn pass(&mut self, pass: PassRef, library: &Library, settings: &[Setting]) -> Result<PassStep> {
        let mut options = pass.options().to_vec();
        for setting in settings {
            apply(setting, pass, &mut options)?;
        }
        let key = (pass.handle().0, options.iter().map(|option| option.value).collect());
        let identity =
            self.identities.iter().position(|known| *known == key).unwrap_or_else(|| {
                self.identities.push(key);
                self.identities.len() - 1
            });
        Ok(PassStep {
            pass,
            options,
            library: library.index.name.clone(),
            mandatory: false,
            identity,
        })
    }
}

fn apply(setting: &Setting, pass: PassRef, options: &mut [OptionSpec]) -> Result<()> {
    let Setting { option: name, value, origin } = setting;
    let Some(option) = options.iter_mut().find(|option| option.name == name.as_str()) else {
        let names: Vec<_> = pass.options().iter().map(|option| option.name.as_str()).collect();
        let hint = match suggestion(name, names.iter().copied()) {
            _ if names.is_empty() => "; it has no options".to_owned(),
            hint if hint.is_empty() => format!("; it has `{}`", names.join("`, `")),
            hint => hint,
        };
        return Err(origin.error(format!("`{}` has no option `{name}`{hint}", pass.name())));
    };
    let (converted, expected) = match option.value {
        OptionValue::Flag(_) => (value.as_bool().map(OptionValue::Flag), "`true` or `false`"),
        OptionValue::Count(_) => (
            value.as_integer().and_then(|number| number.try_into().ok()).map(OptionValue::Count),
            "a whole number from 0 to 4294967295",
        ),
        OptionValue::Int(_) => (value.as_integer().map(OptionValue::Int), "a whole number"),
        OptionValue::Float(_) => (
            value
                .as_float()
                .or(value.as_integer().map(|number| number as f64))
                .map(OptionValue::Float),
            "a number",
        ),
        // Like the libraries that read them, option values live for ever.
        OptionValue::Text(_) => (
            value.as_str().map(|text| OptionValue::Text((&*text.to_owned().leak()).into())),
            "a string",
        ),
    };
    option.value = converted.ok_or_else(|| {
        origin.error(format!("`{}.{name}` takes {expected}, not {value}", pass.name()))
    })?;
    Ok(())
}
