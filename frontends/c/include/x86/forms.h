/* What the rows of the x86 intrinsic tables expand to.

   A table is included once for each register width __WIDTH, with the prefix __PREFIX. A row names its lane
   types by the intrinsics' own suffixes, and gives an expression in the typed operands __x, __y and
   __z and the immediate __i. It makes the plain function, and AVX-512's _mask and _maskz forms. */

#define __JOIN(a, b, c) __JOIN_NOW(a, b, c)
#define __JOIN_NOW(a, b, c) a##b##c
#define __LIST(...) __VA_ARGS__
#define __NAME(form, name) __JOIN(__PREFIX, form, name)
#define __WHOLE __JOIN(_si, __WIDTH, )

/* For lanes T: the vector of them, the register type that intrinsics use, and its mask. */
#define __V(T) __JOIN(__v, __WIDTH, T)
#define __M(T) __JOIN(__m, __WIDTH, T)
#define __K(T) __JOIN(__k, __WIDTH, T)
/* The register type of half the width, or of 128 bits. */
#define __H(T) __JOIN(__m, __HALF_WIDTH, T)

#define __LANE_TYPES(W, T, lane, M, K) \
    typedef lane __v##W##T __attribute__((__vector_size__(W / 8))); typedef M __m##W##T; typedef K __k##W##T;
#define __REGISTER_TYPE(W, name, lane) \
    typedef lane name __attribute__((__vector_size__(W / 8), __may_alias__, __aligned__(W / 8))); \
    typedef lane name##_u __attribute__((__vector_size__(W / 8), __may_alias__, __aligned__(1)));
