//! Defines valid machine IR.
//!
//! - Each listed block ends in its only terminator, and leads only to listed blocks other than the
//!   entry. Only a jump passes arguments: one of the right bank for each parameter.
//! - Each operand has a form, bank, role and range that the opcode table allows, and names something
//!   that exists. A tied operand names a definition, and after allocation shares its register.
//! - An instruction that reads the flags follows one in its block that sets them.
//! - Each virtual register has one definition, which dominates its uses.

use super::cfg::{Cfg, Dominators};
use super::generic::MarkerOp;
use super::{
    Anchor, Block, Effects, Function, Inst, Operand, OperandKind, OperandSpec, Reg, Role,
    print_inst,
};
use crate::ir::text::SymbolName;
use crate::ir::{Declarations, Symbol, VerifyError};
use crate::table::{Handle, Set};

type Check = Result<(), &'static str>;

fn require(condition: bool, problem: &'static str) -> Check {
    if condition { Ok(()) } else { Err(problem) }
}

/// Checks the machine IR of the function `symbol`.
pub fn verify(
    declarations: &Declarations,
    symbol: Symbol,
    func: &Function,
) -> Result<(), VerifyError> {
    let fail = |block: Block, inst: Option<&Inst>, problem: &str| {
        let mut place = format!("{}, block{}", SymbolName(declarations, symbol), block.index());
        place.extend(inst.map(|inst| format!(", `{}`", print_inst(declarations, func, inst))));
        VerifyError { place, problem: problem.into() }
    };
    let mut listed = Set::default();
    for &block in &func.order {
        require(listed.insert(block), "it is listed twice")
            .map_err(|problem| fail(block, None, problem))?;
    }
    let mut definitions = vec![None; func.virtual_reg_count()];
    for &block in &func.order {
        check_block(func, block, &listed).map_err(|problem| fail(block, None, problem))?;
        let mut define = |reg: Reg, position: usize| {
            let is_first = !reg.is_virtual()
                || definitions[reg.virtual_index()].replace((block, position)).is_none();
            require(is_first, "it defines a virtual register again")
        };
        func[block]
            .params
            .iter()
            .try_for_each(|&param| define(param, 0))
            .map_err(|problem| fail(block, None, problem))?;
        let mut has_flags = false;
        for (position, inst) in (1..).zip(&func[block].insts) {
            let effects = func.effects(inst);
            check_operands(declarations, func, block, inst)
                .and_then(|()| {
                    require(
                        has_flags || !effects.has(Effects::READS_FLAGS),
                        "nothing set the flags",
                    )
                })
                .and_then(|()| func.defs(inst).try_for_each(|reg| define(reg, position)))
                .map_err(|problem| fail(block, Some(inst), problem))?;
            has_flags |= effects.has(Effects::SETS_FLAGS);
        }
    }

    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    for &block in &cfg.reverse_postorder {
        let is_available = |reg: Reg, position: usize| match reg
            .is_virtual()
            .then(|| definitions[reg.virtual_index()])
        {
            Some(Some((home, at))) => {
                if home == block {
                    at < position
                } else {
                    dominators.dominates(home, block)
                }
            }
            Some(None) => false,
            None => true,
        };
        let args = || func[block].successors.iter().flat_map(|edge| edge.args.iter().copied());
        for (position, inst) in (1..).zip(&func[block].insts) {
            let mut uses =
                func.uses(inst).chain(args().filter(|_| position == func[block].insts.len()));
            if !uses.all(|reg| is_available(reg, position)) {
                return Err(fail(
                    block,
                    Some(inst),
                    "it uses a virtual register that may not be defined",
                ));
            }
        }
    }
    Ok(())
}

