#ifndef __PASSEL_COMPLEX_H
#define __PASSEL_COMPLEX_H

#include_next <complex.h>

/* glibc keeps these for compilers that it knows. */
#if __STDC_VERSION__ >= 201112L && !defined CMPLX
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#define CMPLXF(real, imaginary) __builtin_complex((float)(real), (float)(imaginary))
#define CMPLXL(real, imaginary) __builtin_complex((long double)(real), (long double)(imaginary))
#endif

#endif
