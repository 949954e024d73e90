// Loops over single bits give the same results as copies that a volatile store keeps as they are.
#include <stdint.h>
#include <stdio.h>

static volatile int kept;
static int failures;

#define LOOP(name, T, D, before, head, body, result)                                              \
    __attribute__((noinline)) static uint64_t name(T x, D d) {                                    \
        int n = 3;                                                                                \
        before;                                                                                   \
        head { body; }                                                                            \
        return result;                                                                            \
    }                                                                                             \
    __attribute__((noinline)) static uint64_t name##_as_written(T x, D d) {                       \
        int n = 3;                                                                                \
        before;                                                                                   \
        head { body; kept = 1; }                                                                  \
        return result;                                                                            \
    }
#define TIMES(count) for (int i = 0; i < count; i++)

#define ALL(L)                                                                                    \
    L(ones, uint32_t, int, , while (x), n += x & 1; x >>= 1, n)                                   \
    L(ones_if, uint64_t, int, , for (; x; x >>= 1), if (x & 1) n++, n)                            \
    L(ones_of_byte, uint8_t, int, , while (x), n += x & 1; x >>= 1, n)                            \
    L(ones_signed, int32_t, int, , while (x > 0), n += x & 1; x >>= 1, n)                         \
    L(ones_indexed, uint64_t, int, , TIMES(64), n += x >> i & 1, n)                               \
    L(ones_masked, uint32_t, int, , TIMES(20), if (x & 1u << i) n++, n)                           \
    L(length, uint32_t, int, , while (x), n++; x >>= 1, n)                                        \
    L(logarithm, uint64_t, int, , while (x >>= 1), n += 2, n)                                     \
    L(above, uint32_t, int, , while (x > 15), n++; x >>= 1, n * 100 + x)                          \
    L(from_the_top, uint32_t, int, , while (x), n++; x <<= 1, n)                                  \
    L(trailing, uint32_t, int, if (!x) return 0, while (!(x & 1)), n++; x >>= 1, n + 100ull * x)  \
    L(trailing_signed, int64_t, int, if (!x) return 0, while (!(x & 1)), n++; x >>= 1, n ^ x)     \
    L(leading, uint32_t, int, if (!x) return 0, while (!(x >> 31)), n++; x <<= 1, n + 100ull * x) \
    L(reversed, uint32_t, int, uint32_t r = 0, TIMES(32), r = r << 1 | (x & 1); x >>= 1, r)       \
    L(crc32c, uint32_t, int, , TIMES(8), x = x & 1 ? x >> 1 ^ 0x82f63b78 : x >> 1, x)             \
    L(crc32_word, uint32_t, int, , TIMES(32), x = x >> 1 ^ (0xedb88320 & -(x & 1)), x)            \
    L(crc32_up, uint32_t, int, , TIMES(8), x = x >> 31 ? x << 1 ^ 0x04c11db7 : x << 1, x)         \
    L(crc64, uint64_t, int, , TIMES(8), x = x >> 1 ^ (x & 1) * 0xc96c5795d7870f42, x)             \
    L(crc64_up, uint64_t, int, , TIMES(8), x = x << 1 ^ (x >> 63) * 0x42f0e1eba9ea3693, x)        \
    L(crc16, uint16_t, int, , TIMES(8), x = x & 0x8000 ? x << 1 ^ 0x1021 : x << 1, x)             \
    L(crc16_in_int, uint32_t, int, , TIMES(8), x = x & 0x8000 ? x << 1 ^ 0x8005 : x << 1, x)      \
    L(crc24, uint32_t, int, , TIMES(8), x <<= 1; if (x & 0x1000000) x ^= 0x1864cfb, x)            \
    L(crc8, uint8_t, int, , TIMES(8), x = x & 0x80 ? x << 1 ^ 7 : x << 1, x)                      \
    L(crc5, uint8_t, int, , TIMES(4), x = x & 1 ? x >> 1 ^ 0x14 : x >> 1, x)                      \
    L(fed, uint16_t, uint8_t, , TIMES(8), x = (x ^ d) & 1 ? x >> 1 ^ 0xa001 : x >> 1; d >>= 1, x) \
    L(fed_up, uint32_t, uint8_t, , TIMES(8), x = x << 1 ^ (x >> 31 ^ d >> 7) * 0x1edc6f41; d <<= 1, x) \
    L(not_a_crc, uint32_t, int, , TIMES(8), x = x & 4 ? x >> 1 ^ 0x82f63b78 : x >> 1, x)

ALL(LOOP)

#define CHECK(name, ...)                                                                          \
    if (name(x, state >> 40) != name##_as_written(x, state >> 40))                                \
        failures += printf("%s of %llx\n", #name, (unsigned long long)x);

int main(void) {
    uint64_t state = 1;
    for (int round = 0; round < 2000 && !failures; round++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        uint64_t x = round < 64 ? 1ull << round : round < 70 ? round - 67ll : state >> round % 64 << round % 7;
        ALL(CHECK)
    }
    return failures != 0;
}
