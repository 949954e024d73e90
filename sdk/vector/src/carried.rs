//! What each header parameter does, apart from the induction variables.

use crate::{Body, Rejection};
use passel_sdk::analysis::{Affine, Comparison};
use passel_sdk::ir::{Flags, FloatCC, Function, IntCC, Note, Opcode, Value, View};
use passel_sdk::table::Set;

/// A value carried from one iteration to the next.
#[derive(Clone)]
pub struct Carried {
    /// A parameter of the header.
    pub param: Value,
    /// What the back edge passes to it.
    pub next: Value,
    /// How `next` follows from `param`.
    pub role: Role,
}

/// The ways of carrying a value that a vector loop can follow.
#[derive(Clone)]
pub enum Role {
    /// Folds values together with an associative opcode, so each lane can keep a part.
    Reduction(Opcode),
    /// Moves by a constant when a condition holds.
    Counter(Counter),
    /// Remembers an affine `value` from the iteration that `condition` last held in. With a `key`,
    /// the condition is that the minimum or maximum carried by that parameter improves.
    Selection {
        /// The `i1` that chooses between the old value and the new.
        condition: Value,
        /// The truth of `condition` that takes the new.
        holds_if: bool,
        /// What is remembered, typically the index.
        value: Affine,
        /// The parameter that carries the minimum or maximum, if any.
        key: Option<Value>,
        /// Whether the first of equal keys is kept. False without a key.
        first_wins: bool,
    },
    /// Holds a value of the previous iteration, which does not depend on it.
    Recurrence,
}

/// A variable that an `index_update` moves, such as a filter's output position.
#[derive(Clone, Copy)]
pub struct Counter {
    /// The `i1` under which it moves, which does not depend on the counter.
    pub mask: Value,
    /// In bytes for a pointer.
    pub step: i64,
    /// The ways in which it cannot wrap round.
    pub flags: Flags,
}

impl Carried {
    pub(crate) fn all(func: &Function, body: &Body) -> Result<Vec<Carried>, Rejection> {
        let params: Vec<Value> = carried_params(func, body).collect();
        let mut carried: Vec<Option<Role>> =
            params.iter().map(|&param| selection(func, body, param)).collect();
        // A key may be compared for the sake of a selection, which is otherwise not allowed.
        let tests: Vec<Value> = carried
            .iter()
            .flatten()
            .filter_map(|role| match role {
                Role::Selection { condition, key: Some(_), .. } => Some(*condition),
                _ => None,
            })
            .collect();
        for (role, &param) in carried.iter_mut().zip(&params).filter(|(role, _)| role.is_none()) {
            *role = Some(classify(func, body, param, &tests)?);
        }
        let all = params.into_iter().zip(carried.into_iter().flatten());
        let all: Vec<Carried> = all
            .map(|(param, role)| Carried { param, next: body.next(func, param), role })
            .collect();
        let feeds_only_selections = |&test: &Value| {
            users_within(func, body, test).all(|user| {
                all.iter().any(|each| {
                    each.next == user && !matches!(each.role, Role::Counter(_) | Role::Recurrence)
                })
            })
        };
        tests.iter().all(feeds_only_selections).then_some(all).ok_or(Rejection::Carried)
    }
}

/// The header's parameters that are not induction variables.
fn carried_params(func: &Function, body: &Body) -> impl Iterator<Item = Value> + Clone {
    let params = func.params(body.candidate.header).iter().copied();
    params.filter(|&param| body.inductions.get(param).is_none())
}

/// What each instruction of the loop that has `value` as an operand gives; `NONE` for nothing.
fn users_within<'f>(
    func: &'f Function,
    body: &'f Body,
    value: Value,
) -> impl Iterator<Item = Value> {
    let operands = func.uses(value).filter(|&place| func.receiver(place).is_none());
    let users = operands
        .map(|place| func.user(place))
        .filter(|&user| body.candidate.contains(func.block_of(user)));
    // What only an exit needs is computed again by scalar code.
    let is_needed = move |&user: &_| !only_leaves(func, body, user, 8);
    users.filter(is_needed).map(|user| func.results(user).next().unwrap_or_default())
}

/// Whether `inst` only computes something for exit edges to pass on.
fn only_leaves(func: &Function, body: &Body, inst: passel_sdk::ir::Inst, depth: u32) -> bool {
    let leaves = |place| match func.receiver(place) {
        Some((edge, _)) => edge != body.inductions.back,
        None => only_leaves(func, body, func.user(place), depth - 1),
    };
    depth > 0
        && !func.has_side_effects(inst)
        && func.results(inst).flat_map(|result| func.uses(result)).all(leaves)
}

