//! passel's own options, which `cc`, `run` and `opt` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum};

/// Which of the compiling commands is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// `passel cc`.
    Cc,
    /// `passel run`.
    Run,
    /// `passel opt`.
    Opt,
}

/// A form that `--emit` can stop at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// IR, as it is just before ABI lowering
    Ir,
    /// Machine IR, as it is just before emission
    Mir,
    /// Assembly
    Asm,
}

const GCC_OPTIONS: &str = "\
gcc's options:
  -c -S -E -fsyntax-only -o FILE -x LANGUAGE @FILE        what to make, and from what
  -O0 -O1 -O2 -O3 -Os -Ofast -g                           the standard pipelines; line tables
  -march= -mcpu= -mtune= -mabi= -mFEATURE                 the processor
  -I -D -U -include -isystem -iquote -std= -M* -W* -f*    the language
  -L -l -Wl, -shared -static -pthread -nostdlib           linking
  -v --version -dumpmachine

`passel run` takes the program's arguments after `--`. PASSEL_PLUGIN_PATH lists more plugins, and
PASSEL_LOG (such as `debug`) prints spans and events.";

/// Compiles C or textual IR through a pipeline of passes
#[derive(Clone, Debug, Default, Parser)]
#[command(name = "passel", no_binary_name = true, args_override_self = true, after_help = GCC_OPTIONS)]
#[command(override_usage = "passel cc|run|opt [OPTIONS] FILES")]
pub struct Options {
    /// Compile for another machine
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// The root of the target's headers and libraries
    #[arg(long, value_name = "DIR")]
    pub sysroot: Option<String>,
    /// Stop at a textual form, and print it unless -o is given
    #[arg(long, value_name = "FORM")]
    pub emit: Option<Emit>,
    /// The most threads to use [default: make's spare job slots, or else every core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// The pipeline to run instead of the one that -O picks [env: PASSEL_PIPELINE]
    #[arg(long, value_name = "FILE")]
    pub pipeline: Option<String>,
    /// Run just these passes, or the pipeline's groups as @NAME
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub passes: Option<Vec<String>>,
    /// Load a plugin, whose passes win over others of the same name
    #[arg(long, value_name = "FILE")]
    pub plugin: Vec<PathBuf>,
    /// Leave out a pass, group or step
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub disable: Vec<String>,
    /// Set an option of a pass
    #[arg(long, value_name = "PASS.OPTION=VALUE")]
    pub set: Vec<String>,

    /// Verify the IR after each step (always on in `opt`)
    #[arg(long)]
    pub verify_each: bool,
    /// Print the IR after each step, and go on with what that text parses to
    #[arg(long)]
    pub reparse_each: bool,
    /// Interpret each changed function before and after each step, and compare
    #[arg(long)]
    pub check_each: bool,
    /// Fail if one run of a pass takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub pass_timeout: Option<Duration>,

    /// Print the time that each pass took
    #[arg(long)]
    pub time_passes: bool,
    /// Write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Print the IR after a pass, or after every change
    #[arg(long, value_name = "PASS|changed", value_delimiter = ',')]
    pub dump_after: Vec<String>,
    /// Dump only the functions whose names match
    #[arg(long, value_name = "GLOB", requires = "dump_after")]
    pub dump_function: Option<String>,
    /// Print what passes, or one pass, did and declined to do
    #[arg(long, value_name = "PASS", num_args = 0..=1, require_equals = true, value_delimiter = ',', default_missing_value = "*")]
    pub remarks: Vec<String>,
    /// Record times, remarks and every change, for `passel report` [env: PASSEL_RECORD]
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,
}

/// Reads a length of time for clap.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let number: f64 = text.parse().map_err(|_| "it is not a number")?;
    Duration::try_from_secs_f64(number).map_err(|error| error.to_string())
}
