//! Stores of only some lanes, which must write no other byte.
//!
//! Where the target has no quick masked store, the lanes go to a stack buffer, and the wanted part is
//! copied out in pieces of 1, 2, 4... lanes. A piece that is not wanted is stored to a waste
//! area instead, so there is no branch to mispredict. The main loop lets a filter's output gather in the
//! buffer, and copies it out now and then.

use crate::frame::{Frame, State, USUALLY};
use crate::nodes::part_of;
use crate::step::Step;
use passel_sdk::ir::{Access, Builder, IntCC, Opcode, Type, Value};
use passel_sdk_vector::graph::{Node, Packed, Store, Window};

/// How many registers each turn of the loop that empties a buffer copies.
const COPY_REGISTERS: u32 = 4;

impl Step<'_> {
    pub fn store_window(
        &mut self,
        b: &mut Builder,
        number: usize,
        window: &Window,
        value: Node,
        mask: Option<Node>,
    ) {
        let (width, is_backward) = (self.frame.graph.nodes[value].width, window.address.step < 0);
        let (value, address) = (self.value(b, value), self.address(b, window));
        let ty = b.ty(value);
        let Some(count) = self.count.filter(|_| mask.is_none()) else {
            return match self.active(b, mask, is_backward) {
                Some(mask) => _ = b.masked_store(address, value, mask, window.access),
                None => _ = b.store(address, value, window.access),
            };
        };
        let elements = b.scale(count, width.into());
        if self.frame.costs.masks_partial_stores(window.lane, ty.lanes()) {
            let mask = b.mask_prefix(ty.condition(), elements);
            let mask = if is_backward { b.reverse(mask) } else { mask };
            b.masked_store(address, value, mask, window.access);
            return;
        }
        let mut ends = [b.slot_address(self.frame.buffers[number]), address];
        b.store(ends[0], value, Access::default());
        if is_backward {
            let (whole, bytes) = (b.offset(ty.bytes().into()), b.scale(count, window.stride()));
            let skipped = b.sub(whole, bytes);
            ends = ends.map(|end| b.ptradd(end, skipped));
        }
        let waste = self.frame.waste_address(b);
        copy_in_pieces(b, ends, waste, count, window.stride() as u32, self.lanes);
    }

    /// Stores the active lanes side by side, and gives the counter's new part.
    pub fn compress(
        &mut self,
        b: &mut Builder,
        number: usize,
        place: &Packed,
        value: Value,
        mask: Value,
    ) -> Value {
        let (frame, lane, records) = (self.frame, b.ty(value).lane(), self.parts[place.index]);
        let (staged, width) = (frame.costs.staged_lanes(lane), place.fields.next_power_of_two());
        let lanes = staged.unwrap_or(frame.costs.lanes_of(lane)).min(self.lanes * width);
        let (kept, mask) = (mask, self.for_each_field(b, mask, place.fields));
        let mut count = b.scale(records, place.fields.into());
        let (buffer, zero, offset_type) =
            (b.slot_address(frame.buffers[number]), b.offset(0), b.offset_type());
        let output = frame.packed_address(b, self.entered, place, zero, lane);
        let buffer = self.is_direct.map_or(buffer, |is_direct| b.select(is_direct, output, buffer));
        for piece in 0..self.lanes * width / lanes {
            let [value, mask] = [value, mask].map(|whole| {
                let ty = b.ty(whole).with_lanes(lanes);
                part_of(b, ty, whole, piece)
            });
            let offset = b.scale(count, lane.bytes().into());
            if staged.is_some() {
                let (address, packed) = (b.ptradd(buffer, offset), b.compress(value, mask));
                b.store(address, packed, Access::default());
            } else {
                let address = b.ptradd(output, offset);
                b.compress_store(address, value, mask, place.access);
            }
            let kept = b.mask_count(offset_type, mask);
            count = b.add(count, kept);
        }
        if staged.is_some() && self.limit.is_some() {
            let waste = frame.waste_address(b);
            copy_in_pieces(b, [buffer, output], waste, count, lane.bytes(), self.lanes * width);
        }
        if width == 1 {
            return count;
        }
        let kept = b.mask_count(offset_type, kept);
        b.add(records, kept)
    }

    /// Repeats each lane of `mask` for the fields of a record, and is false for their padding.
    fn for_each_field(&self, b: &mut Builder, mask: Value, fields: u32) -> Value {
        if fields == 1 {
            return mask;
        }
        let (width, ty) = (fields.next_power_of_two(), b.ty(mask));
        let lanes = || 0..self.lanes * width;
        let repeated =
            b.shuffle(mask, mask, &Vec::from_iter(lanes().map(|lane| (lane / width) as i32)));
        let is_field = Vec::from_iter(lanes().map(|lane| u64::from(lane % width < fields)));
        let is_field = b.vector(ty.with_lanes(self.lanes * width), &is_field);
        b.and(repeated, is_field)
    }
}

