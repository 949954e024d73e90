//! Rewrites a function's signature and its calls into what registers can hold.
//!
//! ```text
//! before                                   after
//! call @f(p: aggregate {i64, f64})         a = load i64, p
//!                                          b = load f64, p + 8
//!                                          call @f(a, b)
//! ```
//!
//! Afterwards, a parameter that is still an aggregate is copied to the stack by the caller.

use smallvec::SmallVec;

use super::parts::{from_memory, in_memory, join, split, store_part, temporary, write};
use super::{Convention, Part, Passing, extent, stack_param};
use crate::ir::{
    Access, Flags, Function, Inst, Opcode, Param, ParamFlags, Signature, Type, Value, View,
};

/// What becomes of one signature.
struct Plan {
    old: Signature,
    new: Signature,
    result: Passing,
    /// One for each old parameter, except the pointer to an aggregate result.
    params: Vec<Passing>,
    /// For each of those, the unused parameters before it.
    paddings: Vec<SmallVec<[Type; 2]>>,
}

impl Plan {
    /// `None` if the signature stays as it is.
    fn new<C: Convention>(old: &Signature, convention: &mut C, pointer: Type) -> Option<Plan> {
        convention.begin(old);
        let result =
            Plan::result_of(old).map_or(Passing::Direct, |result| convention.result(result));
        let skipped = usize::from(Plan::has_result_pointer(old));
        let fixed = old.fixed.map_or(usize::MAX, |fixed| fixed as usize);
        let listed = || old.params.iter().enumerate().skip(skipped);
        let (params, paddings): (SmallVec<[Passing; 8]>, SmallVec<[_; 8]>) = listed()
            .map(|(at, param)| (convention.parameter(param, at < fixed), convention.take_padding()))
            .unzip();
        if result == Passing::Direct && params.iter().all(|passing| *passing == Passing::Direct) {
            return None;
        }

        let mut new = Signature { interface: old.interface, ..Signature::default() };
        match &result {
            Passing::Direct => new.results = old.results.clone(),
            Passing::Parts(parts) => {
                new.results.extend(parts.iter().map(|part| Param::new(part.ty)))
            }
            Passing::Memory | Passing::Split(_) | Passing::Reference => {
                new.params.push(Param { flags: ParamFlags::RESULT, ..Param::new(pointer) });
                new.results.extend(C::RETURNS_RESULT_POINTER.then(|| Param::new(pointer)));
            }
        }
        let mut named = new.params.len();
        for (((at, param), passing), padding) in listed().zip(&params).zip(&paddings) {
            new.params.extend(padding.iter().copied().map(Param::new));
            let (size, align) = (extent(param).0, C::stack_alignment(param));
            match passing {
                Passing::Direct => new.params.push(param.clone()),
                Passing::Parts(parts) => {
                    new.params.extend(parts.iter().map(|part| Param::new(part.ty)))
                }
                Passing::Memory => new.params.push(stack_param(pointer, size, align)),
                Passing::Split(parts) => {
                    new.params.extend(parts.iter().map(|part| Param::new(part.ty)));
                    new.params.push(stack_param(pointer, size - u64::from(end_of(parts)), align));
                }
                Passing::Reference => new.params.push(Param::new(pointer)),
            }
            if at < fixed {
                named = new.params.len();
            }
        }
        new.fixed = old.fixed.map(|_| named as u32);
        convention.finish(&mut new);
        Some(Plan {
            old: old.clone(),
            new,
            result,
            params: params.into_vec(),
            paddings: paddings.into_vec(),
        })
    }

    fn has_result_pointer(signature: &Signature) -> bool {
        signature.params.first().is_some_and(|param| {
            param.flags.contains(ParamFlags::RESULT) && param.aggregate.is_some()
        })
    }

    fn result_of(signature: &Signature) -> Option<&Param> {
        if Plan::has_result_pointer(signature) {
            signature.params.first()
        } else {
            signature.results.first()
        }
    }

    /// Pairs each old parameter, other than the result pointer, with its passing and one of `values`.
    fn each<'a>(
        &'a self,
        values: &'a [Value],
    ) -> impl Iterator<Item = (&'a Param, &'a Passing, Value)> {
        let skipped = usize::from(Plan::has_result_pointer(&self.old));
        let params = self.old.params.iter().zip(values).skip(skipped);
        params.zip(&self.params).map(|((param, &value), passing)| (param, passing, value))
    }
}

/// Rewrites the function's own signature and all its calls. Returns the convention's state after
/// the function's own parameters, which a variadic function needs.
pub fn lower_signatures<C: Convention>(func: &mut Function, convention: &C) -> C {
    let pointer = func.pointer_type();
    let calls: Vec<Inst> =
        func.all_insts().filter(|&inst| func.opcode(inst) == Opcode::CALL).collect();
    for inst in calls {
        let View::Call(call) = func.view(inst) else { continue };
        if let Some(plan) =
            Plan::new(func.call_signature(call.signature), &mut convention.clone(), pointer)
        {
            let (callee, arguments) = (call.callee, call.arguments.to_vec());
            lower_call(func, inst, callee, &arguments, plan);
        }
    }
    let mut own = convention.clone();
    if let Some(plan) = Plan::new(&func.signature, &mut own, pointer) {
        lower_definition(func, plan);
    }
    own
}

