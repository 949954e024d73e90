//! Writes a function as assembly: its labels, line and unwind tables, constants and jump tables.
//!
//! Instructions are written from the templates in the opcode table, and inline assembly from its own.
//! In a template, `%2` is operand 2, `%b2` is the same with the modifier `b`, `%m` is the mnemonic,
//! `%=` is a number unique to the instruction, and `%%` is a percent sign. Any other letter after `%`
//! is the target's to explain.

use std::fmt::{self, Write};

use super::data::{Name, write_ascii, write_binding, write_section};
use crate::ir::{self, Attributes, Declarations, Linkage, Location, Visibility};
use crate::mir::generic::{Assembly, AssemblyOp, MarkerOp, Unwind, UnwindOp};
use crate::mir::{Anchor, Block, Effects, Function, Inst, Opcode, Reg};
use crate::plugin::{Context, Error};
use crate::table::Handle;
use crate::target::Target;

/// A target's assembly syntax.
pub trait Syntax {
    /// A function starts at a multiple of 2 to this power, unless it is compiled for size.
    const LOG2_FUNCTION_ALIGNMENT: u8;
    /// The least alignment of any instruction.
    const LOG2_INSTRUCTION_ALIGNMENT: u8 = 0;
    /// The caller's stack pointer, as an offset from the stack pointer on entry.
    const ENTRY_FRAME_OFFSET: i64;
    /// Whether the assembler chooses the size of jumps. It goes over a whole section until none
    /// changes, so it is given a long file's code in several sections, all called `.text`.
    const HAS_SHORT_JUMPS: bool = false;

    /// Writes an instruction that has no template: a generic one other than inline assembly and
    /// unwind information, or one of the target's own.
    fn instruction(&self, w: &mut Writer, inst: &Inst) -> Result<(), Error>;

    /// Writes what follows the function's label.
    fn begin(&self, _: &mut Writer) {}

    /// Writes what follows a block's terminator.
    fn finish_block(&self, _: &mut Writer) {}

    /// Writes what follows the function's last instruction.
    fn end(&self, _: &mut Writer) {}

    /// Writes whatever must come before inline assembly, or an instruction that has a template.
    fn prepare(&self, _: &mut Writer, _: &Inst) -> Result<(), Error> {
        Ok(())
    }

    /// Writes an escape of a template: a letter, an operand's position, or both.
    fn escape(
        &self,
        w: &mut Writer,
        inst: &Inst,
        letter: Option<char>,
        operand: Option<usize>,
    ) -> Result<(), Error>;

    /// The register's number in DWARF.
    fn dwarf_number(&self, reg: Reg) -> u32;
}

/// The place at which a function's text is being written.
pub struct Writer<'a> {
    /// The machine IR, allocated and framed.
    pub func: &'a Function,
    /// The module's symbols, for their names.
    pub declarations: &'a Declarations,
    /// The configuration that this function is compiled for.
    pub target: Target,
    /// The assembly so far.
    pub out: &'a mut String,
    /// The block whose instructions are being written.
    pub block: Block,
    /// The block that follows in the layout, which needs no jump.
    pub next: Option<Block>,
    /// Makes the function's local labels unique in the file.
    id: usize,
    /// The blocks that need a label.
    is_jumped_to: Vec<bool>,
    /// For each block, how many instructions come before it and before its end.
    extents: Vec<[usize; 2]>,
    /// Counts instructions, for `%=`.
    serial: usize,
    /// Undefined symbols of restricted visibility that the code names, which the linker must be told.
    restricted: Vec<ir::Symbol>,
}

