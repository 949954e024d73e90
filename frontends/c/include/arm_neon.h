/* Advanced SIMD intrinsics for AArch64.
 *
 * The table below has one row for each element type, and each family of intrinsics is a macro over
 * a row. What C's vector operators can say is written with them, so that the optimizer sees it. The
 * rest is one instruction of inline assembly; the constraint "Uw" names the register after that of
 * the previous operand. */
#ifndef _ARM_NEON_H_INCLUDED
#define _ARM_NEON_H_INCLUDED

#ifndef __aarch64__
#error "arm_neon.h needs an AArch64 target"
#endif

#include <stdint.h>

typedef float float32_t;
typedef double float64_t;

/* Suffix, element, its unsigned and its signed twin, lanes in 8 and in 16 bytes, size letter, and
 * the letter that starts an instruction for it. */
#define __S8(F) F(s8, int8, uint8, int8, 8, 16, "b", "s")
#define __S16(F) F(s16, int16, uint16, int16, 4, 8, "h", "s")
#define __S32(F) F(s32, int32, uint32, int32, 2, 4, "s", "s")
#define __S64(F) F(s64, int64, uint64, int64, 1, 2, "d", "s")
#define __U8(F) F(u8, uint8, uint8, int8, 8, 16, "b", "u")
#define __U16(F) F(u16, uint16, uint16, int16, 4, 8, "h", "u")
#define __U32(F) F(u32, uint32, uint32, int32, 2, 4, "s", "u")
#define __U64(F) F(u64, uint64, uint64, int64, 1, 2, "d", "u")
#define __F32(F) F(f32, float32, uint32, int32, 2, 4, "s", "f")
#define __F64(F) F(f64, float64, uint64, int64, 1, 2, "d", "f")

#define __BYTES(F) __S8(F) __U8(F)
#define __SHORT_INTEGERS(F) __BYTES(F) __S16(F) __U16(F) __S32(F) __U32(F)
#define __INTEGERS(F) __SHORT_INTEGERS(F) __S64(F) __U64(F)
#define __SIGNED(F) __S8(F) __S16(F) __S32(F) __S64(F)
#define __FLOATS(F) __F32(F) __F64(F)
#define __ALL(F) __INTEGERS(F) __FLOATS(F)

/* A family for both register sizes gets: q or nothing, suffix, element, vector, the unsigned and the
 * signed vector, lanes, arrangement, size letter and instruction letter. */
#define __D(G, s, e, u, i, d, q, l, k) G(, s, e##_t, e##x##d##_t, u##x##d##_t, i##x##d##_t, d, "." #d l, l, k)
#define __Q(G, s, e, u, i, d, q_, l, k) G(q, s, e##_t, e##x##q_##_t, u##x##q_##_t, i##x##q_##_t, q_, "." #q_ l, l, k)
#define __BOTH(G, ...) __D(G, __VA_ARGS__) __Q(G, __VA_ARGS__)

#define __INLINE static __inline__ __attribute__((__always_inline__, __unused__))
#define __ASM1(R, name, A, text) __INLINE R name(A __a) { R __r; __asm__(text : "=w"(__r) : "w"(__a)); return __r; }
#define __ASM2(R, name, A, B, text) \
    __INLINE R name(A __a, B __b) { R __r; __asm__(text : "=w"(__r) : "w"(__a), "w"(__b)); return __r; }
#define __EXPRESSION1(R, name, A, value) __INLINE R name(A __a) { return (R)(value); }
#define __EXPRESSION2(R, name, A, B, value) __INLINE R name(A __a, B __b) { return (R)(value); }
#define __EXPRESSION3(R, name, A, B, C, value) __INLINE R name(A __a, B __b, C __c) { return (R)(value); }
/* An instruction on two vectors of one type. A single 8-byte lane is a scalar to it. */
#define __SAME(name, V, B, n, a, op) \
    __INLINE V name(V __a, B __b) { \
        V __r; \
        if (n == 1) __asm__(op " %d0,%d1,%d2" : "=w"(__r) : "w"(__a), "w"(__b)); \
        else __asm__(op " %0" a ",%1" a ",%2" a : "=w"(__r) : "w"(__a), "w"(__b)); \
        return __r; \
    }
#define __SINGLE(name, R, V, n, a, op) \
    __INLINE R name(V __a) { \
        R __r; \
        if (n == 1) __asm__(op " %d0,%d1" : "=w"(__r) : "w"(__a)); \
        else __asm__(op " %0" a ",%1" a : "=w"(__r) : "w"(__a)); \
        return __r; \
    }

