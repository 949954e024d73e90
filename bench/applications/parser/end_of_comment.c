#include <stddef.h>

/* Index of the star that closes a block comment, or n. */
size_t end_of_comment(const char *s, size_t n)
{
    for (size_t i = 0; i + 1 < n; i++)
        if (s[i] == '*' && s[i + 1] == '/')
            return i;
    return n;
}
