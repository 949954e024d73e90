//! AT&T syntax for x86-64.

use passel_sdk::codegen::emit::{Syntax, Writer, write_function};
use passel_sdk::codegen::inline_asm::unknown_escape;
use passel_sdk::ir;
use passel_sdk::mir::generic::{AssemblyOp, MarkerOp, Move, Reload, Spill};
use passel_sdk::mir::{
    Address, Anchor, Bank, Block, Field, Immediate, Inst, Modifier, Reg, Source,
};
use passel_sdk::plugin::{Context, Error};
use passel_x86_64_opcodes::registers::GENERAL_NAMES;
use passel_x86_64_opcodes::{
    BinaryOp, Branch, Condition, GOT, GOT_THREAD_OFFSET, Gather, PLT, Scatter, THREAD,
    THREAD_OFFSET,
};

use crate::features::{AVX, Machine};

pub fn function(cx: &mut Context, func: &ir::Function, out: &mut String) -> Result<(), Error> {
    write_function(cx, func, &AttSyntax { has_avx: Machine::of(cx.target()).has(AVX) }, out)
}

struct AttSyntax {
    has_avx: bool,
}

impl Syntax for AttSyntax {
    const LOG2_FUNCTION_ALIGNMENT: u8 = 4;
    const ENTRY_FRAME_OFFSET: i64 = 8;
    const HAS_SHORT_JUMPS: bool = true;

    fn instruction(&self, w: &mut Writer, inst: &Inst) -> Result<(), Error> {
        let func = w.func;
        // One template for each bank.
        let (reg, templates) = if let Some(copy) = func.view::<Move>(inst) {
            (copy.result, ["mov%z %1,%0", "%vmovaps %1,%0", "kmovq %1,%0"])
        } else if let Some(spill) = func.view::<Spill>(inst) {
            (spill.source, ["mov%z %1,%0", "%v%M %1,%0", "kmov%s %1,%0"])
        } else if let Some(reload) = func.view::<Reload>(inst) {
            (reload.result, ["mov%z %1,%0", "%v%M %1,%0", "kmov%s %1,%0"])
        } else if let Some(gather) = func.view::<Gather>(inst) {
            return write_gather(w, inst, gather);
        } else if let Some(scatter) = func.view::<Scatter>(inst) {
            return write_scatter(w, inst, scatter);
        } else {
            if let Some(branch) = func.view::<Branch>(inst) {
                write_branch(w, branch.condition);
            } else if inst.opcode == MarkerOp::Jump.opcode() {
                write_jump_unless_next(w, w.successor(0));
            } else if w.is_empty_dead_end(inst) {
                w.text("\tud2\n");
            }
            return Ok(());
        };
        w.expand(self, inst, templates[reg.bank().index()], 0)
    }

