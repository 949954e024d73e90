//! Joins values into *webs*, which share one place and so need no copies between them.
//!
//! A block parameter joins its arguments, and a tied result its input, the most frequent first,
//! unless their lives overlap. What cannot join becomes a hint.

use passel_sdk::mir::{Function, Inst, Operand, Reg, RegClass, Role};
use smallvec::SmallVec;

use crate::liveness::{Values, for_each_inst};
use crate::points::{Point, Points, before, early, late};
use crate::range::{Segments, Uses, clip, push_segment};

/// A copy that disappears if the web is in the right register at `point`.
#[derive(Clone, Copy)]
pub struct Hint {
    pub point: Point,
    pub wish: Wish,
}

#[derive(Clone, Copy)]
pub enum Wish {
    Reg(Reg),
    /// The same, for a fixed input that leaves its register intact, so the web may stay in it.
    SharedReg(Reg),
    /// Whichever register another value has at a point.
    SameAs(Reg, Point),
    /// One of an even register and the next, whose other one holds `partner`.
    Beside {
        partner: Reg,
        is_odd: bool,
    },
}

pub struct Web {
    pub class: RegClass,
    pub segments: Segments,
    pub uses: Uses,
    pub hints: SmallVec<[Hint; 2]>,
    pub is_constant: bool,
}

pub struct Webs {
    pub webs: Vec<Web>,
    /// The web of each virtual register.
    of: Vec<u32>,
}

/// A copy from one value at one point to another.
struct Affinity {
    frequency: f32,
    from: (Reg, Point),
    to: (Reg, Point),
}

/// What the two registers of a strict pair of loads or stores wish for.
fn pair_hints(func: &Function, number: u32, inst: &Inst) -> Option<[(Reg, Hint); 2]> {
    let pairing = func.set.pairing.as_ref().into_option().filter(|pairing| pairing.is_strict)?;
    let (even, odd, point) = match func.operands(inst) {
        [even, odd, _] if inst.opcode == pairing.loads[1] => (even.reg, odd.reg, late(number)),
        [_, even, odd] if inst.opcode == pairing.stores[1] => (even.reg, odd.reg, early(number)),
        _ => return None,
    };
    let hint = |partner, is_odd| Hint { point, wish: Wish::Beside { partner, is_odd } };
    (even.is_virtual() && odd.is_virtual())
        .then(|| [(even, hint(odd, false)), (odd, hint(even, true))])
}

