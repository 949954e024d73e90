/* The table of SSE and SSE2 intrinsics that have wider forms. See forms.h. */

#define __ROWS(T, SUFFIX, unaligned) \
    __FUNCTION(__M(T), __JOIN(_setzero, SUFFIX, ), (void), return __ZERO(T)) \
    __FUNCTION(__M(T), __JOIN(_undefined, SUFFIX, ), (void), return __ZERO(T)) \
    __FUNCTION(__M(T), __JOIN(_load, SUFFIX, ), (const void *__p), return *(const __M(T) *)__p) \
    __FUNCTION(__M(T), __JOIN(_loadu, SUFFIX, ), (const void *__p), return *(const __M(unaligned) *)__p) \
    __FUNCTION(void, __JOIN(_store, SUFFIX, ), (void *__p, __M(T) __a), *(__M(T) *)__p = __a) \
    __FUNCTION(void, __JOIN(_stream, SUFFIX, ), (void *__p, __M(T) __a), *(__M(T) *)__p = __a) \
    __FUNCTION(void, __JOIN(_storeu, SUFFIX, ), (void *__p, __M(T) __a), *(__M(unaligned) *)__p = __a)
__ROWS(_epi64, __WHOLE, i_u) __ROWS(_ps, _ps, _u) __ROWS(_pd, _pd, d_u)
#undef __ROWS

__ONE(__BARE, _castps_pd, _pd, _ps, __x)
__ONE(__BARE, _castpd_ps, _ps, _pd, __x)
__FROM(__MASKS, _set1_epi8, _epi8, char, (__V(_epi8)){0} + (signed char)__x)
__FROM(__MASKS, _set1_epi16, _epi16, short, (__V(_epi16)){0} + __x)
__FROM(__MASKS, _set1_epi32, _epi32, int, (__V(_epi32)){0} + __x)
#if __WIDTH < 512
__FROM(__BARE, _set1_epi64x, _epi64, long long, (__V(_epi64)){0} + __x)
#else
__FROM(__BARE, _set1_epi64, _epi64, long long, (__V(_epi64)){0} + __x)
#endif
__FORM(__M(_epi64), _mask, _set1_epi64, (__M(_epi64) __rest, __K(_epi64) __k, long long __x), return __CHOOSE(_epi64, __k, __ZERO(_epi64) + __x, __rest))
__FORM(__M(_epi64), _maskz, _set1_epi64, (__K(_epi64) __k, long long __x), return __CHOOSE(_epi64, __k, __ZERO(_epi64) + __x, __ZERO(_epi64)))
__FROM(__BARE, _set1_ps, _ps, float, (__V(_epi32)){0} + ((union { float __f; int __n; }){__x}).__n)
__FROM(__BARE, _set1_pd, _pd, double, (__V(_epi64)){0} + ((union { double __f; long long __n; }){__x}).__n)

__TWO(__BARE, __JOIN(_and, __WHOLE, ), _epi64, _epi64, __x & __y)
__TWO(__BARE, __JOIN(_or, __WHOLE, ), _epi64, _epi64, __x | __y)
__TWO(__BARE, __JOIN(_xor, __WHOLE, ), _epi64, _epi64, __x ^ __y)
__TWO(__BARE, __JOIN(_andnot, __WHOLE, ), _epi64, _epi64, ~__x & __y)

