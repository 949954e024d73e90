/* Counters narrower than their bounds, which do wrap when the bound is large, and unsigned ones that fall. */
#include <stddef.h>
#define NOIPA __attribute__((noipa))
static unsigned char bytes[70000], marks[70000];

/* Past the wrap it meets what it has marked, and stops. */
#define WRAPPING(name, type, bound, test)                     \
    NOIPA static long name(unsigned char *restrict seen, bound n) { \
        long steps = 0;                                       \
        for (type i = 0; test; i++) {                         \
            if (seen[i]) break;                               \
            seen[i] = 1, steps++;                             \
        }                                                     \
        return steps;                                         \
    }
WRAPPING(below, unsigned short, size_t, i < n)
WRAPPING(below_signed, unsigned short, int, i < n)
WRAPPING(up_to, unsigned short, unsigned short, i <= n)
WRAPPING(tiny, unsigned char, int, i < n)

NOIPA static long last_one(const unsigned char *p, unsigned n) {
    for (unsigned i = n; i > 0; i--)
        if (p[i - 1] == 1) return i - 1;
    return -1;
}
NOIPA static long last_but_first(const unsigned char *p, unsigned n) {
    for (unsigned i = n - 1; i > 0; i--)
        if (p[i] == 1) return i;
    return -1;
}

/* The index wraps from the top of its range back into the array, if the offset is "negative". */
NOIPA static long from_offset(const unsigned char *p, unsigned offset, unsigned first, unsigned n) {
    for (unsigned i = first; i < n; i++)
        if (p[offset + i] == 1) return i;
    return -1;
}
NOIPA static long before_first(const unsigned char *p, unsigned n) {
    while (n--)
        if (p[n] == 1) return n;
    return -1;
}
NOIPA static long across_the_wrap(const unsigned char *p, unsigned first, unsigned end) {
    for (unsigned i = first; i != end; i++)
        if (p[i + 300] == 1) return (int)i;
    return -1000;
}

static unsigned char *fresh(void) {
    for (volatile size_t i = 0; i < sizeof marks; i++) marks[i] = 0;
    return marks;
}

int main(void) {
    const long sizes[] = {0, 1, 200, 255, 256, 257, 65534, 65535, 65536, 69000};
    for (int k = 0; k < 10; k++) {
        long n = sizes[k], most = n < 65536 ? n : 65536;
        if (below(fresh(), n) != most || below_signed(fresh(), n) != most) return 1;
        if (up_to(fresh(), n) != (unsigned short)n + 1 || tiny(fresh(), n) != (n < 256 ? n : 256)) return 2;
        for (int at = 0; at < 300; at += 100) {
            bytes[at] = 1;
            if (last_one(bytes, n) != (at < n ? at : -1)) return 3;
            if (n && last_but_first(bytes, n) != (at && at < n ? at : -1)) return 4;
            if (from_offset(bytes, -5u, 5, n + 5) != (at < n ? at + 5 : -1)) return 5;
            if (before_first(bytes, n) != (at < n ? at : -1)) return 6;
            if (across_the_wrap(bytes, -300u, n - 300) != (at < n ? at - 300 : -1000)) return 7;
            bytes[at] = 0;
        }
    }
    return 0;
}
