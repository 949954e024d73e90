#include "case.h"

void setup(struct trial *t)
{
    uint8_t *a = t->b = ARRAY(uint8_t, t->n), *b = t->c = ARRAY(uint8_t, t->n);
    EACH(i, t->n) a[i] = between(0, 255), b[i] = between(0, 255);
    t->a = ALIAS(a, t->n);
}

uint64_t call(const struct trial *t)
{
    KERNEL(t->a, t->b, t->c, t->n);
    return 0;
}
