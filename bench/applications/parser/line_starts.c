#include <stdint.h>

/* Records the offset after each line feed. */
int line_starts(uint32_t *restrict starts, const char *restrict text, int n)
{
    int lines = 0;
    for (int i = 0; i < n; i++)
        if (text[i] == '\n')
            starts[lines++] = i + 1;
    return lines;
}
