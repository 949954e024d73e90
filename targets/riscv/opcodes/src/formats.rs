//! The opcode table.
//!
//! On RV64, integer arithmetic of width 4 is the `w` form, which extends the sign of its result.
//! As in GCC, `%z1` writes an immediate 0 as the zero register. The other escapes are:
//!
//! | Escape | Writes |
//! |---|---|
//! | `%w` | `w`, if the width is less than a register's |
//! | `%u` | `u`, likewise |
//! | `%y`, `%f`, `%F` | the width's letter in an access, in floating point, and in a conversion's integer |
//! | `%t1` | `,t0` if the address is a symbol, which then needs that register |
//! | `%C1` | a condition's name |
//! | `%k2` | `v`, `x`, `f` or `i`, by the kind of operand |
//! | `%e`, `%E`, `%M` | the bits of a vector instruction's lanes; of its offsets; `,v0.t` if it has a mask |
//!
//! A vector instruction ends with its mask, its length and its [`Shape`]. Without a length it takes
//! all lanes. `frame` adds the `vsetvli` instructions that these call for.

use passel_sdk::mir::{Address, Bank, OperandSpec, Reg, Role, Source};

use crate::registers::{FLOATS, MASK, VECTORS};
use crate::{Condition, Shape};

const PLAIN: OperandSpec = OperandSpec::PLAIN;
const CONDITION: OperandSpec = PLAIN.or_immediate(0, 9);
const ANY_OUT: OperandSpec = PLAIN.with_role(Role::DEF);
const OUT: OperandSpec = OperandSpec::output(Bank::INTEGER);
const IN: OperandSpec = OperandSpec::input(Bank::INTEGER);
const IN_OR_ZERO: OperandSpec = IN.or_immediate(0, 0);
const FLOAT_OUT: OperandSpec = OperandSpec::output(FLOATS);
const FLOAT_IN: OperandSpec = OperandSpec::input(FLOATS);
const VECTOR_IN: OperandSpec = OperandSpec::input(VECTORS);
const VECTOR_TIED: OperandSpec = OperandSpec::tied(VECTORS);
const VECTOR_MASK: OperandSpec = VECTOR_IN.in_register(MASK);
const VECTOR_SOURCE: OperandSpec = PLAIN.or_immediate(-16, 31);

