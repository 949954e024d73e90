/* The intrinsics up to SSE2. The macros of later extensions, such as __AVX2__, stay undefined. */
#include <emmintrin.h>
