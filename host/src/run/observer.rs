//! The interface for tools that watch, or veto, each run of a pass.

use passel_sdk::ir::{Declarations, Function, Module};

use crate::Result;
use crate::pipeline::Step;

/// What a pass runs on.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// One function.
    Function(&'a Declarations, &'a Function),
    /// A whole module.
    Module(&'a Module),
}

impl<'a> Subject<'a> {
    /// The module's declarations.
    pub fn declarations(self) -> &'a Declarations {
        match self {
            Self::Function(declarations, _) => declarations,
            Self::Module(module) => &module.declarations,
        }
    }

    /// The one function, or all of the module's.
    pub fn functions(self) -> &'a [Function] {
        match self {
            Self::Function(_, func) => std::slice::from_ref(func),
            Self::Module(module) => &module.functions,
        }
    }

    /// The function's name, unless this is a module.
    pub fn function_name(self) -> Option<&'a str> {
        match self {
            Self::Function(declarations, func) => Some(&declarations[func.symbol].name),
            Self::Module(_) => None,
        }
    }

    /// How many instructions it holds.
    pub fn size(self) -> usize {
        self.functions().iter().map(Function::inst_count).sum()
    }
}

/// A run of a pass that has ended well.
pub struct Finished<'a> {
    /// The step.
    pub step: &'a Step,
    /// What it started from, if any observer [wants](Observer::wants_original) that.
    pub original: Option<Subject<'a>>,
    /// What it left.
    pub result: Subject<'a>,
    /// Whether it changed anything.
    pub changed: bool,
}

/// Watches a compile. The methods are called on whichever thread runs the pass.
#[allow(unused_variables)]
pub trait Observer: Send + Sync {
    /// Whether to copy the IR before each pass, for [`Finished::original`].
    fn wants_original(&self) -> bool {
        false
    }

    /// The pipeline is about to run on `module`.
    fn start(&self, module: &Module) {}

    /// Whether `step` may run on `subject`. Mandatory steps are not asked about.
    fn permits(&self, step: &Step, subject: Subject) -> bool {
        true
    }

    /// `step` is about to run on `subject`.
    fn before(&self, step: &Step, subject: Subject) {}

    /// `step` has changed `func`. A module pass reports each function that it changes, also
    /// partway, when it hands one to its nested steps.
    fn changed(&self, step: &Step, declarations: &Declarations, func: &Function) {}

    /// A pass has run. An error stops the compile.
    fn after(&self, run: &Finished) -> Result<()> {
        Ok(())
    }

    /// The emitter has written `assembly` for `func`.
    fn emitted(&self, declarations: &Declarations, func: &Function, assembly: &str) {}

    /// The pipeline has ended, well or badly.
    fn finish(&self) {}
}
