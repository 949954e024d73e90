//! `tests/filetests`: files with commands on top and expectations in comments.

use std::fs;
use std::path::Path;

use filecheck::{CheckerBuilder, NO_VARIABLES};
use libtest_mimic::Trial;

use crate::support::{Outcome, Sandbox, directives, files_under, machine_has, root};

pub fn trials() -> Vec<Trial> {
    let files = files_under("tests/filetests", &[".c", ".pir", ".toml", ".S", ".rs", ".test"]);
    let trial = |path: String| {
        let text = String::from_utf8_lossy(&fs::read(root().join(&path)).expect("it was listed"))
            .into_owned();
        let runnable = machine_has(directives(&text, "requires:").flat_map(str::split_whitespace));
        let name = path.trim_start_matches("tests/").to_owned();
        Trial::test(name, move || check(&root().join(path), &text)).with_ignored_flag(!runnable)
    };
    // Files in a directory called `inputs` are there for tests to use.
    files.into_iter().filter(|path| !path.contains("/inputs/")).map(trial).collect()
}

/// Runs the file's commands in one directory, and matches what they print.
fn check(path: &Path, text: &str) -> Outcome {
    let sandbox = Sandbox::new();
    let name = path.file_name().expect("it is a file").to_string_lossy();
    fs::copy(path, sandbox.path().join(&*name))?;
    let directory = shlex::try_quote(path.parent().and_then(Path::to_str).unwrap_or_default())?;

    let mut builder = CheckerBuilder::new();
    let mut output = String::new();
    let mut commands = 0;
    for line in text.lines() {
        let kinds = [("run:", 0), ("fail:", 1), ("fault:", 70)];
        match kinds.iter().find_map(|&(key, status)| Some((directives(line, key).next()?, status)))
        {
            Some((command, status)) => {
                output += &sandbox
                    .run(&command.replace("%s", &name).replace("%S", &directory))
                    .exits(status)?;
                commands += 1;
            }
            None if directives(line, "").next().is_some()
                || line.contains("; ")
                || line.contains("// ") =>
            {
                builder.directive(line)?;
            }
            None => {}
        }
    }
    if commands == 0 {
        return Err("the file has no `run:`, `fail:` or `fault:` line".into());
    }
    let (matched, explanation) = builder.finish().explain(&output, NO_VARIABLES)?;
    if matched { Ok(()) } else { Err(explanation.into()) }
}
