//! Lowering the typed tree to IR.
//!
//! It starts from what other files can see, and follows references, so an unused `static` or
//! `inline` function costs nothing here. Every variable gets a stack slot, for SROA to promote.

mod aggregate;
mod asm;
mod atomic;
mod bit_field;
mod call;
mod clones;
mod condition;
mod expression;
mod function;
mod intrinsic;
mod limbs;
mod place;
mod scalable;
mod signature;
mod statement;
mod wide_lanes;

use crate::ast::{
    Address, Base, Definition, Global, GlobalId, Image, LabelId, Linkage, LocalId, Routine,
    StringId, Unit,
};
use crate::builtins::{is_library_function, library_attributes};
use crate::diagnostics::Diagnostics;
use crate::dialect::Dialect;
use crate::source::{Loc, Sources};
use crate::types::{CONST, RecordId, Type, VOLATILE};
use passel_sdk::ir::{
    self, Attributes, Block, Chunk, Declarations, Hook, Initializer, Location, Module, Relocation,
    Symbol, SymbolData, SymbolKind, Value,
};
use passel_sdk::table::{Handle, Set, Table};
use passel_sdk::target::Target;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The state that lasts from one function to the next.
pub struct ModuleLowering<'a> {
    unit: &'a Unit,
    dialect: &'a Dialect,
    sources: &'a Sources,
    diagnostics: &'a mut Diagnostics,
    declarations: Declarations,
    symbols: Table<GlobalId, Symbol>,
    /// The global that speaks for each assembler name: the one with a definition, if any has one.
    by_name: FxHashMap<&'a str, GlobalId>,
    /// What each symbol was made for.
    origins: Table<Symbol, Origin>,
    strings: FxHashMap<(&'a [u8], u32), Symbol>,
    label_symbols: FxHashMap<LabelId, Symbol>,
    needed: Set<GlobalId>,
    /// Needed, but not yet defined.
    queue: Vec<GlobalId>,
    files: FxHashMap<Rc<str>, u16>,
    /// The line last looked up: the locations that it spans, and that of its start.
    line: (std::ops::Range<u32>, Location),
    /// The alias tag of each record's first member.
    first_fields: Table<RecordId, u16>,
    next_field: u32,
    /// Each local and label belongs to one function, so these serve them all.
    locals: Table<LocalId, Value>,
    blocks: Table<LabelId, Block>,
    target: Target,
    limb_library: Option<Module>,
    /// Those taken from that library.
    routines: BTreeMap<Routine, ir::Function>,
}

#[derive(Clone, Copy)]
enum Origin {
    Global(GlobalId),
    Anonymous,
}

