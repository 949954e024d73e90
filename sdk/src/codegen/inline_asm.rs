//! Extended inline assembly: turns constraints into operands that the register allocator understands.

use super::select::Selector;
use crate::ir::{self, Type, Value, View};
use crate::mir::generic::{Assembly, AssemblyOp};
use crate::mir::{
    Address, Anchor, Bank, Function, Immediate, Inst, Operand, Reg, RegSet, Role, SlotKind, Source,
};
use crate::plugin::Error;

/// What one constraint letter allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// Any register of the bank.
    Bank(Bank),
    /// This register alone.
    Fixed(Reg),
    /// One of the first so many registers of a bank.
    Below(Bank, usize),
    /// The register after that of the previous operand, which makes the two part of a tuple.
    Next(Bank),
    /// An address.
    Memory,
    /// A number or a symbol that is known by link time. Its range is left to the assembler.
    Immediate,
}

/// What a target adds to inline assembly.
pub trait AsmSelector<'a>: Selector<'a> {
    /// The target's own constraints. One that allows several things is listed for each.
    const CONSTRAINTS: &'static [(&'static str, Constraint)];

    /// The register that any instruction may overwrite, if there is one, and the mnemonic that
    /// copies one integer register to another.
    const SCRATCH: Option<(Reg, &'static str)> = None;

    /// The register that a clobber or a register variable names. `Some(None)` is one that the
    /// compiler never keeps a value in.
    fn named_register(&self, name: &str) -> Option<Option<Reg>>;

    /// Whether a register variable that names it can be an operand.
    fn can_hold_operand(&self, _name: &str) -> bool {
        true
    }

    /// All that is lost when `registers` are clobbered.
    fn clobbered_with(&self, registers: RegSet) -> RegSet {
        registers
    }

    /// The pointer `value` as a memory operand.
    fn asm_address(&mut self, value: Value) -> Address;

    /// Copies a value of `ty` to a register of `bank`, unless it is in one.
    fn move_to_bank(&mut self, reg: Reg, ty: Type, bank: Bank) -> Reg;

    /// Stores `value` in the slot at `address`, and gives that as a memory operand. However large the
    /// frame, the operand must not need the scratch register.
    fn store_temporary(&mut self, address: Address, value: Value) -> Address;
}

/// Everything that a constraint allows, over all its alternatives.
fn choices<'a, S: AsmSelector<'a>>(
    selector: &S,
    constraint: &str,
) -> Result<Vec<Constraint>, Error> {
    let mut choices = Vec::new();
    let mut rest = constraint;
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        match letter {
            '=' | '+' | '&' | '%' | '*' | ',' | '?' | '!' | ' ' | '0'..='9' => {}
            'r' | 'p' => choices.push(Constraint::Bank(Bank::INTEGER)),
            'm' | 'o' | 'V' | '<' | '>' => choices.push(Constraint::Memory),
            'i' | 'n' | 's' | 'E' | 'F' => choices.push(Constraint::Immediate),
            'g' => choices.extend([Constraint::Immediate, Constraint::Bank(Bank::INTEGER)]),
            'X' => choices
                .extend(Bank::ALL.map(Constraint::Bank).into_iter().chain([Constraint::Immediate])),
            '{' => {
                let name = rest[1..].split('}').next().unwrap_or_default();
                let reg = selector
                    .named_register(name)
                    .flatten()
                    .filter(|_| selector.can_hold_operand(name));
                choices.push(Constraint::Fixed(reg.ok_or_else(|| {
                    selector.error(format!("`{name}` cannot hold an `asm` operand"))
                })?));
                length = rest.len().min(name.len() + 2);
            }
            _ => {
                let unknown =
                    || selector.error(format!("the `asm` constraint `{letter}` is not supported"));
                let mut matching =
                    S::CONSTRAINTS.iter().filter(|(code, _)| rest.starts_with(code)).peekable();
                length = matching.peek().ok_or_else(unknown)?.0.len();
                choices.extend(matching.map(|&(_, choice)| choice));
            }
        }
        rest = &rest[length..];
    }
    Ok(choices)
}

/// `value` as an immediate, if it is known by link time.
fn immediate(func: &ir::Function, value: Value) -> Option<Immediate> {
    match (func.view_of(value), func.const_symbol(value)) {
        (View::PtrAdd(add), _) => {
            let (base, offset) = (immediate(func, add.base)?, immediate(func, add.offset)?);
            Some(Immediate { value: base.value.wrapping_add(offset.value), ..base })
        }
        (View::PtrToInt(cast) | View::IntToPtr(cast), _) => immediate(func, cast.operand),
        (_, Some(symbol)) => Some(Immediate { anchor: Anchor::Symbol(symbol), ..0.into() }),
        _ => {
            let ty = Some(func.ty(value)).filter(|ty| !ty.is_float())?;
            let bits = folded(func, value, &mut 32)?;
            Some(
                i64::try_from(if ty == Type::I1 {
                    bits as i128
                } else {
                    ir::sign_extend(bits, ty.lane_bits())
                })
                .ok()?
                .into(),
            )
        }
    }
}

