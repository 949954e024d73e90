/* A block allocator and a ready queue, both kept as bitmaps. */
#include "common.h"

enum { WORDS = 8 };
static uint32_t taken[WORDS], ready;

MEASURED static int allocate(void) {
    for (int word = 0; word < WORDS; word++) {
        uint32_t vacant = ~taken[word];
        if (!vacant) continue;
        int bit = 0;
        while (!(vacant & 1)) vacant >>= 1, bit++;
        taken[word] |= 1u << bit;
        return 32 * word + bit;
    }
    return -1;
}

MEASURED static int release(unsigned block) {
    int was_taken = taken[block / 32] >> block % 32 & 1;
    taken[block / 32] &= ~(1u << block % 32);
    return was_taken;
}

MEASURED static int in_use(void) {
    int count = 0;
    for (int word = 0; word < WORDS; word++)
        for (uint32_t bits = taken[word]; bits; bits &= bits - 1) count++;
    return count;
}

MEASURED static int most_urgent(unsigned woken) {
    ready |= 1u << woken % 32 | 1;
    int priority = 31 - __builtin_clz(ready);
    ready ^= 1u << priority;
    return priority;
}

int main(void) {
    uint32_t sum = 0;
    int held = 0, is_right = 1;
    for (int round = 0; round < 50000; round++) {
        uint32_t choice = next_random();
        if (choice % 3 == 0) held += allocate() >= 0;
        else held -= release(choice >> 24);
        if (round % 16 == 0) is_right &= in_use() == held;
        sum = sum * 5 + held + most_urgent(choice >> 8);
    }
    return report(sum, is_right);
}
