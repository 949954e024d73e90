#include <stddef.h>
#include <stdint.h>

/* Converts UTF-8 to UTF-16 for as long as it is ASCII. */
size_t widen_ascii(uint16_t *out, const uint8_t *in, size_t n)
{
    size_t i = 0;
    for (; i < n && in[i] < 0x80; i++)
        out[i] = in[i];
    return i;
}
