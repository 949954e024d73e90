#include <stdint.h>

/* Adds a residual to a row of predicted pixels, clipping the result. */
void add_residual(uint8_t *restrict pixels, const int16_t *restrict residual, int n)
{
    for (int i = 0; i < n; i++) {
        int v = pixels[i] + residual[i];
        pixels[i] = v < 0 ? 0 : v > 255 ? 255 : v;
    }
}
