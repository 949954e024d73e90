//! Frame layout: where each slot goes, and which registers to save.

mod region;
mod sequence;

pub use region::Region;
pub use sequence::Sequence;

use std::cmp::Reverse;

use crate::mir::generic::AssemblyOp;
use crate::mir::{
    Address, Anchor, Effects, Function, Inst, Operand, Reg, RegSet, SlotKind, Source,
};
use crate::plugin::{Error, PassOption};
use crate::table::Handle;

/// The `frame` step's option, to hand to [`Layout::framed_region`].
pub const SHRINK_WRAP: PassOption<bool> =
    PassOption::flag("shrink-wrap", true, "Build the frame only on the paths that need it");

/// The part of the frame below the saved registers. From its bottom, where the stack pointer is, it
/// holds the outgoing arguments, the spills, the locals from small to large, and the canary.
pub struct Layout {
    /// For each slot, its distance from the bottom.
    offsets: Vec<u64>,
    /// The area's size, before any padding that the stack's alignment needs.
    pub size: u64,
    /// The callee-saved registers that the function changes, other than the frame pointer it may need.
    pub saved: RegSet,
    /// Whether the function calls another, not counting tail calls.
    pub has_calls: bool,
}

impl Layout {
    /// Frames must be reachable with 32-bit offsets.
    const MAX_SIZE: u64 = (1 << 31) - (1 << 20);

    /// Places the slots that an allocated function uses. Fails if they are too large, or if an
    /// `asm` takes a register that the frame needs.
    pub fn new(func: &Function) -> Result<Self, Error> {
        let slots = &func.frame.slots;
        let (mut saved, mut has_calls) = (RegSet::EMPTY, false);
        let mut is_used = vec![false; slots.len()];
        for inst in func.insts() {
            // A callee keeps what this function must keep, whatever else of a register it clobbers.
            let is_call = func.effects(inst).has(Effects::CALL);
            saved |= if is_call { RegSet::EMPTY } else { func.written(inst) };
            has_calls |= is_call;
            if inst.opcode == AssemblyOp::Assembly.opcode() {
                check_assembly(func, inst)?;
            }
            for operand in func.operands(inst) {
                if let Anchor::Slot(slot) = operand.anchor() {
                    is_used[slot.index()] = true;
                }
            }
        }
        saved = saved & func.set.callee_saved;
        if func.needs_base_pointer() {
            saved.insert(func.set.base_pointer);
        }
        if func.needs_frame_pointer() {
            saved.remove(func.set.frame_pointer);
        }

        let mut order: Vec<usize> = (0..slots.len()).filter(|&index| is_used[index]).collect();
        order.sort_by_key(|&index| {
            let slot = slots[index];
            (
                slot.kind == SlotKind::GUARD,
                slot.kind != SlotKind::SPILL,
                slot.size,
                Reverse(slot.align),
            )
        });
        let outgoing =
            u64::from(func.frame.outgoing_bytes.next_multiple_of(func.set.stack_alignment));
        let (mut offsets, mut size) = (vec![outgoing; slots.len()], outgoing);
        for index in order {
            let slot = slots[index];
            if slot.kind != SlotKind::INCOMING && slot.kind != SlotKind::DYNAMIC {
                offsets[index] = size.next_multiple_of(slot.align.into());
                size = offsets[index].saturating_add(slot.size.max(1));
                if size > Self::MAX_SIZE {
                    return Err(Error::new("the local variables need more than 2 GiB of stack"));
                }
            }
        }
        Ok(Self { offsets, size, saved, has_calls })
    }

    /// Replaces every slot by a register and an offset. `origin` gives the address of the bottom of
    /// the area; or for [`SlotKind::INCOMING`], that of the caller's stack arguments.
    pub fn resolve_slots(&self, func: &mut Function, origin: impl Fn(SlotKind) -> Address) {
        for block in func.order.clone() {
            for position in 0..func[block].insts.len() {
                let inst = func[block].insts[position];
                for at in 0..func.operands(&inst).len() {
                    let operand = func.operands(&inst)[at];
                    let Anchor::Slot(slot) = operand.anchor() else { continue };
                    let Some(address) = operand.address() else { continue };
                    let kind = func.frame.slots[slot.index()].kind;
                    let within = if kind == SlotKind::INCOMING {
                        0
                    } else {
                        self.offsets[slot.index()] as i64
                    };
                    let Address { base, offset, .. } = origin(kind).plus(within + address.offset);
                    let resolved = Address { anchor: Anchor::None, base, offset, ..address };
                    func.operands_mut(&inst)[at] = Source::Memory(resolved).into();
                }
            }
        }
    }
}

/// Refuses an `asm` that would overwrite a register through which this function reaches its frame.
/// An output in the frame pointer is allowed, since that is how programs read it.
fn check_assembly(func: &Function, inst: &Inst) -> Result<(), Error> {
    let set = func.set;
    let is_held = |reg: Reg, may_read: bool| {
        let takes = |operand: &Operand| {
            operand.clobbered().contains(reg)
                || operand.is_reg() && operand.reg == reg && !(may_read && operand.is_def())
        };
        func.operands(inst).iter().any(takes).then_some(reg)
    };
    let lost = (is_held(set.frame_pointer, true).filter(|_| func.needs_frame_pointer()))
        .or(is_held(set.base_pointer, false).filter(|_| func.needs_base_pointer()));
    let Some(name) = lost.map(|reg| set.register_name(reg)) else { return Ok(()) };
    let message = format!("the `asm` cannot use `{name}`, which this function needs for its frame");
    Err(Error::at(inst.location, message))
}
