//! Moves a value between memory, its IR form and the parts in which it is passed.

use smallvec::SmallVec;

use super::{Part, extent};
use crate::ir::{Access, Builder, Opcode, Param, Type, Value};

/// The address of new memory for what `param` stands for.
pub fn temporary(b: &mut Builder, param: &Param) -> Value {
    let (size, align) = extent(param);
    let slot = b.add_slot(size, align);
    b.slot_address(slot)
}

/// Copies `value`, which is an address if `param` is an aggregate, to `destination`.
pub fn write(b: &mut Builder, param: &Param, destination: Value, value: Value) {
    let (size, align) = extent(param);
    if param.aggregate.is_some() {
        let size = b.offset(size as i64);
        b.memcpy(destination, value, size, Access::aligned(align));
    } else {
        b.store(destination, value, Access::aligned(align));
    }
}

/// The address of `value`, which is stored in a new slot unless it is an aggregate.
pub fn in_memory(b: &mut Builder, param: &Param, value: Value) -> Value {
    if param.aggregate.is_some() {
        return value;
    }
    let address = temporary(b, param);
    write(b, param, address, value);
    address
}

/// The value of a parameter that is at `address`: for an aggregate, that address.
pub fn from_memory(b: &mut Builder, param: &Param, address: Value) -> Value {
    if param.aggregate.is_some() {
        address
    } else {
        b.load(param.ty, address, Access::aligned(extent(param).1.min(16)))
    }
}

fn is_integer(param: &Param) -> bool {
    param.aggregate.is_none() && param.ty.is_int() && !param.ty.is_vector()
}

/// The value of each of `parts`.
pub fn split(b: &mut Builder, param: &Param, parts: &[Part], value: Value) -> SmallVec<[Value; 2]> {
    if is_integer(param) {
        let piece = |part: &Part| {
            let shifted = if part.offset == 0 {
                value
            } else {
                b.binary_imm(Opcode::LSHR, value, (part.offset * 8).into())
            };
            b.resize(part.ty, shifted, false)
        };
        return parts.iter().map(piece).collect();
    }
    let (size, align) = extent(param);
    let address = in_memory(b, param, value);
    parts.iter().map(|&part| load_part(b, address, part, size, align)).collect()
}

/// The value of a parameter whose parts are `values`: for an aggregate, the address of a new copy.
pub fn join(b: &mut Builder, param: &Param, parts: &[Part], values: &[Value]) -> Value {
    if is_integer(param) {
        let pieces = parts.iter().zip(values).map(|(part, &value)| (part.offset, value));
        return concatenate(b, param.ty, pieces.collect());
    }
    let (size, align) = extent(param);
    let padded =
        parts.iter().map(|part| u64::from(part.offset + part.ty.bytes())).fold(size, u64::max);
    let slot = b.add_slot(padded, align);
    let address = b.slot_address(slot);
    for (&part, &value) in parts.iter().zip(values) {
        store_part(b, address, part, value, padded, align);
    }
    from_memory(b, param, address)
}

/// The integer of type `ty` that has each of `pieces` at its byte offset.
fn concatenate(b: &mut Builder, ty: Type, pieces: SmallVec<[(u32, Value); 4]>) -> Value {
    let mut whole = None;
    for (offset, piece) in pieces {
        let wide = b.resize(ty, piece, false);
        let placed =
            if offset == 0 { wide } else { b.binary_imm(Opcode::SHL, wide, (offset * 8).into()) };
        whole = Some(whole.map_or(placed, |whole| b.or(whole, placed)));
    }
    whole.unwrap_or_else(|| b.zero(ty))
}

/// The integer accesses, by offset, that cover exactly `bytes` bytes, which are fewer than 16.
fn exact_cover(bytes: u32) -> impl Iterator<Item = (u32, Type)> {
    [8, 4, 2, 1]
        .into_iter()
        .filter(move |size| bytes & size != 0)
        .map(move |size| (bytes & !(2 * size - 1), Type::int(size * 8)))
}

/// Loads a part of an object of `size` bytes, without reading past its end.
fn load_part(b: &mut Builder, address: Value, part: Part, size: u64, align: u32) -> Value {
    let mut load = |offset: u32, ty: Type| {
        let place = b.ptradd_imm(address, offset.into());
        b.load(ty, place, Access::aligned(align).at_offset(offset.into()))
    };
    let available = size as u32 - part.offset;
    if part.ty.bytes() <= available {
        return load(part.offset, part.ty);
    }
    let pieces = exact_cover(available)
        .map(|(offset, ty)| (offset, load(part.offset + offset, ty)))
        .collect();
    let bits = concatenate(b, Type::int(part.ty.bits()), pieces);
    b.reinterpret(part.ty, bits)
}

/// Stores a part of an object of `size` bytes, without writing past its end.
pub fn store_part(
    b: &mut Builder,
    address: Value,
    part: Part,
    value: Value,
    size: u64,
    align: u32,
) {
    let store = |b: &mut Builder, offset: u32, value: Value| {
        let place = b.ptradd_imm(address, offset.into());
        b.store(place, value, Access::aligned(align).at_offset(offset.into()));
    };
    let available = size as u32 - part.offset;
    if part.ty.bytes() <= available {
        return store(b, part.offset, value);
    }
    let bits = b.reinterpret(Type::int(part.ty.bits()), value);
    for (offset, ty) in exact_cover(available) {
        let shifted =
            if offset == 0 { bits } else { b.binary_imm(Opcode::LSHR, bits, (offset * 8).into()) };
        let piece = b.trunc(ty, shifted);
        store(b, part.offset + offset, piece);
    }
}
