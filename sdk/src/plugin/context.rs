//! What the host gives a running pass.

use std::fmt::Display;

use abi_stable::StableAbi;
use abi_stable::std_types::RSliceMut;

use super::{OptionType, PassOption};
use crate::abi::{FunctionTask, Handle, Outcome, StepCall, guard};
use crate::analysis::Analyses;
use crate::ir::{Declarations, Function, Location};
use crate::target::Target;

/// The surroundings of a function pass. Nothing that it returns borrows the context.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Context<'a> {
    call: &'a StepCall<'a>,
    declarations: &'a Declarations,
    analyses: &'a Analyses,
}

/// The surroundings of a module pass.
#[repr(C)]
#[derive(StableAbi)]
pub struct ModuleContext<'a> {
    call: &'a StepCall<'a>,
}

/// Whether a remark tells of work done or declined.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct RemarkKind(u8);

impl RemarkKind {
    /// The pass changed something.
    pub const APPLIED: Self = Self(0);
    /// The pass considered a change and declined.
    pub const MISSED: Self = Self(1);

    /// The word that `--remarks` shows.
    pub const fn name(self) -> &'static str {
        match self {
            Self::APPLIED => "applied",
            Self::MISSED => "missed",
            _ => "note",
        }
    }
}

/// The methods that both contexts have.
macro_rules! step_methods {
    () => {
        /// The target being compiled for.
        pub fn target(&self) -> Target {
            self.call.target
        }

        /// The value that this step has for `option`.
        ///
        /// # Panics
        /// If the pass does not list the option.
        #[track_caller]
        pub fn option<T: OptionType>(&self, option: PassOption<T>) -> T {
            let name = option.spec().name;
            let spec = self.call.options.iter().find(|spec| spec.name == name);
            match spec.and_then(|spec| T::from_value(spec.value)) {
                Some(value) => value,
                None => panic!("the option `{name}` is missing from the pass's `options` list"),
            }
        }

        /// Whether anyone reads remarks. Only needed where preparing one is costly.
        #[inline]
        pub fn wants_remarks(&self) -> bool {
            self.call.wants_remarks
        }

        /// Tells the user of a change. `text` is formatted only if someone listens.
        #[inline]
        pub fn applied(&self, location: Location, text: impl Display) {
            if self.wants_remarks() {
                self.call.remark(RemarkKind::APPLIED, location, &text);
            }
        }

        /// Tells the user why a change was declined. `reason` is formatted only if someone listens.
        #[inline]
        pub fn missed(&self, location: Location, reason: impl Display) {
            if self.wants_remarks() {
                self.call.remark(RemarkKind::MISSED, location, &reason);
            }
        }
    };
}

impl<'a> Context<'a> {
    #[doc(hidden)]
    pub fn new(
        call: &'a StepCall<'a>,
        declarations: &'a Declarations,
        analyses: &'a Analyses,
    ) -> Self {
        Self { call, declarations, analyses }
    }

    /// The module's symbols, data and source files.
    #[inline]
    pub fn declarations(&self) -> &'a Declarations {
        self.declarations
    }

    /// The function's cached analyses.
    #[inline]
    pub fn analyses(&self) -> &'a Analyses {
        self.analyses
    }

    step_methods!();
}

impl<'a> ModuleContext<'a> {
    #[doc(hidden)]
    pub fn new(call: &'a StepCall<'a>) -> Self {
        Self { call }
    }

    /// The cached analyses of `func`, one of the module's functions.
    pub fn analyses(&self, func: &Function) -> &'a Analyses {
        // SAFETY: the host keeps each cache at one address until the pass returns.
        unsafe { &*(self.call.host.analyses())(self.call.run, func) }
    }

    /// Runs the steps nested in this one, as in `{ pass = "inline", steps = [...] }`, on each of
    /// `functions`. They run in parallel, so pass as many as are ready. Handles into them go stale.
    ///
    /// The pass decides when and how often. If it never does, the host runs them afterwards.
    /// If a nested step fails, later calls do nothing, and the host reports it when the pass ends.
    pub fn run_nested(&mut self, declarations: &Declarations, functions: &mut [&mut Function]) {
        (self.call.host.run_nested())(self.call.run, declarations, RSliceMut::from(functions));
    }

    /// Calls `work` on each of `functions`, in parallel. It gets a context of its own, in which it
    /// can also run the nested steps. What it does must not depend on the order of the calls.
    ///
    /// A failure is handled as for [`ModuleContext::run_nested`].
    pub fn for_each_function<W: Fn(&mut ModuleContext, &mut Function) + Sync>(
        &mut self,
        declarations: &Declarations,
        functions: &mut [&mut Function],
        work: W,
    ) {
        unsafe extern "C" fn run<W: Fn(&mut ModuleContext, &mut Function)>(
            work: Handle,
            mut cx: ModuleContext,
            func: &mut Function,
        ) -> Outcome {
            // SAFETY: the host hands back the task's handle, and only until `for_each_function` returns.
            let work: &W = unsafe { work.get() };
            guard(|| {
                work(&mut cx, func);
                Ok(())
            })
        }
        let task = FunctionTask { handle: Handle::of(&work), run: run::<W> };
        (self.call.host.for_each_function())(self.call.run, declarations, functions.into(), task);
    }

    step_methods!();
}
