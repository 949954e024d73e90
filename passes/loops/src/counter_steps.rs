//! Ends the life of a counter's old value where its new one starts, so that they share a register.
//!
//!     before                          after
//!     loop(p, n): q = ptradd p, 1     loop(p, n): x = load p
//!                 m = add n, -1                   q = ptradd p, 1
//!                 x = load p                      m = add n, -1
//!                 branch n != 0                   branch m != -1
//!
//! The step moves down past the old value's uses. Those that it cannot pass use the new value less
//! the step, if that is free for all of them: in an address, in a test for equality, or after the loop.
//! Legal because wrapping arithmetic gives the old value back exactly.

use passel_sdk::analysis::{Dominators, Loop, Loops};
use passel_sdk::ir::{Flags, Function, Inst, Opcode, Use, Value, View};
use passel_sdk::plugin::{Context, Pass, Property};

pub const PASS: Pass =
    Pass::function("counter-steps", "Steps each counter after the last use of its old value", run)
        .breaks(&[Property::LCSSA]);

/// These bound the time for each counter.
const MOST_USES: usize = 32;
const WINDOW: usize = 64;

struct Step {
    old: Value,
    inst: Inst,
    size: i64,
}

fn run(cx: &mut Context, func: &mut Function) {
    if func.block_count() == 1 {
        return;
    }
    let (dominators, loops) = (cx.analyses().dominators(func), cx.analyses().loops(func));
    for &header in dominators.reverse_postorder() {
        let Some(this) = loops.headed_by(header) else { continue };
        for old in func.params(header).to_vec() {
            if let Some(step) = only_step(func, old).filter(|_| func.use_count(old) <= MOST_USES) {
                step.delay(func);
                step.rebase(func, &dominators, &loops, this);
            }
        }
    }
    // An interpreter steps its counters in many places, on the way to a join.
    for block in dominators.reverse_postorder().iter().filter(|&&block| loops.of(block).is_some()) {
        let View::Jump(jump) = func.view(func.terminator(*block)) else { continue };
        let steps = func.arguments(jump.edge).iter().filter_map(|&new| Step::to(func, new));
        steps.collect::<Vec<_>>().iter().for_each(|step| step.delay(func));
    }
}

fn only_step(func: &Function, old: Value) -> Option<Step> {
    let steps = func.incoming_values(old).filter_map(|(_, new)| Step::to(func, new));
    let mut steps = steps.filter(|step| step.old == old);
    steps.next().filter(|first| steps.all(|other| other.inst == first.inst))
}

impl Step {
    /// The small step that gives `new`, if one does.
    fn to(func: &Function, new: Value) -> Option<Step> {
        let (View::Add(_) | View::PtrAdd(_)) = func.view_of(new) else { return None };
        let inst = func.def_inst(new).filter(|_| !func.ty(new).is_vector())?;
        let &[old, size] = func.operands(inst) else { return None };
        let size = func.const_int(size).filter(|size| size.unsigned_abs() <= 128)?;
        (!func.is_constant(old)).then_some(Step { old, inst, size })
    }

    fn following<'f>(&self, func: &'f Function) -> impl Iterator<Item = Inst> + use<'f> {
        std::iter::successors(func.next_inst(self.inst), |&inst| func.next_inst(inst)).take(WINDOW)
    }

    fn delay(&self, func: &mut Function) {
        let new = func.result(self.inst);
        let passable = self.following(func).take_while(|&inst| {
            func.next_inst(inst).is_some() && !func.operands(inst).contains(&new)
        });
        // Selection folds a constant offset into the access, which then reads the old value.
        let is_old = |&value: &Value| {
            value == self.old
                || matches!(func.view_of(value), View::PtrAdd(add) if add.base == self.old && func.is_constant(add.offset))
        };
        let last = passable.filter(|&inst| func.operands(inst).iter().any(is_old)).last();
        if let Some(next) = last.and_then(|last| func.next_inst(last)) {
            func.move_before(self.inst, next);
        }
    }

    fn rebase(&self, func: &mut Function, dominators: &Dominators, loops: &Loops, this: Loop) {
        let (home, new) = (func.block_of(self.inst), func.result(self.inst));
        let is_tested_last = |inst| {
            func.opcode(inst) == Opcode::ICMP
                && func.users(func.result(inst)).eq([func.terminator(home)])
        };
        let following: Vec<Inst> = self.following(func).collect();
        let is_late = |&place: &Use| match func.block_of(func.user(place)) {
            block if block == home => {
                following.contains(&func.user(place)) || is_tested_last(func.user(place))
            }
            block => dominators.is_reachable(block) && dominators.dominates(home, block),
        };
        let is_free = |&place: &Use| {
            let user = func.user(place);
            match func.view(user) {
                _ if !loops.contains(this, func.block_of(user)) => true,
                View::Icmp(compare) => {
                    compare.cc.is_equality() && func.const_int(compare.rhs).is_some()
                }
                View::PtrAdd(add) => func.const_int(add.offset).is_some(),
                View::Load(_) => !func.ty(func.result(user)).is_vector(),
                View::Store(store) => store.value != self.old && !func.ty(store.value).is_vector(),
                _ => false,
            }
        };
        let late: Vec<Use> = func.uses(self.old).filter(is_late).collect();
        if late.is_empty() || !late.iter().all(is_free) {
            return;
        }
        func.drop_flags(self.inst, Flags::POISONING);
        for place in late {
            let (user, opcode) = (func.user(place), func.opcode(self.inst));
            let mut b = func.before(user);
            match (b.view(user), b.operands(user).get(1).and_then(|&second| b.const_int(second))) {
                (View::Icmp(compare), Some(bound)) if compare.cc.is_equality() => {
                    let (ty, template) = (b.ty(new), b.template(user));
                    let bound = b.int(ty, bound.wrapping_add(self.size));
                    b.rewrite(user, template, &[new, bound]);
                    if b.block_of(user) == home && !following.contains(&user) {
                        let terminator = b.terminator(home);
                        b.move_before(user, terminator);
                    }
                }
                (View::PtrAdd(_), Some(offset)) => {
                    let offset = b.offset(offset.wrapping_sub(self.size));
                    b.rewrite(user, Opcode::PTRADD, &[new, offset]);
                }
                _ => {
                    let back = if opcode == Opcode::ADD {
                        b.binary_imm(opcode, new, -self.size)
                    } else {
                        b.ptradd_imm(new, -self.size)
                    };
                    b.set_use(place, back);
                }
            }
        }
    }
}
