/* SME's outer products, and moves to and from ZA. The tables and helpers are those of arm_sve.h. */
#ifndef _ARM_SME_H_INCLUDED
#define _ARM_SME_H_INCLUDED

#ifndef __ARM_FEATURE_SME
#error "arm_sme.h needs an AArch64 target with +sme"
#endif

#include <arm_sve.h>

#define __SHARES_ZA __attribute__((__arm_inout__("za")))
#define __ON_ZA __STREAMING __SHARES_ZA

/* A tile's number is part of the instruction, as `%[t]`. Inlining leaves one of these. */
#define __ZA_TILE(n, bits, text, output, ...) \
    if (n < bits / 8 && __tile == n) __asm__ volatile(text : output : [t] "i"(n), __VA_ARGS__); else
#define __ZA_TILES(...) \
    __ZA_TILE(0, __VA_ARGS__) __ZA_TILE(1, __VA_ARGS__) __ZA_TILE(2, __VA_ARGS__) __ZA_TILE(3, __VA_ARGS__) \
    __ZA_TILE(4, __VA_ARGS__) __ZA_TILE(5, __VA_ARGS__) __ZA_TILE(6, __VA_ARGS__) __ZA_TILE(7, __VA_ARGS__) __builtin_trap();
#define __ZA_SLICE(way, z) "za%[t]" way "." z "[%w[i],0]"
#define __ZA_WHERE [i] "Ucj"(__slice), [g] "Upl"(__g)

__SV bool __arm_in_streaming_mode(void) __ANY_MODE { uint64_t __r; __asm__("mrs %0,svcr" : "=r"(__r)); return __r & 1; }
__SV void svzero_za(void) __ANY_MODE __SHARES_ZA { __asm__ volatile("zero {za}" :); }
__SV void svzero_mask_za(uint64_t __mask) __ANY_MODE __SHARES_ZA {
#pragma GCC unroll 8
    for (uint64_t __tile = 0; __tile < 8; __tile++)
        if (__mask >> __tile & 1) { __ZA_TILES(64, "zero {za%[t].d}", , "i"(0)) }
}

#define __ZA_ACCESSES(bits, z, m, name, way) \
    __SV void svld1_##name##_za##bits(uint64_t __tile, uint32_t __slice, svbool_t __g, const void *__p) __ON_ZA { \
        __ZA_TILES(bits, "ld1" m " {" __ZA_SLICE(way, z) "},%[g]/z,%[p]", , __ZA_WHERE, [p] "Q"(*(const char *)__p)) \
    } \
    __SV void svst1_##name##_za##bits(uint64_t __tile, uint32_t __slice, svbool_t __g, void *__p) __ON_ZA { \
        __ZA_TILES(bits, "st1" m " {" __ZA_SLICE(way, z) "},%[g],%0", "+Q"(*(char *)__p), __ZA_WHERE) \
    }
#define __ZA_SIZES(bits, z, m, letter) \
    __SV uint64_t svcnts##letter(void) __ANY_MODE { uint64_t __r; __asm__("rdsvl %0,1" : "=r"(__r)); return __r / (bits / 8); } \
    __ZA_ACCESSES(bits, z, m, hor, "h") __ZA_ACCESSES(bits, z, m, ver, "v")
__SV_SIZES(__ZA_SIZES)

#define __ZA_MOVES(s, e, bits, z, m, f, sign, name, way) \
    __SV sv##e##_t svread_##name##_za##bits##_##s##_m(sv##e##_t __v, svbool_t __g, uint64_t __tile, uint32_t __slice) __ON_ZA { \
        __ZA_TILES(bits, "mova %0." z ",%[g]/m," __ZA_SLICE(way, z), "+w"(__v), __ZA_WHERE) \
        return __v; \
    } \
    __SV void svwrite_##name##_za##bits##_##s##_m(uint64_t __tile, uint32_t __slice, svbool_t __g, sv##e##_t __v) __ON_ZA { \
        __ZA_TILES(bits, "mova " __ZA_SLICE(way, z) ",%[g]/m,%[v]." z, , __ZA_WHERE, [v] "w"(__v)) \
    }
