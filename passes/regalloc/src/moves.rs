//! Turns copies that happen all at once into a sequence of instructions.

use passel_sdk::ir::Location;
use passel_sdk::mir::generic::{Move, MoveOp, Reload, ReloadOp, Spill, SpillOp};
use passel_sdk::mir::{
    Address, Bank, Block, Function, Inst, Reg, RegClass, RegSet, Slot, SlotKind,
};

use crate::liveness::Values;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Reg(Reg),
    Slot(Slot),
    /// Nowhere: this constant's definition is repeated.
    Constant(Reg),
}

#[derive(Clone, Copy, Debug)]
pub struct Copy {
    pub from: Place,
    pub to: Place,
    pub class: RegClass,
}

/// An instruction of the result, with the one that it is or repeats.
pub type Traced = (Inst, Option<Inst>);

pub struct Sequencer<'a> {
    pub func: &'a mut Function,
    values: &'a Values,
    pub out: Vec<Traced>,
    pub location: Location,
    /// For each bank, a slot for breaking cycles and one for borrowing a register.
    spare_slots: [[Option<Slot>; 2]; 3],
}

pub fn add_spill_slot(func: &mut Function, class: RegClass) -> Slot {
    func.frame.add_slot(SlotKind::SPILL, class.bytes.into(), class.bytes.min(16).into())
}

impl<'a> Sequencer<'a> {
    pub fn new(func: &'a mut Function, values: &'a Values) -> Self {
        let (out, spare_slots) = Default::default();
        Self { func, values, out, location: Location::UNKNOWN, spare_slots }
    }

    /// Makes the instructions so far those of `block`, and adds what each is or repeats to `origins`.
    pub fn finish_block(&mut self, block: Block, origins: &mut Vec<Option<Inst>>) {
        self.func[block].insts = self.out.iter().map(|traced| traced.0).collect();
        origins.extend(self.out.drain(..).map(|traced| traced.1));
    }

    /// `free` registers hold nothing before or after the copies.
    pub fn sequence(&mut self, copies: &mut Vec<Copy>, mut free: RegSet) {
        for place in copies.iter().flat_map(|copy| [copy.from, copy.to]) {
            if let Place::Reg(reg) = place {
                free.remove(reg);
            }
        }
        // A value may be on its way to a fixed register twice.
        let mut position = 0;
        while let Some(&copy) = copies.get(position) {
            let is_idle = copy.from == copy.to
                || copies[..position].iter().any(|earlier| earlier.to == copy.to);
            if is_idle { _ = copies.remove(position) } else { position += 1 }
        }
        while !copies.is_empty() {
            match copies.iter().position(|copy| copies.iter().all(|other| other.from != copy.to)) {
                Some(ready) => self.emit(copies.remove(ready), free),
                None => {
                    // Only cycles are left. Setting one value aside opens its cycle.
                    let Copy { from, class, .. } = copies[0];
                    let is_in_registers =
                        copies.iter().all(|copy| matches!(copy.from, Place::Reg(_)));
                    let spare = free.iter().find(|reg| is_in_registers && reg.bank() == class.bank);
                    let aside = spare.map_or_else(|| self.spare_slot(class, 0), Place::Reg);
                    self.emit(Copy { from, to: aside, class }, free);
                    copies[0].from = aside;
                }
            }
        }
    }

    fn spare_slot(&mut self, class: RegClass, purpose: usize) -> Place {
        let bytes = self.widest(class.bank).bytes;
        let add = || self.func.frame.add_slot(SlotKind::SPILL, bytes.into(), 8);
        Place::Slot(*self.spare_slots[class.bank.index()][purpose].get_or_insert_with(add))
    }

    fn widest(&self, bank: Bank) -> RegClass {
        let classes = (0..self.func.virtual_reg_count())
            .map(|index| self.func.class(Reg::from_virtual_index(index)));
        classes
            .filter(|class| class.bank == bank)
            .max_by_key(|class| class.bytes)
            .expect("the bank is in use")
    }

    fn emit(&mut self, Copy { from, to, class }: Copy, free: RegSet) {
        let (width, location) = (class.bytes, self.location);
        let inst = match (from, to) {
            (Place::Reg(source), Place::Reg(result)) => {
                self.func.build(Move { op: MoveOp::Copy, width, result, source }, location)
            }
            (Place::Reg(source), Place::Slot(slot)) => self.func.build(
                Spill { op: SpillOp::Spill, width, address: Address::slot(slot), source },
                location,
            ),
            (Place::Slot(slot), Place::Reg(result)) => self.func.build(
                Reload { op: ReloadOp::Reload, width, result, address: Address::slot(slot) },
                location,
            ),
            (Place::Constant(value), Place::Reg(result)) => {
                let definition = self.values[value].constant.expect("it is a constant");
                let repeated = self.func.duplicate(&definition).at(location);
                self.func.operands_mut(&repeated)[0].reg = result;
                return self.out.push((repeated, Some(definition)));
            }
            (_, Place::Slot(_)) => {
                return self.emit_through_register(Copy { from, to, class }, free);
            }
            (_, Place::Constant(_)) => unreachable!("nothing is copied to a constant"),
        };
        self.out.push((inst, None));
    }

    fn emit_through_register(&mut self, copy: Copy, free: RegSet) {
        let in_bank =
            |set: RegSet| set.iter().find(|reg| reg.bank() == copy.class.bank).map(Place::Reg);
        let through =
            in_bank(free).or(in_bank(self.func.allocatable())).expect("the bank has registers");
        let borrowed = in_bank(free)
            .is_none()
            .then(|| (self.spare_slot(copy.class, 1), self.widest(copy.class.bank)));
        borrowed
            .into_iter()
            .for_each(|(slot, class)| self.emit(Copy { from: through, to: slot, class }, free));
        self.emit(Copy { to: through, ..copy }, free);
        self.emit(Copy { from: through, ..copy }, free);
        borrowed
            .into_iter()
            .for_each(|(slot, class)| self.emit(Copy { from: slot, to: through, class }, free));
    }
}
