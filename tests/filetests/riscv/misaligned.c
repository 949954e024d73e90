// What may be misaligned is reached byte by byte, but with no more work than that.
// run: passel cc --target=riscv64-linux-gnu -O2 --verify-each -S %s -o -
#define COPY __builtin_memcpy

// check: copy:
// not: $(=sll|srl|\sor )
// check: ret
void copy(char *d, const char *s) { COPY(d, s, 8); }

// check: constant:
// not: srl
// check: ret
void constant(char *d) { int word = -1; COPY(d, &word, 4); }

// Only the last shift can reach the sign, and the others have compressed forms.
// check: word:
// check: slli $(=\w+,\w+),8
// check: slliw $(=\w+,\w+),16
int word(const char *s) { int word; COPY(&word, s, 4); return word; }

// Inlining shows that both ends are aligned.
// check: aligned:
// not: lbu
// check: ld
// not: lbu
// check: ret
long from[4], to[4];
static void move(void *d, const void *s) { COPY(d, s, 16); }
void aligned(void) { move(to, from + 2); }

// Without Zbb, a table counts trailing zeros.
// check: trailing:
// check: mul
// check: lbu
int trailing(unsigned long x) { return __builtin_ctzl(x); }
