//! `passel report`: a recording as tables, JSON, a trace or a page; or two recordings compared.

mod compare;
mod page;

use std::path::PathBuf;

use passel_host::observe::{self, Process, Row, SpanKind};
use passel_host::pipeline::glob_matches;
use passel_host::{Error, Result, output};
use serde_json::json;

use crate::record::{self, Record};
use crate::support::diff;

#[derive(clap::Args)]
pub struct Arguments {
    /// A directory written by --record or PASSEL_RECORD
    recording: PathBuf,
    /// A second one, to find where they diverge and compare their times
    #[arg(conflicts_with_all = ["html", "trace", "function"])]
    other: Option<PathBuf>,
    /// Print JSON instead of tables
    #[arg(long, conflicts_with = "function")]
    json: bool,
    /// Write one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Follow the matching functions pass by pass, as diffs
    #[arg(long, value_name = "GLOB")]
    function: Option<String>,
}

const FUNCTIONS_SHOWN: usize = 15;

pub fn run(arguments: &Arguments) -> Result<()> {
    let records = record::load(&arguments.recording)?;
    if let Some(other) = &arguments.other {
        return output::print(compare::report(&records, &record::load(other)?, arguments.json));
    }
    if let Some(path) = &arguments.html {
        output::write(path, page::render(&records))?;
    }
    if let Some(path) = &arguments.trace {
        let processes: Vec<_> = records
            .iter()
            .map(|record| Process { name: &record.source, timeline: &record.timeline })
            .collect();
        output::write_with(path, |out| observe::write_trace(&processes, out))?;
    }
    match &arguments.function {
        Some(pattern) => follow(&records, pattern),
        None if arguments.json => output::print(format!("{:#}\n", summary(&records))),
        None if arguments.html.is_some() || arguments.trace.is_some() => Ok(()),
        None => output::print(tables(&records)),
    }
}

pub fn by_pass(records: &[Record]) -> Vec<Row> {
    observe::totals_by(records.iter().map(|record| &record.timeline), |span| Some(span.pass))
}

/// Functions of different files are kept apart, as `file: function`.
fn by_function(records: &[Record]) -> Vec<Row> {
    let of_record = |record: &Record| {
        let prefix = if records.len() > 1 { format!("{}: ", record.source) } else { String::new() };
        function_rows(record)
            .into_iter()
            .map(move |row| Row { name: format!("{prefix}{}", row.name), ..row })
    };
    let mut rows: Vec<_> = records.iter().flat_map(of_record).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.nanoseconds));
    rows
}

fn function_rows(record: &Record) -> Vec<Row> {
    observe::totals_by([&record.timeline], |span| {
        (span.kind == SpanKind::Pass && span.subject != 0).then_some(span.subject)
    })
}

fn tables(records: &[Record]) -> String {
    let count = |of: fn(&Record) -> usize| records.iter().map(of).sum::<usize>();
    let (functions, remarks) =
        (count(|record| record.functions.len()), count(|record| record.remarks.len()));
    let failures: String = records
        .iter()
        .filter_map(|record| {
            Some(format!("{} failed: {}\n", record.source, record.error.as_ref()?))
        })
        .collect();
    format!(
        "{} files, {functions} functions, {remarks} remarks\n{failures}\n{}\n\n{}\n",
        records.len(),
        observe::time_table("pass", &by_pass(records), usize::MAX),
        observe::time_table("function", &by_function(records), FUNCTIONS_SHOWN),
    )
}

fn summary(records: &[Record]) -> serde_json::Value {
    let file = |record: &Record| json!({ "source": record.source, "command": record.command, "error": record.error });
    json!({
        "version": 1,
        "files": records.iter().map(file).collect::<Vec<_>>(),
        "passes": by_pass(records),
        "steps": observe::totals_by(records.iter().map(|record| &record.timeline), |span| Some(span.name)),
        "functions": by_function(records),
        "remarks": records.iter().flat_map(|record| &record.remarks).collect::<Vec<_>>(),
    })
}

fn follow(records: &[Record], pattern: &str) -> Result<()> {
    let all = || records.iter().flat_map(|record| &record.functions);
    let mut text = String::new();
    for history in all().filter(|history| glob_matches(pattern, &history.name)) {
        let mut previous = None;
        for version in &history.versions {
            let current = history.text(version);
            text += &match previous.replace(current.clone()) {
                None => format!("== {} as it began ==\n{current}", history.name),
                Some(old) => format!(
                    "== {} after {} ==\n{}",
                    history.name,
                    version.step,
                    diff(&old, &current, usize::MAX)
                ),
            };
        }
    }
    if text.is_empty() {
        let hint =
            passel_host::error::suggestion(pattern, all().map(|history| history.name.as_str()));
        return Err(Error::input(format!("no recorded function is called `{pattern}`{hint}")));
    }
    output::print(text)
}
