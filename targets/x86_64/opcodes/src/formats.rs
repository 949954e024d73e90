//! The opcode table.
//!
//! Templates use GCC's operand modifiers (`%b1`, `%k1`, `%x1` and so on), and these besides:
//!
//! | Escape | Writes |
//! |---|---|
//! | `%z`, `%s` | the integer suffix and the mask suffix for the instruction's width |
//! | `%v` | `v`, with AVX |
//! | `%p` | `p` for a vector and `s` for a scalar |
//! | `%e` | the `q` that logic on 512 bits needs |
//! | `%L1` | the operand and a comma, with AVX; without, it is tied to the result |
//! | `%I3` | the operand and a comma, if it is present |
//! | `%X1` | the same as `%L1`, but always as an `xmm` register |
//! | `%H1` | a vector register of half the width |
//! | `%D1` | a general register of at least 32 bits |
//! | `%M` | the move of exactly the width between a vector register and memory |
//! | `%C3`, `%J0` | a condition's suffix; the target of a call or jump |
//! | `%K` | the write mask, if there is one |
//!
//! With AVX-512, a vector instruction may have a mask as a first extra operand. A second one, tied
//! to the result, supplies the inactive lanes, which are otherwise zero.

use passel_sdk::mir::{Address, Bank, OperandSpec, Reg, Role, Source};

use crate::Condition;
use crate::registers::{RAX, RCX, RDX};

const PLAIN: OperandSpec = OperandSpec::PLAIN;
const CONDITION: OperandSpec = PLAIN.or_immediate(0, 15);
const BYTE: OperandSpec = PLAIN.or_immediate(0, 255);
const OUT: OperandSpec = OperandSpec::output(Bank::INTEGER);
const IN: OperandSpec = OperandSpec::input(Bank::INTEGER);
const TIED: OperandSpec = OperandSpec::tied(Bank::INTEGER);
const IN_OR_NUMBER: OperandSpec = IN.or_immediate(i32::MIN as i64, i32::MAX as i64);
const VECTOR_OUT: OperandSpec = OperandSpec::output(Bank::VECTOR);
const VECTOR_IN: OperandSpec = OperandSpec::input(Bank::VECTOR);
const VECTOR_TIED: OperandSpec = OperandSpec::tied(Bank::VECTOR);
const MASK_OUT: OperandSpec = OperandSpec::output(Bank::PREDICATE);
const MASK_IN: OperandSpec = OperandSpec::input(Bank::PREDICATE);

