//! The opcode table.
//!
//! A `d` register is written as its low `s` register if the width is 4, and a `q` register as its low
//! `d` register unless the width is 16. An immediate gets a `#`. These escapes are GCC's:
//!
//! | Escape | Writes |
//! |---|---|
//! | `%c1`, `%a1` | an immediate without its `#`; a register as an address |
//! | `%P1`, `%p1`, `%q1` | a `d` register; its high `s` register; a `q` register |
//! | `%e1`, `%f1` | the low and the high `d` register of a `q` register |
//! | `%Q1`, `%R1`, `%H1` | the register; and, for both others, the next one |
//! | `%?` | the condition under which the instruction runs, if it is in a predicated block |
//!
//! And these are our own:
//!
//! | Escape | Writes |
//! |---|---|
//! | `%s1` | the low `s` register of a `d` register |
//! | `%E2` | the operand, and the shift in the next one |
//! | `%C3` | a condition's name |
//! | `%L1`, `%K1` | the lane of a `q` register that operand 2 numbers; that operand 3 numbers |
//! | `%V1`, `%T1` | a list of the `d` registers that the width covers; of both |
//! | `%M0` | a list of the registers whose numbers are the operand's set bits |
//! | `%z`, `%Z` | the bits in a lane, from the instruction's last listed operand; twice that |
//! | `%y`, `%w` | `b` or `h` for a narrow access; `.f32` or `.f64` for the width |

use passel_sdk::mir::{Address, Bank, OperandSpec, Reg, Role, Source};

use crate::Condition;
use crate::registers::{FLOATS, QUADS};

const PLAIN: OperandSpec = OperandSpec::PLAIN;
const CONDITION: OperandSpec = PLAIN.or_immediate(0, 13);
const SHIFT: OperandSpec = PLAIN.or_immediate(1, 127);
const LANE: OperandSpec = PLAIN.or_immediate(1, 8);
const ANY_OUT: OperandSpec = PLAIN.with_role(Role::DEF);
const ANY_OR_NUMBER: OperandSpec = PLAIN.or_immediate(i64::MIN, i64::MAX);
const OUT: OperandSpec = OperandSpec::output(Bank::INTEGER);
const EARLY: OperandSpec = OUT.with_role(Role::EARLY_DEF);
const IN: OperandSpec = OperandSpec::input(Bank::INTEGER);
const IN_OR_NUMBER: OperandSpec = IN.or_immediate(i64::MIN, i64::MAX);
const FLOAT_OUT: OperandSpec = OperandSpec::output(FLOATS);
const FLOAT_IN: OperandSpec = OperandSpec::input(FLOATS);
const QUAD_OUT: OperandSpec = OperandSpec::output(QUADS);
const QUAD_IN: OperandSpec = OperandSpec::input(QUADS);

