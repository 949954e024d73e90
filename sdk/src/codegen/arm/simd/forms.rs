//! The constants that one instruction makes, and the permutations that one instruction does.

use crate::codegen::shuffle::{Pattern, follows};
use crate::ir::Type;

/// A constant that one instruction makes in every lane of `lane` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeated {
    /// 1, 2, 4 or 8.
    pub lane: i64,
    /// A byte; or for lanes of 8 bytes, the whole lane, whose bytes are each 0 or 255.
    pub number: i64,
    /// How many bits left the number goes: a multiple of 8.
    pub shift: i64,
    /// Whether the shift brings in ones.
    pub fills: bool,
    /// Whether the lane is the complement of the shifted number.
    pub is_inverted: bool,
}

impl Repeated {
    /// The form of 16 bytes, if they have one.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let repeated = |size: usize| {
            let bits =
                bytes[..size].iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
            bytes.chunks(size).all(|chunk| chunk == &bytes[..size]).then_some(bits)
        };
        let plain =
            |lane, number| Self { lane, number, shift: 0, fills: false, is_inverted: false };
        if let Some(bits) =
            repeated(8).filter(|_| bytes.iter().all(|byte| matches!(byte, 0 | 0xff)))
        {
            return Some(plain(8, bits));
        }
        if let Some(byte) = repeated(1) {
            return Some(plain(1, byte));
        }
        [2, 4].into_iter().find_map(|lane: i64| {
            let bits = repeated(lane as usize)?;
            [(false, bits), (true, bits ^ ((1 << (8 * lane)) - 1))]
                .into_iter()
                .flat_map(|form| (0..8 * lane).step_by(8).map(move |shift| (form, shift)))
                .find_map(|((is_inverted, bits), shift)| {
                    let number = bits >> shift & 0xff;
                    let rest = bits - (number << shift);
                    let fills = rest != 0;
                    (!fills || rest == (1 << shift) - 1 && lane == 4 && shift < 24)
                        .then_some(Self { lane, number, shift, fills, is_inverted })
                })
        })
    }
}

/// How two registers are interleaved or taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// Alternate lanes of the two low halves, or of the two high ones.
    Zip,
    /// The even lanes of both, or the odd ones.
    Unzip,
    /// Each even lane of the first beside that of the second; or the same for odd lanes.
    Transpose,
}

/// A shuffle of 16 bytes that needs no table. Each `lane` is a size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permutation {
    /// The first register as it is.
    Identity,
    /// One lane of the first register, in every lane.
    Broadcast {
        /// The size of a lane.
        lane: i64,
        /// Which lane is repeated.
        index: i64,
    },
    /// The lanes within each `group` bytes of the first register, backward.
    Reverse {
        /// The size of a lane.
        lane: i64,
        /// 2, 4 or 8.
        group: i64,
    },
    /// The first or the second of a merge's two results.
    Merge {
        /// The instruction.
        merge: Merge,
        /// The size of a lane.
        lane: i64,
        /// Whether it is the result that AArch64 numbers 2.
        is_second: bool,
        /// Whether the second register goes first.
        is_swapped: bool,
    },
    /// The bytes of both registers from `shift` on.
    Slide {
        /// From 1 to 15.
        shift: i64,
        /// Whether the second register goes first.
        is_swapped: bool,
    },
}

impl Permutation {
    /// With `is_single`, the second register is the first again.
    pub fn of(pattern: &Pattern, is_single: bool) -> Option<Self> {
        if follows(pattern, |byte| byte) {
            return Some(Self::Identity);
        }
        let sizes = || [8, 4, 2, 1].into_iter();
        if let Some(source) = pattern[0].map(usize::from).filter(|_| is_single)
            && let Some(size) =
                sizes().find(|&size| follows(pattern, |byte| source / size * size + byte % size))
        {
            return Some(Self::Broadcast { lane: size as i64, index: (source / size) as i64 });
        }
        let mut reversals =
            [2, 4, 8].into_iter().flat_map(|group| sizes().map(move |size| (group, size)));
        if let Some((group, size)) = reversals
            .find(|&(group, size)| size < group && follows(pattern, |byte| byte ^ (group - size)))
        {
            return Some(Self::Reverse { lane: size as i64, group: group as i64 });
        }
        let limit = if is_single { 16 } else { 32 };
        [false, true].into_iter().find_map(|is_swapped| {
            let takes = |source: &dyn Fn(usize) -> usize| {
                follows(pattern, |byte| (source(byte) ^ (16 * usize::from(is_swapped))) % limit)
            };
            for merge in [Merge::Zip, Merge::Unzip, Merge::Transpose] {
                for (is_second, size) in [false, true]
                    .into_iter()
                    .flat_map(|which| sizes().map(move |size| (which, size)))
                {
                    let (count, second) = (16 / size, usize::from(is_second));
                    let source = |lane: usize| match merge {
                        Merge::Zip => (lane + second * count) / 2 + lane % 2 * count,
                        Merge::Unzip => 2 * lane + second,
                        Merge::Transpose => (lane & !1) + second + lane % 2 * count,
                    };
                    if takes(&|byte| source(byte / size) * size + byte % size) {
                        return Some(Self::Merge {
                            merge,
                            lane: size as i64,
                            is_second,
                            is_swapped,
                        });
                    }
                }
            }
            let shift = (1..16).find(|shift| takes(&|byte| byte + shift))?;
            Some(Self::Slide { shift: shift as i64, is_swapped })
        })
    }
}

/// A different bit for each lane of a mask, in the lane's first byte, over `width` bytes.
pub fn lane_weights(mask: Type, width: u8) -> Vec<u8> {
    let size = mask.lane().bytes();
    let weight = |byte: u32| {
        if byte.is_multiple_of(size) && byte < mask.bytes() { 1 << (byte / size % 8) } else { 0 }
    };
    (0..width.into()).map(weight).collect()
}
