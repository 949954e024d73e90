// Rows a64-lse128 and a64-mops. Each needs its extension, and small copies stay loads and stores.
// run: passel cc --target=aarch64-linux-gnu -O2 -march=armv9.3-a+lse128 --verify-each --reparse-each -S %s -o -
// run: passel cc --target=aarch64-linux-gnu -O2 -march=armv9.3-a+nomops -S %s -o - | (! grep -E 'swpp|setp|clrp|cpyf?p')
typedef unsigned __int128 wide;

// check: exchange:
// check: swppal x2,x3,[x0]
// check: mov
// nextln: mov
// nextln: ret
wide exchange(wide *p, wide v) { return __atomic_exchange_n(p, v, __ATOMIC_SEQ_CST); }

// check: set_bits:
// check: ldsetpal x2,x3,[x0]
// check: mov
// nextln: mov
// nextln: ret
wide set_bits(wide *p, wide v) { return __atomic_fetch_or(p, v, __ATOMIC_SEQ_CST); }

// check: keep_bits:
// check: ldclrpal
wide keep_bits(wide *p, wide v) { return __atomic_fetch_and(p, v, __ATOMIC_SEQ_CST); }

// check: move:
// check: cpyp [x0]!,[x1]!,x2!
// nextln: cpym
// nextln: cpye
// nextln: ret
void move(void *d, void *s, unsigned long n) { __builtin_memmove(d, s, n); }

// check: copy:
// check: cpyfp
void copy(void *d, void *s, unsigned long n) { __builtin_memcpy(d, s, n); }

// check: fill:
// check: setp [x0]!,x2!,x1
void fill(void *d, int c, unsigned long n) { __builtin_memset(d, c, n); }

// check: small:
// not: cpy
// check: ret
void small(void *d, void *s) { __builtin_memcpy(d, s, 24); }
