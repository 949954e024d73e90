//! Simplifies induction variables: proves that they do not wrap, widens them to the width of an
//! address, and replaces a loop that only counts by its final values.
//!
//!     before                          after
//!     loop(i: i32):                   loop(w: i64):
//!       p = ptradd a, sext i            p = ptradd a, w
//!       j = add nsw i, 1                x = add nsw w, 1
//!       branch j < n, loop(j), out      branch x < sext n, loop(x), out
//!
//! Widening is legal when the narrow variable cannot wrap. Removing a loop is legal when it has no
//! side effects, an exact trip count, and only affine values leave it.

use passel_sdk::analysis::{
    Comparison, Dominators, Extension, Induction, Inductions, KnownBits, Linear, Loop, Loops, Term,
    decided_at, decided_by, low_bits,
};
use passel_sdk::ir::{Flags, Function, Inst, IntCC, Opcode, Template, Value, View};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::transform::close_loop;

pub const PASS: Pass =
    Pass::function("indvars", "Widens induction variables, and removes loops that only count", run)
        .breaks(&[Property::LCSSA]);

fn run(cx: &mut Context, func: &mut Function) {
    let Some((dominators, loops)) = crate::canonical(cx, func) else { return };
    for this in loops.inner_first() {
        merge_followers(func, &loops, this);
        let Some(inductions) = Inductions::of(func, &loops, this) else { continue };
        for variable in &inductions.variables {
            let extensions = extensions_of(func, &loops, this, variable.param);
            let is_unsigned_index =
                extensions.iter().any(|&inst| func.opcode(inst) == Opcode::ZEXT);
            infer_flags(func, &dominators, &inductions, variable, is_unsigned_index);
            if is_unsigned_index {
                bound_indices(func, &dominators, &loops, this, &inductions, variable);
            }
            widen(func, &loops, this, &inductions, variable);
        }
    }
    let counting: Vec<Loop> =
        loops.leaves().filter(|&this| only_counts(func, &loops, this)).collect();
    counting.iter().for_each(|&this| close_loop(func, &dominators, &loops, this));
    let removed =
        counting.into_iter().filter_map(|this| skip_loop(func, &dominators, &loops, this)).count();
    if removed > 0 {
        func.remove_unreachable_blocks();
    }
}

/// Computes a parameter that only trails or repeats an induction variable, as rotation leaves one, from it.
fn merge_followers(func: &mut Function, loops: &Loops, this: Loop) -> Option<()> {
    let (inductions, header) = (Inductions::of(func, loops, this)?, loops.header(this));
    for param in func.params(header).to_vec() {
        let (next, start) =
            (func.across(inductions.back, param), func.across(inductions.entry, param));
        if inductions.get(param).is_none()
            && let Some(value) =
                inductions.variables.iter().find_map(|leader| repeated(func, leader, start, next))
        {
            func.replace_uses(param, value);
            continue;
        }
        let Some(leader) = inductions.get(next).filter(|_| next != param) else { continue };
        if Linear::of(func, leader.start).distance_from(&Linear::of(func, start))
            == Some(leader.step)
        {
            let (ty, mut b) = (func.ty(param).as_int(), func.at_start(header));
            let back = b.int(ty, leader.step.wrapping_neg());
            // Each value that the follower takes is one that the leader had, or its start less a step.
            let is_exact = b
                .const_int(start)
                .is_some_and(|start| start.checked_add(leader.step) == b.const_int(leader.start));
            let flags = b.flags_of(leader.next) & Flags::NSW.when(is_exact);
            let value = b.flagged(flags).advance(leader.param, back);
            func.replace_uses(param, value);
        }
    }
    Some(())
}

/// `leader`, or an extension of it, if that goes from `start` to `next` as it does.
fn repeated(func: &mut Function, leader: &Induction, start: Value, next: Value) -> Option<Value> {
    let extension = match func.view_of(next) {
        _ if next == leader.next => Extension::None,
        View::Zext(cast) if cast.operand == leader.next => Extension::Zero,
        View::Sext(cast) if cast.operand == leader.next => Extension::Sign,
        _ => return None,
    };
    let (ty, header) = (func.ty(next), func.def_block(leader.param)?);
    if Linear::extended(func, leader.start, extension).wrapped(ty) != Linear::of(func, start) {
        return None;
    }
    Some(match extension {
        Extension::None => leader.param,
        _ => func.at_start(header).resize(ty, leader.param, extension == Extension::Sign),
    })
}

