// run: passel cc --target=riscv64-linux-gnu -O2 --verify-each -S %s -o -

// `counter-steps` leaves no copy of either counter.
// check: total:
// check: lbu
// not: mv
// check: bne
int total(const unsigned char *p, int n) {
    int sum = 0;
    while (n--) sum = sum * 31 + *p++;
    return sum;
}

// `expand-selects` does the addition only where it is wanted, and tests each condition apart.
// check: bump:
// check: b$(=ge|lt) a1,a2
// not: slt
// check: b$(=eq|ne) a1,a3
// not: mv
// check: addi a0,a0,5
long bump(long x, long a, long b, long c) { return a < b && a != c ? x + 5 : x; }

// A field is shifted into place once.
// check: by_second_byte:
// check: srli a1,a1,6
// nextln: andi a1,a1,1020
int by_second_byte(const int *table, unsigned w) { return table[w >> 8 & 255]; }

// Without `rev8`, a 16-bit swap is still only its two shifts.
// check: swapped:
// not: and
// check: ret
short swapped(unsigned short h) { return h << 8 | h >> 8; }
