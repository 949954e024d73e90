#include <stddef.h>

/* Lower-cases a header name in place. */
void lower_case(char *s, size_t n)
{
    for (size_t i = 0; i < n; i++)
        s[i] = s[i] >= 'A' && s[i] <= 'Z' ? s[i] + 32 : s[i];
}
