#include "case.h"

void setup(struct trial *t)
{
    int *rows = t->b = ARRAY(int, t->n), *column = t->c = ARRAY(int, 64);
    EACH(i, 64) column[i] = i;
    EACH(i, t->n) rows[i] = hit(i) ? between(0, 31) : between(32, 63);
    t->a = ARRAY(int, hits);
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b, t->n, t->c, 32);
}
