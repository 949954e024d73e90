#include "check.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>

static int trail;
static void leave(int *digit) { trail = trail * 10 + *digit; }

static int cleanups(int how) {
    trail = 0;
    int outer __attribute__((cleanup(leave))) = 1;
    for (;;) {
        int inner __attribute__((cleanup(leave))) = 2;
        if (how == 0) break;
        if (how == 1) goto out;
        return trail;
    }
out:
    return trail;
}

static int last_of(int rows, int columns, int grid[rows][columns]) { return grid[rows - 1][columns - 1] + sizeof *grid; }

static void variable_lengths(int n) {
    int grid[n][n + 1], (*row)[n++ + 1] = grid;
    grid[2][3] = 5;
    CHECK(n == 4 && sizeof grid == 48 && &row[2] - row == 2 && last_of(3, 4, grid) == 21);
    for (int round = 0; round < 100000; round++) {
        volatile char freed_each_round[n * 1000];
        freed_each_round[0] = 0;
        if (round & 1) continue;
    }
}

static int interpret(const char *code) {
    static void *const handlers[] = {&&stop, &&increment, &&twice};
    int value = 0;
    goto *handlers[*code++ - '0'];
increment: value += 1; goto *handlers[*code++ - '0'];
twice: value *= 2; goto *handlers[*code++ - '0'];
stop: return value;
}

static int classify(long long n) {
    switch (n) {
    case -5 ... 5: return 1;
    case 1000 ... 1LL << 40: if (0) { default: return 3; } return 2;
    }
}

struct pair { double real; long whole; };
static double sum(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    double total = 0;
    while (count--) total += ({ struct pair p = va_arg(copy, struct pair); p.real + p.whole; }) + va_arg(copy, int);
    va_end(copy);
    va_end(list);
    return total;
}

static old_style(c, f, rest) char c; float f; { return c + f + rest; }

static void atomics(void) {
    _Atomic int n = 5, *_Atomic pointer = &n;
    _Atomic float f = 1;
    _Atomic struct { short a, b; } both = {}, other;
    n *= 3, f += .5, other = both;
    int expected = 0;
    CHECK(n++ == 15 && f == 1.5 && !atomic_compare_exchange_strong(&n, &expected, 1) && expected == 16);
    CHECK(atomic_fetch_add(&pointer, 1) == &n && pointer == &n + 1 && __sync_nand_and_fetch(&expected, 48) == ~16);
}

int main(void) {
    CHECK(cleanups(0) == 2 && trail == 21 && cleanups(1) == 2 && cleanups(2) == 0 && trail == 21);
    variable_lengths(3);
    CHECK(interpret("12120") == 6 && classify(-5) == 1 && classify(1 << 30) == 2 && classify(6) == 3);
    CHECK(sum(2, (struct pair){.5, 1}, 2, (struct pair){.25, 3}, 4) == 10.75 && old_style(257, 2.5, 3) == 6);
    CHECK((trail ?: 1) == 21);
    atomics();
    static jmp_buf buffer;
    volatile int jumps = 0;
    if (setjmp(buffer) < 3) longjmp(buffer, ++jumps);
    CHECK(jumps == 3);
}
