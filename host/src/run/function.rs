//! Takes one function through a run of consecutive function passes.

use passel_sdk::abi::guard;
use passel_sdk::analysis::Analyses;
use passel_sdk::ir::text::parse_module_for;
use passel_sdk::ir::{Declarations, Function, verify_function};
use passel_sdk::plugin::{Context, Property};
use passel_sdk::target::Target;

use super::call::Call;
use super::{Compiler, Finished, Subject};
use crate::observe::PassSpan;
use crate::pipeline::{Action, PassStep, Step};
use crate::{Error, Result, text};

/// The state of one function on its way.
pub(super) struct Journey<'a> {
    compiler: &'a Compiler,
    declarations: &'a Declarations,
    name: &'a str,
    target: Target,
    analyses: Analyses,
    /// How many passes have changed the function.
    changes: u32,
    /// For each distinct pass, the value of `changes` when it last found no work.
    idle_at: Vec<Option<u32>>,
}

impl<'a> Journey<'a> {
    pub fn new(
        compiler: &'a Compiler,
        declarations: &'a Declarations,
        func: &Function,
    ) -> Result<Self> {
        Ok(Self {
            target: compiler.target_of(declarations, func)?,
            compiler,
            declarations,
            name: &declarations[func.symbol].name,
            analyses: Analyses::new(compiler.providers),
            changes: 0,
            idle_at: vec![None; compiler.pipeline.identity_count()],
        })
    }

    /// Runs `steps`, and returns whether they changed the function.
    pub fn run<'s>(
        &mut self,
        steps: impl IntoIterator<Item = &'s Step>,
        func: &mut Function,
    ) -> Result<bool> {
        let start = self.changes;
        for step in steps {
            if !step.filters.iter().all(|filter| filter.admits(self.name)) {
                continue;
            }
            match &step.action {
                Action::Pass(bound) => self.run_pass(step, bound, func)?,
                Action::Group(repeat) => _ = repeat.run(|| self.run(&step.children, func))?,
            }
        }
        Ok(self.changes != start)
    }

    fn run_pass(&mut self, step: &Step, bound: &PassStep, func: &mut Function) -> Result<()> {
        let Self { compiler, declarations, name, .. } = *self;
        let idle = self.idle_at[bound.identity] == Some(self.changes)
            && !compiler.never_skip.contains(&step.id);
        if idle || !compiler.begin(step, Subject::Function(declarations, func))? {
            return Ok(());
        }
        let original = compiler.wants_original().then(|| func.clone());
        let version = func.version();

        let span = PassSpan::enter(step, name, func.inst_count());
        let call = Call::new(compiler, step, bound, self.target);
        let outcome = call.enter(name, |call, pass| {
            // SAFETY: `pass` is this entry's own handle.
            unsafe {
                bound.pass.run_function()(
                    pass,
                    Context::new(call, declarations, &self.analyses),
                    func,
                )
            }
        });
        call.finish(outcome, declarations, Some(func))?;
        let changed = func.version() != version;
        if changed {
            compiler.tidy(step, declarations, func)?;
            span.changed(func.inst_count());
        }
        drop(span);

        if changed {
            self.changes += 1;
            compiler.publish(step, declarations, func)?;
            if compiler.reparse_each {
                // Parsing restarts the change counters that the cache goes by.
                self.analyses = Analyses::new(compiler.providers);
            }
        } else {
            self.idle_at[bound.identity] = Some(self.changes);
        }
        let original = original.as_ref().map(|func| Subject::Function(declarations, func));
        compiler.end(&Finished {
            step,
            original,
            result: Subject::Function(declarations, func),
            changed,
        })
    }

    /// The assembly that the emitter `step` writes for `func`.
    pub fn emit(&self, step: &Step, bound: &PassStep, func: &Function) -> Result<String> {
        let Self { compiler, declarations, name, .. } = *self;
        let subject = Subject::Function(declarations, func);
        compiler.begin(step, subject)?;
        let span = PassSpan::enter(step, name, func.inst_count());
        let call = Call::new(compiler, step, bound, self.target);
        let outcome = call.enter(name, |call, pass| {
            // SAFETY: `pass` is this entry's own handle.
            unsafe {
                bound.pass.emit_function()(
                    pass,
                    Context::new(call, declarations, &self.analyses),
                    func,
                )
            }
        });
        let assembly = call.finish(outcome, declarations, Some(func))?;
        drop(span);
        compiler
            .observers
            .iter()
            .for_each(|observer| observer.emitted(declarations, func, &assembly));
        compiler.end(&Finished {
            step,
            original: Some(subject),
            result: subject,
            changed: false,
        })?;
        Ok(assembly.into())
    }
}