fn classify(
    func: &Function,
    body: &Body,
    param: Value,
    tests: &[Value],
) -> Result<Role, Rejection> {
    let next = body.next(func, param);
    if let View::IndexUpdate(update) = func.view_of(next)
        && let Some(step) = func.const_int(update.step).filter(|_| update.index == param)
        && !body.slice(func, [update.mask], true).contains(param)
    {
        return Ok(Role::Counter(Counter { mask: update.mask, step, flags: func.flags_of(next) }));
    } else if !body.slice(func, [next], true).contains(param) {
        return Ok(Role::Recurrence);
    }
    let mut chain = Chain { func, body, param, tests, members: Set::default(), opcode: None };
    chain.follow(next)?;
    let others = func.params(body.candidate.header).iter().filter(|&&other| other != param);
    let is_shared =
        others.map(|&other| body.next(func, other)).any(|value| chain.members.contains(value));
    let is_private = |member| {
        users_within(func, body, member)
            .all(|user| chain.members.contains(user) || tests.contains(&user))
    };
    match chain.opcode {
        Some(opcode) if !is_shared && chain.members.iter().all(is_private) => {
            Ok(Role::Reduction(opcode))
        }
        _ => Err(Rejection::Carried),
    }
}

/// The values between a reduction's parameter and its next value.
struct Chain<'a> {
    func: &'a Function,
    body: &'a Body<'a>,
    param: Value,
    /// The comparisons that selections make with their keys.
    tests: &'a [Value],
    members: Set<Value>,
    opcode: Option<Opcode>,
}

impl Chain<'_> {
    fn may_reorder(&self, flags: Flags) -> bool {
        let candidate = &self.body.candidate;
        flags.contains(Flags::FAST)
            || candidate.loops.note(self.func, candidate.this, Note::REORDERS).is_some()
    }

    fn depends(&self, value: Value) -> bool {
        self.body.slice(self.func, [value], false).contains(self.param)
    }

    /// Whether anything but a comparison or the chain itself can see `value`.
    fn leaves(&self, value: Value) -> bool {
        let (func, body) = (self.func, self.body);
        func.uses(value).any(|place| match func.receiver(place) {
            Some((edge, _)) => {
                edge != body.inductions.back && body.exits.iter().any(|exit| exit.edge == edge)
            }
            None => {
                func.opcode(func.user(place)) != Opcode::FCMP
                    && func.results(func.user(place)).next() != Some(body.next(func, self.param))
            }
        })
    }

    fn follow(&mut self, value: Value) -> Result<(), Rejection> {
        let func = self.func;
        if !self.members.insert(value) || value == self.param {
            return Ok(());
        }
        let inst =
            func.def_inst(value).filter(|_| self.depends(value)).ok_or(Rejection::Carried)?;
        let (opcode, accumulated, folded) = match func.view(inst) {
            View::Select(select) if !self.depends(select.condition) => {
                return self.follow(select.if_true).and_then(|()| self.follow(select.if_false));
            }
            View::Select(select) => {
                let (opcode, compare) = float_extreme(func, value).ok_or(Rejection::Carried)?;
                if !self.tests.contains(&compare) {
                    self.members.insert(compare);
                }
                let swap = self.depends(select.if_false);
                // Lanes can only disagree with the scalar loop on the sign of a zero.
                let is_unseen = self.tests.contains(&compare)
                    && value == self.body.next(func, self.param)
                    && !self.leaves(value)
                    && !self.leaves(self.param);
                if !self.may_reorder(func.flags_of(compare)) && !is_unseen {
                    return Err(Rejection::FloatReduction);
                }
                if swap {
                    (opcode, select.if_false, select.if_true)
                } else {
                    (opcode, select.if_true, select.if_false)
                }
            }
            View::Sub(op) => (Opcode::ADD, op.lhs, op.rhs),
            View::Fsub(op) => (Opcode::FADD, op.lhs, op.rhs),
            _ => match (func.opcode(inst), func.operands(inst)) {
                (opcode, &[lhs, rhs]) if self.depends(lhs) => (opcode, lhs, rhs),
                (opcode, &[lhs, rhs]) => (opcode, rhs, lhs),
                _ => return Err(Rejection::Carried),
            },
        };
        let is_float = matches!(opcode, Opcode::FADD | Opcode::FMUL | Opcode::FMIN | Opcode::FMAX);
        if self.depends(folded)
            || !is_float && !opcode.is_associative()
            || *self.opcode.get_or_insert(opcode) != opcode
        {
            return Err(Rejection::Carried);
        } else if is_float
            && func.opcode(inst) != Opcode::SELECT
            && !self.may_reorder(func.flags(inst))
        {
            return Err(Rejection::FloatReduction);
        }
        self.follow(accumulated)
    }
}

