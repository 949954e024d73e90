/* How many line feeds a buffer holds. */
unsigned count_lines(const char *p, const char *end)
{
    unsigned lines = 0;
    for (; p != end; ++p)
        if (*p == '\n')
            ++lines;
    return lines;
}
