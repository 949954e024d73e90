// Addresses, loads and flags fold into the instructions that use them.
// run: passel cc -O2 -march=x86-64-v3 --verify-each --reparse-each -S %s -o -

// check: bump:
// check: addl %edx,12(%rdi,%rsi,4)
// nextln: ret
void bump(int *a, long i, int x) { a[i + 3] += x; }

// check: count_down:
// check: addq $$-1,
// not: testq
// check: jne
void count_down(volatile int *p, long n) { do *p = 0; while (--n); }

// check: lowest_cleared:
// check: blsrq %rdi,%rax
unsigned long lowest_cleared(unsigned long x) { return x & (x - 1); }

// check: folded_product:
// not: imul
// check: mulq
// not: imul
// check: ret
unsigned long folded_product(unsigned long a, unsigned long b) { unsigned __int128 p = (unsigned __int128)a * b; return p ^ p >> 64; }

// check: both_results:
// check: idivl
// not: idivl
// check: ret
int both_results(int a, int b, int *rest) { *rest = a % b; return a / b; }

// check: wide_sum:
// check: addq
// not: $(=set\w+)
// check: adcq
unsigned __int128 wide_sum(unsigned __int128 a, unsigned __int128 b) { return a + b; }

// check: is_blank:
// check: btq
void blank(void);
void is_blank(int c) { switch (c) case ' ': case '\t': case '\n': case '\r': case 0: case ',': blank(); }

// check: forward:
// check: jmp next@PLT
int next(int);
int forward(int x) { return next(x + 1); }

// Pairs of floats are passed in one register, and taken apart there.
// check: turned:
// not: %r
// check: ret
struct pair { float x, y; } turned(struct pair a, struct pair b) { return (struct pair){a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
