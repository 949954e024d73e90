//! The escapes of templates, which the opcode table lists.

use std::fmt::Write;

use passel_arm_opcodes::immediates::Shift;
use passel_arm_opcodes::registers::{FLOATS, QUADS, r};
use passel_arm_opcodes::*;
use passel_sdk::codegen::emit::Writer;
use passel_sdk::codegen::inline_asm::unknown_escape;
use passel_sdk::mir::generic::AssemblyOp;
use passel_sdk::mir::{Address, Bank, Field, Inst, Reg, Source};

use super::Written;
use crate::select::Reach;

pub fn write(w: &mut Writer, inst: &Inst, letter: Option<char>, operand: Option<usize>) -> Written {
    let (func, is_inline) = (w.func, inst.opcode == AssemblyOp::Assembly.opcode());
    let unknown = || unknown_escape(inst, letter);
    if is_inline && letter.is_some_and(|letter| !"caPpqefQRH".contains(letter)) {
        return Err(unknown());
    }
    let operands = func.operands(inst);
    let lane = func.info(inst).operands.len().checked_sub(1).map_or(1, |last| operands[last].value);
    let Some(position) = operand else {
        match (letter, inst.width) {
            (Some('z'), _) => w.number(8 * lane),
            (Some('Z'), _) => w.number(16 * lane),
            (Some('y'), 1) => w.text("b"),
            (Some('y'), 2) => w.text("h"),
            (Some('y'), _) => {}
            (Some('w'), width) => w.text(if width == 4 { ".f32" } else { ".f64" }),
            _ => return Err(unknown()),
        }
        return Ok(());
    };
    let width = if is_inline { operands[position].value as u8 } else { inst.width };
    match (letter, operands[position].source().ok_or_else(unknown)?) {
        (_, Source::Memory(address)) => {
            write_address(w, address, Reach::of_inst(func, inst) == Reach::Vector)?
        }
        (Some('C'), _) => w.text(Condition::from_operand(&operands[position]).name()),
        (Some('M'), Source::Immediate(set)) => {
            let is_floats = matches!(
                FrameStepOp::from_opcode(inst.opcode),
                Some(FrameStepOp::Vpush | FrameStepOp::Vpop)
            );
            let names =
                func.set.register_names[if is_floats { FLOATS } else { Bank::INTEGER }.index()];
            let members = (0..).zip(names).filter(|(bit, _)| set.value >> bit & 1 != 0);
            let members: Vec<&str> = members.map(|(_, name)| name.as_str()).collect();
            write!(w.out, "{{{}}}", members.join(","))?;
        }
        (_, Source::Immediate(immediate)) => {
            w.text(if letter == Some('c') { "" } else { "#" });
            w.sum(immediate.anchor, immediate.value)?;
        }
        (Some('a'), Source::Reg(reg)) => write_address(w, Address::based(reg, 0), false)?,
        (Some(letter @ ('L' | 'K')), Source::Reg(reg)) => {
            let (index, lanes) = (operands[if letter == 'L' { 2 } else { 3 }].value, 8 / lane);
            write!(w.out, "d{}[{}]", low_double(reg) + index / lanes, index % lanes)?;
        }
        (Some(letter @ ('V' | 'T')), Source::Reg(reg)) => {
            write!(w.out, "{{d{}", low_double(reg))?;
            if letter == 'T' || width == 16 {
                write!(w.out, ",d{}", low_double(reg) + 1)?;
            }
            w.text("}");
        }
        (_, Source::Reg(reg)) => write_register(w, reg, letter, width),
    }
    if letter == Some('E')
        && let Some(shift) = operands[position + 1].source().and_then(Source::number)
    {
        let (name, amount) = Shift::decode(shift);
        write!(w.out, ",{name} #{amount}")?;
    }
    Ok(())
}

/// The number of the `d` register that a register starts with.
pub fn low_double(reg: Reg) -> i64 {
    reg.number() as i64 * if reg.bank() == QUADS { 2 } else { 1 }
}

fn write_register(w: &mut Writer, reg: Reg, letter: Option<char>, width: u8) {
    let double = low_double(reg);
    let (kind, number) = match (reg.bank(), letter) {
        (Bank::INTEGER, Some('R' | 'H')) => {
            return w.text(w.func.set.register_name(r((reg.number() + 1) % 16)));
        }
        (Bank::INTEGER, _) => return w.text(w.func.set.register_name(reg)),
        (_, Some('s')) => ("s", 2 * double),
        (_, Some('p')) => ("s", 2 * double + 1),
        (_, Some('P' | 'e')) => ("d", double),
        (_, Some('f')) => ("d", double + 1),
        (FLOATS, _) if width <= 4 => ("s", 2 * double),
        _ if width == 16 || letter == Some('q') => ("q", double / 2),
        _ => ("d", double),
    };
    w.text(kind);
    w.number(number);
}

/// A vector access can step its base only by its own size.
fn write_address(w: &mut Writer, address: Address, is_vector: bool) -> Written {
    let (Address { base, index, scale, offset, modifier, .. }, set) = (address, w.func.set);
    w.text("[");
    w.text(set.register_name(base));
    match modifier {
        POST_INDEX if is_vector => w.text("]!"),
        POST_INDEX => write!(w.out, "],#{offset}")?,
        PRE_INDEX => write!(w.out, ",#{offset}]!")?,
        _ if index.is_some() && scale > 1 => {
            write!(w.out, ",{},lsl #{}]", set.register_name(index), scale.ilog2())?
        }
        _ if index.is_some() => write!(w.out, ",{}]", set.register_name(index))?,
        _ if offset != 0 => {
            w.text(",#");
            w.number(offset);
            w.text("]");
        }
        _ => w.text("]"),
    }
    Ok(())
}
