//! Places tuples of registers ahead of the main allocator, so that values flow through without moves.
//!
//! ```text
//! before                          after
//! ld2 {v16, v17}, [x0]            ld2 {v16, v17}, [x0]
//! mov v0, v16                     ld2 {v18, v19}, [x1]
//! mov v1, v17                     add v16, v16, v18
//! ld2 {v16, v17}, [x1]            st2 {v16, v17}, [x2]
//! ...
//! ```
//!
//! Instruction selection fixes every tuple to the same registers, which is always right. Within a
//! block, this pass ties together the tuples that share a value, at the offsets that keep the value
//! in one register, and then gives each such group registers that are free for as long as its values
//! live. It only rewrites which registers are fixed, so the main allocator still has the last word.
//! A block in which that would not fit is left as it is.
//!
//! SME2 can also load or store a tuple that is strided, such as `{z16, z24}`. The block's loads or its
//! stores take that form if fewer values then need two registers.

use passel_sdk::ir;
use passel_sdk::mir::{Bank, Block, Effects, Function, Inst, Operand, Reg, RegClass, RegSet, Role};
use passel_sdk::plugin::{Context, Pass, Property};
use rustc_hash::{FxHashMap, FxHashSet};

passel_sdk::export_plugin! {
    passes: [Pass::machine("early-ra", "Place tuples of registers so that they need no moves", run).requires(&[Property::SSA])],
}

/// Each step compares one group with all others.
const MOST_TUPLES: usize = 256;

fn has_tuple(func: &Function, inst: &Inst) -> bool {
    func.operands(inst).iter().any(|operand| operand.tuple_position().is_some())
}

fn run(cx: &mut Context, func: &mut ir::Function) {
    let machine = func.expect_machine();
    let blocks: Vec<Block> = machine
        .order
        .iter()
        .copied()
        .filter(|&block| machine[block].insts.iter().any(|inst| has_tuple(machine, inst)))
        .collect();
    for block in blocks {
        let machine = func.machine_mut();
        let plans = [None, Some(Role::DEF), Some(Role::USE)]
            .into_iter()
            .filter_map(|strided| plan(machine, block, strided));
        let registers = |plan: &Plan| {
            let places = plan
                .iter()
                .map(|(inst, position, reg)| (machine.operands(inst)[*position].reg, *reg));
            places.collect::<FxHashSet<_>>().len()
        };
        let (location, plan) = (machine[block].insts[0].location, plans.min_by_key(registers));
        match plan {
            Some(plan) => plan.into_iter().for_each(|(inst, position, reg)| {
                machine.operands_mut(&inst)[position] =
                    machine.operands(&inst)[position].fixed_to(reg)
            }),
            None => cx.missed(location, "the tuples of this block do not all fit in registers"),
        }
    }
}

/// When a value is in a register, counting two steps for each instruction: reading, then writing.
#[derive(Clone, Copy)]
struct Life {
    from: usize,
    to: usize,
}

/// One operand of a tuple.
#[derive(Clone, Copy)]
struct Member {
    inst: Inst,
    position: usize,
    value: Reg,
    life: Life,
    /// Its register, relative to the others of its group.
    offset: i32,
    /// The bits that must be clear in the number of its register.
    forbidden: i32,
}

/// The new register of each tuple operand.
type Plan = Vec<(Inst, usize, Reg)>;

/// Whether two groups can be in the same registers, if the offsets of `added` are moved by `shift`.
fn is_compatible(group: &[Member], added: &[Member], shift: i32) -> bool {
    let collide = |left: &Member, right: &Member| {
        left.offset == right.offset + shift
            && left.value != right.value
            && left.life.from <= right.life.to
            && right.life.from <= left.life.to
    };
    !group.iter().any(|left| added.iter().any(|right| collide(left, right)))
}

fn shifted(members: Vec<Member>, shift: i32) -> impl Iterator<Item = Member> {
    members.into_iter().map(move |member| Member { offset: member.offset + shift, ..member })
}

