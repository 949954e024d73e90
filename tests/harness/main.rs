//! passel's main test binary. Every test drives the `passel` executable, as a user would.
//! `tests/README.md` says how to write and run them.

mod filetests;
mod programs;
mod support;
mod targets;

use libtest_mimic::Arguments;

fn main() {
    let arguments = Arguments::from_args();
    let trials = [filetests::trials(), programs::trials(), targets::trials()];
    libtest_mimic::run(&arguments, trials.into_iter().flatten().collect()).exit();
}
