//! The parts of the stack that move at run time, and the chain of frames.

use passel_aarch64_opcodes::registers::{FP, SP};
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Inst, Type, View};
use passel_sdk::mir::{Address, Reg, SlotKind};

use super::Arm;

impl Arm<'_> {
    pub(super) fn move_stack_pointer(&mut self, source: Reg) {
        self.out.frame.is_dynamic = true;
        self.emit(Compute { op: ComputeOp::Mov, width: 8, result: SP, source });
    }

    /// Selects the operations whose result is an address in or near the frame.
    pub(super) fn select_stack_value(&mut self, inst: Inst) -> Option<Reg> {
        Some(match self.ir.view(inst) {
            View::Alloca(alloca) => {
                let (align, size, old) = (
                    i64::from(alloca.number.max(16)),
                    self.reg(alloca.operand),
                    self.compute(ComputeOp::Mov, Type::I64, SP),
                );
                let below = self.arithmetic(ArithmeticOp::Sub, 8, old, size);
                let padded = if align > 16 {
                    self.make(MakeOp::AddressOf, Address::based(below, 16 - align))
                } else {
                    below
                };
                let new = self.arithmetic(ArithmeticOp::And, 8, padded, -16);
                self.move_stack_pointer(new);
                // Naming the stack pointer keeps other passes from taking this address for a constant.
                let start = Address {
                    base: SP,
                    ..Address::slot(self.out.frame.landmark(SlotKind::DYNAMIC))
                };
                let past = self.make(MakeOp::AddressOf, start.plus(align - 16));
                if align > 16 { self.arithmetic(ArithmeticOp::And, 8, past, -align) } else { past }
            }
            View::StackSave(_) => self.compute(ComputeOp::Mov, Type::I64, SP),
            View::FrameAddress(frame) => self.frame_address(frame.number),
            View::ReturnAddress(frame) => {
                let record = self.frame_address(frame.number);
                self.load(Type::I64, Address::based(record, 8))
            }
            _ => return None,
        })
    }

    fn frame_address(&mut self, depth: u32) -> Reg {
        self.out.frame.wants_frame_pointer = true;
        let own = self.compute(ComputeOp::Mov, Type::I64, FP);
        (0..depth).fold(own, |frame, _| self.load(Type::I64, Address::based(frame, 0)))
    }
}
