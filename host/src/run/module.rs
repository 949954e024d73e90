//! Takes a module through a pipeline: module passes in turn, and between them each function on
//! its own through all the function passes that follow one another.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::mem::take;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use passel_sdk::ir::{self, Declarations, Function, Module};
use passel_sdk::plugin::ModuleContext;
use rustc_hash::FxHasher;

use super::call::Call;
use super::function::Journey;
use super::{Compiler, Finished, Subject};
use crate::observe::PassSpan;
use crate::pipeline::{Action, PassStep, Repeat, Step};
use crate::{Error, Result};

/// Where assembly goes.
pub type Sink<'a> = dyn Write + Send + 'a;

impl Compiler {
    /// Runs some of the pipeline's steps, and returns whether they changed the module.
    /// An emitter among them writes to `out`, and takes the module's functions.
    pub fn run_steps(&self, steps: &[Step], module: &mut Module, out: &mut Sink) -> Result<bool> {
        let mut flat = Vec::new();
        flatten(steps, &mut flat);
        let mut changed = false;
        for stretch in flat.split_inclusive(|step| !step.per_function) {
            let (chain, last) = match stretch.split_last() {
                Some((last, chain)) if !last.per_function => (chain, Some(*last)),
                _ => (stretch, None),
            };
            if let Some(emitter) = last.filter(|step| step.emits()) {
                self.run_and_emit(chain, emitter, module, out)?;
                return Ok(true);
            }
            changed |=
                self.run_chain(chain, &module.declarations, module.functions.iter_mut().collect())?;
            changed |= match last.map(|step| (step, &step.action)) {
                Some((step, Action::Pass(bound))) => self.run_module_pass(step, bound, module)?,
                Some((step, Action::Group(repeat))) => {
                    repeat.run(|| self.run_steps(&step.children, module, out))?
                }
                None => false,
            };
        }
        Ok(changed)
    }

    pub(super) fn run_chain(
        &self,
        chain: &[&Step],
        declarations: &Declarations,
        functions: Vec<&mut Function>,
    ) -> Result<bool> {
        if chain.is_empty() {
            return Ok(false);
        }
        let changed = AtomicBool::new(false);
        let size = functions.iter().map(|func| func.inst_count()).sum();
        self.jobs.for_each(functions, size, |_, func| {
            let mut journey = Journey::new(self, declarations, func)?;
            changed.fetch_or(journey.run(chain.iter().copied(), func)?, Ordering::Relaxed);
            Ok(())
        })?;
        Ok(changed.into_inner())
    }

    fn run_module_pass(&self, step: &Step, bound: &PassStep, module: &mut Module) -> Result<bool> {
        if !self.begin(step, Subject::Module(module))? {
            return self.run_steps(&step.children, module, &mut std::io::sink());
        }
        let original = self.wants_original().then(|| module.clone());
        let shape = outward_shape(module);

        let span = PassSpan::enter(step, "", Subject::Module(module).size());
        let call = Call::new(self, step, bound, self.target);
        call.reported
            .replace(module.functions.iter().map(|func| (func.symbol, func.version())).collect());
        let outcome = call.enter("", |call, pass| {
            // SAFETY: `pass` is this entry's own handle.
            unsafe { bound.pass.run_module()(pass, ModuleContext::new(call), module) }
        });
        // A nested step that failed may be why the pass did.
        let nested = call.nested.take().transpose()?;
        call.finish(outcome, &module.declarations, None)?;
        if self.verify_each {
            ir::verify_module(module)
                .map_err(|problem| step.fault(None, "left invalid IR", problem))?;
        }
        let mut changed = nested == Some(true) || outward_shape(module) != shape;
        for func in &mut module.functions {
            changed |= call.settle(&module.declarations, func)?;
        }
        if changed {
            span.changed(Subject::Module(module).size());
        }
        drop(span);

        let original = original.as_ref().map(Subject::Module);
        self.end(&Finished { step, original, result: Subject::Module(module), changed })?;
        if nested.is_none() {
            changed |= self.run_steps(&step.children, module, &mut std::io::sink())?;
        }
        Ok(changed)
    }

    /// Writes each function as soon as it and those before it are done, and frees it.
    fn run_and_emit(
        &self,
        chain: &[&Step],
        step: &Step,
        module: &mut Module,
        out: &mut Sink,
    ) -> Result<()> {
        let bound = step.pass().expect("an emitter is a pass");
        let module_part =
            |module: &Module, write: unsafe extern "C" fn(_, ModuleContext, &Module) -> _| {
                let _span = PassSpan::enter(step, "", 0);
                let call = Call::new(self, step, bound, self.target);
                // SAFETY: `pass` is this entry's own handle.
                let outcome = call.enter("", |call, pass| unsafe {
                    write(pass, ModuleContext::new(call), module)
                });
                call.finish(outcome, &module.declarations, None)
            };
        out.write_all(module_part(module, bound.pass.emit_header())?.as_bytes())
            .map_err(write_error)?;

        let size = Subject::Module(module).size();
        let in_order = Mutex::new(InOrder { out: &mut *out, next: 0, waiting: BTreeMap::new() });
        let functions = take(&mut module.functions).into_vec();
        self.jobs.for_each(functions, size, |position, mut func| {
            let mut journey = Journey::new(self, &module.declarations, &func)?;
            journey.run(chain.iter().copied(), &mut func)?;
            let assembly = journey.emit(step, bound, &func)?;
            in_order
                .lock()
                .expect("no panic while locked")
                .write(position, assembly)
                .map_err(write_error)
        })?;

        out.write_all(module_part(module, bound.pass.emit_footer())?.as_bytes())
            .map_err(write_error)?;
        out.flush().map_err(write_error)
    }
}

fn write_error(error: std::io::Error) -> Error {
    Error::input(format!("cannot write the assembly: {error}"))
}

/// Opens up plain groups, so that their function passes join their neighbours'.
fn flatten<'a>(steps: &'a [Step], flat: &mut Vec<&'a Step>) {
    for step in steps {
        match step.action {
            Action::Group(Repeat::ONCE) if !step.per_function => flatten(&step.children, flat),
            _ => flat.push(step),
        }
    }
}

/// A hash of what a module pass may change besides function bodies, which count their changes.
fn outward_shape(module: &Module) -> u64 {
    let mut hasher = FxHasher::default();
    module.functions.iter().for_each(|func| func.symbol.hash(&mut hasher));
    for (_, symbol) in module.declarations.symbols.iter() {
        (&symbol.name, symbol.linkage, symbol.attributes, symbol.size, symbol.align)
            .hash(&mut hasher);
    }
    hasher.finish()
}

struct InOrder<'a, 'b> {
    out: &'a mut Sink<'b>,
    next: usize,
    waiting: BTreeMap<usize, String>,
}

impl InOrder<'_, '_> {
    fn write(&mut self, position: usize, text: String) -> std::io::Result<()> {
        self.waiting.insert(position, text);
        while let Some(text) = self.waiting.remove(&self.next) {
            self.out.write_all(text.as_bytes())?;
            self.next += 1;
        }
        Ok(())
    }
}
