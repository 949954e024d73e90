//! The host's side of one call into a pass, and the functions that the pass can call back.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::{Mutex, OnceLock};

use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::std_types::{RSliceMut, RString};
use passel_sdk::abi::{Failure, FunctionTask, Handle, HostRef, HostTable, Outcome, StepCall};
use passel_sdk::analysis::Analyses;
use passel_sdk::ir::{Declarations, Function, Location, Symbol};
use passel_sdk::plugin::{Diagnostic, ModuleContext, Position, RemarkKind};
use passel_sdk::target::Target;
use rustc_hash::FxHashMap;

use super::Compiler;
use crate::error::Fault;
use crate::observe::{self, PassSpan, forwarded};
use crate::pipeline::{PassStep, Step};
use crate::signals::Activity;
use crate::{Error, Result};

/// The table that plugins call the host through.
pub(crate) fn host_table() -> HostRef {
    static TABLE: OnceLock<HostRef> = OnceLock::new();
    *TABLE.get_or_init(|| {
        HostTable {
            remark,
            analyses,
            run_nested,
            trace_enabled: forwarded::enabled,
            trace_event: forwarded::event,
            span_open: forwarded::open,
            span_enter: forwarded::enter,
            span_exit: forwarded::exit,
            span_retain: forwarded::retain,
            span_release: forwarded::release,
            for_each_function,
        }
        .leak_into_prefix()
    })
}

/// One run of one step.
pub(super) struct Call<'a> {
    compiler: &'a Compiler,
    step: &'a Step,
    bound: &'a PassStep,
    target: Target,
    /// Kept until the pass returns, since a module pass may be changing the list of files.
    remarks: RefCell<Vec<(RemarkKind, Location, RString)>>,
    analyses: RefCell<FxHashMap<Symbol, Rc<Analyses>>>,
    /// Caches that are out of use, but that the pass may still refer to.
    retired: RefCell<Vec<Rc<Analyses>>>,
    /// The version of each function that observers have last been told of.
    pub reported: RefCell<FxHashMap<Symbol, u64>>,
    /// None until the pass asks for its nested steps; then whether they changed anything.
    pub nested: Cell<Option<Result<bool>>>,
}

impl<'a> Call<'a> {
    pub fn new(
        compiler: &'a Compiler,
        step: &'a Step,
        bound: &'a PassStep,
        target: Target,
    ) -> Self {
        Self {
            compiler,
            step,
            bound,
            target,
            remarks: RefCell::default(),
            analyses: RefCell::default(),
            retired: RefCell::default(),
            reported: RefCell::default(),
            nested: Cell::new(None),
        }
    }

    /// Calls into the pass, which is working on `function`, or on the module if that is empty.
    pub fn enter<T>(
        &self,
        function: &str,
        pass: impl for<'b> FnOnce(&'b StepCall<'b>, Handle) -> Outcome<T>,
    ) -> Outcome<T> {
        let call = StepCall {
            host: host_table(),
            run: Handle::of(self),
            target: self.target,
            options: self.bound.options.as_slice().into(),
            wants_remarks: self.compiler.remarks.contains(&self.step.id),
            one_thread: PhantomData,
        };
        let activity = Activity { kind: "pass", name: &self.step.id, function };
        activity.during(|| pass(&call, self.bound.pass.handle()))
    }

    /// Publishes the remarks, and turns a failure into an error.
    pub fn finish<T>(
        &self,
        outcome: Outcome<T>,
        declarations: &Declarations,
        func: Option<&Function>,
    ) -> Result<T> {
        let function = func.map(|func| declarations[func.symbol].name.as_str());
        let locate = |location: Location| {
            position(declarations, if location.is_known() { location } else { func?.location })
        };
        for (kind, location, text) in self.remarks.take() {
            observe::remark(kind, &self.step.id, function, locate(location), &text);
        }
        outcome.into_result().map_err(|Failure { panicked, location, message }| {
            if panicked {
                return self.step.fault(function, "panicked", message);
            }
            let place = function.map(|name| format!(" (in function `{name}`)")).unwrap_or_default();
            let diagnostic = Diagnostic::error(format!("{message}{place}"));
            Diagnostic { position: locate(location).into(), ..diagnostic }.into()
        })
    }

    /// Tells observers if the module pass has changed `func` since they last heard of it.
    pub fn settle(&self, declarations: &Declarations, func: &mut Function) -> Result<bool> {
        let changed = self.reported.borrow().get(&func.symbol) != Some(&func.version());
        if changed {
            self.compiler.settle(self.step, declarations, func)?;
        }
        Ok(changed)
    }

