#include <stddef.h>

/* Length of the run that needs no unescaping in a JSON string. */
size_t json_string(const unsigned char *s, size_t n)
{
    size_t i = 0;
    while (i < n && s[i] != '"' && s[i] != '\\' && s[i] >= 0x20)
        i++;
    return i;
}
