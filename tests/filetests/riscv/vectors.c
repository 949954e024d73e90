// Row rv-eb-rvv, and filters.
// run: passel cc --target=riscv64-linux-gnu -march=rv64gcv -O3 --verify-each --reparse-each -S %s -o -
int A[640];

// check: known_size:
// not: vle32ff
// check: vmseq.vx
// check: vfirst.m
// not: vle32ff
// check: .size
int known_size(int k) {
    for (int i = 0; i < 640; i++) if (A[i] == k) return i;
    return -1;
}

// check: unknown_size:
// check: vsetvli zero,
// nextln: vle32ff.v
// check: vmseq.vx
// check: vfirst.m
// check: .size
int unknown_size(const int *p, int n, int k) {
    for (int i = 0; i < n; i++) if (p[i] == k) return i;
    return -1;
}

// check: keep:
// check: vcpop.m $(count=\w+),
// check: vcompress.vm
// check: vsetvli zero,$count,
// nextln: vse16.v
// check: .size
int keep(short *restrict d, const short *restrict p, int n, short t) {
    int k = 0;
    for (int i = 0; i < n; i++) if (p[i] < t) d[k++] = p[i];
    return k;
}

// check: store_some:
// check: vse32.v $(=v\d+),0($(=\w+)),v0.t
void store_some(int *restrict d, const int *restrict p, int n) {
    for (int i = 0; i < n; i++) if (p[i] < 6) d[i] = p[i];
}

// The lanes of a product cannot be folded at the end, so it stays scalar.
// check: product:
// not: vsetvli
// check: .size
int product(const int *p, int n) {
    int all = 1;
    for (int i = 0; i < n; i++) all *= p[i];
    return all;
}
