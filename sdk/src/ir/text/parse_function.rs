//! Reads one function's body.

use super::{Names, ParseError, Token, Tokens};
use crate::ir::function::{Kind, ValueData};
use crate::ir::{
    AtomicOp, Block, Effects, Flags, FloatCC, Function, Immediate, InlineAsm, Inst, IntCC, Opcode,
    Slot, Subject, Template, Type, Value, View, sign_extend, truncate,
};
use crate::mir;
use crate::table::Handle;
use abi_stable::std_types::{RString, RVec};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

type Result<T> = std::result::Result<T, ParseError>;

/// Reads from just after `define` to the closing brace.
pub(super) fn parse_function(
    tokens: &mut Tokens,
    names: &Names,
    pointer: Type,
    set: Option<&'static mir::InstructionSet>,
) -> Result<Function> {
    let mut func = Function {
        symbol: names.symbol(tokens)?,
        signature: tokens.signature()?,
        location: tokens.location()?,
        pointer,
        ..Function::default()
    };
    if tokens.eat_word("machine") {
        let set = set.ok_or_else(|| tokens.error("machine IR can only be read for a target"))?;
        tokens.expect('{')?;
        tokens.end_line()?;
        func.set_machine(mir::parse_body(tokens, names, set)?);
        return Ok(func);
    }
    let mut parser = Parser {
        names,
        func,
        values: FxHashMap::default(),
        blocks: FxHashMap::default(),
        undefined: BTreeMap::new(),
    };
    parser.notes(tokens, Subject::FUNCTION)?;
    tokens.expect('{')?;
    tokens.end_line()?;
    parser.slots(tokens)?;
    loop {
        parser.block(tokens)?;
        if tokens.eat('}') {
            break;
        }
    }
    if let Some(((prefix, number), at)) = parser.undefined.first_key_value() {
        return Err(at.error(format!("`{prefix}{number}` is never defined")));
    }
    parser.narrow_cases();
    parser.func.compact();
    Ok(parser.func)
}

struct Parser<'a, 't> {
    names: &'a Names,
    func: Function,
    values: FxHashMap<u32, Value>,
    blocks: FxHashMap<u32, Block>,
    /// The values and blocks that were used ahead of their definitions, and where first.
    undefined: BTreeMap<(&'static str, u32), Tokens<'t>>,
}

/// `v3: i32`, and where it stands.
struct Definition<'t> {
    number: u32,
    ty: Type,
    at: Tokens<'t>,
}

struct ParsedEdge {
    key: u64,
    target: Block,
    arguments: Vec<Value>,
    weight: u32,
}

fn at_block(tokens: &Tokens) -> bool {
    tokens.clone().eat_numbered("block").is_some()
}

fn definition<'t>(tokens: &mut Tokens<'t>) -> Result<Definition<'t>> {
    let at = tokens.clone();
    let number = tokens.eat_numbered("v").ok_or_else(|| at.expected("a value such as `v1`"))?;
    tokens.expect(':')?;
    Ok(Definition { number, ty: tokens.ty()?, at })
}

fn effects(tokens: &mut Tokens) -> Effects {
    let listed = std::iter::from_fn(|| tokens.eat_as(Effects::from_word));
    listed.fold(Effects::NONE, Effects::with).without(Effects::TERMINATOR)
}

fn strings(tokens: &mut Tokens) -> Result<RVec<RString>> {
    tokens.expect('[')?;
    Ok(tokens.list(']', |tokens| Ok(tokens.string()?.into()))?.into())
}

/// The bits of one lane of type `ty`.
fn lane(tokens: &mut Tokens, ty: Type) -> Result<u128> {
    let at = tokens.clone();
    if let Token::Number(text) = tokens.peek()
        && ty.is_float()
        && !text.starts_with("0x")
    {
        tokens.advance();
        let bits = match ty.lane() {
            Type::F32 => text.parse().ok().map(|value: f32| value.to_bits().into()),
            Type::F64 => text.parse().ok().map(|value: f64| value.to_bits().into()),
            _ => None,
        };
        return bits
            .ok_or_else(|| at.expected(&format!("an `{}`, or its bits as `0x`", ty.lane())));
    }
    let (bits, width) = (tokens.bits()?, ty.lane_bits());
    let fits = truncate(bits, width) == bits || sign_extend(bits, width) == bits as i128;
    fits.then(|| truncate(bits, width))
        .ok_or_else(|| at.error(format!("this does not fit `{}`", ty.lane())))
}

