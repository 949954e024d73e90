//! The table of opcodes, and the typed views and builder methods made from it.

use super::operands::*;
use super::{Builder, Effects, Function, Inst, Template, Type, Value};
use abi_stable::StableAbi;
use std::fmt;

/// What an instruction does. The set is open: a newer host may have more.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, StableAbi)]
pub struct Opcode(pub(super) u16);

const PURE: Effects = Effects::NONE;
const TRAPS: Effects = Effects::TRAPS;
const READS: Effects = Effects::READS.with(TRAPS);
const WRITES: Effects = Effects::WRITES.with(TRAPS);
const COPIES: Effects = READS.with(WRITES);
const ORDERED: Effects = Effects::ORDERED;
const ANY: Effects = Effects::ANY;
const ENDS: Effects = Effects::TERMINATOR;

/// Defines the builder method of one opcode, by the rule that gives its result type.
macro_rules! build {
    (manual $($ignored:tt)*) => {};
    (same $(#[$doc:meta])* $method:ident $opcode:ident Unary) => {
        $(#[$doc])*
        pub fn $method(&mut self, operand: Value) -> Value {
            self.value(Opcode::$opcode, &[operand], self.ty(operand))
        }
    };
    (same $(#[$doc:meta])* $method:ident $opcode:ident Binary) => {
        $(#[$doc])*
        pub fn $method(&mut self, lhs: Value, rhs: Value) -> Value {
            self.binary(Opcode::$opcode, lhs, rhs)
        }
    };
    (checked $(#[$doc:meta])* $method:ident $opcode:ident Binary) => {
        $(#[$doc])*
        pub fn $method(&mut self, lhs: Value, rhs: Value) -> (Value, Value) {
            self.pair(Opcode::$opcode.into(), &[lhs, rhs], [self.ty(lhs), Type::I1])
        }
    };
    (typed $(#[$doc:meta])* $method:ident $opcode:ident Nullary) => {
        $(#[$doc])*
        pub fn $method(&mut self, ty: Type) -> Value {
            self.value(Opcode::$opcode, &[], ty)
        }
    };
    (typed $(#[$doc:meta])* $method:ident $opcode:ident Unary) => {
        $(#[$doc])*
        pub fn $method(&mut self, ty: Type, operand: Value) -> Value {
            self.value(Opcode::$opcode, &[operand], ty)
        }
    };
    (typed $(#[$doc:meta])* $method:ident $opcode:ident Binary) => {
        $(#[$doc])*
        pub fn $method(&mut self, ty: Type, lhs: Value, rhs: Value) -> Value {
            self.value(Opcode::$opcode, &[lhs, rhs], ty)
        }
    };
    (test $(#[$doc:meta])* $method:ident $opcode:ident Unary) => {
        $(#[$doc])*
        pub fn $method(&mut self, operand: Value) -> Value {
            self.value(Opcode::$opcode, &[operand], Type::I1)
        }
    };
    (void $(#[$doc:meta])* $method:ident $opcode:ident Nullary) => {
        $(#[$doc])*
        pub fn $method(&mut self) -> Inst {
            self.inst(Template::from(Opcode::$opcode), &[], &[])
        }
    };
    (void $(#[$doc:meta])* $method:ident $opcode:ident Unary) => {
        $(#[$doc])*
        pub fn $method(&mut self, operand: Value) -> Inst {
            self.inst(Template::from(Opcode::$opcode), &[operand], &[])
        }
    };
}

/// A row is: number, constant, view, name, shape, effects, and the rule for its builder method.
///
/// Plugins test ranges of these numbers, so a new opcode takes one above them all, not one in a gap.
macro_rules! opcodes {
    ($($(#[$doc:meta])* $number:literal $constant:ident $view:ident $name:ident
        $shape:ident $(<$life:lifetime>)? $effects:ident $rule:ident;)*) => {
        impl Opcode {
            $($(#[$doc])* pub const $constant: Opcode = Opcode($number);)*

            /// Every opcode that this SDK knows.
            pub const ALL: &[Opcode] = &[$(Opcode::$constant),*];

            /// As in text; `unknown` for an opcode newer than this SDK.
            pub fn name(self) -> &'static str {
                match self.0 {
                    $($number => stringify!($name).strip_prefix("r#").unwrap_or(stringify!($name)),)*
                    _ => "unknown",
                }
            }

            /// Before an instruction's flags and access are considered.
            #[inline]
            pub(super) fn effects(self) -> Effects {
                match self.0 {
                    $($number => $effects,)*
                    _ => ANY,
                }
            }

            /// How many operands it takes, and whether more may follow.
            pub(super) fn arity(self) -> (usize, bool) {
                match self.0 {
                    $($number => $shape::OPERANDS,)*
                    _ => (0, true),
                }
            }

            /// Whether its instructions carry an [`Access`](super::Access).
            pub fn has_access(self) -> bool {
                match self.0 {
                    $($number => $shape::HAS_ACCESS,)*
                    _ => false,
                }
            }
        }

        /// An instruction with its operands named.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum View<'a> {
            $($(#[$doc])* $view($shape $(<$life>)?),)*
            /// An opcode newer than this SDK, or, from [`Function::view_of`], no instruction.
            Other,
        }

        impl Function {
            /// `inst` with its operands named, to match on.
            #[inline]
            #[track_caller]
            pub fn view(&self, inst: Inst) -> View<'_> {
                match self.opcode(inst).0 {
                    $($number => View::$view($shape::read(self, inst)),)*
                    _ => View::Other,
                }
            }
        }

        impl Builder<'_> {
            $(build!($rule $(#[$doc])* $name $constant $shape);)*
        }
    };
}

opcodes! {
    /// Wraps, unless a flag makes overflow poison.
    0 ADD Add add Binary PURE same;
    /// Wraps, unless a flag makes overflow poison.
    1 SUB Sub sub Binary PURE same;
    /// The low half of the product, unless a flag makes overflow poison.
    2 MUL Mul mul Binary PURE same;
    /// The high half of the signed product.
    3 SMULH Smulh smulh Binary PURE same;
    /// The high half of the unsigned product.
    4 UMULH Umulh umulh Binary PURE same;
    /// Rounds toward zero. Undefined for a zero divisor, and for the most negative number by -1.
    5 SDIV Sdiv sdiv Binary TRAPS same;
    /// Rounds down. Undefined for a zero divisor.
    6 UDIV Udiv udiv Binary TRAPS same;
    /// Has the sign of `lhs`. Undefined where `sdiv` is.
    7 SREM Srem srem Binary TRAPS same;
    /// Undefined for a zero divisor.
    8 UREM Urem urem Binary TRAPS same;
    /// Bit by bit; on masks, the lanes active in both.
    9 AND And and Binary PURE same;
    /// Bit by bit; on masks, the lanes active in either.
    10 OR Or or Binary PURE same;
    /// Bit by bit. With all ones, it is the IR's "not".
    11 XOR Xor xor Binary PURE same;
    /// Shifts take an amount of the value's own type; the width or more gives an arbitrary value.
    12 SHL Shl shl Binary PURE same;
    /// Shifts right and fills with zeros. The amount is as for `shl`.
    13 LSHR Lshr lshr Binary PURE same;
    /// Shifts right and fills with the sign. The amount is as for `shl`.
    14 ASHR Ashr ashr Binary PURE same;
    /// Rotates take their amount modulo the width.
    15 ROTL Rotl rotl Binary PURE same;
    /// Toward the low bits, by an amount taken modulo the width.
    16 ROTR Rotr rotr Binary PURE same;
    /// The lesser, as signed numbers.
    17 SMIN Smin smin Binary PURE same;
    /// The greater, as signed numbers.
    18 SMAX Smax smax Binary PURE same;
    /// The lesser, as unsigned numbers.
    19 UMIN Umin umin Binary PURE same;
    /// The greater, as unsigned numbers.
    20 UMAX Umax umax Binary PURE same;
    /// The sum, clamped to the signed range.
    21 SADD_SAT SaddSat sadd_sat Binary PURE same;
    /// The sum, clamped to all ones.
    22 UADD_SAT UaddSat uadd_sat Binary PURE same;
    /// The difference, clamped to the signed range.
    23 SSUB_SAT SsubSat ssub_sat Binary PURE same;
    /// The difference, clamped to zero.
    24 USUB_SAT UsubSat usub_sat Binary PURE same;
    /// `(lhs + rhs + 1) >> 1`, unsigned and without overflow.
    25 UAVG Uavg uavg Binary PURE same;
    /// The most negative value is its own magnitude.
    26 ABS Abs abs Unary PURE same;
    /// How many bits are set, in the operand's own type.
    27 POPCOUNT Popcount popcount Unary PURE same;
    /// Leading zeros; the width for zero.
    28 CLZ Clz clz Unary PURE same;
    /// Trailing zeros; the width for zero.
    29 CTZ Ctz ctz Unary PURE same;
    /// The bytes of each lane in the opposite order.
    30 BSWAP Bswap bswap Unary PURE same;
    /// The bits of each lane in the opposite order.
    31 BITREVERSE Bitreverse bitreverse Unary PURE same;
    /// The `_overflow` forms give the wrapped result, and whether it wrapped.
    32 SADD_OVERFLOW SaddOverflow sadd_overflow Binary PURE checked;
    /// The wrapped sum, and the carry.
    33 UADD_OVERFLOW UaddOverflow uadd_overflow Binary PURE checked;
    /// The wrapped difference, and whether it left the signed range.
    34 SSUB_OVERFLOW SsubOverflow ssub_overflow Binary PURE checked;
    /// The wrapped difference, and the borrow.
    35 USUB_OVERFLOW UsubOverflow usub_overflow Binary PURE checked;
    /// The wrapped product, and whether it left the signed range.
    36 SMUL_OVERFLOW SmulOverflow smul_overflow Binary PURE checked;
    /// The wrapped product, and whether it left the unsigned range.
    37 UMUL_OVERFLOW UmulOverflow umul_overflow Binary PURE checked;
    /// The low half of the product without carries.
    38 CLMUL Clmul clmul Binary PURE same;
    /// The product without carries, shifted right by one less than the width.
    39 CLMULR Clmulr clmulr Binary PURE same;

    /// Rounds to nearest. With `contract`, it may fuse with a multiply.
    40 FADD Fadd fadd Binary PURE same;
    /// Rounds to nearest. With `contract`, it may fuse with a multiply.
    41 FSUB Fsub fsub Binary PURE same;
    /// Rounds to nearest. With `contract`, it may fuse with an add.
    42 FMUL Fmul fmul Binary PURE same;
    /// Never traps: a zero divisor gives an infinity or a NaN.
    43 FDIV Fdiv fdiv Binary PURE same;
    /// C's `fmin`.
    44 FMIN Fmin fmin Binary PURE same;
    /// C's `fmax`.
    45 FMAX Fmax fmax Binary PURE same;
    /// The magnitude of `lhs` with the sign of `rhs`.
    46 COPYSIGN Copysign copysign Binary PURE same;
    /// Flips the sign bit, even of a zero or a NaN.
    47 FNEG Fneg fneg Unary PURE same;
    /// Clears the sign bit, even of a NaN.
    48 FABS Fabs fabs Unary PURE same;
    /// Never sets `errno`.
    49 SQRT Sqrt sqrt Unary PURE same;
    /// Rounds down to a whole number of the same float type.
    50 FLOOR Floor floor Unary PURE same;
    /// Rounds up to a whole number of the same float type.
    51 CEIL Ceil ceil Unary PURE same;
    /// C's `trunc`.
    52 FTRUNC Ftrunc ftrunc Unary PURE same;
    /// C's `rint`.
    53 RINT Rint rint Unary PURE same;
    /// Rounds once.
    54 FMA Fma fma MultiplyAdd PURE manual;

    /// Compares integers or pointers. Gives an `i1`, or for vectors a mask.
    60 ICMP Icmp icmp IntCompare PURE manual;
    /// Compares floats. Gives an `i1`, or for vectors a mask.
    61 FCMP Fcmp fcmp FloatCompare PURE manual;
    /// Passes on poison only from the operand that it chooses.
    62 SELECT Select select Select PURE manual;
    /// A pointer, plus a number of bytes that has its width.
    63 PTRADD PtrAdd ptradd PtrAdd PURE manual;
    /// True only if the operand has become a constant: `__builtin_constant_p`.
    64 IS_CONSTANT IsConstant constant_p Unary PURE test;

    /// Widens with zeros. True becomes 1.
    70 ZEXT Zext zext Unary PURE typed;
    /// Widens with copies of the sign. True becomes -1.
    71 SEXT Sext sext Unary PURE typed;
    /// Keeps the low bits.
    72 TRUNC Trunc trunc Unary PURE typed;
    /// To a wider float, exactly.
    73 FPEXT Fpext fpext Unary PURE typed;
    /// To a narrower float, rounding to nearest.
    74 FPTRUNC Fptrunc fptrunc Unary PURE typed;
    /// A signed integer as the nearest float.
    75 SITOFP Sitofp sitofp Unary PURE typed;
    /// An unsigned integer as the nearest float.
    76 UITOFP Uitofp uitofp Unary PURE typed;
    /// Rounds toward zero; arbitrary if the result does not fit.
    77 FPTOSI Fptosi fptosi Unary PURE typed;
    /// Rounds toward zero; arbitrary if the result does not fit the unsigned range.
    78 FPTOUI Fptoui fptoui Unary PURE typed;
    /// The same bits as another type of the same size, neither being a pointer.
    79 BITCAST Bitcast bitcast Unary PURE typed;
    /// Between a pointer and the integer of its width.
    80 PTRTOINT PtrToInt ptrtoint Unary PURE typed;
    /// From the integer of the pointer's width.
    81 INTTOPTR IntToPtr inttoptr Unary PURE typed;
    /// The same mask with another lane width.
    82 MASK_CAST MaskCast mask_cast Unary PURE typed;

    /// Undefined outside an object, or at an address less aligned than its access says.
    90 LOAD Load load Load READS manual;
    /// Undefined where a `load` is.
    91 STORE Store store Store WRITES manual;
    /// The ranges are disjoint or identical.
    92 MEMCPY Memcpy memcpy CopyBytes COPIES manual;
    /// The ranges may overlap.
    93 MEMMOVE Memmove memmove CopyBytes COPIES manual;
    /// Fills a range with one byte.
    94 MEMSET Memset memset FillBytes WRITES manual;
    /// Gives the old value.
    95 ATOMIC_RMW AtomicRmw atomic_rmw AtomicRmw ANY manual;
    /// Gives the old value, and whether it was the expected one.
    96 CMPXCHG Cmpxchg cmpxchg CompareExchange ANY manual;
    /// Orders accesses between threads, as its ordering says.
    97 FENCE Fence fence Fence ANY manual;
    /// The number is the locality, 0 to 3, plus 4 if a write is expected.
    98 PREFETCH Prefetch prefetch UnaryNumbered ORDERED manual;
    /// Grows the frame by `operand` bytes, aligned to `number`.
    99 ALLOCA Alloca alloca UnaryNumbered ANY manual;
    /// A pointer that stands for what `alloca` has allocated so far.
    100 STACK_SAVE StackSave stack_save Nullary ANY typed;
    /// Frees what was allocated since the `stack_save` that gave its operand.
    101 STACK_RESTORE StackRestore stack_restore Unary ANY void;
    /// Of the function `number` calls up.
    102 FRAME_ADDRESS FrameAddress frame_address Numbered ORDERED manual;
    /// Where the function `number` calls up returns to.
    103 RETURN_ADDRESS ReturnAddress return_address Numbered ORDERED manual;
    /// Starts a new run of the `restrict` scope `number`; see [`super::AliasTag`].
    104 RESTRICT_SCOPE RestrictScope restrict_scope Numbered ORDERED manual;

    /// Masked accesses also take scalars, under an `i1`.
    110 MASKED_LOAD MaskedLoad masked_load MaskedLoad READS manual;
    /// Writes only the active lanes.
    111 MASKED_STORE MaskedStore masked_store MaskedStore WRITES manual;
    /// A load that may reach outside its object, within pages that can be read.
    112 SPECULATIVE_LOAD SpeculativeLoad speculative_load Load READS manual;
    /// Gives the lanes, and the mask of those that were read: at least the first active one.
    113 FIRST_FAULTING_LOAD FirstFaultingLoad first_faulting_load FirstFaulting READS manual;
    /// Reads each active lane from an address of its own.
    114 GATHER Gather gather Gather READS manual;
    /// Writes each active lane to an address of its own; of two equal ones, the later wins.
    115 SCATTER Scatter scatter Scatter WRITES manual;
    /// Writes the active lanes side by side, and nothing after them.
    116 COMPRESS_STORE CompressStore compress_store MaskedStore WRITES manual;
    /// Reads one element for each active lane, from side by side.
    117 EXPAND_LOAD ExpandLoad expand_load MaskedLoad READS manual;
    /// The active lanes moved to the front; the rest are arbitrary.
    118 COMPRESS Compress compress Masked PURE manual;
    /// The front lanes spread over the active ones; the rest are arbitrary.
    119 EXPAND Expand expand Masked PURE manual;
    /// A scalar integer or pointer, plus `step` for each active lane.
    120 INDEX_UPDATE IndexUpdate index_update IndexUpdate PURE manual;

    /// A scalar in every lane.
    130 SPLAT Splat splat Unary PURE typed;
    /// The vector 0, 1, 2 and so on.
    131 IOTA Iota iota Nullary PURE typed;
    /// How many times larger scalable vectors are than their types say.
    132 VSCALE Vscale vscale Nullary PURE typed;
    /// Arbitrary if there is no such lane.
    133 EXTRACT_LANE ExtractLane extract_lane ExtractLane PURE manual;
    /// The vector with one lane replaced.
    134 INSERT_LANE InsertLane insert_lane InsertLane PURE manual;
    /// Has as many lanes as its pattern; a negative index gives an arbitrary lane.
    135 SHUFFLE Shuffle shuffle Shuffle PURE manual;
    /// The lanes in the opposite order.
    136 REVERSE Reverse reverse Unary PURE same;
    /// The lanes of `lhs`, then those of `rhs`.
    137 CONCAT Concat concat Binary PURE typed;
    /// Part `number` of a vector cut into parts of the result's type.
    138 EXTRACT_PART ExtractPart extract_part UnaryNumbered PURE manual;
    /// Folds the lanes in any order.
    139 REDUCE Reduce reduce Reduce PURE manual;
    /// Lane k is byte `rhs[k]` of the 16-byte `lhs`; zero from 128 up, arbitrary from 16 to 127.
    140 TABLE_LOOKUP TableLookup table_lookup Binary PURE typed;
    /// Sums of the signed products of neighbouring lanes, into fewer and wider lanes.
    141 DOT_PAIRS DotPairs dot_pairs Binary PURE typed;
    /// Sums of the unsigned absolute differences of neighbouring lanes, into fewer and wider lanes.
    142 SUM_ABS_DIFF SumAbsDiff sum_abs_diff Binary PURE typed;

    /// Whether some lane is active.
    150 MASK_ANY MaskAny mask_any Unary PURE test;
    /// Whether every lane is active.
    151 MASK_ALL MaskAll mask_all Unary PURE test;
    /// How many lanes are active.
    152 MASK_COUNT MaskCount mask_count Unary PURE typed;
    /// The index of the first active lane, or the lane count.
    153 MASK_FIRST MaskFirst mask_first Unary PURE typed;
    /// The mask whose lanes are active below an unsigned count, which may exceed the lanes.
    154 MASK_PREFIX MaskPrefix mask_prefix Unary PURE typed;
    /// The lanes before the first active one.
    155 MASK_BEFORE MaskBefore mask_before Unary PURE same;
    /// A fixed mask as an integer of at least as many bits: lane k is bit k, and the rest are zero.
    156 MASK_BITS MaskBits mask_bits Unary PURE typed;
    /// The fixed mask whose lane k is bit k of an integer.
    157 MASK_FROM_BITS MaskFromBits mask_from_bits Unary PURE typed;

    /// Calls an address. With `const` or `pure` it has fewer effects.
    170 CALL Call call Call<'a> ANY manual;
    /// Initializes the `va_list` that its operand points to.
    171 VA_START VaStart va_start Unary ANY void;
    /// Gives a scalar, or copies an aggregate to its one `destination`.
    172 VA_ARG VaArg va_arg VaArg<'a> ANY manual;
    /// Has the effects that its [`super::InlineAsm`] declares.
    173 ASM Asm asm Asm<'a> ANY manual;
    /// Has the effects that its [`super::Operation`] declares.
    174 CUSTOM Custom custom Custom<'a> ANY manual;

    /// Takes its one edge.
    190 JUMP Jump jump Jump ENDS manual;
    /// Takes one of two edges, by an `i1`.
    191 BRANCH Branch branch Branch ENDS manual;
    /// Takes the edge whose case equals an integer of at most 64 bits, or else the default.
    192 SWITCH Switch switch Switch ENDS manual;
    /// Takes the edge whose [`Function::edge_label`] is its operand. At most one to a function.
    193 INDIRECT_JUMP IndirectJump indirect_jump Unary ENDS manual;
    /// May take either edge if its assumption holds, and otherwise takes `original`.
    194 GUARD Guard guard Guard ENDS manual;
    /// Takes one value for each result in the function's signature.
    195 RETURN Return r#return Return<'a> ENDS manual;
    /// Undefined if reached.
    196 UNREACHABLE Unreachable unreachable Nullary ENDS void;
    /// Stops the program abnormally.
    197 TRAP Trap trap Nullary ENDS void;
}

impl Opcode {
    /// The opcode with this [`Opcode::name`], which has no suffix such as `.eq`.
    pub fn from_name(name: &str) -> Option<Opcode> {
        Opcode::ALL.iter().copied().find(|opcode| opcode.name() == name)
    }

    /// Two integer operands and a result, all of one type.
    pub fn is_int_binary(self) -> bool {
        (Opcode::ADD..=Opcode::UAVG).contains(&self)
            || matches!(self, Opcode::CLMUL | Opcode::CLMULR)
    }

    /// One integer operand and a result of the same type.
    pub fn is_int_unary(self) -> bool {
        (Opcode::ABS..=Opcode::BITREVERSE).contains(&self)
    }

    /// One of the `_overflow` forms, which have two results.
    pub fn is_overflow_check(self) -> bool {
        (Opcode::SADD_OVERFLOW..=Opcode::UMUL_OVERFLOW).contains(&self)
    }

    /// Two float operands and a result, all of one type.
    pub fn is_float_binary(self) -> bool {
        (Opcode::FADD..=Opcode::COPYSIGN).contains(&self)
    }

    /// One float operand and a result of the same type.
    pub fn is_float_unary(self) -> bool {
        (Opcode::FNEG..=Opcode::RINT).contains(&self)
    }

    /// One operand, converted to another type.
    pub fn is_cast(self) -> bool {
        (Opcode::ZEXT..=Opcode::MASK_CAST).contains(&self)
    }

    /// Each lane of the result depends only on the same lane of the operands, if it keeps their
    /// shape: a `bitcast` may not.
    pub fn is_lanewise(self) -> bool {
        self <= Opcode::PTRADD && !self.is_overflow_check() || self.is_cast()
    }

    /// Whether its two operands can be exchanged. False for comparisons, whatever their condition.
    pub fn is_commutative(self) -> bool {
        use Opcode as O;
        self.is_associative()
            || matches!(self, O::SMULH | O::UMULH | O::SADD_SAT | O::UADD_SAT | O::UAVG)
            || matches!(self, O::FADD | O::FMUL | O::FMIN | O::FMAX)
            || matches!(self, O::SADD_OVERFLOW | O::UADD_OVERFLOW)
            || matches!(self, O::SMUL_OVERFLOW | O::UMUL_OVERFLOW | O::CLMUL | O::CLMULR)
    }

    /// Exactly so, without fast math.
    pub fn is_associative(self) -> bool {
        use Opcode as O;
        matches!(self, O::ADD | O::MUL | O::AND | O::OR | O::XOR)
            || matches!(self, O::SMIN | O::SMAX | O::UMIN | O::UMAX)
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
