#include "case.h"

void setup(struct trial *t)
{
    int16_t *frames = t->c = ARRAY(int16_t, 2 * t->n);
    EACH(i, 2 * t->n) frames[i] = between(-32768, 32767);
    t->a = ARRAY(int32_t, t->n);
    t->b = ARRAY(int32_t, t->n);
}

uint64_t call(const struct trial *t)
{
    KERNEL(t->a, t->b, t->c, t->n);
    return 0;
}
