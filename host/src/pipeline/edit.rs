//! Applies `[[edit]]` tables, `--disable` and `--set` to an outline.

use std::collections::HashSet;

use toml::Spanned;

use super::file::{self, Layer, Origin};
use super::outline::{Expander, Outline, Setting, assign_labels, function_filter, settings};
use super::select::{FunctionFilter, selects};
use crate::Result;
use crate::error::suggestion;

pub(super) struct Edit {
    anchor: String,
    change: Change,
    /// Limits the change to some functions.
    filter: Option<FunctionFilter>,
    /// Whether an insertion may have several anchors.
    all: bool,
    origin: Origin,
}

enum Change {
    Before(Vec<Outline>),
    After(Vec<Outline>),
    /// A removal is a replacement by nothing.
    Replace(Vec<Outline>),
    Configure(Vec<Setting>),
}

impl Edit {
    /// The edit that `table` describes, unless it is for another target.
    pub fn from_file(
        layer: &Layer,
        table: &Spanned<file::Edit>,
        expander: &mut Expander,
    ) -> Result<Option<Self>> {
        let edit = table.get_ref();
        let anchors = [&edit.before, &edit.after, &edit.replace, &edit.remove, &edit.configure];
        let [anchor] = anchors.into_iter().flatten().collect::<Vec<_>>()[..] else {
            return Err(layer.origin(table).error(
                "an edit needs exactly one of `before`, `after`, `replace`, `remove` and `configure`",
            ));
        };
        let origin = layer.origin(anchor);
        let change = match (&edit.steps, &edit.with) {
            (Some(steps), None) if edit.before.is_some() => {
                Change::Before(expander.list(layer, steps)?)
            }
            (Some(steps), None) if edit.after.is_some() => {
                Change::After(expander.list(layer, steps)?)
            }
            (Some(steps), None) if edit.replace.is_some() => {
                Change::Replace(expander.list(layer, steps)?)
            }
            (None, None) if edit.remove.is_some() => Change::Replace(Vec::new()),
            (None, Some(with)) if edit.configure.is_some() => {
                Change::Configure(settings(layer, with))
            }
            _ => {
                return Err(origin.error(
                    "`before`, `after` and `replace` take `steps`, `configure` takes `with`, \
                     and `remove` takes neither",
                ));
            }
        };
        let (anchor, filter) = (anchor.get_ref().clone(), function_filter(&edit.when));
        Ok(expander.applies(&edit.when).then_some(Self {
            anchor,
            change,
            filter,
            all: edit.all,
            origin,
        }))
    }

    pub fn disable(selector: &str) -> Self {
        Self::from_flag(selector, Change::Replace(Vec::new()), format!("--disable={selector}"))
    }

    /// `assignment` is `PASS.OPTION=VALUE`. A value that is not TOML is a string.
    pub fn set(assignment: &str) -> Result<Self> {
        let flag = format!("--set={assignment}");
        let origin = Origin::Flag(flag.clone());
        let parts = assignment
            .split_once('=')
            .and_then(|(key, value)| Some((key.rsplit_once('.')?, value)));
        let ((selector, option), value) =
            parts.ok_or_else(|| origin.error("write PASS.OPTION=VALUE"))?;
        let value = value.parse().unwrap_or_else(|_| toml::Value::String(value.to_owned()));
        let setting = Setting { option: option.to_owned(), value, origin };
        Ok(Self::from_flag(selector, Change::Configure(vec![setting]), flag))
    }

    fn from_flag(selector: &str, change: Change, flag: String) -> Self {
        Self {
            anchor: selector.to_owned(),
            change,
            filter: None,
            all: true,
            origin: Origin::Flag(flag),
        }
    }

    pub fn apply(&self, steps: &mut Vec<Outline>) -> Result<()> {
        let mut known = Vec::new();
        list_steps(steps, "", &mut known);
        let mut chosen: Vec<&str> = known
            .iter()
            .filter(|(id, name)| selects(&self.anchor, id, name))
            .map(|(id, _)| id.as_str())
            .collect();
        if chosen.is_empty() {
            let hint =
                suggestion(&self.anchor, known.iter().flat_map(|(id, name)| [&**id, &**name]));
            return Err(self.origin.error(format!("no step is called `{}`{hint}", self.anchor)));
        }
        if matches!(self.change, Change::Before(_) | Change::After(_)) && !self.all {
            chosen.dedup();
            if chosen.contains(&self.anchor.as_str()) {
                chosen = vec![&self.anchor];
            } else if chosen.len() > 1 {
                return Err(self.origin.error(format!(
                    "`{}` is ambiguous: name one of `{}`, or add `all = true`",
                    self.anchor,
                    chosen.join("`, `")
                )));
            }
        }
        self.rewrite(steps, "", &chosen)
    }

    fn rewrite(&self, steps: &mut Vec<Outline>, parent: &str, chosen: &[&str]) -> Result<()> {
        let mut taken: HashSet<String> = steps.iter().map(|step| step.label.clone()).collect();
        let mut admit = |mut added: Vec<Outline>| {
            assign_labels(&mut added, taken.clone())?;
            taken.extend(added.iter().map(|step| step.label.clone()));
            added.iter_mut().for_each(|step| step.filters.extend(self.filter.clone()));
            Result::<_>::Ok(added)
        };
        for mut step in std::mem::take(steps) {
            let id = step.id(parent);
            self.rewrite(&mut step.children, &id, chosen)?;
            if !chosen.contains(&id.as_str()) {
                steps.push(step);
                continue;
            }
            match &self.change {
                Change::Before(added) => {
                    steps.extend(admit(added.clone())?.into_iter().chain([step]))
                }
                Change::After(added) => {
                    steps.extend([step].into_iter().chain(admit(added.clone())?))
                }
                Change::Replace(added) => {
                    steps.extend(self.remainder(&step));
                    steps.extend(admit(inherit_nested(added.clone(), &step))?);
                }
                Change::Configure(settings) => {
                    if step.repeat.is_some() {
                        return Err(self
                            .origin
                            .error(format!("`{id}` is a group, and has no options")));
                    }
                    steps.extend(self.remainder(&step));
                    step.settings.extend(settings.iter().cloned());
                    step.filters.extend(self.filter.clone());
                    steps.push(step);
                }
            }
        }
        Ok(())
    }

    /// `step`, kept for the functions that this edit does not concern.
    fn remainder(&self, step: &Outline) -> Option<Outline> {
        let inverse = self.filter.as_ref()?.inverse();
        let mut rest = step.clone();
        rest.filters.push(inverse);
        Some(rest)
    }
}

/// Steps that stand in for `old` run on the functions that it ran on. What was nested in a pass
/// outlives it: in its successor, or as a group if it has none.
fn inherit_nested(mut added: Vec<Outline>, old: &Outline) -> Vec<Outline> {
    if old.repeat.is_none() && !old.children.is_empty() {
        match added.iter_mut().find(|step| step.repeat.is_none()) {
            Some(heir) if heir.children.is_empty() => heir.children = old.children.clone(),
            Some(_) => {}
            None => added.push(Outline {
                repeat: Some(super::Repeat::ONCE),
                children: old.children.clone(),
                ..Outline::pass(&format!("{}-steps", old.name), old.origin.clone())
            }),
        }
    }
    for step in &mut added {
        step.filters.extend(old.filters.iter().cloned());
        step.applies &= old.applies;
    }
    added
}

fn list_steps(steps: &[Outline], parent: &str, list: &mut Vec<(String, String)>) {
    for step in steps {
        let id = step.id(parent);
        list.push((id.clone(), step.name.clone()));
        list_steps(&step.children, &id, list);
    }
}
