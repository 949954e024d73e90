//! Reads a module's declarations, and the pieces of syntax that machine IR shares.

use super::parse_function::parse_function;
use super::{ParseError, Token, Tokens};
use crate::ir::{
    Access, Aggregate, Attributes, Chunk, Field, Hook, Linkage, Location, Module, Ordering, Param,
    ParamFlags, Relocation, Signature, Symbol, SymbolData, SymbolKind, Type, Visibility,
    verify_function, verify_module,
};
use crate::mir::InstructionSet;
use crate::target::Target;
use abi_stable::std_types::RSome;
use rustc_hash::FxHashMap;

type Result<T> = std::result::Result<T, ParseError>;

const MOST_LANES: u32 = 4096;

/// Reads and verifies a module, for a target with this `pointer` type.
///
/// The first line, `passel-ir VERSION`, may be left out; so may the declaration of a function
/// that the text defines.
pub fn parse_module(text: &str, pointer: Type) -> Result<Module> {
    parse(text, pointer, None)
}

/// Like [`parse_module`], but the functions may also be in the machine IR of `target`.
pub fn parse_module_for(text: &str, target: Target) -> Result<Module> {
    parse(text, target.pointer_type(), Some(target.instruction_set()))
}

fn parse(text: &str, pointer: Type, set: Option<&'static InstructionSet>) -> Result<Module> {
    let mut module = Module::default();
    let names = Names::declare_all(Tokens::new(text), &mut module)?;
    let tokens = &mut Tokens::new(text);
    let mut starts = Vec::new();
    tokens.skip_blank_lines();
    if tokens.eat_word("passel") {
        tokens.expect('-')?;
        tokens.expect_word("ir")?;
        let (at, version) = (tokens.clone(), tokens.number::<u32>()?);
        if version != super::VERSION {
            let message = format!("this is IR version {version}; passel reads {}", super::VERSION);
            return Err(at.error(message));
        }
        tokens.end_line()?;
    }
    while tokens.peek() != Token::End {
        let declarations = &mut module.declarations;
        let start = tokens.clone();
        if tokens.eat_word("define") {
            let func = parse_function(tokens, &names, pointer, set)?;
            declarations.symbols[func.symbol].attributes |= Attributes::DEFINED;
            module.functions.push(func);
            starts.push(start);
        } else if let Some(kind) = tokens.eat_as(SymbolKind::from_word) {
            let data = &mut declarations.symbols[names.symbol(tokens)?];
            data.kind = kind;
            symbol_details(tokens, &names, data)?;
            continue;
        } else if tokens.eat_word("target") {
            declarations.target = tokens.string()?.into();
        } else if tokens.eat_word("file") {
            if tokens.number::<usize>()? != declarations.files.len() + 1 {
                return Err(start.error("files are numbered in order, from 1"));
            }
            declarations.files.push(tokens.string()?.into());
        } else if tokens.eat_word("asm") {
            declarations.assembly.push(tokens.string()?.into());
        } else if tokens.eat_word("constructor") {
            declarations
                .constructors
                .push(Hook { function: names.symbol(tokens)?, priority: tokens.number()? });
        } else if tokens.eat_word("destructor") {
            declarations
                .destructors
                .push(Hook { function: names.symbol(tokens)?, priority: tokens.number()? });
        } else {
            return Err(tokens.expected("a declaration or `define`"));
        }
        tokens.end_line()?;
    }
    for (func, start) in module.functions.iter().zip(starts) {
        verify_function(&module.declarations, func)
            .map_err(|error| start.error(error.to_string()))?;
    }
    verify_module(&module).map_err(|error| Tokens::new(text).error(error.to_string()))?;
    Ok(module)
}

/// A module's symbols by name.
pub(crate) struct Names(FxHashMap<String, Symbol>);

impl Names {
    /// Finds every symbol ahead of the main reading, since any may be used before it is declared.
    fn declare_all(mut tokens: Tokens, module: &mut Module) -> Result<Names> {
        let mut names = FxHashMap::default();
        while tokens.peek() != Token::End {
            let is_body = tokens.eat_word("define");
            if (is_body || tokens.eat_as(SymbolKind::from_word).is_some()) && tokens.eat('@') {
                let (at, name) = (tokens.clone(), tokens.name()?);
                if !is_body && names.contains_key(&name) {
                    return Err(at.error(format!("`@{name}` is already declared")));
                }
                names.entry(name).or_insert_with_key(|name| {
                    module.declarations.symbols.push(SymbolData::new(name, SymbolKind::Function))
                });
            }
            while !matches!(tokens.advance(), Token::Newline | Token::End) {}
        }
        Ok(Names(names))
    }

    /// Reads `@name`.
    pub fn symbol(&self, tokens: &mut Tokens) -> Result<Symbol> {
        let at = tokens.clone();
        tokens.expect('@')?;
        let name = tokens.name()?;
        self.0.get(&name).copied().ok_or_else(|| at.error(format!("`@{name}` is not declared")))
    }
}

