//! Which functions refer to which symbols, and an order that visits callees first.

use passel_sdk::ir::{Attributes, Function, Inst, Module, Opcode, Symbol, Use, Value};
use passel_sdk::table::Table;

/// The symbols that `func` uses, each with its address, in order.
pub fn referenced(func: &Function) -> Vec<(Symbol, Value)> {
    let used = func.constants().filter(|&value| func.use_count(value) > 0);
    let mut symbols: Vec<_> =
        used.filter_map(|value| Some((func.const_symbol(value)?, value))).collect();
    symbols.sort_unstable();
    symbols
}

/// The calls in `func` of the symbols that are `wanted`.
pub fn direct_calls(func: &Function, wanted: impl Fn(Symbol) -> bool) -> Vec<(Inst, Symbol)> {
    let mut calls = Vec::new();
    for (symbol, address) in referenced(func).into_iter().filter(|&(symbol, _)| wanted(symbol)) {
        let is_callee = |&place: &Use| {
            let user = func.user(place);
            func.opcode(user) == Opcode::CALL && func.operand_uses(user).next() == Some(place)
        };
        calls.extend(func.uses(address).filter(is_callee).map(|place| (func.user(place), symbol)));
    }
    calls
}

/// For each symbol, the place of its body in the module.
pub fn bodies(module: &Module) -> Table<Symbol, Option<usize>> {
    let mut bodies = Table::filled(module.declarations.symbols.len(), None);
    module.functions.iter().enumerate().for_each(|(index, func)| bodies[func.symbol] = Some(index));
    bodies
}

/// For each symbol, whether something other than this module's code can refer to it.
pub fn exposed(module: &Module) -> Table<Symbol, bool> {
    let declarations = &module.declarations;
    let mut exposed: Table<Symbol, bool> = declarations
        .symbols
        .values()
        .iter()
        .map(|data| {
            !data.is_local() || data.attributes.intersects(Attributes::USED | Attributes::OPAQUE)
        })
        .collect();
    for data in declarations.symbols.values() {
        let relocated = data.initializer.relocations.iter().map(|relocation| relocation.symbol);
        relocated.chain(data.target.get()).for_each(|symbol| exposed[symbol] = true);
    }
    declarations
        .constructors
        .iter()
        .chain(&declarations.destructors)
        .for_each(|hook| exposed[hook.function] = true);
    exposed
}

/// The functions in groups, each after the groups of the `bodies` that it refers to, except round a
/// cycle. Those that are not among them come last.
pub fn levels(module: &Module, bodies: &Table<Symbol, Option<usize>>) -> Vec<Vec<usize>> {
    let callees = |index: usize| -> Vec<usize> {
        referenced(&module.functions[index])
            .into_iter()
            .filter_map(|(symbol, _)| bodies[symbol])
            .collect()
    };
    let mut levels: Vec<Vec<usize>> = Vec::new();
    // One more than its level once a function is finished; 0 while it is being visited.
    let mut height: Vec<Option<usize>> = vec![None; module.functions.len()];
    let (awaited, last): (Vec<usize>, Vec<usize>) = (0..module.functions.len())
        .partition(|&index| bodies[module.functions[index].symbol].is_some());
    for root in awaited {
        let mut stack = Vec::new();
        if height[root].is_none() {
            height[root] = Some(0);
            stack.push((root, callees(root), 0));
        }
        while let Some((index, pending, level)) = stack.last_mut() {
            match pending.last().map(|&callee| (callee, height[callee])) {
                Some((callee, None)) => {
                    height[callee] = Some(0);
                    stack.push((callee, callees(callee), 0));
                }
                Some((_, Some(above))) => {
                    *level = above.max(*level);
                    pending.pop();
                }
                None => {
                    levels.resize(levels.len().max(*level + 1), Vec::new());
                    levels[*level].push(*index);
                    height[*index] = Some(*level + 1);
                    stack.pop();
                }
            }
        }
    }
    levels.iter_mut().for_each(|level| level.sort_unstable());
    levels.push(last);
    levels
}
