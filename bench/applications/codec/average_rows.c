#include <stdint.h>

/* The rounded mean of two predictions. */
void average_rows(uint8_t *out, const uint8_t *a, const uint8_t *b, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = (a[i] + b[i] + 1) >> 1;
}
