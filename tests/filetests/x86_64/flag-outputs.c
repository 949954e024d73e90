// An asm's outputs may be conditions of the flags.
// run: for level in -O0 -O2; do passel run --verify-each $level %s; done
// check: 0 1 0 | 1 0 1
// nextln: 0 1 0 | 1 0 1
#include <stdio.h>

static void add(unsigned a, unsigned b) {
    _Bool carry;
    long nonzero = -1;
    __asm__("addl %3,%0" : "+r"(a), "=@ccc"(carry), [nonzero] "=@ccnz"(nonzero) : "r"(b));
    printf("%d %ld %d", carry, nonzero, a == 0);
}

int main(void) {
    add(1, 2), printf(" | "), add(-1, 1), puts("");
}
