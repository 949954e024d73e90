#include <stddef.h>

/* The index of the earliest event; n must be at least 1. */
size_t next_event(const float *times, size_t n)
{
    size_t best = 0;
    float earliest = times[0];
    for (size_t i = 1; i < n; i++) {
        if (times[i] < earliest) {
            earliest = times[i];
            best = i;
        }
    }
    return best;
}
