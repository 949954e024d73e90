// Row libmvec, for Advanced SIMD and SVE. Debian's C library has no vector functions for AArch64, so
// GCC compiles stand-ins that follow the vector function ABI.
// requires: aarch64-linux-gnu-gcc qemu-aarch64
// run: aarch64-linux-gnu-gcc -DLIBRARY -O2 -march=armv8.2-a+sve -c %s -o library.o
// run: for march in armv8-a armv9-a; do passel cc --target=aarch64-linux-gnu -Ofast -march=$march --verify-each -S %s -o $march.s && grep -o 'bl _ZGV.*' $march.s | uniq && aarch64-linux-gnu-gcc -static $march.s library.o -o $march -lm || exit 1; done
// run: qemu-aarch64 armv8-a && for bytes in 16 64 256; do qemu-aarch64 -cpu max,sve-default-vector-length=$bytes armv9-a || exit 1; done
// check: bl _ZGVnN4v_expf
// nextln: bl _ZGVnN2vv_atan2
// nextln: bl _ZGVsMxv_expf
// nextln: bl _ZGVsMxvv_atan2
#ifdef LIBRARY
#include <arm_neon.h>
#include <arm_sve.h>
#define NEON __attribute__((aarch64_vector_pcs))
float expf(float x) { return x + 1; }
double atan2(double y, double x) { return y - x; }
NEON float32x4_t _ZGVnN4v_expf(float32x4_t x) { return x + 1; }
NEON float64x2_t _ZGVnN2vv_atan2(float64x2_t y, float64x2_t x) { return y - x; }
svfloat32_t _ZGVsMxv_expf(svfloat32_t x, svbool_t mask) { return svadd_z(mask, x, 1); }
svfloat64_t _ZGVsMxvv_atan2(svfloat64_t y, svfloat64_t x, svbool_t mask) { return svsub_z(mask, y, x); }
#else
__attribute__((simd("notinbranch"), const)) float expf(float);
__attribute__((simd("notinbranch"), const)) double atan2(double, double);
float x[640], y[640];
double angles[100];

__attribute__((noipa)) void exponentials(float scale) { for (int i = 0; i < 640; i++) y[i] = expf(x[i]) * scale; }
__attribute__((noipa)) void turn(double *d, int n, double e) { for (int i = 0; i < n; i++) d[i] = atan2(d[i], e) + d[i]; }

int main(void) {
    for (volatile int i = 0; i < 640; i++) x[i] = i, angles[i % 100] = i % 100;
    exponentials(2);
    turn(angles, 37, 3);
    for (volatile int i = 0; i < 640; i++)
        if (y[i] != 2 * i + 2 || angles[i % 100] != (i % 100 < 37 ? i % 100 * 2 - 3 : i % 100)) return 1;
}
#endif
