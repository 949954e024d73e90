#include "case.h"

void setup(struct trial *t)
{
    int16_t *block = t->a = ARRAY(int16_t, t->n);
    EACH(i, t->n) block[t->n - 1 - i] = exits(i) ? between(1, 99) : 0;
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->n);
}
