// One binary for every processor: each function gets the instructions that it asks for.
// requires: sse2
// run: passel cc -O3 --verify-each -S -o - %s
// run: passel cc -O3 %s -o program && ./program && passel cc -O0 %s -o program && ./program
// fail: echo '__attribute__((target("avx9"))) void f(void) {}' | passel cc -xc -c -
// fail: echo '__attribute__((target_clones("avx2"))) void f(void) {}' | passel cc -xc -c -
// fail: echo 'int f(void) { return __builtin_cpu_supports("avx9"); }' | passel cc -xc -c -
#include <immintrin.h>

// check: count.avx512f:
// check: $(=zmm)
// check: count.avx2:
// not: $(=zmm)
// check: $(=ymm)
// check: count.default:
// not: $(=ymm)
// check: count.resolver:
// check: __cpu_indicator_init
__attribute__((target_clones("default", "avx2", "avx512f"))) int count(const int *p, int n) {
    int found = 0;
    for (int i = 0; i < n; i++) found += p[i] > 3;
    return found;
}

// The mask never leaves its register.
// check: keep:
// check: vpcmpd
// nextln: vpcompressd
__attribute__((target("avx512f"))) void keep(int *out, const int *p) {
    __m512i x = _mm512_loadu_si512(p);
    _mm512_mask_compressstoreu_epi32(out, _mm512_cmpgt_epi32_mask(x, _mm512_set1_epi32(3)), x);
}

#pragma GCC push_options
#pragma GCC target("avx2")
// check: signs:
// check: vmovmskps %ymm0
int signs(const float *p) { return _mm256_movemask_ps(_mm256_loadu_ps(p)); }
#pragma GCC pop_options

// check: main:
// not: $(=ymm)
int main(void) {
    static int numbers[100] = {1, 9, 2, 8, [99] = 7}, kept[16];
    static float floats[8] = {1, -1, [7] = -2};
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f") && (keep(kept, numbers), kept[1] != 8)) return 1;
    if (__builtin_cpu_supports("avx2") && signs(floats) != 0x82) return 2;
    return count(numbers, 100) != 3 || !__builtin_cpu_supports("sse2");
}
// check: in the `target` of `f`: `-mavx9` is not supported on x86-64
// check: 'target_clones' must list "default"
// check: '__builtin_cpu_supports' does not know "avx9"
