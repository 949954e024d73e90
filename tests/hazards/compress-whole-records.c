/* Filters that keep whole records, to another array and in place, write no field more or less. */
#include <string.h>
enum { MOST = 700 };

#define FILTERS(name, ...)                                                                      \
    struct name { __VA_ARGS__; };                                                               \
    __attribute__((noipa)) static long keep_##name(struct name *out, const struct name *in, long n) { \
        long k = 0;                                                                             \
        for (long i = 0; i < n; i++)                                                            \
            if (in[i].key > 0) out[k++] = in[i];                                                \
        return k;                                                                               \
    }                                                                                           \
    static int check_##name(long n, int in_place, int period) {                                 \
        static struct name in[MOST], out[MOST], expected[MOST];                                 \
        for (unsigned i = 0; i < sizeof in; i++) ((volatile char *)in)[i] = i % 61;             \
        for (volatile long i = 0; i < n; i++) in[i].key = i * i % 97 % period;                  \
        memset(out, 0x55, sizeof out);                                                          \
        struct name *to = in_place ? in : out;                                                  \
        memcpy(expected, to, sizeof out);                                                       \
        volatile long k = 0;                                                                    \
        for (volatile long i = 0; i < n; i++)                                                   \
            if (in[i].key > 0) memcpy(&expected[k++], &in[i], sizeof *in);                      \
        return keep_##name(to, in, n) == k && !memcmp(to, expected, sizeof out);                \
    }
FILTERS(pair, long long key, value)
FILTERS(point, float x, y, key)
FILTERS(four, int a, key, c, d)
FILTERS(wide, double a, key)
FILTERS(pixel, signed char r, key, b)

struct entry { int index; float value; };
__attribute__((noipa)) static int sparse(struct entry *restrict out, const float *in, int n) {
    int k = 0;
    for (int i = 0; i < n; i++)
        if (in[i] != 0) out[k].index = i, out[k++].value = in[i];
    return k;
}

int main(void) {
    for (long n = 0; n < MOST; n += 1 + n / 3)
        for (int way = 0; way < 6; way++) {
            int in_place = way & 1, period = (int[]){1, 2, 50}[way / 2];
            if (!(check_pair(n, in_place, period) && check_point(n, in_place, period) && check_four(n, in_place, period) &&
                  check_wide(n, in_place, period) && check_pixel(n, in_place, period)))
                return 1;
        }
    static float dense[MOST];
    static struct entry entries[MOST];
    for (volatile int i = 0; i < MOST; i += 7) dense[i] = i + 1;
    if (sparse(entries, dense, MOST) != MOST / 7 || entries[MOST / 7].value != 0) return 2;
    for (int k = 0; k < MOST / 7; k++)
        if (entries[k].index != 7 * k || entries[k].value != 7 * k + 1) return 3;
    return 0;
}