impl Writer<'_> {
    /// Appends it as it is, with no escapes and no newline.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Writes a number. Formatting machinery is several times slower, and this is the common case.
    pub fn number(&mut self, number: i64) {
        self.out.push_str(itoa::Buffer::new().format(number));
    }

    fn local_label(&mut self, prefix: &str, number: usize) {
        self.text(prefix);
        self.number(self.id as i64);
        self.text("_");
        self.number(number as i64);
    }

    /// Writes a block's label, without a colon.
    pub fn label(&mut self, block: Block) {
        self.is_jumped_to[block.index()] = true;
        self.local_label(".L", block.index());
    }

    /// The destination of one of the current block's edges.
    pub fn successor(&self, position: usize) -> Block {
        self.func[self.block].successors[position].block
    }

    /// Where a conditional branch should go, where to go otherwise, and whether that inverts it. It
    /// falls into the next block if it can, and else tests for the likelier way first.
    pub fn branch_targets(&self) -> (Block, Block, bool) {
        let (edges, first, second) =
            (&self.func[self.block].successors, self.successor(0), self.successor(1));
        let is_inverted = self.next == Some(first)
            || self.next != Some(second) && edges[1].probability > edges[0].probability;
        if is_inverted { (second, first, true) } else { (first, second, false) }
    }

    /// At most how many instructions lie between the end of the current block and the start of `block`.
    pub fn distance_to(&self, block: Block) -> usize {
        self.extents[block.index()][0].abs_diff(self.extents[self.block.index()][1])
    }

    /// Whether `inst` is an `Unreachable` in a block without code, which needs some, so that its
    /// labels or the function itself do not share an address with what follows.
    pub fn is_empty_dead_end(&self, inst: &Inst) -> bool {
        inst.opcode == MarkerOp::Unreachable.opcode()
            && self.func[self.block].insts.len() == 1 + usize::from(self.block == self.func.entry())
    }

    /// Writes the name of what an address is relative to. Slots have none, and are gone by now.
    pub fn anchor(&mut self, anchor: Anchor) -> fmt::Result {
        match anchor {
            Anchor::None | Anchor::Slot(_) => {}
            Anchor::Symbol(symbol) => {
                let data = &self.declarations[symbol];
                if data.visibility != Visibility::Default && !data.has(Attributes::DEFINED) {
                    self.restricted.push(symbol);
                }
                write!(self.out, "{}", Name::of(data))?;
            }
            Anchor::Name(index) => {
                write!(self.out, "{}", Name::external(&self.func.names[index as usize]))?
            }
            Anchor::Constant(index) => self.local_label(".LC", index as usize),
            Anchor::Table(index) => self.local_label(".LT", index as usize),
        }
        Ok(())
    }

    /// Writes a number, or a name and its offset.
    pub fn sum(&mut self, anchor: Anchor, offset: i64) -> fmt::Result {
        self.anchor(anchor)?;
        match anchor {
            Anchor::None => self.number(offset),
            _ if offset != 0 => write!(self.out, "{offset:+}")?,
            _ => {}
        }
        Ok(())
    }

    /// Writes one line, or several, from a template. `first` is the position of its operand 0.
    pub fn expand(
        &mut self,
        syntax: &impl Syntax,
        inst: &Inst,
        template: &str,
        first: usize,
    ) -> Result<(), Error> {
        self.out.push('\t');
        self.expand_within_line(syntax, inst, template, first)?;
        self.out.push('\n');
        Ok(())
    }

    fn expand_within_line(
        &mut self,
        syntax: &impl Syntax,
        inst: &Inst,
        mut rest: &str,
        first: usize,
    ) -> Result<(), Error> {
        while let Some(percent) = rest.bytes().position(|byte| byte == b'%') {
            self.text(&rest[..percent]);
            rest = &rest[percent + 1..];
            let letter = rest.chars().next().filter(|first| !first.is_ascii_digit());
            rest = &rest[letter.map_or(0, char::len_utf8)..];
            let takes_operand = letter.is_none_or(|letter| letter.is_ascii_alphabetic());
            let digits =
                rest.bytes().take_while(|byte| takes_operand && byte.is_ascii_digit()).count();
            let operand =
                rest[..digits].parse::<usize>().ok().map(|number| number.saturating_add(first));
            rest = &rest[digits..];
            match (letter, operand) {
                (Some('%'), _) => self.text("%"),
                (Some('='), _) => write!(self.out, "{}{:06}", self.id, self.serial)?,
                (Some('m'), None) => self.expand_within_line(
                    syntax,
                    inst,
                    self.func.info(inst).mnemonic.as_str(),
                    0,
                )?,
                (_, Some(position)) if position >= self.func.operands(inst).len() => {
                    return Err(Error::at(
                        inst.location,
                        format!("the `asm` has no operand {}", position - first),
                    ));
                }
                _ => syntax.escape(self, inst, letter, operand)?,
            }
        }
        self.text(rest);
        Ok(())
    }
}

/// What an unwinder knows at one point.
#[derive(Clone, PartialEq)]
struct UnwindState {
    frame_address: (Reg, i64),
    saved: Vec<(Reg, i64)>,
}

impl UnwindState {
    fn apply(&mut self, change: Unwind) {
        match change.op {
            UnwindOp::FrameAddress => self.frame_address = (change.reg, change.offset),
            UnwindOp::Saved => self.saved.push((change.reg, change.offset)),
        }
    }

