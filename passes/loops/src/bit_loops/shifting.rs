//! Loops that shift a value by one until it is zero, or until a one reaches its end.

use passel_sdk::analysis::{Comparison, Dominators, decided_at};
use passel_sdk::ir::{Edge, Function, IntCC, Opcode, Value, View};

use super::BitLoop;

#[derive(Clone, Copy, PartialEq)]
enum End {
    /// Nothing is left above the lowest so many bits.
    Empty(u32),
    OneAtTheEnd,
}

/// A parameter that each iteration shifts by one.
struct Shifter {
    param: Value,
    next: Value,
    shift: Opcode,
    end: End,
    /// Whether its first value is known to pass the loop's test too.
    is_guarded: bool,
}

/// `x`, if `value` is `x & 1` or a conversion of that.
fn low_bit_of(func: &Function, value: Value) -> Option<Value> {
    match func.view_of(value) {
        View::Zext(cast) | View::Trunc(cast) => low_bit_of(func, cast.operand),
        View::Icmp(compare) if compare.cc == IntCC::Ne && func.is_zero(compare.rhs) => {
            low_bit_of(func, compare.lhs)
        }
        View::And(and) if func.const_bits(and.rhs) == Some(1) => match func.view_of(and.lhs) {
            View::Zext(cast) | View::Trunc(cast) => Some(cast.operand),
            _ => Some(and.lhs),
        },
        _ => None,
    }
}

fn top_bit_of(func: &Function, value: Value) -> Option<Value> {
    let View::Lshr(shift) = func.view_of(value) else { return None };
    (func.const_bits(shift.rhs)? + 1 == func.ty(value).bits().into()).then_some(shift.lhs)
}

/// The shift by one that gives `value`, and its operand. C shifts a narrow value as an `int`.
fn shifted_once(func: &Function, value: Value) -> Option<(Opcode, Value)> {
    match func.view_of(value) {
        View::Shl(shift) | View::Lshr(shift) | View::Ashr(shift)
            if func.const_int(shift.rhs) == Some(1) =>
        {
            Some((func.opcode(func.def_inst(value)?), shift.lhs))
        }
        View::Trunc(cast) => match shifted_once(func, cast.operand)
            .map(|(opcode, wide)| (opcode, func.view_of(wide)))?
        {
            (opcode @ Opcode::LSHR, View::Zext(narrow))
            | (opcode @ Opcode::ASHR, View::Sext(narrow)) => Some((opcode, narrow.operand)),
            _ => None,
        },
        _ => None,
    }
}

impl BitLoop {
    fn shifter(&self, func: &Function, dominators: &Dominators) -> Option<Shifter> {
        let stays = Comparison::of(func, self.condition, self.stays_if)?;
        let tested_bit = low_bit_of(func, stays.lhs);
        let tested_top = top_bit_of(func, stays.lhs).filter(|_| stays.cc == IntCC::Eq);
        let next = tested_bit.or(tested_top).unwrap_or(stays.lhs);
        let (opcode, param) = shifted_once(func, next)?;
        if func.def_block(param) != Some(self.header) || func.across(self.back, param) != next {
            return None;
        }
        let start = func.across(self.entry, param);
        let holds_first = |cc, lhs| {
            decided_at(func, dominators, func.source(self.entry), Comparison { cc, lhs, ..stays })
                == Some(true)
        };
        let is_positive = || holds_first(IntCC::Sgt, start);
        let (is_left, bound) = (opcode == Opcode::SHL, func.const_int(stays.rhs)?);
        let is_low_mask = bound >= 0 && bound & bound.wrapping_add(1) == 0;
        let end = match (stays.cc, bound) {
            (IntCC::Eq, 0) if tested_bit.is_some() && !is_left => End::OneAtTheEnd,
            _ if tested_bit.is_some() => return None,
            (IntCC::Sge, 0) | (IntCC::Sgt, -1) if is_left => End::OneAtTheEnd,
            (IntCC::Ult, _)
                if is_left && bound == i64::MIN >> 64u32.checked_sub(func.ty(next).bits())? =>
            {
                End::OneAtTheEnd
            }
            (IntCC::Eq, 0) if is_left && tested_top.is_some() => End::OneAtTheEnd,
            (IntCC::Ne, 0) if opcode != Opcode::ASHR => End::Empty(0),
            (IntCC::Ugt, _) if opcode == Opcode::LSHR && is_low_mask => {
                End::Empty(bound.count_ones())
            }
            (IntCC::Sgt, _) if !is_left && is_low_mask && is_positive() => {
                End::Empty(bound.count_ones())
            }
            _ => return None,
        };
        let results = func.users(start).take(16).filter_map(|user| func.results(user).next());
        let is_alike = |&value: &Value| match tested_bit {
            Some(_) => low_bit_of(func, value) == Some(start),
            None => top_bit_of(func, value) == Some(start),
        };
        let first =
            if next == stays.lhs { Some(start) } else { results.into_iter().find(is_alike) };
        let is_guarded = first.is_some_and(|first| {
            func.ty(first) == func.ty(stays.rhs) && holds_first(stays.cc, first)
        });
        Some(Shifter { param, next, shift: opcode, end, is_guarded })
    }

