#include <stddef.h>
#include <stdint.h>

/* Codes each value as its difference from the one before, with the sign in the lowest bit. */
void delta_zigzag(uint32_t *restrict out, const uint32_t *restrict in, size_t n, uint32_t previous)
{
    for (size_t i = 0; i < n; i++) {
        int32_t delta = (int32_t)(in[i] - previous);
        out[i] = (uint32_t)delta << 1 ^ (uint32_t)(delta >> 31);
        previous = in[i];
    }
}
