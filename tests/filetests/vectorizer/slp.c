// run: passel cc -O2 -march=x86-64-v3 -S --emit=ir --verify-each -o - %s

// check: define @add4
// check: <4 x i32> = load v1
// nextln: add
// sameln: [1, 2, 3, 4]
// nextln: store v0
void add4(int *restrict d, const int *s) { d[0] = s[0] + 1; d[1] = s[1] + 2; d[2] = s[2] + 3; d[3] = s[3] + 4; }

// Here each store may feed the next load.
// check: define @overlapping
// not: x i32>
// check: define @header
void overlapping(int *d, const int *s) { d[0] = s[0] + 1; d[1] = s[1] + 2; d[2] = s[2] + 3; d[3] = s[3] + 4; }

// check: store v0, i32 67305985
void header(char *p) { p[0] = 1; p[1] = 2; p[2] = 3; p[3] = 4; }

// The result's two words go into ordinary registers.
// check: define @tagged
// not: x i64>
// check: return
struct value { long bits, tag; } tagged(void) { return (struct value){0, 6}; }
