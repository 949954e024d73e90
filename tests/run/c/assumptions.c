// What a function or a block tells the compiler not to assume.
#include "check.h"
#include <fenv.h>
#include <limits.h>

int number, *as_int = &number;
float *as_float = (float *)&number;

__attribute__((always_inline, optimize("-fno-strict-aliasing"))) static inline void pun(void) { *as_float = 0; }
__attribute__((optimize(1))) static void pun_at_o1(void) { *as_float = 0; }

__attribute__((optimize("O2,wrapv"))) int grows(int x);
int grows(int x) { return x + 1 > x; }

#pragma GCC push_options
#pragma GCC optimize("-fwrapv", "no-tree-loop-distribute-patterns")
static int doubles_back(int x) { return x * 2 / 2 == x; }
__attribute__((noinline)) static void fill(char *bytes, int value, size_t count) {
    for (size_t i = 0; i < count; i++) bytes[i] = value;
}
#pragma GCC pop_options

void *memset(void *bytes, int value, size_t count) { return fill(bytes, value, count), bytes; }

static void rounding(void) {
    fesetround(FE_UPWARD);
    volatile float narrowed, converted;
    {
#pragma STDC FENV_ACCESS ON
        narrowed = (float)0.7, converted = 16777217;
    }
#pragma STDC FENV_ACCESS OFF
    fesetround(FE_TONEAREST);
    CHECK(narrowed > 0.7 && converted == 16777218);
}

static void *buffer[5];
__attribute__((noinline)) static void jump(void) { __builtin_longjmp(buffer, 1); }

// Unlike the library's setjmp, this one needs no `volatile`.
static int latest_value(void) {
    int value = 0;
    if (__builtin_setjmp(buffer) == 0) value = 1, jump();
    return value;
}

int main(void) {
    *as_int = 1, pun();
    CHECK(*as_int == 0);
    *as_int = 1, pun_at_o1();
    CHECK(*as_int == 0);
    volatile int most = INT_MAX, count = 40;
    CHECK(!grows(most) && !doubles_back(most));
    char bytes[40];
    memset(bytes, 7, count);
    CHECK(bytes[39] == 7);
    rounding();
    CHECK(latest_value() == 1);
}
