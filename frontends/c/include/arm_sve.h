/* The SVE intrinsics that SME's outer-product and multi-vector kernels use.
 *
 * As in arm_neon.h, each family is a macro over a row of the table below, and each intrinsic is one
 * instruction of inline assembly. A scalable type's members are reached by subscripts. */
#ifndef _ARM_SVE_H_INCLUDED
#define _ARM_SVE_H_INCLUDED

/* `configure` learns that an intrinsic is missing only from an error. */
#pragma GCC diagnostic error "-Wimplicit-function-declaration"

#ifndef __PASSEL_SVE__
#error "arm_sve.h needs an AArch64 target with +sve or +sme"
#endif

#include <stdbool.h>
#include <stdint.h>

typedef _Float16 float16_t;
typedef float float32_t;
typedef double float64_t;
typedef _Bool svbool_t __attribute__((__scalable__(1)));
typedef void svcount_t __attribute__((__scalable__(1)));

/* Suffix, element, bits, size letter, the letter of its loads, and those that start its arithmetic and its `min`. */
#define __SV_INTEGERS(F, ...) \
    F(s8, int8, 8, "b", "b", "", "s", __VA_ARGS__) F(u8, uint8, 8, "b", "b", "", "u", __VA_ARGS__) \
    F(s16, int16, 16, "h", "h", "", "s", __VA_ARGS__) F(u16, uint16, 16, "h", "h", "", "u", __VA_ARGS__) \
    F(s32, int32, 32, "s", "w", "", "s", __VA_ARGS__) F(u32, uint32, 32, "s", "w", "", "u", __VA_ARGS__) \
    F(s64, int64, 64, "d", "d", "", "s", __VA_ARGS__) F(u64, uint64, 64, "d", "d", "", "u", __VA_ARGS__)
#define __SV_FLOATS(F, ...) \
    F(f16, float16, 16, "h", "h", "f", "f", __VA_ARGS__) F(f32, float32, 32, "s", "w", "f", "f", __VA_ARGS__) \
    F(f64, float64, 64, "d", "d", "f", "f", __VA_ARGS__)
#define __SV_ALL(F, ...) __SV_INTEGERS(F, __VA_ARGS__) __SV_FLOATS(F, __VA_ARGS__)
/* Bits, size letter, the letter of loads and of counts. */
#define __SV_SIZES(F) F(8, "b", "b", b) F(16, "h", "h", h) F(32, "s", "w", w) F(64, "d", "d", d)

#define __SV static __inline__ __attribute__((__always_inline__))
#define __ANY_MODE __attribute__((__arm_streaming_compatible__))
#define __STREAMING __attribute__((__arm_streaming__))
#define __SV_GIVES(type, text, output, ...) { type __r; __asm__(text : output(__r) : __VA_ARGS__); return __r; }
#define __SV_BYTES(p, vectors) (*((char *)(p) + (vectors) * (int64_t)svcntb()))

/* The operands of a tuple, and its text from the operand `n` on. */
#define __SV_X2(c, t) c "w"(t[0]), c "Uw"(t[1])
#define __SV_X4(c, t) __SV_X2(c, t), c "Uw"(t[2]), c "Uw"(t[3])
#define __SV_LIST2(z, a, b, ...) "{%" #a "." z ",%" #b "." z "}"
#define __SV_LIST4(z, a, b, c, d) "{%" #a "." z ",%" #b "." z ",%" #c "." z ",%" #d "." z "}"

#define __SV_TYPES(s, e, ...) \
    typedef e##_t sv##e##_t __attribute__((__scalable__(1))); \
    typedef e##_t sv##e##x2_t __attribute__((__scalable__(2))); \
    typedef e##_t sv##e##x4_t __attribute__((__scalable__(4)));
__SV_ALL(__SV_TYPES)

