//! Rules for addresses, loads of constants, and small copies and comparisons.

use super::{operand_of, used_once, with_constant};
use passel_sdk::analysis::decompose;
use passel_sdk::ir::{
    Access, Attributes, Builder, Declarations, Flags, Inst, IntCC, Opcode, SymbolData, Type, Value,
    ValueDef, View,
    operands::{Load, PtrAdd},
};
use passel_sdk::plugin::Context;

pub fn ptradd(b: &mut Builder, op: PtrAdd, flags: Flags) -> Option<Value> {
    if b.is_zero(op.offset) {
        return Some(op.base);
    } else if b.ty(op.base).is_vector() {
        return None;
    }
    let inner = with_constant(b, Opcode::PTRADD, op.base);
    if let (Some((base, first)), Some(second)) = (inner, b.const_int(op.offset)) {
        let kept = flags & b.flags_of(op.base);
        return Some(b.flagged(kept).ptradd_imm(base, first.wrapping_add(second)));
    }
    let (base, variable, constant) = match (inner, with_constant(b, Opcode::ADD, op.offset)) {
        (Some((base, constant)), _) if used_once(b, op.base) => (base, op.offset, constant),
        (_, Some((variable, constant))) if used_once(b, op.offset) => (op.base, variable, constant),
        _ => return None,
    };
    let moved = b.ptradd(base, variable);
    Some(b.ptradd_imm(moved, constant))
}

/// The constant object that holds `size` bytes at `address`, and their offset in it.
fn constant_at<'d>(
    b: &Builder,
    declarations: &'d Declarations,
    address: Value,
    size: u64,
) -> Option<(&'d SymbolData, u64)> {
    let (base, offset) = decompose(b, address);
    let (data, offset) = (&declarations[b.const_symbol(base)?], u64::try_from(offset).ok()?);
    (data.has(Attributes::CONSTANT) && data.is_final() && offset.saturating_add(size) <= data.size)
        .then_some((data, offset))
}

pub fn constant_load(
    b: &mut Builder,
    declarations: &Declarations,
    inst: Inst,
    load: Load,
) -> Option<Value> {
    let ty = Some(b.ty(b.result(inst)))
        .filter(|ty| !ty.is_mask() && !ty.is_scalable() && load.access.is_plain())?;
    let (data, offset) = constant_at(b, declarations, load.address, ty.bytes().into())?;
    if let Some(relocation) = data.initializer.relocation_within(offset, ty.bytes().into()) {
        let is_whole = (relocation.offset, relocation.ty) == (offset, ty)
            && relocation.minus.get().is_none()
            && ty.is_pointer();
        let address = is_whole.then(|| b.symbol_address(relocation.symbol))?;
        return Some(b.ptradd_imm(address, relocation.addend));
    }
    let size = u64::from(ty.lane().bytes());
    let lane = |index: u64| {
        (0..size).rev().fold(0, |bits, byte| {
            bits << 8 | u128::from(data.initializer.byte(offset + index * size + byte))
        })
    };
    if !ty.is_vector() {
        return Some(b.constant(ty, lane(0)));
    }
    let lanes: Vec<u64> = (0..ty.lanes().into()).map(|index| lane(index) as u64).collect();
    (size <= 8).then(|| b.vector(ty, &lanes))
}

/// Removes a write that changes nothing, and turns a copy or fill of one word into a plain store.
pub fn simplify_write(b: &mut Builder, declarations: &Declarations, inst: Inst) {
    let word = |b: &Builder, size| {
        let bytes = b.const_bits(size).filter(|&bytes| bytes <= b.offset_type().bytes().into())?;
        Type::try_int(8 * bytes as u32)
    };
    let access = b.access(inst);
    match b.view(inst) {
        _ if !access.is_plain() => return,
        View::Store(store) if b.is_undef(store.value) => {}
        View::Store(store) => {
            if let Some(inner) =
                operand_of(b, Opcode::BITCAST, store.value).filter(|&inner| !b.ty(inner).is_mask())
            {
                let template = b.template(inst);
                b.rewrite(inst, template, &[store.address, inner]);
            }
            return;
        }
        View::Memcpy(copy) | View::Memmove(copy)
            if b.is_zero(copy.size) || copy.source == copy.destination => {}
        View::Memcpy(copy) | View::Memmove(copy) => {
            let size = b.const_bits(copy.size).map(|size| size as u64);
            let source = size.and_then(|size| constant_at(b, declarations, copy.source, size));
            if let Some(ty) = word(b, copy.size) {
                let value = b.load(ty, copy.source, access);
                b.store(copy.destination, value, access);
            } else if source
                .is_some_and(|(data, _)| data.size <= 4096 && data.initializer.is_zero())
            {
                let zero = b.zero(Type::I8);
                b.memset(copy.destination, zero, copy.size, access);
            } else if b.opcode(inst) == Opcode::MEMMOVE
                && are_distinct_slots(b, copy.source, copy.destination)
            {
                b.memcpy(copy.destination, copy.source, copy.size, access);
            } else {
                return;
            }
        }
        View::Memset(fill) if b.is_zero(fill.size) => {}
        View::Memset(fill) => {
            let Some(ty) = word(b, fill.size) else { return };
            let byte = b.resize(ty, fill.byte, false);
            let value = b.binary_imm(Opcode::MUL, byte, 0x0101_0101_0101_0101);
            b.store(fill.destination, value, access);
        }
        _ => return,
    }
    b.remove_inst(inst);
}

fn are_distinct_slots(b: &Builder, x: Value, y: Value) -> bool {
    matches!([x, y].map(|address| b.def(decompose(b, address).0)), [ValueDef::Slot(x), ValueDef::Slot(y)] if x != y)
}

/// A short `memcmp` that is only tested for equality, as comparisons of one or two words.
pub fn short_comparison(b: &mut Builder, cx: &Context, call: Inst) -> Option<Value> {
    let declarations = cx.declarations();
    let callee = &declarations[b.callee(call)?];
    let &[_, first, second, size] = b.operands(call) else { return None };
    let is_library = matches!(callee.name.as_str(), "memcmp" | "bcmp")
        && !callee.has(Attributes::DEFINED)
        && !declarations[b.symbol].has(Attributes::NO_BUILTIN)
        && [first, second].iter().all(|&address| b.ty(address).is_pointer());
    let result = b.results(call).next().filter(|_| is_library)?;
    let widest = if cx.target().scalars().fast_unaligned_access {
        b.offset_type().bytes().into()
    } else {
        1
    };
    let size = b.const_int(size).filter(|size| (1..=2 * widest).contains(size))?;
    let tests_equality = |user| matches!(b.view(user), View::Icmp(test) if test.cc.is_equality() && b.is_zero(test.rhs));
    if !b.users(result).all(tests_equality) {
        return None;
    }
    let bytes = 1 << size.min(widest).ilog2();
    let mut differs_at = |offset| {
        let [lhs, rhs] = [first, second].map(|base| {
            let address = b.ptradd_imm(base, offset);
            b.load(Type::int(8 * bytes as u32), address, Access::default())
        });
        b.icmp(IntCC::Ne, lhs, rhs)
    };
    let (head, tail) = (differs_at(0), (size > bytes).then(|| differs_at(size - bytes)));
    let (differs, ty) = (tail.map_or(head, |tail| b.or(head, tail)), b.ty(result));
    Some(b.zext(ty, differs))
}
