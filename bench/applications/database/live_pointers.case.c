#include "case.h"

void setup(struct trial *t)
{
    void **items = t->a = ARRAY(void *, t->n);
    EACH(i, t->n) items[i] = hit(i) ? (void *)(uintptr_t)between(8, INT_MAX) : NULL;
}

uint64_t call(const struct trial *t)
{
    struct list list = {t->a, t->n};
    KERNEL(&list);
    return list.length;
}
