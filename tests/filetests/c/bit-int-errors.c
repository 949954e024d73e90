// fail: passel cc -std=c23 -fsyntax-only %s
// check: must have from 2 to 65535 bits
_BitInt(1) sign_only;
// check: must have from 1 to 65535 bits
unsigned _BitInt(65536) too_wide;
// check: invalid combination
long _BitInt(8) longer;
// check: there are no vectors of '_BitInt(8)'
_BitInt(8) vector [[gnu::vector_size(16)]];
// check: a bit-field of type '_BitInt(200)' is not supported
struct s { _BitInt(200) field : 3; };
// check: must be from 1 to 7
struct t { _BitInt(7) field : 8; };
// check: invalid suffix 'wbl'
int suffix = 1wbl;
// check: duplicate case value
void f(_BitInt(200) x) { switch (x) { case 1 ... 9: case 3wb:; } }
// check: cannot be applied through '_BitInt(7) *'
void g(_BitInt(7) *p) { __atomic_fetch_add(p, 1, 0); }
