/* SSE, written over vector types. What also has wider forms is in x86/sse2.h. */
#ifndef _XMMINTRIN_H_INCLUDED
#define _XMMINTRIN_H_INCLUDED

#include <mmintrin.h>
#if __STDC_HOSTED__
#include <mm_malloc.h>
#endif

#include <x86/forms.h>

__TYPES(128, unsigned short, unsigned char, unsigned char)
typedef float __v4sf __attribute__((__vector_size__(16)));
typedef int __v4si __attribute__((__vector_size__(16)));
typedef double __v2df __attribute__((__vector_size__(16)));
typedef float __float_u __attribute__((__may_alias__, __aligned__(1)));
typedef double __double_u __attribute__((__may_alias__, __aligned__(1)));

#define __WIDTH 128
#define __IF_PLAIN __LIST
#define __IF_MASKED(...)
#include <x86/width.h>
#include <x86/sse2.h>

__INTRINSIC __m128 _mm_set_ss(float __a) { return (__m128){__a}; }
__INTRINSIC __m128 _mm_setr_ps(float __a, float __b, float __c, float __d) { return (__m128){__a, __b, __c, __d}; }
__INTRINSIC __m128 _mm_set_ps(float __a, float __b, float __c, float __d) { return (__m128){__d, __c, __b, __a}; }
__INTRINSIC __m128 _mm_load_ss(const float *__p) { return _mm_set_ss(*(const __float_u *)__p); }
__INTRINSIC __m128 _mm_load1_ps(const float *__p) { return _mm_set1_ps(*(const __float_u *)__p); }
__INTRINSIC __m128 _mm_loadr_ps(const float *__p) {
    return __builtin_shufflevector(_mm_load_ps(__p), _mm_load_ps(__p), 3, 2, 1, 0);
}
__INTRINSIC void _mm_store_ss(float *__p, __m128 __a) { *(__float_u *)__p = __a[0]; }
__INTRINSIC void _mm_store1_ps(float *__p, __m128 __a) { _mm_store_ps(__p, _mm_set1_ps(__a[0])); }
__INTRINSIC void _mm_storer_ps(float *__p, __m128 __a) {
    _mm_store_ps(__p, __builtin_shufflevector(__a, __a, 3, 2, 1, 0));
}
#define _mm_set_ps1 _mm_set1_ps
#define _mm_load_ps1 _mm_load1_ps
#define _mm_store_ps1 _mm_store1_ps

__INTRINSIC __m128 _mm_move_ss(__m128 __a, __m128 __b) { return __builtin_shufflevector(__a, __b, 4, 1, 2, 3); }

__INTRINSIC __m128 _mm_cmpeq_ps(__m128 __a, __m128 __b) { return (__m128)(__a == __b); }
__INTRINSIC __m128 _mm_cmplt_ps(__m128 __a, __m128 __b) { return (__m128)(__a < __b); }
__INTRINSIC __m128 _mm_cmple_ps(__m128 __a, __m128 __b) { return (__m128)(__a <= __b); }
__INTRINSIC __m128 _mm_cmpgt_ps(__m128 __a, __m128 __b) { return (__m128)(__a > __b); }
__INTRINSIC __m128 _mm_cmpge_ps(__m128 __a, __m128 __b) { return (__m128)(__a >= __b); }
__INTRINSIC __m128 _mm_cmpneq_ps(__m128 __a, __m128 __b) { return (__m128)~(__a == __b); }
__INTRINSIC __m128 _mm_cmpnlt_ps(__m128 __a, __m128 __b) { return (__m128)~(__a < __b); }
__INTRINSIC __m128 _mm_cmpnle_ps(__m128 __a, __m128 __b) { return (__m128)~(__a <= __b); }
__INTRINSIC __m128 _mm_cmpngt_ps(__m128 __a, __m128 __b) { return (__m128)~(__a > __b); }
__INTRINSIC __m128 _mm_cmpnge_ps(__m128 __a, __m128 __b) { return (__m128)~(__a >= __b); }
__INTRINSIC __m128 _mm_cmpord_ps(__m128 __a, __m128 __b) { return (__m128)((__a == __a) & (__b == __b)); }
__INTRINSIC __m128 _mm_cmpunord_ps(__m128 __a, __m128 __b) { return (__m128)((__a != __a) | (__b != __b)); }

