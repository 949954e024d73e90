/* What the programs share. Each prints one checksum, and exits with 1 if a known answer is wrong. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define MEASURED __attribute__((noinline))

static inline uint32_t next_random(void) {
    static uint32_t state = 2463534242;
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static inline void fill_randomly(uint8_t *bytes, size_t count) {
    while (count--) *bytes++ = next_random() >> 11;
}

static inline int report(uint32_t checksum, int is_right) {
    printf("%08lx\n", (unsigned long)checksum);
    return !is_right;
}
