//! The table in which a target describes its registers and opcodes, and the macro that writes it.

use abi_stable::StableAbi;
use abi_stable::std_types::{ROption, RSlice, RStr};

use super::{
    Bank, Field, Function, Inst, Modifier, Operand, OperandKind, Reg, RegSet, Role, generic,
};

/// Everything that generic machine passes know about a target.
#[repr(C)]
#[derive(StableAbi, Debug)]
pub struct InstructionSet {
    /// The architecture, by which a machine pass can check that these are the opcodes it knows.
    pub name: RStr<'static>,
    /// The target's own opcodes, from [`Opcode::FIRST_OF_TARGET`] on.
    pub opcodes: RSlice<'static, OpcodeInfo>,
    /// For each bank, the names of its registers by number.
    pub register_names: [RSlice<'static, RStr<'static>>; 3],
    /// The names of the [`Modifier`](super::Modifier)s. The first, for none, is empty.
    pub modifiers: RSlice<'static, RStr<'static>>,
    /// The registers that may hold values. The frame pointer is left out of functions that need one.
    pub allocatable: RegSet,
    /// The registers that a function must give back as it found them.
    pub callee_saved: RegSet,
    /// Never allocatable.
    pub stack_pointer: Reg,
    /// Kept for this in a function that [`needs_frame_pointer`](Function::needs_frame_pointer).
    pub frame_pointer: Reg,
    /// Reaches locals in frames that are both realigned and grown at run time.
    pub base_pointer: Reg,
    /// The alignment of the stack pointer at a call.
    pub stack_alignment: u32,
    /// Absent if the target has no paired loads and stores.
    pub pairing: ROption<Pairing>,
}

/// How a target loads and stores two registers at once, and updates a base register as it does.
///
/// Loads take their results and then an address; stores an address and then their values. With
/// write-back, the new base is an extra result.
#[repr(C)]
#[derive(StableAbi, Debug)]
pub struct Pairing {
    /// The opcodes for one register and for two.
    pub loads: [Opcode; 2],
    /// The opcodes for one register and for two.
    pub stores: [Opcode; 2],
    /// The least and the greatest width of a register in a pair.
    pub widths: [u8; 2],
    /// The least and the greatest offset of a pair, in units of its width.
    pub pair_offsets: [i64; 2],
    /// Whether a pair must be an even register and the next one, at an address that is a multiple of
    /// their width. The allocator tries to choose such registers, and the target splits the other pairs.
    pub is_strict: bool,
    /// The opcodes that add an immediate to a register and that subtract one, and their width for addresses.
    pub steps: [Opcode; 2],
    /// The [`Inst::width`] that `steps` have when they move an address.
    pub address_width: u8,
    /// The modifiers that add the offset to the base before an access, and after it.
    pub write_back: [Modifier; 2],
    /// The least and the greatest such offset for one register, in bytes.
    pub write_back_offsets: [i64; 2],
}

impl Pairing {
    /// Whether these registers suit a strict pair.
    pub fn are_neighbours(first: Reg, second: Reg) -> bool {
        first.is_physical()
            && first.number().is_multiple_of(2)
            && second == Reg::physical(first.bank(), first.number() + 1)
    }
}

/// A list of names for an [`InstructionSet`].
#[macro_export]
macro_rules! names {
    ($($name:ident)*) => {
        $crate::mir::RSlice::from_slice(const { &[$($crate::mir::RStr::from_str(stringify!($name))),*] })
    };
}

