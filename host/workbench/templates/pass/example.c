#include <stdio.h>

/* Sums a ring buffer, going round it many times. */
__attribute__((noinline)) unsigned circle(const unsigned *ring, unsigned size, long steps) {
    unsigned sum = 0, at = 0;
    while (steps--) {
        sum += ring[at];
        at = (at + 1) % size;
    }
    return sum;
}

int main(int argc, char **argv) {
    static unsigned ring[1000];
    for (unsigned i = 0; i < 1000; i++) ring[i] = i * i;
    printf("%u\n", circle(ring, 1000 - argc, 20000000));
    return 0;
}
