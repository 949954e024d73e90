//! Runs a command that may crash or hang, and measures it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use passel_host::signals::Cleanup;
use passel_host::{Error, Result};

/// A command that has ended.
pub struct Ended {
    /// None if it ran out of time.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
    /// Its processor time, with that of the children it waited for.
    pub cpu_seconds: f64,
}

impl Ended {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// How it failed, in one line.
    pub fn complaint(&self) -> String {
        let Some(status) = self.status else { return "it ran out of time".to_owned() };
        let line = self
            .stderr
            .lines()
            .find(|line| line.contains("error"))
            .or(self.stderr.lines().next_back());
        line.map_or_else(|| status.to_string(), str::to_owned)
    }
}

/// A command that runs this executable, untouched by a surrounding recording or blame.
pub fn passel() -> Result<Command> {
    let executable = env::current_exe()
        .map_err(|error| Error::input(format!("cannot find passel itself: {error}")))?;
    let mut command = Command::new(executable);
    command.env_remove("PASSEL_RECORD").env_remove(crate::blame::VARIABLE);
    Ok(command)
}

/// Runs `command` without input. After `limit` it is killed, with all that it has started.
pub fn run(command: &mut Command, limit: Duration) -> Result<Ended> {
    let program = command.get_program().to_owned();
    try_run(command, limit).map_err(Error::io("run", Path::new(&program)))
}

fn try_run(command: &mut Command, limit: Duration) -> io::Result<Ended> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let child = command.process_group(0).spawn()?;
    let _cleanup = Cleanup::process_group(&child);
    let id = child.id() as i32;

    let (done, waiting) = mpsc::channel::<()>();
    let timer = thread::spawn(move || {
        let late = waiting.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
        if late {
            // SAFETY: the group is the one just started, whose leader has not been waited for.
            unsafe { libc::kill(-id, libc::SIGKILL) };
        }
        late
    });
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, and both pointers are to locals.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(id, &mut status, 0, &mut usage), usage)
    };
    if waited < 0 {
        return Err(io::Error::last_os_error());
    }
    drop(done);
    let late = timer.join().expect("the timer does not panic");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(Ended {
        status: (!late).then(|| ExitStatus::from_raw(status)),
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
    })
}

/// Bytes that are not UTF-8 are escaped, so that different outputs stay different.
fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(1 << 28).read_to_end(&mut bytes)?;
    Ok(bytes
        .utf8_chunks()
        .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
        .collect())
}
