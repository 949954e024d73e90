//! Lays out the frame, and adds the prologue and the epilogues.
//!
//! ```text
//! stack arguments
//! saved registers
//! x29 and x30         <- x29, if the function needs a frame pointer
//! locals and spills
//! outgoing arguments  <- sp
//! ```
//!
//! Registers are saved one by one, and `ldp-stp` pairs them. An offset too large for its instruction
//! is first added to the scratch register.

use passel_aarch64_opcodes::registers::{BASE, FP, LR, SCRATCH, SP};
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::frame::{Layout, SHRINK_WRAP, Sequence};
use passel_sdk::ir;
use passel_sdk::mir::generic::{Reload, Spill, UnwindOp};
use passel_sdk::mir::{Address, Anchor, Effects, Inst, Modifier, Reg, RegSet, SlotKind, Source};
use passel_sdk::plugin::{Context, Error};

use crate::select::is_offset;

pub fn run(cx: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let (location, signature) = (func.location, func.signature.clone());
    let func = func.machine_mut();
    let saves = crate::modes::expand(func, &signature)?;
    let mut layout = Layout::new(func)?;
    layout.saved = (layout.saved | saves.added) - saves.removed;
    let has_frame_pointer = func.needs_frame_pointer();
    // Only inline assembly writes either of these.
    let written = func.insts().fold(RegSet::EMPTY, |all, inst| all | func.written(inst));
    let record = match has_frame_pointer || written.contains(FP) {
        true => &[FP, LR][..],
        false => &[LR][..usize::from(layout.has_calls || written.contains(LR))],
    };
    let may_shrink = cx.option(SHRINK_WRAP)
        && signature.interface == ir::Interface::NONE
        && !written.contains(FP)
        && !written.contains(LR);
    let shape = Shape {
        saved: record.iter().copied().chain(layout.saved.iter()).collect(),
        has_frame_pointer,
        is_dynamic: func.frame.is_dynamic,
        realignment: func.needs_realignment().then(|| func.frame.alignment().into()),
        locals: layout.size.next_multiple_of(16) as i64,
    };
    let prologue = Sequence::of(func, location, |code| shape.prologue(code));
    let epilogue = Sequence::of(func, location, |code| shape.epilogue(code));
    let region = layout.framed_region(func, may_shrink && !prologue.is_empty());
    layout.resolve_slots(func, |kind| shape.origin(kind));
    region.wrap(func, &prologue, &epilogue);
    Sequence::rewrite_all(func, finish_access);
    Ok(())
}

struct Shape {
    saved: Vec<Reg>,
    has_frame_pointer: bool,
    is_dynamic: bool,
    realignment: Option<i64>,
    locals: i64,
}

fn address_of(code: &mut Sequence, result: Reg, address: Address) {
    code.add(Make { op: MakeOp::AddressOf, width: 8, result, source: address.into() });
}

impl Shape {
    fn saved_bytes(&self) -> i64 {
        (8 * self.saved.len()).next_multiple_of(16) as i64
    }

    fn origin(&self, kind: SlotKind) -> Address {
        match kind {
            SlotKind::INCOMING if self.has_frame_pointer => Address::based(FP, self.saved_bytes()),
            SlotKind::INCOMING => Address::based(SP, self.locals + self.saved_bytes()),
            _ if kind == SlotKind::DYNAMIC || !self.is_dynamic => Address::based(SP, 0),
            _ if self.realignment.is_some() => Address::based(BASE, 0),
            _ => Address::based(FP, -self.locals),
        }
    }

    /// The first one or two saved registers, whose access also moves the stack pointer.
    fn first_saved(&self) -> &[Reg] {
        let is_pair = self.saved.get(1).is_some_and(|second| second.bank() == self.saved[0].bank());
        &self.saved[..self.saved.len().min(1 + usize::from(is_pair))]
    }

