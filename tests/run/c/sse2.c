// requires: sse2
#include "check.h"
#include <emmintrin.h>
#include <string.h>

#define SAME(a, b) CHECK(_mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)(a), (__m128i)(b))) == 0xffff)

int main(void) {
    static volatile int three = 3;
    char text[] = "-a needle in haystack";
    __m128i bytes = _mm_loadu_si128((const __m128i *)(text + 1)), n = _mm_setr_epi32(1, -2, three, 70000);
    CHECK(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('e'))) == 0x98);
    _mm_storeu_si128((__m128i *)text, _mm_srli_si128(bytes, 2));
    CHECK(strcmp(text, "needle in hays") == 0);
    SAME(_mm_slli_si128(n, 4), _mm_set_epi32(3, -2, 1, 0));
    SAME(_mm_shuffle_epi32(n, _MM_SHUFFLE(0, 1, 2, 3)), _mm_set_epi32(1, -2, 3, 70000));
    SAME(_mm_packs_epi32(n, _mm_setzero_si128()), _mm_setr_epi16(1, -2, 3, 32767, 0, 0, 0, 0));
    SAME(_mm_unpackhi_epi32(n, _mm_slli_epi32(n, three)), _mm_setr_epi32(3, 24, 70000, 560000));
    SAME(_mm_srai_epi32(n, 99), _mm_setr_epi32(0, -1, 0, 0));
    SAME(_mm_mul_epu32(n, n), _mm_set_epi64x(9, 1));
    CHECK(_mm_extract_epi16(_mm_insert_epi16(n, -1, 5), 5) == 0xffff);

    __m128 f = _mm_cvtepi32_ps(n);
    SAME(_mm_sqrt_ps(_mm_mul_ps(f, f)), _mm_setr_ps(1, 2, 3, 70000));
    SAME(_mm_add_ss(f, f), _mm_setr_ps(2, -2, 3, 70000));
    SAME(_mm_cvtps_epi32(_mm_add_ps(f, _mm_set1_ps(.5f))), _mm_setr_epi32(2, -2, 4, 70000));
    CHECK(_mm_movemask_ps(_mm_cmpnlt_ps(f, _mm_set1_ps(2))) == 12);
    CHECK(_mm_cvtsd_si32(_mm_min_sd(_mm_cvtps_pd(f), _mm_set_sd(-7.5))) == -8);
    CHECK(_MM_GET_ROUNDING_MODE() == _MM_ROUND_NEAREST);

    int sum = three;
    __asm__("add{l %[step], %0| %0, %[step]}" : "+r"(sum) : [step] "ri"(4) : "cc");
    CHECK(sum == 7);
}
