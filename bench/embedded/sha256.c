/* SHA-256, as FIPS 180-4 gives it: rotates and big-endian words. */
#include "common.h"

static uint32_t constants[64], initial[8];

/* The first 32 bits after the point of a square or cube root. */
static uint32_t root_fraction(uint32_t prime, int power) {
    double root = prime;
    for (int step = 0; step < 16; step++) {
        double lower = power == 2 ? root : root * root;
        root -= (lower * root - prime) / (power * lower);
    }
    return (root - (int)root) * 4294967296.0;
}

static void derive_constants(void) {
    for (uint32_t number = 2, found = 0; found < 64; number++) {
        uint32_t divisor = 2;
        while (number % divisor) divisor++;
        if (divisor < number) continue;
        if (found < 8) initial[found] = root_fraction(number, 2);
        constants[found++] = root_fraction(number, 3);
    }
}

static uint32_t right(uint32_t x, int n) { return x >> n | x << (32 - n); }

MEASURED static void compress(uint32_t state[8], const uint8_t *block) {
    uint32_t w[64];
    for (int t = 0; t < 16; t++, block += 4)
        w[t] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
    for (int t = 16; t < 64; t++) {
        uint32_t near = w[t - 2], far = w[t - 15];
        w[t] = (right(near, 17) ^ right(near, 19) ^ near >> 10) + w[t - 7] +
               (right(far, 7) ^ right(far, 18) ^ far >> 3) + w[t - 16];
    }
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int t = 0; t < 64; t++) {
        uint32_t first = h + (right(e, 6) ^ right(e, 11) ^ right(e, 25)) + ((e & f) ^ (~e & g)) + constants[t] + w[t];
        uint32_t second = (right(a, 2) ^ right(a, 13) ^ right(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + first;
        d = c, c = b, b = a, a = first + second;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

int main(void) {
    static uint8_t message[4096] = {'a', 'b', 'c', 0x80, [63] = 24};
    uint32_t state[8];
    derive_constants();
    memcpy(state, initial, sizeof state);
    compress(state, message);
    int is_right = state[0] == 0xba7816bf && state[7] == 0xf20015ad;
    fill_randomly(message, sizeof message);
    for (int block = 0; block < 20000; block++) compress(state, message + block % 64 * 64);
    return report(state[0], is_right);
}
