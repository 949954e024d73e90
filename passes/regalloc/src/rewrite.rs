//! Applies an allocation: replaces the operands, and adds copies wherever a value changes its place.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use passel_sdk::mir::generic::{MarkerOp, UndefinedOp};
use passel_sdk::mir::{Address, Bank, Block, Function, Inst, Operand, Reg, RegSet, Slot, Source};
use smallvec::SmallVec;

use crate::assign::Allocation;
use crate::liveness::{Values, for_each_inst, shared_result};
use crate::moves::{Copy, Place, Sequencer, add_spill_slot};
use crate::points::{Point, Points, Segment, before, early, inst_of, late};
use crate::webs::Webs;

/// The three moments before an instruction at which copies happen, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    /// At the start of a block, for the branch that leads to it.
    Arrival,
    Gap,
    /// Before a jump, for its edge.
    Departure,
}

type Scheduled = ((u32, Moment), Copy);

struct Places<'a> {
    points: &'a Points,
    values: &'a Values,
    webs: &'a Webs,
    allocation: Allocation,
    /// For each web, its slot, if it is ever out of a register.
    slots: Vec<Option<Slot>>,
}

/// Returns, for each instruction of the result in order, the one that it is or repeats.
pub fn rewrite(
    func: &mut Function,
    points: &Points,
    values: &Values,
    webs: &Webs,
    mut allocation: Allocation,
) -> Vec<Option<Inst>> {
    allocation.pieces.iter_mut().for_each(|pieces| pieces.sort_unstable_by_key(|piece| piece.0));
    let slots = assign_slots(func, webs, &allocation);
    let places = Places { points, values, webs, allocation, slots };
    let mut copies = Vec::new();
    let is_in_slot: Vec<bool> = (0..values.0.len())
        .map(|index| places.follow_value(func, Reg::from_virtual_index(index), &mut copies))
        .collect();
    places.pass_arguments(func, &is_in_slot, &mut copies);
    for_each_inst(func, |number, inst| places.feed_operands(func, number, inst, &mut copies));
    copies.sort_by_key(|copy| copy.0);

    let mut groups = copies.chunk_by(|left, right| left.0 == right.0).peekable();
    let mut origins = Vec::with_capacity(inst_of(points.end()) as usize + copies.len());
    let allocatable = func.allocatable();
    let mut sequencer = Sequencer::new(func, values);
    let mut parallel = Vec::new();
    for data in &points.blocks {
        for (number, inst) in
            (inst_of(data.span.from)..).zip(std::mem::take(&mut sequencer.func[data.block].insts))
        {
            sequencer.location = inst.location;
            while let Some(group) = groups.next_if(|group| group[0].0.0 == number) {
                parallel.extend(group.iter().map(|scheduled| scheduled.1));
                sequencer.sequence(&mut parallel, allocatable & places.free_around(number));
            }
            if places.replace_operands(sequencer.func, number, &inst) {
                sequencer.out.push((inst, Some(inst)));
            }
        }
        sequencer.finish_block(data.block, &mut origins);
        let block = &mut sequencer.func[data.block];
        block.params.clear();
        block.successors.iter_mut().for_each(|edge| edge.args.clear());
    }
    origins
}

/// Webs share a slot if one's life is over before the other's starts.
fn assign_slots(func: &mut Function, webs: &Webs, allocation: &Allocation) -> Vec<Option<Slot>> {
    let length = |segments: &mut dyn Iterator<Item = Segment>| {
        segments.map(|segment| segment.to - segment.from).sum::<u32>()
    };
    let is_spilled = |&index: &usize| {
        let web = &webs.webs[index];
        !web.is_constant
            && length(&mut web.segments.iter().copied())
                != length(&mut allocation.pieces[index].iter().map(|piece| piece.0))
    };
    let mut spilled: Vec<usize> = (0..webs.count()).filter(is_spilled).collect();
    spilled.sort_by_key(|&index| webs.webs[index].segments[0].from);
    let mut slots = vec![None; webs.count()];
    // By size, each slot with the end of its last use.
    let mut in_use: [BinaryHeap<Reverse<(Point, Slot)>>; 8] = Default::default();
    for index in spilled {
        let web = &webs.webs[index];
        let same_size = &mut in_use[web.class.bytes.ilog2() as usize];
        let is_over = |Reverse((end, _)): &Reverse<(Point, Slot)>| {
            end + 3 < web.segments[0].from && !func.frame.calls_returns_twice
        };
        let slot = match same_size.peek().is_some_and(is_over).then(|| same_size.pop()).flatten() {
            Some(Reverse((_, slot))) => slot,
            None => add_spill_slot(func, web.class),
        };
        same_size.push(Reverse((web.segments[web.segments.len() - 1].to, slot)));
        slots[index] = Some(slot);
    }
    slots
}