impl InstructionSet {
    /// The row of a generic opcode, or of one of the target's.
    ///
    /// # Panics
    /// If there is no such row.
    #[track_caller]
    pub fn info(&self, opcode: Opcode) -> &'static OpcodeInfo {
        match opcode.0.checked_sub(Opcode::FIRST_OF_TARGET) {
            Some(index) => &self.opcodes.as_slice()[usize::from(index)],
            None => &generic::OPCODES[usize::from(opcode.0)],
        }
    }

    /// Every opcode, generic ones included.
    pub(crate) fn all_opcodes(&self) -> impl Iterator<Item = (Opcode, &'static OpcodeInfo)> {
        let generic = (0..).zip(generic::OPCODES);
        let own = (Opcode::FIRST_OF_TARGET..).zip(self.opcodes.as_slice());
        generic.chain(own).map(|(number, info)| (Opcode(number), info))
    }

    /// The name of a physical register in machine IR, which assembly may spell otherwise.
    #[track_caller]
    pub fn register_name(&self, reg: Reg) -> &'static str {
        self.register_names[reg.bank().index()].as_slice()[reg.number()].as_str()
    }

    /// The inverse of [`InstructionSet::register_name`].
    pub fn register_named(&self, name: &str) -> Option<Reg> {
        Bank::ALL.into_iter().find_map(|bank| {
            let number = self.register_names[bank.index()]
                .iter()
                .position(|known| known.as_str() == name)?;
            Some(Reg::physical(bank, number))
        })
    }
}

/// An index into the generic opcodes or the target's.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode(pub u16);

impl Opcode {
    /// Lower numbers are kept for the [`generic`] opcodes.
    pub const FIRST_OF_TARGET: u16 = 64;
}

/// One row of the table.
#[repr(C)]
#[derive(StableAbi, Debug)]
pub struct OpcodeInfo {
    /// Its name in textual machine IR.
    pub name: RStr<'static>,
    /// What `%m` stands for in the template.
    pub mnemonic: RStr<'static>,
    /// How it is written in assembly: see [`crate::codegen::emit`].
    pub template: RStr<'static>,
    /// In order. A [`Effects::VARIADIC`] instruction may have more.
    pub operands: RSlice<'static, OperandSpec>,
    /// What generic passes go by when they move, merge or remove it.
    pub effects: Effects,
}

/// What an instruction does besides computing its results. A memory operand is read unless
/// `STORES` or `ADDRESS_ONLY` says otherwise.
#[repr(transparent)]
#[derive(StableAbi, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects(u32);

impl Effects {
    /// It only computes its results.
    pub const NONE: Self = Self(0);
    /// Writes its memory operand.
    pub const STORES: Self = Self(1);
    /// Computes the address of its memory operand without touching it.
    pub const ADDRESS_ONLY: Self = Self(1 << 1);
    /// May change the condition flags.
    pub const SETS_FLAGS: Self = Self(1 << 2);
    /// Reads the condition flags, which are never live from one block to another.
    pub const READS_FLAGS: Self = Self(1 << 3);
    /// Does something that the table cannot say, so it is never moved, merged or removed.
    pub const VOLATILE: Self = Self(1 << 4);
    /// May trap, so it never runs where it otherwise would not.
    pub const MAY_TRAP: Self = Self(1 << 5);
    /// Calls a function, which may read and write any memory.
    pub const CALL: Self = Self(1 << 6);
    /// Ends a block.
    pub const TERMINATOR: Self = Self(1 << 7);
    /// A terminator that leaves the function, so the epilogue goes before it.
    pub const RETURN: Self = Self(1 << 8);
    /// A terminator that jumps to a computed address.
    pub const INDIRECT: Self = Self(1 << 9);
    /// Its operands 1 and 2 may be swapped.
    pub const COMMUTATIVE: Self = Self(1 << 10);
    /// Any further operands may follow the listed ones.
    pub const VARIADIC: Self = Self(1 << 11);
    /// A terminator with two successors.
    pub const CONDITIONAL: Self = Self(1 << 12);

    /// The effects of both: a union.
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has any of `other`.
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// What one operand of an opcode may be. An instruction may constrain a register further, by tying
/// or fixing it.
#[repr(C)]
#[derive(StableAbi, Clone, Copy, Debug)]
pub struct OperandSpec {
    /// The name of its field in the format.
    pub name: RStr<'static>,
    kinds: u8,
    banks: u8,
    /// What the instruction does with it, if it is a register.
    pub role: Role,
    /// The physical register that it must be, if any.
    pub fixed: Reg,
    /// The least and the greatest immediate.
    pub range: [i64; 2],
}

impl OperandSpec {
    /// An operand that is not a register, or a register of any bank that is read.
    pub const PLAIN: Self = Self {
        name: RStr::from_str(""),
        kinds: 0,
        banks: u8::MAX,
        role: Role::USE,
        fixed: Reg::NONE,
        range: [i64::MIN, i64::MAX],
    };