/// `a < b ? a : b` on floats and the like, with its comparison.
fn float_extreme(func: &Function, value: Value) -> Option<(Opcode, Value)> {
    let View::Select(select) = func.view_of(value) else { return None };
    let View::Fcmp(compare) = func.view_of(select.condition) else { return None };
    let cc = match (select.if_true, select.if_false) {
        arms if arms == (compare.lhs, compare.rhs) => compare.cc,
        arms if arms == (compare.rhs, compare.lhs) => compare.cc.swapped(),
        _ => return None,
    };
    match cc {
        FloatCC::Olt | FloatCC::Ole | FloatCC::Ult | FloatCC::Ule => {
            Some((Opcode::FMIN, select.condition))
        }
        FloatCC::Ogt | FloatCC::Oge | FloatCC::Ugt | FloatCC::Uge => {
            Some((Opcode::FMAX, select.condition))
        }
        _ => None,
    }
}

fn selection(func: &Function, body: &Body, param: Value) -> Option<Role> {
    let next = body.next(func, param);
    let View::Select(select) = func.view_of(next) else { return None };
    let holds_if = select.if_false == param;
    let chosen = if holds_if {
        select.if_true
    } else {
        Some(select.if_false).filter(|_| select.if_true == param)?
    };
    let value = body.inductions.affine(func, chosen)?;
    let params = carried_params(func, body);
    let is_private = users_within(func, body, param).all(|user| user == next)
        && users_within(func, body, next).next().is_none();
    if !is_private
        || params
            .clone()
            .any(|other| other != param && [param, next].contains(&body.next(func, other)))
    {
        return None;
    }
    let (condition, inputs) = (select.condition, body.slice(func, [select.condition], false));
    let mut keys = params.filter(|&other| inputs.contains(other));
    let Some(key) = keys.next() else {
        return Some(Role::Selection { condition, holds_if, value, key: None, first_wins: false });
    };
    let first_wins = improves_key(func, body, key, condition, holds_if)?;
    Some(Role::Selection { condition, holds_if, value, key: Some(key), first_wins })
}

/// If `condition` tells that a new extreme replaces `key`: whether the first of equals is kept.
fn improves_key(
    func: &Function,
    body: &Body,
    key: Value,
    condition: Value,
    holds_if: bool,
) -> Option<bool> {
    if let View::Fcmp(compare) = func.view_of(condition) {
        let View::Select(update) = func.view_of(body.next(func, key)) else { return None };
        let cc = if holds_if { compare.cc } else { compare.cc.inverse() };
        let kept = if holds_if { update.if_false } else { update.if_true };
        let is_strict = matches!(cc, FloatCC::Olt | FloatCC::Ogt);
        return (update.condition == condition
            && kept == key
            && (is_strict || matches!(cc, FloatCC::Ole | FloatCC::Oge)))
        .then_some(is_strict);
    }
    let improves = Comparison::of(func, condition, holds_if)?;
    let Comparison { cc, lhs: challenger, .. } =
        Some(if improves.rhs == key { improves } else { improves.swapped() })
            .filter(|c| c.rhs == key)?;
    let opcode = match cc {
        IntCC::Slt | IntCC::Sle => Opcode::SMIN,
        IntCC::Sgt | IntCC::Sge => Opcode::SMAX,
        IntCC::Ult | IntCC::Ule => Opcode::UMIN,
        IntCC::Ugt | IntCC::Uge => Opcode::UMAX,
        IntCC::Eq | IntCC::Ne => return None,
    };
    let update =
        func.def_inst(body.next(func, key)).filter(|&update| func.opcode(update) == opcode)?;
    let matches =
        func.operands(update) == [challenger, key] || func.operands(update) == [key, challenger];
    matches.then_some(!cc.holds_when_equal())
}
