//! Finds where each virtual register lives, and what each of its uses needs.
//!
//! An operand that is fixed to a register, or tied to a result, is copied there in the instruction's
//! gap. So its value may be anywhere, and lives only up to that gap. Likewise a fixed result's value
//! starts in the next gap.

use passel_sdk::mir::generic::AssemblyOp;
use passel_sdk::mir::{Bank, Block, Effects, Function, Inst, Operand, OperandKind, Reg, Role};
use passel_sdk::table::Handle;

use crate::points::{Point, Points, Segment, before, early, inst_of, late};
use crate::range::{Segments, Use, Uses, push_segment};

#[derive(Clone, Default)]
pub struct Value {
    pub segments: Segments,
    pub uses: Uses,
    /// Where its life starts.
    pub start: Point,
    /// The register in which the instruction before `start` leaves it.
    pub arrives_in: Option<Reg>,
    /// Its definition, if that can be repeated anywhere.
    pub constant: Option<Inst>,
    pub is_param: bool,
}

/// Indexed by virtual register.
pub struct Values(pub Vec<Value>);

impl std::ops::Index<Reg> for Values {
    type Output = Value;

    fn index(&self, reg: Reg) -> &Value {
        &self.0[reg.virtual_index()]
    }
}

/// Calls `visit` with each instruction and its number.
pub fn for_each_inst(func: &Function, mut visit: impl FnMut(u32, &Inst)) {
    (0..).zip(func.insts()).for_each(|(number, inst)| visit(number, inst));
}

/// The input that is tied to the result at `position`.
pub fn tied_input(operands: &[Operand], position: usize) -> Option<&Operand> {
    operands.iter().find(|operand| operand.tied_to() == Some(position))
}

/// The result whose register also serves an ordinary use of `reg`, because `reg` is tied to it.
pub fn shared_result(operands: &[Operand], reg: Reg) -> Option<&Operand> {
    let tied = operands.iter().filter(|operand| operand.reg == reg).find_map(Operand::tied_to)?;
    Some(&operands[tied]).filter(|result| result.role == Role::DEF)
}

/// The operand that may be read straight from a spill slot. It is an integer, since those need no
/// alignment, and their low bytes come first.
pub fn foldable_operand(func: &Function, inst: &Inst) -> Option<usize> {
    let operands = func.operands(inst);
    let position = func.info(inst).operands.iter().zip(operands).position(|(spec, operand)| {
        let is_plain_use =
            operand.is_reg() && operand.role == Role::USE && operand.fixed().is_none();
        is_plain_use && spec.allows(OperandKind::MEMORY) && !spec.allows_bank(Bank::VECTOR)
    })?;
    let is_only_mention = func.uses(inst).filter(|&reg| reg == operands[position].reg).count() == 1;
    (is_only_mention && !operands.iter().any(Operand::is_memory)).then_some(position)
}

fn is_repeatable(func: &Function, inst: &Inst) -> bool {
    let [result, inputs @ ..] = func.operands(inst) else { return false };
    result.role == Role::DEF
        && result.fixed().is_none()
        && inputs.iter().all(|operand| operand.regs().next().is_none())
        && !func.effects(inst).has(Effects::SETS_FLAGS.and(Effects::READS_FLAGS))
        && !func.has_side_effects(inst)
        && !func.reads_variable_memory(inst)
}

impl Values {
    pub fn new(func: &mut Function, points: &Points) -> Self {
        let mut values = Self(vec![Value::default(); func.virtual_reg_count()]);
        tie_dying_operands(func, points);
        // The ends of edge arguments, which are not uses since they need nothing.
        let mut passed = Vec::new();
        for data in &points.blocks {
            for param in &func[data.block].params {
                let value = &mut values.0[param.virtual_index()];
                (value.start, value.is_param) = (data.span.from, true);
            }
            (inst_of(data.span.from)..)
                .zip(&func[data.block].insts)
                .for_each(|(number, inst)| values.add_inst(func, number, inst));
            let args = func[data.block].successors.iter().flat_map(|edge| &edge.args);
            passed.extend(args.map(|arg| (arg.virtual_index(), data.span.to)));
        }
        passed.sort_unstable();
        let mut passed = passed.as_slice();
        let mut walk = Walk {
            points,
            live_in: vec![usize::MAX; func.block_limit()],
            pending: Vec::new(),
            found: Vec::new(),
        };
        for (index, value) in values.0.iter_mut().enumerate() {
            let count = passed.iter().take_while(|entry| entry.0 == index).count();
            let own = passed.split_off(..count).unwrap_or_default();
            if !value.uses.is_empty() || !own.is_empty() {
                walk.find_segments(index, value, own.iter().map(|entry| entry.1));
            }
        }
        values
    }