impl Frame<'_> {
    /// Where an access that is not wanted can harmlessly go.
    pub fn waste_address(&self, b: &mut Builder) -> Value {
        b.slot_address(self.buffers[self.graph.stores.len()])
    }

    /// Copies out what the main loop's compressing stores have gathered.
    pub fn empty_buffers(&self, b: &mut Builder, entered: &State, parts: &[Value]) {
        for (store, &slot) in self.graph.stores.iter().zip(self.buffers) {
            let Store::Compress { ref place, value, .. } = *store else { continue };
            let (lane, count) =
                (self.graph.nodes[value].lane, b.scale(parts[place.index], place.fields.into()));
            if self.costs.staged_lanes(lane).is_none() {
                continue;
            }
            let (zero, ty, chunk) =
                (b.offset(0), b.offset_type(), COPY_REGISTERS * self.costs.register_bits() / 8);
            let ends = [b.slot_address(slot), self.packed_address(b, entered, place, zero, lane)];
            let bytes = b.scale(count, lane.bytes().into());
            let whole = b.binary_imm(Opcode::AND, bytes, -i64::from(chunk));
            let (copy, rest) = (self.block(b, [ty]), self.block(b, []));
            let has_whole = b.icmp_imm(IntCC::Ne, whole, 0);
            self.branch(b, has_whole, USUALLY, (copy, &[zero]), (rest, &[]));

            b.switch_to(copy);
            let offset = b.params(copy)[0];
            let [from, to] = ends.map(|end| b.ptradd(end, offset));
            let bytes = b.load(piece_type(chunk), from, Access::default());
            b.store(to, bytes, Access::default());
            let offset = b.binary_imm(Opcode::ADD, offset, chunk.into());
            let goes_on = b.icmp(IntCC::Ne, offset, whole);
            self.branch(b, goes_on, [8, 1], (copy, &[offset]), (rest, &[]));

            b.switch_to(rest);
            let waste = self.waste_address(b);
            copy_in_pieces(b, ends, waste, count, lane.bytes(), chunk / lane.bytes() / 2);
        }
    }
}

fn piece_type(bytes: u32) -> Type {
    if bytes <= 4 {
        Type::int(8 * bytes)
    } else if bytes == 8 {
        Type::I64
    } else {
        Type::I64.by(bytes / 8)
    }
}

/// Copies from a buffer to memory the elements that the bits of `count` up to `largest` stand for.
fn copy_in_pieces(
    b: &mut Builder,
    [buffer, memory]: [Value; 2],
    waste: Value,
    count: Value,
    size: u32,
    largest: u32,
) {
    let bytes = b.scale(count, size.into());
    for piece in (0..=largest.ilog2()).rev().map(|log| size << log) {
        let offset = b.binary_imm(Opcode::AND, bytes, -2 * i64::from(piece));
        let (from, to) = (b.ptradd(buffer, offset), b.ptradd(memory, offset));
        let value = b.load(piece_type(piece), from, Access::default());
        let bit = b.binary_imm(Opcode::AND, bytes, piece.into());
        let is_wanted = b.icmp_imm(IntCC::Ne, bit, 0);
        let to = b.select(is_wanted, to, waste);
        b.store(to, value, Access::default());
    }
}
