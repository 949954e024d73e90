#include "case.h"

void setup(struct trial *t)
{
    char *s = t->a = ARRAY(char, t->n);
    EACH(i, t->n) s[i] = hit(i) ? '\n' : between(' ', '~');
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, (char *)t->a + t->n);
}
