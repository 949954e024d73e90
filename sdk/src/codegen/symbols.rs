//! How code may reach a symbol, by the rules of ELF linking.

use crate::ir::{Attributes, Linkage, SymbolData, SymbolKind, Visibility};
use crate::target::{Relocation, TargetOptions, TlsModel};

/// Whether the symbol is certain to end up in the same executable or library as the code, so that
/// its address is a fixed distance away.
pub fn is_near(symbol: &SymbolData, options: &TargetOptions) -> bool {
    if symbol.kind == SymbolKind::Label {
        return true;
    }
    let is_defined = symbol.has(Attributes::DEFINED) && symbol.linkage != Linkage::InlineOnly;
    if symbol.kind == SymbolKind::Indirect || symbol.linkage == Linkage::Weak && !is_defined {
        return false;
    }
    symbol.is_local()
        || symbol.visibility != Visibility::Default
        || is_defined && options.relocation != Relocation::PIC
}

/// The fastest way to reach a thread-local variable that is known to work.
pub fn tls_model(symbol: &SymbolData, options: &TargetOptions) -> TlsModel {
    let known = match (options.relocation == Relocation::PIC, is_near(symbol, options)) {
        (true, false) => TlsModel::GLOBAL_DYNAMIC,
        (true, true) => TlsModel::LOCAL_DYNAMIC,
        (false, false) => TlsModel::INITIAL_EXEC,
        (false, true) => TlsModel::LOCAL_EXEC,
    };
    known.max(options.tls_model)
}

/// Whether code may name the symbol's address outright, without a table. With copy relocations, the
/// linker of an executable moves another library's variable to where that works.
pub fn is_direct(symbol: &SymbolData, options: &TargetOptions, has_copy_relocations: bool) -> bool {
    let is_copied = has_copy_relocations
        && options.relocation != Relocation::PIC
        && symbol.kind == SymbolKind::Data
        && symbol.linkage != Linkage::Weak;
    !symbol.has(Attributes::THREAD_LOCAL) && (is_copied || is_near(symbol, options))
}
