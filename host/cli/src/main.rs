//! The `passel` executable: what it embeds, and which command goes where.

use std::ffi::OsString;
use std::process::ExitCode;
use std::{env, thread};

use clap::{CommandFactory, Parser};
use passel_driver::{Installation, Mode, inspect};
use passel_host::error::FAULT_STATUS;
use passel_host::{Error, Result, output, run, signals};

/// It also takes the place of the C library's `malloc`, which is the one that plugins call. With
/// that one, a fifth of a large compile goes to searching free lists.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

macro_rules! pipelines {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../../pipelines/", $name, ".toml")))),*]
    };
}

static INSTALLATION: Installation = Installation {
    plugins: include!(concat!(env!("OUT_DIR"), "/bundled.rs")),
    pipelines: pipelines!["O0", "O1", "O2", "O3", "Os"],
    tools: passel_workbench::tools,
};

static SDK_FILES: passel_workbench::Files = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

/// An optimizing C compiler whose front ends, passes and targets are plugins
#[derive(Parser)]
#[command(name = "passel", version)]
enum Command {
    /// Compile and link, with gcc's options
    Cc(Compile),
    /// Compile a program and run it; its arguments follow `--`
    Run(Compile),
    /// Run passes on textual IR or machine IR, and print the result
    Opt(Compile),
    /// List the plugins, and the file that each comes from
    Plugins(inspect::Listing),
    /// List the passes, with their options and properties
    Passes(inspect::Listing),
    /// Resolve, validate and compare pipelines
    #[command(subcommand)]
    Pipeline(inspect::PipelineCommand),
    #[command(flatten)]
    Workbench(passel_workbench::Command),
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

/// These commands read their own arguments, which follow gcc's conventions and not clap's.
#[derive(clap::Args)]
struct Compile {}

fn main() -> ExitCode {
    // SAFETY: no file is open yet.
    unsafe { run::join_jobserver() };
    signals::install();
    let worker = thread::Builder::new().stack_size(run::STACK_BYTES);
    // Under a limit on address space there may be no room for the large stack.
    let result = worker.spawn(dispatch).map_or_else(|_| Ok(dispatch()), thread::JoinHandle::join);
    ExitCode::from(match result {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => {
            if !matches!(error, Error::Reported) {
                output::report(&error);
            }
            error.status()
        }
        Err(_) => FAULT_STATUS,
    })
}

fn dispatch() -> Result<u8> {
    let not_text =
        |argument: OsString| Error::input(format!("the argument {argument:?} is not UTF-8"));
    let arguments = env::args_os().map(|argument| argument.into_string().map_err(not_text));
    let arguments = arguments.collect::<Result<Vec<_>>>()?;
    let compile =
        |mode, skipped: usize| passel_driver::compile(&INSTALLATION, mode, &arguments[skipped..]);
    match (arguments.first(), arguments.get(1).map(String::as_str)) {
        // A link by this name serves build systems that want a compiler of one word.
        (Some(program), _) if program.ends_with("passel-cc") => return compile(Mode::Cc, 1),
        (_, Some("cc")) => return compile(Mode::Cc, 2),
        (_, Some("run")) => return compile(Mode::Run, 2),
        (_, Some("opt")) => return compile(Mode::Opt, 2),
        _ => {}
    }
    match Command::try_parse_from(&arguments) {
        Err(usage) => passel_driver::explain(&usage),
        Ok(Command::Cc(_) | Command::Run(_) | Command::Opt(_)) => unreachable!("dispatched above"),
        Ok(Command::Plugins(listing)) => inspect::plugins(&INSTALLATION, &listing),
        Ok(Command::Passes(listing)) => inspect::passes(&INSTALLATION, &listing),
        Ok(Command::Pipeline(command)) => inspect::pipeline(&INSTALLATION, &command),
        Ok(Command::Workbench(command)) => command.run(&INSTALLATION, SDK_FILES),
        Ok(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "passel", &mut script);
            output::print(script).map(|()| 0)
        }
    }
}