/* F(lane, lanes) for each lane. */
#define __EACH1(F) F(0, 1)
#define __EACH2(F) F(0, 2), F(1, 2)
#define __EACH4(F) F(0, 4), F(1, 4), F(2, 4), F(3, 4)
#define __EACH8(F) F(0, 8), F(1, 8), F(2, 8), F(3, 8), F(4, 8), F(5, 8), F(6, 8), F(7, 8)
#define __EACH16(F) \
    F(0, 16), F(1, 16), F(2, 16), F(3, 16), F(4, 16), F(5, 16), F(6, 16), F(7, 16), \
    F(8, 16), F(9, 16), F(10, 16), F(11, 16), F(12, 16), F(13, 16), F(14, 16), F(15, 16)
#define __SHUFFLE(a, b, n, F) __builtin_shufflevector(a, b, __EACH##n(F))
#define __LANE(i, n) i
#define __UPPER(i, n) (i + n)
#define __COPY(i, n) __a
#define __ZIP1(i, n) (i / 2 + i % 2 * n)
#define __ZIP2(i, n) ((i + n) / 2 + i % 2 * n)
#define __UZP1(i, n) (2 * i)
#define __UZP2(i, n) (2 * i + 1)
#define __TRN1(i, n) ((i & ~1) + i % 2 * n)
#define __TRN2(i, n) ((i | 1) + i % 2 * n)
#define __REVERSED(bytes, i) (i ^ (bytes / sizeof __a[0] - 1))
#define __REV16(i, n) __REVERSED(2, i)
#define __REV32(i, n) __REVERSED(4, i)
#define __REV64(i, n) __REVERSED(8, i)

