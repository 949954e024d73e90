// An SVE search branches on the comparison's own flags, and finishes with predicates.
// run: passel cc --target=aarch64-linux-gnu -O3 -march=armv9-a --set=vector-plan.unroll=1 -S %s -o -
int table[640];

// Row a64-eb-sve.
// check: known_size:
// check: whilelo
// check: brkb
// check: ld1w
// nextln: cmpeq
// nextln: b.ne
// not: ldff1w
int known_size(int key) { for (int i = 0; i < 640; i++) if (table[i] == key) return i; return -1; }

// Row a64-eb-sve-ff.
// check: unknown_size:
// check: setffr
// nextln: ldff1w
// nextln: rdffr
// check: brkb
// not: ldr w
int unknown_size(int *p, int n, int key) { for (int i = 0; i < n; i++) if (p[i] == key) return i; return -1; }
