#include "case.h"

void setup(struct trial *t)
{
    uint8_t *in = t->b = ARRAY(uint8_t, t->n);
    EACH(i, t->n) in[i] = exits(i) ? between(0x80, 0xff) : between(0, 0x7f);
    t->a = ARRAY(uint16_t, stop);
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b, t->bound);
}
