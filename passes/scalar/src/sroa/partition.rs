//! Cuts a slot into variables, along the lines that its accesses draw.

use passel_sdk::ir::{Access, Builder, Function, Inst, Opcode, Type, Value, View};
use passel_sdk::table::Table;
use smallvec::SmallVec;

pub const FLOAT_PAIR: Type = Type::F32.by(2);

/// An instruction that reads or writes `start..end` of a slot.
#[derive(Clone, Copy)]
pub struct SlotUse {
    inst: Inst,
    start: u64,
    end: u64,
    /// `None` for a copy or a fill.
    pub ty: Option<Type>,
    writes: bool,
}

/// A part of a slot that becomes one SSA variable.
pub struct Variable {
    pub ty: Type,
    pub accesses: SmallVec<[Inst; 4]>,
}

/// The variable that a load or store touches, and how many bytes into it.
#[derive(Clone, Copy)]
pub struct Touch {
    pub variable: u32,
    pub offset: u32,
}

#[derive(Clone, Copy)]
struct Piece {
    start: u64,
    end: u64,
    ty: Type,
}

/// Every use of the slot at `address`, in order of offset; `None` if it must stay in memory.
pub fn uses(
    func: &Function,
    address: Value,
    size: u64,
    largest_copy: u64,
) -> Option<SmallVec<[SlotUse; 8]>> {
    let mut found: SmallVec<[SlotUse; 8]> = SmallVec::new();
    let mut pending: SmallVec<[(Value, i64); 4]> = SmallVec::from_slice(&[(address, 0)]);
    while let Some((pointer, offset)) = pending.pop() {
        for inst in func.users(pointer) {
            let length =
                |size| func.const_bits(size).map(|n| n as u64).filter(|&n| n <= largest_copy);
            let typed = |value| (u64::from(func.ty(value).bytes()), Some(func.ty(value)));
            let ((bytes, ty), writes) = match func.view(inst) {
                View::PtrAdd(add) => {
                    pending.push((
                        func.result(inst),
                        offset.checked_add(func.const_int(add.offset)?)?,
                    ));
                    continue;
                }
                View::Load(_) => (typed(func.result(inst)), false),
                View::Store(store) if store.value != pointer => (typed(store.value), true),
                View::Memset(fill) if func.const_bits(fill.byte).is_some() => {
                    ((length(fill.size)?, None), true)
                }
                View::Memcpy(copy) => ((length(copy.size)?, None), copy.destination == pointer),
                _ => return None,
            };
            let start = u64::try_from(offset).ok()?;
            if !func.access(inst).is_plain() || start + bytes > size {
                return None;
            }
            found.push(SlotUse { inst, start, end: start + bytes, ty, writes });
        }
    }
    let mut copies: SmallVec<[Inst; 8]> =
        found.iter().filter(|each| each.ty.is_none()).map(|each| each.inst).collect();
    copies.sort_unstable();
    let copies_to_itself = copies.windows(2).any(|pair| pair[0] == pair[1]);
    found.sort_by_key(|each| (each.start, std::cmp::Reverse(each.end), each.inst));
    (!copies_to_itself && keeps_scalable_apart(&found)).then_some(found)
}

/// A scalable access is longer than it seems, so it may only share a slot with others of its type,
/// as far apart as the longest register.
fn keeps_scalable_apart(uses: &[SlotUse]) -> bool {
    const LONGEST_REGISTER: u64 = 256;
    let Some(ty) = uses.iter().find_map(|each| each.ty.filter(|ty| ty.is_scalable())) else {
        return true;
    };
    ty.bits() <= 128
        && uses
            .iter()
            .all(|each| each.ty == Some(ty) && each.start.is_multiple_of(LONGEST_REGISTER))
}

/// Adds the slot's variables and their accesses, turning its copies into loads and stores.
pub fn split(
    func: &mut Function,
    address: Value,
    uses: &[SlotUse],
    variables: &mut Vec<Variable>,
    touches: &mut Table<Inst, Option<Touch>>,
) {
    let Some(pieces) = pieces(uses, func.offset_type()) else { return };
    let first = variables.len();
    variables
        .extend(pieces.iter().map(|piece| Variable { ty: piece.ty, accesses: SmallVec::new() }));
    let mut record = |inst: Inst, start: u64| {
        let index = pieces.partition_point(|piece| piece.end <= start);
        variables[first + index].accesses.push(inst);
        let offset = (start - pieces[index].start) as u32;
        *touches.entry(inst) = Some(Touch { variable: (first + index) as u32, offset });
    };
    for each in uses {
        if each.ty.is_some() {
            record(each.inst, each.start);
            continue;
        }
        for (start, ty) in parts(&pieces, each) {
            record(copy_part(&mut func.before(each.inst), address, each, start, ty), start);
        }
        let operands: SmallVec<[Value; 3]> = func.operands(each.inst).into();
        func.remove_inst(each.inst);
        operands.into_iter().for_each(|operand| func.remove_if_dead(operand));
    }
}

