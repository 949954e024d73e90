// Modes, ZA and scalable arguments across every kind of call. Without FA64, QEMU traps Advanced SIMD
// in streaming mode. The two modes have vectors of different lengths.
// requires: aarch64-linux-gnu-gcc qemu-aarch64
// run: for level in 0 3; do passel cc --target=aarch64-linux-gnu -O$level -march=armv9-a+sme --verify-each --set=regalloc.check=true %s -o test && qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu max,sme_fa64=off,sve-default-vector-length=16,sme-default-vector-length=64 ./test || exit 1; done
// run: passel cc --target=aarch64-linux-gnu -O2 -march=armv9-a+sme "$ROOT/examples/sme-matmul.c" -o matmul
// run: for bytes in 16 64 256; do qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu max,sme_fa64=off,sme-default-vector-length=$bytes ./matmul || exit 1; done
// check: 4 floats in a vector, 0 wrong
// nextln: 16 floats in a vector, 0 wrong
// nextln: 64 floats in a vector, 0 wrong
#include <arm_sme.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))
#define APART __attribute__((noipa))

APART static double plain(double x, int n) { return x * n + svcntb() + 100 * __arm_in_streaming_mode(); }
APART static double streaming(double x, int n) __arm_streaming { return x * n + svcntb() + 100 * __arm_in_streaming_mode(); }
static unsigned long length_outside(void) { return svcntb(); }

APART static double either(double x) __arm_streaming_compatible {
    double (*pointer)(double, int) __arm_streaming = streaming;
    double first = plain(x, 2), second = pointer(x, 3);
    return first + 1000 * second + 1e6 * svcntb();
}

APART __arm_locally_streaming static double locally(double x, unsigned bits, int *numbers) __arm_streaming_compatible {
    struct { char text[40]; } copy;
    memcpy(&copy, numbers, sizeof copy);
    for (int i = 0; i < 10; i++) numbers[i] += copy.text[4 * i];
    CHECK(svcntb() == 64 && length_outside() == 16 && __builtin_popcount(bits) == 3);
    return either(__builtin_copysign(x, -0.3) + 0.0);
}

APART __arm_new("za") __arm_locally_streaming static void spoil_za(void) {
    svwrite_hor_za32_m(1, 3, svptrue_b32(), svdup_s32(-1));
}

APART static void pass_on(void) { spoil_za(); }

APART static float lane_of_za(void) __arm_streaming __arm_in("za") {
    float lanes[64];
    svst1(svptrue_b32(), lanes, svread_ver_za32_m(svundef_f32(), svptrue_b32(), 1, 0));
    return lanes[3];
}

APART __arm_new("za") __arm_locally_streaming static void own_za(void) {
    CHECK(lane_of_za() == 0);
    svmopa_za32_m(1, svptrue_b32(), svptrue_b32(), svdup_f32(12), svdup_f32(-2));
    CHECK(plain(0, 0) == 16 && lane_of_za() == -24);
    pass_on();
    CHECK(lane_of_za() == -24);
    svzero_mask_za(0x11);
    CHECK(lane_of_za() == -24);
    svzero_mask_za(0x22);
    CHECK(lane_of_za() == 0);
}

APART static svint32x2_t scalable(int n, svint32x2_t pair, svbool_t some, double x, svint32_t added) {
    svbool_t chosen = plain(x, n) > 0 ? some : svptrue_b32();
    return svset2(pair, 1, svmla_z(chosen, added, svget2(pair, 0), svget2(pair, 1)));
}

// The caller of a function with scalable arguments may count on these.
APART static void keeps_registers(svbool_t unused) { plain(0, 0); __asm__ volatile("dup z9.s,0; dup z20.s,0; pfalse p5.b" : : : "z9", "z20", "p5"); }

int main(void) {
    volatile double half = 0.5;
    double kept = half * 3;
    int numbers[10] = {1, 2, 3, [9] = 4}, lanes[4];
    CHECK(streaming(half, 4) == 166 && either(half) == 17 + 165500 + 16e6);
    CHECK(locally(half, 0x1030, numbers) == 15 + 162500 + 64e6 && numbers[9] == 8 && kept == 1.5);
    own_za();

    svint32x2_t pair = svcreate2(svld1(svptrue_b32(), numbers), svdup_s32(10));
    svst1(svptrue_b32(), lanes, svget2(scalable(1, pair, svwhilelt_b32(0, 2), half, svdup_s32(1)), 1));
    CHECK(lanes[0] == 21 && lanes[1] == 41 && lanes[2] == 0);
    __asm__ volatile("dup z9.s,1; dup z20.s,2; ptrue p5.s; blr %1; add z9.s,z9.s,z20.s; st1w z9.s,p5,[%0]"
                     : : "r"(lanes), "r"(keeps_registers)
                     : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
                       "x17", "x18", "x30", "z9", "z20", "p5", "memory");
    CHECK(lanes[0] == 3 && lanes[3] == 3);
}
