// A big-endian record has GCC's bytes, whether it is initialized or assigned.
// run: gcc -w %s -o gcc && ./gcc > expected
// run: for level in -O0 -O2; do passel run --verify-each $level %s | diff - expected || exit 1; done
// fail: passel cc -DARRAY -fsyntax-only %s
// check: arrays of wide scalars are not supported
// fail: passel cc -DTYPEDEF -fsyntax-only %s
// check: only where a record is defined
#include <stdio.h>
#include <string.h>

struct __attribute__((scalar_storage_order("big-endian"), packed)) header {
    unsigned version : 4, length : 13;
    int delta : 22;
    unsigned char tag[3];
    short port;
    unsigned long long stamp : 47, kind : 9;
    long long total;
    unsigned short words[2];
};
struct header fixed = {9, 4321, -12345, "ab", -2, 0x123456789abc, 300, -0x1122334455};

static void show(struct header *h) {
    unsigned char bytes[sizeof *h];
    memcpy(bytes, h, sizeof bytes);
    for (unsigned i = 0; i < sizeof bytes; i++) printf("%02x", bytes[i]);
    printf(" %d %d %d %d %llx %d %lld\n", h->version, h->length, h->delta, h->port, (long long)h->stamp, (int)h->kind, h->total);
}

int main(int argc, char **argv) {
    struct header local = {argc, .delta = -argc, .port = 258 * argc + 1, .kind = 511, argc};
    show(&fixed), show(&local);
    fixed.length += 999, fixed.delta = -fixed.delta, fixed.port++, fixed.stamp >>= 5, fixed.total *= 3;
    show(&fixed);
#ifdef ARRAY
    fixed.words[1] = 1;
#elif defined TYPEDEF
    typedef struct header other __attribute__((scalar_storage_order("little-endian")));
#endif
}
