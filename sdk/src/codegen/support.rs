//! One answer to both of a target's questions: what an operation costs, and who makes its code.

use crate::ir::Opcode;
use crate::target::Cost;

/// Costs are in quarter cycles.
#[derive(Clone, Copy)]
pub enum Support {
    /// Instruction selection has code for it.
    Selected(u32),
    /// It has, but not code that an optimizer should ask for.
    Slow,
    /// Legalization turns it into a short sequence.
    Expanded(u32),
    /// Legalization needs a loop over the lanes, or a call.
    None,
}

impl Support {
    /// Selected, if it is one of the opcodes for control and the stack that every target takes.
    pub fn of_control(opcode: Opcode) -> Support {
        use Opcode as O;
        match opcode {
            O::FENCE | O::CALL | O::ASM | O::CUSTOM => Self::Selected(16),
            O::PREFETCH
            | O::ALLOCA
            | O::STACK_SAVE
            | O::STACK_RESTORE
            | O::FRAME_ADDRESS
            | O::RETURN_ADDRESS => Self::Selected(2),
            O::JUMP | O::BRANCH | O::INDIRECT_JUMP | O::RETURN | O::UNREACHABLE | O::TRAP => {
                Self::Selected(2)
            }
            _ => Self::None,
        }
    }

    /// This if `condition` holds, and otherwise [`Support::None`].
    pub fn when(self, condition: bool) -> Support {
        self.or(condition, Self::None)
    }

    /// This if `condition` holds.
    pub fn or(self, condition: bool, otherwise: Support) -> Support {
        if condition { self } else { otherwise }
    }

    /// The same operation, so many times, as part of an expansion that costs `extra` more.
    pub fn expanded(self, times: u32, extra: u32) -> Support {
        self.cost().map_or(Self::None, |cost| Self::Expanded(cost.0 * times + extra))
    }

    /// The same with its cost changed, if it has one.
    pub fn map(self, change: impl FnOnce(u32) -> u32) -> Support {
        match self {
            Self::Selected(cost) => Self::Selected(change(cost)),
            Self::Expanded(cost) => Self::Expanded(change(cost)),
            _ => self,
        }
    }

    /// The answer for [`Target::cost`](crate::target::Target::cost).
    pub fn cost(self) -> Option<Cost> {
        if let Self::Selected(cost) | Self::Expanded(cost) = self { Some(Cost(cost)) } else { None }
    }

    /// Whether legalization leaves the operation alone.
    pub fn is_selected(self) -> bool {
        matches!(self, Self::Selected(_) | Self::Slow)
    }
}
