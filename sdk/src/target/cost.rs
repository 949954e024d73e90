//! What optimization passes need to know about a target.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};

use abi_stable::StableAbi;

use crate::ir::Type;

/// Time in quarter cycles: an operation that runs four times a cycle costs 1.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cost(pub u32);

impl Cost {
    /// The cost of what needs no instruction.
    pub const FREE: Self = Self(0);

    /// A whole number of cycles.
    pub const fn cycles(cycles: u32) -> Self {
        Self(cycles * 4)
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<u32> for Cost {
    type Output = Self;

    fn mul(self, times: u32) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::FREE, Add::add)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} cycles", f64::from(self.0) / 4.0)
    }
}

/// The scalar side of the machine.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct ScalarFacts {
    /// The width of an integer register. Legalization splits anything wider.
    pub register_bits: u32,
    /// How many integer registers are free for values.
    pub register_count: u32,
    /// What a wrongly predicted branch wastes, to weigh against computing both ways.
    pub branch_mispredict: Cost,
    /// Whether loads and stores may be misaligned at little cost.
    pub fast_unaligned_access: bool,
    /// The widest single access, in bytes, with which to copy or fill memory.
    pub widest_copy_bytes: u32,
    /// How many such accesses may replace a call to `memcpy`, `memmove` or `memset`.
    pub max_inline_copies: u32,
    /// Whether an argument that takes two registers starts at an even one.
    pub aligns_register_pairs: bool,
}

/// The vector side of the machine.
#[repr(C)]
#[derive(StableAbi, Clone, Debug)]
pub struct VectorFacts {
    /// The narrowest vector register, or 0 without vectors. A narrower vector uses its low part.
    pub min_bits: u32,
    /// The widest vector register; every power of two from `min_bits` up exists. If `scalable`,
    /// the width that is guaranteed.
    pub max_bits: u32,
    /// The widest vectors that a vectorizer should choose by itself.
    pub preferred_bits: u32,
    /// Whether the length of a register is known only at run time.
    pub scalable: bool,
    /// How many vector registers are free for values.
    pub register_count: u32,
    /// How many predicate registers there are. With none, masks live in vector registers.
    pub predicate_register_count: u32,
    /// Whether a fixed vector can be extended as it is loaded.
    pub has_extending_loads: bool,
    /// Memory is readable in aligned blocks of at least this many bytes.
    pub page_size: u32,
    /// The letters of the vector function ABI for 128, 256 and 512 bits; 0 where there is none. If
    /// `scalable`, the last is that of scalable vectors instead.
    pub function_letters: [u8; 3],
}

impl VectorFacts {
    /// The name of the form of `name` whose result and `arity` arguments all have the type `ty`. The
    /// form for a scalable type also takes a mask, after those.
    pub fn vector_function(&self, name: &str, ty: Type, arity: usize) -> Option<String> {
        let (position, lanes) = match (ty.is_scalable(), ty.bits()) {
            (true, 128) if self.scalable => (2, "Mx".to_owned()),
            (false, bits @ (128 | 256 | 512)) if bits <= self.max_bits => {
                (bits as usize / 256, format!("N{}", ty.lanes()))
            }
            _ => return None,
        };
        let letter = Some(self.function_letters[position]).filter(|&letter| letter != 0)?;
        Some(format!("_ZGV{}{lanes}{}_{name}", char::from(letter), "v".repeat(arity)))
    }

    /// Whether the masks of fixed vectors are in predicate registers. Those of scalable ones always are.
    pub fn has_predicates(&self) -> bool {
        self.predicate_register_count > 0 && !self.scalable
    }
}

/// The address `symbol + base + index * scale + offset`.
#[repr(C)]
#[derive(StableAbi, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AddressMode {
    /// Whether it starts from the address of a global.
    pub has_symbol: bool,
    /// Whether it adds a register that is not scaled.
    pub has_base: bool,
    /// 0 if there is no index.
    pub scale: i64,
    /// A constant, in bytes.
    pub offset: i64,
}
