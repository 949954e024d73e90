//! Folds `base += step` into the nearest access through `base`, before or after it.

use passel_sdk::mir::{
    Address, Anchor, Block, Effects, Function, Inst, Modifier, Operand, OperandKind, Pairing, Reg,
    Source,
};

use crate::{fits_pair, mentions};

pub fn fold_updates(func: &mut Function, pairing: &Pairing, block: Block, window: usize) {
    let mut insts: Vec<Option<Inst>> = func[block].insts.iter().copied().map(Some).collect();
    for position in 0..insts.len() {
        let Some((base, step)) = insts[position].and_then(|inst| update(func, pairing, &inst))
        else {
            continue;
        };
        let stops = |at: &usize| {
            insts[*at].is_some_and(|inst| {
                mentions(func, &inst, base) || func.effects(&inst).has(Effects::CALL)
            })
        };
        let before = (position.saturating_sub(window)..position).rev().find(stops);
        let after = (position + 1..insts.len().min(position + window)).find(stops);
        // Each access, with how much of the step its base has taken already.
        let candidates = [before.map(|at| (at, 0)), after.map(|at| (at, step))];
        let folded = candidates.into_iter().flatten().find_map(|(at, taken)| {
            Some((at, with_write_back(func, pairing, &insts[at]?, base, step, taken)?))
        });
        if let Some((at, access)) = folded {
            (insts[at], insts[position]) = (Some(access), None);
        }
    }
    func[block].insts = insts.into_iter().flatten().collect();
}

/// The register that `inst` moves by a constant, and how far.
fn update(func: &Function, pairing: &Pairing, inst: &Inst) -> Option<(Reg, i64)> {
    let sign = [1, -1][pairing.steps.iter().position(|&opcode| opcode == inst.opcode)?];
    let [result, left, right, rest @ ..] = func.operands(inst) else { return None };
    let is_plain = inst.width == pairing.address_width
        && result.reg == left.reg
        && rest.iter().all(|operand| operand.kind == OperandKind::ABSENT);
    Some((result.reg, sign * right.source()?.number()?)).filter(|_| is_plain)
}

fn with_write_back(
    func: &mut Function,
    pairing: &Pairing,
    access: &Inst,
    base: Reg,
    step: i64,
    taken: i64,
) -> Option<Inst> {
    let fits = match [pairing.loads, pairing.stores]
        .iter()
        .find_map(|opcodes| opcodes.iter().position(|&opcode| opcode == access.opcode))?
    {
        0 => {
            (pairing.write_back_offsets[0]..=pairing.write_back_offsets[1]).contains(&step)
                && access.width <= pairing.widths[1]
        }
        _ => fits_pair(pairing, step, access.width.into()),
    };
    let mut operands = func.operands(access).to_vec();
    let is_also_data = operands.iter().any(|operand| operand.is_reg() && operand.reg == base);
    let memory = operands
        .iter_mut()
        .find(|operand| operand.is_memory())
        .filter(|_| fits && !is_also_data)?;
    let Address {
        anchor: Anchor::None, index: Reg::NONE, modifier: Modifier::NONE, offset, ..
    } = memory.address()?
    else {
        return None;
    };
    let modifier =
        pairing.write_back[[step, 0].iter().position(|&wanted| wanted == offset + taken)?];
    *memory = Source::Memory(Address { modifier, ..Address::based(base, step) }).into();
    operands.push(Operand::output(base));
    let mut folded = func.build_raw(access.opcode, access.width, &operands, access.location);
    func.access(access)
        .into_iter()
        .for_each(|description| func.set_access(&mut folded, description));
    Some(folded)
}
