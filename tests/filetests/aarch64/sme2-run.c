// Debian's assembler and QEMU lack SME2. `bench/peer gcc-aarch64` and `qemu-aarch64` install ones that have it.
// requires: aarch64-linux-gnu-gcc aarch64-conda-linux-gnu-as qemu-execve-aarch64
// run: for level in 0 2; do passel cc --target=aarch64-linux-gnu -O$level -march=armv9-a+sme2 --verify-each --set=regalloc.check=true -S %s -o test.s && aarch64-conda-linux-gnu-as -march=armv9-a+sme2 test.s -o test.o && aarch64-linux-gnu-gcc test.o -o test && qemu-execve-aarch64 -L /usr/aarch64-linux-gnu -cpu max,sme_fa64=off,sme-default-vector-length=32 ./test || exit 1; done
#include <arm_sme.h>

enum { LANES = 8, COUNT = 75 };
#define APART __attribute__((noipa))

APART static void transpose(int32_t *to, const int32_t *from) __arm_streaming {
    svcount_t all = svptrue_c32();
    svint32x4_t a = svld1_x4(all, from), b = svld1_vnum_x4(all, from, 4);
    svst1(all, to, svcreate2(svget4(a, 0), svget4(b, 0)));
    svst1_vnum(all, to, 2, svcreate2(svget4(a, 1), svget4(b, 1)));
    svst1_vnum(all, to, 4, svcreate2(svget4(a, 2), svget4(b, 2)));
    svst1_vnum(all, to, 6, svcreate2(svget4(a, 3), svget4(b, 3)));
}

APART static svfloat32x4_t load(svcount_t active, const float *from) __arm_streaming { return svld1_x4(active, from); }

APART __arm_new("za") __arm_locally_streaming static void add_squares(float *sums, const float *x, long n) {
    for (long i = 0; i < n; i += 4 * svcntw()) {
        svcount_t active = svwhilelt_c32(i, n, 4);
        svwrite_za32_vg1x4(1, load(active, sums + i));
        svfloat32x4_t factors = svld1_x4(active, x + i);
        svmla_za32_vg1x4(1, factors, factors);
        svst1(active, sums + i, svread_za32_f32_vg1x4(1));
    }
}

int main(void) {
    int32_t from[8 * LANES], to[8 * LANES];
    float x[COUNT], sums[COUNT + 1];
    int wrong = 0;
    for (int i = 0; i < 8 * LANES; i++) from[i] = i;
    for (int i = 0; i < COUNT; i++) x[i] = i, sums[i] = 1;
    sums[COUNT] = -1;
    transpose(to, from);
    add_squares(sums, x, COUNT);
    for (int i = 0; i < 8 * LANES; i++) wrong |= to[i] != (i / LANES % 2 * 4 + i / LANES / 2) * LANES + i % LANES;
    for (int i = 0; i < COUNT; i++) wrong |= sums[i] != 1 + i * i;
    return wrong || sums[COUNT] != -1;
}
