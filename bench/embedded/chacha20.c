/* The ChaCha20 block function of RFC 8439: additions, exclusive ors and rotates. */
#include "common.h"

#define STEP(a, b, c, n) (x[a] += x[b], x[c] ^= x[a], x[c] = x[c] << n | x[c] >> (32 - n))
#define QUARTER(a, b, c, d) (STEP(a, b, d, 16), STEP(c, d, b, 12), STEP(a, b, d, 8), STEP(c, d, b, 7))

MEASURED static void make_block(uint32_t *restrict out, const uint32_t *restrict state) {
    uint32_t x[16];
    memcpy(x, state, sizeof x);
    for (int round = 0; round < 10; round++) {
        QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
        QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
    }
    for (int at = 0; at < 16; at++) out[at] = x[at] + state[at];
}

int main(void) {
    uint32_t state[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}, block[16], sum = 0;
    make_block(block, state);
    int is_right = block[0] == 0xade0b876;
    while (++state[12] < 5000) {
        make_block(block, state);
        sum += block[state[12] % 16];
    }
    return report(sum, is_right);
}
