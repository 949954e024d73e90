//! passel's command line: `cc`, `run` and `opt`, and the commands that list and check.

#![warn(missing_docs)]

mod arguments;
mod cc;
mod flags;
pub mod inspect;
mod options;
mod session;

use passel_host::error::INPUT_STATUS;
use passel_host::{Result, output};

pub use self::arguments::Invocation;
pub use self::cc::compile;
pub use self::options::{Emit, Mode, Options, seconds};
pub use self::session::{Installation, Tool, Unit};

/// Prints what clap has to say, which is help or a usage error, and gives the exit status.
pub fn explain(usage: &clap::Error) -> Result<u8> {
    if usage.use_stderr() {
        output::report(usage.to_string().trim_end());
        return Ok(INPUT_STATUS);
    }
    output::print(usage.to_string()).map(|()| 0)
}