impl Places<'_> {
    fn at(&self, value: Reg, point: Point) -> Place {
        let data = &self.values[value];
        if let Some(reg) = data.arrives_in.filter(|_| point + 1 == data.start) {
            return Place::Reg(reg);
        }
        let web = self.webs.of(value).expect("the value lives") as usize;
        let pieces = &self.allocation.pieces[web];
        match pieces.get(pieces.partition_point(|piece| piece.0.to <= point)) {
            Some(&(segment, reg)) if segment.contains(point) => Place::Reg(reg),
            _ => self.slots[web].map_or(Place::Constant(value), Place::Slot),
        }
    }

    fn free_around(&self, inst: u32) -> RegSet {
        Bank::ALL.into_iter().fold(RegSet::EMPTY, |free, bank| {
            let around = self.allocation.unavailable[bank.index()]
                .get(before(inst) as usize..=late(inst) as usize);
            free | RegSet::from_mask(bank, around.map_or(0, |sets| !(sets[0] | sets[1] | sets[2])))
        })
    }

    /// When the copies of an edge happen. One of its ends has no other edge.
    fn edge_moment(&self, func: &Function, from: Block, to: Block) -> (u32, Moment) {
        match func[from].terminator().opcode == MarkerOp::Jump.opcode() {
            true => (inst_of(self.points.of(from).span.to - 1), Moment::Departure),
            false => (inst_of(self.points.of(to).span.from), Moment::Arrival),
        }
    }

    /// Adds the copies that keep one value where it should be. Returns whether it is stored as soon
    /// as it is defined, which is chosen if that is rarer than storing it each time it leaves a register.
    fn follow_value(&self, func: &Function, value: Reg, copies: &mut Vec<Scheduled>) -> bool {
        let (data, Some(web)) = (&self.values[value], self.webs.of(value)) else { return false };
        let (class, pieces, first_copy) =
            (func.class(value), &self.allocation.pieces[web as usize], copies.len());
        let mut add = |moment: (u32, Moment), from: Place, to: Place| {
            if from != to && !matches!(to, Place::Constant(_)) {
                copies.push((moment, Copy { from, to, class }));
            }
        };
        if let Some(reg) = data.arrives_in {
            add((inst_of(data.start), Moment::Gap), Place::Reg(reg), self.at(value, data.start));
        }
        let whole = &self.webs.webs[web as usize].segments;
        if pieces.iter().all(|piece| piece.1 == pieces[0].1)
            && pieces.iter().map(|piece| &piece.0).eq(whole)
        {
            return false;
        }
        for &segment in &data.segments {
            let first = pieces.partition_point(|piece| piece.0.to <= segment.from);
            let near = pieces[first..].iter().take_while(|piece| piece.0.from < segment.to);
            let mut previous = segment.from;
            for boundary in near.flat_map(|piece| [piece.0.from, piece.0.to]) {
                if previous < boundary
                    && boundary < segment.to
                    && self.points.at(boundary).span.from != boundary
                {
                    // A value that leaves its register within an instruction is stored ahead of it.
                    add(
                        (inst_of(boundary), Moment::Gap),
                        self.at(value, before(inst_of(boundary))),
                        self.at(value, boundary),
                    );
                    previous = boundary;
                }
            }
            for block in
                self.points.within(segment).iter().filter(|block| {
                    segment.contains(block.span.from) && block.span.from != data.start
                })
            {
                let there = self.at(value, block.span.from);
                for &from in self.points.cfg.predecessors(block.block) {
                    add(
                        self.edge_moment(func, from, block.block),
                        self.at(value, self.points.of(from).span.to - 1),
                        there,
                    );
                }
            }
        }

        let Some(slot) = self.slots[web as usize].map(Place::Slot) else { return false };
        let stores = copies[first_copy..].iter().filter(|scheduled| scheduled.1.to == slot);
        let cost: f32 =
            stores.map(|scheduled| self.points.at(before(scheduled.0.0)).frequency).sum();
        let starts_in_slot = self.at(value, data.start) == slot;
        if !starts_in_slot && cost < self.points.at(data.start).frequency {
            return false;
        }
        let own: Vec<Scheduled> =
            copies.drain(first_copy..).filter(|scheduled| scheduled.1.to != slot).collect();
        copies.extend(own);
        let gap = inst_of(data.start) + u32::from(!data.is_param && data.arrives_in.is_none());
        copies.push((
            (gap, Moment::Gap),
            Copy { from: self.at(value, before(gap)), to: slot, class },
        ));
        true
    }

    fn pass_arguments(&self, func: &Function, is_in_slot: &[bool], copies: &mut Vec<Scheduled>) {
        for data in &self.points.blocks {
            for edge in &func[data.block].successors {
                for (&arg, &param) in edge
                    .args
                    .iter()
                    .zip(&func[edge.block].params)
                    .filter(|(_, param)| self.webs.of(**param).is_some())
                {
                    let (from, to) =
                        (self.at(arg, data.span.to - 1), self.at(param, self.values[param].start));
                    let is_stored = matches!(to, Place::Slot(_))
                        && is_in_slot[arg.virtual_index()]
                        && self.webs.of(arg) == self.webs.of(param);
                    if from != to && !is_stored && !self.is_undefined(arg) {
                        let class =
                            std::cmp::min_by_key(func.class(arg), func.class(param), |class| {
                                class.bytes
                            });
                        copies.push((
                            self.edge_moment(func, data.block, edge.block),
                            Copy { from, to, class },
                        ));
                    }
                }
            }
        }
    }

    fn is_undefined(&self, value: Reg) -> bool {
        self.values[value]
            .constant
            .is_some_and(|inst| inst.opcode == UndefinedOp::Undefined.opcode())
    }

    /// Adds the copies into fixed and tied operands.
    fn feed_operands(
        &self,
        func: &Function,
        number: u32,
        inst: &Inst,
        copies: &mut Vec<Scheduled>,
    ) {
        let operands = func.operands(inst);
        for operand in
            operands.iter().filter(|operand| !operand.is_def() && operand.reg.is_virtual())
        {
            let tied =
                operand.tied_to().map(|position| self.at(operands[position].reg, early(number)));
            let Some(to) = operand.fixed().map(Place::Reg).or(tied) else { continue };
            let copy = Copy {
                from: self.at(operand.reg, before(number)),
                to,
                class: func.class(operand.reg),
            };

            if copy.from != to {
                copies.push(((number, Moment::Gap), copy));
            }
        }
    }

    /// Returns whether the instruction is still needed: a constant may be made only where it is used.
    fn replace_operands(&self, func: &mut Function, number: u32, inst: &Inst) -> bool {
        let old: SmallVec<[Operand; 6]> = func.operands(inst).into();
        let result = |operand: &Operand| self.at(operand.reg, late(number));
        let input = |reg: Reg| match shared_result(&old, reg) {
            _ if !reg.is_virtual() => Place::Reg(reg),
            Some(shared) => result(shared),
            None => self.at(reg, early(number)),
        };
        let mut new = old.clone();
        for operand in &mut new {
            if operand.is_reg() && operand.reg.is_virtual() {
                let place = match (operand.fixed(), operand.tied_to()) {
                    (Some(fixed), _) => Place::Reg(fixed),
                    (_, Some(position)) => result(&old[position]),
                    _ if operand.is_def() => result(operand),
                    _ => input(operand.reg),
                };
                match place {
                    Place::Reg(reg) => operand.reg = reg,
                    Place::Slot(slot) => *operand = Source::Memory(Address::slot(slot)).into(),
                    Place::Constant(_) => return false,
                }
            } else {
                for reg in operand.regs_mut() {
                    let Place::Reg(physical) = input(*reg) else {
                        unreachable!("an address needs registers")
                    };
                    *reg = physical;
                }
            }
        }
        func.operands_mut(inst).copy_from_slice(&new);
        true
    }
}
