/* SSE2, written over vector types. */
#ifndef _EMMINTRIN_H_INCLUDED
#define _EMMINTRIN_H_INCLUDED

#include <xmmintrin.h>

typedef double __m128d __attribute__((__vector_size__(16), __may_alias__));
typedef double __m128d_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef long long __m128i __attribute__((__vector_size__(16), __may_alias__));
typedef long long __m128i_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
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

__INTRINSIC __m128d _mm_setzero_pd(void) { return (__m128d){0}; }
__INTRINSIC __m128d _mm_set_sd(double __a) { return (__m128d){__a}; }
__INTRINSIC __m128d _mm_set1_pd(double __a) { return (__m128d){__a, __a}; }
__INTRINSIC __m128d _mm_setr_pd(double __a, double __b) { return (__m128d){__a, __b}; }
__INTRINSIC __m128d _mm_set_pd(double __a, double __b) { return (__m128d){__b, __a}; }
__INTRINSIC __m128d _mm_load_pd(const double *__p) { return *(const __m128d *)__p; }
__INTRINSIC __m128d _mm_loadu_pd(const double *__p) { return *(const __m128d_u *)__p; }
__INTRINSIC __m128d _mm_load_sd(const double *__p) { return _mm_set_sd(*(const __double_u *)__p); }
__INTRINSIC __m128d _mm_load1_pd(const double *__p) { return _mm_set1_pd(*(const __double_u *)__p); }
__INTRINSIC __m128d _mm_loadr_pd(const double *__p) {
    return __builtin_shufflevector(_mm_load_pd(__p), _mm_load_pd(__p), 1, 0);
}
__INTRINSIC void _mm_store_pd(double *__p, __m128d __a) { *(__m128d *)__p = __a; }
__INTRINSIC void _mm_storeu_pd(double *__p, __m128d __a) { *(__m128d_u *)__p = __a; }
__INTRINSIC void _mm_store_sd(double *__p, __m128d __a) { *(__double_u *)__p = __a[0]; }
__INTRINSIC void _mm_store1_pd(double *__p, __m128d __a) { _mm_store_pd(__p, _mm_set1_pd(__a[0])); }
__INTRINSIC void _mm_storer_pd(double *__p, __m128d __a) { _mm_store_pd(__p, __builtin_shufflevector(__a, __a, 1, 0)); }
#define _mm_set_pd1 _mm_set1_pd
#define _mm_load_pd1 _mm_load1_pd
#define _mm_store_pd1 _mm_store1_pd
#define _mm_stream_pd _mm_store_pd
#define _mm_undefined_pd _mm_setzero_pd

__INTRINSIC __m128d _mm_move_sd(__m128d __a, __m128d __b) { return __builtin_shufflevector(__a, __b, 2, 1); }
__INTRINSIC __m128d _mm_unpacklo_pd(__m128d __a, __m128d __b) { return __builtin_shufflevector(__a, __b, 0, 2); }
__INTRINSIC __m128d _mm_unpackhi_pd(__m128d __a, __m128d __b) { return __builtin_shufflevector(__a, __b, 1, 3); }
__INTRINSIC int _mm_movemask_pd(__m128d __a) { return __builtin_ia32_movmskpd(__a); }

__INTRINSIC __m128d _mm_add_pd(__m128d __a, __m128d __b) { return __a + __b; }
__INTRINSIC __m128d _mm_sub_pd(__m128d __a, __m128d __b) { return __a - __b; }
__INTRINSIC __m128d _mm_mul_pd(__m128d __a, __m128d __b) { return __a * __b; }
__INTRINSIC __m128d _mm_div_pd(__m128d __a, __m128d __b) { return __a / __b; }
__INTRINSIC __m128d _mm_min_pd(__m128d __a, __m128d __b) { return __builtin_ia32_minpd(__a, __b); }
__INTRINSIC __m128d _mm_max_pd(__m128d __a, __m128d __b) { return __builtin_ia32_maxpd(__a, __b); }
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
__INTRINSIC __m128d _mm_and_pd(__m128d __a, __m128d __b) { return (__m128d)((__v2di)__a & (__v2di)__b); }
__INTRINSIC __m128d _mm_or_pd(__m128d __a, __m128d __b) { return (__m128d)((__v2di)__a | (__v2di)__b); }
__INTRINSIC __m128d _mm_xor_pd(__m128d __a, __m128d __b) { return (__m128d)((__v2di)__a ^ (__v2di)__b); }
__INTRINSIC __m128d _mm_andnot_pd(__m128d __a, __m128d __b) { return (__m128d)(~(__v2di)__a & (__v2di)__b); }
__INTRINSIC __m128d _mm_sqrt_pd(__m128d __a) { __asm__("sqrtpd %0, %0" : "+x"(__a)); return __a; }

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

