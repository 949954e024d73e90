// A candidate that another pass has given a second back edge is left to its original.
// run: printf 'schema = 1\nextends = "O3"\n[[edit]]\nbefore = "if-convert"\nsteps = ["simplify-cfg"]\n' > p.toml
// run: passel run --pipeline=p.toml --verify-each %s
// check: 1 7 3 8
#include <stdio.h>
__attribute__((noipa)) void mark(int *p) {
    for (;;) {
        int x = *p++;
        if (x < 0) break;
        if (x & 1) continue;
        if (x & 2) p[-1] = 7; else p[-2] = 3, p[-1] = 8;
    }
}
int main(void) {
    int a[] = {1, 2, 5, 4, -1};
    mark(a);
    printf("%d %d %d %d\n", a[0], a[1], a[2], a[3]);
}
