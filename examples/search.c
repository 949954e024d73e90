/* A search that stops early and a filter: two kinds of loop that compilers mostly leave scalar. */
#include <stdio.h>

#define COUNT 4096

__attribute__((noinline)) long first_above(const float *values, long count, float limit) {
    for (long i = 0; i < count; i++)
        if (values[i] > limit) return i;
    return -1;
}

__attribute__((noinline)) long keep_below(int *restrict kept, const int *values, long count, int limit) {
    long length = 0;
    for (long i = 0; i < count; i++)
        if (values[i] < limit) kept[length++] = values[i];
    return length;
}

int main(void) {
    static float heights[COUNT];
    static int readings[COUNT], kept[COUNT];
    unsigned state = 1;
    for (int i = 0; i < COUNT; i++) {
        state = state * 1103515245 + 12345;
        readings[i] = state >> 16 & 1023;
        heights[i] = readings[i] + i;
    }
    printf("first height above 4000: number %ld\n", first_above(heights, COUNT, 4000));
    printf("readings below 100: %ld\n", keep_below(kept, readings, COUNT, 100));
    return 0;
}
