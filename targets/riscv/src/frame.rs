//! Lays out the frame, and adds the prologue and the epilogues.
//!
//! ```text
//! stack arguments
//! unnamed argument registers
//!                              <- s0, if the function needs a frame pointer
//! ra, s0, saved registers
//! locals and spills
//! outgoing arguments           <- sp
//! ```
//!
//! A frame too large for one `addi` is made in two steps, with the saved registers in the first.

use passel_riscv_opcodes::registers::{BASE, FLOATS, FP, RA, SCRATCH, SP, VECTORS};
use passel_riscv_opcodes::*;
use passel_sdk::codegen::frame::{Layout, SHRINK_WRAP, Sequence};
use passel_sdk::codegen::variadic::pushed_bytes;
use passel_sdk::ir;
use passel_sdk::mir::generic::{Reload, Spill, UnwindOp};
use passel_sdk::mir::{Address, Anchor, Bank, Effects, Inst, Reg, SlotKind, Source};
use passel_sdk::plugin::{Context, Error};

use crate::features::Machine;
use crate::vector_state;

pub fn run(cx: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let (location, machine) = (func.location, Machine::of(cx.target()));
    let pushed = i64::from(pushed_bytes(&func.signature).next_multiple_of(16));
    let func = func.machine_mut();
    vector_state::configure(func);
    let layout = Layout::new(func)?;
    let has_frame_pointer = func.needs_frame_pointer();
    // Only inline assembly writes it.
    let is_link_written = func.insts().any(|inst| func.written(inst).contains(RA));
    let record = match has_frame_pointer {
        true => &[RA, FP][..],
        false => &[RA][..usize::from(layout.has_calls || is_link_written)],
    };
    let (mut saved, mut top) = (Vec::new(), pushed);
    for reg in record.iter().copied().chain(layout.saved.iter()) {
        let width = if reg.bank() == FLOATS { machine.float_bytes.max(4) } else { machine.word };
        top = (top as u64 + u64::from(width)).next_multiple_of(width.into()) as i64;
        saved.push((reg, width, -top));
    }
    let (is_dynamic, is_realigned) = (func.frame.is_dynamic, func.needs_realignment());
    let round = |bytes: i64| (bytes as u64).next_multiple_of(16) as i64;
    let size = round(top + layout.size as i64);
    let shape = FrameShape {
        word: machine.word,
        saved,
        pushed,
        size,
        first_step: if fits_immediate(size) { size } else { round(top) },
        has_frame_pointer,
        is_dynamic,
        realignment: is_realigned.then(|| func.frame.alignment().into()),
    };
    let prologue = Sequence::of(func, location, |code| shape.prologue(code));
    let epilogue = Sequence::of(func, location, |code| shape.epilogue(code));
    let may_shrink = cx.option(SHRINK_WRAP) && !is_link_written && !prologue.is_empty();
    let region = layout.framed_region(func, may_shrink);
    layout.resolve_slots(func, |kind| shape.origin(kind));
    region.wrap(func, &prologue, &epilogue);
    Sequence::rewrite_all(func, |code, inst| shape.finish_access(code, inst));
    Ok(())
}

struct FrameShape {
    word: u8,
    /// Each register with its size, and its offset from the caller's stack pointer.
    saved: Vec<(Reg, u8, i64)>,
    /// The bytes above the frame pointer.
    pushed: i64,
    size: i64,
    first_step: i64,
    has_frame_pointer: bool,
    is_dynamic: bool,
    realignment: Option<i64>,
}

fn load_op(bank: Bank) -> LoadOp {
    [LoadOp::LoadSigned, LoadOp::LoadFloat, LoadOp::LoadWhole][bank.index()]
}

fn store_op(bank: Bank) -> StoreOp {
    [StoreOp::StoreInteger, StoreOp::StoreFloat, StoreOp::StoreWhole][bank.index()]
}

