// Each loop left scalar gets its line and the reason.
// run: passel cc -O3 -march=x86-64-v3 -S --remarks -o /dev/null %s 2>&1 | grep loop | sort -t: -k2,2n
void f(int);

// check: remarks.c:6:
void calls(int n) { for (int i = 0; i < n; i++) f(i); }
// sameln: missed: loop not vectorized: it contains `call`

// nextln: remarks.c:10:
float sum(const float *a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
// sameln: a floating-point reduction would be reordered

// nextln: remarks.c:14:
void prefix(int *a, int n) { for (int i = 1; i < n; i++) a[i] = a[i - 1] * 3; }
// sameln: a store may feed a later iteration

// nextln: remarks.c:18:
void gaps(int *a, int n) { for (int i = 0; i < n; i++) a[2 * i] = i; }
// sameln: its stores leave gaps between them

// nextln: remarks.c:22:
int ranks(int *restrict a, const int *b, int n) { int k = 0; for (int i = 0; i < n; i++) { a[i] = k; k += b[i] > 0; } return k; }
// sameln: a conditional counter is used as a value

// nextln: `#pragma GCC novector` forbids it
void forbidden(int *restrict a, const int *b) {
#pragma GCC novector
    for (int i = 0; i < 640; i++) a[i] = b[i] + 9;
}