passel_sdk::machine_instructions! {
    /// Integer arithmetic. `shift` is a [`Shift`](crate::immediates::Shift) of `right`.
    format Arithmetic(ArithmeticOp) [] "%m%? %0,%1,%E2" {
        result: Reg = OUT,
        left: Reg = IN,
        right: Source = IN_OR_NUMBER,
        shift: Option<i64> = SHIFT,
    } {
        Add "add", Sub "sub", Rsb "rsb", And "and", Orr "orr", Eor "eor", Bic "bic", Lsl "lsl",
        Lsr "lsr", Asr "asr", Ror "ror", Mul "mul", Smmul "smmul", Sdiv "sdiv", Udiv "udiv",
        Qadd "qadd", Qsub "qsub", Uxtab "uxtab", Uxtah "uxtah", Sxtab "sxtab", Sxtah "sxtah",
        Adds "adds" [SETS_FLAGS], Subs "subs" [SETS_FLAGS], Rsbs "rsbs" [SETS_FLAGS],
        Ands "ands" [SETS_FLAGS], Orrs "orrs" [SETS_FLAGS], Eors "eors" [SETS_FLAGS],
        Bics "bics" [SETS_FLAGS], Lsls "lsls" [SETS_FLAGS], Lsrs "lsrs" [SETS_FLAGS],
        Asrs "asrs" [SETS_FLAGS],
        Adc "adc" [READS_FLAGS], Sbc "sbc" [READS_FLAGS], Sbcs "sbcs" [READS_FLAGS SETS_FLAGS],
    }

    /// An integer operation on one source.
    format Compute(ComputeOp) [] "%m%? %0,%E1" { result: Reg = OUT, source: Reg = IN, shift: Option<i64> = SHIFT } {
        Mov "mov", Mvn "mvn", Clz "clz", Rbit "rbit", Rev "rev", Rev16 "rev16", Uxtb "uxtb",
        Uxth "uxth", Sxtb "sxtb", Sxth "sxth",
    }

    /// Sets only the flags. The floating-point comparisons take `d` registers.
    format Compare(CompareOp) [SETS_FLAGS] "%m %0,%E1" {
        left: Reg = PLAIN,
        right: Source = ANY_OR_NUMBER,
        shift: Option<i64> = SHIFT,
    } {
        Cmp "cmp", Cmn "cmn", Tst "tst",
        Vcmp "vcmp" = "%m%w %0,%1\n\tvmrs APSR_nzcv,fpscr",
        Vcmpe "vcmpe" = "%m%w %0,%1\n\tvmrs APSR_nzcv,fpscr",
    }

    /// Compares if `condition` holds, and otherwise keeps the flags.
    format ConditionalCompare(ConditionalCompareOp) [SETS_FLAGS READS_FLAGS] "%m%C3 %0,%E1" {
        left: Reg = IN,
        right: Source = IN_OR_NUMBER,
        shift: Option<i64> = SHIFT,
        condition: Condition = CONDITION,
    } { CmpIf "cmp", CmnIf "cmn" }

    /// Changes `kept` only if `condition` holds.
    format Conditional(ConditionalOp) [READS_FLAGS] "%m%C4 %0,%0,%E2" {
        result: Reg = ANY_OUT,
        kept: Reg = PLAIN.with_role(Role::TIED),
        source: Source = ANY_OR_NUMBER,
        shift: Option<i64> = SHIFT,
        condition: Condition = CONDITION,
    } {
        AddIf "add", SubIf "sub", RsbIf "rsb", AndIf "and", OrrIf "orr", EorIf "eor",
        MovIf "mov" = "%m%C4 %0,%E2", MvnIf "mvn" = "%m%C4 %0,%E2", MovwIf "movw" = "%m%C4 %0,%2",
        VmovIf "vmov" = "%m%C4%w %0,%2", VnegIf "vneg" = "%m%C4%w %0,%2",
        VmovQuadIf "vmov" = "%m%C4.f64 %e0,%e2\n\t%m%C4.f64 %f0,%f2",
    }

    /// `value` if `condition` holds, and otherwise 0.
    format Set(SetOp) [READS_FLAGS] "mov %0,#0\n\tmov%C2 %0,%1" {
        result: Reg = OUT,
        value: i64 = PLAIN.or_immediate(-1, 1),
        condition: Condition = CONDITION,
    } { SetIf "" }

    /// A product and an addend.
    format Fused(FusedOp) [] "%m%? %0,%1,%2,%3" { result: Reg = OUT, left: Reg = IN, right: Reg = IN, addend: Reg = IN } {
        Mla "mla", Mls "mls",
    }

    format LongMultiply(LongMultiplyOp) [] "%m%? %0,%1,%2,%3" { low: Reg = OUT, high: Reg = OUT, left: Reg = IN, right: Reg = IN } {
        LongUnsigned "umull", LongSigned "smull",
    }

    /// Extends the `length` bits at `position`.
    format BitField(BitFieldOp) [] "%m%? %0,%1,%2,%3" {
        result: Reg = OUT,
        source: Reg = IN,
        position: i64 = PLAIN.or_immediate(0, 31),
        length: i64 = PLAIN.or_immediate(1, 32),
    } { Ubfx "ubfx", Sbfx "sbfx" }

    /// Makes a number or an address from nothing, in as many instructions as that takes.
    format Make(MakeOp) [] "" { result: Reg = OUT, source: Source = ANY_OR_NUMBER.or_memory() } {
        Number "",
        AddressOf "" [ADDRESS_ONLY],
        GotEntry "",
        ThreadPointer "" = "mrc p15,0,%0,c13,c0,3",
        /// A variable's distance from the thread pointer: known when linking, or from the table.
        LocalThreadOffset "", ThreadOffset "",
        /// What `__tls_get_addr` takes.
        ThreadIndex "",
    }

    /// A floating-point or vector constant of `width` bytes, as its low and its high 8.
    format Literal(LiteralOp) [] "" { result: Reg = ANY_OUT, low: i64 = PLAIN, high: i64 = PLAIN } { Constant "" }

    /// A load of `width` bytes. With write-back, the new base is an extra operand.
    format Load(LoadOp) [VARIADIC] "%m%y%? %0,%1" { result: Reg = ANY_OUT, address: Address = PLAIN } {
        Ldr "ldr", Ldrs "ldrs",
        /// Needs an address that is a multiple of 4.
        Vldr "vldr" = "%m%? %0,%1",
        Vld1 "vld1.8" = "%m %V0,%1",
        Vld1Byte "vld1.8" = "%m {%e0[]},%1", Vld1Half "vld1.16" = "%m {%e0[]},%1",
        Vld1Word "vld1.32" = "%m {%e0[]},%1",
    }

    format Store(StoreOp) [STORES VARIADIC] "%m%y%? %1,%0" { address: Address = PLAIN, value: Reg = PLAIN } {
        Str "str",
        Vstr "vstr" = "%m%? %1,%0",
        Vst1 "vst1.8" = "%m %V1,%0",
        Vst1Byte "vst1.8" = "%m {%e1[0]},%0", Vst1Half "vst1.16" = "%m {%e1[0]},%0",
        Vst1Word "vst1.32" = "%m {%e1[0]},%0",
    }

    format LoadPair(LoadPairOp) [VARIADIC] "%m%? %0,%1,%2" { first: Reg = OUT, second: Reg = OUT, address: Address = PLAIN } { Ldrd "ldrd" }

    format StorePair(StorePairOp) [STORES VARIADIC] "%m%? %1,%2,%0" { address: Address = PLAIN, first: Reg = IN, second: Reg = IN } { Strd "strd" }

    format Prefetch(PrefetchOp) [VOLATILE] "%m %0" { address: Address = PLAIN } { Pld "pld" }

    /// An atomic change of memory, which orders nothing.
    format Atomic(AtomicRmwOp) [STORES VOLATILE SETS_FLAGS]
        "1:\tldrex%y %0,%3\n\t%m %1,%0,%2\n\tstrex%y ip,%1,%3\n\tcmp ip,#0\n\tbne 1b"
    {
        old: Reg = EARLY,
        scratch: Reg = EARLY,
        value: Reg = IN,
        address: Address = PLAIN,
    } {
        LoopAdd "add", LoopSub "sub", LoopAnd "and", LoopOr "orr", LoopXor "eor",
        LoopSwap "" = "1:\tldrex%y %0,%3\n\tstrex%y ip,%2,%3\n\tcmp ip,#0\n\tbne 1b",
    }

    /// `expected` is zero-extended. The flags say `eq` if it was found.
    format CompareExchange(CompareExchangeOp) [STORES VOLATILE SETS_FLAGS]
        "1:\tldrex%y %0,%3\n\tcmp %0,%1\n\tbne 2f\n\tstrex%y ip,%2,%3\n\tcmp ip,#0\n\tbne 1b\n2:"
    {
        old: Reg = EARLY,
        expected: Reg = IN,
        replacement: Reg = IN,
        address: Address = PLAIN,
    } { LoopExchange "" }

    format Branch(BranchOp) [TERMINATOR CONDITIONAL READS_FLAGS] "" { condition: Condition = CONDITION } { OnFlags "" }

    /// Goes to an address. Arguments, results, clobbers and a jump table are extra operands.
    format Transfer(TransferOp) [VARIADIC] "%m %c0" { target: Source = IN_OR_NUMBER } {
        Bl "bl" [CALL SETS_FLAGS], Blx "blx" [CALL SETS_FLAGS],
        TailB "b" [TERMINATOR RETURN] = "%m%? %c0", TailBx "bx" [TERMINATOR RETURN] = "%m%? %0",
        Bx "bx" [TERMINATOR INDIRECT],
        /// Goes to the sum of `target` and the first extra operand.
        AddPc "add" [TERMINATOR INDIRECT] = "%m pc,%0,%1",
    }

    /// An instruction whose operands, if any, are extra.
    format Bare(BareOp) [VOLATILE VARIADIC] "%m" {} {
        Ret "bx" [TERMINATOR RETURN] = "%m%? lr", Udf "udf #0" [TERMINATOR], Dmb "dmb ish" [STORES],
        /// After a floating-point comparison, makes unordered operands look equal.
        UnorderedAsEqual "cmpvs sp,sp" [READS_FLAGS SETS_FLAGS],
        /// Fails unless the flags say `eq`.
        CheckCanary "blne __stack_chk_fail" [READS_FLAGS CALL],
    }

    /// A step of a prologue or an epilogue. `number` is a set of registers, or a count of bytes.
    format FrameStep(FrameStepOp) [VOLATILE VARIADIC STORES] "%m%? %M0" { number: i64 = PLAIN } {
        Push "push", Pop "pop", PopAndReturn "pop" [TERMINATOR RETURN], Vpush "vpush", Vpop "vpop",
        /// Lowers the stack pointer; or sets the frame pointer this far above it.
        Reserve "sub" = "%m sp,sp,%0", SetFrame "add" = "%m fp,sp,%0",
        /// Clears this many low bits of the stack pointer.
        Realign "bfc" = "%m sp,#0,%0",
    }

    format FloatBinary(FloatBinaryOp) [] "%m%?%w %0,%1,%2" { result: Reg = FLOAT_OUT, left: Reg = FLOAT_IN, right: Reg = FLOAT_IN } {
        Fadd "vadd", Fsub "vsub", Fmul "vmul", Fdiv "vdiv",
    }

    /// A product and an addend, which it overwrites. Only the last three round once.
    format FloatFused(FloatFusedOp) [] "%m%?%w %0,%2,%3" {
        result: Reg = FLOAT_OUT,
        addend: Reg = OperandSpec::tied(FLOATS),
        left: Reg = FLOAT_IN,
        right: Reg = FLOAT_IN,
    } { Fmla "vmla", Fmls "vmls", Fnmls "vnmls", Ffma "vfma", Ffms "vfms", Ffnms "vfnms" }

    /// A floating-point operation on one source, or a move between banks. An integer that is
    /// converted is in an `s` register.
    format FloatUnary(FloatUnaryOp) [] "%m%?%w %0,%1" { result: Reg = ANY_OUT, source: Reg = PLAIN } {
        Fneg "vneg", Fabs "vabs", Fsqrt "vsqrt",
        Widen "vcvt" = "%m%?.f64.f32 %P0,%s1", Narrow "vcvt" = "%m%?.f32.f64 %s0,%P1",
        FromSigned "vcvt" = "%m%?%w.s32 %0,%s1", FromUnsigned "vcvt" = "%m%?%w.u32 %0,%s1",
        ToSigned "vcvt" = "%m%?.s32%w %s0,%1", ToUnsigned "vcvt" = "%m%?.u32%w %s0,%1",
        FromCore "vmov" = "%m%? %s0,%1", LowToCore "vmov" = "%m%? %0,%s1",
        HighToCore "vmov" = "%m%? %0,%p1", HighSingle "vmov" = "%m%?.f32 %s0,%p1",
        /// The low or the high 8 bytes of a register, in either bank.
        LowDouble "vmov" = "%m%?.f64 %P0,%P1", HighDouble "vmov" = "%m%?.f64 %P0,%f1",
    }

    /// The 8 bytes of two integer registers, in either other bank.
    format JoinWords(JoinWordsOp) [] "%m%? %P0,%1,%2" { result: Reg = ANY_OUT, low: Reg = IN, high: Reg = IN } { FromCorePair "vmov" }

    /// A vector operation on two sources. `lane` is in bytes: the narrow one, if there are two.
    format Binary(BinaryOp) [] "%m%z %0,%1,%2" {
        result: Reg = ANY_OUT,
        left: Reg = PLAIN,
        right: Source = ANY_OR_NUMBER,
        lane: i64 = LANE,
    } {
        Vand "vand.i", Vorr "vorr.i", Veor "veor.i", Vbic "vbic.i", Vorn "vorn.i",
        Vadd "vadd.i", Vsub "vsub.i", Vmul "vmul.i", Smin "vmin.s", Smax "vmax.s", Umin "vmin.u",
        Umax "vmax.u", Sqadd "vqadd.s", Uqadd "vqadd.u", Sqsub "vqsub.s", Uqsub "vqsub.u",
        Urhadd "vrhadd.u", Uabd "vabd.u", Shl "vshl.i", Ushr "vshr.u", Sshr "vshr.s",
        Ushl "vshl.u", Sshl "vshl.s", Cmeq "vceq.i", Cmge "vcge.s", Cmgt "vcgt.s", Cmhs "vcge.u",
        Cmhi "vcgt.u", Cmle "vcle.s", Cmlt "vclt.s", Cmtst "vtst.",
        Vfadd "vadd.f", Vfsub "vsub.f", Vfmul "vmul.f", Vfmin "vmin.f", Vfmax "vmax.f",
        Fcmeq "vceq.f", Fcmge "vcge.f", Fcmgt "vcgt.f",
        /// These read the low halves of their sources, or the high ones.
        Smull "vmull.s" = "%m%z %q0,%e1,%e2", Umull "vmull.u" = "%m%z %q0,%e1,%e2",
        SmullHigh "vmull.s" = "%m%z %q0,%f1,%f2", UmullHigh "vmull.u" = "%m%z %q0,%f1,%f2",
        /// `left` is a table of 16 bytes. The second form's result is an early one.
        Tbl "vtbl.8" = "%m %e0,%T1,%e2", TblBoth "vtbl.8" = "%m %e0,%T1,%e2\n\t%m %f0,%T1,%f2",
        /// `right` is the number of a lane.
        DupLane "vdup." = "%m%z %0,%L1", LaneToFloat "vdup." = "%m%z %P0,%L1",
        NarrowLaneToCore "vmov.u" = "%m%z %0,%L1", LaneToCore "vmov." = "%m%z %0,%L1",
    }

    /// A vector operation on one source.
    format Unary(UnaryOp) [] "%m%z %0,%1" { result: Reg = QUAD_OUT, source: Reg = PLAIN, lane: i64 = LANE } {
        Vabs "vabs.s", Vneg "vneg.s", Vnot "vmvn.i", Cnt "vcnt.", Vclz "vclz.i", Vrev16 "vrev16.",
        Vrev32 "vrev32.", Vrev64 "vrev64.", Vfneg "vneg.f", Vfabs "vabs.f", Scvtf "vcvt.f32.s",
        Ucvtf "vcvt.f32.u", Fcvtzs "vcvt.s32.f", Fcvtzu "vcvt.u32.f", Uaddlp "vpaddl.u",
        Dup "vdup.", DupFloat "vdup." = "%m%z %0,%P1[0]",
        Xtn "vmovn.i" = "%m%Z %e0,%q1",
        Sxtl "vmovl.s" = "%m%z %q0,%e1", Uxtl "vmovl.u" = "%m%z %q0,%e1",
        SxtlHigh "vmovl.s" = "%m%z %q0,%f1", UxtlHigh "vmovl.u" = "%m%z %q0,%f1",
        /// These combine neighbouring lanes into 8 bytes: of 16, or of the low 8 twice over.
        Addp "vpadd.i" = "%m%z %e0,%e1,%f1", AddpLow "vpadd.i" = "%m%z %e0,%e1,%e1",
        Umaxp "vpmax.u" = "%m%z %e0,%e1,%f1", UmaxpLow "vpmax.u" = "%m%z %e0,%e1,%e1",
        Uminp "vpmin.u" = "%m%z %e0,%e1,%f1", UminpLow "vpmin.u" = "%m%z %e0,%e1,%e1",
    }

    /// A vector operation that overwrites `kept`, or a part of it.
    format Accumulate(AccumulateOp) [] "%m%z %0,%2,%3" {
        result: Reg = ANY_OUT,
        kept: Reg = PLAIN.with_role(Role::TIED),
        left: Reg = PLAIN,
        right: Source = ANY_OR_NUMBER,
        lane: i64 = LANE,
    } {
        Vmla "vmla.i", Vmls "vmls.i", Vfmla "vmla.f", Vfmls "vmls.f", Vfma "vfma.f", Vfms "vfms.f",
        Bsl "vbsl.", Bit "vbit.", Bif "vbif.", Sli "vsli.",
        Tbx "vtbx.8" = "%m %e0,%T2,%e3", TbxBoth "vtbx.8" = "%m %e0,%T2,%e3\n\t%m %f0,%T2,%f3",
        /// `right` is the number of the lane to replace.
        InsertLane "vmov." = "%m%z %K0,%2",
        /// These replace one half, and do not use `right`.
        InsertLow "vmov.f64" = "%m %e0,%P2", InsertHigh "vmov.f64" = "%m %f0,%P2",
        XtnHigh "vmovn.i" = "%m%Z %f0,%q2", AddpHigh "vpadd.i" = "%m%z %f0,%e2,%f2",
        InsertHighSingle "vmov.f32" = "%m %p0,%s2",
    }

    /// The bytes of both sources from `start` on.
    format Extract(ExtractOp) [] "%m %0,%1,%2,%3" {
        result: Reg = QUAD_OUT,
        left: Reg = QUAD_IN,
        right: Reg = QUAD_IN,
        start: i64 = PLAIN.or_immediate(0, 15),
    } { Ext "vext.8" }

    /// Rearranges two registers in place, so each source is tied to its result.
    format Rearrange(RearrangeOp) [] "%m%z %0,%1" {
        first: Reg = QUAD_OUT,
        second: Reg = QUAD_OUT,
        left: Reg = OperandSpec::tied(QUADS),
        right: Reg = QUAD_IN,
        lane: i64 = LANE,
    } { Zip "vzip.", Uzp "vuzp.", Trn "vtrn." }

    /// The same number in every lane, or its complement.
    format Splat(SplatOp) [] "%m%z %0,%1" { result: Reg = QUAD_OUT, number: i64 = PLAIN, lane: i64 = LANE } {
        Movi "vmov.i", Mvni "vmvn.i",
    }
}
