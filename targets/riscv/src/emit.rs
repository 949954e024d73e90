//! The assembly syntax of RISC-V.

use std::fmt::Write;

use passel_riscv_opcodes::registers::{FLOATS, SCRATCH, encoding};
use passel_riscv_opcodes::*;
use passel_sdk::codegen::data::write_header;
use passel_sdk::codegen::emit::{Syntax, Writer, write_function};
use passel_sdk::codegen::inline_asm::unknown_escape;
use passel_sdk::ir;
use passel_sdk::mir::generic::{AssemblyOp, MarkerOp, Move};
use passel_sdk::mir::{Address, Anchor, Block, Field, Inst, Reg, Source};
use passel_sdk::plugin::{Context, Error, ModuleContext};

use crate::features::Machine;
use crate::numbers;
use crate::vector_state::{Demand, demand_of};

type Written = Result<(), Error>;

/// The attributes tell the linker what the code needs of a core, and that the stack is aligned.
pub fn header(cx: &mut ModuleContext, module: &ir::Module, out: &mut String) -> Written {
    let target = cx.target();
    if let Some(architecture) = target.tools().assembler_option("-march=") {
        writeln!(out, "\t.attribute arch,\"{architecture}\"")?;
    }
    let is_unaligned = u8::from(target.scalars().fast_unaligned_access);
    writeln!(out, "\t.attribute unaligned_access,{is_unaligned}\n\t.attribute stack_align,16")?;
    write_header(cx, module, out)
}

pub fn function(cx: &mut Context, func: &ir::Function, out: &mut String) -> Written {
    write_function(cx, func, &Machine::of(cx.target()), out)
}

impl Syntax for Machine {
    const LOG2_FUNCTION_ALIGNMENT: u8 = 1;
    const LOG2_INSTRUCTION_ALIGNMENT: u8 = 1;
    const ENTRY_FRAME_OFFSET: i64 = 0;

    fn instruction(&self, w: &mut Writer, inst: &Inst) -> Written {
        let func = w.func;
        if let Some(copy) = func.view::<Move>(inst) {
            let template =
                ["mv %0,%1", "fmv.%f %0,%1", "vmv1r.v %0,%1"][copy.result.bank().index()];
            w.expand(self, inst, template, 0)?;
        } else if let Some(Make { result, source, .. }) = func.view(inst) {
            let number = source.number().unwrap_or_default();
            match source {
                Source::Memory(address) => self.write_address_of(w, result, address)?,
                _ if result.bank() != FLOATS => self.write_number(w, result, number)?,
                _ if number == 0 => w.expand(self, inst, "fcvt.%f.w %0,zero", 0)?,
                _ => {
                    self.write_number(w, SCRATCH, number)?;
                    w.expand(self, inst, "fmv.%y.x %0,t0", 0)?;
                }
            }
        } else if let Some(branch) = func.view::<Branch>(inst) {
            write_branch(w, branch);
        } else if let Some(configure) = func.view::<Configure>(inst) {
            write_configuration(w, configure)?;
        } else if inst.opcode == MarkerOp::Jump.opcode() {
            write_jump_unless_next(w, w.successor(0));
        } else if w.is_empty_dead_end(inst) {
            w.text("\tebreak\n");
        }
        Ok(())
    }

    fn escape(
        &self,
        w: &mut Writer,
        inst: &Inst,
        letter: Option<char>,
        operand: Option<usize>,
    ) -> Written {
        let is_inline = inst.opcode == AssemblyOp::Assembly.opcode();
        let unknown = || unknown_escape(inst, letter);
        let Some(position) = operand else {
            self.write_suffix(w, inst, letter);
            return if is_inline { Err(unknown()) } else { Ok(()) };
        };
        let operand = w.func.operands(inst)[position];
        match (letter, operand.source().ok_or_else(unknown)?) {
            (Some('i'), source) => w.text(if source.reg().is_some() { "" } else { "i" }),
            (Some('z'), source) if source.number() == Some(0) => w.text("zero"),
            (Some('a'), Source::Reg(reg)) => write_address(w, Address::based(reg, 0))?,
            (None | Some('z' | 'c' | 'a'), source) => match source {
                Source::Reg(reg) => write_reg(w, reg),
                Source::Immediate(immediate) => w.sum(immediate.anchor, immediate.value)?,
                Source::Memory(address) => write_address(w, address)?,
            },
            _ if is_inline => return Err(unknown()),
            (Some('t'), _) => w.text(if operand.reg.is_none() { ",t0" } else { "" }),
            (Some('C'), _) => w.text(Condition::from_operand(&operand).name()),
            (_, source) => {
                w.text(source.reg().map_or("i", |reg| ["x", "f", "v"][reg.bank().index()]))
            }
        }
        Ok(())
    }

