#include <stdint.h>

struct node {
    int count;
    const uint64_t *keys;
};

/* The first key of a B-tree node that is not below the one sought. */
int node_search(const struct node *node, uint64_t key)
{
    int slot = 0;
    while (slot < node->count && node->keys[slot] < key)
        slot++;
    return slot;
}
