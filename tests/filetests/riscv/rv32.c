// RV32 has the same patterns at its own width, and its programs run with the start-up code for QEMU.
// requires: riscv64-unknown-elf-gcc qemu-riscv32
// run: passel cc --target=riscv32-unknown-elf -march=rv32imcb_zbkb -O2 -S %s -o -
// run: for m in rv32imac rv32gcb_zbc_zbkb rv32i; do for p in "$ROOT/tests/run/c/bit-loops.c" %s; do passel run --target=riscv32-unknown-elf -march=$m -O2 --verify-each -nostartfiles -T "$ROOT/targets/riscv/qemu/link.ld" "$ROOT/targets/riscv/qemu/start.c" "$p" || exit; done; done
#include <stdarg.h>

// check: ones:
// check: cpop a0,a0
// nextln: ret
int ones(unsigned w) { return __builtin_popcount(w); }

// check: swap16:
// check: rev8 a0,a0
// nextln: srli a0,a0,16
// nextln: ret
unsigned short swap16(unsigned short h) { return __builtin_bswap16(h); }

// check: swap32:
// check: rev8 a0,a0
// nextln: ret
unsigned swap32(unsigned w) { return __builtin_bswap32(w); }

__attribute__((noinline)) long double total(int count, ...) {
    va_list rest;
    va_start(rest, count);
    long double sum = 0;
    while (count--) sum += va_arg(rest, double), sum *= va_arg(rest, int), sum -= va_arg(rest, long double);
    return sum;
}

_Thread_local int zero, seven = 7;

static void *resume[5];
__attribute__((noinline)) void leave(void) { __builtin_longjmp(resume, 1); }

int main(void) {
    long long pair = 1ll << 40;
    __asm__("" : "+r"(pair));
    if (!__builtin_setjmp(resume)) leave();
    return total(2, 1.5, 2, 1.0L, 0.25, seven + zero, 0.75L) != 15 || pair >> 40 != 1;
}
