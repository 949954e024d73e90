// The loops that the vectorizer must take, each by its remark and, where it matters, its main loop.
// run: passel cc -O3 -march=x86-64-v4 --verify-each --remarks=vectorize -S -o v4.s %s 2>&1 | sed 's/.*loop vectorized: [0-9]* iterations at a time//; s/ \[.* in / /' > remarks
// run: for f in find leave_by_goto fatal outer bound sink reduce two_exits multi main_exit unknown_size two_streams uncounted aliased pairs chain masked compress mixed expand; do echo $f$(grep " $f]" remarks | sed "s/ $f]//"); done
#include <stdlib.h>
#define FOR(n) for (int i = 0; i < n; i++)
int A[640], B[640], C[640];

// Rows eb-find and x86-eb-test.
// check: find, 1 early exit
int find(int k) { FOR(640) if (A[i] == k) return i; return -1; }

// Row eb-goto.
// nextln: leave_by_goto, 1 early exit
int leave_by_goto(int k) { int i; for (i = 0; i < 640; i++) if (A[i] < k) goto out; i = -7; out: return i * 3; }

// Row eb-noreturn.
// nextln: fatal, 1 early exit
void fatal(int k) { FOR(640) { if (A[i] == k) abort(); B[i] = A[i] + 9; } }

// Row eb-outer.
// nextln: outer, 1 early exit
int outer(int n) { for (int j = 0; j < n; j++) FOR(640) if (A[i] == j) return i + j; return -1; }

// The second exit folds into the count.
// regex: END=(?m:$)
// Row eb-bound.
// nextln: bound$END
void bound(int n) { FOR(n) { if (i > 470) break; B[i] = A[i] + 9; } }

// Row eb-sink.
// nextln: sink, 1 early exit
void sink(int n) { FOR(n) { B[i] = A[i] + 9; if (A[i] < -3) break; } }

// Row eb-reduce.
// nextln: reduce, 1 early exit
int reduce(int k) { int t = 0; FOR(640) { t += B[i]; if (A[i] == k) break; } return t; }

// Row eb-two-exits.
// nextln: two_exits, 2 early exits
int two_exits(int k) { FOR(640) { if (A[i] == k) return i; if (C[i] > k) return -2; } return -1; }

// Row eb-multi.
// nextln: multi, 2 early exits
int multi(int n) { int t = 0; FOR(n) { B[i] = A[i] ^ 12; t += B[i]; if (A[i] < -3) break; if (C[i] == 11) break; } return t; }

// Row eb-main-exit.
// nextln: main_exit, 1 early exit
int main_exit(int n) { int i = 0; do { if (i >= n) return -1; B[i] = 9; } while (A[i++] != 11); return i; }

// Row eb-peel-align.
// nextln: unknown_size, 1 early exit
int unknown_size(const int *p, int n, int k) { FOR(n) if (p[i] == k) return i; return -1; }

// Row eb-two-streams.
// nextln: two_streams, 1 early exit
int two_streams(const int *p, const int *q, int n) { int i; for (i = 0; i < n; i++) if (p[i] != q[i]) break; return i; }

// Row eb-uncounted.
// nextln: uncounted, 1 early exit
long uncounted(const int *p, int k) { long i = 0; while (p[i] != k) i++; return i; }

// Row eb-alias.
// nextln: aliased, 1 early exit, 1 overlap check
void aliased(int *d, const int *p, int n) { FOR(n) { d[i] = p[i] + 9; if (p[i] < -3) break; } }

// Row vec-slp.
// nextln: pairs
void pairs(int *restrict d, const int *restrict p, int n) { FOR(n) { d[2 * i] = p[2 * i] + 3; d[2 * i + 1] = p[2 * i + 1] + 8; } }

// Row ifcvt-chain.
// nextln: chain
void chain(int *restrict d, const int *restrict p, int u, int v) { FOR(640) { int x = p[i]; d[i] = x > u ? 4 : x > v ? x + u : 9; } }

// Row ifcvt-mask-store.
// nextln: masked
void masked(int *restrict d, const int *restrict p, int n) { FOR(n) if (p[i] < 6) d[i] = p[i]; }

// Row x86-compress.
// nextln: compress, 1 compressing store
int compress(int *restrict d, const int *restrict p, int n, int t) { int k = 0; FOR(n) if (p[i] < t) d[k++] = p[i]; return k; }

// Row x86-compress-mixed.
// nextln: mixed, 1 compressing store
int mixed(int *restrict d, double *restrict z, const double *restrict w, int n, double t) { int k = 0; FOR(n) { z[i] = 1.5; if (w[i] < t) d[k++] = i + 4; } return k; }

// Row x86-expand.
// nextln: expand
void expand(int *restrict d, const int *restrict p, const int *restrict q, int n) { int k = 0; FOR(n) if (q[i]) d[i] = p[k++]; }

// run: passel cc -O3 -march=x86-64-v4 -mtune=znver5 --set=vector-plan.unroll=1 -S -o v4.s %s; passel cc -O3 -march=x86-64-v3 --set=vector-plan.unroll=1 -S -o v3.s %s
// run: printf 'echo $2 $(sed -n "/^$2:/,/.size/p" $1 | grep -o -E "$3" | sort | uniq $4)' > uses
// run: sh uses v4.s find 'vpcmpeqd|vpcmpd|kortest'; sh uses v3.s find 'vpcmpeqd|vptest|vmovmskps'
// regex: TEST=vptest|vmovmskps
// check: find kortest vpcmpd
// nextln: find
// sameln: $TEST
// Interleaved statements that are alike need no shuffle.
// run: sh uses v4.s pairs 'vpaddd|vperm|vpshuf|vpunpck'
// nextln: pairs vpaddd
// not: vp
// Three outcomes take two comparisons and no logic on masks.
// run: sh uses v4.s chain 'vpcmp|kand|kor' -c
// nextln: chain 2 vpcmp
// not: k
// run: sh uses v3.s masked 'vpmaskmovd %ymm|vblendv|vpblendv'
// nextln: masked vpmaskmovd %ymm
// run: sh uses v4.s compress 'vpcompressd|kmov|popcnt'; sh uses v4.s mixed 'vcmppd|vpcompressd'; sh uses v4.s expand 'vpexpandd [^%]*\('
// nextln: compress kmov popcnt vpcompressd
// nextln: mixed vcmppd vpcompressd
// nextln: expand vpexpandd

double product(double u, double v) { return u * v; }
// run: sh uses v3.s product 'v[a-z]+' -c
// Row typed-ir.
// nextln: product 1 vmulsd$END
