#include "case.h"

void setup(struct trial *t)
{
    uint32_t *in = t->b = ARRAY(uint32_t, t->n);
    EACH(i, t->n) in[i] = between(0, UINT32_MAX);
    t->a = ARRAY(uint32_t, t->n);
}

uint64_t call(const struct trial *t)
{
    KERNEL(t->a, t->b, t->n, 9);
    return 0;
}
