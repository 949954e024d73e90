//! The list of what a library holds, and the macro that exports it.

use super::{Analysis, Frontend, Pass, TargetDefinition};

/// Everything in one library. [`export_plugin!`](crate::export_plugin) fills it in.
#[derive(Clone, Copy)]
pub struct Plugin {
    /// The Cargo package's name.
    pub name: &'static str,
    /// The Cargo package's version.
    pub version: &'static str,
    /// The library's entry symbol.
    pub entry: &'static str,
    /// Passes for every target.
    pub passes: &'static [Pass],
    /// Targets, each with its own passes.
    pub targets: &'static [TargetDefinition],
    /// Front ends.
    pub frontends: &'static [Frontend],
    /// Replacements for standard analyses.
    pub analyses: &'static [Analysis],
}

impl Plugin {
    /// A plugin that holds nothing.
    pub const EMPTY: Self = Self {
        name: "",
        version: "",
        entry: "",
        passes: &[],
        targets: &[],
        frontends: &[],
        analyses: &[],
    };
}

/// Makes a crate a plugin. Call it once, at the crate's root, with any of these lists:
///
/// ```ignore
/// passel_sdk::export_plugin! {
///     passes: [gvn::PASS, dce::PASS],
///     targets: [X86_64],
///     frontends: [C],
///     analyses: [MY_ALIAS],
/// }
/// ```
///
/// It also defines `PLUGIN`, by which a program can link the crate instead of loading it.
#[macro_export]
macro_rules! export_plugin {
    ($($list:ident: [$($item:expr),* $(,)?]),* $(,)?) => {
        /// This plugin, for a program that links it statically.
        pub static PLUGIN: $crate::abi::Linked = {
            const DESCRIPTION: $crate::plugin::Plugin = $crate::plugin::Plugin {
                name: env!("CARGO_PKG_NAME"),
                version: env!("CARGO_PKG_VERSION"),
                entry: concat!("passel_plugin_", env!("CARGO_CRATE_NAME")),
                $($list: &[$($item),*],)*
                ..$crate::plugin::Plugin::EMPTY
            };

            #[used]
            #[unsafe(link_section = ".passel.index")]
            static INDEX: [u8; $crate::abi::index::length(&DESCRIPTION)] =
                $crate::abi::index::encode(&DESCRIPTION);

            extern "C" fn table() -> $crate::abi::EntryResult {
                $crate::abi::entry(&DESCRIPTION)
            }

            #[unsafe(export_name = concat!("passel_plugin_", env!("CARGO_CRATE_NAME")))]
            static HEADER: $crate::abi::LibHeader = $crate::abi::header(table);

            $crate::abi::Linked { index: &INDEX, description: &DESCRIPTION }
        };
    };
}
