/* SSE3 to AVX-512, BMI and their kin. Most come from the tables in x86/; those that are here exist
   at one width only. All are declared whatever the -march, for functions with a `target` attribute. */
#ifndef _IMMINTRIN_H_INCLUDED
#define _IMMINTRIN_H_INCLUDED

#include <emmintrin.h>

typedef unsigned char __mmask8;
typedef unsigned short __mmask16;
typedef unsigned __mmask32;
typedef unsigned long long __mmask64;
__TYPES(256, __mmask32, __mmask16, __mmask8)
__TYPES(512, __mmask64, __mmask32, __mmask16)
typedef char __v32qi __attribute__((__vector_size__(32)));
typedef __v256_epi16 __v16hi;
typedef __v256_epi32 __v8si;
typedef __v256_epi64 __v4di;
typedef __v256_ps __v8sf;
typedef __v256_pd __v4df;
typedef __v512_epi32 __v16si;
typedef __v512_epi64 __v8di;
typedef __v512_ps __v16sf;
typedef __v512_pd __v8df;

#include <x86/integer.h>

/* SSE2's plain functions are defined already. */
#undef __IF_MASKED
#define __IF_MASKED __LIST
#undef __IF_PLAIN
#define __IF_PLAIN(...)
#include <x86/sse2.h>
#undef __IF_PLAIN
#define __IF_PLAIN __LIST
#include <x86/avx.h>
#include <x86/avx512.h>

__TWO_I(__BARE, _dp_pd, _pd, _pd, __SSE2_I("dppd"))
__TWO_I(__BARE, _insert_ps, _ps, _ps, __SSE2_I("insertps"))
__ONE(__BARE, _minpos_epu16, _epu16, _epu16, __SSE1("phminposuw"))
__ONE(__BARE, _aesimc_si128, _epi64, _epi64, __SSE1("aesimc"))
__ONE_I(__BARE, _aeskeygenassist_si128, _epi64, _epi64, __SSE1_I("aeskeygenassist"))
__FUNCTION(int, _extract_ps, (__m128 __a, const int __i), return ((__v4si)__a)[__i & 3])
__FUNCTION(int, _test_all_ones, (__m128i __a), return _mm_testc_si128(__a, ~__ZERO(_epi64)))
#define _mm_test_all_zeros _mm_testz_si128
#define _mm_test_mix_ones_zeros _mm_testnzc_si128
#define _mm_loaddup_pd _mm_load1_pd

