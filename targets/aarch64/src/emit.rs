//! The assembly syntax of AArch64.

use std::fmt::Write;

use passel_aarch64_opcodes::immediates::{self, Adjustment};
use passel_aarch64_opcodes::registers::{SCRATCH, SP};
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::data::{Name, write_header};
use passel_sdk::codegen::emit::{Syntax, Writer, write_function};
use passel_sdk::codegen::inline_asm::unknown_escape;
use passel_sdk::ir;
use passel_sdk::mir::generic::{AssemblyOp, MarkerOp, Move};
use passel_sdk::mir::{Address, Anchor, Bank, Block, Field, Inst, Reg, Source};
use passel_sdk::plugin::{Context, Error, ModuleContext};

use crate::features::{LSE128, Machine};

type Written = Result<(), Error>;

pub fn header(cx: &mut ModuleContext, module: &ir::Module, out: &mut String) -> Written {
    if let Some(architecture) = cx.target().tools().assembler_option("-march=") {
        writeln!(out, "\t.arch {architecture}")?;
    }
    if Machine::of(cx.target()).has(LSE128) {
        out.push_str(crate::wide_atomics::MACROS);
    }
    write_header(cx, module, out)
}

pub fn function(cx: &mut Context, func: &ir::Function, out: &mut String) -> Written {
    // The assembler's command line only names the extensions of the whole file.
    if func.note(ir::Subject::FUNCTION, ir::Note::TARGET).is_some() {
        out.extend(
            cx.target()
                .identity()
                .features
                .iter()
                .filter(|&name| name != "lse128")
                .map(|name| format!("\t.arch_extension {name}\n")),
        );
    }
    if crate::modes::is_variant(&func.signature) {
        writeln!(out, "\t.variant_pcs {}", Name::of(&cx.declarations()[func.symbol]))?;
    }
    write_function(cx, func, &ArmSyntax, out)
}

struct ArmSyntax;

impl Syntax for ArmSyntax {
    const LOG2_FUNCTION_ALIGNMENT: u8 = 4;
    const LOG2_INSTRUCTION_ALIGNMENT: u8 = 2;
    const ENTRY_FRAME_OFFSET: i64 = 0;

    fn instruction(&self, w: &mut Writer, inst: &Inst) -> Written {
        if let Some(copy) = w.func.view::<Move>(inst) {
            let template = match (copy.result.bank(), copy.width) {
                (Bank::INTEGER, _) => "mov %x0,%x1",
                (Bank::VECTOR, ..=8) => "fmov %d0,%d1",
                (Bank::VECTOR, SCALABLE) => "mov %D0,%D1",
                _ => "mov %B0,%B1",
            };
            return w.expand(self, inst, template, 0);
        }
        match (w.func.view::<Make>(inst), w.func.view::<Branch>(inst)) {
            (Some(Make { result, source: Source::Memory(address), .. }), _) => {
                write_address_of(w, result, address)?
            }
            (Some(Make { op: MakeOp::FloatNumber, result, source, width }), _) => {
                let number = f64::from_bits(source.number().unwrap_or_default() as u64);
                writeln!(
                    w.out,
                    "\tfmov {}{},{number:?}",
                    size_letter(width.into()),
                    result.number()
                )?;
            }
            (Some(make), _) => {
                write_number(w, make.result, make.source.number().unwrap_or_default(), make.width)?
            }
            (_, Some(branch)) => write_branch(w, branch)?,
            _ if inst.opcode == MarkerOp::Jump.opcode() => {
                write_jump_unless_next(w, w.successor(0))
            }
            _ if w.is_empty_dead_end(inst) => w.text("\tbrk 1000\n"),
            _ => {}
        }
        Ok(())
    }

