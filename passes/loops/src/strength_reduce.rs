//! Makes each affine address in an innermost loop free: an addressing mode of an existing counter,
//! or a pointer of its own. A counter that is then left only to end the loop is dropped.
//!
//!     before                           after
//!     loop(i):                         loop(p):
//!       x = load a + i * 12 + 4          x = load p + 4
//!       branch i + 1 < n, loop(i + 1)    branch p + 12 != end, loop(p + 12)
//!
//! The step may be a value that the loop does not change, as down a column of a matrix.
//!
//! Always legal, since the new addresses equal the old. The new test is legal when the trip count is
//! exact and the pointer is used in every iteration, so that it cannot wrap round before the end.

use passel_sdk::analysis::{
    Affine, Dominators, Extension, Inductions, Linear, Loop, Loops, Term, decompose,
};
use passel_sdk::ir::{Block, Function, Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::target::AddressMode;

const POINTERS: PassOption<u32> =
    PassOption::count("pointers", 6, "The most pointers to add to one loop");

pub const PASS: Pass =
    Pass::function("strength-reduce", "Turns multiplied addresses into stepped ones", run)
        .options(&[POINTERS.spec()])
        .breaks(&[Property::LCSSA]);

/// A pointer that the pass added.
struct Stepped {
    affine: Affine,
    param: Value,
    next: Value,
}

fn run(cx: &mut Context, func: &mut Function) {
    let Some((dominators, loops)) = crate::canonical(cx, func) else { return };
    for this in loops.leaves() {
        let Some(inductions) =
            Inductions::of(func, &loops, this).filter(|found| !found.variables.is_empty())
        else {
            continue;
        };
        let mut reducer = Reducer {
            cx,
            inductions,
            header: loops.header(this),
            bases: Vec::new(),
            pointers: Vec::new(),
            strided: Vec::new(),
        };
        let latch = func.source(reducer.inductions.back);
        for &block in loops.blocks(this) {
            for inst in func.body(block).collect::<Vec<_>>() {
                if !func.is_removed(inst) {
                    reducer.reduce(func, inst, dominators.dominates(block, latch));
                }
            }
        }
        reducer.replace_test(func, &dominators, &loops, this);
    }
}

struct Reducer<'a> {
    cx: &'a Context<'a>,
    inductions: Inductions<'a>,
    header: Block,
    /// Invariant addresses already computed in the preheader.
    bases: Vec<(Linear, Value)>,
    pointers: Vec<Stepped>,
    /// Added pointers whose step is not a constant, each with the address that it stands for.
    strided: Vec<(Linear, Value)>,
}

/// The address and the type of an access whose first operand is an address.
fn accessed(func: &Function, inst: Inst) -> Option<(Value, Type)> {
    match func.view(inst) {
        View::Load(load) | View::SpeculativeLoad(load) => {
            Some((load.address, func.ty(func.result(inst))))
        }
        View::MaskedLoad(load) => Some((load.address, func.ty(load.fallback))),
        View::Store(store) => Some((store.address, func.ty(store.value))),
        View::MaskedStore(store) => Some((store.address, func.ty(store.value))),
        _ => None,
    }
}

