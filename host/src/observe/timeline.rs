//! A layer that keeps every span with its times. Time tables, traces and recordings all read it.

use std::cell::RefCell;
use std::fmt::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tracing::Subscriber;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;

/// The spans of one process.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Timeline {
    /// When the clock started, in microseconds since 1970.
    pub epoch: u64,
    /// The texts that spans refer to by number. The first is empty.
    pub strings: Vec<String>,
    /// In the order in which they ended.
    pub spans: Vec<Span>,
}

/// One stretch of work on one thread. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(from = "Columns", into = "Columns")]
pub struct Span {
    /// Who opened it.
    pub kind: SpanKind,
    /// A step's id, or the span's name.
    pub name: u32,
    /// A step's pass, or the span's name.
    pub pass: u32,
    /// A step's function, or the span's fields.
    pub subject: u32,
    /// The thread, counting from 0.
    pub thread: u32,
    /// When it began.
    pub start: u64,
    /// How long it lasted.
    pub duration: u64,
    /// Its duration less that of the passes and phases within it.
    pub own: u64,
    /// The instruction count before a pass.
    pub before: u32,
    /// The count after a pass that changed something.
    pub after: Option<u32>,
}

/// A span as it is stored, without the names of its fields.
type Columns = (SpanKind, u32, u32, u32, u32, u64, u64, u64, u32, Option<u32>);

impl From<Columns> for Span {
    fn from(
        (kind, name, pass, subject, thread, start, duration, own, before, after): Columns,
    ) -> Self {
        Self { kind, name, pass, subject, thread, start, duration, own, before, after }
    }
}

impl From<Span> for Columns {
    fn from(span: Span) -> Self {
        let Span { kind, name, pass, subject, thread, start, duration, own, before, after } = span;
        (kind, name, pass, subject, thread, start, duration, own, before, after)
    }
}

/// Who opened a span.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SpanKind {
    /// The host, around a pass.
    #[default]
    Pass,
    /// The host, around other work.
    Phase,
    /// A plugin.
    Plugin,
}

impl Timeline {
    /// The text with this number.
    pub fn text(&self, number: u32) -> &str {
        self.strings.get(number as usize).map_or("", String::as_str)
    }
}

/// Builds a [`Timeline`]. Clones share it.
#[derive(Clone)]
pub struct TimelineLayer {
    started: Instant,
    shared: Arc<Mutex<Shared>>,
}

struct Shared {
    timeline: Timeline,
    numbers: FxHashMap<String, u32>,
}

thread_local! {
    /// The spans that this thread has opened and not closed, innermost last.
    static OPEN: RefCell<Vec<Open>> = const { RefCell::new(Vec::new()) };
    static TRACK: Track = Track(LIVE_THREADS.fetch_add(1, Ordering::Relaxed));
}

struct Open {
    id: Id,
    span: Span,
    entered: bool,
    /// The time spent in passes and phases within it.
    inner: u64,
}

/// A thread's number. Helper threads come and go in batches, so each takes one that was freed.
struct Track(u32);

static LIVE_THREADS: AtomicU32 = AtomicU32::new(0);

impl Drop for Track {
    fn drop(&mut self) {
        LIVE_THREADS.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Default for TimelineLayer {
    fn default() -> Self {
        let epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let timeline = Timeline { epoch, ..Timeline::default() };
        let mut shared = Shared { timeline, numbers: FxHashMap::default() };
        shared.number("");
        Self { started: Instant::now(), shared: Arc::new(Mutex::new(shared)) }
    }
}

impl TimelineLayer {
    /// Takes the spans that have ended so far.
    pub fn take(&self) -> Timeline {
        let timeline = &mut self.lock().timeline;
        Timeline { spans: std::mem::take(&mut timeline.spans), ..timeline.clone() }
    }

    fn lock(&self) -> std::sync::MutexGuard<'_, Shared> {
        self.shared.lock().expect("no panic while locked")
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }
}

impl Shared {
    fn number(&mut self, text: &str) -> u32 {
        if let Some(&number) = self.numbers.get(text) {
            return number;
        }
        let number = self.timeline.strings.len() as u32;
        self.timeline.strings.push(text.to_owned());
        self.numbers.insert(text.to_owned(), number);
        number
    }
}

fn with_open(id: &Id, action: impl FnOnce(&mut Open, &mut [Open])) {
    OPEN.with_borrow_mut(|open| {
        if let Some(position) = open.iter().rposition(|other| other.id == *id) {
            let (outer, rest) = open.split_at_mut(position);
            action(&mut rest[0], outer);
        }
    });
}

impl<S: Subscriber> Layer<S> for TimelineLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, _: Context<'_, S>) {
        let (name, target) = (attributes.metadata().name(), attributes.metadata().target());
        let mut span = Span { thread: TRACK.with(|track| track.0), ..Span::default() };
        if name == "pass" && target == "passel_host::observe" {
            attributes.record(&mut PassFields { span: &mut span, shared: Some(&mut self.lock()) });
        } else {
            let forwarded = target == "plugin";
            let mut fields = OtherFields { forwarded, name: name.to_owned(), text: String::new() };
            attributes.record(&mut fields);
            let own = target.starts_with("passel_host") || target.starts_with("passel_driver");
            span.kind = if own { SpanKind::Phase } else { SpanKind::Plugin };
            let mut shared = self.lock();
            span.name = shared.number(&fields.name);
            span.pass = span.name;
            span.subject = shared.number(fields.text.trim_start());
        }
        OPEN.with_borrow_mut(|open| {
            open.push(Open { id: id.clone(), span, entered: false, inner: 0 })
        });
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, _: Context<'_, S>) {
        with_open(id, |open, _| {
            values.record(&mut PassFields { span: &mut open.span, shared: None })
        });
    }

    fn on_enter(&self, id: &Id, _: Context<'_, S>) {
        with_open(id, |open, _| {
            (open.span.start, open.entered, open.inner) = (self.now(), true, 0)
        });
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        with_open(id, |open, outer| {
            open.entered = false;
            open.span.duration = self.now() - open.span.start;
            open.span.own = open.span.duration.saturating_sub(open.inner);
            let counts = |open: &Open| open.span.kind != SpanKind::Plugin;
            let parent = outer.iter_mut().rfind(|outer| outer.entered && counts(outer));
            if let Some(parent) = parent.filter(|_| counts(open)) {
                parent.inner += open.span.duration;
            }
            self.lock().timeline.spans.push(open.span);
        });
    }

    fn on_close(&self, id: Id, _: Context<'_, S>) {
        OPEN.with_borrow_mut(|open| open.retain(|other| other.id != id));
    }
}

struct PassFields<'a> {
    span: &'a mut Span,
    shared: Option<&'a mut Shared>,
}

impl Visit for PassFields<'_> {
    fn record_str(&mut self, field: &Field, value: &str) {
        let Some(shared) = &mut self.shared else { return };
        match field.name() {
            "step" => self.span.name = shared.number(value),
            "pass" => self.span.pass = shared.number(value),
            _ => self.span.subject = shared.number(value),
        }
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        match field.name() {
            "before" => self.span.before = value as u32,
            "after" => self.span.after = Some(value as u32),
            _ => {}
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

struct OtherFields {
    forwarded: bool,
    name: String,
    text: String,
}

impl Visit for OtherFields {
    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "name" if self.forwarded => self.name = value.to_owned(),
            "fields" if self.forwarded => self.text = value.to_owned(),
            _ => self.record_debug(field, &value),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        write!(self.text, " {field}={value:?}").expect("a string takes any text");
    }
}
