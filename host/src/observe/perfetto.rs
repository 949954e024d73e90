//! Writes timelines in the Trace Event format, which Perfetto and `chrome://tracing` open.

use std::io::{self, Write};

use serde_json::json;

use super::{SpanKind, Timeline};

/// One compile in a trace.
pub struct Process<'a> {
    /// The title of its group of tracks.
    pub name: &'a str,
    /// Its spans.
    pub timeline: &'a Timeline,
}

/// Writes `processes` on one clock.
pub fn write_trace(processes: &[Process], out: impl Write) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    let first_epoch = processes.iter().map(|process| process.timeline.epoch).min().unwrap_or(0);
    out.write_all(b"{\"traceEvents\":[")?;
    for (pid, Process { name, timeline }) in (1..).zip(processes) {
        let title =
            json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": name } });
        write!(out, "{}\n{title}", if pid == 1 { "" } else { "," })?;
        let offset = (timeline.epoch - first_epoch) * 1000;
        let mut writer = EventWriter {
            out: &mut out,
            quoted: timeline.strings.iter().map(|text| json!(text).to_string()).collect(),
        };
        for span in &timeline.spans {
            let (category, subject) = match span.kind {
                SpanKind::Pass => ("pass", "function"),
                SpanKind::Phase => ("phase", "fields"),
                SpanKind::Plugin => ("plugin", "fields"),
            };
            writer.raw(",\n{\"ph\":\"X\",\"cat\":\"")?.raw(category)?;
            writer.raw("\",\"name\":")?.text(span.name)?;
            writer.raw(",\"pid\":")?.number(pid)?.raw(",\"tid\":")?.number(span.thread.into())?;
            writer.raw(",\"ts\":")?.number(offset + span.start)?;
            writer.raw("e-3,\"dur\":")?.number(span.duration)?;
            writer.raw("e-3,\"args\":{\"")?.raw(subject)?.raw("\":")?.text(span.subject)?;
            if span.kind == SpanKind::Pass {
                writer.raw(",\"pass\":")?.text(span.pass)?;
                writer.raw(",\"before\":")?.number(span.before.into())?;
                writer.raw(",\"after\":")?.number(span.after.unwrap_or(span.before).into())?;
            }
            writer.raw("}}")?;
        }
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

/// Quotes each string once and formats no floats: a large compile has a million spans.
struct EventWriter<'a, W> {
    out: &'a mut W,
    quoted: Vec<String>,
}

impl<W: Write> EventWriter<'_, W> {
    #[inline]
    fn raw(&mut self, json: &str) -> io::Result<&mut Self> {
        self.out.write_all(json.as_bytes())?;
        Ok(self)
    }

    fn text(&mut self, number: u32) -> io::Result<&mut Self> {
        let quoted = self.quoted.get(number as usize).map_or("\"\"", String::as_str);
        self.out.write_all(quoted.as_bytes())?;
        Ok(self)
    }

    fn number(&mut self, number: u64) -> io::Result<&mut Self> {
        serde_json::to_writer(&mut *self.out, &number)?;
        Ok(self)
    }
}
