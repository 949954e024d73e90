#include "case.h"

void setup(struct trial *t)
{
    uint32_t *keys = t->b = ARRAY(uint32_t, t->n);
    EACH(i, t->n) keys[i] = between(0, UINT32_MAX);
    t->a = ALIAS(keys, t->n);
}

uint64_t call(const struct trial *t)
{
    KERNEL(t->a, t->b, t->n, 12);
    return 0;
}
