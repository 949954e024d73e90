//! The opcode table.
//!
//! A register is written at the instruction's width unless GCC's modifiers (`%w1`, `%x1`, `%b1`,
//! `%h1`, `%s1`, `%d1`, `%q1`) say otherwise. With one of the first two, an immediate 0 is the zero
//! register. An instruction on SVE registers has the width [`SCALABLE`]. The other escapes are:
//!
//! | Escape | Writes |
//! |---|---|
//! | `%R1` | a register at the width, or the zero register |
//! | `%E2` | the operand, and the adjustment in the next one |
//! | `%V1` | a vector or predicate register, in lanes of the instruction's last listed operand |
//! | `%W1`, `%N1`, `%F1` | the same with twice the lane size; in 8 bytes; in 16 bytes |
//! | `%Q1`, `%B1`, `%D1` | the same with a quarter of the lane size; in bytes; in 8-byte lanes |
//! | `%L1`, `%K1` | a vector register with only its lane size; a scalar of the lane size |
//! | `%G1` | a general register that suits the lane size |
//! | `%C3`, `%T1` | a condition's name; the size letter of an SVE access, from that operand |
//! | `%z`, `%y` | the suffix of an access of the width; `b` or `h` for a narrow one |

use passel_sdk::mir::{Address, Bank, OperandSpec, Reg, RegClass, Role, Source};

use crate::Condition;

pub const SCALABLE: u8 = RegClass::SCALABLE;

const PLAIN: OperandSpec = OperandSpec::PLAIN;
const CONDITION: OperandSpec = PLAIN.or_immediate(0, 13);
const LANE: OperandSpec = PLAIN.or_immediate(1, 8);
const ANY_OUT: OperandSpec = PLAIN.with_role(Role::DEF);
const ANY_OR_NUMBER: OperandSpec = PLAIN.or_immediate(i64::MIN, i64::MAX);
const OUT: OperandSpec = OperandSpec::output(Bank::INTEGER);
const EARLY: OperandSpec = OUT.with_role(Role::EARLY_DEF);
const IN: OperandSpec = OperandSpec::input(Bank::INTEGER);
const IN_OR_ZERO: OperandSpec = IN.or_immediate(0, 0);
const IN_OR_NUMBER: OperandSpec = IN.or_immediate(i64::MIN, i64::MAX);
const VECTOR_OUT: OperandSpec = OperandSpec::output(Bank::VECTOR);
const VECTOR_IN: OperandSpec = OperandSpec::input(Bank::VECTOR);
const VECTOR_TIED: OperandSpec = OperandSpec::tied(Bank::VECTOR);
const MASK_OUT: OperandSpec = OperandSpec::output(Bank::PREDICATE);
const MASK_IN: OperandSpec = OperandSpec::input(Bank::PREDICATE);

