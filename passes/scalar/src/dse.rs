//! Removes stores whose bytes nothing reads.
//!
//!     before             after
//!     store p, a         store p, b
//!     store p, b
//!
//! Legal when a later store covers the same bytes with no possible read or exit between, or when
//! the bytes are in a stack slot that is not read again before the function returns.

use passel_sdk::analysis::{Aliasing, MemoryRef, Root, decompose, root_of};
use passel_sdk::ir::{Block, Effects, Function, Inst, Opcode, Value, ValueDef, View};
use passel_sdk::plugin::{Context, Pass};
use smallvec::SmallVec;

pub const PASS: Pass = Pass::function("dse", "Removes stores that nothing reads", run);

/// How many later stores are remembered at once.
const MEMORY: usize = 16;

fn run(cx: &mut Context, func: &mut Function) {
    let slots = func.constants().filter(|&value| matches!(func.def(value), ValueDef::Slot(_)));
    let unread: Vec<Inst> = slots.filter_map(|slot| only_writes(func, slot)).flatten().collect();
    unread.into_iter().for_each(|write| remove(func, write));
    let aliasing = cx.analyses().aliasing(cx.declarations(), func);
    for block in func.blocks().collect::<Vec<_>>() {
        overwritten(func, &aliasing, block).into_iter().for_each(|write| remove(func, write));
    }
}

fn remove(func: &mut Function, write: Inst) {
    let operands: SmallVec<[Value; 3]> = func.operands(write).into();
    func.remove_inst(write);
    operands.into_iter().for_each(|operand| func.remove_if_dead(operand));
}

/// What a plain, whole write covers.
fn covered(func: &Function, inst: Inst) -> Option<MemoryRef> {
    let is_whole = matches!(
        func.opcode(inst),
        Opcode::STORE | Opcode::MEMCPY | Opcode::MEMMOVE | Opcode::MEMSET
    );
    MemoryRef::written_by(func, inst).filter(|_| is_whole && func.access(inst).is_plain())
}

/// The writes to a slot, if its address has no other use.
fn only_writes(func: &Function, slot: Value) -> Option<Vec<Inst>> {
    let (mut writes, mut pending) = (Vec::new(), vec![slot]);
    while let Some(pointer) = pending.pop() {
        for user in func.users(pointer) {
            if let View::PtrAdd(_) = func.view(user) {
                pending.push(func.result(user));
            } else if covered(func, user)?.address == pointer
                && !func.operands(user)[1..].contains(&pointer)
            {
                writes.push(user);
            } else {
                return None;
            }
        }
    }
    Some(writes)
}

fn covers(func: &Function, later: MemoryRef, earlier: MemoryRef) -> bool {
    let ((base, start), (other, offset)) =
        (decompose(func, later.address), decompose(func, earlier.address));
    let skipped = offset.checked_sub(start).and_then(|skipped| u64::try_from(skipped).ok());
    base == other
        && later.size != MemoryRef::UNBOUNDED
        && skipped.is_some_and(|skipped| skipped.saturating_add(earlier.size) <= later.size)
}

fn overwritten(func: &Function, aliasing: &Aliasing, block: Block) -> SmallVec<[Inst; 4]> {
    let mut dead = SmallVec::new();
    let mut later: SmallVec<[MemoryRef; MEMORY]> = SmallVec::new();
    let mut frame_is_dead = func.opcode(func.terminator(block)) == Opcode::RETURN;
    for inst in func.insts_backward(block) {
        let effects = func.effects(inst);
        if let Some(written) = covered(func, inst) {
            let in_dead_frame =
                frame_is_dead && matches!(root_of(func, written.address), Root::Slot(_));
            if in_dead_frame || later.iter().any(|&memory| covers(func, memory, written)) {
                dead.push(inst);
                continue;
            } else if later.len() < MEMORY {
                // The earlier store may have had another type, so reads of any type count.
                later.push(MemoryRef { tag: Default::default(), ..written });
            }
        }
        if effects.contains(Effects::ORDERED) {
            later.clear();
        }
        if effects.contains(Effects::READS) {
            later.retain(|&mut memory| !aliasing.may_read(func, inst, memory));
            let root = MemoryRef::read_by(func, inst).map(|memory| root_of(func, memory.address));
            frame_is_dead &= matches!(root, Some(Root::Param(_) | Root::Symbol(_)));
        }
    }
    dead
}
