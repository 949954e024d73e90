//! Gives the ranges of one bank their registers.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use passel_sdk::mir::{Bank, Function, Reg};
use passel_sdk::plugin::Error;
use smallvec::SmallVec;

use crate::liveness::{for_each_inst, reservations};
use crate::point_sets::PointSets;
use crate::points::{Point, Points, Segment};
use crate::range::{Range, Stage, clip};
use crate::webs::{Hint, Webs, Wish};

/// What saving and restoring one more register costs, in memory accesses for each call.
pub const SAVE_COST: f32 = 1.5;
const NO_RANGE: u32 = u32::MAX;

/// The outcome for all banks.
pub struct Allocation {
    /// For each web, where it is in a register.
    pub pieces: Vec<SmallVec<[(Segment, Reg); 1]>>,
    /// For each bank and point, the registers that are taken, or that it would cost to take.
    pub unavailable: [Vec<u32>; 3],
}

impl Allocation {
    pub fn new(webs: usize) -> Self {
        Self { pieces: vec![SmallVec::new(); webs], unavailable: Default::default() }
    }
}

pub struct Assigner<'a> {
    pub points: &'a Points,
    pub webs: &'a Webs,
    bank: Bank,
    pub allocatable: u32,
    /// The callee-saved registers that nothing uses yet.
    pub unsaved: u32,
    callee_saved: u32,
    /// For each point, the registers that instructions reserve, that ranges hold, and that short
    /// ranges would like to hold.
    reserved: PointSets,
    held: PointSets,
    wanted: PointSets,
    /// For each register and point, the range that holds it. Empty for a register not yet used.
    holders: Vec<Vec<u32>>,
    ranges: Vec<Range>,
    queue: BinaryHeap<(u8, u32, Reverse<u32>)>,
    /// How many more blocks splitting by region may look at, which bounds its time.
    pub budget: usize,
    /// Scratch space for numbering the bundles of one range.
    pub bundle_numbers: Vec<u32>,
}

pub fn assign_bank(
    func: &Function,
    points: &Points,
    webs: &Webs,
    bank: Bank,
    allocation: &mut Allocation,
) -> Result<(), Error> {
    let mut own = (0..)
        .zip(&webs.webs)
        .filter(|(_, web)| web.class.bank == bank && !web.segments.is_empty())
        .peekable();
    if own.peek().is_none() {
        return Ok(());
    }
    let (size, callee_saved) = (points.end() as usize + 3, func.set.callee_saved.mask(bank));
    let mut assigner = Assigner {
        points,
        webs,
        bank,
        allocatable: func.allocatable().mask(bank),
        unsaved: callee_saved,
        callee_saved,
        reserved: PointSets::new(size),
        held: PointSets::new(size),
        wanted: PointSets::new(size),
        holders: vec![Vec::new(); Bank::SIZE],
        ranges: Vec::new(),
        queue: BinaryHeap::new(),
        budget: 100_000 + 20 * size,
        bundle_numbers: Vec::new(),
    };
    for_each_inst(func, |number, inst| {
        reservations(func, number, inst, bank, |point, set| {
            assigner.reserved.add(point as usize..point as usize + 1, set)
        })
    });
    for (web, data) in own {
        let range = Range {
            web,
            segments: data.segments.clone(),
            uses: data.uses.clone(),
            stage: Stage::Fresh,
            weight: 0.0,
            reg: None,
        };
        assigner.mark_wishes(&range);
        assigner.enqueue(range);
    }
    while let Some((.., Reverse(id))) = assigner.queue.pop() {
        assigner.place(id)?;
    }
    assigner.finish(allocation);
    Ok(())
}

pub fn members(mut set: u32) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        (set != 0).then(|| set.trailing_zeros() as u8).inspect(|_| set &= set - 1)
    })
}

