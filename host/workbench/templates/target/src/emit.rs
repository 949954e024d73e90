//! The assembly syntax. The SDK writes sections, labels and data, and expands the templates.

use std::fmt::Write;

use passel_sdk::codegen::emit::{Syntax, Writer, write_function};
use passel_sdk::ir::Function;
use passel_sdk::mir::generic::{Marker, MarkerOp, Move, Reload, Spill};
use passel_sdk::mir::{Inst, Reg, Source};
use passel_sdk::plugin::{Context, Error};

use crate::opcodes::Branch;

pub fn function(cx: &mut Context, func: &Function, out: &mut String) -> Result<(), Error> {
    write_function(cx, func, &Assembly, out)
}

struct Assembly;

impl Syntax for Assembly {
    const LOG2_FUNCTION_ALIGNMENT: u8 = 2;
    const ENTRY_FRAME_OFFSET: i64 = 0;

    fn instruction(&self, w: &mut Writer, inst: &Inst) -> Result<(), Error> {
        let func = w.func;
        if func.view::<Move>(inst).is_some() {
            w.expand(self, inst, "mov %0, %1", 0)?;
        } else if func.view::<Spill>(inst).is_some() {
            w.expand(self, inst, "store.8 %0, %1", 0)?;
        } else if func.view::<Reload>(inst).is_some() {
            w.expand(self, inst, "load.8 %0, %1", 0)?;
        } else if let Some(branch) = func.view::<Branch>(inst) {
            let condition = func.set.register_name(branch.condition);
            if w.next == Some(w.successor(0)) {
                go_to(w, &format!("bz {condition},"), 1);
            } else {
                go_to(w, &format!("bnz {condition},"), 0);
                go_to(w, "jmp", 1);
            }
        } else if func.view::<Marker>(inst).is_some_and(|marker| marker.op == MarkerOp::Jump) {
            go_to(w, "jmp", 0);
        }
        Ok(())
    }

    fn escape(
        &self,
        w: &mut Writer,
        inst: &Inst,
        _: Option<char>,
        operand: Option<usize>,
    ) -> Result<(), Error> {
        let name = |reg| w.func.set.register_name(reg);
        match operand.and_then(|position| w.func.operands(inst)[position].source()) {
            None => w.number(inst.width.into()),
            Some(Source::Reg(reg)) => w.text(name(reg)),
            Some(Source::Immediate(immediate)) => w.number(immediate.value),
            Some(Source::Memory(address)) if address.base.is_some() => {
                write!(w.out, "[{}{:+}]", name(address.base), address.offset)?
            }
            Some(Source::Memory(address)) => w.anchor(address.anchor)?,
        }
        Ok(())
    }

    fn dwarf_number(&self, reg: Reg) -> u32 {
        reg.number() as u32
    }
}

/// Writes a jump to one of the block's successors, unless control falls into that anyway.
fn go_to(w: &mut Writer, mnemonic: &str, successor: usize) {
    let target = w.successor(successor);
    if w.next != Some(target) {
        w.text(&format!("\t{mnemonic} "));
        w.label(target);
        w.text("\n");
    }
}
