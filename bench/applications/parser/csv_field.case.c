#include "case.h"

void setup(struct trial *t)
{
    char *s = t->a = ARRAY(char, stop + 1);
    EACH(i, stop + 1) s[i] = exits(i) ? ",\n\r\""[between(0, 4)] : between('0', 'z');
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a) - (char *)t->a;
}
