//! Values that move by a constant in each iteration of a loop, and the trip counts they give.

use super::{Comparison, Dominators, Extension, Linear, Loop, Loops, Term, decided_at, low_bits};
use crate::ir::{Builder, Edge, Flags, Function, IntCC, Opcode, Type, Value, View};
use smallvec::SmallVec;

/// A header parameter that moves by a constant.
#[derive(Clone, Copy, Debug)]
pub struct Induction {
    /// An integer or pointer of 8 to 64 bits.
    pub param: Value,
    /// What the entry edge passes.
    pub start: Value,
    /// What the back edge passes.
    pub next: Value,
    /// `next - param`, in bytes for a pointer. It is never zero, and the sum may wrap.
    pub step: i64,
}

/// `start + step * iteration`, where `start` is invariant and iterations count from 0.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Affine {
    /// The value in iteration 0.
    pub start: Linear,
    /// Zero for an invariant; in bytes for a pointer.
    pub step: i64,
}

impl Affine {
    /// Computes the value, as a `ty`, in the iteration with this unsigned number.
    pub fn emit_at(&self, b: &mut Builder, ty: Type, iteration: Value) -> Value {
        let start = self.start.emit(b, ty);
        let iteration = b.resize(ty.as_int(), iteration, false);
        let moved = b.scale(iteration, self.step);
        b.advance(start, moved)
    }
}

/// The induction variables of a loop that has one way in and one back edge.
#[derive(Clone)]
pub struct Inductions<'l> {
    loops: &'l Loops,
    this: Loop,
    /// The only edge into the header from outside the loop.
    pub entry: Edge,
    /// The only edge into the header from inside it.
    pub back: Edge,
    /// In the order of the header's parameters. There may be none.
    pub variables: SmallVec<[Induction; 4]>,
}

impl<'l> Inductions<'l> {
    /// `None` if the loop has several ways in, or several back edges.
    pub fn of(func: &Function, loops: &'l Loops, this: Loop) -> Option<Inductions<'l>> {
        let (entry, back) = (loops.entry_edge(func, this)?, loops.back_edge(func, this)?);
        let induction = |&param: &Value| {
            let next = func.across(back, param);
            let sum = countable_sum(func, next)?;
            // An extension that is truncated again changes nothing.
            let [Term { value, factor: 1, .. }] = sum.terms[..] else { return None };
            let start = func.across(entry, param);
            (value == param && sum.constant != 0).then_some(Induction {
                param,
                start,
                next,
                step: sum.constant,
            })
        };
        let variables = func.params(loops.header(this)).iter().filter_map(induction).collect();
        Some(Inductions { loops, this, entry, back, variables })
    }

    /// `None` unless `param` is a header parameter that moves by a constant.
    pub fn get(&self, param: Value) -> Option<&Induction> {
        self.variables.iter().find(|variable| variable.param == param)
    }

    /// Whether `value` is a constant, or is defined outside the loop.
    pub fn is_invariant(&self, func: &Function, value: Value) -> bool {
        self.loops.is_invariant(func, self.this, value)
    }

    /// `value` as a function of the iteration.
    pub fn affine(&self, func: &Function, value: Value) -> Option<Affine> {
        self.affine_sum(func, &countable_sum(func, value)?, func.ty(value))
    }

    /// A sum of width `ty` as a function of the iteration.
    pub fn affine_sum(&self, func: &Function, sum: &Linear, ty: Type) -> Option<Affine> {
        let (mut start, mut step) = (Linear::constant(sum.constant), 0i64);
        for &term in &sum.terms {
            if self.is_invariant(func, term.value) {
                start.add_term(term);
                continue;
            }
            let variable = self.get(term.value)?;
            let extension = if func.ty(term.value).bits() >= ty.bits() {
                Extension::None
            } else {
                term.extension
            };
            let stride = Self::extended_step(func, variable, extension)?;
            start = start.plus(&Linear::extended(func, variable.start, extension), term.factor);
            step = step.wrapping_add(stride.wrapping_mul(term.factor));
        }
        Some(Affine { start: start.wrapped(ty), step: Linear::constant(step).wrapped(ty).constant })
    }

    /// How far the extended variable moves, if it never wraps.
    pub fn extended_step(
        func: &Function,
        variable: &Induction,
        extension: Extension,
    ) -> Option<i64> {
        if extension == Extension::None {
            return Some(variable.step);
        }
        let next = Linear::extended(func, variable.next, extension);
        (next.terms[..] == [Term { value: variable.param, extension, factor: 1 }])
            .then_some(next.constant)
    }

    /// How often the loop passes `exit` by, if it tests an affine value in every iteration.
    pub fn exit_count(
        &self,
        func: &Function,
        dominators: &Dominators,
        exit: Edge,
    ) -> Option<ExitCount> {
        let View::Branch(branch) = func.view(func.terminator(func.source(exit))) else {
            return None;
        };
        let every_time = dominators.dominates(func.source(exit), func.source(self.back));
        let stays = Comparison::of(func, branch.condition, exit != branch.if_true)
            .filter(|_| every_time)?;
        let (lhs, rhs) = (self.affine(func, stays.lhs)?, self.affine(func, stays.rhs)?);
        let (stays, moving, bound) =
            if lhs.step == 0 { (stays.swapped(), rhs, lhs) } else { (stays, lhs, rhs) };
        let ty = func.ty(stays.lhs);
        let rising = moving.step > 0;
        let towards = match stays.cc.unsigned() {
            IntCC::Ne => true,
            IntCC::Eq => false,
            cc => matches!(cc, IntCC::Ult | IntCC::Ule) == rising,
        };
        if moving.step == 0 || bound.step != 0 || !towards {
            return None;
        }
        let stride = moving.step.unsigned_abs();
        let no_wrap = if ty.is_pointer() {
            Flags::INBOUNDS
        } else if stays.cc.is_signed() || stays.cc == IntCC::Ne {
            Flags::NSW
        } else {
            Flags::NUW
        };
        let next = self.get(stays.lhs).map_or(stays.lhs, |variable| variable.next);
        let cannot_wrap =
            self.variables.iter().any(|v| v.next == next) && func.flags_of(next).contains(no_wrap);
        let is_exact = match stays.cc {
            // A larger stride may step over the bound.
            IntCC::Ne => stride == 1,
            cc => cannot_wrap || stride == 1 && !cc.holds_when_equal(),
        };
        let mut count = ExitCount {
            ty,
            cc: stays.cc,
            first: moving.start,
            bound: bound.start,
            step: moving.step,
            is_exact,
            starts_in_range: false,
        };
        count.starts_in_range = self.starts_in_range(func, dominators, stays, &count);
        Some(count)
    }

    /// Whether a test on the way into the loop shows that the first value is not past the bound.
    fn starts_in_range(
        &self,
        func: &Function,
        dominators: &Dominators,
        stays: Comparison,
        count: &ExitCount,
    ) -> bool {
        let Some(variable) = self.variables.iter().find(|variable| variable.next == stays.lhs)
        else {
            return false;
        };
        let on_entry = Comparison { lhs: variable.start, ..stays };
        let on_entry = if func.is_constant(on_entry.lhs) { on_entry.swapped() } else { on_entry };
        count.step.unsigned_abs() == 1
            && decided_at(func, dominators, func.source(self.entry), on_entry) == Some(true)
    }
}

/// `value` taken apart, if it is an integer or a pointer of 8 to 64 bits.
fn countable_sum(func: &Function, value: Value) -> Option<Linear> {
    let ty = func.ty(value);
    let is_countable = !ty.is_vector() && !ty.is_float() && (8..=64).contains(&ty.bits());
    is_countable.then(|| Linear::of(func, value))
}

/// How many times a loop goes past one of its exits before taking it, if it takes no other.
#[derive(Clone, Debug)]
pub struct ExitCount {
    ty: Type,
    /// The loop stays while `first + step * iteration cc bound`.
    cc: IntCC,
    first: Linear,
    bound: Linear,
    step: i64,
    /// Otherwise the count is only a lower bound.
    pub is_exact: bool,
    starts_in_range: bool,
}

impl ExitCount {
    /// The type of [`ExitCount::emit`]'s result, which is unsigned.
    pub fn ty(&self) -> Type {
        self.ty.as_int()
    }