#define __ROWS(T, U, s) \
    __ONE(__BARE, __JOIN(_cast, __JOIN(si, __WIDTH, ), T), T, _epi64, __x) \
    __TWO(__MASKS, _add##T, T, T, __x + __y) \
    __TWO(__MASKS, _sub##T, T, T, __x - __y) \
    __TWO(__MASKS, _mul##T, T, T, __x * __y) \
    __TWO(__MASKS, _div##T, T, T, __x / __y) \
    __TWO(__MASKS, _min##T, T, T, __SSE2("min" s)) \
    __TWO(__MASKS, _max##T, T, T, __SSE2("max" s)) \
    __ONE(__MASKS, _sqrt##T, T, T, __ROUNDS("sqrt" s)) \
    __TWO(__MASKS, _and##T, T, T, (__V(U))__x & (__V(U))__y) \
    __TWO(__MASKS, _or##T, T, T, (__V(U))__x | (__V(U))__y) \
    __TWO(__MASKS, _xor##T, T, T, (__V(U))__x ^ (__V(U))__y) \
    __TWO(__MASKS, _andnot##T, T, T, ~(__V(U))__x & (__V(U))__y) \
    __TWO(__MASKS, _unpacklo##T, T, T, __SSE2("unpckl" s)) \
    __TWO(__MASKS, _unpackhi##T, T, T, __SSE2("unpckh" s)) \
    __TWO_I(__MASKS, _shuffle##T, T, T, __SSE2_I("shuf" s))
__FLOATS(__ROWS)
#undef __ROWS
__ONE(__BARE, __JOIN(_castps, __WHOLE, ), _epi64, _ps, __x)
__ONE(__BARE, __JOIN(_castpd, __WHOLE, ), _epi64, _pd, __x)

#define __ROWS(T, U, s) __TWO(__MASKS, _add##T, T, U, __x + __y) __TWO(__MASKS, _sub##T, T, U, __x - __y)
__INTEGERS(__ROWS)
#undef __ROWS

#define __ROWS(T, U, s) \
    __TWO(__MASKS, _adds##T, T, T, __builtin_elementwise_add_sat(__x, __y)) \
    __TWO(__MASKS, _adds##U, T, U, __builtin_elementwise_add_sat(__x, __y)) \
    __TWO(__MASKS, _subs##T, T, T, __builtin_elementwise_sub_sat(__x, __y)) \
    __TWO(__MASKS, _subs##U, T, U, __builtin_elementwise_sub_sat(__x, __y)) \
    __TWO(__MASKS, _avg##U, T, U, __SSE2("pavg" s))
__NARROW(__ROWS)
#undef __ROWS

__TWO(__MASKS, _min_epu8, _epu8, _epu8, __builtin_elementwise_min(__x, __y))
__TWO(__MASKS, _max_epu8, _epu8, _epu8, __builtin_elementwise_max(__x, __y))
__TWO(__MASKS, _min_epi16, _epi16, _epi16, __builtin_elementwise_min(__x, __y))
__TWO(__MASKS, _max_epi16, _epi16, _epi16, __builtin_elementwise_max(__x, __y))
__TWO(__MASKS, _mullo_epi16, _epi16, _epu16, __x * __y)
__TWO(__MASKS, _mulhi_epi16, _epi16, _epi16, __SSE2("pmulhw"))
__TWO(__MASKS, _mulhi_epu16, _epi16, _epi16, __SSE2("pmulhuw"))
__TWO(__MASKS, _mul_epu32, _epi64, _epi32, __SSE2("pmuludq"))
__TWO(__MASKS, _madd_epi16, _epi32, _epi16, __SSE2("pmaddwd"))
__TWO(__BARE, _sad_epu8, _epi64, _epu8, __SSE2("psadbw"))
__TWO(__MASKS, _packs_epi16, _epi8, _epi16, __SSE2("packsswb"))
__TWO(__MASKS, _packus_epi16, _epi8, _epi16, __SSE2("packuswb"))
__TWO(__MASKS, _packs_epi32, _epi16, _epi32, __SSE2("packssdw"))
__ONE_I(__MASKS, _shuffle_epi32, _epi32, _epi32, __SSE1_I("pshufd"))
__ONE_I(__MASKS, _shufflelo_epi16, _epi16, _epi16, __SSE1_I("pshuflw"))
__ONE_I(__MASKS, _shufflehi_epi16, _epi16, _epi16, __SSE1_I("pshufhw"))

#define __ROWS(T, s) __TWO(__MASKS, _unpacklo##T, T, T, __SSE2("punpckl" s)) __TWO(__MASKS, _unpackhi##T, T, T, __SSE2("punpckh" s))
__ROWS(_epi8, "bw") __ROWS(_epi16, "wd") __ROWS(_epi32, "dq") __ROWS(_epi64, "qdq")
#undef __ROWS

#define __ROWS(T, U, s) \
    __ONE_I(__MASKS, _slli##T, T, U, (unsigned)__i < 8 * sizeof __x[0] ? __x << __i : __x ^ __x) \
    __ONE_I(__MASKS, _srli##T, T, U, (unsigned)__i < 8 * sizeof __x[0] ? __x >> __i : __x ^ __x) \
    __WITH(__MASKS, _sll##T, T, T, __m128i, __SSE2("psll" s)) \
    __WITH(__MASKS, _srl##T, T, T, __m128i, __SSE2("psrl" s))
__ROWS(_epi16, _epu16, "w") __WIDE(__ROWS)
#undef __ROWS
__ONE_I(__MASKS, _srai_epi16, _epi16, _epi16, __x >> ((unsigned)__i < 16 ? __i : 15))
__ONE_I(__MASKS, _srai_epi32, _epi32, _epi32, __x >> ((unsigned)__i < 32 ? __i : 31))
__WITH(__MASKS, _sra_epi16, _epi16, _epi16, __m128i, __SSE2("psraw"))
__WITH(__MASKS, _sra_epi32, _epi32, _epi32, __m128i, __SSE2("psrad"))

__ONE(__MASKS, _cvtepi32_ps, _ps, _epi32, __builtin_convertvector(__x, __V(_ps)))
__ONE(__MASKS, _cvtps_epi32, _epi32, _ps, __ROUNDS("cvtps2dq"))
__ONE(__MASKS, _cvttps_epi32, _epi32, _ps, __SSE1("cvttps2dq"))
__FROM(__MASKS, _cvtps_pd, _pd, __H(_ps), __SSE1("cvtps2pd"))
__FROM(__MASKS, _cvtepi32_pd, _pd, __H(_epi32), __SSE1("cvtdq2pd"))
__FUNCTION(__H(_ps), _cvtpd_ps, (__M(_pd) __x), __H(_ps) __r; return __ROUNDS("cvtpd2ps"))
__FUNCTION(__H(_epi32), _cvtpd_epi32, (__M(_pd) __x), __H(_epi32) __r; return __ROUNDS("cvtpd2dq"))
__FUNCTION(__H(_epi32), _cvttpd_epi32, (__M(_pd) __x), __H(_epi32) __r; return __SSE1("cvttpd2dq"))

#if __WIDTH < 512
#define __ROWS(T) __TWO(__BARE, _cmpeq##T, T, T, __x == __y) __TWO(__BARE, _cmpgt##T, T, T, __x > __y)
__ROWS(_epi8) __ROWS(_epi16) __ROWS(_epi32)
#undef __ROWS
__FUNCTION(int, _movemask_epi8, (__M(_epi8) __a), return __builtin_lanes_signs((__V(_epi8))__a))
__FUNCTION(int, _movemask_ps, (__M(_ps) __a), return __builtin_lanes_signs((__V(_epi32))__a))
__FUNCTION(int, _movemask_pd, (__M(_pd) __a), return __builtin_lanes_signs((__V(_epi64))__a))
__ONE(__BARE, _rcp_ps, _ps, _ps, __SSE1("rcpps"))
__ONE(__BARE, _rsqrt_ps, _ps, _ps, __SSE1("rsqrtps"))
__ONE_I(__BARE, __JOIN(_slli, __WHOLE, ), _epi8, _epi8, __ASM("%vpslldq %2,%d0", "0"(__x), "i"(__i)))
__ONE_I(__BARE, __JOIN(_srli, __WHOLE, ), _epi8, _epi8, __ASM("%vpsrldq %2,%d0", "0"(__x), "i"(__i)))
__FUNCTION(int, _extract_epi16, (__M(_epi16) __a, const int __i), return ((__V(_epu16))__a)[__i & (__WIDTH / 16 - 1)])
__FUNCTION(__M(_epi16), _insert_epi16, (__M(_epi16) __a, int __n, const int __i), __X(_epi16); __x[__i & (__WIDTH / 16 - 1)] = __n; return (__M(_epi16))__x)
#endif
#if __WIDTH > 128
__ONE_I(__BARE, _bslli_epi128, _epi8, _epi8, __AVX1_I("pslldq"))
__ONE_I(__BARE, _bsrli_epi128, _epi8, _epi8, __AVX1_I("psrldq"))
#endif
__FUNCTION(float, _cvtss_f32, (__M(_ps) __a), return __a[0])
__FUNCTION(double, _cvtsd_f64, (__M(_pd) __a), return __a[0])
__FUNCTION(int, __JOIN(_cvtsi, __WIDTH, _si32), (__M(_epi32) __a), return ((__V(_epi32))__a)[0])
