//! Writes IR as text.

use super::lexer::is_word_character;
use crate::ir::{
    Access, AliasTag, Block, Declarations, Edge, Effects, Function, Inst, Linkage, Location,
    Module, Opcode, Ordering, Param, Signature, Subject, Symbol, SymbolData, Type, Value, ValueDef,
    View, Visibility, sign_extend,
};
use crate::table::Handle;
use abi_stable::std_types::RSome;
use std::fmt::{self, Display, Formatter, Write, from_fn};
use std::slice::Iter;

/// Bytes between double quotes, with anything unusual as `\` and two hexadecimal digits.
pub struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02x}")?,
            }
        }
        f.write_char('"')
    }
}

fn quoted(text: &str) -> Quoted<'_> {
    Quoted(text.as_bytes())
}

/// A symbol as `@name`, quoted if need be.
pub struct SymbolName<'a>(pub &'a Declarations, pub Symbol);

impl Display for SymbolName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = self.0.symbols.get(self.1).map_or("?", |data| &data.name);
        let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
        if starts_well && name.chars().all(is_word_character) {
            write!(f, "@{name}")
        } else {
            write!(f, "@{}", quoted(name))
        }
    }
}

/// Writes `items` with commas between them.
pub fn commas<T: Display>(
    f: &mut Formatter<'_>,
    items: impl IntoIterator<Item = T>,
) -> fmt::Result {
    let mut items = items.into_iter().enumerate();
    items.try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
}

/// The declarations and then every body, as [`super::parse_module`] reads them.
pub fn print_module(module: &Module) -> impl Display {
    from_fn(move |f| {
        print_declarations(&module.declarations).fmt(f)?;
        let mut functions = module.functions.iter();
        functions.try_for_each(|func| write!(f, "\n{}", print_function(&module.declarations, func)))
    })
}

/// All of a module's text that comes before its function bodies.
pub fn print_declarations(declarations: &Declarations) -> impl Display {
    from_fn(move |f| {
        writeln!(f, "passel-ir {}", super::VERSION)?;
        if !declarations.target.is_empty() {
            writeln!(f, "target {}", quoted(&declarations.target))?;
        }
        for (index, file) in declarations.files.iter().enumerate() {
            writeln!(f, "file {} {}", index + 1, quoted(file))?;
        }
        for (symbol, data) in declarations.symbols.iter() {
            write!(f, "{} {}", data.kind, SymbolName(declarations, symbol))?;
            symbol_details(f, declarations, data)?;
        }
        let lists = [
            ("constructor", &declarations.constructors),
            ("destructor", &declarations.destructors),
        ];
        for (word, hooks) in lists {
            for hook in hooks {
                writeln!(
                    f,
                    "{word} {} {}",
                    SymbolName(declarations, hook.function),
                    hook.priority
                )?;
            }
        }
        declarations.assembly.iter().try_for_each(|text| writeln!(f, "asm {}", quoted(text)))
    })
}

fn symbol_details(
    f: &mut Formatter<'_>,
    declarations: &Declarations,
    data: &SymbolData,
) -> fmt::Result {
    if data.linkage != Linkage::External {
        write!(f, " {}", data.linkage)?;
    }
    if data.visibility != Visibility::Default {
        write!(f, " {}", data.visibility)?;
    }
    data.attributes.fmt(f)?;
    for (word, number) in [("size", data.size), ("align", data.align.into())] {
        if number != 0 {
            write!(f, " {word} {number}")?;
        }
    }
    if !data.section.is_empty() {
        write!(f, " section {}", quoted(&data.section))?;
    }
    if let Some(target) = data.target.get() {
        write!(f, " of {}", SymbolName(declarations, target))?;
    }
    writeln!(f)?;
    for chunk in &data.initializer.chunks {
        writeln!(f, "  at {} {}", chunk.offset, Quoted(&chunk.bytes))?;
    }
    for relocation in &data.initializer.relocations {
        let symbol = SymbolName(declarations, relocation.symbol);
        write!(f, "  at {} {} {symbol}", relocation.offset, relocation.ty)?;
        if let Some(minus) = relocation.minus.get() {
            write!(f, " - {}", SymbolName(declarations, minus))?;
        }
        if relocation.addend != 0 {
            write!(f, " + {}", relocation.addend)?;
        }
        writeln!(f)?;
    }
    Ok(())
}

