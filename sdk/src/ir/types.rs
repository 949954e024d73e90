//! The types of values.

use abi_stable::StableAbi;
use std::fmt;

/// A scalar, or a fixed or scalable vector of scalars. Integers have no sign.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, StableAbi)]
pub struct Type {
    lane: u8,
    scalable: bool,
    /// Zero for a scalar. A scalable vector has `vscale` times as many.
    lanes: u16,
}

macro_rules! scalars {
    ($($(#[$doc:meta])* $name:ident = $code:literal, $word:literal, $bits:literal;)*) => {
        impl Type {
            $($(#[$doc])* pub const $name: Type = Type { lane: $code, scalable: false, lanes: 0 };)*

            /// The width of one lane.
            #[inline]
            pub const fn lane_bits(self) -> u32 {
                match self.lane {
                    $($code => $bits,)*
                    _ => 0,
                }
            }

            fn lane_word(self) -> &'static str {
                match self.lane {
                    $($code => $word,)*
                    _ => "?",
                }
            }

            /// The scalar type with this name.
            pub fn from_word(word: &str) -> Option<Type> {
                match word {
                    $($word => Some(Type::$name),)*
                    _ => None,
                }
            }
        }
    };
}

scalars! {
    /// No value has this type; it stands for "none" in queries.
    VOID = 0, "void", 0;
    /// A condition. A vector of these is a mask.
    I1 = 1, "i1", 1;
    /// The narrowest integer that memory holds.
    I8 = 2, "i8", 8;
    /// A `short`.
    I16 = 3, "i16", 16;
    /// An `int`.
    I32 = 4, "i32", 32;
    /// A `long long`. On a 32-bit target, `legalize` splits it.
    I64 = 5, "i64", 64;
    /// An `__int128`, which `legalize` splits.
    I128 = 6, "i128", 128;
    /// IEEE binary16.
    F16 = 16, "f16", 16;
    /// IEEE binary32.
    F32 = 17, "f32", 32;
    /// IEEE binary64.
    F64 = 18, "f64", 64;
    /// The x87 format. It occupies 10 bytes.
    F80 = 19, "f80", 80;
    /// IEEE binary128.
    F128 = 20, "f128", 128;
    /// A pointer on a 32-bit target.
    PTR32 = 32, "ptr32", 32;
    /// A pointer on a 64-bit target.
    PTR = 33, "ptr", 64;
    /// A mask lane held as all ones or all zeros, on a target without predicate registers.
    M8 = 48, "m8", 8;
    /// Like [`Type::M8`], for 16-bit data.
    M16 = 49, "m16", 16;
    /// Like [`Type::M8`], for 32-bit data.
    M32 = 50, "m32", 32;
    /// Like [`Type::M8`], for 64-bit data.
    M64 = 51, "m64", 64;
}

impl Type {
    /// The integer type of exactly this width.
    #[track_caller]
    pub const fn int(bits: u32) -> Type {
        match Type::try_int(bits) {
            Some(ty) => ty,
            None => panic!("no integer type has this width"),
        }
    }

    /// The integer type of exactly this width, if there is one.
    pub const fn try_int(bits: u32) -> Option<Type> {
        Some(match bits {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            128 => Type::I128,
            _ => return None,
        })
    }

    /// The mask lane of this width.
    #[track_caller]
    pub const fn wide_mask(bits: u32) -> Type {
        match bits {
            8 => Type::M8,
            16 => Type::M16,
            32 => Type::M32,
            64 => Type::M64,
            _ => panic!("no mask lane has this width"),
        }
    }

    /// A fixed vector of this type's lane.
    pub const fn by(self, lanes: u32) -> Type {
        Type { lane: self.lane, scalable: false, lanes: lanes as u16 }
    }

    /// A vector of `vscale * lanes` of this type's lane.
    pub const fn by_scalable(self, lanes: u32) -> Type {
        Type { lane: self.lane, scalable: true, lanes: lanes as u16 }
    }

    /// The same shape with another lane type.
    #[inline]
    pub const fn with_lane(self, lane: Type) -> Type {
        Type { lane: lane.lane, ..self }
    }

    /// The same kind of vector with another lane count.
    pub const fn with_lanes(self, lanes: u32) -> Type {
        Type { lanes: lanes as u16, ..self }
    }

    /// The scalar type of one lane.
    #[inline]
    pub const fn lane(self) -> Type {
        Type { lane: self.lane, scalable: false, lanes: 0 }
    }

    /// One for a scalar; the count at `vscale` 1 for a scalable vector.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.lanes == 0 { 1 } else { self.lanes as u32 }
    }

    /// The whole width, at `vscale` 1 for a scalable vector.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.lane_bits() * self.lanes()
    }

    /// The bytes that a load or store touches, at `vscale` 1 for a scalable vector.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// What comparing two values of this type gives.
    pub const fn condition(self) -> Type {
        self.with_lane(Type::I1)
    }

    /// The integer type of the same shape and width.
    #[track_caller]
    pub const fn as_int(self) -> Type {
        self.with_lane(Type::int(self.lane_bits()))
    }

    /// True even for a vector of one lane.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    /// Whether it is a vector whose lane count is a multiple of `vscale`.
    pub const fn is_scalable(self) -> bool {
        self.scalable
    }

    /// Whether the lanes are integers, `i1` included.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.lane >= Type::I1.lane && self.lane < Type::F16.lane
    }

    /// Whether the lanes are floats.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.lane >= Type::F16.lane && self.lane < Type::PTR32.lane
    }

    /// Whether the lanes are pointers, of either width.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.lane >= Type::PTR32.lane && self.lane < Type::M8.lane
    }

    /// Whether the lanes are conditions: `i1`, or one of `m8` to `m64`.
    #[inline]
    pub const fn is_mask(self) -> bool {
        self.lane == Type::I1.lane || self.lane >= Type::M8.lane
    }

    /// Whether both are scalars, or vectors with the same lane count.
    pub const fn same_shape(self, other: Type) -> bool {
        self.lanes == other.lanes && self.scalable == other.scalable
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.scalable) {
            (0, _) => f.write_str(self.lane_word()),
            (lanes, false) => write!(f, "<{lanes} x {}>", self.lane_word()),
            (lanes, true) => write!(f, "<vscale x {lanes} x {}>", self.lane_word()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
