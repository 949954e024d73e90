//! Reopens in the host the spans and events that a shared library forwards.
//!
//! `tracing` fixes names and fields at compile time, so each arrives as a span called `plugin`,
//! whose own name and fields are values. A span's handle is a counted pointer to it.

use std::sync::Arc;

use passel_sdk::abi::{Handle, TraceRecord};
use tracing::level_filters::LevelFilter;
use tracing::{Level, Span};

/// Expands `$body` once for each level, since a level must be a constant.
macro_rules! at_level {
    ($number:expr, $level:ident => $body:expr) => {
        at_level!($number, $level => $body; 1 ERROR, 2 WARN, 3 INFO, 4 DEBUG, _ TRACE)
    };
    ($number:expr, $level:ident => $body:expr; $($pattern:tt $name:ident),*) => {
        match $number {
            $($pattern => {
                const $level: Level = Level::$name;
                $body
            })*
        }
    };
}

pub(crate) extern "C" fn enabled(level: u8) -> bool {
    at_level!(level, LEVEL => LEVEL <= LevelFilter::current())
}

pub(crate) extern "C" fn event(record: &TraceRecord) {
    at_level!(record.level, LEVEL => tracing::event!(target: "plugin", LEVEL, "{}", fields(record)));
}

pub(crate) extern "C" fn open(record: &TraceRecord) -> Handle {
    let (name, fields) = (record.name.as_str(), fields(record));
    let span = at_level!(record.level, LEVEL => {
        tracing::span!(target: "plugin", LEVEL, "plugin", name, fields)
    });
    Handle(Arc::into_raw(Arc::new(span)).expose_provenance())
}

pub(crate) extern "C" fn enter(span: Handle) {
    // SAFETY: the library holds a count on the span.
    unsafe { span.get::<Span>() }.with_subscriber(|(id, subscriber)| subscriber.enter(id));
}

pub(crate) extern "C" fn exit(span: Handle) {
    // SAFETY: the library holds a count on the span.
    unsafe { span.get::<Span>() }.with_subscriber(|(id, subscriber)| subscriber.exit(id));
}

pub(crate) extern "C" fn retain(span: Handle) {
    // SAFETY: the library holds a count on the span.
    unsafe { Arc::<Span>::increment_strong_count(std::ptr::with_exposed_provenance(span.0)) }
}

pub(crate) extern "C" fn release(span: Handle) {
    // SAFETY: the library gives up a count that `open` or `retain` gave it.
    unsafe { Arc::<Span>::decrement_strong_count(std::ptr::with_exposed_provenance(span.0)) }
}

fn fields(record: &TraceRecord) -> String {
    let fields = record.fields.iter().map(|field| match field.name.as_str() {
        "message" => field.value.to_string(),
        name => format!("{name}={}", field.value),
    });
    fields.collect::<Vec<_>>().join(" ")
}
