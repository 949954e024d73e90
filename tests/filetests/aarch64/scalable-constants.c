// A repeating pattern is made by an instruction that the assembler takes.
// requires: aarch64-linux-gnu-gcc
// run: passel cc --target=aarch64-linux-gnu -O3 -march=armv9-a -S %s -o out.s && aarch64-linux-gnu-gcc -c out.s && cat out.s

// check: dupm z$(=\d+).s,-252645136
void nibbles(unsigned *a, long n) {
    for (long i = 0; i < n; i++) a[i] &= 0xf0f0f0f0;
}

// check: dupm z$(=\d+).d,-9187201950435737472
void signs(unsigned long *a, long n) {
    for (long i = 0; i < n; i++) a[i] ^= 0x8080808080808080;
}
