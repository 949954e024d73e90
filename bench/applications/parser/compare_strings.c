/* Orders two zero-terminated strings. */
int compare_strings(const unsigned char *a, const unsigned char *b)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return *a - *b;
}
