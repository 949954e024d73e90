static const unsigned char is_word[256] = {
    ['0' ... '9'] = 1, ['A' ... 'Z'] = 1, ['_'] = 1, ['a' ... 'z'] = 1,
};

/* Length of the identifier that starts at s. */
int identifier(const char *s)
{
    int length = 0;
    while (is_word[(unsigned char)s[length]])
        length++;
    return length;
}