fn check_block(func: &Function, block: Block, listed: &Set<Block>) -> Check {
    let data = &func[block];
    let first_terminator =
        data.insts.iter().position(|inst| func.effects(inst).has(Effects::TERMINATOR));
    require(
        first_terminator.is_some_and(|at| at + 1 == data.insts.len()),
        "it must end in its only terminator",
    )?;
    let (terminator, count) = (data.terminator(), data.successors.len());
    let (effects, is_jump) =
        (func.effects(terminator), terminator.opcode == MarkerOp::Jump.opcode());
    let expected = match () {
        () if is_jump => 1,
        () if effects.has(Effects::INDIRECT) => count,
        () if effects.has(Effects::CONDITIONAL) => 2,
        () => 0,
    };
    require(count == expected, "its terminator needs another number of successors")?;
    for edge in &data.successors {
        require(
            listed.contains(edge.block) && edge.block != func.entry(),
            "it leads to the entry or to no block",
        )?;
        require(is_jump || edge.args.is_empty(), "only a jump can pass arguments")?;
        let bank = |&reg: &Reg| func.bank(reg);
        let matches = edge.args.iter().map(bank).eq(func[edge.block].params.iter().map(bank));
        require(matches, "its arguments do not match the parameters")?;
    }
    Ok(())
}

fn check_operands(
    declarations: &Declarations,
    func: &Function,
    block: Block,
    inst: &Inst,
) -> Check {
    let (info, operands) = (func.info(inst), func.operands(inst));
    let has_extra = operands.len() > info.operands.len() && info.effects.has(Effects::VARIADIC);
    require(
        operands.len() == info.operands.len() || has_extra,
        "it has the wrong number of operands",
    )?;
    info.operands
        .iter()
        .zip(operands)
        .try_for_each(|(spec, operand)| check_spec(func, spec, operand))?;
    for operand in operands {
        if let Some(position) = operand.tied_to() {
            let result = operands
                .get(position)
                .filter(|result| result.is_def())
                .ok_or("it ties to no definition")?;
            require(
                operand.reg.is_virtual() || operand.reg == result.reg,
                "tied registers differ",
            )?;
        }
        if let Some(fixed) = operand.fixed() {
            require(func.bank(operand.reg) == fixed.bank(), "a register is fixed to another bank")?;
            require(
                operand.reg.is_virtual() || operand.reg == fixed,
                "a register is not the fixed one",
            )?;
        }
        let exists = match operand.anchor() {
            Anchor::None => true,
            Anchor::Symbol(symbol) => declarations.symbols.get(symbol).is_some(),
            Anchor::Name(index) => (index as usize) < func.names.len(),
            Anchor::Slot(slot) => slot.index() < func.frame.slots.len(),
            Anchor::Constant(index) => (index as usize) < func.constants.len(),
            Anchor::Table(index) => func.tables.get(index as usize).is_some_and(|table| {
                let successors = func[block].successors.len();
                !info.effects.has(Effects::TERMINATOR)
                    || table.entries.iter().all(|&entry| (entry as usize) < successors)
            }),
        };
        require(exists, "an operand names something that does not exist")?;
    }
    Ok(())
}

fn check_spec(func: &Function, spec: &OperandSpec, operand: &Operand) -> Check {
    require(spec.allows(operand.kind), "an operand has a form that the opcode does not take")?;
    if operand.kind == OperandKind::IMMEDIATE {
        return require(
            (spec.range[0]..=spec.range[1]).contains(&operand.value),
            "an immediate is out of range",
        );
    }
    if !operand.is_reg() {
        return Ok(());
    }
    require(spec.allows_bank(func.bank(operand.reg)), "a register is in the wrong bank")?;
    require(
        spec.fixed.is_none() || operand.fixed().unwrap_or(operand.reg) == spec.fixed,
        "a register must be fixed",
    )?;
    let is_stricter =
        matches!((spec.role, operand.role), (Role::USE, Role::TIED) | (Role::DEF, Role::EARLY_DEF));
    require(operand.role == spec.role || is_stricter, "a register has the wrong role")
}
