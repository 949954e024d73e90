#include <stddef.h>
#include <stdint.h>

/* Mixes one sound into another without wrapping round. */
void mix_saturating(int16_t *restrict mix, const int16_t *restrict voice, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        int32_t sum = mix[i] + voice[i];
        if (sum > INT16_MAX)
            sum = INT16_MAX;
        else if (sum < INT16_MIN)
            sum = INT16_MIN;
        mix[i] = (int16_t)sum;
    }
}
