//! The tables of functions that cross the boundary, in both directions.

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
    /// The address of `value`, which must outlive every use of the handle.
    pub fn of<T>(value: &T) -> Self {
        Self(std::ptr::from_ref(value).expose_provenance())
    }

    /// The value that the handle was made from.
    ///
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
    /// The place in the source at fault, if one is known.
    pub location: Location,
    /// One sentence, for the user. That of a panic also says where in the plugin it was.
    pub message: RString,
}

/// What every call into a plugin gives, since a panic may not cross the boundary.
pub type Outcome<T = ()> = RResult<T, Failure>;

/// The root of a plugin library.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = PluginRef, prefix_fields = PluginFields)))]
pub struct PluginTable {
    /// Sends the library's `tracing` spans to the host. Not for a statically linked plugin.
    pub forward_tracing: extern "C" fn(HostRef),
    /// Those that belong to no target.
    pub passes: RSlice<'static, PassRef>,
    /// Each with passes of its own.
    pub targets: RSlice<'static, TargetRef>,
    /// Each reads one language.
    pub frontends: RSlice<'static, FrontendRef>,
    /// Passed to `replace_analyses`.
    pub handle: Handle,
    /// Overwrites the providers that this library replaces, if any.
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
    /// What a pipeline calls it.
    pub name: RStr<'static>,
    /// One line, for `passel passes`.
    pub summary: RStr<'static>,
    /// Says which of the functions below the host may call.
    pub scope: Scope,
    /// What must hold before it runs. The first is the form of IR that it takes.
    pub requires: RSlice<'static, Property>,
    /// What holds after it.
    pub provides: RSlice<'static, Property>,
    /// What no longer holds after it.
    pub breaks: RSlice<'static, Property>,
    /// What a pipeline may set, with the defaults.
    pub options: RSlice<'static, OptionSpec>,
    /// Passed to each function below.
    pub handle: Handle,
    /// A function pass. It may be running on other functions at the same time.
    pub run_function: unsafe extern "C" fn(Handle, Context<'_>, &mut Function) -> Outcome,
    /// A module pass.
    pub run_module: unsafe extern "C" fn(Handle, ModuleContext<'_>, &mut Module) -> Outcome,
    /// An emitter's text before the first function.
    pub emit_header: unsafe extern "C" fn(Handle, ModuleContext<'_>, &Module) -> Outcome<RString>,
    /// An emitter's text for one function.
    pub emit_function: unsafe extern "C" fn(Handle, Context<'_>, &Function) -> Outcome<RString>,
    /// An emitter's text after the last function.
    #[sabi(last_prefix_field)]
    pub emit_footer: unsafe extern "C" fn(Handle, ModuleContext<'_>, &Module) -> Outcome<RString>,
}

/// A target, before any options have chosen its CPU and features.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = TargetRef, prefix_fields = TargetFields)))]
pub struct TargetEntry {
    /// The architecture that selects it. The index lists any others.
    pub name: RStr<'static>,
    /// One line, for `passel plugins`.
    pub summary: RStr<'static>,
    /// Its own steps, such as `isel`, whose names other targets use too.
    pub passes: RSlice<'static, PassRef>,
    /// Passed to `configure`.
    pub handle: Handle,
    /// Fails on a CPU or a flag that the target does not know.
    #[sabi(last_prefix_field)]
    pub configure: unsafe extern "C" fn(Handle, &TargetOptions) -> Outcome<Target>,
}

/// A front end. The index lists the file name extensions that select it.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = FrontendRef, prefix_fields = FrontendFields)))]
pub struct FrontendEntry {
    /// The language that it reads.
    pub name: RStr<'static>,
    /// One line, for `passel plugins`.
    pub summary: RStr<'static>,
    /// The command-line flags that it takes.
    pub flags: RSlice<'static, RStr<'static>>,
    /// Passed to `translate`.
    pub handle: Handle,
    /// Turns one source file into a module, or into diagnostics.
    #[sabi(last_prefix_field)]
    pub translate: unsafe extern "C" fn(Handle, &SourceRequest, Target) -> Outcome<Translation>,
}

/// What a plugin may ask of the host. A `Handle` is [`StepCall::run`], or an open span.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = HostRef, prefix_fields = HostFields)))]
pub struct HostTable {
    /// Reports what the running step did or declined to do.
    pub remark: extern "C" fn(Handle, RemarkKind, Location, RString),
    /// The cache for a function of the module, which stays valid while the step runs.
    pub analyses: extern "C" fn(Handle, &Function) -> *const Analyses,
    /// Runs the steps nested in the running one on each function, and waits for them.
    pub run_nested: extern "C" fn(Handle, &Declarations, RSliceMut<'_, &mut Function>),
    /// Whether spans and events of a level are wanted, from 1 (error) to 5 (trace).
    pub trace_enabled: extern "C" fn(u8) -> bool,
    /// Records an event in this thread's current span.
    pub trace_event: extern "C" fn(&TraceRecord<'_>),
    /// Makes a span with one reference, without entering it.
    pub span_open: extern "C" fn(&TraceRecord<'_>) -> Handle,
    /// Makes a span this thread's current one.
    pub span_enter: extern "C" fn(Handle),
    /// Undoes `span_enter`, on the same thread.
    pub span_exit: extern "C" fn(Handle),
    /// Adds a reference to a span.
    pub span_retain: extern "C" fn(Handle),
    /// Drops a reference. The span closes with its last.
    pub span_release: extern "C" fn(Handle),
    /// Runs a task on each function, in parallel, and waits for them all.
    #[sabi(last_prefix_field)]
    pub for_each_function:
        extern "C" fn(Handle, &Declarations, RSliceMut<'_, &mut Function>, FunctionTask),
}

/// What a module pass wants done to each of some functions. Any thread may call it, with `handle` first.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct FunctionTask {
    /// The pass's closure, valid until `for_each_function` returns.
    pub handle: Handle,
    /// Calls it on one function, with a context for that thread.
    pub run: unsafe extern "C" fn(Handle, ModuleContext<'_>, &mut Function) -> Outcome,
}

/// A plugin's span or event.
#[repr(C)]
#[derive(StableAbi)]
pub struct TraceRecord<'a> {
    /// From 1 (error) to 5 (trace).
    pub level: u8,
    /// A span's name; for an event, the one that `tracing` makes from its place.
    pub name: RStr<'a>,
    /// An event's text is the one called `message`.
    pub fields: RVec<TraceField>,
}

/// One field of a span or an event.
#[repr(C)]
#[derive(StableAbi)]
pub struct TraceField {
    /// As the macro call spells it.
    pub name: RStr<'static>,
    /// Formatted by `Debug`.
    pub value: RString,
}

/// One run of one step.
#[repr(C)]
#[derive(StableAbi)]
pub struct StepCall<'a> {
    /// The host's functions, which take `run` first.
    pub host: HostRef,
    /// The host's state for this call, valid until it returns.
    pub run: Handle,
    /// The machine being compiled for.
    pub target: Target,
    /// The pass's options, with the values that this step gives them.
    pub options: RSlice<'a, OptionSpec>,
    /// If false, nobody listens, and a remark need not be formatted.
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
