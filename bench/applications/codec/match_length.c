#include <stdint.h>

/* How far two positions of a window agree. */
unsigned match_length(const uint8_t *p, const uint8_t *match, const uint8_t *limit)
{
    const uint8_t *start = p;
    while (p < limit && *p == *match) {
        p++;
        match++;
    }
    return (unsigned)(p - start);
}
