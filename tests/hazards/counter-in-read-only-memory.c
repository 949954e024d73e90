/* A counter that a loop moves only under a condition must not be stored if that never holds. */
static const long frozen = 3;

__attribute__((noipa)) static void keep_positive(int *restrict out, long *count, const int *a, int n) {
    if (*count < 0) return;
    for (int i = 0; i < n; i++)
        if (a[i] > 0) out[(*count)++] = a[i];
}

int main(void) {
    int a[300], out[303];
    for (int i = 0; i < 300; i++) a[i] = -i;
    keep_positive(out, (long *)&frozen, a, 300);
    long count = 3;
    a[7] = 5, a[299] = 6;
    keep_positive(out, &count, a, 300);
    return !(count == 5 && out[3] == 5 && out[4] == 6);
}