passel_sdk::machine_instructions! {
    /// Two-address integer arithmetic.
    format Alu(AluOp) [SETS_FLAGS] "%m%z %2,%0" {
        result: Reg = OUT,
        left: Reg = TIED,
        right: Source = IN_OR_NUMBER.or_memory(),
    } {
        Add "add" [COMMUTATIVE], Sub "sub", Imul "imul" [COMMUTATIVE],
        And "and" [COMMUTATIVE], Or "or" [COMMUTATIVE], Xor "xor" [COMMUTATIVE],
        Adc "adc" [COMMUTATIVE READS_FLAGS], Sbb "sbb" [READS_FLAGS],
    }

    /// A store, or arithmetic on memory.
    format Update(UpdateOp) [STORES] "%m%z %1,%0" { address: Address = PLAIN, value: Source = IN_OR_NUMBER } {
        Store "mov",
        AddTo "add" [SETS_FLAGS], SubFrom "sub" [SETS_FLAGS],
        AndTo "and" [SETS_FLAGS], OrTo "or" [SETS_FLAGS], XorTo "xor" [SETS_FLAGS],
        LockAdd "lock add" [SETS_FLAGS], LockSub "lock sub" [SETS_FLAGS],
        LockAnd "lock and" [SETS_FLAGS], LockOr "lock or" [SETS_FLAGS], LockXor "lock xor" [SETS_FLAGS],
    }

    /// Sets only the flags.
    format Compare(CompareOp) [SETS_FLAGS] "%m%z %1,%0" {
        left: Source = IN.or_memory(),
        right: Source = IN_OR_NUMBER.or_memory(),
    } { Cmp "cmp", Test "test" }

    /// Copies one bit to the carry flag.
    format TestBit(TestBitOp) [SETS_FLAGS] "%m%z %1,%0" { bits: Reg = IN, position: Source = IN.or_immediate(0, 63) } { Bt "bt" }

    /// Changes one register.
    format Modify(ModifyOp) [] "%m%z %0" { result: Reg = OUT, value: Reg = TIED } {
        Neg "neg" [SETS_FLAGS], Not "not", Bswap "bswap",
    }

    /// Computes a register from one source. An extension's width is that of its result.
    format Compute(ComputeOp) [] "%m%z %1,%0" {
        result: Reg = OUT,
        source: Source = IN.or_memory().or_immediate(i64::MIN, i64::MAX),
    } {
        Mov "mov",
        Lea "lea" [ADDRESS_ONLY],
        Movzb "movzb" = "%m%z %b1,%0", Movzw "movzw" = "%m%z %w1,%0",
        Movsb "movsb" = "%m%z %b1,%0", Movsw "movsw" = "%m%z %w1,%0", Movsl "movsl" = "%m%z %k1,%0",
        Popcnt "popcnt" [SETS_FLAGS], Lzcnt "lzcnt" [SETS_FLAGS], Bsr "bsr" [SETS_FLAGS],
        /// A CPU without BMI runs it as `bsf`, which agrees except on zero.
        Tzcnt "tzcnt" [SETS_FLAGS],
        Bsf "bsf" [SETS_FLAGS], Blsr "blsr" [SETS_FLAGS], Blsi "blsi" [SETS_FLAGS],
    }

    /// Fills a register without reading any.
    format Fill(FillOp) [SETS_FLAGS] "%m%z %0,%0" { result: Reg = OUT } {
        Zero "xor",
        /// All ones if the carry flag is set, and otherwise zero.
        CarryMask "sbb" [READS_FLAGS],
    }

    /// A shift by an immediate or by `cl`.
    format Shift(ShiftOp) [SETS_FLAGS] "%m%z %b2,%0" {
        result: Reg = OUT,
        value: Reg = TIED,
        count: Source = IN.in_register(RCX).or_immediate(0, 63),
    } { Shl "shl", Shr "shr", Sar "sar", Rol "rol", Ror "ror" }

    /// Shifts `value`, and fills it from `other`.
    format DoubleShift(DoubleShiftOp) [SETS_FLAGS] "%m%z %b3,%2,%0" {
        result: Reg = OUT,
        value: Reg = TIED,
        other: Reg = IN,
        count: Source = IN.in_register(RCX).or_immediate(0, 63),
    } { Shld "shld" }

    /// Three-address integer arithmetic.
    format Combine(CombineOp) [] "%m%z %2,%1,%0" {
        result: Reg = OUT,
        left: Source = IN.or_memory(),
        right: Source = IN_OR_NUMBER,
    } {
        Shlx "shlx", Shrx "shrx", Sarx "sarx", Rorx "rorx",
        ImulBy "imul" [SETS_FLAGS], Bzhi "bzhi" [SETS_FLAGS],
        /// `left & ~right`.
        Andn "andn" [SETS_FLAGS] = "%m%z %1,%2,%0",
    }

    /// A multiplication with a result of twice the width.
    format Multiply(MultiplyOp) [SETS_FLAGS] "%m%z %3" {
        low: Reg = OUT.in_register(RAX),
        high: Reg = OUT.in_register(RDX),
        left: Reg = IN.in_register(RAX),
        right: Source = IN.or_memory(),
    } { MulWide "mul", ImulWide "imul" }

    /// Extends the dividend into `rdx`, and divides.
    format Divide(DivideOp) [SETS_FLAGS MAY_TRAP] "%m\n\tidiv%z %3" {
        quotient: Reg = OUT.in_register(RAX),
        remainder: Reg = OUT.in_register(RDX).with_role(Role::EARLY_DEF),
        dividend: Reg = IN.in_register(RAX),
        divisor: Source = IN.or_memory(),
    } { Div "div" = "xorl %%edx,%%edx\n\tdiv%z %3", Idiv32 "cltd", Idiv64 "cqto" }

    format ConditionalMove(ConditionalMoveOp) [READS_FLAGS] "cmov%C3 %2,%0" {
        result: Reg = OUT,
        if_false: Reg = TIED,
        if_true: Source = IN.or_memory(),
        condition: Condition = CONDITION,
    } { Cmov "cmov" }

    /// A conditional move of a vector register, by a branch around it.
    format ConditionalCopy(ConditionalCopyOp) [READS_FLAGS] "j%C3 1f\n\t%v%m %2,%0\n1:" {
        result: Reg = VECTOR_OUT,
        if_true: Reg = VECTOR_TIED,
        if_false: Reg = VECTOR_IN,
        condition: Condition = CONDITION,
    } { CopyUnless "movaps" }

    format Set(SetOp) [READS_FLAGS] "set%C1 %b0" { result: Reg = OUT, condition: Condition = CONDITION } { Setcc "set" }

    format Branch(BranchOp) [READS_FLAGS TERMINATOR CONDITIONAL] "" {
        condition: Condition = PLAIN.or_immediate(0, 17),
    } { Jcc "j" }

    /// Goes to an address. Arguments, results and clobbers are extra operands.
    format Transfer(TransferOp) [VARIADIC] "%m %J0" { target: Source = IN_OR_NUMBER.or_memory() } {
        Call "call" [CALL SETS_FLAGS],
        /// Gives the address of a thread-local variable. The linker expects exactly these bytes.
        CallForThreadLocal "" [CALL SETS_FLAGS]
            = "data16 leaq %c0@tlsgd(%%rip),%%rdi\n\t.2byte 0x6666\n\trex64 call __tls_get_addr@PLT",
        TailCall "jmp" [TERMINATOR RETURN],
        /// A jump table, if it has one, is an extra operand.
        JumpIndirect "jmp" [TERMINATOR INDIRECT],
    }

    /// An instruction whose operands, if any, are extra.
    format Bare(BareOp) [VOLATILE VARIADIC] "%m" {} {
        Ret "ret" [TERMINATOR RETURN], Ud2 "ud2" [TERMINATOR],
        Mfence "mfence" [STORES], Lfence "lfence" [STORES], Sfence "sfence" [STORES],
        /// Keeps the compiler from moving memory accesses across it.
        Barrier "" [STORES],
        Pause "pause", Rdtsc "rdtsc", Vzeroupper "vzeroupper",
        RepMovsb "rep movsb" [STORES],
        /// Fails unless the zero flag is set.
        CheckCanary "" [READS_FLAGS CALL] = "je 1f\n\tcall __stack_chk_fail@PLT\n1:",
        Faddp "faddp", Fmulp "fmulp",
        /// `st(1) - st(0)` and `st(1) / st(0)`, which this syntax calls reversed.
        Fsubp "fsubrp", Fdivp "fdivrp",
        Fchs "fchs", Fabs "fabs", Fsqrt "fsqrt",
        /// Compares `st(0)` with `st(1)`, and pops both.
        Fcompare "fucomip\n\tfstp %%st(0)" [SETS_FLAGS],
    }

    /// An instruction with one memory operand.
    format Touch(TouchOp) [VOLATILE] "%m %0" { address: Address = PLAIN } {
        Prefetchnta "prefetchnta", Prefetcht2 "prefetcht2", Prefetcht1 "prefetcht1", Prefetcht0 "prefetcht0",
        Flds "flds", Fldl "fldl", Fldt "fldt", Fildq "fildq", Fldcw "fldcw",
        Fstps "fstps" [STORES], Fstpl "fstpl" [STORES], Fstpt "fstpt" [STORES],
        Fistpq "fistpq" [STORES], Fisttpq "fisttpq" [STORES], Fnstcw "fnstcw" [STORES],
    }

    format Push(PushOp) [VOLATILE STORES] "pushq %q0" { value: Reg = IN } { Pushq "push" }

    format Pop(PopOp) [VOLATILE] "popq %q0" { result: Reg = OUT } { Popq "pop" }

    /// Atomically swaps a register with memory.
    format Exchange(ExchangeOp) [STORES] "%m%z %0,%2" { old: Reg = OUT, value: Reg = TIED, address: Address = PLAIN } {
        Xchg "xchg", Xadd "lock xadd" [SETS_FLAGS],
    }

    format CompareExchange(CompareExchangeOp) [STORES SETS_FLAGS] "%m%z %2,%3" {
        old: Reg = OUT.in_register(RAX),
        expected: Reg = IN.in_register(RAX),
        replacement: Reg = IN,
        address: Address = PLAIN,
    } { Cmpxchg "lock cmpxchg" }

    /// A vector or floating-point operation on two sources. Widths under 16 are scalar.
    format Binary(BinaryOp) [VARIADIC] "%v%m %I3%2,%L1%0%K" {
        result: Reg = VECTOR_OUT.or_bank(Bank::PREDICATE),
        left: Reg = VECTOR_IN,
        right: Source = VECTOR_IN.or_bank(Bank::INTEGER).or_memory().or_immediate(0, 255),
        immediate: Option<i64> = BYTE,
    } {
        Paddb "paddb" [COMMUTATIVE], Paddw "paddw" [COMMUTATIVE], Paddd "paddd" [COMMUTATIVE],
        Paddq "paddq" [COMMUTATIVE], Psubb "psubb", Psubw "psubw", Psubd "psubd", Psubq "psubq",
        Paddsb "paddsb" [COMMUTATIVE], Paddsw "paddsw" [COMMUTATIVE],
        Paddusb "paddusb" [COMMUTATIVE], Paddusw "paddusw" [COMMUTATIVE], Psubsb "psubsb",
        Psubsw "psubsw", Psubusb "psubusb", Psubusw "psubusw", Pavgb "pavgb" [COMMUTATIVE],
        Pavgw "pavgw" [COMMUTATIVE],
        Pmullw "pmullw" [COMMUTATIVE], Pmulld "pmulld" [COMMUTATIVE], Pmullq "pmullq" [COMMUTATIVE],
        Pmulhw "pmulhw" [COMMUTATIVE], Pmulhuw "pmulhuw" [COMMUTATIVE],
        Pmuludq "pmuludq" [COMMUTATIVE], Pmuldq "pmuldq" [COMMUTATIVE],
        Pmaddwd "pmaddwd" [COMMUTATIVE], Psadbw "psadbw" [COMMUTATIVE],
        Pand "pand%e" [COMMUTATIVE], Por "por%e" [COMMUTATIVE], Pxor "pxor%e" [COMMUTATIVE],
        Pandn "pandn%e", Andps "andps" [COMMUTATIVE], Orps "orps" [COMMUTATIVE],
        Xorps "xorps" [COMMUTATIVE],
        Pminsb "pminsb" [COMMUTATIVE], Pminsw "pminsw" [COMMUTATIVE], Pminsd "pminsd" [COMMUTATIVE],
        Pminsq "pminsq" [COMMUTATIVE], Pmaxsb "pmaxsb" [COMMUTATIVE], Pmaxsw "pmaxsw" [COMMUTATIVE],
        Pmaxsd "pmaxsd" [COMMUTATIVE], Pmaxsq "pmaxsq" [COMMUTATIVE],
        Pminub "pminub" [COMMUTATIVE], Pminuw "pminuw" [COMMUTATIVE], Pminud "pminud" [COMMUTATIVE],
        Pminuq "pminuq" [COMMUTATIVE], Pmaxub "pmaxub" [COMMUTATIVE], Pmaxuw "pmaxuw" [COMMUTATIVE],
        Pmaxud "pmaxud" [COMMUTATIVE], Pmaxuq "pmaxuq" [COMMUTATIVE],
        Pcmpeqb "pcmpeqb" [COMMUTATIVE], Pcmpeqw "pcmpeqw" [COMMUTATIVE],
        Pcmpeqd "pcmpeqd" [COMMUTATIVE], Pcmpeqq "pcmpeqq" [COMMUTATIVE], Pcmpgtb "pcmpgtb",
        Pcmpgtw "pcmpgtw", Pcmpgtd "pcmpgtd", Pcmpgtq "pcmpgtq",
        Pcmpb "pcmpb", Pcmpw "pcmpw", Pcmpd "pcmpd", Pcmpq "pcmpq", Pcmpub "pcmpub",
        Pcmpuw "pcmpuw", Pcmpud "pcmpud", Pcmpuq "pcmpuq",
        Ptestmb "ptestmb", Ptestmw "ptestmw", Ptestmd "ptestmd", Ptestmq "ptestmq",
        Ptestnmb "ptestnmb", Ptestnmw "ptestnmw", Ptestnmd "ptestnmd", Ptestnmq "ptestnmq",
        Psllvw "psllvw", Psllvd "psllvd", Psllvq "psllvq", Psrlvw "psrlvw", Psrlvd "psrlvd",
        Psrlvq "psrlvq", Psravw "psravw", Psravd "psravd", Psravq "psravq", Prolvd "prolvd",
        Prolvq "prolvq", Prorvd "prorvd", Prorvq "prorvq",
        Packsswb "packsswb", Packssdw "packssdw", Packuswb "packuswb", Packusdw "packusdw",
        Punpcklbw "punpcklbw", Punpcklwd "punpcklwd", Punpckldq "punpckldq",
        Punpcklqdq "punpcklqdq", Punpckhbw "punpckhbw", Punpckhwd "punpckhwd",
        Punpckhdq "punpckhdq", Punpckhqdq "punpckhqdq",
        Pshufb "pshufb", Palignr "palignr", Shufps "shufps", Pblendw "pblendw", Pblendd "pblendd",
        Insertps "insertps", Movss "movss", Movsd "movsd", Perm2i128 "perm2i128",
        Permb "permb", Permw "permw", Permd "permd", PermqVariable "permq", Pblendmb "pblendmb",
        Pblendmw "pblendmw", Pblendmd "pblendmd", Pblendmq "pblendmq",
        Pmaskmovd "pmaskmovd", Pmaskmovq "pmaskmovq", Cvtss2sd "cvtss2sd", Cvtsd2ss "cvtsd2ss",
        Roundss "roundss", Roundsd "roundsd", Sqrtss "sqrtss", Sqrtsd "sqrtsd",
        AddS "add%ps" [COMMUTATIVE], AddD "add%pd" [COMMUTATIVE], SubS "sub%ps", SubD "sub%pd",
        MulS "mul%ps" [COMMUTATIVE], MulD "mul%pd" [COMMUTATIVE], DivS "div%ps", DivD "div%pd",
        MinS "min%ps", MinD "min%pd", MaxS "max%ps", MaxD "max%pd", CmpS "cmp%ps", CmpD "cmp%pd",
        Psllw "psllw" = "%v%m %x2,%L1%0%K",
        Pslld "pslld" = "%v%m %x2,%L1%0%K",
        Psllq "psllq" = "%v%m %x2,%L1%0%K",
        Psrlw "psrlw" = "%v%m %x2,%L1%0%K",
        Psrld "psrld" = "%v%m %x2,%L1%0%K",
        Psrlq "psrlq" = "%v%m %x2,%L1%0%K",
        Psraw "psraw" = "%v%m %x2,%L1%0%K",
        Psrad "psrad" = "%v%m %x2,%L1%0%K",
        Psraq "psraq" = "%v%m %x2,%L1%0%K",
        Psrldq "psrldq" = "%v%m %x2,%L1%0%K",
        Pinsrb "pinsrb" = "%v%m %3,%k2,%L1%0",
        Pinsrw "pinsrw" = "%v%m %3,%k2,%L1%0",
        Pinsrd "pinsrd" = "%v%m %3,%k2,%L1%0",
        Pinsrq "pinsrq" = "%v%m %3,%q2,%L1%0",
        Inserti128 "inserti128" = "v%m %3,%H2,%1,%0",
        Inserti64x4 "inserti64x4" = "v%m %3,%H2,%1,%0",
    }

    /// An operation on one source, of which one or both sides are vector registers. The width is
    /// that of the widest vector involved.
    format Unary(UnaryOp) [VARIADIC] "%v%m %I2%1,%0%K" {
        result: Reg = PLAIN.with_role(Role::DEF),
        source: Source = PLAIN.or_memory(),
        immediate: Option<i64> = BYTE,
    } {
        /// Reads exactly as many bytes as its width, which is at least 4.
        LoadVector "" = "%v%M %1,%0",
        Movdqu8 "movdqu8", Movdqu16 "movdqu16", Movdqu32 "movdqu32", Movdqu64 "movdqu64",
        Pabsb "pabsb", Pabsw "pabsw", Pabsd "pabsd", Pabsq "pabsq", Popcntb "popcntb",
        Popcntw "popcntw", Popcntd "popcntd", Popcntq "popcntq", Plzcntd "plzcntd",
        Plzcntq "plzcntq",
        Pshufd "pshufd", Pshuflw "pshuflw", Pshufhw "pshufhw", Permq "permq", Sqrtps "sqrtps",
        Sqrtpd "sqrtpd", Roundps "roundps", Roundpd "roundpd", Rndscaleps "rndscaleps",
        Rndscalepd "rndscalepd",
        Cvtdq2ps "cvtdq2ps", Cvtudq2ps "cvtudq2ps", Cvtqq2pd "cvtqq2pd", Cvtuqq2pd "cvtuqq2pd",
        Cvttps2dq "cvttps2dq", Cvttps2udq "cvttps2udq", Cvttpd2qq "cvttpd2qq",
        Cvttpd2uqq "cvttpd2uqq",
        Pcompressb "pcompressb", Pcompressw "pcompressw", Pcompressd "pcompressd",
        Pcompressq "pcompressq", Pexpandb "pexpandb", Pexpandw "pexpandw", Pexpandd "pexpandd",
        Pexpandq "pexpandq",
        Pmovm2b "pmovm2b", Pmovm2w "pmovm2w", Pmovm2d "pmovm2d", Pmovm2q "pmovm2q",
        Pbroadcastb "pbroadcastb" = "v%m %x1,%0%K",
        Pbroadcastw "pbroadcastw" = "v%m %x1,%0%K",
        Pbroadcastd "pbroadcastd" = "v%m %x1,%0%K",
        Pbroadcastq "pbroadcastq" = "v%m %x1,%0%K",
        SpreadByte "pbroadcastb" = "v%m %k1,%0",
        SpreadWord "pbroadcastw" = "v%m %k1,%0",
        SpreadDword "pbroadcastd" = "v%m %k1,%0",
        SpreadQword "pbroadcastq" = "v%m %q1,%0",
        Pmovzxbw "pmovzxbw" = "%v%m %H1,%0%K",
        Pmovzxwd "pmovzxwd" = "%v%m %H1,%0%K",
        Pmovzxdq "pmovzxdq" = "%v%m %H1,%0%K",
        Pmovsxbw "pmovsxbw" = "%v%m %H1,%0%K",
        Pmovsxwd "pmovsxwd" = "%v%m %H1,%0%K",
        Pmovsxdq "pmovsxdq" = "%v%m %H1,%0%K",
        Cvtps2pd "cvtps2pd" = "%v%m %H1,%0%K",
        Cvtdq2pd "cvtdq2pd" = "%v%m %H1,%0%K",
        Cvtudq2pd "cvtudq2pd" = "%v%m %H1,%0%K",
        Cvttps2qq "cvttps2qq" = "%v%m %H1,%0%K",
        Cvttps2uqq "cvttps2uqq" = "%v%m %H1,%0%K",
        Pmovzxbd "pmovzxbd" = "%v%m %x1,%0%K",
        Pmovzxwq "pmovzxwq" = "%v%m %x1,%0%K",
        Pmovzxbq "pmovzxbq" = "%v%m %x1,%0%K",
        Pmovsxbd "pmovsxbd" = "%v%m %x1,%0%K",
        Pmovsxwq "pmovsxwq" = "%v%m %x1,%0%K",
        Pmovsxbq "pmovsxbq" = "%v%m %x1,%0%K",
        Pmovwb "pmovwb" = "%v%m %I2%1,%H0",
        Pmovdw "pmovdw" = "%v%m %I2%1,%H0",
        Pmovqd "pmovqd" = "%v%m %I2%1,%H0",
        Cvtpd2ps "cvtpd2ps" = "%v%m %I2%1,%H0",
        Cvttpd2dq "cvttpd2dq" = "%v%m %I2%1,%H0",
        Cvttpd2udq "cvttpd2udq" = "%v%m %I2%1,%H0",
        Cvtqq2ps "cvtqq2ps" = "%v%m %I2%1,%H0",
        Cvtuqq2ps "cvtuqq2ps" = "%v%m %I2%1,%H0",
        Extracti128 "extracti128" = "%v%m %I2%1,%H0",
        Extracti64x4 "extracti64x4" = "%v%m %I2%1,%H0",
        Pmovdb "pmovdb" = "v%m %I2%1,%x0",
        Pmovqw "pmovqw" = "v%m %I2%1,%x0",
        Pmovqb "pmovqb" = "v%m %I2%1,%x0",
        Extracti32x4 "extracti32x4" = "v%m %I2%1,%x0",
        Pmovmskb "pmovmskb" = "%v%m %I2%1,%k0",
        Movmskps "movmskps" = "%v%m %I2%1,%k0",
        Movmskpd "movmskpd" = "%v%m %I2%1,%k0",
        Pextrb "pextrb" = "%v%m %I2%1,%k0",
        Pextrw "pextrw" = "%v%m %I2%1,%k0",
        Pextrd "pextrd" = "%v%m %I2%1,%k0",
        MovdOut "movd" = "%v%m %I2%1,%k0",
        Pextrq "pextrq" = "%v%m %I2%1,%q0",
        MovqOut "movq" = "%v%m %I2%1,%q0",
        MovdIn "movd" = "%v%m %k1,%0",
        MovqIn "movq" = "%v%m %q1,%0",
        /// For these four the width is the integer's. Clearing the result first breaks a dependence.
        Cvtsi2ss "cvtsi2ss" = "%vxorps %0,%L0%0\n\t%v%m%z %1,%L0%0",
        Cvtsi2sd "cvtsi2sd" = "%vxorps %0,%L0%0\n\t%v%m%z %1,%L0%0",
        Cvttss2si "cvttss2si", Cvttsd2si "cvttsd2si",
    }

    /// An operation on three sources that overwrites the first.
    format Ternary(TernaryOp) [VARIADIC] "v%m %I4%3,%2,%0%K" {
        result: Reg = VECTOR_OUT,
        first: Reg = VECTOR_TIED,
        second: Reg = VECTOR_IN,
        third: Source = VECTOR_IN.or_memory(),
        immediate: Option<i64> = BYTE,
    } {
        // The 231 forms give `second * third + first`, and the 213 forms `first * second + third`.
        Fmadd231S "fmadd231%ps", Fmadd231D "fmadd231%pd", Fmadd213S "fmadd213%ps",
        Fmadd213D "fmadd213%pd",
        Fmsub231S "fmsub231%ps", Fmsub231D "fmsub231%pd", Fmsub213S "fmsub213%ps",
        Fmsub213D "fmsub213%pd",
        Fnmadd231S "fnmadd231%ps", Fnmadd231D "fnmadd231%pd", Fnmadd213S "fnmadd213%ps",
        Fnmadd213D "fnmadd213%pd",
        Permt2b "permt2b", Permt2w "permt2w", Permt2d "permt2d", Permt2q "permt2q",
    }

    /// Chooses lanes by their top bits in `mask`. Without AVX, `mask` is fixed to `xmm0`.
    format Blend(BlendOp) [] "%v%m %3,%2,%L1%0" {
        result: Reg = VECTOR_OUT,
        if_false: Reg = VECTOR_IN,
        if_true: Source = VECTOR_IN.or_memory(),
        mask: Reg = VECTOR_IN,
    } { Pblendvb "pblendvb", Blendvps "blendvps", Blendvpd "blendvpd" }

    /// Fills a vector register without reading any.
    format Splat(SplatOp) [] "" { result: Reg = VECTOR_OUT } {
        VectorZero "" = "%vxorps %x0,%X0%x0",
        VectorOnes "" = "%vpcmpeqd %0,%L0%0",
        VectorOnes512 "" = "vpternlogd $255,%0,%0,%0",
    }

    /// A store from a vector register. Its mask, if it has one, is an extra operand.
    format VectorStore(VectorStoreOp) [STORES VARIADIC] "v%m %1,%0%K" { address: Address = PLAIN, value: Reg = VECTOR_IN } {
        /// Writes exactly as many bytes as its width, which is at least 4.
        StoreVector "" = "%v%M %1,%0",
        StoreLanes8 "movdqu8", StoreLanes16 "movdqu16", StoreLanes32 "movdqu32", StoreLanes64 "movdqu64",
        CompressTo8 "pcompressb", CompressTo16 "pcompressw", CompressTo32 "pcompressd", CompressTo64 "pcompressq",
        MaskmovTo32 "pmaskmovd" = "v%m %1,%2,%0", MaskmovTo64 "pmaskmovq" = "v%m %1,%2,%0",
    }

    /// A gather, whose address has a vector index. It uses up its mask, which is tied to `spent`.
    /// The width is that of the data, and `index_width` that of the indices.
    format Gather(GatherOp) [VOLATILE] "" {
        result: Reg = VECTOR_OUT.with_role(Role::EARLY_DEF),
        fallback: Reg = VECTOR_TIED,
        spent: Reg = PLAIN.with_role(Role::EARLY_DEF),
        mask: Reg = PLAIN,
        address: Address = PLAIN,
        index_width: i64 = BYTE,
    } { Pgatherdd "pgatherdd", Pgatherdq "pgatherdq", Pgatherqd "pgatherqd", Pgatherqq "pgatherqq" }

    /// A scatter, whose operands are like a gather's.
    format Scatter(ScatterOp) [VOLATILE STORES] "" {
        spent: Reg = MASK_OUT,
        mask: Reg = OperandSpec::tied(Bank::PREDICATE),
        value: Reg = VECTOR_IN,
        address: Address = PLAIN,
        index_width: i64 = BYTE,
    } { Pscatterdd "pscatterdd", Pscatterdq "pscatterdq", Pscatterqd "pscatterqd", Pscatterqq "pscatterqq" }

    /// Sets the flags from two floating-point numbers, vectors or masks.
    format Examine(ExamineOp) [SETS_FLAGS] "%v%m %1,%0" {
        left: Reg = VECTOR_IN.or_bank(Bank::PREDICATE),
        right: Source = VECTOR_IN.or_bank(Bank::PREDICATE).or_memory(),
    } {
        Ucomiss "ucomiss", Ucomisd "ucomisd", Comiss "comiss", Comisd "comisd",
        Kortest "kortest" = "%m%s %1,%0", Ktest "ktest" = "%m%s %1,%0",
    }

    /// An operation on mask registers. The width is that of the result.
    format MaskBinary(MaskBinaryOp) [] "%m%s %2,%1,%0" {
        result: Reg = MASK_OUT,
        left: Reg = MASK_IN,
        right: Source = MASK_IN.or_immediate(0, 63),
    } {
        Kand "kand" [COMMUTATIVE], Kor "kor" [COMMUTATIVE], Kxor "kxor" [COMMUTATIVE], Kandn "kandn",
        Kshiftl "kshiftl", Kshiftr "kshiftr",
        /// `left` is the upper half.
        Kunpckbw "kunpckbw" = "%m %2,%1,%0", Kunpckwd "kunpckwd" = "%m %2,%1,%0", Kunpckdq "kunpckdq" = "%m %2,%1,%0",
    }

    /// A move to, from or between mask registers, which zeroes the bits past the width.
    format MaskUnary(MaskUnaryOp) [] "%m%s %D1,%D0" {
        result: Reg = MASK_OUT.or_bank(Bank::INTEGER),
        source: Reg = MASK_IN.or_bank(Bank::INTEGER),
    } { Kmov "kmov", Knot "knot" }
}
