//! What one integer comparison says about another.

use super::{Dominators, KnownBits, low_bits, sign_bits};
use crate::ir::{Block, Builder, Edge, Function, IntCC, Opcode, Value, View};
use smallvec::SmallVec;

/// The integers from `first` to `first + span`, wrapping round at their width.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Range {
    /// The zero-extended bits of the first member.
    pub first: u64,
    /// One less than the number of members, so a range is never empty.
    pub span: u64,
    /// All ones, at the width.
    mask: u64,
}

impl Range {
    /// The values `x` for which `x cc bound` holds; `None` if there are none.
    pub fn satisfying(cc: IntCC, bound: u64, width: u32) -> Option<Range> {
        let mask = low_bits(width);
        let least = if cc.is_signed() { mask / 2 + 1 } else { 0 };
        let between = |first: u64, last: u64| Range {
            first: first & mask,
            span: last.wrapping_sub(first) & mask,
            mask,
        };
        match cc.unsigned() {
            IntCC::Eq => Some(between(bound, bound)),
            IntCC::Ule => Some(between(least, bound)),
            IntCC::Uge => Some(between(bound, least.wrapping_sub(1))),
            _ => Range::satisfying(cc.inverse(), bound, width)?.complement(),
        }
    }

    /// A range that holds `value`, an integer of at most 64 bits, by its known bits.
    pub fn of(func: &Function, value: Value) -> Range {
        let known = KnownBits::of(func, value);
        let mask = low_bits(known.width);
        if known.is_non_negative() {
            return Range { first: known.ones, span: known.possible() - known.ones, mask };
        }
        let span = low_bits(known.width + 1 - sign_bits(func, value));
        Range { first: !(span / 2) & mask, span, mask }
    }

    pub(crate) fn is_everything(self) -> bool {
        self.span == self.mask
    }

    /// All other values of the width; `None` if there are none.
    pub fn complement(self) -> Option<Range> {
        let first = self.last().wrapping_add(1) & self.mask;
        (!self.is_everything()).then(|| Range { first, span: self.mask - self.span - 1, ..self })
    }

    /// The bits of the last member, which are below `first` if the range wraps.
    pub fn last(self) -> u64 {
        self.first.wrapping_add(self.span) & self.mask
    }

    /// The range of `x + by`, wrapping, for each `x` in this one.
    pub fn shifted(self, by: u64) -> Range {
        Range { first: self.first.wrapping_add(by) & self.mask, ..self }
    }

    /// The values after an extension to `width` bits, unless that splits them in two.
    fn extended(self, signed: bool, width: u32) -> Option<Range> {
        let sign = if signed { self.mask / 2 + 1 } else { 0 };
        (self.first ^ sign <= self.last() ^ sign).then(|| {
            let mask = low_bits(width);
            Range { first: (self.first ^ sign).wrapping_sub(sign) & mask, span: self.span, mask }
        })
    }

    /// Whether every member of `other`, which has the same width, is in this range.
    pub fn contains(self, other: Range) -> bool {
        let start = other.first.wrapping_sub(self.first) & self.mask;
        self.is_everything() || start.checked_add(other.span).is_some_and(|end| end <= self.span)
    }

    /// Both ranges as one, if they touch or overlap.
    pub fn union(self, other: Range) -> Option<Range> {
        let extend = |a: Range, b: Range| {
            let start = u128::from(b.first.wrapping_sub(a.first) & a.mask);
            let span = (start + u128::from(b.span)).clamp(a.span.into(), a.mask.into()) as u64;
            (start <= u128::from(a.span) + 1).then_some(Range { span, ..a })
        };
        extend(self, other).or_else(|| extend(other, self))
    }

    /// Whether every value of this range is in `tested`, or none is.
    pub fn decides(self, tested: Option<Range>) -> Option<bool> {
        match tested {
            Some(tested) if tested.contains(self) => Some(true),
            Some(tested) if !tested.complement()?.contains(self) => None,
            _ => Some(false),
        }
    }

    /// The cheapest test of whether `value` is in this range.
    pub fn emit_test(self, b: &mut Builder, value: Value) -> Value {
        let (first, end, sign) =
            (self.first, self.last().wrapping_add(1) & self.mask, self.mask / 2 + 1);
        let (cc, bound) = match () {
            _ if self.is_everything() => (IntCC::Uge, 0),
            _ if self.span == 0 => (IntCC::Eq, first),
            _ if self.span == self.mask - 1 => (IntCC::Ne, end),
            _ if first == sign => (IntCC::Slt, end),
            _ if end == sign => (IntCC::Sgt, first.wrapping_sub(1)),
            _ if first == 0 => (IntCC::Ult, end),
            _ if end == 0 => (IntCC::Ugt, first - 1),
            _ => {
                let distance = b.binary_imm(Opcode::ADD, value, first.wrapping_neg() as i64);
                return b.icmp_imm(IntCC::Ult, distance, (self.span + 1) as i64);
            }
        };
        b.icmp_imm(cc, value, bound as i64)
    }
}

/// `lhs cc rhs`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Comparison {
    /// The relation, which also says whether the operands are signed.
    pub cc: IntCC,
    /// An integer or a pointer.
    pub lhs: Value,
    /// Of the same type. Only a constant on this side gives a [`Range`].
    pub rhs: Value,
}

