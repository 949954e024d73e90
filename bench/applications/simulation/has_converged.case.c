#include "case.h"

void setup(struct trial *t)
{
    double *now = t->a = ARRAY(double, t->n), *before = t->b = ARRAY(double, t->n);
    EACH(i, t->n) now[i] = between(-99, 99), before[i] = now[i] + (exits(i) ? -5 : 0.25);
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b, int_bound(t), 1);
}