__INTRINSIC __m128 _mm_add_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_add_ps(__a, __b)); }
__INTRINSIC __m128 _mm_sub_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_sub_ps(__a, __b)); }
__INTRINSIC __m128 _mm_mul_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_mul_ps(__a, __b)); }
__INTRINSIC __m128 _mm_div_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_div_ps(__a, __b)); }
__INTRINSIC __m128 _mm_min_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_min_ps(__a, __b)); }
__INTRINSIC __m128 _mm_max_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_max_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpeq_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpeq_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmplt_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmplt_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmple_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmple_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpgt_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpgt_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpge_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpge_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpneq_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpneq_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpnlt_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpnlt_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpnle_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpnle_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpngt_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpngt_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpnge_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpnge_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpord_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpord_ps(__a, __b)); }
__INTRINSIC __m128 _mm_cmpunord_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpunord_ps(__a, __b)); }
__INTRINSIC __m128 _mm_sqrt_ss(__m128 __a) { return _mm_move_ss(__a, _mm_sqrt_ps(__a)); }
__INTRINSIC __m128 _mm_rcp_ss(__m128 __a) { return _mm_move_ss(__a, _mm_rcp_ps(__a)); }
__INTRINSIC __m128 _mm_rsqrt_ss(__m128 __a) { return _mm_move_ss(__a, _mm_rsqrt_ps(__a)); }
__INTRINSIC int _mm_comieq_ss(__m128 __a, __m128 __b) { return __a[0] == __b[0]; }
__INTRINSIC int _mm_comilt_ss(__m128 __a, __m128 __b) { return __a[0] < __b[0]; }
__INTRINSIC int _mm_comile_ss(__m128 __a, __m128 __b) { return __a[0] <= __b[0]; }
__INTRINSIC int _mm_comigt_ss(__m128 __a, __m128 __b) { return __a[0] > __b[0]; }
__INTRINSIC int _mm_comige_ss(__m128 __a, __m128 __b) { return __a[0] >= __b[0]; }
__INTRINSIC int _mm_comineq_ss(__m128 __a, __m128 __b) { return __a[0] != __b[0]; }
#define _mm_ucomieq_ss _mm_comieq_ss
#define _mm_ucomilt_ss _mm_comilt_ss
#define _mm_ucomile_ss _mm_comile_ss
#define _mm_ucomigt_ss _mm_comigt_ss
#define _mm_ucomige_ss _mm_comige_ss
#define _mm_ucomineq_ss _mm_comineq_ss

