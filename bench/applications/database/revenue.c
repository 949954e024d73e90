#include <stdint.h>

/* The revenue of the orders within a range of discounts and below a quantity. */
int64_t revenue(const int32_t *price, const int8_t *discount, const int16_t *quantity, int n)
{
    int64_t total = 0;
    for (int i = 0; i < n; i++)
        if (discount[i] >= 5 && discount[i] <= 7 && quantity[i] < 24)
            total += (int64_t)price[i] * discount[i];
    return total;
}
