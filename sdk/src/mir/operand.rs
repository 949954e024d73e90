//! Operands: their one stored form, and the typed forms that builders and views use.

use abi_stable::StableAbi;

use super::{Reg, RegSet, Slot};
use crate::ir::Symbol;
use crate::table::Handle;

/// What an address or an immediate is relative to, if anything. It is known only after frame
/// layout or linking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Anchor {
    /// A plain number.
    #[default]
    None,
    /// The address of one of the module's symbols.
    Symbol(Symbol),
    /// A symbol outside the module, such as a runtime library function: an index into
    /// [`Function::names`](super::Function::names).
    Name(u32),
    /// The address of a piece of the frame.
    Slot(Slot),
    /// An index into [`Function::constants`](super::Function::constants).
    Constant(u32),
    /// An index into [`Function::tables`](super::Function::tables).
    Table(u32),
}

impl Anchor {
    const INDEX_BITS: u32 = 28;

    #[inline]
    fn pack(self) -> u32 {
        let (kind, index) = match self {
            Self::None => (0, 0),
            Self::Symbol(symbol) => (1, symbol.index() as u32),
            Self::Name(index) => (2, index),
            Self::Slot(slot) => (3, slot.index() as u32),
            Self::Constant(index) => (4, index),
            Self::Table(index) => (5, index),
        };
        kind << Self::INDEX_BITS | index
    }

    #[inline]
    fn unpack(packed: u32) -> Self {
        let index = packed & ((1 << Self::INDEX_BITS) - 1);
        match packed >> Self::INDEX_BITS {
            1 => Self::Symbol(Symbol::new(index as usize)),
            2 => Self::Name(index),
            3 => Self::Slot(Slot::new(index as usize)),
            4 => Self::Constant(index),
            5 => Self::Table(index),
            _ => Self::None,
        }
    }
}

/// A target's way of qualifying an address or an immediate: a relocation, a segment, an index
/// extension or a write-back. It indexes [`InstructionSet::modifiers`](super::InstructionSet).
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifier(pub u8);

impl Modifier {
    /// The plain address or number.
    pub const NONE: Self = Self(0);
}

/// The number `anchor + value`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Immediate {
    /// [`Anchor::None`] for a plain number.
    pub anchor: Anchor,
    /// The number, or an offset in bytes from the anchor.
    pub value: i64,
    /// Which relocation or part of the sum is meant.
    pub modifier: Modifier,
}

impl From<i64> for Immediate {
    fn from(value: i64) -> Self {
        Self { value, ..Self::default() }
    }
}

/// The memory at `anchor + base + index * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// [`Anchor::None`] if the registers and the offset say it all.
    pub anchor: Anchor,
    /// May be [`Reg::NONE`].
    pub base: Reg,
    /// May be [`Reg::NONE`].
    pub index: Reg,
    /// The factor itself, not its logarithm.
    pub scale: u8,
    /// In bytes.
    pub offset: i64,
    /// A relocation, segment, index extension or write-back.
    pub modifier: Modifier,
}

impl Address {
    /// No anchor, no registers and no offset, with a scale of 1: the one to build others from.
    pub const ZERO: Self = Self {
        anchor: Anchor::None,
        base: Reg::NONE,
        index: Reg::NONE,
        scale: 1,
        offset: 0,
        modifier: Modifier::NONE,
    };

    /// `base + offset`.
    pub const fn based(base: Reg, offset: i64) -> Self {
        Self { base, offset, ..Self::ZERO }
    }

    /// `base + index * scale`.
    pub const fn indexed(base: Reg, index: Reg, scale: u8) -> Self {
        Self { base, index, scale, ..Self::ZERO }
    }

    /// The anchor's own address.
    pub const fn anchored(anchor: Anchor) -> Self {
        Self { anchor, ..Self::ZERO }
    }

    /// The first byte of `slot`.
    pub const fn slot(slot: Slot) -> Self {
        Self::anchored(Anchor::Slot(slot))
    }

    /// The address this many bytes further on, which the target may be unable to encode.
    pub const fn plus(self, bytes: i64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// An operand that may take more than one form. The opcode table says which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The value in a register.
    Reg(Reg),
    /// A number, or an address taken as one.
    Immediate(Immediate),
    /// The value at an address.
    Memory(Address),
}

impl Source {
    /// `None` for any other form, even an address that has registers.
    pub fn reg(self) -> Option<Reg> {
        if let Self::Reg(reg) = self { Some(reg) } else { None }
    }

    /// `None` for any other form.
    pub fn memory(self) -> Option<Address> {
        if let Self::Memory(address) = self { Some(address) } else { None }
    }

