//! Writes machine IR as text.

use std::fmt::{self, Display, Formatter, from_fn};
use std::slice::Iter;

use super::{
    Address, Anchor, Block, Function, Inst, Modifier, Operand, OperandKind, Reg, Role, Source,
};
use crate::ir::Declarations;
use crate::ir::text::{Quoted, SymbolName, commas, print_access, print_location};
use crate::table::Handle;

/// What stands between a machine function's braces, less the instructions that are `omitted`.
pub fn print_body(declarations: &Declarations, func: &Function, omitted: &[bool]) -> impl Display {
    from_fn(move |f| {
        let printer = Printer { declarations, func };
        printer.tables(f)?;
        let omitted = &mut omitted.iter();
        func.order.iter().try_for_each(|&block| printer.block(f, block, omitted))
    })
}

/// One instruction, without its block's successors.
pub fn print_inst(declarations: &Declarations, func: &Function, inst: &Inst) -> impl Display {
    from_fn(move |f| Printer { declarations, func }.inst(f, inst))
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    declarations: &'a Declarations,
    func: &'a Function,
}

impl Printer<'_> {
    fn tables(self, f: &mut Formatter<'_>) -> fmt::Result {
        let (func, frame) = (self.func, &self.func.frame);
        write!(
            f,
            "  frame outgoing {} align {}",
            frame.outgoing_bytes,
            frame.outgoing_align.max(1)
        )?;
        let facts = [
            (frame.wants_frame_pointer, "frame_pointer"),
            (frame.is_dynamic, "dynamic"),
            (frame.calls_returns_twice, "returns_twice"),
        ];
        facts.iter().filter(|(holds, _)| *holds).try_for_each(|(_, word)| write!(f, " {word}"))?;
        if !frame.reserved.is_empty() {
            let names = from_fn(|f| commas(f, frame.reserved.iter().map(|reg| self.reg(reg))));
            write!(f, " reserved({names})")?;
        }
        writeln!(f)?;
        for (index, slot) in frame.slots.iter().enumerate() {
            writeln!(
                f,
                "  slot{index} = {} size {} align {}",
                slot.kind.word(),
                slot.size,
                slot.align
            )?;
        }
        for (index, name) in func.names.iter().enumerate() {
            writeln!(f, "  name{index} = {}", Quoted(name.as_bytes()))?;
        }
        for (index, constant) in func.constants.iter().enumerate() {
            writeln!(
                f,
                "  constant{index} = align {} {}",
                constant.align,
                Quoted(&constant.bytes)
            )?;
        }
        for (index, table) in func.tables.iter().enumerate() {
            writeln!(f, "  table{index} = [{}]", from_fn(|f| commas(f, &table.entries)))?;
        }
        Ok(())
    }

    fn block(self, f: &mut Formatter<'_>, block: Block, omitted: &mut Iter<bool>) -> fmt::Result {
        let data = &self.func[block];
        write!(f, "block{}", block.index())?;
        if !data.params.is_empty() {
            write!(
                f,
                "({})",
                from_fn(|f| commas(f, data.params.iter().map(|&param| self.definition(param))))
            )?;
        }
        write!(f, " frequency {}", data.frequency)?;
        if data.log2_alignment > 0 {
            write!(f, " align {}", 1u64 << data.log2_alignment)?;
        }
        data.labels
            .iter()
            .try_for_each(|&label| write!(f, " {}", SymbolName(self.declarations, label)))?;
        f.write_str(":")?;
        for inst in &data.insts {
            f.write_str("\n  ")?;
            if omitted.next() != Some(&true) {
                self.inst(f, inst)?;
            }
        }
        for (position, edge) in data.successors.iter().enumerate() {
            write!(f, "{} block{}", if position == 0 { " ->" } else { "," }, edge.block.index())?;
            if !edge.args.is_empty() {
                write!(
                    f,
                    "({})",
                    from_fn(|f| commas(f, edge.args.iter().map(|&arg| self.reg(arg))))
                )?;
            }
            if edge.probability != 1.0 {
                write!(f, " {}", edge.probability)?;
            }
        }
        writeln!(f)
    }

    fn inst(self, f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
        f.write_str(self.func.info(inst).name.as_str())?;
        if inst.width != 0 {
            write!(f, ".{}", inst.width)?;
        }
        let operands = self.func.operands(inst);
        for (position, operand) in operands.iter().enumerate() {
            f.write_str(if position == 0 { " " } else { ", " })?;
            self.operand(f, operand)?;
        }
        if let Some(access) = self.func.access(inst) {
            write!(f, " {{access{}}}", print_access(access))?;
        }
        print_location(inst.location).fmt(f)
    }

    fn operand(self, f: &mut Formatter<'_>, operand: &Operand) -> fmt::Result {
        match operand.source() {
            None if operand.kind == OperandKind::CLOBBERS => {
                write!(
                    f,
                    "clobbers({})",
                    from_fn(|f| commas(f, operand.clobbered().iter().map(|reg| self.reg(reg))))
                )
            }
            None => f.write_str("_"),
            Some(Source::Reg(reg)) => {
                match (operand.role, operand.tied_to()) {
                    (Role::DEF, _) => write!(f, "def {}", self.definition(reg))?,
                    (Role::EARLY_DEF, _) => write!(f, "early {}", self.definition(reg))?,
                    (_, Some(position)) => write!(f, "tied{position} {}", self.reg(reg))?,
                    _ => self.reg(reg).fmt(f)?,
                }
                operand
                    .tuple_position()
                    .map_or(Ok(()), |position| write!(f, " tuple{position}"))?;
                if operand.value != 0 {
                    write!(f, " size {}", operand.value)?;
                }
                match operand.fixed() {
                    Some(fixed) if fixed == reg => f.write_str(" fixed"),
                    Some(fixed) => write!(f, " in {}", self.reg(fixed)),
                    None => Ok(()),
                }
            }
            Some(Source::Immediate(immediate)) => {
                let address = Address {
                    offset: immediate.value,
                    modifier: immediate.modifier,
                    ..Address::anchored(immediate.anchor)
                };
                self.sum(f, address)
            }
            Some(Source::Memory(address)) => write!(f, "[{}]", from_fn(|f| self.sum(f, address))),
        }
    }

    fn sum(self, f: &mut Formatter<'_>, address: Address) -> fmt::Result {
        let mut terms = Vec::new();
        terms.extend(match address.anchor {
            Anchor::None => None,
            Anchor::Symbol(symbol) => Some(SymbolName(self.declarations, symbol).to_string()),
            Anchor::Name(index) => Some(format!("name{index}")),
            Anchor::Slot(slot) => Some(format!("slot{}", slot.index())),
            Anchor::Constant(index) => Some(format!("constant{index}")),
            Anchor::Table(index) => Some(format!("table{index}")),
        });
        terms.extend(address.base.is_some().then(|| self.reg(address.base).to_string()));
        terms.extend(
            address
                .index
                .is_some()
                .then(|| format!("{} * {}", self.reg(address.index), address.scale)),
        );
        terms.extend((address.offset != 0 || terms.is_empty()).then(|| address.offset.to_string()));
        f.write_str(&terms.join(" + "))?;
        match address.modifier {
            Modifier::NONE => Ok(()),
            Modifier(index) => write!(f, " as {}", self.func.set.modifiers[usize::from(index)]),
        }
    }

    fn reg(self, reg: Reg) -> impl Display {
        from_fn(move |f| match reg.is_physical() {
            true => write!(f, "%{}", self.func.set.register_name(reg)),
            false => write!(f, "v{}", reg.virtual_index()),
        })
    }

    fn definition(self, reg: Reg) -> impl Display {
        from_fn(move |f| {
            self.reg(reg).fmt(f)?;
            if reg.is_physical() {
                return Ok(());
            }
            let class = self.func.class(reg);
            write!(f, ": {}{}", class.bank.name(), class.bytes)
        })
    }
}