impl Reducer<'_> {
    fn reduce(&mut self, func: &mut Function, inst: Inst, every_iteration: bool) -> Option<()> {
        let (address, ty) = accessed(func, inst)?;
        let sum = Linear::of(func, address);
        let new = match self.inductions.affine_sum(func, &sum, func.pointer_type()) {
            Some(affine) if affine.step == 0 => return None,
            Some(affine) => self.affine(func, inst, sum, affine, every_iteration)?,
            None if every_iteration => self.strided(func, inst, sum, ty)?,
            None => return None,
        };
        func.set_use(func.operand_uses(inst).next()?, new);
        func.remove_if_dead(address);
        Some(())
    }

    fn is_legal(&self, ty: Type, scale: i64, offset: i64) -> bool {
        let mode = AddressMode { has_symbol: false, has_base: true, scale, offset };
        self.cx.target().is_legal_address(mode, ty)
    }

    /// A cheaper form of an address that moves by a constant.
    fn affine(
        &mut self,
        func: &mut Function,
        inst: Inst,
        sum: Linear,
        affine: Affine,
        every_iteration: bool,
    ) -> Option<Value> {
        let (address, ty) = accessed(func, inst)?;
        let mut moving = sum
            .terms
            .iter()
            .copied()
            .filter(|term| !self.inductions.is_invariant(func, term.value));
        let index = moving
            .next()
            .filter(|term| moving.next().is_none() && term.extension == Extension::None);
        if index.is_some_and(|term| func.ty(term.value).is_pointer() && sum.terms.len() == 1) {
            return None;
        }
        match index.filter(|term| {
            func.ty(term.value) == func.offset_type()
                && self.is_legal(ty, term.factor, sum.constant)
        }) {
            Some(index) => self.indexed(func, inst, address, sum, index),
            None if every_iteration => self.stepped(func, inst, affine, ty),
            None => None,
        }
    }

    /// `base + index * scale + offset`, unless the address is as cheap already.
    fn indexed(
        &mut self,
        func: &mut Function,
        inst: Inst,
        address: Value,
        sum: Linear,
        index: Term,
    ) -> Option<Value> {
        if let View::PtrAdd(add) = func.view_of(decompose(func, address).0) {
            let unscaled = if let View::Shl(shift) = func.view_of(add.offset) {
                shift.lhs
            } else {
                add.offset
            };
            if self.inductions.is_invariant(func, add.base) && unscaled == index.value {
                return None;
            }
        }
        let mut invariant = Linear { constant: 0, ..sum.clone() };
        invariant.add_term(Term { factor: index.factor.wrapping_neg(), ..index });
        let base = self.bases.iter().find(|(known, _)| *known == invariant).map(|&(_, base)| base);
        let base = base.unwrap_or_else(|| self.in_preheader(func, &invariant));
        self.bases.push((invariant, base));
        let mut b = func.before(inst);
        let offset = b.scale(index.value, index.factor);
        let moved = b.ptradd(base, offset);
        Some(b.ptradd_imm(moved, sum.constant))
    }

    fn in_preheader(&self, func: &mut Function, address: &Linear) -> Value {
        let ty = func.pointer_type();
        address.emit(&mut func.at_end(func.source(self.inductions.entry)), ty)
    }

    fn stepped(
        &mut self,
        func: &mut Function,
        inst: Inst,
        affine: Affine,
        ty: Type,
    ) -> Option<Value> {
        let reach = |known: &Stepped| {
            let offset = affine.start.distance_from(&known.affine.start).filter(|&offset| {
                known.affine.step == affine.step && self.is_legal(ty, 0, offset)
            })?;
            Some((known.param, offset))
        };
        if let Some((param, offset)) = self.pointers.iter().find_map(reach) {
            return Some(func.before(inst).ptradd_imm(param, offset));
        } else if !self.has_room() {
            return None;
        }
        let start = self.in_preheader(func, &affine.start);
        let step = func.before(inst).offset(affine.step);
        let (param, next) = self.add_pointer(func, start, step);
        self.pointers.push(Stepped { affine, param, next });
        Some(param)
    }

    /// A pointer for an address that is affine but for one product of a counter and an invariant.
    fn strided(&mut self, func: &mut Function, inst: Inst, sum: Linear, ty: Type) -> Option<Value> {
        let reach = |(known, param): &(Linear, Value)| {
            Some((*param, sum.distance_from(known).filter(|&offset| self.is_legal(ty, 0, offset))?))
        };
        if let Some((param, offset)) = self.strided.iter().find_map(reach) {
            return Some(func.before(inst).ptradd_imm(param, offset));
        }
        let (inductions, word) = (&self.inductions, func.offset_type());
        let as_product = |&term: &Term| {
            let View::Mul(op) = func.view_of(term.value) else { return None };
            let is_fixed = |value| inductions.is_invariant(func, value);
            let (moving, stride) =
                if is_fixed(op.rhs) { (op.lhs, op.rhs) } else { (op.rhs, op.lhs) };
            (func.ty(stride) == word && is_fixed(stride) && !is_fixed(moving))
                .then_some((term, moving, stride))
        };
        let (product, moving, stride) =
            sum.terms.iter().find_map(as_product).filter(|_| self.has_room())?;
        let mut rest = sum.clone();
        rest.add_term(Term { factor: product.factor.wrapping_neg(), ..product });
        let rest = inductions.affine_sum(func, &rest, func.pointer_type())?;
        let moving = inductions.affine_sum(func, &Linear::of(func, moving), word)?;

        let base = self.in_preheader(func, &rest.start);
        let mut b = func.at_end(func.source(inductions.entry));
        let (first, unit) = (moving.start.emit(&mut b, word), b.scale(stride, product.factor));
        let (distance, step) = (b.mul(first, unit), b.scale(unit, moving.step));
        let (start, step) = (b.ptradd(base, distance), b.binary_imm(Opcode::ADD, step, rest.step));
        let (param, _) = self.add_pointer(func, start, step);
        self.strided.push((sum, param));
        Some(param)
    }

    fn has_room(&self) -> bool {
        self.pointers.len() + self.strided.len() < self.cx.option(POINTERS) as usize
    }

    /// Gives a new parameter of the loop, and its value in the next iteration.
    fn add_pointer(&self, func: &mut Function, start: Value, step: Value) -> (Value, Value) {
        let param = func.add_merged_param(self.header, func.pointer_type(), |_, _| start);
        // Just before the test, so that the old value is dead by then.
        let latch = func.terminator(func.source(self.inductions.back));
        let test = func
            .previous_inst(latch)
            .filter(|&last| func.opcode(last) == Opcode::ICMP)
            .unwrap_or(latch);
        let next = func.before(test).ptradd(param, step);
        func.set_argument(self.inductions.back, func.params(self.header).len() - 1, next);
        (param, next)
    }

    /// Ends the loop by a new pointer, if its counter has no other use.
    fn replace_test(
        &self,
        func: &mut Function,
        dominators: &Dominators,
        loops: &Loops,
        this: Loop,
    ) -> Option<()> {
        let pointer = self.pointers.first()?;
        let &[exit] = loops.exits(func, this).as_slice() else { return None };
        let terminator = func.terminator(func.source(self.inductions.back));
        let View::Branch(branch) = func.view(terminator) else { return None };
        let View::Icmp(compare) = func.view_of(branch.condition) else { return None };
        let counter = self
            .inductions
            .variables
            .iter()
            .find(|v| v.next == compare.lhs || v.next == compare.rhs)?;
        let only_counts = func.use_count(counter.param) == 1
            && func.use_count(counter.next) == 2
            && func.use_count(branch.condition) == 1;
        let may_stop = loops
            .blocks(this)
            .iter()
            .any(|&block| func.body(block).any(|inst| func.opcode(inst) == Opcode::CALL));
        let count = self
            .inductions
            .exit_count(func, dominators, exit)
            .filter(|count| count.is_exact && only_counts && !may_stop)?;

        let ty = func.pointer_type();
        let mut b = func.at_end(func.source(self.inductions.entry));
        let count = count.emit(&mut b);
        let last = pointer.affine.emit_at(&mut b, ty, count);
        let end = b.ptradd_imm(last, pointer.affine.step);
        let cc = if exit == branch.if_true { IntCC::Eq } else { IntCC::Ne };
        let test = func.before(terminator).icmp(cc, pointer.next, end);
        func.replace_inst(func.def_inst(branch.condition)?, test);
        Some(())
    }
}
