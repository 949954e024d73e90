//! Registers: banks, physical and virtual registers, and sets of them.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use abi_stable::StableAbi;

/// A register file. Values move between banks only by the target's own instructions.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bank(u8);

impl Bank {
    /// General registers, which also hold addresses.
    pub const INTEGER: Self = Self(0);
    /// Floating-point and vector registers.
    pub const VECTOR: Self = Self(1);
    /// Masks and predicates.
    pub const PREDICATE: Self = Self(2);
    /// In order of [`Bank::index`].
    pub const ALL: [Self; 3] = [Self::INTEGER, Self::VECTOR, Self::PREDICATE];
    /// The most registers that a bank can have.
    pub const SIZE: usize = 32;

    /// From 0 to 2, for tables with an entry for each bank.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The word for it in text.
    pub const fn name(self) -> &'static str {
        ["integer", "vector", "predicate"][self.index()]
    }
}

/// What a virtual register holds: enough to allocate, copy and spill it.
#[repr(C)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass {
    /// The register file that it is allocated in.
    pub bank: Bank,
    /// The size of the value, or [`RegClass::SCALABLE`].
    pub bytes: u8,
}

impl RegClass {
    /// A whole register whose length is known only at run time, and is at most 256 bytes.
    pub const SCALABLE: u8 = u8::MAX;

    /// `bytes` is the size of the value, which may be less than that of the register.
    pub const fn new(bank: Bank, bytes: u8) -> Self {
        Self { bank, bytes }
    }
}

/// A physical or a virtual register, or [`Reg::NONE`] where one is optional.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);

impl Reg {
    /// Neither physical nor virtual.
    pub const NONE: Self = Self(u32::MAX);
    /// The number of physical registers in all banks together.
    pub const PHYSICAL_COUNT: usize = Bank::ALL.len() * Bank::SIZE;

    /// The register with this [`Reg::number`].
    ///
    /// # Panics
    /// If `number` is not below [`Bank::SIZE`].
    pub const fn physical(bank: Bank, number: usize) -> Self {
        assert!(number < Bank::SIZE);
        Self((bank.index() * Bank::SIZE + number) as u32)
    }

    /// The inverse of [`Reg::physical_index`].
    ///
    /// # Panics
    /// If `index` is not below [`Reg::PHYSICAL_COUNT`].
    pub const fn from_physical_index(index: usize) -> Self {
        assert!(index < Self::PHYSICAL_COUNT);
        Self(index as u32)
    }

    /// The inverse of [`Reg::virtual_index`]. [`Function::new_reg`](super::Function::new_reg) makes
    /// a new one.
    pub const fn from_virtual_index(index: usize) -> Self {
        Self((index + Self::PHYSICAL_COUNT) as u32)
    }

    /// Whether it is anything but [`Reg::NONE`].
    pub const fn is_some(self) -> bool {
        self.0 != u32::MAX
    }

    /// Whether it is [`Reg::NONE`].
    pub const fn is_none(self) -> bool {
        !self.is_some()
    }

    /// Whether it is one of the machine's own. False for [`Reg::NONE`].
    pub const fn is_physical(self) -> bool {
        (self.0 as usize) < Self::PHYSICAL_COUNT
    }

    /// Whether it has yet to be allocated. False for [`Reg::NONE`].
    pub const fn is_virtual(self) -> bool {
        self.is_some() && !self.is_physical()
    }

    /// The index of a virtual register in side tables.
    #[track_caller]
    pub const fn virtual_index(self) -> usize {
        debug_assert!(self.is_virtual());
        self.0 as usize - Self::PHYSICAL_COUNT
    }

    /// The index of a physical register among those of all banks.
    #[track_caller]
    pub const fn physical_index(self) -> usize {
        debug_assert!(self.is_physical());
        self.0 as usize
    }

    /// The bank of a physical register.
    #[track_caller]
    pub const fn bank(self) -> Bank {
        Bank((self.physical_index() / Bank::SIZE) as u8)
    }

    /// The number of a physical register within its bank.
    #[track_caller]
    pub const fn number(self) -> usize {
        self.physical_index() % Bank::SIZE
    }
}

/// A set of physical registers.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub(super) [u32; 3]);

impl RegSet {
    /// No register of any bank.
    pub const EMPTY: Self = Self([0; 3]);

    /// The set of these registers, which are all physical.
    pub const fn of(registers: &[Reg]) -> Self {
        let mut set = Self::EMPTY;
        let mut index = 0;
        while index < registers.len() {
            set.insert(registers[index]);
            index += 1;
        }
        set
    }

    /// The registers of `bank` whose numbers are the set bits of `mask`.
    pub const fn from_mask(bank: Bank, mask: u32) -> Self {
        let mut set = Self::EMPTY;
        set.0[bank.index()] = mask;
        set
    }

    /// The numbers of the members in `bank`, as bits.
    pub const fn mask(self, bank: Bank) -> u32 {
        self.0[bank.index()]
    }

    /// `self | other`, for use in constants.
    pub const fn union(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1], self.0[2] | other.0[2]])
    }

    /// `reg` must be physical.
    pub const fn insert(&mut self, reg: Reg) {
        self.0[reg.bank().index()] |= 1 << reg.number();
    }

    /// `reg` must be physical, but need not be a member.
    pub const fn remove(&mut self, reg: Reg) {
        self.0[reg.bank().index()] &= !(1 << reg.number());
    }

    /// False for a virtual register, and for [`Reg::NONE`].
    pub const fn contains(self, reg: Reg) -> bool {
        reg.is_physical() && self.0[reg.bank().index()] >> reg.number() & 1 != 0
    }

    /// Whether no bank has a member.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// Bank by bank, in order of number.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        let mut rest =
            self.0.iter().rev().fold(0u128, |bits, &bank| bits << Bank::SIZE | u128::from(bank));
        std::iter::from_fn(move || {
            let index = (rest != 0).then(|| rest.trailing_zeros())?;
            rest &= rest - 1;
            Some(Reg(index))
        })
    }
}

impl BitOr for RegSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = self.union(other);
    }
}

impl BitAnd for RegSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|bank| self.0[bank] & other.0[bank]))
    }
}

impl Sub for RegSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|bank| self.0[bank] & !other.0[bank]))
    }
}
