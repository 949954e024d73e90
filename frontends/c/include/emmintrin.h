/* SSE2, written over vector types. What also has wider forms is in x86/sse2.h. */
#ifndef _EMMINTRIN_H_INCLUDED
#define _EMMINTRIN_H_INCLUDED

#include <xmmintrin.h>

typedef char __v16qi __attribute__((__vector_size__(16)));
typedef signed char __v16qs __attribute__((__vector_size__(16)));
typedef unsigned char __v16qu __attribute__((__vector_size__(16)));
typedef short __v8hi __attribute__((__vector_size__(16)));
typedef unsigned short __v8hu __attribute__((__vector_size__(16)));
typedef unsigned __v4su __attribute__((__vector_size__(16)));
typedef long long __v2di __attribute__((__vector_size__(16)));
typedef unsigned long long __v2du __attribute__((__vector_size__(16)));
typedef short __int16_u __attribute__((__may_alias__, __aligned__(1)));
typedef int __int32_u __attribute__((__may_alias__, __aligned__(1)));
typedef long long __int64_u __attribute__((__may_alias__, __aligned__(1)));

__INTRINSIC __m128d _mm_set_sd(double __a) { return (__m128d){__a}; }
__INTRINSIC __m128d _mm_setr_pd(double __a, double __b) { return (__m128d){__a, __b}; }
__INTRINSIC __m128d _mm_set_pd(double __a, double __b) { return (__m128d){__b, __a}; }
__INTRINSIC __m128d _mm_load_sd(const double *__p) { return _mm_set_sd(*(const __double_u *)__p); }
__INTRINSIC __m128d _mm_load1_pd(const double *__p) { return _mm_set1_pd(*(const __double_u *)__p); }
__INTRINSIC __m128d _mm_loadr_pd(const double *__p) {
    return __builtin_shufflevector(_mm_load_pd(__p), _mm_load_pd(__p), 1, 0);
}
__INTRINSIC void _mm_store_sd(double *__p, __m128d __a) { *(__double_u *)__p = __a[0]; }
__INTRINSIC void _mm_store1_pd(double *__p, __m128d __a) { _mm_store_pd(__p, _mm_set1_pd(__a[0])); }
__INTRINSIC void _mm_storer_pd(double *__p, __m128d __a) { _mm_store_pd(__p, __builtin_shufflevector(__a, __a, 1, 0)); }
#define _mm_set_pd1 _mm_set1_pd
#define _mm_load_pd1 _mm_load1_pd
#define _mm_store_pd1 _mm_store1_pd

__INTRINSIC __m128d _mm_move_sd(__m128d __a, __m128d __b) { return __builtin_shufflevector(__a, __b, 2, 1); }

__INTRINSIC __m128d _mm_cmpeq_pd(__m128d __a, __m128d __b) { return (__m128d)(__a == __b); }
__INTRINSIC __m128d _mm_cmplt_pd(__m128d __a, __m128d __b) { return (__m128d)(__a < __b); }
__INTRINSIC __m128d _mm_cmple_pd(__m128d __a, __m128d __b) { return (__m128d)(__a <= __b); }
__INTRINSIC __m128d _mm_cmpgt_pd(__m128d __a, __m128d __b) { return (__m128d)(__a > __b); }
__INTRINSIC __m128d _mm_cmpge_pd(__m128d __a, __m128d __b) { return (__m128d)(__a >= __b); }
__INTRINSIC __m128d _mm_cmpneq_pd(__m128d __a, __m128d __b) { return (__m128d)~(__a == __b); }
__INTRINSIC __m128d _mm_cmpnlt_pd(__m128d __a, __m128d __b) { return (__m128d)~(__a < __b); }
__INTRINSIC __m128d _mm_cmpnle_pd(__m128d __a, __m128d __b) { return (__m128d)~(__a <= __b); }
__INTRINSIC __m128d _mm_cmpngt_pd(__m128d __a, __m128d __b) { return (__m128d)~(__a > __b); }
__INTRINSIC __m128d _mm_cmpnge_pd(__m128d __a, __m128d __b) { return (__m128d)~(__a >= __b); }
__INTRINSIC __m128d _mm_cmpord_pd(__m128d __a, __m128d __b) { return (__m128d)((__a == __a) & (__b == __b)); }
__INTRINSIC __m128d _mm_cmpunord_pd(__m128d __a, __m128d __b) { return (__m128d)((__a != __a) | (__b != __b)); }

