//! `passel blame`: finds the one run of a pass that makes a command fail.
//!
//! If the compiler itself fails, its log names the run. Otherwise the optional runs are bisected,
//! first by file and then within the file. Leaving out all runs from some point on is always
//! legal, and does not disturb the earlier ones.

mod probe;
mod reproducer;
mod shrink;
mod trial;

use std::path::PathBuf;
use std::time::Duration;

use passel_host::{Error, Result, output};

pub use self::probe::Probe;
use self::probe::{Capture, Plan, Run};
use self::trial::{Bench, Trial};
use crate::support::{diff, head};

/// Names the directory through which blame steers the compiles of a command.
pub const VARIABLE: &str = "PASSEL_BLAME";

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the reproducer
    #[arg(short, long, value_name = "FILE", default_value = "reproducer.pir")]
    output: PathBuf,
    /// Count the command as failed after this long
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = passel_driver::seconds)]
    timeout: Duration,
    /// Count a pass as hung after this long
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = passel_driver::seconds)]
    pass_timeout: Duration,
    /// A command that compiles with passel afresh each time, and fails. One word is run by the shell
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut bench = Bench::new(&arguments.command, arguments.timeout)?;
    let plan = Plan { pass_timeout: arguments.pass_timeout, ..Plan::default() };
    let first = bench.run("with every pass", &plan)?;
    if first.ended.succeeded() {
        return Err(Error::input("the command succeeds, so there is nothing to blame"));
    }
    if first.logs.is_empty() {
        let complaint = first.ended.complaint();
        return Err(Error::input(format!(
            "the command fails without running a pass of passel: {complaint}"
        )));
    }

    let crashed = first.logs.iter().find_map(|(key, log)| Some((key.clone(), log.fault?)));
    let (plan, (key, number)) = match crashed.clone() {
        Some(culprit) => (plan, culprit),
        None => bisect(&mut bench, plan, &first)?,
    };
    let capture = bench.capture(&plan, &key, number)?;
    let log = &first.logs[&key];
    let mut text = verdict(&log.runs[number].0, &log.source, &capture);
    if crashed.is_some() {
        let all = format!("{}{}", first.ended.stderr, first.ended.stdout);
        text += &all
            .find("passel: internal error")
            .map(|start| head(&all[start..], 1))
            .unwrap_or_default();
    }
    output::print(text)?;
    output::print(reproducer::write(&capture, crashed.is_some(), &arguments.output)?)
}

/// The unit and run with which the command starts to fail, and the plan that ends with that run.
fn bisect(bench: &mut Bench, mut plan: Plan, first: &Trial) -> Result<(Plan, (String, usize))> {
    let mut fails = |purpose: String, plan: &Plan| {
        let trial = bench.run(&purpose, plan)?;
        if trial.logs.is_empty() { Err(not_repeatable()) } else { Ok(!trial.ended.succeeded()) }
    };
    let keys: Vec<&String> = first.logs.keys().collect();
    let optimizing = |count: usize| keys[count..].iter().map(|&key| (key.clone(), 0)).collect();
    plan.limits = optimizing(0);
    if fails("with only the mandatory passes".to_owned(), &plan)? {
        return Err(Error::input(
            "the command fails even with only the mandatory passes, so the fault is in one of those, \
             in the front end, or in the program",
        ));
    }
    let count = least_failing(keys.len(), |count| {
        fails(
            format!("optimizing {count} of {} files", keys.len()),
            &Plan { limits: optimizing(count), ..plan.clone() },
        )
    })?;
    let (key, log) = (keys[count - 1], &first.logs[keys[count - 1]]);
    plan.limits = optimizing(count);

    let changes =
        log.runs.iter().enumerate().filter(|(_, (run, changed))| run.optional && *changed);
    let changes: Vec<usize> = changes.map(|(number, _)| number).collect();
    let ending_at = |count: usize| {
        let mut plan = plan.clone();
        plan.limits.insert(key.clone(), changes[count - 1] + 1);
        plan
    };
    if changes.is_empty() {
        return Err(not_repeatable());
    }
    let count = least_failing(changes.len(), |count| {
        fails(
            format!("with {count} of {} changes to {}", changes.len(), log.source),
            &ending_at(count),
        )
    })?;
    Ok((ending_at(count), (key.clone(), changes[count - 1])))
}

/// The least count from 1 to `most` that fails, given that 0 does not and `most` does.
fn least_failing(most: usize, mut fails: impl FnMut(usize) -> Result<bool>) -> Result<usize> {
    let (mut good, mut bad) = (0, most);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *if fails(middle)? { &mut bad } else { &mut good } = middle;
    }
    Ok(bad)
}

fn verdict(run: &Run, source: &str, capture: &Capture) -> String {
    let names = match (&run.function, &capture.after) {
        (Some(function), _) => vec![function.as_str()],
        (None, Some(after)) => changed_functions(&capture.before, after),
        (None, None) => Vec::new(),
    };
    let place = match names[..] {
        [] => String::new(),
        [name] => format!(" in function `{name}`"),
        _ => format!(" in one of {} functions, first `{}`,", names.len(), names[0]),
    };
    let change =
        capture.after.as_ref().map(|after| diff(&capture.before, after, 60)).unwrap_or_default();
    format!("At fault: step `{}`{place} of {source}\n{change}", run.step)
}

/// The names of the functions whose text differs between two modules.
fn changed_functions<'a>(before: &str, after: &'a str) -> Vec<&'a str> {
    let old: rustc_hash::FxHashSet<_> = before.split("\ndefine @").map(str::trim_end).collect();
    let new = after.split("\ndefine @").skip(1).filter(|body| !old.contains(body.trim_end()));
    new.filter_map(|body| body.split('(').next()).collect()
}

fn not_repeatable() -> Error {
    Error::input(
        "the command does not compile the same files each time; make it rebuild, as `make -B` does",
    )
}
