#include "case.h"

void setup(struct trial *t)
{
    float *x = t->b = ARRAY(float, t->n), *y = t->c = ARRAY(float, t->n);
    EACH(i, t->n) x[i] = hit(i) ? between(0, 6) : between(20, 99), y[i] = between(0, 6);
    t->a = ARRAY(int, hits);
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b, t->c, t->n, 3, 3, 100);
}
