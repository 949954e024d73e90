// Debian's QEMU runs neither extension. `bench/peer qemu-aarch64` installs one that does.
// requires: aarch64-linux-gnu-gcc qemu-execve-aarch64
// run: for level in 0 2; do passel cc --target=aarch64-linux-gnu -O$level -march=armv9.3-a+lse128 --verify-each --set=regalloc.check=true %s -o test && qemu-execve-aarch64 -L /usr/aarch64-linux-gnu -cpu max ./test || exit 1; done
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(c) ((c) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))
#define WIDE(high, low) ((unsigned __int128)(high) << 64 | (low))

static _Atomic unsigned __int128 shared;
static _Atomic long double real;

static void *count(void *unused) {
    for (int i = 0; i < 1000; i++) shared += WIDE(1, -1ul), real += 0.5;
    return unused;
}

__attribute__((noinline)) static char *shift(char *text, size_t n, int filler) {
    char copy[16];
    memcpy(copy, text, n);
    memmove(text + 2, text, n);
    memmove(copy, copy + 1, n - 1);
    memset(text, filler, n - 3);
    return memcpy(text + n + 2, copy, n);
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, count, NULL);
    count(NULL);
    pthread_join(other, NULL);
    CHECK(atomic_is_lock_free(&shared) && shared == 2000 * WIDE(1, -1ul) && real == 1000);
    shared = WIDE(1, 2);
    CHECK(atomic_exchange(&shared, WIDE(3, 4)) == WIDE(1, 2));
    CHECK(atomic_fetch_or(&shared, WIDE(4, 1)) == WIDE(3, 4));
    CHECK(atomic_fetch_and(&shared, WIDE(6, 3)) == WIDE(7, 5));
    CHECK(atomic_fetch_xor(&shared, WIDE(1, 1)) == WIDE(6, 1));
    CHECK(atomic_fetch_sub(&shared, 1) == WIDE(7, 0));
    unsigned __int128 expected = WIDE(7, -1ul);
    CHECK(!atomic_compare_exchange_strong(&shared, &expected, 9) && expected == WIDE(6, -1ul));
    CHECK(atomic_compare_exchange_strong(&shared, &expected, 9) && shared == 9);

    char text[16] = "abcde";
    volatile size_t n = 5;
    CHECK(shift(text, n, '-') == text + 7 && !strcmp(text, "--abcdebcdee"));
}
