//! Where the lowered arguments of a call go.

use super::extent;
use crate::ir::Param;
use crate::mir::Reg;

/// Where a lowered argument or result is at a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In this physical register.
    Reg(Reg),
    /// This many bytes above the stack pointer at the call.
    Stack(u32),
}

/// Hands out argument registers in order, and then the stack.
#[derive(Clone, Debug)]
pub struct Assigner {
    /// The integer registers that are left.
    pub integer: &'static [Reg],
    /// The floating-point or vector registers that are left.
    pub vector: &'static [Reg],
    /// Every stack argument takes a multiple of this many bytes.
    pub word: u32,
    /// How much stack the arguments so far take.
    pub stack_bytes: u32,
    /// The greatest alignment among those.
    pub stack_align: u32,
}

impl Assigner {
    /// One that has placed nothing yet.
    pub const fn new(integer: &'static [Reg], vector: &'static [Reg], word: u32) -> Self {
        Self { integer, vector, word, stack_bytes: 0, stack_align: word }
    }

    /// The next integer register, or else the stack.
    pub fn integer(&mut self, param: &Param) -> Place {
        self.integer.split_off_first().copied().map_or_else(|| self.stack(param), Place::Reg)
    }

    /// The next vector register, or else the stack.
    pub fn vector(&mut self, param: &Param) -> Place {
        self.vector.split_off_first().copied().map_or_else(|| self.stack(param), Place::Reg)
    }

    /// The next suitably aligned place on the stack, even if registers are left.
    pub fn stack(&mut self, param: &Param) -> Place {
        let (size, align) = extent(param);
        let offset = self.stack_bytes.next_multiple_of(align.max(self.word));
        self.stack_bytes = offset + (size as u32).next_multiple_of(self.word);
        self.stack_align = self.stack_align.max(align);
        Place::Stack(offset)
    }
}