impl Display for Param {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.ty, self.flags)?;
        if self.place != 0 {
            write!(f, " place {}", self.place)?;
        }
        let RSome(aggregate) = &self.aggregate else { return Ok(()) };
        let complex = if aggregate.is_complex { " complex" } else { "" };
        let union = if aggregate.has_union { " union" } else { "" };
        write!(f, " aggregate {} align {}", aggregate.size, aggregate.align)?;
        if aggregate.member_align != aggregate.align {
            write!(f, " members {}", aggregate.member_align)?;
        }
        write!(f, "{complex}{union} {{")?;
        commas(f, aggregate.fields.iter().map(|field| format!("{}: {}", field.offset, field.ty)))?;
        f.write_char('}')
    }
}

impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut params: Vec<&dyn Display> = self.params.iter().map(|param| param as _).collect();
        if let RSome(fixed) = self.fixed {
            params.insert(params.len().min(fixed as usize), &"...");
        }
        f.write_char('(')?;
        commas(f, params)?;
        f.write_char(')')?;
        if !self.results.is_empty() {
            f.write_str(" -> (")?;
            commas(f, &self.results)?;
            f.write_char(')')?;
        }
        write!(f, "{}", self.interface)
    }
}

/// ` !file:line:column`, or nothing.
pub fn print_location(location: Location) -> impl Display {
    from_fn(move |f| match location {
        Location::UNKNOWN => Ok(()),
        Location { file, line, column } => write!(f, " !{file}:{line}:{column}"),
    })
}

/// The parts of `access` that say something, each after a space.
pub fn print_access(access: Access) -> impl Display {
    from_fn(move |f| {
        if access.align() > 1 {
            write!(f, " align {}", access.align())?;
        }
        if access.volatile {
            f.write_str(" volatile")?;
        }
        if access.ordering != Ordering::NotAtomic {
            write!(f, " {}", access.ordering)?;
        }
        let AliasTag { class, field, scope, base } = access.tag;
        let parts = [("class", class), ("field", field), ("scope", scope), ("base", base)];
        parts.iter().filter(|part| part.1 != 0).try_for_each(|(word, n)| write!(f, " {word} {n}"))
    })
}

fn lane(ty: Type, bits: u128) -> impl Display {
    from_fn(move |f| match ty.lane() {
        Type::F32 if f32::from_bits(bits as u32).is_finite() => {
            write!(f, "{:?}", f32::from_bits(bits as u32))
        }
        Type::F64 if f64::from_bits(bits as u64).is_finite() => {
            write!(f, "{:?}", f64::from_bits(bits as u64))
        }
        _ if ty.is_float() => write!(f, "{bits:#x}"),
        Type::I1 => write!(f, "{bits}"),
        _ => write!(f, "{}", sign_extend(bits, ty.lane_bits())),
    })
}

/// An operand. A number is given its type unless that is `implied`.
fn print_value(
    declarations: &Declarations,
    func: &Function,
    value: Value,
    implied: Type,
) -> impl Display {
    from_fn(move |f| {
        let (def, ty) = (func.def(value), func.ty(value));
        if matches!(def, ValueDef::Bits(_) | ValueDef::Lanes(_) | ValueDef::Undef) && ty != implied
        {
            write!(f, "{ty} ")?;
        }
        match def {
            ValueDef::Result(..) | ValueDef::Param(..) => write!(f, "v{}", func.value_name(value)),
            ValueDef::Bits(bits) => lane(ty, bits).fmt(f),
            ValueDef::Lanes(_) => {
                f.write_char('[')?;
                commas(
                    f,
                    func.const_lanes(value).into_iter().flatten().map(|bits| lane(ty, bits.into())),
                )?;
                f.write_char(']')
            }
            ValueDef::Undef => f.write_str("undef"),
            ValueDef::Symbol(symbol) => SymbolName(declarations, symbol).fmt(f),
            ValueDef::Slot(slot) => write!(f, "slot{}", slot.index()),
            ValueDef::Runtime(name) => write!(f, "runtime {}", Quoted(func.blob(name))),
            ValueDef::Data(bytes, align) => write!(f, "data {align} {}", Quoted(func.blob(bytes))),
        }
    })
}

