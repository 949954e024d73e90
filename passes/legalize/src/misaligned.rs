//! Loads and stores that the target refuses for their alignment, in pieces that it takes.

use passel_sdk::analysis::KnownBits;
use passel_sdk::ir::{
    Access, Builder, Declarations, Function, Inst, Opcode, Template, Type, Value, ValueDef, View,
};
use passel_sdk::target::Target;

/// Replaces `inst` or raises its alignment, if it is such an access.
pub fn expand(
    target: Target,
    declarations: &Declarations,
    func: &mut Function,
    inst: Inst,
) -> bool {
    let (template, (ty, _)) = (func.template(inst), Target::query_types(func, inst));
    let is_access =
        matches!(template.opcode, Opcode::LOAD | Opcode::SPECULATIVE_LOAD | Opcode::STORE);
    if !is_access || ty.is_vector() || template.access.align() >= ty.bytes() {
        return false;
    }
    let word = Type::int(target.scalars().register_bits);
    let held = if ty.is_int() && ty.bits() > word.bits() { word } else { ty };
    let takes = |align: u32| {
        let access = Access { align_log2: align.trailing_zeros() as u8, ..template.access };
        target.selects(Template { access, ..template }, held, held)
    };
    if takes(template.access.align()) || !takes(16) {
        return false;
    }
    let address = func.operands(inst)[0];
    let align_log2 =
        known_alignment(declarations, func, address, 4).min(4).max(template.access.align_log2);
    let access = Access { align_log2, ..template.access };
    if takes(access.align()) {
        func.set_access(inst, access);
        return true;
    }
    // A float may need an alignment that a word does not.
    let takes_words =
        ty.bits() >= word.bits() && target.selects(Template { access, ..template }, word, word);
    let piece = if takes_words { word } else { Type::int(8 * access.align().min(word.bytes())) };
    let bits = Type::int(ty.bits());
    let mut offsets: Vec<i64> = (0..ty.bytes().into()).step_by(piece.bytes() as usize).collect();
    // Bytes can be taken in either order, which makes a swap of them free.
    let is_swap = |func: &Function, inst| func.opcode(inst) == Opcode::BSWAP && piece == Type::I8;
    let b = &mut func.before(inst);
    if let View::Store(store) = b.view(inst) {
        let swap = b.def_inst(store.value).filter(|&source| is_swap(b, source));
        let value = swap.map_or(store.value, |swap| b.operands(swap)[0]);
        let value = b.reinterpret(bits, value);
        if swap.is_some() {
            offsets.reverse();
        }
        for (position, offset) in (0..).step_by(piece.bits() as usize).zip(offsets) {
            let moved =
                if position == 0 { value } else { b.binary_imm(Opcode::LSHR, value, position) };
            let (place, part) = (b.ptradd_imm(address, offset), b.resize(piece, moved, false));
            b.store(place, part, access);
        }
        b.remove_inst(inst);
        b.remove_if_dead(store.value);
        return true;
    }
    let result = b.result(inst);
    let swap = b.users(result).next().filter(|&user| b.use_count(result) == 1 && is_swap(b, user));
    if swap.is_some() {
        offsets.reverse();
    }
    let whole = load_pieces(b, bits, piece, address, &offsets, Template { access, ..template });
    let whole = b.reinterpret(ty, whole);
    swap.into_iter().chain([inst]).for_each(|old| b.replace_inst(old, whole));
    true
}

/// The pieces at `offsets` as one `ty`, the first being lowest.
fn load_pieces(
    b: &mut Builder,
    ty: Type,
    piece: Type,
    address: Value,
    offsets: &[i64],
    load: Template,
) -> Value {
    let own = Type::int(piece.bits() * offsets.len() as u32);
    if let &[offset] = offsets {
        let place = b.ptradd_imm(address, offset);
        let loaded = b.value(load, &[place], piece);
        return b.resize(ty, loaded, false);
    }
    // Work in no wider a type than it takes, since a wide one may be a pair of registers.
    let working = if own.bits() > b.offset_type().bits() || ty.bits() <= b.offset_type().bits() {
        ty
    } else {
        b.offset_type()
    };
    let (low, high) = offsets.split_at(offsets.len() / 2);
    let [low, high] = [low, high].map(|half| load_pieces(b, working, piece, address, half, load));
    let raised = b.binary_imm(Opcode::SHL, high, (own.bits() / 2).into());
    let both = b.or(low, raised);
    b.resize(ty, both, false)
}

/// The logarithm of what `address` is certain to be a multiple of.
fn known_alignment(declarations: &Declarations, func: &Function, address: Value, depth: u32) -> u8 {
    let bytes = match (func.def(address), func.view_of(address)) {
        (ValueDef::Slot(slot), _) => func.slots()[slot].align,
        (ValueDef::Symbol(symbol), _) => declarations[symbol].align,
        (ValueDef::Data(_, align), _) => align,
        (_, View::PtrAdd(add)) if depth > 0 => {
            let of_offset = KnownBits::of(func, add.offset).trailing_zeros() as u8;
            return known_alignment(declarations, func, add.base, depth - 1).min(of_offset);
        }
        _ => 1,
    };
    bytes.max(1).trailing_zeros() as u8
}
