#include "case.h"

void setup(struct trial *t)
{
    float *x = t->a = ARRAY(float, t->n), *v = t->b = ARRAY(float, t->n);
    EACH(i, t->n) x[i] = hit(i) ? 100 : between(0, 50), v[i] = between(1, 9);
}

uint64_t call(const struct trial *t)
{
    KERNEL(t->a, t->b, t->n, 100);
    return 0;
}
