//! Register allocation.
//!
//! ```text
//! before                              after
//! Add.4 def v2, tied0 v0, v1          Add.4 def %rdi, tied0 %rdi, %rsi
//! Ret v2 in %rax                      Copy.8 def %rax, %rdi
//!                                     Ret %rax
//! ```
//!
//! 1. [`points`] numbers the places in the function, and [`liveness`] finds where each value lives.
//! 2. [`webs`] joins the values that copies relate, where their lives do not overlap.
//! 3. [`assign`] gives registers to ranges of webs, the longest first. A range that finds none evicts
//!    less valuable ones, or is cut up by [`region`] and [`split`] according to block frequency.
//!    Wherever a web has no register it is in its spill slot, or if it is a constant, nowhere.
//! 4. [`rewrite`] replaces the operands, and adds the copies that [`moves`] puts in order.
//!
//! With the option `local`, [`local`] does all that in one quick pass. With `check`, [`check`] proves
//! the result by other means.

mod assign;
mod check;
mod liveness;
mod local;
mod moves;
mod point_sets;
mod points;
mod range;
mod region;
mod rewrite;
mod split;
mod webs;

use passel_sdk::ir;
use passel_sdk::mir::{Bank, Function};
use passel_sdk::plugin::{Context, Error, Pass, PassOption, Property};

const CHECK: PassOption<bool> =
    PassOption::flag("check", false, "Prove that each operand gets the right value");
const LOCAL: PassOption<bool> =
    PassOption::flag("local", false, "Be quick: keep no value in a register from block to block");

passel_sdk::export_plugin! {
    passes: [Pass::try_machine("regalloc", "Give every value a register or a spill slot", run)
        .requires(&[Property::SSA])
        .provides(&[Property::ALLOCATED])
        .breaks(&[Property::SSA])
        .options(&[CHECK.spec(), LOCAL.spec()])],
}

fn run(cx: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let func = func.machine_mut();
    let keep = |func: &Function| cx.option(CHECK).then(|| func.clone());
    let (original, origins) = if cx.option(LOCAL) {
        (keep(func), local::allocate(func)?)
    } else {
        func.split_critical_edges();
        let points = points::Points::new(func);
        let mut values = liveness::Values::new(func, &points);
        let webs = webs::Webs::new(func, &points, &mut values);
        let mut allocation = assign::Allocation::new(webs.count());
        for bank in Bank::ALL {
            assign::assign_bank(func, &points, &webs, bank, &mut allocation)?;
        }
        (keep(func), rewrite::rewrite(func, &points, &values, &webs, allocation))
    };
    if let Some(original) = original {
        check::check(&original, func, &origins);
    }
    func.clear_virtual_regs();
    Ok(())
}
