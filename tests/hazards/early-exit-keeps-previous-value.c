// A value from the iteration before the exit comes from that iteration's lane, not from the last.
__attribute__((noinline)) int before_match(const int *keys, const int *restrict values, int n, int key) {
    int previous = -1;
    for (int i = 0; i < n; i++) {
        if (keys[i] == key) break;
        previous = values[i] + 1;
    }
    return previous;
}

int main(void) {
    static int keys[200], values[200];
    for (int i = 0; i < 200; i++) keys[i] = i, values[i] = 3 * i;
    for (int key = 0; key < 220; key++) {
        int stop = key < 200 ? key : 200;
        if (before_match(keys, values, 200, key) != (stop ? 3 * (stop - 1) + 1 : -1)) return 1;
    }
    return 0;
}
