//! Compares conditions by their truth tables.

use passel_sdk::ir::{Function, Type, Value, View};
use smallvec::SmallVec;

/// The truth table of each of the six unknowns that fit in 64 rows.
const COLUMNS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// The unknowns met so far in the conditions of one question.
#[derive(Default)]
pub struct Logic {
    unknowns: SmallVec<[Value; 6]>,
}

impl Logic {
    /// Whether two conditions are certain to be equal.
    pub fn equivalent(func: &Function, a: Value, b: Value) -> bool {
        let mut logic = Logic::default();
        a == b || logic.table(func, a).is_some_and(|table| logic.table(func, b) == Some(table))
    }

    /// Whether two conditions are certain never to hold together.
    pub fn excludes(func: &Function, a: Value, b: Value) -> bool {
        let mut logic = Logic::default();
        logic.table(func, a).zip(logic.table(func, b)).is_some_and(|(a, b)| a & b == 0)
    }

    /// Whether `b` is certain to hold when `a` has this truth.
    pub fn implies(func: &Function, (a, truth): (Value, bool), b: Value) -> bool {
        let mut logic = Logic::default();
        logic
            .table(func, a)
            .zip(logic.table(func, b))
            .is_some_and(|(a, b)| if truth { a } else { !a } & !b == 0)
    }

    /// Whether a condition is certain to hold.
    pub fn always(func: &Function, condition: Value) -> bool {
        Logic::default().table(func, condition) == Some(u64::MAX)
    }

    /// `None` if there are too many unknowns.
    fn table(&mut self, func: &Function, condition: Value) -> Option<u64> {
        self.evaluate(func, condition, &mut 256)
    }

    fn evaluate(&mut self, func: &Function, condition: Value, fuel: &mut u32) -> Option<u64> {
        *fuel = fuel.checked_sub(1).filter(|_| func.ty(condition) == Type::I1)?;
        let mut of = |value| self.evaluate(func, value, fuel);
        Some(match func.view_of(condition) {
            View::And(op) => of(op.lhs)? & of(op.rhs)?,
            View::Or(op) => of(op.lhs)? | of(op.rhs)?,
            View::Xor(op) => of(op.lhs)? ^ of(op.rhs)?,
            View::Select(op) => {
                of(op.condition)? & of(op.if_true)? | !of(op.condition)? & of(op.if_false)?
            }
            _ => match func.const_int(condition) {
                Some(truth) => truth as u64,
                None => self.unknown(func, condition)?,
            },
        })
    }

    fn unknown(&mut self, func: &Function, condition: Value) -> Option<u64> {
        for (&known, column) in self.unknowns.iter().zip(COLUMNS) {
            let (same, opposite) = match (func.view_of(known), func.view_of(condition)) {
                (View::Icmp(a), View::Icmp(b)) if (a.lhs, a.rhs) == (b.lhs, b.rhs) => {
                    (a.cc == b.cc, a.cc == b.cc.inverse())
                }
                (View::Fcmp(a), View::Fcmp(b)) if (a.lhs, a.rhs) == (b.lhs, b.rhs) => {
                    (a.cc == b.cc, a.cc == b.cc.inverse())
                }
                _ => (known == condition, false),
            };
            if same || opposite {
                return Some(if same { column } else { !column });
            }
        }
        self.unknowns.push(condition);
        COLUMNS.get(self.unknowns.len() - 1).copied()
    }
}