__INTRINSIC double _mm_cvtsd_f64(__m128d __a) { return __a[0]; }
__INTRINSIC __m128d _mm_cvtsi32_sd(__m128d __a, int __b) { return _mm_move_sd(__a, _mm_set_sd(__b)); }
__INTRINSIC int _mm_cvtsd_si32(__m128d __a) {
    int __r; __asm__ __volatile__("cvtsd2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
__INTRINSIC int _mm_cvttsd_si32(__m128d __a) {
    int __r; __asm__ __volatile__("cvttsd2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
__INTRINSIC __m128d _mm_cvtsi64_sd(__m128d __a, long long __b) { return _mm_move_sd(__a, _mm_set_sd(__b)); }
__INTRINSIC long long _mm_cvtsd_si64(__m128d __a) {
    long long __r; __asm__ __volatile__("cvtsd2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
__INTRINSIC long long _mm_cvttsd_si64(__m128d __a) {
    long long __r; __asm__ __volatile__("cvttsd2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}

__INTRINSIC __m128d _mm_loadl_pd(__m128d __a, const double *__p) { return (__m128d){*(const __double_u *)__p, __a[1]}; }
__INTRINSIC __m128d _mm_loadh_pd(__m128d __a, const double *__p) { return (__m128d){__a[0], *(const __double_u *)__p}; }
__INTRINSIC void _mm_storel_pd(double *__p, __m128d __a) { *(__double_u *)__p = __a[0]; }
__INTRINSIC void _mm_storeh_pd(double *__p, __m128d __a) { *(__double_u *)__p = __a[1]; }
#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))
#define _mm_shuffle_pd(a, b, k) ((__m128d)__builtin_shufflevector((__v2df)(a), (__v2df)(b), (k) & 1, 2 + ((k) >> 1 & 1)))

__INTRINSIC __m128d _mm_castps_pd(__m128 __a) { return (__m128d)__a; }
__INTRINSIC __m128i _mm_castps_si128(__m128 __a) { return (__m128i)__a; }
__INTRINSIC __m128 _mm_castpd_ps(__m128d __a) { return (__m128)__a; }
__INTRINSIC __m128i _mm_castpd_si128(__m128d __a) { return (__m128i)__a; }
__INTRINSIC __m128 _mm_castsi128_ps(__m128i __a) { return (__m128)__a; }
__INTRINSIC __m128d _mm_castsi128_pd(__m128i __a) { return (__m128d)__a; }
__INTRINSIC __m128 _mm_cvtepi32_ps(__m128i __a) { return __builtin_convertvector((__v4si)__a, __v4sf); }
__INTRINSIC __m128d _mm_cvtps_pd(__m128 __a) {
    __asm__ __volatile__("cvtps2pd %0, %0" : "+x"(__a)); return (__m128d)__a;
}
__INTRINSIC __m128 _mm_cvtpd_ps(__m128d __a) {
    __asm__ __volatile__("cvtpd2ps %0, %0" : "+x"(__a)); return (__m128)__a;
}
__INTRINSIC __m128d _mm_cvtepi32_pd(__m128i __a) {
    __asm__ __volatile__("cvtdq2pd %0, %0" : "+x"(__a)); return (__m128d)__a;
}
__INTRINSIC __m128i _mm_cvtps_epi32(__m128 __a) {
    __asm__ __volatile__("cvtps2dq %0, %0" : "+x"(__a)); return (__m128i)__a;
}
__INTRINSIC __m128i _mm_cvtpd_epi32(__m128d __a) {
    __asm__ __volatile__("cvtpd2dq %0, %0" : "+x"(__a)); return (__m128i)__a;
}
__INTRINSIC __m128i _mm_cvttps_epi32(__m128 __a) {
    __asm__ __volatile__("cvttps2dq %0, %0" : "+x"(__a)); return (__m128i)__a;
}
__INTRINSIC __m128i _mm_cvttpd_epi32(__m128d __a) {
    __asm__ __volatile__("cvttpd2dq %0, %0" : "+x"(__a)); return (__m128i)__a;
}
__INTRINSIC __m128 _mm_cvtsd_ss(__m128 __a, __m128d __b) { return _mm_move_ss(__a, _mm_set_ss(__b[0])); }
__INTRINSIC __m128d _mm_cvtss_sd(__m128d __a, __m128 __b) { return (__m128d){__b[0], __a[1]}; }

__INTRINSIC __m128i _mm_setzero_si128(void) { return (__m128i){0}; }
#define _mm_undefined_si128 _mm_setzero_si128
__INTRINSIC __m128i _mm_set1_epi8(char __a) { return (__m128i)((__v16qi){0} + __a); }
__INTRINSIC __m128i _mm_set_epi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h,
    char __i, char __j, char __k, char __l, char __m, char __n, char __o, char __p) {
    return (__m128i)(__v16qi){__p, __o, __n, __m, __l, __k, __j, __i, __h, __g, __f, __e, __d, __c, __b, __a};
}
__INTRINSIC __m128i _mm_setr_epi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h,
    char __i, char __j, char __k, char __l, char __m, char __n, char __o, char __p) {
    return (__m128i)(__v16qi){__a, __b, __c, __d, __e, __f, __g, __h, __i, __j, __k, __l, __m, __n, __o, __p};
}
__INTRINSIC __m128i _mm_set1_epi16(short __a) { return (__m128i)((__v8hi){0} + __a); }
__INTRINSIC __m128i _mm_set_epi16(short __a, short __b, short __c, short __d, short __e, short __f, short __g, short __h) {
    return (__m128i)(__v8hi){__h, __g, __f, __e, __d, __c, __b, __a};
}
__INTRINSIC __m128i _mm_setr_epi16(short __a, short __b, short __c, short __d, short __e, short __f, short __g, short __h) {
    return (__m128i)(__v8hi){__a, __b, __c, __d, __e, __f, __g, __h};
}
__INTRINSIC __m128i _mm_set1_epi32(int __a) { return (__m128i)((__v4si){0} + __a); }
__INTRINSIC __m128i _mm_set_epi32(int __a, int __b, int __c, int __d) { return (__m128i)(__v4si){__d, __c, __b, __a}; }
__INTRINSIC __m128i _mm_setr_epi32(int __a, int __b, int __c, int __d) { return (__m128i)(__v4si){__a, __b, __c, __d}; }
__INTRINSIC __m128i _mm_set1_epi64x(long long __a) { return (__m128i)((__v2di){0} + __a); }
__INTRINSIC __m128i _mm_set_epi64x(long long __a, long long __b) { return (__m128i)(__v2di){__b, __a}; }
__INTRINSIC __m128i _mm_set_epi64(__m64 __a, __m64 __b) { return (__m128i){__b[0], __a[0]}; }
__INTRINSIC __m128i _mm_setr_epi64(__m64 __a, __m64 __b) { return (__m128i){__a[0], __b[0]}; }
__INTRINSIC __m128i _mm_set1_epi64(__m64 __a) { return _mm_set1_epi64x(__a[0]); }
__INTRINSIC __m128i _mm_movpi64_epi64(__m64 __a) { return (__m128i){__a[0]}; }
__INTRINSIC __m64 _mm_movepi64_pi64(__m128i __a) { return (__m64)__a[0]; }
__INTRINSIC __m128i _mm_move_epi64(__m128i __a) { return (__m128i){__a[0]}; }
__INTRINSIC __m128i _mm_cvtsi32_si128(int __a) { return (__m128i)(__v4si){__a}; }
__INTRINSIC int _mm_cvtsi128_si32(__m128i __a) { return ((__v4si)__a)[0]; }
__INTRINSIC __m128i _mm_cvtsi64_si128(long long __a) { return (__m128i)(__v2di){__a}; }
__INTRINSIC long long _mm_cvtsi128_si64(__m128i __a) { return ((__v2di)__a)[0]; }
#define _mm_cvtsi64x_si128 _mm_cvtsi64_si128
#define _mm_cvtsi128_si64x _mm_cvtsi128_si64

__INTRINSIC __m128i _mm_load_si128(const __m128i *__p) { return *__p; }
__INTRINSIC __m128i _mm_loadu_si128(const __m128i_u *__p) { return *(const __m128i_u *)__p; }
__INTRINSIC void _mm_store_si128(__m128i *__p, __m128i __a) { *__p = __a; }
__INTRINSIC void _mm_storeu_si128(__m128i_u *__p, __m128i __a) { *(__m128i_u *)__p = __a; }
__INTRINSIC __m128i _mm_loadu_si16(const void *__p) { return (__m128i)(__v8hi){*(const __int16_u *)__p}; }
__INTRINSIC void _mm_storeu_si16(void *__p, __m128i __a) { *(__int16_u *)__p = ((__v8hi)__a)[0]; }
__INTRINSIC __m128i _mm_loadu_si32(const void *__p) { return (__m128i)(__v4si){*(const __int32_u *)__p}; }
__INTRINSIC void _mm_storeu_si32(void *__p, __m128i __a) { *(__int32_u *)__p = ((__v4si)__a)[0]; }
__INTRINSIC __m128i _mm_loadu_si64(const void *__p) { return (__m128i)(__v2di){*(const __int64_u *)__p}; }
__INTRINSIC void _mm_storeu_si64(void *__p, __m128i __a) { *(__int64_u *)__p = ((__v2di)__a)[0]; }
#define _mm_loadl_epi64 _mm_loadu_si64
#define _mm_storel_epi64 _mm_storeu_si64
#define _mm_stream_si128 _mm_store_si128
__INTRINSIC void _mm_stream_si32(int *__p, int __a) { *__p = __a; }
__INTRINSIC void _mm_stream_si64(long long *__p, long long __a) { *__p = __a; }
__INTRINSIC void _mm_maskmoveu_si128(__m128i __a, __m128i __mask, char *__p) {
    int __i; for (__i = 0; __i < 16; __i++) if (((__v16qs)__mask)[__i] < 0) __p[__i] = ((__v16qi)__a)[__i];
}
__INTRINSIC void _mm_clflush(const void *__p) { __asm__ __volatile__("clflush (%0)" : : "r"(__p) : "memory"); }
__INTRINSIC void _mm_lfence(void) { __builtin_ia32_lfence(); }
__INTRINSIC void _mm_mfence(void) { __builtin_ia32_mfence(); }

__INTRINSIC __m128i _mm_and_si128(__m128i __a, __m128i __b) { return __a & __b; }
__INTRINSIC __m128i _mm_or_si128(__m128i __a, __m128i __b) { return __a | __b; }
__INTRINSIC __m128i _mm_xor_si128(__m128i __a, __m128i __b) { return __a ^ __b; }
__INTRINSIC __m128i _mm_andnot_si128(__m128i __a, __m128i __b) { return ~__a & __b; }
__INTRINSIC __m128i _mm_add_epi8(__m128i __a, __m128i __b) { return (__m128i)((__v16qu)__a + (__v16qu)__b); }
__INTRINSIC __m128i _mm_sub_epi8(__m128i __a, __m128i __b) { return (__m128i)((__v16qu)__a - (__v16qu)__b); }
__INTRINSIC __m128i _mm_cmpeq_epi8(__m128i __a, __m128i __b) { return (__m128i)((__v16qs)__a == (__v16qs)__b); }
__INTRINSIC __m128i _mm_cmpgt_epi8(__m128i __a, __m128i __b) { return (__m128i)((__v16qs)__a > (__v16qs)__b); }
__INTRINSIC __m128i _mm_cmplt_epi8(__m128i __a, __m128i __b) { return (__m128i)((__v16qs)__a < (__v16qs)__b); }
__INTRINSIC __m128i _mm_unpacklo_epi8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_shufflevector((__v16qi)__a, (__v16qi)__b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}
__INTRINSIC __m128i _mm_unpackhi_epi8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_shufflevector((__v16qi)__a, (__v16qi)__b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}
__INTRINSIC __m128i _mm_add_epi16(__m128i __a, __m128i __b) { return (__m128i)((__v8hu)__a + (__v8hu)__b); }
__INTRINSIC __m128i _mm_sub_epi16(__m128i __a, __m128i __b) { return (__m128i)((__v8hu)__a - (__v8hu)__b); }
__INTRINSIC __m128i _mm_cmpeq_epi16(__m128i __a, __m128i __b) { return (__m128i)((__v8hi)__a == (__v8hi)__b); }
__INTRINSIC __m128i _mm_cmpgt_epi16(__m128i __a, __m128i __b) { return (__m128i)((__v8hi)__a > (__v8hi)__b); }
__INTRINSIC __m128i _mm_cmplt_epi16(__m128i __a, __m128i __b) { return (__m128i)((__v8hi)__a < (__v8hi)__b); }
__INTRINSIC __m128i _mm_mullo_epi16(__m128i __a, __m128i __b) { return (__m128i)((__v8hu)__a * (__v8hu)__b); }
__INTRINSIC __m128i _mm_unpacklo_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_shufflevector((__v8hi)__a, (__v8hi)__b, 0, 8, 1, 9, 2, 10, 3, 11);
}
__INTRINSIC __m128i _mm_unpackhi_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_shufflevector((__v8hi)__a, (__v8hi)__b, 4, 12, 5, 13, 6, 14, 7, 15);
}
__INTRINSIC __m128i _mm_add_epi32(__m128i __a, __m128i __b) { return (__m128i)((__v4su)__a + (__v4su)__b); }
__INTRINSIC __m128i _mm_sub_epi32(__m128i __a, __m128i __b) { return (__m128i)((__v4su)__a - (__v4su)__b); }
__INTRINSIC __m128i _mm_cmpeq_epi32(__m128i __a, __m128i __b) { return (__m128i)((__v4si)__a == (__v4si)__b); }
__INTRINSIC __m128i _mm_cmpgt_epi32(__m128i __a, __m128i __b) { return (__m128i)((__v4si)__a > (__v4si)__b); }
__INTRINSIC __m128i _mm_cmplt_epi32(__m128i __a, __m128i __b) { return (__m128i)((__v4si)__a < (__v4si)__b); }
__INTRINSIC __m128i _mm_unpacklo_epi32(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_shufflevector((__v4si)__a, (__v4si)__b, 0, 4, 1, 5);
}
__INTRINSIC __m128i _mm_unpackhi_epi32(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_shufflevector((__v4si)__a, (__v4si)__b, 2, 6, 3, 7);
}
__INTRINSIC __m128i _mm_add_epi64(__m128i __a, __m128i __b) { return (__m128i)((__v2du)__a + (__v2du)__b); }
__INTRINSIC __m128i _mm_sub_epi64(__m128i __a, __m128i __b) { return (__m128i)((__v2du)__a - (__v2du)__b); }
__INTRINSIC __m128i _mm_unpacklo_epi64(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_shufflevector((__v2di)__a, (__v2di)__b, 0, 2);
}
__INTRINSIC __m128i _mm_unpackhi_epi64(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_shufflevector((__v2di)__a, (__v2di)__b, 1, 3);
}
__INTRINSIC __m128i _mm_adds_epi8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_paddsb128((__v16qi)__a, (__v16qi)__b);
}
__INTRINSIC __m128i _mm_adds_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_paddsw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_adds_epu8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_paddusb128((__v16qi)__a, (__v16qi)__b);
}
__INTRINSIC __m128i _mm_adds_epu16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_paddusw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_subs_epi8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psubsb128((__v16qi)__a, (__v16qi)__b);
}
__INTRINSIC __m128i _mm_subs_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psubsw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_subs_epu8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psubusb128((__v16qi)__a, (__v16qi)__b);
}
__INTRINSIC __m128i _mm_subs_epu16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psubusw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_avg_epu8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pavgb128((__v16qi)__a, (__v16qi)__b);
}
__INTRINSIC __m128i _mm_avg_epu16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pavgw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_min_epu8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pminub128((__v16qi)__a, (__v16qi)__b);
}
__INTRINSIC __m128i _mm_max_epu8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pmaxub128((__v16qi)__a, (__v16qi)__b);
}
__INTRINSIC __m128i _mm_min_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pminsw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_max_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pmaxsw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_mulhi_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pmulhw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_mulhi_epu16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pmulhuw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_mul_epu32(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pmuludq128((__v4si)__a, (__v4si)__b);
}
__INTRINSIC __m128i _mm_madd_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pmaddwd128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_sad_epu8(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psadbw128((__v16qi)__a, (__v16qi)__b);
}
__INTRINSIC __m128i _mm_packs_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_packsswb128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_packus_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_packuswb128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_packs_epi32(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_packssdw128((__v4si)__a, (__v4si)__b);
}
__INTRINSIC __m128i _mm_sll_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psllw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_sll_epi32(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_pslld128((__v4si)__a, (__v4si)__b);
}
__INTRINSIC __m128i _mm_sll_epi64(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psllq128((__v2di)__a, (__v2di)__b);
}
__INTRINSIC __m128i _mm_srl_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psrlw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_srl_epi32(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psrld128((__v4si)__a, (__v4si)__b);
}
__INTRINSIC __m128i _mm_srl_epi64(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psrlq128((__v2di)__a, (__v2di)__b);
}
__INTRINSIC __m128i _mm_sra_epi16(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psraw128((__v8hi)__a, (__v8hi)__b);
}
__INTRINSIC __m128i _mm_sra_epi32(__m128i __a, __m128i __b) {
    return (__m128i)__builtin_ia32_psrad128((__v4si)__a, (__v4si)__b);
}
__INTRINSIC __m128i _mm_slli_epi16(__m128i __a, int __n) {
    return (unsigned)__n < 16 ? (__m128i)((__v8hu)__a << __n) : _mm_setzero_si128();
}
__INTRINSIC __m128i _mm_srli_epi16(__m128i __a, int __n) {
    return (unsigned)__n < 16 ? (__m128i)((__v8hu)__a >> __n) : _mm_setzero_si128();
}
__INTRINSIC __m128i _mm_srai_epi16(__m128i __a, int __n) {
    return (__m128i)((__v8hi)__a >> ((unsigned)__n < 16 ? __n : 15));
}
__INTRINSIC __m128i _mm_slli_epi32(__m128i __a, int __n) {
    return (unsigned)__n < 32 ? (__m128i)((__v4su)__a << __n) : _mm_setzero_si128();
}
__INTRINSIC __m128i _mm_srli_epi32(__m128i __a, int __n) {
    return (unsigned)__n < 32 ? (__m128i)((__v4su)__a >> __n) : _mm_setzero_si128();
}
__INTRINSIC __m128i _mm_srai_epi32(__m128i __a, int __n) {
    return (__m128i)((__v4si)__a >> ((unsigned)__n < 32 ? __n : 31));
}
__INTRINSIC __m128i _mm_slli_epi64(__m128i __a, int __n) {
    return (unsigned)__n < 64 ? (__m128i)((__v2du)__a << __n) : _mm_setzero_si128();
}
__INTRINSIC __m128i _mm_srli_epi64(__m128i __a, int __n) {
    return (unsigned)__n < 64 ? (__m128i)((__v2du)__a >> __n) : _mm_setzero_si128();
}
__INTRINSIC int _mm_movemask_epi8(__m128i __a) { return __builtin_ia32_pmovmskb128((__v16qi)__a); }
__INTRINSIC __m128i _mm_insert_epi16(__m128i __a, int __value, int __lane) {
    __v8hi __r = (__v8hi)__a; __r[__lane & 7] = __value; return (__m128i)__r;
}

