#include "case.h"

void setup(struct trial *t)
{
    int32_t *date = t->b = ARRAY(int32_t, t->n);
    EACH(i, t->n) date[i] = hit(i) ? between(100, 200) : between(201, 999);
    t->a = ARRAY(int, hits + 1);
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b, t->n, 100, 200);
}