impl Comparison {
    /// The comparison that holds when `condition`, an `icmp`, is `truth`.
    pub fn of(func: &Function, condition: Value, truth: bool) -> Option<Comparison> {
        let View::Icmp(compare) = func.view_of(condition) else { return None };
        let cc = if truth { compare.cc } else { compare.cc.inverse() };
        Some(Comparison { cc, lhs: compare.lhs, rhs: compare.rhs })
    }

    /// The same fact, with its sides exchanged.
    pub fn swapped(self) -> Comparison {
        Comparison { cc: self.cc.swapped(), lhs: self.rhs, rhs: self.lhs }
    }

    /// For a comparison with a constant: the value tested, less any constant added to it, and the
    /// range in which it passes.
    pub fn as_range(self, func: &Function) -> Option<(Value, Option<Range>)> {
        let width = Some(func.ty(self.lhs).lane_bits()).filter(|&width| width <= 64)?;
        let range = Range::satisfying(self.cc, func.const_bits(self.rhs)? as u64, width);
        if let View::Add(add) = func.view_of(self.lhs)
            && let Some(added) = func.const_bits(add.rhs)
        {
            return Some((
                add.lhs,
                range.map(|range| range.shifted((added as u64).wrapping_neg())),
            ));
        }
        Some((self.lhs, range))
    }

    /// Whether `other` must hold, or cannot, when this does.
    pub fn decides(self, func: &Function, other: Comparison) -> Option<bool> {
        let this = if self.rhs == other.lhs { self.swapped() } else { self };
        if (this.lhs, this.rhs) == (other.lhs, other.rhs) {
            let implies = |cc: IntCC| outcomes(this.cc) & !outcomes(cc) == 0;
            return implies(other.cc)
                .then_some(true)
                .or(implies(other.cc.inverse()).then_some(false));
        }
        let (tested, passing) = other.as_range(func)?;
        let known = match this.as_range(func) {
            Some((value, range)) if value == tested => range?,
            Some((value, range))
                if let View::Sext(op) | View::Zext(op) = func.view_of(tested)
                    && op.operand == value =>
            {
                range?.extended(
                    matches!(func.view_of(tested), View::Sext(_)),
                    func.ty(tested).lane_bits(),
                )?
            }
            _ if this.lhs == tested => this.bound_by_width(func)?,
            _ if this.lhs == other.lhs => {
                let width = func.ty(other.lhs).lane_bits();
                let passing =
                    Range::satisfying(other.cc, func.const_bits(other.rhs)? as u64, width);
                return this.bound_by_width(func)?.decides(passing);
            }
            _ => return None,
        };
        known.decides(passing)
    }

    /// Whatever the right side is, `x < y` means that `x` is not the largest value.
    fn bound_by_width(self, func: &Function) -> Option<Range> {
        let width = func.ty(self.lhs).lane_bits();
        let extreme = match self.cc {
            IntCC::Ult | IntCC::Ule => KnownBits::of(func, self.rhs).possible(),
            IntCC::Ugt => 0,
            IntCC::Slt => low_bits(width - 1),
            IntCC::Sgt | IntCC::Sge if KnownBits::of(func, self.rhs).is_non_negative() => 0,
            IntCC::Sgt => 1 << (width - 1),
            _ => return None,
        };
        Range::satisfying(self.cc, extreme, width)
    }
}

/// The orders for which `cc` holds. Bit 0 is equal; bits 1 to 4 pair a signed with an unsigned order.
fn outcomes(cc: IntCC) -> u8 {
    match cc {
        IntCC::Eq => 0b00001,
        IntCC::Slt => 0b00110,
        IntCC::Sgt => 0b11000,
        IntCC::Ult => 0b01010,
        IntCC::Ugt => 0b10100,
        _ => outcomes(cc.inverse()) ^ 0b11111,
    }
}

/// The conditions, each with its truth, that are settled once `edge` is taken.
pub fn settled_by(func: &Function, edge: Edge) -> SmallVec<[(Value, bool); 4]> {
    let mut settled = SmallVec::new();
    if let View::Branch(branch) = func.view(func.terminator(func.source(edge))) {
        settled.push((branch.condition, edge == branch.if_true));
    }
    for index in 0..8 {
        let Some(&(condition, truth)) = settled.get(index) else { break };
        match (func.view_of(condition), truth) {
            (View::And(op), true) | (View::Or(op), false) => {
                settled.extend([(op.lhs, truth), (op.rhs, truth)])
            }
            (View::Xor(op), _) if func.is_ones(op.rhs) => settled.push((op.lhs, !truth)),
            _ => {}
        }
    }
    settled
}

/// Whether taking `edge` decides `question`.
pub fn decided_by(func: &Function, edge: Edge, question: Comparison) -> Option<bool> {
    let mut settled = settled_by(func, edge).into_iter();
    settled.find_map(|(condition, truth)| {
        Comparison::of(func, condition, truth)?.decides(func, question)
    })
}

/// Whether one of the nearer branches on the way to `block` decides `question`.
pub fn decided_at(
    func: &Function,
    dominators: &Dominators,
    block: Block,
    question: Comparison,
) -> Option<bool> {
    let mut edges =
        dominators.ancestors(block).take(12).filter_map(|block| func.only_incoming(block));
    edges.find_map(|edge| decided_by(func, edge, question))
}