pub fn module(
    unit: &Unit,
    dialect: &Dialect,
    target: Target,
    path: &str,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Module {
    let mut lowering = ModuleLowering {
        unit,
        dialect,
        sources,
        diagnostics,
        declarations: Declarations { files: vec![path.into()].into(), ..Declarations::default() },
        symbols: Table::filled(unit.globals.len(), Symbol::NONE),
        by_name: FxHashMap::default(),
        origins: Table::default(),
        strings: FxHashMap::default(),
        label_symbols: FxHashMap::default(),
        needed: Set::with_capacity(unit.globals.len()),
        queue: Vec::new(),
        files: [(path.into(), 1)].into_iter().collect(),
        line: (0..0, Location::UNKNOWN),
        first_fields: Table::filled(unit.types.records.len(), 0),
        next_field: 1,
        locals: Table::filled(unit.locals.len(), Value::NONE),
        blocks: Table::filled(unit.labels.len(), Block::NONE),
        target,
        limb_library: None,
        routines: BTreeMap::new(),
    };
    lowering.declarations.assembly =
        unit.assembly.iter().map(|text| text.as_str().into()).collect();
    lowering.find_roots();
    let mut functions = Vec::new();
    while let Some(id) = lowering.queue.pop() {
        match (lowering.define(id), unit.globals[id].attributes.clones) {
            (Some(function), Some(list)) => functions
                .extend(lowering.clones(id, function, list).into_iter().map(|clone| (id, clone))),
            (function, _) => functions.extend(function.map(|function| (id, function))),
        }
    }
    functions.sort_by_key(|(id, _)| {
        if let Definition::Function(body) = &unit.globals[*id].definition {
            body.statement.index()
        } else {
            0
        }
    });
    Module {
        declarations: lowering.declarations,
        functions: functions
            .into_iter()
            .map(|(_, function)| function)
            .chain(lowering.routines.into_values())
            .collect(),
    }
}

fn is_defined(global: &Global) -> bool {
    let attributes = &global.attributes;
    !attributes.weakref
        && (!matches!(global.definition, Definition::None)
            || attributes.alias.is_some()
            || attributes.resolver.is_some())
}

impl<'a> ModuleLowering<'a> {
    fn find_roots(&mut self) {
        let unit = self.unit;
        for (id, global) in unit
            .globals
            .iter()
            .filter(|(_, global)| global.linkage != Linkage::None && is_defined(global))
        {
            if let Some(other) = self
                .by_name
                .insert(&global.name, id)
                .filter(|&other| !unit.globals[other].is_inline_only())
            {
                self.by_name.insert(&global.name, other);
                if !global.is_inline_only() {
                    self.diagnostics.error(
                        global.loc,
                        format!("the symbol '{}' is defined twice", global.name),
                    );
                }
            }
        }
        for (id, global) in
            unit.globals.iter().filter(|(_, global)| is_defined(global) && !global.is_inline_only())
        {
            let attributes = &global.attributes;
            let is_hook = attributes.constructor.is_some() || attributes.destructor.is_some();
            if global.linkage == Linkage::External
                || is_hook
                || attributes.symbol.contains(Attributes::USED)
            {
                let function = self.symbol(id);
                self.need(function);
                let hook = |priority: u16| Hook { function, priority: priority.into() };
                self.declarations.constructors.extend(attributes.constructor.map(hook));
                self.declarations.destructors.extend(attributes.destructor.map(hook));
            }
        }
    }

    /// Sees to it that the symbol gets its body or contents.
    fn need(&mut self, symbol: Symbol) {
        match self.origins[symbol] {
            Origin::Global(id) if !self.needed.contains(id) => {
                self.needed.insert(id);
                self.queue.push(id);
            }
            _ => {}
        }
    }

    fn add_symbol(&mut self, data: SymbolData, origin: Origin) -> Symbol {
        self.origins.push(origin);
        self.declarations.symbols.push(data)
    }

    /// Declares a global's symbol. It is defined only if it turns out to be needed.
    fn symbol(&mut self, id: GlobalId) -> Symbol {
        if self.symbols[id] != Symbol::NONE {
            return self.symbols[id];
        }
        let (unit, global) = (self.unit, &self.unit.globals[id]);
        let referent = global.attributes.alias.filter(|_| global.attributes.weakref);
        let name = referent.map_or(global.name.as_str(), |target| unit.strings[target].as_str());
        let owner = if global.linkage == Linkage::None {
            id
        } else {
            *self.by_name.entry(name).or_insert(id)
        };
        self.symbols[id] = if owner == id {
            self.add_symbol(self.declaration(id, name), Origin::Global(id))
        } else {
            self.symbol(owner)
        };
        let data = &mut self.declarations.symbols[self.symbols[id]];
        if unit.globals[owner].attributes.weakref
            && !global.attributes.weakref
            && !global.attributes.weak
        {
            data.linkage = ir::Linkage::External;
        }
        self.symbols[id]
    }

    fn declaration(&self, id: GlobalId, name: &str) -> SymbolData {
        let (types, global) = (&self.unit.types, &self.unit.globals[id]);
        let (given, is_function) = (&global.attributes, types.is_function(global.ty));
        let mut data = SymbolData::new(
            name,
            if is_function { SymbolKind::Function } else { SymbolKind::Data },
        );
        data.linkage =
            if given.weak || given.weakref { ir::Linkage::Weak } else { ir::Linkage::External };
        data.visibility = given.visibility.unwrap_or_default();
        data.section =
            given.section.map_or("", |section| self.unit.strings[section].as_str()).into();
        if global.linkage == Linkage::None {
            data.name = format!("{name}.{}", id.index()).into();
        }
        if is_function {
            let is_library = !is_defined(global) || name.starts_with('_');
            data.attributes = given.symbol
                | library_attributes(
                    name,
                    self.dialect.assumes_builtin(name) && !is_defined(global),
                )
                .when(is_library);
            // No vector forms are made here, so only the C library's are known to exist.
            if data.has(Attributes::SIMD)
                && is_library_function(name)
                && !is_defined(global)
                && !self.dialect.math_errno
            {
                data.attributes |= Attributes::CONST;
            } else {
                data.attributes = data.attributes.without(Attributes::SIMD);
            }
            data.align = given.align;
        } else {
            let is_constant = types.innermost(global.ty).qualifiers() & (CONST | VOLATILE) == CONST;
            data.attributes = Attributes::USED.when(given.symbol.contains(Attributes::USED))
                | Attributes::CONSTANT.when(is_constant)
                | Attributes::THREAD_LOCAL.when(global.is_thread_local);
            data.size = if types.is_complete(global.ty) { types.size(global.ty) } else { 0 };
            data.align = self.global_alignment(global);
        }
        data
    }

    /// A variable's own `aligned` attribute may lower its alignment as well as raise it.
    fn global_alignment(&self, global: &Global) -> u32 {
        if global.attributes.align == 0 {
            self.unit.types.align(global.ty)
        } else {
            global.attributes.align
        }
    }

    fn define(&mut self, id: GlobalId) -> Option<ir::Function> {
        let (global, symbol) = (&self.unit.globals[id], self.symbols[id]);
        let given = &global.attributes;
        let inlines = self.dialect.optimize && self.dialect.inlining
            || given.symbol.contains(Attributes::ALWAYS_INLINE);
        if !is_defined(global) || global.is_inline_only() && !inlines {
            return None;
        }
        let mut function = None;
        let mut data = self.declarations[symbol].clone();
        match (&global.definition, given.alias.or(given.resolver)) {
            (_, Some(target)) => {
                data.kind =
                    if given.alias.is_some() { SymbolKind::Alias } else { SymbolKind::Indirect };
                data.target = self.symbol(*self.by_name.get(self.unit.strings[target].as_str())?);
                self.need(data.target);
            }
            (Definition::Function(body), _) => {
                let lowered = function::lower(self, id, symbol, body);
                // Such a body forwards to the real function through an assembler name; inlining it would never end.
                if global.is_inline_only()
                    && referenced_symbols(&lowered).any(|used| used == symbol)
                {
                    return None;
                }
                referenced_symbols(&lowered).for_each(|used| self.need(used));
                let may_call =
                    body.semantics.loops_become_calls && !self.dialect.disables_some_builtin();
                data.attributes |= Attributes::STRICT_FLOAT.when(body.semantics.strict_float())
                    | Attributes::NO_BUILTIN.when(!may_call)
                    | Attributes::NOINLINE.when(!self.dialect.inlining && !inlines);
                function = Some(lowered);
            }
            (Definition::Object(image), _) => {
                (data.size, data.initializer) = (image.size, self.initializer(image))
            }
            _ => {}
        }
        // Some ABIs promise this of a large array, and other compilers' code relies on it.
        let widest = self.unit.types.abi.biggest_alignment;
        let is_free = data.kind == SymbolKind::Data && given.align == 0 && given.section.is_none();
        if is_free && self.unit.types.is_array(global.ty) && data.size >= widest.into() {
            data.align = data.align.max(widest);
        }
        let may_be_common = matches!(global.definition, Definition::Tentative)
            && data.kind == SymbolKind::Data
            && !global.is_thread_local;
        data.linkage = match global.linkage {
            _ if global.name == Global::LITERAL => ir::Linkage::Private,
            Linkage::Internal | Linkage::None => ir::Linkage::Internal,
            Linkage::External if global.is_inline_only() => ir::Linkage::InlineOnly,
            Linkage::External if given.weak => ir::Linkage::Weak,
            Linkage::External
                if may_be_common
                    && given.section.is_none()
                    && given.common.unwrap_or(self.dialect.common) =>
            {
                ir::Linkage::Common
            }
            Linkage::External => ir::Linkage::External,
        };
        if global.linkage != Linkage::External {
            data.visibility = ir::Visibility::Default;
        } else if !global.is_inline_only() {
            data.visibility = given.visibility.unwrap_or(self.dialect.visibility);
        }
        data.attributes |= Attributes::DEFINED;
        self.declarations.symbols[symbol] = data;
        function
    }

    fn initializer(&mut self, image: &Image) -> Initializer {
        let chunks = image.chunks.iter().filter(|(_, bytes)| bytes.iter().any(|&byte| byte != 0));
        let chunks = chunks
            .map(|(offset, bytes)| Chunk { offset: *offset, bytes: bytes.as_slice().into() })
            .collect();
        let relocations = image
            .addresses
            .iter()
            .map(|&(offset, ty, address)| self.relocation(offset, ty, address))
            .collect();
        Initializer { chunks, relocations }
    }

    fn relocation(&mut self, offset: u64, ty: Type, address: Address) -> Relocation {
        let symbol = match address.base {
            Base::Global(id) => self.symbol(id),
            Base::String(id) => self.string_symbol(id),
            Base::Label(id) => self.label_symbol(id),
        };
        self.need(symbol);
        let minus = address.minus.map_or(Symbol::NONE, |label| self.label_symbol(label));
        let ty = self.unit.types.ir(if address.minus.is_some() { ty } else { Type::VOID_POINTER });
        Relocation {
            offset,
            ty: if address.minus.is_some() { ty.as_int() } else { ty },
            symbol,
            minus,
            addend: address.offset,
        }
    }

    fn add_private(
        &mut self,
        stem: &str,
        kind: SymbolKind,
        fill: impl FnOnce(&mut SymbolData),
    ) -> Symbol {
        let mut data = SymbolData::new(&format!(".{stem}.{}", self.origins.len()), kind);
        (data.linkage, data.attributes) = (ir::Linkage::Private, Attributes::DEFINED);
        fill(&mut data);
        self.add_symbol(data, Origin::Anonymous)
    }

    fn constant_data(&mut self, stem: &str, bytes: &[u8], align: u32) -> Symbol {
        self.add_private(stem, SymbolKind::Data, |data| {
            data.attributes |= Attributes::CONSTANT | Attributes::MERGEABLE;
            (data.size, data.align, data.initializer) =
                (bytes.len() as u64, align, Initializer::from_bytes(bytes));
        })
    }

    fn string_symbol(&mut self, id: StringId) -> Symbol {
        let string = &self.unit.strings[id];
        let key = (&string.bytes[..], string.unit_size);
        self.strings.get(&key).copied().unwrap_or_else(|| {
            let symbol = self.constant_data("str", key.0, key.1);
            self.strings.insert(key, symbol);
            symbol
        })
    }

    fn label_symbol(&mut self, label: LabelId) -> Symbol {
        self.label_symbols.get(&label).copied().unwrap_or_else(|| {
            let function = self
                .symbol(self.unit.labels[label].address_taken_in.expect("its address is taken"));
            self.need(function);
            let symbol =
                self.add_private("label", SymbolKind::Label, |data| data.target = function);
            self.label_symbols.insert(label, symbol);
            symbol
        })
    }

    #[inline]
    fn location(&mut self, loc: Loc) -> Location {
        let loc = self.sources.outermost(loc);
        if !self.line.0.contains(&loc.0) {
            self.find_line(loc);
        }
        Location {
            column: (loc.0 - self.line.0.start + 1).min(u16::MAX.into()) as u16,
            ..self.line.1
        }
    }

    fn find_line(&mut self, loc: Loc) {
        let position = self.sources.position(loc);
        let last_path = self.declarations.file(self.line.1);
        let file = if last_path == Some(position.path) {
            self.line.1.file
        } else {
            *self.files.entry(position.path.clone()).or_insert_with(|| {
                self.declarations.files.push((**position.path).into());
                self.declarations.files.len().try_into().unwrap_or(0)
            })
        };
        let start = loc.0 + 1 - position.column;
        self.line = (
            start..start + position.line_length as u32,
            Location { file, line: position.line, column: 0 },
        );
    }
}

fn referenced_symbols(function: &ir::Function) -> impl Iterator<Item = Symbol> {
    function
        .constants()
        .filter(|&value| function.use_count(value) > 0)
        .filter_map(|value| function.const_symbol(value))
}
