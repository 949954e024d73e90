//! Marks the calls that may become jumps, and turns tail recursion into a loop.
//!
//!     before                           after
//!     entry(n):                        entry(m): jump top(m)
//!       ...                            top(n): ...
//!       r = call @self(k)                jump top(k)
//!       return r
//!
//! Legal when the caller returns the call's results at once, and nothing in its frame can be in use.

use passel_sdk::analysis::escapes;
use passel_sdk::ir::{
    Attributes, Block, Flags, Function, Inst, Opcode, ParamFlags, Value, ValueDef, View,
};
use passel_sdk::plugin::{Context, Pass, Property};

pub const PASS: Pass =
    Pass::function("tail-calls", "Lets calls in tail position become jumps", run)
        .breaks(&[Property::LCSSA]);

fn run(cx: &mut Context, func: &mut Function) {
    let calls: Vec<Inst> = func.blocks().filter_map(|block| tail_call(func, block)).collect();
    if calls.is_empty() || frame_is_shared(cx, func) {
        return;
    }
    let mut top = None;
    for call in calls {
        let (block, terminator) = (func.block_of(call), func.terminator(func.block_of(call)));
        let View::Call(view) = func.view(call) else { continue };
        let (signature, own) = (func.call_signature(view.signature), &func.signature);
        if signature.params.iter().any(|param| param.aggregate.is_some()) {
            continue;
        }
        let is_self =
            func.callee(call) == Some(func.symbol) && cx.declarations()[func.symbol].is_final();
        // `restrict` holds within one call, and a loop would stretch it over all of them.
        if is_self
            && signature == own
            && !own.is_variadic()
            && own.params.iter().all(|p| !p.flags.contains(ParamFlags::RESTRICT))
        {
            let top = *top.get_or_insert_with(|| loop_header(func));
            let (block, arguments) = (func.block_of(call), func.operands(call)[1..].to_vec());
            func.remove_inst(terminator);
            func.at_end(block).jump(top, &arguments);
            func.remove_inst(call);
        } else if signature.results == own.results || own.results.is_empty() {
            func.set_flags(call, func.flags(call) | Flags::TAIL);
            if func.opcode(terminator) == Opcode::JUMP {
                let results: Vec<Value> =
                    func.results(call).take(func.signature.results.len()).collect();
                func.remove_inst(terminator);
                func.at_end(block).ret(&results);
            }
        }
    }
    func.remove_unreachable_blocks();
}

/// The call that ends `block`, if the function then returns just what it gave.
fn tail_call(func: &Function, block: Block) -> Option<Inst> {
    let terminator = func.terminator(block);
    let call = func.previous_inst(terminator).filter(|&inst| func.opcode(inst) == Opcode::CALL)?;
    let returned: Vec<Value> = match func.view(terminator) {
        View::Return(ret) => ret.values.to_vec(),
        View::Jump(jump) => match func.view(func.first_inst(func.target(jump.edge))?) {
            View::Return(ret) => {
                ret.values.iter().map(|&value| func.across(jump.edge, value)).collect()
            }
            _ => return None,
        },
        _ => return None,
    };
    (returned.is_empty() || func.results(call).eq(returned)).then_some(call)
}

fn frame_is_shared(cx: &Context, func: &Function) -> bool {
    let params = func.signature.params.iter().zip(func.params(func.entry()));
    let own_copies = params
        .filter(|(param, _)| param.aggregate.is_some() || param.place != 0)
        .map(|(_, &value)| value);
    let slots = func.constants().filter(|&value| matches!(func.def(value), ValueDef::Slot(_)));
    let needs_frame = |inst| {
        matches!(
            func.opcode(inst),
            Opcode::ALLOCA | Opcode::VA_START | Opcode::FRAME_ADDRESS | Opcode::RETURN_ADDRESS
        ) || func
            .callee(inst)
            .is_some_and(|callee| cx.declarations()[callee].has(Attributes::RETURNS_TWICE))
    };
    slots.chain(own_copies).any(|pointer| escapes(func, pointer))
        || func.all_insts().any(needs_frame)
}

/// Moves the entry block's code to a new block that takes the same parameters.
fn loop_header(func: &mut Function) -> Block {
    let entry = func.entry();
    let top = func.split_block(func.first_inst(entry).expect("every block has a terminator"));
    let params = func.params(entry).to_vec();
    for &param in &params {
        let copy = func.add_param(top, func.ty(param));
        func.replace_uses(param, copy);
    }
    func.at_end(entry).jump(top, &params);
    top
}