/// One instruction, without indentation or a newline.
pub fn print_inst(declarations: &Declarations, func: &Function, inst: Inst) -> impl Display {
    from_fn(move |f| Printer { declarations, func }.inst(f, inst))
}

/// One `define`, in IR or machine IR, ending in a newline.
pub fn print_function(declarations: &Declarations, func: &Function) -> impl Display {
    print_function_except(declarations, func, &[])
}

/// Like [`print_function`], but leaves blank the text of each instruction that is `omitted`, which
/// goes by layout order. It serves a tool that has that text already.
pub fn print_function_except(
    declarations: &Declarations,
    func: &Function,
    omitted: &[bool],
) -> impl Display {
    from_fn(move |f| {
        let printer = Printer { declarations, func };
        let (name, location) =
            (SymbolName(declarations, func.symbol), print_location(func.location));
        write!(f, "define {name}{}{location}", func.signature)?;
        if let Some(machine) = func.machine() {
            let body = crate::mir::print_body(declarations, machine, omitted);
            return write!(f, " machine {{\n{body}}}\n");
        }
        printer.notes(f, Subject::FUNCTION)?;
        f.write_str(" {\n")?;
        for (slot, data) in func.slots().iter() {
            writeln!(f, "  slot{} = size {} align {}", slot.index(), data.size, data.align)?;
        }
        let omitted = &mut omitted.iter();
        func.blocks().try_for_each(|block| printer.block(f, block, omitted))?;
        f.write_str("}\n")
    })
}

impl Function {
    /// The number that a result or parameter has in text, which it keeps from pass to pass.
    pub fn value_name(&self, value: Value) -> u32 {
        self.values[value].name()
    }

    /// The number that a block has in text, which it keeps from pass to pass.
    pub fn block_name(&self, block: Block) -> u32 {
        self.blocks[block].name
    }
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    declarations: &'a Declarations,
    func: &'a Function,
}

