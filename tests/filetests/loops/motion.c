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

// A pointer goes down the column, so nothing is multiplied in the loop.
// check: define @column
// check: block2(
// not: mul
// check: load
// not: mul
// check: return
float column(const float *m, int n, int j) { float s = 0; for (int i = 0; i < n; i++) s += m[i * n + j]; return s; }

// The bounds show that no index wraps, so the four bytes are seen to lie side by side.
// check: define @words
// check: bswap
void words(unsigned *restrict w, const unsigned char *p) {
    for (unsigned i = 0; i < 80; i++) w[i] = (unsigned)p[4 * i] << 24 | p[4 * i + 1] << 16 | p[4 * i + 2] << 8 | p[4 * i + 3];
}

// Here the first index does wrap.
// check: define @wrapping
// check: zext
long wrapping(const char *p) { long sum = 0; for (unsigned i = 1; i < 80; i++) sum += p[i - 2]; return sum; }
