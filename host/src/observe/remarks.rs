//! Remarks: what passes say that they did, or declined to do, at places in the source.

use std::fmt;
use std::sync::{Arc, Mutex};

use passel_sdk::plugin::{Position, RemarkKind};
use serde::{Deserialize, Serialize};
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;

const TARGET: &str = "passel::remark";

/// One remark. They sort by place.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Remark {
    /// The source file; empty if unknown.
    pub file: String,
    /// The line; 0 if unknown.
    pub line: u64,
    /// The column; 0 if unknown.
    pub column: u64,
    /// The function; empty for a module pass.
    pub function: String,
    /// The step's id.
    pub step: String,
    /// `applied` or `missed`.
    pub kind: String,
    /// What the pass said.
    pub text: String,
}

pub(crate) fn remark(
    kind: RemarkKind,
    step: &str,
    function: Option<&str>,
    position: Option<Position>,
    text: &str,
) {
    let Position { file, line, column, .. } = position.unwrap_or_default();
    let (kind, function, file) = (kind.name(), function.unwrap_or_default(), file.as_str());
    tracing::info!(target: TARGET, kind, step, function, file, line, column, text);
}

/// Gathers remarks. Clones share them.
#[derive(Clone, Default)]
pub struct RemarkLayer(Arc<Mutex<Vec<Remark>>>);

impl RemarkLayer {
    /// Takes the remarks so far, sorted and each once, so that threads make no difference.
    pub fn take(&self) -> Vec<Remark> {
        let mut remarks = std::mem::take(&mut *self.0.lock().expect("no panic while locked"));
        remarks.sort();
        remarks.dedup();
        remarks
    }
}

impl<S: Subscriber> Layer<S> for RemarkLayer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if event.metadata().target() == TARGET {
            let mut remark = Remark::default();
            event.record(&mut remark);
            self.0.lock().expect("no panic while locked").push(remark);
        }
    }
}

impl Visit for Remark {
    fn record_str(&mut self, field: &Field, value: &str) {
        *match field.name() {
            "kind" => &mut self.kind,
            "step" => &mut self.step,
            "function" => &mut self.function,
            "file" => &mut self.file,
            _ => &mut self.text,
        } = value.to_owned();
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        *if field.name() == "line" { &mut self.line } else { &mut self.column } = value;
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, function, step, kind, text } = self;
        match file.as_str() {
            "" => write!(f, "passel: ")?,
            _ => write!(f, "{file}:{line}:{column}: ")?,
        }
        write!(f, "{kind}: {text} [{step}")?;
        if !function.is_empty() {
            write!(f, " in {function}")?;
        }
        write!(f, "]")
    }
}
