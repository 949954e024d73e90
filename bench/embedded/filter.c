/* A saturating fixed-point filter over big-endian samples, with a median of three before it. */
#include "common.h"

enum { SAMPLES = 512, TAPS = 12 };
static uint16_t wire[SAMPLES];
static int16_t cleaned[SAMPLES], weights[TAPS], output[SAMPLES];

static int least(int a, int b) { return a < b ? a : b; }
static int most(int a, int b) { return a > b ? a : b; }
static int16_t sample(int at) { return wire[at] << 8 | wire[at] >> 8; }

MEASURED static void remove_spikes(void) {
    for (int at = 2; at < SAMPLES; at++) {
        int a = sample(at - 2), b = sample(at - 1), c = sample(at);
        cleaned[at] = most(least(a, b), least(most(a, b), c));
    }
}

MEASURED static int smooth(int taps) {
    int peak = 0;
    for (int at = taps; at < SAMPLES; at++) {
        int32_t sum = 0;
        for (int tap = 0; tap < taps; tap++) sum += weights[tap] * cleaned[at - tap];
        output[at] = least(most(sum >> 12, INT16_MIN), INT16_MAX);
        peak = most(peak, output[at] < 0 ? -output[at] : output[at]);
    }
    return peak;
}

int main(void) {
    uint32_t sum = 0;
    for (int tap = 0; tap < TAPS; tap++) weights[tap] = next_random() % 2048;
    fill_randomly((uint8_t *)wire, sizeof wire);
    for (int round = 0; round < 200; round++) {
        wire[round] ^= sum;
        remove_spikes();
        sum = sum * 7 + smooth(2 + round % (TAPS - 1)) + output[round + TAPS];
    }
    return report(sum, 1);
}
