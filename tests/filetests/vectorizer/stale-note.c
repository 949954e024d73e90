// A pass that edits a loop between the stages makes their notes lapse, and the loop stays scalar.
// run: printf 'schema = 1\nextends = "O3"\n[[edit]]\nbefore = "vectorize"\nsteps = ["strength-reduce"]\n' > p.toml
// run: passel cc --pipeline=p.toml -march=x86-64-v3 --verify-each --remarks=vectorize -S -o /dev/null %s 2>&1
// check: missed: loop not vectorized
struct point { int x, y, z; };
int find(const struct point *p, long n) { for (long i = 0; i < n; i++) if (p[i].y == 4) return 1; return 0; }
