//! `--dump-after`: the IR as events, and a layer that prints them.

use std::fmt;

use passel_sdk::ir::text::{print_function, print_module};
use passel_sdk::ir::{Declarations, Function};
use rustc_hash::FxHashSet;
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;

use crate::pipeline::{Step, glob_matches};
use crate::run::{Finished, Observer, Subject};
use crate::{Result, output};

const TARGET: &str = "passel::ir";

/// An observer that publishes the IR as `tracing` events.
#[derive(Default)]
pub struct Dumper {
    /// The ids of the steps to dump after.
    pub steps: FxHashSet<String>,
    /// Whether to dump after every change as well.
    pub changes: bool,
    /// If given, a glob for the only functions to dump.
    pub functions: Option<String>,
}

impl Dumper {
    fn dump(&self, step: &Step, declarations: &Declarations, func: &Function) {
        let function = declarations[func.symbol].name.as_str();
        if self.functions.as_ref().is_none_or(|pattern| glob_matches(pattern, function)) {
            let text = print_function(declarations, func);
            tracing::info!(target: TARGET, step = step.id, function, %text);
        }
    }
}

impl Observer for Dumper {
    fn changed(&self, step: &Step, declarations: &Declarations, func: &Function) {
        if self.changes && !self.steps.contains(&step.id) {
            self.dump(step, declarations, func);
        }
    }

    fn after(&self, Finished { step, result, .. }: &Finished) -> Result<()> {
        match result {
            _ if !self.steps.contains(&step.id) => {}
            Subject::Module(module) if self.functions.is_none() => {
                tracing::info!(target: TARGET, step = step.id, text = %print_module(module));
            }
            _ => result
                .functions()
                .iter()
                .for_each(|func| self.dump(step, result.declarations(), func)),
        }
        Ok(())
    }
}

/// Prints what a [`Dumper`] publishes on standard error.
pub struct DumpLayer;

impl<S: Subscriber> Layer<S> for DumpLayer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if event.metadata().target() == TARGET {
            let mut dump = Dump(String::new());
            event.record(&mut dump);
            output::report(dump.0);
        }
    }
}

struct Dump(String);

impl Visit for Dump {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0 += if field.name() == "step" { "; after " } else { " on " };
        self.0 += value;
    }

    fn record_debug(&mut self, _: &Field, text: &dyn fmt::Debug) {
        self.0 += &format!("\n{text:?}");
    }
}
