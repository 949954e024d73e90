//! Reads the text of a machine function.

use rustc_hash::FxHashMap;

use super::{
    Address, Anchor, Bank, Block, Constant, Function, Immediate, Inst, InstructionSet, JumpTable,
    Modifier, Opcode, Operand, Reg, RegClass, RegSet, Role, Slot, SlotData, SlotKind, Source,
    Successor,
};
use crate::ir::text::{Names, ParseError, Token, Tokens};
use crate::table::Handle;

type Result<T> = std::result::Result<T, ParseError>;

/// Blocks and virtual registers keep their numbers, which index tables, so the numbers are limited.
const MOST_NUMBERED: u32 = 1 << 24;

/// Reads from just after a machine function's opening line to its closing brace.
pub(crate) fn parse_body(
    tokens: &mut Tokens,
    names: &Names,
    set: &'static InstructionSet,
) -> Result<Function> {
    let opcodes = set.all_opcodes().map(|(opcode, info)| (info.name.as_str(), opcode)).collect();
    let mut parser = Parser { names, opcodes, func: Function::new(set) };
    while parser.table_line(tokens)? {
        tokens.end_line()?;
    }
    loop {
        parser.block(tokens)?;
        if tokens.eat('}') {
            return Ok(parser.func);
        }
    }
}

struct Parser<'a> {
    names: &'a Names,
    opcodes: FxHashMap<&'static str, Opcode>,
    func: Function,
}

/// Takes `PREFIX3 =`, if that comes next. Entries are numbered in order.
fn eat_entry(tokens: &mut Tokens, prefix: &str, count: usize) -> Result<bool> {
    let at = tokens.clone();
    match tokens.eat_numbered(prefix) {
        Some(number) if number as usize == count => tokens.expect('=').map(|()| true),
        Some(_) => Err(at.expected(&format!("`{prefix}{count}`"))),
        None => Ok(false),
    }
}

fn numbered(tokens: &mut Tokens, prefix: &str) -> Option<usize> {
    let number = tokens.clone().eat_numbered(prefix).filter(|&number| number < MOST_NUMBERED)?;
    tokens.advance();
    Some(number as usize)
}

fn fraction(tokens: &mut Tokens) -> Option<f32> {
    let Token::Number(text) = tokens.peek() else { return None };
    text.parse().ok().inspect(|_| _ = tokens.advance())
}

fn alignment(tokens: &mut Tokens) -> Result<u32> {
    tokens.expect_word("align")?;
    tokens.alignment()
}

