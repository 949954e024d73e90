#ifndef __PASSEL_CPUID_H
#define __PASSEL_CPUID_H

#ifndef __x86_64__
#error "<cpuid.h> is for x86-64"
#endif

/* Leaf 1, ecx. */
#define bit_SSE3 (1u << 0)
#define bit_PCLMUL (1u << 1)
#define bit_SSSE3 (1u << 9)
#define bit_FMA (1u << 12)
#define bit_CMPXCHG16B (1u << 13)
#define bit_SSE4_1 (1u << 19)
#define bit_SSE4_2 (1u << 20)
#define bit_MOVBE (1u << 22)
#define bit_POPCNT (1u << 23)
#define bit_AES (1u << 25)
#define bit_XSAVE (1u << 26)
#define bit_OSXSAVE (1u << 27)
#define bit_AVX (1u << 28)
#define bit_F16C (1u << 29)
#define bit_RDRND (1u << 30)

/* Leaf 1, edx. */
#define bit_CMOV (1u << 15)
#define bit_MMX (1u << 23)
#define bit_FXSAVE (1u << 24)
#define bit_SSE (1u << 25)
#define bit_SSE2 (1u << 26)

/* Leaf 7, ebx. */
#define bit_BMI (1u << 3)
#define bit_AVX2 (1u << 5)
#define bit_BMI2 (1u << 8)
#define bit_AVX512F (1u << 16)
#define bit_AVX512DQ (1u << 17)
#define bit_RDSEED (1u << 18)
#define bit_ADX (1u << 19)
#define bit_AVX512IFMA (1u << 21)
#define bit_AVX512CD (1u << 28)
#define bit_SHA (1u << 29)
#define bit_AVX512BW (1u << 30)
#define bit_AVX512VL (1u << 31)

/* Leaf 7, ecx. */
#define bit_AVX512VBMI (1u << 1)
#define bit_AVX512VBMI2 (1u << 6)
#define bit_GFNI (1u << 8)
#define bit_VAES (1u << 9)
#define bit_VPCLMULQDQ (1u << 10)
#define bit_AVX512VNNI (1u << 11)
#define bit_AVX512BITALG (1u << 12)
#define bit_AVX512VPOPCNTDQ (1u << 14)

/* Leaf 0x80000001, ecx. */
#define bit_LZCNT (1u << 5)
#define bit_ABM (1u << 5)
#define bit_SSE4a (1u << 6)

#define __cpuid_count(leaf, subleaf, a, b, c, d) \
    __asm__ __volatile__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "0"(leaf), "2"(subleaf))
#define __cpuid(leaf, a, b, c, d) __cpuid_count(leaf, 0, a, b, c, d)

/* The last leaf of the range that starts at `__first`. */
static __inline__ unsigned __get_cpuid_max(unsigned __first, unsigned *__vendor) {
    unsigned __words[4];
    __cpuid(__first, __words[0], __words[1], __words[2], __words[3]);
    if (__vendor) *__vendor = __words[1];
    return __words[0];
}

static __inline__ int __get_cpuid_count(unsigned __leaf, unsigned __subleaf, unsigned *__a,
                                        unsigned *__b, unsigned *__c, unsigned *__d) {
    int __exists = __leaf <= __get_cpuid_max(__leaf & 0x80000000u, 0);
    if (__exists) __cpuid_count(__leaf, __subleaf, *__a, *__b, *__c, *__d);
    return __exists;
}

static __inline__ int __get_cpuid(unsigned __leaf, unsigned *__a, unsigned *__b, unsigned *__c,
                                  unsigned *__d) {
    return __get_cpuid_count(__leaf, 0, __a, __b, __c, __d);
}

#endif
