/* The intrinsics of the RISC-V C API for Zbb, Zbc, Zbkb, Zbkc and Zbkx. Each exists only with its
   extension. Those that the IR has an operation for are plain C, so that they fold. */
#ifndef __PASSEL_RISCV_BITMANIP_H
#define __PASSEL_RISCV_BITMANIP_H

/* `configure` learns that an intrinsic is missing only from an error. */
#pragma GCC diagnostic error "-Wimplicit-function-declaration"

#ifndef __riscv
#error "riscv_bitmanip.h is only for RISC-V"
#endif

#include <stdint.h>

#define __RV_INLINE static __inline__ __attribute__((__always_inline__, __unused__))
#define __RV_ONE(name, bits, mnemonic)                                                  \
    __RV_INLINE uint##bits##_t __riscv_##name##_##bits(uint##bits##_t __x) {            \
        unsigned long __r;                                                              \
        __asm__(mnemonic " %0,%1" : "=r"(__r) : "r"(__x));                              \
        return __r;                                                                     \
    }
#define __RV_TWO(name, bits)                                                            \
    __RV_INLINE uint##bits##_t __riscv_##name##_##bits(uint##bits##_t __x, uint##bits##_t __y) { \
        unsigned long __r;                                                              \
        __asm__(#name " %0,%1,%2" : "=r"(__r) : "r"(__x), "r"(__y));                    \
        return __r;                                                                     \
    }
#define __RV_COUNTS(bits, suffix)                                                       \
    __RV_INLINE unsigned __riscv_clz_##bits(uint##bits##_t __x) { return __x ? __builtin_clz##suffix(__x) : bits; } \
    __RV_INLINE unsigned __riscv_ctz_##bits(uint##bits##_t __x) { return __x ? __builtin_ctz##suffix(__x) : bits; } \
    __RV_INLINE unsigned __riscv_cpop_##bits(uint##bits##_t __x) { return __builtin_popcount##suffix(__x); }
#define __RV_TURNS(bits)                                                                \
    __RV_INLINE uint##bits##_t __riscv_rol_##bits(uint##bits##_t __x, uint32_t __n) {   \
        return __x << (__n & (bits - 1)) | __x >> (-__n & (bits - 1));                  \
    }                                                                                   \
    __RV_INLINE uint##bits##_t __riscv_ror_##bits(uint##bits##_t __x, uint32_t __n) {   \
        return __x >> (__n & (bits - 1)) | __x << (-__n & (bits - 1));                  \
    }                                                                                   \
    __RV_INLINE uint##bits##_t __riscv_rev8_##bits(uint##bits##_t __x) { return __builtin_bswap##bits(__x); }

#ifdef __riscv_zbb
__RV_COUNTS(32, )
__RV_ONE(orc_b, 32, "orc.b")
#if __riscv_xlen == 64
__RV_COUNTS(64, l)
__RV_ONE(orc_b, 64, "orc.b")
#endif
#endif

#if defined __riscv_zbb || defined __riscv_zbkb
__RV_TURNS(32)
#if __riscv_xlen == 64
__RV_TURNS(64)
#endif
#endif

#ifdef __riscv_zbkb
__RV_ONE(brev8, 32, "brev8")
#if __riscv_xlen == 64
__RV_ONE(brev8, 64, "brev8")
#else
__RV_ONE(zip, 32, "zip")
__RV_ONE(unzip, 32, "unzip")
#endif
#endif

#if defined __riscv_zbc || defined __riscv_zbkc
__RV_TWO(clmul, 32)
#if __riscv_xlen == 64
__RV_TWO(clmul, 64)
__RV_TWO(clmulh, 64)
#else
__RV_TWO(clmulh, 32)
#endif
#endif

#if __riscv_xlen == 64
#ifdef __riscv_zbc
__RV_TWO(clmulr, 64)
#endif
#ifdef __riscv_zbkx
__RV_TWO(xperm4, 64)
__RV_TWO(xperm8, 64)
#endif
#else
#ifdef __riscv_zbc
__RV_TWO(clmulr, 32)
#endif
#ifdef __riscv_zbkx
__RV_TWO(xperm4, 32)
__RV_TWO(xperm8, 32)
#endif
#endif

#undef __RV_INLINE
#undef __RV_ONE
#undef __RV_TWO
#undef __RV_COUNTS
#undef __RV_TURNS

#endif