    fn escape(
        &self,
        w: &mut Writer,
        inst: &Inst,
        letter: Option<char>,
        operand: Option<usize>,
    ) -> Result<(), Error> {
        let is_inline = inst.opcode == AssemblyOp::Assembly.opcode();
        let unknown = || unknown_escape(inst, letter);
        let Some(position) = operand else {
            return match letter {
                Some('{' | '|' | '}') => {
                    let _: () = w.out.extend(letter);
                    Ok(())
                }
                Some(letter) if !is_inline || letter == 'v' => {
                    self.write_affix(w, inst, letter);
                    Ok(())
                }
                _ => Err(unknown()),
            };
        };
        let operand = w.func.operands(inst)[position];
        let Some(source) = operand.source() else { return Ok(()) };
        let width = if is_inline && operand.is_reg() { operand.value as u8 } else { inst.width };
        match (letter, source) {
            (None, _) => write_source(w, source, width)?,
            (Some('b'), _) => write_source(w, source, 1)?,
            (Some('w'), _) => write_source(w, source, 2)?,
            (Some('k'), _) => write_source(w, source, 4)?,
            (Some('q'), _) => write_source(w, source, 8)?,
            (Some('x'), _) => write_source(w, source, 16)?,
            (Some('t'), _) => write_source(w, source, 32)?,
            (Some('g'), _) => write_source(w, source, 64)?,
            (Some('h'), Source::Reg(reg)) if reg.physical_index() < 4 => {
                w.text(["%ah", "%ch", "%dh", "%bh"][reg.number()])
            }
            (Some('z'), Source::Reg(_)) => w.text(size_suffix(width)),
            (Some('c' | 'P' | 'p' | 'a' | 'J'), Source::Immediate(immediate)) => {
                write_sum(w, immediate)?
            }
            (Some('n'), Source::Immediate(immediate)) => w.number(immediate.value.wrapping_neg()),
            (Some('a'), Source::Reg(reg)) => write_address(w, Address::based(reg, 0), 0)?,
            (Some('P' | 'p' | 'a'), _) => write_source(w, source, width)?,
            (Some('H'), Source::Memory(address)) if is_inline => {
                write_address(w, address.plus(8), 0)?
            }
            (Some('J' | 'A'), _) => {
                w.text("*");
                write_source(w, source, 8)?;
            }
            // With AVX, the result is also the first source.
            (Some('d'), _) => {
                write_source(w, source, width)?;
                if self.has_avx {
                    w.text(",");
                    write_source(w, source, width)?;
                }
            }
            _ if is_inline => return Err(unknown()),
            (Some('L' | 'X'), _) if !self.has_avx => {}
            (Some('L' | 'X' | 'I'), _) => {
                write_source(w, source, if letter == Some('X') { 16 } else { width })?;
                w.text(",");
            }
            (Some('H'), _) => write_source(w, source, width / 2)?,
            (Some('D'), _) => write_source(w, source, width.max(4))?,
            (Some('C'), _) => w.text(Condition::from_operand(&operand).suffix()),
            _ => return Err(unknown()),
        }
        Ok(())
    }

    fn dwarf_number(&self, reg: Reg) -> u32 {
        const FIRST_EIGHT: [u32; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
        FIRST_EIGHT.get(reg.number()).copied().unwrap_or(reg.number() as u32)
    }
}

impl AttSyntax {
    /// Writes an escape that has no operand.
    fn write_affix(&self, w: &mut Writer, inst: &Inst, letter: char) {
        match (letter, inst.width) {
            ('z', width) => w.text(size_suffix(width)),
            ('s', width) => w.text(["b", "w", "d", "q"][width.ilog2() as usize]),
            ('v', _) if self.has_avx => w.text("v"),
            ('p', width) => w.text(if width < 16 { "s" } else { "p" }),
            ('e', 64) => w.text("q"),
            ('M', ..=4) => w.text("movss"),
            ('M', 8) => w.text("movsd"),
            ('M', _) => w.text("movups"),
            ('K', _) => {
                let operands = w.func.operands(inst);
                let extra = &operands[w.func.info(inst).operands.len()..];
                let Some(mask) = extra.first() else { return };
                write_predicate(w, mask.reg);
                // A blend's mask chooses between its inputs; zeroing would lose one of them.
                let blends = [
                    BinaryOp::Pblendmb,
                    BinaryOp::Pblendmw,
                    BinaryOp::Pblendmd,
                    BinaryOp::Pblendmq,
                ];
                let is_zeroing = extra.len() == 1
                    && !blends.map(BinaryOp::opcode).contains(&inst.opcode)
                    && operands[0].is_reg()
                    && operands[0].reg.bank() == Bank::VECTOR;
                w.text(if is_zeroing { "{z}" } else { "" });
            }
            _ => {}
        }
    }
}

fn write_mnemonic(w: &mut Writer, inst: &Inst) {
    w.text("\tv");
    w.text(w.func.info(inst).mnemonic.as_str());
    w.text(" ");
}

fn write_predicate(w: &mut Writer, mask: Reg) {
    w.text("{");
    write_register(w, mask, 8);
    w.text("}");
}

fn write_gather(w: &mut Writer, inst: &Inst, gather: Gather) -> Result<(), Error> {
    let is_predicated = gather.mask.bank() == Bank::PREDICATE;
    write_mnemonic(w, inst);
    if !is_predicated {
        write_register(w, gather.mask, gather.width);
        w.text(",");
    }
    write_address(w, gather.address, gather.index_width as u8)?;
    w.text(",");
    write_register(w, gather.result, gather.width);
    if is_predicated {
        write_predicate(w, gather.mask);
    }
    w.text("\n");
    Ok(())
}

fn write_scatter(w: &mut Writer, inst: &Inst, scatter: Scatter) -> Result<(), Error> {
    write_mnemonic(w, inst);
    write_register(w, scatter.value, scatter.width);
    w.text(",");
    write_address(w, scatter.address, scatter.index_width as u8)?;
    write_predicate(w, scatter.mask);
    w.text("\n");
    Ok(())
}

fn size_suffix(width: u8) -> &'static str {
    ["b", "w", "l", "q"][width.clamp(1, 8).ilog2() as usize]
}