/// Marks a step of one as not wrapping, if the loop's tests keep it from the last value.
fn infer_flags(
    func: &mut Function,
    dominators: &Dominators,
    inductions: &Inductions,
    variable: &Induction,
    is_unsigned_index: bool,
) {
    let (Induction { param, start, next, step }, ty) = (*variable, func.ty(variable.param));
    let Some(add) = func
        .def_inst(next)
        .filter(|&add| func.opcode(add) == Opcode::ADD && func.operands(add)[0] == param)
    else {
        return;
    };
    let (signed_max, preheader) = (low_bits(ty.bits() - 1) as i64, func.source(inductions.entry));
    let limits: &[(Flags, i64)] = match step {
        1 => &[(Flags::NUW, -1), (Flags::NSW, signed_max)],
        -1 if is_unsigned_index && !func.flags(add).contains(Flags::NSW) => &[(Flags::NUW, 0)],
        -1 => &[(Flags::NSW, !signed_max)],
        _ => &[],
    };
    for &(flag, last) in
        limits.iter().filter(|(flag, _)| !func.flags(add).contains(*flag)).collect::<Vec<_>>()
    {
        let last = func.int(ty, last);
        let avoids = |lhs| Comparison { cc: IntCC::Ne, lhs, rhs: last };
        let holds = |block, lhs| decided_at(func, dominators, block, avoids(lhs)) == Some(true);
        let starts_well =
            if func.const_bits(start).is_some() { start != last } else { holds(preheader, start) };
        let goes_on_well = decided_by(func, inductions.back, avoids(next)) == Some(true)
            || holds(func.source(inductions.back), next);
        if holds(func.block_of(add), param)
            || starts_well && goes_on_well
            || step == 1
                && flag == Flags::NUW
                && counts_up_to_bound(func, dominators, inductions, variable)
        {
            if (step, flag) == (-1, Flags::NUW) {
                // Only a subtraction can say that it stays above zero.
                let one = func.int(ty, 1);
                return func.rewrite(
                    add,
                    Template { flags: flag, ..Opcode::SUB.into() },
                    &[param, one],
                );
            }
            func.set_flags(add, func.flags(add) | flag);
        }
    }
    if step > 0
        && func.flags(add).contains(Flags::NSW)
        && KnownBits::of(func, start).is_non_negative()
    {
        func.set_flags(add, func.flags(add) | Flags::NUW);
    }
}

/// `for (i = 0; i != n; i++)`, once rotated.
fn counts_up_to_bound(
    func: &Function,
    dominators: &Dominators,
    inductions: &Inductions,
    variable: &Induction,
) -> bool {
    let View::Branch(branch) = func.view(func.terminator(func.source(inductions.back))) else {
        return false;
    };
    let Some(stays) = Comparison::of(func, branch.condition, inductions.back == branch.if_true)
    else {
        return false;
    };
    let entered = Comparison { cc: IntCC::Ugt, lhs: stays.rhs, rhs: variable.start };
    let is_above = func
        .const_bits(stays.rhs)
        .zip(func.const_bits(variable.start))
        .map(|(bound, start)| bound > start);
    (stays.cc, stays.lhs) == (IntCC::Ne, variable.next)
        && inductions.is_invariant(func, stays.rhs)
        && is_above.or_else(|| decided_at(func, dominators, func.source(inductions.entry), entered))
            == Some(true)
}

/// With constant bounds, shows that unsigned indices such as `4 * i + 1` and `i - 2` do not wrap.
fn bound_indices(
    func: &mut Function,
    dominators: &Dominators,
    loops: &Loops,
    this: Loop,
    inductions: &Inductions,
    variable: &Induction,
) -> Option<()> {
    const MOST_VALUES: usize = 64;
    let (first, ty) = (i128::from(func.const_int(variable.start)?), func.ty(variable.param));
    let extensions = extensions_of(func, loops, this, variable.param);
    let count = |exit| {
        inductions.exit_count(func, dominators, exit).filter(|count| count.is_exact)?.as_constant()
    };
    let trips = loops.exits(func, this).into_iter().filter_map(count).min()?;
    let last = first + i128::from(u32::try_from(trips).ok()?) * i128::from(variable.step);
    let fits = |ends: &[i128; 2]| ends.iter().all(|end| (0..1 << (ty.bits() - 1)).contains(end));
    // Each value moves one way, so its first and last bound it.
    let mut pending = vec![(variable.param, Some([first, last]).filter(fits)?)];
    for _ in 0..MOST_VALUES {
        let (value, ends) = pending.pop()?;
        for user in func.users(value).collect::<Vec<_>>() {
            if func.opcode(user) == Opcode::ZEXT && extensions.contains(&user) {
                func.rewrite(user, Opcode::SEXT, &[value]);
            }
            let &[_, constant] = func.operands(user) else { continue };
            let Some(constant) = func.const_int(constant).map(i128::from) else { continue };
            let ends = match func.opcode(user) {
                Opcode::ADD => ends.map(|end| end + constant),
                Opcode::MUL => ends.map(|end| end * constant),
                Opcode::SHL if (0..32).contains(&constant) => ends.map(|end| end << constant),
                _ => continue,
            };
            if fits(&ends) {
                func.set_flags(
                    user,
                    func.flags(user) | Flags::NSW | Flags::NUW.when(constant >= 0),
                );
                pending.push((func.result(user), ends));
            }
        }
    }
    Some(())
}

