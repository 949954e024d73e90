#include "case.h"

void setup(struct trial *t)
{
    char *s = t->a = ARRAY(char, t->n);
    EACH(i, t->n) s[i] = i == stop || between(0, 30) == 0 ? '*' : between('a', 'z');
    if (stop + 1 < t->n)
        s[stop + 1] = '/';
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a, t->n);
}
