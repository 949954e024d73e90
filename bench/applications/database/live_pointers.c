#include <stddef.h>

struct list {
    void **items;
    size_t length;
};

/* Drops the null entries of a list. */
void live_pointers(struct list *list)
{
    void **items = list->items;
    size_t kept = 0;
    for (size_t i = 0; i < list->length; i++)
        if (items[i])
            items[kept++] = items[i];
    list->length = kept;
}
