//! Typed handles, and the tables that they index.

use abi_stable::{StableAbi, std_types::RVec};
use fixedbitset::FixedBitSet;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A small integer that names one kind of thing.
pub trait Handle: Copy + Eq {
    /// The handle of the entry at `index`, which is not checked.
    fn new(index: usize) -> Self;
    /// Its place in a table. Handles are dense, and count from 0.
    fn index(self) -> usize;
}

/// Declares a handle type. Its `NONE` ends the linked lists inside ABI structs.
#[macro_export]
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[derive($crate::abi_stable::StableAbi)]
        pub struct $name(u32);

        impl $name {
            /// Names nothing, and is the default. Indexing a table with it panics.
            pub const NONE: Self = Self(u32::MAX);

            /// `None` for [`Self::NONE`].
            #[inline]
            pub fn get(self) -> Option<Self> {
                (self != Self::NONE).then_some(self)
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::NONE
            }
        }

        impl $crate::table::Handle for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

/// Declares an ABI-stable set of flags, each with the word that spells it in text.
#[macro_export]
macro_rules! flag_set {
    ($(#[$doc:meta])* $name:ident: $repr:ty { $($(#[$flag_doc:meta])* $flag:ident = $bit:literal, $word:literal;)* }) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, $crate::abi_stable::StableAbi)]
        pub struct $name($repr);

        impl $name {
            /// No flag; the default.
            pub const NONE: Self = Self(0);
            $($(#[$flag_doc])* pub const $flag: Self = Self(1 << $bit);)*

            /// Whether it has all of `other`.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
            /// Whether it has any of `other`.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
            /// `self | other`, for use in constants.
            #[inline]
            pub const fn with(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
            /// The flags that are not in `other`.
            #[inline]
            pub const fn without(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }
            /// These flags if `condition` holds, otherwise none.
            #[inline]
            pub const fn when(self, condition: bool) -> Self {
                if condition { self } else { Self::NONE }
            }
            /// The one flag that this word spells.
            pub fn from_word(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$flag),)*
                    _ => None,
                }
            }
        }

        /// Each flag's word, after a space.
        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                $(if self.contains(Self::$flag) { write!(f, " {}", $word)?; })*
                Ok(())
            }
        }

        impl ::std::ops::BitOr for $name {
            type Output = Self;
            #[inline]
            fn bitor(self, other: Self) -> Self {
                self.with(other)
            }
        }

        impl ::std::ops::BitOrAssign for $name {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                *self = self.with(other);
            }
        }

        impl ::std::ops::BitAnd for $name {
            type Output = Self;
            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }
    };
}

/// Declares a closed, ABI-stable enum, each variant with the word that spells it in text.
#[macro_export]
macro_rules! word_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[repr(u8)]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[derive($crate::abi_stable::StableAbi)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// Every variant, in order of discriminant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// How it is spelled in text.
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
            /// The variant that this word spells.
            pub fn from_word(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.word() == word)
            }
        }

        /// The first variant.
        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.write_str(self.word())
            }
        }
    };
}

/// A vector indexed by one kind of handle: an arena, or a side table made by [`Table::filled`].
#[repr(C)]
#[derive(Clone, Debug, StableAbi)]
pub struct Table<K, V> {
    items: RVec<V>,
    key: PhantomData<K>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { items: RVec::new(), key: PhantomData }
    }
}

impl<K: Handle, V> Table<K, V> {
    /// An empty arena, with room for this many entries.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { items: RVec::with_capacity(capacity), key: PhantomData }
    }

    /// A side table with `value` for each of the first `len` handles.
    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        Self { items: vec![value; len].into(), key: PhantomData }
    }

    /// Adds an entry, and gives its new handle.
    #[inline]
    pub fn push(&mut self, value: V) -> K {
        let key = self.next_key();
        self.items.push(value);
        key
    }

    #[inline]
    pub(crate) fn next_key(&self) -> K {
        K::new(self.items.len())
    }

    /// One more than the index of the last handle.
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether it has no entry.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// `None` for a handle made after this side table.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.items.as_slice().get(key.index())
    }

    /// The entry for `key`, growing a side table with default values to reach it.
    #[inline]
    pub fn entry(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        while self.items.len() <= key.index() {
            self.items.push(V::default());
        }
        &mut self[key]
    }

    /// Every handle, in order. The iterator does not borrow the table.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + use<K, V> {
        (0..self.items.len()).map(K::new)
    }

    /// Each entry with its handle, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> + ExactSizeIterator {
        self.keys().zip(self.items.as_slice())
    }

    /// The entries, each at its [`Handle::index`].
    pub fn values(&self) -> &[V] {
        self.items.as_slice()
    }
}

impl<K: Handle, V> Index<K> for Table<K, V> {
    type Output = V;
    #[inline]
    #[track_caller]
    fn index(&self, key: K) -> &V {
        &self.items.as_slice()[key.index()]
    }
}

impl<K: Handle, V> IndexMut<K> for Table<K, V> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.items.as_mut_slice()[key.index()]
    }
}

impl<K, V> FromIterator<V> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(items: I) -> Self {
        Self { items: Vec::from_iter(items).into(), key: PhantomData }
    }
}

/// A dense set of handles, which grows as needed.
#[derive(Clone, Debug)]
pub struct Set<K> {
    bits: FixedBitSet,
    key: PhantomData<K>,
}

impl<K> Default for Set<K> {
    fn default() -> Self {
        Self { bits: FixedBitSet::new(), key: PhantomData }
    }
}

impl<K: Handle> Set<K> {
    /// An empty set, which need not grow for the first `capacity` handles.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { bits: FixedBitSet::with_capacity(capacity), key: PhantomData }
    }

    /// Whether `key` was new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        if key.index() >= self.bits.len() {
            self.bits.grow((key.index() + 1).next_power_of_two());
        }
        !self.bits.put(key.index())
    }

    /// Does nothing if `key` is not a member.
    #[inline]
    pub fn remove(&mut self, key: K) {
        if self.contains(key) {
            self.bits.remove(key.index());
        }
    }

    /// Takes any handle, even `NONE` or one made after the set.
    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.bits.contains(key.index())
    }

    /// In order of index, not of insertion.
    pub fn iter(&self) -> impl Iterator<Item = K> {
        self.bits.ones().map(K::new)
    }
}

impl<K: Handle> FromIterator<K> for Set<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut set = Self::default();
        for key in keys {
            set.insert(key);
        }
        set
    }
}
