//! The assembly syntax of A32.

mod literals;
mod operands;
mod predication;

use std::cell::{Cell, RefCell};
use std::fmt::Write;

use passel_arm_opcodes::immediates::{chunks, is_modified};
use passel_arm_opcodes::registers::{FLOATS, QUADS};
use passel_arm_opcodes::*;
use passel_sdk::codegen::data::write_header;
use passel_sdk::codegen::emit::{Syntax, Writer, write_function};
use passel_sdk::ir::{self, Module};
use passel_sdk::mir::generic::{AssemblyOp, MarkerOp, Move};
use passel_sdk::mir::{Address, Anchor, Bank, Block, Effects, Inst, Reg, Source};
use passel_sdk::plugin::{Context, Error, ModuleContext};
use passel_sdk::table::Handle;
use passel_sdk::target::Relocation;

use crate::features::Machine;
use literals::Pool;
use predication::Predication;

type Written = Result<(), Error>;

/// The attributes tell the linker that floats follow IEEE 754 and are passed in VFP registers, that
/// the stack is aligned to 8 bytes, that `wchar_t` and an `enum` take 4, and that accesses may be
/// misaligned.
pub fn header(cx: &mut ModuleContext, module: &Module, out: &mut String) -> Written {
    let machine = Machine::of(cx.target());
    writeln!(out, "\t.arch {}\n\t.fpu {}", machine.architecture().name, machine.unit_name())?;
    for (tag, value) in [
        ("VFP_args", 1),
        ("FP_number_model", 3),
        ("align_needed", 1),
        ("align_preserved", 1),
        ("PCS_wchar_t", 4),
        ("enum_size", 2),
    ] {
        writeln!(out, "\t.eabi_attribute Tag_ABI_{tag},{value}")?;
    }
    out.push_str("\t.eabi_attribute Tag_CPU_unaligned_access,1\n");
    out.push_str("\t.syntax unified\n\t.arm\n\t.cfi_sections .debug_frame\n");
    write_header(cx, module, out)?;
    if !module.declarations.assembly.is_empty() {
        out.push_str("\t.syntax unified\n\t.arm\n");
    }
    Ok(())
}

pub fn function(cx: &mut Context, func: &ir::Function, out: &mut String) -> Written {
    let syntax = A32 {
        pool: RefCell::new(Pool::new(func.symbol.index())),
        predication: Predication::new(func.expect_machine()),
        described_prologue: Cell::new(None),
    };
    write_function(cx, func, &syntax, out)
}

struct A32 {
    pool: RefCell<Pool>,
    predication: Predication,
    /// The block of the one prologue that the exception table describes, since all are alike.
    described_prologue: Cell<Option<Block>>,
}

impl Syntax for A32 {
    const LOG2_FUNCTION_ALIGNMENT: u8 = 3;
    const LOG2_INSTRUCTION_ALIGNMENT: u8 = 2;
    const ENTRY_FRAME_OFFSET: i64 = 0;

    fn begin(&self, w: &mut Writer) {
        w.text("\t.fnstart\n");
    }

    fn end(&self, w: &mut Writer) {
        self.pool.borrow_mut().write(w);
        if w.func.insts().any(|inst| inst.opcode == AssemblyOp::Assembly.opcode()) {
            w.text("\t.ltorg\n");
        }
        w.text("\t.fnend\n");
    }

    fn prepare(&self, w: &mut Writer, inst: &Inst) -> Written {
        // Inline assembly may be of any size.
        self.pool.borrow_mut().keep_in_reach(w, inst.opcode == AssemblyOp::Assembly.opcode());
        let directive = match FrameStepOp::from_opcode(inst.opcode) {
            Some(FrameStepOp::Push) => ".save %M0",
            Some(FrameStepOp::Vpush) => ".vsave %M0",
            Some(FrameStepOp::Reserve) => ".pad %0",
            Some(FrameStepOp::SetFrame) => ".setfp fp,sp,%0",
            _ => return Ok(()),
        };
        if self.described_prologue.get().is_none_or(|block| block == w.block) {
            self.described_prologue.set(Some(w.block));
            w.expand(self, inst, directive, 0)?;
        }
        Ok(())
    }

