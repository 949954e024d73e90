// Neighbouring accesses pair across others that cannot touch them, and take in the update of their base.
// run: passel cc --target=aarch64-linux-gnu -O2 -fno-tree-vectorize --verify-each --reparse-each -S %s -o -

// Row a64-ldp-writeback.
// check: write_back:
// check: ldp $(=x\d+,x\d+,\[x\d+\]),16
long *write_back(long *r) {
    for (;;) {
        long a = *r++, b = *r++;
        if (a == b) return r;
    }
}

// Row a64-ldp-far.
// check: across_a_store:
// check: ldp $(=w\d+,w\d+),[x0,20]
int across_a_store(int *p, float *d, float v) { int a = p[5]; *d = a * v; return a - p[6]; }

// check: across_a_possible_alias:
// not: ldp
// check: ret
long across_a_possible_alias(long *p, long *d, long v) { long a = p[2]; *d = a * v; return a - p[3]; }

// Row a64-stp-far.
// check: stores:
// check: stp $(=x\d+,x\d+),[x0,32]
void stores(long *d, long *restrict e, long u, long v) { d[4] = u; v += *e; *e = 0; d[5] = v; }

// Row a64-ldp-stack.
// check: saves:
// check: stp x30,x19,[sp,-48]!
// check: stp x20,x21
// check: ldp x20,x21
void g(void);
long saves(long a, long b, long c, long e) { g(); return a * b + c * e; }

// Row a64-memmove.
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

// Row a64-ldp-ebb.
// check: before_an_exit:
// check: ldp
// not: ldr
// check: ret
long before_an_exit(long *p, long c) { long a = p[0], b = p[1]; if (a == c) return 0; return a * b; }

// The second load is needed on one path only, but costs nothing beside the first.
// check: before_a_branch:
// check: ldp
// check: b.
// not: ldr
// check: sdiv
long before_a_branch(long *p, long c) { long a = p[0], b = p[1]; if (a == c) return g(), 0; return a / b; }

// Here it may fault if the branch goes the other way.
// check: after_a_branch:
// not: ldp
// check: .size
long after_a_branch(long *p, long c) { long a = p[0]; if (a == c) return 0; return a / p[1]; }
