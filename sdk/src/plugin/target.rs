//! The description of a target library.

use super::Pass;
use crate::target::{Target, TargetOptions};

/// A target, described in a constant and listed in [`export_plugin!`](crate::export_plugin).
#[derive(Clone, Copy)]
pub struct TargetDefinition {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) architectures: &'static [&'static str],
    pub(crate) passes: &'static [Pass],
    pub(crate) configure: fn(&TargetOptions) -> Result<Target, String>,
}

impl TargetDefinition {
    /// The target for triples that begin with `name`, which is also what `when = { arch = ... }`
    /// tests. `configure` refuses, with the reason, any CPU, ABI or flag that it does not know.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        configure: fn(&TargetOptions) -> Result<Target, String>,
    ) -> Self {
        Self { name, summary, architectures: &[], passes: &[], configure }
    }

    /// Sets other first parts of a triple that select it, such as `amd64` or `armv7*`.
    pub const fn architectures(self, architectures: &'static [&'static str]) -> Self {
        Self { architectures, ..self }
    }

    /// Sets the passes that exist only while this target is selected. They take generic names
    /// (`lower-abi`, `isel`, `frame`, `emit`), so that one pipeline serves every target.
    pub const fn passes(self, passes: &'static [Pass]) -> Self {
        Self { passes, ..self }
    }
}
