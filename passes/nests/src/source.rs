//! The loop that is cut up, and which of its values follow from the iteration alone.

use passel_sdk::analysis::{Dominators, ExitCount, Inductions, Linear, Loop, Loops, Term};
use passel_sdk::ir::{Block, Builder, Edge, Function, Inst, Opcode, Value};
use rustc_hash::FxHashMap;

/// A loop whose only exit is at its latch, after a known number of iterations.
pub struct Counted<'l> {
    pub header: Block,
    pub inductions: Inductions<'l>,
    pub exit: Edge,
    pub count: ExitCount,
}

impl<'l> Counted<'l> {
    pub fn of(
        func: &Function,
        dominators: &Dominators,
        loops: &'l Loops,
        this: Loop,
    ) -> Option<Self> {
        let inductions = Inductions::of(func, loops, this)?;
        let [exit] = loops.exits(func, this)[..] else { return None };
        let count = inductions.exit_count(func, dominators, exit)?;
        let is_plain = func.source(exit) == func.source(inductions.back)
            && count.is_exact_unless_skipped()
            && count.ty().bits() <= func.offset_type().bits();
        is_plain.then_some(Counted { header: loops.header(this), inductions, exit, count })
    }

    pub fn emit_trips(&self, b: &mut Builder) -> Value {
        let (count, ty) = (self.count.emit(b), b.offset_type());
        let count = b.resize(ty, count, false);
        b.binary_imm(Opcode::ADD, count, 1)
    }

    /// The header's parameters that are not induction variables.
    pub fn carried(&self, func: &Function) -> Vec<Carried> {
        let params =
            func.params(self.header).iter().filter(|&&param| self.inductions.get(param).is_none());
        params.map(|&param| self.carry(func, param)).collect()
    }

    pub fn carry(&self, func: &Function, param: Value) -> Carried {
        let [start, next] =
            [self.inductions.entry, self.inductions.back].map(|edge| func.across(edge, param));
        Carried { param, start, next }
    }
}

/// A header parameter, with what the entry and the back edge pass to it.
#[derive(Clone, Copy)]
pub struct Carried {
    pub param: Value,
    pub start: Value,
    pub next: Value,
}

/// A parameter of an inner loop that moves by the same amount throughout the nest.
pub struct Walk {
    pub carried: Carried,
    pub step: Linear,
}

/// The loop that is cut into strips. Its iterations are *columns*, and an inner loop's are *rows*.
pub struct Source<'l> {
    pub outer: Counted<'l>,
    pub walks: Vec<Walk>,
    /// What each other block parameter receives, on the one path through the body.
    pub passed: FxHashMap<Value, Value>,
}

impl<'l> Source<'l> {
    pub fn new(outer: Counted<'l>) -> Self {
        Source { outer, walks: Vec::new(), passed: FxHashMap::default() }
    }

    pub fn resolve(&self, value: Value) -> Value {
        self.passed.get(&value).map_or(value, |&passed| self.resolve(passed))
    }

    pub fn is_invariant(&self, func: &Function, value: Value) -> bool {
        self.outer.inductions.is_invariant(func, value)
    }

    pub fn walk(&self, param: Value) -> Option<&Walk> {
        self.walks.iter().find(|walk| walk.carried.param == param)
    }

    /// `next - param`, if that is invariant.
    pub fn step_of(&self, func: &Function, mut next: Linear, param: Value) -> Option<Linear> {
        let own = *next.terms.iter().find(|term| term.value == param && term.factor == 1)?;
        next.add_term(Term { factor: -1, ..own });
        next.terms.iter().all(|term| self.is_invariant(func, term.value)).then_some(next)
    }

    /// Whether a little address arithmetic gives `value` from the column and the row.
    pub fn is_recomputable(&self, func: &Function, value: Value) -> bool {
        self.is_recomputable_within(func, value, 8)
    }

    fn is_recomputable_within(&self, func: &Function, value: Value, depth: u32) -> bool {
        use Opcode as O;
        let value = self.resolve(value);
        let inner =
            |&value: &Value| depth > 0 && self.is_recomputable_within(func, value, depth - 1);
        match func.def_inst(value) {
            _ if self.is_invariant(func, value) => true,
            Some(inst) => {
                matches!(
                    func.opcode(inst),
                    O::ADD | O::SUB | O::MUL | O::SHL | O::PTRADD | O::SEXT | O::ZEXT | O::TRUNC
                ) && func.operands(inst).iter().all(inner)
            }
            None => {
                self.outer.inductions.get(value).is_some()
                    || self.walk(value).is_some_and(|walk| inner(&walk.carried.start))
            }
        }
    }
}

pub fn is_access(func: &Function, inst: Inst) -> bool {
    matches!(func.opcode(inst), Opcode::LOAD | Opcode::STORE)
}

/// Whether `inst` is arithmetic or an ordinary access, on scalars that a lane can hold.
pub fn is_simple(func: &Function, inst: Inst) -> bool {
    let is_scalar = |value| !func.ty(value).is_vector() && func.ty(value).bits() <= 64;
    (func.opcode(inst).is_lanewise() || is_access(func, inst) && func.access(inst).is_plain())
        && func.inputs(inst).chain(func.results(inst)).all(is_scalar)
}
