/* What a loop reads only after its first exit need not exist if the first iteration takes that. */
#include <stddef.h>

__attribute__((noipa)) static size_t until(const char *s, const char *delimiter) {
    size_t i = 0;
    while (s[i] && s[i] != *delimiter) i++;
    return i;
}

__attribute__((noipa)) static size_t keep(int *restrict out, size_t room, const int *a, size_t n, const int *least) {
    size_t k = 0;
    for (size_t i = 0; i < n && k < room; i++)
        if (a[i] >= *least) out[k++] = a[i];
    return k;
}

int main(void) {
    static const char empty[300] = "\0 but more follows";
    static int numbers[300] = {[7] = 5, [200] = 6, [250] = 7}, out[2];
    return !(until(empty, NULL) == 0 && until("a key, and a value", ",") == 5 && keep(NULL, 0, NULL, 300, NULL) == 0 &&
             keep(out, 2, numbers, 300, &(int){1}) == 2 && out[1] == 6);
}