    fn prologue(&self, code: &mut Sequence) {
        let (size, width) = (self.saved_bytes(), 8);
        let address = Address { modifier: PRE_INDEX, ..Address::based(SP, -size) };
        match *self.first_saved() {
            [first, second] => code.add(StorePair {
                op: StorePairOp::Stp,
                width,
                address,
                first: first.into(),
                second: second.into(),
            }),
            [only] => code.add(Store { op: StoreOp::Str, width, address, value: only.into() }),
            _ => {}
        }
        code.unwind_if(size > 0, UnwindOp::FrameAddress, SP, size);
        for (offset, &reg) in (0..).step_by(8).zip(&self.saved).skip(self.first_saved().len()) {
            code.add(Store {
                op: StoreOp::Str,
                width,
                address: Address::based(SP, offset),
                value: reg.into(),
            });
        }
        (0..)
            .step_by(8)
            .zip(&self.saved)
            .for_each(|(offset, &reg)| code.unwind(UnwindOp::Saved, reg, offset - size));
        if self.has_frame_pointer {
            code.copy(FP, SP, width);
            code.unwind(UnwindOp::FrameAddress, FP, size);
        }
        if let Some(align) = self.realignment {
            address_of(code, SCRATCH, Address::based(SP, -self.locals));
            code.add(Arithmetic {
                op: ArithmeticOp::And,
                width,
                result: SP,
                left: SCRATCH.into(),
                right: (-align).into(),
                adjustment: None,
            });
            if self.is_dynamic {
                code.copy(BASE, SP, width);
            }
        } else if self.locals > 0 {
            address_of(code, SP, Address::based(SP, -self.locals));
            code.unwind_if(!self.has_frame_pointer, UnwindOp::FrameAddress, SP, size + self.locals);
        }
    }

    fn epilogue(&self, code: &mut Sequence) {
        let (size, width) = (self.saved_bytes(), 8);
        if self.is_dynamic || self.realignment.is_some() {
            code.copy(SP, FP, width);
        } else if self.locals > 0 {
            address_of(code, SP, Address::based(SP, self.locals));
            code.unwind_if(!self.has_frame_pointer, UnwindOp::FrameAddress, SP, size);
        }
        for (offset, &result) in (0..).step_by(8).zip(&self.saved).skip(self.first_saved().len()) {
            code.add(Load { op: LoadOp::Ldr, width, result, address: Address::based(SP, offset) });
        }
        let address = Address { modifier: POST_INDEX, ..Address::based(SP, size) };
        match *self.first_saved() {
            [first, second] => {
                code.add(LoadPair { op: LoadPairOp::Ldp, width, first, second, address })
            }
            [result] => code.add(Load { op: LoadOp::Ldr, width, result, address }),
            _ => {}
        }
        code.unwind_if(size > 0, UnwindOp::FrameAddress, SP, 0);
    }
}

/// Turns a spill or reload into a plain access, and brings an address within its instruction's reach.
fn finish_access(code: &mut Sequence, mut inst: Inst) {
    let (func, width) = (&mut *code.func, inst.width);
    if let Some(Spill { address, source, .. }) = func.view(&inst) {
        inst =
            func.rebuild(&inst, Store { op: StoreOp::Str, width, address, value: source.into() });
    } else if let Some(Reload { result, address, .. }) = func.view(&inst) {
        inst = func.rebuild(&inst, Load { op: LoadOp::Ldr, width, result, address });
    }
    let is_pair =
        inst.opcode == LoadPairOp::Ldp.opcode() || inst.opcode == StorePairOp::Stp.opcode();
    let size = i64::from(width.max(1));
    let is_out_of_reach = |address: Address| {
        let is_in_reach = match width {
            _ if is_pair => {
                address.offset % size == 0 && (-64..64).contains(&(address.offset / size))
            }
            // These are SVE registers, whose offsets count in vectors.
            32.. => address.offset == 0,
            _ => is_offset(address.offset, size as u32),
        };
        !is_in_reach && address.anchor == Anchor::None && address.modifier == Modifier::NONE
    };
    let position = func
        .operands(&inst)
        .iter()
        .position(|operand| operand.address().is_some_and(is_out_of_reach));
    if let Some(position) = position.filter(|_| !func.effects(&inst).has(Effects::ADDRESS_ONLY)) {
        let near = Source::Memory(Address::based(SCRATCH, 0)).into();
        let far = std::mem::replace(&mut func.operands_mut(&inst)[position], near)
            .address()
            .expect("it is an address");
        address_of(code, SCRATCH, far);
    }
    code.insts.push(inst);
}
