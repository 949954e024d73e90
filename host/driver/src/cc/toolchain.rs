//! The system's assembler and linker, by the names that the target gives.

use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::thread::{self, JoinHandle};

use passel_host::signals::Cleanup;
use passel_host::{Error, Result, output};
use passel_sdk::abi_stable::std_types::RString;
use passel_sdk::target::Target;

use crate::Invocation;

#[derive(Clone, Copy)]
pub(super) struct Toolchain<'a> {
    pub target: Target,
    pub invocation: &'a Invocation,
}

/// A child process, which is stopped if it is dropped or passel is interrupted.
pub(super) struct Running {
    child: Child,
    _cleanup: Cleanup,
}

/// An assembler that reads from a pipe.
pub(super) struct Assembler {
    process: Running,
    messages: JoinHandle<Vec<u8>>,
}

/// How an assembler failed.
pub(super) struct Failure {
    pub status: ExitStatus,
    /// It found fault with a line of its input, rather than, say, with a full disk.
    pub blames_input: bool,
}

impl Toolchain<'_> {
    /// The command that assembles standard input, or the files added to it, into `object`.
    pub fn assembler(&self, object: &Path) -> Result<Command> {
        let mut command = self.command(&self.target.tools().assembler, "assembler")?;
        for directory in &self.invocation.source.include_directories {
            command.args(["-I", directory]);
        }
        command.args(&self.invocation.assembler).arg("-o").arg(object);
        Ok(command)
    }

    /// Starts an assembler that works through its input while that is still being compiled.
    pub fn pipe_to_assembler(&self, object: &Path) -> Result<(Assembler, ChildStdin)> {
        let mut process =
            self.start(self.assembler(object)?.stdin(Stdio::piped()).stderr(Stdio::piped()))?;
        let pipe = process.child.stdin.take().expect("it was piped");
        let mut errors = process.child.stderr.take().expect("it was piped");
        let listener = thread::Builder::new().stack_size(1 << 16).spawn(move || {
            let mut messages = Vec::new();
            errors.read_to_end(&mut messages).ok();
            messages
        });
        let messages =
            listener.map_err(|error| Error::input(format!("cannot start a thread: {error}")))?;
        // SAFETY: the descriptor is open. If the pipe cannot grow, writes just wait sooner.
        unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
        Ok((Assembler { process, messages }, pipe))
    }

    pub fn linker(&self) -> Result<Command> {
        let mut command = self.command(&self.target.tools().linker, "linker")?;
        command
            .args(self.invocation.options.sysroot.iter().map(|root| format!("--sysroot={root}")));
        // CMake learns the implicit libraries from what this prints.
        command.args(self.invocation.verbose.then_some("-v"));
        Ok(command)
    }

    /// The command that runs `program`, under the target's emulator if it needs one.
    pub fn launcher(&self, program: &Path) -> Result<Command> {
        let emulator = &self.target.tools().emulator;
        if emulator.is_empty() {
            return Ok(Command::new(program));
        }
        let mut command = self.command(emulator, "emulator")?;
        command.arg(program);
        Ok(command)
    }

    fn command(&self, words: &[RString], role: &str) -> Result<Command> {
        let (program, arguments) = words.split_first().ok_or_else(|| {
            Error::input(format!(
                "the target `{}` has no {role}; use -S",
                self.target.identity().arch
            ))
        })?;
        let mut command = Command::new(program.as_str());
        command.args(arguments.iter().map(RString::as_str));
        Ok(command)
    }

    pub fn start(&self, command: &mut Command) -> Result<Running> {
        self.start_with(command, Cleanup::process)
    }

    fn start_with(&self, command: &mut Command, cleanup: fn(&Child) -> Cleanup) -> Result<Running> {
        if self.invocation.verbose {
            output::report(format!(" {command:?}"));
        }
        let child = command.spawn().map_err(|error| self.cannot_start(command, &error))?;
        Ok(Running { _cleanup: cleanup(&child), child })
    }

    /// Runs a tool that explains its own failures.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        // Stopping only `cc` would leave `ld` to write its output after all.
        let command = command.process_group(0);
        let status = self.start_with(command, Cleanup::process_group)?.wait()?;
        if status.success() {
            return Ok(());
        }
        Err(Error::input(format!("`{}` failed ({status})", command.get_program().display())))
    }

    fn cannot_start(&self, command: &Command, error: &io::Error) -> Error {
        let packages: Vec<_> = self.target.tools().packages.iter().map(RString::as_str).collect();
        let hint = match error.kind() {
            ErrorKind::NotFound if !packages.is_empty() => {
                format!("; on Debian, install {}", packages.join(" "))
            }
            _ => String::new(),
        };
        Error::input(format!("cannot run `{}`: {error}{hint}", command.get_program().display()))
    }
}

impl Running {
    pub fn wait(mut self) -> Result<ExitStatus> {
        self.child.wait().map_err(|error| Error::input(format!("cannot wait for a tool: {error}")))
    }
}

impl Assembler {
    /// Whether it has already ended, and badly.
    pub fn has_failed(&mut self) -> bool {
        let ended = self.process.child.try_wait();
        ended.is_ok_and(|status| status.is_some_and(|status| !status.success()))
    }

    /// Waits for it to end, and passes on what it said.
    pub fn finish(self) -> Result<Option<Failure>> {
        let status = self.process.wait()?;
        let messages = self.messages.join().unwrap_or_default();
        let messages = String::from_utf8_lossy(&messages);
        if !messages.is_empty() {
            output::report(messages.trim_end());
        }
        // Such a message begins `FILE:LINE:`.
        let blames_input = messages.split(':').any(|field| field.parse::<u32>().is_ok());
        Ok((!status.success()).then_some(Failure { status, blames_input }))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both do nothing for a child that has been waited for.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// The number that a shell would give for `status`.
pub(super) fn shell_status(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
