//! The tables of functions that cross the boundary, in both directions.

// `StableAbi` generates public accessors without documentation.
#![allow(missing_docs)]

use std::fmt::Display;

use abi_stable::library::RootModule;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::{RResult, RSlice, RSliceMut, RStr, RString, RVec};
use abi_stable::{StableAbi, declare_root_module_statics};

use crate::analysis::{Analyses, Providers};
use crate::ir::{Declarations, Function, Location, Module};
use crate::plugin::{
    Context, ModuleContext, OptionSpec, Property, RemarkKind, Scope, SourceRequest, Translation,
};
use crate::target::{Target, TargetOptions};

/// An address that only the side which made it may follow.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Handle(pub usize);

impl Handle {
    pub fn of<T>(value: &T) -> Self {
        Self(std::ptr::from_ref(value).expose_provenance())
    }

    /// # Safety
    /// The handle came from [`Handle::of`] for a `T` that lives for `'a`.
    pub unsafe fn get<'a, T>(self) -> &'a T {
        // SAFETY: the caller's promise.
        unsafe { &*std::ptr::with_exposed_provenance(self.0) }
    }
}

/// Why a call into a plugin gave no result.
#[repr(C)]
#[derive(Clone, Debug, StableAbi)]
pub struct Failure {
    /// True for a fault in the plugin, false for one in its input.
    pub panicked: bool,
    pub location: Location,
    pub message: RString,
}

pub type Outcome<T = ()> = RResult<T, Failure>;

/// The root of a plugin library.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = PluginRef, prefix_fields = PluginFields)))]
pub struct PluginTable {
    /// Sends the library's `tracing` spans to the host. Not for a statically linked plugin.
    pub forward_tracing: extern "C" fn(HostRef),
    pub passes: RSlice<'static, PassRef>,
    pub targets: RSlice<'static, TargetRef>,
    pub frontends: RSlice<'static, FrontendRef>,
    pub handle: Handle,
    #[sabi(last_prefix_field)]
    pub replace_analyses: unsafe extern "C" fn(Handle, &mut Providers) -> Outcome,
}

impl RootModule for PluginRef {
    declare_root_module_statics! {PluginRef}
    const BASE_NAME: &'static str = "passel_plugin";
    const NAME: &'static str = "passel_plugin";
    // The index carries the version that is checked.
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

/// A pass. The host calls only the functions that suit its scope, with `handle` first.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = PassRef, prefix_fields = PassFields)))]
pub struct PassEntry {
    pub name: RStr<'static>,
    pub summary: RStr<'static>,
    pub scope: Scope,
    pub requires: RSlice<'static, Property>,
    pub provides: RSlice<'static, Property>,
    pub breaks: RSlice<'static, Property>,
    pub options: RSlice<'static, OptionSpec>,
    pub handle: Handle,
    pub run_function: unsafe extern "C" fn(Handle, Context<'_>, &mut Function) -> Outcome,
    pub run_module: unsafe extern "C" fn(Handle, ModuleContext<'_>, &mut Module) -> Outcome,
    pub emit_header: unsafe extern "C" fn(Handle, ModuleContext<'_>, &Module) -> Outcome<RString>,
    pub emit_function: unsafe extern "C" fn(Handle, Context<'_>, &Function) -> Outcome<RString>,
    #[sabi(last_prefix_field)]
    pub emit_footer: unsafe extern "C" fn(Handle, ModuleContext<'_>, &Module) -> Outcome<RString>,
}

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = TargetRef, prefix_fields = TargetFields)))]
pub struct TargetEntry {
    pub name: RStr<'static>,
    pub summary: RStr<'static>,
    pub passes: RSlice<'static, PassRef>,
    pub handle: Handle,
    #[sabi(last_prefix_field)]
    pub configure: unsafe extern "C" fn(Handle, &TargetOptions) -> Outcome<Target>,
}

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = FrontendRef, prefix_fields = FrontendFields)))]
pub struct FrontendEntry {
    pub name: RStr<'static>,
    pub summary: RStr<'static>,
    pub flags: RSlice<'static, RStr<'static>>,
    pub handle: Handle,
    #[sabi(last_prefix_field)]
    pub translate: unsafe extern "C" fn(Handle, &SourceRequest, Target) -> Outcome<Translation>,
}

/// What a plugin may ask of the host. A `Handle` is [`StepCall::run`], or an open span.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = HostRef, prefix_fields = HostFields)))]
pub struct HostTable {
    pub remark: extern "C" fn(Handle, RemarkKind, Location, RString),
    pub analyses: extern "C" fn(Handle, &Function) -> *const Analyses,
    pub run_nested: extern "C" fn(Handle, &Declarations, RSliceMut<'_, &mut Function>),
    /// Whether spans and events of a level are wanted, from 1 (error) to 5 (trace).
    pub trace_enabled: extern "C" fn(u8) -> bool,
    pub trace_event: extern "C" fn(&TraceRecord<'_>),
    pub span_open: extern "C" fn(&TraceRecord<'_>) -> Handle,
    pub span_enter: extern "C" fn(Handle),
    pub span_exit: extern "C" fn(Handle),
    pub span_retain: extern "C" fn(Handle),
    pub span_release: extern "C" fn(Handle),
    #[sabi(last_prefix_field)]
    pub for_each_function:
        extern "C" fn(Handle, &Declarations, RSliceMut<'_, &mut Function>, FunctionTask),
}

/// What a module pass wants done to each of some functions. Any thread may call it, with `handle` first.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct FunctionTask {
    pub handle: Handle,
    pub run: unsafe extern "C" fn(Handle, ModuleContext<'_>, &mut Function) -> Outcome,
}

/// A plugin's span or event.
#[repr(C)]
#[derive(StableAbi)]
pub struct TraceRecord<'a> {
    pub level: u8,
    pub name: RStr<'a>,
    pub fields: RVec<TraceField>,
}

#[repr(C)]
#[derive(StableAbi)]
pub struct TraceField {
    pub name: RStr<'static>,
    pub value: RString,
}

/// One run of one step.
#[repr(C)]
#[derive(StableAbi)]
pub struct StepCall<'a> {
    pub host: HostRef,
    pub run: Handle,
    pub target: Target,
    pub options: RSlice<'a, OptionSpec>,
    pub wants_remarks: bool,
    /// The host's state behind `run` belongs to one thread.
    pub one_thread: std::marker::PhantomData<*const ()>,
}

impl StepCall<'_> {
    #[cold]
    pub(crate) fn remark(&self, kind: RemarkKind, location: Location, text: &dyn Display) {
        (self.host.remark())(self.run, kind, location, text.to_string().into());
    }
}