/// Tuples that may be strided are, if their role is `strided`.
fn plan(func: &Function, block: Block, strided: Option<Role>) -> Option<Plan> {
    let mut groups: Vec<Vec<Member>> = Vec::new();
    for tuple in tuples(func, block, strided).filter(|tuples| tuples.len() <= MOST_TUPLES)? {
        let mut joined = tuple;
        let mut position = 0;
        while let Some(group) = groups.get(position) {
            let mut shifts = group.iter().flat_map(|old| {
                joined
                    .iter()
                    .filter(|new| new.value == old.value)
                    .map(|new| new.offset - old.offset)
            });
            match shifts.find(|&shift| is_compatible(&joined, group, shift)) {
                Some(shift) => joined.extend(shifted(groups.remove(position), shift)),
                None => position += 1,
            }
        }
        groups.push(joined);
    }

    // Offsets become register numbers. The highest registers are the least wanted by anything else.
    let usable = (func.allocatable() - func.set.callee_saved).mask(Bank::VECTOR);
    let mut placed: Vec<Member> = Vec::new();
    for group in groups {
        let lowest = group.iter().map(|member| member.offset).min()?;
        let is_usable = |shift: i32| {
            group.iter().all(|member| {
                let number = member.offset + shift;
                number & member.forbidden == 0
                    && usable.checked_shr(number as u32).is_some_and(|rest| rest & 1 != 0)
            })
        };
        let size = Bank::SIZE as i32;
        let shift = (size / 2..size)
            .chain(0..size / 2)
            .map(|first| first - lowest)
            .find(|&shift| is_usable(shift) && is_compatible(&placed, &group, shift))?;
        placed.extend(shifted(group, shift));
    }
    Some(
        placed
            .into_iter()
            .map(|member| {
                (member.inst, member.position, Reg::physical(Bank::VECTOR, member.offset as usize))
            })
            .collect(),
    )
}

/// The block's tuples in order, unless one's instruction has other demands on vector registers.
fn tuples(func: &Function, block: Block, strided: Option<Role>) -> Option<Vec<Vec<Member>>> {
    let insts = &func[block].insts;
    // A call ends every life, since it takes all of these registers.
    let mut lives: FxHashMap<(Reg, usize), Life> = FxHashMap::default();
    let mut calls_before = Vec::with_capacity(insts.len());
    for (number, inst) in insts.iter().enumerate() {
        let calls = calls_before.last().map_or(0, |&calls| {
            calls + usize::from(func.effects(&insts[number - 1]).has(Effects::CALL))
        });
        calls_before.push(calls);
        for (reg, step) in func
            .uses(inst)
            .map(|reg| (reg, 2 * number))
            .chain(func.defs(inst).map(|reg| (reg, 2 * number + 1)))
        {
            lives.entry((reg, calls)).or_insert(Life { from: step, to: step }).to = step;
        }
    }
    let mut tuples: Vec<Vec<Member>> = Vec::new();
    for (inst, calls) in insts.iter().zip(calls_before).filter(|(inst, _)| has_tuple(func, inst)) {
        let is_in_the_way = |operand: &Operand| {
            let is_fixed_alone = operand.tuple_position().is_none()
                && operand.fixed().is_some_and(|reg| reg.bank() == Bank::VECTOR);
            is_fixed_alone
                || operand.role == Role::EARLY_DEF
                || operand.clobbered() != RegSet::EMPTY
        };
        if func.operands(inst).iter().any(is_in_the_way) {
            return None;
        }
        for (position, operand) in func.operands(inst).iter().enumerate() {
            let Some(offset) = operand.tuple_position() else { continue };
            let later =
                func.operands(inst)[position + 1..].iter().map_while(Operand::tuple_position);
            let length = 1 + i32::from(later.take_while(|&next| next > 0).last().unwrap_or(offset));
            let is_scalable = func.class(operand.reg).bytes == RegClass::SCALABLE;
            let is_strided = is_scalable
                && strided == Some(operand.role)
                && func.operands(inst).iter().any(Operand::is_memory);
            let stride = if is_strided { Bank::SIZE as i32 / 2 / length } else { 1 };
            tuples.extend((offset == 0).then(Vec::new));
            tuples.last_mut()?.push(Member {
                inst: *inst,
                position,
                value: operand.reg,
                life: lives[&(operand.reg, calls)],
                offset: stride * i32::from(offset),
                forbidden: if is_scalable && offset == 0 { stride * (length - 1) } else { 0 },
            });
        }
    }
    Some(tuples)
}
