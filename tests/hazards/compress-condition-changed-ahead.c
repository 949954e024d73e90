/* The loop clears what it will test later, so it keeps less than a look at its input suggests. */
enum { COUNT = 2000, AHEAD = 300 };

__attribute__((noipa)) static long keep(int *restrict out, const int *in, int *cleared, long n) {
    long k = 0;
    for (long i = 0; i < n; i++) {
        if (in[i] > 0) out[k++] = in[i];
        cleared[i] = 0;
    }
    return k;
}

int main(void) {
    static int in[COUNT + AHEAD], out[COUNT];
    for (volatile int i = 0; i < COUNT; i++) in[i] = 1, out[i] = -1;
    if (keep(out, in, in + AHEAD, COUNT) != AHEAD) return 1;
    for (volatile int i = 0; i < COUNT; i++)
        if (out[i] != (i < AHEAD ? 1 : -1)) return 2;
    return 0;
}