    fn dwarf_number(&self, reg: Reg) -> u32 {
        u32::from(encoding(reg)) + [0, 32, 96][reg.bank().index()]
    }
}

impl Machine {
    fn write_suffix(self, w: &mut Writer, inst: &Inst, letter: Option<char>) {
        let by_width = |narrow, wide| if inst.width == 8 { wide } else { narrow };
        match (letter, demand_of(w.func, inst)) {
            (Some('w'), _) if inst.width < self.word => w.text("w"),
            (Some('u'), _) if inst.width < self.word => w.text("u"),
            (Some('y'), _) => w.text(["b", "h", "w", "d"][inst.width.ilog2() as usize]),
            (Some('f'), _) => w.text(by_width("s", "d")),
            (Some('F'), _) => w.text(by_width("w", "l")),
            (Some('E'), _) => w.number(8 * i64::from(inst.width)),
            (Some('e'), Some(Demand { shape, .. })) => w.number(8 * i64::from(shape.lane_bytes)),
            (Some('M'), Some(Demand { is_masked: true, .. })) => w.text(",v0.t"),
            _ => {}
        }
    }

    fn write_number(self, w: &mut Writer, result: Reg, number: i64) -> Written {
        let name = w.func.set.register_name(result);
        // Selection loads the longer ones, but a machine pass may ask for any.
        let steps = numbers::steps(self, number).unwrap_or_else(|| [("li", number)][..].into());
        for (position, (mnemonic, operand)) in steps.into_iter().enumerate() {
            match (position, mnemonic) {
                (0, "bseti") => writeln!(w.out, "\t{mnemonic} {name},zero,{operand}")?,
                (0, _) => writeln!(w.out, "\t{mnemonic} {name},{operand}")?,
                _ => writeln!(w.out, "\t{mnemonic} {name},{name},{operand}")?,
            }
        }
        Ok(())
    }

    fn write_address_of(self, w: &mut Writer, result: Reg, address: Address) -> Written {
        let (Address { anchor, base, offset, .. }, set) = (address, w.func.set);
        let name = set.register_name(result);
        if anchor != Anchor::None {
            write!(w.out, "\tlla {name},")?;
            w.sum(anchor, offset)?;
            w.text("\n");
        } else if fits_immediate(offset) {
            writeln!(w.out, "\taddi {name},{},{offset}", set.register_name(base))?;
        } else {
            self.write_number(w, SCRATCH, offset)?;
            writeln!(w.out, "\tadd {name},{},t0", set.register_name(base))?;
        }
        Ok(())
    }
}

fn write_reg(w: &mut Writer, reg: Reg) {
    w.text(w.func.set.register_name(reg));
}

fn write_address(w: &mut Writer, address: Address) -> Written {
    w.sum(address.anchor, address.offset)?;
    if address.base.is_some() {
        w.text("(");
        write_reg(w, address.base);
        w.text(")");
    }
    Ok(())
}

fn write_configuration(w: &mut Writer, Configure { length, shape, .. }: Configure) -> Written {
    let share = ["mf8", "mf4", "mf2", "m1"][(shape.lanes * shape.lane_bytes).ilog2() as usize - 1];
    let (result, length, tail) = match length {
        Some(length) => ("zero", w.func.set.register_name(length), "tu"),
        None => ("t0", "zero", "ta"),
    };
    Ok(writeln!(w.out, "\tvsetvli {result},{length},e{},{share},{tail},mu", 8 * shape.lane_bytes)?)
}

/// Whether a `j` might not reach. The assembler itself lengthens a branch that a `j` could replace.
fn is_far(w: &Writer, target: Block) -> bool {
    // No instruction of the machine IR is longer than this.
    const LONGEST: usize = 32;
    w.distance_to(target) * LONGEST >= 1 << 20
}

fn write_jump(w: &mut Writer, target: Block) {
    let [before, after] = if is_far(w, target) { ["\tjump ", ",t0\n"] } else { ["\tj ", "\n"] };
    w.text(before);
    w.label(target);
    w.text(after);
}

fn write_jump_unless_next(w: &mut Writer, target: Block) {
    if w.next != Some(target) {
        write_jump(w, target);
    }
}

fn write_branch(w: &mut Writer, Branch { condition: Condition(cc), left, right, .. }: Branch) {
    let (taken, other, is_inverted) = w.branch_targets();
    let is_far = is_far(w, taken);
    w.text("\tb");
    w.text(Condition(if is_inverted != is_far { cc.inverse() } else { cc }).name());
    for (separator, source) in [(" ", left), (",", right)] {
        w.text(separator);
        w.text(source.reg().map_or("zero", |reg| w.func.set.register_name(reg)));
    }
    w.text(",");
    if is_far {
        w.text("1f\n");
        write_jump(w, taken);
        w.text("1:");
    } else {
        w.label(taken);
    }
    w.text("\n");
    write_jump_unless_next(w, other);
}
