/* A strided stream that is read after an exit: the gap after its last element is not part of it. */
#include <stdlib.h>
#include <sys/mman.h>

__attribute__((noinline)) static long sum_even(const long *pairs, const long *stops) {
    long sum = 0;
    for (long i = 0; !stops[i]; i++) sum += pairs[2 * i];
    return sum;
}

int main(void) {
    enum { SIZE = 1 << 16 };
    static long stops[400];
    char *pages = mmap(0, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + SIZE, SIZE, PROT_NONE)) abort();
    long *end = (long *)(pages + SIZE);
    for (int i = 1; i < 600; i++) end[-i] = 1;
    for (int n = 1; n < 300; n++) {
        stops[n] = 1;
        if (sum_even(end - (2 * n - 1), stops) != n) abort();
        stops[n] = 0;
    }
}
