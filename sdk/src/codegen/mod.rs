//! What all targets share. A target plugin fills in the traits here, and keeps only what is
//! particular to its machine. `docs/writing-a-target.md` shows how the parts fit.

pub mod abi;
pub mod arm;
pub mod call;
pub mod compare;
pub mod data;
pub mod describe;
pub mod emit;
pub mod frame;
pub mod inline_asm;
pub mod linux;
mod patterns;
pub mod register_pairs;
pub mod select;
pub mod shuffle;
pub mod support;
pub mod symbols;
pub mod variadic;

use crate::ir::{Function, Module};
use crate::plugin::{Context, Emitter, Error, ModuleContext, Pass, Property};

/// The steps that every target supplies, so that one pipeline serves them all.
pub struct TargetSteps {
    /// Rewrites signatures, calls and `va_arg`, usually by [`variadic::lower_function`].
    pub lower_abi: fn(&mut Context, &mut Function),
    /// Gives a legal function its machine IR, usually by [`select::select_function`].
    pub select: fn(&mut Context, &mut Function) -> Result<(), Error>,
    /// Runs between register allocation and frame layout. It may do nothing.
    pub peephole: fn(&mut Context, &mut Function),
    /// Resolves slots, and adds prologues and epilogues. It may read [`frame::SHRINK_WRAP`].
    pub frame: fn(&mut Context, &mut Function) -> Result<(), Error>,
    /// Appends a function's assembly, usually by [`emit::write_function`].
    pub emit: fn(&mut Context, &Function, &mut String) -> Result<(), Error>,
}

impl TargetSteps {
    /// The passes, under their standard names and with their standard properties.
    pub const fn passes(self) -> [Pass; 5] {
        self.passes_with_header(data::write_header)
    }

    /// The same, for a target that adds directives of its own to [`data::write_header`].
    pub const fn passes_with_header(
        self,
        header: fn(&mut ModuleContext, &Module, &mut String) -> Result<(), Error>,
    ) -> [Pass; 5] {
        let emitter = Emitter { header, function: self.emit, footer: data::write_footer };
        [
            Pass::function(
                "lower-abi",
                "Pass aggregates and variadic arguments as the ABI says",
                self.lower_abi,
            )
            .requires(&[Property::PORTABLE])
            .provides(&[Property::ABI_LOWERED])
            .breaks(&[Property::PORTABLE]),
            Pass::try_function("isel", "Select the target's instructions", self.select)
                .requires(&[Property::LEGAL])
                .provides(&[Property::MACHINE])
                .breaks(&[Property::IR]),
            Pass::machine(
                "peephole",
                "Choose shorter forms of allocated instructions",
                self.peephole,
            )
            .requires(&[Property::ALLOCATED]),
            Pass::try_machine(
                "frame",
                "Lay out the stack frame, and add prologues and epilogues",
                self.frame,
            )
            .requires(&[Property::ALLOCATED, Property::UNFRAMED])
            .provides(&[Property::FRAMED])
            .breaks(&[Property::UNFRAMED])
            .options(const { &[frame::SHRINK_WRAP.spec()] }),
            Pass::emit("emit", "Write assembly", emitter).requires(&[Property::FRAMED]),
        ]
    }
}
