//! Inline assembly whose operands take two integer registers, and atomic operations written in it.
//!
//! ```text
//! before                      after
//! v: i64 = asm "=r"           lo: i32, hi: i32 = asm "={r0}", "={r1}"
//! ```
//!
//! The low half keeps its operand's number, and the high half comes after all other operands. Each
//! is fixed to a register of a pair, so the template can name the second from the first.

use abi_stable::std_types::RString;

use super::abi::{Part, join};
use crate::ir::{
    AtomicOp, Builder, Effects, Function, InlineAsm, Inst, IntCC, Opcode, Ordering, Param, Type,
    Value, View,
};

/// An atomic operation on an integer of two registers.
#[derive(Clone, Copy, Debug)]
pub enum WideAtomic {
    /// Its only input is the address.
    Load,
    /// Takes the address, the expected value and its replacement.
    CompareExchange,
    /// Takes the address and a value. A store is an exchange.
    Modify(AtomicOp),
}

/// Turns each [`WideAtomic`] into an `asm`, for which `legalize` would call libatomic. `code` gives
/// the constraints and the lines. The first output is the old value, and any other is scratch.
pub fn atomics_as_asm(
    func: &mut Function,
    code: impl Fn(WideAtomic, Ordering) -> (&'static [&'static str], Vec<String>),
) {
    let wide = Type::int(2 * func.offset_type().bits());
    let is_wide_atomic = |&inst: &Inst| {
        func.access(inst).ordering != Ordering::NotAtomic
            && func.inputs(inst).chain(func.results(inst)).any(|value| func.ty(value) == wide)
    };
    for inst in func.all_insts().filter(is_wide_atomic).collect::<Vec<_>>() {
        let b = &mut func.before(inst);
        let operation = match b.view(inst) {
            View::Load(_) => WideAtomic::Load,
            View::Cmpxchg(_) => WideAtomic::CompareExchange,
            View::AtomicRmw(rmw) => WideAtomic::Modify(rmw.op),
            _ => WideAtomic::Modify(AtomicOp::Exchange),
        };
        let (constraints, lines) = code(operation, b.access(inst).ordering);
        let asm = InlineAsm {
            template: lines.join("\n\t").trim().into(),
            constraints: constraints.iter().map(|&constraint| constraint.into()).collect(),
            effects: Effects::ANY,
            ..InlineAsm::default()
        };
        let inputs = b.operands(inst).to_vec();
        let asm = b.asm(asm, &inputs, &vec![wide; constraints.len() - inputs.len()]);
        let mut values = vec![b.result(asm)];
        if let WideAtomic::CompareExchange = operation {
            values.push(b.icmp(IntCC::Eq, values[0], inputs[1]));
        }
        func.results(inst).zip(values).for_each(|(old, new)| func.replace_uses(old, new));
        func.remove_inst(inst);
    }
}

/// Splits the wide operands of every `asm`, giving each one of `pairs` that the `asm` does not name.
/// An operand for which none is left stays whole, and is refused later.
pub fn split_asm_operands(func: &mut Function, pairs: &[[&str; 2]]) {
    let word = func.offset_type();
    let is_wide = |func: &Function, value: Value| func.ty(value).bits() == 2 * word.bits();
    let has_wide = |&inst: &Inst| {
        func.opcode(inst) == Opcode::ASM
            && func.inputs(inst).chain(func.results(inst)).any(|value| is_wide(func, value))
    };
    for inst in func.all_insts().filter(has_wide).collect::<Vec<_>>() {
        split(&mut func.before(inst), inst, pairs);
    }
}

/// The two halves of a value, which is first made as wide as both.
fn halves(b: &mut Builder, value: Value) -> [Value; 2] {
    let (word, own) = (b.offset_type(), Type::int(b.ty(value).bits()));
    let bits = b.reinterpret(own, value);
    let whole = b.resize(Type::int(2 * word.bits()), bits, false);
    [whole, b.binary_imm(Opcode::LSHR, whole, word.bits().into())].map(|half| b.trunc(word, half))
}

