// run: passel cc -O2 -march=x86-64-v2 -S --emit=ir --verify-each -o - %s
// check: popcount v0
// not: and
int bits(unsigned long x) { int n = 0; while (x) { x &= x - 1; n++; } return n; }
