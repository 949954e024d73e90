#ifndef __PASSEL_MATH_H
#define __PASSEL_MATH_H

#include_next <math.h>

/* For a compiler as old as passel claims to be, glibc makes each of these a call. */
#if defined __GLIBC__ && defined fpclassify && !defined __SUPPORT_SNAN__
#undef fpclassify
#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#undef signbit
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#endif

#endif
