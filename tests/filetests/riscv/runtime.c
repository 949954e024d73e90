// What depends on the linker, the frame or the unwinder, in each kind of position-independent code.
// requires: riscv64-linux-gnu-gcc qemu-riscv64
// run: passel run --target=riscv64-linux-gnu -O0 -g %s
// run: passel run --target=riscv64-linux-gnu -O2 -g -fPIC -fstack-protector-all --verify-each %s
// run: passel run --target=riscv64-linux-gnu -O2 -fno-pie -static -fno-omit-frame-pointer %s
#include <assert.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#define APART __attribute__((noinline))
#define TIMES8(x) x x x x x x x x

_Thread_local int per_thread = 5;
extern int absent __attribute__((weak));
volatile int nothing;

APART int depth(void) {
    void *frames[16];
    return backtrace(frames, 16);
}

APART int in_large_frame(int a, int b, int c, int d, int e, int f, int g, int h, int on_stack) {
    volatile char large[70000];
    large[69999] = on_stack;
    return depth() + large[69999];
}

APART int in_moving_frame(int size) {
    _Alignas(4096) volatile char aligned[10];
    volatile char varying[size];
    aligned[1] = varying[size - 1] = 3;
    return depth() + aligned[1] + (uintptr_t)aligned % 4096 + nothing;
}

// The body is over a megabyte, which is past the reach of `j`.
APART int far_loop(int trips) {
    int sum = 0;
    for (int trip = 0; trip < trips; trip++)
        if (trip != nothing) {
            TIMES8(TIMES8(TIMES8(__asm__ volatile(TIMES8(TIMES8(TIMES8("xori t1,t2,1\n"))) "nop" ::: "t1");)))
            sum += trip;
        }
    return sum;
}

struct __attribute__((packed)) odd { char first; double number; short half; };
APART double unpacked(volatile struct odd *odd) { return odd->number + odd->half; }

APART unsigned char as_unsigned(int x) { return x; }
APART signed char as_signed(int x) { return as_unsigned(x); }

int main(void) {
    int here = depth();
    assert(here > 2 && in_large_frame(1, 2, 3, 4, 5, 6, 7, 8, 9) == here + 10 && in_moving_frame(5000 + nothing) == here + 4);
    assert(++per_thread == 6 && !&absent && far_loop(4 + nothing) == 6);
    assert(unpacked(&(struct odd){1, 2.5, -300}) == -297.5 && as_signed(200 + nothing) == -56);

    _Alignas(4) _Atomic unsigned char bytes[4] = {1, 2, 250, 4};
    unsigned char expected = 9;
    assert(atomic_fetch_add(&bytes[2], 7) == 250 && !atomic_compare_exchange_strong(&bytes[2], &expected, 0));
    assert(expected == 1 && atomic_exchange(&bytes[3], 200) == 4 && !memcmp((void *)bytes, "\1\2\1\310", 4));
    _Atomic unsigned word = 1u << 31;
    unsigned seen = atomic_fetch_sub(&word, nothing);
    assert(atomic_compare_exchange_strong(&word, &seen, 3) && word == 3);

    double doubled;
    long sum;
    __asm__("fadd.d %0,%2,%2\n\tadd%i4 %1,%z3,%4" : "=f"(doubled), "=r"(sum) : "f"(1.25), "rJ"(0L), "rI"(7));
    assert(doubled == 2.5 && sum == 7);
}
