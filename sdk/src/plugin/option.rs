//! Typed options of a pass, set by `with = { ... }` in a pipeline or by `--set`.

use std::fmt;
use std::marker::PhantomData;

use abi_stable::StableAbi;
use abi_stable::std_types::RStr;

/// An option whose value, read with [`Context::option`](super::Context::option), is a `T`.
#[derive(Clone, Copy, Debug)]
pub struct PassOption<T> {
    spec: OptionSpec,
    value_type: PhantomData<T>,
}

/// An option without its Rust type, as [`Pass::options`](super::Pass::options) lists it.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct OptionSpec {
    /// The key in a pipeline file.
    pub name: RStr<'static>,
    /// One line for `passel passes`.
    pub help: RStr<'static>,
    /// The default in a pass's description, and the chosen value in a running step.
    pub value: OptionValue,
}

/// The value of an option.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, StableAbi)]
pub enum OptionValue {
    /// `true` or `false`.
    Flag(bool),
    /// A whole number that is not negative.
    Count(u32),
    /// A signed whole number.
    Int(i64),
    /// Any number.
    Float(f64),
    /// A string.
    Text(RStr<'static>),
}

/// A Rust type that an option can have.
pub trait OptionType: Sized {
    /// The value, if it has this type.
    fn from_value(value: OptionValue) -> Option<Self>;
}

impl<T> PassOption<T> {
    const fn new(name: &'static str, value: OptionValue, help: &'static str) -> Self {
        let spec = OptionSpec { name: RStr::from_str(name), help: RStr::from_str(help), value };
        Self { spec, value_type: PhantomData }
    }

    /// This option's entry for [`Pass::options`](super::Pass::options).
    pub const fn spec(self) -> OptionSpec {
        self.spec
    }
}

macro_rules! option_types {
    ($($(#[$doc:meta])* $constructor:ident: $type:ty => $variant:ident;)*) => {$(
        impl PassOption<$type> {
            $(#[$doc])*
            pub const fn $constructor(name: &'static str, default: $type, help: &'static str) -> Self {
                Self::new(name, OptionValue::$variant(default), help)
            }
        }

        impl OptionType for $type {
            fn from_value(value: OptionValue) -> Option<Self> {
                if let OptionValue::$variant(value) = value { Some(value) } else { None }
            }
        }
    )*};
}

option_types! {
    /// An option that is `true` or `false`.
    flag: bool => Flag;
    /// An option that is a whole number and not negative.
    count: u32 => Count;
    /// An option that is a signed whole number.
    int: i64 => Int;
    /// An option that is any number.
    float: f64 => Float;
}

impl PassOption<&'static str> {
    /// An option that is a string.
    pub const fn text(name: &'static str, default: &'static str, help: &'static str) -> Self {
        Self::new(name, OptionValue::Text(RStr::from_str(default)), help)
    }
}

impl OptionType for &'static str {
    fn from_value(value: OptionValue) -> Option<Self> {
        if let OptionValue::Text(text) = value { Some(text.as_str()) } else { None }
    }
}

/// Writes the value for people to read, with text in quotes.
impl fmt::Display for OptionValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(value) => write!(f, "{value}"),
            Self::Count(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(value) => write!(f, "{:?}", value.as_str()),
        }
    }
}
