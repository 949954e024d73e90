#include "case.h"

void setup(struct trial *t)
{
    char *s = t->a = ARRAY(char, stop + 1);
    EACH(i, stop + 1) s[i] = exits(i) ? " (;\x80"[between(0, 4)] : "azAZ09_m"[between(0, 7)];
}

uint64_t call(const struct trial *t)
{
    return KERNEL(t->a);
}