impl FrameShape {
    fn origin(&self, kind: SlotKind) -> Address {
        match kind {
            SlotKind::INCOMING if self.has_frame_pointer => Address::based(FP, self.pushed),
            SlotKind::INCOMING => Address::based(SP, self.size),
            _ if kind == SlotKind::DYNAMIC || !self.is_dynamic => Address::based(SP, 0),
            _ if self.realignment.is_some() => Address::based(BASE, 0),
            _ => Address::based(FP, self.pushed - self.size),
        }
    }

    fn add_offset(&self, code: &mut Sequence, result: Reg, base: Reg, offset: i64) {
        if (result, offset) != (base, 0) {
            let source = Address::based(base, offset).into();
            code.add(Make { op: MakeOp::AddressOf, width: self.word, result, source });
        }
    }

    fn prologue(&self, code: &mut Sequence) {
        let (first, width) = (self.first_step, self.word);
        self.add_offset(code, SP, SP, -first);
        code.unwind_if(first > 0, UnwindOp::FrameAddress, SP, first);
        for &(reg, width, offset) in &self.saved {
            let address = Address::based(SP, first + offset);
            code.add(Store { op: store_op(reg.bank()), width, address, value: reg.into() });
        }
        self.saved.iter().for_each(|&(reg, _, offset)| code.unwind(UnwindOp::Saved, reg, offset));
        if self.has_frame_pointer {
            self.add_offset(code, FP, SP, first - self.pushed);
            code.unwind(UnwindOp::FrameAddress, FP, self.pushed);
        }
        self.add_offset(code, SP, SP, first - self.size);
        code.unwind_if(
            first < self.size && !self.has_frame_pointer,
            UnwindOp::FrameAddress,
            SP,
            self.size,
        );
        if let Some(align) = self.realignment {
            code.add(Make { op: MakeOp::Number, width, result: SCRATCH, source: (-align).into() });
            code.add(Arithmetic {
                op: ArithmeticOp::And,
                width,
                result: SP,
                left: SP.into(),
                right: SCRATCH.into(),
            });
            if self.is_dynamic {
                code.copy(BASE, SP, width);
            }
        }
    }

    fn epilogue(&self, code: &mut Sequence) {
        let first = self.first_step;
        if self.is_dynamic || self.realignment.is_some() {
            self.add_offset(code, SP, FP, self.pushed - first);
        } else {
            self.add_offset(code, SP, SP, self.size - first);
        }
        code.unwind_if(
            first < self.size || self.has_frame_pointer,
            UnwindOp::FrameAddress,
            SP,
            first,
        );
        for &(result, width, offset) in &self.saved {
            let address = Address::based(SP, first + offset);
            code.add(Load { op: load_op(result.bank()), width, result, address });
        }
        self.add_offset(code, SP, SP, first);
        code.unwind_if(first > 0, UnwindOp::FrameAddress, SP, 0);
    }

    /// Turns a spill or reload into a plain access, and brings an address within its instruction's reach.
    fn finish_access(&self, code: &mut Sequence, mut inst: Inst) {
        let (func, width) = (&mut *code.func, inst.width);
        if let Some(Spill { address, source, .. }) = func.view(&inst) {
            inst = func.rebuild(
                &inst,
                Store { op: store_op(source.bank()), width, address, value: source.into() },
            );
        } else if let Some(Reload { result, address, .. }) = func.view(&inst) {
            inst = func.rebuild(&inst, Load { op: load_op(result.bank()), width, result, address });
        }
        let operands = func.operands(&inst);
        let takes_offset =
            !operands.iter().any(|operand| operand.is_reg() && operand.reg.bank() == VECTORS);
        let reached = |offset| if takes_offset { low_part(offset) } else { 0 };
        let far = operands.iter().enumerate().find_map(|(position, operand)| {
            let address = operand.address().filter(|address| address.anchor == Anchor::None)?;
            (reached(address.offset) != address.offset).then_some((position, address))
        });
        if let Some((position, far)) =
            far.filter(|_| !func.effects(&inst).has(Effects::ADDRESS_ONLY))
        {
            let near = reached(far.offset);
            func.operands_mut(&inst)[position] =
                Source::Memory(Address::based(SCRATCH, near)).into();
            self.add_offset(code, SCRATCH, far.base, far.offset - near);
        }
        code.insts.push(inst);
    }
}