__INTRINSIC __m128 _mm_cvtsi32_ss(__m128 __a, int __b) { return _mm_move_ss(__a, _mm_set_ss(__b)); }
__INTRINSIC int _mm_cvtss_si32(__m128 __a) {
    int __r; __asm__ __volatile__("%vcvtss2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
__INTRINSIC int _mm_cvttss_si32(__m128 __a) {
    int __r; __asm__ __volatile__("%vcvttss2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
__INTRINSIC __m128 _mm_cvtsi64_ss(__m128 __a, long long __b) { return _mm_move_ss(__a, _mm_set_ss(__b)); }
__INTRINSIC long long _mm_cvtss_si64(__m128 __a) {
    long long __r; __asm__ __volatile__("%vcvtss2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
__INTRINSIC long long _mm_cvttss_si64(__m128 __a) {
    long long __r; __asm__ __volatile__("%vcvttss2si %1, %0" : "=r"(__r) : "x"(__a)); return __r;
}
#define _mm_cvt_ss2si _mm_cvtss_si32
#define _mm_cvtt_ss2si _mm_cvttss_si32
#define _mm_cvt_si2ss _mm_cvtsi32_ss

__INTRINSIC __m128 _mm_movehl_ps(__m128 __a, __m128 __b) { return __builtin_shufflevector(__a, __b, 6, 7, 2, 3); }
__INTRINSIC __m128 _mm_movelh_ps(__m128 __a, __m128 __b) { return __builtin_shufflevector(__a, __b, 0, 1, 4, 5); }
__INTRINSIC __m128 _mm_loadl_pi(__m128 __a, const __m64 *__p) {
    return (__m128)(__v2df){*(const __double_u *)__p, ((__v2df)__a)[1]};
}
__INTRINSIC __m128 _mm_loadh_pi(__m128 __a, const __m64 *__p) {
    return (__m128)(__v2df){((__v2df)__a)[0], *(const __double_u *)__p};
}
__INTRINSIC void _mm_storel_pi(__m64 *__p, __m128 __a) { *(__double_u *)__p = ((__v2df)__a)[0]; }
__INTRINSIC void _mm_storeh_pi(__m64 *__p, __m128 __a) { *(__double_u *)__p = ((__v2df)__a)[1]; }

#define _MM_SHUFFLE(d, c, b, a) ((d) << 6 | (c) << 4 | (b) << 2 | (a))
#define _MM_TRANSPOSE4_PS(a, b, c, d) \
    do { \
        __m128 __ab0 = _mm_unpacklo_ps(a, b), __cd0 = _mm_unpacklo_ps(c, d); \
        __m128 __ab1 = _mm_unpackhi_ps(a, b), __cd1 = _mm_unpackhi_ps(c, d); \
        (a) = _mm_movelh_ps(__ab0, __cd0), (b) = _mm_movehl_ps(__cd0, __ab0); \
        (c) = _mm_movelh_ps(__ab1, __cd1), (d) = _mm_movehl_ps(__cd1, __ab1); \
    } while (0)

enum _mm_hint { _MM_HINT_NTA, _MM_HINT_T2, _MM_HINT_T1, _MM_HINT_T0, _MM_HINT_ET1 = 6, _MM_HINT_ET0 };
#define _mm_prefetch(address, hint) __builtin_prefetch(address, (hint) >> 2 & 1, (hint) & 3)
__INTRINSIC void _mm_sfence(void) { __builtin_ia32_sfence(); }
__INTRINSIC void _mm_pause(void) { __builtin_ia32_pause(); }

__INTRINSIC unsigned _mm_getcsr(void) { unsigned __r; __asm__ __volatile__("stmxcsr %0" : "=m"(__r)); return __r; }
__INTRINSIC void _mm_setcsr(unsigned __a) { __asm__ __volatile__("ldmxcsr %0" : : "m"(__a) : "memory"); }

#define _MM_EXCEPT_INVALID 0x0001
#define _MM_EXCEPT_DENORM 0x0002
#define _MM_EXCEPT_DIV_ZERO 0x0004
#define _MM_EXCEPT_OVERFLOW 0x0008
#define _MM_EXCEPT_UNDERFLOW 0x0010
#define _MM_EXCEPT_INEXACT 0x0020
#define _MM_EXCEPT_MASK 0x003f
#define _MM_GET_EXCEPTION_STATE() (_mm_getcsr() & _MM_EXCEPT_MASK)
#define _MM_SET_EXCEPTION_STATE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_EXCEPT_MASK) | (bits))

#define _MM_MASK_INVALID 0x0080
#define _MM_MASK_DENORM 0x0100
#define _MM_MASK_DIV_ZERO 0x0200
#define _MM_MASK_OVERFLOW 0x0400
#define _MM_MASK_UNDERFLOW 0x0800
#define _MM_MASK_INEXACT 0x1000
#define _MM_MASK_MASK 0x1f80
#define _MM_GET_EXCEPTION_MASK() (_mm_getcsr() & _MM_MASK_MASK)
#define _MM_SET_EXCEPTION_MASK(bits) _mm_setcsr((_mm_getcsr() & ~_MM_MASK_MASK) | (bits))

#define _MM_ROUND_NEAREST 0x0000
#define _MM_ROUND_DOWN 0x2000
#define _MM_ROUND_UP 0x4000
#define _MM_ROUND_TOWARD_ZERO 0x6000
#define _MM_ROUND_MASK 0x6000
#define _MM_GET_ROUNDING_MODE() (_mm_getcsr() & _MM_ROUND_MASK)
#define _MM_SET_ROUNDING_MODE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_ROUND_MASK) | (bits))

#define _MM_FLUSH_ZERO_ON 0x8000
#define _MM_FLUSH_ZERO_OFF 0x0000
#define _MM_FLUSH_ZERO_MASK 0x8000
#define _MM_GET_FLUSH_ZERO_MODE() (_mm_getcsr() & _MM_FLUSH_ZERO_MASK)
#define _MM_SET_FLUSH_ZERO_MODE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_FLUSH_ZERO_MASK) | (bits))

#include <emmintrin.h>

#endif
