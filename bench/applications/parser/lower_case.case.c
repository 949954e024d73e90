#include "case.h"

void setup(struct trial *t)
{
    char *s = t->a = ARRAY(char, t->n);
    EACH(i, t->n) s[i] = between(' ', '~');
}

uint64_t call(const struct trial *t)
{
    KERNEL(t->a, t->n);
    return 0;
}
