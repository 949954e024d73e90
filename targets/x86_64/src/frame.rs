//! Lays out the frame, and adds the prologue and the epilogues.
//!
//! ```text
//! stack arguments
//! return address
//! rbp                 <- rbp, if the function needs a frame pointer
//! saved registers
//! padding
//! locals and spills
//! outgoing arguments  <- rsp
//! ```
//!
//! A function that makes no calls keeps up to 128 bytes of locals below `rsp`, in the red zone.

use passel_sdk::codegen::frame::{Layout, SHRINK_WRAP, Sequence};
use passel_sdk::ir;
use passel_sdk::mir::generic::UnwindOp;
use passel_sdk::mir::{Address, Function, Reg, SlotKind};
use passel_sdk::plugin::{Context, Error};
use passel_x86_64_opcodes::registers::{RBP, RBX, RSP};
use passel_x86_64_opcodes::{Alu, AluOp, Compute, ComputeOp, Pop, PopOp, Push, PushOp};

use crate::features::Machine;

const RED_ZONE: i64 = 128;

pub fn run(cx: &mut Context, func: &mut ir::Function) -> Result<(), Error> {
    let location = func.location;
    let func = func.machine_mut();
    crate::upper_halves::clear(func);
    let layout = Layout::new(func)?;
    let shape = Shape::new(func, &layout, Machine::of(cx.target()));
    let prologue = Sequence::of(func, location, |code| shape.prologue(code));
    let epilogue = Sequence::of(func, location, |code| shape.epilogue(code));
    let region = layout.framed_region(func, cx.option(SHRINK_WRAP) && !prologue.is_empty());
    layout.resolve_slots(func, |kind| shape.origin(kind));
    region.wrap(func, &prologue, &epilogue);
    Ok(())
}

struct Shape {
    saved: Vec<Reg>,
    has_frame_pointer: bool,
    is_dynamic: bool,
    /// The alignment to force on the stack pointer, if the usual one is too small.
    realignment: Option<i64>,
    /// How far the stack pointer moves after the pushes.
    adjustment: i64,
    /// How much of the area lies below the stack pointer.
    below: i64,
}

fn adjust(code: &mut Sequence, op: AluOp, amount: i64) {
    code.add(Alu { op, width: 8, result: RSP, left: RSP, right: amount.into() });
}

impl Shape {
    fn new(func: &Function, layout: &Layout, machine: Machine) -> Self {
        let mut shape = Self {
            saved: layout.saved.iter().collect(),
            has_frame_pointer: func.needs_frame_pointer(),
            is_dynamic: func.frame.is_dynamic,
            realignment: func.needs_realignment().then(|| func.frame.alignment().into()),
            adjustment: 0,
            below: 0,
        };
        let pushed = shape.pushed_bytes();
        let size = (pushed as u64 + layout.size).next_multiple_of(16) as i64 - pushed;
        let is_leaf = !layout.has_calls && !shape.is_dynamic && shape.realignment.is_none();
        if is_leaf && (layout.size == 0 || machine.has_red_zone && size <= RED_ZONE) {
            shape.below = size;
        } else {
            shape.adjustment = size;
        }
        shape
    }

    /// The return address included.
    fn pushed_bytes(&self) -> i64 {
        8 * (1 + self.saved.len() as i64 + i64::from(self.has_frame_pointer))
    }

    fn origin(&self, kind: SlotKind) -> Address {
        match kind {
            SlotKind::INCOMING if self.has_frame_pointer => Address::based(RBP, 16),
            SlotKind::INCOMING => Address::based(RSP, self.adjustment + self.pushed_bytes()),
            SlotKind::DYNAMIC => Address::based(RSP, 0),
            _ if !self.is_dynamic => Address::based(RSP, -self.below),
            _ if self.realignment.is_some() => Address::based(RBX, 0),
            _ => Address::based(RBP, 16 - self.pushed_bytes() - self.adjustment),
        }
    }

    fn prologue(&self, code: &mut Sequence) {
        let mut depth = 8;
        for (position, &value) in
            self.has_frame_pointer.then_some(&RBP).into_iter().chain(&self.saved).enumerate()
        {
            code.add(Push { op: PushOp::Pushq, width: 8, value });
            depth += 8;
            if !self.has_frame_pointer || position == 0 {
                code.unwind(UnwindOp::FrameAddress, RSP, depth);
            }
            code.unwind(UnwindOp::Saved, value, -depth);
            if self.has_frame_pointer && position == 0 {
                code.copy(RBP, RSP, 8);
                code.unwind(UnwindOp::FrameAddress, RBP, depth);
            }
        }
        if self.adjustment != 0 {
            adjust(code, AluOp::Sub, self.adjustment);
            if !self.has_frame_pointer {
                code.unwind(UnwindOp::FrameAddress, RSP, depth + self.adjustment);
            }
        }
        if let Some(align) = self.realignment {
            adjust(code, AluOp::And, -align);
            if self.is_dynamic {
                code.copy(RBX, RSP, 8);
            }
        }
    }

    fn epilogue(&self, code: &mut Sequence) {
        let mut depth = self.pushed_bytes();
        if self.is_dynamic || self.realignment.is_some() {
            code.add(Compute {
                op: ComputeOp::Lea,
                width: 8,
                result: RSP,
                source: Address::based(RBP, 16 - depth).into(),
            });
        } else if self.adjustment != 0 {
            adjust(code, AluOp::Add, self.adjustment);
            if !self.has_frame_pointer {
                code.unwind(UnwindOp::FrameAddress, RSP, depth);
            }
        }
        for &result in self.saved.iter().rev().chain(self.has_frame_pointer.then_some(&RBP)) {
            code.add(Pop { op: PopOp::Popq, width: 8, result });
            depth -= 8;
            if !self.has_frame_pointer || result == RBP {
                code.unwind(UnwindOp::FrameAddress, RSP, depth);
            }
        }
    }
}
