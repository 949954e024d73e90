// Neighbouring accesses pair across others that cannot touch them, and take in the update of their base.
// run: passel cc --target=aarch64-linux-gnu -O2 -fno-tree-vectorize --verify-each --reparse-each -S %s -o -

// check: write_back:
// check: ldp $(=x\d+,x\d+,\[x\d+\]),16
long *write_back(long *r) {
    for (;;) {
        long a = *r++, b = *r++;
        if (a == b) return r;
    }
}

// check: across_a_store:
// check: ldp $(=w\d+,w\d+),[x0,20]
int across_a_store(int *p, float *d, float v) { int a = p[5]; *d = a * v; return a - p[6]; }

// check: across_a_possible_alias:
// not: ldp
// check: ret
long across_a_possible_alias(long *p, long *d, long v) { long a = p[2]; *d = a * v; return a - p[3]; }

// check: stores:
// check: stp $(=x\d+,x\d+),[x0,32]
void stores(long *d, long *restrict e, long u, long v) { d[4] = u; v += *e; *e = 0; d[5] = v; }

// check: saves:
// check: stp x30,x19,[sp,-48]!
// check: stp x20,x21
// check: ldp x20,x21
void g(void);
long saves(long a, long b, long c, long e) { g(); return a * b + c * e; }

// check: overlapping_move:
// not: $(=st[rp])
// check: ldp q$(=\d+)
// not: bl
// check: stp q$(=\d+)
void overlapping_move(char *d, char *s) { __builtin_memmove(d, s, 56); }

// check: volatile_loads:
// not: ldp
// check: ret
long volatile_loads(volatile long *p) { return p[0] + p[1]; }

// check: before_an_exit:
// check: ldp
// not: ldr
// check: ret
long before_an_exit(long *p, long c) { long a = p[0], b = p[1]; if (a == c) return 0; return a * b; }