/// The slot's pieces in order, covering every use.
fn pieces(uses: &[SlotUse], word: Type) -> Option<SmallVec<[Piece; 4]>> {
    let mut pieces: SmallVec<[Piece; 4]> = SmallVec::new();
    for &SlotUse { start, end, ty, .. } in uses {
        let Some(ty) = ty else { continue };
        match pieces.last_mut() {
            Some(last) if start < last.end => {
                last.ty = shared_type(*last, Piece { start, end, ty })?;
                last.end = last.start + u64::from(last.ty.bytes());
            }
            _ => pieces.push(Piece { start, end, ty }),
        }
    }
    for copy in uses.iter().filter(|each| each.ty.is_none()) {
        let mut at = copy.start;
        while at < copy.end {
            let index = pieces.partition_point(|piece| piece.end <= at);
            let next = pieces.get(index).copied();
            if let Some(piece) = next.filter(|piece| piece.start <= at) {
                let is_whole = copy.start <= piece.start && piece.end <= copy.end;
                if !is_whole && !is_plain_bits(piece.ty) {
                    return None;
                }
                at = piece.end;
            } else {
                let room = next.map_or(copy.end, |piece| piece.start.min(copy.end)) - at;
                let ty = widest_int(at, room.min(word.bytes().into()));
                pieces.insert(index, Piece { start: at, end: at + u64::from(ty.bytes()), ty });
            }
        }
    }
    Some(pieces)
}

/// Whether parts of a `ty` can be reached by shifting an integer.
fn is_plain_bits(ty: Type) -> bool {
    matches!(ty.bits(), 8 | 16 | 32 | 64) && !ty.is_mask()
}

/// The widest integer that is aligned at `at` and fits `room` bytes.
fn widest_int(at: u64, room: u64) -> Type {
    Type::int(8 << room.ilog2().min(at.trailing_zeros()))
}

/// A type for `piece` that also serves `access`, which starts inside it.
fn shared_type(piece: Piece, access: Piece) -> Option<Type> {
    let (a, b) = (piece.ty, access.ty);
    let reinterprets = |ty: Type| !ty.is_mask() && ty.lane() != Type::F80;
    if (a, piece.start) == (b, access.start) {
        Some(a)
    } else if access.end > piece.end || !reinterprets(a) || !reinterprets(b) {
        None
    } else if a.bits() == b.bits() {
        Some(if b.is_vector() && !a.is_vector() || b.is_pointer() { b } else { a })
    } else if [Type::F64, FLOAT_PAIR].contains(&a)
        && b == Type::F32
        && (access.start - piece.start).is_multiple_of(4)
    {
        // Two floats in one register, as x86-64 passes them, stay out of the integer registers.
        Some(FLOAT_PAIR)
    } else if a.is_vector() && !is_plain_bits(a) {
        let (offset, size) = (access.start - piece.start, u64::from(b.bytes()));
        (offset.is_multiple_of(size) && a.bits().is_multiple_of(b.bits())).then_some(a)
    } else {
        (is_plain_bits(a) || a == Type::I128).then(|| Type::int(a.bits()))
    }
}

/// The offsets and types of the accesses that do the work of a copy or a fill.
fn parts(pieces: &[Piece], copy: &SlotUse) -> SmallVec<[(u64, Type); 8]> {
    let mut parts = SmallVec::new();
    let first = pieces.partition_point(|piece| piece.end <= copy.start);
    for piece in pieces[first..].iter().take_while(|piece| piece.start < copy.end) {
        let (mut at, end) = (piece.start.max(copy.start), piece.end.min(copy.end));
        while at < end {
            let is_whole = (at, end) == (piece.start, piece.end);
            let ty = if is_whole { piece.ty } else { widest_int(at - piece.start, end - at) };
            parts.push((at, ty));
            at += u64::from(ty.bytes());
        }
    }
    parts
}

/// Does one part of a copy or a fill, and gives the instruction that touches the slot.
fn copy_part(b: &mut Builder, slot: Value, copy: &SlotUse, start: u64, ty: Type) -> Inst {
    let offset = (start - copy.start) as i64;
    let (inside, access) =
        (b.ptradd_imm(slot, start as i64), b.access(copy.inst).at_offset(offset));
    match b.view(copy.inst) {
        View::Memset(fill) => {
            let byte = b.const_bits(fill.byte).unwrap_or_default() as u8;
            let value = b.constant(ty, u128::from_le_bytes([byte; 16]));
            b.store(inside, value, Access::default())
        }
        View::Memcpy(bytes) if copy.writes => {
            let source = b.ptradd_imm(bytes.source, offset);
            let value = b.load(ty, source, access);
            b.store(inside, value, Access::default())
        }
        View::Memcpy(bytes) => {
            let load = b.inst(Opcode::LOAD.into(), &[inside], &[ty]);
            let (value, destination) = (b.result(load), b.ptradd_imm(bytes.destination, offset));
            b.store(destination, value, access);
            load
        }
        _ => unreachable!("only copies and fills have no type"),
    }
}
