//! Floats that the target has no register for become the integers with their bits.
//!
//! ```text
//! before                     after
//! s: f128 = fadd a, b        s: i128 = call runtime "__addtf3", a, b
//! n: f128 = fneg s           n: i128 = xor s, 1 << 127
//! ```
//!
//! The target's `lower-abi` has already passed them as integers.

use passel_sdk::ir::{
    Builder, Function, Immediate, Inst, Opcode, Param, Template, Type, Value, View,
};
use passel_sdk::table::Handle;

use crate::legalizer::{Legalizer, involves};
use crate::{float, integer};

pub fn soften(legalizer: &mut Legalizer, func: &mut Function) {
    let is_absent = |&ty: &Type| legalizer.target.cost(Opcode::LOAD, ty, ty).is_none();
    let soft: Vec<Type> =
        [Type::F16, Type::F32, Type::F64, Type::F128].into_iter().filter(is_absent).collect();
    let is_soft = |func: &Function, value: Value| soft.contains(&func.ty(value));
    if soft.is_empty() || !func.value_table(()).keys().any(|value| is_soft(func, value)) {
        return;
    }
    let mut pending: Vec<Inst> = func.all_insts().collect();
    let mut movers = Vec::new();
    while let Some(inst) = pending.pop() {
        if !involves(func, inst, |ty| soft.contains(&ty)) {
            continue;
        }
        let first_new = func.next_new_inst().index();
        let outcome = match func.opcode(inst) {
            Opcode::FNEG | Opcode::FABS | Opcode::COPYSIGN => {
                Some(change_sign(&mut func.before(inst), inst).into())
            }
            Opcode::ATOMIC_RMW => integer::expand(legalizer, func, inst),
            Opcode::BITCAST | Opcode::SELECT => None,
            _ => float::expand(legalizer, &mut func.before(inst), inst),
        };
        match outcome {
            Some(outcome) => legalizer.replace(func, inst, outcome),
            None => movers.push(inst),
        }
        pending.extend((first_new..func.next_new_inst().index()).map(Inst::new));
    }
    for value in
        func.value_table(()).keys().filter(|&value| is_soft(func, value)).collect::<Vec<_>>()
    {
        let bits = func.ty(value).as_int();
        if func.is_constant(value) {
            let same = match func.const_bits(value) {
                Some(number) => func.constant(bits, number),
                None => func.undef(bits),
            };
            func.replace_uses_if(value, same, |_, _| true);
        } else {
            func.set_type(value, bits);
        }
    }
    for inst in movers {
        match func.view(inst) {
            View::Bitcast(cast) if func.ty(cast.operand) == func.ty(func.result(inst)) => {
                func.replace_inst(inst, cast.operand)
            }
            View::Call(call) => {
                let mut signature = func.call_signature(call.signature).clone();
                let params = signature.params.iter_mut().chain(&mut signature.results);
                params
                    .filter(|param| soft.contains(&param.ty))
                    .for_each(|param| *param = Param::new(param.ty.as_int()));
                let immediate = func.add_signature(signature).encode();
                func.set_template(inst, Template { immediate, ..func.template(inst) });
            }
            _ => {}
        }
    }
}

fn change_sign(b: &mut Builder, inst: Inst) -> Value {
    let (opcode, ty, operands) = (b.opcode(inst), b.ty(b.result(inst)), b.operands(inst).to_vec());
    let top = 1 << (ty.bits() - 1);
    let mut masked = |opcode, value, mask| {
        let (bits, mask) = (b.bitcast(ty.as_int(), value), b.constant(ty.as_int(), mask));
        b.binary(opcode, bits, mask)
    };
    let own = match opcode {
        Opcode::FNEG => masked(Opcode::XOR, operands[0], top),
        _ => masked(Opcode::AND, operands[0], top - 1),
    };
    let donated = operands.get(1).map(|&donor| masked(Opcode::AND, donor, top));
    let bits = donated.map_or(own, |sign| b.or(own, sign));
    b.bitcast(ty, bits)
}
