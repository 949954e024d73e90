// Interchanged and distributed loops agree with their plain forms, whatever their sizes and overlaps.
// flags: -ffp-contract=off
#include <stdlib.h>

#define PLAIN _Pragma("GCC novector")
#define LOOPS(X) \
    X(product, for (int j = 0; j < n; j++) { float s = 0; P for (int k = 0; k < m; k++) s += a[k] * b[k * row + j]; c[j] = s; }) \
    X(filter, for (int j = 0; j < n; j++) { float s = c[j]; P for (int k = 0; k < m; k++) s += a[k] * b[j + k]; c[j] = s; r += s; }) \
    X(in_memory, for (int j = 0; j < n; j++) P for (int k = 0; k < m; k++) c[j] += b[k * row + j];) \
    X(columns, for (int j = 0; j < n; j++) P for (int k = 1; k < m; k++) c[k * row + j] = c[(k - 1) * row + j] + b[k * row + j];) \
    X(skewed, for (int j = 0; j < n; j++) P for (int k = 1; k < m; k++) c[k * row + j] = c[(k - 1) * row + j + 1] * 0.5f;) \
    X(backward, for (int j = n; j-- > 0;) { float *p = b + j, s = 1; P for (int k = m; k > 0; k--, p += row) s = s * 0.5f + *p; c[j] = s; }) \
    X(total, unsigned t = 0; for (long j = 0; j < n; j++) P for (long k = 0; k < m; k++) t += (int)b[k * 70 + j]; r = t % 1000;) \
    X(prefix, P for (int j = 0; j < n; j++) { r += a[j] * b[j] / (b[j + 1] * b[j + 1] + 1); c[j] = r; }) \
    X(carried, P for (int j = 1; j < n; j++) { b[j] = a[j] / (a[j] * a[j] + 2); c[j] = c[j - 1] * 0.5f + b[j]; })
#define FUNCTION(name, ...) \
    __attribute__((noinline)) static float name(float *a, float *b, float *c, int n, int m, int row) { float r = 0; __VA_ARGS__ return r; }
#define REFERENCE(name, ...) FUNCTION(plain_##name, __VA_ARGS__)
#define P
LOOPS(FUNCTION)
#undef P
#define P PLAIN
LOOPS(REFERENCE)

int main(void) {
    static float ours[3000], theirs[3000];
    for (int round = 0; round < 300; round++) {
        int n = rand() % (round % 3 ? 40 : 150), m = rand() % 6, row = round % 4 ? n + rand() % 3 : rand() % 50;
        int b = round % 5 ? 1000 : rand() % 40, c = round % 7 ? 2000 : b + rand() % 3 * (round % 2 ? row : 1);
#define TRY(name, ...) \
        for (int i = 0; i < 3000; i++) ours[i] = theirs[i] = (i * 7 + round) % 13 - 6; \
        ours[2999] = name(ours, ours + b, ours + c, n, m, row); \
        theirs[2999] = plain_##name(theirs, theirs + b, theirs + c, n, m, row); \
        for (int i = 0; i < 3000; i++) if (ours[i] != theirs[i] && (ours[i] == ours[i] || theirs[i] == theirs[i])) abort();
        LOOPS(TRY)
    }
}
