// run: passel cc -O2 -S --emit=ir --verify-each -o - %s
void yes(void), no(void);

// check: define @table
// not: switch
// check: data 4
int table(int x) { switch (x) { case 0: return 5; case 1: return 9; case 2: return 2; case 3: return 7; } return 0; }

// check: define @blank
// check: switch v0
void blank(char c) { if (c == ' ' || c == '\t' || c == '\r') yes(); }

// The flag is gone: each path knows its way.
// check: define @threaded
// check: branch
// not: branch
// check: define @gcd
void threaded(int x) { int flag; if (x) { no(); flag = 0; } else { yes(); flag = 1; } if (flag) yes(); else no(); }

// not: call
// check: urem
unsigned gcd(unsigned a, unsigned b) { return b ? gcd(b, a % b) : a; }

// A local that the callee can see keeps the frame alive.
// check: define @shares_frame
// not: tail
// check: define @by_ten
void take(int *);
void shares_frame(void) { int x = 1; take(&x); }

// not: udiv
// check: mul
unsigned by_ten(unsigned x) { return x / 10; }
