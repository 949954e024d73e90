//! Scalar replacement of aggregates: turns stack slots into SSA values.
//!
//!     before                        after
//!     store slot0, a                return a
//!     p = ptradd slot0, 4
//!     store p, b
//!     x = load slot0
//!     return x
//!
//! Legal when the slot's address is used only by plain accesses and copies at constant offsets,
//! so that nothing else can see it. Accesses that overlap share one value, and shift in and out of it.

mod partition;
mod promote;

use partition::{Touch, Variable};
use passel_sdk::ir::{Attributes, Function, Inst, ValueDef};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::table::Table;

const LARGEST_COPY: PassOption<u32> = PassOption::count(
    "largest-copy",
    128,
    "The most bytes of one copy or fill to split into values",
);

pub const PASS: Pass = Pass::function("sroa", "Turns stack slots into SSA values", run)
    .options(&[LARGEST_COPY.spec()])
    .breaks(&[Property::LCSSA]);

fn run(cx: &mut Context, func: &mut Function) {
    let returns_twice = |inst| {
        func.callee(inst).is_some_and(|f| cx.declarations()[f].has(Attributes::RETURNS_TWICE))
    };
    // Programs expect more of their variables after `longjmp` than C promises.
    if func.slots().is_empty() || func.all_insts().any(returns_twice) {
        return;
    }
    func.remove_unreachable_blocks();
    // Promoting a pointer variable can free the slot that it pointed to.
    for _ in 0..4 {
        let (variables, touches) = choose(func, cx.option(LARGEST_COPY).into());
        if variables.is_empty() {
            return;
        }
        promote::promote(func, &cx.analyses().dominators(func), &variables, &touches);
    }
}

/// Splits each promotable slot into variables, and says which one each load and store touches.
fn choose(func: &mut Function, largest_copy: u64) -> (Vec<Variable>, Table<Inst, Option<Touch>>) {
    let slots = func.constants().filter(|&v| func.use_count(v) > 0).filter_map(|value| match func
        .def(value)
    {
        ValueDef::Slot(slot) => Some((slot, value)),
        _ => None,
    });
    let mut slots: Vec<_> = slots.collect();
    slots.sort_unstable();
    let (mut variables, mut touches) = (Vec::new(), func.inst_table(None));
    // A slot that is only copied waits, to take its types from the slots that it is copied to.
    for patient in [true, false] {
        slots.retain(|&(slot, address)| {
            let Some(uses) = partition::uses(func, address, func.slots()[slot].size, largest_copy)
            else {
                return false;
            };
            let waits = patient && uses.iter().all(|each| each.ty.is_none());
            if !waits {
                partition::split(func, address, &uses, &mut variables, &mut touches);
            }
            waits
        });
    }
    (variables, touches)
}