    /// Writes the directives that lead from this state to `next`.
    fn advance(&mut self, next: &Self, syntax: &impl Syntax, out: &mut String) -> fmt::Result {
        match next.frame_address {
            same if same == self.frame_address => {}
            (reg, offset) if reg == self.frame_address.0 => {
                writeln!(out, "\t.cfi_def_cfa_offset {offset}")?
            }
            (reg, offset) => writeln!(out, "\t.cfi_def_cfa {},{offset}", syntax.dwarf_number(reg))?,
        }
        for &(reg, _) in self.saved.iter().filter(|saved| !next.saved.contains(saved)) {
            writeln!(out, "\t.cfi_restore {}", syntax.dwarf_number(reg))?;
        }
        for &(reg, offset) in next.saved.iter().filter(|saved| !self.saved.contains(saved)) {
            writeln!(out, "\t.cfi_offset {},{offset}", syntax.dwarf_number(reg))?;
        }
        self.clone_from(next);
        Ok(())
    }
}

/// The distinct states, and for each block the one at its start, whatever the layout.
fn unwind_states(func: &Function, entry: UnwindState) -> (Vec<UnwindState>, Vec<Option<usize>>) {
    let (mut states, mut at_start) = (vec![entry], vec![None; func.block_limit()]);
    let mut pending = vec![(func.entry(), 0)];
    while let Some((block, mut state)) = pending.pop() {
        if at_start[block.index()].replace(state).is_some() {
            continue;
        }
        let mut changes =
            func[block].insts.iter().filter_map(|inst| func.view::<Unwind>(inst)).peekable();
        if changes.peek().is_some() {
            let mut next = states[state].clone();
            changes.for_each(|change| next.apply(change));
            state = states.len();
            states.push(next);
        }
        pending.extend(func[block].successor_blocks().map(|successor| (successor, state)));
    }
    (states, at_start)
}

/// Writes a whole function, which has been through frame layout.
pub fn write_function<S: Syntax>(
    cx: &Context,
    ir: &ir::Function,
    syntax: &S,
    out: &mut String,
) -> Result<(), Error> {
    let (func, declarations, target) = (ir.expect_machine(), cx.declarations(), cx.target());
    let (symbol, options) = (&declarations[ir.symbol], target.options());
    if symbol.linkage == Linkage::InlineOnly {
        return Ok(());
    }
    let (name, is_cold) = (Name::of(symbol), symbol.has(Attributes::COLD));
    const LINES_PER_SECTION: u32 = 4096;
    let part = ir.location.line / LINES_PER_SECTION;
    // Inline assembly may go back to the code by saying `.text`.
    let can_move = || {
        !options.function_sections
            && symbol.section.is_empty()
            && func.insts().all(|inst| inst.opcode != AssemblyOp::Assembly.opcode())
    };
    if S::HAS_SHORT_JUMPS && part > 0 && can_move() {
        writeln!(out, "\t.section .text,\"ax\",%progbits,unique,{part}")?;
    } else {
        write_section(symbol, ".text", "ax", options.function_sections, out)?;
    }
    let usual_alignment = if options.optimize_size || is_cold {
        1 << S::LOG2_INSTRUCTION_ALIGNMENT
    } else {
        1 << S::LOG2_FUNCTION_ALIGNMENT
    };
    writeln!(out, "\t.balign {}", symbol.align.max(usual_alignment))?;
    write_binding(symbol, out)?;
    writeln!(out, "\t.type {name},%function\n{name}:\n\t.cfi_startproc")?;

    let mut unwind = UnwindState {
        frame_address: (func.set.stack_pointer, S::ENTRY_FRAME_OFFSET),
        saved: Vec::new(),
    };
    let (states, states_at_start) = unwind_states(func, unwind.clone());
    let is_jumped_to = jump_targets(func);
    let (id, block) = (ir.symbol.index(), func.entry());
    let mut w = Writer {
        func,
        declarations,
        target,
        out,
        block,
        next: None,
        id,
        serial: 0,
        extents: extents(func),
        is_jumped_to,
        restricted: Vec::new(),
    };
    syntax.begin(&mut w);
    let mut line = Location::UNKNOWN;
    let mut tables = Vec::new();
    for (position, &block) in func.order.iter().enumerate() {
        (w.block, w.next) = (block, func.order.get(position + 1).copied());
        if func[block].log2_alignment > 0 {
            writeln!(w.out, "\t.p2align {}", func[block].log2_alignment)?;
        }
        for &label in &func[block].labels {
            writeln!(w.out, "{}:", Name::of(&declarations[label]))?;
        }
        if w.is_jumped_to[block.index()] {
            w.label(block);
            w.text(":\n");
        }
        if let Some(state) = states_at_start[block.index()]
            .map(|state| &states[state])
            .filter(|&state| *state != unwind)
        {
            unwind.advance(state, syntax, w.out)?;
        }
        for inst in &func[block].insts {
            let location = inst.location;
            if options.debug_lines
                && location.is_known()
                && (location.file, location.line) != (line.file, line.line)
            {
                writeln!(w.out, "\t.loc {} {} {}", location.file, location.line, location.column)?;
                line = location;
            }
            write_inst(&mut w, syntax, inst, &mut unwind)?;
        }
        syntax.finish_block(&mut w);
        let anchors =
            func.operands(func[block].terminator()).iter().map(|operand| operand.anchor());
        tables.extend(anchors.filter_map(|anchor| {
            if let Anchor::Table(index) = anchor { Some((index, block)) } else { None }
        }));
    }
    syntax.end(&mut w);
    writeln!(w.out, "\t.cfi_endproc\n\t.size {name},.-{name}")?;

    tables.sort_by_key(|&(index, _)| index);
    tables.dedup_by_key(|&mut (index, _)| index);
    for (index, block) in tables {
        write_section(
            &ir::SymbolData::new(&symbol.name, symbol.kind),
            ".rodata",
            "a",
            options.function_sections,
            w.out,
        )?;
        write_table(&mut w, index, block)?;
    }
    write_constants(&mut w)?;
    w.restricted.sort();
    w.restricted.dedup();
    Ok(w.restricted.iter().try_for_each(|&symbol| write_binding(&declarations[symbol], w.out))?)
}