    fn distance(&self) -> Linear {
        let sign = self.step.signum();
        Linear::default().plus(&self.bound, sign).plus(&self.first, -sign).wrapped(self.ty)
    }

    /// For a test of inequality with a stride above 1: the count is exact if this is a multiple
    /// of the stride, as it is whenever no other exit ends the loop.
    pub fn is_exact_unless_skipped(&self) -> bool {
        self.is_exact || self.cc == IntCC::Ne && self.step.unsigned_abs().is_power_of_two()
    }

    /// What [`ExitCount::emit`] computes, if that is known now and fits 64 bits.
    pub fn as_constant(&self) -> Option<u64> {
        let mask = low_bits(self.ty.bits());
        let (distance, stride) =
            (self.distance().as_constant()? as u64 & mask, self.step.unsigned_abs());
        if self.cc == IntCC::Ne {
            return Some(distance / stride);
        }
        let bits = |sum: &Linear| sum.as_constant().map(|number| u128::from(number as u64 & mask));
        let enters = match (bits(&self.first), bits(&self.bound)) {
            (Some(first), Some(bound)) => {
                crate::ir::fold_int_compare(self.cc, self.ty, first, bound)
            }
            // Two pointers into one object.
            _ if self.ty.is_pointer() && distance <= mask / 2 => {
                distance > 0 || self.cc.holds_when_equal()
            }
            _ => return None,
        };
        let last = distance.wrapping_sub((!self.cc.holds_when_equal()).into());
        if enters { (last / stride).checked_add(1) } else { Some(0) }
    }

    /// Computes the count, somewhere that the loop's invariants are available.
    pub fn emit(&self, b: &mut Builder) -> Value {
        let (count, enters) = self.emit_if_entered(b);
        let zero = b.zero(self.ty());
        enters.map_or(count, |enters| b.select(enters, count, zero))
    }

    /// The count, and any condition without which it is really zero.
    pub fn emit_if_entered(&self, b: &mut Builder) -> (Value, Option<Value>) {
        let (ty, stride) = (self.ty(), self.step.unsigned_abs() as i64);
        if let Some(count) = self.as_constant() {
            return (b.int(ty, count as i64), None);
        }
        let divide = |b: &mut Builder, value| {
            if stride == 1 { value } else { b.binary_imm(Opcode::UDIV, value, stride) }
        };
        if self.cc == IntCC::Ne {
            let distance = self.distance().emit(b, ty);
            return (divide(b, distance), None);
        }
        let last =
            self.distance().plus(&Linear::constant(-1), (!self.cc.holds_when_equal()).into());
        let count = if stride == 1 {
            last.plus(&Linear::constant(1), 1).emit(b, ty)
        } else {
            let last = last.emit(b, ty);
            let whole = divide(b, last);
            b.binary_imm(Opcode::ADD, whole, 1)
        };
        if self.starts_in_range {
            return (count, None);
        }
        let (first, bound) = (self.first.emit(b, self.ty), self.bound.emit(b, self.ty));
        (count, Some(b.icmp(self.cc, first, bound)))
    }
}