impl Printer<'_> {
    fn notes(self, f: &mut Formatter<'_>, subject: Subject) -> fmt::Result {
        let mut notes = self.func.notes_on(subject);
        notes.try_for_each(|note| write!(f, " note {} {}", quoted(&note.name), quoted(&note.text)))
    }

    fn definitions(
        self,
        f: &mut Formatter<'_>,
        values: impl Iterator<Item = Value>,
    ) -> fmt::Result {
        let func = self.func;
        commas(
            f,
            values.map(|v| from_fn(move |f| write!(f, "v{}: {}", func.value_name(v), func.ty(v)))),
        )
    }

    fn values(self, f: &mut Formatter<'_>, values: &[Value], implied: Type) -> fmt::Result {
        commas(
            f,
            values.iter().map(|&value| print_value(self.declarations, self.func, value, implied)),
        )
    }

    fn block(self, f: &mut Formatter<'_>, block: Block, omitted: &mut Iter<bool>) -> fmt::Result {
        write!(f, "block{}", self.func.block_name(block))?;
        if !self.func.params(block).is_empty() {
            f.write_char('(')?;
            self.definitions(f, self.func.params(block).iter().copied())?;
            f.write_char(')')?;
        }
        f.write_char(':')?;
        self.notes(f, Subject::block(block))?;
        for inst in self.func.insts(block) {
            f.write_str("\n  ")?;
            if omitted.next() != Some(&true) {
                self.inst(f, inst)?;
            }
        }
        writeln!(f)
    }

    fn inst(self, f: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let func = self.func;
        let implied = func.results(inst).next().map_or(Type::VOID, |result| func.ty(result));
        if implied != Type::VOID {
            self.definitions(f, func.results(inst))?;
            f.write_str(" = ")?;
        }
        write!(f, "{}", func.opcode(inst))?;
        self.immediate(f, inst)?;
        func.flags(inst).fmt(f)?;
        let mut separator = " ";
        if !func.operands(inst).is_empty() {
            f.write_str(std::mem::replace(&mut separator, ", "))?;
            self.values(f, func.operands(inst), implied)?;
        }
        for (index, edge) in func.edges(inst).enumerate() {
            f.write_str(std::mem::replace(&mut separator, ", "))?;
            match func.view(inst) {
                View::Switch(switch) if index > 0 => {
                    write!(f, "{}: ", lane(func.ty(switch.value), func.edges[edge].key.into()))?;
                }
                View::IndirectJump(_) => {
                    write!(f, "{}: ", SymbolName(self.declarations, func.edge_label(edge)))?;
                }
                _ => {}
            }
            self.edge(f, edge)?;
        }
        self.description(f, inst)?;
        write!(f, "{}{}", print_access(func.access(inst)), print_location(func.location(inst)))?;
        self.notes(f, Subject::inst(inst))
    }

    fn immediate(self, f: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        match self.func.view(inst) {
            View::Icmp(compare) => write!(f, ".{}", compare.cc),
            View::Fcmp(compare) => write!(f, ".{}", compare.cc),
            View::AtomicRmw(rmw) => write!(f, ".{}", rmw.op),
            View::Reduce(reduce) => write!(f, ".{}", reduce.op),
            _ if self.func.opcode(inst).is_numbered() => {
                write!(f, ".{}", self.func.template(inst).immediate)
            }
            _ => Ok(()),
        }
    }

    /// What a call, an `asm` or a declared operation refers to.
    fn description(self, f: &mut Formatter<'_>, inst: Inst) -> fmt::Result {
        let named = |f: &mut Formatter<'_>, name: &str, effects: Effects| {
            write!(f, " : {}{effects}", quoted(name))
        };
        match self.func.view(inst) {
            View::Call(call) => write!(f, " : {}", self.func.call_signature(call.signature)),
            View::VaArg(va_arg) => write!(f, " : {}", self.func.call_signature(va_arg.signature)),
            View::Custom(custom) => {
                let operation = self.func.operation(custom.operation);
                named(f, &operation.name, operation.effects)
            }
            View::Asm(asm) => {
                let asm = self.func.inline_asm(asm.asm);
                named(f, &asm.template, asm.effects)?;
                [&asm.constraints, &asm.clobbers].into_iter().try_for_each(|list| {
                    f.write_str(" [")?;
                    commas(f, list.iter().map(|text| quoted(text)))?;
                    f.write_char(']')
                })
            }
            _ => Ok(()),
        }
    }

    fn edge(self, f: &mut Formatter<'_>, edge: Edge) -> fmt::Result {
        write!(f, "block{}", self.func.block_name(self.func.target(edge)))?;
        if !self.func.arguments(edge).is_empty() {
            f.write_char('(')?;
            self.values(f, self.func.arguments(edge), Type::VOID)?;
            f.write_char(')')?;
        }
        match self.func.weight(edge) {
            0 => Ok(()),
            weight => write!(f, " weight {weight}"),
        }
    }
}

impl Opcode {
    /// Whether its immediate is a plain number.
    pub(super) fn is_numbered(self) -> bool {
        use Opcode as O;
        matches!(self, O::PREFETCH | O::ALLOCA | O::FRAME_ADDRESS | O::RETURN_ADDRESS)
            || matches!(self, O::RESTRICT_SCOPE | O::GATHER | O::SCATTER | O::EXTRACT_PART)
    }
}
