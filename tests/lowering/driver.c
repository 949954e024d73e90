/* Runs each case and its reference on the same data, and compares all that they write. */
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 u128;
typedef __int128 i128;
#else
typedef u64 u128; /* As wide as any lane then is. */
#endif
typedef float f32;
typedef double f64;

enum { BYTES = 4096, ROUNDS = 40 };

struct test {
    const char *name;
    void (*subject)(void *out, void *a, void *b, void *m);
    /* `got` is the subject's output, from which to copy the lanes that are arbitrary. */
    void (*reference)(void *out, void *a, void *b, void *m, void *got);
    /* The lanes of `a` and `b`: their size, and 'i' for integers, 'f' for floats, 'n' with NaNs. */
    int size;
    char kind;
};

/* The high half of the product of two numbers of so many bits. */
static u64 high(u64 x, u64 y, int bits) {
    if (bits < 64) return x * y >> bits;
    u64 middle = (x >> 32) * (u32)y + ((u64)(u32)x * (u32)y >> 32);
    return (x >> 32) * (y >> 32) + (middle >> 32) + ((y >> 32) * (u32)x + (u32)middle >> 32);
}

#include "cases.h"

static u64 state = 88172645463325252u;

static u64 draw(void) {
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static void fill(u8 *lanes, int size, char kind) {
    for (u8 *lane = lanes; lane < lanes + BYTES; lane += size) {
        u128 top = (u128)1 << (8 * size - 1);
        u128 edges[] = {0, 1, -1, top, top - 1, draw() % 7, (u128)draw() << 32 << 32 | draw()};
        u128 bits = edges[draw() % 2 ? 6 : draw() % 7];
        f64 wide = kind == 'n' && draw() % 8 == 0 ? NAN : draw() % 4 ? (i16)draw() / 64.0 : 2.5;
        f32 narrow = wide;
        memcpy(lane, kind == 'i' ? (void *)&bits : size == 4 ? (void *)&narrow : &wide, size);
    }
}

static const char *running;

static void report_crash(int number) {
    dprintf(1, "signal %d: %s\n", number, running);
    _exit(1);
}

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    signal(SIGSEGV, report_crash);
    signal(SIGILL, report_crash);
    static _Alignas(64) u8 a[BYTES], b[BYTES], m[BYTES], got[BYTES], expected[BYTES];
    int count = sizeof tests / sizeof *tests, failed = 0;
    for (const struct test *test = tests; test < tests + count; test++) {
        running = test->name;
        for (int round = 0; round < ROUNDS; round++) {
            if (round % 8 == 0) {
                fill(a, test->size, test->kind);
                fill(b, test->size, test->kind);
            }
            /* Masks come from the signs of `m`: none, all, few, many or half of them set. */
            for (int at = 0; at < 1024; at++) {
                int is_rare = draw() % 32 == 0, densities[] = {0, 1, is_rare, !is_rare, draw() % 2};
                m[at] = densities[round < 2 ? round : 2 + round % 3] << 7 | (draw() & 127);
            }
            memmove(a, a + 16 * (1 + round % 8), 1024);
            memset(got, 0x5a, BYTES);
            memset(expected, 0x5a, BYTES);
            test->subject(got, a, b, m);
            test->reference(expected, a, b, m, got);
            if (memcmp(got, expected, BYTES) != 0) {
                printf("wrong: %s\n", test->name);
                failed++;
                break;
            }
        }
    }
    printf("%d passed, %d failed\n", count - failed, failed);
    return failed != 0;
}
