#include "case.h"

void setup(struct trial *t)
{
    uint8_t *a = t->a = ARRAY(uint8_t, t->n), *b = t->b = ARRAY(uint8_t, t->n);
    EACH(i, t->n) a[i] = between(0, 255), b[i] = a[i] ^ exits(i);
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b, (uint8_t *)t->a + t->n);
}