    fn prepare(&self, w: &mut Writer, inst: &Inst) -> Written {
        // An access to a constant finds its own page, so that it can be repeated anywhere.
        if let Some(Load { address: address @ Address { base: Reg::NONE, .. }, .. }) =
            w.func.view(inst)
        {
            w.text("\tadrp x16,");
            w.sum(address.anchor, address.offset)?;
            w.text("\n");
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
        let (is_inline, operands) =
            (inst.opcode == AssemblyOp::Assembly.opcode(), w.func.operands(inst));
        let unknown = || unknown_escape(inst, letter);
        let Some(position) = operand else {
            let is_general = operands
                .iter()
                .all(|operand| !operand.is_reg() || operand.reg.bank() == Bank::INTEGER);
            match (letter, inst.width) {
                _ if is_inline => return Err(unknown()),
                (Some('y'), 1 | 2) if is_general => w.text(size_letter(inst.width.into())),
                (Some('z'), width) => w.text(element_letter(width.into())),
                _ => {}
            }
            return Ok(());
        };
        let lane =
            w.func.info(inst).operands.len().checked_sub(1).map_or(1, |last| operands[last].value);
        let width = if is_inline { 8 } else { inst.width };
        match (letter, operands[position].source().ok_or_else(unknown)?) {
            (_, Source::Memory(address)) => write_address(w, address, lane)?,
            (Some('E'), source) => {
                let adjustment = operands[position + 1]
                    .source()
                    .and_then(Source::number)
                    .map(Adjustment::decode);
                match source {
                    Source::Reg(reg) => write_scalar(
                        w,
                        reg,
                        if adjustment.is_some_and(|how| how.2) { 4 } else { width },
                    ),
                    _ => w.number(source.number().unwrap_or_default()),
                }
                adjustment.map_or(Ok(()), |(name, amount, _)| write!(w.out, ",{name} {amount}"))?;
            }
            (Some('C'), _) if !is_inline => {
                w.text(Condition::from_operand(&operands[position]).name())
            }
            (Some('T'), Source::Immediate(size)) if !is_inline => {
                w.text(element_letter(size.value))
            }
            (Some(letter @ ('R' | 'w' | 'x')), source) if source.number() == Some(0) => {
                w.text(if letter == 'x' || letter == 'R' && width >= 8 { "xzr" } else { "wzr" });
            }
            (_, Source::Immediate(immediate)) => w.sum(immediate.anchor, immediate.value)?,
            (None, Source::Reg(reg)) if is_inline && reg.bank() == Bank::VECTOR => {
                let is_scalable = operands[position].value == SCALABLE.into();
                write!(w.out, "{}{}", if is_scalable { 'z' } else { 'v' }, reg.number())?
            }
            (Some('a'), Source::Reg(reg)) => write_address(w, Address::based(reg, 0), 0)?,
            (None | Some('R'), Source::Reg(reg)) => write_scalar(w, reg, width),
            (Some(letter), Source::Reg(reg)) => match (letter, lane) {
                ('b', _) => write_scalar(w, reg, 1),
                ('h', _) => write_scalar(w, reg, 2),
                ('w' | 's', _) => write_scalar(w, reg, 4),
                ('x' | 'd', _) => write_scalar(w, reg, 8),
                ('q', _) => write_scalar(w, reg, 16),
                ('Z', _) => write_scalar(w, reg, SCALABLE),
                ('K', _) if is_inline => write!(w.out, "pn{}", reg.number())?,
                ('H', _) if is_inline && reg.bank() == Bank::INTEGER => {
                    write!(w.out, "x{}", reg.number() + 1)?
                }
                _ if is_inline => return Err(unknown()),
                ('G' | 'K', _) => write_scalar(w, reg, lane as u8),
                ('V', _) => write_vector(w, reg, width, lane),
                ('B', _) => write_vector(w, reg, width, 1),
                ('D', _) => write_vector(w, reg, width, 8),
                ('Q', _) => write_vector(w, reg, width, lane / 4),
                ('W', _) => write_vector(w, reg, width.max(16), 2 * lane),
                ('N', _) => write_vector(w, reg, 8, lane),
                ('F', _) => write_vector(w, reg, width.max(16), lane),
                _ => write!(w.out, "v{}.{}", reg.number(), size_letter(lane))?,
            },
        }
        Ok(())
    }

    fn dwarf_number(&self, reg: Reg) -> u32 {
        reg.number() as u32 + if reg.bank() == Bank::VECTOR { 64 } else { 0 }
    }
}

fn size_letter(bytes: i64) -> &'static str {
    ["b", "h", "s", "d", "q", "q", "q", "z"][bytes.ilog2() as usize]
}

fn element_letter(bytes: i64) -> &'static str {
    ["b", "h", "w", "d"][bytes.ilog2() as usize]
}

fn write_scalar(w: &mut Writer, reg: Reg, width: u8) {
    w.text(match reg.bank() {
        _ if reg == SP => return w.text("sp"),
        Bank::INTEGER if width <= 4 => "w",
        Bank::INTEGER => "x",
        Bank::VECTOR => size_letter(width.into()),
        _ => "p",
    });
    w.number(reg.number() as i64);
}

fn write_vector(w: &mut Writer, reg: Reg, width: u8, lane: i64) {
    let is_fixed = reg.bank() == Bank::VECTOR && width != SCALABLE;
    w.text(if reg.bank() == Bank::PREDICATE {
        "p"
    } else if is_fixed {
        "v"
    } else {
        "z"
    });
    w.number(reg.number() as i64);
    w.text(".");
    if is_fixed {
        w.number(i64::from(width) / lane);
    }
    w.text(size_letter(lane));
}

