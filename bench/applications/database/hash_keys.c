#include <stddef.h>
#include <stdint.h>

/* The bucket of each key. */
void hash_keys(uint32_t *buckets, const uint32_t *keys, size_t n, unsigned shift)
{
    for (size_t i = 0; i < n; i++) {
        uint32_t h = keys[i] * 0x9e3779b1u;
        buckets[i] = (h ^ h >> 15) >> shift;
    }
}
