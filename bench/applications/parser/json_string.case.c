#include "case.h"

void setup(struct trial *t)
{
    unsigned char *s = t->a = ARRAY(unsigned char, t->n);
    EACH(i, t->n) s[i] = exits(i) ? "\"\\\n"[between(0, 2)] : between('a', 'z');
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->bound);
}
