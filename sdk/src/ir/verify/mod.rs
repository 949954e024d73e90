//! Defines valid IR.
//!
//! In a function:
//! - The entry block's parameters match the signature, and no edge leads to it.
//! - Every block ends in its only terminator, which has the edges that its opcode calls for.
//! - Each edge passes one argument of the right type for each parameter of its target.
//! - In reachable code, each use is dominated by its definition. No use is of something removed.
//! - Operands and results have the types that `types.rs` lists.
//! - A switch's cases differ. There is at most one `indirect_jump`, keyed by this function's labels.
//!
//! In a module, names are unique, each body belongs to a defined function, and each initializer is
//! in order and lies within its object.

mod types;

use super::text::{SymbolName, print_inst};
use super::{
    Attributes, Block, Declarations, Function, Inst, Module, Opcode, Symbol, SymbolData,
    SymbolKind, Value, ValueDef,
};
use crate::analysis::Dominators;
use crate::table::{Set, Table};
use rustc_hash::FxHashSet;

/// Why IR is not valid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct VerifyError {
    /// The symbol, and the block and instruction if there is one.
    pub place: String,
    /// The first rule found broken.
    pub problem: String,
}

fn require(condition: bool, problem: &'static str) -> Result<(), &'static str> {
    if condition { Ok(()) } else { Err(problem) }
}

/// Checks the declarations, and that the bodies match them; see [`verify_function`] for the rest.
pub fn verify_module(module: &Module) -> Result<(), VerifyError> {
    let declarations = &module.declarations;
    let at = |symbol: Symbol| {
        move |problem: &str| VerifyError {
            place: SymbolName(declarations, symbol).to_string(),
            problem: problem.into(),
        }
    };
    let mut names = FxHashSet::default();
    for (symbol, data) in declarations.symbols.iter() {
        require(names.insert(data.name.as_str()), "two symbols have this name")
            .map_err(at(symbol))?;
        check_symbol(declarations, data).map_err(at(symbol))?;
    }
    let mut bodies = Set::default();
    for func in &module.functions {
        let data = declarations.symbols.get(func.symbol);
        let defined =
            data.is_some_and(|d| d.kind == SymbolKind::Function && d.has(Attributes::DEFINED));
        require(defined, "only a defined function can have a body").map_err(at(func.symbol))?;
        require(bodies.insert(func.symbol), "it has two bodies").map_err(at(func.symbol))?;
    }
    Ok(())
}

fn check_symbol(declarations: &Declarations, data: &SymbolData) -> Result<(), &'static str> {
    let exists = |symbol| declarations.symbols.get(symbol).is_some();
    let needs_target = !matches!(data.kind, SymbolKind::Function | SymbolKind::Data);
    require(!needs_target || exists(data.target), "it needs a symbol to refer to")?;
    let in_order = |ranges: &mut dyn Iterator<Item = (u64, u64)>| {
        let mut end = 0;
        for (offset, size) in ranges {
            require(offset >= end, "its initializer overlaps itself or is out of order")?;
            end = offset + size;
        }
        require(end <= data.size, "its initializer is larger than its size")
    };
    let (chunks, relocations) = (&data.initializer.chunks, &data.initializer.relocations);
    in_order(&mut chunks.iter().map(|chunk| (chunk.offset, chunk.bytes.len() as u64)))?;
    in_order(&mut relocations.iter().map(|r| (r.offset, r.ty.bytes().into())))?;
    require(relocations.iter().all(|r| exists(r.symbol)), "its initializer names no symbol")
}

/// Checks a body, in IR or machine IR, and stops at the first problem.
pub fn verify_function(declarations: &Declarations, func: &Function) -> Result<(), VerifyError> {
    if let Some(machine) = func.machine() {
        return crate::mir::verify(declarations, func.symbol, machine);
    }
    let error = |block: Block, inst: Option<Inst>, problem: &str| {
        let mut place =
            format!("{}, block{}", SymbolName(declarations, func.symbol), func.block_name(block));
        if let Some(inst) = inst {
            place = format!("{place}, `{}`", print_inst(declarations, func, inst));
        }
        VerifyError { place, problem: problem.into() }
    };
    let mut position = func.inst_table(0);
    for block in func.blocks() {
        check_block(func, block).map_err(|problem| error(block, None, problem))?;
        func.insts(block).enumerate().for_each(|(index, inst)| position[inst] = index as u32);
    }
    let mut checker = Checker {
        declarations,
        func,
        dominators: Dominators::compute(func),
        position,
        indirect_jumps: 0,
    };
    for inst in func.all_insts() {
        checker.inst(inst).map_err(|problem| error(func.block_of(inst), Some(inst), problem))?;
    }
    Ok(())
}