__INTRINSIC __m128d _mm_add_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_add_pd(__a, __b)); }
__INTRINSIC __m128d _mm_sub_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_sub_pd(__a, __b)); }
__INTRINSIC __m128d _mm_mul_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_mul_pd(__a, __b)); }
__INTRINSIC __m128d _mm_div_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_div_pd(__a, __b)); }
__INTRINSIC __m128d _mm_min_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_min_pd(__a, __b)); }
__INTRINSIC __m128d _mm_max_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_max_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpeq_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpeq_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmplt_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmplt_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmple_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmple_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpgt_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpgt_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpge_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpge_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpneq_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpneq_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpnlt_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpnlt_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpnle_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpnle_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpngt_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpngt_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpnge_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpnge_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpord_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpord_pd(__a, __b)); }
__INTRINSIC __m128d _mm_cmpunord_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpunord_pd(__a, __b)); }
__INTRINSIC __m128d _mm_sqrt_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_sqrt_pd(__b)); }
__INTRINSIC int _mm_comieq_sd(__m128d __a, __m128d __b) { return __a[0] == __b[0]; }
__INTRINSIC int _mm_comilt_sd(__m128d __a, __m128d __b) { return __a[0] < __b[0]; }
__INTRINSIC int _mm_comile_sd(__m128d __a, __m128d __b) { return __a[0] <= __b[0]; }
__INTRINSIC int _mm_comigt_sd(__m128d __a, __m128d __b) { return __a[0] > __b[0]; }
__INTRINSIC int _mm_comige_sd(__m128d __a, __m128d __b) { return __a[0] >= __b[0]; }
__INTRINSIC int _mm_comineq_sd(__m128d __a, __m128d __b) { return __a[0] != __b[0]; }
#define _mm_ucomieq_sd _mm_comieq_sd
#define _mm_ucomilt_sd _mm_comilt_sd
#define _mm_ucomile_sd _mm_comile_sd
#define _mm_ucomigt_sd _mm_comigt_sd
#define _mm_ucomige_sd _mm_comige_sd
#define _mm_ucomineq_sd _mm_comineq_sd

