//! Rules for lanes, masks and masked accesses.

use super::{negated, operand_of, used_once};
use passel_sdk::ir::{Builder, Inst, Opcode, Type, Value, View};

pub fn simplify(b: &mut Builder, inst: Inst) -> Option<Value> {
    let result = b.results(inst).next();
    let ty = result.map(|result| b.ty(result)).unwrap_or_default();
    match b.view(inst) {
        View::Splat(op) if ty.lane() == b.ty(op.operand) => {
            b.const_bits(op.operand).map(|bits| b.constant(ty, bits))
        }
        View::Iota(_) if !ty.is_scalable() && ty.lane_bits() <= 64 => {
            Some(b.vector(ty, &Vec::from_iter(0..ty.lanes().into())))
        }
        View::ExtractLane(op) if ty == b.ty(op.vector).lane() => lane_of(b, op.vector, op.lane),
        View::InsertLane(op) if ty.lane() == b.ty(op.value) => {
            let mut lanes = if b.is_undef(op.vector) && !ty.is_scalable() && ty.lane_bits() <= 64 {
                vec![b.const_bits(op.value)? as u64; ty.lanes() as usize]
            } else {
                b.const_lanes(op.vector)?
            };
            *lanes.get_mut(usize::try_from(b.const_bits(op.lane)?).ok()?)? =
                b.const_bits(op.value)? as u64;
            Some(b.vector(ty, &lanes))
        }
        View::Shuffle(op) => {
            let indices = b.shuffle_indices(op.pattern);
            if ty == b.ty(op.lhs)
                && (0..).zip(&indices).all(|(lane, index)| index.is_none_or(|index| index == lane))
            {
                return Some(op.lhs);
            }
            let lanes = [b.const_lanes(op.lhs)?, b.const_lanes(op.rhs)?].concat();
            Some(b.vector(
                ty,
                &Vec::from_iter(indices.iter().map(|index| lanes[index.unwrap_or(0) as usize])),
            ))
        }
        View::Reverse(op) if b.const_bits(op.operand).is_some() => Some(op.operand),
        View::Reverse(op) => operand_of(b, Opcode::REVERSE, op.operand),
        View::MaskAny(op) | View::MaskAll(op) => {
            let is_any = b.opcode(inst) == Opcode::MASK_ANY;
            if let Some(bits) = b.const_bits(op.operand) {
                Some(b.bool(bits != 0))
            } else if let Some(forward) = operand_of(b, Opcode::REVERSE, op.operand) {
                Some(if is_any { b.mask_any(forward) } else { b.mask_all(forward) })
            } else {
                let inverse = negated(b, op.operand).filter(|_| used_once(b, op.operand))?;
                let opposite = if is_any { b.mask_all(inverse) } else { b.mask_any(inverse) };
                Some(b.not(opposite))
            }
        }
        View::MaskFromBits(op) if is_made_of_masks(b, ty, op.operand, 3) => {
            Some(as_mask(b, ty, op.operand))
        }
        View::MaskPrefix(op) => {
            let count = b.const_bits(op.operand).filter(|_| !ty.is_scalable())?;
            Some(b.vector(
                ty,
                &Vec::from_iter(
                    (0..ty.lanes()).map(|lane| if count > lane.into() { u64::MAX } else { 0 }),
                ),
            ))
        }
        View::MaskedLoad(load) | View::ExpandLoad(load) if b.is_zero(load.mask) => {
            Some(load.fallback)
        }
        View::MaskedLoad(load) | View::ExpandLoad(load) if b.is_ones(load.mask) => {
            Some(b.load(ty, load.address, load.access))
        }
        View::MaskedStore(store) | View::CompressStore(store)
            if b.const_bits(store.mask).is_some() =>
        {
            if b.is_ones(store.mask) {
                b.store(store.address, store.value, store.access);
            }
            b.remove_inst(inst);
            None
        }
        _ => None,
    }
}

fn lane_of(b: &mut Builder, mut vector: Value, lane: Value) -> Option<Value> {
    let ty = b.ty(vector).lane();
    if let Some(scalar) = operand_of(b, Opcode::SPLAT, vector).filter(|&scalar| b.ty(scalar) == ty)
    {
        return Some(scalar);
    }
    let index = b.const_bits(lane)?;
    while let View::InsertLane(insert) = b.view_of(vector) {
        if b.const_bits(insert.lane)? == index {
            return (b.ty(insert.value) == ty).then_some(insert.value);
        }
        vector = insert.vector;
    }
    let bits = *b.const_lanes(vector)?.get(usize::try_from(index).ok()?)?;
    Some(b.constant(ty, bits.into()))
}

/// Whether the low bits of an integer come, by logic alone, from masks of type `ty` and constants.
fn is_made_of_masks(b: &Builder, ty: Type, bits: Value, depth: u32) -> bool {
    let inner = |value| is_made_of_masks(b, ty, value, depth - 1);
    match b.view_of(bits) {
        _ if b.ty(bits).bits() < ty.lanes() => false,
        View::MaskBits(op) => b.ty(op.operand) == ty,
        View::Zext(op) | View::Sext(op) | View::Trunc(op) => {
            is_made_of_masks(b, ty, op.operand, depth)
        }
        View::And(op) | View::Or(op) | View::Xor(op) => depth > 0 && inner(op.lhs) && inner(op.rhs),
        _ => b.const_bits(bits).is_some(),
    }
}

fn as_mask(b: &mut Builder, ty: Type, bits: Value) -> Value {
    let Some(inst) = b.def_inst(bits) else {
        let bits = b.const_bits(bits).expect("it is made of masks");
        return b
            .vector(ty, &Vec::from_iter((0..ty.lanes()).map(|lane| (bits >> lane) as u64 & 1)));
    };
    match *b.operands(inst) {
        [lhs, rhs] => {
            let (opcode, lhs, rhs) = (b.opcode(inst), as_mask(b, ty, lhs), as_mask(b, ty, rhs));
            b.binary(opcode, lhs, rhs)
        }
        [mask, ..] if b.opcode(inst) == Opcode::MASK_BITS => mask,
        _ => as_mask(b, ty, b.operands(inst)[0]),
    }
}