__SV_ALL(__ZA_MOVES, hor, "h") __SV_ALL(__ZA_MOVES, ver, "v")
#define __ZA_BY_32(name, v) _Generic((v), svfloat32_t: name##_f32_m, svint32_t: name##_s32_m, svuint32_t: name##_u32_m)
#define svread_hor_za32_m(v, ...) __ZA_BY_32(svread_hor_za32, v)(v, __VA_ARGS__)
#define svread_ver_za32_m(v, ...) __ZA_BY_32(svread_ver_za32, v)(v, __VA_ARGS__)
#define svwrite_hor_za32_m(tile, slice, g, v) __ZA_BY_32(svwrite_hor_za32, v)(tile, slice, g, v)
#define svwrite_ver_za32_m(tile, slice, g, v) __ZA_BY_32(svwrite_ver_za32, v)(tile, slice, g, v)

/* Outer products into 32-bit tiles. Narrower elements are summed in pairs or in fours. */
#define __ZA_FACTORS(F, name) F(f32, float32, "s", "f", name) F(f16, float16, "h", "f", name) F(s8, int8, "b", "s", name) F(u8, uint8, "b", "u", name)
#define __ZA_PRODUCT(s, e, z, sign, name) \
    __SV void sv##name##_za32_##s##_m(uint64_t __tile, svbool_t __rows, svbool_t __columns, sv##e##_t __a, sv##e##_t __b) __ON_ZA { \
        __ZA_TILES(32, sign #name " za%[t].s,%1/m,%2/m,%3." z ",%4." z, , "Upl"(__rows), "Upl"(__columns), "w"(__a), "w"(__b)) \
    }
__ZA_FACTORS(__ZA_PRODUCT, mopa) __ZA_FACTORS(__ZA_PRODUCT, mops)
#define __ZA_BY_FACTOR(s, e, z, sign, name) , sv##e##_t: name##_za32_##s##_m
#define svmopa_za32_m(tile, rows, columns, a, b) _Generic((a) __ZA_FACTORS(__ZA_BY_FACTOR, svmopa))(tile, rows, columns, a, b)
#define svmops_za32_m(tile, rows, columns, a, b) _Generic((a) __ZA_FACTORS(__ZA_BY_FACTOR, svmops))(tile, rows, columns, a, b)

#ifdef __ARM_FEATURE_SME2
/* SME2 also sees ZA as an array of vectors, and works on groups of two or four. */
#define __ZA_GROUP(n) "za.s[%w[i],0,vgx" #n "]"
#define __ZA_GROUPS(n, ...) \
    __SV void svmla_za32_f32_vg1x##n(uint32_t __slice, svfloat32x##n##_t __a, svfloat32x##n##_t __b) __ON_ZA { \
        __asm__ volatile("fmla " __ZA_GROUP(n) "," __SV_LIST##n("s", 0, 1, 2, 3) "," __SV_LIST##n("s", __VA_ARGS__) \
                         : : __SV_X##n("", __a), __SV_X##n("", __b), [i] "Uci"(__slice)); \
    } \
    __SV void svwrite_za32_f32_vg1x##n(uint32_t __slice, svfloat32x##n##_t __t) __ON_ZA { \
        __asm__ volatile("mova " __ZA_GROUP(n) "," __SV_LIST##n("s", 0, 1, 2, 3) : : __SV_X##n("", __t), [i] "Uci"(__slice)); \
    } \
    __SV svfloat32x##n##_t svread_za32_f32_vg1x##n(uint32_t __slice) __ON_ZA { \
        svfloat32x##n##_t __t; \
        __asm__ volatile("mova " __SV_LIST##n("s", 0, 1, 2, 3) "," __ZA_GROUP(n) : __SV_X##n("=", __t) : [i] "Uci"(__slice)); \
        return __t; \
    }
__ZA_GROUPS(2, 2, 3, 0) __ZA_GROUPS(4, 4, 5, 6, 7)
#define svmla_za32_vg1x2 svmla_za32_f32_vg1x2
#define svmla_za32_vg1x4 svmla_za32_f32_vg1x4
#define svwrite_za32_vg1x2 svwrite_za32_f32_vg1x2
#define svwrite_za32_vg1x4 svwrite_za32_f32_vg1x4
#endif

#endif