impl Webs {
    pub fn new(func: &Function, points: &Points, values: &mut Values) -> Self {
        let mut affinities = Vec::new();
        let mut fixed = Vec::new();
        for_each_inst(func, |number, inst| {
            let operands = func.operands(inst);
            fixed.extend(pair_hints(func, number, inst).into_iter().flatten());
            for operand in operands.iter().filter(|operand| operand.reg.is_virtual()) {
                if let Some(position) = operand.tied_to() {
                    let (from, to) =
                        ((operand.reg, before(number)), (operands[position].reg, early(number)));
                    affinities.push(Affinity { frequency: points.at(to.1).frequency, from, to });
                }
                let is_early = |other: &Operand| {
                    other.role == Role::EARLY_DEF && other.fixed().is_none()
                        || other.role == Role::TIED
                };
                fixed.extend(operand.fixed().map(|reg| match operand.is_def() {
                    true => (operand.reg, Hint { point: early(number + 1), wish: Wish::Reg(reg) }),
                    false if operands.iter().any(is_early) => {
                        (operand.reg, Hint { point: before(number), wish: Wish::Reg(reg) })
                    }
                    false => {
                        (operand.reg, Hint { point: before(number), wish: Wish::SharedReg(reg) })
                    }
                }));
            }
        });
        for data in &points.blocks {
            for edge in &func[data.block].successors {
                let arrival = points.of(edge.block).span.from;
                // A copy on an otherwise empty edge also costs a jump.
                let frequency =
                    data.frequency * if func[data.block].insts.len() == 1 { 2.0 } else { 1.0 };
                let pairs = edge.args.iter().zip(&func[edge.block].params);
                affinities.extend(pairs.map(|(&arg, &param)| Affinity {
                    frequency,
                    from: (arg, data.span.to - 1),
                    to: (param, arrival),
                }));
            }
        }
        affinities.sort_by(|left, right| right.frequency.total_cmp(&left.frequency));

        let mut this = Self { webs: Vec::new(), of: vec![u32::MAX; values.0.len()] };
        for (index, value) in
            values.0.iter_mut().enumerate().filter(|(_, value)| !value.segments.is_empty())
        {
            this.of[index] = this.webs.len() as u32;
            let (class, is_constant) =
                (func.class(Reg::from_virtual_index(index)), value.constant.is_some());
            let (segments, uses) = (value.segments.clone(), std::mem::take(&mut value.uses));
            this.webs.push(Web { class, segments, uses, hints: SmallVec::new(), is_constant });
        }
        let mut leaders: Vec<u32> = (0..this.webs.len() as u32).collect();
        // After a second return from `setjmp`, a value that seemed dead is needed again.
        let may_join = !func.frame.calls_returns_twice;
        affinities
            .retain(|copy| !(may_join && this.join(&mut leaders, points, copy.from.0, copy.to.0)));
        for web in this.of.iter_mut().filter(|web| **web != u32::MAX) {
            *web = leader(&mut leaders, *web);
        }

        let copies =
            affinities.iter().flat_map(|copy| [(copy.from, copy.to), (copy.to, copy.from)]);
        let wishes = copies.map(|((own, point), (other, there))| {
            (own, Hint { point, wish: Wish::SameAs(other, there) })
        });
        for (reg, hint) in fixed.into_iter().chain(wishes) {
            if let Some(web) = this.of(reg) {
                this.webs[web as usize].hints.push(hint);
            }
        }
        for web in &mut this.webs {
            let parts = std::mem::take(&mut web.segments);
            parts.into_iter().for_each(|segment| push_segment(&mut web.segments, segment));
            web.uses.sort_unstable_by_key(|usage| usage.point);
            web.hints.sort_by_key(|hint| hint.point);
        }
        this
    }

    pub fn count(&self) -> usize {
        self.webs.len()
    }

    /// `None` for a value that never lives.
    pub fn of(&self, reg: Reg) -> Option<u32> {
        Some(self.of[reg.virtual_index()]).filter(|&web| web != u32::MAX)
    }

    /// Returns whether the copy is gone.
    fn join(&mut self, leaders: &mut [u32], points: &Points, from: Reg, to: Reg) -> bool {
        let (Some(from), Some(to)) = (self.of(from), self.of(to)) else { return false };
        let (mut kept, mut added) = (leader(leaders, from) as usize, leader(leaders, to) as usize);
        if kept == added {
            return true;
        }
        // A constant that lives long is better made again than copied.
        let stays_constant = |web: &Web| {
            web.is_constant && (web.segments.len() > 1 || points.within(web.segments[0]).len() > 1)
        };
        if self.webs[kept].segments.len() < self.webs[added].segments.len() {
            std::mem::swap(&mut kept, &mut added);
        }
        let [large, small] = self.webs.get_disjoint_mut([kept, added]).expect("they differ");
        let overlaps =
            small.segments.iter().any(|&segment| clip(&large.segments, segment).next().is_some());
        if overlaps || stays_constant(large) || stays_constant(small) {
            return false;
        }
        for segment in std::mem::take(&mut small.segments) {
            large
                .segments
                .insert(large.segments.partition_point(|other| other.from < segment.from), segment);
        }
        for web in [&mut *large, &mut *small].into_iter().filter(|web| web.is_constant) {
            web.uses.iter_mut().for_each(|usage| usage.needs_reg |= usage.is_def);
        }
        large.uses.append(&mut small.uses);
        (large.class.bytes, large.is_constant) = (large.class.bytes.max(small.class.bytes), false);
        leaders[added] = kept as u32;
        true
    }
}

fn leader(leaders: &mut [u32], mut web: u32) -> u32 {
    while leaders[web as usize] != web {
        leaders[web as usize] = leaders[leaders[web as usize] as usize];
        web = leaders[web as usize];
    }
    web
}
