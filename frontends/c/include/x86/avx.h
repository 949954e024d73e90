/* The table of intrinsics from SSE3 to AVX2 and FMA that exist at several widths. See forms.h. */

#define __ROWS(T) \
    __TWO(__MASKS, _min##T, T, T, __builtin_elementwise_min(__x, __y)) __TWO(__MASKS, _max##T, T, T, __builtin_elementwise_max(__x, __y))
__ROWS(_epi8) __ROWS(_epu16) __ROWS(_epi32) __ROWS(_epu32) __ROWS(_epi64) __ROWS(_epu64)
#undef __ROWS

#define __ROWS(T, U, s) __ONE(__MASKS, _abs##T, T, T, __builtin_elementwise_abs(__x))
__INTEGERS(__ROWS)
#undef __ROWS

__TWO(__MASKS, _shuffle_epi8, _epi8, _epi8, __SSE2("pshufb"))
__TWO_I(__MASKS, _alignr_epi8, _epi8, _epi8, __SSE2_I("palignr"))
__TWO(__MASKS, _maddubs_epi16, _epi16, _epi8, __SSE2("pmaddubsw"))
__TWO(__MASKS, _mulhrs_epi16, _epi16, _epi16, __SSE2("pmulhrsw"))
__TWO(__MASKS, _mul_epi32, _epi64, _epi32, __SSE2("pmuldq"))
__TWO(__MASKS, _mullo_epi32, _epi32, _epu32, __x * __y)
__TWO(__MASKS, _mullo_epi64, _epi64, _epu64, __x * __y)
__TWO(__MASKS, _packus_epi32, _epi16, _epi32, __SSE2("packusdw"))
__ONE(__MASKS, _moveldup_ps, _ps, _ps, __SSE1("movsldup"))
__ONE(__MASKS, _movehdup_ps, _ps, _ps, __SSE1("movshdup"))
__ONE(__MASKS, _movedup_pd, _pd, _pd, __SSE1("movddup"))
__FUNCTION(__M(_epi64), __JOIN(_stream_load, __WHOLE, ), (void *__p), return *(__M(_epi64) *)__p)

#define __ROWS(from, T, source, s) \
    __FROM(__MASKS, _cvtepi##from##T, T, source, __SSE1("pmovsx" s)) __FROM(__MASKS, _cvtepu##from##T, T, source, __SSE1("pmovzx" s))
__ROWS(8, _epi16, __H(_epi8), "bw") __ROWS(8, _epi32, __m128i, "bd") __ROWS(8, _epi64, __m128i, "bq")
__ROWS(16, _epi32, __H(_epi16), "wd") __ROWS(16, _epi64, __m128i, "wq") __ROWS(32, _epi64, __H(_epi32), "dq")
#undef __ROWS

#define __ROWS(T, U, s) \
    __TWO(__MASKS, _sllv##T, T, T, __AVX2("psllv" s)) __TWO(__MASKS, _srlv##T, T, T, __AVX2("psrlv" s)) \
    __TWO(__MASKS, _srav##T, T, T, __AVX2("psrav" s))
__ROWS(_epi16, _epu16, "w") __WIDE(__ROWS)
#undef __ROWS

#define __ROWS(name, T) __FROM(__MASKS, name##T, T, __m128i, (__V(T)){0} + ((__v128##T)__x)[0])
__ROWS(_broadcastb, _epi8) __ROWS(_broadcastw, _epi16) __ROWS(_broadcastd, _epi32) __ROWS(_broadcastq, _epi64)
#undef __ROWS
__FROM(__MASKS, _broadcastss_ps, _ps, __m128, __NAME(, _set1_ps)(__x[0]))
#if __WIDTH == 128
__FROM(__BARE, _broadcastsd_pd, _pd, __m128d, _mm_set1_pd(__x[0]))
#else
__FROM(__MASKS, _broadcastsd_pd, _pd, __m128d, __NAME(, _set1_pd)(__x[0]))
#endif

#define __MASKS_OF_FMA(name, T, parameters, arguments) \
    __MASKS_TO_FIRST(name, T, parameters, arguments) \
    __FORM(__M(T), _mask3, name, (__LIST parameters, __K(T) __k), return __CHOOSE(T, __k, __NAME(, name) arguments, __c))
#define __ROWS(T, U, s) \
    __ONE_I(__MASKS, _permute##T, T, T, __AVX1_I("permil" s)) \
    __WITH(__MASKS, _permutevar##T, T, T, __M(U), __AVX2("permil" s)) \
    __THREE(__MASKS_OF_FMA, _fmadd##T, T, T, __builtin_elementwise_fma(__x, __y, __z)) \
    __THREE(__MASKS_OF_FMA, _fmsub##T, T, T, __builtin_elementwise_fma(__x, __y, -__z)) \
    __THREE(__MASKS_OF_FMA, _fnmadd##T, T, T, __builtin_elementwise_fma(-__x, __y, __z)) \
    __THREE(__MASKS_OF_FMA, _fnmsub##T, T, T, __builtin_elementwise_fma(-__x, __y, -__z)) \
    __THREE(__MASKS_OF_FMA, _fmaddsub##T, T, T, __AVX3("fmaddsub213" s)) \
    __THREE(__MASKS_OF_FMA, _fmsubadd##T, T, T, __AVX3("fmsubadd213" s))
__FLOATS(__ROWS)
#undef __ROWS

__FROM(__MASKS, _cvtph_ps, _ps, __H(_epi16), __AVX1("cvtph2ps"))
__FUNCTION(__H(_epi16), _cvtps_ph, (__M(_ps) __x, const int __i), __H(_epi16) __r; return __AVX1_I("cvtps2ph"))
__TWO_I(__BARE, __JOIN(_clmulepi64, __IF_128(_si128, _epi128), ), _epi64, _epi64, __SSE2_I("pclmulqdq"))
#define __ROWS(name, s) __TWO(__BARE, __JOIN(name, __IF_128(_si128, _epi128), ), _epi64, _epi64, __SSE2(s))
__ROWS(_aesenc, "aesenc") __ROWS(_aesenclast, "aesenclast") __ROWS(_aesdec, "aesdec") __ROWS(_aesdeclast, "aesdeclast")
#undef __ROWS

/* A gather's scale must be a constant here, before the function is inlined. */
#define __SCALED(builtin, ...) \
    (__scale == 1 ? builtin(__VA_ARGS__, 1) : __scale == 2 ? builtin(__VA_ARGS__, 2) : \
     __scale == 4 ? builtin(__VA_ARGS__, 4) : builtin(__VA_ARGS__, 8))
/* Where indices and data differ in size, the narrower have half a register: at 128 bits, its low half. */
#define __ALL_OF(T, value) ((__V(T))(value))
#define __HALF_OF(T, value) __IF_128(__builtin_shufflevector(__ALL_OF(T, value), __ALL_OF(T, value), 0, 1), (__JOIN(__v, __HALF_WIDTH, T))(value))
#define __TO_ALL_OF(T, value) (value)
#define __TO_HALF_OF(T, value) __IF_128(__builtin_shufflevector(value, __HALF_OF(T, __ZERO(T)), 0, 1, 2, 3), value)
#define __GATHER(T, data, I, indices, k, rest) \
    __TO##data(T, __SCALED(__builtin_lanes_gather, __p, _##indices(I, __n), k, _##data(T, rest)))
#define __SCATTER(T, data, I, indices, k) __SCALED(__builtin_lanes_scatter, __p, _##indices(I, __n), _##data(T, __a), k)
#if __WIDTH < 512
#define __GATHERS(name, T, D, data, I, N, indices) \
    __FUNCTION(D, name, (const void *__p, N __n, const int __scale), return (D)__GATHER(T, data, I, indices, -1, (D){0})) \
    __FORM(D, _mask, name, (D __rest, const void *__p, N __n, D __m, const int __scale), \
           return (D)__GATHER(T, data, I, indices, __builtin_lanes_signs(_##data(T, __m)), __rest)) \
    __FORM(D, _mmask, name, (D __rest, __K(T) __k, N __n, const void *__p, const int __scale), return (D)__GATHER(T, data, I, indices, __k, __rest))
#else
#define __GATHERS(name, T, D, data, I, N, indices) \
    __FUNCTION(D, name, (N __n, const void *__p, const int __scale), return (D)__GATHER(T, data, I, indices, -1, (D){0})) \
    __FORM(D, _mask, name, (D __rest, __K(T) __k, N __n, const void *__p, const int __scale), return (D)__GATHER(T, data, I, indices, __k, __rest))
#endif
#define __ROWS(size, T, D, data, I, N, indices) \
    __GATHERS(size##gather##T, T, D, data, I, N, indices) \
    __FUNCTION(void, size##scatter##T, (void *__p, N __n, D __a, const int __scale), __SCATTER(T, data, I, indices, -1)) \
    __FORM(void, _mask, size##scatter##T, (void *__p, __K(T) __k, N __n, D __a, const int __scale), __SCATTER(T, data, I, indices, __k))
__ROWS(_i32, _epi32, __M(_epi32), _ALL_OF, _epi32, __M(_epi32), _ALL_OF)
__ROWS(_i32, _ps, __M(_ps), _ALL_OF, _epi32, __M(_epi32), _ALL_OF)
__ROWS(_i32, _epi64, __M(_epi64), _ALL_OF, _epi32, __H(_epi32), _HALF_OF)
__ROWS(_i32, _pd, __M(_pd), _ALL_OF, _epi32, __H(_epi32), _HALF_OF)
__ROWS(_i64, _epi32, __H(_epi32), _HALF_OF, _epi64, __M(_epi64), _ALL_OF)
__ROWS(_i64, _ps, __H(_ps), _HALF_OF, _epi64, __M(_epi64), _ALL_OF)
__ROWS(_i64, _epi64, __M(_epi64), _ALL_OF, _epi64, __M(_epi64), _ALL_OF)
__ROWS(_i64, _pd, __M(_pd), _ALL_OF, _epi64, __M(_epi64), _ALL_OF)
#undef __ROWS
#undef __GATHERS

/* The low four bits of a _CMP_ constant choose among these. The fifth only concerns exceptions. */
#define __ORDERED ((__x == __x) & (__y == __y))
#define __COMPARED \
    ((__i & 15) == 0 ? __x == __y : (__i & 15) == 1 ? __x < __y : (__i & 15) == 2 ? __x <= __y : (__i & 15) == 3 ? ~__ORDERED : \
     (__i & 15) == 4 ? __x != __y : (__i & 15) == 5 ? ~(__x < __y) : (__i & 15) == 6 ? ~(__x <= __y) : (__i & 15) == 7 ? __ORDERED : \
     (__i & 15) == 8 ? ~((__x < __y) | (__x > __y)) : (__i & 15) == 9 ? ~(__x >= __y) : (__i & 15) == 10 ? ~(__x > __y) : \
     (__i & 15) == 11 ? __x < __x : (__i & 15) == 12 ? (__x < __y) | (__x > __y) : (__i & 15) == 13 ? __x >= __y : \
     (__i & 15) == 14 ? __x > __y : ~(__x < __x))

#if __WIDTH < 512
__TWO(__BARE, _cmpeq_epi64, _epi64, _epi64, __x == __y)
__TWO(__BARE, _cmpgt_epi64, _epi64, _epi64, __x > __y)
__TWO(__BARE, _sign_epi8, _epi8, _epi8, __SSE2("psignb"))
__TWO(__BARE, _sign_epi16, _epi16, _epi16, __SSE2("psignw"))
__TWO(__BARE, _sign_epi32, _epi32, _epi32, __SSE2("psignd"))
__TWO(__BARE, _hadd_epi16, _epi16, _epi16, __SSE2("phaddw"))
__TWO(__BARE, _hadds_epi16, _epi16, _epi16, __SSE2("phaddsw"))
__TWO(__BARE, _hadd_epi32, _epi32, _epi32, __SSE2("phaddd"))
__TWO(__BARE, _hsub_epi16, _epi16, _epi16, __SSE2("phsubw"))
__TWO(__BARE, _hsubs_epi16, _epi16, _epi16, __SSE2("phsubsw"))
__TWO(__BARE, _hsub_epi32, _epi32, _epi32, __SSE2("phsubd"))
__TWO_I(__BARE, _blend_epi16, _epi16, _epi16, __SSE2_I("pblendw"))
__TWO_I(__BARE, _blend_epi32, _epi32, _epi32, __AVX2_I("pblendd"))
__TWO_I(__BARE, _mpsadbw_epu8, _epi16, _epu8, __SSE2_I("mpsadbw"))
__TWO_I(__BARE, _dp_ps, _ps, _ps, __SSE2_I("dpps"))
__THREE(__BARE, _blendv_epi8, _epi8, _epi8, __builtin_lanes_select(__builtin_lanes_signs(__z), __y, __x))
__FUNCTION(__M(_epi64), __JOIN(_lddqu, __WHOLE, ), (const void *__p), return *(const __M(i_u) *)__p)
__FUNCTION(__M(_ps), _broadcast_ss, (const void *__p), return __NAME(, _set1_ps)(*(const __float_u *)__p))

#define __TESTS(suffix, T, S, bits) \
    __FUNCTION(int, __JOIN(_testz, suffix, ), (__M(T) __a, __M(T) __b), __XY(S); return !__builtin_lanes_signs(bits(__x & __y))) \
    __FUNCTION(int, __JOIN(_testc, suffix, ), (__M(T) __a, __M(T) __b), __XY(S); return !__builtin_lanes_signs(bits(~__x & __y))) \
    __FUNCTION(int, __JOIN(_testnzc, suffix, ), (__M(T) __a, __M(T) __b), \
               return !__NAME(_testz, suffix)(__a, __b) & !__NAME(_testc, suffix)(__a, __b))
#define __ANY_BIT(value) (value) != 0
__TESTS(__WHOLE, _epi32, _epi32, __ANY_BIT)

#define __ROWS(T, U, s) \
    __TESTS(T, T, U, __LIST) \
    __TWO(__BARE, _addsub##T, T, T, __SSE2("addsub" s)) \
    __TWO(__BARE, _hadd##T, T, T, __SSE2("hadd" s)) \
    __TWO(__BARE, _hsub##T, T, T, __SSE2("hsub" s)) \
    __TWO_I(__BARE, _blend##T, T, T, __SSE2_I("blend" s)) \
    __THREE(__BARE, _blendv##T, T, T, __builtin_lanes_select(__builtin_lanes_signs(__z), __y, __x)) \
    __TWO_I(__BARE, _cmp##T, T, T, __COMPARED) \
    __ONE_I(__BARE, _round##T, T, T, __SSE1_I("round" s)) \
    __ONE(__BARE, _floor##T, T, T, __NAME(, _round##T)(__a, 1)) \
    __ONE(__BARE, _ceil##T, T, T, __NAME(, _round##T)(__a, 2))
__FLOATS(__ROWS)
#undef __ROWS

#define __ROWS(T, U, s) \
    __FUNCTION(__M(T), _maskload##T, (const void *__p, __M(U) __m), \
               return (__M(T))__builtin_lanes_load(__p, __builtin_lanes_signs((__V(U))__m), (__V(T)){0})) \
    __FUNCTION(void, _maskstore##T, (void *__p, __M(U) __m, __M(T) __a), \
               __builtin_lanes_store(__p, (__V(T))__a, __builtin_lanes_signs((__V(U))__m)))
__WIDE(__ROWS) __FLOATS(__ROWS)
#undef __ROWS

#define __ROWS(T, S, C) \
    __FUNCTION(C, _extract##T, (__M(T) __a, const int __i), __X(S); return __x[__i & (sizeof __x / sizeof __x[0] - 1)]) \
    __FUNCTION(__M(T), _insert##T, (__M(T) __a, C __n, const int __i), __X(S); __x[__i & (sizeof __x / sizeof __x[0] - 1)] = __n; return (__M(T))__x)
__ROWS(_epi8, _epu8, int) __ROWS(_epi32, _epi32, int) __ROWS(_epi64, _epi64, long long)
#undef __ROWS
#endif
