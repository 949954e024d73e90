//! Forwards a shared library's `tracing` spans and events to the host.
//!
//! Each library has its own copy of `tracing`, which knows nothing of the host's subscriber.

use std::fmt::Debug;

use abi_stable::std_types::RVec;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber};

use super::{Handle, HostRef, TraceField, TraceRecord};

pub(super) extern "C" fn forward_tracing(host: HostRef) {
    // A plugin that installed a subscriber of its own keeps it.
    tracing::subscriber::set_global_default(Forwarder(host)).ok();
}

struct Forwarder(HostRef);

impl Subscriber for Forwarder {
    fn register_callsite(&self, _: &'static Metadata<'static>) -> Interest {
        Interest::sometimes()
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        (self.0.trace_enabled())(level_number(metadata))
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut record = empty_record(span.metadata());
        span.record(&mut |field: &Field, value: &dyn Debug| add_field(&mut record, field, value));
        Id::from_u64((self.0.span_open())(&record).0 as u64)
    }

    fn event(&self, event: &Event<'_>) {
        let mut record = empty_record(event.metadata());
        event.record(&mut |field: &Field, value: &dyn Debug| add_field(&mut record, field, value));
        (self.0.trace_event())(&record);
    }

    fn enter(&self, span: &Id) {
        (self.0.span_enter())(handle(span));
    }

    fn exit(&self, span: &Id) {
        (self.0.span_exit())(handle(span));
    }

    fn clone_span(&self, span: &Id) -> Id {
        (self.0.span_retain())(handle(span));
        span.clone()
    }

    fn try_close(&self, span: Id) -> bool {
        (self.0.span_release())(handle(&span));
        false
    }

    // A span reaches the host with the fields that it was opened with.
    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}
}

fn handle(span: &Id) -> Handle {
    Handle(span.into_u64() as usize)
}

fn level_number(metadata: &Metadata<'_>) -> u8 {
    match *metadata.level() {
        Level::ERROR => 1,
        Level::WARN => 2,
        Level::INFO => 3,
        Level::DEBUG => 4,
        Level::TRACE => 5,
    }
}

fn empty_record(metadata: &'static Metadata<'static>) -> TraceRecord<'static> {
    TraceRecord { level: level_number(metadata), name: metadata.name().into(), fields: RVec::new() }
}

fn add_field(record: &mut TraceRecord<'_>, field: &Field, value: &dyn Debug) {
    record
        .fields
        .push(TraceField { name: field.name().into(), value: format!("{value:?}").into() });
}
