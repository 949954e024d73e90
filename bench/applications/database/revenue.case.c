#include "case.h"

void setup(struct trial *t)
{
    int32_t *price = t->a = ARRAY(int32_t, t->n);
    int8_t *discount = t->b = ARRAY(int8_t, t->n);
    int16_t *quantity = t->c = ARRAY(int16_t, t->n);
    EACH(i, t->n) {
        price[i] = between(1, 99999);
        discount[i] = hit(i) ? between(5, 7) : between(0, 4);
        quantity[i] = between(1, 30);
    }
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b, t->c, t->n);
}
