//! Shuffles as patterns of bytes, which is how a target matches them with its instructions.

use crate::ir::Function;
use crate::ir::operands::Shuffle;

/// One entry for each byte of the result: the position of its source, counting through the first
/// register and then the second, or `None` if it does not matter.
pub type Pattern = [Option<u8>];

/// The pattern over `width` bytes, in which the second operand's bytes start at `boundary`. An
/// operand that is given twice, or that is undefined, counts as the first.
pub fn byte_pattern(
    func: &Function,
    shuffle: Shuffle,
    width: u32,
    boundary: u32,
) -> Vec<Option<u8>> {
    let (from, indices) = (func.ty(shuffle.lhs), func.shuffle_indices(shuffle.pattern));
    let (size, boundary) = (
        from.lane().bytes(),
        if shuffle.lhs == shuffle.rhs || func.is_undef(shuffle.rhs) { 0 } else { boundary },
    );
    let source_of = |byte: u32| {
        let index = (*indices.get((byte / size) as usize)?)?;
        Some((index / from.lanes() * boundary + index % from.lanes() * size + byte % size) as u8)
    };
    (0..width).map(source_of).collect()
}

/// Whether each entry that matters is what `expected` gives for its position.
pub fn follows(pattern: &Pattern, expected: impl Fn(usize) -> usize) -> bool {
    pattern.iter().enumerate().all(|(position, entry)| {
        entry.is_none_or(|source| usize::from(source) == expected(position))
    })
}

/// The part of a pattern that one of the two registers supplies.
pub fn part(pattern: &Pattern, register: usize) -> Vec<Option<u8>> {
    let width = pattern.len() as u8;
    pattern
        .iter()
        .map(|entry| {
            entry
                .filter(|source| usize::from(source / width) == register)
                .map(|source| source % width)
        })
        .collect()
}

/// For each mask of `lanes` lanes, an entry with the indices that compress, or that expand, by it.
/// A lane is `per_lane` of the elements that the indices count.
pub fn packing_table(
    is_compress: bool,
    lanes: usize,
    per_lane: usize,
    entry_bytes: usize,
) -> Vec<u8> {
    let mut table = vec![0; entry_bytes << lanes];
    for (bits, entry) in table.chunks_mut(entry_bytes).enumerate() {
        for (rank, lane) in (0..lanes).filter(|lane| bits >> lane & 1 != 0).enumerate() {
            let (to, from) = if is_compress { (rank, lane) } else { (lane, rank) };
            (0..per_lane)
                .for_each(|part| entry[to * per_lane + part] = (from * per_lane + part) as u8);
        }
    }
    table
}
