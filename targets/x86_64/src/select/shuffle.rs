//! Any rearrangement of the bytes of two registers, by the cheapest instructions that do it.

use passel_sdk::codegen::shuffle::{Pattern, follows, part};
use passel_sdk::ir::Type;
use passel_sdk::mir::{Address, Reg, SlotKind};
use passel_x86_64_opcodes::*;

use super::X86;
use super::vector_cast::Upper;
use crate::features::{AVX2, AVX512, SSE41, SSSE3, VBMI};

/// The same pattern over elements of `size` bytes, if it moves whole ones.
fn coarsen(pattern: &Pattern, size: usize) -> Option<Vec<Option<u8>>> {
    let element = |bytes: &Pattern| match bytes
        .iter()
        .flatten()
        .next()
        .map(|&source| usize::from(source) / size)
    {
        Some(element) => {
            follows(bytes, |byte| element * size + byte).then_some(Some(element as u8))
        }
        None => Some(None),
    };
    pattern.chunks(size).map(element).collect()
}

/// Whether every byte stays within its own 16, which is as far as most instructions reach.
fn stays_in_chunks(pattern: &Pattern) -> bool {
    pattern.iter().enumerate().all(|(position, entry)| {
        entry.is_none_or(|source| usize::from(source) % pattern.len() / 16 == position / 16)
    })
}

/// The pattern of 16 bytes that every chunk follows, if there is one.
fn chunk_pattern(pattern: &Pattern) -> Option<[Option<u8>; 16]> {
    let mut common = [None; 16];
    for (position, source) in
        pattern.iter().enumerate().filter_map(|(position, entry)| Some((position, (*entry)?)))
    {
        let local = source % 16 + if usize::from(source) < pattern.len() { 0 } else { 16 };
        if common[position % 16].replace(local).is_some_and(|other| other != local) {
            return None;
        }
    }
    stays_in_chunks(pattern).then_some(common)
}

/// Four choices of two bits each, as an immediate.
fn selector(choices: &Pattern) -> Option<i64> {
    Some(
        choices
            .iter()
            .enumerate()
            .map(|(position, choice)| {
                i64::from(choice.unwrap_or(position as u8) & 3) << (2 * position)
            })
            .sum(),
    )
}

