#include <stdint.h>

/* The rows with `low <= date <= high`, written without a branch. */
int select_between(int *rows, const int32_t *date, int n, int32_t low, int32_t high)
{
    int k = 0;
    for (int i = 0; i < n; i++) {
        rows[k] = i;
        k += (date[i] >= low) & (date[i] <= high);
    }
    return k;
}