/// The extensions in the loop of what is computed from `param` by plain arithmetic.
fn extensions_of(func: &Function, loops: &Loops, this: Loop, param: Value) -> Vec<Inst> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![param], Vec::new());
    while let Some(value) = pending.pop() {
        for user in func.users(value).filter(|&user| loops.contains(this, func.block_of(user))) {
            if seen.len() >= 64 || seen.contains(&user) {
                continue;
            }
            seen.push(user);
            match func.opcode(user) {
                Opcode::ADD | Opcode::SUB | Opcode::MUL | Opcode::SHL => {
                    pending.push(func.result(user))
                }
                Opcode::SEXT | Opcode::ZEXT if func.ty(func.result(user)) == func.offset_type() => {
                    found.push(user)
                }
                _ => {}
            }
        }
    }
    found
}

/// Turns `sext (i * n + j)` into `sext i * sext n + sext j`, so that `i` can be widened.
fn extend_factors(
    func: &mut Function,
    inductions: &Inductions,
    inst: Inst,
    param: Value,
) -> Option<()> {
    let (mut sum, ty) = (Linear::of(func, func.result(inst)), func.offset_type());
    let factors = |&term: &Term| {
        let View::Mul(product) = func.view_of(term.value) else { return None };
        let is_exact =
            term.extension == Extension::Sign && func.flags_of(term.value).contains(Flags::NSW);
        let moves = |value| {
            Linear::extended(func, value, Extension::Sign)
                .terms
                .iter()
                .any(|term| term.value == param)
        };
        let mut orders = [(product.lhs, product.rhs), (product.rhs, product.lhs)].into_iter();
        Some((
            term,
            orders.find(|&(moving, fixed)| {
                is_exact && moves(moving) && inductions.is_invariant(func, fixed)
            })?,
        ))
    };
    let (term, (moving, fixed)) = sum.terms.iter().find_map(factors)?;
    let fixed = func.at_end(func.source(inductions.entry)).sext(ty, fixed);
    let mut b = func.before(inst);
    let moving = b.sext(ty, moving);
    let value = b.flagged(Flags::NSW).mul(moving, fixed);
    sum.add_term(Term { factor: term.factor.wrapping_neg(), ..term });
    sum.add_term(Term { value, extension: Extension::None, ..term });
    let value = sum.emit(&mut b, ty);
    func.replace_inst(inst, value);
    Some(())
}

