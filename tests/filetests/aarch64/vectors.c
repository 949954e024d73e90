// Conversions, widening shifts and concatenation each take the one instruction that does them.
// run: passel cc --target=aarch64-linux-gnu -O3 --verify-each --reparse-each -S %s -o -
#include <arm_neon.h>
#define FOR(n) for (int i = 0; i < n; i++)

// Row a64-zero-concat.
// check: zero_half:
// check: add v0.8b,v0.8b,v1.8b
// nextln: ret
uint8x16_t zero_half(uint8x8_t a, uint8x8_t b) { return vcombine_u8(vadd_u8(a, b), vdup_n_u8(0)); }

// Row a64-cvt-same.
// check: same_size:
// check: ldr q0
// nextln: ucvtf v0.2d,v0.2d
// nextln: str q0
void same_size(double *restrict d, unsigned long *restrict s) { FOR(2) d[i] = s[i]; }

// Row a64-cvt-widen.
// check: widen_float:
// check: ldr d0
// nextln: fcvtl v0.2d,v0.2s
void widen_float(double *restrict d, float *restrict s) { FOR(2) d[i] = s[i]; }

// Row a64-cvt-narrow.
// check: narrow_float:
// check: fcvtn v0.2s,v0.2d
// check: fcvtzs v0.2s,v0.2s
// nextln: shl v0.2s,v0.2s,5
void narrow_float(int *restrict d, float *restrict f, double *restrict s) { FOR(2) f[i] = s[i], d[i] = (int)f[i] << 5; }

// Row a64-ushll.
// check: widen_and_shift:
// check: ushll v0.2d,v0.2s,9
void widen_and_shift(unsigned long *restrict d, unsigned *restrict s) { FOR(2) d[i] = (unsigned long)s[i] << 9; }

// Row a64-shll.
// check: shift_by_width:
// check: shll v0.4s,v0.4h,16
void shift_by_width(unsigned *restrict d, short *restrict s) { FOR(4) d[i] = (unsigned)s[i] << 16; }

// Row a64-zext-zip.
// check: zero_extend:
// check: zip1
// nextln: zip2
void zero_extend(uint16_t *restrict d, uint8_t *restrict s) { FOR(960) d[i] = s[i]; }

// Row a64-eb-neon.
// check: find:
// check: umaxp
// nextln: fmov
// nextln: $(=cbn?z)
int find(int *a, int n, int x) {
    FOR(n) if (a[i] == x) return i;
    return -1;
}

// check: widen_int:
// check: ldr q0
// nextln: sshll
// nextln: scvtf
// nextln: sshll2
// nextln: scvtf
// nextln: stp
void widen_int(double *restrict d, int *s) { FOR(4) d[i] = s[i]; }

// Row a64-memcpy.
// check: through_a_temporary:
// check: ldp
// nextln: ldp
// nextln: stp
// nextln: stp
// nextln: ret
void through_a_temporary(char *d, char *s) { char t[48]; __builtin_memcpy(t, s, 48); __builtin_memcpy(d, t, 48); }

// Row a64-sshll.
// check: signed_shift:
// check: ldr d0
// nextln: sshll v0.4s,v0.4h,11
// nextln: str q0
void signed_shift(int *restrict d, short *restrict s) { FOR(4) d[i] = s[i] << 11; }

// The other seven directions of row a64-cvt-same.
#define CONVERT(name, to, from) void name(to *restrict d, from *restrict s) { FOR(16 / (int)sizeof *d) d[i] = s[i]; }
// check: from_long:
// check: scvtf v0.2d,v0.2d
// check: fcvtzs v0.2d,v0.2d
// check: fcvtzu v0.2d,v0.2d
// check: scvtf v0.4s,v0.4s
// check: ucvtf v0.4s,v0.4s
// check: fcvtzs v0.4s,v0.4s
// check: fcvtzu v0.4s,v0.4s
CONVERT(from_long, double, long) CONVERT(to_long, long, double) CONVERT(to_unsigned_long, unsigned long, double)
CONVERT(from_int, float, int) CONVERT(from_unsigned, float, unsigned)
CONVERT(to_int, int, float) CONVERT(to_unsigned, unsigned, float)
