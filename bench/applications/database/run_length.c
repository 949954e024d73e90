#include <stdint.h>

/* How many rows repeat the first one. */
uint32_t run_length(const uint16_t *codes, uint32_t n)
{
    uint32_t length = 1;
    while (length < n && codes[length] == codes[0])
        length++;
    return length;
}
