//! Loads and stores that the target refuses for their alignment, in pieces that it takes.

use passel_sdk::analysis::KnownBits;
use passel_sdk::ir::{
    Access, Builder, Declarations, Function, Inst, Opcode, Template, Type, Value, ValueDef, View,
};
use passel_sdk::target::Target;
use rustc_hash::FxHashMap;

pub struct Splitter<'a> {
    target: Target,
    declarations: &'a Declarations,
    /// The pieces of each value that was loaded so, from low to high. A copy stores them as they are.
    loaded: FxHashMap<Value, Vec<Value>>,
}

/// How one access is made.
struct Split {
    piece: Type,
    /// Where each piece is, from the value's low end to its high one.
    offsets: Vec<i64>,
    access: Access,
}

impl Split {
    /// Bytes can be taken in either order, which makes a swap of them free.
    fn absorbs(&mut self, func: &Function, neighbour: Inst) -> bool {
        let is_swap = func.opcode(neighbour) == Opcode::BSWAP && self.piece == Type::I8;
        if is_swap {
            self.offsets.reverse();
        }
        is_swap
    }
}

impl<'a> Splitter<'a> {
    pub fn new(target: Target, declarations: &'a Declarations) -> Self {
        Self { target, declarations, loaded: FxHashMap::default() }
    }

    /// Gives a `memcpy`, `memmove` or `memset` the alignment that its addresses turn out to have.
    pub fn align_bytes(&self, func: &mut Function, inst: Inst) {
        let count = match func.opcode(inst) {
            Opcode::MEMCPY | Opcode::MEMMOVE => 2,
            Opcode::MEMSET => 1,
            _ => return,
        };
        func.set_access(inst, self.best_access(func, inst, count));
    }

    /// The access of `inst`, as aligned as its first `count` operands are certain to be.
    fn best_access(&self, func: &Function, inst: Inst, count: usize) -> Access {
        let (access, addresses) = (func.access(inst), &func.operands(inst)[..count]);
        let known = |&address: &Value| known_alignment(self.declarations, func, address, 4);
        let align_log2 = addresses.iter().map(known).fold(4, u8::min).max(access.align_log2);
        Access { align_log2, ..access }
    }

    /// Replaces `inst` or raises its alignment, if it is such an access.
    pub fn expand(&mut self, func: &mut Function, inst: Inst) -> bool {
        let (target, template) = (self.target, func.template(inst));
        let ty = Target::query_types(func, inst).0;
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
        let access = self.best_access(func, inst, 1);
        if takes(access.align()) {
            func.set_access(inst, access);
            return true;
        }
        // A float may need an alignment that a word does not.
        let takes_words =
            ty.bits() >= word.bits() && target.selects(Template { access, ..template }, word, word);
        let piece =
            if takes_words { word } else { Type::int(8 * access.align().min(word.bytes())) };
        let offsets = (0..ty.bytes().into()).step_by(piece.bytes() as usize).collect();
        let (b, split) = (&mut func.before(inst), Split { piece, offsets, access });
        match *b.operands(inst) {
            [address, value] if template.opcode == Opcode::STORE => {
                self.store(b, address, value, split);
                b.remove_inst(inst);
                b.remove_if_dead(value);
            }
            _ => self.load(b, inst, split),
        }
        true
    }

    fn store(&self, b: &mut Builder, address: Value, value: Value, mut split: Split) {
        let swap = b.def_inst(value).filter(|&source| split.absorbs(b, source));
        let value = swap.map_or(value, |swap| b.operands(swap)[0]);
        let Split { piece, offsets, access } = split;
        let loaded = (self.loaded.get(&value))
            .filter(|pieces| b.ty(pieces[0]) == piece && b.def_block(value) == Some(b.block()));
        let (constant, bits) = (b.const_bits(value), Type::int(b.ty(value).bits()));
        let whole = if loaded.is_some() { value } else { b.reinterpret(bits, value) };
        for (index, offset) in offsets.into_iter().enumerate() {
            let position = index as u32 * piece.bits();
            let part = match (loaded, constant) {
                (Some(pieces), _) => pieces[index],
                (_, Some(bits)) => b.constant(piece, bits >> position),
                _ if position == 0 => b.resize(piece, whole, false),
                _ => {
                    let moved = b.binary_imm(Opcode::LSHR, whole, position.into());
                    b.resize(piece, moved, false)
                }
            };
            let place = b.ptradd_imm(address, offset);
            b.store(place, part, access);
        }
    }

    fn load(&mut self, b: &mut Builder, inst: Inst, mut split: Split) {
        let (address, result) = (b.operands(inst)[0], b.result(inst));
        let sole_user = b.users(result).next().filter(|_| b.use_count(result) == 1);
        let swap = sole_user.filter(|&user| split.absorbs(b, user));
        let (ty, template) = (b.ty(result), Template { access: split.access, ..b.template(inst) });
        let mut pieces = Vec::new();
        let mut load = |b: &mut Builder, offset| {
            let place = b.ptradd_imm(address, offset);
            pieces.push(b.value(template, &[place], split.piece));
            pieces[pieces.len() - 1]
        };
        let whole = join(b, Type::int(ty.bits()), split.piece, &split.offsets, &mut load);
        let whole = b.reinterpret(ty, whole);
        swap.into_iter().chain([inst]).for_each(|old| b.replace_inst(old, whole));
        self.loaded.insert(whole, pieces);
    }
}

/// The pieces that `load` gives for `offsets` as one `ty`, the first being lowest.
fn join(
    b: &mut Builder,
    ty: Type,
    piece: Type,
    offsets: &[i64],
    load: &mut impl FnMut(&mut Builder, i64) -> Value,
) -> Value {
    let own = Type::int(piece.bits() * offsets.len() as u32);
    if let &[offset] = offsets {
        let loaded = load(b, offset);
        return b.resize(ty, loaded, false);
    }
    // Work in no wider a type than it takes, since a wide one may be a pair of registers.
    let working = if own.bits() > b.offset_type().bits() || ty.bits() <= b.offset_type().bits() {
        ty
    } else {
        b.offset_type()
    };
    let (low, high) = offsets.split_at(offsets.len() / 2);
    let [low, high] = [low, high].map(|half| join(b, working, piece, half, load));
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