    /// Returns whether the functions changed, in the nested steps or before them.
    pub fn run_nested(
        &self,
        declarations: &Declarations,
        functions: &mut [&mut Function],
    ) -> Result<bool> {
        let mut changed = false;
        for func in functions.iter_mut() {
            changed |= self.settle(declarations, func)?;
        }
        let chain: Vec<_> = self.step.children.iter().collect();
        let each = functions.iter_mut().map(|func| &mut **func).collect();
        changed |= self.compiler.run_chain(&chain, declarations, each)?;
        functions.iter().for_each(|func| self.note_reported(func.symbol, func.version()));
        Ok(changed)
    }

    fn note_reported(&self, function: Symbol, version: u64) {
        self.reported.borrow_mut().insert(function, version);
        if self.compiler.reparse_each {
            // Parsing restarts the change counters that the caches go by.
            self.retired.borrow_mut().extend(self.analyses.borrow_mut().remove(&function));
        }
    }

    /// Gives each function a call of its own. If any runs the nested steps, returns whether they changed something.
    fn for_each_function(
        &self,
        declarations: &Declarations,
        functions: &mut [&mut Function],
        task: FunctionTask,
    ) -> Result<Option<bool>> {
        let Self { compiler, step, bound, target, .. } = *self;
        let size = functions.iter().map(|func| func.inst_count()).sum();
        let with_version = |func: &Function| self.reported.borrow().get(&func.symbol).copied();
        let items = functions.iter_mut().map(|func| (with_version(func), &mut **func)).collect();
        let nested = Mutex::new(Vec::new());
        compiler.jobs.for_each(items, size, |_, (reported, func)| {
            let (symbol, name) = (func.symbol, declarations[func.symbol].name.as_str());
            let _span = PassSpan::enter(step, name, func.inst_count());
            let call = Call::new(compiler, step, bound, target);
            call.reported.borrow_mut().extend(reported.map(|version| (symbol, version)));
            // SAFETY: the handle is the task's own.
            let outcome = call.enter(name, |call, _| unsafe {
                (task.run)(task.handle, ModuleContext::new(call), func)
            });
            if let Some(changed) = call.nested.take().transpose()? {
                let version = call.reported.borrow().get(&symbol).copied();
                nested.lock().expect("no panic while locked").push((symbol, version, changed));
            }
            call.finish(outcome, declarations, Some(func))
        })?;
        let mut any_changed = None;
        for (symbol, version, changed) in nested.into_inner().expect("no panic while locked") {
            version.inspect(|&version| self.note_reported(symbol, version));
            *any_changed.get_or_insert(false) |= changed;
        }
        Ok(any_changed)
    }

    /// Does something that may run the nested steps, unless they have failed before.
    fn continue_nested(&self, run: impl FnOnce() -> Result<Option<bool>>) {
        let so_far = self.nested.take().transpose();
        // `None`, for not having run, is less than any `Some`.
        self.nested.set(so_far.and_then(|changed| Ok(run()?.max(changed))).transpose());
    }
}

pub(super) fn position(declarations: &Declarations, location: Location) -> Option<Position> {
    Some(Position {
        file: declarations.file(location)?.into(),
        line: location.line,
        column: location.column.into(),
        ..Position::default()
    })
}

impl Step {
    /// An error that blames this step for `deed`, such as "panicked".
    pub fn fault(
        &self,
        function: Option<&str>,
        deed: &'static str,
        detail: impl ToString,
    ) -> Error {
        let library = self.pass().map_or("", |bound| &bound.library);
        let culprit = format!("pass `{}` (from {library})", self.id);
        Fault { culprit, function: function.map(str::to_owned), deed, detail: detail.to_string() }
            .into()
    }
}

fn current<'a>(run: Handle) -> &'a Call<'a> {
    // SAFETY: a plugin can only hand back `StepCall::run`, during `Call::enter` and on its thread.
    unsafe { run.get() }
}

extern "C" fn remark(run: Handle, kind: RemarkKind, location: Location, text: RString) {
    current(run).remarks.borrow_mut().push((kind, location, text));
}

extern "C" fn analyses(run: Handle, func: &Function) -> *const Analyses {
    let call = current(run);
    let mut caches = call.analyses.borrow_mut();
    Rc::as_ptr(
        caches.entry(func.symbol).or_insert_with(|| Analyses::new(call.compiler.providers).into()),
    )
}

extern "C" fn run_nested(
    run: Handle,
    declarations: &Declarations,
    mut functions: RSliceMut<&mut Function>,
) {
    let call = current(run);
    call.continue_nested(|| call.run_nested(declarations, &mut functions).map(Some));
}

extern "C" fn for_each_function(
    run: Handle,
    declarations: &Declarations,
    mut functions: RSliceMut<&mut Function>,
    task: FunctionTask,
) {
    let call = current(run);
    call.continue_nested(|| call.for_each_function(declarations, &mut functions, task));
}
