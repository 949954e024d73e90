//! Uses, within a local function, a constant that every call passes to it.
//!
//!     before                             after
//!     @f(n):   return mul n, n           @f(n):   return mul 4, 4
//!     @main:   call @f(4)                @main:   call @f(undef)
//!
//! Legal when the function is only ever called directly, by this module, with its own signature.
//! An argument that the function no longer reads becomes `undef`, which costs the caller nothing.

use crate::call_graph::{bodies, exposed, referenced};
use passel_sdk::ir::{Function, Inst, Module, Symbol, Value, ValueDef, View};
use passel_sdk::plugin::{ModuleContext, Pass};
use passel_sdk::table::Table;

pub const PASS: Pass =
    Pass::module("constant-arguments", "Propagates the constants that all callers pass", run);

fn run(_: &mut ModuleContext, module: &mut Module) {
    for (callee, calls) in all_calls(module) {
        for position in 0..module.functions[callee].signature.params.len() {
            let func = &module.functions[callee];
            let param = func.params(func.entry())[position];
            let argument = |&(caller, call): &(usize, Inst)| {
                (caller, module.functions[caller].operands(call)[position + 1])
            };
            let passed = calls.iter().map(argument).filter(|&passed| passed != (callee, param));
            let mut passed = passed.map(|(caller, value)| module.functions[caller].def(value));
            let common = passed.next().filter(|&first| passed.all(|other| other == first));
            let func = &mut module.functions[callee];
            if func.signature.params[position].aggregate.is_some() {
                continue;
            } else if let Some(constant) = common.and_then(|def| recreate(func, def, param)) {
                func.replace_uses(param, constant);
            }
            if func.use_count(param) > 0 {
                continue;
            }
            let ty = func.ty(param);
            for &(caller, call) in &calls {
                let caller = &mut module.functions[caller];
                let (place, undef) =
                    (caller.operand_uses(call).nth(position + 1), caller.undef(ty));
                caller.set_use(place.expect("the signatures match"), undef);
            }
        }
    }
}

fn recreate(func: &mut Function, def: ValueDef, like: Value) -> Option<Value> {
    match def {
        ValueDef::Bits(bits) => Some(func.constant(func.ty(like), bits)),
        ValueDef::Symbol(symbol) => Some(func.symbol_address(symbol)),
        _ => None,
    }
}

/// Each function whose every call is known, with those calls.
fn all_calls(module: &Module) -> Vec<(usize, Vec<(usize, Inst)>)> {
    let (bodies, exposed) = (bodies(module), exposed(module));
    let mut calls: Table<Symbol, Option<Vec<(usize, Inst)>>> =
        exposed.values().iter().map(|&exposed| (!exposed).then(Vec::new)).collect();
    for (index, func) in module.functions.iter().enumerate() {
        for (symbol, address) in referenced(func) {
            let Some(callee) = bodies[symbol].map(|index| &module.functions[index]) else {
                continue;
            };
            for user in func.users(address) {
                let is_plain_call = matches!(func.view(user), View::Call(call)
                    if !call.arguments.contains(&address) && crate::inline::signatures_agree(func.call_signature(call.signature), &callee.signature));
                match &mut calls[symbol] {
                    Some(list) if is_plain_call => list.push((index, user)),
                    unknown => *unknown = None,
                }
            }
        }
    }
    module
        .functions
        .iter()
        .enumerate()
        .filter_map(|(index, func)| Some((index, calls[func.symbol].take()?)))
        .collect()
}