    /// The constant that each iteration adds to a parameter.
    fn step_of(&self, func: &Function, param: Value) -> Option<Value> {
        let View::Add(add) = func.view_of(func.across(self.back, param)) else { return None };
        (add.lhs == param && func.is_constant(add.rhs) && !func.ty(param).is_vector())
            .then_some(add.rhs)
    }

    /// Ends the loop by a counter, which `indvars` can then see through. If it would not have ended
    /// for a value of zero, adds its entry and that value to `awaited`.
    pub(super) fn replace_shifting(
        &self,
        func: &mut Function,
        dominators: &Dominators,
        awaited: &mut Vec<(Edge, Value)>,
    ) -> Option<&'static str> {
        let Shifter { param, next, shift, end, is_guarded } = self.shifter(func, dominators)?;
        let (ty, start, is_left) =
            (func.ty(param), func.across(self.entry, param), shift == Opcode::SHL);
        let counting = if is_left == (end == End::OneAtTheEnd) { Opcode::CLZ } else { Opcode::CTZ };
        let counts_all = end == End::Empty(0) && !is_left && self.is_cheap(Opcode::POPCOUNT, ty);
        let mut tallies = self.tallies(func);
        tallies.retain(|tally| counts_all && low_bit_of(func, tally.addend) == Some(param));
        let is_understood = |&other: &Value| {
            self.step_of(func, other).is_some()
                || other == param
                || tallies.iter().any(|tally| tally.param == other)
        };
        if !self.is_cheap(counting, ty) || !func.params(self.header).iter().all(is_understood) {
            return None;
        }

        let mut b = self.before(func);
        let once = b.binary_imm(shift, start, 1);
        // Counting in the first value itself leaves less code, once the guard is seen to be needless.
        let counted = if is_guarded { start } else { once };
        let shifts = match end {
            End::Empty(spared) => {
                let rest = b.binary_imm(Opcode::LSHR, counted, spared.into());
                let (width, zeros) = (b.int(ty, ty.bits().into()), b.value(counting, &[rest], ty));
                b.sub(width, zeros)
            }
            End::OneAtTheEnd => b.value(counting, &[counted], ty),
        };
        // How many iterations follow the first.
        let further = b.binary_imm(Opcode::ADD, shifts, -i64::from(is_guarded));
        let last = match is_guarded && end == End::OneAtTheEnd {
            true => b.binary(shift, start, shifts),
            false => b.binary(shift, once, further),
        };
        let trips = b.binary_imm(Opcode::ADD, shifts, (!is_guarded).into());
        for counter in func.params(self.header).to_vec() {
            let Some(step) = self.step_of(func, counter) else { continue };
            let (first, after) =
                (func.across(self.entry, counter), func.across(self.back, counter));
            let (counter_type, mut b) = (func.ty(first), self.before(func));
            let count = b.resize(counter_type, trips, false);
            let moved = b.mul(count, step);
            let total = b.add(first, moved);
            self.replace_after(func, after, total);
        }
        tallies.into_iter().for_each(|tally| self.finish_tally(func, tally, start));
        self.replace_after(func, next, last);

        let left = func.add_merged_param(self.header, ty, |_, _| further);
        let mut b = func.at_end(self.header);
        let fewer = b.binary_imm(Opcode::ADD, left, -1);
        let goes_on = b.icmp_imm(if self.stays_if { IntCC::Ne } else { IntCC::Eq }, fewer, -1);
        func.set_argument(self.back, func.params(self.header).len() - 1, fewer);
        func.rewrite(func.terminator(self.header), Opcode::BRANCH, &[goes_on]);
        let has_one = Comparison { cc: IntCC::Ne, lhs: counted, rhs: func.zero(ty) };
        if end == End::OneAtTheEnd
            && decided_at(func, dominators, func.source(self.entry), has_one) != Some(true)
        {
            awaited.push((self.entry, counted));
        }
        Some("a count of bits")
    }
}

/// A loop that waits for a one never ends without any.
pub fn spin_if_zero(func: &mut Function, entry: Edge, value: Value) {
    let b = &mut func.at_end(func.source(entry));
    let (head, has_one) = (b.block(), b.icmp_imm(IntCC::Ne, value, 0));
    let terminator = b.terminator(head);
    let (onward, spin) = (b.split_block(terminator), b.add_block());
    let branch = b.at_end(head).branch(has_one, onward, spin);
    b.edges(branch).zip([2000, 1]).for_each(|(edge, weight)| b.set_weight(edge, weight));
    b.at_end(spin).jump(spin, &[]);
}
