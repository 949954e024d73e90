//! Finds the counters that move under a condition, and the accesses that they pack.
//!
//!     before                                after
//!     masked_store out + k, x, c            compress_store out + k, x, c
//!     next = select c, k + 1, k             next = index_update k, c, 1
//!
//! For one iteration both mean the same, so this is always legal; but the new operations say what a
//! vector of iterations does, a compression and a population count. An access is packed when it has
//! the counter's own condition, and the counter moves it by exactly one element, or for a store, by
//! one record of a few such. Loads expand likewise.
//!
//! The branchless `out[k] = x; k += c` also stores what it does not keep, which the next iteration
//! overwrites. That store moves to the exit, when nothing in the loop can read it.

mod nested;

use passel_sdk::analysis::{Extension, Linear, Term};
use passel_sdk::ir::{Flags, Function, Opcode, Template, Type, Value, View};
use passel_sdk::plugin::{Context, Pass};
use passel_sdk_vector::{
    Address, Body, Checks, Counter, Logic, Rejection, Stream, for_each_candidate, record_fields,
};

const PASS: Pass = Pass::function(
    "compress-store",
    "Makes conditional counters and packed accesses explicit",
    run,
);

passel_sdk::export_plugin! { passes: [PASS] }

fn run(cx: &mut Context, func: &mut Function) {
    for_each_candidate(cx, func, |func, candidate| {
        let body = Body::of(func, candidate)?;
        let branchless = candidate.keeping_notes(func, |func| {
            let params = func.params(candidate.header).to_vec();
            params
                .into_iter()
                .filter_map(|param| pack(func, &body, param))
                .flatten()
                .collect::<Vec<_>>()
        });
        branchless
            .into_iter()
            .try_for_each(|(store, mask)| drop_overwritten(cx, func, &body, store, mask))
    });
}

/// Rewrites one counter and its accesses. Gives its unconditional stores, with its condition.
fn pack<'b>(func: &mut Function, body: &'b Body, param: Value) -> Option<Vec<(&'b Stream, Value)>> {
    let update =
        func.def_inst(body.next(func, param)).filter(|_| body.inductions.get(param).is_none())?;
    nested::unnest(func, update, param);
    let (counter, holds_if) = classify(func, body, param)?;
    let (ty, mut b) = (func.ty(param).as_int(), func.before(update));
    let (mask, step) =
        (if holds_if { counter.mask } else { b.not(counter.mask) }, b.int(ty, counter.step));
    func.rewrite(
        update,
        Template { flags: counter.flags, ..Opcode::INDEX_UPDATE.into() },
        &[param, mask, step],
    );

    let mut unconditional = Vec::new();
    for stream in &body.streams {
        let Address::Indexed { index, .. } = stream.address else { continue };
        let moved = index.factor.checked_mul(counter.step).filter(|_| index.value == param);
        let Some(fields) =
            moved.and_then(|moved| record_fields(moved, stream.ty, stream.is_store()))
        else {
            continue;
        };
        let opcode = if stream.is_store() { Opcode::COMPRESS_STORE } else { Opcode::EXPAND_LOAD };
        match stream.mask {
            Some(own) if Logic::equivalent(func, own, mask) => {
                func.set_template(stream.inst, Template { opcode, ..func.template(stream.inst) })
            }
            None if stream.is_store() && fields == 1 => unconditional.push((stream, mask)),
            _ => {}
        }
    }
    Some(unconditional)
}

/// The counter that `param` is, and for which truth of its mask it moves.
fn classify(func: &Function, body: &Body, param: Value) -> Option<(Counter, bool)> {
    let (ty, next) = (func.ty(param), body.next(func, param));
    if ty.is_float() || ty == Type::I1 || body.is_invariant(func, next) {
        return None;
    }
    let mut itself = Linear::default();
    itself.add_term(Term { value: param, extension: Extension::None, factor: 1 });
    let moved = |value| Linear::of(func, value).plus(&itself, -1);
    let wraps = |value| func.flags_of(value) & (Flags::NSW | Flags::NUW);
    let (mask, step, flags, holds_if) = if let View::Select(select) = func.view_of(next) {
        let holds_if = select.if_false == param;
        let other = if holds_if {
            select.if_true
        } else {
            Some(select.if_false).filter(|_| select.if_true == param)?
        };
        let is_direct =
            func.def_inst(other).is_some_and(|add| func.operands(add).first() == Some(&param));
        (
            select.condition,
            moved(other).as_constant()?,
            wraps(other) & Flags::POISONING.when(is_direct),
            holds_if,
        )
    } else {
        let change = moved(next);
        let (&[term], 0) = (&change.terms[..], change.constant) else { return None };
        let is_sum =
            matches!(func.view_of(next), View::Add(add) if add.lhs == param || add.rhs == param);
        let step = if term.extension == Extension::Sign {
            term.factor.checked_neg()?
        } else {
            term.factor
        };
        (
            Some(term.value).filter(|&bit| func.ty(bit) == Type::I1)?,
            step,
            wraps(next) & Flags::POISONING.when(is_sum),
            true,
        )
    };
    let is_free = !body.slice(func, [mask], true).contains(param);
    (is_free && step != 0).then_some((Counter { mask, step, flags }, holds_if))
}

/// Turns `out[k] = x` into a compressing store, and repeats it whole on the way out.
fn drop_overwritten(
    cx: &Context,
    func: &mut Function,
    body: &Body,
    stream: &Stream,
    mask: Value,
) -> Result<(), Rejection> {
    let (View::Store(store), [exit]) = (func.view(stream.inst), &body.exits[..]) else {
        return Err(Rejection::Address);
    };
    let before_exit = |value| {
        func.def_inst(value).is_none_or(|inst| !body.insts[exit.position..].contains(&inst))
    };
    if exit.count.is_none() || stream.position > exit.position || !before_exit(mask) {
        return Err(Rejection::Address);
    }
    let Address::Indexed { base, index } = stream.address.clone() else {
        return Err(Rejection::Address);
    };
    let packed =
        Stream { address: Address::Packed { base, counter: index, fields: 1 }, ..stream.clone() };
    let (aliasing, mut checks) =
        (cx.analyses().aliasing(cx.declarations(), func), Checks::default());
    for other in body.streams.iter().filter(|other| other.inst != stream.inst) {
        // A second branchless store under the same counter is packed just like this one.
        let other = match other.address.clone() {
            Address::Indexed { base, index: counter }
                if counter.value == index.value
                    && counter.factor * i64::from(stream.ty.bytes())
                        == index.factor * i64::from(other.ty.bytes()) =>
            {
                Stream { address: Address::Packed { base, counter, fields: 1 }, ..other.clone() }
            }
            _ => other.clone(),
        };
        checks.delay(
            func,
            body,
            &aliasing,
            &packed,
            &other,
            other.is_store() || other.position > stream.position,
        )?;
    }
    checks.assume(func, body)?;
    body.candidate.keeping_notes(func, |func| {
        body.repeat_on_exit(func, exit.edge, &[stream.inst]);
        func.before(body.insts[exit.position]).compress_store(
            store.address,
            store.value,
            mask,
            store.access,
        );
        func.remove_inst(stream.inst);
    });
    Ok(())
}
