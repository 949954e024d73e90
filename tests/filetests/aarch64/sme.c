// Rows a64-sme, a64-sme-call and a64-early-ra-stride.
// run: passel cc --target=aarch64-linux-gnu -O2 -march=armv9-a+sme2 --verify-each --reparse-each --set=regalloc.check=true -S %s -o -
#include <arm_sme.h>

// check: .variant_pcs outer
// check: outer:
// nextln: .cfi_startproc
// nextln: fmopa za0.s,p0/m,p1/m,z0.s,z1.s
// nextln: ret
void outer(svbool_t rows, svbool_t columns, svfloat32_t a, svfloat32_t b) __arm_streaming __arm_inout("za") {
    svmopa_za32_m(0, rows, columns, a, b);
}

// check: caller:
// check: stp d8,d9
// check: stp d14,d15
// check: smstart sm
// nextln: bl streaming
// nextln: smstop sm
void streaming(void) __arm_streaming;
void caller(void) { streaming(); }

// check: transpose:
// not: mov
// check: ld1w {z16.s,z24.s}
// not: mov
// check: ld1w {z17.s,z25.s}
// not: mov
// check: st1w {z16.s,z17.s}
// not: mov
// check: st1w {z24.s,z25.s}
void transpose(int32_t *to, const int32_t *from) __arm_streaming {
    svcount_t all = svptrue_c32();
    svint32x2_t a = svld1_x2(all, from), b = svld1_vnum_x2(all, from, 2);
    svst1(all, to, svcreate2(svget2(a, 0), svget2(b, 0)));
    svst1_vnum(all, to, 2, svcreate2(svget2(a, 1), svget2(b, 1)));
}
