//! `memcpy`, `memmove` and `memset`: a few loads and stores for small constant sizes, else the
//! target's own instructions or a call.

use passel_sdk::ir::{Builder, Function, Inst, Opcode, Type, Value, View};
use passel_sdk::target::ScalarFacts;
use smallvec::SmallVec;

use crate::legalizer::{Legalizer, Outcome};

type Pieces = SmallVec<[(i64, Type); 8]>;

pub fn expand(legalizer: &Legalizer, b: &mut Builder, inst: Inst) -> Option<Outcome> {
    let (facts, opcode, access) = (legalizer.target.scalars(), b.opcode(inst), b.access(inst));
    let &[destination, source, size] = b.operands(inst) else { return None };
    let pieces = pieces(facts, b, inst);
    let load = |b: &mut Builder, (offset, ty): (i64, Type)| {
        let place = b.ptradd_imm(source, offset);
        b.load(ty, place, access.at_offset(offset))
    };
    let store = |b: &mut Builder, offset: i64, value: Value| {
        let place = b.ptradd_imm(destination, offset);
        b.store(place, value, access.at_offset(offset));
    };
    match (b.view(inst), pieces) {
        (View::Memset(_), Some(pieces)) => {
            let mut filler = None;
            for (offset, ty) in pieces {
                let value = filler
                    .filter(|&value| b.ty(value) == ty)
                    .unwrap_or_else(|| repeat_byte(b, source, ty));
                filler = Some(value);
                store(b, offset, value);
            }
        }
        (View::Memcpy(_), Some(pieces)) => {
            for piece in pieces {
                let value = load(b, piece);
                store(b, piece.0, value);
            }
        }
        (_, Some(pieces)) => {
            let values: SmallVec<[Value; 8]> = pieces.iter().map(|&piece| load(b, piece)).collect();
            pieces.iter().zip(values).for_each(|(piece, value)| store(b, piece.0, value));
        }
        (_, None) => {
            let source =
                if opcode == Opcode::MEMSET { b.resize(Type::I32, source, false) } else { source };
            b.call_runtime(opcode.name(), &[destination, source, size], &[]);
        }
    }
    Some(Outcome::nothing())
}

/// The accesses that cover the bytes, if few do. The last may overlap the one before.
pub fn pieces(facts: &ScalarFacts, func: &Function, inst: Inst) -> Option<Pieces> {
    let (size, access) = (func.const_int(func.operands(inst)[2])?, func.access(inst));
    let widest = if facts.fast_unaligned_access {
        facts.widest_copy_bytes
    } else {
        facts.widest_copy_bytes.min(access.align())
    };
    let mut pieces = Pieces::new();
    let mut offset = 0;
    while offset < size {
        if pieces.len() == facts.max_inline_copies as usize {
            return None;
        }
        let rest = (size - offset).min(widest.into()) as u32;
        let overlaps = facts.fast_unaligned_access && !access.volatile && offset > 0;
        let bytes = if overlaps { rest.next_power_of_two() } else { 1 << rest.ilog2() };
        let ty =
            if bytes * 8 > facts.register_bits { Type::I8.by(bytes) } else { Type::int(bytes * 8) };
        pieces.push((offset.min(size - i64::from(bytes)), ty));
        offset += i64::from(bytes);
    }
    (size >= 0).then_some(pieces)
}

fn repeat_byte(b: &mut Builder, byte: Value, ty: Type) -> Value {
    const EACH_BYTE: u128 = u128::MAX / 0xff;
    match b.const_bits(byte) {
        Some(bits) => b.constant(ty, bits * EACH_BYTE),
        None if ty == Type::I8 => byte,
        None if ty.is_vector() => b.splat(ty, byte),
        None => {
            let (wide, ones) = (b.zext(ty, byte), b.constant(ty, EACH_BYTE));
            b.mul(wide, ones)
        }
    }
}
