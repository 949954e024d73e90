// Without carry-less multiplication, a CRC loop becomes a table. A loop that waits for a one stays
// endless for zero.
// run: passel cc --target=x86_64-linux-gnu -O2 --emit=ir %s -o -

// check: define @crc
// not: select
// check: load
// check: return
unsigned short crc(unsigned short c) {
    for (int i = 0; i < 8; i++) c = c & 0x8000 ? c << 1 ^ 0x1021 : c << 1;
    return c;
}

// check: define @trailing
// check: ctz
// check: $(spin=block\d+):
// nextln: jump $spin
int trailing(unsigned x) {
    int n = 0;
    while (!(x & 1)) x >>= 1, n++;
    return n;
}
