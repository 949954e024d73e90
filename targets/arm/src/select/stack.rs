//! The parts of the stack that move at run time, and the chain of frames.

use passel_arm_opcodes::immediates::chunks;
use passel_arm_opcodes::registers::{FP, SP};
use passel_arm_opcodes::*;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Inst, Type, View};
use passel_sdk::mir::{Address, Reg, SlotKind};

use super::Arm;

impl Arm<'_> {
    pub(super) fn move_stack_pointer(&mut self, source: Reg) {
        self.out.frame.is_dynamic = true;
        self.emit(Compute { op: ComputeOp::Mov, width: 4, result: SP, source, shift: None });
    }

    fn round_down(&mut self, address: Reg, align: u32) -> Reg {
        chunks(align - 1).fold(address, |address, bits| {
            self.arithmetic(ArithmeticOp::Bic, address, i64::from(bits))
        })
    }

    /// Selects the operations whose result is an address in or near the frame.
    pub(super) fn select_stack_value(&mut self, inst: Inst) -> Option<Reg> {
        Some(match self.ir.view(inst) {
            View::Alloca(alloca) => {
                let (align, size) = (alloca.number.max(8), self.reg(alloca.operand));
                let slack = i64::from(align - 8);
                let top = self.make(MakeOp::AddressOf, Address::based(SP, -slack));
                let below = self.arithmetic(ArithmeticOp::Sub, top, size);
                let new = self.round_down(below, 8);
                self.move_stack_pointer(new);
                // Naming the stack pointer keeps other passes from taking this address for a constant.
                let start = Address {
                    base: SP,
                    ..Address::slot(self.out.frame.landmark(SlotKind::DYNAMIC))
                };
                let past = self.make(MakeOp::AddressOf, start.plus(slack));
                if slack > 0 { self.round_down(past, align) } else { past }
            }
            View::StackSave(_) => self.compute(ComputeOp::Mov, SP),
            View::FrameAddress(frame) => self.frame_address(frame.number),
            View::ReturnAddress(frame) => {
                let record = self.frame_address(frame.number);
                self.load(Type::I32, Address::based(record, 4))
            }
            _ => return None,
        })
    }

    fn frame_address(&mut self, depth: u32) -> Reg {
        self.out.frame.wants_frame_pointer = true;
        let own = self.compute(ComputeOp::Mov, FP);
        (0..depth).fold(own, |frame, _| self.load(Type::I32, Address::based(frame, 0)))
    }
}
