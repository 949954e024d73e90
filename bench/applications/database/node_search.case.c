#include "case.h"

void setup(struct trial *t)
{
    uint64_t *keys = t->a = ARRAY(uint64_t, t->n);
    EACH(i, t->n) keys[i] = i < stop ? i : i + 5000000;
}

uint64_t call(const struct trial *t)
{
    return KERNEL(&(struct node){int_bound(t), t->a}, 5000000);
}
