//! A function's machine IR, which takes the place of its body at instruction selection.

use super::Function;
use crate::mir;
use abi_stable::std_types::{RBox, RSome};

impl Function {
    /// The machine IR; `None` before instruction selection.
    pub fn machine(&self) -> Option<&mir::Function> {
        self.machine.as_deref().into_option()
    }

    /// # Panics
    /// Before instruction selection.
    #[track_caller]
    pub fn expect_machine(&self) -> &mir::Function {
        self.machine().expect("the function is in machine IR")
    }

    /// The machine IR, to change it. This counts as an edit.
    ///
    /// # Panics
    /// Before instruction selection.
    #[track_caller]
    pub fn machine_mut(&mut self) -> &mut mir::Function {
        self.touch();
        self.machine.as_mut().expect("the function is in machine IR")
    }

    /// Replaces the body by `machine`.
    pub fn set_machine(&mut self, machine: mir::Function) {
        *self = Function {
            symbol: self.symbol,
            signature: std::mem::take(&mut self.signature),
            location: self.location,
            pointer: self.pointer,
            version: self.version + 1,
            cfg_version: self.cfg_version + 1,
            machine: RSome(RBox::new(machine)),
            ..Function::default()
        };
    }
}
