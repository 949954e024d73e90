//! Builds machine instructions after register allocation.

use crate::ir::Location;
use crate::mir::generic::{Move, MoveOp, Unwind, UnwindOp};
use crate::mir::{Format, Function, Inst, Reg};

/// Instructions that are being made outside any block, such as a prologue.
pub struct Sequence<'a> {
    /// The function that holds their operands.
    pub func: &'a mut Function,
    /// Those made so far, in order.
    pub insts: Vec<Inst>,
    /// The source position that new ones get.
    pub location: Location,
}

impl Sequence<'_> {
    /// The instructions that `build` adds.
    pub fn of(
        func: &mut Function,
        location: Location,
        build: impl FnOnce(&mut Sequence),
    ) -> Vec<Inst> {
        let mut code = Sequence { func, insts: Vec::new(), location };
        build(&mut code);
        code.insts
    }

    /// Replaces each instruction of the function by those that `expand` adds for it.
    pub fn rewrite_all(func: &mut Function, mut expand: impl FnMut(&mut Sequence, Inst)) {
        for block in func.order.clone() {
            let old = std::mem::take(&mut func[block].insts);
            let new = Sequence::of(func, Location::UNKNOWN, |code| {
                for inst in old {
                    code.location = inst.location;
                    expand(code, inst);
                }
            });
            func[block].insts = new.into();
        }
    }

    /// Appends an instruction.
    pub fn add(&mut self, format: impl Format) {
        self.insts.push(self.func.build(format, self.location));
    }

    /// Appends a move of `width` bytes between registers.
    pub fn copy(&mut self, result: Reg, source: Reg, width: u8) {
        self.add(Move { op: MoveOp::Copy, width, result, source });
    }

    /// Appends what an unwinder must know from here on.
    pub fn unwind(&mut self, op: UnwindOp, reg: Reg, offset: i64) {
        self.add(Unwind { op, width: 0, reg, offset });
    }

    /// The same, only if `is_needed`.
    pub fn unwind_if(&mut self, is_needed: bool, op: UnwindOp, reg: Reg, offset: i64) {
        if is_needed {
            self.unwind(op, reg, offset);
        }
    }
}
