/* The table of AVX-512 intrinsics that exist at every width. See forms.h. */

/* A function that gives a mask, and its form that starts from one. */
#define __PREDICATE(name, T, parameters, arguments, operands, ...) \
    __FUNCTION(__K(T), name, parameters, __LIST operands; return __builtin_lanes_signs(__VA_ARGS__)) \
    __FORM(__K(T), _mask, name, (__K(T) __k, __LIST parameters), return __k & __NAME(, name) arguments)
#define __RELATION(name, T, ...) __PREDICATE(name##T##_mask, T, (__M(T) __a, __M(T) __b), (__a, __b), (__XY(T)), __VA_ARGS__)
#define __CHOSEN_RELATION(T, ...) \
    __PREDICATE(_cmp##T##_mask, T, (__M(T) __a, __M(T) __b, const int __i), (__a, __b, __i), (__XY(T)), __VA_ARGS__)
#define __RELATIONS(T) \
    __RELATION(_cmpeq, T, __x == __y) __RELATION(_cmpneq, T, __x != __y) __RELATION(_cmplt, T, __x < __y) \
    __RELATION(_cmple, T, __x <= __y) __RELATION(_cmpgt, T, __x > __y) __RELATION(_cmpge, T, __x >= __y) \
    __CHOSEN_RELATION(T, __i == 0 ? __x == __y : __i == 1 ? __x < __y : __i == 2 ? __x <= __y : __i == 3 ? __x < __x : \
                         __i == 4 ? __x != __y : __i == 5 ? __x >= __y : __i == 6 ? __x > __y : __x == __x)

#define __UNDER_MASK(form, name, T, op, parameters, zeroes, ...) \
    __FORM(__M(T), form, name, parameters, __M(T) __r; return __ASM("v" op " %1,%0%{%2%}" zeroes, "x"(__a), "Yk"(__k) __VA_ARGS__))
#define __PACKING(name, T, op) \
    __UNDER_MASK(_mask, name##T, T, op, (__M(T) __rest, __K(T) __k, __M(T) __a), "", , "0"(__rest)) \
    __UNDER_MASK(_maskz, name##T, T, op, (__K(T) __k, __M(T) __a), "%{z%}", )
#define __MASKED_LOADS(name, T, builtin) \
    __FORM(__M(T), _mask, name##T, (__M(T) __rest, __K(T) __k, const void *__p), return (__M(T))builtin(__p, __k, (__V(T))__rest)) \
    __FORM(__M(T), _maskz, name##T, (__K(T) __k, const void *__p), return (__M(T))builtin(__p, __k, (__V(T)){0}))
#define __MASKED_STORE(name, T, builtin) __FORM(void, _mask, name##T, (void *__p, __K(T) __k, __M(T) __a), builtin(__p, (__V(T))__a, __k))

/* `p` is the letter that starts an integer instruction. */
#define __ANY_LANES(T, U, p, s) \
    __MASKED_LOADS(_loadu, T, __builtin_lanes_load) __MASKED_STORE(_storeu, T, __builtin_lanes_store) \
    __MASKED_LOADS(_expandloadu, T, __builtin_lanes_expand_load) __MASKED_STORE(_compressstoreu, T, __builtin_lanes_compress_store) \
    __PACKING(_compress, T, p "compress" s) __PACKING(_expand, T, p "expand" s) \
    __FORM(__M(T), _mask, _mov##T, (__M(T) __rest, __K(T) __k, __M(T) __a), return __CHOOSE(T, __k, __a, __rest)) \
    __FORM(__M(T), _maskz, _mov##T, (__K(T) __k, __M(T) __a), return __CHOOSE(T, __k, __a, __ZERO(T))) \
    __FORM(__M(T), _mask, _blend##T, (__K(T) __k, __M(T) __a, __M(T) __b), return __CHOOSE(T, __k, __b, __a)) \
    __ROW(__MASKS_TO_FIRST, _permutex2var##T, T, (__M(T) __a, __M(U) __y, __M(T) __z), (__a, __y, __z), (__X(T)), __AVX3("permt2" s))
#define __PERMUTE(T, U, s) __ROW(__MASKS, _permutexvar##T, T, (__M(U) __x, __M(T) __y), (__x, __y), (), __AVX2("perm" s))
#define __WIDE_LANES(T, U, s) __MASKED_LOADS(_load, T, __builtin_lanes_load) __MASKED_STORE(_store, T, __builtin_lanes_store)

#define __ROWS(T, U, s) \
    __ANY_LANES(T, U, "p", s) __RELATIONS(T) __RELATIONS(U) \
    __RELATION(_test, T, (__x & __y) != 0) __RELATION(_testn, T, (__x & __y) == 0) \
    __FUNCTION(__M(T), _loadu##T, (const void *__p), return *(const __M(i_u) *)__p) \
    __FUNCTION(void, _storeu##T, (void *__p, __M(T) __a), *(__M(i_u) *)__p = __a) \
    __FROM(__BARE, _movm##T, T, __K(T), __CHOOSE(T, __x, ~__ZERO(T), __ZERO(T))) \
    __ONE(__MASKS, _popcnt##T, T, T, __AVX1("popcnt" s))
__INTEGERS(__ROWS)
#undef __ROWS
#define __ROWS(bits) __FUNCTION(__K(_epi##bits), _movepi##bits##_mask, (__M(_epi8) __a), return __builtin_lanes_signs((__V(_epi##bits))__a))
__ROWS(8) __ROWS(16) __ROWS(32) __ROWS(64)
#undef __ROWS

#define __ROWS(T, U, s) \
    __WIDE_LANES(T, U, s) \
    __FUNCTION(__M(T), _load##T, (const void *__p), return *(const __M(T) *)__p) \
    __FUNCTION(void, _store##T, (void *__p, __M(T) __a), *(__M(T) *)__p = __a) \
    __TWO(__MASKS, _and##T, T, T, __x & __y) __TWO(__MASKS, _or##T, T, T, __x | __y) \
    __TWO(__MASKS, _xor##T, T, T, __x ^ __y) __TWO(__MASKS, _andnot##T, T, T, ~__x & __y) \
    __THREE_I(__MASKS_TO_FIRST, _ternarylogic##T, T, T, __AVX3_I("pternlog" s)) \
    __ONE_I(__MASKS, _rol##T, T, T, __AVX1_I("prol" s)) __ONE_I(__MASKS, _ror##T, T, T, __AVX1_I("pror" s)) \
    __TWO(__MASKS, _rolv##T, T, T, __AVX2("prolv" s)) __TWO(__MASKS, _rorv##T, T, T, __AVX2("prorv" s)) \
    __TWO_I(__MASKS, _alignr##T, T, T, __AVX2_I("align" s)) \
    __ONE(__MASKS, _lzcnt##T, T, T, __AVX1("plzcnt" s)) __ONE(__MASKS, _conflict##T, T, T, __AVX1("pconflict" s))
__WIDE(__ROWS)
#undef __ROWS

#define __ROWS(T, U, s) \
    __ANY_LANES(T, U, "", s) __WIDE_LANES(T, U, s) __CHOSEN_RELATION(T, __COMPARED) \
    __ONE_I(__MASKS, _roundscale##T, T, T, __AVX1_I("rndscale" s)) __TWO(__MASKS, _scalef##T, T, T, __AVX2("scalef" s)) \
    __ONE(__MASKS, _rcp14##T, T, T, __AVX1("rcp14" s)) __ONE(__MASKS, _rsqrt14##T, T, T, __AVX1("rsqrt14" s)) \
    __ONE(__MASKS, _getexp##T, T, T, __AVX1("getexp" s)) __TWO_I(__MASKS, _range##T, T, T, __AVX2_I("range" s))
__FLOATS(__ROWS)
#undef __ROWS

#define __ROWS(T, U, s) \
    __TWO_I(__MASKS, _shldi##T, T, T, __AVX2_I("pshld" s)) __TWO_I(__MASKS, _shrdi##T, T, T, __AVX2_I("pshrd" s)) \
    __THREE(__MASKS_TO_FIRST, _shldv##T, T, T, __AVX3("pshldv" s)) __THREE(__MASKS_TO_FIRST, _shrdv##T, T, T, __AVX3("pshrdv" s))
__ROWS(_epi16, _epu16, "w") __WIDE(__ROWS)
#undef __ROWS

__NARROW(__PERMUTE)
__ONE_I(__MASKS, _srai_epi64, _epi64, _epi64, __x >> ((unsigned)__i < 64 ? __i : 63))
__WITH(__MASKS, _sra_epi64, _epi64, _epi64, __m128i, __AVX2("psraq"))
__TWO(__MASKS, _multishift_epi64_epi8, _epi8, _epi64, __AVX2("pmultishiftqb"))
__TWO_I(__MASKS, _dbsad_epu8, _epi16, _epu8, __AVX2_I("dbpsadbw"))
__THREE(__MASKS_TO_FIRST, _dpbusd_epi32, _epi32, _epi32, __AVX3("pdpbusd"))
__THREE(__MASKS_TO_FIRST, _dpbusds_epi32, _epi32, _epi32, __AVX3("pdpbusds"))
__THREE(__MASKS_TO_FIRST, _dpwssd_epi32, _epi32, _epi32, __AVX3("pdpwssd"))
__THREE(__MASKS_TO_FIRST, _dpwssds_epi32, _epi32, _epi32, __AVX3("pdpwssds"))
__THREE(__MASKS_TO_FIRST, _madd52lo_epu64, _epi64, _epi64, __AVX3("pmadd52luq"))
__THREE(__MASKS_TO_FIRST, _madd52hi_epu64, _epi64, _epi64, __AVX3("pmadd52huq"))

__ONE(__MASKS, _cvtepu32_ps, _ps, _epu32, __ROUNDS("cvtudq2ps"))
__FROM(__MASKS, _cvtepu32_pd, _pd, __H(_epi32), __AVX1("cvtudq2pd"))
__ONE(__MASKS, _cvtps_epu32, _epi32, _ps, __ROUNDS("cvtps2udq"))
__ONE(__MASKS, _cvttps_epu32, _epi32, _ps, __AVX1("cvttps2udq"))
__ONE(__MASKS, _cvtepi64_pd, _pd, _epi64, __ROUNDS("cvtqq2pd"))
__ONE(__MASKS, _cvtepu64_pd, _pd, _epu64, __ROUNDS("cvtuqq2pd"))
__ONE(__MASKS, _cvtpd_epi64, _epi64, _pd, __ROUNDS("cvtpd2qq"))
__ONE(__MASKS, _cvtpd_epu64, _epi64, _pd, __ROUNDS("cvtpd2uqq"))
__ONE(__MASKS, _cvttpd_epi64, _epi64, _pd, __AVX1("cvttpd2qq"))
__ONE(__MASKS, _cvttpd_epu64, _epi64, _pd, __AVX1("cvttpd2uqq"))

#define __NARROWING(name, S, T, result, op) \
    __FUNCTION(result, name##T, (__M(S) __x), result __r; return __SSE1(op)) \
    __FORM(result, _mask, name##T, (result __rest, __K(S) __k, __M(S) __a), result __r; \
           return __ASM("v" op " %1,%0%{%2%}", "x"(__a), "Yk"(__k), "0"(__rest))) \
    __FORM(result, _maskz, name##T, (__K(S) __k, __M(S) __a), result __r; return __ASM("v" op " %1,%0%{%2%}%{z%}", "x"(__a), "Yk"(__k))) \
    __FORM(void, _mask, name##_storeu##T, (void *__p, __K(S) __k, __M(S) __a), \
           __asm__ __volatile__("v" op " %1,(%0)%{%2%}" : : "r"(__p), "x"(__a), "Yk"(__k) : "memory"))
#define __ROWS(from, T, result, s) \
    __NARROWING(_cvtepi##from, _epi##from, T, result, "pmov" s) __NARROWING(_cvtsepi##from, _epi##from, T, result, "pmovs" s) \
    __NARROWING(_cvtusepi##from, _epi##from, T, result, "pmovus" s)
__ROWS(16, _epi8, __H(_epi8), "wb") __ROWS(32, _epi8, __m128i, "db") __ROWS(64, _epi8, __m128i, "qb")
__ROWS(32, _epi16, __H(_epi16), "dw") __ROWS(64, _epi16, __m128i, "qw") __ROWS(64, _epi32, __H(_epi32), "qd")
#undef __ROWS

#if __WIDTH > 128
__WIDE(__PERMUTE) __FLOATS(__PERMUTE)
__ONE_I(__MASKS, _permutex_epi64, _epi64, _epi64, __AVX1_I("permq"))
__ONE_I(__MASKS, _permutex_pd, _pd, _pd, __AVX1_I("permpd"))

/* Moves of 128-bit parts. */
#define __ROWS(shape, T, s) \
    __TWO_I(__MASKS, _shuffle_##shape, T, T, __AVX2_I("shuf" s)) \
    __FROM(__MASKS, _broadcast_##shape, T, __m128##T, __builtin_shufflevector((__m128i)__x, (__m128i)__x, 0, 1, 0, 1 __IF_512(, 0, 1, 0, 1))) \
    __FUNCTION(__m128##T, _extract##shape##T, (__M(T) __x, const int __i), __m128##T __r; return __AVX1_I("extract" s))
__ROWS(i32x4, _epi32, "i32x4") __ROWS(i64x2, _epi64, "i64x2") __ROWS(f32x4, _ps, "f32x4") __ROWS(f64x2, _pd, "f64x2")
#undef __ROWS
#define __INSERT(name, T, part, s) \
    __ROW(__MASKS, name, T, (__M(T) __x, part __y, const int __i), (__x, __y, __i), (), __AVX2_I("insert" s))
__INSERT(_inserti32x4, _epi32, __m128i, "i32x4") __INSERT(_inserti64x2, _epi64, __m128i, "i64x2")
__INSERT(_insertf32x4, _ps, __m128, "f32x4") __INSERT(_insertf64x2, _pd, __m128d, "f64x2")
#endif

#if __WIDTH == 512
#define __ROWS(shape, T, s) \
    __INSERT(_insert##shape, T, __m256##T, s) \
    __FROM(__MASKS, _broadcast_##shape, T, __m256##T, __builtin_shufflevector((__m256i)__x, (__m256i)__x, 0, 1, 2, 3, 0, 1, 2, 3)) \
    __FUNCTION(__m256##T, _extract##shape##T, (__M(T) __x, const int __i), __m256##T __r; return __AVX1_I("extract" s))
__ROWS(i32x8, _epi32, "i32x8") __ROWS(i64x4, _epi64, "i64x4") __ROWS(f32x8, _ps, "f32x8") __ROWS(f64x4, _pd, "f64x4")
#undef __ROWS

#define __REDUCTION(name, T, C, builtin, neutral) \
    __FUNCTION(C, name##T, (__M(T) __a), return builtin((__V(T))__a)) \
    __FORM(C, _mask, name##T, (__K(T) __k, __M(T) __a), return builtin((__V(T))__CHOOSE(T, __k, __a, (__V(T)){0} + (C)(neutral))))
#define __ARITHMETIC_REDUCTIONS(T, C, least, most) \
    __REDUCTION(_reduce_add, T, C, __builtin_reduce_add, 0) __REDUCTION(_reduce_mul, T, C, __builtin_reduce_mul, 1) \
    __REDUCTION(_reduce_min, T, C, __builtin_reduce_min, most) __REDUCTION(_reduce_max, T, C, __builtin_reduce_max, least)
#define __ROWS(T, U, C, most) \
    __ARITHMETIC_REDUCTIONS(T, C, -most - 1, most) \
    __REDUCTION(_reduce_and, T, C, __builtin_reduce_and, -1) __REDUCTION(_reduce_or, T, C, __builtin_reduce_or, 0) \
    __REDUCTION(_reduce_min, U, unsigned C, __builtin_reduce_min, -1) __REDUCTION(_reduce_max, U, unsigned C, __builtin_reduce_max, 0)
__ROWS(_epi32, _epu32, int, __INT_MAX__) __ROWS(_epi64, _epu64, long long, __LONG_LONG_MAX__)
#undef __ROWS
__ARITHMETIC_REDUCTIONS(_ps, float, -__builtin_inff(), __builtin_inff())
__ARITHMETIC_REDUCTIONS(_pd, double, -__builtin_inf(), __builtin_inf())

#define __ROWS(T, U, s) \
    __ONE(__BARE, _abs##T, T, T, (__V(U))__x << 1 >> 1) \
    __ONE(__BARE, _floor##T, T, T, _mm512_roundscale##T(__a, 1)) __ONE(__BARE, _ceil##T, T, T, _mm512_roundscale##T(__a, 2)) \
    __RELATION(_cmpeq, T, __x == __y) __RELATION(_cmpneq, T, __x != __y) __RELATION(_cmplt, T, __x < __y) \
    __RELATION(_cmple, T, __x <= __y) __RELATION(_cmpnlt, T, ~(__x < __y)) __RELATION(_cmpnle, T, ~(__x <= __y)) \
    __RELATION(_cmpord, T, __ORDERED) __RELATION(_cmpunord, T, ~__ORDERED)
__FLOATS(__ROWS)
#undef __ROWS
__TWO(__BARE, _mullox_epi64, _epi64, _epu64, __x * __y)
#endif
