// Thread-local storage, atomics, assembly operands, awkward frames and unwinding, in each kind of link.
// requires: arm-linux-gnueabihf-gcc qemu-arm
// run: passel run --target=arm-linux-gnueabihf -O0 -g -fstack-protector-strong --verify-each --reparse-each %s
// run: passel run --target=arm-linux-gnueabihf -O3 -g -mcpu=cortex-a15 -fPIC --verify-each --reparse-each --set=regalloc.check=true %s
// run: passel run --target=arm-linux-gnueabihf -Os -fno-pie -no-pie -fno-omit-frame-pointer --verify-each %s
#include <execinfo.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))
#define APART __attribute__((noinline))

_Thread_local int visible = 3;
static _Thread_local long long hidden[2] = {4, 5};
static _Atomic uint64_t wide = 0xfffffff0;
static _Atomic unsigned char narrow;
static _Atomic double real;

static void *count(void *unused) {
    CHECK(visible++ == 3 && hidden[1]++ == 5);
    for (int i = 0; i < 1000; i++) wide += 0x100000001, narrow++, real += 0.5;
    return unused;
}

static void threads(void) {
    pthread_t other;
    pthread_create(&other, NULL, count, NULL);
    count(NULL);
    pthread_join(other, NULL);
    CHECK(wide == 0xfffffff0 + 2000 * 0x100000001 && narrow == 2000 % 256 && real == 1000);
    uint64_t expected = wide ^ 1ull << 40;
    CHECK(!atomic_compare_exchange_strong(&wide, &expected, 7) && expected == wide);
    CHECK(atomic_compare_exchange_strong(&wide, &expected, 7) && atomic_exchange(&wide, -1) == 7);
    CHECK(atomic_fetch_and(&wide, 6ull << 31) == -1 && atomic_fetch_sub(&wide, 1) == 6ull << 31);
}

APART static uint64_t assembly(uint64_t x, double d) {
    uint64_t swapped;
    __asm__("mov %Q0,%R1\n\tadd %R0,%Q1,%2" : "=&r"(swapped) : "r"(x), "I"(256));
    __asm__("vadd.f64 %P0,%P0,%P0" : "+w"(d));
    register int named __asm__("r5") = 2;
    __asm__("add r5,r5,r5" : "+r"(named) : : "lr", "r4", "d8", "cc");
    return swapped + (int)d + named;
}

APART static int depth(void) {
    void *frames[32];
    return backtrace(frames, 32);
}

APART static void touch(void *p, size_t alignment) {
    __asm__ volatile("" : "+r"(p) : : "memory");
    CHECK((uintptr_t)p % alignment == 0);
}

APART static int large(double kept, int a, int b, int c, int d, long long far) {
    double near[3];
    short huge[70000];
    near[2] = kept, huge[69999] = a, huge[300] = b + c + d;
    touch(near, 8), touch(huge, 2);
    CHECK(near[2] == kept && huge[69999] + huge[300] == far);
    return depth() + (kept < 0);
}

APART static int dynamic(int n, ...) {
    _Alignas(64) char aligned[5];
    char varying[n];
    va_list rest;
    va_start(rest, n);
    touch(aligned, 64), touch(varying, 1);
    CHECK(va_arg(rest, double) == 1.5 && va_arg(rest, int) == 2 && va_arg(rest, long long) == -3);
    return depth() + (n < 0);
}

double unprototyped();
APART static double call_unprototyped(void) { return unprototyped(1, 2.5f); }
APART double unprototyped(int i, double d) { return i + d; }

int main(void) {
    threads();
    volatile int one = 1;
    CHECK(assembly(0x500000000 + one, 1.5 * one) == 0x10100000005 + 3 + 4);
    int here = depth();
    CHECK(here > 1 && large(one, one, 2, 3, 4, 10) == here + 1 && dynamic(one + 8, 1.5, 2, -3ll) == here + 1);
    CHECK(call_unprototyped() == 3.5);
}