impl X86<'_> {
    pub(super) fn shuffle_bytes(&mut self, first: Reg, second: Reg, pattern: &Pattern) -> Reg {
        let width = pattern.len() as u8;
        let parts = [part(pattern, 0), part(pattern, 1)];
        let is_unused = |part: &Pattern| part.iter().all(Option::is_none);
        if first == second || is_unused(&parts[0]) || is_unused(&parts[1]) {
            let single: Vec<_> =
                pattern.iter().map(|entry| entry.map(|source| source % width)).collect();
            return self.permute(if is_unused(&parts[0]) { second } else { first }, &single);
        }
        let takes_second: Vec<_> =
            pattern.iter().map(|entry| entry.map(|source| source >= width)).collect();
        let is_blend = parts.iter().all(|part| follows(part, |position| position));
        let swapped: Vec<_> =
            pattern.iter().map(|entry| entry.map(|source| source ^ width)).collect();
        if is_blend && self.has(SSE41) {
            return self.blend_bytes(first, second, &takes_second);
        }
        if let Some(result) = self
            .merge_directly(first, second, pattern)
            .or_else(|| self.merge_directly(second, first, &swapped))
        {
            return result;
        }
        if let Some((size, indices)) = self.index_vector(pattern).filter(|_| self.has(AVX512)) {
            use TernaryOp::*;
            let (op, result) = (
                [Permt2b, Permt2w, Permt2d, Permt2q][size.ilog2() as usize],
                self.vector_reg(width),
            );
            let indices = self.constant_reg(&indices);
            self.put(Ternary {
                op,
                width,
                result,
                first,
                second: indices,
                third: second.into(),
                immediate: None,
            });
            return result;
        }
        if self.has(SSSE3) && stays_in_chunks(pattern) && coarsen(pattern, 4).is_none() {
            let (left, right) =
                (self.pick_bytes(first, &parts[0]), self.pick_bytes(second, &parts[1]));
            return self.binary(BinaryOp::Por, width, left, right);
        }
        let (left, right) = (self.permute(first, &parts[0]), self.permute(second, &parts[1]));
        self.blend_bytes(left, right, &takes_second)
    }

    /// The patterns over two registers that have an instruction or two of their own.
    fn merge_directly(&mut self, first: Reg, second: Reg, pattern: &Pattern) -> Option<Reg> {
        use BinaryOp::*;
        let width = pattern.len() as u8;
        if let Some(chunk) = chunk_pattern(pattern) {
            if let Some(op) = unpacking(&chunk, 16) {
                return Some(self.binary(op, width, first, second));
            }
            let is_low_then_high = |dwords: &Vec<Option<u8>>| {
                dwords
                    .iter()
                    .enumerate()
                    .all(|(at, entry)| entry.is_none_or(|source| (source < 4) == (at < 2)))
            };
            if let Some(dwords) = coarsen(&chunk, 4).filter(is_low_then_high) {
                return Some(self.binary_with(Shufps, width, first, second, selector(&dwords)));
            }
            if let Some(shift) =
                (1..16).find(|shift| self.has(SSSE3) && follows(&chunk, |byte| byte + shift))
            {
                return Some(self.binary_with(Palignr, width, second, first, Some(shift as i64)));
            }
        }
        if width == 32
            && let Some(halves) = coarsen(pattern, 16)
        {
            let choice = i64::from(halves[0].unwrap_or(0) | halves[1].unwrap_or(0) << 4);
            return Some(self.binary_with(Perm2i128, width, first, second, Some(choice)));
        }
        if self.has(AVX512) && self.index_vector(pattern).is_some() {
            return None;
        }
        // Taking every other element is narrowing.
        let (size, odd) = [1, 2, 4].into_iter().flat_map(|size| [(size, 0), (size, 1)]).find(
            |&(size, odd)| follows(pattern, |byte| (byte / size * 2 + odd) * size + byte % size),
        )?;
        let (pair, shift) =
            (Type::int(size as u32 * 16), [Psrlw, Psrad, Psrlq][size.ilog2() as usize]);
        let sources = [first, second].map(|source| {
            if odd == 1 { self.binary(shift, width, source, size as i64 * 8) } else { source }
        });
        let upper = if odd == 0 {
            Upper::Unknown
        } else if size == 2 {
            Upper::Sign
        } else {
            Upper::Zero
        };
        Some(self.pack(pair, width, sources, upper))
    }

    /// The largest element size in which a variable permutation can follow the pattern, and its
    /// indices as a vector.
    fn index_vector(&self, pattern: &Pattern) -> Option<(usize, Vec<u8>)> {
        let sizes = [(8, AVX512), (4, AVX2), (2, AVX512), (1, AVX512.and(VBMI))];
        sizes
            .into_iter()
            .filter(|&(size, needed)| self.has(needed) && pattern.len() / size > 2)
            .find_map(|(size, _)| {
                let indices =
                    coarsen(pattern, size)?.into_iter().map(|index| u64::from(index.unwrap_or(0)));
                Some((
                    size,
                    indices.flat_map(|index| index.to_le_bytes().into_iter().take(size)).collect(),
                ))
            })
    }

    /// `pshufb`, which zeroes the bytes that do not matter.
    fn pick_bytes(&mut self, value: Reg, pattern: &Pattern) -> Reg {
        let control: Vec<u8> =
            pattern.iter().map(|entry| entry.map_or(0x80, |source| source % 16)).collect();
        let control = self.constant_source(&control);
        self.binary(BinaryOp::Pshufb, pattern.len() as u8, value, control)
    }

    /// Rearranges one register.
    fn permute(&mut self, value: Reg, pattern: &Pattern) -> Reg {
        use BinaryOp::*;
        let width = pattern.len() as u8;
        if follows(pattern, |byte| byte) {
            return value;
        }
        if let Some(chunk) = chunk_pattern(pattern) {
            if let Some(dwords) = coarsen(&chunk, 4) {
                return self.unary_with(UnaryOp::Pshufd, width, value, selector(&dwords));
            }
            if let Some(op) = unpacking(&chunk, 0) {
                return self.binary(op, width, value, value);
            }
            if let Some(shift) = (1..16).find(|shift| follows(&chunk, |byte| byte + shift)) {
                return self.binary(Psrldq, width, value, shift as i64);
            }
        }
        if let Some(size) =
            [1, 2, 4, 8].into_iter().find(|&size| follows(pattern, |byte| byte % size))
        {
            return self.broadcast_low(
                Type::int(size as u32 * 8).by(u32::from(width) / size as u32),
                value,
            );
        }
        if self.has(SSSE3) && stays_in_chunks(pattern) {
            return self.pick_bytes(value, pattern);
        }
        if width == 16 {
            return self.permute_by_sse2(value, pattern);
        }
        if let Some(qwords) = coarsen(pattern, 8).filter(|_| width == 32) {
            return self.unary_with(UnaryOp::Permq, width, value, selector(&qwords));
        }
        if let Some((size, indices)) = self.index_vector(pattern) {
            let indices = self.constant_reg(&indices);
            return self.binary(
                [Permb, Permw, Permd, PermqVariable][size.ilog2() as usize],
                width,
                indices,
                value,
            );
        }
        // Bring each byte into its chunk by one of two coarser moves, and pick it from there.
        let (near, far, local): (Reg, Reg, Vec<_>) = if width == 32 {
            let crosses = |position: u8, source: u8| (position ^ source) & 16;
            let local = (0..).zip(pattern).map(|(position, entry)| {
                entry.map(|source| {
                    (source ^ crosses(position, source)) + 2 * crosses(position, source)
                })
            });
            (
                value,
                self.unary_with(UnaryOp::Permq, width, value, Some(0b01_00_11_10)),
                local.collect(),
            )
        } else {
            let [even, odd] = [0, 1].map(|parity| {
                let words: Vec<_> = (0..64)
                    .map(|byte| {
                        pattern[byte & !1 | parity].map(|source| source & !1 | byte as u8 & 1)
                    })
                    .collect();
                self.permute(value, &words)
            });
            let local = (0..).zip(pattern).map(|(position, entry): (u8, _)| {
                entry.map(|source| (position & !1 | source & 1) + position % 2 * width)
            });
            (even, odd, local.collect())
        };
        let (near_part, far_part) = (part(&local, 0), part(&local, 1));
        let from_far = self.pick_bytes(far, &far_part);
        if near_part.iter().all(Option::is_none) {
            return from_far;
        }
        let from_near = self.pick_bytes(near, &near_part);
        self.binary(Por, width, from_near, from_far)
    }

    /// SSE2 can rearrange the words within each half. Anything else goes through memory.
    fn permute_by_sse2(&mut self, value: Reg, pattern: &Pattern) -> Reg {
        let words = coarsen(pattern, 2);
        let half_of = |words: &[Option<u8>]| {
            let half = words.iter().flatten().next().map_or(0, |source| source / 4);
            words.iter().flatten().all(|source| source / 4 == half).then_some(half)
        };
        if let Some(words) = &words
            && let (Some(low), Some(high)) = (half_of(&words[..4]), half_of(&words[4..]))
        {
            let halves: Vec<_> = (0..16)
                .map(|byte| Some(if byte < 8 { low } else { high } * 8 + byte % 8))
                .collect();
            let arranged = self.permute(value, &halves);
            let lower = self.unary_with(UnaryOp::Pshuflw, 16, arranged, selector(&words[..4]));
            return self.unary_with(UnaryOp::Pshufhw, 16, lower, selector(&words[4..]));
        }
        let exchanged: Vec<_> =
            pattern.iter().map(|entry| entry.map(|source| source ^ 1)).collect();
        if coarsen(&exchanged, 2).is_some() {
            let (raised, lowered) = (
                self.binary(BinaryOp::Psllw, 16, value, 8),
                self.binary(BinaryOp::Psrlw, 16, value, 8),
            );
            let swapped = self.binary(BinaryOp::Por, 16, raised, lowered);
            return self.permute(swapped, &exchanged);
        }
        let (ty, elements) = words.map_or((Type::I8, pattern.to_vec()), |words| (Type::I16, words));
        let (size, source) = (
            i64::from(ty.bytes()),
            Address::slot(self.out.frame.add_slot(SlotKind::LOCAL, 32, 16)),
        );
        self.store_reg(Type::I8.by(16), source, value);
        for (position, element) in
            (0..).zip(elements).filter_map(|(position, entry)| Some((position, entry?)))
        {
            let moved = self.load(ty, source.plus(i64::from(element) * size));
            self.store_reg(ty, source.plus(16 + position * size), moved);
        }
        self.load(Type::I8.by(16), source.plus(16))
    }

    /// Takes each byte from the same place in one register or the other.
    pub(super) fn blend_bytes(
        &mut self,
        first: Reg,
        second: Reg,
        takes_second: &[Option<bool>],
    ) -> Reg {
        let width = takes_second.len() as u8;
        let bits = |size: usize| {
            (0..).zip(takes_second.chunks(size)).try_fold(0u64, |bits, (position, bytes)| {
                let is_second = bytes.contains(&Some(true));
                (!is_second || !bytes.contains(&Some(false)))
                    .then_some(bits | u64::from(is_second) << position)
            })
        };
        match (width, bits(4), bits(2), bits(1)) {
            (..=32, Some(dwords), ..) if self.has(AVX2) => {
                self.binary_with(BinaryOp::Pblendd, width, first, second, Some(dwords as i64))
            }
            (16, _, Some(words), _) if self.has(SSE41) => {
                self.binary_with(BinaryOp::Pblendw, width, first, second, Some(words as i64))
            }
            (64, .., Some(bytes)) => {
                let bytes = self.number(bytes as i64);
                let mask = self.predicate_from_bits(8, bytes);
                self.blend_masked(Type::I8, width, mask, second.into(), first)
            }
            _ => {
                let mask: Vec<u8> = takes_second
                    .iter()
                    .map(|&entry| if entry == Some(true) { 0xff } else { 0 })
                    .collect();
                let mask = self.constant_reg(&mask);
                self.blend(Type::I8, width, mask, second.into(), first)
            }
        }
    }
}

/// The instruction that interleaves halves as `chunk` does, if its second source starts at `second`.
fn unpacking(chunk: &Pattern, second: usize) -> Option<BinaryOp> {
    use BinaryOp::*;
    let ops = [
        [Punpcklbw, Punpckhbw],
        [Punpcklwd, Punpckhwd],
        [Punpckldq, Punpckhdq],
        [Punpcklqdq, Punpckhqdq],
    ];
    (0..4).flat_map(|log2_size| [(log2_size, 0), (log2_size, 1)]).find_map(|(log2_size, half)| {
        let size = 1 << log2_size;
        follows(chunk, |byte| {
            byte / size % 2 * second + half * 8 + byte / (2 * size) * size + byte % size
        })
        .then_some(ops[log2_size][half])
    })
}
