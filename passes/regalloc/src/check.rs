//! Proves an allocation right, without trusting anything that made it.
//!
//! It runs the allocated code symbolically, keeping for each register and spill slot the set of
//! virtual registers whose current value it certainly holds. Every operand must then be in a place
//! that holds the virtual register which the original instruction named.

use std::collections::BTreeSet;

use passel_sdk::mir::generic::{Move, Reload, Spill, UndefinedOp};
use passel_sdk::mir::{Anchor, Function, Inst, Operand, Reg};
use passel_sdk::table::Handle;

/// Pairs of a virtual register and a place that holds it. Slots are numbered after the registers.
type Facts = BTreeSet<(Reg, usize)>;

fn place_of(operand: &Operand) -> usize {
    match operand.anchor() {
        Anchor::Slot(slot) => Reg::PHYSICAL_COUNT + slot.index(),
        _ => operand.reg.physical_index(),
    }
}

struct Checker<'a> {
    original: &'a Function,
    allocated: &'a Function,
    /// These may be anywhere.
    undefined: BTreeSet<Reg>,
}

/// `origins` gives the original of each allocated instruction, or `None` for a copy.
///
/// # Panics
/// If the allocation is wrong.
pub fn check(original: &Function, allocated: &Function, mut origins: &[Option<Inst>]) {
    let undefined = original
        .insts()
        .filter(|inst| inst.opcode == UndefinedOp::Undefined.opcode())
        .flat_map(|inst| original.defs(inst));
    let checker = Checker { original, allocated, undefined: undefined.collect() };
    let mut origins_by_block = vec![&origins[..0]; allocated.block_limit()];
    for &block in &allocated.order {
        origins_by_block[block.index()] =
            origins.split_off(..allocated[block].insts.len()).expect("each has one");
    }
    // Facts only ever shrink, so an operand that fails on the way also fails at the fixed point.
    let mut at_start: Vec<Option<Facts>> = vec![None; allocated.block_limit()];
    at_start[allocated.entry().index()] = Some(Facts::new());
    let mut is_stale = vec![true; allocated.block_limit()];
    while allocated.order.iter().any(|block| is_stale[block.index()]) {
        for &block in allocated.order.iter() {
            let Some(mut facts) = std::mem::take(&mut is_stale[block.index()])
                .then(|| at_start[block.index()].clone())
                .flatten()
            else {
                continue;
            };
            for (position, (inst, origin)) in
                allocated[block].insts.iter().zip(origins_by_block[block.index()]).enumerate()
            {
                if let Err(reg) = checker.step(&mut facts, inst, origin.as_ref()) {
                    panic!(
                        "instruction {position} of block{} does not get v{}",
                        block.index(),
                        reg.virtual_index()
                    );
                }
            }
            for edge in &original[block].successors {
                let mut arriving = checker.pass(&facts, &edge.args, &original[edge.block].params);
                let known = &mut at_start[edge.block.index()];
                arriving.retain(|fact| known.as_ref().is_none_or(|known| known.contains(fact)));
                is_stale[edge.block.index()] |= known.as_ref() != Some(&arriving);
                *known = Some(arriving);
            }
        }
    }
}

impl Checker<'_> {
    fn step(&self, facts: &mut Facts, inst: &Inst, origin: Option<&Inst>) -> Result<(), Reg> {
        let (func, operands) = (self.allocated, self.allocated.operands(inst));
        let Some(origin) = origin else {
            assert!(
                func.view::<Move>(inst).is_some()
                    || func.view::<Spill>(inst).is_some()
                    || func.view::<Reload>(inst).is_some()
            );
            let (to, from) = (place_of(&operands[0]), place_of(&operands[1]));
            facts.retain(|fact| fact.1 != to);
            facts.extend(
                facts
                    .iter()
                    .filter(|fact| fact.1 == from)
                    .map(|fact| (fact.0, to))
                    .collect::<Vec<_>>(),
            );
            return Ok(());
        };
        let pairs = || self.original.operands(origin).iter().zip(operands);
        for (old, new) in pairs().filter(|(old, _)| !old.is_def()) {
            let places: Vec<usize> = if old.is_reg() {
                vec![place_of(new)]
            } else {
                new.regs().map(Reg::physical_index).collect()
            };
            let is_missing = |&(reg, place): &(Reg, usize)| {
                reg.is_virtual() && !self.undefined.contains(&reg) && !facts.contains(&(reg, place))
            };
            old.regs().zip(places).find(is_missing).map_or(Ok(()), |(reg, _)| Err(reg))?;
        }
        let written = func.written(inst);
        facts.retain(|&(_, place)| {
            place >= Reg::PHYSICAL_COUNT || !written.contains(Reg::from_physical_index(place))
        });
        // A constant has the same value every time, so its older copies stay good.
        let is_constant = self.original.uses(origin).next().is_none()
            && !func.has_side_effects(inst)
            && !func.reads_variable_memory(inst);
        for (old, new) in pairs().filter(|(old, _)| old.is_def() && old.reg.is_virtual()) {
            facts.retain(|fact| fact.0 != old.reg || is_constant);
            facts.insert((old.reg, place_of(new)));
        }
        Ok(())
    }

    fn pass(&self, facts: &Facts, args: &[Reg], params: &[Reg]) -> Facts {
        let mut arriving: Facts =
            facts.iter().copied().filter(|fact| !params.contains(&fact.0)).collect();
        for (&arg, &param) in args.iter().zip(params) {
            arriving.extend(facts.range((arg, 0)..(arg, usize::MAX)).map(|fact| (param, fact.1)));
            if self.undefined.contains(&arg) {
                arriving.extend(
                    (0..Reg::PHYSICAL_COUNT + self.allocated.frame.slots.len())
                        .map(|place| (param, place)),
                );
            }
        }
        arriving
    }
}
