//! Turns the copy of a small record into loads and stores, which can become streams.

use passel_sdk::ir::{Function, Inst, Type, View};

/// For the copy of a small record, the type and number of its words.
pub fn record_words(func: &Function, inst: Inst) -> Option<(Type, i64)> {
    const MOST_WORDS: i64 = 4;
    let View::Memcpy(copy) = func.view(inst) else { return None };
    let size = func.const_int(copy.size).filter(|size| (1..=16).contains(size))?;
    let bytes = 1 << size.trailing_zeros().min(3);
    (size / bytes <= MOST_WORDS).then(|| (Type::int(8 * bytes as u32), size / bytes))
}

pub fn copy_by_words(func: &mut Function, inst: Inst) -> Option<()> {
    let ((ty, count), View::Memcpy(copy)) = (record_words(func, inst)?, func.view(inst)) else {
        return None;
    };
    let (mut b, offsets) = (func.before(inst), (0..count).map(|word| word * i64::from(ty.bytes())));
    let load = |offset| {
        let address = b.ptradd_imm(copy.source, offset);
        (offset, b.load(ty, address, copy.access.at_offset(offset)))
    };
    for (offset, word) in offsets.map(load).collect::<Vec<_>>() {
        let address = b.ptradd_imm(copy.destination, offset);
        b.store(address, word, copy.access.at_offset(offset));
    }
    func.remove_inst(inst);
    Some(())
}