fn lower_call(func: &mut Function, inst: Inst, callee: Value, arguments: &[Value], plan: Plan) {
    let flags = func.flags(inst);
    let mut b = func.before(inst);
    let result = Plan::result_of(&plan.old);
    let mut destination = Plan::has_result_pointer(&plan.old).then(|| arguments[0]);
    let mut new_arguments = Vec::new();
    if let (Passing::Memory | Passing::Reference, Some(result)) = (&plan.result, result) {
        new_arguments.push(*destination.get_or_insert_with(|| temporary(&mut b, result)));
    }
    for ((param, passing, value), padding) in plan.each(arguments).zip(&plan.paddings) {
        new_arguments.extend(padding.iter().map(|&ty| b.undef(ty)));
        match passing {
            Passing::Direct => new_arguments.push(value),
            Passing::Parts(parts) => new_arguments.extend(split(&mut b, param, parts, value)),
            Passing::Memory => new_arguments.push(in_memory(&mut b, param, value)),
            Passing::Split(parts) => {
                new_arguments.extend(split(&mut b, param, parts, value));
                new_arguments.push(b.ptradd_imm(value, end_of(parts).into()));
            }
            Passing::Reference => {
                let copy = temporary(&mut b, param);
                write(&mut b, param, copy, value);
                new_arguments.push(copy);
            }
        }
    }
    // The call may now read and write temporaries, which none of these flags allows for.
    let is_in_registers =
        |passing: &Passing| matches!(passing, Passing::Direct | Passing::Parts(_));
    let keeps_flags = plan.params.iter().chain([&plan.result]).all(is_in_registers);
    let call = b.flagged(if keeps_flags { flags } else { Flags::NONE }).call(
        callee,
        plan.new.clone(),
        &new_arguments,
    );

    let returned: SmallVec<[Value; 2]> = b.results(call).collect();
    let replacements: SmallVec<[Value; 2]> = match (&plan.result, result, destination) {
        (Passing::Parts(parts), Some(result), Some(destination)) => {
            let (size, align) = extent(result);
            for (part, &value) in parts.iter().zip(&returned) {
                store_part(&mut b, destination, *part, value, size, align);
            }
            SmallVec::new()
        }
        (Passing::Parts(parts), Some(result), None) => {
            [join(&mut b, result, parts, &returned)][..].into()
        }
        (_, Some(result), Some(destination)) => {
            [from_memory(&mut b, result, destination)][..].into()
        }
        _ => returned,
    };
    for (old, new) in func.results(inst).zip(replacements) {
        func.replace_uses(old, new);
    }
    func.remove_inst(inst);
}

fn lower_definition(func: &mut Function, plan: Plan) {
    let entry = func.entry();
    let old_params = func.params(entry).to_vec();
    let new_params: Vec<Value> =
        plan.new.params.iter().map(|param| func.add_param(entry, param.ty)).collect();
    let exits: Vec<Inst> = func.blocks().map(|block| func.terminator(block)).collect();
    let mut incoming = new_params.as_slice();
    let mut take =
        |count: usize| incoming.split_off(..count).expect("the plan counted the parameters");
    let mut b = func.at_start(entry);

    let result = Plan::result_of(&plan.old);
    let is_aggregate = Plan::has_result_pointer(&plan.old);
    let destination = match (&plan.result, result) {
        (Passing::Memory | Passing::Reference, _) => Some(take(1)[0]),
        (_, Some(result)) if is_aggregate => Some(temporary(&mut b, result)),
        _ => None,
    };
    if let Some(destination) = destination.filter(|_| is_aggregate) {
        b.replace_uses(old_params[0], destination);
    }
    for ((param, passing, old), padding) in plan.each(&old_params).zip(&plan.paddings) {
        take(padding.len());
        let new = match passing {
            Passing::Direct => take(1)[0],
            Passing::Parts(parts) => join(&mut b, param, parts, take(parts.len())),
            Passing::Split(parts) => {
                let (whole, offset) =
                    (join(&mut b, param, parts, take(parts.len())), end_of(parts));
                let rest = b.offset(extent(param).0 as i64 - i64::from(offset));
                let destination = b.ptradd_imm(whole, offset.into());
                b.memcpy(destination, take(1)[0], rest, Access::default());
                whole
            }
            Passing::Memory | Passing::Reference => from_memory(&mut b, param, take(1)[0]),
        };
        b.replace_uses(old, new);
    }

    for exit in exits {
        let (View::Return(returned), Some(result)) = (func.view(exit), result) else { continue };
        let Some(value) =
            (if is_aggregate { destination } else { returned.values.first().copied() })
        else {
            continue;
        };
        let mut b = func.before(exit);
        let values = match (&plan.result, destination) {
            (Passing::Parts(parts), _) => split(&mut b, result, parts, value),
            (Passing::Memory | Passing::Reference, Some(destination)) => {
                if !is_aggregate {
                    write(&mut b, result, destination, value);
                }
                plan.new.results.iter().map(|_| destination).collect()
            }
            _ => continue,
        };
        func.rewrite(exit, Opcode::RETURN, &values);
    }
    // What was the caller's memory is now in this frame, so a call that gets its address must return here.
    if is_aggregate || plan.old.params.iter().any(|param| param.aggregate.is_some()) {
        for inst in func
            .all_insts()
            .filter(|&inst| func.flags(inst).contains(Flags::TAIL))
            .collect::<Vec<_>>()
        {
            func.drop_flags(inst, Flags::TAIL);
        }
    }
    func.retain_params(entry, |_, param| {
        param >= new_params.first().copied().unwrap_or(Value::NONE)
    });
    func.signature = plan.new;
    func.touch();
}

fn end_of(parts: &[Part]) -> u32 {
    parts.last().map_or(0, |part| part.offset + part.ty.bytes())
}