/* Types. */
#define __TYPES_OF(e, n) \
    typedef e##_t e##x##n##_t __attribute__((__vector_size__(n * sizeof(e##_t)))); \
    typedef e##_t __unaligned_##e##x##n##_t \
        __attribute__((__vector_size__(n * sizeof(e##_t)), __aligned__(1), __may_alias__)); \
    typedef struct { e##x##n##_t val[2]; } e##x##n##x2_t; \
    typedef struct { e##x##n##_t val[3]; } e##x##n##x3_t; \
    typedef struct { e##x##n##_t val[4]; } e##x##n##x4_t;
#define __TYPES(s, e, u, i, d, q, l, k) __TYPES_OF(e, d) __TYPES_OF(e, q)
__ALL(__TYPES)

/* Lanes, loads and stores, permutations and comparisons. */
#define __COMMON_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __INLINE V vdup##q##_n_##s(E __a) { return (V){__EACH##n(__COPY)}; } \
    __EXPRESSION1(V, vmov##q##_n_##s, E, vdup##q##_n_##s(__a)) \
    __EXPRESSION2(E, vget##q##_lane_##s, V, int, __a[__b]) \
    __EXPRESSION3(V, vset##q##_lane_##s, E, V, int, (__b[__c] = __a, __b)) \
    __INLINE V vld1##q##_##s(const E *__p) { return *(const __unaligned_##V *)__p; } \
    __INLINE void vst1##q##_##s(E *__p, V __a) { *(__unaligned_##V *)__p = __a; } \
    __EXPRESSION1(V, vld1##q##_dup_##s, const E *, vdup##q##_n_##s(*__a)) \
    __EXPRESSION3(V, vld1##q##_lane_##s, const E *, V, int, (__b[__c] = *__a, __b)) \
    __INLINE void vst1##q##_lane_##s(E *__p, V __a, int __n) { *__p = __a[__n]; } \
    __INLINE V vext##q##_##s(V __a, V __b, int __n) { \
        V __r; \
        if (!__builtin_constant_p(__n)) for (int __i = 0; __i < n; __i++) __r[__i] = __i + __n < n ? __a[__i + __n] : __b[__i + __n - n]; \
        else if (sizeof(V) == 8) __asm__("ext %0.8b,%1.8b,%2.8b,%3" : "=w"(__r) : "w"(__a), "w"(__b), "i"(__n * sizeof(E))); \
        else __asm__("ext %0.16b,%1.16b,%2.16b,%3" : "=w"(__r) : "w"(__a), "w"(__b), "i"(__n * sizeof(E))); \
        return __r; \
    } \
    __EXPRESSION2(V, vzip1##q##_##s, V, V, __SHUFFLE(__a, __b, n, __ZIP1)) \
    __EXPRESSION2(V, vzip2##q##_##s, V, V, __SHUFFLE(__a, __b, n, __ZIP2)) \
    __EXPRESSION2(V, vuzp1##q##_##s, V, V, __SHUFFLE(__a, __b, n, __UZP1)) \
    __EXPRESSION2(V, vuzp2##q##_##s, V, V, __SHUFFLE(__a, __b, n, __UZP2)) \
    __EXPRESSION2(V, vtrn1##q##_##s, V, V, __SHUFFLE(__a, __b, n, __TRN1)) \
    __EXPRESSION2(V, vtrn2##q##_##s, V, V, __SHUFFLE(__a, __b, n, __TRN2)) \
    __EXPRESSION1(V, vrev64##q##_##s, V, __SHUFFLE(__a, __a, n, __REV64)) \
    __EXPRESSION3(V, vbsl##q##_##s, U, V, V, (((U)__b ^ (U)__c) & __a) ^ (U)__c) \
    __EXPRESSION2(U, vceq##q##_##s, V, V, __a == __b) __EXPRESSION1(U, vceqz##q##_##s, V, __a == 0) \
    __EXPRESSION2(U, vclt##q##_##s, V, V, __a < __b) __EXPRESSION1(U, vcltz##q##_##s, V, __a < 0) \
    __EXPRESSION2(U, vcle##q##_##s, V, V, __a <= __b) __EXPRESSION1(U, vclez##q##_##s, V, __a <= 0) \
    __EXPRESSION2(U, vcgt##q##_##s, V, V, __a > __b) __EXPRESSION1(U, vcgtz##q##_##s, V, __a > 0) \
    __EXPRESSION2(U, vcge##q##_##s, V, V, __a >= __b) __EXPRESSION1(U, vcgez##q##_##s, V, __a >= 0) \
    __REINTERPRETATIONS(q, s, V)
#define __REINTERPRET(q, s, V, to, R) __EXPRESSION1(__SIZED##q(R), vreinterpret##q##_##to##_##s, V, __a)
#define __SIZED(R) __PICK_D R
#define __SIZEDq(R) __PICK_Q R
#define __PICK_D(e, d, q) e##x##d##_t
#define __PICK_Q(e, d, q) e##x##q##_t
#define __REINTERPRETATIONS(...) \
    __REINTERPRET(__VA_ARGS__, s8, (int8, 8, 16)) __REINTERPRET(__VA_ARGS__, u8, (uint8, 8, 16)) \
    __REINTERPRET(__VA_ARGS__, s16, (int16, 4, 8)) __REINTERPRET(__VA_ARGS__, u16, (uint16, 4, 8)) \
    __REINTERPRET(__VA_ARGS__, s32, (int32, 2, 4)) __REINTERPRET(__VA_ARGS__, u32, (uint32, 2, 4)) \
    __REINTERPRET(__VA_ARGS__, s64, (int64, 1, 2)) __REINTERPRET(__VA_ARGS__, u64, (uint64, 1, 2)) \
    __REINTERPRET(__VA_ARGS__, f32, (float32, 2, 4)) __REINTERPRET(__VA_ARGS__, f64, (float64, 1, 2))
#define __COMMON(...) __BOTH(__COMMON_FAMILY, __VA_ARGS__)
__ALL(__COMMON)

/* Halves, and structures of two to four vectors. */
#define __LIST2(a) "{%0" a ",%1" a "}"
#define __LIST3(a) "{%0" a ",%1" a ",%2" a "}"
#define __LIST4(a) "{%0" a ",%1" a ",%2" a ",%3" a "}"
#define __MEMBERS2(c, t) c "w"(t.val[0]), c "Uw"(t.val[1])
#define __MEMBERS3(c, t) __MEMBERS2(c, t), c "Uw"(t.val[2])
#define __MEMBERS4(c, t) __MEMBERS3(c, t), c "Uw"(t.val[3])
#define __STRUCTURE(q, s, E, T, n, a, count) \
    __INLINE T vld1##q##_##s##_x##count(const E *__p) { \
        T __t; \
        __builtin_memcpy(&__t, __p, sizeof __t); \
        return __t; \
    } \
    __INLINE void vst1##q##_##s##_x##count(E *__p, T __t) { __builtin_memcpy(__p, &__t, sizeof __t); } \
    __INLINE T vld##count##q##_##s(const E *__p) { \
        T __t; \
        if (n == 1) return vld1##q##_##s##_x##count(__p); \
        __asm__("ld" #count " " __LIST##count(a) ",%" #count : __MEMBERS##count("=", __t) : "Q"(*(const char(*)[sizeof __t])__p)); \
        return __t; \
    } \
    __INLINE void vst##count##q##_##s(E *__p, T __t) { \
        if (n == 1) vst1##q##_##s##_x##count(__p, __t); \
        else __asm__ __volatile__("st" #count " " __LIST##count(a) ",[%" #count "]" : : __MEMBERS##count("", __t), "r"(__p) : "memory"); \
    }
#define __PAIRED(q, s, T, V, op) __INLINE T v##op##q##_##s(V __a, V __b) { return (T){{v##op##1##q##_##s(__a, __b), v##op##2##q##_##s(__a, __b)}}; }
#define __STRUCTURES(q, s, e, n, l) \
    __STRUCTURE(q, s, e##_t, e##x##n##x2_t, n, "." #n l, 2) \
    __STRUCTURE(q, s, e##_t, e##x##n##x3_t, n, "." #n l, 3) \
    __STRUCTURE(q, s, e##_t, e##x##n##x4_t, n, "." #n l, 4) \
    __PAIRED(q, s, e##x##n##x2_t, e##x##n##_t, zip) \
    __PAIRED(q, s, e##x##n##x2_t, e##x##n##_t, uzp) \
    __PAIRED(q, s, e##x##n##x2_t, e##x##n##_t, trn)
#define __HALVES(s, e, u, i, d, n, l, k) \
    __EXPRESSION2(e##x##n##_t, vcombine_##s, e##x##d##_t, e##x##d##_t, __SHUFFLE(__a, __b, n, __LANE)) \
    __EXPRESSION1(e##x##d##_t, vget_low_##s, e##x##n##_t, __SHUFFLE(__a, __a, d, __LANE)) \
    __EXPRESSION1(e##x##d##_t, vget_high_##s, e##x##n##_t, __SHUFFLE(__a, __a, d, __UPPER)) \
    __EXPRESSION1(e##x##d##_t, vcreate_##s, uint64_t, __a) \
    __EXPRESSION2(e##x##d##_t, vdup_lane_##s, e##x##d##_t, int, vdup_n_##s(__a[__b])) \
    __EXPRESSION2(e##x##d##_t, vdup_laneq_##s, e##x##n##_t, int, vdup_n_##s(__a[__b])) \
    __EXPRESSION2(e##x##n##_t, vdupq_lane_##s, e##x##d##_t, int, vdupq_n_##s(__a[__b])) \
    __EXPRESSION2(e##x##n##_t, vdupq_laneq_##s, e##x##n##_t, int, vdupq_n_##s(__a[__b])) \
    __STRUCTURES(, s, e, d, l) __STRUCTURES(q, s, e, n, l)
__ALL(__HALVES)

/* Integer arithmetic, which wraps, and so is done without a sign. */
#define __SHIFTED_RIGHT(E, a, n) (n < 8 * (int)sizeof(E) ? a >> (E)n : a >> (E)(n - 1) >> 1)
#define __INTEGER_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __EXPRESSION2(V, vadd##q##_##s, V, V, (U)__a + (U)__b) __EXPRESSION2(V, vsub##q##_##s, V, V, (U)__a - (U)__b) \
    __EXPRESSION2(V, vand##q##_##s, V, V, __a & __b) __EXPRESSION2(V, vbic##q##_##s, V, V, __a & ~__b) \
    __EXPRESSION2(V, vorr##q##_##s, V, V, __a | __b) __EXPRESSION2(V, vorn##q##_##s, V, V, __a | ~__b) \
    __EXPRESSION2(V, veor##q##_##s, V, V, __a ^ __b) __EXPRESSION1(V, vmvn##q##_##s, V, ~__a) \
    __EXPRESSION2(U, vtst##q##_##s, V, V, (__a & __b) != 0) \
    __EXPRESSION2(V, vshl##q##_n_##s, V, int, (U)__a << (U)vdup##q##_n_##s(__b)) \
    __EXPRESSION2(V, vshr##q##_n_##s, V, int, __SHIFTED_RIGHT(E, __a, __b)) \
    __EXPRESSION2(V, vrshr##q##_n_##s, V, int, vshr##q##_n_##s(__a, __b) + (__a >> (E)(__b - 1) & 1)) \
    __EXPRESSION3(V, vsra##q##_n_##s, V, V, int, vadd##q##_##s(__a, vshr##q##_n_##s(__b, __c))) \
    __EXPRESSION3(V, vrsra##q##_n_##s, V, V, int, vadd##q##_##s(__a, vrshr##q##_n_##s(__b, __c))) \
    __EXPRESSION3(V, vsli##q##_n_##s, V, V, int, vshl##q##_n_##s(__b, __c) | __a & ~vshl##q##_n_##s(~(V){0}, __c)) \
    __INLINE V vsri##q##_n_##s(V __a, V __b, int __c) { \
        U __count = (U)vdup##q##_n_##s(__c - 1); \
        return (V)((U)__b >> __count >> 1 | (U)__a & ~(~(U){0} >> __count >> 1)); \
    } \
    __SAME(vqadd##q##_##s, V, V, n, a, k "qadd") __SAME(vqsub##q##_##s, V, V, n, a, k "qsub") \
    __SAME(vshl##q##_##s, V, I, n, a, k "shl") __SAME(vqshl##q##_##s, V, I, n, a, k "qshl") \
    __SAME(vrshl##q##_##s, V, I, n, a, k "rshl") \
    __EXPRESSION2(V, vqshl##q##_n_##s, V, int, vqshl##q##_##s(__a, (I)vdup##q##_n_##s(__b))) \
    __EXPRESSION2(V, vpadd##q##_##s, V, V, vadd##q##_##s(vuzp1##q##_##s(__a, __b), vuzp2##q##_##s(__a, __b)))
#define __INTEGER(...) __BOTH(__INTEGER_FAMILY, __VA_ARGS__)
__INTEGERS(__INTEGER)

/* Two lanes are folded by the pairwise instruction. */
#define __ACROSS(name, E, V, n, a, l, across, pairwise) \
    __INLINE E name(V __a) { \
        if (n == 2) __asm__(pairwise " %0" a ",%1" a ",%1" a : "=w"(__a) : "w"(__a)); \
        else if (n > 2) __asm__(across " %" l "0,%1" a : "=w"(__a) : "w"(__a)); \
        return __a[0]; \
    }
#define __ORDERED_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __SAME(vmin##q##_##s, V, V, n, a, k "min") __SAME(vmax##q##_##s, V, V, n, a, k "max") \
    __SAME(vpmin##q##_##s, V, V, n, a, k "minp") __SAME(vpmax##q##_##s, V, V, n, a, k "maxp") \
    __SAME(vabd##q##_##s, V, V, n, a, k "abd") \
    __ACROSS(vminv##q##_##s, E, V, n, a, l, k "minv", k "minp") __ACROSS(vmaxv##q##_##s, E, V, n, a, l, k "maxv", k "maxp")
#define __ORDERED(...) __BOTH(__ORDERED_FAMILY, __VA_ARGS__)
__SHORT_INTEGERS(__ORDERED) __FLOATS(__ORDERED)

#define __SUM_FAMILY(q, s, E, V, U, I, n, a, l, k) __ACROSS(vaddv##q##_##s, E, V, n, a, l, "addv", "addp")
#define __SUM(...) __BOTH(__SUM_FAMILY, __VA_ARGS__)
__INTEGERS(__SUM)

#define __PRODUCTS(q, s, E, V) \
    __EXPRESSION2(V, vmul##q##_n_##s, V, E, vmul##q##_##s(__a, vdup##q##_n_##s(__b))) \
    __EXPRESSION3(V, vmla##q##_##s, V, V, V, vadd##q##_##s(__a, vmul##q##_##s(__b, __c))) \
    __EXPRESSION3(V, vmls##q##_##s, V, V, V, vsub##q##_##s(__a, vmul##q##_##s(__b, __c))) \
    __EXPRESSION3(V, vmla##q##_n_##s, V, V, E, vmla##q##_##s(__a, __b, vdup##q##_n_##s(__c)))
#define __SHORT_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __EXPRESSION2(V, vmul##q##_##s, V, V, (U)__a * (U)__b) __PRODUCTS(q, s, E, V) \
    __EXPRESSION3(V, vaba##q##_##s, V, V, V, vadd##q##_##s(__a, vabd##q##_##s(__b, __c))) \
    __SAME(vhadd##q##_##s, V, V, n, a, k "hadd") __SAME(vrhadd##q##_##s, V, V, n, a, k "rhadd") \
    __SAME(vhsub##q##_##s, V, V, n, a, k "hsub") __SINGLE(vclz##q##_##s, V, V, n, a, "clz") \
    __EXPRESSION1(V, vrev32##q##_##s, V, __SHUFFLE(__a, __a, n, __REV32))
#define __SHORT(...) __BOTH(__SHORT_FAMILY, __VA_ARGS__)
__SHORT_INTEGERS(__SHORT)

#define __SIGNED_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __EXPRESSION1(V, vneg##q##_##s, V, -(U)__a) __SINGLE(vabs##q##_##s, V, V, n, a, "abs") \
    __SINGLE(vqneg##q##_##s, V, V, n, a, "sqneg") __SINGLE(vqabs##q##_##s, V, V, n, a, "sqabs")
#define __WITH_SIGN(...) __BOTH(__SIGNED_FAMILY, __VA_ARGS__)
__SIGNED(__WITH_SIGN)

#define __FIXED_POINT_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __SAME(vqdmulh##q##_##s, V, V, n, a, "sqdmulh") __SAME(vqrdmulh##q##_##s, V, V, n, a, "sqrdmulh")
#define __FIXED_POINT(...) __BOTH(__FIXED_POINT_FAMILY, __VA_ARGS__)
__S16(__FIXED_POINT) __S32(__FIXED_POINT)

/* Bytes, and tables of one to four registers. */
#define __TABLE(q, s, V, U, T, a, count) \
    __INLINE V vqtbl##count##q##_##s(T __t, U __i) { \
        V __r; \
        __asm__("tbl %0" a "," __TABLE_LIST##count ",%1" a : "=w"(__r) : "w"(__i), __MEMBERS##count("", __t)); \
        return __r; \
    }
#define __TABLE_LIST2 "{%2.16b,%3.16b}"
#define __TABLE_LIST3 "{%2.16b,%3.16b,%4.16b}"
#define __TABLE_LIST4 "{%2.16b,%3.16b,%4.16b,%5.16b}"
#define __BYTE_FAMILY(q, s, e, V, U, n, a) \
    __SINGLE(vcnt##q##_##s, V, V, n, a, "cnt") __SINGLE(vrbit##q##_##s, V, V, n, a, "rbit") \
    __EXPRESSION1(V, vrev16##q##_##s, V, __SHUFFLE(__a, __a, n, __REV16)) \
    __ASM2(V, vqtbl1##q##_##s, e##x16_t, U, "tbl %0" a ",{%1.16b},%2" a) \
    __INLINE V vqtbx1##q##_##s(V __r, e##x16_t __t, U __i) { \
        __asm__("tbx %0" a ",{%1.16b},%2" a : "+w"(__r) : "w"(__t), "w"(__i)); \
        return __r; \
    } \
    __TABLE(q, s, V, U, e##x16x2_t, a, 2) __TABLE(q, s, V, U, e##x16x3_t, a, 3) __TABLE(q, s, V, U, e##x16x4_t, a, 4)
#define __BYTE(s, e, ...) \
    __BYTE_FAMILY(, s, e, e##x8_t, uint8x8_t, 8, ".8b") __BYTE_FAMILY(q, s, e, e##x16_t, uint8x16_t, 16, ".16b") \
    __EXPRESSION2(e##x8_t, vtbl1_##s, e##x8_t, e##x8_t, vqtbl1_##s(vcombine_##s(__a, (e##x8_t){0}), (uint8x8_t)__b)) \
    __EXPRESSION2(e##x8_t, vtbl2_##s, e##x8x2_t, e##x8_t, vqtbl1_##s(vcombine_##s(__a.val[0], __a.val[1]), (uint8x8_t)__b))
__BYTES(__BYTE)

/* Widening and narrowing: suffixes, the narrow half and whole vector, the wide half and whole
 * vector, their arrangements, and the wide element's size letter. */
#define __LONG(op, s, w, H, V, W, value) \
    __EXPRESSION2(W, op##_##s, H, H, value) \
    __EXPRESSION2(W, op##_high_##s, V, V, op##_##s(vget_high_##s(__a), vget_high_##s(__b)))
#define __ACCUMULATING(op, s, H, V, W, value) \
    __EXPRESSION3(W, op##_##s, W, H, H, value) \
    __EXPRESSION3(W, op##_high_##s, W, V, V, op##_##s(__a, vget_high_##s(__b), vget_high_##s(__c)))
#define __WIDTHS(s, w, E, WE, H, V, WH, W, h, v, wh, a, l, k) \
    __EXPRESSION1(W, vmovl_##s, H, __builtin_convertvector(__a, W)) \
    __EXPRESSION1(W, vmovl_high_##s, V, vmovl_##s(vget_high_##s(__a))) \
    __EXPRESSION1(H, vmovn_##w, W, __builtin_convertvector(__a, H)) \
    __EXPRESSION2(V, vmovn_high_##w, H, W, vcombine_##s(__a, vmovn_##w(__b))) \
    __ASM1(H, vqmovn_##w, W, k "qxtn %0" h ",%1" a) \
    __EXPRESSION2(V, vqmovn_high_##w, H, W, vcombine_##s(__a, vqmovn_##w(__b))) \
    __LONG(vaddl, s, w, H, V, W, vmovl_##s(__a) + vmovl_##s(__b)) \
    __LONG(vsubl, s, w, H, V, W, vmovl_##s(__a) - vmovl_##s(__b)) \
    __LONG(vmull, s, w, H, V, W, vmovl_##s(__a) * vmovl_##s(__b)) \
    __EXPRESSION2(W, vmull_n_##s, H, E, vmull_##s(__a, vdup_n_##s(__b))) \
    __ASM2(W, vabdl_##s, H, H, k "abdl %0" a ",%1" h ",%2" h) \
    __ACCUMULATING(vmlal, s, H, V, W, vaddq_##w(__a, vmull_##s(__b, __c))) \
    __ACCUMULATING(vmlsl, s, H, V, W, vsubq_##w(__a, vmull_##s(__b, __c))) \
    __ACCUMULATING(vabal, s, H, V, W, vaddq_##w(__a, vabdl_##s(__b, __c))) \
    __EXPRESSION2(W, vaddw_##s, W, H, vaddq_##w(__a, vmovl_##s(__b))) \
    __EXPRESSION2(W, vsubw_##s, W, H, vsubq_##w(__a, vmovl_##s(__b))) \
    __EXPRESSION2(W, vaddw_high_##s, W, V, vaddw_##s(__a, vget_high_##s(__b))) \
    __EXPRESSION2(W, vshll_n_##s, H, int, vshlq_n_##w(vmovl_##s(__a), __b)) \
    __EXPRESSION2(H, vshrn_n_##w, W, int, vmovn_##w(vshrq_n_##w(__a, __b))) \
    __EXPRESSION2(H, vrshrn_n_##w, W, int, vmovn_##w(vrshrq_n_##w(__a, __b))) \
    __EXPRESSION2(H, vqshrn_n_##w, W, int, vqmovn_##w(vshrq_n_##w(__a, __b))) \
    __EXPRESSION2(H, vqrshrn_n_##w, W, int, vqmovn_##w(vrshrq_n_##w(__a, __b))) \
    __EXPRESSION2(H, vaddhn_##w, W, W, vshrn_n_##w(vaddq_##w(__a, __b), 8 * sizeof(E))) \
    __ASM1(WH, vpaddl_##s, H, k "addlp %0" wh ",%1" h) __ASM1(W, vpaddlq_##s, V, k "addlp %0" a ",%1" v) \
    __EXPRESSION2(WH, vpadal_##s, WH, H, vadd_##w(__a, vpaddl_##s(__b))) \
    __EXPRESSION2(W, vpadalq_##s, W, V, vaddq_##w(__a, vpaddlq_##s(__b))) \
    __EXPRESSION1(WE, vaddlv_##s, H, vaddvq_##w(vmovl_##s(__a))) __EXPRESSION1(WE, vaddlvq_##s, V, vaddvq_##w(vpaddlq_##s(__a)))
#define __WIDTH_PAIR(bits, wide, d, q, wd, l, wl) \
    __WIDTHS(s##bits, s##wide, int##bits##_t, int##wide##_t, int##bits##x##d##_t, int##bits##x##q##_t, int##wide##x##wd##_t, \
             int##wide##x##d##_t, "." #d l, "." #q l, "." #wd wl, "." #d wl, wl, "s") \
    __WIDTHS(u##bits, u##wide, uint##bits##_t, uint##wide##_t, uint##bits##x##d##_t, uint##bits##x##q##_t, uint##wide##x##wd##_t, \
             uint##wide##x##d##_t, "." #d l, "." #q l, "." #wd wl, "." #d wl, wl, "u") \
    __ASM1(uint##bits##x##d##_t, vqmovun_s##wide, int##wide##x##d##_t, "sqxtun %0." #d l ",%1." #d wl)
__WIDTH_PAIR(8, 16, 8, 16, 4, "b", "h")
__WIDTH_PAIR(16, 32, 4, 8, 2, "h", "s")
__WIDTH_PAIR(32, 64, 2, 4, 1, "s", "d")

/* Floating point. */
#define __FUSED(name, V, n, a, scalar, vector) \
    __INLINE V name(V __r, V __a, V __b) { \
        if (n == 1) __asm__(scalar " %d0,%d1,%d2,%d0" : "+w"(__r) : "w"(__a), "w"(__b)); \
        else __asm__(vector " %0" a ",%1" a ",%2" a : "+w"(__r) : "w"(__a), "w"(__b)); \
        return __r; \
    }
#define __FLOAT_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __EXPRESSION2(V, vadd##q##_##s, V, V, __a + __b) __EXPRESSION2(V, vsub##q##_##s, V, V, __a - __b) \
    __EXPRESSION2(V, vmul##q##_##s, V, V, __a * __b) __EXPRESSION2(V, vdiv##q##_##s, V, V, __a / __b) \
    __EXPRESSION1(V, vneg##q##_##s, V, -__a) __PRODUCTS(q, s, E, V) \
    __FUSED(vfma##q##_##s, V, n, a, "fmadd", "fmla") __FUSED(vfms##q##_##s, V, n, a, "fmsub", "fmls") \
    __EXPRESSION3(V, vfma##q##_n_##s, V, V, E, vfma##q##_##s(__a, __b, vdup##q##_n_##s(__c))) \
    __SAME(vminnm##q##_##s, V, V, n, a, "fminnm") __SAME(vmaxnm##q##_##s, V, V, n, a, "fmaxnm") \
    __SAME(vpadd##q##_##s, V, V, n, a, "faddp") \
    __SAME(vrecps##q##_##s, V, V, n, a, "frecps") __SAME(vrsqrts##q##_##s, V, V, n, a, "frsqrts") \
    __SINGLE(vrecpe##q##_##s, V, V, n, a, "frecpe") __SINGLE(vrsqrte##q##_##s, V, V, n, a, "frsqrte") \
    __SINGLE(vabs##q##_##s, V, V, n, a, "fabs") __SINGLE(vsqrt##q##_##s, V, V, n, a, "fsqrt") \
    __SINGLE(vrnd##q##_##s, V, V, n, a, "frintz") __SINGLE(vrndn##q##_##s, V, V, n, a, "frintn") \
    __SINGLE(vrndm##q##_##s, V, V, n, a, "frintm") __SINGLE(vrndp##q##_##s, V, V, n, a, "frintp") \
    __SINGLE(vrnda##q##_##s, V, V, n, a, "frinta") \
    __INLINE E vaddv##q##_##s(V __a) { \
        if (n > 2) __a = vpadd##q##_##s(__a, __a); \
        return n > 1 ? __a[0] + __a[1 % n] : __a[0]; \
    }
#define __FLOAT(...) __BOTH(__FLOAT_FAMILY, __VA_ARGS__)
__FLOATS(__FLOAT)

/* Conversions to integers saturate, which C's do not. */
#define __CONVERSIONS(q, bits, n, a) \
    __EXPRESSION1(float##bits##x##n##_t, vcvt##q##_f##bits##_s##bits, int##bits##x##n##_t, __builtin_convertvector(__a, float##bits##x##n##_t)) \
    __EXPRESSION1(float##bits##x##n##_t, vcvt##q##_f##bits##_u##bits, uint##bits##x##n##_t, __builtin_convertvector(__a, float##bits##x##n##_t)) \
    __SINGLE(vcvt##q##_s##bits##_f##bits, int##bits##x##n##_t, float##bits##x##n##_t, n, a, "fcvtzs") \
    __SINGLE(vcvt##q##_u##bits##_f##bits, uint##bits##x##n##_t, float##bits##x##n##_t, n, a, "fcvtzu") \
    __SINGLE(vcvtn##q##_s##bits##_f##bits, int##bits##x##n##_t, float##bits##x##n##_t, n, a, "fcvtns")
__CONVERSIONS(, 32, 2, ".2s") __CONVERSIONS(q, 32, 4, ".4s") __CONVERSIONS(, 64, 1, ".1d") __CONVERSIONS(q, 64, 2, ".2d")
__EXPRESSION1(float64x2_t, vcvt_f64_f32, float32x2_t, __builtin_convertvector(__a, float64x2_t))
__EXPRESSION1(float32x2_t, vcvt_f32_f64, float64x2_t, __builtin_convertvector(__a, float32x2_t))
__EXPRESSION1(float64x2_t, vcvt_high_f64_f32, float32x4_t, vcvt_f64_f32(vget_high_f32(__a)))
__EXPRESSION2(float32x4_t, vcvt_high_f32_f64, float32x2_t, float64x2_t, vcombine_f32(__a, vcvt_f32_f64(__b)))

#endif
