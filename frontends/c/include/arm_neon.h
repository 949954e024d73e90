/* Advanced SIMD intrinsics for AArch64.
 *
 * The table below has one row for each element type, and each family of intrinsics is a macro over
 * a row. What C's vector operators can say is written with them, so that the optimizer sees it. The
 * rest is one instruction of inline assembly; the constraint "Uw" names the register after that of
 * the previous operand. */
#ifndef _ARM_NEON_H_INCLUDED
#define _ARM_NEON_H_INCLUDED

/* `configure` learns that an intrinsic is missing only from an error. */
#pragma GCC diagnostic error "-Wimplicit-function-declaration"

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
#define __EXPRESSION4(R, name, A, B, C, D, value) __INLINE R name(A __a, B __b, C __c, D __d) { return (R)(value); }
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
#define __TYPES(s, e, u, i, d, q, l, k) \
    __TYPES_OF(e, d) __TYPES_OF(e, q) typedef e##x##d##_t __lane_##s; typedef e##x##q##_t __laneq_##s;
__ALL(__TYPES)

/* Lanes, loads and stores, permutations and comparisons. */
#define __COMMON_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __INLINE V vdup##q##_n_##s(E __a) { return (V){__EACH##n(__COPY)}; } \
    __EXPRESSION1(V, vmov##q##_n_##s, E, vdup##q##_n_##s(__a)) \
    __EXPRESSION2(E, vget##q##_lane_##s, V, int, __a[__b]) \
    __EXPRESSION3(V, vset##q##_lane_##s, E, V, int, (__b[__c] = __a, __b)) \
    __EXPRESSION4(V, vcopy##q##_lane_##s, V, int, __lane_##s, int, (__a[__b] = __c[__d], __a)) \
    __EXPRESSION4(V, vcopy##q##_laneq_##s, V, int, __laneq_##s, int, (__a[__b] = __c[__d], __a)) \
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
#define __DUPLICATE(i, q, s) __t.val[i] = vld1##q##_dup_##s(__p + i);
#define __INSERT(i, q, s) __t.val[i][__n] = __p[i];
#define __EXTRACT(i, q, s) __p[i] = __t.val[i][__n];
#define __REPEAT2(F, ...) F(0, __VA_ARGS__) F(1, __VA_ARGS__)
#define __REPEAT3(F, ...) __REPEAT2(F, __VA_ARGS__) F(2, __VA_ARGS__)
#define __REPEAT4(F, ...) __REPEAT3(F, __VA_ARGS__) F(3, __VA_ARGS__)
#define __STRUCTURE(q, s, E, T, n, a, count) \
    __INLINE T vld##count##q##_dup_##s(const E *__p) { T __t; __REPEAT##count(__DUPLICATE, q, s) return __t; } \
    __INLINE T vld##count##q##_lane_##s(const E *__p, T __t, int __n) { __REPEAT##count(__INSERT, q, s) return __t; } \
    __INLINE void vst##count##q##_lane_##s(E *__p, T __t, int __n) { __REPEAT##count(__EXTRACT, q, s) } \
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
    __SAME(vrshl##q##_##s, V, I, n, a, k "rshl") __SAME(vqrshl##q##_##s, V, I, n, a, k "qrshl") \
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

/* The forms of `op` whose last factor is a scalar or one lane. `dup` makes a vector of it. */
#define __BY_ELEMENT(op, s, E, R, V, dup) \
    __EXPRESSION2(R, op##_n_##s, V, E, op##_##s(__a, dup##_n_##s(__b))) \
    __EXPRESSION3(R, op##_lane_##s, V, __lane_##s, int, op##_n_##s(__a, __b[__c])) \
    __EXPRESSION3(R, op##_laneq_##s, V, __laneq_##s, int, op##_n_##s(__a, __b[__c]))
#define __ACCUMULATING_BY_ELEMENT(op, s, E, R, V, dup) \
    __EXPRESSION3(R, op##_n_##s, R, V, E, op##_##s(__a, __b, dup##_n_##s(__c))) \
    __EXPRESSION4(R, op##_lane_##s, R, V, __lane_##s, int, op##_n_##s(__a, __b, __c[__d])) \
    __EXPRESSION4(R, op##_laneq_##s, R, V, __laneq_##s, int, op##_n_##s(__a, __b, __c[__d]))
#define __PRODUCTS(q, s, E, V) \
    __BY_ELEMENT(vmul##q, s, E, V, V, vdup##q) \
    __EXPRESSION3(V, vmla##q##_##s, V, V, V, vadd##q##_##s(__a, vmul##q##_##s(__b, __c))) \
    __EXPRESSION3(V, vmls##q##_##s, V, V, V, vsub##q##_##s(__a, vmul##q##_##s(__b, __c))) \
    __ACCUMULATING_BY_ELEMENT(vmla##q, s, E, V, V, vdup##q) __ACCUMULATING_BY_ELEMENT(vmls##q, s, E, V, V, vdup##q)
#define __SHORT_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __EXPRESSION2(V, vmul##q##_##s, V, V, (U)__a * (U)__b) __PRODUCTS(q, s, E, V) \
    __EXPRESSION3(V, vaba##q##_##s, V, V, V, vadd##q##_##s(__a, vabd##q##_##s(__b, __c))) \
    __SAME(vhadd##q##_##s, V, V, n, a, k "hadd") __SAME(vrhadd##q##_##s, V, V, n, a, k "rhadd") \
    __SAME(vhsub##q##_##s, V, V, n, a, k "hsub") __SINGLE(vclz##q##_##s, V, V, n, a, "clz") \
    __SINGLE(vcls##q##_##s, I, V, n, a, "cls") \
    __EXPRESSION1(V, vrev32##q##_##s, V, __SHUFFLE(__a, __a, n, __REV32))
#define __SHORT(...) __BOTH(__SHORT_FAMILY, __VA_ARGS__)
__SHORT_INTEGERS(__SHORT)

#define __SIGNED_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __EXPRESSION1(V, vneg##q##_##s, V, -(U)__a) __SINGLE(vabs##q##_##s, V, V, n, a, "abs") \
    __SINGLE(vqneg##q##_##s, V, V, n, a, "sqneg") __SINGLE(vqabs##q##_##s, V, V, n, a, "sqabs") \
    __SAME(__vqshlu##q##_##s, U, I, n, a, "uqshl") \
    __EXPRESSION2(U, vqshlu##q##_n_##s, V, int, __vqshlu##q##_##s((U)(__a & (__a > 0)), vdup##q##_n_##s(__b)))
#define __WITH_SIGN(...) __BOTH(__SIGNED_FAMILY, __VA_ARGS__)
__SIGNED(__WITH_SIGN)

#define __FIXED_POINT_FAMILY(q, s, E, V, U, I, n, a, l, k) \
    __SAME(vqdmulh##q##_##s, V, V, n, a, "sqdmulh") __SAME(vqrdmulh##q##_##s, V, V, n, a, "sqrdmulh") \
    __BY_ELEMENT(vqdmulh##q, s, E, V, V, vdup##q) __BY_ELEMENT(vqrdmulh##q, s, E, V, V, vdup##q)
#define __FIXED_POINT(...) __BOTH(__FIXED_POINT_FAMILY, __VA_ARGS__)
__S16(__FIXED_POINT) __S32(__FIXED_POINT)

/* Bytes, and tables of one to four registers. */
#define __TABLE(q, s, V, U, T, a, count) \
    __INLINE V vqtbl##count##q##_##s(T __t, U __i) { \
        V __r; \
        __asm__("tbl %0" a "," __TABLE_LIST##count ",%1" a : "=w"(__r) : "w"(__i), __MEMBERS##count("", __t)); \
        return __r; \
    } \
    __EXPRESSION3(V, vqtbx##count##q##_##s, V, T, U, vbsl##q##_##s((U)(__c < 16 * count), vqtbl##count##q##_##s(__b, __c), __a))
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
/* Tables of 8-byte registers, which are joined in pairs. */
#define __JOINED(s, i) vcombine_##s(__a.val[i], __a.val[i + 1])
#define __HALF_TABLE(s, V, T, count, lookup) \
    __EXPRESSION2(V, vtbl##count##_##s, T, V, lookup) \
    __EXPRESSION3(V, vtbx##count##_##s, V, T, V, vbsl_##s((uint8x8_t)((uint8x8_t)__c < 8 * count), vtbl##count##_##s(__b, __c), __a))
#define __BYTE(s, e, ...) \
    __BYTE_FAMILY(, s, e, e##x8_t, uint8x8_t, 8, ".8b") __BYTE_FAMILY(q, s, e, e##x16_t, uint8x16_t, 16, ".16b") \
    __HALF_TABLE(s, e##x8_t, e##x8_t, 1, vqtbl1_##s(vcombine_##s(__a, (e##x8_t){0}), (uint8x8_t)__b)) \
    __HALF_TABLE(s, e##x8_t, e##x8x2_t, 2, vqtbl1_##s(__JOINED(s, 0), (uint8x8_t)__b)) \
    __HALF_TABLE(s, e##x8_t, e##x8x3_t, 3, \
                 vqtbl2_##s((e##x16x2_t){{__JOINED(s, 0), vcombine_##s(__a.val[2], (e##x8_t){0})}}, (uint8x8_t)__b)) \
    __HALF_TABLE(s, e##x8_t, e##x8x4_t, 4, vqtbl2_##s((e##x16x2_t){{__JOINED(s, 0), __JOINED(s, 2)}}, (uint8x8_t)__b))
__BYTES(__BYTE)

/* Widening and narrowing: suffixes, the narrow half and whole vector, the wide half and whole
 * vector, their arrangements, and the wide element's size letter. */
#define __LONG(op, s, w, H, V, W, value) \
    __EXPRESSION2(W, op##_##s, H, H, value) \
    __EXPRESSION2(W, op##_high_##s, V, V, op##_##s(vget_high_##s(__a), vget_high_##s(__b)))
#define __ACCUMULATING(op, s, H, V, W, value) \
    __EXPRESSION3(W, op##_##s, W, H, H, value) \
    __EXPRESSION3(W, op##_high_##s, W, V, V, op##_##s(__a, vget_high_##s(__b), vget_high_##s(__c)))
#define __LONG_BY_ELEMENT(op, s, E, H, V, W) __BY_ELEMENT(op, s, E, W, H, vdup) __BY_ELEMENT(op##_high, s, E, W, V, vdupq)
#define __ACCUMULATING_PRODUCT(op, s, E, H, V, W, value) \
    __ACCUMULATING(op, s, H, V, W, value) \
    __ACCUMULATING_BY_ELEMENT(op, s, E, W, H, vdup) __ACCUMULATING_BY_ELEMENT(op##_high, s, E, W, V, vdupq)
/* `n` is `_n` where the second operand, of type B, is a count. */
#define __NARROWING(op, n, s, w, H, V, W, B, value) \
    __EXPRESSION2(H, op##n##_##w, W, B, value) \
    __EXPRESSION3(V, op##_high##n##_##w, H, W, B, vcombine_##s(__a, op##n##_##w(__b, __c)))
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
    __LONG_BY_ELEMENT(vmull, s, E, H, V, W) \
    __ASM2(W, vabdl_##s, H, H, k "abdl %0" a ",%1" h ",%2" h) \
    __EXPRESSION2(W, vabdl_high_##s, V, V, vabdl_##s(vget_high_##s(__a), vget_high_##s(__b))) \
    __ACCUMULATING_PRODUCT(vmlal, s, E, H, V, W, vaddq_##w(__a, vmull_##s(__b, __c))) \
    __ACCUMULATING_PRODUCT(vmlsl, s, E, H, V, W, vsubq_##w(__a, vmull_##s(__b, __c))) \
    __ACCUMULATING(vabal, s, H, V, W, vaddq_##w(__a, vabdl_##s(__b, __c))) \
    __EXPRESSION2(W, vaddw_##s, W, H, vaddq_##w(__a, vmovl_##s(__b))) \
    __EXPRESSION2(W, vsubw_##s, W, H, vsubq_##w(__a, vmovl_##s(__b))) \
    __EXPRESSION2(W, vaddw_high_##s, W, V, vaddw_##s(__a, vget_high_##s(__b))) \
    __EXPRESSION2(W, vshll_n_##s, H, int, vshlq_n_##w(vmovl_##s(__a), __b)) \
    __EXPRESSION2(W, vsubw_high_##s, W, V, vsubw_##s(__a, vget_high_##s(__b))) \
    __EXPRESSION2(W, vshll_high_n_##s, V, int, vshll_n_##s(vget_high_##s(__a), __b)) \
    __NARROWING(vshrn, _n, s, w, H, V, W, int, vmovn_##w(vshrq_n_##w(__a, __b))) \
    __NARROWING(vrshrn, _n, s, w, H, V, W, int, vmovn_##w(vrshrq_n_##w(__a, __b))) \
    __NARROWING(vqshrn, _n, s, w, H, V, W, int, vqmovn_##w(vshrq_n_##w(__a, __b))) \
    __NARROWING(vqrshrn, _n, s, w, H, V, W, int, vqmovn_##w(vrshrq_n_##w(__a, __b))) \
    __NARROWING(vaddhn, , s, w, H, V, W, W, vshrn_n_##w(vaddq_##w(__a, __b), 8 * sizeof(E))) \
    __NARROWING(vsubhn, , s, w, H, V, W, W, vshrn_n_##w(vsubq_##w(__a, __b), 8 * sizeof(E))) \
    __NARROWING(vraddhn, , s, w, H, V, W, W, vrshrn_n_##w(vaddq_##w(__a, __b), 8 * sizeof(E))) \
    __NARROWING(vrsubhn, , s, w, H, V, W, W, vrshrn_n_##w(vsubq_##w(__a, __b), 8 * sizeof(E))) \
    __ASM1(WH, vpaddl_##s, H, k "addlp %0" wh ",%1" h) __ASM1(W, vpaddlq_##s, V, k "addlp %0" a ",%1" v) \
    __EXPRESSION2(WH, vpadal_##s, WH, H, vadd_##w(__a, vpaddl_##s(__b))) \
    __EXPRESSION2(W, vpadalq_##s, W, V, vaddq_##w(__a, vpaddlq_##s(__b))) \
    __EXPRESSION1(WE, vaddlv_##s, H, vaddvq_##w(vmovl_##s(__a))) __EXPRESSION1(WE, vaddlvq_##s, V, vaddvq_##w(vpaddlq_##s(__a)))
#define __TO_UNSIGNED(s, w, H, V, W, h, a) \
    __ASM1(H, vqmovun_##w, W, "sqxtun %0" h ",%1" a) \
    __EXPRESSION2(V, vqmovun_high_##w, H, W, vcombine_##s(__a, vqmovun_##w(__b))) \
    __NARROWING(vqshrun, _n, s, w, H, V, W, int, vqmovun_##w(vshrq_n_##w(__a, __b))) \
    __NARROWING(vqrshrun, _n, s, w, H, V, W, int, vqmovun_##w(vrshrq_n_##w(__a, __b)))
#define __WIDTH_PAIR(bits, wide, d, q, wd, l, wl) \
    __WIDTHS(s##bits, s##wide, int##bits##_t, int##wide##_t, int##bits##x##d##_t, int##bits##x##q##_t, int##wide##x##wd##_t, \
             int##wide##x##d##_t, "." #d l, "." #q l, "." #wd wl, "." #d wl, wl, "s") \
    __WIDTHS(u##bits, u##wide, uint##bits##_t, uint##wide##_t, uint##bits##x##d##_t, uint##bits##x##q##_t, uint##wide##x##wd##_t, \
             uint##wide##x##d##_t, "." #d l, "." #q l, "." #wd wl, "." #d wl, wl, "u") \
    __TO_UNSIGNED(u##bits, s##wide, uint##bits##x##d##_t, uint##bits##x##q##_t, int##wide##x##d##_t, "." #d l, "." #d wl)
__WIDTH_PAIR(8, 16, 8, 16, 4, "b", "h")
__WIDTH_PAIR(16, 32, 4, 8, 2, "h", "s")
__WIDTH_PAIR(32, 64, 2, 4, 1, "s", "d")

#define __DOUBLING(s, w, E, H, V, W, h, a) \
    __ASM2(W, __vqdmull_##s, H, H, "sqdmull %0" a ",%1" h ",%2" h) \
    __LONG(vqdmull, s, w, H, V, W, __vqdmull_##s(__a, __b)) __LONG_BY_ELEMENT(vqdmull, s, E, H, V, W) \
    __ACCUMULATING_PRODUCT(vqdmlal, s, E, H, V, W, vqaddq_##w(__a, vqdmull_##s(__b, __c))) \
    __ACCUMULATING_PRODUCT(vqdmlsl, s, E, H, V, W, vqsubq_##w(__a, vqdmull_##s(__b, __c)))
__DOUBLING(s16, s32, int16_t, int16x4_t, int16x8_t, int32x4_t, ".4h", ".4s")
__DOUBLING(s32, s64, int32_t, int32x2_t, int32x4_t, int64x2_t, ".2s", ".2d")

/* Saturating arithmetic on scalars, whose names have the size letter. */
#define __SCALAR(l, s, E) \
    __EXPRESSION2(E, vqadd##l##_##s, E, E, vqadd_##s(vdup_n_##s(__a), vdup_n_##s(__b))[0]) \
    __EXPRESSION2(E, vqsub##l##_##s, E, E, vqsub_##s(vdup_n_##s(__a), vdup_n_##s(__b))[0])
#define __SCALAR_NARROWING(l, w, E, WE) \
    __SCALAR(l, w, WE) __EXPRESSION1(E, vqmovn##l##_##w, WE, vqmovn_##w(vdupq_n_##w(__a))[0]) \
    __EXPRESSION2(E, vqshrn##l##_n_##w, WE, int, vqshrn_n_##w(vdupq_n_##w(__a), __b)[0]) \
    __EXPRESSION2(E, vqrshrn##l##_n_##w, WE, int, vqrshrn_n_##w(vdupq_n_##w(__a), __b)[0])
__SCALAR(b, s8, int8_t) __SCALAR(b, u8, uint8_t)
__SCALAR_NARROWING(h, s16, int8_t, int16_t) __SCALAR_NARROWING(h, u16, uint8_t, uint16_t)
__SCALAR_NARROWING(s, s32, int16_t, int32_t) __SCALAR_NARROWING(s, u32, uint16_t, uint32_t)
__SCALAR_NARROWING(d, s64, int32_t, int64_t) __SCALAR_NARROWING(d, u64, uint32_t, uint64_t)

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
    __ACCUMULATING_BY_ELEMENT(vfma##q, s, E, V, V, vdup##q) __ACCUMULATING_BY_ELEMENT(vfms##q, s, E, V, V, vdup##q) \
    __SAME(vmulx##q##_##s, V, V, n, a, "fmulx") __BY_ELEMENT(vmulx##q, s, E, V, V, vdup##q) \
    __SAME(vpminnm##q##_##s, V, V, n, a, "fminnmp") __SAME(vpmaxnm##q##_##s, V, V, n, a, "fmaxnmp") \
    __ACROSS(vminnmv##q##_##s, E, V, n, a, l, "fminnmv", "fminnmp") __ACROSS(vmaxnmv##q##_##s, E, V, n, a, l, "fmaxnmv", "fmaxnmp") \
    __SAME(vminnm##q##_##s, V, V, n, a, "fminnm") __SAME(vmaxnm##q##_##s, V, V, n, a, "fmaxnm") \
    __SAME(vpadd##q##_##s, V, V, n, a, "faddp") \
    __SAME(vrecps##q##_##s, V, V, n, a, "frecps") __SAME(vrsqrts##q##_##s, V, V, n, a, "frsqrts") \
    __SINGLE(vrecpe##q##_##s, V, V, n, a, "frecpe") __SINGLE(vrsqrte##q##_##s, V, V, n, a, "frsqrte") \
    __SINGLE(vabs##q##_##s, V, V, n, a, "fabs") __SINGLE(vsqrt##q##_##s, V, V, n, a, "fsqrt") \
    __SINGLE(vrnd##q##_##s, V, V, n, a, "frintz") __SINGLE(vrndn##q##_##s, V, V, n, a, "frintn") \
    __SINGLE(vrndm##q##_##s, V, V, n, a, "frintm") __SINGLE(vrndp##q##_##s, V, V, n, a, "frintp") \
    __SINGLE(vrnda##q##_##s, V, V, n, a, "frinta") __SINGLE(vrndi##q##_##s, V, V, n, a, "frinti") \
    __SINGLE(vrndx##q##_##s, V, V, n, a, "frintx") \
    __EXPRESSION2(U, vcage##q##_##s, V, V, vabs##q##_##s(__a) >= vabs##q##_##s(__b)) \
    __EXPRESSION2(U, vcagt##q##_##s, V, V, vabs##q##_##s(__a) > vabs##q##_##s(__b)) \
    __EXPRESSION2(U, vcale##q##_##s, V, V, vcage##q##_##s(__b, __a)) __EXPRESSION2(U, vcalt##q##_##s, V, V, vcagt##q##_##s(__b, __a)) \
    __INLINE E vaddv##q##_##s(V __a) { \
        if (n > 2) __a = vpadd##q##_##s(__a, __a); \
        return n > 1 ? __a[0] + __a[1 % n] : __a[0]; \
    }
#define __FLOAT(...) __BOTH(__FLOAT_FAMILY, __VA_ARGS__)
__FLOATS(__FLOAT)

/* Conversions to integers saturate, which C's do not. */
#define __CONVERSIONS_OF(q, f, s, F, I, n, a, k) \
    __EXPRESSION1(F, vcvt##q##_##f##_##s, I, __builtin_convertvector(__a, F)) \
    __SINGLE(vcvt##q##_##s##_##f, I, F, n, a, "fcvtz" k) __SINGLE(vcvtn##q##_##s##_##f, I, F, n, a, "fcvtn" k) \
    __SINGLE(vcvta##q##_##s##_##f, I, F, n, a, "fcvta" k) __SINGLE(vcvtm##q##_##s##_##f, I, F, n, a, "fcvtm" k) \
    __SINGLE(vcvtp##q##_##s##_##f, I, F, n, a, "fcvtp" k) \
    __EXPRESSION2(F, vcvt##q##_n_##f##_##s, I, int, vmul##q##_n_##f(vcvt##q##_##f##_##s(__a), 0.5 / (1ull << (__b - 1)))) \
    __EXPRESSION2(I, vcvt##q##_n_##s##_##f, F, int, vcvt##q##_##s##_##f(vmul##q##_n_##f(__a, 2.0 * (1ull << (__b - 1)))))
#define __CONVERSIONS(q, bits, n, a) \
    __CONVERSIONS_OF(q, f##bits, s##bits, float##bits##x##n##_t, int##bits##x##n##_t, n, a, "s") \
    __CONVERSIONS_OF(q, f##bits, u##bits, float##bits##x##n##_t, uint##bits##x##n##_t, n, a, "u")
__CONVERSIONS(, 32, 2, ".2s") __CONVERSIONS(q, 32, 4, ".4s") __CONVERSIONS(, 64, 1, ".1d") __CONVERSIONS(q, 64, 2, ".2d")
__EXPRESSION1(float64x2_t, vcvt_f64_f32, float32x2_t, __builtin_convertvector(__a, float64x2_t))
__EXPRESSION1(float32x2_t, vcvt_f32_f64, float64x2_t, __builtin_convertvector(__a, float32x2_t))
__EXPRESSION1(float64x2_t, vcvt_high_f64_f32, float32x4_t, vcvt_f64_f32(vget_high_f32(__a)))
__EXPRESSION2(float32x4_t, vcvt_high_f32_f64, float32x2_t, float64x2_t, vcombine_f32(__a, vcvt_f32_f64(__b)))

#endif