fn write_register(w: &mut Writer, reg: Reg, width: u8) {
    let prefix = match (reg.bank(), width) {
        (Bank::INTEGER, _) => {
            w.text("%");
            return w.text(GENERAL_NAMES[width.clamp(1, 8).ilog2() as usize][reg.number()]);
        }
        (Bank::PREDICATE, _) => "%k",
        (_, 64) => "%zmm",
        (_, 32) => "%ymm",
        _ => "%xmm",
    };
    w.text(prefix);
    w.number(reg.number() as i64);
}

fn write_source(w: &mut Writer, source: Source, width: u8) -> Result<(), Error> {
    match source {
        Source::Reg(reg) => write_register(w, reg, width),
        Source::Memory(address) => write_address(w, address, 0)?,
        Source::Immediate(immediate) => {
            w.text("$");
            write_sum(w, immediate)?;
        }
    }
    Ok(())
}

fn write_sum(
    w: &mut Writer,
    Immediate { anchor, value, modifier }: Immediate,
) -> Result<(), Error> {
    if anchor == Anchor::None {
        w.number(value);
        return Ok(());
    }
    w.anchor(anchor)?;
    w.text(relocation(modifier));
    if value != 0 {
        w.text(if value > 0 { "+" } else { "" });
        w.number(value);
    }
    Ok(())
}

fn relocation(modifier: Modifier) -> &'static str {
    match modifier {
        GOT => "@GOTPCREL",
        PLT => "@PLT",
        THREAD | THREAD_OFFSET => "@tpoff",
        GOT_THREAD_OFFSET => "@gottpoff",
        _ => "",
    }
}

/// `index_width` is the size of a vector index.
fn write_address(w: &mut Writer, address: Address, index_width: u8) -> Result<(), Error> {
    let Address { anchor, base, index, scale, offset, modifier } = address;
    let has_registers = base.is_some() || index.is_some();
    if modifier == THREAD {
        w.text("%fs:");
    }
    if anchor != Anchor::None || offset != 0 || !has_registers {
        write_sum(w, Immediate { anchor, value: offset, modifier })?;
    }
    if !has_registers {
        w.text(if anchor == Anchor::None || modifier == THREAD { "" } else { "(%rip)" });
        return Ok(());
    }
    w.text("(");
    if base.is_some() {
        write_register(w, base, 8);
    }
    if index.is_some() {
        w.text(",");
        write_register(w, index, index_width.max(8));
        if scale != 1 {
            w.text(",");
            w.number(scale.into());
        }
    }
    w.text(")");
    Ok(())
}

fn write_jump(w: &mut Writer, suffix: &str, target: Block) {
    w.text("\tj");
    w.text(suffix);
    w.text(" ");
    w.label(target);
    w.text("\n");
}

fn write_jump_unless_next(w: &mut Writer, target: Block) {
    if w.next != Some(target) {
        write_jump(w, "mp", target);
    }
}

fn write_branch(w: &mut Writer, condition: Condition) {
    let (taken, other, is_inverted) = match condition {
        // The two tests can only be joined by "or".
        Condition::OrderedEqual => (w.successor(1), w.successor(0), true),
        Condition::UnorderedOrNotEqual => (w.successor(0), w.successor(1), false),
        _ => w.branch_targets(),
    };
    let condition = if is_inverted { condition.inverse() } else { condition };
    if condition == Condition::UnorderedOrNotEqual {
        write_jump(w, "p", taken);
        if w.next == Some(taken) {
            return write_jump(w, "e", other);
        }
    }
    write_jump(w, condition.suffix(), taken);
    write_jump_unless_next(w, other);
}
