#include "case.h"

void setup(struct trial *t)
{
    unsigned char *a = t->a = ARRAY(unsigned char, stop + 1);
    unsigned char *b = t->b = ARRAY(unsigned char, stop + 1);
    EACH(i, stop) a[i] = b[i] = between(1, 255);
    a[stop] = between(0, 1);
    b[stop] = 0;
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b);
}