#define __ROWS(S, T) \
    __TWO_I(__BARE, _round##S, T, T, _mm_move##S(__a, _mm_round##T(__b, __i))) \
    __TWO(__BARE, _floor##S, T, T, _mm_round##S(__a, __b, 1)) __TWO(__BARE, _ceil##S, T, T, _mm_round##S(__a, __b, 2)) \
    __TWO_I(__BARE, _cmp##S, T, T, _mm_move##S(__a, _mm_cmp##T(__a, __b, __i))) \
    __THREE(__BARE, _fmadd##S, T, T, _mm_move##S(__a, _mm_fmadd##T(__a, __b, __c))) \
    __THREE(__BARE, _fmsub##S, T, T, _mm_move##S(__a, _mm_fmsub##T(__a, __b, __c))) \
    __THREE(__BARE, _fnmadd##S, T, T, _mm_move##S(__a, _mm_fnmadd##T(__a, __b, __c))) \
    __THREE(__BARE, _fnmsub##S, T, T, _mm_move##S(__a, _mm_fnmsub##T(__a, __b, __c)))
__ROWS(_ss, _ps) __ROWS(_sd, _pd)
#undef __ROWS

/* SSE4.2's string comparisons give an index, a mask or one flag. */
#define __STRINGS(name, parameters, op, ...) \
    __FUNCTION(int, name##i, parameters, int __r; __asm__("%v" op "i %3,%2,%1" : "=c"(__r) : __VA_ARGS__); return __r) \
    __FUNCTION(__m128i, name##m, parameters, __m128i __r; __asm__("%v" op "m %3,%2,%1" : "=Yz"(__r) : __VA_ARGS__); return __r) \
    __FLAG(name##a, parameters, op, "a", __VA_ARGS__) __FLAG(name##c, parameters, op, "c", __VA_ARGS__) \
    __FLAG(name##o, parameters, op, "o", __VA_ARGS__) __FLAG(name##s, parameters, op, "s", __VA_ARGS__) \
    __FLAG(name##z, parameters, op, "z", __VA_ARGS__)
#define __FLAG(name, parameters, op, flag, ...) \
    __FUNCTION(int, name, parameters, unsigned char __r; __asm__("%v" op "i %3,%2,%1\n\tset" flag " %0" : "=c"(__r) : __VA_ARGS__); return __r)
__STRINGS(_cmpistr, (__m128i __a, __m128i __b, const int __i), "pcmpistr", "x"(__a), "x"(__b), "i"(__i))
__STRINGS(_cmpestr, (__m128i __a, int __m, __m128i __b, int __n, const int __i), "pcmpestr", "x"(__a), "x"(__b), "i"(__i), "a"(__m), "d"(__n))

#undef __WIDTH
#define __WIDTH 256
#include <x86/width.h>
#include <x86/sse2.h>
#include <x86/avx.h>
#include <x86/avx512.h>

/* Casts between the widths W and N, such as _mm256_castps128_ps256. */
#define __QUADWORDS(from, ...) __builtin_shufflevector((__m##from##i)__x, (__m##from##i){0}, __VA_ARGS__)
#define __RESIZES(S, T, W, N, low, whole) \
    __FUNCTION(__m##N##T, _cast##S##W##_##S##N, (__m##W##T __x), return (__m##N##T)__QUADWORDS(W, __LIST low)) \
    __FUNCTION(__m##W##T, _cast##S##N##_##S##W, (__m##N##T __x), return (__m##W##T)__QUADWORDS(N, __LIST low, whole(-1))) \
    __FUNCTION(__m##W##T, _zext##S##N##_##S##W, (__m##N##T __x), return (__m##W##T)__QUADWORDS(N, __LIST low, whole(N / 64)))
#define __ALL_RESIZES(...) __RESIZES(si, _epi64, __VA_ARGS__) __RESIZES(ps, _ps, __VA_ARGS__) __RESIZES(pd, _pd, __VA_ARGS__)
#define __TWO_MORE(lane) lane, lane
#define __FOUR_MORE(lane) __TWO_MORE(lane), __TWO_MORE(lane)
#define __SIX_MORE(lane) __FOUR_MORE(lane), __TWO_MORE(lane)
__ALL_RESIZES(256, 128, (0, 1), __TWO_MORE)

#define __ROWS(T, suffix, halves) \
    __FUNCTION(__m128##T, _extractf128##suffix, (__M(T) __x, const int __i), \
               return (__m128##T)(__i & 1 ? __QUADWORDS(256, 2, 3) : __QUADWORDS(256, 0, 1))) \
    __FUNCTION(__M(T), _set##halves, (__m128##T __b, __m128##T __a), return (__M(T))__builtin_shufflevector((__m128i)__a, (__m128i)__b, 0, 1, 2, 3)) \
    __FUNCTION(__M(T), _setr##halves, (__m128##T __a, __m128##T __b), return _mm256_set##halves(__b, __a)) \
    __FUNCTION(__M(T), _insertf128##suffix, (__M(T) __x, __m128##T __y, const int __i), __M(T) __r; return __AVX2_I("insertf128")) \
    __TWO_I(__BARE, _permute2f128##suffix, T, T, __AVX2_I("perm2f128")) \
    __FUNCTION(__M(T), _loadu2##halves, (const void *__q, const void *__p), \
               return _mm256_set##halves((__m128##T)_mm_loadu_si128(__q), (__m128##T)_mm_loadu_si128(__p))) \
    __FUNCTION(void, _storeu2##halves, (void *__q, void *__p, __M(T) __x), \
               _mm_storeu_si128(__p, __QUADWORDS(256, 0, 1)); _mm_storeu_si128(__q, __QUADWORDS(256, 2, 3)))
__ROWS(_epi64, _si256, _m128i) __ROWS(_ps, _ps, _m128) __ROWS(_pd, _pd, _m128d)
#undef __ROWS
__TWO(__BARE, _permutevar8x32_epi32, _epi32, _epi32, _mm256_permutexvar_epi32(__b, __a))
__WITH(__BARE, _permutevar8x32_ps, _ps, _ps, __m256i, _mm256_permutexvar_ps(__y, __a))
__FUNCTION(__m256d, _broadcast_sd, (const void *__p), return _mm256_set1_pd(*(const __double_u *)__p))
__FUNCTION(__m256, _broadcast_ps, (const void *__p), return _mm256_loadu2_m128(__p, __p))
__FUNCTION(__m256d, _broadcast_pd, (const void *__p), return _mm256_loadu2_m128d(__p, __p))
#define _mm256_extracti128_si256 _mm256_extractf128_si256
#define _mm256_inserti128_si256 _mm256_insertf128_si256
#define _mm256_permute2x128_si256 _mm256_permute2f128_si256
#define _mm256_permute4x64_epi64 _mm256_permutex_epi64
#define _mm256_permute4x64_pd _mm256_permutex_pd
#define _mm256_broadcastsi128_si256 _mm256_broadcast_i32x4
#define _mm_broadcastsi128_si256 _mm256_broadcast_i32x4
/* The compiler clears the upper halves itself, wherever that matters. */
#define _mm256_zeroupper() ((void)0)
#define _mm256_zeroall() ((void)0)

#undef __WIDTH
#define __WIDTH 512
#include <x86/width.h>
#include <x86/sse2.h>
#include <x86/avx.h>
#include <x86/avx512.h>

__ALL_RESIZES(512, 128, (0, 1), __SIX_MORE)
__ALL_RESIZES(512, 256, (0, 1, 2, 3), __FOUR_MORE)
#define _mm512_setzero_epi32 _mm512_setzero_si512
#define _mm512_undefined_epi32 _mm512_setzero_si512
#define _mm512_setzero _mm512_setzero_ps
#define _mm512_undefined _mm512_setzero_ps

/* `setr` lists the lanes from the first up, and `set` from the last down. */
#define __UP2(f, n) f n##0, f n##1
#define __UP4(f, n) __UP2(f, n##0), __UP2(f, n##1)
#define __UP8(f, n) __UP4(f, n##0), __UP4(f, n##1)
#define __UP16(f, n) __UP8(f, n##0), __UP8(f, n##1)
#define __UP32(f, n) __UP16(f, n##0), __UP16(f, n##1)
#define __UP64(f, n) __UP32(f, n##0), __UP32(f, n##1)
#define __DOWN2(f, n) f n##1, f n##0
#define __DOWN4(f, n) __DOWN2(f, n##1), __DOWN2(f, n##0)
#define __DOWN8(f, n) __DOWN4(f, n##1), __DOWN4(f, n##0)
#define __DOWN16(f, n) __DOWN8(f, n##1), __DOWN8(f, n##0)
#define __DOWN32(f, n) __DOWN16(f, n##1), __DOWN16(f, n##0)
#define __DOWN64(f, n) __DOWN32(f, n##1), __DOWN32(f, n##0)
#define __SET(name, W, T, C, order, lanes) \
    __INTRINSIC __m##W##T _mm##W##name(order##lanes(C, __e)) { return (__m##W##T)(__v##W##T){__UP##lanes(, __e)}; }
#define __ROWS(suffix, W, T, C, lanes) __SET(_set##suffix, W, T, C, __DOWN, lanes) __SET(_setr##suffix, W, T, C, __UP, lanes)
__ROWS(_epi8, 256, _epi8, char, 32) __ROWS(_epi16, 256, _epi16, short, 16) __ROWS(_epi32, 256, _epi32, int, 8)
__ROWS(_epi64x, 256, _epi64, long long, 4) __ROWS(_ps, 256, _ps, float, 8) __ROWS(_pd, 256, _pd, double, 4)
__SET(_set_epi8, 512, _epi8, char, __DOWN, 64) __SET(_set_epi16, 512, _epi16, short, __DOWN, 32)
__ROWS(_epi32, 512, _epi32, int, 16) __ROWS(_epi64, 512, _epi64, long long, 8)
__ROWS(_ps, 512, _ps, float, 16) __ROWS(_pd, 512, _pd, double, 8)
#undef __ROWS
#define _mm512_set4_epi32(...) _mm512_broadcast_i32x4(_mm_set_epi32(__VA_ARGS__))
#define _mm512_setr4_epi32(...) _mm512_broadcast_i32x4(_mm_setr_epi32(__VA_ARGS__))
#define _mm512_set4_epi64(...) _mm512_broadcast_i64x4(_mm256_set_epi64x(__VA_ARGS__))
#define _mm512_setr4_epi64(...) _mm512_broadcast_i64x4(_mm256_setr_epi64x(__VA_ARGS__))
#define _mm512_set4_ps(...) _mm512_broadcast_f32x4(_mm_set_ps(__VA_ARGS__))
#define _mm512_set4_pd(...) _mm512_broadcast_f64x4(_mm256_set_pd(__VA_ARGS__))

/* _MM_PERM_AAAA to _MM_PERM_DDDD count up from 0. */
#define __PERM1(n) n##A, n##B, n##C, n##D
#define __PERM2(n) __PERM1(n##A), __PERM1(n##B), __PERM1(n##C), __PERM1(n##D)
#define __PERM3(n) __PERM2(n##A), __PERM2(n##B), __PERM2(n##C), __PERM2(n##D)
typedef enum { __PERM3(_MM_PERM_A), __PERM3(_MM_PERM_B), __PERM3(_MM_PERM_C), __PERM3(_MM_PERM_D) } _MM_PERM_ENUM;

enum { _MM_CMPINT_EQ, _MM_CMPINT_LT, _MM_CMPINT_LE, _MM_CMPINT_UNUSED, _MM_CMPINT_NE, _MM_CMPINT_NLT, _MM_CMPINT_NLE,
       _MM_CMPINT_GE = _MM_CMPINT_NLT, _MM_CMPINT_GT };
enum { _CMP_EQ_OQ, _CMP_LT_OS, _CMP_LE_OS, _CMP_UNORD_Q, _CMP_NEQ_UQ, _CMP_NLT_US, _CMP_NLE_US, _CMP_ORD_Q,
       _CMP_EQ_UQ, _CMP_NGE_US, _CMP_NGT_US, _CMP_FALSE_OQ, _CMP_NEQ_OQ, _CMP_GE_OS, _CMP_GT_OS, _CMP_TRUE_UQ,
       _CMP_EQ_OS, _CMP_LT_OQ, _CMP_LE_OQ, _CMP_UNORD_S, _CMP_NEQ_US, _CMP_NLT_UQ, _CMP_NLE_UQ, _CMP_ORD_S,
       _CMP_EQ_US, _CMP_NGE_UQ, _CMP_NGT_UQ, _CMP_FALSE_OS, _CMP_NEQ_OS, _CMP_GE_OQ, _CMP_GT_OQ, _CMP_TRUE_US };
enum { _MM_FROUND_TO_NEAREST_INT, _MM_FROUND_TO_NEG_INF, _MM_FROUND_TO_POS_INF, _MM_FROUND_TO_ZERO, _MM_FROUND_CUR_DIRECTION,
       _MM_FROUND_NINT = 0, _MM_FROUND_FLOOR, _MM_FROUND_CEIL, _MM_FROUND_TRUNC, _MM_FROUND_RINT,
       _MM_FROUND_RAISE_EXC = 0, _MM_FROUND_NO_EXC = 8, _MM_FROUND_NEARBYINT = 12 };
enum { _SIDD_UBYTE_OPS, _SIDD_UWORD_OPS, _SIDD_SBYTE_OPS, _SIDD_SWORD_OPS,
       _SIDD_CMP_EQUAL_ANY = 0, _SIDD_CMP_RANGES = 4, _SIDD_CMP_EQUAL_EACH = 8, _SIDD_CMP_EQUAL_ORDERED = 12,
       _SIDD_POSITIVE_POLARITY = 0, _SIDD_NEGATIVE_POLARITY = 16, _SIDD_MASKED_POSITIVE_POLARITY = 32, _SIDD_MASKED_NEGATIVE_POLARITY = 48,
       _SIDD_LEAST_SIGNIFICANT = 0, _SIDD_MOST_SIGNIFICANT = 64, _SIDD_BIT_MASK = 0, _SIDD_UNIT_MASK = 64 };

#define _MM_DENORMALS_ZERO_ON 0x0040
#define _MM_DENORMALS_ZERO_OFF 0x0000
#define _MM_DENORMALS_ZERO_MASK 0x0040
#define _MM_GET_DENORMALS_ZERO_MODE() (_mm_getcsr() & _MM_DENORMALS_ZERO_MASK)
#define _MM_SET_DENORMALS_ZERO_MODE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_DENORMALS_ZERO_MASK) | (bits))

#define __RANDOM(name, bits, T) \
    static __inline__ __attribute__((__always_inline__, __unused__)) int _##name##bits##_step(T *__p) { \
        int __is_ready; \
        __asm__ __volatile__(#name " %0" : "=r"(*__p), "=@ccc"(__is_ready)); \
        return __is_ready; \
    }
#define __RANDOMS(name) __RANDOM(name, 16, unsigned short) __RANDOM(name, 32, unsigned) __RANDOM(name, 64, unsigned long long)
__RANDOMS(rdrand) __RANDOMS(rdseed)

#endif
