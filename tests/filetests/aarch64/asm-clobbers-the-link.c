// A function that makes no call still saves the return address if its assembly clobbers that.
// requires: aarch64-linux-gnu-gcc qemu-aarch64
// run: passel run --target=aarch64-linux-gnu -O2 --verify-each %s
__attribute__((noinline)) static int leaf(int x) {
    if (x) __asm__ volatile("mov x30, 0" : : : "x30");
    return x - 1;
}

int main(void) {
    volatile int one = 1;
    return leaf(one);
}