impl Parser<'_> {
    fn table_line(&mut self, tokens: &mut Tokens) -> Result<bool> {
        let func = &mut self.func;
        if tokens.eat_word("frame") {
            tokens.expect_word("outgoing")?;
            func.frame.outgoing_bytes = tokens.number()?;
            func.frame.outgoing_align = alignment(tokens)?;
            func.frame.wants_frame_pointer = tokens.eat_word("frame_pointer");
            func.frame.is_dynamic = tokens.eat_word("dynamic");
            func.frame.calls_returns_twice = tokens.eat_word("returns_twice");
            if tokens.eat_word("reserved") {
                tokens.expect('(')?;
                let reserved = tokens.list(')', |tokens| self.physical(tokens))?;
                self.func.frame.reserved = RegSet::of(&reserved);
            }
        } else if eat_entry(tokens, "slot", func.frame.slots.len())? {
            let kind = tokens
                .eat_as(SlotKind::from_word)
                .ok_or_else(|| tokens.expected("a kind of slot"))?;
            tokens.expect_word("size")?;
            let (size, align) = (tokens.number()?, alignment(tokens)?);
            func.frame.slots.push(SlotData { kind, size, align });
        } else if eat_entry(tokens, "name", func.names.len())? {
            func.names.push(tokens.string()?.into());
        } else if eat_entry(tokens, "constant", func.constants.len())? {
            func.constants
                .push(Constant { align: alignment(tokens)?, bytes: tokens.bytes()?.into() });
        } else if eat_entry(tokens, "table", func.tables.len())? {
            tokens.expect('[')?;
            func.tables.push(JumpTable { entries: tokens.list(']', Tokens::number)?.into() });
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn block_name(&mut self, tokens: &mut Tokens) -> Result<Block> {
        let number =
            numbered(tokens, "block").ok_or_else(|| tokens.expected("a block such as `block0`"))?;
        while self.func.block_limit() <= number {
            self.func.new_block(1.0);
        }
        Ok(Block::new(number))
    }

    fn block(&mut self, tokens: &mut Tokens) -> Result<()> {
        let block = self.block_name(tokens)?;
        self.func.order.push(block);
        if tokens.eat('(') {
            self.func[block].params = tokens.list(')', |tokens| self.definition(tokens))?.into();
        }
        if tokens.eat_word("frequency") {
            self.func[block].frequency =
                fraction(tokens).ok_or_else(|| tokens.expected("a number"))?;
        }
        if tokens.eat_word("align") {
            self.func[block].log2_alignment = tokens.alignment()?.ilog2() as u8;
        }
        while !tokens.eat(':') {
            self.func[block].labels.push(self.names.symbol(tokens)?);
        }
        tokens.end_line()?;
        while tokens.peek() != Token::Punctuation('}')
            && tokens.clone().eat_numbered("block").is_none()
        {
            let inst = self.inst(tokens)?;
            self.func[block].insts.push(inst);
            let mut has_more = tokens.eat('-') && tokens.expect('>').map(|()| true)?;
            while has_more {
                let edge = self.successor(tokens)?;
                self.func[block].successors.push(edge);
                has_more = tokens.eat(',');
            }
            tokens.end_line()?;
        }
        Ok(())
    }

    fn successor(&mut self, tokens: &mut Tokens) -> Result<Successor> {
        let block = self.block_name(tokens)?;
        let args =
            if tokens.eat('(') { tokens.list(')', |tokens| self.reg(tokens))? } else { Vec::new() };
        Ok(Successor { block, args: args.into(), probability: fraction(tokens).unwrap_or(1.0) })
    }

    fn inst(&mut self, tokens: &mut Tokens) -> Result<Inst> {
        let meaning = |word: &str| {
            let (name, width) = word.split_once('.').unwrap_or((word, "0"));
            Some((*self.opcodes.get(name)?, width.parse().ok()?))
        };
        let (opcode, width) =
            tokens.eat_as(meaning).ok_or_else(|| tokens.expected("an opcode of this target"))?;
        let mut operands = Vec::new();
        let mut has_more =
            !tokens.at_line_end() && !matches!(tokens.peek(), Token::Punctuation('{' | '!' | '-'));
        while has_more {
            if operands.len() == Function::MAX_OPERANDS {
                return Err(tokens.error("an instruction has at most 255 operands"));
            }
            operands.push(self.operand(tokens)?);
            has_more = tokens.eat(',');
        }
        let mut inst = self.func.build_raw(opcode, width, &operands, Default::default());
        if tokens.eat('{') {
            tokens.expect_word("access")?;
            self.func.set_access(&mut inst, tokens.access()?);
            tokens.expect('}')?;
        }
        Ok(inst.at(tokens.location()?))
    }

    fn operand(&mut self, tokens: &mut Tokens) -> Result<Operand> {
        if tokens.eat_word("_") {
            return Ok(Operand::ABSENT);
        }
        if tokens.eat_word("clobbers") {
            tokens.expect('(')?;
            return Ok(Operand::clobbers(RegSet::of(
                &tokens.list(')', |tokens| self.physical(tokens))?,
            )));
        }
        if tokens.eat('[') {
            let address = self.sum(tokens)?;
            return tokens.expect(']').map(|()| Source::Memory(address).into());
        }
        let mut operand = if tokens.eat_word("def") {
            Operand::output(self.definition(tokens)?)
        } else if tokens.eat_word("early") {
            Operand::register(self.definition(tokens)?, Role::EARLY_DEF)
        } else if let Some(position) = numbered(tokens, "tied") {
            Operand::input(self.reg(tokens)?).tied(position)
        } else if at_reg(tokens) {
            Operand::input(self.reg(tokens)?)
        } else {
            let Address { anchor, offset, modifier, .. } = self.sum(tokens)?;
            return Ok(Source::Immediate(Immediate { anchor, value: offset, modifier }).into());
        };
        if let Some(position) = numbered(tokens, "tuple") {
            operand = operand.in_tuple(position.min(Bank::SIZE) as u8);
        }
        if tokens.eat_word("size") {
            operand.value = tokens.number()?;
        }
        if operand.reg.is_physical() && tokens.eat_word("fixed") {
            return Ok(operand.fixed_to(operand.reg));
        }
        Ok(if tokens.eat_word("in") { operand.fixed_to(self.physical(tokens)?) } else { operand })
    }

    fn sum(&mut self, tokens: &mut Tokens) -> Result<Address> {
        let mut address = Address::ZERO;
        loop {
            if at_reg(tokens) {
                let reg = self.reg(tokens)?;
                if tokens.eat('*') {
                    (address.index, address.scale) = (reg, tokens.number()?);
                } else {
                    address.base = reg;
                }
            } else if let Some(anchor) = self.anchor(tokens)? {
                address.anchor = anchor;
            } else {
                address.offset = tokens.number()?;
            }
            if !tokens.eat('+') {
                break;
            }
        }
        if tokens.eat_word("as") {
            let known = tokens.eat_as(|word| {
                self.func.set.modifiers.iter().position(|name| name.as_str() == word)
            });
            address.modifier =
                Modifier(known.ok_or_else(|| tokens.expected("a modifier of this target"))? as u8);
        }
        Ok(address)
    }

    fn anchor(&mut self, tokens: &mut Tokens) -> Result<Option<Anchor>> {
        if tokens.peek() == Token::Punctuation('@') {
            return Ok(Some(Anchor::Symbol(self.names.symbol(tokens)?)));
        }
        let mut index = |prefix| numbered(tokens, prefix).map(|number| number as u32);
        Ok(None
            .or_else(|| index("slot").map(|number| Anchor::Slot(Slot::new(number as usize))))
            .or_else(|| index("name").map(Anchor::Name))
            .or_else(|| index("constant").map(Anchor::Constant))
            .or_else(|| index("table").map(Anchor::Table)))
    }

    fn physical(&self, tokens: &mut Tokens) -> Result<Reg> {
        tokens.expect('%')?;
        tokens
            .eat_as(|name| self.func.set.register_named(name))
            .ok_or_else(|| tokens.expected("a register's name"))
    }

    fn reg(&mut self, tokens: &mut Tokens) -> Result<Reg> {
        let Some(number) = numbered(tokens, "v") else { return self.physical(tokens) };
        while self.func.virtual_reg_count() <= number {
            self.func.new_reg(RegClass::new(Bank::INTEGER, 0));
        }
        Ok(Reg::from_virtual_index(number))
    }

    fn definition(&mut self, tokens: &mut Tokens) -> Result<Reg> {
        let reg = self.reg(tokens)?;
        if reg.is_virtual() {
            tokens.expect(':')?;
            let meaning = |word: &str| {
                Bank::ALL.into_iter().find_map(|bank| {
                    Some(RegClass::new(bank, word.strip_prefix(bank.name())?.parse().ok()?))
                })
            };
            let class = tokens
                .eat_as(meaning)
                .ok_or_else(|| tokens.expected("a class such as `integer8`"))?;
            self.func.set_class(reg, class);
        }
        Ok(reg)
    }
}

fn at_reg(tokens: &Tokens) -> bool {
    tokens.peek() == Token::Punctuation('%') || tokens.clone().eat_numbered("v").is_some()
}
