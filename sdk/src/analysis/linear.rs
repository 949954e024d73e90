//! Integers and pointers as sums of other values, each times a constant.

use crate::ir::{Builder, Flags, Function, Opcode, Type, Value, View, sign_extend};
use smallvec::SmallVec;

/// How a value is brought to the width of the sum that it is in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Extension {
    /// It is at least as wide.
    None,
    /// As by `sext`.
    Sign,
    /// As by `zext`.
    Zero,
}

impl Extension {
    /// The flag that lets this extension move through an addition or a multiplication.
    pub fn needs(self) -> Flags {
        match self {
            Extension::None => Flags::NONE,
            Extension::Sign => Flags::NSW,
            Extension::Zero => Flags::NUW,
        }
    }
}

/// One value of a [`Linear`], times a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Term {
    /// An integer or pointer that was not taken apart further.
    pub value: Value,
    /// Applied before the multiplication.
    pub extension: Extension,
    /// Wraps at the width of the sum.
    pub factor: i64,
}

/// `constant + terms`, wrapping at a width of at most 64 bits. Equal sums compare equal.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Linear {
    /// Sign-extended from the width of the sum, once that is [`wrapped`](Linear::wrapped).
    pub constant: i64,
    /// In order of value, none with a factor of zero.
    pub terms: SmallVec<[Term; 3]>,
}

impl Linear {
    /// A sum without terms.
    pub fn constant(constant: i64) -> Linear {
        Linear { constant, terms: SmallVec::new() }
    }

    /// Takes `value` apart as far as its flags allow.
    pub fn of(func: &Function, value: Value) -> Linear {
        Linear::extended(func, value, Extension::None).wrapped(func.ty(value))
    }

    /// Takes apart an extension of `value`.
    pub fn extended(func: &Function, value: Value, extension: Extension) -> Linear {
        let mut sum = Linear::default();
        sum.collect(func, Term { value, extension, factor: 1 }, &mut 24);
        sum
    }

    fn collect(&mut self, func: &Function, term: Term, fuel: &mut u32) {
        let Term { value, extension, factor } = term;
        let number = |value| match extension {
            _ if func.ty(value).lane_bits() > 64 => None,
            Extension::Zero => func.const_bits(value).map(|bits| bits as i64),
            _ => func.const_int(value),
        };
        if let Some(number) = number(value) {
            self.constant = self.constant.wrapping_add(number.wrapping_mul(factor));
            return;
        }
        let is_wide = |value| func.ty(value).lane_bits() > 64;
        let exact = func.flags_of(value).contains(extension.needs());
        let part =
            |value, times: i64| Term { value, extension, factor: factor.wrapping_mul(times) };
        let inner = |value, extension| Term { value, extension, factor };
        let parts = match func.view_of(value) {
            _ if *fuel == 0 => None,
            View::Add(op) if exact => Some((part(op.lhs, 1), Some(part(op.rhs, 1)))),
            View::Sub(op) if exact => Some((part(op.lhs, 1), Some(part(op.rhs, -1)))),
            View::PtrAdd(op) if extension == Extension::None => {
                Some((part(op.base, 1), Some(part(op.offset, 1))))
            }
            View::Mul(op) if exact => number(op.rhs).map(|times| (part(op.lhs, times), None)),
            View::Shl(op) if exact => {
                let amount = number(op.rhs)
                    .filter(|&n| (0..i64::from(func.ty(value).lane_bits()) - 1).contains(&n));
                amount.map(|amount| (part(op.lhs, 1 << amount), None))
            }
            View::Sext(op) if extension != Extension::Zero => {
                Some((inner(op.operand, Extension::Sign), None))
            }
            View::Zext(op) => Some((inner(op.operand, Extension::Zero), None)),
            View::PtrToInt(op) | View::Trunc(op)
                if extension == Extension::None && !is_wide(op.operand) =>
            {
                Some((part(op.operand, 1), None))
            }
            _ => None,
        };
        let Some((first, second)) = parts else { return self.add_term(term) };
        *fuel -= 1;
        self.collect(func, first, fuel);
        if let Some(second) = second {
            self.collect(func, second, fuel);
        }
    }