fn check_block(func: &Function, block: Block) -> Result<(), &'static str> {
    require(func.is_terminated(block), "it does not end in a terminator")?;
    require(func.body(block).count() + 1 == func.insts(block).count(), "it has two terminators")?;
    require(
        func.successors(block).all(|next| !func.is_block_removed(next)),
        "it leads to a removed block",
    )?;
    if block == func.entry() {
        require(func.incoming_count(block) == 0, "an edge leads to the entry block")?;
        let declared = func.signature.params.iter().map(|param| param.ty);
        let matches = declared.eq(func.params(block).iter().map(|&param| func.ty(param)));
        require(matches, "the entry block's parameters differ from the signature")?;
    }
    Ok(())
}

struct Checker<'a> {
    declarations: &'a Declarations,
    func: &'a Function,
    dominators: Dominators,
    position: Table<Inst, u32>,
    indirect_jumps: usize,
}

impl Checker<'_> {
    fn inst(&mut self, inst: Inst) -> Result<(), &'static str> {
        let func = self.func;
        let (fixed, open) = func.opcode(inst).arity();
        let count = func.operands(inst).len();
        require(count == fixed || open && count > fixed, "wrong number of operands")?;
        func.inputs(inst).try_for_each(|value| self.input(inst, value))?;
        self.edges(inst)?;
        types::check(func, inst)
    }

    fn input(&self, user: Inst, value: Value) -> Result<(), &'static str> {
        let (func, block) = (self.func, self.func.block_of(user));
        let dominates = match func.def(value) {
            ValueDef::Result(inst, _) => {
                require(!func.is_removed(inst), "it uses a removed instruction's result")?;
                if func.block_of(inst) == block {
                    self.position[inst] < self.position[user]
                } else {
                    self.dominators.dominates(func.block_of(inst), block)
                }
            }
            ValueDef::Param(owner, position) => {
                let exists = !func.is_block_removed(owner)
                    && func.params(owner).get(position) == Some(&value);
                require(exists, "it uses a removed parameter")?;
                self.dominators.dominates(owner, block)
            }
            ValueDef::Symbol(symbol) => {
                return require(
                    self.declarations.symbols.get(symbol).is_some(),
                    "it uses an unknown symbol",
                );
            }
            _ => true,
        };
        require(
            dominates || !self.dominators.is_reachable(block),
            "a definition does not dominate this use",
        )
    }

    fn edges(&mut self, inst: Inst) -> Result<(), &'static str> {
        let (func, count) = (self.func, self.func.edges(inst).len());
        match func.opcode(inst) {
            Opcode::JUMP => require(count == 1, "a jump has one edge")?,
            Opcode::BRANCH | Opcode::GUARD => require(count == 2, "it needs two edges")?,
            Opcode::SWITCH => {
                require(count >= 1, "a switch needs a default edge")?;
                let mut seen = FxHashSet::default();
                require(
                    func.cases(inst).all(|(case, _)| seen.insert(case)),
                    "two cases are equal",
                )?;
            }
            Opcode::INDIRECT_JUMP => {
                self.indirect_jumps += 1;
                require(self.indirect_jumps == 1, "a function has at most one `indirect_jump`")?;
                let is_own = |data: &SymbolData| {
                    data.kind == SymbolKind::Label && data.target == func.symbol
                };
                let mut labels = func
                    .edges(inst)
                    .map(|edge| self.declarations.symbols.get(func.edge_label(edge)));
                require(
                    labels.all(|data| data.is_some_and(is_own)),
                    "its keys must be this function's labels",
                )?;
            }
            _ => require(count == 0, "it has no edges")?,
        }
        let types = |values| <[Value]>::iter(values).map(|&value| func.ty(value));
        let fits = |edge| types(func.arguments(edge)).eq(types(func.params(func.target(edge))));
        require(
            func.edges(inst).all(fits),
            "an edge's arguments differ from its target's parameters",
        )
    }
}
