//! Replacements for the standard analyses.

use crate::analysis::Providers;

/// A replacement analysis, listed in [`export_plugin!`](crate::export_plugin). It serves every
/// pass of each compile that is given its library.
#[derive(Clone, Copy)]
pub struct Analysis {
    pub(crate) name: &'static str,
    pub(crate) install: fn(&mut Providers),
}

impl Analysis {
    /// `install` sets the providers that it replaces, as in `|all| all.alias = my_alias`.
    pub const fn new(name: &'static str, install: fn(&mut Providers)) -> Self {
        Self { name, install }
    }
}
