/* The C library's own version needs builtins of a later GCC than the one that passel claims to be. */
#ifndef _TGMATH_H
#define _TGMATH_H

#include <complex.h>
#include <math.h>

/* A value whose type is that of x, or double if x is an integer. */
#define __TG_TYPE(x) \
    _Generic(x, float: 0.f, long double: 0.L, float _Complex: 0.fi, double _Complex: 0.i, long double _Complex: 0.Li, default: 0.)
#define __TG_TYPE2(x, y) (__TG_TYPE(x) + __TG_TYPE(y))
#define __TG_REAL(type, name) _Generic(type, float: name##f, long double: name##l, default: name)
#define __TG_EITHER(type, real, whole) \
    _Generic(type, float _Complex: whole##f, double _Complex: whole, long double _Complex: whole##l, \
             float: real##f, long double: real##l, default: real)
#define __TG_COMPLEX(x, name) __TG_REAL(__real__ __TG_TYPE(x), name)(x)

#define acos(x) __TG_EITHER(__TG_TYPE(x), acos, cacos)(x)
#define acosh(x) __TG_EITHER(__TG_TYPE(x), acosh, cacosh)(x)
#define asin(x) __TG_EITHER(__TG_TYPE(x), asin, casin)(x)
#define asinh(x) __TG_EITHER(__TG_TYPE(x), asinh, casinh)(x)
#define atan(x) __TG_EITHER(__TG_TYPE(x), atan, catan)(x)
#define atanh(x) __TG_EITHER(__TG_TYPE(x), atanh, catanh)(x)
#define cos(x) __TG_EITHER(__TG_TYPE(x), cos, ccos)(x)
#define cosh(x) __TG_EITHER(__TG_TYPE(x), cosh, ccosh)(x)
#define exp(x) __TG_EITHER(__TG_TYPE(x), exp, cexp)(x)
#define log(x) __TG_EITHER(__TG_TYPE(x), log, clog)(x)
#define sin(x) __TG_EITHER(__TG_TYPE(x), sin, csin)(x)
#define sinh(x) __TG_EITHER(__TG_TYPE(x), sinh, csinh)(x)
#define sqrt(x) __TG_EITHER(__TG_TYPE(x), sqrt, csqrt)(x)
#define tan(x) __TG_EITHER(__TG_TYPE(x), tan, ctan)(x)
#define tanh(x) __TG_EITHER(__TG_TYPE(x), tanh, ctanh)(x)
#define fabs(x) __TG_EITHER(__TG_TYPE(x), fabs, cabs)(x)
#define pow(x, y) __TG_EITHER(__TG_TYPE2(x, y), pow, cpow)(x, y)

#define carg(x) __TG_COMPLEX(x, carg)
#define cimag(x) __TG_COMPLEX(x, cimag)
#define conj(x) __TG_COMPLEX(x, conj)
#define cproj(x) __TG_COMPLEX(x, cproj)
#define creal(x) __TG_COMPLEX(x, creal)

#define cbrt(x) __TG_REAL(__TG_TYPE(x), cbrt)(x)
#define ceil(x) __TG_REAL(__TG_TYPE(x), ceil)(x)
#define erf(x) __TG_REAL(__TG_TYPE(x), erf)(x)
#define erfc(x) __TG_REAL(__TG_TYPE(x), erfc)(x)
#define exp2(x) __TG_REAL(__TG_TYPE(x), exp2)(x)
#define expm1(x) __TG_REAL(__TG_TYPE(x), expm1)(x)
#define floor(x) __TG_REAL(__TG_TYPE(x), floor)(x)
#define ilogb(x) __TG_REAL(__TG_TYPE(x), ilogb)(x)
#define lgamma(x) __TG_REAL(__TG_TYPE(x), lgamma)(x)
#define llrint(x) __TG_REAL(__TG_TYPE(x), llrint)(x)
#define llround(x) __TG_REAL(__TG_TYPE(x), llround)(x)
#define log10(x) __TG_REAL(__TG_TYPE(x), log10)(x)
#define log1p(x) __TG_REAL(__TG_TYPE(x), log1p)(x)
#define log2(x) __TG_REAL(__TG_TYPE(x), log2)(x)
#define logb(x) __TG_REAL(__TG_TYPE(x), logb)(x)
#define lrint(x) __TG_REAL(__TG_TYPE(x), lrint)(x)
#define lround(x) __TG_REAL(__TG_TYPE(x), lround)(x)
#define nearbyint(x) __TG_REAL(__TG_TYPE(x), nearbyint)(x)
#define rint(x) __TG_REAL(__TG_TYPE(x), rint)(x)
#define round(x) __TG_REAL(__TG_TYPE(x), round)(x)
#define tgamma(x) __TG_REAL(__TG_TYPE(x), tgamma)(x)
#define trunc(x) __TG_REAL(__TG_TYPE(x), trunc)(x)
#define frexp(x, y) __TG_REAL(__TG_TYPE(x), frexp)(x, y)
#define ldexp(x, y) __TG_REAL(__TG_TYPE(x), ldexp)(x, y)
#define nexttoward(x, y) __TG_REAL(__TG_TYPE(x), nexttoward)(x, y)
#define scalbln(x, y) __TG_REAL(__TG_TYPE(x), scalbln)(x, y)
#define scalbn(x, y) __TG_REAL(__TG_TYPE(x), scalbn)(x, y)
#define atan2(x, y) __TG_REAL(__TG_TYPE2(x, y), atan2)(x, y)
#define copysign(x, y) __TG_REAL(__TG_TYPE2(x, y), copysign)(x, y)
#define fdim(x, y) __TG_REAL(__TG_TYPE2(x, y), fdim)(x, y)
#define fmax(x, y) __TG_REAL(__TG_TYPE2(x, y), fmax)(x, y)
#define fmin(x, y) __TG_REAL(__TG_TYPE2(x, y), fmin)(x, y)
#define fmod(x, y) __TG_REAL(__TG_TYPE2(x, y), fmod)(x, y)
#define hypot(x, y) __TG_REAL(__TG_TYPE2(x, y), hypot)(x, y)
#define nextafter(x, y) __TG_REAL(__TG_TYPE2(x, y), nextafter)(x, y)
#define remainder(x, y) __TG_REAL(__TG_TYPE2(x, y), remainder)(x, y)
#define remquo(x, y, quotient) __TG_REAL(__TG_TYPE2(x, y), remquo)(x, y, quotient)
#define fma(x, y, z) __TG_REAL(__TG_TYPE2(x, y) + __TG_TYPE(z), fma)(x, y, z)

#endif
