#include <stdint.h>

/* One past the last coefficient that is not zero. */
int last_coefficient(const int16_t *block, int n)
{
    while (n > 0 && block[n - 1] == 0)
        n--;
    return n;
}