/* An overloaded name picks `NAME_suffix TAIL` by a vector, a tuple or a pointer. */
#define __SV_BY_VECTOR(s, e, bits, z, m, f, sign, name, tail) , sv##e##_t: name##_##s##tail
#define __SV_BY_X2(s, e, bits, z, m, f, sign, name, tail) , sv##e##x2_t: name##_##s##tail
#define __SV_BY_X4(s, e, bits, z, m, f, sign, name, tail) , sv##e##x4_t: name##_##s##tail
#define __SV_BY_POINTER(s, e, bits, z, m, f, sign, name, tail) , e##_t *: name##_##s##tail, const e##_t *: name##_##s##tail
#define __SV_PICK(by, x, name, tail) _Generic((x) __SV_ALL(__SV_BY_##by, name, tail))

/* Lengths and predicates. */
#define __SV_WHILE(name, type, s, e, text, output, mode) \
    __SV type name##_##s(e##_t __from, e##_t __to) mode __SV_GIVES(type, text, output, "r"(__from), "r"(__to))
#define __SV_PREDICATES(bits, z, m, letter) \
    __SV uint64_t svcnt##letter(void) __ANY_MODE { return __builtin_vscale() * (128 / bits); } \
    __SV svbool_t svptrue_b##bits(void) __ANY_MODE __SV_GIVES(svbool_t, "ptrue %0." z, "=Upa") \
    __SV_WHILE(svwhilelt_b##bits, svbool_t, s32, int32, "whilelt %0." z ",%w1,%w2", "=Upa", __ANY_MODE) \
    __SV_WHILE(svwhilelt_b##bits, svbool_t, u32, uint32, "whilelo %0." z ",%w1,%w2", "=Upa", __ANY_MODE) \
    __SV_WHILE(svwhilelt_b##bits, svbool_t, s64, int64, "whilelt %0." z ",%1,%2", "=Upa", __ANY_MODE) \
    __SV_WHILE(svwhilelt_b##bits, svbool_t, u64, uint64, "whilelo %0." z ",%1,%2", "=Upa", __ANY_MODE)
__SV_SIZES(__SV_PREDICATES)
__SV svbool_t svpfalse_b(void) __ANY_MODE __SV_GIVES(svbool_t, "pfalse %0.b", "=Upa")
__SV bool svptest_any(svbool_t __g, svbool_t __p) __ANY_MODE __SV_GIVES(int, "ptest %1,%2.b\n\tcset %w0,ne", "=r", "Upa"(__g), "Upa"(__p))
__SV bool svptest_first(svbool_t __g, svbool_t __p) __ANY_MODE __SV_GIVES(int, "ptest %1,%2.b\n\tcset %w0,mi", "=r", "Upa"(__g), "Upa"(__p))
#define svpfalse svpfalse_b
#define __SV_WHILE_BY(name, a, b) \
    _Generic((a) + (b), int32_t: name##_s32, uint32_t: name##_u32, int64_t: name##_s64, uint64_t: name##_u64)(a, b)
#define svwhilelt_b8(a, b) __SV_WHILE_BY(svwhilelt_b8, a, b)
#define svwhilelt_b16(a, b) __SV_WHILE_BY(svwhilelt_b16, a, b)
#define svwhilelt_b32(a, b) __SV_WHILE_BY(svwhilelt_b32, a, b)
#define svwhilelt_b64(a, b) __SV_WHILE_BY(svwhilelt_b64, a, b)

/* Loads, stores and tuples. */
#define __SV_TUPLE(s, e, n) \
    __SV sv##e##x##n##_t svundef##n##_##s(void) __ANY_MODE { sv##e##x##n##_t __t; return __t; } \
    __SV sv##e##_t svget##n##_##s(sv##e##x##n##_t __t, uint64_t __i) __ANY_MODE { return __t[__i]; } \
    __SV sv##e##x##n##_t svset##n##_##s(sv##e##x##n##_t __t, uint64_t __i, sv##e##_t __v) __ANY_MODE { __t[__i] = __v; return __t; }
#define __SV_DATA(s, e, bits, z, m, ...) \
    __SV sv##e##_t svld1_vnum_##s(svbool_t __g, const e##_t *__p, int64_t __n) __ANY_MODE \
        __SV_GIVES(sv##e##_t, "ld1" m " %0." z ",%1/z,%2", "=w", "Upl"(__g), "Q"(__SV_BYTES(__p, __n))) \
    __SV void svst1_vnum_##s(svbool_t __g, e##_t *__p, int64_t __n, sv##e##_t __v) __ANY_MODE { \
        __asm__("st1" m " %1." z ",%2,%0" : "+Q"(__SV_BYTES(__p, __n)) : "w"(__v), "Upl"(__g)); \
    } \
    __SV sv##e##_t svld1_##s(svbool_t __g, const e##_t *__p) __ANY_MODE { return svld1_vnum_##s(__g, __p, 0); } \
    __SV void svst1_##s(svbool_t __g, e##_t *__p, sv##e##_t __v) __ANY_MODE { svst1_vnum_##s(__g, __p, 0, __v); } \
    __SV sv##e##_t svundef_##s(void) __ANY_MODE { sv##e##_t __v; return __v; } \
    __SV sv##e##_t svdup_n_##s(e##_t __x) __ANY_MODE __SV_GIVES(sv##e##_t, "dup %0." z ",%Z1." z "[0]", "=w", "w"(__x)) \
    __SV sv##e##_t svdup_##s(e##_t __x) __ANY_MODE { return svdup_n_##s(__x); } \
    __SV sv##e##_t svsel_##s(svbool_t __g, sv##e##_t __a, sv##e##_t __b) __ANY_MODE \
        __SV_GIVES(sv##e##_t, "sel %0." z ",%1,%2." z ",%3." z, "=w", "Upa"(__g), "w"(__a), "w"(__b)) \
    __SV_TUPLE(s, e, 2) __SV_TUPLE(s, e, 4) \
    __SV sv##e##x2_t svcreate2_##s(sv##e##_t __a, sv##e##_t __b) __ANY_MODE { \
        sv##e##x2_t __t; __t[0] = __a, __t[1] = __b; return __t; \
    } \
    __SV sv##e##x4_t svcreate4_##s(sv##e##_t __a, sv##e##_t __b, sv##e##_t __c, sv##e##_t __d) __ANY_MODE { \
        sv##e##x4_t __t; __t[0] = __a, __t[1] = __b, __t[2] = __c, __t[3] = __d; return __t; \
    }
__SV_ALL(__SV_DATA)
#define svld1(g, p) __SV_PICK(POINTER, p, svld1, )(g, p)
#define svld1_vnum(g, p, n) __SV_PICK(POINTER, p, svld1_vnum, )(g, p, n)
#define svsel(g, a, b) __SV_PICK(VECTOR, a, svsel, )(g, a, b)
#define svcreate2(a, b) __SV_PICK(VECTOR, a, svcreate2, )(a, b)
#define svcreate4(a, b, c, d) __SV_PICK(VECTOR, a, svcreate4, )(a, b, c, d)
#define svget2(t, i) __SV_PICK(X2, t, svget2, )(t, i)
#define svget4(t, i) __SV_PICK(X4, t, svget4, )(t, i)
#define svset2(t, i, v) __SV_PICK(X2, t, svset2, )(t, i, v)
#define svset4(t, i, v) __SV_PICK(X4, t, svset4, )(t, i, v)

/* Arithmetic. Inactive lanes are those of the first operand (`_m`), zero (`_z`) or anything (`_x`). */
#define __SV_FORMS(name, s, e, parameters, arguments, text, ...) \
    __SV sv##e##_t name##_##s##_m parameters __ANY_MODE { __asm__(text : "+w"(__a) : "Upl"(__g), __VA_ARGS__); return __a; } \
    __SV sv##e##_t name##_##s##_x parameters __ANY_MODE { return name##_##s##_m arguments; } \
    __SV sv##e##_t name##_##s##_z parameters __ANY_MODE { return svsel_##s(__g, name##_##s##_m arguments, svdup_##s(0)); }
#define __SV_BINARY(name, s, e, z, mnemonic) \
    __SV_FORMS(name, s, e, (svbool_t __g, sv##e##_t __a, sv##e##_t __b), (__g, __a, __b), \
               mnemonic " %0." z ",%1/m,%0." z ",%2." z, "w"(__b))
#define __SV_PERMUTE(name, s, e, z) \
    __SV sv##e##_t sv##name##_##s(sv##e##_t __a, sv##e##_t __b) __ANY_MODE \
        __SV_GIVES(sv##e##_t, #name " %0." z ",%1." z ",%2." z, "=w", "w"(__a), "w"(__b))
#define __SV_ARITHMETIC(s, e, bits, z, m, f, sign, ...) \
    __SV_BINARY(svadd, s, e, z, f "add") __SV_BINARY(svsub, s, e, z, f "sub") __SV_BINARY(svmul, s, e, z, f "mul") \
    __SV_BINARY(svmin, s, e, z, sign "min") __SV_BINARY(svmax, s, e, z, sign "max") \
    __SV_FORMS(svmla, s, e, (svbool_t __g, sv##e##_t __a, sv##e##_t __b, sv##e##_t __c), (__g, __a, __b, __c), \
               f "mla %0." z ",%1/m,%2." z ",%3." z, "w"(__b), "w"(__c)) \
    __SV_PERMUTE(zip1, s, e, z) __SV_PERMUTE(zip2, s, e, z) __SV_PERMUTE(uzp1, s, e, z) __SV_PERMUTE(uzp2, s, e, z)
__SV_ALL(__SV_ARITHMETIC)
#define __SV_GOVERNED(name, tail, g, a, ...) __SV_PICK(VECTOR, a, name, tail)(g, a, __VA_ARGS__)
#define svadd_m(...) __SV_GOVERNED(svadd, _m, __VA_ARGS__)
#define svadd_x(...) __SV_GOVERNED(svadd, _x, __VA_ARGS__)
#define svadd_z(...) __SV_GOVERNED(svadd, _z, __VA_ARGS__)
#define svsub_m(...) __SV_GOVERNED(svsub, _m, __VA_ARGS__)
#define svsub_x(...) __SV_GOVERNED(svsub, _x, __VA_ARGS__)
#define svsub_z(...) __SV_GOVERNED(svsub, _z, __VA_ARGS__)
#define svmul_m(...) __SV_GOVERNED(svmul, _m, __VA_ARGS__)
#define svmul_x(...) __SV_GOVERNED(svmul, _x, __VA_ARGS__)
#define svmul_z(...) __SV_GOVERNED(svmul, _z, __VA_ARGS__)
#define svmin_m(...) __SV_GOVERNED(svmin, _m, __VA_ARGS__)
#define svmin_x(...) __SV_GOVERNED(svmin, _x, __VA_ARGS__)
#define svmin_z(...) __SV_GOVERNED(svmin, _z, __VA_ARGS__)
#define svmax_m(...) __SV_GOVERNED(svmax, _m, __VA_ARGS__)
#define svmax_x(...) __SV_GOVERNED(svmax, _x, __VA_ARGS__)
#define svmax_z(...) __SV_GOVERNED(svmax, _z, __VA_ARGS__)
#define svmla_m(...) __SV_GOVERNED(svmla, _m, __VA_ARGS__)
#define svmla_x(...) __SV_GOVERNED(svmla, _x, __VA_ARGS__)
#define svmla_z(...) __SV_GOVERNED(svmla, _z, __VA_ARGS__)
#define svzip1(a, b) __SV_PICK(VECTOR, a, svzip1, )(a, b)
#define svzip2(a, b) __SV_PICK(VECTOR, a, svzip2, )(a, b)
#define svuzp1(a, b) __SV_PICK(VECTOR, a, svuzp1, )(a, b)
#define svuzp2(a, b) __SV_PICK(VECTOR, a, svuzp2, )(a, b)

#ifndef __ARM_FEATURE_SME2
#define __SV_STORE(name, v) __SV_PICK(VECTOR, v, name, )
#else
/* SME2 loads and stores tuples, under a predicate that counts their active lanes. */
#define __SV_COUNTERS(bits, z, ...) \
    __SV svcount_t svptrue_c##bits(void) __STREAMING __SV_GIVES(svcount_t, "ptrue %K0." z, "=Uph") \
    __SV_COUNTER_WHILE(bits, z, s64, int64, "whilelt") __SV_COUNTER_WHILE(bits, z, u64, uint64, "whilelo")
#define __SV_COUNTER_WHILE(bits, z, s, e, mnemonic) \
    __SV svcount_t svwhilelt_c##bits##_##s(e##_t __from, e##_t __to, uint64_t __vectors) __STREAMING { \
        if (__vectors == 2) __SV_GIVES(svcount_t, mnemonic " %K0." z ",%1,%2,vlx2", "=Uph", "r"(__from), "r"(__to)) \
        __SV_GIVES(svcount_t, mnemonic " %K0." z ",%1,%2,vlx4", "=Uph", "r"(__from), "r"(__to)) \
    }
__SV_SIZES(__SV_COUNTERS)
#define __SV_COUNT_BY(name, a, b, n) _Generic((a) + (b), int64_t: name##_s64, uint64_t: name##_u64)(a, b, n)
#define svwhilelt_c8(...) __SV_COUNT_BY(svwhilelt_c8, __VA_ARGS__)
#define svwhilelt_c16(...) __SV_COUNT_BY(svwhilelt_c16, __VA_ARGS__)
#define svwhilelt_c32(...) __SV_COUNT_BY(svwhilelt_c32, __VA_ARGS__)
#define svwhilelt_c64(...) __SV_COUNT_BY(svwhilelt_c64, __VA_ARGS__)

#define __SV_MULTIPLE(s, e, bits, z, m, f, sign, n) \
    __SV sv##e##x##n##_t svld1_vnum_##s##_x##n(svcount_t __g, const e##_t *__p, int64_t __n) __STREAMING { \
        sv##e##x##n##_t __t; \
        __asm__("ld1" m " " __SV_LIST##n(z, 0, 1, 2, 3) ",%K[g]/z,%[p]" \
                : __SV_X##n("=", __t) : [g] "Uph"(__g), [p] "Q"(__SV_BYTES(__p, __n))); \
        return __t; \
    } \
    __SV void svst1_vnum_##s##_x##n(svcount_t __g, e##_t *__p, int64_t __n, sv##e##x##n##_t __t) __STREAMING { \
        __asm__("st1" m " " __SV_LIST##n(z, 1, 2, 3, 4) ",%K[g],%0" \
                : "+Q"(__SV_BYTES(__p, __n)) : __SV_X##n("", __t), [g] "Uph"(__g)); \
    } \
    __SV sv##e##x##n##_t svld1_##s##_x##n(svcount_t __g, const e##_t *__p) __STREAMING { \
        return svld1_vnum_##s##_x##n(__g, __p, 0); \
    } \
    __SV void svst1_##s##_x##n(svcount_t __g, e##_t *__p, sv##e##x##n##_t __t) __STREAMING { \
        svst1_vnum_##s##_x##n(__g, __p, 0, __t); \
    }
__SV_ALL(__SV_MULTIPLE, 2) __SV_ALL(__SV_MULTIPLE, 4)
#define svld1_x2(g, p) __SV_PICK(POINTER, p, svld1, _x2)(g, p)
#define svld1_x4(g, p) __SV_PICK(POINTER, p, svld1, _x4)(g, p)
#define svld1_vnum_x2(g, p, n) __SV_PICK(POINTER, p, svld1_vnum, _x2)(g, p, n)
#define svld1_vnum_x4(g, p, n) __SV_PICK(POINTER, p, svld1_vnum, _x4)(g, p, n)
#define __SV_STORE(name, v) \
    _Generic((v) __SV_ALL(__SV_BY_VECTOR, name, ) __SV_ALL(__SV_BY_X2, name, _x2) __SV_ALL(__SV_BY_X4, name, _x4))
#endif
#define svst1(g, p, v) __SV_STORE(svst1, v)(g, p, v)
#define svst1_vnum(g, p, n, v) __SV_STORE(svst1_vnum, v)(g, p, n, v)

#endif
