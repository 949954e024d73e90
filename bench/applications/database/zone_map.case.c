#include "case.h"

void setup(struct trial *t)
{
    int64_t *keys = t->a = ARRAY(int64_t, t->n);
    EACH(i, t->n) keys[i] = between(-((int64_t)1 << 60), (int64_t)1 << 60);
    t->b = ARRAY(int64_t, 2);
}

uint64_t call(const struct trial *t)
{
    KERNEL(t->a, t->n, t->b);
    return 0;
}