    fn instruction(&self, w: &mut Writer, inst: &Inst) -> Written {
        self.prepare(w, inst)?;
        if let Some(copy) = w.func.view::<Move>(inst) {
            let template = match copy.result.bank() {
                Bank::INTEGER => "mov%? %0,%1",
                FLOATS => "vmov%?%w %0,%1",
                _ => "vmov %0,%1",
            };
            w.expand(self, inst, template, 0)?;
        } else if let Some(make) = w.func.view::<Make>(inst) {
            self.write_make(w, make)?;
        } else if let Some(literal) = w.func.view::<Literal>(inst) {
            self.pool.borrow_mut().load_constant(w, literal)?;
        } else if let Some(branch) = w.func.view::<Branch>(inst) {
            self.predication.write_branch(self, w, branch.condition)?;
        } else if inst.opcode == MarkerOp::Jump.opcode() {
            self.predication.write_jump(w);
        } else if w.is_empty_dead_end(inst) {
            w.text("\tudf #0\n");
        }
        Ok(())
    }

    fn finish_block(&self, w: &mut Writer) {
        let is_predicated = self.predication.finish_block();
        let falls_through = w.func[w.block].successor_blocks().any(|to| Some(to) == w.next)
            && !w.func.effects(w.func[w.block].terminator()).has(Effects::INDIRECT);
        if !is_predicated && !falls_through {
            self.pool.borrow_mut().write_if_due(w);
        }
    }

    fn escape(
        &self,
        w: &mut Writer,
        inst: &Inst,
        letter: Option<char>,
        operand: Option<usize>,
    ) -> Written {
        if letter == Some('?') {
            w.text(self.predication.suffix());
            return Ok(());
        }
        operands::write(w, inst, letter, operand)
    }

    fn dwarf_number(&self, reg: Reg) -> u32 {
        let number = reg.number() as u32;
        match reg.bank() {
            FLOATS => 256 + number,
            QUADS => 256 + 2 * number,
            _ => number,
        }
    }
}

impl A32 {
    fn write_make(&self, w: &mut Writer, Make { op, result, source, .. }: Make) -> Written {
        let (name, suffix) = (w.func.set.register_name(result), self.predication.suffix());
        let (anchor, offset) = match source {
            Source::Memory(address) if address.anchor == Anchor::None => {
                return write_sum_of(w, suffix, result, address);
            }
            Source::Memory(address) => (address.anchor, address.offset),
            Source::Immediate(immediate) => (immediate.anchor, immediate.value),
            Source::Reg(_) => return Err(Error::new("a constant cannot come from a register")),
        };
        let number = offset as u32;
        if anchor == Anchor::None {
            match () {
                () if is_modified(number) => writeln!(w.out, "\tmov{suffix} {name},#{number}")?,
                () if is_modified(!number) => writeln!(w.out, "\tmvn{suffix} {name},#{}", !number)?,
                () => writeln!(w.out, "\tmovw{suffix} {name},#{}", number & 0xffff)?,
            }
            if !immediates::is_movable(number) {
                writeln!(w.out, "\tmovt{suffix} {name},#{}", number >> 16)?;
            }
            return Ok(());
        }
        let start = w.out.len();
        w.sum(anchor, offset)?;
        let symbol = w.out.split_off(start);
        let (relocation, from_pc) = match op {
            MakeOp::GotEntry => ("(GOT_PREL)", Some("ldr")),
            MakeOp::ThreadOffset => ("(gottpoff)", Some("ldr")),
            MakeOp::ThreadIndex => ("(tlsgd)", Some("add")),
            MakeOp::LocalThreadOffset => ("(tpoff)", None),
            _ if w.target.options().relocation != Relocation::STATIC => ("", Some("add")),
            // These relocations have room for a 16-bit addend.
            _ if i16::try_from(offset).is_ok() => {
                return Ok(writeln!(
                    w.out,
                    "\tmovw {name},#:lower16:{symbol}\n\tmovt {name},#:upper16:{symbol}"
                )?);
            }
            _ => ("", None),
        };
        self.pool.borrow_mut().load_symbol(w, name, &symbol, relocation, from_pc)
    }
}

/// Puts `base + offset` in `result`, and needs no other register.
fn write_sum_of(
    w: &mut Writer,
    suffix: &str,
    result: Reg,
    Address { mut base, offset, .. }: Address,
) -> Written {
    let (set, mnemonic) = (w.func.set, if offset < 0 { "sub" } else { "add" });
    for chunk in chunks(offset.unsigned_abs() as u32).chain((offset == 0).then_some(0)) {
        let [result, base] =
            [result, std::mem::replace(&mut base, result)].map(|reg| set.register_name(reg));
        writeln!(w.out, "\t{mnemonic}{suffix} {result},{base},#{chunk}")?;
    }
    Ok(())
}