    /// The value of an immediate that has no anchor.
    pub fn number(self) -> Option<i64> {
        if let Self::Immediate(Immediate { anchor: Anchor::None, value, .. }) = self {
            Some(value)
        } else {
            None
        }
    }
}

impl From<Reg> for Source {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl From<i64> for Source {
    fn from(value: i64) -> Self {
        Self::Immediate(value.into())
    }
}

impl From<Anchor> for Source {
    fn from(anchor: Anchor) -> Self {
        Self::Immediate(Immediate { anchor, ..0.into() })
    }
}

impl From<Address> for Source {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

/// The form of a stored operand. Each is one bit, so that a table can allow several.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandKind(pub(super) u8);

impl OperandKind {
    /// An optional operand that is left out.
    pub const ABSENT: Self = Self(1);
    /// A physical or a virtual register.
    pub const REG: Self = Self(2);
    /// An [`Immediate`].
    pub const IMMEDIATE: Self = Self(4);
    /// An [`Address`], whose registers are read.
    pub const MEMORY: Self = Self(8);
    /// Registers that the instruction overwrites with nothing useful.
    pub const CLOBBERS: Self = Self(16);
}

/// What an instruction does with a register.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Role(u8);

impl Role {
    /// Read before anything is written.
    pub const USE: Self = Self(0);
    /// Read, from the same register as the definition that [`Operand::tied_to`] names.
    pub const TIED: Self = Self(1);
    /// Written after everything is read.
    pub const DEF: Self = Self(2);
    /// Written while inputs are still needed, so it shares a register with none of them.
    pub const EARLY_DEF: Self = Self(3);

    /// True for [`Role::EARLY_DEF`] too.
    pub const fn is_def(self) -> bool {
        self.0 >= Self::DEF.0
    }
}

const NOT_FIXED: u8 = u8::MAX;

/// An operand as it is stored.
#[repr(C)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    /// Says which of the other fields mean anything.
    pub kind: OperandKind,
    /// [`Role::USE`] for all but a register.
    pub role: Role,
    /// For a register, the physical register it must be in. For memory, the scale.
    fixed_or_scale: u8,
    /// For a tied register, the position of its definition. For another register, one more than its
    /// position in a tuple, or 0. Otherwise the modifier.
    tie_or_modifier: u8,
    /// The register, or the base of an address.
    pub reg: Reg,
    /// The index of an address.
    pub index: Reg,
    anchor: u32,
    /// The immediate, or the offset of an address. For a register of inline assembly, its size.
    pub value: i64,
}

impl Operand {
    /// An optional operand that is left out.
    pub const ABSENT: Self = Self {
        kind: OperandKind::ABSENT,
        role: Role::USE,
        fixed_or_scale: NOT_FIXED,
        tie_or_modifier: 0,
        reg: Reg::NONE,
        index: Reg::NONE,
        anchor: 0,
        value: 0,
    };

    /// A register in any role. [`Reg::NONE`] gives [`Operand::ABSENT`].
    pub const fn register(reg: Reg, role: Role) -> Self {
        if reg.is_none() {
            Self::ABSENT
        } else {
            Self { kind: OperandKind::REG, role, reg, ..Self::ABSENT }
        }
    }

    /// A register that is read before anything is written.
    pub const fn input(reg: Reg) -> Self {
        Self::register(reg, Role::USE)
    }

    /// A register that is written after everything is read.
    pub const fn output(reg: Reg) -> Self {
        Self::register(reg, Role::DEF)
    }

    /// The same register operand, required to be in `physical`.
    pub const fn fixed_to(self, physical: Reg) -> Self {
        Self { fixed_or_scale: physical.physical_index() as u8, ..self }
    }

    /// The same input, required to share a register with the definition at `position`.
    pub const fn tied(self, position: usize) -> Self {
        Self { role: Role::TIED, tie_or_modifier: position as u8, ..self }
    }

    /// The same fixed operand as a member of a tuple: a run of operands that need consecutive
    /// registers. A pass may fix a whole tuple to another such run. A scalable one starts at a
    /// multiple of its length; in an access to memory it may instead be spread evenly over half the bank.
    pub const fn in_tuple(self, position: u8) -> Self {
        Self { tie_or_modifier: position + 1, ..self }
    }

    /// Its place in its tuple, from 0; `None` if it is in none.
    pub fn tuple_position(&self) -> Option<u8> {
        self.tie_or_modifier.checked_sub(1).filter(|_| self.is_reg() && self.role != Role::TIED)
    }

    /// Physical registers that the instruction leaves holding nothing useful, as a call does.
    pub fn clobbers(set: RegSet) -> Self {
        let value = (u64::from(set.0[1]) << 32 | u64::from(set.0[0])) as i64;
        Self { kind: OperandKind::CLOBBERS, value, anchor: set.0[2], ..Self::ABSENT }
    }

    /// False for an address, though that may name registers.
    pub fn is_reg(&self) -> bool {
        self.kind == OperandKind::REG
    }

    /// Whether it is an [`Address`], be it read, written or only computed.
    pub fn is_memory(&self) -> bool {
        self.kind == OperandKind::MEMORY
    }

    /// Whether it is a register that is given a value. Clobbers are not.
    pub fn is_def(&self) -> bool {
        self.role.is_def()
    }