passel_sdk::machine_instructions! {
    /// Integer arithmetic. `adjustment` is an [`Adjustment`](crate::immediates::Adjustment) of `right`.
    format Arithmetic(ArithmeticOp) [] "%m %0,%R1,%E2" {
        result: Reg = OUT,
        left: Source = IN_OR_ZERO,
        right: Source = IN_OR_NUMBER,
        adjustment: Option<i64> = PLAIN,
    } {
        Add "add", Sub "sub", And "and", Orr "orr", Eor "eor", Bic "bic", Orn "orn", Eon "eon",
        Lsl "lsl", Lsr "lsr", Asr "asr", Ror "ror", Mul "mul", Smulh "smulh", Umulh "umulh",
        Sdiv "sdiv", Udiv "udiv",
        Adds "adds" [SETS_FLAGS], Subs "subs" [SETS_FLAGS], Ands "ands" [SETS_FLAGS],
    }

    /// Sets only the flags.
    format Compare(CompareOp) [SETS_FLAGS] "%m %0,%E1" {
        left: Reg = PLAIN,
        right: Source = ANY_OR_NUMBER,
        adjustment: Option<i64> = PLAIN,
    } { Cmp "cmp", Cmn "cmn", Tst "tst", Fcmp "fcmp", Fcmpe "fcmpe", FcmpZero "fcmp" = "%m %0,0.0" }

    /// Compares if `condition` holds, and otherwise sets the flags to `flags`.
    format ConditionalCompare(ConditionalCompareOp) [SETS_FLAGS READS_FLAGS] "%m %0,%1,%2,%C3" {
        left: Reg = PLAIN,
        right: Source = PLAIN.or_immediate(0, 31),
        flags: i64 = PLAIN.or_immediate(0, 15),
        condition: Condition = CONDITION,
    } { Ccmp "ccmp", Ccmn "ccmn", Fccmp "fccmp" }

    /// `if_true`, or else `if_false` as it is, incremented, inverted or negated.
    format Choose(ChooseOp) [READS_FLAGS] "%m %0,%R1,%R2,%C3" {
        result: Reg = ANY_OUT,
        if_true: Source = PLAIN.or_immediate(0, 0),
        if_false: Source = PLAIN.or_immediate(0, 0),
        condition: Condition = CONDITION,
    } { Cset "cset" = "%m %0,%C3", Csel "csel", Csinc "csinc", Csinv "csinv", Csneg "csneg", Fcsel "fcsel" }

    /// Three sources: a product and an addend.
    format Fused(FusedOp) [] "%m %0,%1,%2,%R3" {
        result: Reg = ANY_OUT,
        left: Reg = PLAIN,
        right: Reg = PLAIN,
        addend: Source = PLAIN.or_immediate(0, 0),
    } {
        Madd "madd", Msub "msub", Fmadd "fmadd", Fmsub "fmsub", Fnmsub "fnmsub",
        Smaddl "smaddl" = "%m %0,%w1,%w2,%R3", Umaddl "umaddl" = "%m %0,%w1,%w2,%R3",
        Smsubl "smsubl" = "%m %0,%w1,%w2,%R3", Umsubl "umsubl" = "%m %0,%w1,%w2,%R3",
    }

    /// Moves `length` bits from or to `position`, and extends them.
    format BitField(BitFieldOp) [] "%m %0,%1,%2,%3" {
        result: Reg = OUT,
        source: Reg = IN,
        position: i64 = PLAIN.or_immediate(0, 63),
        length: i64 = PLAIN.or_immediate(1, 64),
    } { Ubfx "ubfx", Sbfx "sbfx", Ubfiz "ubfiz", Sbfiz "sbfiz" }

    /// A scalar operation on one register. A conversion's width is that of its result.
    format Compute(ComputeOp) [] "%m %0,%1" { result: Reg = ANY_OUT, source: Reg = PLAIN } {
        Mov "mov", Clz "clz", Rbit "rbit", Rev "rev", Rev16 "rev16", Fmov "fmov", Fneg "fneg",
        Fabs "fabs", Fsqrt "fsqrt", Frintm "frintm", Frintp "frintp", Frintz "frintz",
        Frintx "frintx",
        ScvtfW "scvtf" = "%m %0,%w1", UcvtfW "ucvtf" = "%m %0,%w1",
        ScvtfX "scvtf" = "%m %0,%x1", UcvtfX "ucvtf" = "%m %0,%x1",
        FcvtH "fcvt" = "%m %0,%h1",
        FcvtS "fcvt" = "%m %0,%s1", FcvtzsS "fcvtzs" = "%m %0,%s1", FcvtzuS "fcvtzu" = "%m %0,%s1",
        FcvtD "fcvt" = "%m %0,%d1", FcvtzsD "fcvtzs" = "%m %0,%d1", FcvtzuD "fcvtzu" = "%m %0,%d1",
    }

    format FloatBinary(FloatBinaryOp) [] "%m %0,%1,%2" { result: Reg = VECTOR_OUT, left: Reg = VECTOR_IN, right: Reg = VECTOR_IN } {
        Fadd "fadd", Fsub "fsub", Fmul "fmul", Fdiv "fdiv", Fminnm "fminnm", Fmaxnm "fmaxnm",
    }

    /// Makes a number or an address from nothing, in as many instructions as that takes.
    format Make(MakeOp) [] "" { result: Reg = ANY_OUT, source: Source = ANY_OR_NUMBER.or_memory() } {
        Number "",
        /// The operand is the bits of an `f64`.
        FloatNumber "",
        AddressOf "" [ADDRESS_ONLY],
        /// The page that a symbol is in. An address with that base and that anchor completes it.
        Page "adrp" = "%m %0,%c1",
        GotEntry "" = "adrp %0,:got:%c1\n\tldr %0,[%0,:got_lo12:%c1]",
        ThreadPointer "" = "mrs %0,tpidr_el0",
        LocalThreadAddress "" = "mrs %0,tpidr_el0\n\tadd %0,%0,:tprel_hi12:%c1,lsl 12\n\tadd %0,%0,:tprel_lo12_nc:%c1",
        ThreadOffset "" = "adrp %0,:gottprel:%c1\n\tldr %0,[%0,:gottprel_lo12:%c1]",
    }

    /// A load of `width` bytes into either bank. With write-back, the new base is an extra operand.
    format Load(LoadOp) [VARIADIC] "%m%y %0,%1" { result: Reg = ANY_OUT, address: Address = PLAIN } {
        Ldr "ldr",
        /// Extends the sign to 8 bytes, or to 4.
        Ldrs "ldrs" = "%m%z %x0,%1", LdrsWord "ldrs" = "%m%z %w0,%1",
        Ldar "ldar" [VOLATILE],
    }

    format Store(StoreOp) [STORES VARIADIC] "%m%y %R1,%0" { address: Address = PLAIN, value: Source = PLAIN.or_immediate(0, 0) } {
        Str "str", Stlr "stlr" [VOLATILE],
    }

    format LoadPair(LoadPairOp) [VARIADIC] "%m %0,%1,%2" { first: Reg = ANY_OUT, second: Reg = ANY_OUT, address: Address = PLAIN } { Ldp "ldp" }

    format StorePair(StorePairOp) [STORES VARIADIC] "%m %R1,%R2,%0" {
        address: Address = PLAIN,
        first: Source = PLAIN.or_immediate(0, 0),
        second: Source = PLAIN.or_immediate(0, 0),
    } { Stp "stp" }

    /// The number is the operation's encoding.
    format Prefetch(PrefetchOp) [VOLATILE] "prfm %1,%0" { address: Address = PLAIN, number: i64 = PLAIN } { Prfm "prfm" }

    /// An atomic change of memory that both acquires and releases: a loop, or one instruction of LSE.
    format Atomic(AtomicRmwOp) [STORES VOLATILE]
        "1:\tldaxr%y %0,%3\n\t%m %1,%0,%2\n\tstlxr%y w16,%1,%3\n\tcbnz w16,1b"
    {
        old: Reg = EARLY,
        scratch: Reg = EARLY,
        value: Reg = IN,
        address: Address = PLAIN,
    } {
        LoopAdd "add", LoopSub "sub", LoopAnd "and", LoopOr "orr", LoopXor "eor",
        LoopSwap "" = "1:\tldaxr%y %0,%3\n\tstlxr%y w16,%2,%3\n\tcbnz w16,1b",
        Swpal "swpal" = "%m%y %2,%0,%3", Ldaddal "ldaddal" = "%m%y %2,%0,%3",
        Ldclral "ldclral" = "%m%y %2,%0,%3", Ldsetal "ldsetal" = "%m%y %2,%0,%3",
        Ldeoral "ldeoral" = "%m%y %2,%0,%3",
    }

    /// `expected` is zero-extended. The flags say `eq` if it was found.
    format CompareExchange(CompareExchangeOp) [STORES VOLATILE SETS_FLAGS] "" {
        old: Reg = EARLY,
        expected: Reg = IN,
        replacement: Reg = IN,
        address: Address = PLAIN,
    } {
        LoopExchange "" = "1:\tldaxr%y %0,%3\n\tcmp %0,%1\n\tb.ne 2f\n\tstlxr%y w16,%2,%3\n\tcbnz w16,1b\n2:",
        Casal "casal" = "mov %0,%1\n\t%m%y %0,%2,%3\n\tcmp %0,%1",
    }

    /// Branches on the flags, on whether `value` is zero, or on one of its bits. For the last two,
    /// `eq` means zero or clear.
    format Branch(BranchOp) [TERMINATOR CONDITIONAL] "" {
        condition: Condition = CONDITION,
        value: Option<Reg> = IN,
        bit: Option<i64> = PLAIN.or_immediate(0, 63),
    } { OnFlags "" [READS_FLAGS], OnRegister "" }

    /// Goes to an address. Arguments, results, clobbers and a jump table are extra operands.
    format Transfer(TransferOp) [VARIADIC] "%m %c0" { target: Source = IN_OR_NUMBER } {
        Bl "bl" [CALL SETS_FLAGS], Blr "blr" [CALL SETS_FLAGS] = "%m %x0",
        TailB "b" [TERMINATOR RETURN], TailBr "br" [TERMINATOR RETURN] = "%m %x0",
        Br "br" [TERMINATOR INDIRECT] = "%m %x0",
        /// Leaves in `x0` the variable's distance from the thread pointer.
        CallForThreadLocal "" [CALL SETS_FLAGS]
            = "adrp x0,:tlsdesc:%c0\n\tldr x1,[x0,:tlsdesc_lo12:%c0]\n\tadd x0,x0,:tlsdesc_lo12:%c0\n\t.tlsdesccall %c0\n\tblr x1",
    }

    /// An instruction whose operands, if any, are extra.
    format Bare(BareOp) [VOLATILE VARIADIC] "%m" {} {
        Ret "ret" [TERMINATOR RETURN], Brk "brk 1000" [TERMINATOR],
        Dmb "dmb ish" [STORES], DmbLoads "dmb ishld" [STORES],
        /// These take the arguments of the C functions in `x0` to `x2`, and change them.
        CopyForward "cpyf" [STORES SETS_FLAGS] = "%mp [x0]!,[x1]!,x2!\n\t%mm [x0]!,[x1]!,x2!\n\t%me [x0]!,[x1]!,x2!",
        CopyBytes "cpy" [STORES SETS_FLAGS] = "%mp [x0]!,[x1]!,x2!\n\t%mm [x0]!,[x1]!,x2!\n\t%me [x0]!,[x1]!,x2!",
        SetBytes "set" [STORES SETS_FLAGS] = "%mp [x0]!,x2!,x1\n\t%mm [x0]!,x2!,x1\n\t%me [x0]!,x2!,x1",
        /// Fails unless the flags say `eq`.
        CheckCanary "" [READS_FLAGS CALL] = "b.eq 1f\n\tbl __stack_chk_fail\n1:",
    }

    /// A vector operation on two sources, without a predicate. `lane` is in bytes.
    format Binary(BinaryOp) [] "%m %V0,%V1,%V2" {
        result: Reg = ANY_OUT,
        left: Reg = PLAIN,
        right: Source = ANY_OR_NUMBER,
        lane: i64 = LANE,
    } {
        Vadd "add", Vsub "sub", Vmul "mul", Vand "and", Vorr "orr", Veor "eor", Vbic "bic",
        Vorn "orn", Smin "smin", Smax "smax", Umin "umin", Umax "umax", Sqadd "sqadd",
        Uqadd "uqadd", Sqsub "sqsub", Uqsub "uqsub", Urhadd "urhadd", Uabd "uabd", Umaxp "umaxp",
        Uminp "uminp", Addp "addp",
        Shl "shl", Ushr "ushr", Sshr "sshr", Ushl "ushl", Sshl "sshl", Zlsl "lsl", Zlsr "lsr",
        Zasr "asr", Cmeq "cmeq", Cmge "cmge", Cmgt "cmgt", Cmhs "cmhs", Cmhi "cmhi", Cmle "cmle",
        Cmlt "cmlt", Cmtst "cmtst",
        Vfadd "fadd", Vfsub "fsub", Vfmul "fmul", Vfdiv "fdiv", Vfminnm "fminnm", Vfmaxnm "fmaxnm",
        Fcmeq "fcmeq", Fcmge "fcmge", Fcmgt "fcmgt", Zip1 "zip1", Zip2 "zip2", Uzp1 "uzp1",
        Uzp2 "uzp2", Trn1 "trn1", Trn2 "trn2",
        Tbl "tbl" = "%m %V0,{%F1},%V2",
        /// These read the low halves of their sources, or with a 2 the high ones.
        Smull "smull" = "%m %W0,%N1,%N2", Umull "umull" = "%m %W0,%N1,%N2",
        Sshll "sshll" = "%m %W0,%N1,%N2", Ushll "ushll" = "%m %W0,%N1,%N2",
        Shll "shll" = "%m %W0,%N1,%N2",
        Smull2 "smull2" = "%m %W0,%F1,%F2", Umull2 "umull2" = "%m %W0,%F1,%F2",
        Sshll2 "sshll2" = "%m %W0,%F1,%F2", Ushll2 "ushll2" = "%m %W0,%F1,%F2",
        Shll2 "shll2" = "%m %W0,%F1,%F2",
        /// `right` is the number of a lane.
        ZdupLane "mov" = "%m %V0,%K1",
        DupLane "dup" = "%m %V0,%L1[%2]", MovLane "dup" = "%m %K0,%L1[%2]", Umov "umov" = "%m %G0,%L1[%2]",
        /// `left` is a predicate.
        Compact "compact" = "%m %V0,%1,%V2",
        Uaddv "uaddv" = "%m %d0,%1,%V2",
        Zsminv "sminv" = "%m %K0,%1,%V2", Zsmaxv "smaxv" = "%m %K0,%1,%V2",
        Zuminv "uminv" = "%m %K0,%1,%V2", Zumaxv "umaxv" = "%m %K0,%1,%V2",
        Andv "andv" = "%m %K0,%1,%V2", Orv "orv" = "%m %K0,%1,%V2", Eorv "eorv" = "%m %K0,%1,%V2",
        Faddv "faddv" = "%m %K0,%1,%V2", Zfminnmv "fminnmv" = "%m %K0,%1,%V2",
        Zfmaxnmv "fmaxnmv" = "%m %K0,%1,%V2", Lastb "lastb" = "%m %K0,%1,%V2",
        Cntp "cntp" = "%m %x0,%1,%V2",
        Brkb "brkb" = "%m %V0,%1/z,%V2",
        Fill "mov" = "%m %V0,%1/z,%2",
        Zabs "abs" = "%m %V0,%1/m,%V2", Zcnt "cnt" = "%m %V0,%1/m,%V2",
        Zclz "clz" = "%m %V0,%1/m,%V2", Zrbit "rbit" = "%m %V0,%1/m,%V2",
        Revb "revb" = "%m %V0,%1/m,%V2", Zsxtb "sxtb" = "%m %V0,%1/m,%V2",
        Zsxth "sxth" = "%m %V0,%1/m,%V2", Zsxtw "sxtw" = "%m %V0,%1/m,%V2",
        Zuxtb "uxtb" = "%m %V0,%1/m,%V2", Zuxth "uxth" = "%m %V0,%1/m,%V2",
        Zuxtw "uxtw" = "%m %V0,%1/m,%V2", Zfneg "fneg" = "%m %V0,%1/m,%V2",
        Zfabs "fabs" = "%m %V0,%1/m,%V2", Zfsqrt "fsqrt" = "%m %V0,%1/m,%V2",
        Zfrintm "frintm" = "%m %V0,%1/m,%V2", Zfrintp "frintp" = "%m %V0,%1/m,%V2",
        Zfrintz "frintz" = "%m %V0,%1/m,%V2", Zfrintx "frintx" = "%m %V0,%1/m,%V2",
        Zscvtf "scvtf" = "%m %V0,%1/m,%V2", Zucvtf "ucvtf" = "%m %V0,%1/m,%V2",
        Zfcvtzs "fcvtzs" = "%m %V0,%1/m,%V2", Zfcvtzu "fcvtzu" = "%m %V0,%1/m,%V2",
        /// Conversions between lanes of 4 and 8 bytes, for which `lane` is 4.
        WidenFcvt "fcvt" = "%m %W0,%1/m,%V2", WidenScvtf "scvtf" = "%m %W0,%1/m,%V2",
        WidenUcvtf "ucvtf" = "%m %W0,%1/m,%V2", WidenFcvtzs "fcvtzs" = "%m %W0,%1/m,%V2",
        WidenFcvtzu "fcvtzu" = "%m %W0,%1/m,%V2",
        NarrowFcvt "fcvt" = "%m %V0,%1/m,%W2", NarrowScvtf "scvtf" = "%m %V0,%1/m,%W2",
        NarrowUcvtf "ucvtf" = "%m %V0,%1/m,%W2", NarrowFcvtzs "fcvtzs" = "%m %V0,%1/m,%W2",
        NarrowFcvtzu "fcvtzu" = "%m %V0,%1/m,%W2",
    }

    /// A vector operation on one source. For those that widen or narrow, `lane` is the narrow one.
    format Unary(UnaryOp) [] "%m %V0,%V1" { result: Reg = ANY_OUT, source: Reg = PLAIN, lane: i64 = LANE } {
        Vabs "abs", Vneg "neg", Vnot "not", Cnt "cnt", Vclz "clz", Vrbit "rbit", Vrev16 "rev16",
        Rev32 "rev32", Rev64 "rev64", Zrev "rev", Vfneg "fneg", Vfabs "fabs", Vfsqrt "fsqrt",
        Vfrintm "frintm", Vfrintp "frintp", Vfrintz "frintz", Vfrintx "frintx", Scvtf "scvtf",
        Ucvtf "ucvtf", Fcvtzs "fcvtzs", Fcvtzu "fcvtzu",
        Xtn "xtn" = "%m %N0,%W1", Fcvtn "fcvtn" = "%m %N0,%W1",
        Fcvtl "fcvtl" = "%m %W0,%N1",
        Fcvtl2 "fcvtl2" = "%m %W0,%F1",
        Uaddlp "uaddlp" = "%m %W0,%F1",
        Addv "addv" = "%m %K0,%V1", Sminv "sminv" = "%m %K0,%V1", Smaxv "smaxv" = "%m %K0,%V1",
        Uminv "uminv" = "%m %K0,%V1", Umaxv "umaxv" = "%m %K0,%V1",
        Dup "dup" = "%m %V0,%G1",
    }

    /// A vector operation that overwrites `kept`.
    format Accumulate(AccumulateOp) [] "%m %V0,%V2,%V3" {
        result: Reg = VECTOR_OUT,
        kept: Reg = VECTOR_TIED,
        left: Reg = PLAIN,
        right: Source = ANY_OR_NUMBER,
        lane: i64 = LANE,
    } {
        Mla "mla", Mls "mls", Fmla "fmla", Fmls "fmls", Bsl "bsl", Bit "bit", Bif "bif",
        Tbx "tbx" = "%m %V0,{%F2},%V3",
        /// `right` is the number of the lane to replace.
        InsertLane "ins" = "%m %L0[%3],%L2[0]", InsertGeneral "ins" = "%m %L0[%3],%G2",
        /// `left` is a predicate.
        Zmul "mul" = "%m %V0,%2/m,%V0,%V3", Zsmulh "smulh" = "%m %V0,%2/m,%V0,%V3",
        Zumulh "umulh" = "%m %V0,%2/m,%V0,%V3", Zsdiv "sdiv" = "%m %V0,%2/m,%V0,%V3",
        Zudiv "udiv" = "%m %V0,%2/m,%V0,%V3", Zsmin "smin" = "%m %V0,%2/m,%V0,%V3",
        Zsmax "smax" = "%m %V0,%2/m,%V0,%V3", Zumin "umin" = "%m %V0,%2/m,%V0,%V3",
        Zumax "umax" = "%m %V0,%2/m,%V0,%V3", Zuabd "uabd" = "%m %V0,%2/m,%V0,%V3",
        ShiftLeft "lsl" = "%m %V0,%2/m,%V0,%V3", ShiftRight "lsr" = "%m %V0,%2/m,%V0,%V3",
        ShiftSigned "asr" = "%m %V0,%2/m,%V0,%V3", Zfdiv "fdiv" = "%m %V0,%2/m,%V0,%V3",
        Zfminnm "fminnm" = "%m %V0,%2/m,%V0,%V3", Zfmaxnm "fmaxnm" = "%m %V0,%2/m,%V0,%V3",
        /// Sums of four products of lanes a quarter the size.
        Sdot "sdot" = "%m %V0,%Q2,%Q3", Udot "udot" = "%m %V0,%Q2,%Q3",
    }

    /// Three sources and no tie: `ext` with an immediate first, or an SVE operation with a predicate.
    format Governed(GovernedOp) [] "%m %V0,%1/z,%V2,%V3" {
        result: Reg = ANY_OUT,
        governor: Source = MASK_IN.or_immediate(0, 15),
        left: Reg = PLAIN,
        right: Source = ANY_OR_NUMBER,
        lane: i64 = LANE,
    } {
        Ext "ext" = "%m %V0,%V2,%V3,%1",
        Sel "sel" = "%m %V0,%1,%V2,%V3",
        /// The result is tied by an extra operand.
        Zfmla "fmla" [VARIADIC] = "%m %V0,%1/m,%V2,%V3",
        Pand "and", Porr "orr", Peor "eor", Pbic "bic", Histcnt "histcnt", Zfcmeq "fcmeq",
        Fcmne "fcmne", Zfcmge "fcmge", Zfcmgt "fcmgt", Fcmuo "fcmuo",
        Cmpeq "cmpeq" [SETS_FLAGS], Cmpne "cmpne" [SETS_FLAGS], Cmplt "cmplt" [SETS_FLAGS], Cmple "cmple" [SETS_FLAGS],
        Cmpgt "cmpgt" [SETS_FLAGS], Cmpge "cmpge" [SETS_FLAGS], Cmplo "cmplo" [SETS_FLAGS], Cmpls "cmpls" [SETS_FLAGS],
        Cmphi "cmphi" [SETS_FLAGS], Cmphs "cmphs" [SETS_FLAGS],
    }

    /// Makes a vector or a predicate from nothing. `number` may be shifted by `adjustment`.
    format Splat(SplatOp) [] "%m %V0,%E1" {
        result: Reg = ANY_OUT,
        number: i64 = PLAIN,
        adjustment: Option<i64> = PLAIN,
        lane: i64 = LANE,
    } {
        Movi "movi", Mvni "mvni", Zmov "mov", Zdupm "dupm",
        Ptrue "ptrue" = "%m %V0", Pfalse "pfalse" = "%m %V0", Index "index" = "%m %V0,0,1",
        /// `number` times as many as a vector has lanes.
        CountLanes "cnt" = "%m%T3 %x0,all,mul %1",
    }

    /// The lanes whose number plus `from` is below `to`.
    format While(WhileOp) [SETS_FLAGS] "%m %V0,%R1,%R2" {
        result: Reg = MASK_OUT,
        from: Source = IN_OR_ZERO,
        to: Reg = IN,
        lane: i64 = LANE,
    } { Whilelo "whilelo", Whilels "whilels" }

    /// Sets the flags to `ne` if a lane is active in both.
    format TestPredicate(TestPredicateOp) [SETS_FLAGS] "%m %0,%V1" { governor: Reg = MASK_IN, mask: Reg = MASK_IN, lane: i64 = LANE } { Ptest "ptest" }

    /// An SVE load of elements of `size` bytes into lanes of `lane` bytes. The index may be a vector.
    format ScalableLoad(ScalableLoadOp) [VARIADIC] "%m%T3 %V0,%1/z,%2" {
        result: Reg = VECTOR_OUT,
        mask: Reg = MASK_IN,
        address: Address = PLAIN,
        size: i64 = LANE,
        lane: i64 = LANE,
    } {
        Ld1 "ld1", Ld1s "ld1s",
        /// The mask of what was read is an extra result.
        Ldff1 "ldff1" [VOLATILE] = "setffr\n\t%m%T3 %V0,%1/z,%2\n\trdffr %B5,%1/z",
    }

    format ScalableStore(ScalableStoreOp) [STORES] "%m%T3 %V1,%2,%0" {
        address: Address = PLAIN,
        value: Reg = VECTOR_IN,
        mask: Reg = MASK_IN,
        size: i64 = LANE,
        lane: i64 = LANE,
    } { St1 "st1" }
}
