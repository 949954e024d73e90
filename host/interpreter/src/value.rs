//! Values and bytes, each with what is certain about it.

use passel_sdk::ir::{Type, sign_extend, truncate};
use smallvec::SmallVec;

/// A scalar, or one lane of a vector.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lane {
    /// Its bits on this run, zero-extended.
    pub bits: u128,
    /// The bits that could have been otherwise.
    pub open: u128,
    pub poison: bool,
    /// Made from the address of a local, which the two versions need not agree on.
    pub local: bool,
    /// A rounded product, which a fused multiply-add would not have rounded.
    pub fusable: bool,
}

pub type Lanes = SmallVec<[Lane; 1]>;

/// A byte of memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Byte {
    pub bits: u8,
    pub open: u8,
    pub poison: bool,
    pub local: bool,
}

pub fn ones(width: u32) -> u128 {
    truncate(u128::MAX, width)
}

impl Lane {
    pub fn new(bits: u128) -> Self {
        Self { bits, ..Self::default() }
    }

    /// A mask lane or condition of type `ty`.
    pub fn truth(holds: bool, ty: Type) -> Self {
        Self::new(if holds { ones(ty.lane_bits()) } else { 0 })
    }

    pub fn is_true(self) -> bool {
        self.bits & 1 == 1
    }

    pub fn is_certain(self) -> bool {
        self.open == 0 && !self.poison
    }

    /// This result, with the doubts of the `inputs` that it was computed from.
    pub fn doubting(mut self, inputs: &[Lane], width: u32) -> Self {
        for input in inputs {
            self.poison |= input.poison;
            self.local |= input.local;
            if input.open != 0 {
                self.open = ones(width);
            }
        }
        self
    }

    /// Whether `actual`, from the new version, is something that this lane could have been.
    pub fn admits(self, actual: Self) -> bool {
        self.local || self.poison || (self.bits ^ actual.bits) & !self.open == 0
    }

    pub fn show(self, ty: Type) -> String {
        match ty.lane() {
            Type::F32 => format!("{:?}", f32::from_bits(self.bits as u32)),
            Type::F64 => format!("{:?}", f64::from_bits(self.bits as u64)),
            Type::I1 => self.bits.to_string(),
            lane if lane.is_int() => sign_extend(self.bits, lane.lane_bits()).to_string(),
            _ => format!("{:#x}", self.bits),
        }
    }
}

impl Byte {
    pub fn new(bits: u8) -> Self {
        Self { bits, ..Self::default() }
    }

    pub fn admits(self, actual: Self) -> bool {
        self.local || (self.bits ^ actual.bits) & !self.open == 0
    }
}

/// The little-endian bytes of `lanes`, each `width` bits wide. One-bit lanes are packed.
pub fn to_bytes(lanes: &[Lane], width: u32) -> Vec<Byte> {
    let width = width as usize;
    let mut bytes = vec![Byte::default(); (lanes.len() * width).div_ceil(8)];
    for (position, lane) in lanes.iter().enumerate() {
        for shift in (0..width).step_by(8) {
            let bit = position * width + shift;
            let byte = &mut bytes[bit / 8];
            byte.bits |= ((lane.bits >> shift) as u8) << (bit % 8);
            byte.open |= ((lane.open >> shift) as u8) << (bit % 8);
            byte.poison |= lane.poison;
            byte.local |= lane.local;
        }
    }
    bytes
}

/// The inverse of [`to_bytes`].
pub fn from_bytes(bytes: &[Byte], count: usize, width: u32) -> Lanes {
    let lane = |position: usize| {
        let mut lane = Lane::default();
        for shift in (0..width as usize).step_by(8) {
            let bit = position * width as usize + shift;
            let byte = bytes[bit / 8];
            lane.bits |= truncate((byte.bits >> (bit % 8)).into(), width) << shift;
            lane.open |= truncate((byte.open >> (bit % 8)).into(), width) << shift;
            lane.poison |= byte.poison;
            lane.local |= byte.local;
        }
        lane
    };
    (0..count).map(lane).collect()
}

/// A seeded source of random numbers (SplitMix64).
#[derive(Clone)]
pub struct Random(u64);

impl Random {
    /// A stream that depends on nothing but `key`.
    pub fn keyed(key: impl std::hash::Hash) -> Self {
        Self(std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, key))
    }

    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    pub fn bits(&mut self, width: u32) -> u128 {
        truncate(u128::from(self.next()) << 64 | u128::from(self.next()), width)
    }

    /// A lane of which nothing is certain.
    pub fn arbitrary(&mut self, width: u32) -> Lane {
        Lane { bits: self.bits(width), open: ones(width), ..Lane::default() }
    }
}
