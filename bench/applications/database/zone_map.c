#include <stddef.h>
#include <stdint.h>

/* The least and greatest key of a block. */
void zone_map(const int64_t *keys, size_t n, int64_t *bounds)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < n; i++) {
        if (keys[i] < least)
            least = keys[i];
        if (keys[i] > greatest)
            greatest = keys[i];
    }
    bounds[0] = least;
    bounds[1] = greatest;
}