/// Inlining leaves arithmetic on constants, and no pass that would fold it has to run.
fn folded(func: &ir::Function, value: Value, fuel: &mut u32) -> Option<u128> {
    let Some(inst) = func.def_inst(value) else { return func.const_bits(value) };
    *fuel = fuel.checked_sub(1)?;
    let (opcode, ty) = (func.opcode(inst), func.ty(value));
    match *func.operands(inst) {
        [from] if opcode.is_cast() => {
            ir::fold_cast(opcode, func.ty(from), ty, folded(func, from, fuel)?)
        }
        [lhs, rhs] if opcode.is_int_binary() => {
            ir::fold_binary(opcode, ty, folded(func, lhs, fuel)?, folded(func, rhs, fuel)?)
        }
        _ => None,
    }
}

/// Fixes the members of each tuple to a run of registers in the upper half of their bank. Returns
/// each operand's position in its tuple, if it is in one.
fn place_tuples(
    all_choices: &mut [Vec<Constraint>],
    taken: &mut RegSet,
) -> Option<Vec<Option<u8>>> {
    let mut positions = Vec::new();
    for run in all_choices.chunk_by_mut(|_, next| matches!(next[..], [Constraint::Next(_)])) {
        let [_, .., last] = run else {
            positions.push(None);
            continue;
        };
        let [Constraint::Next(bank)] = last[..] else { return None };
        let length = run.len();
        let registers =
            |first: usize| (first..first + length).map(move |number| Reg::physical(bank, number));
        let first = (Bank::SIZE / 2..=Bank::SIZE.checked_sub(length)?)
            .find(|&first| registers(first).all(|reg| !taken.contains(reg)))?;
        for ((position, choices), reg) in (0..).zip(run).zip(registers(first)) {
            *choices = vec![Constraint::Fixed(reg)];
            taken.insert(reg);
            positions.push(Some(position));
        }
    }
    Some(positions)
}

/// The register constraint to follow for a value that is naturally in `home`. A choice among a
/// few registers is made here, from those that are not `taken`.
fn register_choice(
    choices: &[Constraint],
    home: Bank,
    taken: &mut RegSet,
) -> Option<(Bank, Option<Reg>)> {
    let registers = choices.iter().filter_map(|choice| match *choice {
        Constraint::Bank(bank) => Some((bank, None)),
        Constraint::Fixed(reg) => Some((reg.bank(), Some(reg))),
        Constraint::Below(bank, limit) => (0..limit)
            .map(|number| Reg::physical(bank, number))
            .find(|&reg| !taken.contains(reg))
            .map(|reg| (bank, Some(reg))),
        _ => None,
    });
    let (bank, fixed) = registers.min_by_key(|&(bank, fixed)| (bank != home, fixed.is_some()))?;
    fixed.into_iter().for_each(|reg| taken.insert(reg));
    Some((bank, fixed))
}

/// A reload or a spill beside the statement may overwrite the scratch register. So a value that is
/// pinned there gets an ordinary register, and the statement itself copies between the two.
fn relay_pinned(scratch: Reg, copy: &str, operands: &mut Vec<Operand>, template: &mut String) {
    for position in 0..operands.len() {
        let (pinned, relay) = (operands[position], operands.len());
        if pinned.fixed() != Some(scratch) {
            continue;
        }
        let role = if pinned.is_def() { Role::DEF } else { Role::USE };
        operands[position] = Operand::register(scratch, role);
        operands.push(Operand::register(pinned.reg, role));
        (operands[position].value, operands[relay].value) = (pinned.value, pinned.value);
        *template = match role {
            Role::DEF => format!("{template}\n\t{copy} %{relay},%{position}"),
            _ => format!("{copy} %{position},%{relay}\n\t{template}"),
        };
    }
}

