//! The plugin's side of the boundary: builds its tables, and guards every function in them.
//!
//! Each `unsafe extern "C" fn` here takes the handle stored beside it, which is the address of
//! a constant description in this library.

use abi_stable::library::{CheckTypeLayout, LibHeader, RootModuleResult};
use abi_stable::prefix_type::{PrefixRefTrait, PrefixTypeTrait};
use abi_stable::std_types::{RSlice, RString};

use super::forward::forward_tracing;
use super::{
    FrontendEntry, FrontendRef, Handle, Outcome, PassEntry, PassRef, PluginRef, PluginTable,
    TargetEntry, TargetRef, guard,
};
use crate::analysis::Providers;
use crate::ir::{Function, Module};
use crate::plugin::{
    Body, Context, Emitter, Error, Frontend, ModuleContext, Pass, Plugin, SourceRequest,
    TargetDefinition, Translation,
};
use crate::target::{Target, TargetOptions};

/// What a library's constructor returns.
pub type EntryResult = RootModuleResult;

/// A plugin that is linked into the program instead of loaded.
#[derive(Clone, Copy)]
pub struct Linked {
    /// Its [`index`](super::index).
    pub index: &'static [u8],
    /// What it holds.
    pub description: &'static Plugin,
}

impl Linked {
    /// The plugin's table, as loading it would give.
    pub fn table(&self) -> PluginRef {
        table(self.description)
    }
}

/// The value of a library's entry symbol. `constructor` must return [`entry`]'s result.
#[doc(hidden)]
pub const fn header(constructor: extern "C" fn() -> EntryResult) -> LibHeader {
    // SAFETY: the only caller, `export_plugin!`, passes a constructor that yields a `PluginRef`.
    unsafe { LibHeader::from_constructor::<PluginRef>(constructor, CheckTypeLayout::Yes) }
}

#[doc(hidden)]
pub fn entry(plugin: &'static Plugin) -> EntryResult {
    // SAFETY: the host casts it back to the type whose layout the header records.
    EntryResult::ROk(unsafe { table(plugin).to_prefix_ref().cast() })
}

fn table(plugin: &'static Plugin) -> PluginRef {
    PluginTable {
        forward_tracing,
        passes: leak(plugin.passes.iter().map(pass_entry)),
        targets: leak(plugin.targets.iter().map(target_entry)),
        frontends: leak(plugin.frontends.iter().map(frontend_entry)),
        handle: Handle::of(plugin),
        replace_analyses,
    }
    .leak_into_prefix()
}

/// Libraries are never unloaded, so their tables live for ever.
fn leak<T>(items: impl Iterator<Item = T>) -> RSlice<'static, T> {
    RSlice::from_slice(items.collect::<Vec<T>>().leak())
}

fn pass_entry(pass: &'static Pass) -> PassRef {
    let others = pass.requires.iter().copied().filter(|&property| property != pass.form);
    PassEntry {
        name: pass.name.into(),
        summary: pass.summary.into(),
        scope: pass.scope(),
        requires: leak(std::iter::once(pass.form).chain(others)),
        provides: pass.provides.into(),
        breaks: pass.breaks.into(),
        options: pass.options.into(),
        handle: Handle::of(&pass.body),
        run_function,
        run_module,
        emit_header,
        emit_function,
        emit_footer,
    }
    .leak_into_prefix()
}

fn target_entry(target: &'static TargetDefinition) -> TargetRef {
    TargetEntry {
        name: target.name.into(),
        summary: target.summary.into(),
        passes: leak(target.passes.iter().map(pass_entry)),
        handle: Handle::of(target),
        configure,
    }
    .leak_into_prefix()
}

fn frontend_entry(frontend: &'static Frontend) -> FrontendRef {
    FrontendEntry {
        name: frontend.name.into(),
        summary: frontend.summary.into(),
        flags: leak(frontend.flags.iter().map(|&flag| flag.into())),
        handle: Handle::of(frontend),
        translate,
    }
    .leak_into_prefix()
}

unsafe extern "C" fn run_function(pass: Handle, mut cx: Context, func: &mut Function) -> Outcome {
    // SAFETY: see the module's header.
    guard(|| match unsafe { pass.get() } {
        Body::Function(run) => {
            run(&mut cx, func);
            Ok(())
        }
        Body::TryFunction(run) => run(&mut cx, func),
        _ => unreachable!("not a function pass"),
    })
}

unsafe extern "C" fn run_module(
    pass: Handle,
    mut cx: ModuleContext,
    module: &mut Module,
) -> Outcome {
    guard(|| {
        // SAFETY: see the module's header.
        let Body::Module(run) = (unsafe { pass.get() }) else { unreachable!("not a module pass") };
        run(&mut cx, module);
        Ok(())
    })
}

unsafe extern "C" fn emit_header(
    pass: Handle,
    mut cx: ModuleContext,
    module: &Module,
) -> Outcome<RString> {
    // SAFETY: see the module's header.
    emit(unsafe { pass.get() }, |emitter, text| (emitter.header)(&mut cx, module, text))
}

unsafe extern "C" fn emit_function(
    pass: Handle,
    mut cx: Context,
    func: &Function,
) -> Outcome<RString> {
    // SAFETY: see the module's header.
    emit(unsafe { pass.get() }, |emitter, text| (emitter.function)(&mut cx, func, text))
}

unsafe extern "C" fn emit_footer(
    pass: Handle,
    mut cx: ModuleContext,
    module: &Module,
) -> Outcome<RString> {
    // SAFETY: see the module's header.
    emit(unsafe { pass.get() }, |emitter, text| (emitter.footer)(&mut cx, module, text))
}

fn emit(
    body: &Body,
    write: impl FnOnce(&Emitter, &mut String) -> Result<(), Error>,
) -> Outcome<RString> {
    guard(|| {
        let Body::Emit(emitter) = body else { unreachable!("not an emitter") };
        let mut text = String::new();
        write(emitter, &mut text)?;
        Ok(text.into())
    })
}

unsafe extern "C" fn replace_analyses(plugin: Handle, providers: &mut Providers) -> Outcome {
    // SAFETY: see the module's header.
    let plugin: &Plugin = unsafe { plugin.get() };
    guard(|| {
        plugin.analyses.iter().for_each(|analysis| (analysis.install)(providers));
        Ok(())
    })
}

unsafe extern "C" fn configure(target: Handle, options: &TargetOptions) -> Outcome<Target> {
    // SAFETY: see the module's header.
    let target: &TargetDefinition = unsafe { target.get() };
    guard(|| (target.configure)(options).map_err(Error::new))
}

unsafe extern "C" fn translate(
    frontend: Handle,
    request: &SourceRequest,
    target: Target,
) -> Outcome<Translation> {
    // SAFETY: see the module's header.
    let frontend: &Frontend = unsafe { frontend.get() };
    guard(|| Ok((frontend.translate)(request, target)))
}