#define _mm_extract_epi16(a, lane) ((int)((__v8hu)(__m128i)(a))[(lane) & 7])
#define __FOUR_LANES(k, base) (base) + ((k) & 3), (base) + ((k) >> 2 & 3), (base) + ((k) >> 4 & 3), (base) + ((k) >> 6 & 3)
#define _mm_shuffle_epi32(a, k) ((__m128i)__builtin_shufflevector((__v4si)(a), (__v4si){0}, __FOUR_LANES(k, 0)))
#define _mm_shufflelo_epi16(a, k) ((__m128i)__builtin_shufflevector((__v8hi)(a), (__v8hi){0}, __FOUR_LANES(k, 0), 4, 5, 6, 7))
#define _mm_shufflehi_epi16(a, k) ((__m128i)__builtin_shufflevector((__v8hi)(a), (__v8hi){0}, 0, 1, 2, 3, __FOUR_LANES(k, 4)))

/* The sixteen bytes of a and then b, from byte k on. */
#define __BYTES_FROM(a, b, k) \
    ((__m128i)__builtin_shufflevector((__v16qi)(a), (__v16qi)(b), k, k + 1, k + 2, k + 3, k + 4, k + 5, k + 6, k + 7, \
                                      k + 8, k + 9, k + 10, k + 11, k + 12, k + 13, k + 14, k + 15))
#define __BYTE_COUNT(n) (((n) & 255) < 16 ? (n) & 255 : 16)
#define _mm_srli_si128(a, n) __BYTES_FROM(a, (__v16qi){0}, __BYTE_COUNT(n))
#define _mm_slli_si128(a, n) __BYTES_FROM((__v16qi){0}, a, 16 - __BYTE_COUNT(n))
#define _mm_bsrli_si128 _mm_srli_si128
#define _mm_bslli_si128 _mm_slli_si128

#endif
