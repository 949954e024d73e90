//! Shorter and faster forms that depend on which registers were chosen.
//!
//! ```text
//! before                    after
//! lea -1(%rax), %rax        sub $1, %rax
//! test %rax, %rax           jne ...
//! jne ...
//! mov $0, %ecx              xor %ecx, %ecx
//! ```
//!
//! A form that sets the flags is used only where nothing reads them afterwards.

use passel_sdk::ir;
use passel_sdk::mir::generic::Move;
use passel_sdk::mir::{Address, Anchor, Effects, Function, Inst, Modifier, Operand, Reg, Source};
use passel_sdk::plugin::Context;
use passel_x86_64_opcodes::*;

pub fn run(_: &mut Context, func: &mut ir::Function) {
    let func = func.machine_mut();
    for block in func.order.clone() {
        let are_flags_read = func.flags_read_after(block);
        let old = std::mem::take(&mut func[block].insts);
        let mut new: Vec<Inst> = Vec::with_capacity(old.len());
        for (position, inst) in old.iter().enumerate() {
            if are_flags_read[position] {
                if !repeats_flags(func, &new, inst, &old[position + 1..]) {
                    new.push(*inst);
                }
            } else if let Some(merged) =
                new.last().and_then(|previous| copy_and_modify(func, previous, inst))
            {
                new.pop();
                new.push(merged);
            } else {
                new.push(with_flags_free(func, inst).unwrap_or(*inst));
            }
        }
        func[block].insts = new.into();
    }
}

fn with_flags_free(func: &mut Function, inst: &Inst) -> Option<Inst> {
    let Compute { op, width, result, source } = func.view(inst)?;
    let add = |right: Source| Alu { op: AluOp::Add, width, result, left: result, right };
    let address = match (op, source) {
        (ComputeOp::Mov, _) if source.number() == Some(0) => {
            return Some(func.rebuild(inst, Fill { op: FillOp::Zero, width: 4, result }));
        }
        (
            ComputeOp::Lea,
            Source::Memory(
                address @ Address { anchor: Anchor::None, modifier: Modifier::NONE, .. },
            ),
        ) => address,
        _ => return None,
    };
    Some(match (address.base, address.index, address.scale, address.offset) {
        (base, Reg::NONE, _, offset) if base == result => func.rebuild(inst, add(offset.into())),
        (base, other, 1, 0) | (other, base, 1, 0) if base == result && other.is_some() => {
            func.rebuild(inst, add(other.into()))
        }
        _ => return None,
    })
}

/// A copy and then a small shift is one `lea`.
fn copy_and_modify(func: &mut Function, previous: &Inst, inst: &Inst) -> Option<Inst> {
    let copy: Move = func.view(previous)?;
    let shift = func.view::<Shift>(inst).filter(|shift| {
        shift.op == ShiftOp::Shl && shift.result == copy.result && shift.width >= 4
    })?;
    let count = shift.count.number().filter(|count| (1..=3).contains(count))?;
    let source = Address::indexed(Reg::NONE, copy.source, 1 << count).into();
    Some(func.rebuild(
        inst,
        Compute { op: ComputeOp::Lea, width: shift.width, result: shift.result, source },
    ))
}

/// Whether the flags already say what the comparison `inst` would, as far as its readers look.
fn repeats_flags(func: &Function, earlier: &[Inst], inst: &Inst, later: &[Inst]) -> bool {
    const WINDOW: usize = 8;
    let Some(compare) =
        func.view::<Compare>(inst).filter(|_| !func.operands(inst).iter().any(Operand::is_memory))
    else {
        return false;
    };
    let changes_input = |other: &Inst| func.uses(inst).any(|reg| func.written(other).contains(reg));
    let mut window = earlier.iter().rev().take(WINDOW);
    let Some(setter) =
        window.find(|other| func.effects(other).has(Effects::SETS_FLAGS) || changes_input(other))
    else {
        return false;
    };
    if func.view(setter) == Some(compare) {
        return true;
    }
    let is_self_test = compare.op == CompareOp::Test && compare.left == compare.right;
    if !is_self_test
        || setter.width != compare.width
        || func.defs(setter).next() != compare.left.reg()
    {
        return false;
    }
    use Condition::*;
    let valid: &[Condition] = match (
        func.view::<Alu>(setter),
        func.view::<Compute>(setter),
        func.view::<Shift>(setter),
    ) {
        (Some(Alu { op: AluOp::And | AluOp::Or | AluOp::Xor, .. }), ..) => return true,
        (Some(Alu { op: AluOp::Add | AluOp::Sub, .. }), ..) => &[Equal, NotEqual, Sign, NoSign],
        (_, Some(Compute { op: ComputeOp::Popcnt | ComputeOp::Blsr | ComputeOp::Blsi, .. }), _) => {
            &[Equal, NotEqual]
        }
        (.., Some(Shift { op: ShiftOp::Shl | ShiftOp::Shr | ShiftOp::Sar, count, .. }))
            if count.number() > Some(0) =>
        {
            &[Equal, NotEqual, Sign, NoSign]
        }
        _ => return false,
    };
    let end = later
        .iter()
        .position(|other| func.effects(other).has(Effects::SETS_FLAGS))
        .map_or(later.len(), |last| last + 1);
    let mut readers =
        later[..end].iter().filter(|other| func.effects(other).has(Effects::READS_FLAGS));
    readers.all(|reader| {
        condition_of(func, reader).is_some_and(|condition| valid.contains(&condition))
    })
}

fn condition_of(func: &Function, inst: &Inst) -> Option<Condition> {
    let branch = func.view::<Branch>(inst).map(|branch| branch.condition);
    branch
        .or(func.view::<ConditionalMove>(inst).map(|choice| choice.condition))
        .or(func.view::<Set>(inst).map(|set| set.condition))
}
