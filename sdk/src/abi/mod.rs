//! The binary interface between the host and a plugin. Authors use [`crate::plugin`] instead.
//!
//! Within one major [`VERSION`], plain structs are frozen, open newtypes may gain constants, and
//! the prefix tables ([`PluginTable`], [`HostTable`] and the entries) may gain fields at their
//! ends. Each such addition raises the minor version. A host loads plugins of its own major
//! version and of the same or an earlier minor one.

mod entry;
mod forward;
mod guard;
pub mod index;
mod tables;

pub use abi_stable::library::LibHeader;
pub use entry::{EntryResult, Linked, entry, header};
pub use guard::guard;
pub use tables::*;

/// The version of the plugin ABI: major, minor.
pub const VERSION: (u32, u32) = (1, 0);

/// A hash of the SDK's sources. Equal fingerprints mean equal layouts.
pub const FINGERPRINT: &str = env!("PASSEL_SDK_FINGERPRINT");
