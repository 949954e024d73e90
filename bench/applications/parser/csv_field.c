/* The end of an unquoted CSV field. */
const char *csv_field(const char *p)
{
    for (;; p++) {
        switch (*p) {
        case ',': case '\n': case '\r': case '"': case '\0':
            return p;
        }
    }
}
