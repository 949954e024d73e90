//! Command-line flags that the driver hands to a plugin as they were written.

use abi_stable::StableAbi;
use abi_stable::std_types::{RString, RVec};

/// Flags in the order given, each with its leading dash.
#[repr(transparent)]
#[derive(Clone, Debug, Default, StableAbi)]
pub struct Flags(RVec<RString>);

impl Flags {
    /// Appends a flag.
    pub fn push(&mut self, flag: &str) {
        self.0.push(flag.into());
    }

    /// Every flag, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(RString::as_str)
    }

    /// Whether exactly `flag` was given, as in `has("-P")`.
    pub fn has(&self, flag: &str) -> bool {
        self.iter().any(|given| given == flag)
    }

    /// The last word on a switch: `switch("-fwrapv")` is true after `-fwrapv`, false after
    /// `-fno-wrapv`, and `None` if neither was given. It works alike for `-W` and `-m`.
    pub fn switch(&self, flag: &str) -> Option<bool> {
        let (family, name) = flag.split_at(2);
        self.iter().rev().find_map(|given| match given.strip_prefix(family)? {
            rest if rest == name => Some(true),
            rest => (rest.strip_prefix("no-") == Some(name)).then_some(false),
        })
    }

    /// What follows `prefix` in the last flag that has it, as in `value("-std=")`.
    pub fn value(&self, prefix: &str) -> Option<&str> {
        self.iter().rev().find_map(|given| given.strip_prefix(prefix))
    }
}

impl<S: AsRef<str>> FromIterator<S> for Flags {
    fn from_iter<I: IntoIterator<Item = S>>(flags: I) -> Self {
        Self(flags.into_iter().map(|flag| flag.as_ref().into()).collect())
    }
}
