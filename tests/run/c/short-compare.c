// A short memcmp that is tested for equality sees a difference in any of its bytes, and no other.
#include <string.h>
#define SIZES(each) each(1) each(2) each(3) each(4) each(5) each(7) each(8) each(9) each(15) each(16) each(17)
#define DEFINE(n) __attribute__((noipa)) static int same##n(const char *a, const char *b) { return !memcmp(a, b, n); }
SIZES(DEFINE)

int main(void) {
    for (int changed = 0; changed < 20; changed++) {
        char a[20] = "abcdefghijklmnopqrs", b[21] = " abcdefghijklmnopqrs";
        b[1 + changed] ^= 0x80;
#define TRY(n) if (same##n(a, b + 1) != (changed >= n)) return n;
        SIZES(TRY)
    }
    return 0;
}