    /// A register of `bank` that is read.
    pub const fn input(bank: Bank) -> Self {
        Self { banks: 1 << bank.index(), ..Self::PLAIN }
    }

    /// A register of `bank` that is written after every input is read.
    pub const fn output(bank: Bank) -> Self {
        Self::input(bank).with_role(Role::DEF)
    }

    /// An input that shares a register with operand 0.
    pub const fn tied(bank: Bank) -> Self {
        Self::input(bank).with_role(Role::TIED)
    }

    /// The same operand in another role, such as [`Role::EARLY_DEF`].
    pub const fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// The same operand, which must be in this physical register.
    pub const fn in_register(self, fixed: Reg) -> Self {
        Self { fixed, ..self }
    }

    /// Also allows a register of another bank.
    pub const fn or_bank(self, bank: Bank) -> Self {
        Self { banks: self.banks | 1 << bank.index(), ..self }
    }

    /// Also allows an address, in a field of type [`Source`](super::Source).
    pub const fn or_memory(self) -> Self {
        Self { kinds: self.kinds | OperandKind::MEMORY.0, ..self }
    }

    /// Also allows an immediate, from `least` to `greatest` inclusive.
    pub const fn or_immediate(self, least: i64, greatest: i64) -> Self {
        Self { kinds: self.kinds | OperandKind::IMMEDIATE.0, range: [least, greatest], ..self }
    }

    /// Whether the operand may have this form, leaving banks and ranges aside.
    pub const fn allows(&self, kind: OperandKind) -> bool {
        self.kinds & kind.0 != 0
    }

    /// Whether the operand, if it is a register, may be of this bank.
    pub const fn allows_bank(&self, bank: Bank) -> bool {
        self.banks >> bank.index() & 1 != 0
    }

    #[doc(hidden)]
    pub const fn of_field<T: Field>(self, name: &'static str) -> Self {
        Self { name: RStr::from_str(name), kinds: self.kinds | T::KINDS.0, ..self }
    }

    /// Gives a register operand the role and constraint that this calls for.
    #[inline]
    pub fn constrain(&self, mut operand: Operand) -> Operand {
        if operand.is_reg() {
            operand.role = self.role;
            if self.fixed.is_some() {
                operand = operand.fixed_to(self.fixed);
            }
        }
        operand
    }
}

/// A group of opcodes with the same operands, as a struct with named fields. It is both the builder
/// of such an instruction and the view of one.
pub trait Format: Sized {
    /// Which opcode of the group this is.
    fn opcode(&self) -> Opcode;

    /// The size of the operation in bytes; see [`Inst::width`].
    fn width(&self) -> u8;

    /// Gives each field in order, with the role and the fixed register that the table calls for.
    fn push_operands(&self, push: impl FnMut(Operand));