impl Assigner<'_> {
    pub fn candidates(&self) -> impl Iterator<Item = u8> + use<> {
        members(self.allocatable)
    }

    /// The registers that are taken somewhere in the part of `range` within `window`.
    pub fn taken(&self, range: &Range, window: Segment) -> u32 {
        self.reserved.union(clip(&range.segments, window))
            | self.held.union(clip(&range.segments, window))
    }

    pub fn enqueue(&mut self, mut range: Range) {
        const SHORTEST: f32 = 40.0;
        if range.segments.is_empty() {
            return;
        }
        let constant_discount =
            if self.webs.webs[range.web as usize].is_constant { 0.4 } else { 1.0 };
        range.weight = match range.stage {
            Stage::Minimal => f32::INFINITY,
            _ => {
                constant_discount * range.use_frequency(self.points)
                    / (range.length() as f32 + SHORTEST)
            }
        };
        self.ranges.push(range);
        self.requeue(self.ranges.len() as u32 - 1, false);
    }

    /// Ranges that cross blocks go first, by length. The others go in order, which packs them well.
    fn requeue(&mut self, id: u32, is_deferred: bool) {
        let range = &self.ranges[id as usize];
        let (class, rank) = match self.points.within(range.hull()).len() {
            _ if is_deferred => (0, range.weight.to_bits()),
            1 => (1, !range.segments[0].from),
            _ => (2, range.length()),
        };
        self.queue.push((class, rank, Reverse(id)));
    }

    fn hints<'w>(webs: &'w Webs, range: &Range) -> impl Iterator<Item = &'w Hint> {
        let (hints, hull) = (&webs.webs[range.web as usize].hints, range.hull());
        let first = hints.partition_point(|hint| hint.point < hull.from);
        hints[first..]
            .iter()
            .take_while(move |hint| hint.point < hull.to)
            .filter(|hint| range.covers(hint.point))
    }

    fn mark_wishes(&mut self, range: &Range) {
        const LONGEST: u32 = 150;
        let wish = Self::hints(self.webs, range).find_map(|hint| match hint.wish {
            Wish::Reg(reg) | Wish::SharedReg(reg) => Some(1 << reg.number()),
            Wish::SameAs(..) | Wish::Beside { .. } => None,
        });
        if let Some(wish) = wish
            .filter(|&wish| range.length() < LONGEST && self.taken(range, range.hull()) & wish == 0)
        {
            range.segments.iter().for_each(|segment| self.wanted.add(segment.indices(), wish));
        }
    }

    /// Lifts or restores the reservations that only hold the range's own value.
    fn toggle_own_reservations(&mut self, range: &Range) {
        for hint in Self::hints(self.webs, range) {
            if let Wish::SharedReg(reg) = hint.wish {
                let after = hint.point as usize + 1;
                self.reserved.toggle(after..after + 1, 1 << reg.number());
            }
        }
    }

    fn place(&mut self, id: u32) -> Result<(), Error> {
        let empty =
            Range { segments: SmallVec::new(), uses: SmallVec::new(), ..self.ranges[id as usize] };
        let mut range = std::mem::replace(&mut self.ranges[id as usize], empty);
        self.toggle_own_reservations(&range);
        let usable = self.allocatable & !self.reserved.union(range.segments.iter().copied());
        self.toggle_own_reservations(&range);
        let mut free = usable & !self.held.union(range.segments.iter().copied());
        if free & !self.unsaved == 0
            && range.stage < Stage::Minimal
            && self.is_cheaper_split(&range, usable)
        {
            free = 0;
        }
        match self.choose(&range, free).or_else(|| self.evict_for(&range, usable & !self.unsaved)) {
            Some(reg) => {
                range.reg = Some(reg);
                self.ranges[id as usize] = range;
                self.set_holder(id, id);
            }
            None if range.stage == Stage::Fresh => {
                self.ranges[id as usize] = Range { stage: Stage::Global(0), ..range };
                self.requeue(id, true);
            }
            None if range.stage == Stage::Minimal => {
                return Err(Error::new("an `asm` needs more registers than there are"));
            }
            None => self.split(range),
        }
        Ok(())
    }

    /// Whether a range is better cut up than given a register that would have to be saved: because
    /// it is rarely used, or because only rare calls keep it out of the other registers.
    fn is_cheaper_split(&self, range: &Range, usable: u32) -> bool {
        let scratch = self.allocatable & !self.callee_saved;
        if self.webs.webs[range.web as usize].is_constant {
            return range.use_frequency(self.points) < 3.0 * SAVE_COST;
        }
        let mut calls = 0.0;
        for segment in range.segments.iter().filter(|_| usable & scratch == 0) {
            let blocked = (segment.from..segment.to)
                .filter(|&point| self.reserved[point as usize] & scratch == scratch);
            for point in blocked {
                calls += self.points.at(point).frequency;
                // Past this the exact sum no longer matters, and the range may be very long.
                if calls > SAVE_COST {
                    break;
                }
            }
        }
        usable & scratch == 0 && 2.0 * calls < 0.3 * SAVE_COST
            || range.use_frequency(self.points) < 0.5 * SAVE_COST
    }

    /// The register that holds `value` at `point`, if one does yet.
    fn holder_of(&self, value: Reg, point: Point) -> Option<u8> {
        let web = self.webs.of(value)?;
        members(self.held[point as usize]).find(|&reg| {
            self.ranges[self.holders[reg as usize][point as usize] as usize].web == web
        })
    }

    /// A register that makes a pair with that of `partner`, or with one that it can still get.
    fn beside(
        &self,
        range: &Range,
        partner: Reg,
        is_odd: bool,
        point: Point,
        free: u32,
    ) -> Option<u8> {
        let mut suitable = members(free).filter(|reg| (reg % 2 == 1) == is_odd);
        if let Some(held) = self.holder_of(partner, point) {
            return suitable
                .find(|&reg| reg == held ^ 1)
                .filter(|&reg| self.is_worth_saving(reg, point));
        }
        let open = self.allocatable & !self.held[point as usize] & !self.reserved[point as usize];
        let wanted = self.wanted.union(range.segments.iter().copied());
        suitable.find(|&reg| {
            open & 1 << (reg ^ 1) != 0
                && wanted & 1 << reg == 0
                && [reg, reg ^ 1].iter().all(|&reg| self.is_worth_saving(reg, point))
        })
    }

    fn is_worth_saving(&self, reg: u8, point: Point) -> bool {
        self.unsaved & 1 << reg == 0 || self.points.at(point).frequency > SAVE_COST
    }

    /// The best of the registers in `free`: one that saves copies, that is already saved, and that
    /// no other range wants.
    fn choose(&self, range: &Range, free: u32) -> Option<u8> {
        if free == 0 {
            return None;
        }
        let mut gains = [0.0; Bank::SIZE];
        let mut hinted = range.reg.map_or(0, |reg| 1 << reg);
        for hint in Self::hints(self.webs, range) {
            let reg = match hint.wish {
                Wish::Reg(reg) | Wish::SharedReg(reg) => Some(reg.number() as u8),
                Wish::SameAs(value, point) => self.holder_of(value, point),
                Wish::Beside { partner, is_odd } => {
                    self.beside(range, partner, is_odd, hint.point, free)
                }
            };
            if let Some(reg) = reg {
                // Of a copy and a second access, the copy is the better one to save.
                let worth = if matches!(hint.wish, Wish::Beside { .. }) { 0.75 } else { 1.0 };
                gains[reg as usize] += worth * self.points.at(hint.point).frequency;
                hinted |= 1 << reg;
            }
        }
        if let Some(reg) = members(free & hinted)
            .max_by(|&left, &right| f32::total_cmp(&gains[left as usize], &gains[right as usize]))
        {
            return Some(reg);
        }
        let wanted = self.wanted.union(range.segments.iter().copied());
        let avoided = [self.callee_saved | wanted, self.unsaved | wanted, self.unsaved, 0];
        avoided.into_iter().find_map(|avoided| members(free & !avoided).next())
    }

    /// Frees the register whose holders are worth the least, if each is worth less than `range`.
    fn evict_for(&mut self, range: &Range, usable: u32) -> Option<u8> {
        const MOST_EVICTED: usize = 8;
        let mut best: Option<(u8, SmallVec<[u32; MOST_EVICTED]>)> = None;
        let mut limit = range.weight;
        'registers: for reg in members(usable) {
            let (mut holders, mut heaviest) = (SmallVec::new(), 0.0f32);
            let Some(by_point) =
                Some(&self.holders[reg as usize]).filter(|by_point| !by_point.is_empty())
            else {
                continue;
            };
            let mut previous = NO_RANGE;
            for &holder in range.segments.iter().flat_map(|segment| &by_point[segment.indices()]) {
                if std::mem::replace(&mut previous, holder) != holder
                    && holder != NO_RANGE
                    && !holders.contains(&holder)
                {
                    heaviest = heaviest.max(self.ranges[holder as usize].weight);
                    if heaviest >= limit || holders.len() == MOST_EVICTED {
                        continue 'registers;
                    }
                    holders.push(holder);
                }
            }
            (best, limit) = (Some((reg, holders)), heaviest);
        }
        let (reg, holders) = best?;
        for holder in holders {
            self.set_holder(holder, NO_RANGE);
            self.requeue(holder, false);
        }
        Some(reg)
    }

    /// Marks the register of range `id` as held by `holder`, which is `id` or [`NO_RANGE`].
    fn set_holder(&mut self, id: u32, holder: u32) {
        let range = &self.ranges[id as usize];
        let reg = range.reg.expect("the range has a register");
        let by_point = &mut self.holders[reg as usize];
        by_point.resize(self.held.len(), NO_RANGE);
        for segment in &range.segments {
            by_point[segment.indices()].fill(holder);
            self.held.toggle(segment.indices(), 1 << reg);
        }
        self.unsaved &= !(1 << reg);
    }

    fn finish(self, allocation: &mut Allocation) {
        for range in &self.ranges {
            let reg = Reg::physical(self.bank, range.reg.unwrap_or(0).into());
            allocation.pieces[range.web as usize]
                .extend(range.segments.iter().map(|&segment| (segment, reg)));
        }
        let both = self.held.into_vec().into_iter().zip(self.reserved.into_vec());
        allocation.unavailable[self.bank.index()] =
            both.map(|(held, reserved)| held | reserved | self.unsaved).collect();
    }
}
