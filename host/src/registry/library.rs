//! One plugin library, loaded when something in it is first needed.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use abi_stable::StableAbi;
use abi_stable::abi_stability::abi_checking::check_layout_compatibility;
use abi_stable::library::AbiHeaderRef;
use abi_stable::type_layout::{TLFieldOrFunction, TypeLayout};
use passel_sdk::abi::{self, Linked, PluginRef};

use super::index::{Index, Unusable};
use crate::{Error, Result};

/// A plugin library.
pub struct Library {
    /// What it holds.
    pub index: Index,
    source: Source,
    table: OnceLock<Result<PluginRef>>,
}

enum Source {
    File(PathBuf),
    Linked(&'static Linked),
}

impl Library {
    pub(super) fn open(path: &Path) -> Result<Self, Unusable> {
        let index = Index::read(path)?;
        // Given a bare name, the dynamic loader would search elsewhere.
        let source = Source::File(std::path::absolute(path)?);
        Ok(Self { index, source, table: OnceLock::new() })
    }

    pub(super) fn linked(plugin: &'static Linked) -> Self {
        let index = Index::parse(plugin.index).expect("a linked plugin shares the host's SDK");
        Self { index, source: Source::Linked(plugin), table: OnceLock::new() }
    }

    /// The file that it comes from, unless it is linked into the executable.
    pub fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::File(path) => Some(path),
            Source::Linked(_) => None,
        }
    }

    /// Its tables. The first call loads the library, which is never unloaded.
    pub fn table(&self) -> Result<PluginRef> {
        let load = || match &self.source {
            Source::File(path) => load(path, &self.index).map_err(Error::io("load plugin", path)),
            Source::Linked(plugin) => Ok(plugin.table()),
        };
        self.table.get_or_init(load).clone()
    }
}

fn load(path: &Path, index: &Index) -> Result<PluginRef, String> {
    let _span = tracing::info_span!("load", library = index.name).entered();
    // SAFETY: loading runs the library's code, which is what the user asked for.
    let library = unsafe { libloading::Library::new(path) }.map_err(|error| error.to_string())?;
    let library = Box::leak(Box::new(library));
    // SAFETY: `export_plugin!` names a `LibHeader` as the entry, and that begins with an `AbiHeader`.
    let header = unsafe { library.get::<AbiHeaderRef>(index.entry.as_bytes()) };
    let header = *header.map_err(|error| error.to_string())?;
    let header = header.upgrade().map_err(|_| "it uses another version of `abi_stable`")?;
    let layout = header.layout().ok_or("it does not describe its types")?;
    if index.fingerprint != abi::FINGERPRINT {
        // Tables only grow, so the older side is the interface. Equal versions must agree fully.
        check_layout(layout, PluginRef::LAYOUT)?;
        if index.abi == abi::VERSION {
            check_layout(PluginRef::LAYOUT, layout)?;
        }
    }
    // SAFETY: the layouts were just checked, or come from the same sources.
    let table: PluginRef =
        unsafe { header.unchecked_layout() }.map_err(|error| error.to_string())?;
    table.forward_tracing()(crate::run::host_table());
    Ok(table)
}

fn check_layout(older: &'static TypeLayout, newer: &'static TypeLayout) -> Result<(), String> {
    let Err(report) = check_layout_compatibility(older, newer) else { return Ok(()) };
    let innermost = report.errors.last().and_then(|error| error.stack_trace.last());
    let culprit = match innermost.map(|step| &step.expected) {
        Some(TLFieldOrFunction::Field(field)) => field.full_type().to_string(),
        _ => older.full_type().to_string(),
    };
    Err(format!("its ABI differs in the layout of `{culprit}`; rebuild it with this passel's SDK"))
}