#define __TYPES(W, K8, K16, K32) \
    __REGISTER_TYPE(W, __m##W, float) __REGISTER_TYPE(W, __m##W##d, double) __REGISTER_TYPE(W, __m##W##i, long long) \
    __LANE_TYPES(W, _epi8, signed char, __m##W##i, K8) __LANE_TYPES(W, _epu8, unsigned char, __m##W##i, K8) \
    __LANE_TYPES(W, _epi16, short, __m##W##i, K16) __LANE_TYPES(W, _epu16, unsigned short, __m##W##i, K16) \
    __LANE_TYPES(W, _epi32, int, __m##W##i, K32) __LANE_TYPES(W, _epu32, unsigned, __m##W##i, K32) \
    __LANE_TYPES(W, _epi64, long long, __m##W##i, unsigned char) \
    __LANE_TYPES(W, _epu64, unsigned long long, __m##W##i, unsigned char) \
    __LANE_TYPES(W, _ps, float, __m##W, K32) __LANE_TYPES(W, _pd, double, __m##W##d, unsigned char)

#define __CHOOSE(T, k, a, b) ((__M(T))__builtin_lanes_select(k, (__V(T))(a), (__V(T))(b)))
#define __ZERO(T) ((__M(T)){0})

#define __FUNCTION(result, name, parameters, ...) __IF_PLAIN(__INTRINSIC result __NAME(, name) parameters { __VA_ARGS__; })
#define __FORM(result, form, name, parameters, ...) __IF_MASKED(__INTRINSIC result __NAME(form, name) parameters { __VA_ARGS__; })

/* A row's first column: whether it has masked forms. */
#define __BARE(name, T, parameters, arguments)
#define __MASKS(name, T, parameters, arguments) \
    __FORM(__M(T), _mask, name, (__M(T) __rest, __K(T) __k, __LIST parameters), \
           return __CHOOSE(T, __k, __NAME(, name) arguments, __rest)) \
    __MASKS_TO_ZERO(name, T, parameters, arguments)
#define __MASKS_TO_ZERO(name, T, parameters, arguments) \
    __FORM(__M(T), _maskz, name, (__K(T) __k, __LIST parameters), return __CHOOSE(T, __k, __NAME(, name) arguments, __ZERO(T)))
/* The inactive lanes keep the first operand. */
#define __AFTER_FIRST(first, ...) __VA_ARGS__
#define __MASKS_TO_FIRST(name, T, parameters, arguments) \
    __FORM(__M(T), _mask, name, (__M(T) __a, __K(T) __k, __AFTER_FIRST parameters), \
           return __CHOOSE(T, __k, __NAME(, name) arguments, __a)) \
    __MASKS_TO_ZERO(name, T, parameters, arguments)

/* The result has lanes T, and the operands lanes S. */
#define __ROW(masks, name, T, parameters, arguments, operands, ...) \
    __FUNCTION(__M(T), name, parameters, __M(T) __r; __LIST operands; return (__M(T))(__VA_ARGS__)) \
    masks(name, T, parameters, arguments)
#define __X(S) __V(S) __x = (__V(S))__a
#define __XY(S) __X(S), __y = (__V(S))__b
#define __XYZ(S) __XY(S), __z = (__V(S))__c
#define __ONE(masks, name, T, S, ...) __ROW(masks, name, T, (__M(S) __a), (__a), (__X(S)), __VA_ARGS__)
#define __TWO(masks, name, T, S, ...) __ROW(masks, name, T, (__M(S) __a, __M(S) __b), (__a, __b), (__XY(S)), __VA_ARGS__)
#define __THREE(masks, name, T, S, ...) \
    __ROW(masks, name, T, (__M(S) __a, __M(S) __b, __M(S) __c), (__a, __b, __c), (__XYZ(S)), __VA_ARGS__)
#define __ONE_I(masks, name, T, S, ...) __ROW(masks, name, T, (__M(S) __a, const int __i), (__a, __i), (__X(S)), __VA_ARGS__)
#define __TWO_I(masks, name, T, S, ...) \
    __ROW(masks, name, T, (__M(S) __a, __M(S) __b, const int __i), (__a, __b, __i), (__XY(S)), __VA_ARGS__)
#define __THREE_I(masks, name, T, S, ...) \
    __ROW(masks, name, T, (__M(S) __a, __M(S) __b, __M(S) __c, const int __i), (__a, __b, __c, __i), (__XYZ(S)), __VA_ARGS__)
/* The one operand has a register type of its own. */
#define __FROM(masks, name, T, source, ...) __ROW(masks, name, T, (source __x), (__x), (), __VA_ARGS__)
/* The second operand has. */
#define __WITH(masks, name, T, S, second, ...) __ROW(masks, name, T, (__M(S) __a, second __y), (__a, __y), (__X(S)), __VA_ARGS__)

/* One instruction, where the language cannot say the same. At 128 bits, __SSE also works without AVX. */
#define __ASM(text, ...) ({ __asm__(text : "=x"(__r) : __VA_ARGS__); __r; })
#define __AVX1(op) __ASM("v" op " %1,%0", "xm"(__x))
#define __AVX2(op) __ASM("v" op " %2,%1,%0", "x"(__x), "xm"(__y))
#define __AVX1_I(op) __ASM("v" op " %2,%1,%0", "x"(__x), "i"(__i))
#define __AVX2_I(op) __ASM("v" op " %3,%2,%1,%0", "x"(__x), "xm"(__y), "i"(__i))
#define __AVX3(op) __ASM("v" op " %3,%2,%0", "0"(__x), "x"(__y), "xm"(__z))
#define __AVX3_I(op) __ASM("v" op " %4,%3,%2,%0", "0"(__x), "x"(__y), "xm"(__z), "i"(__i))
#define __SSE1(op) __ASM("%v" op " %1,%0", "x"(__x))
#define __SSE1_I(op) __ASM("%v" op " %2,%1,%0", "x"(__x), "i"(__i))
#define __SSE2(op) __JOIN(__SSE2_, __WIDTH, )(op)
#define __SSE2_I(op) __JOIN(__SSE2_I_, __WIDTH, )(op)
#define __SSE2_128(op) __ASM("%v" op " %2,%d0", "0"(__x), "x"(__y))
#define __SSE2_I_128(op) __ASM("%v" op " %3,%2,%d0", "0"(__x), "x"(__y), "i"(__i))
#define __SSE2_256 __AVX2
#define __SSE2_512 __AVX2
#define __SSE2_I_256 __AVX2_I
#define __SSE2_I_512 __AVX2_I
/* Volatile, so that it stays between any changes of the rounding mode. */
#define __ROUNDS(op) ({ __asm__ __volatile__("%v" op " %1,%0" : "=x"(__r) : "x"(__x)); __r; })

/* Repeats a row for several lane types. It gets the type, its unsigned form, and the instruction suffix. */
#define __NARROW(row) row(_epi8, _epu8, "b") row(_epi16, _epu16, "w")
#define __WIDE(row) row(_epi32, _epu32, "d") row(_epi64, _epu64, "q")
#define __INTEGERS(row) __NARROW(row) __WIDE(row)
#define __FLOATS(row) row(_ps, _epu32, "ps") row(_pd, _epu64, "pd")