/// `lane` is the lane size of a vector index.
fn write_address(
    w: &mut Writer,
    Address { anchor, base, index, scale, offset, modifier }: Address,
    lane: i64,
) -> Written {
    w.text("[");
    write_scalar(w, if base.is_some() { base } else { SCRATCH }, 8);
    if index.is_some() {
        w.text(",");
        let extension = [(UXTW, ",uxtw"), (SXTW, ",sxtw")]
            .into_iter()
            .find(|known| known.0 == modifier)
            .map(|known| known.1);
        match index.bank() {
            Bank::INTEGER => write_scalar(w, index, if extension.is_some() { 4 } else { 8 }),
            _ => write_vector(w, index, SCALABLE, lane),
        }
        w.text(extension.unwrap_or(if scale > 1 { ",lsl" } else { "" }));
        if scale > 1 {
            write!(w.out, " {}", scale.ilog2())?;
        }
    } else if anchor != Anchor::None || offset != 0 {
        w.text(if modifier == POST_INDEX {
            "],"
        } else if anchor == Anchor::None {
            ","
        } else {
            ",:lo12:"
        });
        w.sum(anchor, offset)?;
    }
    w.text(match modifier {
        POST_INDEX => "",
        PRE_INDEX => "]!",
        _ => "]",
    });
    Ok(())
}

fn write_number(w: &mut Writer, result: Reg, number: i64, width: u8) -> Written {
    let name = format!("{}{}", if width == 8 { "x" } else { "w" }, result.number());
    let number = if width == 8 { number } else { (number as i32).into() };
    if immediates::is_movable(number, width) {
        return Ok(writeln!(w.out, "\tmov {name},{number}")?);
    }
    let (is_inverted, pieces) = immediates::pieces(number, width);
    for (position, (shift, piece)) in pieces.into_iter().enumerate() {
        let (mnemonic, piece) = match (position, is_inverted) {
            (0, true) => ("movn", !piece),
            (0, false) => ("movz", piece),
            _ => ("movk", piece),
        };
        writeln!(w.out, "\t{mnemonic} {name},{piece},lsl {shift}")?;
    }
    Ok(())
}

fn write_address_of(
    w: &mut Writer,
    result: Reg,
    Address { anchor, mut base, offset, .. }: Address,
) -> Written {
    let name = |reg: Reg| w.func.set.register_name(reg);
    let (result_name, mnemonic, distance) =
        (name(result), if offset < 0 { "sub" } else { "add" }, offset.abs());
    if anchor != Anchor::None {
        for start in [
            format!("\tadrp {result_name},"),
            format!("\n\tadd {result_name},{result_name},:lo12:"),
        ] {
            w.text(&start);
            w.sum(anchor, offset)?;
        }
        return Ok(writeln!(w.out)?);
    }
    if distance >= 1 << 24 {
        let base = name(base);
        write_number(w, SCRATCH, distance, 8)?;
        return Ok(writeln!(w.out, "\t{mnemonic} {result_name},{base},x16")?);
    }
    for part in [distance & !0xfff, distance & 0xfff]
        .into_iter()
        .filter(|&part| part != 0)
        .chain((distance == 0).then_some(0))
    {
        writeln!(
            w.out,
            "\t{mnemonic} {result_name},{},{part}",
            w.func.set.register_name(std::mem::replace(&mut base, result))
        )?;
    }
    Ok(())
}

fn write_jump_unless_next(w: &mut Writer, target: Block) {
    if w.next != Some(target) {
        w.text("\tb ");
        w.label(target);
        w.text("\n");
    }
}

fn write_branch(w: &mut Writer, branch: Branch) -> Written {
    // No instruction of the machine IR is longer than this.
    const LONGEST: usize = 24;
    let (taken, other, is_inverted) = w.branch_targets();
    let reach = if branch.bit.is_some() { 1 << 15 } else { 1 << 20 };
    let is_far = w.distance_to(taken) * LONGEST >= reach;
    let condition =
        if is_inverted != is_far { branch.condition.inverse() } else { branch.condition };
    match branch.value {
        None => write!(w.out, "\tb.{} ", condition.name())?,
        Some(value) => {
            w.text(if branch.bit.is_some() { "\ttb" } else { "\tcb" });
            w.text(if condition == Condition::Eq { "z " } else { "nz " });
            write_scalar(w, value, branch.width);
            branch.bit.map_or(Ok(()), |bit| write!(w.out, ",{bit}"))?;
            w.text(",");
        }
    }
    w.text(if is_far { ".+8\n\tb " } else { "" });
    w.label(taken);
    w.text("\n");
    write_jump_unless_next(w, other);
    Ok(())
}