/// Selects an `asm` instruction. The size of each register operand goes in its `value`.
pub fn select_asm<'a, S: AsmSelector<'a>>(selector: &mut S, inst: ir::Inst) -> Result<(), Error> {
    let func = selector.ir;
    let View::Asm(statement) = func.view(inst) else { panic!("the instruction is not an `asm`") };
    let asm = func.inline_asm(statement.asm);
    let (mut inputs, mut results) = (statement.inputs.iter().copied(), func.results(inst));
    let mut clobbered = RegSet::EMPTY;
    for name in asm
        .clobbers
        .iter()
        .map(|name| name.as_str())
        .filter(|name| !matches!(*name, "memory" | "cc"))
    {
        let unknown =
            || selector.error(format!("the `asm` clobbers `{name}`, which is not a register"));
        selector
            .named_register(name)
            .ok_or_else(unknown)?
            .into_iter()
            .for_each(|reg| clobbered.insert(reg));
    }
    let mut taken = clobbered;
    let mut all_choices = asm
        .constraints
        .iter()
        .map(|constraint| choices(selector, constraint))
        .collect::<Result<Vec<_>, _>>()?;
    for choice in all_choices.iter().flatten() {
        if let Constraint::Fixed(reg) = *choice {
            taken.insert(reg);
        }
    }
    let tuples = place_tuples(&mut all_choices, &mut taken)
        .ok_or_else(|| selector.error("the `asm` has no room for its lists of registers"))?;
    let mut operands: Vec<Operand> = Vec::new();
    let mut outputs = Vec::new();
    for ((constraint, choices), tuple) in asm.constraints.iter().zip(all_choices).zip(tuples) {
        let impossible =
            selector.error(format!("the `asm` operand cannot meet its constraint `{constraint}`"));
        let is_output = constraint.starts_with('=');
        let value = if is_output { results.next() } else { inputs.next() }
            .ok_or_else(|| impossible.clone())?;
        let ty = func.ty(value);
        let home = selector.class_of(ty);
        let constant =
            choices.contains(&Constraint::Immediate).then(|| immediate(func, value)).flatten();
        let matched = constraint.trim_matches(|c: char| !c.is_ascii_digit()).parse::<usize>().ok();
        let mut operand = if constraint.starts_with('*') {
            Source::Memory(selector.asm_address(value)).into()
        } else if is_output {
            let (bank, fixed) =
                register_choice(&choices, home.bank, &mut taken).ok_or(impossible)?;
            let reg = selector.out.new_reg(crate::mir::RegClass { bank, ..home });
            outputs.push((value, reg));
            let output = Operand::register(
                reg,
                if constraint.contains('&') { Role::EARLY_DEF } else { Role::DEF },
            );
            fixed.map_or(output, |fixed| output.fixed_to(fixed))
        } else if let Some(position) = matched.filter(|_| !constraint.contains('{')) {
            let output =
                operands.get_mut(position).filter(|output| output.is_def()).ok_or(impossible)?;
            let reg = selector.reg(value);
            let bank = selector.out.bank(output.reg);
            let input = Operand::input(selector.move_to_bank(reg, ty, bank));
            // Sharing a register with an input already keeps an output apart from the other inputs.
            output.role = Role::DEF;
            output.fixed().map_or(input.tied(position + 1), |fixed| input.fixed_to(fixed))
        } else if let Some(immediate) = constant {
            Source::Immediate(immediate).into()
        } else if let Some(load) = selector.foldable_load(value)
            && choices.contains(&Constraint::Memory)
            && !func.has_side_effects(inst)
        {
            Source::Memory(selector.asm_address(load.address)).into()
        } else if let Some((bank, fixed)) = register_choice(&choices, home.bank, &mut taken) {
            let reg = selector.reg(value);
            let input = Operand::input(selector.move_to_bank(reg, ty, bank));
            fixed.map_or(input, |fixed| input.fixed_to(fixed))
        } else if choices.contains(&Constraint::Memory) {
            let address = Address::slot(selector.out.frame.add_slot(
                SlotKind::LOCAL,
                home.bytes.into(),
                home.bytes.into(),
            ));
            Source::Memory(selector.store_temporary(address, value)).into()
        } else {
            return Err(impossible);
        };
        if operand.is_reg() {
            operand = tuple.map_or(operand, |position| operand.in_tuple(position));
            operand.value = if ty.is_scalable() { home.bytes.into() } else { ty.bytes().into() };
        }
        operands.push(operand);
    }

    if operands.iter().filter_map(Operand::fixed).any(|reg| clobbered.contains(reg)) {
        return Err(
            selector.error("an `asm` operand is in a register that the `asm` also clobbers")
        );
    }
    let mut template = asm.template.to_string();
    if let Some((scratch, copy)) = S::SCRATCH {
        relay_pinned(scratch, copy, &mut operands, &mut template);
    }
    operands.push(Operand::clobbers(selector.clobbered_with(clobbered)));
    if operands.len() >= Function::MAX_OPERANDS {
        return Err(selector.error("the `asm` has too many operands"));
    }
    let template = selector.out.intern_name(&template).into();
    selector.emit_with(Assembly { op: AssemblyOp::Assembly, width: 0, template }, &operands);
    for (value, reg) in outputs {
        let (ty, home) = (func.ty(value), selector.class_of(func.ty(value)).bank);
        let reg = selector.move_to_bank(reg, ty, home);
        selector.define(value, reg);
    }
    Ok(())
}

/// The error for an escape in an `asm` template that the target does not know.
pub fn unknown_escape(inst: &Inst, letter: Option<char>) -> Error {
    Error::at(inst.location, format!("`%{}` means nothing in an `asm`", letter.unwrap_or(' ')))
}