    /// The fields of `inst`, if it has this format.
    fn view(func: &Function, inst: &Inst) -> Option<Self>;
}

/// Defines a target's opcodes: the table `OPCODES`, and for each format a struct that implements
/// [`Format`] and an enum of its operations.
///
/// ```text
/// machine_instructions! {
///     /// Two-address arithmetic.
///     format Alu(AluOp) [SETS_FLAGS] "%m%z %2, %0" {
///         result: Reg = OperandSpec::output(Bank::INTEGER),
///         left: Reg = OperandSpec::tied(Bank::INTEGER),
///         right: Source = OperandSpec::input(Bank::INTEGER).or_memory(),
///     } {
///         Add "add" [COMMUTATIVE],
///         Sub "sub",
///         Andn "andn" = "%m %2, %1, %0",
///     }
/// }
/// ```
///
/// A format gives [`Effects`] and an assembly template for all its opcodes. An opcode gives its
/// mnemonic, and may add effects and replace the template. Each struct also has the fields `op`,
/// and `width` for the size of the operation in bytes.
#[macro_export]
macro_rules! machine_instructions {
    (@template $default:literal) => { $default };
    (@template $default:literal $own:literal) => { $own };
    (@from $first:expr; $(
        $(#[$format_doc:meta])*
        format $format:ident($operation:ident) [$($shared_effect:ident)*] $template:literal {
            $($(#[$field_doc:meta])* $field:ident: $field_type:ty = $spec:expr),* $(,)?
        } {
            $($(#[$opcode_doc:meta])* $opcode:ident $mnemonic:literal $([$($effect:ident)*])? $(= $own:literal)?),+ $(,)?
        }
    )*) => {
        #[repr(u16)]
        enum Position { $($($opcode,)+)* }

        /// The description of each opcode, in order.
        pub static OPCODES: &[$crate::mir::OpcodeInfo] = &[$($(
            $crate::mir::OpcodeInfo {
                name: $crate::mir::RStr::from_str(stringify!($opcode)),
                mnemonic: $crate::mir::RStr::from_str($mnemonic),
                template: $crate::mir::RStr::from_str($crate::machine_instructions!(@template $template $($own)?)),
                operands: $crate::mir::RSlice::from_slice($format::OPERANDS),
                effects: $format::EFFECTS $($(.and($crate::mir::Effects::$effect))*)?,
            },
        )+)*];

        $(
            #[doc = concat!("The operations of [`", stringify!($format), "`].")]
            #[repr(u16)]
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub enum $operation {
                $($(#[$opcode_doc])* $opcode = $first + Position::$opcode as u16,)+
            }

            impl $operation {
                /// In order of opcode, which has no gaps.
                pub const ALL: &[Self] = &[$(Self::$opcode),+];

                /// Its number in the instruction set.
                pub const fn opcode(self) -> $crate::mir::Opcode {
                    $crate::mir::Opcode(self as u16)
                }

                /// `None` for an opcode of another format.
                #[inline]
                pub fn from_opcode(opcode: $crate::mir::Opcode) -> Option<Self> {
                    Self::ALL.get(usize::from(opcode.0.wrapping_sub(Self::ALL[0] as u16))).copied()
                }
            }

            $(#[$format_doc])*
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct $format {
                /// Which opcode of the format it is.
                pub op: $operation,
                /// The size of the operation in bytes, where the opcode does not imply it.
                pub width: u8,
                $($(#[$field_doc])* pub $field: $field_type,)*
            }

            impl $format {
                const EFFECTS: $crate::mir::Effects =
                    $crate::mir::Effects::NONE $(.and($crate::mir::Effects::$shared_effect))*;
                const OPERANDS: &[$crate::mir::OperandSpec] = &[$($spec.of_field::<$field_type>(stringify!($field))),*];
            }

            // A format without fields uses none of the locals below.
            #[allow(unused_mut, unused_variables)]
            impl $crate::mir::Format for $format {
                fn opcode(&self) -> $crate::mir::Opcode {
                    self.op.opcode()
                }

                fn width(&self) -> u8 {
                    self.width
                }

                #[inline]
                fn push_operands(&self, mut push: impl FnMut($crate::mir::Operand)) {
                    $(push(const { $spec }.constrain($crate::mir::Field::to_operand(self.$field)));)*
                }

                #[inline]
                fn view(func: &$crate::mir::Function, inst: &$crate::mir::Inst) -> Option<Self> {
                    let op = $operation::from_opcode(inst.opcode)?;
                    let mut operands = func.operands(inst).iter();
                    Some(Self { op, width: inst.width, $($field: $crate::mir::Field::from_operand(operands.next()?),)* })
                }
            }
        )*
    };
    ($($formats:tt)*) => {
        $crate::machine_instructions! { @from $crate::mir::Opcode::FIRST_OF_TARGET; $($formats)* }
    };
}
