//! Sums spans into the table that `--time-passes` prints.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Span, SpanKind, Timeline};

/// The sum of some spans.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Row {
    /// What they have in common.
    pub name: String,
    /// Their own time in nanoseconds, over all threads.
    pub nanoseconds: u64,
    /// How many there are.
    pub runs: u64,
    /// How many changed the IR.
    pub changes: u64,
    /// The instructions that they added, less those that they removed.
    pub growth: i64,
}

/// Sums passes and phases by the string that `key` picks, slowest first.
pub fn totals_by<'a>(
    timelines: impl IntoIterator<Item = &'a Timeline>,
    key: impl Fn(&Span) -> Option<u32>,
) -> Vec<Row> {
    let mut rows: FxHashMap<&str, Row> = FxHashMap::default();
    for timeline in timelines {
        for span in timeline.spans.iter().filter(|span| span.kind != SpanKind::Plugin) {
            let Some(name) = key(span) else { continue };
            let row = rows.entry(timeline.text(name)).or_default();
            row.nanoseconds += span.own;
            row.runs += 1;
            if let Some(after) = span.after {
                row.changes += 1;
                row.growth += i64::from(after) - i64::from(span.before);
            }
        }
    }
    let named = rows.into_iter().map(|(name, row)| Row { name: name.to_owned(), ..row });
    let mut rows: Vec<_> = named.collect();
    rows.sort_by(|a, b| b.nanoseconds.cmp(&a.nanoseconds).then_with(|| a.name.cmp(&b.name)));
    rows
}

/// The first `limit` of `rows` as a table, whose last column is headed `heading`.
pub fn time_table(heading: &str, rows: &[Row], limit: usize) -> String {
    let total: u64 = rows.iter().map(|row| row.nanoseconds).sum();
    let milliseconds = |nanoseconds: u64| nanoseconds as f64 / 1e6;
    let mut table = format!("        ms      %     runs  changed     insts  {heading}\n");
    for Row { name, nanoseconds, runs, changes, growth } in rows.iter().take(limit) {
        let time = milliseconds(*nanoseconds);
        let share = 100.0 * *nanoseconds as f64 / total.max(1) as f64;
        writeln!(table, "{time:10.3} {share:6.1} {runs:8} {changes:8} {growth:+9}  {name}")
            .expect("a string takes any text");
    }
    table + &format!("{:10.3} {:6.1} {:28} total", milliseconds(total), 100.0, "")
}
