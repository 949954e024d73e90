//! Programs that check themselves (`tests/run`, `tests/hazards`), and the kernels.

use std::fs;

use libtest_mimic::Trial;

use crate::support::{Sandbox, cpu_needs, directives, files_under, machine_has, root, sample_flag};

const LEVELS: [&str; 3] = ["-O0", "-O2", "-O3"];
const PROCESSORS: [&str; 4] = ["x86-64", "x86-64-v3", "x86-64-v4", "native"];

pub fn trials() -> Vec<Trial> {
    let every: Vec<String> = (LEVELS.iter())
        .flat_map(|level| PROCESSORS.map(|processor| format!("{level} -march={processor}")))
        .collect();
    let usual = ["-O0", "-O2", "-O3 -march=native"].map(str::to_owned);

    let mut trials = Vec::new();
    for (directory, configurations) in [("tests/run", &usual[..]), ("tests/hazards", &every)] {
        for path in files_under(directory, &[".c", ".pir"]) {
            trials.extend(program(&path, configurations));
        }
    }
    for options in &every {
        let script = format!(
            "\"$ROOT/bench/kernels/run\" check {} --cc 'passel=passel cc --verify-each {options}'",
            sample_flag()
        );
        trials.push(trial("kernels", options, script, &[]));
    }
    trials
}

/// `options:` lines replace the usual configurations, and `flags:` adds to each.
fn program(path: &str, usual: &[String]) -> Vec<Trial> {
    let text =
        String::from_utf8_lossy(&fs::read(root().join(path)).expect("it was listed")).into_owned();
    let own: Vec<String> = directives(&text, "options:").map(str::to_owned).collect();
    let flags = directives(&text, "flags:").collect::<Vec<_>>().join(" ");
    let needs: Vec<_> = directives(&text, "requires:").flat_map(str::split_whitespace).collect();
    let configure = |options: &String| {
        let script =
            format!("timeout 120 passel run --verify-each {options} \"$ROOT/{path}\" {flags} -lm");
        trial(path.trim_start_matches("tests/"), options, script, &needs)
    };
    if own.is_empty() { usual } else { &own }.iter().map(configure).collect()
}

/// A test that the machine cannot run is reported as ignored.
fn trial(name: &str, options: &str, script: String, needs: &[&str]) -> Trial {
    let runnable = machine_has(cpu_needs(options)) && machine_has(needs.iter().copied());
    Trial::test(format!("{name} {options}"), move || Sandbox::new().run(&script).exits(0).map(drop))
        .with_ignored_flag(!runnable)
}
