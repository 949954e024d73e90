//! `--check-each`: has the interpreter compare each changed function with what it was.

use std::collections::BTreeMap;
use std::sync::Mutex;

use passel_driver::{Tool, Unit};
use passel_host::run::{Finished, Observer, Subject};
use passel_host::{Result, output};
use passel_interpreter::{Program, Verdict, compare};
use passel_sdk::ir::{Function, Linkage};
use passel_sdk::plugin::Property;
use rustc_hash::FxHashMap;

use crate::support::lock;

/// What a wrong pass is said to have done.
pub const DEED: &str = "changed the behaviour";

#[derive(Default)]
pub struct Checker(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    same: usize,
    /// By reason.
    not_run: BTreeMap<String, usize>,
}

impl Checker {
    fn judge(&self, run: &Finished, func: &Function, verdict: Verdict) -> Result<()> {
        match verdict {
            Verdict::Same => lock(&self.0).same += 1,
            Verdict::NotRun(reason) => *lock(&self.0).not_run.entry(reason).or_default() += 1,
            Verdict::Different { input, difference } => {
                let name = &run.result.declarations()[func.symbol].name;
                return Err(run.step.fault(
                    Some(name),
                    DEED,
                    format!("{difference}\n  input: {input}"),
                ));
            }
        }
        Ok(())
    }
}

impl Observer for Checker {
    fn wants_original(&self) -> bool {
        true
    }

    fn after(&self, run: &Finished) -> Result<()> {
        let lowers_calls =
            run.step.pass().is_some_and(|bound| bound.pass.breaks().contains(&Property::PORTABLE));
        match (run.original, run.result) {
            _ if !run.changed => Ok(()),
            (_, Subject::Function(_, func)) if lowers_calls => {
                self.judge(run, func, Verdict::NotRun("ABI lowering".to_owned()))
            }
            (Some(Subject::Function(declarations, old)), Subject::Function(_, new)) => {
                let programs = [old, new].map(|func| Program::function(declarations, func));
                self.judge(run, new, compare((&programs[0], old), (&programs[1], new)))
            }
            // A module pass may use all that it knows of an internal function's callers, so only
            // what the outside can call is compared, with the calls that it makes.
            (Some(Subject::Module(old)), Subject::Module(new)) => {
                let programs = [old, new]
                    .map(|module| Program::module(&module.declarations, &module.functions));
                let originals: FxHashMap<_, _> = old
                    .functions
                    .iter()
                    .map(|func| (&old.declarations[func.symbol].name, func))
                    .collect();
                for func in &new.functions {
                    let symbol = &new.declarations[func.symbol];
                    let is_entry = !symbol.is_local() && symbol.linkage != Linkage::InlineOnly;
                    if let Some(original) = originals.get(&symbol.name).filter(|_| is_entry) {
                        self.judge(
                            run,
                            func,
                            compare((&programs[0], original), (&programs[1], func)),
                        )?;
                    }
                }
                Ok(())
            }
            _ => unreachable!("a pass ends with the kind of thing that it began with"),
        }
    }
}

impl Tool for Checker {
    fn end_unit(&self, unit: &Unit) -> Result<()> {
        let Tally { same, not_run } = std::mem::take(&mut *lock(&self.0));
        if unit.error.is_none() {
            let reasons: Vec<_> =
                not_run.iter().map(|(reason, count)| format!("{reason}: {count}")).collect();
            let reasons = if reasons.is_empty() {
                String::new()
            } else {
                format!(" ({})", reasons.join(", "))
            };
            let skipped: usize = not_run.values().sum();
            output::report(format!(
                "{}: check-each: {same} changes agree, {skipped} could not be run{reasons}",
                unit.source
            ));
        }
        Ok(())
    }
}