fn split(b: &mut Builder, inst: Inst, pairs: &[[&str; 2]]) {
    let View::Asm(statement) = b.view(inst) else { return };
    let (old, word) = (b.inline_asm(statement.asm).clone(), b.offset_type());
    let old_inputs = statement.inputs.to_vec();
    let (mut old_inputs, mut old_results) = (old_inputs.into_iter(), b.results(inst));
    let is_named = |name: &str| {
        old.clobbers.iter().any(|clobber| clobber == name)
            || old.constraints.iter().any(|constraint| constraint.contains(&format!("{{{name}}}")))
    };
    let mut free = pairs.iter().filter(|pair| !pair.iter().any(|name| is_named(name)));

    let (mut constraints, mut inputs, mut results) =
        (Vec::<RString>::new(), Vec::new(), Vec::new());
    let (mut high_constraints, mut high_inputs) = (Vec::<RString>::new(), Vec::new());
    // For each output that is split: its operand's number, its position among the results, and the
    // number of its high half.
    let mut split_outputs: Vec<(usize, usize, usize)> = Vec::new();
    for (number, constraint) in old.constraints.iter().enumerate() {
        let is_output = constraint.starts_with('=');
        let Some(value) = (if is_output { old_results.next() } else { old_inputs.next() }) else {
            return;
        };
        let (ty, tie) = (b.ty(value), constraint.trim_start_matches('%').parse::<usize>().ok());
        let is_wide = ty.bits() == 2 * word.bits();
        let prefix = match (is_output, constraint.contains('&')) {
            (true, true) => "=&",
            (true, false) => "=",
            _ => "",
        };
        let pair = match constraint.split(['{', '}']).nth(1) {
            _ if !is_wide => None,
            Some(name) => pairs.iter().find(|pair| pair[0] == name),
            None => constraint.contains(['r', 'l', 'g', 'X']).then(|| free.next()).flatten(),
        };
        let tied_high =
            split_outputs.iter().find(|split| Some(split.0) == tie).map(|split| split.2);
        let [low, high] = match (pair, tied_high) {
            (Some(pair), _) => pair.map(|name| format!("{prefix}{{{name}}}")),
            (_, Some(high)) => [constraint.to_string(), high.to_string()],
            _ => {
                constraints.push(constraint.clone());
                let is_small =
                    b.const_int(value).is_some_and(|number| i32::try_from(number).is_ok());
                match is_output {
                    true => results.push(ty),
                    false
                        if is_wide
                            && ty.is_int()
                            && !ty.is_vector()
                            && (is_small || tie.is_some()) =>
                    {
                        inputs.push(b.resize(word, value, true))
                    }
                    false => inputs.push(value),
                }
                continue;
            }
        };
        if is_output {
            let high_number = old.constraints.len() + high_constraints.len();
            split_outputs.push((number, results.len(), high_number));
            results.push(word);
        } else {
            let [low, high] = halves(b, value);
            inputs.push(low);
            high_inputs.push(high);
        }
        constraints.push(low.into());
        high_constraints.push(high.into());
    }

    let first_high = results.len();
    results.extend(split_outputs.iter().map(|_| word));
    let asm = InlineAsm { constraints: [constraints, high_constraints].concat().into(), ..old };
    let new = b.asm(asm, &[inputs, high_inputs].concat(), &results);
    let mut values: Vec<Value> = b.results(new).collect();
    let old_results: Vec<Value> = b.results(inst).collect();
    for (high, &(_, position, _)) in (first_high..).zip(&split_outputs) {
        let parts = [0, word.bytes()].map(|offset| Part { offset, ty: word });
        let whole = Param::new(b.ty(old_results[position]));
        values[position] = join(b, &whole, &parts, &[values[position], values[high]]);
    }
    old_results.into_iter().zip(values).for_each(|(old, new)| b.replace_uses(old, new));
    b.remove_inst(inst);
}
