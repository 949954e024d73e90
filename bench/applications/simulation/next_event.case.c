#include "case.h"

void setup(struct trial *t)
{
    float *times = t->a = ARRAY(float, t->n + 1);
    EACH(i, t->n + 1) times[i] = rarely() ? NAN : between(-9999, 9999);
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->n + 1);
}
