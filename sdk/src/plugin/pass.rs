//! The description of a pass: its name, scope, properties, options and code.

use abi_stable::StableAbi;

use super::{Context, ModuleContext, OptionSpec, Property};
use crate::ir::{Function, Location, Module};

/// A pass, described in a constant and listed in [`export_plugin!`](crate::export_plugin).
#[derive(Clone, Copy)]
pub struct Pass {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    /// The form of function that it works on, which it requires besides `requires`.
    pub(crate) form: Property,
    pub(crate) requires: &'static [Property],
    pub(crate) provides: &'static [Property],
    pub(crate) breaks: &'static [Property],
    pub(crate) options: &'static [OptionSpec],
    pub(crate) body: Body,
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Function(fn(&mut Context, &mut Function)),
    TryFunction(fn(&mut Context, &mut Function) -> Result<(), Error>),
    Module(fn(&mut ModuleContext, &mut Module)),
    Emit(Emitter),
}

/// The three parts of an assembly file. Each appends to the string that it is given.
#[derive(Clone, Copy)]
pub struct Emitter {
    /// Writes what precedes the functions.
    pub header: fn(&mut ModuleContext, &Module, &mut String) -> Result<(), Error>,
    /// Writes one function. Functions are written in parallel, and joined in the module's order.
    pub function: fn(&mut Context, &Function, &mut String) -> Result<(), Error>,
    /// Writes the data, and whatever else follows the functions. These have been freed by then,
    /// so the module holds only its declarations.
    pub footer: fn(&mut ModuleContext, &Module, &mut String) -> Result<(), Error>,
}

/// What a pass may see and change.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct Scope(u8);

impl Scope {
    /// Changes one function and reads the declarations, in parallel with other functions.
    pub const FUNCTION: Self = Self(0);
    /// Changes the whole module.
    pub const MODULE: Self = Self(1);
    /// Writes assembly, and ends the pipeline.
    pub const EMIT: Self = Self(2);

    /// The name that `passel passes` shows.
    pub const fn name(self) -> &'static str {
        match self {
            Self::FUNCTION => "function",
            Self::MODULE => "module",
            Self::EMIT => "emit",
            _ => "unknown",
        }
    }
}

/// A fault in the program being compiled, such as a construct that the target does not support.
/// The user sees it as an error at `location`. For a fault in the pass itself, panic.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Where in the source, if that is known.
    pub location: Location,
    /// The reason, in lower case and without a final full stop.
    pub message: String,
}

impl Error {
    /// An error about the current function or module as a whole.
    pub fn new(message: impl ToString) -> Self {
        Self::at(Location::default(), message)
    }

    /// An error at a place in the source.
    pub fn at(location: Location, message: impl ToString) -> Self {
        Self { location, message: message.to_string() }
    }
}

/// Lets an emitter use `?` after `write!`.
impl From<std::fmt::Error> for Error {
    fn from(error: std::fmt::Error) -> Self {
        Self::new(error)
    }
}

impl Pass {
    const fn new(name: &'static str, summary: &'static str, form: Property, body: Body) -> Self {
        Self { name, summary, form, requires: &[], provides: &[], breaks: &[], options: &[], body }
    }

    /// A pass over one function in IR.
    ///
    /// Its result must depend only on the function, the declarations, the target and its options:
    /// the host skips it when the function has not changed since it last found no work.
    pub const fn function(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Context, &mut Function),
    ) -> Self {
        Self::new(name, summary, Property::IR, Body::Function(run))
    }

    /// Like [`Pass::function`], for a pass that can refuse a program.
    pub const fn try_function(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Context, &mut Function) -> Result<(), Error>,
    ) -> Self {
        Self::new(name, summary, Property::IR, Body::TryFunction(run))
    }

    /// A pass over one function in machine IR.
    pub const fn machine(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Context, &mut Function),
    ) -> Self {
        Self::new(name, summary, Property::MACHINE, Body::Function(run))
    }

    /// Like [`Pass::machine`], for a pass that can refuse a program.
    pub const fn try_machine(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Context, &mut Function) -> Result<(), Error>,
    ) -> Self {
        Self::new(name, summary, Property::MACHINE, Body::TryFunction(run))
    }

    /// A pass over a whole module in IR.
    pub const fn module(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut ModuleContext, &mut Module),
    ) -> Self {
        Self::new(name, summary, Property::IR, Body::Module(run))
    }

    /// The last step of a pipeline, which turns machine IR into assembly.
    pub const fn emit(name: &'static str, summary: &'static str, emitter: Emitter) -> Self {
        Self::new(name, summary, Property::MACHINE, Body::Emit(emitter))
    }

    /// Sets what must hold before the pass, besides the form (IR or machine IR) that it works on.
    pub const fn requires(self, requires: &'static [Property]) -> Self {
        Self { requires, ..self }
    }

    /// Sets what holds after the pass.
    pub const fn provides(self, provides: &'static [Property]) -> Self {
        Self { provides, ..self }
    }

    /// Sets what no longer holds after the pass.
    pub const fn breaks(self, breaks: &'static [Property]) -> Self {
        Self { breaks, ..self }
    }

    /// Sets the options that the pass reads.
    pub const fn options(self, options: &'static [OptionSpec]) -> Self {
        Self { options, ..self }
    }

    pub(crate) const fn scope(&self) -> Scope {
        match self.body {
            Body::Function(_) | Body::TryFunction(_) => Scope::FUNCTION,
            Body::Module(_) => Scope::MODULE,
            Body::Emit(_) => Scope::EMIT,
        }
    }
}
