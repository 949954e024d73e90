// `restrict` outlives inlining, so the loop needs no overlap check; but it holds only within one call.
// run: passel cc -O3 -S --remarks=vectorize -o /dev/null %s 2>&1
// check: iterations at a time [
// sameln: in twice]
static inline void add(int *restrict to, const int *restrict from, int n) { for (int i = 0; i < n; i++) to[i] += from[i]; }
void twice(int *a, int *b, int n, int rounds) { while (rounds--) add(a, b, n); }