fn write_inst(
    w: &mut Writer,
    syntax: &impl Syntax,
    inst: &Inst,
    unwind: &mut UnwindState,
) -> Result<(), Error> {
    let func = w.func;
    w.serial += 1;
    let template = func.info(inst).template.as_str();
    if !template.is_empty() {
        syntax.prepare(w, inst)?;
        return w.expand(syntax, inst, template, 0);
    }
    if inst.opcode.0 < Opcode::FIRST_OF_TARGET {
        if let Some(change) = func.view::<Unwind>(inst) {
            let mut next = unwind.clone();
            next.apply(change);
            return Ok(unwind.advance(&next, syntax, w.out)?);
        }
        if let Some(assembly) = func.view::<Assembly>(inst) {
            syntax.prepare(w, inst)?;
            return w.expand(syntax, inst, &func.names[assembly.template as usize], 1);
        }
    }
    syntax.instruction(w, inst)
}

/// Each line of inline assembly counts as an instruction, and so does an alignment.
fn extents(func: &Function) -> Vec<[usize; 2]> {
    let (mut extents, mut count) = (vec![[0; 2]; func.block_limit()], 0);
    let lines = |inst| {
        func.view::<Assembly>(inst)
            .map_or(1, |asm| func.names[asm.template as usize].split(['\n', ';']).count())
    };
    for &block in &func.order {
        let start = count + usize::from(func[block].log2_alignment > 0);
        count = start + func[block].insts.iter().map(lines).sum::<usize>();
        extents[block.index()] = [start, count];
    }
    extents
}

/// Which blocks need a label, because they are not only fallen into.
fn jump_targets(func: &Function) -> Vec<bool> {
    let mut is_target = vec![false; func.block_limit()];
    for (position, &block) in func.order.iter().enumerate() {
        let is_computed = func.effects(func[block].terminator()).has(Effects::INDIRECT);
        let mut next = func.order.get(position + 1).copied().filter(|_| !is_computed);
        for successor in func[block].successor_blocks() {
            is_target[successor.index()] |= next.take_if(|next| *next == successor).is_none();
        }
    }
    is_target
}

/// Each entry is the distance from the table to a block, so the table needs no relocation.
fn write_table(w: &mut Writer, index: u32, block: Block) -> fmt::Result {
    w.text("\t.balign 4\n");
    w.anchor(Anchor::Table(index))?;
    w.text(":\n");
    for &position in &w.func.tables[index as usize].entries {
        w.text("\t.4byte ");
        w.label(w.func[block].successors[position as usize].block);
        w.text("-");
        w.anchor(Anchor::Table(index))?;
        w.text("\n");
    }
    Ok(())
}

/// Constants go where the linker merges equal ones.
fn write_constants(w: &mut Writer) -> fmt::Result {
    let func = w.func;
    for (index, constant) in (0..).zip(&func.constants) {
        let (size, align) = (constant.bytes.len(), constant.align.max(1));
        if size > 0 && size % align as usize == 0 {
            writeln!(w.out, "\t.section .rodata.cst{size},\"aM\",%progbits,{size}")?;
        } else {
            w.text("\t.section .rodata\n");
        }
        // The linker aligns every entry of such a section alike, so all ask for as much as they can.
        writeln!(w.out, "\t.balign {}", align.max(1 << size.trailing_zeros().min(6)))?;
        w.anchor(Anchor::Constant(index))?;
        w.text(":\n");
        write_ascii(&constant.bytes, w.out)?;
    }
    Ok(())
}
