#include "case.h"

void setup(struct trial *t)
{
    struct particle *p = t->a = ARRAY(struct particle, t->n);
    EACH(i, t->n) p[i] = (struct particle){between(-99, 99), hit(i) ? between(1, 9) : 0};
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->n);
}
