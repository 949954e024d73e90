//! The parts of an ELF assembly file that hold no instructions: symbols, sections and data.

use std::fmt::{self, Display, Write};

use crate::ir::{
    Attributes, Declarations, Hook, Initializer, Linkage, Module, Symbol, SymbolData, SymbolKind,
    Visibility,
};
use crate::plugin::{Error, ModuleContext};
use crate::target::{Relocation, TargetOptions};

/// A symbol's name as the assembler must see it.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    prefix: &'static str,
    name: &'a str,
}

impl<'a> Name<'a> {
    /// The name of a module's symbol. A private one stays out of the object's symbol table.
    pub fn of(symbol: &'a SymbolData) -> Self {
        let is_private = symbol.linkage == Linkage::Private || symbol.kind == SymbolKind::Label;
        Self { prefix: if is_private { ".L." } else { "" }, name: &symbol.name }
    }

    /// A name that the module does not declare, such as a runtime routine's.
    pub fn external(name: &'a str) -> Self {
        Self { prefix: "", name }
    }
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = self
            .name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte) || byte > 127);
        if is_word
            && (!self.prefix.is_empty()
                || !self.name.starts_with(|first: char| first.is_ascii_digit()))
        {
            f.write_str(self.prefix)?;
            return f.write_str(self.name);
        }
        write!(f, "\"{}{}\"", self.prefix, Escaped(self.name.as_bytes()))
    }
}

/// Bytes as they go between quotes.
pub struct Escaped<'a>(pub &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&byte| match byte {
            b'"' | b'\\' => write!(f, "\\{}", char::from(byte)),
            b' '..=b'~' => f.write_char(byte.into()),
            _ => ['\\', octal(byte >> 6), octal(byte >> 3), octal(byte)]
                .into_iter()
                .try_for_each(|c| f.write_char(c)),
        })
    }
}

fn octal(bits: u8) -> char {
    (b'0' + (bits & 7)).into()
}

/// Writes what precedes the functions: the source files and the file-scope assembly.
pub fn write_header(
    cx: &mut ModuleContext,
    module: &Module,
    out: &mut String,
) -> Result<(), Error> {
    let declarations = &module.declarations;
    if let Some(main) = declarations.files.first() {
        let name = main.rsplit('/').next().unwrap_or(main);
        writeln!(out, "\t.file \"{}\"", Escaped(name.as_bytes()))?;
    }
    if cx.target().options().debug_lines {
        for (number, path) in (1..).zip(&declarations.files) {
            writeln!(out, "\t.file {number} \"{}\"", Escaped(path.as_bytes()))?;
        }
    }
    for text in &declarations.assembly {
        writeln!(out, "\t.text\n{text}")?;
    }
    Ok(())
}

/// Writes what follows the functions: objects, aliases, and the lists of constructors.
pub fn write_footer(
    cx: &mut ModuleContext,
    module: &Module,
    out: &mut String,
) -> Result<(), Error> {
    let (declarations, options) = (&module.declarations, cx.target().options());
    for symbol in declarations.symbols.values() {
        let name = Name::of(symbol);
        match symbol.kind {
            SymbolKind::Alias | SymbolKind::Indirect => {
                write_binding(symbol, out)?;
                if symbol.kind == SymbolKind::Indirect {
                    writeln!(out, "\t.type {name},%gnu_indirect_function")?;
                }
                writeln!(out, "\t.set {name},{}", Name::of(&declarations[symbol.target]))?;
            }
            // Its address may outlive its block, if nothing jumps there.
            SymbolKind::Label => writeln!(out, "\t.ifndef {name}\n\t.text\n{name}:\n\t.endif")?,
            _ if symbol.linkage == Linkage::InlineOnly => {}
            SymbolKind::Data if symbol.has(Attributes::DEFINED) => {
                write_object(declarations, symbol, options, out)?
            }
            _ if symbol.has(Attributes::DEFINED) => {}
            // Naming a symbol that nothing uses would make the linker look for it.
            _ if symbol.linkage == Linkage::Weak => write_binding(symbol, out)?,
            _ => {}
        }
    }
    let pointer_bytes = cx.target().pointer_bytes();
    write_hooks(declarations, &declarations.constructors, "init_array", pointer_bytes, out)?;
    write_hooks(declarations, &declarations.destructors, "fini_array", pointer_bytes, out)?;
    Ok(writeln!(out, "\t.section .note.GNU-stack,\"\",%progbits")?)
}

/// Writes the directives for a symbol's linkage and visibility.
pub(super) fn write_binding(symbol: &SymbolData, out: &mut String) -> fmt::Result {
    let name = Name::of(symbol);
    match symbol.linkage {
        Linkage::External => writeln!(out, "\t.globl {name}")?,
        Linkage::Weak => writeln!(out, "\t.weak {name}")?,
        _ => {}
    }
    match symbol.visibility {
        _ if symbol.is_local() => Ok(()),
        Visibility::Hidden => writeln!(out, "\t.hidden {name}"),
        Visibility::Protected => writeln!(out, "\t.protected {name}"),
        Visibility::Default => Ok(()),
    }
}