passel_sdk::machine_instructions! {
    format Arithmetic(ArithmeticOp) [] "%m%w %0,%z1,%z2" { result: Reg = OUT, left: Source = IN_OR_ZERO, right: Source = IN_OR_ZERO } {
        Add "add", Sub "sub", And "and", Or "or", Xor "xor", Sll "sll", Srl "srl", Sra "sra",
        Slt "slt", Sltu "sltu",
        Mul "mul", Mulh "mulh", Mulhu "mulhu", Div "div", Divu "divu", Rem "rem", Remu "remu",
        Sh1add "sh1add", Sh2add "sh2add", Sh3add "sh3add",
        /// These zero-extend the low word of `left`.
        AddUw "add.uw", Sh1addUw "sh1add.uw", Sh2addUw "sh2add.uw", Sh3addUw "sh3add.uw",
        Andn "andn", Orn "orn", Xnor "xnor", Rol "rol", Ror "ror",
        Min "min", Max "max", Minu "minu", Maxu "maxu",
        Bset "bset", Bclr "bclr", Binv "binv", Bext "bext",
        Clmul "clmul", Clmulr "clmulr", Pack "pack", Packh "packh",
        /// By encoding, since binutils before 2.41 do not know Zicond.
        CzeroEqz "czero.eqz" = ".insn r 0x33,5,7,%0,%z1,%z2 # %m",
        CzeroNez "czero.nez" = ".insn r 0x33,7,7,%0,%z1,%z2 # %m",
    }

    format WithImmediate(ImmediateOp) [] "%m%w %0,%1,%2" { result: Reg = OUT, source: Reg = IN, number: i64 = PLAIN.or_immediate(-2048, 2047) } {
        Addi "addi", Andi "andi", Ori "ori", Xori "xori", Slli "slli", Srli "srli", Srai "srai",
        Slti "slti", Sltiu "sltiu", SlliUw "slli.uw", Rori "rori",
        Bseti "bseti", Bclri "bclri", Binvi "binvi", Bexti "bexti",
    }

    /// An operation on one register. A conversion's width is that of its source.
    format Compute(ComputeOp) [] "%m %0,%1" { result: Reg = ANY_OUT, source: Reg = PLAIN } {
        Mv "mv", SextB "sext.b", SextH "sext.h", SextW "sext.w", ZextH "zext.h", ZextW "zext.w",
        Clz "clz%w", Ctz "ctz%w", Cpop "cpop%w", Rev8 "rev8", Brev8 "brev8",
        Fneg "fneg.%f", Fabs "fabs.%f", Fsqrt "fsqrt.%f",
        FloatBits "fmv.x.%y", FloatOfBits "fmv.%y.x", Widen "fcvt.d.s", Narrow "fcvt.s.d",
        SingleOfSigned "fcvt.s.%F", SingleOfUnsigned "fcvt.s.%Fu",
        DoubleOfSigned "fcvt.d.%F", DoubleOfUnsigned "fcvt.d.%Fu",
        ToWord "fcvt.w.%f" = "%m %0,%1,rtz", ToUnsignedWord "fcvt.wu.%f" = "%m %0,%1,rtz",
        ToLong "fcvt.l.%f" = "%m %0,%1,rtz", ToUnsignedLong "fcvt.lu.%f" = "%m %0,%1,rtz",
    }

    format FloatBinary(FloatBinaryOp) [] "%m.%f %0,%1,%2" { result: Reg = ANY_OUT, left: Reg = FLOAT_IN, right: Reg = FLOAT_IN } {
        Fadd "fadd", Fsub "fsub", Fmul "fmul", Fdiv "fdiv", Fmin "fmin", Fmax "fmax", Fsgnj "fsgnj",
        Feq "feq", Flt "flt", Fle "fle",
    }

    format Fused(FusedOp) [] "%m.%f %0,%1,%2,%3" { result: Reg = FLOAT_OUT, left: Reg = FLOAT_IN, right: Reg = FLOAT_IN, addend: Reg = FLOAT_IN } {
        Fmadd "fmadd", Fmsub "fmsub", Fnmsub "fnmsub",
    }

    /// `kept` if the condition holds, and otherwise `other`: a branch over one move.
    format Choose(ChooseOp) [] "b%C3 %z4,%z5,1f\n\t%m %0,%2\n1:" {
        result: Reg = ANY_OUT,
        kept: Reg = PLAIN.with_role(Role::TIED),
        other: Source = PLAIN.or_immediate(-2048, 2047),
        condition: Condition = CONDITION,
        left: Source = IN_OR_ZERO,
        right: Source = IN_OR_ZERO,
    } { ChooseRegister "mv", ChooseNumber "li", ChooseFloat "fmv.%f" }

    /// Makes a number or an address from nothing, in as many instructions as that takes.
    format Make(MakeOp) [] "" { result: Reg = ANY_OUT, source: Source = PLAIN.or_immediate(i64::MIN, i64::MAX).or_memory() } {
        /// For a float, the operand is its bits.
        Number "",
        AddressOf "" [ADDRESS_ONLY],
        GotEntry "" = "1:\tauipc %0,%%got_pcrel_hi(%1)\n\tl%y %0,%%pcrel_lo(1b)(%0)",
        LocalThreadAddress "" = "lui %0,%%tprel_hi(%1)\n\tadd %0,%0,tp,%%tprel_add(%1)\n\taddi %0,%0,%%tprel_lo(%1)",
        InitialThreadAddress "" = "la.tls.ie %0,%1\n\tadd %0,%0,tp",
        Csrr "csrr" = "%m %0,%1",
        /// Reads `vlenb`, and stops the program if a vector register would not fit its spill slot.
        CheckedVectorBytes "" = "csrr %0,%1\n\tsrli t0,%0,8\n\tbeqz t0,1f\n\tebreak\n1:",
    }

    format Load(LoadOp) [] "%m %0,%1" { result: Reg = ANY_OUT, address: Address = PLAIN } {
        LoadSigned "l%y", LoadUnsigned "l%y%u", LoadFloat "fl%y" = "%m %0,%1%t1", LoadWhole "vl1re8.v",
    }

    format Store(StoreOp) [STORES] "%m %z1,%0%t0" { address: Address = PLAIN, value: Source = PLAIN.or_immediate(0, 0) } {
        StoreInteger "s%y", StoreFloat "fs%y", StoreWhole "vs1r.v",
    }

    /// An atomic change of memory that both acquires and releases.
    format Atomic(AtomicRmwOp) [STORES VOLATILE] "%m.%y.aqrl %0,%z1,%2" { old: Reg = OUT, value: Source = IN_OR_ZERO, address: Address = PLAIN } {
        Amoswap "amoswap", Amoadd "amoadd", Amoand "amoand", Amoor "amoor", Amoxor "amoxor",
    }

    /// Stores `replacement` if memory holds `expected`. With a mask, it compares only those bits,
    /// and `replacement` is the bits to flip.
    format CompareExchange(CompareExchangeOp) [STORES VOLATILE] "" {
        old: Reg = OUT.with_role(Role::EARLY_DEF),
        expected: Source = IN_OR_ZERO,
        replacement: Source = IN_OR_ZERO,
        address: Address = PLAIN,
        mask: Option<Reg> = IN,
    } {
        Exchange "" = "1:\tlr.%y.aqrl %0,%3\n\tbne %0,%z1,2f\n\tsc.%y.rl t0,%z2,%3\n\tbnez t0,1b\n2:",
        ExchangePart "" = "1:\tlr.w.aqrl %0,%3\n\tand t0,%0,%4\n\tbne t0,%z1,2f\n\txor t0,%0,%z2\n\tsc.w.rl t0,t0,%3\n\tbnez t0,1b\n2:",
    }

    format Branch(BranchOp) [TERMINATOR CONDITIONAL] "" { condition: Condition = CONDITION, left: Source = IN_OR_ZERO, right: Source = IN_OR_ZERO } {
        Compare "",
    }

    /// Goes to an address. Arguments, results, clobbers and a jump table are extra operands.
    format Transfer(TransferOp) [VARIADIC] "%m %0" { target: Source = IN.or_immediate(i64::MIN, i64::MAX) } {
        Call "call" [CALL], Jalr "jalr" [CALL],
        Tail "tail" [TERMINATOR RETURN], TailJr "jr" [TERMINATOR RETURN], Jr "jr" [TERMINATOR INDIRECT],
        /// Leaves the variable's address in `a0`.
        CallForThreadLocal "" [CALL] = "la.tls.gd a0,%0\n\tcall __tls_get_addr",
    }

    /// An instruction whose operands, if any, are extra.
    format Bare(BareOp) [VOLATILE VARIADIC] "%m" {} {
        Ret "ret" [TERMINATOR RETURN], Ebreak "ebreak" [TERMINATOR],
        Fence "fence rw,rw" [STORES], FenceAcquire "fence r,rw" [STORES], FenceRelease "fence rw,w" [STORES],
        /// Fails unless its two operands are equal.
        CheckCanary "" [CALL] = "beq %0,%1,1f\n\tcall __stack_chk_fail\n1:",
    }

    /// Sets `vl` and `vtype`. Lanes past a given length keep their values.
    format Configure(ConfigureOp) [VOLATILE] "" { length: Option<Reg> = IN, shape: Shape = PLAIN } { Vsetvli "" }

    /// A vector operation. Inactive lanes come from `kept`. For those that widen or narrow, the shape
    /// is the narrow one, except that `vzext` and `vsext` go by their result.
    format Vector(VectorOp) [] "%m.v%k2 %0,%1,%2%M" {
        result: Reg = ANY_OUT,
        left: Option<Source> = VECTOR_SOURCE,
        right: Option<Source> = VECTOR_SOURCE,
        kept: Option<Reg> = VECTOR_TIED,
        mask: Option<Reg> = VECTOR_MASK,
        length: Option<Reg> = IN,
        shape: Shape = PLAIN,
    } {
        Vadd "vadd", Vsub "vsub", Vrsub "vrsub", Vand "vand", Vor "vor", Vxor "vxor",
        Vsll "vsll", Vsrl "vsrl", Vsra "vsra", Vmin "vmin", Vmax "vmax", Vminu "vminu", Vmaxu "vmaxu",
        Vmul "vmul", Vmulh "vmulh", Vmulhu "vmulhu", Vdiv "vdiv", Vdivu "vdivu", Vrem "vrem", Vremu "vremu",
        Vsadd "vsadd", Vsaddu "vsaddu", Vssub "vssub", Vssubu "vssubu",
        Vmseq "vmseq", Vmsne "vmsne", Vmslt "vmslt", Vmsle "vmsle", Vmsgt "vmsgt",
        Vmsltu "vmsltu", Vmsleu "vmsleu", Vmsgtu "vmsgtu",
        Vfadd "vfadd", Vfsub "vfsub", Vfmul "vfmul", Vfdiv "vfdiv", Vfmin "vfmin", Vfmax "vfmax",
        Vfsgnj "vfsgnj", Vfsgnjn "vfsgnjn", Vfsgnjx "vfsgnjx",
        Vmfeq "vmfeq", Vmflt "vmflt", Vmfle "vmfle", Vmfgt "vmfgt", Vmfge "vmfge",
        Vrgather "vrgather", Vslidedown "vslidedown",
        /// These combine the product of their sources with `kept`.
        Vfmacc "vfmacc.vv" = "%m %0,%1,%2", Vfmsac "vfmsac.vv" = "%m %0,%1,%2", Vfnmsac "vfnmsac.vv" = "%m %0,%1,%2",
        /// `right` where the mask is active, and `left` elsewhere.
        Vmerge "vmerge" = "%m.v%k2m %0,%1,%2,v0", Vfmerge "vfmerge" = "%m.vfm %0,%1,%2,v0",
        Vnsrl "vnsrl" = "%m.w%k2 %0,%1,%2", Vcompress "vcompress" = "%m.vm %0,%1,%2",
        Vmand "vmand.mm" = "%m %0,%1,%2", Vmor "vmor.mm" = "%m %0,%1,%2", Vmxor "vmxor.mm" = "%m %0,%1,%2",
        Vmandn "vmandn.mm" = "%m %0,%1,%2", Vmorn "vmorn.mm" = "%m %0,%1,%2", Vmnor "vmnor.mm" = "%m %0,%1,%2",
        /// These fold `left` and the first lane of `right` into their first lane.
        Vredsum "vredsum.vs" = "%m %0,%1,%2", Vredand "vredand.vs" = "%m %0,%1,%2",
        Vredor "vredor.vs" = "%m %0,%1,%2", Vredxor "vredxor.vs" = "%m %0,%1,%2",
        Vredmin "vredmin.vs" = "%m %0,%1,%2", Vredmax "vredmax.vs" = "%m %0,%1,%2",
        Vredminu "vredminu.vs" = "%m %0,%1,%2", Vredmaxu "vredmaxu.vs" = "%m %0,%1,%2",
        Vfredusum "vfredusum.vs" = "%m %0,%1,%2", Vfredmin "vfredmin.vs" = "%m %0,%1,%2",
        Vfredmax "vfredmax.vs" = "%m %0,%1,%2",
        Splat "vmv.v.%k1" = "%m %0,%1", SplatFloat "vfmv.v.f" = "%m %0,%1",
        FirstLane "vmv.x.s" = "%m %0,%1", FirstFloatLane "vfmv.f.s" = "%m %0,%1",
        Vcpop "vcpop.m" = "%m %0,%1", Vfirst "vfirst.m" = "%m %0,%1",
        Vmsbf "vmsbf.m" = "%m %0,%1", Viota "viota.m" = "%m %0,%1",
        Vzext "vzext" = "%m.vf%2 %0,%1", Vsext "vsext" = "%m.vf%2 %0,%1",
        Vfsqrt "vfsqrt.v" = "%m %0,%1",
        VfloatOfSigned "vfcvt.f.x.v" = "%m %0,%1", VfloatOfUnsigned "vfcvt.f.xu.v" = "%m %0,%1",
        /// These two round in the mode that `right` gives. QEMU 7 aborts on the `rtz` forms.
        VtoSigned "vfcvt.x.f.v" = "fsrmi t0,%2\n\t%m %0,%1\n\tfsrm t0",
        VtoUnsigned "vfcvt.xu.f.v" = "fsrmi t0,%2\n\t%m %0,%1\n\tfsrm t0",
        Vwiden "vfwcvt.f.f.v" = "%m %0,%1", Vnarrow "vfncvt.f.f.w" = "%m %0,%1",
        VsingleOfSigned "vfncvt.f.x.w" = "%m %0,%1", VsingleOfUnsigned "vfncvt.f.xu.w" = "%m %0,%1",
        Vid "vid.v" = "%m %0", Vmset "vmset.m" = "%m %0", Vmclr "vmclr.m" = "%m %0",
    }

    /// With `offsets`, the shape is the data's, and the width is the size of one offset.
    format VectorLoad(VectorLoadOp) [VARIADIC] "vle%e.v %0,%1%M" {
        result: Reg = OperandSpec::output(VECTORS),
        address: Address = PLAIN,
        offsets: Option<Reg> = VECTOR_IN,
        kept: Option<Reg> = VECTOR_TIED,
        mask: Option<Reg> = VECTOR_MASK,
        length: Option<Reg> = IN,
        shape: Shape = PLAIN,
    } {
        Vle "", Vluxei "" = "vluxei%E.v %0,%1,%2%M",
        /// How many lanes it got through is an extra result.
        Vleff "" [VOLATILE] = "vle%eff.v %0,%1%M\n\tcsrr %7,vl",
    }

    format VectorStore(VectorStoreOp) [STORES] "vse%e.v %1,%0%M" {
        address: Address = PLAIN,
        value: Reg = VECTOR_IN,
        offsets: Option<Reg> = VECTOR_IN,
        mask: Option<Reg> = VECTOR_MASK,
        length: Option<Reg> = IN,
        shape: Shape = PLAIN,
    } { Vse "", Vsoxei "" = "vsoxei%E.v %1,%0,%2%M" }
}
