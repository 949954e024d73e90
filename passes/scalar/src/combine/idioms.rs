//! Recognises what an `or` of shifts spells out: a rotate, a byte swap, or one wide load.

use super::{minus, number, operand_of, operands_of, shift_amount, shifted, with_constant};
use passel_sdk::analysis::decompose;
use passel_sdk::ir::{Access, Builder, Effects, Inst, Opcode, Type, Value, View, operands::Binary};
use smallvec::{SmallVec, smallvec};

pub fn merge(b: &mut Builder, or: Inst) -> Option<Value> {
    let View::Or(op) = b.view(or) else { return None };
    rotate(b, op).or_else(|| bytes(b, or))
}

/// The same for the low part of an `or`, as when a 16-bit swap is computed in an `int`.
pub fn narrowed(b: &mut Builder, cast: Inst) -> Option<Value> {
    let View::Trunc(op) = b.view(cast) else { return None };
    operands_of(b, Opcode::OR, op.operand).and_then(|_| bytes(b, cast))
}

fn rotate(b: &mut Builder, op: Binary) -> Option<Value> {
    let (left, right) = super::both_ways(op)
        .into_iter()
        .find_map(|(x, y)| {
            Some((operands_of(b, Opcode::SHL, x)?, operands_of(b, Opcode::LSHR, y)?))
        })
        .filter(|(left, right)| left.lhs == right.lhs)?;
    let width = b.ty(left.lhs).lane_bits();
    if let (Some(up), Some(down)) = (shift_amount(b, left.rhs), shift_amount(b, right.rhs)) {
        return (up + down == width).then(|| b.rotl(left.lhs, left.rhs));
    }
    // An amount matters only modulo the width, so conversions and that mask can be ignored.
    let core = |mut amount: Value| loop {
        let masked =
            with_constant(b, Opcode::AND, amount).filter(|&(_, mask)| mask == i64::from(width) - 1);
        let cast = [Opcode::ZEXT, Opcode::SEXT, Opcode::TRUNC]
            .iter()
            .find_map(|&cast| operand_of(b, cast, amount));
        match masked.map(|(inner, _)| inner).or(cast.filter(|&inner| !b.ty(inner).is_mask())) {
            Some(inner) => amount = inner,
            None => return amount,
        }
    };
    let complements = |amount: Value, other: Value| {
        let from_width = operands_of(b, Opcode::SUB, core(other))
            .filter(|sub| number(b, sub.lhs) == Some(width.into()));
        from_width
            .map(|sub| sub.rhs)
            .or_else(|| minus(b, core(other)))
            .is_some_and(|inner| core(inner) == core(amount))
    };
    if complements(left.rhs, right.rhs) {
        Some(b.rotl(left.lhs, left.rhs))
    } else {
        complements(right.rhs, left.rhs).then(|| b.rotr(left.lhs, right.rhs))
    }
}

/// Where each byte of a value comes from, lowest first: a byte of another value, or zero.
type Sources = SmallVec<[Option<(Value, u8)>; 8]>;

fn sources(b: &Builder, value: Value, fuel: &mut u32) -> Option<Sources> {
    let ty = Some(b.ty(value))
        .filter(|ty| ty.is_int() && (8..=64).contains(&ty.bits()) && !ty.is_vector())?;
    let size = ty.bytes() as usize;
    *fuel = fuel.checked_sub(1)?;
    let whole_bytes = |opcode| {
        shifted(b, opcode, value).filter(|(_, n)| n % 8 == 0).map(|(x, n)| (x, n as usize / 8))
    };
    let mut bytes: Sources = if let View::Or(op) = b.view_of(value) {
        let pairs = sources(b, op.lhs, fuel)?.into_iter().zip(sources(b, op.rhs, fuel)?);
        pairs
            .map(|(x, y)| (x.is_none() || y.is_none()).then_some(x.or(y)))
            .collect::<Option<_>>()?
    } else if let Some((inner, count)) = whole_bytes(Opcode::SHL) {
        std::iter::repeat_n(None, count).chain(sources(b, inner, fuel)?).collect()
    } else if let Some((inner, count)) = whole_bytes(Opcode::LSHR) {
        sources(b, inner, fuel)?[count..].into()
    } else if let Some((inner, mask)) = with_constant(b, Opcode::AND, value) {
        let kept = |(source, byte)| {
            (byte == 0 || byte == 255).then_some(Option::filter(source, |_| byte != 0))
        };
        sources(b, inner, fuel)?
            .into_iter()
            .zip(mask.to_le_bytes())
            .map(kept)
            .collect::<Option<_>>()?
    } else if let Some(inner) = operand_of(b, Opcode::BSWAP, value) {
        sources(b, inner, fuel)?.into_iter().rev().collect()
    } else if let View::Zext(op) | View::Trunc(op) = b.view_of(value) {
        sources(b, op.operand, fuel)?
    } else if b.is_zero(value) {
        smallvec![]
    } else {
        (0..size as u8).map(|index| Some((value, index))).collect()
    };
    bytes.resize(size, None);
    Some(bytes)
}

/// Bytes of one value in reverse, or bytes loaded from side by side in either order.
fn bytes(b: &mut Builder, or: Inst) -> Option<Value> {
    let (result, ty) = (b.result(or), b.ty(b.result(or)));
    let all = sources(b, result, &mut 48)?;
    let low_zeros = all.iter().take_while(|source| source.is_none()).count();
    let run: SmallVec<[(Value, u8); 8]> =
        all[low_zeros..].iter().map_while(|&source| source).collect();
    if !matches!(run.len(), 2 | 4 | 8) || all[low_zeros + run.len()..].iter().any(Option::is_some) {
        return None;
    }
    let narrow = Type::int(8 * run.len() as u32);
    let one_source = run.iter().all(|&(source, _)| source == run[0].0);
    let place = |&(source, byte): &(Value, u8)| match b.view_of(source) {
        _ if one_source => Some((source, i64::from(byte))),
        View::Load(load) if load.access.is_plain() => {
            let (base, offset) = decompose(b, load.address);
            Some((base, offset.wrapping_add(byte.into())))
        }
        _ => None,
    };
    let places: SmallVec<[(Value, i64); 8]> = run.iter().map(place).collect::<Option<_>>()?;
    let steps_by = |step: i64| {
        (0..)
            .zip(&places)
            .all(|(index, &place)| place == (places[0].0, places[0].1.wrapping_add(step * index)))
    };
    let reversed = steps_by(-1);
    let (base, first) = places[if reversed { run.len() - 1 } else { 0 }];
    let value = if !reversed && !steps_by(1) || one_source && first != 0 {
        return None;
    } else if one_source {
        b.resize(narrow, base, false)
    } else {
        let mut loads: SmallVec<[Inst; 8]> =
            run.iter().filter_map(|&(source, _)| b.def_inst(source)).collect();
        for inst in std::iter::successors(Some(or), |&inst| b.previous_inst(inst)).take(64) {
            loads.retain(|load| *load != inst);
            if loads.is_empty() || b.effects(inst).intersects(Effects::WRITES | Effects::ORDERED) {
                break;
            }
        }
        if !loads.is_empty() {
            return None;
        }
        let address = b.ptradd_imm(base, first);
        b.load(narrow, address, Access::default())
    };
    let value = if reversed { b.bswap(value) } else { value };
    let value = b.resize(ty, value, false);
    Some(b.binary_imm(Opcode::SHL, value, 8 * low_zeros as i64))
}
