#include "case.h"

void setup(struct trial *t)
{
    uint8_t *pixels = t->a = ARRAY(uint8_t, t->n);
    int16_t *residual = t->b = ARRAY(int16_t, t->n);
    EACH(i, t->n) pixels[i] = between(0, 255), residual[i] = rarely() ? between(-32768, 32767) : between(-99, 99);
}

uint64_t call(const struct trial *t)
{
    KERNEL(t->a, t->b, t->n);
    return 0;
}
