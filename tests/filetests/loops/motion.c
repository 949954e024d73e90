// run: passel cc -O2 --disable=vector-candidates -S --emit=ir --verify-each -o - %s

// The cell is loaded before the loop and stored after it.
// check: define @total
// check: load v0
// check: ptradd
// not: store
// check: branch
// check: store v0
void total(long *sum, const int *a, int n) { for (int i = 0; i < n; i++) *sum += a[i]; }

// The counter is widened, so nothing is extended in the loop.
// check: define @widened
// check: ($(i=v\d+): i64):
// not: sext
// check: shl
// sameln: $i, 2
void widened(int *a, int n) { for (int i = 0; i < n; i++) a[i] = a[i] * 3; }

// check: define @only_counts
// not: jump block
// check: return
unsigned only_counts(unsigned n) { unsigned x = 0; for (unsigned i = 0; i < n; i++) x += 3; return x; }

// check: define @clear
// check: memset v0, i8 0
void clear(int *a, long n) { for (long i = 0; i < n; i++) a[i] = 0; }

// check: define @shift_down
// check: memmove
void shift_down(int *a, long n) { for (long i = 0; i < n; i++) a[i] = a[i + 1]; }

// This one repeats the first element, which no block copy does.
// check: define @smear
// not: memmove
// check: define @stride
void smear(int *a, long n) { for (long i = 0; i < n; i++) a[i + 1] = a[i]; }

// check: ptradd $(p=v\d+), i64 40
// nextln: icmp.ne
struct row { int key, rest[9]; };
void stride(struct row *rows, long n) { for (long i = 0; i < n; i++) rows[i].key = 1; }

// check: define @unrolled
// not: branch
// check: return
int unrolled(int x) { int a[3]; for (int i = 0; i < 3; i++) a[i] = x << i; return a[0] ^ a[2]; }
