// Searches and filters in the ways that programs spell them.
// run: passel cc -O3 --target=x86_64-linux-gnu -march=x86-64-v4 --verify-each --remarks=vectorize -S %s -o /dev/null
#include <math.h>
#include <stddef.h>
#include <string.h>

// unordered: in conditional_fields]
struct record { unsigned id; unsigned short age; unsigned char flags; };
size_t conditional_fields(unsigned *restrict out, const struct record *r, size_t n) {
    size_t k = 0;
    for (size_t i = 0; i < n; i++)
        if (r[i].flags & 1 && r[i].age > 7) out[k++] = r[i].id;
    return k;
}

// unordered: in until_full]
size_t until_full(int *restrict out, const int *a, size_t n, size_t room) {
    size_t k = 0;
    for (size_t i = 0; i < n && k < room; i++)
        if (a[i] & 1) out[k++] = a[i];
    return k;
}

// unordered: in nth_line]
size_t nth_line(const char *text, size_t n, size_t line) {
    for (size_t i = 0; i < n; i++)
        if (text[i] == '\n' && --line == 0) return i;
    return n;
}

// unordered: in with_a_flag]
int with_a_flag(const int *a, int n, int key) {
    int i = 0, found = 0;
    while (!found && i < n)
        if (a[i] == key) found = 1; else i++;
    return found ? i : -1;
}

// unordered: in numbers_only]
size_t numbers_only(double *restrict out, const double *a, size_t n) {
    size_t k = 0;
    for (size_t i = 0; i < n; i++)
        if (!isnan(a[i]) && !isinf(a[i])) out[k++] = a[i];
    return k;
}

// unordered: in signature]
size_t signature(const char *p, size_t n) {
    for (size_t i = 0; i + 4 <= n; i++)
        if (!memcmp(p + i, "PK\3\4", 4)) return i;
    return n;
}

// unordered: in counted_in_memory]
void counted_in_memory(int *restrict out, size_t *count, const int *a, size_t n) {
    *count = 0;
    for (size_t i = 0; i < n; i++)
        if (a[i] > 0) out[(*count)++] = a[i];
}

// unordered: in common_prefix]
struct text { const char *bytes; size_t length; };
size_t common_prefix(const struct text *a, const struct text *b) {
    size_t i = 0;
    while (i < a->length && i < b->length && a->bytes[i] == b->bytes[i]) i++;
    return i;
}

// unordered: in whole_records]
struct point { float x, y, z; };
size_t whole_records(struct point *p, size_t n) {
    size_t k = 0;
    for (size_t i = 0; i < n; i++)
        if (p[i].z > 0) p[k++] = p[i];
    return k;
}

// unordered: in narrow_counter]
long narrow_counter(const int *a, long n, int key) {
    for (int i = 0; i < n; i++)
        if (a[i] == key) return i;
    return -1;
}

// unordered: in unsigned_counter]
long unsigned_counter(const int *a, size_t n, int key) {
    for (unsigned i = 0; i < n; i++)
        if (a[i] == key) return i;
    return -1;
}

// unordered: in unsigned_backward]
long unsigned_backward(const int *a, unsigned n, int key) {
    for (unsigned i = n; i > 0; i--)
        if (a[i - 1] == key) return i - 1;
    return -1;
}

// unordered: in unsigned_neighbours]
int unsigned_neighbours(const int *a, unsigned n) {
    for (unsigned i = 1; i < n; i++)
        if (a[i - 1] > a[i]) return 0;
    return 1;
}

// unordered: in delimiter_in_memory]
size_t delimiter_in_memory(const char *s, const char *delimiter) {
    size_t i = 0;
    while (s[i] && s[i] != *delimiter) i++;
    return i;
}

// unordered: in two_ways_to_keep]
size_t two_ways_to_keep(int *out, const int *a, size_t n) {
    size_t k = 0;
    for (size_t i = 0; i < n; i++)
        if (a[i] > 100) out[k++] = 100; else if (a[i] > 0) out[k++] = a[i];
    return k;
}

// A sum of squares is never negative, so the root never sets errno.
// unordered: in within_reach]
long within_reach(const float *x, const float *y, long n, float reach) {
    for (long i = 0; i < n; i++)
        if (sqrtf(x[i] * x[i] + y[i] * y[i]) < reach) return i;
    return -1;
}
