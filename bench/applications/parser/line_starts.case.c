#include "case.h"

void setup(struct trial *t)
{
    char *s = t->b = ARRAY(char, t->n);
    EACH(i, t->n) s[i] = hit(i) ? '\n' : between(' ', '~');
    t->a = ARRAY(uint32_t, hits);
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->b, t->n);
}
