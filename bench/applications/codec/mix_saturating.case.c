#include "case.h"

void setup(struct trial *t)
{
    int16_t *mix = t->a = ARRAY(int16_t, t->n), *voice = t->b = ARRAY(int16_t, t->n);
    EACH(i, t->n) mix[i] = between(-32768, 32767), voice[i] = between(-32768, 32767);
}

uint64_t call(const struct trial *t)
{
    KERNEL(t->a, t->b, t->n);
    return 0;
}