/// What happens around every pass.
impl Compiler {
    /// Returns whether `step` is to run on `subject`.
    pub(super) fn begin(&self, step: &Step, subject: Subject) -> Result<bool> {
        let bound = step.pass().expect("only passes are run");
        // Only textual input can be in the wrong form: a pipeline's order has been checked.
        let machine = bound.pass.requires().first() == Some(&Property::MACHINE);
        if let Some(func) =
            subject.functions().iter().find(|func| func.machine().is_some() != machine)
        {
            let (wanted, found) = if machine { ("machine IR", "IR") } else { ("IR", "machine IR") };
            let name = &subject.declarations()[func.symbol].name;
            return Err(Error::input(format!(
                "`{}` works on {wanted}, and `{name}` is in {found}",
                step.id
            )));
        }
        let permitted = bound.mandatory
            || self.observers.iter().all(|observer| observer.permits(step, subject));
        if permitted {
            self.observers.iter().for_each(|observer| observer.before(step, subject));
        }
        Ok(permitted)
    }

    pub(super) fn end(&self, run: &Finished) -> Result<()> {
        self.observers.iter().try_for_each(|observer| observer.after(run))
    }

    pub(super) fn wants_original(&self) -> bool {
        self.observers.iter().any(|observer| observer.wants_original())
    }

    /// Puts a function that `step` has changed in order, and tells the observers.
    pub(super) fn settle(
        &self,
        step: &Step,
        declarations: &Declarations,
        func: &mut Function,
    ) -> Result<()> {
        self.tidy(step, declarations, func)?;
        self.publish(step, declarations, func)
    }

    fn tidy(&self, step: &Step, declarations: &Declarations, func: &mut Function) -> Result<()> {
        let symbol = func.symbol;
        self.check(declarations, func).map_err(|problem| {
            let name = declarations.symbols.get(symbol).map(|data| data.name.as_str());
            step.fault(name, "left invalid IR", problem)
        })
    }

    /// Verifies `func` if asked to, and compacts it. Either may panic on broken IR.
    pub(super) fn check(
        &self,
        declarations: &Declarations,
        func: &mut Function,
    ) -> Result<(), String> {
        let outcome = guard(|| {
            let verdict =
                if self.verify_each { verify_function(declarations, func) } else { Ok(()) };
            Ok(verdict.map(|()| func.compact()).map_err(|problem| problem.to_string()))
        });
        outcome.into_result().unwrap_or_else(|failure| Err(failure.message.into()))
    }

    fn publish(&self, step: &Step, declarations: &Declarations, func: &mut Function) -> Result<()> {
        if self.reparse_each {
            let name = declarations[func.symbol].name.as_str();
            let fault =
                |problem| step.fault(Some(name), "left IR that does not parse back", problem);
            let mut module = parse_module_for(&text::print_alone(declarations, func), self.target)
                .map_err(fault)?;
            *func = module.functions.pop().expect("one function was printed");
            func.compact();
        }
        self.observers.iter().for_each(|observer| observer.changed(step, declarations, func));
        Ok(())
    }
}
