#include <stdint.h>

/* Splits interleaved stereo into its mean and its difference. */
void mid_side(int32_t *restrict mid, int32_t *restrict side, const int16_t *restrict frames, int n)
{
    for (int i = 0; i < n; i++) {
        int left = frames[2 * i], right = frames[2 * i + 1];
        mid[i] = (left + right) >> 1;
        side[i] = left - right;
    }
}
