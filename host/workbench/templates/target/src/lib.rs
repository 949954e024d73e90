//! A back end for a made-up 64-bit machine: sixteen registers, and instructions that work on the
//! low 1, 2, 4 or 8 bytes of them. It compiles integer functions that make no calls.
//!
//! A pipeline asks a target for `lower-abi`, `isel`, `frame` and `emit`, at the least. Legalization
//! and register allocation are generic, and work from `describe` and `opcodes`.

mod describe;
mod emit;
mod frame;
mod opcodes;
mod select;

use passel_sdk::codegen::data::{write_footer, write_header};
use passel_sdk::ir::Function;
use passel_sdk::plugin::{Context, Emitter, Error, Pass, Property, TargetDefinition};

const EMITTER: Emitter =
    Emitter { header: write_header, function: emit::function, footer: write_footer };

const PASSES: &[Pass] = &[
    Pass::try_function("lower-abi", "Check that every argument fits a register", lower_abi)
        .provides(&[Property::ABI_LOWERED])
        .breaks(&[Property::PORTABLE]),
    Pass::try_function("isel", "Select instructions", select::run)
        .requires(&[Property::LEGAL])
        .provides(&[Property::MACHINE])
        .breaks(&[Property::IR]),
    Pass::try_machine("frame", "Lay out the stack frame", frame::run)
        .requires(&[Property::ALLOCATED])
        .provides(&[Property::FRAMED])
        .breaks(&[Property::UNFRAMED])
        .options(&[frame::SHRINK_WRAP.spec()]),
    Pass::emit("emit", "Write assembly", EMITTER).requires(&[Property::FRAMED]),
];

passel_sdk::export_plugin! {
    targets: [TargetDefinition::new("{{name}}", "A made-up machine", describe::configure).passes(PASSES)],
}

/// A full target splits structs here, with `passel_sdk::codegen::abi`.
fn lower_abi(_: &mut Context, func: &mut Function) -> Result<(), Error> {
    let signature = &func.signature;
    let scalars = signature.params.iter().all(|param| param.aggregate.is_none());
    if !scalars || signature.is_variadic() || signature.params.len() > opcodes::ARGUMENT_REGISTERS {
        return Err(Error::new("{{name}} only passes a few scalar arguments"));
    }
    Ok(())
}
