// Vectors are put together from scalars without masks from memory, even with SSE2 alone.
// run: passel cc -O2 --target=x86_64-linux-gnu -march=x86-64 -S %s -o -
// not: pand
// check: main:
// run: for arch in x86-64 native; do passel run -O2 -march=$arch --verify-each %s || exit 1; done
#include <string.h>
#define VECTOR(name, type, size, ...)                                       \
    typedef type name##_t __attribute__((vector_size(size)));               \
    __attribute__((noipa)) void name(name##_t *out, type a, type b) { *out = (name##_t){__VA_ARGS__}; } \
    static inline int name##_is_right(void) {                               \
        type a = 3, b = 100, expected[size / sizeof(type)] = {__VA_ARGS__}; \
        name##_t got;                                                       \
        name(&got, a, b);                                                   \
        return !memcmp(&got, expected, size);                               \
    }
VECTOR(longs, long, 16, a, b)
VECTOR(low_long, long, 16, a, 7)
VECTOR(high_long, long, 16, 7, a)
VECTOR(ints, int, 16, a, b, -a, -b)
VECTOR(floats, float, 16, a, b, a + b, a - b)
VECTOR(low_float, float, 16, a, 1, 2, 3)
VECTOR(bytes, char, 8, a, b, -a, -b, ~a, ~b, a + 1, b + 1)
VECTOR(doubles, double, 32, a, b, a + b, a - b)
VECTOR(wide_ints, int, 32, a, b, -a, -b, ~a, ~b, a + 1, b + 1)

int main(void) {
    return !(longs_is_right() && low_long_is_right() && high_long_is_right() && ints_is_right() && floats_is_right() &&
             low_float_is_right() && bytes_is_right() && doubles_is_right() && wide_ints_is_right());
}
