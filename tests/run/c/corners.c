// Corners of the standard and of GCC's manual.
// flags: -std=gnu23
#include "check.h"
#include <complex.h>
#include <string.h>

#define TEXT(...) #__VA_ARGS__
#define EXPANDED(...) TEXT(__VA_ARGS__)
#define CALL(first, ...) (first,##__VA_ARGS__)
#define PAIR(a, b) (a b)
#define JOIN(a, b) (a ## b)

static void macros(void) {
    CHECK(!strcmp(EXPANDED(CALL(1) CALL(1,) CALL(1,2)), "(1) (1,) (1,2)"));
    CHECK(!strcmp(EXPANDED(PAIR(1,) JOIN(,b)), "(1 ) (b)"));
}

#pragma pack(push, outer, 1)
#pragma pack(push, 2)
#pragma pack(pop, outer)
struct unpacked { char c; int i; };
struct spaced { char c; int : 0 __attribute__((aligned(16))); char d; };
static_assert(sizeof(struct unpacked) == 8 && __builtin_offsetof(struct spaced, d) == 16);

enum wide { LARGE = 0x80000000LL, DOUBLED = LARGE * 2 > 0, NEGATIVE = -1 };
static_assert(DOUBLED == 1 && sizeof NEGATIVE == 8);

int (*row(void))[3];
int (*row(void))[];
static_assert(sizeof *row() == 3 * sizeof(int));
static_assert(HAS_TYPE(1 ? (int *)0 : (void *)(int *)0, void *));
static_assert(__builtin_strcmp("a", "b") < 0 && __builtin_mul_overflow_p(16, 16, (unsigned char)0));

constexpr int *nowhere = nullptr;
static_assert(HAS_TYPE(&nowhere, int *const *));

struct point { int x, y; };
constexpr struct point across = {1};
struct point overridden[4] = {[2] = {1, 2}, [0 ... 3] = {7}};
double complex tiny = CMPLX(1, 1) / CMPLX(0x1p700, 0x1p700);
long double complex tinier = CMPLXL(1, 1) / CMPLXL(0x1p1000, 0x1p1000);

static void constants(int one) {
    constexpr struct point up = {0, 1}, copy = up;
    constexpr int nothing = {};
    static char sized[up.y + across.x + across.y + nothing];
    static struct point kept = copy;
    switch (one) {
    case copy.y: break;
    default: abort();
    }
    CHECK(sizeof sized == 2 && kept.y == 1 && overridden[2].y == 0);
    CHECK(tiny == 0x1p-700 && tinier == 0x1p-1000 && CMPLX(4, 2) / CMPLX(3, -1) == CMPLX(1, 1));

    struct { int narrow : 3; unsigned positive : 3; } fields = {};
    CHECK(__builtin_add_overflow_p(3, one, fields.narrow) && !__builtin_add_overflow_p(6, one, fields.positive));
}

// Each controlling expression has a scope of its own.
static int scopes(void) {
    enum { A = 1 };
    if (sizeof(enum { A = 2 })) CHECK(A == 2);
    while (!sizeof(enum { A = 3 })) {}
    return A;
}

#ifdef __x86_64__
#include <cpuid.h>
#endif

int main(void) {
    macros();
    constants(1);
    CHECK(scopes() == 1 && __builtin_powi(2, -2) == 0.25 && __builtin_powil(3, 2) == 9);
#ifdef __x86_64__
    unsigned a, b, c, d;
    CHECK(__get_cpuid(1, &a, &b, &c, &d) && d & bit_SSE2 && !__get_cpuid(0x7fffffff, &a, &b, &c, &d));
#endif
}
