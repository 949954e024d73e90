/* Sets up the tables for the width __WIDTH. */

#undef __PREFIX
#undef __HALF_WIDTH
#undef __IF_128
#undef __IF_512
#if __WIDTH == 128
#define __PREFIX _mm
#define __HALF_WIDTH 128
#define __IF_128(yes, no) yes
#define __IF_512(...)
#elif __WIDTH == 256
#define __PREFIX _mm256
#define __HALF_WIDTH 128
#define __IF_128(yes, no) no
#define __IF_512(...)
#else
#define __PREFIX _mm512
#define __HALF_WIDTH 256
#define __IF_128(yes, no) no
#define __IF_512(...) __VA_ARGS__
#endif
