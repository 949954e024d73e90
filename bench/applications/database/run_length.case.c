#include "case.h"

void setup(struct trial *t)
{
    uint16_t *codes = t->a = ARRAY(uint16_t, t->n);
    EACH(i, t->n) codes[i] = i > 0 && exits(i) ? between(8, 999) : 7;
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->n);
}
