// run: passel cc -O2 -S --emit=ir --remarks=inline --verify-each -o out %s 2>&1 && cat out
// unordered: inlined `twice`
// unordered: `kept` was not inlined: it is marked noinline
// unordered: `replaceable` was not inlined: another definition may replace it
// unordered: `large` was not inlined: it is large, and has other uses
#define TEN(x) x x x x x x x x x x
int large(volatile int *p) { TEN(TEN(*p += 3; *p ^= 5;)) return 0; }
int calls_large(int *p) { return large(p) + 1; }
static int twice(int x) { return x + x; }
__attribute__((noinline)) static int kept(int x, int scale) { return x * scale; }
__attribute__((weak)) int replaceable(void) { return 1; }
static int limit = 40;

// The unused function is gone, the argument that never varies is known, and so is `limit`.
// not: define @twice
// check: define @kept
// check: mul nsw v0, 7
// check: define @user
// check: call const @kept
// sameln: undef
// check: 40
int user(int x) { return kept(twice(x), 7) + replaceable() + limit; }