__INTRINSIC __m128d _mm_cvtsi32_sd(__m128d __a, int __b) { return _mm_move_sd(__a, _mm_set_sd(__b)); }
__INTRINSIC int _mm_cvtsd_si32(__m128d __a) {
    int __r; __asm__ __volatile__("%vcvtsd2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
__INTRINSIC int _mm_cvttsd_si32(__m128d __a) {
    int __r; __asm__ __volatile__("%vcvttsd2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
__INTRINSIC __m128d _mm_cvtsi64_sd(__m128d __a, long long __b) { return _mm_move_sd(__a, _mm_set_sd(__b)); }
__INTRINSIC long long _mm_cvtsd_si64(__m128d __a) {
    long long __r; __asm__ __volatile__("%vcvtsd2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
__INTRINSIC long long _mm_cvttsd_si64(__m128d __a) {
    long long __r; __asm__ __volatile__("%vcvttsd2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}

__INTRINSIC __m128d _mm_loadl_pd(__m128d __a, const double *__p) { return (__m128d){*(const __double_u *)__p, __a[1]}; }
__INTRINSIC __m128d _mm_loadh_pd(__m128d __a, const double *__p) { return (__m128d){__a[0], *(const __double_u *)__p}; }
__INTRINSIC void _mm_storel_pd(double *__p, __m128d __a) { *(__double_u *)__p = __a[0]; }
__INTRINSIC void _mm_storeh_pd(double *__p, __m128d __a) { *(__double_u *)__p = __a[1]; }
#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))

__INTRINSIC __m128 _mm_cvtsd_ss(__m128 __a, __m128d __b) { return _mm_move_ss(__a, _mm_set_ss(__b[0])); }
__INTRINSIC __m128d _mm_cvtss_sd(__m128d __a, __m128 __b) { return (__m128d){__b[0], __a[1]}; }

__INTRINSIC __m128i _mm_set_epi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h,
    char __i, char __j, char __k, char __l, char __m, char __n, char __o, char __p) {
    return (__m128i)(__v16qi){__p, __o, __n, __m, __l, __k, __j, __i, __h, __g, __f, __e, __d, __c, __b, __a};
}
__INTRINSIC __m128i _mm_setr_epi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h,
    char __i, char __j, char __k, char __l, char __m, char __n, char __o, char __p) {
    return (__m128i)(__v16qi){__a, __b, __c, __d, __e, __f, __g, __h, __i, __j, __k, __l, __m, __n, __o, __p};
}
__INTRINSIC __m128i _mm_set_epi16(short __a, short __b, short __c, short __d, short __e, short __f, short __g, short __h) {
    return (__m128i)(__v8hi){__h, __g, __f, __e, __d, __c, __b, __a};
}
__INTRINSIC __m128i _mm_setr_epi16(short __a, short __b, short __c, short __d, short __e, short __f, short __g, short __h) {
    return (__m128i)(__v8hi){__a, __b, __c, __d, __e, __f, __g, __h};
}
__INTRINSIC __m128i _mm_set_epi32(int __a, int __b, int __c, int __d) { return (__m128i)(__v4si){__d, __c, __b, __a}; }
__INTRINSIC __m128i _mm_setr_epi32(int __a, int __b, int __c, int __d) { return (__m128i)(__v4si){__a, __b, __c, __d}; }
__INTRINSIC __m128i _mm_set_epi64x(long long __a, long long __b) { return (__m128i)(__v2di){__b, __a}; }
__INTRINSIC __m128i _mm_set_epi64(__m64 __a, __m64 __b) { return (__m128i){__b[0], __a[0]}; }
__INTRINSIC __m128i _mm_setr_epi64(__m64 __a, __m64 __b) { return (__m128i){__a[0], __b[0]}; }
__INTRINSIC __m128i _mm_set1_epi64(__m64 __a) { return _mm_set1_epi64x(__a[0]); }
__INTRINSIC __m128i _mm_movpi64_epi64(__m64 __a) { return (__m128i){__a[0]}; }
__INTRINSIC __m64 _mm_movepi64_pi64(__m128i __a) { return (__m64)__a[0]; }
__INTRINSIC __m128i _mm_move_epi64(__m128i __a) { return (__m128i){__a[0]}; }
__INTRINSIC __m128i _mm_cvtsi32_si128(int __a) { return (__m128i)(__v4si){__a}; }
__INTRINSIC __m128i _mm_cvtsi64_si128(long long __a) { return (__m128i)(__v2di){__a}; }
__INTRINSIC long long _mm_cvtsi128_si64(__m128i __a) { return ((__v2di)__a)[0]; }
#define _mm_cvtsi64x_si128 _mm_cvtsi64_si128
#define _mm_cvtsi128_si64x _mm_cvtsi128_si64

__INTRINSIC __m128i _mm_loadu_si16(const void *__p) { return (__m128i)(__v8hi){*(const __int16_u *)__p}; }
__INTRINSIC void _mm_storeu_si16(void *__p, __m128i __a) { *(__int16_u *)__p = ((__v8hi)__a)[0]; }
__INTRINSIC __m128i _mm_loadu_si32(const void *__p) { return (__m128i)(__v4si){*(const __int32_u *)__p}; }
__INTRINSIC void _mm_storeu_si32(void *__p, __m128i __a) { *(__int32_u *)__p = ((__v4si)__a)[0]; }
__INTRINSIC __m128i _mm_loadu_si64(const void *__p) { return (__m128i)(__v2di){*(const __int64_u *)__p}; }
__INTRINSIC void _mm_storeu_si64(void *__p, __m128i __a) { *(__int64_u *)__p = ((__v2di)__a)[0]; }
#define _mm_loadl_epi64 _mm_loadu_si64
#define _mm_storel_epi64 _mm_storeu_si64
__INTRINSIC void _mm_stream_si32(int *__p, int __a) { *__p = __a; }
__INTRINSIC void _mm_stream_si64(long long *__p, long long __a) { *__p = __a; }
__INTRINSIC void _mm_maskmoveu_si128(__m128i __a, __m128i __mask, char *__p) {
    int __i; for (__i = 0; __i < 16; __i++) if (((__v16qs)__mask)[__i] < 0) __p[__i] = ((__v16qi)__a)[__i];
}
__INTRINSIC void _mm_clflush(const void *__p) { __asm__ __volatile__("clflush (%0)" : : "r"(__p) : "memory"); }
__INTRINSIC void _mm_lfence(void) { __builtin_ia32_lfence(); }
__INTRINSIC void _mm_mfence(void) { __builtin_ia32_mfence(); }

__INTRINSIC __m128i _mm_cmplt_epi8(__m128i __a, __m128i __b) { return (__m128i)((__v16qs)__a < (__v16qs)__b); }
__INTRINSIC __m128i _mm_cmplt_epi16(__m128i __a, __m128i __b) { return (__m128i)((__v8hi)__a < (__v8hi)__b); }
__INTRINSIC __m128i _mm_cmplt_epi32(__m128i __a, __m128i __b) { return (__m128i)((__v4si)__a < (__v4si)__b); }

#define _mm_bsrli_si128 _mm_srli_si128
#define _mm_bslli_si128 _mm_slli_si128

#endif
