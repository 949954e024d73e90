//! Removes local symbols that nothing needs, and marks those that nothing writes as constant.
//!
//!     before                             after
//!     data @unused internal defined      data @table internal defined constant
//!     data @table internal defined
//!
//! Legal because only this module can name a local symbol, unless it is marked `used`.

use crate::call_graph::{bodies, exposed, referenced};
use passel_sdk::ir::{
    Attributes, Function, Initializer, Linkage, Module, Symbol, SymbolKind, Value, View,
};
use passel_sdk::plugin::{ModuleContext, Pass, PassOption};
use passel_sdk::table::Set;

const KEEP_INLINE: PassOption<bool> =
    PassOption::flag("keep-inline", false, "Keep the bodies that are only here to be inlined");

pub const PASS: Pass =
    Pass::module("globals", "Removes unused local symbols and finds constant ones", run)
        .options(&[KEEP_INLINE.spec()]);

fn run(cx: &mut ModuleContext, module: &mut Module) {
    let needed = needed(module, cx.option(KEEP_INLINE));
    let symbols = &mut module.declarations.symbols;
    for symbol in symbols.keys() {
        let data = &mut symbols[symbol];
        let is_spare = data.linkage == Linkage::InlineOnly
            && !(cx.option(KEEP_INLINE) && needed.contains(symbol));
        if is_spare
            || !needed.contains(symbol)
                && matches!(data.kind, SymbolKind::Function | SymbolKind::Data | SymbolKind::Label)
        {
            data.attributes = data.attributes.without(Attributes::DEFINED);
            data.initializer = Initializer::default();
        }
        if is_spare {
            data.linkage = Linkage::External;
        }
    }
    module.functions.retain(|func| symbols[func.symbol].has(Attributes::DEFINED));
    mark_constants(module);
}

fn needed(module: &Module, through_inline: bool) -> Set<Symbol> {
    let (declarations, bodies) = (&module.declarations, bodies(module));
    let is_root = |&symbol: &Symbol| {
        let data = &declarations[symbol];
        let is_kept = data.has(Attributes::USED)
            || matches!(data.kind, SymbolKind::Alias | SymbolKind::Indirect);
        is_kept
            || data.has(Attributes::DEFINED)
                && !data.is_local()
                && data.linkage != Linkage::InlineOnly
    };
    let hooks =
        declarations.constructors.iter().chain(&declarations.destructors).map(|hook| hook.function);
    let mut pending: Vec<Symbol> =
        declarations.symbols.keys().filter(is_root).chain(hooks).collect();
    let mut needed = Set::default();
    while let Some(symbol) = pending.pop() {
        let data = &declarations[symbol];
        if needed.insert(symbol) && (through_inline || data.linkage != Linkage::InlineOnly) {
            let relocated = data.initializer.relocations.iter().flat_map(|r| [r.symbol, r.minus]);
            pending.extend(relocated.chain([data.target]).filter_map(Symbol::get));
            let Some(func) = bodies[symbol].map(|index| &module.functions[index]) else { continue };
            pending.extend(referenced(func).into_iter().map(|(symbol, _)| symbol));
            let jumps = func.blocks().filter(|&block| {
                matches!(func.view(func.terminator(block)), View::IndirectJump(_))
            });
            pending.extend(
                jumps.flat_map(|block| func.outgoing(block)).map(|edge| func.edge_label(edge)),
            );
        }
    }
    needed
}

fn mark_constants(module: &mut Module) {
    let mut may_change = exposed(module);
    for func in &module.functions {
        for (symbol, address) in referenced(func) {
            may_change[symbol] = may_change[symbol] || !is_only_read(func, address);
        }
    }
    let symbols = &mut module.declarations.symbols;
    for symbol in symbols.keys().filter(|&symbol| !may_change[symbol]) {
        let data = &mut symbols[symbol];
        // A large, empty object is better left out of the file.
        let is_small_or_full = data.size <= 4096 || !data.initializer.is_zero();
        if data.kind == SymbolKind::Data
            && data.section.is_empty()
            && !data.has(Attributes::THREAD_LOCAL)
            && is_small_or_full
        {
            data.attributes |= Attributes::CONSTANT;
        }
    }
}

fn is_only_read(func: &Function, address: Value) -> bool {
    let mut pending = vec![address];
    while let Some(pointer) = pending.pop() {
        for user in func.users(pointer) {
            match func.view(user) {
                View::PtrAdd(_) => pending.push(func.result(user)),
                View::Load(load) if load.access.is_plain() => {}
                View::Memcpy(copy) if copy.destination != pointer && copy.access.is_plain() => {}
                _ => return false,
            }
        }
    }
    true
}
