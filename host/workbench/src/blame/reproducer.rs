//! Writes a file that one `passel opt` line replays, shrunk if `opt` can see the fault.

use std::path::Path;
use std::time::Duration;

use passel_host::Result;
use passel_host::error::FAULT_STATUS;
use passel_host::output::{self, Scratch};
use passel_sdk::ir::Type;

use super::probe::Capture;
use super::shrink;
use crate::process;
use crate::support::shell_line;

/// What a pass can be caught doing. A smaller input must show the same one.
const DEEDS: [&str; 5] = ["panicked", "crashed", "hung", "left invalid IR", crate::check::DEED];

/// Ample for a pass on one function, and short enough to try many inputs that hang.
const PASS_TIMEOUT: &str = "--pass-timeout=0.5";

/// Writes the reproducer to `path`, and returns what to tell the user.
pub fn write(capture: &Capture, compiler_failed: bool, path: &Path) -> Result<String> {
    let scratch = Scratch::new(".pir")?;
    let deed_of = |text: &str, checks: &[&str]| -> Result<Option<&'static str>> {
        output::write(scratch.path(), text)?;
        let mut command = process::passel()?;
        command
            .arg("opt")
            .arg(scratch.path())
            .args(&capture.options)
            .args(checks)
            .env_remove("PASSEL_PIPELINE");
        let ended = process::run(&mut command, Duration::from_secs(60))?;
        let faulted = ended.status.and_then(|status| status.code()) == Some(FAULT_STATUS.into());
        let line = ended
            .stderr
            .lines()
            .find(|line| line.starts_with("passel: internal error"))
            .unwrap_or_default();
        Ok(DEEDS.into_iter().find(|deed| faulted && line.contains(&format!(" {deed}"))))
    };

    let mut checks = vec![PASS_TIMEOUT];
    let mut deed = if compiler_failed { deed_of(&capture.before, &checks)? } else { None };
    if deed.is_none() {
        checks.push("--check-each");
        deed = deed_of(&capture.before, &checks)?;
    }
    let mut text = capture.before.clone();
    if deed.is_some() {
        output::report("blame: shrinking");
        let pointer = if capture.pointer_bits == 32 { Type::PTR32 } else { Type::PTR };
        text = shrink::shrink(&text, pointer, &mut |candidate| {
            deed_of(candidate, &checks).is_ok_and(|found| found == deed)
        });
    }

    let mut words = vec!["passel".to_owned(), "opt".to_owned(), path.display().to_string()];
    words.extend(capture.options.iter().cloned());
    words.extend(match deed {
        Some("hung") => Some(PASS_TIMEOUT.to_owned()),
        Some(crate::check::DEED) => Some("--check-each".to_owned()),
        _ => None,
    });
    let line = shell_line(&words);
    let text = format!("; {}\n{text}", line.replace(['\n', '\r'], " "));
    output::write(path, &text)?;
    let size = text.lines().count();
    let how = match deed {
        Some(_) => format!("shrunk to {size} lines. To see the fault"),
        None => format!(
            "{size} lines, not shrunk since the fault does not show on the IR alone. To repeat the step"
        ),
    };
    Ok(format!("Wrote {}, {how}:\n  {line}\n", path.display()))
}