/// `icmp.slt` and the like.
fn opcode(word: &str) -> Option<Template> {
    let (name, suffix) = word.split_once('.').unwrap_or((word, ""));
    let opcode = Opcode::from_name(name)?;
    let immediate = match opcode {
        Opcode::ICMP => IntCC::from_word(suffix)?.encode(),
        Opcode::FCMP => FloatCC::from_word(suffix)?.encode(),
        Opcode::ATOMIC_RMW => AtomicOp::from_word(suffix)?.encode(),
        Opcode::REDUCE => Opcode::from_name(suffix)?.encode(),
        _ if opcode.is_numbered() => suffix.parse().ok()?,
        _ => suffix.is_empty().then_some(0)?,
    };
    Some(Template { immediate, ..opcode.into() })
}

impl<'t> Parser<'_, 't> {
    fn notes(&mut self, tokens: &mut Tokens, subject: Subject) -> Result<()> {
        while tokens.eat_word("note") {
            self.func.set_note(subject, &tokens.string()?, &tokens.string()?);
        }
        Ok(())
    }

    /// Cuts each switch's cases to the width of its value, now that every type is known.
    fn narrow_cases(&mut self) {
        let func = &mut self.func;
        for edge in func.edges.keys() {
            if let View::Switch(switch) = func.view(func.edges[edge].source) {
                let width = func.ty(switch.value).lane_bits();
                func.edges[edge].key = truncate(func.edges[edge].key.into(), width) as u64;
            }
        }
    }

    fn slots(&mut self, tokens: &mut Tokens) -> Result<()> {
        while let (at, Some(number)) = (tokens.clone(), tokens.eat_numbered("slot")) {
            if number as usize != self.func.slots.len() {
                return Err(at.error("slots are numbered in order, from 0"));
            }
            tokens.expect('=')?;
            tokens.expect_word("size")?;
            let size = tokens.number()?;
            tokens.expect_word("align")?;
            self.func.add_slot(size, tokens.alignment()?);
            tokens.end_line()?;
        }
        Ok(())
    }

    fn block_name(&mut self, tokens: &mut Tokens<'t>) -> Result<Block> {
        let at = tokens.clone();
        let number =
            tokens.eat_numbered("block").ok_or_else(|| at.expected("a block such as `block0`"))?;
        Ok(*self.blocks.entry(number).or_insert_with(|| {
            self.undefined.insert(("block", number), at);
            let block = self.func.add_block();
            self.func.blocks[block].name = number;
            block
        }))
    }

    fn block(&mut self, tokens: &mut Tokens<'t>) -> Result<()> {
        let at = tokens.clone();
        let block = self.block_name(tokens)?;
        if self.undefined.remove(&("block", self.func.block_name(block))).is_none() {
            return Err(at.error(format!("{} is already defined", at.peek())));
        }
        self.func.move_block_to_end(block);
        if tokens.eat('(') {
            for param in tokens.list(')', definition)? {
                let value = self.func.add_param(block, param.ty);
                self.define(&param, value)?;
            }
        }
        tokens.expect(':')?;
        self.notes(tokens, Subject::block(block))?;
        tokens.end_line()?;
        while !self.func.is_terminated(block) {
            if at_block(tokens) || tokens.peek() == Token::Punctuation('}') {
                return Err(tokens.error(format!("{} does not end in a terminator", at.peek())));
            }
            self.inst(tokens, block)?;
        }
        Ok(())
    }

    fn define(&mut self, definition: &Definition, value: Value) -> Result<()> {
        let Definition { number, ty, ref at } = *definition;
        let payload = &mut self.func.values[value].payload;
        payload[1] = u64::from(number) << 32 | payload[1] & u64::from(u32::MAX);
        if let Some(placeholder) = self.values.insert(number, value) {
            if self.undefined.remove(&("v", number)).is_none() {
                return Err(at.error(format!("`v{number}` is already defined")));
            }
            self.func.values[placeholder].ty = ty;
            self.func.replace_uses(placeholder, value);
        }
        Ok(())
    }

    fn inst(&mut self, tokens: &mut Tokens<'t>, block: Block) -> Result<()> {
        let has_results = tokens.clone().eat_numbered("v").is_some();
        let results = if has_results { tokens.list('=', definition)? } else { Vec::new() };
        let types: Vec<Type> = results.iter().map(|result| result.ty).collect();
        let mut template = tokens.eat_as(opcode).ok_or_else(|| tokens.expected("an opcode"))?;
        while let Some(flag) = tokens.eat_as(Flags::from_word) {
            template.flags |= flag;
        }

        let (mut operands, mut edges) = (Vec::new(), Vec::new());
        let is_terminator = template.opcode.effects().contains(Effects::TERMINATOR);
        let (fixed, open) = template.opcode.arity();
        let mut more = self.at_operand(tokens) || at_block(tokens);
        while more {
            if is_terminator && !open && operands.len() >= fixed {
                edges.push(self.edge(tokens, template.opcode, &operands, edges.is_empty())?);
            } else {
                operands.push(self.operand(tokens, types.first().copied())?);
            }
            more = tokens.eat(',');
        }
        self.description(tokens, &mut template)?;
        template.access = tokens.access()?;

        let inst = self.func.make_inst(template, &operands, &types, tokens.location()?);
        self.func.link_inst(inst, block, Inst::NONE);
        for ParsedEdge { key, target, arguments, weight } in edges {
            let edge = self.func.add_edge(inst, key, target, &arguments);
            self.func.set_weight(edge, weight);
        }
        for (definition, value) in results.iter().zip(self.func.results(inst)) {
            self.define(definition, value)?;
        }
        self.notes(tokens, Subject::inst(inst))?;
        tokens.end_line()
    }

    fn description(&mut self, tokens: &mut Tokens, template: &mut Template) -> Result<()> {
        if !matches!(template.opcode, Opcode::CALL | Opcode::VA_ARG | Opcode::ASM | Opcode::CUSTOM)
        {
            return Ok(());
        }
        tokens.expect(':')?;
        template.immediate = match template.opcode {
            Opcode::CUSTOM => {
                self.func.declare_operation(&tokens.string()?, effects(tokens)).encode()
            }
            Opcode::ASM => {
                let asm = InlineAsm {
                    template: tokens.string()?.into(),
                    effects: effects(tokens),
                    constraints: strings(tokens)?,
                    clobbers: strings(tokens)?,
                };
                self.func.add_asm(asm).encode()
            }
            _ => self.func.add_signature(tokens.signature()?).encode(),
        };
        Ok(())
    }

    fn edge(
        &mut self,
        tokens: &mut Tokens<'t>,
        opcode: Opcode,
        operands: &[Value],
        is_first: bool,
    ) -> Result<ParsedEdge> {
        let key = match opcode {
            Opcode::SWITCH if !is_first => {
                // A value that is defined further down has no type yet.
                let ty =
                    Some(self.func.ty(operands[0])).filter(|ty| ty.is_int()).unwrap_or(Type::I64);
                Some(lane(tokens, ty)? as u64)
            }
            Opcode::INDIRECT_JUMP => Some(self.names.symbol(tokens)?.index() as u64),
            _ => None,
        };
        if key.is_some() {
            tokens.expect(':')?;
        }
        Ok(ParsedEdge {
            key: key.unwrap_or(0),
            target: self.block_name(tokens)?,
            arguments: if tokens.eat('(') {
                tokens.list(')', |t| self.operand(t, None))?
            } else {
                Vec::new()
            },
            weight: if tokens.eat_word("weight") { tokens.number()? } else { 0 },
        })
    }

    fn at_operand(&self, tokens: &Tokens) -> bool {
        match tokens.peek() {
            Token::Word("note" | "align" | "volatile") => false,
            Token::Word(word) => {
                crate::ir::Ordering::from_word(word).is_none() && !at_block(tokens)
            }
            Token::Number(_) | Token::Punctuation('@' | '<' | '[') => true,
            _ => false,
        }
    }

    fn operand(&mut self, tokens: &mut Tokens<'t>, implied: Option<Type>) -> Result<Value> {
        let (at, func) = (tokens.clone(), &mut self.func);
        if let Some(number) = tokens.eat_numbered("v") {
            return Ok(*self.values.entry(number).or_insert_with(|| {
                self.undefined.insert(("v", number), at);
                func.values.push(ValueData::owned(Kind::PARAM, Type::VOID, Block::NONE, 0, number))
            }));
        } else if let Some(number) = tokens.eat_numbered("slot") {
            let slot = Slot::new(number as usize);
            func.slots
                .get(slot)
                .ok_or_else(|| at.error(format!("`slot{number}` is not declared")))?;
            return Ok(func.slot_address(slot));
        } else if tokens.peek() == Token::Punctuation('@') {
            return Ok(func.symbol_address(self.names.symbol(tokens)?));
        } else if tokens.eat_word("runtime") {
            return Ok(func.runtime_address(&tokens.string()?));
        } else if tokens.eat_word("data") {
            let align = tokens.alignment()?;
            return Ok(func.data_address(&tokens.bytes()?, align));
        }
        let ty = if tokens.at_type() { Some(tokens.ty()?) } else { implied };
        let ty = ty.ok_or_else(|| at.expected("a value, or a type and a constant"))?;
        if tokens.eat_word("undef") {
            Ok(func.undef(ty))
        } else if tokens.eat('[') {
            let lanes = tokens.list(']', |tokens| Ok(lane(tokens, ty)? as u64))?;
            let fits = ty.is_vector() && !ty.is_scalable() && ty.lane_bits() <= 64;
            if !fits || lanes.len() != ty.lanes() as usize {
                return Err(at.error(format!("these lanes do not make a `{ty}`")));
            }
            Ok(func.vector(ty, &lanes))
        } else {
            Ok(func.constant(ty, lane(tokens, ty)?))
        }
    }
}
