// An operand may be pinned to the register that a large frame needs for reaching its far end.
// requires: aarch64-linux-gnu-gcc arm-linux-gnueabihf-gcc riscv64-linux-gnu-gcc qemu-aarch64 qemu-arm qemu-riscv64
// run: for target in aarch64-linux-gnu arm-linux-gnueabihf riscv64-linux-gnu; do for level in -O0 -O2; do passel run --target=$target $level --verify-each %s || exit 1; done; done
#if defined __aarch64__
#define SCRATCH "x16"
#define LOAD "ldr"
#elif defined __arm__
#define SCRATCH "ip"
#define LOAD "ldr"
#else
#define SCRATCH "t0"
#define LOAD "ld"
#endif

// The last parameter is on the stack, beyond the array.
__attribute__((noipa)) static long sum(long a, long b, long c, long d, long e, long f, long g, long h, long far) {
    volatile char large[1 << 17];
    large[0] = large[100000] = 1;
    register long held __asm__(SCRATCH) = a;
    long loaded;
    __asm__ volatile("add " SCRATCH "," SCRATCH ",%2\n\t" LOAD " %1,%3\n\tadd %0,%0,%1"
                     : "+r"(held), "=&r"(loaded)
                     : "r"(far), "m"(far));
    long result = held;
    return result + large[100000] + far + h;
}

int main(void) { return sum(1000, 0, 0, 0, 0, 0, 0, 2, 10) != 1033; }
