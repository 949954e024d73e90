/* The 64-bit vector type that the SSE headers use. MMX's own arithmetic is not provided. */
#ifndef _MMINTRIN_H_INCLUDED
#define _MMINTRIN_H_INCLUDED

/* `configure` learns that an intrinsic is missing only from an error. */
#pragma GCC diagnostic error "-Wimplicit-function-declaration"

#ifndef __SSE2__
#error "the SSE headers need an x86 target"
#endif

#define __INTRINSIC static __inline__ __attribute__((__always_inline__))

typedef long long __m64 __attribute__((__vector_size__(8), __may_alias__));

__INTRINSIC void _mm_empty(void) {}
__INTRINSIC __m64 _mm_setzero_si64(void) { return (__m64)0LL; }
__INTRINSIC __m64 _mm_cvtsi64_m64(long long __a) { return (__m64)__a; }
__INTRINSIC long long _mm_cvtm64_si64(__m64 __a) { return (long long)__a; }

#endif
