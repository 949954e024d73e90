//! Making and reading constants. Equal constants are the same [`Value`].

use super::function::{Kind, ValueData};
use super::{Blob, Function, Slot, Symbol, Type, Value, ValueDef};
use crate::table::Handle;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// The low `width` bits of `bits`.
#[inline]
pub fn truncate(bits: u128, width: u32) -> u128 {
    if width >= 128 { bits } else { bits & ((1 << width) - 1) }
}

/// The low `width` bits of `bits`, as a signed number.
#[inline]
pub fn sign_extend(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

impl Function {
    /// An integer, float or pointer with these bits, truncated; for a vector, in every lane.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        let bits = truncate(bits, ty.lane_bits());
        self.intern(Kind::BITS, ty, [bits as u64, (bits >> 64) as u64])
    }

    /// An integer or pointer constant, wrapped to its type.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(ty, i128::from(value) as u128)
    }

    /// An integer of [`Function::offset_type`].
    pub fn offset(&mut self, value: i64) -> Value {
        self.int(self.offset_type(), value)
    }

    /// An `i1`.
    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::I1, value.into())
    }

    /// All bits clear: 0, +0.0, null, or a mask with no lane active.
    pub fn zero(&mut self, ty: Type) -> Value {
        self.constant(ty, 0)
    }

    /// All bits set: -1, or a mask with every lane active.
    pub fn ones(&mut self, ty: Type) -> Value {
        self.constant(ty, u128::MAX)
    }

    /// An arbitrary value, which may differ at each use. It is not poison.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Kind::UNDEF, ty, [0, 0])
    }

    /// A fixed vector with these bits in its lanes, which are at most 64 bits wide.
    #[track_caller]
    pub fn vector(&mut self, ty: Type, lanes: &[u64]) -> Value {
        assert_eq!(lanes.len(), ty.lanes() as usize, "one number is needed for each lane");
        let lane = |&bits: &u64| truncate(bits.into(), ty.lane_bits()) as u64;
        if lanes.iter().all(|bits| lane(bits) == lane(&lanes[0])) {
            return self.constant(ty, lanes[0].into());
        }
        let bytes: Vec<u8> = lanes.iter().map(lane).flat_map(u64::to_le_bytes).collect();
        let blob = self.add_blob(&bytes);
        self.intern(Kind::LANES, ty, [blob.index() as u64, 0])
    }

    /// A pointer constant. For a thread-local symbol, it points to this thread's copy.
    pub fn symbol_address(&mut self, symbol: Symbol) -> Value {
        self.intern(Kind::SYMBOL, self.pointer, [symbol.index() as u64, 0])
    }

    /// A pointer to the slot's first byte. It is a constant, and so needs no instruction.
    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.intern(Kind::SLOT, self.pointer, [slot.index() as u64, 0])
    }

    /// The address of a runtime routine, such as `memcpy`, which the module need not declare.
    pub fn runtime_address(&mut self, name: &str) -> Value {
        let blob = self.add_blob(name.as_bytes());
        self.intern(Kind::RUNTIME, self.pointer, [blob.index() as u64, 0])
    }

    /// The address of a read-only copy of `bytes`.
    pub fn data_address(&mut self, bytes: &[u8], align: u32) -> Value {
        let blob = self.add_blob(bytes);
        self.intern(Kind::DATA, self.pointer, [blob.index() as u64, align.into()])
    }

    /// The zero-extended bits of a scalar constant, or of every lane of a uniform vector.
    #[inline]
    pub fn const_bits(&self, value: Value) -> Option<u128> {
        match self.def(value) {
            ValueDef::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// [`Function::const_bits`] of a non-float, sign-extended, if that fits. True is -1.
    #[inline]
    pub fn const_int(&self, value: Value) -> Option<i64> {
        let (bits, ty) = (self.const_bits(value)?, self.ty(value));
        if ty.is_float() { None } else { sign_extend(bits, ty.lane_bits()).try_into().ok() }
    }

    /// The bits of each lane of a constant fixed vector, uniform or not.
    pub fn const_lanes(&self, value: Value) -> Option<Vec<u64>> {
        let ty = self.ty(value);
        match self.def(value) {
            ValueDef::Bits(bits) if !ty.is_scalable() && ty.lane_bits() <= 64 => {
                Some(vec![bits as u64; ty.lanes() as usize])
            }
            ValueDef::Lanes(blob) => {
                Some(self.blob(blob).as_chunks().0.iter().map(|&b| u64::from_le_bytes(b)).collect())
            }
            _ => None,
        }
    }

    /// A shuffle's pattern, with `None` for an arbitrary lane.
    #[track_caller]
    pub fn shuffle_indices(&self, pattern: Value) -> Vec<Option<u32>> {
        let width = self.ty(pattern).lane_bits();
        let lanes = self.const_lanes(pattern).expect("a shuffle's pattern is a constant");
        lanes.into_iter().map(|bits| sign_extend(bits.into(), width).try_into().ok()).collect()
    }

    /// The symbol whose address `value` is, with no offset.
    #[inline]
    pub fn const_symbol(&self, value: Value) -> Option<Symbol> {
        match self.def(value) {
            ValueDef::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// Whether it is a constant with all bits clear, which -0.0 is not.
    #[inline]
    pub fn is_zero(&self, value: Value) -> bool {
        self.const_bits(value) == Some(0)
    }

    /// Whether it is a constant with all bits set in every lane, and not a float.
    #[inline]
    pub fn is_ones(&self, value: Value) -> bool {
        self.const_int(value) == Some(-1)
    }

    /// Whether it is the constant `undef` itself, and not merely computed from it.
    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        self.values[value].kind == Kind::UNDEF
    }

    /// The name behind [`ValueDef::Runtime`].
    pub fn runtime_name(&self, blob: Blob) -> &str {
        str::from_utf8(self.blob(blob)).expect("`runtime_address` takes text")
    }

    pub(super) fn add_blob(&mut self, bytes: &[u8]) -> Blob {
        let known = self.blobs.iter().find(|(_, known)| known.as_slice() == bytes);
        known.map(|(blob, _)| blob).unwrap_or_else(|| self.blobs.push(bytes.into()))
    }

    pub(super) fn intern(&mut self, kind: Kind, ty: Type, payload: [u64; 2]) -> Value {
        if self.interned_count as usize * 2 >= self.interned.len() {
            let larger = vec![Value::NONE; (self.interned.len() * 2).max(32)];
            for value in std::mem::replace(&mut self.interned, larger.into()) {
                if let Some(&data) = self.values.get(value) {
                    let place = self.probe(data.kind, data.ty, data.payload);
                    self.interned[place] = value;
                }
            }
        }
        let place = self.probe(kind, ty, payload);
        if self.interned[place] == Value::NONE {
            self.interned[place] = self.values.push(ValueData::new(kind, ty, payload));
            self.interned_count += 1;
        }
        self.interned[place]
    }

    /// Where in the set this constant is, or belongs.
    fn probe(&self, kind: Kind, ty: Type, payload: [u64; 2]) -> usize {
        let mask = self.interned.len() - 1;
        let mut place = FxBuildHasher.hash_one((kind, ty, payload[0], payload[1])) as usize & mask;
        while let Some(known) = self.values.get(self.interned[place]) {
            if (known.kind, known.ty, known.payload) == (kind, ty, payload) {
                break;
            }
            place = (place + 1) & mask;
        }
        place
    }
}
