//! Named facts about a function, by which the order of a pipeline is checked.

use std::fmt;

use abi_stable::StableAbi;
use abi_stable::std_types::RStr;

/// A fact that a pass requires, provides or breaks. A plugin may name properties of its own.
///
/// Fresh IR has [`Property::INITIAL`]. A property holds from the pass that provides it to the
/// first one that breaks it; only [`Property::LEGAL`] also lapses by itself.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StableAbi)]
pub struct Property(RStr<'static>);

impl Property {
    /// The function is in the target-independent IR. Instruction selection breaks this.
    pub const IR: Self = Self::new("ir");
    /// Each value or virtual register has one definition. Register allocation breaks this.
    pub const SSA: Self = Self::new("ssa");
    /// Signatures and calls still have their source types. ABI lowering breaks this.
    pub const PORTABLE: Self = Self::new("portable");
    /// Values leave a loop only as parameters of its exit blocks.
    pub const LCSSA: Self = Self::new("lcssa");
    /// Signatures and calls follow the target's calling convention.
    pub const ABI_LOWERED: Self = Self::new("abi-lowered");
    /// The target can select every type and operation. Any IR pass that neither provides nor
    /// requires this is taken to break it.
    pub const LEGAL: Self = Self::new("legal");
    /// The function is in machine IR.
    pub const MACHINE: Self = Self::new("machine");
    /// Every register is a physical one.
    pub const ALLOCATED: Self = Self::new("allocated");
    /// There is no prologue yet, and stack slots have no offsets. Laying out the frame breaks this.
    pub const UNFRAMED: Self = Self::new("unframed");
    /// The frame is laid out, and the prologue and epilogues are in place.
    pub const FRAMED: Self = Self::new("framed");

    /// What holds for the output of a front end.
    pub const INITIAL: [Self; 4] = [Self::IR, Self::SSA, Self::PORTABLE, Self::UNFRAMED];

    /// The property called `name`.
    pub const fn new(name: &'static str) -> Self {
        Self(RStr::from_str(name))
    }

    /// The name that messages and `passel passes` show.
    pub fn name(self) -> &'static str {
        self.0.as_str()
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