    /// The physical register that a register operand must be in, if it has no choice.
    #[inline]
    pub fn fixed(&self) -> Option<Reg> {
        (self.is_reg() && self.fixed_or_scale != NOT_FIXED)
            .then(|| Reg::from_physical_index(self.fixed_or_scale.into()))
    }

    /// For a tied input, the position of the definition whose register it shares.
    #[inline]
    pub fn tied_to(&self) -> Option<usize> {
        (self.role == Role::TIED).then_some(self.tie_or_modifier.into())
    }

    /// Empty unless it was made by [`Operand::clobbers`].
    #[inline]
    pub fn clobbered(&self) -> RegSet {
        if self.kind != OperandKind::CLOBBERS {
            return RegSet::EMPTY;
        }
        RegSet([self.value as u32, (self.value >> 32) as u32, self.anchor])
    }

    /// [`Anchor::None`] for all but an anchored address or immediate.
    #[inline]
    pub fn anchor(&self) -> Anchor {
        if self.kind == OperandKind::CLOBBERS { Anchor::None } else { Anchor::unpack(self.anchor) }
    }

    /// The typed form, unless the operand is absent or a set of clobbers.
    #[inline]
    pub fn source(&self) -> Option<Source> {
        let modifier = Modifier(self.tie_or_modifier);
        match self.kind {
            OperandKind::REG => Some(Source::Reg(self.reg)),
            OperandKind::IMMEDIATE => Some(Source::Immediate(Immediate {
                anchor: self.anchor(),
                value: self.value,
                modifier,
            })),
            OperandKind::MEMORY => Some(Source::Memory(Address {
                anchor: self.anchor(),
                base: self.reg,
                index: self.index,
                scale: self.fixed_or_scale,
                offset: self.value,
                modifier,
            })),
            _ => None,
        }
    }

    /// `None` unless it [`is_memory`](Operand::is_memory).
    #[inline]
    pub fn address(&self) -> Option<Address> {
        self.source()?.memory()
    }

    /// The registers it names: none, itself, or the base and index of its address.
    #[inline]
    pub fn regs(&self) -> impl Iterator<Item = Reg> + use<> {
        [self.reg, self.index].into_iter().filter(|reg| reg.is_some())
    }

    /// The places of [`Operand::regs`], to rename them.
    #[inline]
    pub fn regs_mut(&mut self) -> impl Iterator<Item = &mut Reg> {
        [&mut self.reg, &mut self.index].into_iter().filter(|reg| reg.is_some())
    }
}

impl From<Source> for Operand {
    fn from(source: Source) -> Self {
        match source {
            Source::Reg(reg) => Self::input(reg),
            Source::Immediate(immediate) => Self {
                kind: OperandKind::IMMEDIATE,
                tie_or_modifier: immediate.modifier.0,
                anchor: immediate.anchor.pack(),
                value: immediate.value,
                ..Self::ABSENT
            },
            Source::Memory(address) => Self {
                kind: OperandKind::MEMORY,
                role: Role::USE,
                fixed_or_scale: address.scale,
                tie_or_modifier: address.modifier.0,
                reg: address.base,
                index: address.index,
                anchor: address.anchor.pack(),
                value: address.offset,
            },
        }
    }
}

/// A Rust type that a field of an instruction format can have.
pub trait Field: Copy {
    /// The forms that the type can stand for.
    const KINDS: OperandKind;

    /// The stored form. A register is an input until its format gives it a role.
    fn to_operand(self) -> Operand;

    /// # Panics
    /// If the operand has another form, which the verifier rules out.
    fn from_operand(operand: &Operand) -> Self;
}

impl Field for Reg {
    const KINDS: OperandKind = OperandKind::REG;

    fn to_operand(self) -> Operand {
        Operand::input(self)
    }

    fn from_operand(operand: &Operand) -> Self {
        operand.reg
    }
}

impl Field for i64 {
    const KINDS: OperandKind = OperandKind::IMMEDIATE;

    fn to_operand(self) -> Operand {
        Source::from(self).into()
    }

    fn from_operand(operand: &Operand) -> Self {
        operand.value
    }
}

impl Field for Address {
    const KINDS: OperandKind = OperandKind::MEMORY;

    fn to_operand(self) -> Operand {
        Source::Memory(self).into()
    }

    fn from_operand(operand: &Operand) -> Self {
        operand.address().expect("the operand is an address")
    }
}

/// A register, unless the field's [`OperandSpec`](super::OperandSpec) allows more.
impl Field for Source {
    const KINDS: OperandKind = OperandKind::REG;

    fn to_operand(self) -> Operand {
        self.into()
    }

    fn from_operand(operand: &Operand) -> Self {
        operand.source().expect("the operand is present")
    }
}

impl<T: Field> Field for Option<T> {
    const KINDS: OperandKind = OperandKind(T::KINDS.0 | OperandKind::ABSENT.0);

    fn to_operand(self) -> Operand {
        self.map_or(Operand::ABSENT, T::to_operand)
    }

    fn from_operand(operand: &Operand) -> Self {
        (operand.kind != OperandKind::ABSENT).then(|| T::from_operand(operand))
    }
}