    fn add_inst(&mut self, func: &Function, number: u32, inst: &Inst) {
        let (operands, foldable) = (func.operands(inst), foldable_operand(func, inst));
        for (position, operand) in operands.iter().enumerate() {
            for reg in operand.regs().filter(|reg| reg.is_virtual()) {
                let value = &mut self.0[reg.virtual_index()];
                let (point, needs_reg) = match (operand.is_def(), operand.fixed()) {
                    (true, Some(_)) => (early(number + 1), false),
                    (true, None)
                        if operand.role == Role::EARLY_DEF
                            || tied_input(operands, position).is_some() =>
                    {
                        (early(number), true)
                    }
                    (true, None) => {
                        value.constant = is_repeatable(func, inst).then_some(*inst);
                        (late(number), value.constant.is_none())
                    }
                    (false, Some(_)) => (before(number), false),
                    (false, None) if operand.tied_to().is_some() => (before(number), false),
                    (false, None) if shared_result(operands, reg).is_some() => continue,
                    (false, None) => {
                        (early(number), foldable != Some(position) || value.constant.is_some())
                    }
                };
                if operand.is_def() {
                    (value.start, value.arrives_in) = (point, operand.fixed());
                }
                value.uses.push(Use { point, is_def: operand.is_def(), needs_reg });
            }
        }
    }
}

/// Swaps the inputs of a commutative instruction where that saves copying the tied one.
fn tie_dying_operands(func: &mut Function, points: &Points) {
    // For each value, its last use in order and where it is defined.
    let mut lives = vec![(0, 0, false); func.virtual_reg_count()];
    let mut candidates = Vec::new();
    for data in &points.blocks {
        func[data.block].params.iter().for_each(|param| {
            (lives[param.virtual_index()].0, lives[param.virtual_index()].2) =
                (data.span.from, true)
        });
        for (number, inst) in (inst_of(data.span.from)..).zip(&func[data.block].insts) {
            func.uses(inst)
                .filter(|reg| reg.is_virtual())
                .for_each(|reg| lives[reg.virtual_index()].1 = early(number));
            func.defs(inst)
                .filter(|reg| reg.is_virtual())
                .for_each(|reg| lives[reg.virtual_index()].0 = late(number));
            if func.effects(inst).has(Effects::COMMUTATIVE) {
                candidates.push((early(number), *inst));
            }
        }
        func[data.block]
            .successors
            .iter()
            .flat_map(|edge| &edge.args)
            .for_each(|arg| lives[arg.virtual_index()].1 = data.span.to);
    }
    for (point, inst) in candidates {
        let [_, left, right, ..] = func.operands_mut(&inst) else { continue };
        if left.tied_to().is_none()
            || !right.is_reg()
            || !left.reg.is_virtual()
            || !right.reg.is_virtual()
        {
            continue;
        }
        // A parameter that dies here is likely to be replaced by the result.
        let merit = |reg: Reg| {
            let (start, last_use, is_param) = lives[reg.virtual_index()];
            let dies = last_use == point
                && points.at(point).in_loop.is_none_or(|around| around.contains(start));
            (dies, dies && is_param)
        };
        if merit(right.reg) > merit(left.reg) {
            std::mem::swap(&mut left.reg, &mut right.reg);
        }
    }
}

/// Walks up from each use of a value to its definition.
struct Walk<'a> {
    points: &'a Points,
    /// For each block, the last value that was found to be live into it.
    live_in: Vec<usize>,
    pending: Vec<Block>,
    found: Vec<Segment>,
}

impl Walk<'_> {
    fn find_segments(
        &mut self,
        index: usize,
        value: &mut Value,
        passed: impl Iterator<Item = Point>,
    ) {
        value.uses.sort_unstable_by_key(|usage| usage.point);
        let start = value.start;
        let home = self.points.at(start).span;
        // Even an unused result needs a register while the instruction writes it.
        let is_written = !value.is_param && value.arrives_in.is_none();
        let mut home_end = if is_written { late(inst_of(start)) + 1 } else { start };
        let mut ends = value
            .uses
            .iter()
            .filter(|usage| !usage.is_def)
            .map(|usage| usage.point + 1)
            .chain(passed);
        while let Some(end) =
            self.pending.pop().map(|block| self.points.of(block).span.to).or_else(|| ends.next())
        {
            if home.contains(end - 1) {
                home_end = home_end.max(end);
                continue;
            }
            let data = self.points.at(end - 1);
            self.found.push(Segment { from: data.span.from, to: end });
            if std::mem::replace(&mut self.live_in[data.block.index()], index) != index {
                self.pending.extend(self.points.cfg.predecessors(data.block));
            }
        }
        self.found.push(Segment { from: start, to: home_end });
        self.found.sort_unstable();
        self.found.drain(..).for_each(|segment| push_segment(&mut value.segments, segment));
        // A fixed result that goes straight to another fixed register has no life of its own.
        value.uses.retain(|usage| usage.point >= start || !home.contains(usage.point));
        if home_end <= start {
            value.uses.clear();
        }
    }
}

/// The registers that `inst` takes for itself, and when. Each call gives a point and a set.
pub fn reservations(
    func: &Function,
    number: u32,
    inst: &Inst,
    bank: Bank,
    mut reserve: impl FnMut(Point, u32),
) {
    for operand in func.operands(inst) {
        let clobbered = operand.clobbered().mask(bank);
        if clobbered != 0 {
            reserve(late(number), clobbered);
            // Inline assembly may overwrite what it clobbers before it reads its inputs.
            if inst.opcode == AssemblyOp::Assembly.opcode() {
                reserve(early(number), clobbered);
            }
        }
        if let Some(fixed) = operand.fixed().filter(|fixed| fixed.bank() == bank) {
            let first = if operand.role == Role::DEF { late(number) } else { early(number) };
            let last = if operand.is_def() { before(number + 1) } else { early(number) };
            (first..=last).for_each(|point| reserve(point, 1 << fixed.number()));
        }
    }
}