fn symbol_details(tokens: &mut Tokens, names: &Names, data: &mut SymbolData) -> Result<()> {
    while !tokens.at_line_end() {
        if let Some(linkage) = tokens.eat_as(Linkage::from_word) {
            data.linkage = linkage;
        } else if let Some(visibility) = tokens.eat_as(Visibility::from_word) {
            data.visibility = visibility;
        } else if let Some(attribute) = tokens.eat_as(Attributes::from_word) {
            data.attributes |= attribute;
        } else if tokens.eat_word("size") {
            data.size = tokens.number()?;
        } else if tokens.eat_word("align") {
            data.align = tokens.alignment()?;
        } else if tokens.eat_word("section") {
            data.section = tokens.string()?.into();
        } else if tokens.eat_word("of") {
            data.target = names.symbol(tokens)?;
        } else {
            return Err(tokens.expected("an attribute"));
        }
    }
    tokens.end_line()?;
    while tokens.eat_word("at") {
        let offset = tokens.number::<i64>()?.unsigned_abs();
        if matches!(tokens.peek(), Token::Text(_)) {
            data.initializer.chunks.push(Chunk { offset, bytes: tokens.bytes()?.into() });
        } else {
            data.initializer.relocations.push(Relocation {
                offset,
                ty: tokens.ty()?,
                symbol: names.symbol(tokens)?,
                minus: if tokens.eat('-') { names.symbol(tokens)? } else { Symbol::NONE },
                addend: if tokens.eat('+') { tokens.number()? } else { 0 },
            });
        }
        tokens.end_line()?;
    }
    Ok(())
}

fn scalar_type(word: &str) -> Option<Type> {
    Type::from_word(word).filter(|&ty| ty != Type::VOID)
}

impl Tokens<'_> {
    pub fn at_type(&self) -> bool {
        match self.peek() {
            Token::Word(word) => scalar_type(word).is_some(),
            token => token == Token::Punctuation('<'),
        }
    }

    pub fn ty(&mut self) -> Result<Type> {
        if !self.eat('<') {
            return self.eat_as(scalar_type).ok_or_else(|| self.expected("a type"));
        }
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let (at, lanes) = (self.clone(), self.number()?);
        if !(1..=MOST_LANES).contains(&lanes) {
            return Err(at.error(format!("a vector has 1 to {MOST_LANES} lanes")));
        }
        self.expect_word("x")?;
        let lane = self.eat_as(scalar_type).ok_or_else(|| self.expected("a scalar type"))?;
        self.expect('>')?;
        Ok(if scalable { lane.by_scalable(lanes) } else { lane.by(lanes) })
    }

    /// `!file:line:column`, if it is there.
    pub fn location(&mut self) -> Result<Location> {
        if !self.eat('!') {
            return Ok(Location::UNKNOWN);
        }
        let file = self.number()?;
        self.expect(':')?;
        let line = self.number()?;
        self.expect(':')?;
        Ok(Location { file, line, column: self.number()? })
    }

    /// What [`super::print_access`] writes, which may be nothing.
    pub fn access(&mut self) -> Result<Access> {
        let mut access =
            Access::aligned(if self.eat_word("align") { self.alignment()? } else { 1 });
        access.volatile = self.eat_word("volatile");
        access.ordering = self.eat_as(Ordering::from_word).unwrap_or_default();
        let tag = &mut access.tag;
        let parts = [
            ("class", &mut tag.class),
            ("field", &mut tag.field),
            ("scope", &mut tag.scope),
            ("base", &mut tag.base),
        ];
        for (word, part) in parts {
            if self.eat_word(word) {
                *part = self.number()?;
            }
        }
        Ok(access)
    }

    pub fn signature(&mut self) -> Result<Signature> {
        let mut signature = Signature::default();
        self.expect('(')?;
        self.list(')', |tokens| {
            if tokens.eat_word("...") {
                signature.fixed = RSome(signature.params.len() as u32);
            } else {
                signature.params.push(tokens.param()?);
            }
            Ok(())
        })?;
        if self.eat('-') {
            self.expect('>')?;
            self.expect('(')?;
            signature.results = self.list(')', Self::param)?.into();
        }
        while let Some(flag) = self.eat_as(crate::ir::Interface::from_word) {
            signature.interface |= flag;
        }
        Ok(signature)
    }

    fn param(&mut self) -> Result<Param> {
        let mut param = Param::new(self.ty()?);
        while let Some(flag) = self.eat_as(ParamFlags::from_word) {
            param.flags |= flag;
        }
        if self.eat_word("place") {
            param.place = self.number()?;
        }
        if self.eat_word("aggregate") {
            let size = self.number()?;
            self.expect_word("align")?;
            let align = self.number()?;
            let member_align = if self.eat_word("members") { self.number()? } else { align };
            let (is_complex, has_union) = (self.eat_word("complex"), self.eat_word("union"));
            self.expect('{')?;
            let fields = self.list('}', |tokens| {
                let offset = tokens.number()?;
                tokens.expect(':')?;
                Ok(Field { offset, ty: tokens.ty()? })
            })?;
            param.aggregate = RSome(Aggregate {
                size,
                align,
                member_align,
                fields: fields.into(),
                is_complex,
                has_union,
            });
        }
        Ok(param)
    }
}