/// Switches to the section `base`, or to the symbol's own part of it, or to the one it asks for.
pub(super) fn write_section(
    symbol: &SymbolData,
    base: &str,
    flags: &str,
    own: bool,
    out: &mut String,
) -> fmt::Result {
    let section = match (symbol.section.as_str(), own) {
        ("", false) => {
            return writeln!(
                out,
                "\t.section {base}{}",
                if base == ".data.rel.ro" { ",\"aw\"" } else { "" }
            );
        }
        ("", true) => format!("{base}.{}", symbol.name),
        (section, _) => section.to_owned(),
    };
    let is_family = |family: &str| {
        section.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let kind = [
        (".bss", ",%nobits"),
        (".tbss", ",%nobits"),
        (".init_array", ""),
        (".fini_array", ""),
        (".note", ""),
    ];
    let kind = kind
        .into_iter()
        .find(|(family, _)| is_family(family))
        .map_or(",%progbits", |(_, kind)| kind);
    writeln!(out, "\t.section \"{}\",\"{flags}\"{kind}", Escaped(section.as_bytes()))
}

fn write_object(
    declarations: &Declarations,
    symbol: &SymbolData,
    options: &TargetOptions,
    out: &mut String,
) -> fmt::Result {
    let (name, contents, align) = (Name::of(symbol), &symbol.initializer, symbol.align.max(1));
    let is_thread_local = symbol.has(Attributes::THREAD_LOCAL);
    write_binding(symbol, out)?;
    if symbol.linkage == Linkage::Common {
        let directive = if is_thread_local { "tls_common" } else { "comm" };
        return writeln!(out, "\t.{directive} {name},{},{align}", symbol.size);
    }
    let is_relocated = options.relocation != Relocation::STATIC && !contents.relocations.is_empty();
    if is_mergeable_string(symbol) {
        writeln!(out, "\t.section .rodata.str1.1,\"aMS\",%progbits,1")?;
    } else {
        let (base, flags) =
            match (is_thread_local, symbol.has(Attributes::CONSTANT), contents.is_zero()) {
                (true, _, true) => (".tbss", "awT"),
                (true, _, false) => (".tdata", "awT"),
                (false, true, _) if is_relocated => (".data.rel.ro", "aw"),
                (false, true, _) => (".rodata", "a"),
                (false, false, true) => (".bss", "aw"),
                (false, false, false) => (".data", "aw"),
            };
        write_section(symbol, base, flags, options.data_sections, out)?;
    }
    if align > 1 {
        writeln!(out, "\t.balign {align}")?;
    }
    if symbol.linkage != Linkage::Private {
        writeln!(out, "\t.type {name},%object\n\t.size {name},{}", symbol.size)?;
    }
    writeln!(out, "{name}:")?;

    let mut written = 0;
    for relocation in &contents.relocations {
        write_bytes(contents, written, relocation.offset, out)?;
        let size = relocation.ty.bytes();
        out.push_str(["\t.byte ", "\t.2byte ", "\t.4byte ", "\t.8byte "][size.ilog2() as usize]);
        write!(out, "{}", Name::of(&declarations[relocation.symbol]))?;
        if relocation.minus != Symbol::NONE {
            write!(out, "-{}", Name::of(&declarations[relocation.minus]))?;
        }
        if relocation.addend != 0 {
            write!(out, "{:+}", relocation.addend)?;
        }
        out.push('\n');
        written = relocation.offset + u64::from(size);
    }
    // An empty object still takes a byte, so that its address differs from its neighbour's.
    write_bytes(contents, written, symbol.size.max(1), out)
}

/// Whether the linker may share it with the tail of an equal string.
fn is_mergeable_string(symbol: &SymbolData) -> bool {
    let contents = &symbol.initializer;
    symbol.has(Attributes::MERGEABLE | Attributes::CONSTANT)
        && symbol.linkage == Linkage::Private
        && symbol.align <= 1
        && symbol.section.is_empty()
        && contents.relocations.is_empty()
        && (0..symbol.size)
            .position(|offset| contents.byte(offset) == 0)
            .is_some_and(|end| end as u64 + 1 == symbol.size)
}

fn write_bytes(contents: &Initializer, mut from: u64, to: u64, out: &mut String) -> fmt::Result {
    let first =
        contents.chunks.partition_point(|chunk| chunk.offset + chunk.bytes.len() as u64 <= from);
    for chunk in contents.chunks.as_slice()[first..].iter().take_while(|chunk| chunk.offset < to) {
        let (start, end) =
            (from.max(chunk.offset), to.min(chunk.offset + chunk.bytes.len() as u64));
        let bytes =
            &chunk.bytes.as_slice()[(start - chunk.offset) as usize..(end - chunk.offset) as usize];
        if bytes.iter().any(|&byte| byte != 0) {
            write_zeros(start - from, out)?;
            write_ascii(bytes, out)?;
            from = end;
        }
    }
    write_zeros(to.saturating_sub(from), out)
}

pub(super) fn write_ascii(bytes: &[u8], out: &mut String) -> fmt::Result {
    bytes.chunks(256).try_for_each(|line| writeln!(out, "\t.ascii \"{}\"", Escaped(line)))
}

fn write_zeros(count: u64, out: &mut String) -> fmt::Result {
    if count == 0 { Ok(()) } else { writeln!(out, "\t.zero {count}") }
}

fn write_hooks(
    declarations: &Declarations,
    hooks: &[Hook],
    list: &str,
    pointer_bytes: u32,
    out: &mut String,
) -> fmt::Result {
    const DEFAULT_PRIORITY: u32 = 65535;
    for hook in hooks {
        let suffix = if hook.priority == DEFAULT_PRIORITY {
            String::new()
        } else {
            format!(".{:05}", hook.priority)
        };
        writeln!(out, "\t.section .{list}{suffix},\"aw\",%{list}\n\t.balign {pointer_bytes}")?;
        writeln!(out, "\t.{pointer_bytes}byte {}", Name::of(&declarations[hook.function]))?;
    }
    Ok(())
}
