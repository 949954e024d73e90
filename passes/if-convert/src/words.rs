//! Takes apart the test of a word that is read at every byte, as in a search for a signature.
//! Its bytes are then ordinary streams, each one behind the next.

use passel_sdk::analysis::Inductions;
use passel_sdk::ir::{Access, Function, Inst, IntCC, Opcode, Type, View};
use passel_sdk_vector::Candidate;

pub fn split_tests(func: &mut Function, candidate: &Candidate) {
    let Some(inductions) = Inductions::of(func, candidate.loops, candidate.this) else { return };
    let insts = candidate.blocks().iter().flat_map(|&block| func.body(block));
    let loads: Vec<Inst> = insts.filter(|&inst| matches!(func.view(inst), View::Load(_))).collect();
    loads.into_iter().for_each(|load| _ = split_test(func, &inductions, load));
}

fn split_test(func: &mut Function, inductions: &Inductions, inst: Inst) -> Option<()> {
    let View::Load(load) = func.view(inst) else { return None };
    let (word, ty) = (func.result(inst), func.ty(func.result(inst)));
    let test = func.users(word).next().filter(|_| func.use_count(word) == 1)?;
    let View::Icmp(compare) = func.view(test) else { return None };
    let is_word = ty.is_int() && ty.bytes() > 1 && load.access.is_plain();
    if !is_word
        || !compare.cc.is_equality()
        || !inductions.is_invariant(func, compare.rhs)
        || inductions.affine(func, load.address)?.step != 1
    {
        return None;
    }
    let mut b = func.at_end(func.source(inductions.entry));
    let byte_of_key = |offset| {
        let shifted = b.binary_imm(Opcode::LSHR, compare.rhs, 8 * offset);
        b.trunc(Type::I8, shifted)
    };
    let key: Vec<_> = (0..i64::from(ty.bytes())).map(byte_of_key).collect();
    let (mut b, mut all_equal) = (func.before(inst), None);
    for (offset, wanted) in (0..).zip(key) {
        let address = b.ptradd_imm(load.address, offset);
        let byte = b.load(Type::I8, address, Access::default());
        let is_equal = b.icmp(IntCC::Eq, byte, wanted);
        all_equal = Some(all_equal.map_or(is_equal, |all| b.and(all, is_equal)));
    }
    let result = if compare.cc == IntCC::Eq { all_equal? } else { b.not(all_equal?) };
    func.replace_inst(test, result);
    func.remove_inst(inst);
    Some(())
}
