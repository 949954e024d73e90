#include "case.h"

void setup(struct trial *t)
{
    int32_t *column = t->a = ARRAY(int32_t, t->n);
    uint8_t *is_null = t->b = ARRAY(uint8_t, t->n);
    EACH(i, t->n) column[i] = between(INT_MIN, INT_MAX), is_null[i] = !hit(i);
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b, t->n);
}
