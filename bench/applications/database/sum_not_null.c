#include <stddef.h>
#include <stdint.h>

/* `SUM(column)`, skipping the null rows. */
int64_t sum_not_null(const int32_t *column, const uint8_t *is_null, size_t n)
{
    int64_t sum = 0;
    for (size_t i = 0; i < n; i++)
        if (!is_null[i])
            sum += column[i];
    return sum;
}