fn widen(
    func: &mut Function,
    loops: &Loops,
    this: Loop,
    inductions: &Inductions,
    variable: &Induction,
) -> Option<()> {
    let (narrow_ty, wide_ty) = (func.ty(variable.param), func.offset_type());
    let next_inst = func
        .def_inst(variable.next)
        .filter(|_| narrow_ty.is_int() && narrow_ty.bits() < wide_ty.bits())?;
    for inst in extensions_of(func, loops, this, variable.param) {
        extend_factors(func, inductions, inst, variable.param);
    }
    let sums = extensions_of(func, loops, this, variable.param)
        .into_iter()
        .map(|inst| (inst, Linear::of(func, func.result(inst))));
    let mut extensions: Vec<_> =
        sums.filter(|(_, sum)| sum.terms.iter().any(|term| term.value == variable.param)).collect();
    let extension =
        extensions.first()?.1.terms.iter().find(|term| term.value == variable.param)?.extension;
    let step = Inductions::extended_step(func, variable, extension)?;
    let never_negative = KnownBits::of(func, variable.next).is_non_negative()
        && KnownBits::of(func, variable.start).is_non_negative();
    let serves =
        |term: &Term| term.value != variable.param || term.extension == extension || never_negative;
    extensions.retain(|(_, sum)| sum.terms.iter().all(serves));

    let (header, preheader, signed) =
        (loops.header(this), func.source(inductions.entry), extension == Extension::Sign);
    let start = func.at_end(preheader).resize(wide_ty, variable.start, signed);
    let wide = func.add_merged_param(header, wide_ty, |_, _| start);
    let flags = Flags::NSW | Flags::NUW.when(step > 0 && (never_negative || !signed));
    let wide_next = func.before(next_inst).flagged(flags).binary_imm(Opcode::ADD, wide, step);
    func.set_argument(inductions.back, func.params(header).len() - 1, wide_next);

    for (inst, _) in extensions {
        // An earlier replacement may have changed what this one is made of.
        let mut sum = Linear::of(func, func.result(inst));
        let own: Vec<Term> =
            sum.terms.iter().copied().filter(|term| term.value == variable.param).collect();
        for term in own {
            sum.add_term(Term { factor: term.factor.wrapping_neg(), ..term });
            sum.add_term(Term { value: wide, extension: Extension::None, factor: term.factor });
        }
        let value = emit_hoisting(func, inductions, inst, sum);
        func.replace_inst(inst, value);
    }
    for (narrow, wide) in [(variable.param, wide), (variable.next, wide_next)] {
        for user in func.users(narrow).collect::<Vec<_>>() {
            let Some(compare) =
                func.results(user).next().and_then(|result| Comparison::of(func, result, true))
            else {
                continue;
            };
            let Comparison { cc, rhs, .. } =
                if compare.lhs == narrow { compare } else { compare.swapped() };
            let by_sign = cc.is_signed() || signed && !never_negative;
            if loops.contains(this, func.block_of(user))
                && inductions.is_invariant(func, rhs)
                && (by_sign == signed || never_negative)
            {
                let bound = func.at_end(preheader).resize(wide_ty, rhs, by_sign);
                let widened = func.before(user).icmp(cc, wide, bound);
                func.replace_inst(user, widened);
            }
        }
    }
    let low = func.after(func.def_inst(wide_next)?).trunc(narrow_ty, wide_next);
    func.replace_uses(variable.next, low);
    let low = func.at_start(header).trunc(narrow_ty, wide);
    func.replace_uses(variable.param, low);
    Some(())
}

/// Computes `sum` before `inst`, with its invariant terms added up outside the loop.
fn emit_hoisting(
    func: &mut Function,
    inductions: &Inductions,
    inst: Inst,
    mut sum: Linear,
) -> Value {
    let ty = func.offset_type();
    let terms = sum.terms.iter().copied().filter(|term| inductions.is_invariant(func, term.value));
    let invariant = Linear { constant: 0, terms: terms.collect() };
    if !invariant.terms.is_empty() {
        let value = invariant.emit(&mut func.at_end(func.source(inductions.entry)), ty);
        sum = sum.plus(&invariant, -1);
        sum.add_term(Term { value, extension: Extension::None, factor: 1 });
    }
    sum.emit(&mut func.before(inst), ty)
}

fn only_counts(func: &Function, loops: &Loops, this: Loop) -> bool {
    let mut insts = loops.blocks(this).iter().flat_map(|&block| func.body(block));
    loops.is_reducible()
        && insts.all(|inst| !func.has_side_effects(inst))
        && loops.exits(func, this).len() == 1
}

/// Sends the preheader straight to the exit, with the values that the loop would end with.
fn skip_loop(
    func: &mut Function,
    dominators: &Dominators,
    loops: &Loops,
    this: Loop,
) -> Option<()> {
    let (inductions, exit) = (Inductions::of(func, loops, this)?, loops.exits(func, this)[0]);
    let count = inductions.exit_count(func, dominators, exit).filter(|count| count.is_exact)?;
    let mut finals = Vec::new();
    for &value in func.arguments(exit) {
        finals.push((
            value,
            if inductions.is_invariant(func, value) {
                None
            } else {
                Some(inductions.affine(func, value)?)
            },
        ));
    }
    let mut b = func.at_end(func.source(inductions.entry));
    let count = count.emit(&mut b);
    let arguments = finals.into_iter().map(|(value, affine)| {
        let ty = b.ty(value);
        affine.map_or(value, |affine| affine.emit_at(&mut b, ty, count))
    });
    let arguments: Vec<Value> = arguments.collect();
    func.redirect(inductions.entry, func.target(exit), &arguments);
    Some(())
}