    /// Merges it with any term of the same value and extension, and drops the two if they cancel.
    pub fn add_term(&mut self, term: Term) {
        match self
            .terms
            .binary_search_by_key(&(term.value, term.extension), |t| (t.value, t.extension))
        {
            Ok(index) => {
                self.terms[index].factor = self.terms[index].factor.wrapping_add(term.factor)
            }
            Err(index) => self.terms.insert(index, term),
        }
        self.terms.retain(|term| term.factor != 0);
    }

    /// `self + other * times`.
    pub fn plus(mut self, other: &Linear, times: i64) -> Linear {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(times));
        for term in &other.terms {
            self.add_term(Term { factor: term.factor.wrapping_mul(times), ..*term });
        }
        self
    }

    /// The same sum with its numbers reduced to the width of `ty`.
    pub fn wrapped(mut self, ty: Type) -> Linear {
        let wrap = |number: i64| sign_extend(number as u128, ty.lane_bits().min(64)) as i64;
        self.constant = wrap(self.constant);
        self.terms.iter_mut().for_each(|term| term.factor = wrap(term.factor));
        self.terms.retain(|term| term.factor != 0);
        self
    }

    /// `None` if the sum has any terms.
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self - other`, if that is a constant.
    pub fn distance_from(&self, other: &Linear) -> Option<i64> {
        (self.terms == other.terms).then(|| self.constant.wrapping_sub(other.constant))
    }

    /// Computes the sum as a `ty`. A pointer is derived from the sum's own pointer, if it has one.
    pub fn emit(&self, b: &mut Builder, ty: Type) -> Value {
        let int = ty.as_int();
        let is_base = |term: &&Term| ty.is_pointer() && b.ty(term.value) == ty && term.factor == 1;
        let base = self.terms.iter().find(is_base).copied();
        let mut terms: SmallVec<[Term; 3]> =
            self.terms.iter().copied().filter(|&t| Some(t) != base).collect();
        terms.sort_by_key(|term| term.factor < 0);
        let mut sum = None;
        for Term { value, extension, factor } in terms {
            let bits = b.ty(value).as_int();
            let value = b.reinterpret(bits, value);
            let value = b.resize(int, value, extension == Extension::Sign);
            sum = Some(match sum {
                Some(sum) if factor < 0 => {
                    let product = b.scale(value, factor.wrapping_neg());
                    b.sub(sum, product)
                }
                Some(sum) => {
                    let product = b.scale(value, factor);
                    b.add(sum, product)
                }
                None => b.scale(value, factor),
            });
        }
        if let Some(base) = base {
            let pointer = sum.map_or(base.value, |sum| b.ptradd(base.value, sum));
            return b.ptradd_imm(pointer, self.constant);
        }
        let sum = match sum {
            Some(sum) if self.constant == 0 => sum,
            Some(sum) => b.binary_imm(Opcode::ADD, sum, self.constant),
            None => b.int(int, self.constant),
        };
        b.reinterpret(ty, sum)
    }
}

impl Builder<'_> {
    /// `value * factor`, by the simplest instruction.
    pub fn scale(&mut self, value: Value, factor: i64) -> Value {
        match factor {
            1 => value,
            -1 => self.neg(value),
            _ if factor > 0 && factor.count_ones() == 1 => {
                self.binary_imm(Opcode::SHL, value, factor.ilog2().into())
            }
            _ => self.binary_imm(Opcode::MUL, value, factor),
        }
    }

    /// An integer or pointer, plus an integer of its width.
    pub fn advance(&mut self, value: Value, amount: Value) -> Value {
        if self.ty(value).is_pointer() {
            self.ptradd(value, amount)
        } else {
            self.add(value, amount)
        }
    }
}
