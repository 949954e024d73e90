//! Checks the order of a pipeline against the properties that its passes declare.

use std::collections::HashMap;

use passel_sdk::abi::PassRef;
use passel_sdk::plugin::{Property, Scope};

use super::{Action, Start, Step, walk};
use crate::{Error, Result};

/// Each distinct `when.function` doubles the number of paths to check.
const MOST_FILTERS: usize = 12;

/// Refuses `steps` if, for some function, a pass would run without a property that it requires.
pub(super) fn check_order(steps: &[Step], start: Start) -> Result<()> {
    let mut filters: Vec<&[String]> = Vec::new();
    for step in walk(steps) {
        for filter in &step.filters {
            if !filters.contains(&&filter.patterns[..]) {
                filters.push(&filter.patterns);
            }
        }
        if filters.len() > MOST_FILTERS {
            return Err(step
                .origin
                .error(format!("over {MOST_FILTERS} different `when.function` tests")));
        }
    }
    for outcomes in 0..1_u32 << filters.len() {
        let matching = filters.iter().enumerate().filter(|(bit, _)| outcomes >> bit & 1 == 1);
        let matching = matching.map(|(_, patterns)| *patterns).collect();
        let facts = match start {
            Start::FreshIr => Property::INITIAL.map(|property| (property, Fact::Holds)).into(),
            Start::Unknown => HashMap::new(),
        };
        Path { all: steps, start, matching, facts, emitter: None }.follow(steps)?;
    }
    Ok(())
}

/// The way through the pipeline of one kind of function.
struct Path<'a> {
    all: &'a [Step],
    start: Start,
    /// The `when.function` patterns that the function matches.
    matching: Vec<&'a [String]>,
    facts: HashMap<Property, Fact<'a>>,
    emitter: Option<&'a Step>,
}

#[derive(Clone, Copy)]
enum Fact<'a> {
    Holds,
    BrokenBy(&'a Step),
}

impl<'a> Path<'a> {
    fn follow(&mut self, steps: &'a [Step]) -> Result<()> {
        for step in steps {
            let mut filters = step.filters.iter();
            if filters
                .any(|filter| self.matching.contains(&&filter.patterns[..]) == filter.inverted)
            {
                continue;
            }
            match &step.action {
                // A second round shows whether the group can follow itself.
                Action::Group(repeat) => {
                    (0..repeat.limit.min(2)).try_for_each(|_| self.follow(&step.children))?;
                }
                Action::Pass(bound) => {
                    self.visit(step, bound.pass)?;
                    if !step.children.is_empty() {
                        self.follow(&step.children)?;
                        self.visit(step, bound.pass)?;
                        self.follow(&step.children)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn visit(&mut self, step: &'a Step, pass: PassRef) -> Result<()> {
        if let Some(emitter) = self.emitter {
            let message =
                format!("`{}` cannot run after `{}`, which ends the pipeline", step.id, emitter.id);
            return Err(step.origin.error(message));
        }
        for &property in pass.requires() {
            match self.facts.get(&property) {
                Some(Fact::Holds) => {}
                None if self.start == Start::Unknown => {
                    _ = self.facts.insert(property, Fact::Holds)
                }
                Some(Fact::BrokenBy(breaker)) => return Err(broken(step, property, breaker)),
                None => return Err(self.never_provided(step, property)),
            }
        }
        let lapses = pass.requires().contains(&Property::IR)
            && !pass.requires().contains(&Property::LEGAL)
            && self.facts.contains_key(&Property::LEGAL);
        for &property in pass.breaks().iter().chain(lapses.then_some(&Property::LEGAL)) {
            self.facts.insert(property, Fact::BrokenBy(step));
        }
        self.facts.extend(pass.provides().iter().map(|&property| (property, Fact::Holds)));
        if pass.scope() == Scope::EMIT {
            self.emitter = Some(step);
        }
        Ok(())
    }

    fn never_provided(&self, step: &Step, property: Property) -> Error {
        let message =
            format!("`{}` requires `{property}`, which no step before it provides", step.id);
        let diagnostic = step.origin.diagnostic(message);
        let provides = |other: &&Step| {
            other.pass().is_some_and(|bound| bound.pass.provides().contains(&property))
        };
        match walk(self.all).find(provides) {
            Some(provider) => diagnostic
                .note(provider.origin.position(), format!("`{}` provides it", provider.id))
                .into(),
            None => diagnostic.into(),
        }
    }
}

fn broken(step: &Step, property: Property, breaker: &Step) -> Error {
    let message =
        format!("`{}` requires `{property}`, which `{}` breaks before it", step.id, breaker.id);
    let diagnostic = step.origin.diagnostic(message);
    match breaker.origin.position() {
        Some(position) => {
            diagnostic.note(Some(position), format!("`{}` runs here", breaker.id)).into()
        }
        None => diagnostic.into(),
    }
}

/// Marks the emitter, and each step that provides what a later marked step requires.
pub(super) fn mark_mandatory(steps: &mut [Step], needed: &mut Vec<Property>) {
    for step in steps.iter_mut().rev() {
        let Action::Pass(bound) = &mut step.action else {
            mark_mandatory(&mut step.children, needed);
            continue;
        };
        let provides = bound.pass.provides();
        if bound.pass.scope() == Scope::EMIT
            || provides.iter().any(|property| needed.contains(property))
        {
            bound.mandatory = true;
            if step.filters.is_empty() {
                needed.retain(|property| !provides.contains(property));
            }
            needed.extend(bound.pass.requires());
        }
    }
}
